//! Reading and writing single files, and `convert`: a recipe of no stages.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::base::{Code, Error, Monitor, Note, Result};
use crate::dataset::{CountsByCode, Rejected};
use crate::formats::Format;
use crate::formats::gltf::write::Keying;
use crate::formats::npz::vectors::Layout;
use crate::motion::{Clip, Limits, Overrides};
use crate::output::{Policy, Replace, save_side_file};
use crate::pipeline::{
    self, ClipFile, FbxOptions, GlbOptions, Output, Recipe, Schedule, Sink, StageSpec,
};
use crate::source::{Input, Spec};
use crate::stages::Resample;

/// Reads every clip of a motion file, in the format that its extension names.
///
/// ```
/// let clips = posemill::load_all("data/samples/studio/walk1_subject1.bvh")?;
/// assert_eq!(clips[0].positions().dim(), (clips[0].frames(), 22, 3));
/// # Ok::<(), posemill::Error>(())
/// ```
pub fn load_all(path: impl AsRef<Path>) -> Result<Vec<Clip>> {
    Input::file(path.as_ref()).load(&Overrides::default(), &Limits::default())
}

/// Writes a clip in the format that the extension names, and says what the format could not keep.
///
/// The file is either whole or left as it was. One that holds anything else is not replaced: that
/// is the error `output.exists`, and [`save_with`] can overwrite it.
pub fn save(clip: &Clip, path: impl AsRef<Path>) -> Result<Vec<Note>> {
    save_with(clip, path, &SaveOptions::default())
}

/// How [`save_with`] writes. The default is as [`save`] does.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SaveOptions {
    /// Replaces a file that holds something else.
    pub overwrite: bool,
}

/// As [`save`], with options.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("walk.bvh");
/// std::fs::write(&path, "an earlier take").unwrap();
/// let clips = posemill::load_all("data/samples/studio/walk1_subject1.bvh")?;
/// assert_eq!(posemill::save(&clips[0], &path).unwrap_err().code(), "output.exists");
///
/// let mut options = posemill::SaveOptions::default();
/// options.overwrite = true;
/// posemill::save_with(&clips[0], &path, &options)?;
/// # Ok::<(), posemill::Error>(())
/// ```
pub fn save_with(clip: &Clip, path: impl AsRef<Path>, options: &SaveOptions) -> Result<Vec<Note>> {
    let path = path.as_ref();
    let format = Format::writable(&path.display().to_string())?;
    let mut written = format.write(clip).map_err(|error| error.in_file(path.display()))?;
    Policy::new(Replace::if_told(options.overwrite)).save(path, &written.bytes)?;
    for side_file in &written.side_files {
        written.notes.extend(save_side_file(path, side_file)?);
    }
    Ok(written.notes)
}

#[derive(Serialize)]
pub(crate) struct Converted {
    pub(crate) clip_id: String,
    pub(crate) path: PathBuf,
    /// Its name in a GLB or FBX.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) animation: Option<String>,
    pub(crate) frames: u64,
    pub(crate) notes: Vec<Note>,
}

#[derive(Serialize)]
pub(crate) struct Conversion {
    pub(crate) files: Vec<Converted>,
    /// Only a folder is written in spite of these.
    pub(crate) rejected: Vec<Rejected>,
    pub(crate) refused: CountsByCode,
    #[serde(serialize_with = "Note::messages")]
    pub(crate) warnings: Vec<Note>,
}

pub(crate) struct ConvertOptions {
    /// At least one.
    pub(crate) inputs: Vec<Spec>,
    pub(crate) output: PathBuf,
    /// The extension of a file for each clip. Without one, `output` is the file to write.
    pub(crate) format: Option<String>,
    /// Writes feature vectors as npy. An `output` of another name is then a folder.
    pub(crate) layout: Option<Layout>,
    /// For every input, but not for the model.
    pub(crate) overrides: Overrides,
    pub(crate) model: Option<PathBuf>,
    pub(crate) keying: Keying,
    /// Replaces a named file that holds something else, but never an input.
    pub(crate) overwrite: bool,
    pub(crate) jobs: Option<NonZeroUsize>,
}

pub(crate) fn convert(options: ConvertOptions, monitor: &dyn Monitor) -> Result<Conversion> {
    let ConvertOptions {
        inputs,
        output: path,
        format,
        layout,
        overrides,
        model,
        keying,
        overwrite,
        jobs,
    } = options;
    let is_folder = format.is_some() || layout.is_some() && path.extension().is_none();
    let sink = if is_folder { Sink::Folder } else { Sink::File { all_or_nothing: true } };
    if sink == Sink::Folder && inputs.iter().any(|input| matches!(input, Spec::Clip(_))) {
        let message =
            "a folder's files are named after their inputs' files; save each clip by itself";
        return Err(Error::new(Code::SettingsBadValue, message));
    }
    let (stages, output) = match layout {
        Some(layout) => {
            let extension = format
                .as_deref()
                .map(|own| own.trim_start_matches('.').as_ref())
                .or(path.extension());
            if extension.is_some_and(|own| !own.eq_ignore_ascii_case("npy"))
                || keying.rate.is_some()
            {
                let message = "a layout is written as .npy, at a rate of its own";
                return Err(Error::new(Code::SettingsBadValue, message));
            }
            let glb = GlbOptions::new(model, keying);
            (
                Vec::new(),
                Output {
                    path: path.clone(),
                    layouts: vec![layout],
                    glb,
                    sink,
                    ..Output::default()
                },
            )
        }
        None => {
            let (rate, keying) =
                (keying.rate, without_staged_rate(keying, format_of(&path, format.as_deref())?));
            let resample = rate
                .filter(|_| keying.rate.is_none())
                .map(|fps| StageSpec::new("resample", &Resample::to(fps)));
            (
                Vec::from_iter(resample.transpose()?),
                file_output(&path, format.as_deref(), sink, GlbOptions::new(model, keying))?,
            )
        }
    };
    let recipe = Recipe::of_stages(inputs, &overrides, None, stages, output)?;

    let mut files = Vec::new();
    let mut add = |ClipFile { clip_id, path: name, animation, frames, notes, .. }| {
        let path = if sink == Sink::Folder { path.join(name) } else { path.with_file_name(name) };
        files.push(Converted { clip_id, path, animation, frames, notes });
    };
    let schedule = Schedule { jobs, force: overwrite, ..Schedule::default() };
    let outcome = pipeline::run_on(&recipe, schedule, monitor, None, &mut add)?;
    let (rejected, refused, warnings) =
        (outcome.rejected, outcome.contents.refused, outcome.warnings);
    Ok(Conversion { files, rejected, refused, warnings })
}

/// These formats get their rate from a `resample` stage, where a GLB is keyed at it.
pub(super) fn without_staged_rate(keying: Keying, format: &Format) -> Keying {
    let is_staged =
        matches!(format.extension, "csv" | "fbx" | "vrma") || format.extension.ends_with("npz");
    Keying { rate: keying.rate.filter(|_| !is_staged), ..keying }
}

/// The output of a command that writes motion files. Without `extension`, that of `path` decides.
pub(super) fn file_output(
    path: &Path,
    extension: Option<&str>,
    sink: Sink,
    mut glb: GlbOptions,
) -> Result<Output> {
    let clips = vec![format_of(path, extension)?.extension.to_owned()];
    let fbx = FbxOptions { model: glb.model.take_if(|_| clips[0] == "fbx"), library: None };
    Ok(Output { path: path.to_owned(), clips, glb, fbx, sink, ..Output::default() })
}

pub(super) fn format_of(path: &Path, extension: Option<&str>) -> Result<&'static Format> {
    Format::writable(&match extension {
        Some(extension) => format!(".{}", extension.trim_start_matches('.')),
        None => path.display().to_string(),
    })
}
