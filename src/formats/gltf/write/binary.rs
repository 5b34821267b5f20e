//! The one buffer of a GLB, with the views and accessors that describe it.

use serde_json::{Value, json};

/// glTF's numbers for the types of components.
pub(super) const FLOAT: u32 = 5126;
pub(super) const UNSIGNED_SHORT: u32 = 5123;

#[derive(Clone, Default)]
pub(super) struct Binary {
    bytes: Vec<u8>,
    /// The entries of `buffers` after the first. They hold no data.
    pub(super) placeholders: Vec<Value>,
}

/// Adds an entry to a top-level array, and returns its index.
pub(super) fn push(json: &mut Value, key: &str, entry: Value) -> usize {
    if let Some(list) = json[key].as_array_mut() {
        list.push(entry);
        return list.len() - 1;
    }
    json[key] = json!([entry]);
    0
}

impl Binary {
    /// Appends `bytes`, and points `view` at them.
    pub(super) fn place(&mut self, view: &mut Value, bytes: &[u8]) {
        view["buffer"] = json!(0);
        view["byteOffset"] = json!(self.bytes.len());
        view["byteLength"] = json!(bytes.len());
        self.bytes.extend(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
    }

    /// The index of a new view of `bytes`.
    pub(super) fn view(&mut self, json: &mut Value, bytes: &[u8]) -> usize {
        let mut view = json!({});
        self.place(&mut view, bytes);
        push(json, "bufferViews", view)
    }

    /// The index of a new accessor of `count` elements, each of 1 to 4 or 16 components.
    pub(super) fn accessor(
        &mut self,
        json: &mut Value,
        bytes: &[u8],
        component: u32,
        [count, width]: [usize; 2],
    ) -> usize {
        let kind = ["SCALAR", "VEC2", "VEC3", "VEC4"].get(width - 1).unwrap_or(&"MAT4");
        let view = self.view(json, bytes);
        let entry =
            json!({ "bufferView": view, "componentType": component, "count": count, "type": kind });
        push(json, "accessors", entry)
    }

    pub(super) fn floats(&mut self, json: &mut Value, values: &[f32], width: usize) -> usize {
        let bytes: Vec<_> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        self.accessor(json, &bytes, FLOAT, [values.len() / width, width])
    }

    /// As [`Binary::floats`], with the bounds that times and positions must state.
    pub(super) fn bounded(&mut self, json: &mut Value, values: &[f32], width: usize) -> usize {
        let accessor = self.floats(json, values, width);
        for (key, pick) in [("min", f32::min as fn(f32, f32) -> f32), ("max", f32::max)] {
            let bound = |column| values.iter().copied().skip(column).step_by(width).reduce(pick);
            json["accessors"][accessor][key] = (0..width).filter_map(bound).collect();
        }
        accessor
    }

    /// Declares the buffer in `json`, and returns its bytes.
    pub(super) fn finish(self, json: &mut Value) -> Vec<u8> {
        let own = (!self.bytes.is_empty()).then(|| json!({ "byteLength": self.bytes.len() }));
        json["buffers"] = own.into_iter().chain(self.placeholders).collect();
        self.bytes
    }
}
