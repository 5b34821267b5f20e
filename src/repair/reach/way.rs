//! The way of a wrist to its target: around the shoulder, and never through it.

use crate::math::filter::LowPass;
use crate::math::{Vec3, direction, ease};
use crate::motion::{Clip, Role, Side};
use crate::repair::arm::Arm;
use crate::repair::envelope;

/// Arm lengths. A hand makes for no point further away.
const FULL_REACH: f32 = 0.995;
/// Hz. An elbow that follows a target out of reach any quicker snaps straight.
const ELBOW_HZ: f64 = 3.0;
/// Seconds either side of a target out of reach in which a smooth elbow matters more than the hold.
const STRAIN_S: f32 = 0.25;
/// The share of the way over which that smoothing comes in, so that a fade starts from the pose.
const SMOOTHED_FROM: f32 = 0.25;

/// What the solver is given for a share of each frame's way.
pub(super) fn aims(clip: &Clip, ways: &[Way], shares: &[f32]) -> Vec<Vec3> {
    let frames = || ways.iter().zip(shares.iter().copied());
    let span = |way: &Way, share| way.distance(way.to.min(FULL_REACH * way.length), share);
    let strained = frames().map(|(way, share)| share > 0.0 && way.to > FULL_REACH * way.length);
    let strain = envelope::around(&strained.collect::<Vec<_>>(), clip.frames_in(STRAIN_S));
    // Half the elbow's bend, were both bones of one length.
    let bend = |(way, share): (&Way, f32)| libm::acosf((span(way, share) / way.length).min(1.0));
    let mut bends: Vec<f32> = frames().map(bend).collect();
    if let Some(filter) = LowPass::new(ELBOW_HZ, clip.fps()) {
        filter.smooth_scalars(&mut bends);
    }
    let aim = |(frame, (way, share)): (usize, (&Way, f32))| {
        let (exact, smooth) = (span(way, share), way.length * libm::cosf(bends[frame]));
        way.at(exact + (smooth - exact) * strain[frame] * ease(share / SMOOTHED_FROM), share)
    };
    frames().enumerate().map(aim).collect()
}

/// In one frame.
pub(super) struct Way {
    shoulder: Vec3,
    /// The arm's.
    length: f32,
    /// From the shoulder: to the start, the middle and the end.
    directions: [Vec3; 3],
    /// Metres from the shoulder.
    from: f32,
    to: f32,
}

impl Way {
    pub(super) fn new(clip: &Clip, frame: usize, arm: &Arm, [start, end]: [Vec3; 2]) -> Self {
        let at = clip.positions_at(frame);
        let shoulder = at[arm.shoulder];
        let (from, to) = (start - shoulder, end - shoulder);
        let (first, last) = (direction(from), direction(to));
        let detour = open_side(clip, at, shoulder) * 2.0 * (-first.dot(&last)).max(0.0);
        Self {
            shoulder,
            length: arm.length(at),
            directions: [first, direction(first + last + detour), last],
            from: from.norm(),
            to: to.norm(),
        }
    }

    /// Where the wrist should be after a share of the way.
    pub(super) fn point(&self, share: f32) -> Vec3 {
        self.at(self.distance(self.to, share), share)
    }

    fn distance(&self, last: f32, share: f32) -> f32 {
        self.from + (last - self.from) * share
    }

    fn at(&self, distance: f32, share: f32) -> Vec3 {
        let [first, middle, last] = self.directions;
        let bearing = first.lerp(&middle, share).lerp(&middle.lerp(&last, share), share);
        self.shoulder + direction(bearing) * distance
    }
}

/// Ahead of the chest and away from it, where an arm has most room. Zero if the roles do not tell.
fn open_side(clip: &Clip, at: &[Vec3], shoulder: Vec3) -> Vec3 {
    let [Some(left), Some(right)] =
        Side::BOTH.map(|side| clip.body.joint(Role::Shoulder(side)).map(|joint| at[joint]))
    else {
        return Vec3::zeros();
    };
    let middle = (left + right) * 0.5;
    let ahead = (left - right).cross(&(middle - at[clip.body.hips]));
    direction(direction(ahead) + direction(shoulder - middle))
}
