//! The path of a wrist to its target, which curves around the shoulder.

use crate::ik::Limb;
use crate::math::filter::smooth;
use crate::math::{Vec3, direction, smoothstep};
use crate::motion::{Clip, Role};
use crate::repair::envelope;

/// Arm lengths. Goals are clamped to this distance from the shoulder.
const FULL_REACH: f32 = 0.995;
/// Cut-off for the elbow's bend near an unreachable target. Anything faster snaps straight.
const ELBOW_HZ: f64 = 3.0;
/// Seconds around an unreachable frame in which a smooth elbow takes priority over the target.
const STRAIN_S: f32 = 0.25;
/// The share of the path over which that smoothing fades in, so that a blend starts from the pose.
const SMOOTHED_FROM: f32 = 0.25;

/// The IK goal in each frame, at `shares` of the way along that frame's path.
pub(super) fn aims(clip: &Clip, paths: &[WristPath], shares: &[f32]) -> Vec<Vec3> {
    let frames = || paths.iter().zip(shares.iter().copied());
    let span =
        |path: &WristPath, share| path.distance(path.to.min(FULL_REACH * path.length), share);
    let strained = frames().map(|(path, share)| share > 0.0 && path.to > FULL_REACH * path.length);
    let strain = envelope::around(&strained.collect::<Vec<_>>(), clip.frames_in(STRAIN_S));
    // Half the elbow's bend, were both bones of one length.
    let bend =
        |(path, share): (&WristPath, f32)| libm::acosf((span(path, share) / path.length).min(1.0));
    let mut bends: Vec<f32> = frames().map(bend).collect();
    smooth(&mut bends, ELBOW_HZ, clip.fps());
    let aim = |(frame, (path, share)): (usize, (&WristPath, f32))| {
        let (exact, smooth) = (span(path, share), path.length * libm::cosf(bends[frame]));
        path.at(exact + (smooth - exact) * strain[frame] * smoothstep(share / SMOOTHED_FROM), share)
    };
    frames().enumerate().map(aim).collect()
}

/// A curve from the free wrist to its target, in one frame.
pub(super) struct WristPath {
    shoulder: Vec3,
    /// The arm's length.
    length: f32,
    /// From the shoulder: to the start, the middle and the end.
    directions: [Vec3; 3],
    /// Metres from the shoulder.
    from: f32,
    to: f32,
}

impl WristPath {
    pub(super) fn new(clip: &Clip, frame: usize, arm: &Limb, [start, end]: [Vec3; 2]) -> Self {
        let at = clip.positions_at(frame);
        let shoulder = at[arm.root];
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

/// Forwards and outwards from the chest, where an arm has most room. Zero without shoulders.
fn open_side(clip: &Clip, at: &[Vec3], shoulder: Vec3) -> Vec3 {
    let Some(shoulders) = clip.body.pair(Role::Shoulder) else { return Vec3::zeros() };
    let [left, right] = shoulders.map(|joint| at[joint]);
    let middle = (left + right) * 0.5;
    let ahead = (left - right).cross(&(middle - at[clip.body.hips]));
    direction(direction(ahead) + direction(shoulder - middle))
}
