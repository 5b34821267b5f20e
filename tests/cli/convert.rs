//! `posemill convert`.

use crate::support::files::{GAME_WALK, WALK, sample};
use crate::support::{Project, assert_close, flat};

/// The words and the numbers of a BVH text.
fn tokens(bvh: &str) -> (Vec<&str>, Vec<f64>) {
    let words = bvh.split_whitespace().filter(|word| word.parse::<f64>().is_err());
    (words.collect(), bvh.split_whitespace().filter_map(|word| word.parse().ok()).collect())
}

#[test]
fn bvh_comes_back_from_npz_with_its_unit_up_axis_end_sites_and_orders() {
    for id in [WALK, GAME_WALK] {
        let (project, original) = (Project::new(), sample(id));
        project.write("first.bvh", &original);
        project.posemill(&["convert", "first.bvh", "made/second.npz"]).exits(0);
        project.posemill(&["convert", "made/second.npz", "third.bvh"]).exits(0);

        let written = project.read("third.bvh");
        assert_eq!(tokens(&written).0, tokens(&original).0);
        // Up to the first frame's root position. Angles have several spellings; positions have one.
        let (header, _) = original.split_once("Frame Time:").unwrap();
        let compared = tokens(header).1.len() + 4;
        assert_close(&tokens(&written).1[..compared], &tokens(&original).1[..compared], 1e-3);
        let positions = |path| flat(posemill::load_all(project.path(path)).unwrap()[0].positions());
        for path in ["made/second.npz", "third.bvh"] {
            assert_close(&positions(path), &positions("first.bvh"), 1e-4);
        }
    }
}

#[test]
fn a_failed_conversion_changes_no_file() {
    let project = Project::new();
    project.write("walk.bvh", sample(WALK));
    let before = project.snapshot("");
    project.posemill(&["convert", "walk.bvh", "./walk.bvh"]).fails_with("output.is_input");
    project.posemill(&["convert", "walk.bvh", "walk.txt"]).fails_with("file.unknown_format");
    project.posemill(&["convert", "missing.npz", "walk.bvh"]).fails_with("io.read");
    assert!(project.snapshot("") == before);
}

#[test]
fn numbered_files_keep_an_extension_of_two_parts() {
    let project = Project::new();
    ["a", "b"].iter().for_each(|name| project.write(&format!("in/{name}.bvh"), sample(WALK)));
    project.posemill(&["retarget", "in", "--to", "smpl22", "--library", "all.anim.glb"]).exits(0);
    let ran = project.posemill(&["convert", "all.anim.glb", "out/x.amass.npz", "--json"]);
    assert_eq!(ran.exits(0).json()["files"][1]["clip_id"], "all#b");
    let names = Vec::from_iter(project.snapshot("out").into_keys());
    assert_eq!(names, ["x_1.amass.npz", "x_2.amass.npz"]);
    let ran = project.posemill(&["convert", "out/x_2.amass.npz", "back.bvh", "--json"]);
    assert_eq!(ran.exits(0).json()["files"][0]["clip_id"], "x_2");
}

#[test]
fn a_numbered_name_replaces_no_other_file() {
    let project = Project::new();
    ["a.bvh", "b.bvh"].iter().for_each(|name| project.write(name, sample(WALK)));
    project.posemill(&["convert", "a.bvh", "b.bvh", "two.glb"]).exits(0);
    project.write("out/take_2.bvh", sample(GAME_WALK));
    let before = project.snapshot("out");
    project.posemill(&["convert", "two.glb", "out/take.bvh"]).fails_with("output.exists");
    assert_eq!(project.snapshot("out"), before);

    project.remove("out/take_2.bvh");
    for _ in 0..2 {
        project.posemill(&["convert", "two.glb", "out/take.bvh"]).exits(0);
    }
    project.write("out/take_2.bvh", "mine");
    project.posemill(&["convert", "two.glb", "out/take.bvh", "--force"]).exits(0);
    assert_eq!(project.read("out/take_2.bvh"), project.read("out/take_1.bvh"));
}

#[test]
fn a_way_through_a_missing_folder_is_guarded_too() {
    let project = Project::new();
    project.write("in/walk.bvh", sample(WALK));
    for name in ["in/hero.glb", "in/page.html", "in/model.npz"] {
        project.write(name, "mine");
    }
    let before = project.snapshot("in");
    for (words, code) in [
        ("convert in/walk.bvh new/../in/walk.bvh", "output.is_input"),
        ("convert in/walk.bvh in/model.npz --body-model in/model.npz", "output.is_input"),
        ("convert in/walk.bvh new/../in/hero.glb", "output.exists"),
        ("view in/walk.bvh --output new/../in/page.html", "output.foreign_file"),
    ] {
        project.posemill(&Vec::from_iter(words.split(' '))).fails_with(code);
    }
    let clip = &posemill::load_all(project.path("in/walk.bvh")).unwrap()[0];
    let error = posemill::save(clip, project.path("in/hero.glb")).unwrap_err();
    assert_eq!(error.code(), "output.exists");
    assert_eq!(project.snapshot("in"), before);
}
