//! Runs of consecutive frames.

use std::ops::Range;

use memchr::memchr;

/// Each maximal run of `true`, in order.
pub(crate) fn runs(flags: &[bool]) -> impl Iterator<Item = Range<usize>> + '_ {
    let (bytes, mut end) = (bytemuck::cast_slice(flags), 0);
    std::iter::from_fn(move || {
        let start = end + memchr(1, &bytes[end..])?;
        end = memchr(0, &bytes[start..]).map_or(bytes.len(), |length| start + length);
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
