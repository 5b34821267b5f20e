//! Eight frames at a time.
//!
//! These are plain arrays whose loops the compiler turns into vector instructions. Everything is
//! inlined, so it takes the instruction set of the kernel that calls it. Each lane goes through
//! the same IEEE operations on every instruction set, and so ends with the same bits.

use std::array;
use std::f32::consts::TAU;
use std::ops::{Add, AddAssign, Div, Mul, Sub};

use super::Vec3;

/// The float32 values in an AVX2 register.
pub(crate) const LANES: usize = 8;

#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
pub(crate) struct Lanes(pub(crate) [f32; LANES]);

impl Lanes {
    #[inline(always)]
    pub(crate) fn splat(value: f32) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub(crate) fn from_fn(mut value: impl FnMut(usize) -> f32) -> Self {
        let mut lanes = [0.0; LANES];
        for (lane, slot) in lanes.iter_mut().enumerate() {
            *slot = value(lane);
        }
        Self(lanes)
    }

    /// Turns a short array for each lane into lanes for each of its entries.
    #[inline(always)]
    pub(crate) fn gather<const N: usize>(entries: impl Fn(usize) -> [f32; N]) -> [Self; N] {
        let mut gathered = [Self::default(); N];
        for lane in 0..LANES {
            for (lanes, entry) in gathered.iter_mut().zip(entries(lane)) {
                lanes.0[lane] = entry;
            }
        }
        gathered
    }

    #[inline(always)]
    pub(crate) fn sqrt(self) -> Self {
        Self::from_fn(|lane| self.0[lane].sqrt())
    }

    /// `other` where this is NaN.
    #[inline(always)]
    pub(crate) fn max(self, other: Self) -> Self {
        Self::from_fn(
            |lane| if self.0[lane] > other.0[lane] { self.0[lane] } else { other.0[lane] },
        )
    }

    /// Likewise.
    #[inline(always)]
    pub(crate) fn min(self, other: Self) -> Self {
        Self::from_fn(
            |lane| if self.0[lane] < other.0[lane] { self.0[lane] } else { other.0[lane] },
        )
    }

    #[inline(always)]
    pub(crate) fn clamp(self, low: f32, high: f32) -> Self {
        self.max(Self::splat(low)).min(Self::splat(high))
    }

    /// 1 where it is above 0, and else 0.
    #[inline(always)]
    pub(crate) fn is_positive(self) -> Self {
        Self::from_fn(|lane| if self.0[lane] > 0.0 { 1.0 } else { 0.0 })
    }

    #[inline(always)]
    pub(crate) fn any_positive(self) -> bool {
        self.0.iter().fold(false, |any, &value| any | (value > 0.0))
    }

    /// The sine of radians, and one less their cosine, within 1e-6 for a few turns.
    #[inline(always)]
    pub(crate) fn sin_versin(self) -> (Self, Self) {
        // Adding this rounds to a whole number.
        let whole = Self::splat(12_582_912.0);
        let half = (self - ((self * (1.0 / TAU) + whole) - whole) * TAU) * 0.5;
        let (square, one) = (half * half, Self::splat(1.0));
        let (mut sin, mut cos) = (one, one);
        for (odd, even) in
            [(156.0, 132.0), (110.0, 90.0), (72.0, 56.0), (42.0, 30.0), (20.0, 12.0), (6.0, 2.0)]
        {
            (sin, cos) = (one - sin * square * (1.0 / odd), one - cos * square * (1.0 / even));
        }
        let sin = sin * half;
        (sin * cos * 2.0, sin * sin * 2.0)
    }

    /// For each lane, where its row starts in a table of `rows` rows (at least one), counting
    /// from row `first`. Lanes past the end repeat the last row.
    #[inline(always)]
    pub(crate) fn row_starts(first: usize, rows: usize, width: usize) -> [usize; LANES] {
        array::from_fn(|lane| (first + lane).min(rows - 1) * width)
    }
}

macro_rules! lane_by_lane {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::from_fn(|lane| self.0[lane].$method(other.0[lane]))
            }
        }
    )*};
}

lane_by_lane!(Add add, Sub sub, Mul mul, Div div);

impl Mul<f32> for Lanes {
    type Output = Self;

    #[inline(always)]
    fn mul(self, by: f32) -> Self {
        self * Self::splat(by)
    }
}

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// A vector in each lane.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Lanes3(pub(crate) [Lanes; 3]);

impl Lanes3 {
    #[inline(always)]
    pub(crate) fn splat(vector: Vec3) -> Self {
        Self([Lanes::splat(vector.x), Lanes::splat(vector.y), Lanes::splat(vector.z)])
    }

    #[inline(always)]
    pub(crate) fn lane(&self, lane: usize) -> Vec3 {
        Vec3::new(self.0[0].0[lane], self.0[1].0[lane], self.0[2].0[lane])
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

#[test]
fn sines_are_those_of_the_library() {
    for step in -2000..2000 {
        let radians = 0.007 * step as f32;
        let (sin, versin) = Lanes::splat(radians).sin_versin();
        assert!((sin.0[0] - libm::sinf(radians)).abs() < 2e-6, "{radians}");
        assert!((1.0 - versin.0[7] - libm::cosf(radians)).abs() < 2e-6, "{radians}");
    }
}
