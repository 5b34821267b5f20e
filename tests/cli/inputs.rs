//! Which files are read, and what their clips are called.

use serde_json::json;

use crate::support::files::{self, JUMP, RUN, WALK, sample, zip};
use crate::support::{Project, assert_has};

#[test]
fn an_id_starts_below_the_input_folder() {
    let project = Project::new();
    project.write("in/s1/walk.bvh", sample(WALK));
    project.write("in/s1/deep/run.v2.BVH", sample(RUN));
    project.write("in/other/jump.bvh", sample(JUMP));
    let cases: [(&[&str], &[&str]); 7] = [
        (&["in"], &["other/jump", "s1/deep/run.v2", "s1/walk"]),
        (&["in/s1/"], &["deep/run.v2", "walk"]),
        (&["in/s1/walk.bvh"], &["walk"]),
        (&["in/*/*.bvh"], &["other/jump", "s1/walk"]),
        (&["in/**/r*"], &["s1/deep/run.v2"]),
        (&["in/s*"], &["s1/deep/run.v2", "s1/walk"]),
        (&["in/other", "in/other/jump.bvh"], &["jump"]),
    ];
    for (paths, ids) in cases {
        let dataset = project.build(&[&["--force", "--input"], paths].concat());
        assert_eq!(dataset.ids(), ids, "{paths:?}");
        for source in dataset.column("source") {
            assert!(source.starts_with("in/") && project.path(source).is_file());
        }
    }
}

#[test]
fn a_zip_is_read_like_a_folder_with_its_side_files() {
    let project = Project::new();
    let archive = |root| {
        zip(&[
            ("walk.bvh", sample(WALK).as_bytes()),
            ("set/run.npz", &files::npz(RUN)),
            ("set/skeleton.json", files::skeleton_json(root).as_bytes()),
            ("__MACOSX/._walk.bvh", b"litter"),
        ])
    };
    for root in ["Hips", "Pelvis"] {
        project.write("in/all.zip", archive(root));
        let dataset = project.build(&["--strict", "--input", "in/all.zip"]);
        assert_eq!(dataset.ids(), ["set/run", "walk"]);
        assert_eq!(dataset.column("source"), ["in/all.zip/set/run.npz", "in/all.zip/walk.bvh"]);
        assert_eq!(dataset.skeleton("set/run")["names"][0], root);
    }
    assert_has(&project.try_run(&[]).fails_with("input.no_motion"), "zip");

    project.write("in/cut.zip", &archive("Hips")[..999]);
    let dataset = project.build(&["--input", "in/*.zip"]);
    assert_eq!(dataset.clips.len(), 2);
    assert_eq!(dataset.rejected()[0]["code"], "zip.unreadable");
}

#[test]
fn shared_ids_take_more_of_their_paths() {
    let project = Project::new();
    for (path, id) in [("a/take", WALK), ("b/take", RUN), ("b/alone", JUMP)] {
        project.write(&format!("{path}.bvh"), sample(id));
    }
    let dataset = project.build(&["--input", "a", "--input", "b"]);
    assert_eq!(dataset.ids(), ["a/take", "alone", "b/take"]);
    assert_eq!(dataset.noted("input.id_extended"), ["a/take", "b/take"]);
}

#[test]
fn clutter_and_the_output_itself_are_passed_over() {
    let project = Project::new();
    project.write("in/walk.bvh", sample(WALK));
    for name in ["README.md", "shape.npz", "._walk.bvh", ".git/old.bvh", "made/preview.bvh"] {
        project.write(&format!("in/{name}"), "not motion");
    }
    for reused in [0, 1] {
        let summary = project.run(&["--strict", "--output", "in/made"]);
        assert_eq!([&summary["inputs"], &summary["inputs_reused"]], [1, reused]);
        assert_eq!(summary["passed_over"], json!({".md": 1, ".npz": 1}));
    }
}

#[test]
fn a_path_that_leads_nowhere_stops_the_run() {
    let project = Project::with_samples();
    for path in ["missing", "in/*.fbx"] {
        assert_has(&project.try_run(&["--input", "in", path]).fails_with("input.not_found"), path);
    }
    assert!(!project.path("out").exists());
}
