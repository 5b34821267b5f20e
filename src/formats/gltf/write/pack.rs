//! A container and keyed animations as one GLB.

use nalgebra::Matrix4;
use serde_json::{Value, json};

use super::binary::Binary;
use super::repack::{repack, take};
use crate::base::{Code, Error, Result};
use crate::formats::Context;
use crate::formats::gltf::{Animation, Channel, Container, Interpolation, Property, Trs};

const GENERATOR: &str = "posemill";

/// The file of `container` with `animations` in place of its own, and every buffer and image
/// embedded. Nodes keep their indices. An animation without channels, which glTF forbids, is left
/// out.
pub(crate) fn replace_animations(
    container: &Container,
    animations: &[Animation],
    context: &Context,
) -> Result<Vec<u8>> {
    let (json, binary) = repack(container.json.clone(), container, context)?;
    pack(json, binary, animations)
}

/// `json` has no animations, and its buffer views are of `binary`.
pub(super) fn pack(
    mut json: Value,
    mut binary: Binary,
    animations: &[Animation],
) -> Result<Vec<u8>> {
    let [mut views, mut accessors, mut entries] =
        ["bufferViews", "accessors", "animations"].map(|key| TextList::taken(&mut json, key));
    for animation in animations.iter().filter(|animation| !animation.channels.is_empty()) {
        animation.channels.iter().for_each(|it| unfold_matrix(&mut json["nodes"][it.node]));
        let mut own = json!({});
        entries.push(&add_animation(&mut own, accessors.count, &mut binary, animation));
        // Each has one view, in the same order.
        for (mut accessor, view) in
            take(&mut own, "accessors").into_iter().zip(take(&mut own, "bufferViews"))
        {
            accessor["bufferView"] = json!(views.count);
            accessors.push(&accessor);
            views.push(&view);
        }
    }
    json["asset"]["generator"] = GENERATOR.into();
    let data = binary.finish(&mut json);
    if let Some(lists) = json.as_object_mut() {
        lists.retain(|_, list| list.as_array().is_none_or(|list| !list.is_empty()));
    }
    let mut text = json.to_string();
    for list in [views, accessors, entries].into_iter().filter(|list| list.count > 0) {
        text.pop();
        text.extend([",\"", list.key, "\":[", &list.text, "]}"]);
    }
    let mut text = text.into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');

    let chunks = [(b"JSON", text), (b"BIN\0", data)];
    let chunks = chunks.iter().filter(|(_, bytes)| !bytes.is_empty());
    let length = 12 + chunks.clone().map(|(_, bytes)| 8 + bytes.len()).sum::<usize>();
    let length = u32::try_from(length).map_err(|_| {
        Error::new(Code::GlbTooLarge, "a GLB holds at most 4 GB; write fewer clips to each")
    })?;
    let mut glb = [*b"glTF", 2_u32.to_le_bytes(), length.to_le_bytes()].concat();
    for (kind, bytes) in chunks {
        glb.extend((bytes.len() as u32).to_le_bytes());
        glb.extend(*kind);
        glb.extend(bytes);
    }
    Ok(glb)
}

/// A top-level array that is kept as text, since a tree of values takes many times the memory.
struct TextList {
    key: &'static str,
    text: String,
    count: usize,
}

impl TextList {
    fn taken(json: &mut Value, key: &'static str) -> Self {
        let mut list = Self { key, text: String::new(), count: 0 };
        take(json, key).iter().for_each(|entry| list.push(entry));
        list
    }

    fn push(&mut self, entry: &Value) {
        self.text.extend([if self.count > 0 { "," } else { "" }, &entry.to_string()]);
        self.count += 1;
    }
}

/// Its accessors go to `json`, and will be numbered from `first`.
fn add_animation(
    json: &mut Value,
    first: usize,
    binary: &mut Binary,
    animation: &Animation,
) -> Value {
    let (mut channels, mut samplers) = (Vec::new(), Vec::new());
    let mut inputs: Vec<(&[f32], usize)> = Vec::new();
    for Channel { node, property, interpolation, times, values } in &animation.channels {
        let known = inputs.iter().find(|(known, _)| known == times).map(|&(_, input)| input);
        let input = known.unwrap_or_else(|| {
            let input = first + binary.bounded(json, times, 1);
            inputs.push((times, input));
            input
        });
        let (path, width) = match property {
            Property::Translation => ("translation", 3),
            Property::Rotation => ("rotation", 4),
            Property::Scale => ("scale", 3),
            Property::Weights => ("weights", 1),
        };
        let interpolation = match interpolation {
            Interpolation::Linear => "LINEAR",
            Interpolation::Step => "STEP",
            Interpolation::CubicSpline => "CUBICSPLINE",
        };
        let output = first + binary.floats(json, values, width);
        channels
            .push(json!({ "sampler": samplers.len(), "target": { "node": node, "path": path } }));
        samplers.push(json!({ "input": input, "output": output, "interpolation": interpolation }));
    }
    let mut entry = json!({ "channels": channels, "samplers": samplers });
    if !animation.name.is_empty() {
        entry["name"] = json!(animation.name);
    }
    if !animation.extras.is_null() {
        entry["extras"] = animation.extras.clone();
    }
    entry
}

/// glTF forbids a `matrix` on a node that is animated.
fn unfold_matrix(node: &mut Value) {
    let matrix = node.as_object_mut().and_then(|node| node.shift_remove("matrix"));
    if let Some(Ok(matrix)) = matrix.map(serde_json::from_value::<[f32; 16]>) {
        let parts = Trs::of_matrix(&Matrix4::from_column_slice(&matrix));
        node["translation"] = json!(parts.translation.as_slice());
        node["rotation"] = json!(parts.rotation.coords.as_slice());
        node["scale"] = json!(parts.scale.as_slice());
    }
}
