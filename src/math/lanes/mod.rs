//! Eight frames, or eight joints, at a time.
//!
//! The arithmetic is spelled in vector types, since the compiler breaks long expressions of plain
//! arrays into single numbers. Each lane goes through the same IEEE operations on every
//! instruction set, and so ends with the same bits.

mod angles;
mod block;
mod quat;
mod vector;

use std::array;
use std::ops::{Add, AddAssign, BitAnd, Div, Mul, Neg, Not, Sub};

use bytemuck::cast;
use wide::{f32x4, f32x8};

#[cfg(test)]
pub(crate) use block::plainly;
pub(crate) use block::{Block, for_blocks, map_blocks, vectorised};
pub(crate) use quat::LanesQuat;
pub(crate) use vector::Lanes3;

pub(crate) const LANES: usize = 8;

#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
pub(crate) struct Lanes(pub(crate) [f32; LANES]);

impl Lanes {
    #[inline(always)]
    pub(crate) fn splat(value: f32) -> Self {
        Self::of(f32x8::splat(value))
    }

    #[inline(always)]
    pub(super) fn of(vector: f32x8) -> Self {
        Self(cast(vector))
    }

    #[inline(always)]
    pub(super) fn vector(self) -> f32x8 {
        cast(self.0)
    }

    #[inline(always)]
    pub(crate) fn from_fn(mut value: impl FnMut(usize) -> f32) -> Self {
        let mut lanes = [0.0; LANES];
        for (lane, slot) in lanes.iter_mut().enumerate() {
            *slot = value(lane);
        }
        Self(lanes)
    }

    /// Turns up to four entries for each lane into lanes for each of the entries.
    #[inline(always)]
    pub(crate) fn gather<const N: usize>(entries: impl Fn(usize) -> [f32; N]) -> [Self; N] {
        let mut rows = [[0.0; 4]; LANES];
        for (lane, row) in rows.iter_mut().enumerate() {
            row[..N].copy_from_slice(&entries(lane));
        }
        let [low, high]: [[f32x4; 4]; 2] = cast(rows);
        let (low, high) = (f32x4::transpose(low), f32x4::transpose(high));
        let mut gathered = [Self::default(); N];
        for (entry, lanes) in gathered.iter_mut().enumerate() {
            *lanes = Self(cast([low[entry], high[entry]]));
        }
        gathered
    }

    /// The reverse of [`Lanes::gather`].
    #[inline(always)]
    pub(crate) fn scatter([a, b, c, d]: [Self; 4]) -> [[f32; 4]; LANES] {
        let [a, b, c, d]: [[f32x4; 2]; 4] = cast([a.0, b.0, c.0, d.0]);
        cast([
            f32x4::transpose([a[0], b[0], c[0], d[0]]),
            f32x4::transpose([a[1], b[1], c[1], d[1]]),
        ])
    }

    #[inline(always)]
    pub(crate) fn sqrt(self) -> Self {
        Self::of(self.vector().sqrt())
    }

    /// `other` where this is NaN.
    #[inline(always)]
    pub(crate) fn max(self, other: Self) -> Self {
        self.or_outside(self.is_over(other), other)
    }

    /// Likewise.
    #[inline(always)]
    pub(crate) fn min(self, other: Self) -> Self {
        self.or_outside(other.is_over(self), other)
    }

    #[inline(always)]
    pub(crate) fn clamp(self, low: f32, high: f32) -> Self {
        self.max(Self::splat(low)).min(Self::splat(high))
    }

    /// 1 where it is above 0, and else 0.
    #[inline(always)]
    pub(crate) fn is_positive(self) -> Self {
        Self::splat(1.0).within(self.is_over(Self::default()))
    }

    #[inline(always)]
    pub(crate) fn any_positive(self) -> bool {
        self.is_over(Self::default()).any()
    }

    #[inline(always)]
    pub(crate) fn abs(self) -> Self {
        Self::of(self.vector().abs())
    }

    /// False where either is NaN.
    #[inline(always)]
    pub(crate) fn is_over(self, other: Self) -> Mask {
        Mask(self.vector().simd_gt(other.vector()))
    }

    /// Whether it lies strictly between two values.
    #[inline(always)]
    pub(crate) fn is_between(self, low: f32, high: f32) -> Mask {
        self.is_over(Self::splat(low)) & Self::splat(high).is_over(self)
    }

    /// `other` outside `mask`.
    #[inline(always)]
    pub(crate) fn or_outside(self, mask: Mask, other: Self) -> Self {
        Self::of(mask.0.select(self.vector(), other.vector()))
    }

    /// 0 outside `mask`.
    #[inline(always)]
    pub(crate) fn within(self, mask: Mask) -> Self {
        Self::of(self.vector() & mask.0)
    }

    /// As [`super::smoothstep`], with 0 for NaN.
    #[inline(always)]
    pub(crate) fn smoothstep(self) -> Self {
        let t = self.clamp(0.0, 1.0);
        t * t * (3.0 - t * 2.0)
    }

    /// Of all lanes, added in a fixed order.
    #[inline(always)]
    pub(crate) fn sum(self) -> f32 {
        self.reduce(|a, b| a + b)
    }

    #[inline(always)]
    pub(crate) fn largest(self) -> f32 {
        self.reduce(|a, b| if a > b { a } else { b })
    }

    #[inline(always)]
    fn reduce(self, join: impl Fn(f32, f32) -> f32) -> f32 {
        let [a, b, c, d, e, f, g, h] = self.0;
        join(join(join(a, e), join(c, g)), join(join(b, f), join(d, h)))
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
                Self::of(self.vector().$method(other.vector()))
            }
        }

        impl $operator<f32> for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f32) -> Self {
                self.$method(Self::splat(other))
            }
        }

        impl $operator<Lanes> for f32 {
            type Output = Lanes;

            #[inline(always)]
            fn $method(self, other: Lanes) -> Lanes {
                Lanes::splat(self).$method(other)
            }
        }
    )*};
}

lane_by_lane!(Add add, Sub sub, Mul mul, Div div);

impl Neg for Lanes {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self::of(-self.vector())
    }
}

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// The lanes in which something holds: all bits of a lane are set, or none.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mask(f32x8);

impl Mask {
    #[inline(always)]
    pub(crate) fn any(self) -> bool {
        self.0.any()
    }

    #[inline(always)]
    pub(crate) fn holds(self, lane: usize) -> bool {
        self.0.to_bitmask() >> lane & 1 == 1
    }
}

impl BitAnd for Mask {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Not for Mask {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(!self.0)
    }
}
