//! Deciding whether two signatures that share a landmark show the same take.
//!
//! Retargeting and foot repair keep the arms' directions and bend the legs, so one pair of limbs
//! must agree closely and the other only loosely. Two performances never agree closely.

use std::ops::Range;

use super::landmarks::{Landmark, MIN_VARIATION};
use super::signature::{Limbs, MARGIN, RATE_HZ, Signature};
use crate::math::Vec3;

/// Samples that are compared at once, which is 10 s. Over more, rates that differ by rounding drift.
const BLOCK: usize = 150;
/// Samples that two clips must share if neither holds the other: 1.5 s less the margins.
const MIN_OVERLAP: usize = 18;
/// Fewer samples than this identify a take only between clips of the same length.
const MIN_CUT: usize = 11;
/// Samples by which a copy may stick out of its original, from rounding at another rate.
const SLACK: usize = 2;

/// The largest residual of the arms over 3 s, as a share of their variation. It grows with the
/// square root of the time, as chance agreement becomes rarer.
const CLOSE_ARMS: f32 = 0.1;
/// The same for the legs, which repeat themselves far more exactly from stride to stride.
const CLOSE_LEGS: f32 = 0.04;
/// How many times the allowed residual a constant offset between two rigs may be.
const OFFSET_FACTOR: f32 = 4.0;

/// What foot IK can do to legs of other proportions.
const LOOSE_LEGS: Tolerance = Tolerance { degrees: 6.0, share: 0.8, offset_degrees: 30.0 };
/// What hand IK can do to arms.
const LOOSE_ARMS: Tolerance = Tolerance { degrees: 2.0, share: 0.4, offset_degrees: 10.0 };

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Likeness {
    Overlap,
    Copy,
}

/// `landmark`, of `shorter`, resembles the one at `time` in `longer`. `None` if they are distinct.
pub(super) fn compare(
    shorter: &Signature,
    landmark: &Landmark,
    longer: &Signature,
    time: f32,
) -> Option<Likeness> {
    let mut pair = Alignment { shorter, longer, lag: time - landmark.time };
    let shared = pair.shared();
    let usable = shorter.samples.len().saturating_sub(2 * MARGIN);
    let is_inside = shared.len() + SLACK >= usable;
    let is_same_length = longer.samples.len() <= shorter.samples.len() + SLACK;
    let needed = match (is_inside, is_same_length) {
        (true, true) => 2,
        (true, false) => MIN_CUT,
        (false, _) => MIN_OVERLAP,
    };
    if shared.len() < needed {
        return None;
    }

    let limbs = landmark.limbs;
    // Nearly all candidates fail within the window, which costs a tenth of a block.
    let window = around(landmark.time, 2 * landmark.reach as usize + 1, &shared);
    if !pair.fit(window, limbs).is_within(LOOSE_ARMS) {
        return None;
    }
    let block = around(landmark.time, BLOCK, &shared);
    pair.refine(block.clone(), limbs);
    if !pair.fit(block.clone(), limbs).is_close(limbs, block.len()) {
        return None;
    }
    // Long and exact agreement of the arms is one take, whatever was done to the legs.
    let arms_decide = limbs == Limbs::Arms && block.len() >= 2 * RATE_HZ as usize;
    if !(arms_decide || pair.agrees_loosely(block)) {
        return None;
    }
    let mut blocks = shared
        .clone()
        .step_by(BLOCK)
        .map(|start| around((start + BLOCK / 2) as f32, BLOCK, &shared));
    let is_copy = is_inside && blocks.all(|block| pair.agrees_loosely(block));
    Some(if is_copy { Likeness::Copy } else { Likeness::Overlap })
}

/// Up to `length` samples of `within`, centred on `time` where there is room.
fn around(time: f32, length: usize, within: &Range<usize>) -> Range<usize> {
    let length = length.min(within.len());
    let start = (time as usize).saturating_sub(length / 2).clamp(within.start, within.end - length);
    start..start + length
}

struct Alignment<'a> {
    shorter: &'a Signature,
    longer: &'a Signature,
    /// Sample k of `shorter` is at k + `lag` in `longer`.
    lag: f32,
}

impl Alignment<'_> {
    /// The samples of `shorter` that are clear of both clips' margins.
    fn shared(&self) -> Range<usize> {
        let (lag, margin) = (self.lag.round() as isize, MARGIN as isize);
        let ends = [self.shorter, self.longer].map(|own| own.samples.len() as isize - margin);
        margin.max(margin - lag) as usize..ends[0].min(ends[1] - lag).max(0) as usize
    }

    fn pairs(&self, samples: Range<usize>, limbs: Limbs) -> impl Iterator<Item = (Vec3, Vec3)> {
        samples.map(move |sample| {
            (self.shorter.at(sample, limbs), self.longer.between(sample as f32 + self.lag, limbs))
        })
    }

    /// One Gauss-Newton step on the lag, of at most a sample.
    fn refine(&mut self, samples: Range<usize>, limbs: Limbs) {
        let (mut along, mut steepness) = (0.0, f32::MIN_POSITIVE);
        let offset = self.fit(samples.clone(), limbs).offset;
        for (sample, (own, other)) in samples.clone().zip(self.pairs(samples, limbs)) {
            let slope =
                (self.shorter.at(sample + 1, limbs) - self.shorter.at(sample - 1, limbs)) / 2.0;
            along += (own - other - offset).dot(&slope);
            steepness += slope.norm_squared();
        }
        self.lag += (along / steepness).clamp(-1.0, 1.0);
    }

    fn fit(&self, samples: Range<usize>, limbs: Limbs) -> Fit {
        let (count, origin) = (samples.len() as f32, self.shorter.at(samples.start, limbs));
        let (mut sums, mut squares) = ([Vec3::zeros(); 2], [0.0; 2]);
        for (own, other) in self.pairs(samples, limbs) {
            for (index, value) in [own - other, own - origin].into_iter().enumerate() {
                sums[index] += value;
                squares[index] += value.norm_squared();
            }
        }
        let means = sums.map(|sum| sum / count);
        let [residual, variation] =
            [0, 1].map(|i| ((squares[i] / count - means[i].norm_squared()).max(0.0) / 3.0).sqrt());
        Fit { residual, variation, offset: means[0] }
    }

    fn agrees_loosely(&self, samples: Range<usize>) -> bool {
        self.fit(samples.clone(), Limbs::Arms).is_within(LOOSE_ARMS)
            && self.fit(samples, Limbs::Legs).is_within(LOOSE_LEGS)
    }
}

/// How three channels agree over some samples, in degrees.
struct Fit {
    /// The root mean square of the difference about its mean.
    residual: f32,
    /// The root mean square of the shorter clip about its mean.
    variation: f32,
    /// The mean difference.
    offset: Vec3,
}

struct Tolerance {
    /// The residual may be this, or this `share` of the variation.
    degrees: f32,
    share: f32,
    offset_degrees: f32,
}

impl Fit {
    fn is_within(&self, tolerance: Tolerance) -> bool {
        self.residual <= tolerance.degrees.max(tolerance.share * self.variation)
            && self.offset.norm_squared() / 3.0 <= tolerance.offset_degrees.powi(2)
    }

    fn is_close(&self, limbs: Limbs, samples: usize) -> bool {
        let share = if limbs == Limbs::Arms { CLOSE_ARMS } else { CLOSE_LEGS };
        let share = share * (samples as f32 / (3.0 * RATE_HZ as f32)).sqrt();
        let offset_degrees = OFFSET_FACTOR * share * self.variation;
        self.variation >= MIN_VARIATION
            && self.is_within(Tolerance { degrees: 0.0, share, offset_degrees })
    }
}
