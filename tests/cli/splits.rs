//! Labels, splits, rules and duplicates.

use serde_json::json;

use crate::support::files::{GAME_WALK, JUMP, RUN, WALK, sample, with_rows};
use crate::support::{Project, assert_has, text};

const BY_SUBJECT: &str =
    "input.labels = '(?<theme>[a-z]+)\\d+_(?<subject>\\w+)$'\nsplit.by = 'subject'\n";

#[test]
fn named_groups_are_held_out_and_the_rest_is_train() {
    let project = Project::with_samples();
    project.write("in/odd.bvh", sample(WALK));
    project.recipe(&format!(
        "{BY_SUBJECT}split.test = ['subject3', 'subject9']\nsplit.validation = ['subject4']"
    ));
    assert_has(&project.try_run(&[]).exits(0).stderr, "`subject9`");
    let dataset = project.dataset("out");
    assert_eq!(dataset.labels(WALK), json!({"theme": "walk", "subject": "subject1"}));
    for clip in &dataset.clips {
        let split = match text(&clip["clip_id"]).chars().last() {
            Some('3') => "test",
            Some('4') => "validation",
            _ => "train",
        };
        assert_eq!(clip["split"], split);
        assert_has(text(&clip["shard"]), &format!("frames/{}/{split}-", text(&clip["skeleton"])));
    }
    let refused = &dataset.rejected()[0];
    assert_eq!([&refused["clip_id"], &refused["code"]], ["odd", "split.no_label"]);
}

#[test]
fn a_share_takes_whole_groups_by_the_seed() {
    let project = Project::with_samples();
    let held_out = |seed| {
        project.recipe(&format!("{BY_SUBJECT}split.test = 0.5\nsplit.seed = {seed}"));
        let dataset = project.build(&[]);
        let subjects = |split| {
            dataset
                .ids_in(split)
                .iter()
                .map(|id| dataset.labels(id)["subject"].take())
                .collect::<Vec<_>>()
        };
        let test = subjects("test");
        assert!(subjects("train").iter().all(|subject| !test.contains(subject)));
        test
    };
    let first = held_out(0);
    assert!((1..4).any(|seed| held_out(seed) != first));
}

#[test]
fn an_id_that_took_its_extension_keeps_its_labels_and_its_split() {
    let project = Project::new();
    project.write("in/walk1_s5.bvh", sample(WALK));
    project.posemill(&["convert", "in/walk1_s5.bvh", "in/walk1_s5.npz"]).exits(0);
    project.recipe(&format!("{BY_SUBJECT}split.test = ['s5']"));
    assert_has(&project.try_run(&[]).exits(0).stderr, "no clip is in train");
    assert_eq!(project.dataset("out").ids_in("test"), ["walk1_s5.bvh", "walk1_s5.npz"]);
}

#[test]
fn rules_apply_where_they_match_and_later_ones_win() {
    let project = Project::with_samples();
    project.recipe(
        "input.rule = [
            {match = 'studio/**', fps = 25, unit = 'mm', labels = {rig = 'studio', day = 2}},
            {match = 'run*', fps = 50, contact_points = ['Head']},
            {match = 'beat/**', fps = 120},
        ]",
    );
    assert_has(&project.try_run(&[]).exits(0).stderr, "`beat/**` matches no input");
    let dataset = project.dataset("out");
    let facts = |id| ["fps", "metres_per_unit"].map(|key| dataset.clip(id)[key].as_f64().unwrap());
    assert_eq!([WALK, RUN, GAME_WALK].map(facts), [[25.0, 0.001], [50.0, 0.001], [60.0, 0.0254]]);
    assert_eq!(dataset.labels(RUN), json!({"rig": "studio", "day": "2"}));
    assert_eq!(dataset.labels(GAME_WALK), json!({}));
    assert_eq!(dataset.skeleton(RUN)["contact_points"], json!(["Head"]));
}

#[test]
fn a_clip_in_another_unit_than_its_skeleton_mates_is_noted() {
    let project = Project::with_samples();
    project.recipe(&format!("input.rule = [{{match = '{JUMP}.bvh', unit = 'in'}}]"));
    assert_eq!(project.build(&[]).noted("rig.differs_from_others"), [JUMP]);
}

#[test]
fn duplicates_are_noted_and_dropped_only_on_request() {
    let project = Project::new();
    for (name, id) in [("a", WALK), ("b", WALK), ("c", RUN), ("d", RUN), ("e", JUMP)] {
        project.write(&format!("in/{name}.bvh"), sample(id));
    }
    let recipe = "output.shard_mb = 0.001\nsplit.test = ['d']\n";
    project.recipe(recipe);
    let dataset = project.build(&[]);
    assert_eq!(dataset.noted("duplicate.motion"), ["a", "b", "c", "d"]);
    assert_eq!(dataset.ids_in("test"), ["c", "d"]);

    project.recipe(&format!("{recipe}input.duplicates = 'drop'"));
    let dataset = project.build(&["--strict"]);
    assert_eq!(dataset.ids(), ["a", "d", "e"]);
    assert_eq!(dataset.ids_in("test"), ["d"]);
    let codes: Vec<_> = dataset.rejected().iter().map(|line| line["code"].clone()).collect();
    assert_eq!(codes, ["filter.duplicate"; 2]);

    project.remove("in/a.bvh");
    assert_eq!(project.build(&[]).ids(), ["b", "d", "e"]);
}

#[test]
fn the_rest_poses_of_two_bodies_are_no_duplicates() {
    let project = Project::new();
    project.recipe("input.duplicates = 'drop'");
    for (name, id) in [("tall", "studio/walk1_subject3"), ("short", "studio/walk1_subject2")] {
        let rest =
            with_rows(&sample(id), |rows| vec!["0 ".repeat(rows[0].split_whitespace().count())]);
        project.write(&format!("in/{name}.bvh"), rest);
    }
    assert_eq!(project.build(&[]).ids(), ["short", "tall"]);
}

#[test]
fn derived_clips_stay_in_the_split_of_the_clip_that_they_name() {
    let project = Project::with_samples();
    project.recipe("split.test = 0.5");
    let plain = project.build(&[]);
    assert!(!plain.ids_in("test").is_empty() && !plain.ids_in("train").is_empty());
    project.recipe(
        "split.test = 0.5\nstage = [{op = 'speed', factors = [1.25]}, {op = 'contacts'}, \
         {op = 'gait'}, {op = 'segment', seconds = 1.0}, {op = 'mirror'}]",
    );
    let derived = project.build(&[]);
    for clip in &derived.clips {
        assert_eq!(clip["split"], plain.clip(text(&clip["source_clip_id"]))["split"]);
        assert_eq!(clip["mirrored"], text(&clip["clip_id"]).contains("@mirror@x1.25@"));
        assert_eq!(clip["speed"], 1.25);
    }
    assert!(derived.clips.len() > 2 * plain.clips.len());
    project.posemill(&["verify", "out"]).exits(0);
}
