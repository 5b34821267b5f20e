use super::*;
use crate::dataset::Dataset;
use crate::formats::settings::Settings;
use crate::pipeline::{Recipe, Schedule, run};

fn build(stages: &str, output: &Path) -> u64 {
    try_build(stages, output).unwrap()
}

fn try_build(stages: &str, output: &Path) -> Result<u64> {
    let text = format!("input.paths = ['data/samples/*/jump*']\n{stages}");
    let settings = Settings::from_toml("recipe.toml", text.as_bytes()).unwrap();
    let recipe = Recipe::new(&settings, Path::new(""), &[], Some(output)).unwrap();
    Ok(run(&recipe, Schedule::default(), &())?.inputs_reused)
}

/// Commits a new dataset over an old one, then takes back all but the first `steps` of the commit.
/// Returns whether any step was taken back.
fn interrupt(new_stages: &str, root: &Path, steps: usize) -> bool {
    build("output.clips = ['bvh', 'npz']\nstage = [{op = 'contacts'}, {op = 'gait'}]", root);
    let old_files = Manifest::read(root).unwrap().files.into_iter().map(|file| file.path);
    let with_bytes = |path: String| (path.clone(), fs::read(root.join(path)).unwrap());
    let old: BTreeMap<_, _> = old_files.chain([MANIFEST.to_owned()]).map(with_bytes).collect();
    build(new_stages, root);

    let workspace = Workspace::unlocked(root);
    let commit: Commit = recall(&workspace.hidden(PUBLISHED)).unwrap();
    rename(&workspace.hidden(PUBLISHED), &workspace.hidden(JOURNAL)).unwrap();
    let paths = |step| -> Vec<&String> {
        match step {
            Step::Publish(files) => files.into_iter().map(|(path, _)| path).collect(),
            Step::Remove(paths) => paths,
        }
    };
    let phases = commit.steps().map(paths);
    assert!(phases.iter().all(|paths| !paths.is_empty()));
    let order = phases.concat();
    for &path in &order[steps..] {
        if let Some((_, stamp)) = commit.files.iter().find(|(new, _)| new == path) {
            rename(&root.join(path), &workspace.waiting(path, stamp.checksum)).unwrap();
        }
        if let Some(bytes) = old.get(path) {
            fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
            fs::write(root.join(path), bytes).unwrap();
        }
    }
    if steps <= phases[0].len() {
        let problems = Dataset::open(root).unwrap().verify(|| Ok(()));
        let codes = Vec::from_iter(problems.iter().map(Error::code));
        assert_eq!(codes, vec!["dataset.stray_file"; steps], "the earlier dataset is whole");
    }
    steps < order.len()
}

#[test]
fn a_commit_cut_short_at_any_step_is_completed_without_new_work() {
    let (folder, stages) =
        (tempfile::tempdir().unwrap(), "output.clips = ['bvh']\nstage = [{op = 'root'}]");
    let straight = folder.path().join("straight");
    build(stages, &straight);
    for steps in 0.. {
        let root = folder.path().join(steps.to_string());
        let was_cut_short = interrupt(stages, &root, steps);
        assert_eq!(build(stages, &root), 4, "after {steps} steps");
        assert_eq!(Dataset::open(&root).unwrap().verify(|| Ok(())), [], "after {steps} steps");
        assert_eq!(
            fs::read(root.join(MANIFEST)).unwrap(),
            fs::read(straight.join(MANIFEST)).unwrap()
        );
        assert!(!root.join("events.parquet").exists());
        if !was_cut_short {
            break;
        }
    }
}

#[cfg(unix)]
#[test]
fn shards_behind_a_link_are_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let [first, copy] = ["first", "copy"].map(|name| folder.path().join(name));
    for root in [&first, &copy] {
        build("", root);
    }
    fs::remove_dir_all(copy.join(FRAMES)).unwrap();
    std::os::unix::fs::symlink(first.join(FRAMES), copy.join(FRAMES)).unwrap();
    let error = try_build("stage = [{op = 'root'}]", &copy).unwrap_err();
    assert_eq!(error.code(), "output.foreign_file");
    for root in [&first, &copy] {
        assert_eq!(Dataset::open(root).unwrap().verify(|| Ok(())), []);
    }
}
