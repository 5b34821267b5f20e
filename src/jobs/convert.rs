//! Single files: reading, writing, and one format to another.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::library::{GlbWriter, only_for_glb};
use crate::base::{Checksum, Note, Result};
use crate::formats::gltf::write::Keying;
use crate::formats::{Format, Written, stem};
use crate::motion::{Clip, Limits, Overrides};
use crate::output::{InputFiles, Policy, Replace, save_side_file};
use crate::source::Input;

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
    let written = encode(clip, Format::writable(&path.display().to_string())?, path)?;
    write(written, path, Policy::new(Replace::if_told(options.overwrite)))
}

fn encode(clip: &Clip, format: &Format, path: &Path) -> Result<Written> {
    format.write(clip).map_err(|error| error.in_file(path.display()))
}

fn write(mut written: Written, path: &Path, policy: Policy) -> Result<Vec<Note>> {
    policy.save(path, &written.bytes)?;
    for side_file in &written.side_files {
        written.notes.extend(save_side_file(path, side_file)?);
    }
    Ok(written.notes)
}

#[derive(Serialize)]
pub(crate) struct Conversion {
    pub(crate) files: Vec<Converted>,
}

#[derive(Serialize)]
pub(crate) struct Converted {
    pub(crate) clip_id: String,
    pub(crate) path: PathBuf,
    /// Its name in a GLB.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) animation: Option<String>,
    pub(crate) frames: usize,
    pub(crate) notes: Vec<Note>,
}

pub(crate) struct ConvertOptions {
    /// At least one.
    pub(crate) inputs: Vec<Motion>,
    pub(crate) output: PathBuf,
    /// For every input, but not for the model.
    pub(crate) overrides: Overrides,
    pub(crate) model: Option<PathBuf>,
    pub(crate) keying: Keying,
    /// Replaces files that hold something else, but never an input.
    pub(crate) overwrite: bool,
}

pub(crate) enum Motion {
    File(PathBuf),
    #[cfg(feature = "python")]
    Clip(Box<Clip>),
}

impl Motion {
    fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            #[cfg(feature = "python")]
            Self::Clip(_) => None,
        }
    }

    fn clips(&self, overrides: &Overrides) -> Result<Vec<Clip>> {
        match self {
            Self::File(path) => Input::file(path).load(overrides, &Limits::default()),
            #[cfg(feature = "python")]
            Self::Clip(clip) => Ok(vec![Clip::clone(clip)]),
        }
    }
}

/// A GLB takes all the clips. In another format, the clips of the one input get a file each, with
/// `_1`, `_2` and so on before the extension if there are several.
pub(crate) fn convert(options: &ConvertOptions) -> Result<Vec<Converted>> {
    let ConvertOptions { inputs, output, overrides, model, keying, overwrite } = options;
    let format = Format::writable(&output.display().to_string())?;
    let others = [model, &overrides.body_model, &overrides.skeleton]
        .into_iter()
        .filter_map(Option::as_deref);
    let being_read: InputFiles = inputs.iter().filter_map(Motion::path).chain(others).collect();
    let policy = Policy::new(Replace::if_told(*overwrite)).sparing(&being_read);
    let converted = |clip: &Clip, path, animation, notes| Converted {
        clip_id: clip.id.clone(),
        path,
        animation,
        frames: clip.frames(),
        notes: [clip.notes.clone(), notes].concat(),
    };
    let Some(mut writer) = GlbWriter::new(format, keying)? else {
        let ([input], None) = (&inputs[..], model) else { return Err(only_for_glb(format)) };
        let clips = input.clips(overrides)?;
        let paths = match clips.len() {
            1 => vec![output.clone()],
            count => (1..=count).map(|number| numbered(output, format, number)).collect(),
        };
        // No file is written unless all may be.
        let mut files = Vec::new();
        for (clip, path) in clips.iter().zip(paths) {
            let written = encode(clip, format, &path)?;
            policy.check(&path, Some(Checksum::of(&written.bytes)))?;
            files.push((clip, path, written));
        }
        let convert_one = |(clip, path, written): (&Clip, PathBuf, Written)| {
            let notes = write(written, &path, policy)?;
            Ok(converted(clip, path, None, notes))
        };
        return files.into_iter().map(convert_one).collect();
    };
    policy.check_before_work(output)?;
    model.as_ref().map(|path| writer.read_model(path, &Overrides::default())).transpose()?;
    let mut clips = Vec::new();
    for input in inputs {
        clips.extend(input.clips(overrides)?);
    }
    let written = writer.save(&mut clips, output, policy)?;
    let entry = |(clip, (name, notes))| converted(clip, output.clone(), Some(name), notes);
    Ok(clips.iter().zip(written).map(entry).collect())
}

fn numbered(path: &Path, format: &Format, number: usize) -> PathBuf {
    let mut name = stem(path).file_name().unwrap_or_default().to_owned();
    name.push(format!("_{number}.{}", format.extension));
    path.with_file_name(name)
}
