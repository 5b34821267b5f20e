//! A motion file for each clip of a dataset, in each format that `output.clips` lists.
//!
//! A task cannot know what other tasks call their files, so each file has two names: the usual one,
//! and one that only its clip can have. Which it gets is settled when all tasks are done.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::sink::ClipWriter;
use super::workspace::Workspace;
use crate::base::spelling::{composed, unreserved};
use crate::base::{Checksum, Code, Error, Note, Result};
use crate::dataset::CLIP_FILES;
use crate::motion::Clip;
use crate::output::Durability;
use crate::source::FileFingerprint;

/// Bytes of a name that come from the clip's id. With any ending, that is within every disk's 255.
const STEM_BYTES: usize = 200;

/// Characters that some file system forbids in a name, or takes for part of a path.
const UNSAFE: &str = "/\\:*?\"<>|";

/// Paths in the dataset.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Names {
    usual: String,
    own: String,
    /// Whether one file can serve several clips, as a skeleton can.
    shared: bool,
}

/// One clip in every format.
#[derive(Default)]
pub(super) struct Encoded {
    pub(super) files: Vec<(Names, Vec<u8>)>,
    /// The extension of each format that refused it, and why.
    pub(super) refusals: Vec<(&'static str, String)>,
}

/// `notes` gains what the formats could not keep.
pub(super) fn encode(
    clip: &Clip,
    input_id: &str,
    writers: &[ClipWriter],
    notes: &mut Vec<Note>,
) -> Encoded {
    let mut encoded = Encoded::default();
    for writer in writers {
        let extension = writer.format.extension;
        let written = match writer.write(clip) {
            Ok(written) => written,
            Err(error) => {
                let message = format!("it has no .{extension} file: {}", error.message());
                notes.push(Note::new(Code::OutputFormatRefused, message));
                encoded.refusals.push((extension, format!("{}: {}", clip.id, error.message())));
                continue;
            }
        };
        for note in written.notes {
            if !notes.contains(&note) {
                notes.push(note);
            }
        }
        let name = format!("{CLIP_FILES}/{extension}/{}", file_name(input_id, &clip.id, extension));
        let (folder, name) = name.rsplit_once('/').expect("it is in a folder");
        let stem = shortened(name.strip_suffix(&format!(".{extension}")).unwrap_or(name));
        let own = format!("{folder}/{stem}~{}", Checksum::of(clip.id.as_bytes()).short());
        let usual = format!("{folder}/{stem}.{extension}");
        let names = Names { usual, own: format!("{own}.{extension}"), shared: false };
        encoded.files.push((names, written.bytes));
        for file in written.side_files {
            let (usual, own) = (format!("{folder}/{}", file.name), format!("{own}.{}", file.name));
            encoded.files.push((Names { usual, own, shared: true }, file.bytes));
        }
    }
    encoded
}

fn shortened(stem: &str) -> &str {
    let end = (0..=STEM_BYTES.min(stem.len())).rfind(|&end| stem.is_char_boundary(end));
    &stem[..end.unwrap_or_default()]
}

/// A file that a task wrote.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct FileRecord {
    names: Names,
    pub(super) fingerprint: FileFingerprint,
}

/// Puts a task's files in the workspace.
#[derive(Default)]
pub(super) struct FileSink {
    pub(super) records: Vec<FileRecord>,
    written: BTreeMap<PathBuf, FileFingerprint>,
}

impl FileSink {
    pub(super) fn push(&mut self, names: Names, bytes: &[u8], workspace: &Workspace) -> Result<()> {
        let path = workspace.staged(&names.usual, Checksum::of(bytes));
        let fingerprint = match self.written.get(&path) {
            Some(&fingerprint) => fingerprint,
            None => stage_file(&names.usual, bytes, workspace)?,
        };
        self.written.insert(path, fingerprint);
        self.records.push(FileRecord { names, fingerprint });
        Ok(())
    }
}

/// Stages `bytes`, to be published as `name`.
pub(super) fn stage_file(
    name: &str,
    bytes: &[u8],
    workspace: &Workspace,
) -> Result<FileFingerprint> {
    let checksum = Checksum::of(bytes);
    let path = workspace.staged(name, checksum);
    workspace.temp_file(&path, bytes, Durability::Synced)?.rename_to(&path)?;
    FileFingerprint::of(&path, checksum).map_err(|cause| Error::reading(&path, &cause))
}

impl FileRecord {
    /// Its staged path.
    pub(super) fn staged(&self, workspace: &Workspace) -> PathBuf {
        workspace.staged(&self.names.usual, self.fingerprint.checksum)
    }

    /// Its path, if it is intact: staged, or published under either name.
    pub(super) fn find(&mut self, workspace: &Workspace) -> Option<PathBuf> {
        let staged = self.staged(workspace);
        let places = match staged.exists() {
            true => vec![staged],
            false => [&self.names.usual, &self.names.own].map(|n| workspace.root.join(n)).into(),
        };
        places.into_iter().find(|path| self.fingerprint.is_unchanged(path))
    }

    /// Ensures that the file is either published as `name` or staged under that name.
    fn ready_as(mut self, name: &str, workspace: &Workspace) -> Result<FileFingerprint> {
        let published = workspace.root.join(name);
        let found = self.find(workspace).ok_or_else(|| {
            let message = "the file changed while the run was under way; run again";
            Error::new(Code::DatasetDamaged, message).in_file(published.display())
        })?;
        if found == published || found == workspace.staged(name, self.fingerprint.checksum) {
            return Ok(self.fingerprint);
        }
        stage_file(
            name,
            &fs::read(&found).map_err(|cause| Error::reading(&found, &cause))?,
            workspace,
        )
    }
}

/// Gives each file its path. Where several want one name, in any letter case or Unicode form, none
/// gets it.
pub(super) fn assign_names<'a>(
    records: impl Iterator<Item = &'a FileRecord>,
    workspace: &Workspace,
) -> Result<BTreeMap<String, FileFingerprint>> {
    let mut claims = BTreeMap::<String, Vec<&FileRecord>>::new();
    for record in records {
        claims.entry(composed(&record.names.usual).to_lowercase()).or_default().push(record);
    }
    let folders: BTreeSet<&str> = claims
        .keys()
        .flat_map(|path| path.match_indices('/').map(|(end, _)| &path[..end]))
        .collect();
    let mut files = BTreeMap::new();
    for (folded, rivals) in &claims {
        let first = rivals[0];
        let agrees = |other: &&FileRecord| {
            (other.names.shared && first.names.shared)
                && (other.names.usual == first.names.usual)
                && (other.fingerprint.checksum == first.fingerprint.checksum)
        };
        let is_free = rivals[1..].iter().all(agrees) && !folders.contains(folded.as_str());
        for &record in if is_free { &rivals[..1] } else { rivals } {
            let name = if is_free { &record.names.usual } else { &record.names.own };
            if files.insert(name.clone(), record.clone().ready_as(name, workspace)?).is_some() {
                let message = format!("two clips would both be {name}; rename the input of one");
                return Err(Error::new(Code::RunRepeatedId, message));
            }
        }
    }
    Ok(files)
}

/// A relative path that stays inside any folder. Only the input's own folders become folders: the
/// rest of a clip's id may come from inside a file.
pub(super) fn file_name(input_id: &str, clip_id: &str, extension: &str) -> String {
    let name = format!("{clip_id}.{extension}");
    let tame = |part: &str| {
        let part = part.replace(|letter: char| letter.is_control() || UNSAFE.contains(letter), "_");
        // This rules out `..`, and the workspace's own name.
        unreserved(&if part.starts_with('.') { format!("_{part}") } else { part })
    };
    let parts = name.splitn(input_id.split('/').count(), '/').filter(|part| !part.is_empty());
    parts.map(tame).collect::<Vec<_>>().join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_inside() {
        for (input_id, rest, name) in [
            ("day 1/walk", "", "day 1/walk.bvh"),
            ("walk", "#../../up", "walk#.._.._up.bvh"),
            ("a/walk", "#rig|C:\\x\n", "a/walk#rig_C__x_.bvh"),
            ("/data/../walk", "", "data/_.._/walk.bvh"),
            ("aux", "", "_aux.bvh"),
            ("Con/day 1./take /NUL .v2", "", "_Con/day 1._/take _/_NUL .v2.bvh"),
            (
                "com1/lpt²/com10/auxiliary/aux",
                "@mirror",
                "_com1/_lpt²/com10/auxiliary/aux@mirror.bvh",
            ),
            (".posemill/lock", "", "_.posemill/lock.bvh"),
        ] {
            assert_eq!(file_name(input_id, &format!("{input_id}{rest}"), "bvh"), name);
        }
    }
}
