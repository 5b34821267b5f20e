//! One profile for each rig of a run: stored, pinned, and the same however the run goes.

use serde_json::{Value, json};

use crate::support::files::{self, GAME_WALK, WALK, sample};
use crate::support::{Dataset, Project, assert_close, assert_has, numbers, text};

const SHARD_EACH: &str = "output.shard_mb = 0.001\n";
const RETARGET: &str = "stage = [{op = 'retarget', to = 'humanoid22'}]\n";
const CUT_FRAMES: std::ops::Range<usize> = 100..130;

/// A second of the game rig's walk, whose rest pose does not stand.
fn cut() -> String {
    let rows = |rows: Vec<&str>| rows[CUT_FRAMES].iter().map(|&row| row.to_owned()).collect();
    files::with_rows(&sample(GAME_WALK), rows)
}

fn rotations(dataset: &Dataset, id: &str, frames: std::ops::Range<usize>) -> Vec<f64> {
    let head_and_arms = |frame: &Value| numbers([&frame["rotations"]])[4 * 4..4 * 14].to_vec();
    dataset.frames(id)[frames].iter().flat_map(head_and_arms).map(f64::abs).collect()
}

#[test]
fn a_dataset_stores_each_rigs_profile_with_its_evidence() {
    let project = Project::with_samples();
    let dataset = project.build(&[]);
    let rigs = dataset.json("rigs.json");
    assert_eq!(rigs.as_object().unwrap().len(), 4);
    let profile = &rigs[text(&dataset.clip(GAME_WALK)["rig"])];
    assert_eq!(profile["roles"], dataset.skeleton(GAME_WALK)["roles"]);
    assert_eq!((&profile["up"], &profile["evidence"]["clips"]), (&json!("+z"), &json!(4)));
    assert_has(text(&profile["evidence"]["pose_from"]), "game/");
    assert!(profile["calibration"]["joints"]["pelvis"]["frame"].is_array());
}

#[test]
fn a_cut_retargets_as_its_take_in_one_run_or_pinned_or_from_a_dataset() {
    let project = Project::new();
    project.write("in/take.bvh", sample(GAME_WALK));
    project.write("in/cut.bvh", cut());
    project.run(&["--output", "read"]);
    project.recipe(RETARGET);
    let together = project.build(&[]);
    let want = rotations(&together, "take", CUT_FRAMES);
    let of_cut = |dataset: Dataset| rotations(&dataset, "cut", 0..CUT_FRAMES.len());
    assert_close(&of_cut(together), &want, 1e-4);

    project.run(&["--input", "read", "--output", "chained"]);
    assert_close(&of_cut(project.dataset("chained")), &want, 1e-4);

    project.remove("in/take.bvh");
    project.run(&["--output", "alone"]);
    let alone = of_cut(project.dataset("alone"));
    assert!(alone.iter().zip(&want).any(|(a, b)| (a - b).abs() > 2e-3), "the case must be hard");
    project.write("copy.json", format!("\u{feff}{}", project.read("read/rigs.json")));
    for rigs in ["read", "copy.json"] {
        project.recipe(&format!("input.rigs = '{rigs}'\n{RETARGET}"));
        project.run(&["--output", "alone"]);
        assert_close(&of_cut(project.dataset("alone")), &want, 1e-4);
    }
    let retarget = |flags: &[&str]| {
        let call = ["retarget", "--to", "humanoid22", "--output", "files"];
        project.posemill(&[&call, flags].concat()).exits(0);
        project.read("files/cut.bvh")
    };
    assert_eq!(retarget(&["in", "--rigs", "read"]), retarget(&["in", "--rigs", "copy.json"]));
    assert_ne!(retarget(&["in", "--rigs", "read"]), retarget(&["in"]));
}

#[test]
fn a_run_that_calibrates_gives_the_same_bytes_in_parts_and_keeps_its_shards_for_one_more_file() {
    let project = Project::with_samples();
    project.recipe(&format!("{RETARGET}{SHARD_EACH}"));
    project.run(&["--output", "whole", "--jobs", "3"]);
    for part in ["1/2", "0/2"] {
        project.run(&["--part", part]);
    }
    assert_eq!(project.run(&[])["inputs_reused"], 15);
    assert!(project.snapshot("out") == project.snapshot("whole"));
    project.write("in/game/cut.bvh", cut());
    assert_eq!(project.run(&[])["inputs_reused"], 15);
}

#[test]
fn a_task_that_guessed_otherwise_than_its_rig_is_built_again() {
    let project = Project::new();
    project.recipe(SHARD_EACH);
    // Every channel at zero but for the root, which lies along Z with its feet at the origin.
    let lying = |rows: Vec<&str>| {
        let zeros = " 0".repeat(rows[0].split_whitespace().count() - 6);
        vec![format!("0 4 97 0 90 0{zeros}"); 10]
    };
    project.write("in/lying.bvh", files::with_rows(&sample(WALK), lying));
    assert_eq!(project.build(&[]).clip("lying")["up"], "+z", "the case must be hard");
    project.write("in/walk.bvh", sample(WALK));
    assert_eq!(project.run(&[])["inputs_reused"], 0);
    assert_eq!(project.dataset("out").column("up"), ["+y", "+y"]);
    project.run(&["--output", "fresh"]);
    assert!(project.snapshot("out") == project.snapshot("fresh"));
    assert_eq!(project.run(&[])["inputs_reused"], 2);
    let facts = project.posemill(&["inspect", "in", "--json"]).json();
    assert_eq!(facts["rigs"][0]["up"], json!(["+y"]));
}

#[test]
fn a_clip_in_centimetres_beside_its_glb_in_metres_is_no_alarm() {
    let project = Project::new();
    project.write("in/walk.bvh", sample(WALK));
    project.posemill(&["convert", "in/walk.bvh", "in/export.glb"]).exits(0);
    let dataset = project.build(&[]);
    assert_eq!(dataset.clip("walk")["skeleton"], dataset.clip("export")["skeleton"]);
    assert_eq!(dataset.noted("rig.differs_from_others"), [""; 0]);
}

#[test]
fn profiles_that_cannot_be_used_are_refused_with_their_place() {
    let project = Project::with_samples();
    project.run(&["--output", "read"]);
    project.recipe("input.rigs = 'rigs.json'");
    project.try_run(&[]).fails_with("io.read");
    project.write("rigs.json", "{\n\"walk\": 1}");
    assert_has(&project.try_run(&[]).fails_with("rig.bad_profiles"), "line 2");
    project.write("rigs.json", project.read("read/rigs.json").replace("\"pelvis\"", "\"pelvs\""));
    assert_eq!(project.run(&[])["refused"]["rig.unknown_joint"]["count"], 4);
}
