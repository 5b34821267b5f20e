//! Refusals, exit statuses, and what is printed where.

use serde_json::json;

use crate::support::files::{GAME_WALK, WALK, sample, sample_path};
use crate::support::{Project, assert_has, text};

#[test]
fn a_bad_file_is_listed_and_fails_only_a_strict_run() {
    let project = Project::with_samples();
    project.write("in/bad.bvh", sample(WALK).replacen("OFFSET 0 10 0", "OFFSET 0 ten 0", 1));
    let ran = project.posemill(&["run", "recipe.toml"]).exits(0);
    let dataset = project.dataset("out");
    let [refusal] = &dataset.rejected()[..] else { panic!("one refusal") };
    assert_eq!(refusal["source"], "in/bad.bvh");
    assert_has(text(&refusal["message"]), "in/bad.bvh:8:");
    assert_has(&ran.stdout, "15 clips");
    assert_has(&ran.stdout, text(&refusal["code"]));
    assert_eq!(ran.stderr, "");
    assert_eq!(project.run(&[])["refused"][text(&refusal["code"])]["count"], 1);
    project.try_run(&["--strict"]).fails_with("run.strict");
}

#[test]
fn the_recipe_sets_the_limits() {
    let project = Project::with_samples();
    project.recipe("limits.joints = 25");
    assert_eq!(project.run(&[])["refused"]["limit.joints"]["count"], 4);
}

#[test]
fn a_run_that_keeps_nothing_fails_and_spares_the_dataset() {
    let project = Project::with_samples();
    project.run(&[]);
    let before = project.snapshot("out");
    project.write("bad/empty.bvh", "");
    assert_has(&project.try_run(&["--input", "bad"]).fails_with("run.nothing_kept"), "empty.bvh");
    assert!(project.snapshot("out") == before);
}

#[test]
fn a_dry_run_counts_and_writes_nothing() {
    let project = Project::with_samples();
    let summary = project.run(&["--dry-run"]);
    assert_eq!([&summary["inputs"], &summary["finished"]], [&json!(15), &json!(false)]);
    assert!(!project.path("out").exists());
}

#[test]
fn wrong_usage_exits_with_2() {
    let project = Project::with_samples();
    project.posemill(&[]).exits(2);
    for flags in [["--part", "2/2"], ["--jobs", "0"], ["--fast", "1"]] {
        assert_eq!(project.try_run(&flags).exits(2).stdout, "");
    }
    assert_has(&project.posemill(&["--help"]).exits(0).stdout, "verify");
}

#[test]
fn an_error_is_json_too() {
    let project = Project::new();
    project.recipe("speed = 11");
    let error = project.try_run(&[]).exits(1).json()["error"].take();
    let place = json!([error["code"], error["file"], error["line"]]);
    assert_eq!(place, json!(["settings.unknown_key", "recipe.toml", 3]));
}

#[test]
fn inspect_describes_a_file_or_a_dataset() {
    let project = Project::with_samples();
    let facts = project.posemill(&["inspect", &sample_path(GAME_WALK), "--json"]).exits(0).json();
    let clip = &facts["clips"][0];
    let found = json!([
        clip["frames"],
        clip["fps"],
        clip["up"],
        clip["metres_per_unit"],
        clip["roles"]["left_hip"]
    ]);
    assert_eq!(found, json!([240, 60.0, "+z", 0.0254, "thigh.L"]));
    assert_has(
        &project.posemill(&["inspect", &sample_path(WALK), "--fps", "25"]).exits(0).stdout,
        "25 fps",
    );

    project.posemill(&["inspect", "out"]).fails_with("io.read");
    let summary = project.run(&[]);
    let facts = project.posemill(&["inspect", "out", "--json"]).exits(0).json();
    for key in ["clips", "frames", "skeletons", "notes"] {
        assert_eq!(facts[key], summary[key]);
    }
}
