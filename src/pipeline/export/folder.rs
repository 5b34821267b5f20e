//! The only code that names and places files in a folder of clips.
//!
//! Before a file moves in, a claim in the workspace says whose it is and what it holds. A file is
//! replaced only by the same clip of the same input, and only if it is still as it was written.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::dataset::Checksum;
use crate::formats::SideFile;
use crate::motion::{Error, Note, Result};
use crate::pipeline::stamp::Stamp;
use crate::pipeline::workspace::{Workspace, recall, rename};

/// In the workspace: a claim for each file.
const CLAIMS: &str = "claims";

/// Characters that some file system forbids in a name, or takes for part of a path.
const UNSAFE: &str = "/\\:*?\"<>|";

#[derive(PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Owner {
    /// Absolute.
    input: String,
    clip_id: String,
}

impl Owner {
    pub(super) fn new(input: &Path, clip_id: &str) -> Self {
        Self { input: input.to_string_lossy().into_owned(), clip_id: clip_id.to_owned() }
    }
}

#[derive(Serialize, Deserialize)]
struct Claim {
    owner: Owner,
    /// The file's, and that of the one it replaces, which stays if the call is cut short.
    contents: Vec<Checksum>,
}

/// A whole file in the workspace.
pub(super) struct Waiting {
    path: PathBuf,
    checksum: Checksum,
}

pub(super) struct Folder<'a> {
    workspace: &'a Workspace,
    /// With links resolved.
    being_read: BTreeSet<PathBuf>,
}

impl<'a> Folder<'a> {
    pub(super) fn new<'p>(
        workspace: &'a Workspace,
        being_read: impl Iterator<Item = &'p Path>,
    ) -> Self {
        Self {
            workspace,
            being_read: being_read.filter_map(|path| path.canonicalize().ok()).collect(),
        }
    }

    pub(super) fn prepare(&self, bytes: &[u8]) -> Result<Waiting> {
        let path = self.workspace.scratch();
        let written = fs::File::create(&path).and_then(|mut file| {
            file.write_all(bytes)?;
            file.sync_all()
        });
        written.map_err(|cause| Error::writing(&self.workspace.root, &cause))?;
        Ok(Waiting { path, checksum: Checksum::of(bytes) })
    }

    /// `name` is from [`file_name`].
    pub(super) fn place(&self, waiting: Waiting, name: &str, owner: Owner) -> Result<Stamp> {
        let path = self.workspace.root.join(name);
        let claim_path = claim_path(self.workspace, name.as_ref());
        let placed = self.make_way(name, &owner, waiting.checksum).and_then(|replaced| {
            let contents = replaced.into_iter().chain([waiting.checksum]).collect();
            self.workspace.jot(&claim_path, &Claim { owner, contents })?;
            rename(&waiting.path, &path)
        });
        placed.inspect_err(|_| drop(fs::remove_file(&waiting.path)))?;
        Stamp::of(&path, waiting.checksum).map_err(|cause| Error::reading(&path, &cause))
    }

    /// Makes the folders above `name`, and returns the checksum of the file to replace, if any.
    fn make_way(&self, name: &str, owner: &Owner, new: Checksum) -> Result<Option<Checksum>> {
        let root = &self.workspace.root;
        let path = root.join(name);
        let refuse = |code, message: &str| Err(Error::new(code, message).in_file(path.display()));
        if path.canonicalize().is_ok_and(|path| self.being_read.contains(&path)) {
            return refuse(
                "output.is_input",
                "this is an input or the rig, which would be lost; choose another output",
            );
        }
        if path.ancestors().take(name.split('/').count()).any(Path::is_symlink) {
            return refuse(
                "output.foreign_file",
                "a link is in the way, and it could lead out of the output; move it, or choose another output",
            );
        }
        if !path.exists() {
            let folder = path.parent().unwrap_or(root);
            return fs::create_dir_all(folder)
                .map(|()| None)
                .map_err(|cause| Error::writing(&path, &cause));
        }
        let old = path.is_file().then(|| Checksum::of_file(&path).ok()).flatten();
        let claim = recall::<Claim>(&claim_path(self.workspace, name.as_ref()));
        match claim.filter(|claim| old.is_some_and(|old| claim.contents.contains(&old))) {
            // Equal bytes lose nothing, as when the inputs have moved.
            _ if old == Some(new) => Ok(None),
            Some(claim) if claim.owner == *owner => Ok(old),
            Some(Claim { owner: Owner { input, .. }, .. }) => refuse(
                "output.name_taken",
                &format!(
                    "this holds a clip of {input}, so a clip of {} cannot have the name; delete it, or choose another output",
                    owner.input
                ),
            ),
            None => refuse(
                "output.foreign_file",
                "posemill did not write this file, or it has been edited, so it is not replaced; move it, or choose another output",
            ),
        }
    }

    /// Puts a file beside the one called `name`, unless one is there. The note says if that differs.
    pub(super) fn place_beside(&self, name: &str, side_file: &SideFile) -> Result<Option<Note>> {
        let path = self.workspace.root.join(name).with_file_name(&side_file.name);
        if path.symlink_metadata().is_err() {
            rename(&self.prepare(&side_file.bytes)?.path, &path)?;
        }
        let is_same = path.is_file() && fs::read(&path).is_ok_and(|bytes| bytes == side_file.bytes);
        let message =
            format!("{} beside it is another skeleton's and was left as it is", side_file.name);
        Ok((!is_same).then(|| Note::new("output.side_file_kept", message)))
    }
}

fn claim_path(workspace: &Workspace, name: &Path) -> PathBuf {
    let parts: Vec<_> = name.iter().map(|part| part.to_string_lossy()).collect();
    workspace.hidden(CLAIMS).join(format!("{}.json", Checksum::of_value(&parts)))
}

/// Tells whether a file is one that an earlier call put in `output`.
pub(super) fn results_in(output: &Path) -> impl Fn(&Path) -> bool {
    let workspace = output.canonicalize().map(|root| Workspace::unlocked(&root));
    move |path| {
        let (Ok(workspace), Ok(path)) = (&workspace, path.canonicalize()) else { return false };
        path.strip_prefix(&workspace.root).is_ok_and(|name| claim_path(workspace, name).exists())
    }
}

/// A relative path that stays inside any folder. Only the input's own folders become folders: the
/// rest of a clip's id may come from inside a file.
pub(in crate::pipeline) fn file_name(input_id: &str, clip_id: &str, extension: &str) -> String {
    let name = format!("{clip_id}.{extension}");
    let tame = |part: &str| {
        let part = part.replace(|letter: char| letter.is_control() || UNSAFE.contains(letter), "_");
        // This rules out `..`, and the workspace's own name.
        if part.starts_with('.') { format!("_{part}") } else { part }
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
            ("/data/../walk", "", "data/_../walk.bvh"),
            (".posemill/lock", "", "_.posemill/lock.bvh"),
        ] {
            assert_eq!(file_name(input_id, &format!("{input_id}{rest}"), "bvh"), name);
        }
    }
}
