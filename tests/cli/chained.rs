//! A dataset as the input of a second recipe.

use crate::support::files::{WALK, sample};
use crate::support::tables::{Dataset, numbers};
use crate::support::{Project, assert_close, assert_has};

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
    project.try_run(&["--input", "first", "--output", "first"]).exits(1);
    assert_eq!(project.snapshot("first"), before);
}
