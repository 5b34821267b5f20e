//! Any stage on one clip. Nothing here knows a stage by name, so a new one needs no binding.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use pyo3::prelude::*;
use serde_json::{Map, Value, json};

use super::clip::NativeClip;
use super::values::{table, to_python};
use crate::base::{Code, Error, Result};
use crate::formats::SideFile;
use crate::motion::{Clip, Limits, Overrides};
use crate::pipeline::single;
use crate::robot::{Corrections, Robot};
use crate::source::StageFiles;
use crate::stages::{Files, OPS};

/// Files from the working folder, and clips that stand in for some.
struct FilesAndClips<'a> {
    files: StageFiles<'a>,
    clips: &'a BTreeMap<PathBuf, Py<NativeClip>>,
}

impl Files for FilesAndClips<'_> {
    fn bytes(&self, path: &Path) -> Result<SideFile> {
        self.files.bytes(path)
    }

    fn robot(&self, path: &Path, corrections: &Corrections) -> Result<Robot> {
        self.files.robot(path, corrections)
    }

    fn rig(&self, path: &Path, overrides: &Overrides) -> Result<Clip> {
        match self.clips.get(path) {
            None => self.files.rig(path, overrides),
            Some(rig) if *overrides == Overrides::default() => Ok(rig.get().clip.clone()),
            Some(_) => {
                let message = "a Clip's unit and up axis are settled; state them when you load it";
                Err(Error::new(Code::SettingsBadValue, message))
            }
        }
    }
}

/// `stage` is a `[[stage]]` table, and `clips` has the clips that it names in place of files.
#[pyfunction]
fn apply(
    py: Python<'_>,
    clip: Py<NativeClip>,
    stage: &Bound<'_, PyAny>,
    clips: BTreeMap<PathBuf, Py<NativeClip>>,
) -> PyResult<Vec<NativeClip>> {
    let stage = table(stage)?;
    let work = move || -> Result<Vec<NativeClip>> {
        let (limits, source) = (Limits::default(), clip.get());
        let files = FilesAndClips { files: StageFiles::new(Path::new(""), &limits), clips: &clips };
        let mut present = source.present.clone();
        let results = single::apply(source.clip.clone(), stage, &files, &mut present)?;
        Ok(results.into_iter().map(|clip| NativeClip { clip, present: present.clone() }).collect())
    };
    Ok(py.detach(work)?)
}

#[pyfunction]
fn stages(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
    let defaults = OPS.iter().map(|op| {
        let (_, options) = (op.build)(json!({})).expect("every option has a default");
        (op.name.to_owned(), options)
    });
    to_python(py, &defaults.collect::<Map<String, Value>>())
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(apply, module)?)?;
    module.add_function(wrap_pyfunction!(stages, module)?)
}
