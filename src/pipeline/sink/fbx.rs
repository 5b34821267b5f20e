//! `[output.fbx]`, and the nodes that FBX files are written on.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::{Checksum, Code, Error, Result};
use crate::formats::Format;
use crate::formats::fbx::write::{EXTENSION, Model, library};
use crate::formats::gltf::write::Library;
use crate::motion::{Clip, Hierarchy, Limits, Overrides};
use crate::source::Input;

pub(super) const FBX_KEY: &str = "output.fbx";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct FbxOptions {
    /// The character whose nodes the clips are on.
    pub(crate) model: Option<PathBuf>,
    /// The name of one file with a take for each clip.
    pub(crate) library: Option<String>,
}

impl FbxOptions {
    pub(in crate::pipeline) fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

pub(super) struct FbxWriter {
    model: Option<Model>,
    /// That of the rig of `retarget`. Clips that are read back from a dataset have lost it.
    rig: Option<Hierarchy>,
}

impl FbxWriter {
    pub(super) fn new(
        model: Option<&Path>,
        overrides: &Overrides,
        rig: Option<&Clip>,
    ) -> Result<Self> {
        let read = |path: &Path| {
            let input = Input::file(path);
            let is_fbx = Format::of(&input.source).is_some_and(|own| own.extension == EXTENSION);
            let model = if is_fbx {
                input.parse(overrides, &Limits::default(), |_, bytes, context| {
                    Model::read(&input.source, bytes, context)
                })
            } else {
                Err(Error::new(Code::FileUnknownFormat, "the model of an FBX must be a .fbx file"))
            };
            model.map_err(|error| error.in_file(&input.source))
        };
        let rig = rig.and_then(|rig| rig.hierarchy.clone());
        Ok(Self { model: model.map(read).transpose()?, rig })
    }

    /// Of the model, for telling whether a result is stale.
    pub(super) fn checksum(&self) -> Option<Checksum> {
        self.model.as_ref().map(|model| Checksum::of_value(&model.hierarchies))
    }

    pub(super) fn write(&self, clips: &[Clip]) -> Result<Library> {
        library(clips, self.model.as_ref(), self.rig.as_ref())
    }
}
