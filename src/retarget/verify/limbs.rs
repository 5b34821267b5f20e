//! Whether a person's limbs point as the source's do, and bend as limbs.

use super::{Trial, sample};
use crate::base::{Code, Error, Result};
use crate::ik::{ARM, LEG, Limb};
use crate::math::stats::mean;
use crate::math::{Vec3, direction};
use crate::motion::{Clip, Role, Side};
use crate::retarget::Options;
use crate::rig::names_a_neighbour;

/// Mean degrees between a bone and its source's. Only leg IK makes any in a right result.
const REFUSED: f32 = 35.0;
const DOUBTED: f32 = 20.0;
/// The sine of 25 degrees. A straighter limb shows no hinge.
const BENT: f32 = 0.42;
/// Bent frames of the sample that it takes to judge a hinge.
const MIN_BENT: usize = 6;
/// The length of the mean of a limb's unit bend axes, which is 1 for a hinge. The knees and elbows
/// of captures have over 0.9.
const HINGE: f32 = 0.7;
/// The mean cosine between the knees' axes and the body's left under which they bend backwards.
const BACKWARDS: f32 = -0.3;

fn limbs() -> impl Iterator<Item = [Role; 3]> {
    Side::BOTH.into_iter().flat_map(|side| [LEG, ARM].map(|limb| limb.map(|role| role(side))))
}

pub(super) fn check_directions(trial: &Trial, options: &Options) -> Result<Option<String>> {
    let Trial { source, result, map, .. } = *trial;
    // What the user holds still or moves to another goal is not meant to follow.
    let is_free = |joint: usize| {
        let is_linked = map.chains.iter().flat_map(|chain| &chain.links).any(|l| l.joint == joint);
        is_linked || map.held.contains(&joint)
    };
    let follows = |[root, _, tip]: &[Role; 3]| {
        let is_matched = options.match_hands && matches!(root, Role::Shoulder(_));
        !is_matched && !result.skeleton().ancestors(result.body.roles[tip]).skip(1).any(is_free)
    };
    let error = |(from, to): (Role, Role)| {
        let angles = sample(source).map(|frame| {
            let [a, b] = [source, result].map(|clip| bone(clip, frame, from, to));
            libm::atan2f(a.cross(&b).norm(), a.dot(&b))
        });
        (mean(angles).unwrap_or_default().to_degrees(), from, to)
    };
    let bones =
        limbs().filter(follows).flat_map(|[root, middle, tip]| [(root, middle), (middle, tip)]);
    let hip_line = (Role::Hip(Side::Right), Role::Hip(Side::Left));
    let bones = bones.chain(Some(hip_line).filter(|_| !is_free(result.body.hips)));
    let Some((degrees, from, to)) = bones.map(error).max_by(|a, b| a.0.total_cmp(&b.0)) else {
        return Ok(None);
    };
    // Leg IK turns a sound leg as far as the floor demands, which on a cartoon may be a long way.
    let is_planted = |side| {
        let is_of_leg = [Role::Knee(side), Role::Ankle(side)].contains(&to);
        is_of_leg && options.foot_ik && Limb::of(result, LEG, side, Some(Vec3::x())).is_some()
    };
    if degrees > REFUSED && !Side::BOTH.into_iter().any(is_planted) {
        let [start, end] = [from, to].map(|role| &result.skeleton()[result.body.roles[&role]].name);
        let message = format!(
            "the result's line from {from} to {to} points {degrees:.0} degrees away from the \
             source's; if {start:?} to {end:?} is another line, name the rig's joints under \
             `[rig_roles]` in a map file"
        );
        return Err(Error::new(Code::RetargetLimbAstray, message));
    }
    Ok((degrees > DOUBTED)
        .then(|| format!("the line from {from} to {to} strays from the source's")))
}

/// A knee or an elbow that turns every way, or a joint with its neighbour's name, may be some other.
pub(super) fn check_bends(trial: &Trial) -> Option<String> {
    for (whose, clip) in [("source", trial.source), ("rig", trial.rig)] {
        let name = |role: &Role| &clip.skeleton()[clip.body.roles[role]].name;
        if let Some(role) = Role::limbs().find(|role| names_a_neighbour(name(role), *role)) {
            return Some(format!("the {whose}'s {role} is named as the joint beside it"));
        }
        if let Some([_, middle, _]) = limbs().find(|&limb| !is_hinged(clip, limb)) {
            return Some(format!("the {whose}'s {middle} does not bend as a hinge"));
        }
    }
    (knees_bend_backwards(trial.result) && !knees_bend_backwards(trial.rig))
        .then(|| "the result's knees bend backwards".to_owned())
}

fn bone(clip: &Clip, frame: usize, from: Role, to: Role) -> Vec3 {
    let at = clip.positions_at(frame);
    at[clip.body.roles[&to]] - at[clip.body.roles[&from]]
}

/// The unit axis of the bend in the world, in each frame of the sample in which the limb is bent.
fn bends(clip: &Clip, [root, middle, tip]: [Role; 3]) -> impl Iterator<Item = (usize, Vec3)> + '_ {
    sample(clip).filter_map(move |frame| {
        let [upper, lower] = [(root, middle), (middle, tip)].map(|(a, b)| bone(clip, frame, a, b));
        let normal = direction(upper).cross(&direction(lower));
        (normal.norm() > BENT).then(|| (frame, direction(normal)))
    })
}

fn is_hinged(clip: &Clip, limb: [Role; 3]) -> bool {
    let bends: Vec<_> = bends(clip, limb).collect();
    // Either bone may be the one that takes the limb's roll.
    let is_fixed_in = |joint: usize| {
        let axes =
            bends.iter().map(|&(frame, axis)| clip.world_rotation(frame, joint).inverse() * axis);
        axes.sum::<Vec3>().norm() > HINGE * bends.len() as f32
    };
    let middle = clip.body.roles[&limb[1]];
    bends.len() < MIN_BENT || clip.skeleton().ancestors(middle).take(2).any(is_fixed_in)
}

fn knees_bend_backwards(clip: &Clip) -> bool {
    let legs = Side::BOTH.map(|side| LEG.map(|role| role(side)));
    let along_left = |(frame, axis): (usize, Vec3)| {
        axis.dot(&direction(bone(clip, frame, Role::Hip(Side::Right), Role::Hip(Side::Left))))
    };
    let cosines = legs.into_iter().flat_map(|leg| bends(clip, leg)).map(along_left);
    mean(cosines).is_some_and(|cosine| cosine < BACKWARDS)
}
