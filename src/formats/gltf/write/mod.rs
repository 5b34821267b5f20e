//! Writing GLB: clips as animations of their own skeleton, or of a model's.

mod binary;
mod bones;
mod keys;
mod mask;
mod model;
mod names;
mod pack;
mod repack;
mod solve;
mod vrma;

use serde::{Deserialize, Serialize};

pub(crate) use mask::Masks;
pub(crate) use model::Model;
pub(crate) use names::clip_names;
pub(crate) use pack::replace_animations;
pub(in crate::formats) use vrma::write as vrma;

use crate::base::{Note, Result};
use crate::formats::Written;
use crate::motion::Clip;

/// What a file holds beside its animations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Contents {
    /// `.glb`: a model's meshes, or else bones to look at.
    Character,
    /// `.anim.glb`.
    Bones,
}

impl Contents {
    /// `None` for a format that is not GLB.
    pub(crate) fn of(extension: &str) -> Option<Self> {
        match extension {
            "glb" => Some(Self::Character),
            "anim.glb" => Some(Self::Bones),
            _ => None,
        }
    }
}

/// How clips are keyed. The fields are the flags of the commands and the keywords of Python.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Keying {
    /// Keys a second, in place of each clip's own rate.
    pub(crate) rate: Option<f64>,
    pub(crate) drop_static: bool,
    pub(crate) mask: Masks,
    /// Whether to detect contacts. Those that a clip has are written in any case.
    pub(crate) events: bool,
}

pub(crate) struct Library {
    pub(crate) bytes: Vec<u8>,
    /// For each clip, the name of its animation and what was changed.
    pub(crate) clips: Vec<(String, Vec<Note>)>,
}

impl Model {
    /// The model with an animation for each clip, at the clip's rate and with its contacts.
    pub(crate) fn animated(&self, clips: &[Clip], keying: &Keying) -> Result<Library> {
        let names = clip_names(clips.iter().map(Clip::id));
        let animations = clips
            .iter()
            .zip(&names)
            .map(|(clip, (name, _))| keys::animation(name, clip, self.tracks(clip)?, keying));
        let animations = animations.collect::<Result<Vec<_>>>()?;
        let bytes = pack::pack(self.json.clone(), self.binary.clone(), &animations)?;
        Ok(Library { bytes, clips: names })
    }
}

impl From<Library> for Written {
    fn from(Library { bytes, clips }: Library) -> Self {
        let notes = clips.into_iter().flat_map(|(_, notes)| notes).collect();
        Self { bytes, side_files: Vec::new(), notes }
    }
}

pub(in crate::formats) fn character(clip: &Clip) -> Result<Written> {
    alone(clip, Contents::Character)
}

pub(in crate::formats) fn bones(clip: &Clip) -> Result<Written> {
    alone(clip, Contents::Bones)
}

fn alone(clip: &Clip, contents: Contents) -> Result<Written> {
    let clips = std::slice::from_ref(clip);
    Model::of_clip(clip, contents)?.animated(clips, &Keying::default()).map(Written::from)
}
