//! Calibration: each joint's anatomical frame, estimated from joint positions and their motion.

mod feet;
mod hands;
mod head;
mod limbs;
mod merit;
mod pose;
mod reference;
mod trunk;

use super::axes::{LimbAxes, mean};
use crate::base::{Code, Error, Result};
use crate::math::{Quat, angle_between, from_wxyz, to_wxyz};
use crate::motion::{CalibratedJoint, Calibration, Clip, Reference, Role, Roles, Side, Skeleton};
pub(super) use limbs::limb_joints;
pub(super) use merit::Merit;
pub(crate) use pose::Pose;
use reference::NeutralStance;

/// Frames that statistics are taken over, so that a long take costs no more than a short one.
const SAMPLE_FRAMES: usize = 256;
/// How far from 1 the length of a saved quaternion may be: room for editing by hand.
const UNIT_TOLERANCE: f32 = 0.01;
/// Radians, about 1 degree. A bind pose this near the rest pose differs only by rounding.
const SAME_POSE: f32 = 0.02;

impl Calibration {
    pub(crate) fn of(clip: &Clip) -> Self {
        Self::by_name(clip, Anatomy::of(clip))
    }

    /// This one, made for the roles `before`, for a clip that now has others and no calibration. Joints
    /// keep their frames unless their role changed. `None` if the trunk's corners did.
    pub(crate) fn for_new_roles(&self, clip: &Clip, before: &Roles) -> Option<Self> {
        let now = &clip.body.roles;
        let mut corners = [Role::Hip, Role::Shoulder].into_iter().flat_map(|at| Side::BOTH.map(at));
        if !(clip.body.is_humanoid() && corners.all(|role| now.get(&role) == before.get(&role))) {
            return None;
        }
        let (mut kept, own) = (self.clone(), Self::of(clip));
        for (a, b) in [(before, now), (now, before)] {
            for (_, &joint) in a.iter().filter(|&(role, joint)| b.get(role) != Some(joint)) {
                let name = &clip.skeleton()[joint].name;
                kept.joints.insert(name.clone(), own.joints[name]);
            }
        }
        Some(kept)
    }

    pub(super) fn by_name(clip: &Clip, Anatomy { reference, frames, neutral }: Anatomy) -> Self {
        let saved =
            |(frame, neutral)| CalibratedJoint { frame: to_wxyz(frame), neutral: to_wxyz(neutral) };
        let joints = clip.names().map(String::from).zip(frames.iter().zip(&neutral).map(saved));
        Self { reference, joints: joints.collect() }
    }

    pub(crate) fn on(&self, skeleton: &Skeleton) -> Result<Anatomy> {
        let (mut frames, mut neutral) = (Vec::new(), Vec::new());
        for name in skeleton.iter().map(|joint| &joint.name) {
            let refuse = |fault: &str| {
                let message = format!(
                    "the calibration {fault} joint {name:?}; save it again from a clip on this skeleton"
                );
                Error::new(Code::RetargetBadCalibration, message)
            };
            let rotation = |wxyz| {
                let q = from_wxyz(wxyz);
                ((q.coords.norm() - 1.0).abs() < UNIT_TOLERANCE)
                    .then(|| Quat::new_normalize(q.into_inner()))
                    .ok_or_else(|| refuse("has a quaternion that is not of unit length for"))
            };
            let saved = self.joints.get(name).ok_or_else(|| refuse("has no"))?;
            frames.push(rotation(saved.frame)?);
            neutral.push(rotation(saved.neutral)?);
        }
        Ok(Anatomy { reference: self.reference, frames, neutral })
    }
}

/// A calibration by joint index.
#[derive(Clone, Debug)]
pub(crate) struct Anatomy {
    pub(crate) reference: Reference,
    /// A joint's world rotation times this is its anatomical frame (see [`super::axes`]).
    pub(crate) frames: Vec<Quat>,
    /// The local rotation that a joint holds when nothing drives it.
    pub(crate) neutral: Vec<Quat>,
}

impl Anatomy {
    /// The calibration of the clip's rig. A clip that has none is calibrated by itself.
    pub(crate) fn of(clip: &Clip) -> Self {
        // An animal's calibration holds its stance, which `Stance` reads.
        let known = clip
            .calibration
            .as_ref()
            .filter(|_| !clip.body.is_quadruped())
            .and_then(|known| known.on(clip.skeleton()).ok());
        known.unwrap_or_else(|| Self::estimate(clip))
    }

    pub(super) fn estimate(clip: &Clip) -> Self {
        if !clip.body.is_humanoid() {
            return Self::at_rest(clip);
        }
        let sample = Pose::sample(clip, SAMPLE_FRAMES);
        let stance = NeutralStance::find(clip, &sample);

        let mut frames = trunk::frames(clip, &stance);
        head::calibrate(clip, &sample, &stance, &mut frames);
        for limb in LimbAxes::all() {
            limbs::calibrate(clip, &limb, &sample, &stance, &mut frames);
        }
        feet::calibrate(clip, &sample, &stance, &mut frames);
        for side in Side::BOTH {
            hands::calibrate(clip, side, &sample, &stance, &mut frames);
        }
        Self { reference: stance.reference, frames, neutral: neutral_pose(clip, &stance) }
    }

    /// Takes the rest pose as it is, for a skeleton whose anatomy is unknown.
    pub(crate) fn at_rest(clip: &Clip) -> Self {
        Self {
            reference: Reference::RestPose,
            frames: Pose::at_rest(clip).rotations.iter().map(Quat::inverse).collect(),
            neutral: clip.skeleton().iter().map(|joint| joint.rest_rotation).collect(),
        }
    }
}

/// The bind pose, or else the rest pose. If neither stands, the joints below the hips come from the
/// neutral stance.
fn neutral_pose(clip: &Clip, stance: &NeutralStance) -> Vec<Quat> {
    let is_bound = stance.reference == Reference::BindPose;
    let joints = clip.skeleton().iter().enumerate();
    let neutral = joints.map(|(index, joint)| match joint.parent {
        Some(parent) if (is_bound || !stance.rest_stands) && index > clip.body.hips => {
            let local = |pose: &Pose| pose.local(parent, &pose.rotations[index]);
            mean(stance.poses.iter().map(local))
                .filter(|posed| !is_bound || angle_between(posed, &joint.rest_rotation) > SAME_POSE)
                .unwrap_or(joint.rest_rotation)
        }
        _ => joint.rest_rotation,
    });
    neutral.collect()
}
