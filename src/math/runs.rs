//! Runs of consecutive frames.

use std::ops::Range;

/// Each maximal run of `true`, in order.
pub(crate) fn runs(flags: &[bool]) -> impl Iterator<Item = Range<usize>> + '_ {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + flags[end..].iter().position(|&flag| flag)?;
        end = start + flags[start..].iter().take_while(|&&flag| flag).count();
        Some(start..end)
    })
}

/// The runs in which `values` exceed `threshold`.
pub(crate) fn runs_above(values: &[f32], threshold: f32) -> Vec<Range<usize>> {
    runs(&values.iter().map(|&value| value > threshold).collect::<Vec<_>>()).collect()
}

/// The runs of `flags`, joined across gaps shorter than `min_gap`.
pub(crate) fn joined_runs(flags: &[bool], min_gap: usize) -> Vec<Range<usize>> {
    let mut joined: Vec<Range<usize>> = Vec::new();
    for run in runs(flags) {
        match joined.last_mut() {
            Some(last) if run.start - last.end < min_gap => last.end = run.end,
            _ => joined.push(run),
        }
    }
    joined
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_short_gaps_between_runs_are_filled() {
        let flags = [0, 1, 0, 1, 1, 0, 0, 1, 0].map(|flag| flag == 1);
        assert_eq!(joined_runs(&flags, 2), [1..5, 7..8]);
    }
}
