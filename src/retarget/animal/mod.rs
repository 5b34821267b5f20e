//! Retargeting from one four-legged animal to another.
//!
//! Species stand differently, so a joint takes its source's turn away from the stance, not its
//! direction. The trunk is then set on the legs, and each leg is folded to reach its paw's goal.

mod drives;
mod goals;
mod leg;
mod poser;

#[cfg(test)]
mod tests;

use super::transfer::in_place_of;
use super::{JointMap, Options, Rig};
use crate::base::Code;
use crate::ik::Miss;
use crate::ik::legs::MISS_TOLERANCE;
use crate::math::{Quat, Vec3, make_continuous, rotation_between, within_degrees};
use crate::motion::{Clip, Contacts, Girdle, Poses};
use crate::rig::{Legs, Stance, StanceSource};
use poser::Poser;

/// Degrees within which the bones of two skeletons point alike if their joints have the same axes.
const SAME_AXES: f32 = 30.0;

/// An animal in its stance.
struct Animal<'a> {
    clip: &'a Clip,
    legs: Legs,
    stance: Stance,
    at: Vec<Vec3>,
}

impl<'a> Animal<'a> {
    fn new(clip: &'a Clip, stance: Stance) -> Self {
        Self { clip, legs: Legs::of(clip), at: stance.positions(clip), stance }
    }

    fn paw(&self, leg: usize) -> Vec3 {
        self.legs.paw(leg, &self.stance.rotations, &self.at)
    }

    /// Turns the legs of this stance to point as those of `other`, so that bones keep their
    /// directions in the transfer. It serves where one of the two stances is not known.
    fn point_legs_like(&mut self, other: &Self) {
        for (leg, (girdle, side)) in Girdle::legs().enumerate() {
            let [own, others] = [&*self, other].map(|animal| {
                let joints: Vec<_> = girdle.joints(side, &animal.clip.body.roles).take(3).collect();
                let ends = joints.iter().skip(1).map(|&j| animal.at[j]).chain([animal.paw(leg)]);
                joints.iter().zip(ends).map(|(&j, end)| (j, end - animal.at[j])).collect::<Vec<_>>()
            });
            let rotations = self.stance.rotations.clone();
            for ((top, bone), (_, wanted)) in own.into_iter().zip(others) {
                if bone == Vec3::zeros() || wanted == Vec3::zeros() {
                    continue;
                }
                let paw = self.legs.paws[leg].joint;
                for joint in self.clip.skeleton().chain(top, paw).unwrap_or_default() {
                    self.stance.rotations[joint] =
                        rotation_between(bone, wanted) * rotations[joint];
                }
            }
        }
    }
}

pub(super) fn are_both(source: &Clip, rig: &Clip) -> bool {
    source.body.is_quadruped() && rig.body.is_quadruped()
}

/// The motion of `source`, which has `contacts`, on the rig, and where its paws fell short.
/// A doubtful stance lowers the confidence of `map`.
pub(super) fn transfer(
    source: &Clip,
    contacts: Option<&Contacts>,
    rig: &Rig,
    map: &mut JointMap,
    options: &Options,
) -> (Clip, Vec<Miss>) {
    let (animals, message) = calibrate(source, &rig.clip);
    for (whose, animal) in ["source", "rig"].into_iter().zip(&animals) {
        if !animal.stance.stands() {
            map.weaken(&[format!("the {whose} never stands, so its stance is a guess")]);
        }
    }
    let poser = Poser::new(&animals, rig, map);
    let goals = options.foot_ik.then(|| goals::plan(&poser, contacts));
    let dips = goals.as_ref().map(|goals| goals.dips(source, rig.clip.body.leg_length));

    let (skeleton, hips) = (rig.clip.skeleton(), poser.carrier);
    let moves = |&j: &usize| j == 0 || j == hips || rig.offsets[j] != skeleton[j].offset;
    let translated: Vec<usize> = (0..skeleton.len()).filter(moves).collect();
    let mut rotations: Vec<Quat> = Vec::with_capacity(source.frames() * skeleton.len());
    let mut translations = Vec::with_capacity(source.frames() * translated.len());
    let mut distances = [(); 4].map(|()| vec![0.0; source.frames()]);
    let mut pose = poser.blank();
    for frame in 0..source.frames() {
        let dip = dips.as_ref().map_or([0.0; 2], |dips| dips.each_ref().map(|dip| dip[frame]));
        poser.pose(frame, dip, &mut pose);
        let start = rotations.len();
        rotations.extend(poser.local_rotations(&pose));
        let travel = poser.travel(&pose);
        translations
            .extend(translated.iter().map(|&j| if j == hips { travel } else { rig.offsets[j] }));
        let Some(goals) = &goals else { continue };
        for leg in &poser.legs {
            let goal = goals.paws[leg.index][frame];
            let short = leg.reach(&pose, goal.ankle, &mut rotations[start..]);
            // Only a paw in a stance can miss.
            distances[leg.index][frame] = short * goal.weight.floor();
        }
    }
    make_continuous(&mut rotations, skeleton.len());
    let poses = Poses::new(skeleton.len(), rotations, translated, translations);
    let mut clip = in_place_of(source, rig, poses);
    clip.note(Code::RetargetCalibration, message);
    let paws = animals[1].legs.paws.iter().zip(&distances);
    let misses = paws.flat_map(|(paw, short)| Miss::find(&clip, paw.joint, short, MISS_TOLERANCE));
    let misses = misses.collect();
    (clip, misses)
}

/// The source and the rig in stances that stand for the same pose, and a note that says which.
fn calibrate<'a>(source: &'a Clip, rig: &'a Clip) -> ([Animal<'a>; 2], String) {
    let (mut from, mut to) = (Stance::of(source), Stance::of(rig));
    let mut message =
        format!("calibrated the source from {}, and the rig from {}", from.source, to.source);
    if have_same_axes(source, rig) {
        if !to.stands() {
            to = Stance { paw_heights: to.paw_heights, ..from.clone() };
        }
        message = format!("calibrated both, which have the same joints, from {}", to.source);
        let known = if to.stands() { to.source } else { StanceSource::StandingFrames };
        (from.rotations, from.source, to.source) = (to.rotations.clone(), known, known);
    }
    let (mut from, to) = (Animal::new(source, from), Animal::new(rig, to));
    if !(from.stance.stands() && to.stance.stands()) {
        from.point_legs_like(&to);
    }
    ([from, to], message)
}

fn have_same_axes(a: &Clip, b: &Clip) -> bool {
    let mut bones = a.skeleton().iter().zip(b.skeleton().iter()).skip(a.body.hips + 1);
    super::map::same_hierarchy(a, b)
        && bones.all(|(a, b)| a.offset == b.offset || within_degrees(a.offset, b.offset, SAME_AXES))
}
