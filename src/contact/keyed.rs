//! The steps of a keyed clip that runs in place.
//!
//! An animator puts a foot on the floor but seldom matches the ground's speed, and in a sprint it is
//! down for a frame or two. So there height and direction decide.

use std::ops::Range;

use super::detect::fill_gaps;
use super::track::Part;
use super::velocity::map_velocities;
use crate::math::stats::median;
use crate::math::{Vec3, horizontal, runs};
use crate::motion::{Clip, Contacts};

/// The share of the ground's speed at which a foot goes with it.
const WITH_GROUND: f32 = 0.3;
/// L over its usual height while it goes with the ground within which a foot is down.
const LEVEL: f32 = 0.02;
/// L over its lowest at most, since a sprinter's foot goes back through the air as well.
const LOW: f32 = 0.07;
/// L over the lowest of all feet within which a foot reaches the floor. Keyed feet sink through it.
const REACHES: f32 = 0.25;
/// The same for a heel, which may never come down.
const HEEL_REACHES: f32 = 0.14;
/// The same for a cartoon's ankle, which stands high over its toes.
const THICK_SOLE: f32 = 0.5;
/// Seconds in which no floor drifts.
const ONE_CYCLE_S: f32 = 1.5;
/// Seconds for which a heel that stays level is down, however thick its sole.
const FLAT_S: f32 = 0.2;

/// Marks as touching and planted the frames in which a low foot goes with the moving ground. Outside
/// a loop, which is surely keyed, only a foot that would otherwise never land gets them. Of an unrolled
/// loop only `lap` is judged, since its laps may differ in height.
pub(super) fn add_steps(clip: &Clip, contacts: &mut Contacts, lap: Option<Range<usize>>) {
    let (is_loop, frames) = (lap.is_some(), lap.unwrap_or(0..clip.frames()));
    let (ground, leg) = (contacts.ground_velocity, clip.body.leg_length);
    let points = clip.body.contact_points.iter().enumerate();
    let feet = points.filter(|(_, point)| Part::of(point).is_foot() && ground != Vec3::zeros());
    let feet =
        Vec::from_iter(feet.map(|(at, point)| (at, Part::of(point), clip.point_path(point))));
    let lowest =
        |path: &[Vec3]| path[frames.clone()].iter().map(|at| at.y).fold(f32::INFINITY, f32::min);
    let floor = feet.iter().map(|(.., path)| lowest(path)).fold(f32::INFINITY, f32::min);
    // Such a clip's floor is level, though a slow foot over it may be the body's lowest point.
    if is_loop || frames.len() < clip.frames_in(ONE_CYCLE_S) {
        for (column, _, path) in &feet {
            let (top, down) =
                (lowest(path) + LOW * leg, Vec::from_iter(contacts.touching.column(*column)));
            for frame in
                runs(&down).filter(|run| path[run.clone()].iter().all(|at| at.y > top)).flatten()
            {
                for table in [&mut contacts.touching, &mut contacts.planted] {
                    table.values[frame * table.width + column] = 0;
                }
            }
        }
    }
    let lands = |column: usize| contacts.touching.column(column).any(|touching| touching);
    let landing = Vec::from_iter(feet.iter().filter(|own| lands(own.0)).map(|own| own.1.side()));
    for &(column, part, ref path) in &feet {
        let has_landed = match part.side() {
            Some(side) => landing.contains(&Some(side)),
            None => contacts.touching.column(column).any(|touching| touching),
        };
        if has_landed && !is_loop {
            continue;
        }
        let reaches = if matches!(part, Part::Heel(_)) { HEEL_REACHES } else { REACHES };
        let goes = map_velocities(clip, path, |own| {
            own.dot(&ground) > WITH_GROUND * ground.norm_squared()
        });
        let going = || frames.clone().filter(|&frame| goes[frame]);
        let mut heights = Vec::from_iter(going().map(|frame| path[frame].y));
        let low = heights.iter().copied().fold(f32::INFINITY, f32::min);
        let level = going().filter(|&frame| path[frame].y - low < LEVEL * leg).count();
        let is_flat = level >= clip.frames_in(FLAT_S) && low - floor < THICK_SOLE * leg;
        let Some(usual) = median(&mut heights).filter(|_| is_flat || low - floor < reaches * leg)
        else {
            continue;
        };
        let top = (usual + LEVEL * leg).min(low + LOW * leg);
        let is_down = |frame: usize| frames.contains(&frame) && goes[frame] && path[frame].y <= top;
        let mut down: Vec<bool> = contacts.touching.column(column).collect();
        let before = down.clone();
        down.iter_mut().enumerate().for_each(|(frame, down)| *down |= is_down(frame));
        fill_gaps(&mut down, clip.fps());
        for frame in frames.clone().filter(|&frame| is_down(frame) || down[frame] != before[frame])
        {
            for table in [&mut contacts.touching, &mut contacts.planted] {
                table.values[frame * table.width + column] = 1;
            }
        }
    }
    if !is_loop {
        return;
    }
    // A keyed foot speeds up and slows down in its stance, and the body travels by its mean.
    let step = |frame: usize| {
        let stays =
            |column: usize| (frame - 1..=frame).all(|at| contacts.touching.at(at)[column] != 0);
        let steps =
            feet.iter().filter(|own| stays(own.0)).map(|(.., at)| at[frame] - at[frame - 1]);
        steps.min_by(|a, b| a.y.abs().total_cmp(&b.y.abs()))
    };
    let steps: Vec<Vec3> = frames.skip(1).filter_map(step).collect();
    if steps.len() >= clip.frames_in(2.0 * FLAT_S).max(1) {
        let mean = horizontal(steps.iter().sum()) * (clip.fps() / steps.len() as f64) as f32;
        contacts.ground_velocity =
            ground * (mean.dot(&ground) / ground.norm_squared()).max(WITH_GROUND);
    }
}
