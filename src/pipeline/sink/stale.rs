//! Finding the results in a folder of clips that their inputs and the settings no longer give.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;
use walkdir::WalkDir;

use super::claims::Claim;
use super::origin::{Method, archive_of};
use crate::base::Checksum;
use crate::pipeline::workspace::Workspace;

#[derive(Debug, Serialize)]
pub(crate) struct StaleFile {
    /// Below the output folder.
    pub(crate) path: String,
    pub(crate) reason: StaleReason,
    /// The absolute path of the input that it was made from.
    pub(crate) input: String,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum StaleReason {
    InputGone,
    InputRefused,
    InputChanged,
    /// Also covers another rig, or another build of posemill.
    OtherSettings,
}

/// What one call did.
#[derive(Default)]
pub(super) struct Call {
    /// The files that it wrote or found fresh, below the output folder.
    pub(super) current: BTreeSet<PathBuf>,
    /// The inputs of which it refused a clip.
    pub(super) refused: BTreeSet<PathBuf>,
}

/// In order of path. A result that has been edited is the user's, and is not listed.
pub(super) fn find(workspace: &Workspace, method: &Method, call: &Call) -> Vec<StaleFile> {
    let root = &workspace.root;
    let is_visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let entries = WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_visible);
    let stale = |entry: walkdir::DirEntry| {
        let name = entry.path().strip_prefix(root).ok()?;
        if !entry.file_type().is_file() || call.current.contains(name) {
            return None;
        }
        let mut claim = Claim::read(workspace, name)?;
        let reason = reason(&mut claim, method, call)?;
        let is_unedited = claim.contents.contains(&Checksum::of_file(entry.path()).ok()?);
        let parts = Vec::from_iter(name.iter().map(|part| part.to_string_lossy()));
        is_unedited.then(|| StaleFile { path: parts.join("/"), reason, input: claim.owner.input })
    };
    entries.flatten().filter_map(stale).collect()
}

fn reason(claim: &mut Claim, method: &Method, call: &Call) -> Option<StaleReason> {
    let input = Path::new(&claim.owner.input);
    let archive = archive_of(input);
    if !input.exists() && archive.is_none() {
        return Some(StaleReason::InputGone);
    }
    let Some(origin) = &mut claim.origin else { return Some(StaleReason::OtherSettings) };
    if call.refused.contains(input) && origin.method.extension == method.extension {
        Some(StaleReason::InputRefused)
    } else if origin.archive != archive || !origin.dependencies.are_unchanged() {
        Some(StaleReason::InputChanged)
    } else {
        (!origin.method.agrees_with(method)).then_some(StaleReason::OtherSettings)
    }
}
