//! Files are built here, and answers come from closed forms or from products of matrices.

mod bodies;
mod damage;
mod motion;
mod skin;
mod storage;

use std::cell::RefCell;
use std::path::Path;

use serde_json::{Value, json};

use crate::base::Result;
use crate::formats::{Context, SideFile, SideFiles};
use crate::motion::{Clip, Limits, Overrides, RawClip};

/// A glTF under construction, with one buffer.
#[derive(Clone)]
struct File {
    json: Value,
    buffer: Vec<u8>,
}

impl File {
    fn new(nodes: Value) -> Self {
        let json = json!({
            "asset": { "version": "2.0" }, "nodes": nodes, "buffers": [{}],
            "bufferViews": [], "accessors": [], "animations": [],
        });
        Self { json, buffer: Vec::new() }
    }

    /// Three skinned joints, a metre apart along Y.
    fn arm() -> Self {
        let mut file = Self::new(json!([
            { "name": "a", "children": [1] },
            { "name": "b", "children": [2], "translation": [0, 1, 0] },
            { "name": "c", "translation": [0, 1, 0] },
        ]));
        file.json["skins"] = json!([{ "joints": [0, 1, 2] }]);
        file
    }

    fn view(&mut self, bytes: &[u8]) -> usize {
        let view =
            json!({ "buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len() });
        self.buffer.extend(bytes);
        push(&mut self.json["bufferViews"], view)
    }

    fn floats(&mut self, numbers: &[f32], width: usize) -> usize {
        let view = self.view(bytemuck::cast_slice(numbers));
        let shape = ["SCALAR", "", "VEC3", "VEC4"][width - 1];
        let count = numbers.len() / width;
        let entry =
            json!({ "bufferView": view, "componentType": 5126, "type": shape, "count": count });
        push(&mut self.json["accessors"], entry)
    }

    fn animation(&mut self, name: &str) -> &mut Self {
        push(&mut self.json["animations"], json!({ "name": name, "channels": [], "samplers": [] }));
        self
    }

    /// Adds to the last animation. `kind` is a path, then perhaps a space and an interpolation.
    fn channel(&mut self, node: usize, kind: &str, times: &[f32], values: &[f32]) -> &mut Self {
        let (path, interpolation) = kind.split_once(' ').unwrap_or((kind, "LINEAR"));
        let width = match path {
            "rotation" => 4,
            "weights" => 1,
            _ => 3,
        };
        let (input, output) = (self.floats(times, 1), self.floats(values, width));
        let animation = self.json["animations"].as_array_mut().unwrap().last_mut().unwrap();
        let sampler = json!({ "input": input, "output": output, "interpolation": interpolation });
        let sampler = push(&mut animation["samplers"], sampler);
        let target = json!({ "node": node, "path": path });
        push(&mut animation["channels"], json!({ "sampler": sampler, "target": target }));
        self
    }

    /// An animation in which `node` goes along X at a metre a second.
    fn slide(&mut self, name: &str, node: usize, times: &[f32]) -> &mut Self {
        let values: Vec<_> = times.iter().flat_map(|&time| [time, 0.0, 0.0]).collect();
        self.animation(name).channel(node, "translation", times, &values)
    }

    fn glb(&self) -> Vec<u8> {
        let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
        let json = self.json.to_string().into_bytes().into();
        gltf::Glb { header, json, bin: Some((&self.buffer).into()) }.to_vec().unwrap()
    }

    fn read(&self) -> Result<Vec<RawClip>> {
        read(&self.glb(), &Folder::default())
    }

    fn clip(&self) -> Clip {
        crate::rig::conform(self.read().unwrap().remove(0), &Overrides::default()).unwrap()
    }

    fn refusal(&self) -> String {
        self.read().unwrap_err().code().to_owned()
    }
}

fn push(list: &mut Value, entry: Value) -> usize {
    let list = list.as_array_mut().unwrap();
    list.push(entry);
    list.len() - 1
}

/// Holds `my data/a.bin`, and remembers what it was asked for.
#[derive(Default)]
struct Folder {
    bytes: Vec<u8>,
    asked: RefCell<Vec<String>>,
}

impl SideFiles for Folder {
    fn folder_name(&self) -> Option<String> {
        None
    }

    fn beside(&self, path: &str) -> Result<Option<SideFile>> {
        self.asked.borrow_mut().push(path.into());
        let file = SideFile { name: path.into(), bytes: self.bytes.clone() };
        Ok((path == "my data/a.bin").then_some(file))
    }

    fn above(&self, _: &str) -> Result<Option<SideFile>> {
        unreachable!("buffers lie beside the file")
    }

    fn named(&self, _: &Path) -> Result<SideFile> {
        unreachable!("buffers lie beside the file")
    }
}

fn read(bytes: &[u8], folder: &Folder) -> Result<Vec<RawClip>> {
    let limits = Limits { file_mb: 1, joint_frames: 100_000, ..Limits::default() };
    super::read(
        bytes,
        &Context { overrides: &Overrides::default(), limits: &limits, side_files: folder },
    )
}

fn codes(clip: &RawClip) -> Vec<&str> {
    clip.notes.iter().map(|note| note.code()).collect()
}
