//! A file that is ready for animations: a user's model, or one made of a clip's skeleton.

use std::collections::BTreeSet;

use nalgebra::Isometry3;
use serde_json::{Value, json};

use super::binary::{Binary, push};
use super::pack::pack;
use super::repack::repack;
use super::{Contents, bones};
use crate::base::{Code, Error, Result};
use crate::formats::Context;
use crate::formats::gltf::character::Character;
use crate::formats::gltf::{Container, Document, Trs};
use crate::formats::nodes::{Tree, TreeNode};
use crate::math::Vec3;
use crate::motion::{Clip, Skeleton, Unit, Up};

/// What stays of a model, and of each of its nodes, without its meshes.
const BARE_FILE: [&str; 7] =
    ["asset", "scene", "scenes", "nodes", "skins", "accessors", "bufferViews"];
const NOT_BARE_NODE: [&str; 5] = ["mesh", "skin", "weights", "camera", "extensions"];

pub(crate) struct Model {
    /// Without animations.
    pub(super) json: Value,
    pub(super) binary: Binary,
    pub(super) armatures: Vec<Armature>,
    pub(super) unit: Unit,
    pub(super) up: Up,
    /// Whose skeleton this is, for messages.
    pub(super) owner: String,
}

pub(super) struct Armature {
    pub(super) character: Character,
    /// As a clip of the file has it, in the file's unit and axes.
    pub(super) skeleton: Skeleton,
}

impl Model {
    /// The context's unit and up axis say how the model was taken as a rig, if not as glTF states.
    pub(crate) fn read(
        name: &str,
        bytes: &[u8],
        contents: Contents,
        context: &Context,
    ) -> Result<Self> {
        let container = Container::parse(bytes, context)?;
        let document = Document::of(&container, context)?;
        let armature = |character: Character| {
            let skeleton = character.tree.clip(0, 1.0, context.limits, |_, _| {})?.skeleton;
            Ok(Armature { character, skeleton })
        };
        let armatures: Vec<_> =
            document.characters().into_iter().map(armature).collect::<Result<_>>()?;
        let mut json = container.json.clone();
        if contents == Contents::Bones {
            strip(&mut json);
            detach_props(&mut json, &document, &armatures);
        }
        let (mut json, binary) = repack(json, &container, context)?;
        if contents == Contents::Bones {
            declare_view_extensions(&mut json);
        }
        let stated = context.overrides;
        let (unit, up) = (stated.unit.unwrap_or(Unit::METRE), stated.up.unwrap_or(Up::Y));
        Ok(Self { json, binary, armatures, unit, up, owner: name.to_owned() })
    }

    /// A node for each joint, in order, and a skin of them all.
    pub(crate) fn of_clip(clip: &Clip, contents: Contents) -> Result<Self> {
        let skeleton = clip.skeleton();
        let mut json = json!({
            "asset": { "version": "2.0" },
            "scene": 0,
            "scenes": [{ "nodes": [0] }],
        });
        let mut binary = Binary::default();
        let (mut nodes, mut rests) = (Vec::new(), Vec::<Isometry3<f64>>::new());
        for (index, joint) in skeleton.iter().enumerate() {
            let (translation, rotation) = (joint.offset, joint.rest_rotation);
            let local = Isometry3::from_parts(translation.into(), rotation).cast();
            rests.push(joint.parent.map_or(local, |parent| rests[parent] * local));
            let rest = Trs { translation, rotation, scale: Vec3::repeat(1.0) };
            let (name, parent) = (joint.name.clone(), joint.parent);
            nodes.push(TreeNode { name, parent, rest, end_site: None });
            push(&mut json, "nodes", node(clip, index));
        }
        let matrices = rests.iter().map(|rest| rest.inverse().to_homogeneous().cast::<f32>());
        let matrices: Vec<_> = matrices.flat_map(|matrix| matrix.data.0).flatten().collect();
        if !matrices.iter().all(|value| value.is_finite()) {
            return Err(out_of_range(clip, "lengths"));
        }
        let matrices = binary.floats(&mut json, &matrices, 16);
        let joints = Vec::from_iter(0..skeleton.len());
        json["skins"] =
            json!([{ "joints": joints, "skeleton": 0, "inverseBindMatrices": matrices }]);
        if contents == Contents::Character {
            bones::add_mesh(&mut json, &mut binary, clip, &rests);
        }
        let character = Character { tree: Tree { nodes, ancestors: 0 }, nodes: joints };
        let armatures = vec![Armature { character, skeleton: skeleton.clone() }];
        Ok(Self { json, binary, armatures, unit: Unit::METRE, up: Up::Y, owner: clip.id.clone() })
    }

    /// The file as it is written, for telling whether a result is stale.
    pub(crate) fn bytes(&self) -> Result<Vec<u8>> {
        pack(self.json.clone(), self.binary.clone(), &[])
    }
}

/// End Sites and roles have no place in glTF, so they go in `extras`.
fn node(clip: &Clip, index: usize) -> Value {
    let joint = &clip.skeleton()[index];
    let mut node = json!({
        "name": joint.name,
        "translation": joint.offset.as_slice(),
        "rotation": joint.rest_rotation.coords.map(|part| part.clamp(-1.0, 1.0)).as_slice(),
    });
    let children: Vec<_> = clip.skeleton().children(index).collect();
    if !children.is_empty() {
        node["children"] = json!(children);
    }
    if let Some(tip) = joint.end_site {
        node["extras"]["posemill"]["end_site"] = json!(tip.as_slice());
    }
    let roles = clip.body.roles.iter().filter(|&(_, &joint)| joint == index);
    let roles: Vec<_> = roles.map(|(role, _)| role).collect();
    if !roles.is_empty() {
        node["extras"]["posemill"]["roles"] = json!(roles);
    }
    node
}

/// Leaves the nodes where they are, and the skins with their bind pose.
fn strip(json: &mut Value) {
    let Some(file) = json.as_object_mut() else { return };
    file.retain(|key, _| BARE_FILE.contains(&key.as_str()));
    let entries = file.values_mut().filter_map(Value::as_array_mut).flatten();
    for entry in entries.filter_map(Value::as_object_mut) {
        // A view's extension says how its bytes are packed.
        if !entry.contains_key("buffer") {
            entry.retain(|key, _| !NOT_BARE_NODE.contains(&key.as_str()));
        }
    }
}

/// The bind pose may be compressed, and then its reader must be told.
fn declare_view_extensions(json: &mut Value) {
    let views = json["bufferViews"].as_array().into_iter().flatten();
    let extensions = views.filter_map(|view| view["extensions"].as_object());
    let names: BTreeSet<_> = extensions.flat_map(|it| it.keys().cloned()).collect();
    json["extensionsUsed"] = json!(names);
    json["extensionsRequired"] = json!(names);
}

/// Without its mesh, a node that hangs on a bone would be taken for another bone.
fn detach_props(json: &mut Value, document: &Document, armatures: &[Armature]) {
    for Armature { character, .. } in armatures {
        let joints: BTreeSet<_> = character.joint_nodes().iter().collect();
        let stays = |child: &&usize| joints.contains(child) || !document.nodes[**child].has_mesh;
        for &&joint in &joints {
            let children: Vec<_> = document.nodes[joint].children.iter().filter(stays).collect();
            let Some(node) = json["nodes"][joint].as_object_mut() else { continue };
            if children.is_empty() {
                node.shift_remove("children");
            } else {
                node.insert("children".into(), json!(children));
            }
        }
    }
}

pub(super) fn out_of_range(clip: &Clip, what: &str) -> Error {
    let message =
        format!("the {what} of {} do not fit 32-bit numbers; check its unit and rate", clip.id());
    Error::new(Code::GlbOutOfRange, message)
}
