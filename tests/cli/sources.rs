//! Every command takes every kind of input.

use std::fs;

use serde_json::{Value, json};

use crate::support::files::{GAME_WALK, RUN, WALK, sample, zip};
use crate::support::{Project, assert_has};

/// Each kind of input, and how many clips it holds.
const INPUTS: [(&str, u64); 5] =
    [("in/walk.bvh", 1), ("in", 2), ("in/*.bvh", 2), ("both.zip", 2), ("out", 2)];

/// A command, and the place in its JSON of the clips that it read: their count, or a list of them.
const COMMANDS: [(&str, &str); 5] = [
    ("inspect INPUT", "/clips"),
    ("view INPUT", "/clips"),
    ("lint INPUT", "/clips"),
    ("compare INPUT INPUT", "/candidates/0/complete"),
    ("inbetween INPUT other.bvh --test [wr]*", "/test_clips"),
];

/// With a walk and a run as each of [`INPUTS`], and another walk in `other.bvh`.
fn project() -> Project {
    let (project, walk, run) = (Project::new(), sample(WALK), sample(RUN));
    project.write("in/walk.bvh", &walk);
    project.write("in/run.bvh", &run);
    project.write("both.zip", zip(&[("walk.bvh", walk.as_bytes()), ("run.bvh", run.as_bytes())]));
    project.write("other.bvh", sample("studio/turn1_subject2"));
    project.run(&[]);
    project
}

fn json_of(project: &Project, line: &str, status: i32) -> Value {
    project.posemill(&Vec::from_iter(line.split(' ').chain(["--json"]))).exits(status).json()
}

fn count(value: &Value) -> Option<u64> {
    value.as_array().map(|list| list.len() as u64).or(value.as_u64())
}

#[test]
fn every_command_takes_every_kind_of_input_on_any_number_of_threads() {
    let project = project();
    for (command, pointer) in COMMANDS {
        for (input, clips) in INPUTS {
            let line = command.replace("INPUT", input);
            let [one, two] =
                [1, 2].map(|jobs| json_of(&project, &format!("{line} --jobs {jobs}"), 0));
            assert_eq!(one.pointer(pointer).and_then(count), Some(clips), "{line}");
            assert_eq!(one, two, "{line}");
        }
    }
    assert_eq!(json_of(&project, "verify out --jobs 1", 0)["ok"], true);
}

#[test]
fn so_does_every_command_that_writes_motion() {
    let project = project();
    let commands = [
        ("run recipe.toml --input INPUT --output OUTPUT", "/clips"),
        ("retarget INPUT --to smpl22 --output OUTPUT", "/clips"),
        ("retarget INPUT --to smpl22 --library OUTPUT.glb", "/clips"),
        ("convert INPUT OUTPUT --format npz", "/files"),
        ("convert INPUT OUTPUT.glb", "/files"),
    ];
    let mut outputs = (0..).map(|index| format!("made{index}"));
    for (command, pointer) in commands {
        for (input, clips) in INPUTS {
            let line = command.replace("INPUT", input).replace("OUTPUT", &outputs.next().unwrap());
            let result = json_of(&project, &format!("{line} --jobs 2"), 0);
            assert_eq!(result.pointer(pointer).and_then(count), Some(clips), "{line}");
        }
    }
}

#[test]
fn kinds_of_input_can_be_mixed() {
    let project = project();
    for command in ["inspect", "view", "lint"] {
        let result = json_of(&project, &format!("{command} other.bvh in/w*.bvh both.zip out"), 0);
        assert_eq!(count(&result["clips"]), Some(6), "{command}");
    }
    let result = json_of(&project, "compare out in both.zip in/*.bvh", 0);
    let complete = [0, 1, 2].map(|index| &result["candidates"][index]["complete"]);
    assert_eq!(complete, [2, 2, 2]);
}

#[test]
fn inspect_sums_up_a_folder_by_rig_and_goes_on_past_a_bad_file() {
    let project = project();
    project.write("in/game.bvh", sample(GAME_WALK));
    project.write("in/broken.bvh", "HIERARCHY\n");
    project.write("in/notes.txt", "");
    let facts = json_of(&project, "inspect in", 0);
    let totals = json!(["kind", "inputs", "clips", "passed_over"].map(|key| &facts[key]));
    assert_eq!(totals, json!(["folder", 4, 3, { ".txt": 1 }]));

    let named = json_of(&project, "inspect in/run.bvh in/walk.bvh in/game.bvh", 0);
    let [run, walk, game] = [0, 1, 2].map(|index| &named["clips"][index]);
    let rigs = facts["rigs"].as_array().unwrap();
    assert_eq!(rigs.len(), 2);
    assert_eq!(
        rigs[0]["frames"],
        run["frames"].as_u64().unwrap() + walk["frames"].as_u64().unwrap()
    );
    for (rig, first) in rigs.iter().zip([run, game]) {
        assert_eq!((&rig["skeleton"], &rig["roles"]), (&first["skeleton"], &first["roles"]));
        assert_eq!(
            (&rig["example"], count(&rig["joints"])),
            (&first["clip_id"], count(&first["names"]))
        );
        for key in ["fps", "up", "metres_per_unit"] {
            assert_eq!(rig[key], json!([first[key]]), "{key}");
        }
    }
    let text = project.posemill(&["inspect", "in"]).exits(0).stdout;
    for part in ["4 inputs: 3 clips", "on 2 rigs", "60 fps", "broken.bvh"] {
        assert_has(&text, part);
    }

    fs::create_dir(project.path("empty")).unwrap();
    project.posemill(&["inspect", "empty"]).fails_with("input.no_motion");
}

#[test]
fn a_damaged_shard_costs_only_its_own_clips() {
    let project = project();
    project.write("in/game.bvh", sample(GAME_WALK));
    project.run(&[]);
    let game = json_of(&project, "inspect in/game.bvh", 0);
    let folder = format!("frames/{}/", game["clips"][0]["skeleton"].as_str().unwrap());
    let shard = project.snapshot("out").into_keys().find(|name| name.starts_with(&folder)).unwrap();
    project.damage(&format!("out/{shard}"));

    assert_eq!(json_of(&project, "view out --clip walk", 0)["clips"], json!(["walk"]));
    project.posemill(&["view", "out"]).fails_with("dataset.damaged");
    let linted = json_of(&project, "lint out", 1);
    let findings = linted["findings"].as_array().unwrap();
    let errors = findings.iter().filter(|finding| finding["severity"] == "error");
    let errors = Vec::from_iter(errors.map(|finding| [&finding["file"], &finding["code"]]));
    assert_eq!(
        (json!(errors), &linted["clips"]),
        (json!([["out/game", "dataset.damaged"]]), &json!(2))
    );
}
