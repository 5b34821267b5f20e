//! Without a scene: separating a drifting floor from stairs and obstacles.

use super::options::Options;
use super::sole::{Sole, Stance};
use super::support::{GroundPlan, Support, in_order, interpolate, smoothed};
use crate::motion::Clip;
use crate::repair::floor_height;

/// Cut-off for the floor's height. It passes drift, but not the difference between steps.
const DRIFT_HZ: f64 = 0.4;

/// Puts the stances that are on the floor at height 0. The others only lose the floor's drift.
pub(super) fn plan(clip: &Clip, feet: &[Sole], options: &Options) -> GroundPlan {
    let order = in_order(feet);
    let stances: Vec<&Stance> = order.iter().map(|&(foot, at)| &feet[foot].stances[at]).collect();
    let soles = feet.iter().flat_map(|foot| (0..clip.frames()).map(|frame| foot.height(frame)));
    let on_floor = on_floor(clip, &stances, soles.fold(f32::INFINITY, f32::min), options);

    let mut supports: Vec<_> = feet.iter().map(|foot| vec![None; foot.stances.len()]).collect();
    let mut levels = Vec::new();
    for (index, &(foot, at)) in order.iter().enumerate().filter(|&(index, _)| on_floor[index]) {
        supports[foot][at] = Some(Support::level(0.0));
        levels.push((stances[index].middle, stances[index].level));
    }
    levels.sort_by_key(|&(frame, _)| frame);
    let floor = smoothed(interpolate(levels.into_iter(), clip.frames()), DRIFT_HZ, clip);
    GroundPlan { supports, rises: floor.iter().map(|height| -height).collect(), missed: Vec::new() }
}

/// Tracks the floor forwards and backwards in time from the lowest stance. The estimate moves
/// toward each stance within tolerance, at a rate too low to follow a ramp.
fn on_floor(clip: &Clip, stances: &[&Stance], deepest: f32, options: &Options) -> Vec<bool> {
    let leg = clip.body.leg_length;
    let lowest = floor_height(clip) - options.toe_height * leg;
    let off = |index: &usize| (stances[*index].level - lowest).abs();
    let mut on_floor = vec![false; stances.len()];
    let Some(seed) = (0..stances.len()).min_by(|a, b| off(a).total_cmp(&off(b))) else {
        return on_floor;
    };
    // A foot that dips to height 0, well below every stance, shows that none is on the floor.
    let tolerance = options.tolerance * leg;
    if deepest.abs() <= tolerance && stances[seed].level - deepest > 2.0 * tolerance {
        return on_floor;
    }
    let mut follow = |indices: &mut dyn Iterator<Item = usize>| {
        let (mut floor, mut frame) = (stances[seed].level, stances[seed].middle);
        for index in indices {
            let Stance { level, middle, .. } = *stances[index];
            if (level - floor).abs() <= tolerance {
                let seconds = (middle.abs_diff(frame) as f64 / clip.fps()) as f32;
                let most = options.drift_speed * leg * seconds;
                floor += (level - floor).min(most).max(-most);
                on_floor[index] = true;
            }
            frame = middle;
        }
    };
    follow(&mut (seed..stances.len()));
    follow(&mut (0..seed).rev());
    on_floor
}
