//! What a result may replace, where the user names the file.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use crate::motion::{Error, Result};

/// Refuses to write over a file that is being read.
pub(super) fn check_not_input<'a>(
    outputs: &[impl AsRef<Path>],
    inputs: impl Iterator<Item = &'a Path>,
) -> Result<()> {
    let inputs: HashSet<_> = inputs.filter_map(|path| path.canonicalize().ok()).collect();
    match outputs.iter().map(AsRef::as_ref).find(|path| inputs.contains(&real(path))) {
        Some(path) => {
            let message = "this is an input, which would be lost; choose another name";
            Err(Error::new("output.is_input", message).in_file(path.display()))
        }
        None => Ok(()),
    }
}

/// Refuses to write over anything but an empty file, or one that `is_own` knows as posemill's.
pub(super) fn check_own(path: &Path, is_own: impl FnOnce(File) -> io::Result<bool>) -> Result<()> {
    let place = real(path);
    let Ok(found) = place.metadata() else { return Ok(()) };
    let look = || Ok(found.is_file() && (found.len() == 0 || is_own(File::open(&place)?)?));
    let may_go = look().map_err(|cause: io::Error| Error::reading(path, &cause))?;
    if may_go { Ok(()) } else { Err(foreign(path)) }
}

/// A character is easily named by mistake.
pub(super) fn check_own_glb(path: &Path) -> Result<()> {
    check_own(path, crate::formats::gltf::write::is_own)
}

/// Pages and strips name their maker near their start.
pub(super) fn check_own_page(path: &Path) -> Result<()> {
    const HEAD_BYTES: u64 = 1024;
    const SIGNATURES: [&str; 2] =
        [r#"name="generator" content="posemill"#, "<desc>Made by posemill"];
    check_own(path, |file| {
        let mut head = Vec::new();
        file.take(HEAD_BYTES).read_to_end(&mut head)?;
        Ok(SIGNATURES.iter().any(|signature| String::from_utf8_lossy(&head).contains(signature)))
    })
}

pub(super) fn foreign(path: &Path) -> Error {
    let message = "posemill did not write this, and will not replace it; choose another name";
    Error::new("output.foreign_file", message).in_file(path.display())
}

/// Where `path` will lead once its folders are made: `new/../a.glb` is `a.glb`. It is absolute, and
/// has no links.
pub(super) fn real(path: &Path) -> PathBuf {
    let Ok(absolute) = std::path::absolute(Path::new(".").join(path)) else {
        return path.to_owned();
    };
    let mut real = PathBuf::new();
    for part in absolute.components() {
        if part == Component::ParentDir {
            real.pop();
        } else {
            real.push(part);
            real = real.canonicalize().unwrap_or(real);
        }
    }
    real
}
