//! The only code that changes a dataset's visible files.
//!
//! All new files wait in the workspace. A journal then lists what is to move and what is to go, and
//! from that moment any later run can complete the commit. The manifest moves last.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::finish::Finished;
use super::report::{self, Author};
use super::stamp::Stamp;
use super::workspace::{Workspace, recall, rename};
use crate::dataset::{CARD, Checksum, Contents, MANIFEST, Manifest, REPORT, stays_inside};
use crate::motion::{Error, Result};

const JOURNAL: &str = "journal.json";
const PUBLISHED: &str = "published.json";

/// The record of a commit: its journal while under way, and then the proof that it was made.
#[derive(Serialize, Deserialize)]
struct Commit {
    /// Of all that the dataset was made from.
    state: Checksum,
    files: Vec<(String, Stamp)>,
    obsolete: Vec<String>,
    contents: Contents,
}

/// The dataset that is in the output folder now, if any.
pub(crate) struct Previous {
    /// The files that posemill wrote, and so may replace or remove.
    own: BTreeMap<String, Checksum>,
    commit: Option<Commit>,
}

impl Previous {
    pub(crate) fn find(workspace: &Workspace) -> Result<Self> {
        let commit = [JOURNAL, PUBLISHED]
            .into_iter()
            .find_map(|name| recall::<Commit>(&workspace.hidden(name)));
        let stamped = commit.iter().flat_map(|commit| &commit.files);
        let mut own: BTreeMap<_, _> =
            stamped.map(|(path, stamp)| (path.clone(), stamp.checksum)).collect();
        // A dataset that was copied without its hidden folder is still posemill's.
        match Manifest::read(&workspace.root) {
            Ok(manifest) => {
                own.extend(manifest.files.into_iter().map(|file| (file.path, file.checksum)));
                own.entry(MANIFEST.to_owned()).or_insert(Checksum::of(b""));
            }
            Err(error) if error.code() == "dataset.newer_format" => return Err(error),
            Err(_) => {}
        }
        own.retain(|path, _| stays_inside(path));
        Ok(Self { own, commit })
    }

    /// Fails if one of `names` is taken by a file that posemill did not write.
    pub(crate) fn check_free(&self, root: &Path, names: &[&str]) -> Result<()> {
        let is_foreign = |name: &&&str| {
            !self.own.contains_key(**name) && root.join(name).symlink_metadata().is_ok()
        };
        names.iter().find(is_foreign).map_or(Ok(()), |name| {
            let message = "posemill did not write this file and will not replace it; move it, or choose another output";
            Err(Error::new("output.foreign_file", message).in_file(root.join(name).display()))
        })
    }

    /// Whether the dataset card is the user's own, or has been edited.
    pub(crate) fn card_is_users(&self, root: &Path) -> bool {
        let path = root.join(CARD);
        path.symlink_metadata().is_ok()
            && Checksum::of_file(&path).ok().is_none_or(|sum| self.own.get(CARD) != Some(&sum))
    }

    /// What the dataset holds, if it was made from `state` and all its files are intact.
    pub(crate) fn if_current(&mut self, state: Checksum, root: &Path) -> Option<Contents> {
        let commit = self.commit.as_mut().filter(|commit| commit.state == state)?;
        let intact =
            commit.files.iter_mut().all(|(path, stamp)| stamp.still_fits(&root.join(path)));
        intact.then(|| commit.contents.clone())
    }

    pub(crate) fn replace(
        self,
        new: Finished,
        state: Checksum,
        workspace: &Workspace,
    ) -> Result<Contents> {
        let mut own = self.own;
        own.remove(CARD);
        own.remove(REPORT);
        // A report of the earlier dataset would mislead, so it goes even if no new one comes.
        if report::author(&workspace.root) == Author::Posemill {
            own.insert(REPORT.to_owned(), Checksum::of(b""));
        }
        new.files.iter().for_each(|(path, _)| _ = own.remove(path));
        let commit = Commit {
            state,
            files: new.files,
            obsolete: own.into_keys().collect(),
            contents: new.contents,
        };
        sync_folder(&workspace.pending(MANIFEST));
        workspace.store(&workspace.hidden(JOURNAL), &commit)?;
        sync_folder(&workspace.hidden(JOURNAL));
        apply(&commit, workspace)?;
        Ok(commit.contents)
    }
}

/// Completes a commit that was cut short, if there is one.
pub(crate) fn recover(workspace: &Workspace) -> Result<()> {
    recall(&workspace.hidden(JOURNAL)).map_or(Ok(()), |commit| apply(&commit, workspace))
}

/// Safe to repeat from any point.
fn apply(commit: &Commit, workspace: &Workspace) -> Result<()> {
    let paths = commit.files.iter().map(|(path, _)| path.as_str());
    for path in paths.filter(|path| *path != MANIFEST && stays_inside(path)) {
        publish(path, workspace)?;
    }
    for path in commit.obsolete.iter().filter(|path| stays_inside(path)) {
        let path = workspace.root.join(path);
        match fs::remove_file(&path) {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                return Err(Error::writing(&path, &cause));
            }
            // A skeleton's folder goes with its last shard; one that holds anything stays.
            _ => _ = path.parent().map(fs::remove_dir),
        }
    }
    publish(MANIFEST, workspace)?;
    rename(&workspace.hidden(JOURNAL), &workspace.hidden(PUBLISHED))
}

fn publish(path: &str, workspace: &Workspace) -> Result<()> {
    let (from, to) = (workspace.pending(path), workspace.root.join(path));
    if from.exists() {
        fs::create_dir_all(to.parent().unwrap_or(&to))
            .map_err(|cause| Error::writing(&to, &cause))?;
        rename(&from, &to)?;
        sync_folder(&to);
    }
    Ok(())
}

/// Makes a rename to `file` outlast a power cut, on systems that can sync a folder.
fn sync_folder(file: &Path) {
    _ = file.parent().map(|folder| File::open(folder).and_then(|folder| folder.sync_all()));
}

#[cfg(test)]
mod tests;
