//! The only code that changes a dataset's visible files.
//!
//! All new files wait in the workspace. A journal then lists what is to move and what is to go, and
//! from that moment any later run can complete the commit. The manifest moves last.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::finish::Finished;
use super::report::{self, Author};
use super::stamp::Stamp;
use super::workspace::{Workspace, recall, rename};
use crate::dataset::{
    CARD, Checksum, Contents, FRAMES, MANIFEST, Manifest, REPORT, is_clip_file, stays_inside,
};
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

impl Commit {
    /// Fails if a folder is closed to it, or is a link, which may lead to another disk or dataset.
    /// Either would otherwise stop it half way, or worse.
    fn check_folders(&self, workspace: &Workspace) -> Result<()> {
        let moving = self
            .files
            .iter()
            .filter(|(path, stamp)| workspace.waiting(path, stamp.checksum).exists());
        let folders: BTreeSet<_> = (moving.map(|(path, _)| path).chain(&self.obsolete))
            .map(|path| path.rsplit_once('/').map_or("", |(folder, _)| folder))
            .collect();
        for name in folders {
            let steps = way_to(name).filter(|step| !step.is_empty());
            let mut way = steps.map(|step| workspace.root.join(step));
            if let Some(link) = way.find(|step| step.is_symlink()) {
                return Err(foreign(&link));
            }
            let folder = workspace.root.join(name);
            if let Some(nearest) = folder.ancestors().find(|above| above.is_dir()) {
                may_write(nearest).map_err(|why| Error::writing(nearest, &why))?;
            }
        }
        Ok(())
    }

    /// In the order in which they are carried out.
    fn steps(&self) -> [Step<'_>; 5] {
        let obsolete = self.obsolete.iter().filter(|path| stays_inside(path));
        let (clips, others) = obsolete.partition(|path| is_clip_file(path));
        let files = self.files.iter().filter(|(path, _)| stays_inside(path));
        let (manifest, files): (_, Vec<_>) = files.partition(|(path, _)| path == MANIFEST);
        let (shards, files) =
            files.into_iter().partition(|(path, _)| Path::new(path).starts_with(FRAMES));
        [
            // A shard is named by its content, so the earlier dataset is whole while these move.
            Step::Publish(shards),
            // A new clip's name may differ from an old one only in letter case.
            Step::Remove(clips),
            Step::Publish(files),
            Step::Remove(others),
            Step::Publish(manifest),
        ]
    }
}

enum Step<'a> {
    Publish(Vec<&'a (String, Stamp)>),
    Remove(Vec<&'a String>),
}

#[cfg(unix)]
fn may_write(folder: &Path) -> io::Result<()> {
    Ok(rustix::fs::access(folder, rustix::fs::Access::WRITE_OK)?)
}

#[cfg(not(unix))]
fn may_write(_: &Path) -> io::Result<()> {
    Ok(())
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
        names.iter().find(is_foreign).map_or(Ok(()), |name| Err(foreign(&root.join(name))))
    }

    /// Tells whether a file, by its absolute path, is one that posemill wrote in `root`.
    pub(crate) fn results_in(&self, root: &Path) -> impl Fn(&Path) -> bool + use<> {
        let root = root.canonicalize().unwrap_or_default();
        let own: BTreeSet<_> = self.own.keys().map(|path| root.join(path)).collect();
        move |path| own.contains(path)
    }

    /// Fails if a clip's file would replace one of the user's, which an edited one is, or if
    /// anything but a folder is on the way to it.
    fn check_clip_files(&self, files: &[(String, Stamp)], workspace: &Workspace) -> Result<()> {
        // Some disks find a file under a name in another letter case.
        let own: BTreeSet<_> =
            self.own.iter().map(|(path, &sum)| (path.to_lowercase(), sum)).collect();
        let root = &workspace.root;
        let is_own = |name: &str| {
            Checksum::of_file(&root.join(name))
                .is_ok_and(|sum| own.contains(&(name.to_lowercase(), sum)))
        };
        let moving = files.iter().filter(|(path, stamp)| {
            is_clip_file(path) && workspace.waiting(path, stamp.checksum).exists()
        });
        for (path, _) in moving {
            for name in way_to(path) {
                let Ok(found) = root.join(name).symlink_metadata() else { break };
                let is_passable = found.is_dir() && name != path;
                if !(is_passable || (found.is_file() && is_own(name))) {
                    return Err(foreign(&root.join(name)));
                }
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
        self.check_clip_files(&new.files, workspace)?;
        let mut own = self.own;
        own.remove(CARD);
        own.remove(REPORT);
        // A report of the earlier dataset would mislead, so it goes even if no new one comes.
        if report::author(&workspace.root) == Author::Posemill {
            own.insert(REPORT.to_owned(), Checksum::of(b""));
        }
        new.files.iter().for_each(|(path, _)| _ = own.remove(path));
        // Nor is an edited clip removed, or one that a link has taken out of the folder.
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
        commit.check_folders(workspace)?;
        sync_folder(&workspace.pending(MANIFEST));
        workspace.store(&workspace.hidden(JOURNAL), &commit)?;
        sync_folder(&workspace.hidden(JOURNAL));
        apply(&commit, workspace)?;
        Ok(commit.contents)
    }
}

/// Each folder above `path`, from the top, and then `path`.
fn way_to(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end]).chain([path])
}

fn foreign(path: &Path) -> Error {
    let message = "posemill did not write this file as it is now, and will not replace it; move it, or choose another output";
    Error::new("output.foreign_file", message).in_file(path.display())
}

/// Completes a commit that was cut short, if there is one.
pub(crate) fn recover(workspace: &Workspace) -> Result<()> {
    recall(&workspace.hidden(JOURNAL)).map_or(Ok(()), |commit| apply(&commit, workspace))
}

/// Safe to repeat from any point.
fn apply(commit: &Commit, workspace: &Workspace) -> Result<()> {
    for step in commit.steps() {
        match step {
            Step::Publish(files) => publish(&files, workspace)?,
            Step::Remove(paths) => paths.iter().try_for_each(|path| remove(path, workspace))?,
        }
    }
    rename(&workspace.hidden(JOURNAL), &workspace.hidden(PUBLISHED))
}

fn remove(name: &str, workspace: &Workspace) -> Result<()> {
    let path = workspace.root.join(name);
    match fs::remove_file(&path) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound && !path.is_dir() => {
            Err(Error::writing(&path, &cause))
        }
        _ => {
            // A folder goes with its last file; one that holds anything stays.
            let mut folders = path.ancestors().skip(1).take(name.matches('/').count());
            _ = folders.try_for_each(fs::remove_dir);
            Ok(())
        }
    }
}

fn publish(files: &[&(String, Stamp)], workspace: &Workspace) -> Result<()> {
    let mut last_in_folder = BTreeMap::new();
    for (path, stamp) in files {
        let (from, to) = (workspace.waiting(path, stamp.checksum), workspace.root.join(path));
        if from.exists() {
            let folder = to.parent().unwrap_or(&to).to_owned();
            fs::create_dir_all(&folder).map_err(|cause| Error::writing(&to, &cause))?;
            rename(&from, &to)?;
            last_in_folder.insert(folder, to);
        }
    }
    last_in_folder.values().for_each(|file| sync_folder(file));
    Ok(())
}

/// Makes a rename to `file` outlast a power cut, on systems that can sync a folder.
fn sync_folder(file: &Path) {
    _ = file.parent().map(|folder| File::open(folder).and_then(|folder| folder.sync_all()));
}

#[cfg(test)]
mod tests;
