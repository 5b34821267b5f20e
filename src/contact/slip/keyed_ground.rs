//! The ground under a short run in place whose feet are down too briefly to agree on a speed.

use crate::contact::velocity::map_velocities;
use crate::math::stats::median;
use crate::math::{Vec3, horizontal, within_degrees};
use crate::motion::Clip;

/// Seconds: a quick stride, and three laps of a slow loop.
const SHORTEST_S: f32 = 0.35;
const LONGEST_S: f32 = 4.5;
/// L that hips sway over a root that stands still.
const SWAY: f32 = 0.25;
/// L over its own lowest within which a foot is down.
const LOW: f32 = 0.07;
/// L over the lowest of all within which that is on the floor, and under the hips from which it is.
const REACHES: f32 = 0.25;
const UNDER_HIPS: f32 = 0.45;
/// L/s. Feet that are down at less than a run's speed have the time to agree.
const RUNNING: f32 = 1.5;
/// The degrees within which a foot goes the ground's way, and the share of all low travel that must.
const ALONG: [f32; 2] = [30.0, 0.55];

/// The usual velocity of the feet where they are lowest, if they mostly go that way.
pub(super) fn keyed_ground(clip: &Clip, feet: &[&[Vec3]]) -> Option<Vec3> {
    let (leg, hips) =
        (clip.body.leg_length, |frame: usize| clip.positions_at(frame)[clip.body.hips]);
    let travels = |frame: usize| (hips(frame) - hips(0)).xz().norm() > SWAY * leg;
    if !(clip.frames_in(SHORTEST_S)..clip.frames_in(LONGEST_S)).contains(&clip.frames())
        || (0..clip.frames()).rev().any(travels)
    {
        return None;
    }
    let lowest = |path: &[Vec3]| path.iter().map(|at| at.y).fold(f32::MAX, f32::min);
    let floor = feet.iter().map(|path| lowest(path)).fold(f32::MAX, f32::min);
    let mut low = Vec::new();
    for path in feet.iter().filter(|path| lowest(path) < floor + REACHES * leg) {
        let (top, velocities) = (lowest(path) + LOW * leg, map_velocities(clip, path, horizontal));
        let is_down = |frame: &usize| path[*frame].y < top.min(hips(*frame).y - UNDER_HIPS * leg);
        low.extend((0..path.len()).filter(is_down).map(|frame| velocities[frame]));
    }
    let along = |axis: usize| median(&mut Vec::from_iter(low.iter().map(|own| own[axis])));
    let usual = Vec3::new(along(0)?, 0.0, along(2)?);
    let going = low.iter().filter(|own| within_degrees(**own, usual, ALONG[0]));
    let share = going.map(Vec3::norm).sum::<f32>() / low.iter().map(Vec3::norm).sum::<f32>();
    (usual.norm() > RUNNING * leg && share > ALONG[1]).then_some(usual)
}
