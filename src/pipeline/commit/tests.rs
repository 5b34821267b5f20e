use std::{fs, io};

use walkdir::WalkDir;

use super::*;
use crate::base::Error;
use crate::dataset::{CLIPS, Dataset, FRAMES, is_dataset, is_in_frames};
use crate::formats::settings::Settings;
use crate::pipeline::{Recipe, Schedule, run};

const JUMPS: &str = "input.paths = ['data/samples/*/jump*']\n";
/// With a shard for each input.
const OLD: &str = "input.paths = ['data/samples/*/jump*']
    output = {clips = ['bvh'], shard_mb = 0.001}
    stage = [{op = 'contacts'}, {op = 'gait'}]";
/// Keeps some shards, adds one and empties a skeleton's folder.
const OTHER_INPUTS: &str =
    "input.paths = ['data/samples/*/jump1_subject[12].bvh', 'data/samples/*/run1_subject1.bvh']
    output = {clips = ['bvh'], shard_mb = 0.001}
    stage = [{op = 'contacts'}, {op = 'gait'}]";
/// Replaces every shard, and removes tables and clips' files.
const OTHER_STAGES: &str = "input.paths = ['data/samples/*/jump*']\nstage = [{op = 'root'}]";

/// Hidden, so that `verify` passes over it.
const USERS_FILE: &str = "frames/mine/.notes";

const NO_EXCHANGE: FileSystem = FileSystem { exchange: unsupported, ..FileSystem::REAL };
const NO_LINKS: FileSystem = FileSystem { hard_link: unsupported, ..NO_EXCHANGE };

fn unsupported(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Returns how many inputs it had to read.
fn build(recipe: &str, output: &Path) -> u64 {
    try_build(recipe, output).unwrap()
}

fn try_build(recipe: &str, output: &Path) -> Result<u64> {
    let settings = Settings::from_toml("recipe.toml", recipe.as_bytes()).unwrap();
    let recipe = Recipe::new(&settings, Path::new(""), &[], Some(output)).unwrap();
    let outcome = run(&recipe, Schedule::default(), &())?;
    Ok(outcome.inputs - outcome.inputs_reused)
}

fn files_below(root: &Path) -> BTreeMap<String, Vec<u8>> {
    let files = WalkDir::new(root).into_iter().flatten().filter(|file| file.file_type().is_file());
    let name = |path: &Path| path.strip_prefix(root).unwrap().to_str().unwrap().replace('\\', "/");
    files.map(|file| (name(file.path()), fs::read(file.path()).unwrap())).collect()
}

fn write(path: &Path, bytes: &[u8]) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

/// What `frames/*/*.parquet` finds.
fn globbed(names: impl IntoIterator<Item = String>) -> Vec<String> {
    names.into_iter().filter(|name| is_in_frames(name) && name.ends_with(".parquet")).collect()
}

/// The files of a folder before and after a run.
struct Change {
    recipe: &'static str,
    old: BTreeMap<String, Vec<u8>>,
    new: BTreeMap<String, Vec<u8>>,
    commit: Commit,
}

impl Change {
    fn new(old_recipe: Option<&str>, recipe: &'static str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        if let Some(old_recipe) = old_recipe {
            build(old_recipe, root);
            write(&root.join(USERS_FILE), b"mine");
        }
        let old = files_below(root);
        build(recipe, root);
        let commit = read_json(&root.join(HIDDEN).join(PUBLISHED)).unwrap();
        Self { recipe, old, new: files_below(root), commit }
    }

    /// As the run left it just before its commit.
    fn staged_in(&self, root: &Path) -> Workspace {
        let workspace = Workspace::lock(root, true).unwrap();
        let receipts = self.new.iter().filter(|(name, _)| name.starts_with(".posemill/tasks"));
        self.old.iter().chain(receipts).for_each(|(name, bytes)| write(&root.join(name), bytes));
        for (name, fingerprint) in &self.commit.files {
            if !name.contains('/') || self.old.get(name) != self.new.get(name) {
                write(&workspace.staged(name, fingerprint.checksum), &self.new[name]);
            }
        }
        workspace
    }

    /// Readers get one dataset whole, and a glob one set of shards, or none if it `may_be_empty`.
    #[track_caller]
    fn assert_readable(&self, root: &Path, is_new: bool, may_be_empty: bool) {
        let before = files_below(root);
        let expected = if is_new { &self.new } else { &self.old };
        assert_eq!(is_dataset(root), !expected.is_empty());
        if let Some(manifest) = expected.get(MANIFEST) {
            let dataset = Dataset::open(root).unwrap();
            let manifest: Manifest = serde_json::from_slice(manifest).unwrap();
            assert_eq!(dataset.manifest.files, manifest.files);
            assert_eq!(dataset.verify(|| Ok(())), []);
        }
        assert!(files_below(root) == before, "reading wrote to the folder");
        let [found, old, new] =
            [&before, &self.old, &self.new].map(|all| globbed(all.keys().cloned()));
        assert!(found == old || found == new || (may_be_empty && found.is_empty()), "{found:?}");
    }

    #[track_caller]
    fn assert_complete(&self, root: &Path) {
        let visible = |mut files: BTreeMap<String, Vec<u8>>| {
            files.retain(|name, _| !name.starts_with(HIDDEN));
            files
        };
        assert!(visible(files_below(root)) == visible(self.new.clone()));
        let frames = Frames::of(root);
        assert!(Journal::read(root).is_none() && !frames.next.exists() && !frames.retired.exists());
        let mut folders = fs::read_dir(frames.published).unwrap().flatten();
        assert!(folders.all(|folder| fs::read_dir(folder.path()).unwrap().next().is_some()));
    }

    /// Returns at how many steps it stopped.
    fn stop_at_every_step(&self, system: FileSystem, may_be_empty: bool) -> usize {
        for steps in 0.. {
            let folder = tempfile::tempdir().unwrap();
            let root = folder.path();
            let made = self.commit.make(&self.staged_in(root), system, &mut stop_after(steps));
            self.assert_readable(root, steps > 0, may_be_empty);
            if made.is_ok() {
                self.assert_complete(root);
                return steps;
            }
            assert_eq!(made.unwrap_err().code(), "run.stopped");
            if steps > 0 {
                // The recovery is cut short too, at each step until it has swapped `frames/`.
                for steps in 0..3 {
                    if let Err(error) = resume(root, system, &mut stop_after(steps)) {
                        assert_eq!(error.code(), "run.stopped");
                    }
                    self.assert_readable(root, true, may_be_empty);
                }
                resume(root, system, &mut || Ok(())).unwrap();
                self.assert_complete(root);
            }
        }
        unreachable!()
    }
}

fn stop_after(mut steps: usize) -> impl FnMut() -> Result<()> {
    move || {
        steps = steps
            .checked_sub(1)
            .ok_or_else(|| Error::new(crate::base::Code::RunStopped, "killed"))?;
        Ok(())
    }
}

#[test]
fn a_commit_stopped_at_any_step_leaves_one_whole_dataset() {
    for (old, new) in [(Some(OLD), OTHER_INPUTS), (Some(OLD), OTHER_STAGES), (None, OTHER_STAGES)] {
        let can_exchange = cfg!(any(target_os = "linux", target_vendor = "apple"));
        assert!(Change::new(old, new).stop_at_every_step(FileSystem::REAL, !can_exchange) > 10);
    }
}

#[test]
fn so_does_one_on_a_file_system_without_exchange_or_links() {
    let change = Change::new(Some(OLD), OTHER_INPUTS);
    for system in [NO_EXCHANGE, NO_LINKS] {
        assert!(change.stop_at_every_step(system, true) > 10);
    }
}

#[test]
fn a_commit_cut_short_at_any_step_is_completed_without_new_work() {
    let change = Change::new(Some(OLD), OTHER_STAGES);
    for steps in 0.. {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        let made = change.commit.make(&change.staged_in(root), NO_EXCHANGE, &mut stop_after(steps));
        assert_eq!(build(change.recipe, root), 0, "after {steps} steps");
        change.assert_readable(root, true, false);
        assert!(!root.join("events.parquet").exists() && !Frames::of(root).next.exists());
        if made.is_ok() {
            break;
        }
    }
}

#[test]
fn kept_shards_keep_their_time_and_files_added_meanwhile_stay() {
    let change = Change::new(Some(OLD), OTHER_INPUTS);
    let mut kept = globbed(change.old.keys().cloned());
    kept.retain(|name| change.new.contains_key(name));
    assert!(!kept.is_empty());
    for system in [FileSystem::REAL, NO_EXCHANGE, NO_LINKS] {
        let folder = tempfile::tempdir().unwrap();
        let (root, late) = (folder.path(), folder.path().join("frames/late/notes.txt"));
        let workspace = change.staged_in(root);
        let time = |name: &String| root.join(name).metadata().unwrap().modified().unwrap();
        let before = Vec::from_iter(kept.iter().map(time));
        let mut once = Some(&late);
        let add_file = &mut || {
            once.take().inspect(|path| write(path, b"late"));
            Ok(())
        };
        change.commit.make(&workspace, system, add_file).unwrap();
        assert_eq!(Vec::from_iter(kept.iter().map(time)), before);
        assert_eq!(fs::read(late).unwrap(), b"late");
    }
}

#[test]
fn the_clip_table_follows_the_shards_in_the_next_step() {
    let (change, folder) = (Change::new(Some(OLD), OTHER_STAGES), tempfile::tempdir().unwrap());
    let (root, mut disagreements) = (folder.path(), 0);
    let count = &mut || {
        let files = files_below(root);
        let has_new_shards = globbed(files.keys().cloned()) == globbed(change.new.keys().cloned());
        disagreements += usize::from(has_new_shards != (files[CLIPS] == change.new[CLIPS]));
        Ok(())
    };
    change.commit.make(&change.staged_in(root), FileSystem::REAL, count).unwrap();
    assert_eq!(disagreements, 1);
}

#[test]
fn a_dataset_opened_during_a_commit_stays_readable_after_it() {
    let (change, folder) = (Change::new(Some(OLD), OTHER_STAGES), tempfile::tempdir().unwrap());
    let (root, workspace) = (folder.path(), change.staged_in(folder.path()));
    change.commit.make(&workspace, FileSystem::REAL, &mut stop_after(1)).unwrap_err();
    let reader = crate::dataset::ClipReader::new(Dataset::open(root).unwrap()).unwrap();
    let row = &reader.rows[0];
    // Opens the shard while it is still staged.
    reader.clip(row).unwrap();

    recover(&workspace).unwrap();
    write(&workspace.staged_by_name(CLIPS), b"half of the next run's table");
    assert_eq!(reader.clip(row).unwrap().id(), row.clip_id);
    assert_eq!(reader.dataset.verify(|| Ok(())), []);
}

#[test]
fn a_read_that_a_commit_overtakes_starts_again() {
    let (change, folder) = (Change::new(Some(OLD), OTHER_STAGES), tempfile::tempdir().unwrap());
    let mut workspace = Some(change.staged_in(folder.path()));
    let read = Dataset::read(folder.path(), |dataset| {
        if let Some(workspace) = workspace.take() {
            change.commit.make(&workspace, FileSystem::REAL, &mut || Ok(())).unwrap();
        }
        dataset.text("stats.json")
    });
    assert!(read.unwrap().as_bytes() == change.new["stats.json"]);
}

/// Version 0.1 moved the new shards in one by one, beside the old, and staged no `frames/`.
#[test]
fn a_journal_of_version_0_1_is_read_and_completed() {
    let change = Change::new(Some(OLD), OTHER_STAGES);
    let shards = globbed(change.new.keys().cloned());
    for moved in 0..=shards.len() {
        let folder = tempfile::tempdir().unwrap();
        let (root, workspace) = (folder.path(), change.staged_in(folder.path()));
        let entry = |(name, fingerprint): &(String, FileFingerprint)| serde_json::json!([name, { "size": fingerprint.size, "modified_ns": 1, "checksum": fingerprint.checksum }]);
        let journal = serde_json::json!({
            "state": change.commit.state,
            "files": Vec::from_iter(change.commit.files.iter().map(entry)),
            "obsolete": change.commit.obsolete,
            "contents": { "skeletons": {}, "notes": {}, "refused": {}, "filtered": {} },
        });
        write(&workspace.hidden(JOURNAL), journal.to_string().as_bytes());
        for name in &shards[..moved] {
            rename(&workspace.staged_by_name(name), &root.join(name)).unwrap();
        }
        assert_eq!(Dataset::open(root).unwrap().verify(|| Ok(())), []);
        recover(&workspace).unwrap();
        change.assert_complete(root);
    }
}

#[cfg(unix)]
#[test]
fn shards_behind_a_link_are_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let [first, copy] = ["first", "copy"].map(|name| folder.path().join(name));
    for root in [&first, &copy] {
        build(JUMPS, root);
    }
    fs::remove_dir_all(copy.join(FRAMES)).unwrap();
    std::os::unix::fs::symlink(first.join(FRAMES), copy.join(FRAMES)).unwrap();
    let error = try_build(OTHER_STAGES, &copy).unwrap_err();
    assert_eq!(error.code(), "output.foreign_file");
    for root in [&first, &copy] {
        assert_eq!(Dataset::open(root).unwrap().verify(|| Ok(())), []);
    }
}
