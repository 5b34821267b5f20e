//! glTF and GLB: as clips, and as a model that animations are written onto.

use meshoptimizer_rs::Workspace;
use meshoptimizer_rs::codec::{self, ExpMode, IndexEncoding, VertexEncoding};
use serde_json::{Value, json};

use super::LIMITS;
use super::bundle::Bundle;
use super::motion::{read_with, walk};
use crate::formats::gltf::write::replace_animations;
use crate::formats::gltf::{ANIMATION_POINTER, Container, Document};
use crate::formats::{Context, Format};
use crate::motion::Overrides;

/// A GLB, or a bundle of JSON and its buffers, in which a change of length breaks no header.
pub(super) fn read(bytes: &[u8]) -> bool {
    let (bundle, overrides) = (Bundle::split(bytes), &Overrides::default());
    let file = bundle.0.first().filter(|_| !bytes.starts_with(b"glTF")).map_or(bytes, |it| it.1);
    let context = Context { overrides, limits: &LIMITS, side_files: &bundle };
    let rewritten = Container::parse(file, &context).and_then(|container| {
        replace_animations(&container, &Document::of(&container, &context)?.animations, &context)
    });
    read_with(".glb", file, overrides, &bundle).is_ok() && rewritten.is_ok()
}

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let own = Format::require(".glb").and_then(|glb| glb.write(&walk().slice(0..2))).unwrap();
    vec![own.bytes, packed("EXT_meshopt_compression", 0), packed("KHR_meshopt_compression", 1)]
}

/// Two legs with a skin each, moved by pointers, a spline and a sparse accessor, all in meshopt.
fn packed(extension: &str, version: u8) -> Vec<u8> {
    let room = &mut Workspace::default();
    let path = Vec::from_iter((0..18_u8).map(|at| f32::from(at) / 16.0));
    let turns = [0.0, 0.0, 0.0, 1.0, 0.0, 0.6, 0.0, 0.8];
    let exponential = codec::encode_filter_exp(6, 12, 16, &path, ExpMode::Separate, room);
    let streams = [
        (bytemuck::cast_slice(&[0.0_f32, 0.1]).to_vec(), 4, "NONE"),
        (exponential.unwrap(), 12, "EXPONENTIAL"),
        (codec::encode_filter_quat(2, 8, 12, &turns, room).unwrap(), 8, "QUATERNION"),
        (
            codec::encode_filter_oct(2, 8, 12, &[0.0, 0.6, 0.8, 1.0].repeat(2), room).unwrap(),
            8,
            "OCTAHEDRAL",
        ),
    ];
    let (mut buffer, mut views) = (Vec::new(), Vec::new());
    let mut add = |packed: Vec<u8>, count: usize, stride: usize, mode: &str, filter: &str| {
        let how = json!({
            "buffer": 0, "byteOffset": buffer.len(), "byteLength": packed.len(),
            "byteStride": stride, "count": count, "mode": mode, "filter": filter,
        });
        views.push(
            json!({ "buffer": 1, "byteLength": count * stride, "extensions": { extension: how } }),
        );
        buffer.extend(packed);
    };
    for (bytes, stride, filter) in streams {
        let (count, encoding) = (bytes.len() / stride, VertexEncoding::new(version, 2).unwrap());
        let packed = codec::encode_vertex_buffer(&bytes, count, stride, encoding, room);
        add(packed.unwrap(), count, stride, "ATTRIBUTES", filter);
    }
    let places = codec::encode_index_sequence(&[1], IndexEncoding::DEFAULT, room);
    add(places.unwrap(), 1, 2, "INDICES", "NONE");

    let pointer = |sampler: usize, to: &str| -> Value {
        let extensions = json!({ ANIMATION_POINTER: { "pointer": to } });
        json!({ "sampler": sampler, "target": { "path": "pointer", "extensions": extensions } })
    };
    let json = json!({
        "asset": { "version": "2.0" },
        "extensionsUsed": [extension, ANIMATION_POINTER],
        "nodes": [
            { "name": "hips", "children": [1, 3] },
            { "name": "left", "children": [2], "translation": [0.1, 0, 0] },
            { "translation": [0, -0.8, 0], "scale": [1, 2, 1] },
            { "name": "right", "children": [4], "translation": [-0.1, 0, 0] },
            { "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, -0.8, 0, 1] },
        ],
        "skins": [{ "joints": [1, 2] }, { "joints": [3, 4] }],
        "buffers": [{ "uri": "a.bin" }, { "extensions": { extension: { "fallback": true } } }],
        "bufferViews": views,
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "type": "SCALAR", "count": 2 },
            { "bufferView": 1, "componentType": 5126, "type": "VEC3", "count": 6 },
            {
                "bufferView": 2, "componentType": 5122, "normalized": true, "type": "VEC4",
                "count": 2,
                "sparse": {
                    "count": 1, "values": { "bufferView": 3 },
                    "indices": { "bufferView": 4, "componentType": 5123 },
                },
            },
        ],
        "animations": [{
            "samplers": [
                { "input": 0, "output": 1, "interpolation": "CUBICSPLINE" },
                { "input": 0, "output": 2 },
            ],
            "channels": [
                pointer(0, "/nodes/0/translation"),
                pointer(1, "/nodes/1/rotation"),
                pointer(0, "/materials/0/emissiveFactor"),
                { "sampler": 1, "target": { "node": 4, "path": "rotation" } },
            ],
        }],
    });
    Bundle(vec![("a.gltf", json.to_string().as_bytes()), ("a.bin", &buffer)]).join()
}
