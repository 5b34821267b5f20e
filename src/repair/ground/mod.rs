//! Putting a body on the ground: that of a scene, or else the clip's own floor.
//!
//! Each stance gets a support plane, and the body a vertical offset in each frame. Where no stance
//! bears the body, its lowest flesh sets that offset. Swings blend from one plane to the next, and
//! leg IK follows the feet, except where that would push another part into the ground.

mod cast;
mod fit;
mod jumps;
mod level;
mod options;
mod pose;
mod settle;
mod sole;
mod support;
mod swing;

use std::ops::Range;

use self::cast::Caster;
use self::fit::{Fit, over};
pub(crate) use self::options::Options;
use self::pose::pose;
use self::sole::Sole;
use self::support::{FootOffset, GroundPlan, Support};
use self::swing::Swing;
use super::harm::{SLACK, take_back};
use super::starts_with_calibration;
use super::underside::{Underside, least};
use crate::contact::stored_or_detected;
use crate::ik::legs::{MISS_TOLERANCE, lift_pelvis};
use crate::math::{Vec3, runs, runs_above};
use crate::motion::{Clip, Side};
use crate::scene::Scene;

/// A run of frames of one foot.
pub(crate) type Span = (Side, Range<usize>);

#[derive(Debug, Default)]
pub(crate) struct Grounded {
    pub(crate) before: Fit,
    pub(crate) after: Fit,
    /// The least and the most that the body had to rise, in metres.
    pub(crate) body_rise: [f32; 2],
    /// Why the body could only be moved as a whole.
    pub(crate) rigid: Option<Rigid>,
    /// Where the floor's level jumps.
    pub(crate) jumps: Vec<Range<usize>>,
    /// Where the change was held back, as it would have pushed the body into the ground.
    pub(crate) held_back: Vec<Range<usize>>,
    /// Stances that were taken to be on something other than the floor.
    pub(crate) off_floor: Vec<Span>,
    /// Stances with nothing under them.
    pub(crate) no_hit: Vec<Span>,
    pub(crate) unreachable: Vec<Span>,
    /// The farthest that an ankle stayed from its goal, in metres.
    pub(crate) miss: f32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Rigid {
    NoLegs,
    NeverPlanted,
}

/// `None` for a skeleton that is not known to belong on the ground, which is left alone.
pub(crate) fn put_on_ground(
    clip: &mut Clip,
    scene: Option<&Scene>,
    options: &Options,
) -> Option<Grounded> {
    if clip.body.contact_points.is_empty() && !clip.body.is_humanoid() {
        return None;
    }
    let (original, leg) = (clip.clone(), clip.body.leg_length);
    let mut body = Underside::of(clip, options.toe_height);
    let heights = body.heights.clone();
    let shifts = match scene {
        None => jumps::sudden_shifts(clip, &body, options.tolerance * leg),
        Some(_) => vec![0.0; clip.frames()],
    };
    if raise(clip, &shifts, -1.0) {
        body = Underside::of(clip, options.toe_height);
    }
    let feet = feet(clip, &body, options);
    let rigid = match &feet[..] {
        [] => Some(Rigid::NoLegs),
        feet => feet.iter().all(|foot| foot.stances.is_empty()).then_some(Rigid::NeverPlanted),
    };
    let caster = scene.map(|scene| Caster { scene, options });
    let mut plan =
        caster.map_or_else(|| level::plan(clip, &body, &feet, options), |c| c.plan(clip, &feet));
    let mut done = Grounded { rigid, ..report(&plan, &feet, &shifts) };
    if let Some(caster) = caster {
        let free: Vec<bool> =
            body.on_feet.iter().map(|on_feet| rigid.is_some() || !on_feet).collect();
        settle::on_scene(clip, &body, caster, &free, &mut plan.rises);
    } else {
        settle::on_floor(clip, &body, &mut plan.rises);
        // Leg IK takes a foot out of the floor, so the body need not rise for it.
        let foot_slack = if rigid.is_some() { SLACK } else { options.tolerance.max(SLACK) };
        let first = usize::from(starts_with_calibration(&original));
        let lifts = settle::keep_above(clip, &mut plan.rises, |frame| {
            let slack = if body.on_feet[frame] { foot_slack } else { SLACK } * leg;
            if frame < first {
                f32::MIN
            } else {
                heights[frame].min(0.0) - slack - body.heights[frame]
            }
        });
        done.held_back = runs_above(&lifts, options.tolerance * leg);
        plan.release(&feet, &done.held_back);
    }

    done.before = Fit::of(&original, &feet, &plan, scene);
    if options.weight == 0.0 {
        *clip = original;
        return Some(Grounded { after: done.before, ..done });
    }
    let share = options.weight * options.position_weight;
    if rigid.is_some() {
        raise(clip, &plan.rises, share);
    } else {
        place_feet(clip, &feet, &plan, caster, options, &mut done);
    }
    raise(clip, &shifts, 1.0 - share);
    done.after = Fit::of(clip, &feet, &plan, scene);
    Some(done)
}

/// What a plan found, after the sudden `shifts` were taken out of the clip.
fn report(plan: &GroundPlan, feet: &[Sole], shifts: &[f32]) -> Grounded {
    let span =
        |(foot, at): (usize, usize)| (feet[foot].side, feet[foot].stances[at].frames.clone());
    let free =
        support::in_order(feet).into_iter().filter(|&(f, at)| plan.supports[f][at].is_none());
    let rises = || plan.rises.iter().zip(shifts).map(|(rise, shift)| rise - shift);
    let shifting: Vec<bool> = shifts.windows(2).map(|pair| pair[0] != pair[1]).collect();
    let sudden = runs(&shifting).map(|steps| steps.start..steps.end + 1);
    let mut jumps: Vec<_> = sudden.chain(plan.jumps.iter().cloned()).collect();
    jumps.sort_by_key(|frames| frames.start);
    Grounded {
        body_rise: [f32::min, f32::max].map(|pick| rises().reduce(pick).unwrap_or_default()),
        jumps,
        off_floor: free.map(span).collect(),
        no_hit: plan.missed.iter().copied().map(span).collect(),
        ..Grounded::default()
    }
}

/// Raises the whole body by `share` of the metres of each frame. Returns whether anything moved.
fn raise(clip: &mut Clip, metres: &[f32], share: f32) -> bool {
    let lifts: Vec<f32> = metres.iter().map(|metres| metres * share).collect();
    let moves = lifts.iter().any(|&lift| lift != 0.0);
    if moves {
        lift_pelvis(clip, &[], &lifts);
    }
    moves
}

/// Raises the body and poses its legs.
fn place_feet(
    clip: &mut Clip,
    feet: &[Sole],
    plan: &GroundPlan,
    caster: Option<Caster>,
    options: &Options,
    done: &mut Grounded,
) {
    let mut unposed = clip.clone();
    raise(&mut unposed, &plan.rises, options.weight * options.position_weight);
    let of_foot =
        |(foot, supports): (_, &Vec<_>)| moves(clip, foot, supports, &plan.rises, caster, options);
    let moves: Vec<_> = feet.iter().zip(&plan.supports).map(of_foot).collect();
    for (foot, misses) in feet.iter().zip(pose(clip, feet, &moves, &plan.rises, options)) {
        let far = runs_above(&misses, MISS_TOLERANCE * clip.body.leg_length);
        done.unreachable.extend(far.into_iter().map(|frames| (foot.side, frames)));
        done.miss = misses.into_iter().fold(done.miss, f32::max);
    }
    done.unreachable.sort_by_key(|(_, frames)| frames.start);

    let scene = caster.map(|caster| caster.scene);
    let [was, is] = [&unposed, &*clip]
        .map(|clip| least(clip, options.toe_height, |sphere, at| over(scene, at) - sphere.flesh));
    done.held_back.extend(take_back(clip, unposed.poses(), &was, &is));
    done.held_back.sort_by_key(|frames| frames.start);
}

fn feet(clip: &Clip, body: &Underside, options: &Options) -> Vec<Sole> {
    let Some(contacts) = stored_or_detected(clip) else { return Vec::new() };
    let toe_height = options.toe_height * clip.body.leg_length;
    let foot = |side| Sole::of(clip, side, &contacts, &body.on_feet, toe_height);
    Side::BOTH.into_iter().filter_map(foot).collect()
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
