//! Single files: reading, writing, and one format to another.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::formats::Format;
use crate::motion::{Clip, Error, Limits, Note, Overrides, Result};
use crate::pipeline::{Input, write_atomically};

/// Reads every clip of a motion file, in the format that its extension names.
///
/// ```
/// let clips = posemill::load("data/samples/studio/walk1_subject1.bvh")?;
/// assert_eq!(clips[0].positions().dim(), (clips[0].frames(), 22, 3));
/// # Ok::<(), posemill::Error>(())
/// ```
pub fn load(path: impl AsRef<Path>) -> Result<Vec<Clip>> {
    Input::file(path.as_ref()).load(&Overrides::default(), &Limits::default())
}

/// Writes a clip in the format that the extension names, and says what the format could not keep.
///
/// The file is either whole or left as it was.
pub fn save(clip: &Clip, path: impl AsRef<Path>) -> Result<Vec<Note>> {
    let path = path.as_ref();
    let name = path.display().to_string();
    let mut written = Format::writable(&name)?.write(clip).map_err(|error| error.in_file(&name))?;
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
    pub(crate) frames: usize,
    pub(crate) notes: Vec<Note>,
}

/// A file with several clips gives a file each, with `_1`, `_2` and so on before the extension.
pub(crate) fn convert(
    input: &Path,
    output: &Path,
    overrides: &Overrides,
) -> Result<Vec<Converted>> {
    Format::writable(&output.display().to_string())?;
    let clips = Input::file(input).load(overrides, &Limits::default())?;
    let convert_one = |(index, clip): (usize, &Clip)| {
        let path = if clips.len() == 1 { output.to_owned() } else { numbered(output, index + 1) };
        if path
            .canonicalize()
            .is_ok_and(|path| input.canonicalize().is_ok_and(|input| input == path))
        {
            let message = "this is the input, which would be lost; choose another name";
            return Err(Error::new("output.is_input", message).in_file(path.display()));
        }
        let notes = [clip.notes.clone(), save(clip, &path)?].concat();
        Ok(Converted { clip_id: clip.id.clone(), path, frames: clip.frames(), notes })
    };
    clips.iter().enumerate().map(convert_one).collect()
}

fn numbered(path: &Path, number: usize) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!("_{number}."));
    name.push(path.extension().unwrap_or_default());
    path.with_file_name(name)
}
