//! `run`, `retarget` and `convert` share one engine, so each can do what the others can.

use serde_json::Value;

use crate::support::files::{JUMP, RUN, WALK, sample};
use crate::support::{Project, assert_has};

/// With two clips in `in`, and the character `hero.glb` on their skeleton.
fn project() -> Project {
    let project = Project::new();
    project.write("in/a/walk.bvh", sample(WALK));
    project.write("in/run.bvh", sample(RUN));
    project.write("jump.bvh", sample(JUMP));
    json_of(&project, "convert jump.bvh hero.glb", 0);
    project
}

fn json_of(project: &Project, line: &str, status: i32) -> Value {
    project.posemill(&Vec::from_iter(line.split(' ').chain(["--json"]))).exits(status).json()
}

fn bytes(project: &Project, path: &str) -> Vec<u8> {
    std::fs::read(project.path(path)).unwrap()
}

#[test]
fn convert_turns_a_folder_into_files_and_goes_on_past_a_bad_one() {
    let project = project();
    project.write("in/broken.bvh", "HIERARCHY\n");
    let result = json_of(&project, "convert in files --format glb", 1);
    assert_eq!(result["rejected"][0]["source"], "in/broken.bvh");
    assert_eq!(result["files"][0]["path"], "files/a/walk.glb");

    json_of(&project, "convert in/run.bvh run.glb", 0);
    assert!(bytes(&project, "files/run.glb") == bytes(&project, "run.glb"));
}

#[test]
fn convert_turns_a_dataset_into_the_files_that_its_recipe_would_write() {
    let project = project();
    project.recipe("output.clips = ['bvh']\nstage = [{ op = 'resample', fps = 20 }]");
    project.run(&[]);
    json_of(&project, "convert out files --format bvh", 0);
    for name in ["a/walk", "run"] {
        let [direct, later] = ["out/clips/bvh", "files"].map(|folder| {
            posemill::load_all(project.path(&format!("{folder}/{name}.bvh"))).unwrap().remove(0)
        });
        assert_eq!(later.fps(), 20.0);
        let gap = direct.positions() - later.positions();
        assert!(gap.iter().all(|metres| metres.abs() < 1e-4), "{name}");
    }
}

#[test]
fn convert_never_replaces_the_files_of_the_folder_that_it_reads() {
    let project = project();
    let before = bytes(&project, "in/run.bvh");
    project.posemill(&["convert", "in", "in", "--format", "bvh"]).exits(1);
    assert!(bytes(&project, "in/run.bvh") == before);
}

#[test]
fn a_recipe_writes_onto_a_character_and_into_a_library_as_retarget_does() {
    let project = project();
    project.recipe(
        "output.clips = ['glb']
        output.glb = { model = 'hero.glb', library = 'moves.anim.glb', drop_static = true }
        stage = [{ op = 'retarget', to = 'hero.glb' }]",
    );
    project.build(&["--strict"]);
    let retarget = "retarget in --to hero.glb --drop-static";
    json_of(&project, &format!("{retarget} --output files --format glb"), 0);
    json_of(&project, &format!("{retarget} --library moves.anim.glb"), 0);
    assert!(bytes(&project, "out/clips/glb/run.glb") == bytes(&project, "files/run.glb"));

    let [stored, direct] = ["out/clips/moves.anim.glb", "moves.anim.glb"]
        .map(|path| posemill::load_all(project.path(path)).unwrap());
    assert_eq!((stored.len(), direct.len()), (2, 2));
    for (stored, direct) in stored.iter().zip(&direct) {
        assert_eq!(stored.id(), direct.id());
        assert!((stored.positions() - direct.positions()).iter().all(|gap| gap.abs() < 1e-4));
    }

    project.remove("in/run.bvh");
    project.build(&[]);
    assert_eq!(posemill::load_all(project.path("out/clips/moves.anim.glb")).unwrap().len(), 1);
}

#[test]
fn glb_options_without_a_glb_are_refused() {
    let project = project();
    project.recipe("output.clips = ['bvh']\noutput.glb.model = 'hero.glb'");
    assert_has(&project.try_run(&[]).fails_with("output.not_glb"), "recipe.toml:4");
}

#[test]
fn retarget_in_parts_gives_the_files_of_one_call() {
    let project = project();
    let retarget = "retarget in --to smpl22 --output";
    let whole = json_of(&project, &format!("{retarget} whole"), 0);
    for part in ["0/2", "1/2"] {
        let result = json_of(&project, &format!("{retarget} parts --part {part}"), 0);
        assert_eq!((&result["finished"], &result["inputs"]), (&false.into(), &1.into()));
    }
    assert!(!project.path("parts/run.bvh").exists());

    let last = json_of(&project, &format!("{retarget} parts"), 0);
    assert_eq!(last["inputs_reused"], 2);
    assert_eq!(last["clips"], whole["clips"]);
    assert!(project.snapshot("parts") == project.snapshot("whole"));
}
