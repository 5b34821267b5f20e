//! A dataset as the input of a second recipe.

use std::collections::BTreeSet;

use serde_json::json;

use crate::support::files::{JUMP, RUN, WALK, sample};
use crate::support::tables::{Dataset, numbers};
use crate::support::{Project, assert_close, assert_has, repository};

const FIRST: &str = "input.labels = '(?<theme>[a-z]+)\\d+_(?<subject>\\w+)$'
input.rule = [{ labels = { caption = 'waves the left hand' } }]
stage = [{ op = 'mirror' }, { op = 'segment', seconds = 1 }, { op = 'contacts' }]
split = { by = 'subject', test = ['subject3'] }";

/// With the dataset `first`, and its inputs gone.
fn project() -> (Project, Dataset) {
    let project = Project::with_samples();
    project.recipe(FIRST);
    project.run(&["--output", "first"]);
    std::fs::remove_dir_all(project.path("in")).unwrap();
    let first = project.dataset("first");
    (project, first)
}

#[test]
fn clips_keep_their_motion_labels_splits_and_groups() {
    let (project, first) = project();
    project.recipe("stage = [{ op = 'contacts' }]");
    let second = project.build(&["--input", "first", "--strict"]);

    assert_eq!(second.clips.len(), first.clips.len());
    assert!(!first.ids_in("test").is_empty());
    for id in first.ids() {
        for column in ["split", "group", "take"] {
            assert_eq!(second.clip(id)[column], first.clip(id)[column], "{id}");
        }
        assert_eq!(second.labels(id), first.labels(id), "{id}");
    }
    let id = first.ids()[0];
    let positions =
        |dataset: &Dataset| numbers(dataset.frames(id).iter().map(|frame| &frame["positions"]));
    assert_close(&positions(&second), &positions(&first), 1e-5);
}

#[test]
fn what_the_first_recipe_found_is_named_if_it_is_not_found_again() {
    let (project, _) = project();
    project.recipe("");
    assert_has(&project.run(&["--input", "first"])["warnings"].to_string(), "`contacts`");
}

#[test]
fn a_file_joins_the_split_of_its_twin_in_the_dataset() {
    let (project, first) = project();
    let held_out = "studio/walk1_subject3";
    assert!(first.ids_in("test").iter().any(|id| id.starts_with(held_out)));
    project.write("more/copy.bvh", sample(held_out));
    project.write("more/other.bvh", sample(WALK));
    project.recipe("");
    let second = project.build(&["--input", "first", "--input", "more"]);
    assert_eq!([&second.clip("copy")["split"], &second.clip("other")["split"]], ["test", "train"]);
}

#[test]
fn a_second_recipe_can_split_by_a_stored_label() {
    let project = Project::with_samples();
    project.recipe("input.labels = '_(?<subject>\\w+)$'");
    project.run(&["--output", "first"]);
    project.recipe("split = { by = 'subject', test = ['subject2'] }");
    let second = project.build(&["--input", "first"]);
    let of_subject = second.ids().into_iter().filter(|id| id.ends_with("subject2"));
    assert_eq!(second.ids_in("test"), Vec::from_iter(of_subject));
    assert!(!second.ids_in("test").is_empty());
}

#[test]
fn a_dataset_is_not_its_own_input() {
    let (project, _) = project();
    let before = project.snapshot("first");
    project.recipe("");
    let ran = project.try_run(&["--input", "first", "--output", "first"]);
    assert_has(&ran.fails_with("input.no_motion"), "its own input");
    assert_eq!(project.snapshot("first"), before);
}

#[test]
fn pieces_that_look_alike_stay_in_their_splits() {
    let project = Project::with_samples();
    project.recipe(&FIRST.replace(", { op = 'contacts' }", ""));
    project.run(&["--output", "first"]);
    project.recipe("");
    assert_eq!(project.run(&["--input", "first"])["moved"], json!([]));
    let held_out = ["first", "out"].map(|name| project.dataset(name).ids_in("test").len());
    assert_eq!(held_out[0], held_out[1]);
}

#[test]
fn allow_leaks_keeps_twins_in_their_stored_splits() {
    let project = Project::new();
    project.write("in/a.bvh", sample(WALK));
    project.write("in/b.bvh", sample(WALK));
    project.write("splits.csv", "clip,split\na,train\nb,test\n");
    project.recipe("input.table = 'splits.csv'\nsplit.allow_leaks = true");
    project.run(&["--output", "first"]);
    for (allow_leaks, held_out) in [(true, vec!["b"]), (false, vec![])] {
        project.recipe(&format!("split.allow_leaks = {allow_leaks}"));
        project.run(&["--input", "first", "--output", &format!("second-{allow_leaks}")]);
        assert_eq!(project.dataset(&format!("second-{allow_leaks}")).ids_in("test"), held_out);
    }
}

#[test]
fn a_new_take_of_a_held_out_subject_is_held_out_too() {
    let project = Project::new();
    project.write("in/walk_ann.bvh", sample(WALK));
    project.write("in/run_bob.bvh", sample(RUN));
    let labels = "input.labels = '_(?<subject>[a-z]+)$'";
    project.recipe(&format!("{labels}\nsplit = {{ by = 'subject', test = ['bob'] }}"));
    project.run(&["--output", "first"]);
    project.write("more/jump_bob.bvh", sample(JUMP));
    project.recipe(labels);
    let second = project.build(&["--input", "first", "--input", "more"]);
    assert_eq!(second.ids_in("test"), ["jump_bob", "run_bob"]);
}

#[test]
fn two_recipes_give_the_ids_that_one_would() {
    let [mirror, segment] = ["{ op = 'mirror' }", "{ op = 'segment', seconds = 1 }"];
    let speed = "{ op = 'speed', factors = [1, 1.25] }";
    let project = Project::new();
    project.write("in/walk.bvh", sample(WALK));
    let pairs =
        [(mirror, mirror), (speed, speed), (segment, mirror), (segment, speed), (speed, mirror)];
    for (index, (first, second)) in pairs.into_iter().enumerate() {
        let ids = |stages: &str, input: &str, output: &str| {
            project.recipe(&format!("stage = [{stages}]"));
            let output = format!("{output}{index}");
            project.run(&["--input", input, "--output", &output]);
            BTreeSet::from_iter(project.dataset(&output).ids().into_iter().map(str::to_owned))
        };
        ids(first, "in", "first");
        let chained = ids(second, &format!("first{index}"), "second");
        assert_eq!(chained, ids(&format!("{first}, {second}"), "in", "both"), "{first}, {second}");
    }
}

#[test]
fn a_list_names_stored_pieces_by_their_take() {
    let project = Project::with_samples();
    project.recipe("stage = [{ op = 'segment', seconds = 1 }]");
    project.run(&["--output", "first"]);
    project.recipe("split.test = ['walk1_subject1']");
    let second = project.build(&["--input", "first"]);
    let pieces = Vec::from_iter(second.ids().into_iter().filter(|id| id.starts_with(WALK)));
    assert!(pieces.len() > 1);
    assert_eq!(second.ids_in("test"), pieces);
}

#[test]
fn a_rule_that_cannot_bear_on_stored_clips_is_named() {
    let (project, _) = project();
    project.recipe("input.rule = [{ fps = 50 }]");
    assert_has(&project.run(&["--input", "first"])["warnings"].to_string(), "`fps`");
}

#[test]
fn nothing_is_written_among_its_shards() {
    let (project, _) = project();
    let before = project.snapshot("first");
    for output in ["first/frames", "first/frames/new/deep"] {
        let ran = project.posemill(&["convert", "first", output, "--format", "bvh"]);
        ran.fails_with("output.in_dataset");
    }
    assert!(project.snapshot("first") == before);
}

#[test]
fn short_clips_without_take_keys_stop_the_run_unless_leaks_are_allowed() {
    let (project, released) = (Project::new(), repository("tests/format-1/dataset"));
    project.recipe("");
    assert_has(&project.try_run(&["--input", &released]).fails_with("split.leak"), "take keys");
    assert!(!project.path("out/manifest.json").exists());

    project.recipe("split.allow_leaks = true");
    let second = project.build(&["--input", &released]);
    assert_eq!(second.ids_in("test"), ["run1_subject3", "run1_subject3@mirror"]);
}
