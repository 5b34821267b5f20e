//! The same bytes however a run goes, no work twice, and no harm to what is there.

use std::fs::File;
use std::time::UNIX_EPOCH;

use crate::support::files::{self, RUN, WALK, sample};
use crate::support::{Project, assert_has, text};

/// Small enough to give each input its own shard.
const SHARD_EACH: &str = "output.shard_mb = 0.001\n";
const STAGES: &str = "stage = [{op = 'resample', fps = 24}, {op = 'contacts'}, {op = 'gait'}]\n";

fn built(recipe: &str) -> Project {
    let project = Project::with_samples();
    project.recipe(recipe);
    project.run(&[]);
    project
}

/// Runs again, checks the result against a run from nothing, and returns how many inputs it read.
#[track_caller]
fn rerun(project: &Project) -> u64 {
    let summary = project.run(&[]);
    project.run(&["--output", "fresh"]);
    assert!(project.snapshot("out") == project.snapshot("fresh"));
    std::fs::remove_dir_all(project.path("fresh")).unwrap();
    summary["inputs"].as_u64().unwrap() - summary["inputs_reused"].as_u64().unwrap()
}

#[test]
fn threads_parts_and_places_change_no_byte() {
    let recipe =
        format!("{STAGES}output.shard_mb = 0.15\noutput.compression = 'zstd'\nsplit.test = 0.3");
    let (expected, project) = (built(&recipe).snapshot("out"), Project::with_samples());
    project.recipe(&recipe);
    for jobs in ["1", "5", "1000000"] {
        project.run(&["--jobs", jobs, "--output", jobs]);
        assert!(project.snapshot(jobs) == expected, "with {jobs} threads");
    }
    let part = |part| project.run(&["--part", part])["inputs"].as_u64().unwrap();
    assert_eq!(["2/3", "0/3", "1/3"].map(part).iter().sum::<u64>(), 15);
    assert!(project.snapshot("out").is_empty(), "parts must publish nothing");
    assert_eq!(project.run(&[])["inputs_reused"], 15);
    assert!(project.snapshot("out") == expected);
}

#[test]
fn only_inputs_that_differ_are_read_again() {
    let (project, walk) = (built(SHARD_EACH), format!("in/{WALK}.bvh"));
    let written = || project.path("out/manifest.json").metadata().unwrap().modified().unwrap();
    let first = written();
    assert_eq!(rerun(&project), 0);
    File::options()
        .write(true)
        .open(project.path(&walk))
        .unwrap()
        .set_modified(UNIX_EPOCH)
        .unwrap();
    assert_eq!((rerun(&project), written()), (0, first));

    project.write(&walk, sample(WALK).replacen("OFFSET 0 10 0", "OFFSET 0 11 0", 1));
    assert_eq!(rerun(&project), 1);
    project.write("in/more.bvh", sample(RUN));
    assert_eq!(rerun(&project), 1);
    project.remove(&walk);
    assert_eq!(rerun(&project), 0);
}

#[test]
fn a_new_or_changed_skeleton_file_makes_its_clips_stale() {
    let project = built(SHARD_EACH);
    project.write("in/set/run.npz", files::npz(RUN));
    assert_eq!(rerun(&project), 1);
    for (path, root) in [
        ("skeletons/set.json", "Far"),
        ("set/skeleton.json", "Near"),
        ("set/skeleton.json", "Changed"),
    ] {
        project.write(&format!("in/{path}"), files::skeleton_json(root));
        assert_eq!(rerun(&project), 1);
        assert_eq!(project.dataset("out").skeleton("set/run")["names"][0], root);
    }
}

#[test]
fn a_rule_names_the_skeleton_beside_its_own_recipe() {
    let project = Project::new();
    project.write("in/run.npz", files::npz(RUN));
    for folder in ["one", "two"] {
        let recipe = format!("{folder}/recipe.toml");
        project.write(&recipe, "input.rule = [{skeleton = 'rig.json'}]");
        project.write(&format!("{folder}/rig.json"), files::skeleton_json(folder));
        project.posemill(&["run", &recipe, "--input", "in", "--output", "out"]).exits(0);
        assert_eq!(project.dataset("out").skeleton("run")["names"][0], folder);
    }
}

#[test]
fn a_changed_recipe_replaces_everything_but_a_comment_nothing() {
    let project = built(STAGES);
    project.recipe(&format!("# For the paper.\n{STAGES}"));
    assert_eq!(rerun(&project), 0);
    project.recipe("");
    assert_eq!(rerun(&project), 15);
}

#[test]
fn lost_and_damaged_files_are_made_again() {
    let project = built(SHARD_EACH);
    let shard = format!("out/{}", text(&project.dataset("out").clip(WALK)["shard"]));
    for (path, inputs) in [(&*shard, 1), ("out/clips.parquet", 0), ("out/manifest.json", 0)] {
        project.remove(path);
        assert_eq!(rerun(&project), inputs, "without {path}");
        project.damage(path);
        assert_eq!(rerun(&project), inputs, "with a damaged {path}");
    }
    std::fs::remove_dir_all(project.path("out/.posemill")).unwrap();
    project.remove(&format!("in/{WALK}.bvh"));
    assert_eq!(rerun(&project), 14);
}

#[test]
fn the_users_files_and_edits_survive() {
    let project = built("");
    let skeleton = text(&project.dataset("out").clip(WALK)["skeleton"]).to_owned();
    let own = ["README.md", "notes.txt", &format!("frames/{skeleton}/train-mine.parquet")]
        .map(|path| format!("out/{path}"));
    own.iter().for_each(|path| project.write(path, "mine"));
    for input in ["in/game", "in"] {
        assert_has(
            &project.try_run(&["--input", input]).exits(0).stderr,
            "README.md has your own text",
        );
        assert!(own.iter().all(|path| project.read(path) == "mine"));
    }
    project.remove(&own[0]);
    project.run(&[]);
    assert_has(&project.read(&own[0]), &format!("config_name: {skeleton}"));
}

#[test]
fn a_foreign_file_in_the_way_stops_the_run() {
    let project = Project::with_samples();
    project.write("out/stats.json", "mine");
    assert_has(&project.try_run(&[]).fails_with("output.foreign_file"), "stats.json");
    assert_eq!(project.read("out/stats.json"), "mine");
}

#[test]
fn parts_share_the_lock_and_the_finisher_needs_it_alone() {
    let project = built("");
    let lock = File::open(project.path("out/.posemill/lock")).unwrap();
    lock.lock_shared().unwrap();
    project.run(&["--part", "0/2"]);
    project.try_run(&[]).fails_with("output.busy");
    lock.unlock().unwrap();
    lock.lock().unwrap();
    project.try_run(&["--part", "0/2"]).fails_with("output.busy");
    lock.unlock().unwrap();
    assert_eq!(rerun(&project), 0);
}
