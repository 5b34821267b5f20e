//! Motion from formats that hold frames and not keys, in the shape that the checks take.

use super::{Finding, Model};
use crate::base::Code;
use crate::formats::gltf::{Animation, Channel, Document, Interpolation, Node, Property, Trs};
use crate::math::Vec3;
use crate::motion::{Overrides, RawClip, Roles};
use crate::rig;

pub(crate) struct Sampled {
    pub(crate) document: Document,
    /// Faults that the reader repaired and reported in its notes.
    repaired: Vec<Finding>,
    has_names: bool,
}

impl Sampled {
    /// `stem` names a clip that has no name. The unit is the one that loading would settle on.
    pub(crate) fn new(clips: &[RawClip], stem: &str, overrides: &Overrides) -> Self {
        let unit = clips.first().and_then(|clip| {
            let guess = || Some(rig::conform_rig(clip.clone(), overrides).ok()?.provenance.unit);
            overrides.unit.or(clip.unit).or_else(guess)
        });
        let noted = |codes: &[Code]| {
            let mut notes = clips.iter().flat_map(|clip| &clip.notes);
            let note = notes.find(|note| codes.iter().any(|&code| note.is(code)))?;
            Some(format!("reading it {}", note.message()))
        };
        let renamed = noted(&[Code::SkeletonJointsRenamed])
            .map(|message| Finding::error(Code::LintRepeatedBoneName, message));
        let scaled = noted(&[Code::NodeScaleFolded, Code::BvhScaleFolded]).map(|message| {
            Finding::warning(Code::LintScaleNotOne, format!("a scale is not 1; {message}"))
        });
        let repaired = renamed.into_iter().chain(scaled).collect();
        let document = document_of(clips, stem, unit.map_or(1.0, |unit| unit.metres() as f32));
        Self { document, repaired, has_names: clips.iter().all(|clip| clip.animation.is_some()) }
    }

    /// As [`check`](super::check), without findings that the reader caused and the file does not
    /// have. `has_signs` is whether the format can hold quaternions.
    pub(crate) fn check(&self, model: Option<&Model>, has_signs: bool) -> Vec<Finding> {
        let applies = |finding: &Finding| match finding.code {
            Code::LintStaticChannel => false,
            Code::LintQuaternionFlip => has_signs,
            Code::LintAccidentalName => finding.clip.is_none() || self.has_names,
            _ => true,
        };
        let findings = super::check(&self.document, model).into_iter().filter(applies);
        findings.map(|finding| finding.fixable(false)).chain(self.repaired.clone()).collect()
    }
}

fn document_of(clips: &[RawClip], stem: &str, metres: f32) -> Document {
    let mut nodes: Vec<Node> = Vec::new();
    let mut animations = Vec::new();
    for clip in clips {
        let mut node_of: Vec<usize> = Vec::new();
        for joint in clip.skeleton.iter() {
            let parent = joint.parent.map(|parent| node_of[parent]);
            let shared = |node: &Node| node.parent == parent && node.name == joint.name;
            node_of.push(nodes.iter().position(shared).unwrap_or_else(|| {
                let index = nodes.len();
                parent.into_iter().for_each(|parent| nodes[parent].children.push(index));
                nodes.push(Node {
                    name: joint.name.clone(),
                    unique_name: joint.name.clone(),
                    parent,
                    children: Vec::new(),
                    rest: Trs {
                        translation: joint.offset * metres,
                        rotation: joint.rest_rotation,
                        scale: Vec3::repeat(1.0),
                    },
                    end_site: None,
                    has_mesh: false,
                });
                index
            }));
        }
        animations.push(Animation {
            name: clip.animation.clone().unwrap_or_else(|| stem.to_owned()),
            channels: channels(clip, &node_of, metres),
            extras: serde_json::Value::Null,
        });
    }
    Document { nodes, skins: Vec::new(), animations, roles: Roles::new() }
}

fn channels(clip: &RawClip, node_of: &[usize], metres: f32) -> Vec<Channel> {
    let (poses, frames) = (&clip.poses, 0..clip.poses.frames());
    let times: Vec<f32> = frames.clone().map(|frame| (frame as f64 / clip.fps) as f32).collect();
    let channel = |joint: usize, property, values| Channel {
        node: node_of[joint],
        property,
        interpolation: Interpolation::Linear,
        times: times.clone(),
        values,
    };
    let rotations = (0..poses.joints()).map(|joint| {
        let value = |frame| <[f32; 4]>::from(poses.rotations_at(frame)[joint].coords);
        channel(joint, Property::Rotation, frames.clone().flat_map(value).collect())
    });
    let translations = poses.translated_joints().iter().enumerate().map(|(slot, &joint)| {
        let value = |frame| <[f32; 3]>::from(poses.translations_at(frame)[slot] * metres);
        channel(joint, Property::Translation, frames.clone().flat_map(value).collect())
    });
    rotations.chain(translations).filter(|_| !times.is_empty()).collect()
}
