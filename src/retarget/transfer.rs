//! World rotations and the hips' path, from source to target.

use super::drive::{Drive, drives};
use super::hinge::roll_to_bend;
use super::rig::{Line, lines};
use super::{JointMap, Options, Rig};
use crate::base::{Code, Result};
use crate::math::Vec3;
use crate::math::lanes::{Block, Lanes, Lanes3, LanesQuat, for_blocks};
use crate::motion::{Clip, Poses, Provenance, Role, Side};
use crate::rig::Anatomy;
use crate::rig::axes::LimbAxes;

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

        let (frames, width) = (self.source.frames(), translated_joints.len());
        let hips_slot = translated_joints.partition_point(|&joint| joint < hips);
        let translations = Vec::from_iter(translated_joints.iter().map(|&joint| offsets[joint]));
        let rotations = self.anatomy[1].neutral.repeat(frames);
        let mut poses =
            Poses::new(joints, rotations, translated_joints, translations.repeat(frames));

        let mut own = vec![LanesQuat::default(); self.source.skeleton().len()];
        let (mut world, mut at) =
            (vec![LanesQuat::default(); joints], vec![Lanes3::default(); joints]);
        for_blocks(
            frames,
            #[inline(always)]
            |block| {
                self.read_source(block, &mut own);
                self.pose_rig(&own, &mut world, &mut at);
                self.lean_trunk(block, &at, &mut world);

                let parent =
                    |joint: usize| skeleton[joint].parent.map(|p| world[p]).unwrap_or_default();
                for (joint, &drive) in self.drives.iter().enumerate() {
                    if !matches!(drive, Drive::Neutral) {
                        let local = (parent(joint).inverse() * world[joint]).normalized();
                        poses.set_rotations_in(block, joint, local);
                    }
                }
                let shift = Lanes3::splat(scale) * self.source_midpoint(block, self.anchors[0])
                    - midpoint(&at, self.anchors[1]);
                let travel = Lanes3::splat(offsets[hips]) + parent(hips).inverse() * shift;
                block.store(&mut poses.translations[hips_slot..], width, travel.each());
            },
        );
        poses.make_continuous();
        poses
    }

    #[inline(always)]
    fn source_midpoint(&self, block: Block, [a, b]: [usize; 2]) -> Lanes3 {
        (self.source.positions_in(block, a) + self.source.positions_in(block, b)) * 0.5
    }

    /// From the middle of the source's hips to that of its shoulders.
    #[inline(always)]
    fn source_trunk(&self, block: Block, trunk: Trunk) -> Lanes3 {
        self.source_midpoint(block, trunk.shoulders) - self.source_midpoint(block, trunk.hips)
    }

    #[inline(always)]
    fn source_bone(&self, block: Block, from: usize, to: usize) -> Lanes3 {
        self.source.positions_in(block, to) - self.source.positions_in(block, from)
    }

    /// Each source joint's anatomical frame in the world.
    #[inline(always)]
    fn read_source(&self, block: Block, frames: &mut [LanesQuat]) {
        for (index, joint) in self.source.skeleton().iter().enumerate() {
            let local = self.source.poses().rotations_in(block, index);
            frames[index] = match joint.parent {
                Some(parent) => frames[parent] * local,
                None => local,
            };
        }
        for (world, &own) in frames.iter_mut().zip(&self.anatomy[0].frames) {
            *world = *world * LanesQuat::splat(own);
        }
        for &(Line { joint, from, to, axis }, carrier) in &self.lines {
            let bone = self.source_bone(block, from, to);
            frames[joint] = aimed(frames[carrier], axis, bone);
        }
        if let Some((trunk, axis)) = self.rigid_trunk {
            let pelvis = &mut frames[self.source.body.hips];
            *pelvis = aimed(*pelvis, axis, self.source_trunk(block, trunk));
        }
        for &(ref limb, [upper, middle, end]) in &self.limbs {
            let lower = self.source_bone(block, middle, end).direction();
            frames[upper] = roll_to_bend(frames[upper], limb, lower);
        }
    }

    /// The rig's world rotations, and its positions before it travels.
    #[inline(always)]
    fn pose_rig(&self, frames: &[LanesQuat], world: &mut [LanesQuat], at: &mut [Lanes3]) {
        let Anatomy { frames: own, neutral, .. } = self.anatomy[1];
        for (index, joint) in self.rig.clip.skeleton().iter().enumerate() {
            let (above, origin) = joint.parent.map(|p| (world[p], at[p])).unwrap_or_default();
            at[index] = origin + above * Lanes3::splat(self.rig.offsets[index]);
            let (own, neutral) = (own[index].inverse(), neutral[index]);
            world[index] = match self.drives[index] {
                Drive::Neutral => above * LanesQuat::splat(neutral),
                Drive::Follow(from) => frames[from] * LanesQuat::splat(own),
                Drive::Blend { from, to, share } => {
                    frames[from].slerp(frames[to], share) * LanesQuat::splat(own)
                }
                Drive::Twist { from, to, along, axis, share } => {
                    let twist = (frames[from].inverse() * frames[to]).twist(Lanes3::splat(along));
                    let turn = LanesQuat::from_axis_angle(Lanes3::splat(axis), twist * share);
                    above * LanesQuat::splat(neutral) * turn
                }
            };
        }
    }

    /// A spine of other proportions puts the shoulders elsewhere, so this rotates the rig's spine
    /// at its base until the line from hips to shoulders matches the source's.
    #[inline(always)]
    fn lean_trunk(&self, block: Block, at: &[Lanes3], world: &mut [LanesQuat]) {
        let Some(([source, target], pivot)) = self.trunks else { return };
        let line = self.source_trunk(block, source).direction();
        let base = midpoint(at, target.hips) - at[pivot];
        let top = midpoint(at, target.shoulders) - at[pivot];
        // Where that line, drawn from the hips, leaves the sphere that the shoulders can reach.
        let nearest = base - line * base.dot(line);
        let beyond = (top.norm_squared() - nearest.norm_squared()).max(Lanes::default()).sqrt();
        let lean = LanesQuat::between(top, nearest + line * beyond);
        for &joint in &self.leaning {
            world[joint] = lean * world[joint];
        }
        // Joints that nothing drives go with their parents.
        for (index, joint) in self.rig.clip.skeleton().iter().enumerate().skip(pivot) {
            if let (Drive::Neutral, Some(parent)) = (self.drives[index], joint.parent) {
                world[index] = world[parent] * LanesQuat::splat(self.anatomy[1].neutral[index]);
            }
        }
    }
}

/// `frame`, turned by the shortest arc until its `axis` lies along `line`.
#[inline(always)]
fn aimed(frame: LanesQuat, axis: Vec3, line: Lanes3) -> LanesQuat {
    LanesQuat::between(frame * Lanes3::splat(axis), line) * frame
}

#[inline(always)]
fn midpoint(at: &[Lanes3], [a, b]: [usize; 2]) -> Lanes3 {
    (at[a] + at[b]) * 0.5
}
