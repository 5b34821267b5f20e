//! Finding and checking the words in 64 bytes of text, by integer arithmetic on bit masks.

use std::arch::x86_64::{_pdep_u64, _pext_u64};

pub(super) const WINDOW: usize = 64;
/// Numbers that are converted together.
pub(super) const BATCH: usize = 8;
/// Seven decimal places.
pub(super) const FIXED_POINT: u32 = 10_000_000;

/// For each class of byte, a bit for each byte of a window.
pub(super) struct Classes {
    pub(super) digits: u64,
    pub(super) blanks: u64,
    pub(super) points: u64,
    pub(super) signs: u64,
    pub(super) line_ends: u64,
}

/// The short decimals that a window starts with: one to seven digits before the point, at most
/// seven after it, and no exponent.
pub(super) struct Words {
    /// A bit at each word's point or, if it has none, at its end.
    pub(super) anchors: u64,
    /// A bit for each word.
    pub(super) negative: u64,
    /// Up to [`BATCH`].
    pub(super) count: usize,
    /// Up to the end of the last.
    pub(super) bytes: usize,
    /// Whether the window also holds another kind of word, or the line's end.
    pub(super) is_last: bool,
}

impl Words {
    /// `None` if there is none.
    #[target_feature(enable = "bmi1,bmi2,lzcnt,popcnt")]
    #[inline]
    pub(super) fn of(
        Classes { digits, blanks, points, signs, line_ends }: Classes,
    ) -> Option<Self> {
        let after_blank = blanks << 1 | 1;
        let (starts, ends) = (!blanks & after_blank, blanks & !after_blank);
        // A carry runs from each word's start to its first stop.
        let stops = points | blanks;
        let anchors = (!stops).wrapping_add(starts) & stops;
        let twos = digits & digits << 1;
        let fours = twos & twos << 2;
        // The lowest is within the first word that is no short decimal, or is past the line's end.
        let faults = !(digits | stops | signs & starts)
            | points & !anchors
            | anchors & !(digits << 1)
            | fours & fours << 4
            | line_ends << 1;
        let mut taken = _pdep_u64((1 << BATCH) - 1, ends);
        // A branch, so that the next window need not wait for the search for faults.
        let is_last = faults != 0;
        if is_last {
            taken &= (faults - 1) & !faults;
        }
        let (count, bytes) = (taken.count_ones() as usize, taken.checked_ilog2()? as usize);
        Some(Self { anchors, negative: _pext_u64(signs, starts), count, bytes, is_last })
    }
}
