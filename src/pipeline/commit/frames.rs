//! The next `frames/`, built whole in the hidden folder so that one rename can publish it.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::plan::Plan;
use crate::base::{Error, Result};
use crate::dataset::{FRAMES, HIDDEN};
use crate::output::{rename, sync_folder};

/// In the hidden folder: where the old `frames/` goes if it cannot be exchanged with the new.
const RETIRED: &str = "frames.old";

/// What the file system is asked to do. Tests withhold each, to stand in for one that lacks it.
#[derive(Clone, Copy)]
pub(super) struct FileSystem {
    pub(super) hard_link: fn(&Path, &Path) -> io::Result<()>,
    pub(super) exchange: fn(&Path, &Path) -> io::Result<()>,
}

impl FileSystem {
    pub(super) const REAL: Self =
        Self { hard_link: |from, to| fs::hard_link(from, to), exchange: crate::output::exchange };
}

pub(super) struct Frames {
    pub(super) published: PathBuf,
    pub(super) next: PathBuf,
    pub(super) retired: PathBuf,
}

impl Frames {
    pub(super) fn of(root: &Path) -> Self {
        let hidden = root.join(HIDDEN);
        Self {
            published: root.join(FRAMES),
            next: hidden.join(FRAMES),
            retired: hidden.join(RETIRED),
        }
    }

    /// Links the new shards into `next`, and all in `frames/` that stays: kept shards, and the
    /// user's own files. No file leaves its place.
    pub(super) fn stage(&self, plan: &Plan, system: FileSystem) -> Result<()> {
        self.discard();
        let hidden = plan.root.join(HIDDEN);
        let create = |folder: &Path| {
            fs::create_dir_all(folder).map_err(|cause| Error::writing(folder, &cause))
        };
        let link = |from: &Path, to: &Path| {
            let linked = (system.hard_link)(from, to).or_else(|_| copy(from, to));
            linked.map_err(|cause| Error::writing(to, &cause))
        };
        // This fails if litter would not go, which must not be published.
        fs::create_dir(&self.next).map_err(|cause| Error::writing(&self.next, &cause))?;

        let (going, mut modes) = (plan.replaced_in_frames(), Vec::new());
        let entries = self.published.is_dir().then(|| WalkDir::new(&self.published));
        for entry in entries.into_iter().flatten() {
            let unreadable = |cause: walkdir::Error| {
                let path = cause.path().unwrap_or(&self.published).to_owned();
                Error::reading(&path, &cause.into())
            };
            let entry = entry.map_err(unreadable)?;
            let name = entry.path().strip_prefix(plan.root).unwrap_or(entry.path());
            if entry.file_type().is_dir() {
                create(&hidden.join(name))?;
                let metadata = fs::metadata(entry.path());
                let metadata = metadata.map_err(|cause| Error::reading(entry.path(), &cause))?;
                modes.push((hidden.join(name), metadata.permissions()));
            } else if !going.contains(name) {
                link(entry.path(), &hidden.join(name))?;
            }
        }
        for (name, staged) in &plan.new_shards {
            let path = hidden.join(name);
            create(path.parent().unwrap_or(&path))?;
            link(staged, &path)?;
        }
        // A folder goes with its last file; one that holds anything stays.
        let emptied = plan.old_shards.iter().filter_map(|name| Path::new(name).parent());
        for folder in BTreeSet::from_iter(emptied.filter(|folder| *folder != Path::new(FRAMES))) {
            _ = fs::remove_dir(hidden.join(folder));
        }
        modes.into_iter().rev().for_each(|(folder, mode)| _ = fs::set_permissions(folder, mode));
        folders(&self.next).for_each(|folder| sync_folder(&folder));
        Ok(())
    }

    /// Just after the swap: brings over any file that the user added since [`Frames::stage`].
    pub(super) fn rescue_late_files(&self, plan: &Plan) -> Result<()> {
        let going = plan.replaced_in_frames();
        for old in [&self.next, &self.retired] {
            let files = WalkDir::new(old).into_iter().flatten();
            for file in files.filter(|file| !file.file_type().is_dir()) {
                let name = Path::new(FRAMES).join(file.path().strip_prefix(old).unwrap_or(old));
                let path = plan.root.join(&name);
                if !going.contains(name.as_path()) && path.symlink_metadata().is_err() {
                    _ = path.parent().map(fs::create_dir_all);
                    rename(file.path(), &path)?;
                }
            }
        }
        Ok(())
    }

    /// Removes what is not published. Litter that will not go is no reason to fail.
    pub(super) fn discard(&self) {
        for tree in [&self.next, &self.retired] {
            if fs::remove_dir_all(tree).is_err() {
                folders(tree).for_each(|folder| make_writable(&folder));
                _ = fs::remove_dir_all(tree);
            }
        }
    }
}

fn folders(tree: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = WalkDir::new(tree).into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_dir()).map(walkdir::DirEntry::into_path)
}

/// In place of a hard link. It keeps the modification time, by which open readers and receipts
/// know a shard.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let metadata = from.symlink_metadata()?;
    #[cfg(unix)]
    if metadata.is_symlink() {
        return std::os::unix::fs::symlink(fs::read_link(from)?, to);
    }
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a plain file; move it out of `frames/`"));
    }
    let mut file = File::create_new(to)?;
    io::copy(&mut File::open(from)?, &mut file)?;
    file.set_modified(metadata.modified()?)?;
    // File systems without links often have no modes either.
    _ = file.set_permissions(metadata.permissions());
    file.sync_all()
}

#[cfg(unix)]
fn make_writable(folder: &Path) {
    _ = fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700));
}

#[cfg(not(unix))]
fn make_writable(_: &Path) {}
