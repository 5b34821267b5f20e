//! The only code that names and places files in a folder of clips.
//!
//! Before a file moves in, a claim in the workspace says whose it is and what it holds. A file is
//! replaced only by the same clip of the same input, and only if it is still as it was written.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::stale::Origin;
use crate::base::{Checksum, Code, Error, Result};
use crate::output::{Durability, InputFiles, Policy, Replace, TempFile};
use crate::pipeline::workspace::{Workspace, read_json};
use crate::source::FileFingerprint;

/// In the workspace: a claim for each file.
const CLAIMS: &str = "claims";

/// Characters that some file system forbids in a name, or takes for part of a path.
const UNSAFE: &str = "/\\:*?\"<>|";

#[derive(PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Owner {
    /// Absolute.
    pub(super) input: String,
    clip_id: String,
}

impl Owner {
    pub(super) fn new(input: &Path, clip_id: &str) -> Self {
        Self { input: input.to_string_lossy().into_owned(), clip_id: clip_id.to_owned() }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Claim {
    pub(super) owner: Owner,
    /// The file's, and that of the one it replaces, which stays if the call is cut short.
    pub(super) contents: Vec<Checksum>,
    pub(super) origin: Option<Origin>,
}

impl Claim {
    /// `name` is below the output folder.
    pub(super) fn read(workspace: &Workspace, name: &Path) -> Option<Self> {
        read_json(&claim_path(workspace, name))
    }
}

/// A whole file in the workspace.
pub(super) struct Staged {
    file: TempFile,
    checksum: Checksum,
}

pub(super) struct Folder<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) inputs: InputFiles,
}

impl Folder<'_> {
    pub(super) fn stage(&self, bytes: &[u8]) -> Result<Staged> {
        let file = self.workspace.temp_file(&self.workspace.root, bytes, Durability::Synced)?;
        Ok(Staged { file, checksum: Checksum::of(bytes) })
    }

    /// `name` is from [`file_name`].
    pub(super) fn place(
        &self,
        Staged { file, checksum }: Staged,
        name: &str,
        owner: Owner,
        origin: Origin,
    ) -> Result<FileFingerprint> {
        let path = self.workspace.root.join(name);
        let refuse = |code, message: &str| Err(Error::new(code, message).in_file(path.display()));
        let old = path.is_file().then(|| Checksum::of_file(&path).ok()).flatten();
        let claim = Claim::read(self.workspace, name.as_ref())
            .filter(|claim| old.is_some_and(|old| claim.contents.contains(&old)));
        let is_own = claim.as_ref().is_some_and(|claim| claim.owner == owner);
        let mut contents = Vec::from_iter(old.filter(|_| is_own));
        let policy = Policy::new(Replace::Recorded(&contents)).sparing(&self.inputs);
        match (policy.check(&path, Some(checksum)), claim) {
            (Err(error), Some(claim)) if error.kind() == Code::OutputForeignFile && !is_own => {
                let message = format!(
                    "this holds a clip of {}, so a clip of {} cannot have the name; delete it, or choose another output",
                    claim.owner.input, owner.input
                );
                return refuse(Code::OutputNameTaken, &message);
            }
            (checked, _) => checked?,
        }
        if path.ancestors().take(name.split('/').count()).any(Path::is_symlink) {
            return refuse(
                Code::OutputForeignFile,
                "a link is in the way, and it could lead out of the output; move it, or choose another output",
            );
        }
        fs::create_dir_all(path.parent().unwrap_or(&path))
            .map_err(|cause| Error::writing(&path, &cause))?;
        contents.push(checksum);
        let claim = Claim { owner, contents, origin: Some(origin) };
        self.workspace.write_json(&claim_path(self.workspace, name.as_ref()), &claim)?;
        Policy::new(Replace::Recorded(&claim.contents)).publish(file, &path, checksum)?;
        FileFingerprint::of(&path, checksum).map_err(|cause| Error::reading(&path, &cause))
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
