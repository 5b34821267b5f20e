//! A clip's joints as the nodes of a model, whose armature and scales stay at rest.

use super::model::{Armature, Model};
use crate::base::{Code, Result};
use crate::formats::fit::{Fit, other_skeleton};
use crate::motion::Clip;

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
        let (root, owner, code) = (&clip.skeleton()[0].name, &*self.owner, Code::GlbOtherSkeleton);
        let armature = self.armatures.iter().find(|it| it.skeleton.find(root).is_some());
        let unknown = || other_skeleton(code, clip, owner, &format!("that has no bone {root:?}"));
        let Armature { character, skeleton } = armature.ok_or_else(unknown)?;
        let fit = Fit { skeleton, unit: self.unit, up: self.up, owner, code };
        let bones = fit.bones(clip)?;
        fit.check_offsets(clip, &bones)?;
        let track = |(joint, &bone): (usize, &usize)| NodeTrack {
            joint,
            node: character.joint_nodes()[bone],
            ..NodeTrack::default()
        };
        let mut tracks: Vec<_> = bones.iter().enumerate().map(track).collect();
        let still = AT_REST * fit.in_file_units(clip.body.leg_length);

        for frame in 0..clip.frames() {
            let pose = fit.pose(clip, &bones, frame);
            for (track, &bone) in tracks.iter_mut().zip(&bones) {
                let ((at, turn), rest) = (pose[bone], &skeleton[bone]);
                track.moves |= (at - rest.offset).norm() > still;
                track.turns |= (rest.rest_rotation.inverse() * turn).imag().norm() > AT_REST;
            }
            let locals = character.tree.unbake(pose);
            for (track, &bone) in tracks.iter_mut().zip(&bones) {
                track.translations.extend(&locals[bone].translation);
                track.rotations.extend(&locals[bone].rotation.coords.normalize());
            }
        }
        Ok(tracks)
    }
}
