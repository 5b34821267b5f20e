//! A clip's joints as the nodes of a model, whose armature and scales stay at rest.

use super::model::{Armature, Model};
use crate::base::{Code, Error, Result};
use crate::math::{Quat, Vec3};
use crate::motion::Clip;

/// Leg lengths by which a bone may differ from the model's: about a millimetre.
const SAME_BONE: f32 = 1e-3;
/// Tolerance for the rest pose: in leg lengths, and as a quaternion's vector length (0.001
/// degrees).
const AT_REST: f32 = 1e-5;

/// One joint's motion as its node's, frame by frame.
#[derive(Default)]
pub(super) struct NodeTrack {
    pub(super) joint: usize,
    pub(super) node: usize,
    pub(super) translations: Vec<f32>,
    /// `x y z w`.
    pub(super) rotations: Vec<f32>,
    /// Whether the translation ever leaves the rest pose.
    pub(super) moves: bool,
    /// Whether the rotation does.
    pub(super) turns: bool,
}

impl Model {
    /// Refuses a clip on another skeleton. It may lack the model's root bone, or its outer ones.
    pub(super) fn tracks(&self, clip: &Clip) -> Result<Vec<NodeTrack>> {
        let (Armature { character, skeleton }, bones) = self.bones_of(clip)?;
        let track = |(joint, &bone): (usize, &usize)| NodeTrack {
            joint,
            node: character.joint_nodes()[bone],
            ..NodeTrack::default()
        };
        let mut tracks: Vec<_> = bones.iter().enumerate().map(track).collect();
        let rest: Vec<_> = skeleton.iter().map(|bone| (bone.offset, bone.rest_rotation)).collect();
        let above: Vec<_> = skeleton.ancestors(bones[0]).skip(1).collect();
        let still = AT_REST * self.in_file_units(clip.body.leg_length);

        for frame in 0..clip.frames() {
            let mut pose = rest.clone();
            for (track, &bone) in tracks.iter_mut().zip(&bones) {
                let at = clip.poses().translation(clip.skeleton(), frame, track.joint);
                let mut at = at.map(|metres| self.in_file_units(metres));
                let mut turn = clip.poses().rotations_at(frame)[track.joint];
                if track.joint == 0 {
                    let world = (self.up.turn_back(at), self.up.to_y_up().inverse() * turn);
                    (at, turn) = above.iter().rev().map(|&bone| rest[bone]).fold(world, seen_from);
                }
                track.moves |= (at - rest[bone].0).norm() > still;
                track.turns |= (rest[bone].1.inverse() * turn).imag().norm() > AT_REST;
                pose[bone] = (at, turn);
            }
            let locals = character.tree.unbake(pose);
            for (track, &bone) in tracks.iter_mut().zip(&bones) {
                track.translations.extend(&locals[bone].translation);
                track.rotations.extend(&locals[bone].rotation.coords.normalize());
            }
        }
        Ok(tracks)
    }

    fn in_file_units(&self, metres: f32) -> f32 {
        (f64::from(metres) / self.unit.metres()) as f32
    }

    /// The armature that the clip is on, and each joint's index in it.
    fn bones_of(&self, clip: &Clip) -> Result<(&Armature, Vec<usize>)> {
        let refuse = |fault: String| {
            let message = format!(
                "{} is not on the skeleton of {}: {fault}; put it there with `posemill retarget`",
                clip.id(),
                self.owner
            );
            Error::new(Code::GlbOtherSkeleton, message)
        };
        let unknown = |name: &str| refuse(format!("that has no bone {name:?}"));
        let root = &clip.skeleton()[0].name;
        let armature = self.armatures.iter().find(|it| it.skeleton.find(root).is_some());
        let armature = armature.ok_or_else(|| unknown(root))?;
        // The hips and their ancestors move, so their rest offsets need not match.
        let travellers: Vec<_> = clip.skeleton().ancestors(clip.body.hips).collect();

        let mut bones = Vec::new();
        for (index, joint) in clip.skeleton().iter().enumerate() {
            let name = &joint.name;
            let bone = armature.skeleton.find(name).ok_or_else(|| unknown(name))?;
            let model_joint = &armature.skeleton[bone];
            if joint.parent.is_some_and(|parent| model_joint.parent != Some(bones[parent])) {
                return Err(refuse(format!("{name:?} has another parent")));
            }
            let miss = (model_joint.offset * self.unit.metres() as f32 - joint.offset).norm();
            if !travellers.contains(&index) && miss > SAME_BONE * clip.body.leg_length {
                return Err(refuse(format!("{name:?} rests {miss:.3} m from its place there")));
            }
            bones.push(bone);
        }
        Ok((armature, bones))
    }
}

/// A translation and rotation in the space of a sibling's.
fn seen_from((at, turn): (Vec3, Quat), (origin, axes): (Vec3, Quat)) -> (Vec3, Quat) {
    (axes.inverse() * (at - origin), axes.inverse() * turn)
}
