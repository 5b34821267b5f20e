//! Putting feet on the ground: that of a scene, or else the clip's own floor.
//!
//! Each stance gets a support plane, and the body a vertical offset in each frame. Swings blend
//! from one plane to the next, and leg IK follows the feet.

mod cast;
mod level;
mod options;
mod pose;
mod sole;
mod support;
mod swing;

use std::ops::Range;

use self::cast::Caster;
pub(crate) use self::options::Options;
use self::pose::pose;
use self::sole::{Sole, WEIGHT_BEARING};
use self::support::{FootOffset, GroundPlan, Support};
use self::swing::Swing;
use crate::contact::stored_or_detected;
use crate::ik::legs::MISS_TOLERANCE;
use crate::math::stats::mean;
use crate::math::{Vec3, runs_above};
use crate::motion::{Clip, Side};
use crate::scene::Scene;

/// How well the soles meet the ground, in metres.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Fit {
    /// The mean distance of a planted sole from it, above or below. `None` if none is on it.
    pub(crate) gap: Option<f32>,
    /// The deepest that a heel or ball goes.
    pub(crate) penetration: f32,
}

/// A run of frames of one foot.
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
            let far = runs_above(&misses, MISS_TOLERANCE * clip.body.leg_length);
            done.unreachable.extend(far.into_iter().map(|frames| (foot.side, frames)));
            done.miss = misses.into_iter().fold(done.miss, f32::max);
        }
        done.unreachable.sort_by_key(|(_, frames)| frames.start);
        done.after = fit(clip, &feet, &plan, scene);
    }
    Ok(done)
}

fn feet(clip: &Clip, options: &Options) -> Result<Vec<Sole>, Unfit> {
    let contacts = stored_or_detected(clip).ok_or(Unfit::NoLegs)?;
    let foot = |side| Sole::of(clip, side, &contacts, options.toe_height * clip.body.leg_length);
    match Side::BOTH.into_iter().filter_map(foot).collect::<Vec<_>>() {
        feet if feet.is_empty() => Err(Unfit::NoLegs),
        feet if feet.iter().all(|foot| foot.stances.is_empty()) => Err(Unfit::NeverPlanted),
        feet => Ok(feet),
    }
}

/// A foot's offset and its IK weight in each frame.
fn moves(
    clip: &Clip,
    foot: &Sole,
    supports: &[Option<Support>],
    rises: &[f32],
    caster: Option<Caster>,
    options: &Options,
) -> (Vec<FootOffset>, Vec<f32>) {
    let mut moves: Vec<FootOffset> = rises.iter().copied().map(FootOffset::rise).collect();
    for (stance, support) in foot.stances.iter().zip(supports) {
        if let Some(support) = support {
            moves[stance.frames.clone()].copy_from_slice(&support.moves(foot, stance));
        }
    }
    let mut weights = vec![1.0; moves.len()];
    for index in 0..=foot.stances.len() {
        let ends = [index.checked_sub(1), Some(index)].map(|at| foot.stances.get(at?));
        let frames = ends[0].map_or(0, |last| last.frames.end)
            ..ends[1].map_or(moves.len(), |next| next.frames.start);
        let planted = |frame: &usize| foot.planted[*frame];
        let last = ends[0].and_then(|last| last.frames.clone().rfind(planted));
        let next = ends[1].and_then(|next| next.frames.clone().find(planted));
        let levels =
            [last.or(next), next.or(last)].map(|f| f.map_or(-rises[0], |f| foot.height(f)));
        // With no scene a foot is kept out of the floor, unless it really steps down from it.
        let deepest = frames.clone().map(|f| foot.height(f) + rises[f]).fold(0.0, f32::min);
        let floor = (deepest >= -options.tolerance * clip.body.leg_length).then_some(0.0);
        let ground = |at: Vec3| caster.map_or(floor, |caster| Some(caster.under(at)?.point.y));
        let swing = Swing { clip, foot, options, frames, levels, ground: &ground };
        swing.fill(&mut moves, &mut weights);
    }
    (moves, weights)
}

fn fit(clip: &Clip, feet: &[Sole], plan: &GroundPlan, scene: Option<&Scene>) -> Fit {
    let over = |at: Vec3| scene.map_or(Some(at.y), |scene| Some(scene.nearest(at)?.distance));
    let (mut planted_gaps, mut depth) = (Vec::new(), 0.0_f32);
    for (foot, supports) in feet.iter().zip(&plan.supports) {
        let mut gaps = vec![f32::INFINITY; clip.frames()];
        for point in &foot.points[..WEIGHT_BEARING] {
            for (gap, at) in gaps.iter_mut().zip(point.path_in(clip)) {
                *gap = over(at).map_or(*gap, |distance| gap.min(distance - point.radius));
            }
        }
        depth = gaps.iter().fold(depth, |depth, gap| depth.max(-gap));
        let supported = foot.stances.iter().zip(supports).filter(|(_, support)| support.is_some());
        for frame in supported.flat_map(|(stance, _)| stance.frames.clone()) {
            if foot.planted[frame] && gaps[frame].is_finite() {
                planted_gaps.push(gaps[frame].abs());
            }
        }
    }
    Fit { gap: mean(planted_gaps.into_iter()), penetration: depth }
}
