//! Single files: reading, writing, and one format to another.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::guards::{check_not_input, check_own_glb, real};
use super::library::{GlbWriter, only_for_glb};
use crate::formats::gltf::write::{Contents, Keying};
use crate::formats::{Format, stem};
use crate::motion::{Clip, Error, Limits, Note, Overrides, Result};
use crate::pipeline::{Input, write_atomically};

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
/// The file is either whole or left as it was. A GLB that another tool wrote is not replaced.
pub fn save(clip: &Clip, path: impl AsRef<Path>) -> Result<Vec<Note>> {
    let path = path.as_ref();
    let name = path.display().to_string();
    let format = Format::writable(&name)?;
    Contents::of(format.extension).map(|_| check_own_glb(path)).transpose()?;
    let mut written = format.write(clip).map_err(|error| error.in_file(&name))?;
    write_atomically(path, &written.bytes)?;
    for side_file in written.side_files {
        let side_path = path.with_file_name(&side_file.name);
        if !side_path.exists() {
            write_atomically(&side_path, &side_file.bytes)?;
        } else if std::fs::read(&side_path).ok() != Some(side_file.bytes) {
            let message = format!(
                "{} differs from this clip's and was left as it is; posemill does not need it",
                side_path.display()
            );
            written.notes.push(Note::new("output.side_file_kept", message));
        }
    }
    Ok(written.notes)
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
    let ConvertOptions { inputs, output, overrides, model, keying } = options;
    let format = Format::writable(&output.display().to_string())?;
    let others = [model, &overrides.body_model].into_iter().filter_map(Option::as_deref);
    let being_read = inputs.iter().filter_map(Motion::path).chain(others);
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
        check_not_input(&paths, being_read)?;
        for (clip, path) in clips.iter().zip(&paths).filter(|(_, path)| *path != output) {
            check_nothing_lost(path, clip, format)?;
        }
        let convert_one = |(clip, path): (&Clip, PathBuf)| {
            let notes = save(clip, &path)?;
            Ok(converted(clip, path, None, notes))
        };
        return clips.iter().zip(paths).map(convert_one).collect();
    };
    check_not_input(&[output], being_read)?;
    model.as_ref().map(|path| writer.read_model(path, &Overrides::default())).transpose()?;
    let mut clips = Vec::new();
    for input in inputs {
        clips.extend(input.clips(overrides)?);
    }
    let written = writer.save(&mut clips, output)?;
    let entry = |(clip, (name, notes))| converted(clip, output.clone(), Some(name), notes);
    Ok(clips.iter().zip(written).map(entry).collect())
}

fn numbered(path: &Path, format: &Format, number: usize) -> PathBuf {
    let mut name = stem(path).file_name().unwrap_or_default().to_owned();
    name.push(format!("_{number}.{}", format.extension));
    path.with_file_name(name)
}

/// For a name that the user did not give, and so may not know to be taken.
fn check_nothing_lost(path: &Path, clip: &Clip, format: &Format) -> Result<()> {
    let place = real(path);
    let is_same = || {
        format.write(clip).is_ok_and(|new| std::fs::read(&place).is_ok_and(|old| old == new.bytes))
    };
    if !place.exists() || is_same() {
        return Ok(());
    }
    let message = "the input has several clips, and this file has the name that one would get; \
                   move it, or choose another name";
    Err(Error::new("output.foreign_file", message).in_file(path.display()))
}
