//! `output.clips`: a motion file for each clip, beside the shards.

use crate::support::files::{GAME_WALK, JUMP, RUN, WALK, sample};
use crate::support::{Project, assert_close, assert_has, flat};

const BOTH: &str = "output.clips = ['bvh', 'npz']\n";

fn project(inputs: &[(&str, &str)]) -> Project {
    let project = Project::new();
    inputs.iter().for_each(|(name, id)| project.write(&format!("in/{name}.bvh"), sample(id)));
    project.recipe(BOTH);
    project
}

fn names(project: &Project, folder: &str) -> Vec<String> {
    project.snapshot(folder).into_keys().collect()
}

#[test]
fn each_file_holds_its_clip_and_is_verified() {
    let project = project(&[("a/walk", WALK), ("a/run", RUN), ("b/walk", GAME_WALK)]);
    project.build(&[]);
    let npz = ["a/run.npz", "a/skeleton.json", "a/walk.npz", "b/skeleton.json", "b/walk.npz"];
    assert_eq!(names(&project, "out/clips/npz"), npz);
    let positions =
        |path: &str| flat(posemill::load_all(project.path(path)).unwrap()[0].positions());
    for id in ["a/run", "b/walk"] {
        for format in ["bvh", "npz"] {
            let written = positions(&format!("out/clips/{format}/{id}.{format}"));
            assert_close(&written, &positions(&format!("in/{id}.bvh")), 1e-4);
        }
    }
    project.damage("out/clips/bvh/a/run.bvh");
    let problems = posemill::verify(project.path("out")).unwrap();
    assert_eq!(problems.len(), 1);
    assert_has(&problems[0].to_string(), "run.bvh");
}

#[test]
fn parts_and_later_inputs_give_the_same_bytes_as_one_run() {
    let inputs = [("walk", WALK), ("run", RUN), ("other", "studio/walk1_subject2")];
    let (whole, stepwise) = (project(&inputs), project(&inputs[..2]));
    [&whole, &stepwise].iter().for_each(|p| p.recipe(&format!("{BOTH}output.shard_mb = 0.001")));
    whole.build(&["--jobs", "1"]);
    stepwise.run(&["--part", "0/2"]);
    assert!(!stepwise.path("out/clips").exists());
    stepwise.run(&["--part", "1/2"]);
    assert_eq!(stepwise.run(&[])["inputs_reused"], 2);
    let before = stepwise.snapshot("out");
    assert!(before.contains_key("clips/npz/skeleton.json"));

    // With other bone lengths in the folder, no one skeleton is right for all.
    stepwise.write("in/other.bvh", sample(inputs[2].1));
    assert_eq!(stepwise.run(&[])["inputs_reused"], 2);
    assert!(stepwise.snapshot("out") == whole.snapshot("out"));
    let mut skeletons = whole.snapshot("out/clips/npz");
    skeletons.retain(|name, _| name.ends_with("skeleton.json"));
    let [other, run, walk] = Vec::from_iter(skeletons.into_values()).try_into().unwrap();
    assert!(run == walk && walk != other && walk == before["clips/npz/skeleton.json"]);

    stepwise.remove("in/other.bvh");
    assert_eq!(stepwise.run(&[])["inputs_reused"], 2);
    assert!(stepwise.snapshot("out") == before);
    stepwise.remove("out/clips/bvh/run.bvh");
    assert_eq!(stepwise.run(&[])["inputs_reused"], 1);
    assert!(stepwise.snapshot("out") == before);
}

#[test]
#[cfg(target_os = "linux")]
fn names_differ_on_any_disk() {
    let long = "é".repeat(120);
    let (first, second) = (format!("{long}1"), format!("{long}2"));
    let inputs = ["Walk", "walk", "a:b", "a_b", "alone", &first, &second];
    let project = project(&inputs.map(|name| (name, JUMP)));
    project.build(&[]);
    let names = names(&project, "out/clips/bvh");
    let folded: std::collections::BTreeSet<_> = names.iter().map(|n| n.to_lowercase()).collect();
    assert_eq!(folded.len(), inputs.len());
    assert_eq!(Vec::from_iter(names.iter().filter(|name| !name.contains('~'))), ["alone.bvh"]);
}

#[test]
fn stale_files_go_and_the_users_stay() {
    let project = project(&[("a/walk", WALK), ("run", RUN)]);
    project.write("out/clips/bvh/run.bvh", "mine");
    project.try_run(&[]).fails_with("output.foreign_file");
    assert_eq!(names(&project, "out"), ["clips/bvh/run.bvh"]);
    project.remove("out/clips/bvh/run.bvh");
    project.build(&[]);

    project.write("out/clips/bvh/run.bvh", "edited");
    project.write("out/clips/bvh/notes.txt", "mine");
    project.try_run(&[]).fails_with("output.foreign_file");
    project.recipe("");
    project.build(&[]);
    assert_eq!(names(&project, "out/clips"), ["bvh/notes.txt", "bvh/run.bvh"]);
    assert_eq!(project.read("out/clips/bvh/run.bvh"), "edited");
    assert!(!project.path("out/clips/npz").exists());
}

#[test]
#[cfg(unix)]
fn nothing_is_written_through_a_link() {
    let project = project(&[("walk", WALK)]);
    project.write("out/notes.txt", "");
    std::os::unix::fs::symlink(project.path("in"), project.path("out/clips")).unwrap();
    project.try_run(&[]).fails_with("output.foreign_file");
    assert_eq!(names(&project, "in"), ["walk.bvh"]);
}

#[test]
fn results_are_not_read_back() {
    let project = project(&[("walk", WALK)]);
    for _ in 0..2 {
        assert_eq!(project.run(&["--output", "in"])["inputs"], 1);
    }
    assert!(project.path("in/clips/bvh/walk.bvh").exists());
}

#[test]
fn a_wrong_list_is_refused_before_any_work() {
    let project = project(&[("walk", WALK)]);
    for (list, part) in [("'bvhh'", "`bvh`"), ("'npz', 'npz'", "twice"), ("'gltf'", "writes")] {
        project.recipe(&format!("output.clips = [{list}]"));
        assert_has(&project.try_run(&[]).fails_with("settings.bad_value"), part);
    }
    assert!(!project.path("out").exists());
}

#[test]
fn a_format_that_cannot_hold_a_clip_says_so_as_early_as_it_can() {
    let project = project(&[("walk", WALK)]);
    let recipe = |stages: &str| {
        project.recipe(&format!("output.clips = ['amass.npz', 'bvh']\nstage = [{stages}]"));
    };
    recipe("{op = 'retarget', to = 'humanoid22'}");
    assert_has(&project.try_run(&[]).fails_with("settings.bad_value"), "smpl22");
    assert!(!project.path("out").exists());

    recipe("");
    let summary = project.run(&[]).to_string();
    assert_has(&summary, "1 clip could not be written as .amass.npz");
    assert_has(&summary, "output.format_refused");
    assert_eq!(names(&project, "out/clips"), ["bvh/walk.bvh"]);

    recipe("{op = 'retarget', to = 'smpl22'}");
    project.build(&[]);
    assert_eq!(names(&project, "out/clips"), ["amass.npz/walk.amass.npz", "bvh/walk.bvh"]);
}
