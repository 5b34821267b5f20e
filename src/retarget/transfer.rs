//! World rotations and the hips' path, from source to target.

use super::drive::{Drive, drives};
use super::hinge::roll_to_bend;
use super::rig::{Line, lines};
use super::{JointMap, Options, Rig};
use crate::base::{Code, Result};
use crate::math::{
    Quat, Vec3, direction, from_axis_angle, make_continuous, midpoint, rotation_between, slerp,
};
use crate::motion::{Clip, Poses, Provenance, Role, Side};
use crate::rig::Anatomy;
use crate::rig::axes::{LimbAxes, twist_angle};

pub(super) fn transfer(
    source: &Clip,
    rig: &Rig,
    map: &JointMap,
    options: &Options,
) -> Result<Clip> {
    let humanoid = source.body.is_humanoid() && rig.clip.body.is_humanoid();
    let at_rest;
    // Anatomical frames are of use only if both sides have them.
    let ((source_anatomy, calibrated), target_anatomy) = if humanoid {
        (source_anatomy(source, options)?, &rig.anatomy)
    } else {
        at_rest = Anatomy::at_rest(&rig.clip);
        let own = Anatomy::at_rest(source);
        let calibrated = format!("calibrated the source from {}", own.reference);
        ((own, calibrated), &at_rest)
    };
    let poses = Transfer::new(source, rig, map, [&source_anatomy, target_anatomy], humanoid).run();

    let mut clip = in_place_of(source, rig, poses);
    let message = format!("{calibrated}, and the rig from {}", target_anatomy.reference);
    clip.note(Code::RetargetCalibration, message);
    Ok(clip)
}

/// A humanoid's calibration, saved or found, and a clause that says which.
pub(super) fn source_anatomy(source: &Clip, options: &Options) -> Result<(Anatomy, String)> {
    let (anatomy, given) = match &options.source_calibration {
        Some(saved) => (saved.on(source.skeleton())?, " (as saved)"),
        None => (Anatomy::of(source), ""),
    };
    let clause = format!("calibrated the source from {}{given}", anatomy.reference);
    Ok((anatomy, clause))
}

/// A clip with the rig's skeleton and the source's metadata.
pub(super) fn in_place_of(source: &Clip, rig: &Rig, poses: Poses) -> Clip {
    let Provenance { unit, up, .. } = rig.clip.provenance;
    let mut clip =
        Clip::new(rig.clip.skeleton().clone(), poses, source.fps(), rig.clip.body.clone());
    clip.id.clone_from(&source.id);
    clip.skin.clone_from(&rig.clip.skin);
    clip.hierarchy.clone_from(&rig.own_clip().hierarchy);
    clip.provenance = Provenance { unit, up, cast_leg_m: None, ..source.provenance };
    clip.calibration.clone_from(&rig.clip.calibration);
    clip.labels.clone_from(&source.labels);
    clip.notes.clone_from(&source.notes);
    clip.annotations.source_contacts.clone_from(&source.annotations.source_contacts);
    clip
}

/// The joints between which the trunk runs, left and right.
#[derive(Clone, Copy)]
struct Trunk {
    hips: [usize; 2],
    shoulders: [usize; 2],
}

impl Trunk {
    fn of(clip: &Clip) -> Self {
        let pair = |role: fn(Side) -> Role| Side::BOTH.map(|side| clip.body.roles[&role(side)]);
        Self { hips: pair(Role::Hip), shoulders: pair(Role::Shoulder) }
    }
}

/// The state that is constant over a clip. Pairs hold the source's value, then the rig's.
struct Transfer<'a> {
    source: &'a Clip,
    rig: &'a Rig,
    anatomy: [&'a Anatomy; 2],
    drives: Vec<Drive>,
    /// The source's lines, each with the joint whose frame it takes before it is aimed.
    lines: Vec<(Line, usize)>,
    /// The source's arms and legs, each with its three joints.
    limbs: Vec<(LimbAxes, [usize; 3])>,
    /// The joints whose midpoint follows the scaled path.
    anchors: [[usize; 2]; 2],
    /// Both trunks, and the rig's first spine joint, which is the pivot of the lean.
    trunks: Option<([Trunk; 2], usize)>,
    /// The rig's joints that lean with it: from there out to the clavicles.
    leaning: Vec<usize>,
    /// For a rig with no spine: the source's trunk, and the rig's [`Rig::trunk_axis`].
    rigid_trunk: Option<(Trunk, Vec3)>,
}

impl<'a> Transfer<'a> {
    fn new(
        source: &'a Clip,
        rig: &'a Rig,
        map: &JointMap,
        anatomy: [&'a Anatomy; 2],
        humanoid: bool,
    ) -> Self {
        let (drives, hips) = (drives(source, rig, map), rig.clip.body.hips);
        let leader = if let Drive::Follow(joint) = drives[hips] { joint } else { source.body.hips };
        let mut transfer = Self {
            source,
            rig,
            anatomy,
            drives,
            lines: Vec::new(),
            limbs: Vec::new(),
            anchors: [[leader; 2], [hips; 2]],
            trunks: None,
            leaning: Vec::new(),
            rigid_trunk: None,
        };
        if humanoid {
            transfer.use_anatomy();
        }
        transfer
    }

    fn use_anatomy(&mut self) {
        let (source, target) = (self.source, &self.rig.clip);
        // Of a thigh's or upper arm's joints, only the last has all of the bone's roll.
        let is_upper = |j| LimbAxes::all().any(|limb| source.body.joint(limb.roles[0]) == Some(j));
        let carrier =
            |line: &Line| source.skeleton()[line.to].parent.filter(|_| is_upper(line.joint));
        let carried = |line: Line| (line, carrier(&line).unwrap_or(line.joint));
        self.lines = lines(source).into_iter().map(carried).collect();
        let joints = |limb: LimbAxes| (limb, limb.roles.map(|role| source.body.roles[&role]));
        self.limbs = LimbAxes::all().map(joints).collect();

        let trunks = [source, target].map(Trunk::of);
        self.anchors = trunks.map(|trunk| trunk.hips);
        for shoulder in trunks[1].shoulders {
            let chain = target.skeleton().chain(target.body.hips, shoulder).unwrap_or_default();
            let carries_leg =
                |joint| target.skeleton().ancestors(trunks[1].hips[0]).any(|above| above == joint);
            self.leaning.extend(chain.into_iter().filter(|&j| j != shoulder && !carries_leg(j)));
        }
        self.leaning.sort_unstable();
        self.leaning.dedup();
        let chest = target.body.joint(Role::Chest);
        let pivot = self.leaning.first().filter(|&&first| Some(first) <= chest);
        self.trunks = pivot.map(|&pivot| (trunks, pivot));
        self.rigid_trunk = chest.is_none().then(|| (trunks[0], self.rig.trunk_axis()));
    }

    fn run(&self) -> Poses {
        let (skeleton, offsets) = (self.rig.clip.skeleton(), &self.rig.offsets);
        let (joints, hips) = (skeleton.len(), self.rig.clip.body.hips);
        let moves = |&j: &usize| j == 0 || j == hips || offsets[j] != skeleton[j].offset;
        let translated_joints: Vec<usize> = (0..joints).filter(moves).collect();
        // Actors in one take keep their distance, so their paths over the ground share one scale.
        let own = self.source.body.leg_length;
        let shared = self.source.provenance.cast_leg_m.unwrap_or(own);
        let scale = Vec3::new(shared, own, shared).map(|leg| self.rig.clip.body.leg_length / leg);

        let mut rotations = Vec::with_capacity(self.source.frames() * joints);
        let mut translations = Vec::with_capacity(self.source.frames() * translated_joints.len());
        let mut frames = vec![Quat::identity(); self.source.skeleton().len()];
        let (mut world, mut at) = (vec![Quat::identity(); joints], vec![Vec3::zeros(); joints]);
        for frame in 0..self.source.frames() {
            let positions = self.source.positions_at(frame);
            self.read_source(frame, &mut frames);
            self.pose_rig(&frames, &mut world, &mut at);
            self.lean_trunk(positions, &at, &mut world);

            let parent =
                |joint: usize| skeleton[joint].parent.map_or(Quat::identity(), |p| world[p]);
            rotations.extend((0..joints).map(|joint| match self.drives[joint] {
                Drive::Neutral => self.anatomy[1].neutral[joint],
                _ => Quat::new_normalize((parent(joint).inverse() * world[joint]).into_inner()),
            }));
            let shift = scale.component_mul(&midpoint(positions, self.anchors[0]))
                - midpoint(&at, self.anchors[1]);
            let travel = offsets[hips] + parent(hips).inverse() * shift;
            translations.extend(
                translated_joints.iter().map(|&j| if j == hips { travel } else { offsets[j] }),
            );
        }
        make_continuous(&mut rotations, joints);
        Poses::new(joints, rotations, translated_joints, translations)
    }

    /// Each source joint's anatomical frame in the world.
    fn read_source(&self, frame: usize, frames: &mut [Quat]) {
        let local = self.source.poses().rotations_at(frame);
        for (index, joint) in self.source.skeleton().iter().enumerate() {
            frames[index] = joint.parent.map_or(local[index], |p| frames[p] * local[index]);
        }
        frames.iter_mut().zip(&self.anatomy[0].frames).for_each(|(world, own)| *world *= own);
        let positions = self.source.positions_at(frame);
        for &(Line { joint, from, to, axis }, carrier) in &self.lines {
            let aim = rotation_between(frames[carrier] * axis, positions[to] - positions[from]);
            frames[joint] = aim * frames[carrier];
        }
        if let Some((Trunk { hips, shoulders }, axis)) = self.rigid_trunk {
            let line = midpoint(positions, shoulders) - midpoint(positions, hips);
            let pelvis = &mut frames[self.source.body.hips];
            *pelvis = rotation_between(*pelvis * axis, line) * *pelvis;
        }
        for &(ref limb, [upper, middle, end]) in &self.limbs {
            let lower = direction(positions[end] - positions[middle]);
            frames[upper] = roll_to_bend(&frames[upper], limb, lower);
        }
    }

    /// The rig's world rotations, and its positions before it travels.
    fn pose_rig(&self, frames: &[Quat], world: &mut [Quat], at: &mut [Vec3]) {
        let Anatomy { frames: own, neutral, .. } = self.anatomy[1];
        for (index, joint) in self.rig.clip.skeleton().iter().enumerate() {
            let (above, origin) = joint.parent.map(|p| (world[p], at[p])).unwrap_or_default();
            at[index] = origin + above * self.rig.offsets[index];
            world[index] = match self.drives[index] {
                Drive::Neutral => above * neutral[index],
                Drive::Follow(from) => frames[from] * own[index].inverse(),
                Drive::Blend { from, to, share } => {
                    slerp(&frames[from], &frames[to], share) * own[index].inverse()
                }
                Drive::Twist { from, to, along, axis, share } => {
                    let twist = twist_angle(&(frames[from].inverse() * frames[to]), along);
                    above * neutral[index] * from_axis_angle(axis, share * twist)
                }
            };
        }
    }

    /// A spine of other proportions puts the shoulders elsewhere, so this rotates the rig's spine
    /// at its base until the line from hips to shoulders matches the source's.
    fn lean_trunk(&self, source_at: &[Vec3], at: &[Vec3], world: &mut [Quat]) {
        let Some(([source, target], pivot)) = self.trunks else { return };
        let line =
            direction(midpoint(source_at, source.shoulders) - midpoint(source_at, source.hips));
        let [base, top] =
            [target.hips, target.shoulders].map(|pair| midpoint(at, pair) - at[pivot]);
        // Where that line, drawn from the hips, leaves the sphere that the shoulders can reach.
        let nearest = base - line * base.dot(&line);
        let beyond = (top.norm_squared() - nearest.norm_squared()).max(0.0).sqrt();
        let lean = rotation_between(top, nearest + line * beyond);
        self.leaning.iter().for_each(|&joint| world[joint] = lean * world[joint]);
        // Joints that nothing drives go with their parents.
        for (index, joint) in self.rig.clip.skeleton().iter().enumerate().skip(pivot) {
            if let (Drive::Neutral, Some(parent)) = (self.drives[index], joint.parent) {
                world[index] = world[parent] * self.anatomy[1].neutral[index];
            }
        }
    }
}
