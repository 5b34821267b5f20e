//! Whether a clip is on the skeleton of a model, and its poses in that model's unit and axes.

use crate::base::{Code, Error, Result};
use crate::math::{Quat, Vec3};
use crate::motion::{Clip, Skeleton, Unit, Up};

/// Leg lengths by which a bone may differ from the model's: about a millimetre.
const SAME_BONE: f32 = 1e-3;

/// A clip may lack the model's root bone, or its outer ones.
pub(super) struct Fit<'a> {
    /// As a clip of the model's file has it, in the file's unit and axes.
    pub(super) skeleton: &'a Skeleton,
    pub(super) unit: Unit,
    pub(super) up: Up,
    /// Whose skeleton this is, for messages.
    pub(super) owner: &'a str,
    /// That of a refusal.
    pub(super) code: Code,
}

impl Fit<'_> {
    /// Each joint's bone, which has the same name and parent.
    pub(super) fn bones(&self, clip: &Clip) -> Result<Vec<usize>> {
        let mut bones = Vec::new();
        for joint in clip.skeleton().iter() {
            let name = &joint.name;
            let unknown = || self.refusal(clip, &format!("that has no bone {name:?}"));
            let bone = self.skeleton.find(name).ok_or_else(unknown)?;
            if joint.parent.is_some_and(|parent| self.skeleton[bone].parent != Some(bones[parent]))
            {
                return Err(self.refusal(clip, &format!("{name:?} has another parent")));
            }
            bones.push(bone);
        }
        Ok(bones)
    }

    /// Refuses a clip whose joints rest elsewhere than their `bones`.
    pub(super) fn check_offsets(&self, clip: &Clip, bones: &[usize]) -> Result<()> {
        for (index, (joint, &bone)) in clip.skeleton().iter().zip(bones).enumerate() {
            let miss =
                (self.skeleton[bone].offset * self.unit.metres() as f32 - joint.offset).norm();
            // The hips and their ancestors move, so their rest offsets need not match.
            let travels = clip.skeleton().is_ancestor(index, clip.body.hips);
            if !travels && miss > SAME_BONE * clip.body.leg_length {
                let fault = format!("{:?} rests {miss:.3} m from its place there", joint.name);
                return Err(self.refusal(clip, &fault));
            }
        }
        Ok(())
    }

    /// The translation and rotation of each of the model's bones. Those that the clip lacks rest.
    pub(super) fn pose(&self, clip: &Clip, bones: &[usize], frame: usize) -> Vec<(Vec3, Quat)> {
        let mut pose: Vec<_> =
            self.skeleton.iter().map(|bone| (bone.offset, bone.rest_rotation)).collect();
        for (joint, &bone) in bones.iter().enumerate() {
            let at = clip.poses().translation(clip.skeleton(), frame, joint);
            let at = at.map(|metres| self.in_file_units(metres));
            pose[bone] = (at, clip.poses().rotations_at(frame)[joint]);
        }
        let (at, turn) = pose[bones[0]];
        let world = (self.up.turn_back(at), self.up.to_y_up().inverse() * turn);
        let above: Vec<_> = self.skeleton.ancestors(bones[0]).skip(1).collect();
        pose[bones[0]] = above.iter().rev().map(|&bone| pose[bone]).fold(world, seen_from);
        pose
    }

    pub(super) fn in_file_units(&self, metres: f32) -> f32 {
        (f64::from(metres) / self.unit.metres()) as f32
    }

    fn refusal(&self, clip: &Clip, fault: &str) -> Error {
        other_skeleton(self.code, clip, self.owner, fault)
    }
}

pub(super) fn other_skeleton(code: Code, clip: &Clip, owner: &str, fault: &str) -> Error {
    let message = format!(
        "{} is not on the skeleton of {owner}: {fault}; put it there with `posemill retarget`",
        clip.id()
    );
    Error::new(code, message)
}

/// A translation and rotation in the space of a sibling's.
fn seen_from((at, turn): (Vec3, Quat), (origin, axes): (Vec3, Quat)) -> (Vec3, Quat) {
    (axes.inverse() * (at - origin), axes.inverse() * turn)
}
