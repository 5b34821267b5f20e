//! The only code that changes a dataset's visible files.
//!
//! All new files are staged in the workspace, and a whole new `frames/` beside them. A journal then
//! lists what is to move and what is to go. From that moment readers get the new dataset, and any
//! later run can complete the commit.

mod frames;
mod plan;
mod steps;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use self::frames::{FileSystem, Frames};
use self::plan::Plan;
use self::steps::Checkpoint;
use super::finish::Finished;
use super::report::{self, Author};
use super::workspace::{Workspace, read_json};
use crate::base::{Checksum, Code, Result};
use crate::dataset::{CARD, DatasetSummary, JOURNAL, Journal, MANIFEST, Manifest, PENDING};
use crate::dataset::{HIDDEN, REPORT, is_clip_file, stays_inside};
use crate::output::{DeferredSignals, Policy, Replace, foreign, rename, sync_folder};
use crate::source::FileFingerprint;

const PUBLISHED: &str = "published.json";

/// The record of a commit: its journal while under way, and then the proof that it was made.
/// [`Journal`] reads the part of it that every release shares.
#[derive(Serialize, Deserialize)]
struct Commit {
    /// The checksum of everything that the dataset was made from.
    state: Checksum,
    files: Vec<(String, FileFingerprint)>,
    obsolete: Vec<String>,
    contents: DatasetSummary,
}

impl Commit {
    fn make(
        &self,
        workspace: &Workspace,
        system: FileSystem,
        checkpoint: Checkpoint,
    ) -> Result<()> {
        let root = &workspace.root;
        let files =
            self.files.iter().map(|(name, fingerprint)| (name.as_str(), fingerprint.checksum));
        let (plan, frames) = (Plan::new(root, files, &self.obsolete), Frames::of(root));
        plan.check_folders()?;
        if plan.changes_frames() {
            frames.stage(&plan, system).inspect_err(|_| frames.discard())?;
        }
        sync_folder(&workspace.hidden(PENDING));
        checkpoint()?;

        let _deferred = DeferredSignals::begin();
        workspace.write_json_synced(&workspace.hidden(JOURNAL), self)?;
        sync_folder(&root.join(HIDDEN));
        checkpoint()?;
        plan.execute(system, checkpoint)
    }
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
            .find_map(|name| read_json::<Commit>(&workspace.hidden(name)));
        let fingerprinted = commit.iter().flat_map(|commit| &commit.files);
        let mut own: BTreeMap<_, _> =
            fingerprinted.map(|(path, fingerprint)| (path.clone(), fingerprint.checksum)).collect();
        // A dataset that was copied without its hidden folder is still posemill's.
        match Manifest::read(&workspace.root) {
            Ok(manifest) => {
                own.extend(manifest.files.into_iter().map(|file| (file.path, file.checksum)));
                own.entry(MANIFEST.to_owned()).or_insert(Checksum::of(b""));
            }
            Err(error) if error.kind() == Code::DatasetNewerFormat => return Err(error),
            Err(_) => {}
        }
        own.retain(|path, _| stays_inside(path));
        Ok(Self { own, commit })
    }

    /// Fails if one of `names` is taken by a file that posemill did not write.
    pub(crate) fn check_free(&self, root: &Path, names: &[&str]) -> Result<()> {
        let mut new = names.iter().filter(|name| !self.own.contains_key(**name));
        new.try_for_each(|name| Policy::new(Replace::Recorded(&[])).check(&root.join(name), None))
    }

    /// Tells whether a file, by its absolute path, is one that posemill wrote in `root`.
    pub(crate) fn results_in(&self, root: &Path) -> impl Fn(&Path) -> bool + use<> {
        let root = root.canonicalize().unwrap_or_default();
        let own: BTreeSet<_> = self.own.keys().map(|path| root.join(path)).collect();
        move |path| own.contains(path)
    }

    /// Fails if a clip's file would replace one of the user's, which an edited one is, or if
    /// anything but a folder is on the way to it.
    fn check_clip_files(
        &self,
        files: &[(String, FileFingerprint)],
        workspace: &Workspace,
    ) -> Result<()> {
        // Some disks find a file under a name in another letter case.
        let mut own = BTreeMap::<_, Vec<_>>::new();
        for (path, &checksum) in self.own.iter().filter(|(path, _)| is_clip_file(path)) {
            own.entry(path.to_lowercase()).or_default().push(checksum);
        }
        let moving = files.iter().filter(|(path, fingerprint)| {
            is_clip_file(path) && workspace.staged(path, fingerprint.checksum).exists()
        });
        for (path, fingerprint) in moving {
            for name in way_to(path) {
                let place = workspace.root.join(name);
                let Ok(found) = place.symlink_metadata() else { break };
                if found.is_dir() && name != path {
                    continue;
                }
                let recorded = own.get(&name.to_lowercase()).map_or(&[][..], Vec::as_slice);
                // Where a folder is needed, only an earlier clip's file gives way.
                if found.is_symlink() || (name != path && recorded.is_empty()) {
                    return Err(foreign(&place));
                }
                Policy::new(Replace::Recorded(recorded))
                    .check(&place, Some(fingerprint.checksum))?;
            }
        }
        Ok(())
    }

    /// Whether the dataset card is the user's own, or has been edited.
    pub(crate) fn card_is_users(&self, root: &Path) -> bool {
        let path = root.join(CARD);
        path.symlink_metadata().is_ok()
            && Checksum::of_file(&path).ok().is_none_or(|sum| self.own.get(CARD) != Some(&sum))
    }

    /// What the dataset holds, if it was made from `state` and all its files are intact.
    pub(crate) fn if_current(&mut self, state: Checksum, root: &Path) -> Option<DatasetSummary> {
        let commit = self.commit.as_mut().filter(|commit| commit.state == state)?;
        let intact = commit
            .files
            .iter_mut()
            .all(|(path, fingerprint)| fingerprint.is_unchanged(&root.join(path)));
        intact.then(|| commit.contents.clone())
    }

    pub(crate) fn replace(
        self,
        new: Finished,
        state: Checksum,
        workspace: &Workspace,
    ) -> Result<DatasetSummary> {
        self.check_clip_files(&new.files, workspace)?;
        let mut own = self.own;
        own.remove(CARD);
        own.remove(REPORT);
        // A report of the earlier dataset would mislead, so it goes even if no new one comes.
        if report::author(&workspace.root) == Author::Posemill {
            own.insert(REPORT.to_owned(), Checksum::of(b""));
        }
        new.files.iter().for_each(|(path, _)| _ = own.remove(path));
        // An edited clip file is kept, as is one that a link has taken out of the folder.
        own.retain(|path, sum| {
            let is_intact = || {
                !way_to(path).any(|name| workspace.root.join(name).is_symlink())
                    && Checksum::of_file(&workspace.root.join(path)).is_ok_and(|now| now == *sum)
            };
            !is_clip_file(path) || is_intact()
        });
        let commit = Commit {
            state,
            files: new.files,
            obsolete: own.into_keys().collect(),
            contents: new.contents,
        };
        commit.make(workspace, FileSystem::REAL, &mut || Ok(()))?;
        Ok(commit.contents)
    }
}

/// Each folder above `path`, from the top, and then `path`.
fn way_to(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end]).chain([path])
}

/// Completes a commit that was cut short, if there is one.
pub(crate) fn recover(workspace: &Workspace) -> Result<()> {
    resume(&workspace.root, FileSystem::REAL, &mut || Ok(()))
}

/// Safe to repeat from any point.
fn resume(root: &Path, system: FileSystem, checkpoint: Checkpoint) -> Result<()> {
    let frames = Frames::of(root);
    let Some(journal) = Journal::read(root) else {
        frames.discard();
        return Ok(());
    };
    let _deferred = DeferredSignals::begin();
    // If the commit stopped between its two renames, the kept shards exist only here.
    if frames.next.exists() && frames.published.symlink_metadata().is_err() {
        rename(&frames.next, &frames.published)?;
        checkpoint()?;
    }
    let files = journal.files.iter().map(|(name, content)| (name.as_str(), content.checksum));
    let plan = Plan::new(root, files, &journal.obsolete);
    plan.check_folders()?;
    if plan.changes_frames() {
        // Staged anew, since the user may have changed `frames/` since.
        frames.stage(&plan, system)?;
        checkpoint()?;
    }
    plan.execute(system, checkpoint)
}

#[cfg(test)]
mod tests;
