//! NumPy's npz archives. The container says nothing of motion, so each layout of keys is a module.

pub(crate) mod archive;
mod fit;
mod metadata;
mod reading;
mod sequence;
mod skeleton_json;
#[cfg(test)]
mod tests;
mod write;

use archive::Archive;
pub(super) use write::write;

use super::Context;
use crate::motion::{Error, RawClip, Result};

/// Every layout, in the order that they are tried. Adding one is a module and a line here.
const LAYOUTS: &[Layout] = &[sequence::LAYOUT];

struct Layout {
    /// Its name and keys, for someone whose file has others.
    summary: &'static str,
    /// Whether the file is meant to be in this layout, even if something is missing.
    claims: fn(&Archive) -> bool,
    read: fn(&Archive, &Context) -> Result<RawClip>,
}

pub(super) fn read(bytes: &[u8], context: &Context) -> Result<Vec<RawClip>> {
    let archive = Archive::open(bytes, context.limits)?;
    let Some(layout) = LAYOUTS.iter().find(|layout| (layout.claims)(&archive)) else {
        let known: Vec<_> = LAYOUTS.iter().map(|layout| layout.summary).collect();
        let message = format!(
            "this npz holds {}, which is no known layout of motion; save it as {}",
            archive.contents(),
            known.join(" or ")
        );
        return Err(Error::new("npz.unknown_layout", message));
    };
    Ok(vec![(layout.read)(&archive, context)?])
}
