//! The height of a body that no stance bears: one that kneels, crawls or lies, or has no legs to pose.

use super::cast::Caster;
use crate::math::Vec3;
use crate::math::filter::triangle_sums;
use crate::motion::Clip;
use crate::repair::envelope::{self, within};
use crate::repair::harm::{FADE_S, SLACK};
use crate::repair::underside::{Part, Underside, without_peaks};

/// Seconds that the longest leap or dive lasts.
const FLIGHT_S: f32 = 1.0;
/// L by which the underside of a body that crawls or rolls goes up and down without leaving the ground.
const UNEVEN: f32 = 0.04;
/// L over the floor between which a body goes from lying on it to lying on something else.
const ON_FLOOR: [f32; 2] = [0.08, 0.16];
/// Seconds of each of two moving averages, either side. They hide the changes of the lowest part.
const SMOOTH_S: f32 = 0.2;

/// Changes `rises` so that the lowest flesh rests on height 0 wherever the feet alone do not.
pub(super) fn on_floor(clip: &Clip, body: &Underside, rises: &mut [f32]) {
    let near = ON_FLOOR.map(|height| height * clip.body.leg_length);
    let change = |(frame, flight): (usize, f32)| {
        let gap = body.heights[frame] - flight + rises[frame];
        if body.on_feet[frame] { 0.0 } else { -gap * within(gap, near) }
    };
    let changes: Vec<f32> = flights(clip, body).into_iter().enumerate().map(change).collect();
    add_smoothly(clip, rises, &changes);
}

/// The same on a scene, in the frames that are `free`. Each casts from the height of the one before.
pub(super) fn on_scene(
    clip: &Clip,
    body: &Underside,
    caster: Caster,
    free: &[bool],
    rises: &mut [f32],
) {
    let (mut touching, mut changes) = (vec![None; rises.len()], vec![0.0; rises.len()]);
    let mut climbed = rises[0];
    for (frame, flight) in flights(clip, body).into_iter().enumerate() {
        if !free[frame] {
            climbed = rises[frame];
            continue;
        }
        let rise = |part: &Part| {
            let at = part.path[frame];
            let hit =
                caster.under(Vec3::new(at.x, body.heights[frame] - flight + climbed, at.z))?;
            Some(hit.point.y + part.flesh / hit.normal.y - at.y)
        };
        touching[frame] = body.parts.iter().filter_map(rise).reduce(f32::max);
        climbed = touching[frame].map_or(climbed, |rise| rise + flight);
        changes[frame] = climbed - rises[frame];
    }
    add_smoothly(clip, rises, &changes);
    let slack = SLACK * clip.body.leg_length;
    keep_above(clip, rises, |frame| touching[frame].map_or(f32::MIN, |rise| rise - slack));
}

/// Raises `rises` smoothly to at least `least` of each frame. Returns the metres that were added.
pub(super) fn keep_above(clip: &Clip, rises: &mut [f32], least: impl Fn(usize) -> f32) -> Vec<f32> {
    let lacking: Vec<f32> = (0..rises.len()).map(|f| (least(f) - rises[f]).max(0.0)).collect();
    let lifts = envelope::of_weights(&lacking, clip.frames_in(FADE_S));
    rises.iter_mut().zip(&lifts).for_each(|(rise, lift)| *rise += lift);
    lifts
}

/// Metres by which the body is in the air in each frame.
fn flights(clip: &Clip, body: &Underside) -> Vec<f32> {
    let borne = without_peaks(&body.heights, clip.frames_in(0.5 * FLIGHT_S));
    let flight =
        |(height, borne): (&f32, f32)| (height - borne - UNEVEN * clip.body.leg_length).max(0.0);
    body.heights.iter().zip(borne).map(flight).collect()
}

fn add_smoothly(clip: &Clip, rises: &mut [f32], changes: &[f32]) {
    let reach = clip.frames_in(SMOOTH_S);
    let weights = triangle_sums(&vec![1.0; changes.len()], reach);
    for ((rise, sum), weight) in rises.iter_mut().zip(triangle_sums(changes, reach)).zip(weights) {
        *rise += sum / weight;
    }
}
