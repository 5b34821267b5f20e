//! Writing binary FBX: a skeleton, its bind pose, and a take for each clip.

mod curves;
mod document;
mod objects;
mod own_rig;
mod records;
mod transform;

use std::slice;
use std::sync::Arc;

use super::read;
use crate::base::{Code, Error, Note, Result};
use crate::formats::gltf::write::{Library, clip_names};
use crate::formats::{Context, Written};
use crate::motion::{Clip, Hierarchy};
use curves::{Rig, Take};

pub(crate) const EXTENSION: &str = "fbx";

/// A user's character: the nodes of each skeleton in its file.
pub(crate) struct Model {
    name: String,
    /// At least one.
    pub(crate) hierarchies: Vec<Hierarchy>,
}

impl Model {
    /// The context's unit and up axis say how the file was taken as a rig, if not as it states.
    pub(crate) fn read(name: &str, bytes: &[u8], context: &Context) -> Result<Self> {
        let mut hierarchies: Vec<Hierarchy> = Vec::new();
        for clip in read(bytes, context)? {
            let unit = context.overrides.unit.or(clip.unit);
            let up = context.overrides.up.or(clip.up).unwrap_or_default();
            let is_new = |own: &Hierarchy| {
                hierarchies.iter().all(|known| !Arc::ptr_eq(&known.nodes, &own.nodes))
            };
            let own = clip.hierarchy.filter(is_new);
            hierarchies.extend(own.map(|own| Hierarchy {
                unit: unit.unwrap_or(own.unit),
                up,
                ..own
            }));
        }
        Ok(Self { name: name.to_owned(), hierarchies })
    }

    /// The skeleton that has the clip's root, or else the largest.
    fn rig_of(&self, clip: &Clip) -> Result<Rig> {
        let root = &clip.skeleton()[0].name;
        let has_root = |own: &&Hierarchy| own.nodes.iter().any(|node| node.name == *root);
        let hierarchy = self.hierarchies.iter().find(has_root).unwrap_or(&self.hierarchies[0]);
        Rig::new(hierarchy.clone(), &self.name)
    }
}

/// A take for each of at least one clip. Without a model, the first clip gives the nodes;
/// `its_rig` stands in for the hierarchy that it may have lost.
pub(crate) fn library(
    clips: &[Clip],
    model: Option<&Model>,
    its_rig: Option<&Hierarchy>,
) -> Result<Library> {
    let mut names = clip_names(clips.iter().map(Clip::id));
    let rig = match model {
        Some(model) => model.rig_of(&clips[0])?,
        None => rig_of(&clips[0], its_rig, &mut names[0].1)?,
    };
    let mut takes = Vec::new();
    for (index, (clip, (name, _))) in clips.iter().zip(&names).enumerate() {
        let gave_rig = index == 0 && model.is_none();
        if !gave_rig {
            rig.check_bones(clip)?;
        }
        takes.push(Take::new(name, clip, &rig)?);
    }
    let bytes = document::write(&rig.hierarchy, &takes).map_err(|cause| {
        let message = format!("this FBX holds at most 4 GB; write fewer clips to each ({cause})");
        Error::new(Code::FbxTooLarge, message)
    })?;
    Ok(Library { bytes, clips: names })
}

pub(in crate::formats) fn alone(clip: &Clip) -> Result<Written> {
    library(slice::from_ref(clip), None, None).map(Written::from)
}

/// The FBX nodes that the clip came with, if it is still on them, or else a node for each joint.
fn rig_of(clip: &Clip, its_rig: Option<&Hierarchy>, notes: &mut Vec<Note>) -> Result<Rig> {
    if let Some(hierarchy) = clip.hierarchy.as_ref().or(its_rig) {
        let rig = Rig::new(hierarchy.clone(), clip.id())?;
        if rig.bones_of(clip).is_ok() {
            return Ok(rig);
        }
        let message =
            "its joints no longer hang as in its FBX rig, so it has a skeleton of its own";
        notes.push(Note::new(Code::FbxOwnSkeleton, message));
    }
    Rig::new(own_rig::of(clip), clip.id())
}
