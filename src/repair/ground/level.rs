//! With no scene: telling a floor that drifts from the things that stand on it.

use super::foot::{Foot, Stance};
use super::support::{Support, in_order, smoothed, through};
use super::{Options, Plan};
use crate::motion::Clip;
use crate::repair::floor_height;

/// Hz. The whole body follows the floor, but not the difference between one step and the next.
const DRIFT_HZ: f64 = 0.4;

/// Puts the stances that are on the floor at height 0. The others only lose the floor's drift.
pub(super) fn plan(clip: &Clip, feet: &[Foot], options: &Options) -> Plan {
    let order = in_order(feet);
    let stances: Vec<&Stance> = order.iter().map(|&(foot, at)| &feet[foot].stances[at]).collect();
    let soles = feet.iter().flat_map(|foot| (0..clip.frames()).map(|frame| foot.sole(frame)));
    let on_floor = on_floor(clip, &stances, soles.fold(f32::INFINITY, f32::min), options);

    let mut supports: Vec<_> = feet.iter().map(|foot| vec![None; foot.stances.len()]).collect();
    let mut levels = Vec::new();
    for (index, &(foot, at)) in order.iter().enumerate().filter(|&(index, _)| on_floor[index]) {
        supports[foot][at] = Some(Support::level(0.0));
        levels.push((stances[index].middle, stances[index].level));
    }
    levels.sort_by_key(|&(frame, _)| frame);
    let floor = smoothed(through(levels.into_iter(), clip.frames()), DRIFT_HZ, clip);
    Plan { supports, rises: floor.iter().map(|height| -height).collect(), missed: Vec::new() }
}

/// Follows the floor both ways in time from a stance at the clip's lowest level. It moves toward
/// each stance that is near it, but so slowly that a ramp soon leaves it behind.
fn on_floor(clip: &Clip, stances: &[&Stance], deepest: f32, options: &Options) -> Vec<bool> {
    let leg = clip.body.leg_length;
    let lowest = floor_height(clip) - options.toe_height * leg;
    let off = |index: &usize| (stances[*index].level - lowest).abs();
    let mut on_floor = vec![false; stances.len()];
    let Some(seed) = (0..stances.len()).min_by(|a, b| off(a).total_cmp(&off(b))) else {
        return on_floor;
    };
    // A foot that reaches down to height 0 shows the floor, though it never gets to stand there.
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
