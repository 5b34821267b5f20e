//! `posemill verify`.

use std::collections::BTreeMap;

use crate::support::files::{GAME_WALK, WALK};
use crate::support::{Project, assert_has, text};

#[test]
fn each_bad_file_is_named() {
    let project = Project::with_samples();
    let dataset = project.build(&[]);
    assert_eq!(project.posemill(&["verify", "out", "--json"]).exits(0).json()["ok"], true);

    let [flipped, lost] =
        [WALK, GAME_WALK].map(|id| format!("out/{}", text(&dataset.clip(id)["shard"])));
    project.damage(&flipped);
    project.remove(&lost);
    project.damage("out/clips.parquet");
    for path in ["out/stats.json", "out/README.md", "out/frames/extra.parquet"] {
        project.write(path, "{}");
    }
    let expected = BTreeMap::from([
        (&*flipped, "dataset.damaged"),
        (&*lost, "dataset.missing_file"),
        ("out/clips.parquet", "dataset.damaged"),
        ("out/stats.json", "dataset.damaged"),
        ("out/README.md", "dataset.card_edited"),
        ("out/frames/extra.parquet", "dataset.stray_file"),
    ]);
    let report = project.posemill(&["verify", "out", "--json"]).exits(1).json();
    let problems = report["problems"].as_array().unwrap().iter();
    let found: BTreeMap<_, _> =
        problems.map(|problem| (text(&problem["file"]), text(&problem["code"]))).collect();
    assert_eq!(found, expected);
    let printed = project.posemill(&["verify", "out"]).exits(1).stdout;
    expected.keys().for_each(|path| assert_has(&printed, path));
}

#[test]
fn a_newer_format_is_neither_judged_nor_overwritten() {
    let project = Project::with_samples();
    project.write("out/manifest.json", r#"{"format_version": 2}"#);
    project.posemill(&["verify", "out"]).fails_with("dataset.newer_format");
    project.try_run(&[]).fails_with("dataset.newer_format");
}
