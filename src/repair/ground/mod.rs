//! Putting feet on the ground: that of a scene, or else the clip's own floor.
//!
//! Each stance gets a plane to stand on, and the body a rise in each frame. Swings then lead from
//! one plane to the next, and the legs follow.

mod cast;
mod foot;
mod level;
mod pose;
mod support;
mod swing;

use std::ops::Range;

use self::cast::Caster;
use self::foot::{BEARING, Foot};
use self::pose::pose;
use self::support::{Move, Support};
use self::swing::Swing;
use super::holds::MISSED;
use crate::contact::{self, Thresholds, runs};
use crate::math::Vec3;
use crate::motion::{Clip, Side};
use crate::scene::Scene;

/// As in the manual. Lengths with no unit in their name are in L.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Options {
    pub(crate) weight: f32,
    pub(crate) position_weight: f32,
    pub(crate) rotation_weight: f32,
    pub(crate) fade_s: f32,
    pub(crate) toe_height: f32,
    pub(crate) cast_height_m: f32,
    pub(crate) cast_distance_m: f32,
    pub(crate) clearance_m: f32,
    pub(crate) nudge_m: f32,
    pub(crate) tolerance: f32,
    pub(crate) drift_speed: f32,
}

/// How well the soles meet the ground, in metres.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Fit {
    /// The mean distance of a planted sole from it, above or below. `None` if none is on it.
    pub(crate) gap: Option<f32>,
    /// The deepest that a heel or ball goes.
    pub(crate) penetration: f32,
}

/// Some frames of one foot.
pub(crate) type Span = (Side, Range<usize>);

#[derive(Debug, Default)]
pub(crate) struct Grounded {
    pub(crate) before: Fit,
    pub(crate) after: Fit,
    /// The least and the most that the body had to rise, in metres.
    pub(crate) body_rise: [f32; 2],
    /// Stances that were taken to be on something other than the floor.
    pub(crate) off_floor: Vec<Span>,
    /// Stances with nothing under them.
    pub(crate) no_hit: Vec<Span>,
    pub(crate) unreachable: Vec<Span>,
    /// The farthest that an ankle stayed from its goal, in metres.
    pub(crate) miss: f32,
}

/// Why a clip was left alone.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Unfit {
    NoLegs,
    NeverPlanted,
}

struct Plan {
    /// For each foot and stance. One with none just goes with the body.
    supports: Vec<Vec<Option<Support>>>,
    /// Metres by which the body rises in each frame.
    rises: Vec<f32>,
    /// The foot and stance of each cast that hit nothing.
    missed: Vec<(usize, usize)>,
}

pub(crate) fn put_on_ground(
    clip: &mut Clip,
    scene: Option<&Scene>,
    options: &Options,
) -> Result<Grounded, Unfit> {
    let feet = feet(clip, options)?;
    let caster = scene.map(|scene| Caster { scene, options });
    let plan = caster.map_or_else(|| level::plan(clip, &feet, options), |c| c.plan(clip, &feet));
    let span =
        |(foot, at): (usize, usize)| (feet[foot].side, feet[foot].stances[at].frames.clone());
    let free =
        support::in_order(&feet).into_iter().filter(|&(f, at)| plan.supports[f][at].is_none());
    let mut done = Grounded {
        before: fit(clip, &feet, &plan, scene),
        body_rise: [f32::min, f32::max]
            .map(|pick| plan.rises.iter().copied().fold(plan.rises[0], pick)),
        off_floor: free.map(span).collect(),
        no_hit: plan.missed.iter().copied().map(span).collect(),
        ..Grounded::default()
    };
    done.after = done.before;
    if options.weight > 0.0 {
        let of_foot = |(foot, supports): (_, &Vec<_>)| {
            moves(clip, foot, supports, &plan.rises, caster, options)
        };
        let moves: Vec<_> = feet.iter().zip(&plan.supports).map(of_foot).collect();
        for (foot, misses) in feet.iter().zip(pose(clip, &feet, &moves, &plan.rises, options)) {
            let far: Vec<bool> =
                misses.iter().map(|&m| m > MISSED * clip.body.leg_length).collect();
            done.unreachable.extend(runs(&far).map(|frames| (foot.side, frames)));
            done.miss = misses.into_iter().fold(done.miss, f32::max);
        }
        done.unreachable.sort_by_key(|(_, frames)| frames.start);
        done.after = fit(clip, &feet, &plan, scene);
    }
    Ok(done)
}

fn feet(clip: &Clip, options: &Options) -> Result<Vec<Foot>, Unfit> {
    if clip.body.contact_points.is_empty() {
        return Err(Unfit::NoLegs);
    }
    let known = clip.annotations.contacts.clone();
    let contacts = known.unwrap_or_else(|| contact::detect(clip, &Thresholds::default()));
    let foot = |side| Foot::of(clip, side, &contacts, options.toe_height * clip.body.leg_length);
    match Side::BOTH.into_iter().filter_map(foot).collect::<Vec<_>>() {
        feet if feet.is_empty() => Err(Unfit::NoLegs),
        feet if feet.iter().all(|foot| foot.stances.is_empty()) => Err(Unfit::NeverPlanted),
        feet => Ok(feet),
    }
}

/// For each frame, a foot's move and how firmly it is held there.
fn moves(
    clip: &Clip,
    foot: &Foot,
    supports: &[Option<Support>],
    rises: &[f32],
    caster: Option<Caster>,
    options: &Options,
) -> (Vec<Move>, Vec<f32>) {
    let mut moves: Vec<Move> = rises.iter().copied().map(Move::rise).collect();
    for (stance, support) in foot.stances.iter().zip(supports) {
        if let Some(support) = support {
            moves[stance.frames.clone()].copy_from_slice(&support.moves(foot, stance));
        }
    }
    let mut holds = vec![1.0; moves.len()];
    for index in 0..=foot.stances.len() {
        let ends = [index.checked_sub(1), Some(index)].map(|at| foot.stances.get(at?));
        let frames = ends[0].map_or(0, |last| last.frames.end)
            ..ends[1].map_or(moves.len(), |next| next.frames.start);
        let planted = |frame: &usize| foot.planted[*frame];
        let last = ends[0].and_then(|last| last.frames.clone().rfind(planted));
        let next = ends[1].and_then(|next| next.frames.clone().find(planted));
        let levels = [last.or(next), next.or(last)].map(|f| f.map_or(-rises[0], |f| foot.sole(f)));
        // With no scene a foot is kept out of the floor, unless it really steps down from it.
        let deepest = frames.clone().map(|f| foot.sole(f) + rises[f]).fold(0.0, f32::min);
        let floor = (deepest >= -options.tolerance * clip.body.leg_length).then_some(0.0);
        let ground = |at: Vec3| caster.map_or(floor, |caster| Some(caster.under(at)?.point.y));
        let swing = Swing { clip, foot, options, frames, levels, ground: &ground };
        swing.fill(&mut moves, &mut holds);
    }
    (moves, holds)
}

fn fit(clip: &Clip, feet: &[Foot], plan: &Plan, scene: Option<&Scene>) -> Fit {
    let over = |at: Vec3| scene.map_or(Some(at.y), |scene| Some(scene.nearest(at)?.distance));
    let (mut sum, mut count, mut depth) = (0.0, 0_usize, 0.0_f32);
    for (foot, supports) in feet.iter().zip(&plan.supports) {
        let mut gaps = vec![f32::INFINITY; clip.frames()];
        for point in &foot.points[..BEARING] {
            for (gap, at) in gaps.iter_mut().zip(point.path_in(clip)) {
                *gap = over(at).map_or(*gap, |distance| gap.min(distance - point.radius));
            }
        }
        depth = gaps.iter().fold(depth, |depth, gap| depth.max(-gap));
        let borne = foot.stances.iter().zip(supports).filter(|(_, support)| support.is_some());
        for frame in borne.flat_map(|(stance, _)| stance.frames.clone()) {
            if foot.planted[frame] && gaps[frame].is_finite() {
                (sum, count) = (sum + f64::from(gaps[frame].abs()), count + 1);
            }
        }
    }
    Fit { gap: (count > 0).then(|| (sum / count as f64) as f32), penetration: depth }
}
