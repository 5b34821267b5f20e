//! A run never loses clips without a word, and never publishes the folders above its inputs.

use std::fs;

use serde_json::json;

use crate::support::files::{self, JUMP, RUN, WALK, sample};
use crate::support::{Project, assert_has};

#[test]
fn a_named_folder_that_has_become_empty_stops_the_run() {
    let project = Project::with_samples();
    let inputs = ["--input", "in/studio", "in/game"];
    project.run(&inputs);
    let before = project.snapshot("out");
    fs::remove_dir_all(project.path("in/game")).unwrap();
    project.write("in/game/notes.txt", "");
    assert_has(&project.try_run(&inputs).fails_with("input.no_motion"), "in/game");
    assert!(project.snapshot("out") == before);
}

#[cfg(unix)]
#[test]
fn a_link_that_now_dangles_stops_the_run() {
    let project = Project::new();
    project.write("in/walk.bvh", sample(WALK));
    project.write("drive/run.bvh", sample(RUN));
    std::os::unix::fs::symlink(project.path("drive"), project.path("in/more")).unwrap();
    assert_eq!(project.build(&[]).ids(), ["more/run", "walk"]);
    fs::rename(project.path("drive"), project.path("unmounted")).unwrap();

    assert_has(&project.try_run(&[]).fails_with("input.lost"), "in/more");
    project.try_run(&["--input", "./in"]).fails_with("input.lost");
    project.try_run(&["--input", "in/walk.bvh", "in/more"]).fails_with("input.not_found");
    assert_eq!(project.dataset("out").clips.len(), 2);
    assert_eq!(project.run(&["--force"])["removed"], json!(["more/run"]));
    assert_eq!(project.dataset("out").rejected()[0]["code"], "input.not_found");
}

#[test]
fn a_rerun_says_how_many_clips_it_removed() {
    let project = Project::with_samples();
    assert_eq!(project.run(&[])["removed"], json!(null));
    assert_has(&project.posemill(&["run", "recipe.toml"]).stdout, "removed 0 clips");
    project.remove(&format!("in/{WALK}.bvh"));
    project.recipe("stage = [{op = 'filter', min = {length_s = 2.45}}]");
    assert_has(&project.posemill(&["run", "recipe.toml"]).exits(0).stdout, "removed 5 clips");
}

#[test]
fn a_dataset_of_other_inputs_is_replaced_only_by_force() {
    let project = Project::new();
    for (path, id) in [("in/take", WALK), ("day2/take", RUN), ("day3/jump", JUMP)] {
        project.write(&format!("{path}.bvh"), sample(id));
    }
    project.run(&[]);
    let before = project.snapshot("out");
    for other in ["day2", "day3"] {
        assert_has(
            &project.try_run(&["--input", other]).fails_with("output.other_dataset"),
            "--force",
        );
        assert!(project.snapshot("out") == before);
    }
    let forced = project.run(&["--input", "day3", "--force"]);
    assert_eq!([&forced["removed"], &forced["inputs_reused"]], [&json!(["take"]), &json!(1)]);
}

#[test]
fn no_published_file_names_the_folders_above_an_absolute_path() {
    let project = Project::new();
    let home = project.path("private_home").display().to_string();
    project.write("private_home/day1/walk.bvh", sample(WALK));
    project.write("private_home/day1/bad.bvh", "HIERARCHY\n");
    project.write("private_home/day1/run.npz", files::npz(RUN));
    project.write("private_home/day1/lost.npz", files::npz(RUN));
    project.write("private_home/jump.bvh", sample(JUMP));
    project.write("private_home/all.zip", files::zip(&[("a.bvh", sample(WALK).as_bytes())]));
    project.write("private_home/rig.json", files::skeleton_json("Hips"));
    project.write("private_home/takes.csv", "id,caption\nwalk,a walk\nnone,nothing\n");
    project.write(
        "recipe.toml",
        format!(
            "input.paths = ['{home}/day1', '{home}/jump.bvh', '{home}/all.zip']
            input.table = '{home}/takes.csv'
            input.rule = [{{skeleton = '{home}/rig.json'}}, {{match = 'lost*', skeleton = '{home}/no.json'}}]
            split.test = ['{home}/jump.bvh']
            stage = [{{op = 'retarget', to = '{home}/jump.bvh'}}]
            output = {{path = '{home}/out', clips = ['glb', 'npz']}}"
        ),
    );
    project.run(&[]);
    let dataset = project.dataset("private_home/out");
    assert_eq!(
        dataset.column("source"),
        ["all.zip/a.bvh", "jump.bvh", "day1/run.npz", "day1/walk.bvh"]
    );
    assert_eq!(dataset.rejected().len(), 2);
    let mut texts =
        vec![format!("{:?}", dataset.clips), project.read("private_home/out/report.html")];
    let files = project.snapshot("private_home/out").into_values();
    texts.extend(files.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()));
    for text in texts {
        assert_eq!(text.lines().find(|line| line.contains("private_home")), None);
    }
}
