//! Moving all that a file still uses, but for its animations, into one buffer.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::binary::{Binary, push};
use crate::base::{Code, Error, Result};
use crate::formats::Context;
use crate::formats::gltf::container::{fetch, invalid, missing};
use crate::formats::gltf::{ANIMATION_POINTER, Container};

/// The starts of the names of extensions whose references to accessors and views are all found
/// here. With any other in use nothing is dropped, since renumbering could break it.
const UNDERSTOOD: [&str; 6] =
    ["KHR_", "EXT_texture_", "EXT_lights_", "EXT_meshopt_", "EXT_mesh_gpu_instancing", "VRM"];

/// Characters. A `data:` address holds the whole image.
const SHOWN_URI: usize = 100;

/// `json` is that of `container`, or a part of it.
pub(super) fn repack(
    mut json: Value,
    container: &Container,
    context: &Context,
) -> Result<(Value, Binary)> {
    take(&mut json, "animations");
    // Only animations use it, and those that are written name their nodes plainly.
    for key in ["extensionsUsed", "extensionsRequired"] {
        if let Some(Value::Array(names)) = json.get_mut(key) {
            names.retain(|name| name != ANIMATION_POINTER);
        }
    }
    let is_understood = |name: &Value| {
        name.as_str().is_some_and(|name| UNDERSTOOD.iter().any(|start| name.starts_with(start)))
    };
    if json["extensionsUsed"].as_array().into_iter().flatten().all(is_understood) {
        let dropped = keep_used(&mut json, "accessors", accessor_references)?;
        split_views(&mut json, &dropped);
        keep_used(&mut json, "bufferViews", view_references)?;
    }
    let mut binary = Binary::default();
    for view in entries(json.get_mut("bufferViews")) {
        move_view(view, container, &mut binary)?;
    }
    for mut image in take(&mut json, "images") {
        if let Some(Value::String(uri)) =
            image.as_object_mut().and_then(|it| it.shift_remove("uri"))
        {
            let bytes = fetch(&uri, context).map_err(|_| {
                let shown: String = uri.chars().take(SHOWN_URI).collect();
                let message = format!("its image {shown:?} cannot be read from its own folder");
                Error::new(Code::GlbBadImage, format!("{message}; put it there, or export as GLB"))
            })?;
            if let Some(kind) = media_type(&bytes) {
                image["mimeType"] = json!(kind);
            } else if image["mimeType"].is_null() {
                let message = "an image is not PNG, JPEG, WebP or KTX2, so it cannot be embedded";
                return Err(Error::new(Code::GlbBadImage, format!("{message}; convert it")));
            }
            image["bufferView"] = json!(binary.view(&mut json, &bytes));
        }
        push(&mut json, "images", image);
    }
    Ok((json, binary))
}

pub(super) fn take(json: &mut Value, key: &str) -> Vec<Value> {
    match json.as_object_mut().and_then(|lists| lists.shift_remove(key)) {
        Some(Value::Array(list)) => list,
        _ => Vec::new(),
    }
}

fn entries(list: Option<&mut Value>) -> impl Iterator<Item = &mut Value> {
    list.and_then(Value::as_array_mut).into_iter().flatten()
}

fn members(object: Option<&mut Value>) -> impl Iterator<Item = &mut Value> {
    object.and_then(Value::as_object_mut).into_iter().flat_map(|object| object.values_mut())
}

fn number(value: &Value) -> Option<usize> {
    value.as_u64()?.try_into().ok()
}

type References = fn(&mut Value, &mut dyn FnMut(&mut Value));

/// Removes and returns the entries of a list that nothing refers to, and renumbers the rest.
fn keep_used(json: &mut Value, key: &str, references: References) -> Result<Vec<Value>> {
    let list = take(json, key);
    let mut used = BTreeSet::new();
    references(json, &mut |index| used.extend(number(index)));
    if let Some(&index) = used.range(list.len()..).next() {
        return Err(missing(key, index));
    }
    let places: BTreeMap<_, _> = used.iter().zip(0_usize..).collect();
    references(json, &mut |index| *index = json!(number(index).map(|old| places[&old])));
    let mut dropped = Vec::new();
    for (index, entry) in list.into_iter().enumerate() {
        if used.contains(&index) {
            push(json, key, entry);
        } else {
            dropped.push(entry);
        }
    }
    Ok(dropped)
}

fn accessor_references(json: &mut Value, visit: &mut dyn FnMut(&mut Value)) {
    for part in entries(json.get_mut("meshes")).flat_map(|mesh| entries(mesh.get_mut("primitives")))
    {
        members(part.get_mut("attributes")).for_each(&mut *visit);
        part.get_mut("indices").into_iter().for_each(&mut *visit);
        entries(part.get_mut("targets")).flat_map(|it| members(Some(it))).for_each(&mut *visit);
    }
    let skins = entries(json.get_mut("skins"));
    skins.filter_map(|skin| skin.get_mut("inverseBindMatrices")).for_each(&mut *visit);
    for node in entries(json.get_mut("nodes")) {
        members(node.pointer_mut("/extensions/EXT_mesh_gpu_instancing/attributes"))
            .for_each(&mut *visit);
    }
}

fn view_references(json: &mut Value, visit: &mut dyn FnMut(&mut Value)) {
    for (key, value) in json.as_object_mut().into_iter().flatten() {
        match (key.as_str(), value) {
            ("extras", _) => {}
            ("bufferView", index) => visit(index),
            (_, Value::Array(list)) => list.iter_mut().for_each(|it| view_references(it, visit)),
            (_, value) => view_references(value, visit),
        }
    }
}

/// Where a view also held `dropped` accessors, gives each remaining one a view of its own bytes.
fn split_views(json: &mut Value, dropped: &[Value]) {
    let shared: BTreeSet<_> = dropped.iter().filter_map(|it| number(&it["bufferView"])).collect();
    for mut accessor in take(json, "accessors") {
        let view = number(&accessor["bufferView"]).filter(|view| shared.contains(view));
        if let Some(own) = view.and_then(|view| own_view(&accessor, &json["bufferViews"][view])) {
            accessor["bufferView"] = json!(push(json, "bufferViews", own));
            accessor["byteOffset"] = json!(0);
        }
        push(json, "accessors", accessor);
    }
}

/// `None` unless the accessor's bytes are one plain stretch.
fn own_view(accessor: &Value, view: &Value) -> Option<Value> {
    let kinds = [("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT4", 16)];
    let (_, width) = kinds.into_iter().find(|(kind, _)| accessor["type"] == *kind)?;
    // Bytes, then shorts, then integers and floats.
    let size = width
        * [1, 1, 2, 2, 4, 4, 4].get(number(&accessor["componentType"])?.checked_sub(5120)?)?;
    let offset = |entry: &Value| number(&entry["byteOffset"]).unwrap_or(0);
    let mut own = view.as_object().filter(|view| !view.contains_key("extensions"))?.clone();
    if number(&view["byteStride"]).is_some_and(|stride| stride != size) {
        return None;
    }
    own.insert("byteOffset".into(), json!(offset(view).checked_add(offset(accessor))?));
    own.insert("byteLength".into(), json!(number(&accessor["count"])?.checked_mul(size)?));
    Some(own.into())
}

fn move_view(view: &mut Value, container: &Container, binary: &mut Binary) -> Result<()> {
    // Meshopt keeps its data in a stretch of its own, and the view's buffer may then be empty.
    for packed in members(view.get_mut("extensions")).filter(|it| it.get("buffer").is_some()) {
        let bytes = stretch(packed, container)?;
        binary.place(packed, bytes);
    }
    let buffer = number(&view["buffer"]).map_or(&Value::Null, |at| &container.json["buffers"][at]);
    let mut extensions = buffer["extensions"].as_object().into_iter().flatten();
    if buffer["uri"].is_null() && extensions.any(|(_, extension)| extension["fallback"] == true) {
        let known = binary.placeholders.iter().position(|known| known == buffer);
        view["buffer"] = json!(1 + known.unwrap_or(binary.placeholders.len()));
        binary.placeholders.extend(known.is_none().then(|| buffer.clone()));
    } else {
        let bytes = stretch(view, container)?;
        binary.place(view, bytes);
    }
    Ok(())
}

fn stretch<'a>(view: &Value, container: &'a Container) -> Result<&'a [u8]> {
    let outside = || invalid("a buffer view lies outside its buffer");
    let buffer = container.buffer(number(&view["buffer"]).ok_or_else(outside)?)?;
    let rest = buffer.get(number(&view["byteOffset"]).unwrap_or(0)..);
    rest.and_then(|rest| rest.get(..number(&view["byteLength"])?)).ok_or_else(outside)
}

fn media_type(image: &[u8]) -> Option<&'static str> {
    match image {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'R', b'I', b'F', b'F', ..] => Some("image/webp"),
        [0xab, b'K', b'T', b'X', ..] => Some("image/ktx2"),
        _ => None,
    }
}
