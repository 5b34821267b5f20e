//! The JSON and the buffers of a `.gltf` or GLB file, with nothing left out.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use gltf::Glb;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::base::{Code, Error, Result};
use crate::formats::Context;

/// Magic, version and length.
const GLB_HEADER: usize = 12;

pub(crate) struct Container {
    /// An object, of version 2.
    pub(crate) json: Value,
    /// One for each entry of `buffers`. An unreadable one may hold only meshes, so its error is
    /// deferred until it is used.
    pub(crate) buffers: Vec<Result<Vec<u8>>>,
}

impl Container {
    /// Tells GLB from JSON by content.
    pub(crate) fn parse(bytes: &[u8], context: &Context) -> Result<Self> {
        let glb = bytes.starts_with(b"glTF").then(|| split(bytes)).transpose()?;
        let json = parse_json(glb.as_ref().map_or(bytes, |glb| &glb.json))?;
        let mut chunk = glb.and_then(|glb| glb.bin);

        let (mut buffers, mut total) = (Vec::new(), 0);
        for (index, buffer) in json["buffers"].as_array().into_iter().flatten().enumerate() {
            let bytes = match buffer["uri"].as_str() {
                Some(uri) => fetch(uri, context),
                None => (chunk.take().map(Vec::from))
                    .ok_or_else(|| invalid(format!("buffers[{index}] has no data"))),
            };
            total += bytes.as_ref().map_or(0, |bytes| bytes.len() as u64);
            context.limits.check_file(total)?;
            buffers.push(bytes);
        }
        Ok(Self { json, buffers })
    }

    pub(crate) fn buffer(&self, index: usize) -> Result<&[u8]> {
        let buffer = self.buffers.get(index).ok_or_else(|| missing("buffers", index))?;
        buffer.as_deref().map_err(Error::clone)
    }

    /// The entries of a top-level array.
    pub(super) fn list(&self, key: &str) -> &[Value] {
        self.json[key].as_array().map_or(&[], Vec::as_slice)
    }

    /// One entry of a top-level array. Only what is asked for is checked, so a fault in a mesh or
    /// a material does not keep the motion from being read.
    pub(super) fn entry<T: DeserializeOwned>(&self, key: &str, index: usize) -> Result<T> {
        let value = self.list(key).get(index).ok_or_else(|| missing(key, index))?;
        typed(value, || format!("{key}[{index}]"))
    }
}

pub(super) fn typed<T: DeserializeOwned>(value: &Value, place: impl Fn() -> String) -> Result<T> {
    T::deserialize(value).map_err(|cause| invalid(format!("{}: {cause}", place())))
}

pub(super) fn invalid(fault: impl std::fmt::Display) -> Error {
    Error::new(Code::GltfInvalid, format!("{fault}; export the file again"))
}

pub(super) fn missing(key: &str, index: usize) -> Error {
    invalid(format!("{key}[{index}] is referred to, but does not exist"))
}

fn split(bytes: &[u8]) -> Result<Glb<'_>> {
    let damaged = |fault: String| {
        Error::new(
            Code::GltfDamaged,
            format!("the GLB is damaged: {fault}; copy or export it again"),
        )
    };
    let word = |at: usize| {
        let word = bytes.get(at..).and_then(<[u8]>::first_chunk);
        word.map(|word| u32::from_le_bytes(*word) as usize)
            .ok_or_else(|| damaged("it ends inside its header".into()))
    };
    let (version, length) = (word(4)?, word(8)?);
    if version != 2 {
        return Err(other_version(version));
    }
    // The crate subtracts the header's size from the length unchecked.
    if !(GLB_HEADER..=bytes.len()).contains(&length) {
        return Err(damaged(format!("it has {} bytes, but declares {length}", bytes.len())));
    }
    Glb::from_slice(&bytes[..length]).map_err(|cause| damaged(cause.to_string()))
}

fn parse_json(text: &[u8]) -> Result<Value> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    // Some writers pad the chunk with zeros, not spaces.
    let end = text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    let json: Value = serde_json::from_slice(&text[..end]).map_err(|cause| {
        let message = format!("this is not valid JSON: {cause}; copy or export it again");
        Error::new(Code::GltfDamaged, message)
    })?;
    let version = match &json["asset"]["version"] {
        Value::String(version) => version.clone(),
        Value::Number(version) => version.to_string(),
        // glTF 1 keys its nodes by name, and need not state a version.
        _ if json["nodes"].is_object() => "1".into(),
        _ => return Err(invalid("there is no `asset.version`, so this is not glTF")),
    };
    if version.split('.').next() == Some("2") { Ok(json) } else { Err(other_version(version)) }
}

fn other_version(version: impl std::fmt::Display) -> Error {
    let message = format!("this is glTF {version}, and only glTF 2 is read; convert it to glTF 2");
    Error::new(Code::GltfVersion, message)
}

pub(super) fn fetch(uri: &str, context: &Context) -> Result<Vec<u8>> {
    if let Some(data) = uri.strip_prefix("data:") {
        let (kind, data) = data.split_once(',').unwrap_or((data, ""));
        let data = percent_decoded(data);
        if !kind.ends_with(";base64") {
            return Ok(data);
        }
        let end = data.iter().rposition(|&byte| byte != b'=').map_or(0, |last| last + 1);
        return (STANDARD_NO_PAD.decode(&data[..end]))
            .map_err(|cause| invalid(format!("a `data:` buffer is not base64: {cause}")));
    }
    let decoded = String::from_utf8_lossy(&percent_decoded(uri)).into_owned();
    // Some exporters write a name with `%` in it as it is.
    for path in std::iter::once(&*decoded).chain((decoded != uri).then_some(uri)) {
        if let Some(file) = context.side_files.beside(&below_folder(path)?)? {
            return Ok(file.bytes);
        }
    }
    let message = format!("its buffer {decoded:?} is not there; copy it with the file");
    Err(Error::new(Code::GltfMissingBuffer, message))
}

/// `path` with `/` between its parts, unless it could lead out of the folder or to a network.
fn below_folder(path: &str) -> Result<String> {
    let parts: Vec<_> = path.split(['/', '\\']).filter(|&part| part != ".").collect();
    if parts.first().is_none_or(|first| first.is_empty())
        || parts.iter().any(|&part| part == ".." || part.contains(':'))
    {
        let message = format!(
            "its buffer {path:?} is not in the file's own folder, so it is not read; move it there \
             and correct `uri`, or export as GLB"
        );
        return Err(Error::new(Code::GltfOutsideBuffer, message));
    }
    Ok(parts.join("/"))
}

fn percent_decoded(text: &str) -> Vec<u8> {
    let mut pieces = text.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let digits = piece.get(..2).filter(|digits| !digits.starts_with('+'));
        let byte = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.push(byte.unwrap_or(b'%'));
        bytes.extend(&piece.as_bytes()[if byte.is_some() { 2 } else { 0 }..]);
    }
    bytes
}
