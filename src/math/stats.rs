//! Quantiles and means.

/// The value below which `share` (0 to 1) of `values` lie, interpolated as NumPy does.
/// Reorders `values`. `None` if there are none.
pub(crate) fn quantile(values: &mut [f32], share: f32) -> Option<f32> {
    let rank = values.len().checked_sub(1)? as f64 * f64::from(share.clamp(0.0, 1.0));
    let (_, &mut below, rest) = values.select_nth_unstable_by(rank as usize, f32::total_cmp);
    let above = rest.iter().copied().min_by(f32::total_cmp).unwrap_or(below);
    Some(below + (above - below) * rank.fract() as f32)
}

/// Reorders `values`. `None` if there are none.
pub(crate) fn median(values: &mut [f32]) -> Option<f32> {
    quantile(values, 0.5)
}

/// Summed in float64. `None` if there are no values.
pub(crate) fn mean(values: impl Iterator<Item = f32>) -> Option<f32> {
    let (sum, count) = values.fold((0.0, 0_usize), |(sum, n), v| (sum + f64::from(v), n + 1));
    (count > 0).then(|| (sum / count as f64) as f32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_interpolate_between_ranks() {
        assert_eq!(median(&mut [4.0, 1.0, 3.0, 2.0]), Some(2.5));
        assert_eq!(quantile(&mut [10.0, 0.0, 20.0], 0.25), Some(5.0));
        assert_eq!(quantile(&mut [10.0, 0.0, 20.0], 1.0), Some(20.0));
        assert_eq!(median(&mut []), None);
    }
}
