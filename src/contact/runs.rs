//! Stretches of frames in which something holds.

use std::ops::Range;

/// Seconds. No foot leaves the ground and comes back sooner than this.
const SHORTEST_GAP_S: f64 = 0.06;

/// Each longest stretch of `true`, in order.
pub(crate) fn runs(flags: &[bool]) -> impl Iterator<Item = Range<usize>> + '_ {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + flags[end..].iter().position(|&flag| flag)?;
        end = start + flags[start..].iter().take_while(|&&flag| flag).count();
        Some(start..end)
    })
}

/// Joins runs that are parted by a flicker.
pub(super) fn fill_gaps(flags: &mut [bool], fps: f64) {
    let found: Vec<_> = runs(flags).collect();
    for pair in found.windows(2) {
        let gap = pair[0].end..pair[1].start;
        if (gap.len() as f64) < SHORTEST_GAP_S * fps {
            flags[gap].fill(true);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_short_gaps_between_runs_are_filled() {
        let mut flags = [0, 1, 0, 1, 1, 0, 0, 1, 0].map(|flag| flag == 1);
        fill_gaps(&mut flags, 30.0);
        assert_eq!(runs(&flags).collect::<Vec<_>>(), [1..5, 7..8]);
    }
}
