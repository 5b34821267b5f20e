//! Vectors in lanes.

use std::ops::{Add, Mul, Sub};

use super::{LANES, Lanes};
use crate::math::Vec3;
use crate::math::vector::NO_LENGTH;

/// A vector in each lane.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Lanes3(pub(crate) [Lanes; 3]);

impl Lanes3 {
    #[inline(always)]
    pub(crate) fn splat(vector: Vec3) -> Self {
        Self([Lanes::splat(vector.x), Lanes::splat(vector.y), Lanes::splat(vector.z)])
    }

    #[inline(always)]
    pub(crate) fn from_fn(vector: impl Fn(usize) -> Vec3) -> Self {
        Self(Lanes::gather(|lane| vector(lane).into()))
    }

    /// Straight up by `metres`.
    #[inline(always)]
    pub(crate) fn up(metres: Lanes) -> Self {
        Self([Lanes::default(), metres, Lanes::default()])
    }

    #[inline(always)]
    pub(crate) fn y(self) -> Lanes {
        self.0[1]
    }

    #[inline(always)]
    pub(crate) fn norm_squared(self) -> Lanes {
        self.dot(self)
    }

    #[inline(always)]
    pub(crate) fn norm(self) -> Lanes {
        self.norm_squared().sqrt()
    }

    /// Of unit length, or zero where it has no direction.
    #[inline(always)]
    pub(crate) fn direction(self) -> Self {
        let length = self.norm();
        self * (1.0 / length).within(length.is_between(NO_LENGTH, f32::INFINITY))
    }

    #[inline(always)]
    pub(crate) fn lane(&self, lane: usize) -> Vec3 {
        Vec3::new(self.0[0].0[lane], self.0[1].0[lane], self.0[2].0[lane])
    }

    #[inline(always)]
    pub(crate) fn each(&self) -> [Vec3; LANES] {
        let mut each = [Vec3::zeros(); LANES];
        let [x, y, z] = self.0;
        for (vector, [x, y, z, _]) in each.iter_mut().zip(Lanes::scatter([x, y, z, z])) {
            *vector = Vec3::new(x, y, z);
        }
        each
    }

    #[inline(always)]
    pub(crate) fn dot(self, Self(b): Self) -> Lanes {
        self.0[0] * b[0] + self.0[1] * b[1] + self.0[2] * b[2]
    }

    #[inline(always)]
    pub(crate) fn cross(self, Self(b): Self) -> Self {
        let a = self.0;
        Self([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])
    }
}

macro_rules! axis_by_axis {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Lanes3 {
            type Output = Self;

            #[inline(always)]
            fn $method(self, Self([x, y, z]): Self) -> Self {
                Self([self.0[0].$method(x), self.0[1].$method(y), self.0[2].$method(z)])
            }
        }
    )*};
}

axis_by_axis!(Add add, Sub sub, Mul mul);

impl<By: Copy> Mul<By> for Lanes3
where
    Lanes: Mul<By, Output = Lanes>,
{
    type Output = Self;

    #[inline(always)]
    fn mul(self, by: By) -> Self {
        Self([self.0[0] * by, self.0[1] * by, self.0[2] * by])
    }
}
