//! Joints that an estimator lost: short gaps are bridged, and a take is cut at long ones.

use std::ops::Range;

use super::figure::is_known;
use crate::math::{Vec3, runs};
use crate::rig::MAX_GAP;

/// Bridges the short gaps in `used` columns. Returns how many there were, and the stretches of
/// frames that then have all of the `needed` columns.
pub(super) fn mend(
    positions: &mut [Vec3],
    joints: usize,
    fps: f64,
    [used, needed]: [&[usize]; 2],
) -> (usize, Vec<Range<usize>>) {
    let (frames, longest) = (positions.len() / joints, (MAX_GAP * fps).round() as usize);
    let mut bridged = 0;
    for &column in used {
        let place = |frame: usize| frame * joints + column;
        let lost = Vec::from_iter((0..frames).map(|frame| !is_known(&positions[place(frame)])));
        for gap in runs(&lost).filter(|gap| gap.len() <= longest) {
            let before = gap.start.checked_sub(1).map(|frame| positions[place(frame)]);
            let after = (gap.end < frames).then(|| positions[place(gap.end)]);
            let Some((from, to)) = before.or(after).zip(after.or(before)) else { continue };
            for (step, frame) in gap.clone().enumerate() {
                positions[place(frame)] =
                    from.lerp(&to, (step + 1) as f32 / (gap.len() + 1) as f32);
            }
            bridged += 1;
        }
    }
    let is_whole = |at: &[Vec3]| needed.iter().all(|&column| is_known(&at[column]));
    let whole = Vec::from_iter(positions.chunks_exact(joints).map(is_whole));
    // A glimpse between two gaps is no take.
    (bridged, runs(&whole).filter(|own| own.len() > longest || own.len() == frames).collect())
}
