//! Pops relative to the motion around them: jumps that no wind-up or follow-through explains.

use super::hampel::{WINDOW, Window};
use super::paths::Paths;
use crate::math::lanes::{LANES, Lanes, Lanes3, vectorised};
use crate::motion::Clip;

/// L. What any joint's step may differ from the usual one by, before [`MARGIN`].
const LIMB_SLACK: f32 = 0.04;
/// L. The same for the hips, which carry the body's mass.
const HIPS_SLACK: f32 = 0.02;
/// A pop is this many times what the motion around it explains.
const MARGIN: f32 = 4.0;

/// How one step of each of eight joints departs from the steps around it. All in metres.
struct Departure {
    /// From their median.
    size: Lanes,
    /// Their median absolute deviation.
    unrest: Lanes,
    /// How far the step before or after departs the same way. A blow takes more than one frame.
    lead: Lanes,
}

/// For each frame, the largest jump into it over the largest that is plausible there.
/// `noise` is the clip's, in metres.
pub(super) fn pop_ratios(clip: &Clip, paths: &Paths, noise: f32) -> Vec<f32> {
    let mut ratios = vec![0.0; clip.frames()];
    if clip.frames() <= WINDOW {
        return ratios;
    }
    let (leg, hips) = (clip.body.leg_length, paths.place(clip.body.hips));
    // With no such role, the hips are whichever joint travels, and are no landmark.
    let apart = hips.is_none().then(|| Paths::of(clip, &[clip.body.hips], &[]));
    let mut joints = Vec::with_capacity(paths.groups.len());
    vectorised(
        #[inline(always)]
        || {
            for (frame, ratio) in ratios.iter_mut().enumerate().skip(1) {
                joints.clear();
                // A swing of one limb throws the others about.
                let mut unrest = Lanes::default();
                for group in &paths.groups {
                    let own = Departure::of(&group.at, frame);
                    unrest = own.unrest.max(unrest);
                    joints.push(own);
                }
                let (unrest, mut most) = (unrest.largest(), Lanes::default());
                for own in &joints {
                    most = own.ratio(LIMB_SLACK * leg + noise, Lanes::splat(unrest)).max(most);
                }
                joints.extend(apart.iter().map(|hips| Departure::of(&hips.groups[0].at, frame)));
                let place = hips.unwrap_or(paths.groups.len() * LANES);
                let own = &joints[place / LANES];
                let trunk = own.ratio(HIPS_SLACK * leg + noise, own.unrest).0[place % LANES];
                *ratio = most.largest().max(trunk);
            }
        },
    );
    ratios
}

impl Departure {
    /// Of the step into `frame`.
    #[inline(always)]
    fn of(paths: &[Lanes3], frame: usize) -> Self {
        let window = Window::of(paths, frame);
        let usual = window.median();
        let (own, unrest) = (window.step(window.own) - usual, window.deviation(usual));
        let (size, mut lead) = (own.norm(), Lanes::default());
        for beside in [window.own.wrapping_sub(1), window.own + 1] {
            if beside < WINDOW {
                lead = (window.step(beside) - usual).dot(own).max(lead);
            }
        }
        Self { size, unrest, lead: (lead / size).max(Lanes::default()) }
    }

    #[inline(always)]
    fn ratio(&self, slack: f32, unrest: Lanes) -> Lanes {
        self.size / ((slack + unrest + self.lead) * MARGIN)
    }
}
