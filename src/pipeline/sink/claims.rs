//! Placing files in a folder of clips.
//!
//! Before a file moves in, a claim in the workspace says whose it is and what it holds. A file is
//! replaced only by the same clip of the same input, and only if it is still as it was written.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::origin::Origin;
use crate::base::{Checksum, Code, Error, Result};
use crate::output::{InputFiles, Policy, Replace, TempFile};
use crate::pipeline::workspace::{Workspace, read_json};

/// In the workspace: a claim for each file.
const CLAIMS: &str = "claims";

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

pub(super) struct Folder<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) inputs: InputFiles,
}

impl Folder<'_> {
    /// Moves `file`, whose content is `checksum`, to `name`. If that is refused, the file is removed.
    pub(super) fn place(
        &self,
        file: TempFile,
        checksum: Checksum,
        name: &str,
        owner: Owner,
        origin: Origin,
    ) -> Result<()> {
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
        Policy::new(Replace::Recorded(&claim.contents)).publish(file, &path, checksum)
    }
}

fn claim_path(workspace: &Workspace, name: &Path) -> PathBuf {
    let parts: Vec<_> = name.iter().map(|part| part.to_string_lossy()).collect();
    workspace.hidden(CLAIMS).join(format!("{}.json", Checksum::of_value(&parts)))
}

/// Tells whether a file is one that an earlier call put in `output`.
pub(in crate::pipeline) fn results_in(output: &Path) -> impl Fn(&Path) -> bool + use<> {
    let workspace = output.canonicalize().map(|root| Workspace::unlocked(&root));
    move |path| {
        let (Ok(workspace), Ok(path)) = (&workspace, path.canonicalize()) else { return false };
        path.strip_prefix(&workspace.root).is_ok_and(|name| claim_path(workspace, name).exists())
    }
}
