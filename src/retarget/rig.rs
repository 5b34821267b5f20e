//! A calibrated target skeleton.

use super::robot::RobotRig;
use crate::base::{Code, Error, Result};
use crate::math::{Vec3, midpoint, rotation_between, within_degrees};
use crate::motion::{Clip, Overrides, Role, Side};
use crate::rig::axes::LimbAxes;
use crate::rig::{self, Anatomy, Calibration, Pose, Reference};
use crate::robot::Robot;

/// Leg lengths. A joint whose position channels keep it further than this from its offset has its
/// true place in those channels.
const MISPLACED: f32 = 0.05;
/// The length of a quaternion's vector part, about 0.1 degrees, that a file's rounding explains.
const UNTURNED: f32 = 1e-3;
/// Degrees from straight down the trunk within which a leg can bear a body, even a crouching one.
const HANGING_LEG: f32 = 60.0;

#[derive(Debug)]
pub(crate) struct Rig {
    /// The rig's own motion, or its rest pose as one frame, on a proper tree.
    pub(crate) clip: Clip,
    /// The same on the tree of its file, where that is another.
    pub(super) file: Option<Clip>,
    pub(super) anatomy: Anatomy,
    /// Where each joint sits in its parent's space in a result.
    pub(super) offsets: Vec<Vec3>,
    /// With one, `clip` is its rest pose.
    pub(super) robot: Option<RobotRig>,
}

impl Rig {
    pub(crate) fn new(clip: Clip) -> Self {
        let anatomy = Anatomy::of(&clip);
        Self::with_anatomy(clip, anatomy)
    }

    pub(crate) fn of_robot(robot: Robot) -> Result<Self> {
        let clip = rig::conform(robot.at_rest(), &Overrides::default())?;
        let anatomy = Anatomy::at_rest(&clip);
        Ok(Self { robot: Some(RobotRig::new(robot)), ..Self::with_anatomy(clip, anatomy) })
    }

    /// Refuses a humanoid that has no standing pose, and notes one that has only a poor one.
    pub(crate) fn checked(mut self) -> Result<Self> {
        // Only a humanoid whose rest pose does not stand is calibrated from statistics.
        if self.anatomy.reference != Reference::Statistics || !stays_at_rest(&self.clip) {
            return Ok(self);
        }
        if is_collapsed_rest_pose(&self.clip) {
            let message = "the rig has no motion and its rest pose does not stand, so nothing shows \
                how its joints lie in the body; use a file with motion on this skeleton as the rig";
            return Err(Error::new(Code::RetargetRigNotStanding, message));
        }
        let message = "its only pose is no T- or A-pose, so results may lean or stoop; a file \
            with motion makes a better rig";
        self.clip.note(Code::RetargetRigDoubt, message);
        Ok(self)
    }

    pub(crate) fn calibrated(clip: Clip, calibration: &Calibration) -> Result<Self> {
        let anatomy = calibration.on(clip.skeleton())?;
        Ok(Self::with_anatomy(clip, anatomy))
    }

    /// The unit axis that a knee or elbow bends about, in the space of the joint with the role
    /// `upper` (a hip or shoulder). It is upper bone × lower bone when the limb is bent.
    pub(crate) fn hinge(&self, upper: Role) -> Option<Vec3> {
        let limb = LimbAxes::all().find(|limb| limb.roles[0] == upper)?;
        let joint = self.clip.body.joint(upper).filter(|_| self.clip.body.is_humanoid())?;
        Some(self.anatomy.frames[joint] * limb.hinge)
    }

    /// A humanoid's line from hips to shoulders when neutral, in the anatomical frame of its pelvis.
    pub(super) fn trunk_axis(&self) -> Vec3 {
        let (pose, body) = (self.neutral_pose(), &self.clip.body);
        let middle =
            |role| body.pair(role).map(|pair| midpoint(&pose.positions, pair)).unwrap_or_default();
        let line = pose.to_local(body.hips, middle(Role::Shoulder) - middle(Role::Hip));
        self.anatomy.frames[body.hips].inverse() * line
    }

    /// The pose in which nothing drives any joint.
    pub(super) fn neutral_pose(&self) -> Pose<'_> {
        Pose::new(&self.clip, |joint| (self.anatomy.neutral[joint], self.offsets[joint]))
    }

    fn with_anatomy(clip: Clip, anatomy: Anatomy) -> Self {
        let offsets = (0..clip.skeleton().len()).map(|joint| held_offset(&clip, joint)).collect();
        let mut rig = Self { clip, file: None, anatomy, offsets, robot: None };
        // Helper joints stay neutral in a result, so align the bone axes in that pose.
        let (pose, mut frames) = (rig.neutral_pose(), rig.anatomy.frames.clone());
        for Line { joint, from, to, axis } in lines(&rig.clip) {
            let line = pose.to_local(joint, pose.positions[to] - pose.positions[from]);
            frames[joint] = rotation_between(frames[joint] * axis, line) * frames[joint];
        }
        rig.anatomy.frames = frames;
        rig
    }
}

/// An axis of a joint's anatomical frame that runs exactly between two joints.
#[derive(Clone, Copy)]
pub(super) struct Line {
    pub(super) joint: usize,
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) axis: Vec3,
}

/// The hip line and the limb bones of a humanoid.
pub(super) fn lines(clip: &Clip) -> Vec<Line> {
    let body = &clip.body;
    if !body.is_humanoid() {
        return Vec::new();
    }
    let [to, from] = Side::BOTH.map(|side| body.roles[&Role::Hip(side)]);
    let bones = LimbAxes::all().flat_map(|limb| {
        let [upper, lower, end] = limb.roles.map(|role| body.roles[&role]);
        [(upper, lower), (lower, end)].map(|(from, to)| Line {
            joint: from,
            from,
            to,
            axis: limb.along,
        })
    });
    bones.chain([Line { joint: body.hips, from, to, axis: Vec3::x() }]).collect()
}

/// True of a file without frames, and of one whose exporter filled its frames with zeros.
fn stays_at_rest(clip: &Clip) -> bool {
    (0..clip.frames()).all(|frame| {
        let joints = clip.skeleton().iter().zip(clip.poses().rotations_at(frame));
        let mut limbs = joints.skip(clip.body.hips + 1);
        limbs.all(|(joint, turn)| (joint.rest_rotation.inverse() * turn).imag().norm() < UNTURNED)
    })
}

/// Whether a humanoid's leg fails to point away from its trunk, as when all bones lie along one axis.
fn is_collapsed_rest_pose(clip: &Clip) -> bool {
    let at = |role: Role| clip.positions_at(0)[clip.body.roles[&role]];
    let both = |role: fn(Side) -> Role| Side::BOTH.map(|side| at(role(side))).iter().sum::<Vec3>();
    let trunk = both(Role::Shoulder) - both(Role::Hip);
    let legs = Side::BOTH.map(|side| at(Role::Ankle(side)) - at(Role::Hip(side)));
    legs.iter().any(|leg| !within_degrees(*leg, -trunk, HANGING_LEG))
}

fn held_offset(clip: &Clip, joint: usize) -> Vec3 {
    let offset = clip.skeleton()[joint].offset;
    let at = |frame| clip.poses().translation(clip.skeleton(), frame, joint);
    let is_away = |frame| (at(frame) - offset).norm() > MISPLACED * clip.body.leg_length;
    if joint > clip.body.hips && (0..clip.frames()).all(is_away) { at(0) } else { offset }
}
