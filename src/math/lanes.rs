//! Eight frames at a time.
//!
//! These are plain arrays whose loops the compiler turns into vector instructions. Everything is
//! inlined, so it takes the instruction set of the kernel that calls it. Each lane goes through
//! the same IEEE operations on every instruction set, and so ends with the same bits.

use std::array;
use std::ops::{Add, Mul, Sub};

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

lane_by_lane!(Add add, Sub sub, Mul mul);
