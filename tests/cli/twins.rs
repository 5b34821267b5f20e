//! No take is in two splits: not by its path, not by its twins, and not by a rerun.

use std::collections::BTreeMap;
use std::fs;

use serde_json::json;

use crate::support::files::{JUMP, RUN, WALK, sample, with_rows};
use crate::support::{Dataset, Project, assert_has, text};

const HALF: &str = "split.test = 0.5\n";
const BY_SUBJECT: &str = "input.labels = '_(?<subject>[^_]+)$'\nsplit.by = 'subject'\n";

/// The split of each clip, by the name of its file.
fn splits(dataset: &Dataset) -> BTreeMap<String, String> {
    let name = |source: &str| source.rsplit('/').next().unwrap().to_owned();
    let pair =
        |clip: &serde_json::Value| (name(text(&clip["source"])), text(&clip["split"]).into());
    dataset.clips.iter().map(pair).collect()
}

fn fresh(project: &Project, inputs: &[&str]) -> Dataset {
    drop(fs::remove_dir_all(project.path("fresh")));
    project.run(&[&["--output", "fresh", "--input"], inputs].concat());
    project.dataset("fresh")
}

/// The samples' clips as files in `made/clips/<format>`, after `stages`.
fn derive(project: &Project, stages: &str, format: &str) {
    drop(fs::remove_dir_all(project.path("made")));
    project.recipe(&format!("stage = [{stages}]\noutput.clips = ['{format}']"));
    project.run(&["--output", "made"]);
}

#[test]
fn a_split_follows_from_the_motion_and_not_from_any_path() {
    let project = Project::with_samples();
    project.recipe(HALF);
    let all = splits(&fresh(&project, &["in"]));
    assert!((4..12).contains(&all.values().filter(|split| *split == "test").count()));
    let absolute = project.path("in/studio").display().to_string();
    for inputs in [&["in/studio"][..], &[&absolute, "in/game"], &["in/*/run*"], &["./in/../in"]] {
        for (name, split) in splits(&fresh(&project, inputs)) {
            assert_eq!(split, all[&name], "{inputs:?}");
        }
    }
    for (number, name) in all.keys().enumerate() {
        let rig = if name.contains("subject4") { "game" } else { "studio" };
        let bytes = project.read(&format!("in/{rig}/{name}")).replace('\n', "\r\n");
        project.write(&format!("each/{number:02}/motion.bvh"), bytes);
    }
    assert!(fresh(&project, &["each"]).column("split").into_iter().eq(all.values()));
}

#[test]
fn twins_share_a_split_under_any_name() {
    let project = Project::with_samples();
    for (stages, format) in [
        ("", "glb"),
        ("{op = 'resample', fps = 50}", "npz"),
        ("{op = 'retarget', to = 'humanoid22'}, {op = 'mirror'}", "bvh"),
        ("{op = 'trim', start_s = 0.3}", "bvh"),
    ] {
        derive(&project, stages, format);
        drop(fs::remove_dir_all(project.path("other")));
        let made = project.dataset("made");
        for (number, id) in made.ids().iter().enumerate() {
            let bytes = fs::read(project.path(&format!("made/clips/{format}/{id}.{format}")));
            project.write(&format!("other/{number}.{format}"), bytes.unwrap());
        }
        project.recipe(HALF);
        let both = fresh(&project, &["in", "other"]);
        for (number, clip) in made.clips.iter().enumerate() {
            let [copy, take] =
                [&number.to_string(), text(&clip["source_clip_id"])].map(|id| both.clip(id));
            assert_eq!(
                [&copy["split"], &copy["group"]],
                [&take["split"], &take["group"]],
                "{stages}"
            );
        }
        assert_eq!(
            both.column("group").iter().collect::<std::collections::BTreeSet<_>>().len(),
            15
        );

        project.recipe("input.duplicates = 'drop'");
        assert_eq!(fresh(&project, &["in", "other"]).clips.len(), 15, "{stages}");
    }
}

#[test]
fn derived_files_that_are_read_again_stay_with_their_take() {
    let project = Project::with_samples();
    derive(&project, "{op = 'speed', factors = [1.3]}, {op = 'segment', seconds = 0.5}", "bvh");
    project.recipe(HALF);
    for inputs in [&["in", "made/clips"][..], &["made/clips"]] {
        let mut seen = BTreeMap::new();
        for (name, split) in splits(&fresh(&project, inputs)) {
            let take = name.split(['@', '.']).next().unwrap().to_owned();
            assert_eq!(*seen.entry(take).or_insert(split.clone()), split, "{name}");
        }
        assert_eq!(seen.len(), 15);
    }
}

#[test]
fn names_alone_pair_two_formats_and_the_m_twins_of_humanml3d() {
    let project = Project::new();
    for (name, id) in [("000007", WALK), ("M000007", RUN), ("Mbox", JUMP)] {
        project.write(&format!("in/{name}.bvh"), sample(id));
    }
    project.write("in/box.bvh", sample("studio/run1_subject2"));
    project.write("source.bvh", sample("studio/walk1_subject2"));
    project.posemill(&["convert", "source.bvh", "in/box.glb"]).exits(0);
    project.recipe("split.test = ['000007', 'box.glb']");
    assert_eq!(project.build(&[]).ids_in("train"), ["Mbox"]);
}

#[test]
fn labels_or_a_table_that_part_twins_stop_the_run() {
    let project = Project::new();
    for (name, id) in [("a_Ann", WALK), ("b_Bo", WALK), ("c_Bo", RUN), ("d_Cy", JUMP)] {
        project.write(&format!("in/{name}.bvh"), sample(id));
    }
    project.write("twins.csv", "id,split\na_Ann,test\nb_Bo,train\n");
    project.write("group.csv", "id,split\nc_Bo,test\nb_Bo,train\n");
    let by_labels = format!("{BY_SUBJECT}split.test = ['Ann']");
    for (recipe, names) in [
        (&*by_labels, ["a_Ann", "b_Bo"]),
        ("input.table = 'twins.csv'", ["a_Ann", "b_Bo"]),
        (&format!("{BY_SUBJECT}input.table = 'group.csv'"), ["b_Bo", "c_Bo"]),
    ] {
        project.recipe(recipe);
        let error = project.try_run(&[]).fails_with("split.leak");
        names.iter().for_each(|name| assert_has(&error, name));
        assert!(!project.path("out/manifest.json").exists());
    }
    project.recipe(&format!("{by_labels}\ninput.duplicates = 'drop'"));
    assert_eq!(fresh(&project, &["in"]).ids(), ["a_Ann", "c_Bo", "d_Cy"]);

    project.recipe(&format!("{by_labels}\nsplit.allow_leaks = true"));
    assert_has(&project.try_run(&[]).exits(0).stderr, "`allow_leaks` leaves 1 group");
    let dataset = project.dataset("out");
    assert_eq!(dataset.ids_in("test"), ["a_Ann"]);
    assert_eq!(dataset.noted("duplicate.across_splits"), ["a_Ann", "b_Bo"]);
}

#[test]
fn a_subject_is_one_group_however_it_is_spelled() {
    let project = Project::new();
    let takes = [("a_Zoë01", WALK), ("b_zoe\u{308} 1", RUN), ("c_Zoë10", JUMP)];
    takes.iter().for_each(|(name, id)| project.write(&format!("in/{name}.bvh"), sample(id)));
    project.recipe(&format!("{BY_SUBJECT}split.test = ['ZOË1']"));
    assert_eq!(project.build(&[]).column("split"), ["test", "test", "train"]);
}

#[test]
fn a_misspelt_group_is_not_trained_on() {
    let project = Project::with_samples();
    project.recipe(&format!("{BY_SUBJECT}split.test = ['subject2', 'subjet3']"));
    assert_has(&project.try_run(&[]).fails_with("split.unknown_group"), "`subject3`");
    project.write("t.csv", "id,split\nrun1_subject1,train\nwalk1-subject3,test\n");
    project.recipe("input.table = 't.csv'");
    assert_has(&project.try_run(&[]).fails_with("split.unknown_group"), "t.csv:3");
}

#[test]
fn a_share_that_is_not_met_is_said_with_the_real_one() {
    let project = Project::with_samples();
    project.recipe(&format!("{BY_SUBJECT}split.test = 0.001"));
    let warning = "asks for 0.1% in test, but it holds 0% of the frames, from 0 of 4 groups";
    assert_has(&project.try_run(&[]).exits(0).stderr, warning);
}

/// A dataset whose splits are not those that the rule would give, as an earlier release's are.
fn with_carried_splits() -> (Project, BTreeMap<String, String>) {
    let project = Project::with_samples();
    project.recipe(&format!("{HALF}split.seed = 9"));
    project.run(&["--output", "old"]);
    project.recipe(&format!("{HALF}split.from = 'old'\noutput.shard_mb = 0.1"));
    let carried = splits(&project.build(&[]));
    assert_eq!(carried, splits(&project.dataset("old")));
    project.recipe(&format!("{HALF}output.shard_mb = 0.1"));
    assert_ne!(carried, splits(&fresh(&project, &["in"])));
    (project, carried)
}

#[test]
fn a_rerun_keeps_every_split_until_the_rule_changes() {
    let (project, carried) = with_carried_splits();
    let edited = with_rows(&sample(WALK), |rows| rows[9..].iter().map(|&row| row.into()).collect());
    project.write(&format!("in/{WALK}.bvh"), edited);
    assert_eq!(splits(&project.build(&[])), carried);
    fs::rename(project.path("in/studio"), project.path("in/renamed")).unwrap();
    fs::remove_dir_all(project.path("out/.posemill")).unwrap();
    let summary = project.run(&[]);
    assert_eq!([&summary["moved"], &summary["removed"]], [&json!([]); 2]);
    assert_eq!(splits(&project.dataset("out")), carried);

    project.recipe(&format!("{HALF}split.seed = 1"));
    let ran = project.try_run(&[]).exits(0);
    let now = splits(&project.dataset("out"));
    let moved = carried.iter().filter(|(name, split)| now[*name] != **split).count();
    assert_eq!(ran.json()["moved"].as_array().unwrap().len(), moved);
    assert_has(&ran.stderr, &format!("{moved} clips moved to another split"));
}

#[test]
fn a_new_twin_joins_its_take_and_one_that_links_two_moves_them_to_train() {
    let project = Project::new();
    let turn = sample("game/turn1_subject4");
    let cut = |frames: std::ops::Range<usize>| {
        with_rows(&turn, |rows| rows[frames].iter().map(|&row| row.into()).collect())
    };
    project.write("in/start.bvh", cut(0..100));
    project.write("in/end.bvh", cut(110..210));
    let parted = (0..20).find(|seed| {
        project.recipe(&format!("{HALF}split.seed = {seed}"));
        project.build(&[]).column("split") == ["test", "train"]
    });
    assert!(parted.is_some());

    project.write("in/copy.bvh", cut(112..210));
    assert_eq!(project.run(&[])["moved"], json!([]));
    assert_eq!(project.dataset("out").ids_in("test"), ["copy", "end"]);

    project.write("in/whole.bvh", &turn);
    let moved = |id| json!({"clip_id": id, "from": "test", "to": "train"});
    assert_eq!(project.run(&[])["moved"], json!([moved("copy"), moved("end")]));
}

/// The samples, and in `folder` the dataset that the first release made of some.
fn with_first_release(folder: &str) -> Project {
    let project = Project::with_samples();
    for file in walkdir::WalkDir::new(crate::support::repository("tests/format-1/dataset")) {
        let path = file.unwrap().into_path();
        let below = path.to_str().unwrap().split_once("format-1/dataset").unwrap().1;
        if path.is_file() {
            project.write(&format!("{folder}{below}"), fs::read(&path).unwrap());
        }
    }
    project
}

#[test]
fn a_rerun_into_a_dataset_of_the_first_release_keeps_its_splits() {
    let project = with_first_release("out");
    // Named subjects would be placed as before without any memory of it.
    let mut manifest: serde_json::Value =
        serde_json::from_str(&project.read("out/manifest.json")).unwrap();
    manifest["recipe"]["split"] = json!({ "validation": 0.3, "test": 0.3, "seed": 0 });
    project.write("out/manifest.json", manifest.to_string());
    // The paths are those that it was made from.
    fs::create_dir(project.path("data")).unwrap();
    fs::rename(project.path("in"), project.path("data/samples")).unwrap();
    let recipe = "input.paths = ['../../data/samples']\nsplit = { validation = 0.3, test = 0.3 }";
    project.write("tests/format-1/recipe.toml", recipe);
    let build = |output| {
        project.posemill(&["run", "tests/format-1/recipe.toml", "--output", output]).exits(0);
        project.dataset(output)
    };
    let runs = |dataset: &Dataset| {
        [1, 3, 4].map(|subject| splits(dataset)[&format!("run1_subject{subject}.bvh")].clone())
    };
    assert_eq!(runs(&build("out")), ["train", "test", "validation"]);
    assert_ne!(runs(&build("fresh")), ["train", "test", "validation"]);
}

#[test]
fn a_dataset_of_the_first_release_gives_its_splits_to_another() {
    let project = with_first_release("old");
    project.recipe("split.from = 'old'");
    let dataset = project.build(&[]);
    assert_eq!(dataset.ids_in("test"), ["studio/run1_subject3"]);
    assert_eq!(dataset.ids_in("validation"), ["game/run1_subject4"]);
}

#[cfg(unix)]
#[test]
fn edited_takes_behind_a_link_keep_their_splits() {
    let project = Project::with_samples();
    std::os::unix::fs::symlink(project.path("in/studio"), project.path("linked")).unwrap();
    project.recipe(HALF);
    let before = splits(&project.build(&["--input", "linked"]));
    for name in before.keys() {
        let path = format!("linked/{name}");
        let shorter = |rows: Vec<&str>| rows[2..].iter().map(|&row| row.into()).collect();
        project.write(&path, with_rows(&project.read(&path), shorter));
    }
    assert_eq!(project.run(&["--input", "linked"])["removed"], json!([]));
    assert_eq!(splits(&project.dataset("out")), before);
}

#[test]
fn a_twin_that_links_two_subjects_never_moves_one_into_test() {
    for (from, to) in [("subject1", "subject2"), ("subject2", "subject1")] {
        let project = Project::with_samples();
        let rule = |seed| format!("{BY_SUBJECT}{HALF}split.seed = {seed}");
        let split =
            |dataset: &Dataset, who| dataset.clip(&format!("studio/run1_{who}"))["split"].clone();
        let parted = (0..20).find(|&seed| {
            project.recipe(&rule(seed));
            let dataset = project.build(&[]);
            [split(&dataset, from), split(&dataset, to)] == ["test", "train"]
        });
        assert!(parted.is_some());
        project.write(&format!("in/copy_{to}.bvh"), sample(&format!("studio/run1_{from}")));
        let dataset = project.build(&[]);
        assert_eq!([split(&dataset, from), split(&dataset, to)], ["train"; 2]);
    }
}

#[test]
fn rows_and_patterns_fit_a_name_in_either_unicode_form() {
    let project = Project::new();
    project.write("in/zoe\u{301}_1.bvh", sample(WALK));
    project.write("t.csv", "id,split\nzoé_1,test\n");
    project.recipe("input.table = 't.csv'\ninput.labels = '(?<who>[a-zé]+)_'");
    let dataset = project.build(&[]);
    assert_eq!(dataset.column("split"), ["test"]);
    assert_eq!(dataset.labels(dataset.ids()[0]), json!({"who": "zoé"}));
}
