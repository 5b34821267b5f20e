//! `posemill inbetween`.

use serde_json::Value;

use crate::support::files::{WALK, sample, with_rows};
use crate::support::{Project, Ran, assert_close, assert_has, corpus, repository};

fn run(project: &Project, arguments: &str) -> Ran {
    project.posemill(&["inbetween"].into_iter().chain(arguments.split(' ')).collect::<Vec<_>>())
}

fn result(project: &Project, arguments: &str) -> Value {
    run(project, &format!("{arguments} --json")).exits(0).json()
}

/// One pose that slides along X at 1 cm a frame.
fn slide() -> String {
    with_rows(&sample(WALK), |rows| {
        let (_, rest) = rows[0].trim().split_once(' ').unwrap();
        (0..rows.len()).map(|frame| format!("{frame} {rest}")).collect()
    })
}

#[test]
fn a_steady_slide_has_the_errors_that_algebra_gives() {
    let project = Project::new();
    project.write("in/slide_subject1.bvh", slide());
    project.write("in/slide_subject5.bvh", slide());
    let found = result(&project, "in --facing none --gaps 5");
    assert_eq!(found["notes"][0]["code"], "inbetween.zero_deviation");
    // Hidden frame k is k cm off in each of 22 joints, and 50 frames deviate as 0 to 49 do.
    let step = (22.0 / ((50.0 * 50.0 - 1.0) / 12.0f64)).sqrt();
    let value = |path: &str| found["methods"].pointer(path).unwrap().as_f64().unwrap();
    let paths = [
        "/zero_velocity/l2p/5",
        "/zero_velocity/along_gap/l2p/5/4",
        "/zero_velocity/themes/slide/l2p/5",
        "/interpolation/differences/zero_velocity/l2p/5/mean",
        "/interpolation/l2p/5",
        "/interpolation/l2q/5",
    ];
    assert_close(&paths.map(value), &[3.0, 5.0, 3.0, -3.0, 0.0, 0.0].map(|k| k * step), 1e-4);
}

#[test]
fn a_dataset_scores_as_its_files_do_and_brings_its_split() {
    let project = Project::with_samples();
    let split =
        "input.labels = '(?<subject>subject.)'\nsplit = { by = 'subject', test = ['subject1'] }";
    let stages = "[[stage]]\nop = 'contacts'\n[[stage]]\nop = 'gait'";
    project.recipe(&format!("{split}\n{stages}"));
    project.run(&[]);
    assert_eq!(result(&project, "out"), result(&project, "in --test *subject1"));

    project.recipe(&format!("{split}\n[[stage]]\nop = 'root'"));
    project.run(&[]);
    assert_has(&result(&project, "out")["lafan1"]["not_comparable"].to_string(), "`root`");
}

#[test]
fn stating_what_is_true_of_lafan1_is_no_departure_from_it() {
    let project = Project::new();
    project.write("in/walk1_subject1.bvh", sample(WALK));
    project.write("in/walk1_subject5.bvh", sample("studio/walk1_subject2"));
    let recipe = repository("pipelines/lafan1.toml");
    project.posemill(&["run", &recipe, "--input", "in", "--output", "out"]).exits(0);
    let reasons = |arguments| result(&project, arguments)["lafan1"]["not_comparable"].clone();
    assert_eq!(reasons("out"), reasons("in"));
    assert_eq!(reasons("in --unit cm --up y"), reasons("in"));
    assert_has(&reasons("in --unit mm").to_string(), "an option set `unit`");
}

#[test]
fn exported_statistics_give_the_same_numbers() {
    let (project, split) = (Project::with_samples(), "in/studio --test *subject3");
    let l2p = |flags: &str| {
        let found = result(&project, &format!("{split} {flags}"));
        ["5", "45"].map(|gap| found["methods"]["interpolation"]["l2p"][gap].as_f64().unwrap())
    };
    let own = l2p("--export windows");
    assert_close(&l2p("--stats windows/stats.npz --train *subject1"), &own, 1e-9);
}

#[test]
fn an_export_replaces_only_an_export() {
    let (project, words) = (Project::with_samples(), "in/studio --test *subject3 --export out");
    for _ in 0..2 {
        run(&project, words).exits(0);
    }
    project.write("out/stats.npz", "mine");
    let before = project.snapshot("out");
    let refused = run(&project, &format!("{words} --train-window 40"));
    refused.fails_with("output.foreign_file");
    assert_eq!(project.snapshot("out"), before);
}

#[test]
fn seeing_past_the_target_is_explained_where_a_reader_sees_it() {
    let project = Project::with_samples();
    for (style, legend) in
        [("text", "\n* Sees"), ("markdown", "\n\\* Sees"), ("latex", "\n{\\footnotesize * Sees")]
    {
        let flags = format!("in/studio --test *3 --methods hermite --details --format {style}");
        let text = run(&project, &flags).exits(0).stdout;
        assert_has(&text, legend);
        assert_eq!(text.matches("hermite *").count(), text.matches("hermite").count(), "{text}");
    }
}

#[test]
fn a_glob_that_matches_nothing_is_named() {
    let ran = run(&Project::with_samples(), "in/studio --test *subject3 --test *subjcet2").exits(0);
    assert_has(&ran.stderr, "--test *subjcet2 matches no clip [inbetween.unused_glob]");
}

#[test]
fn a_bad_file_is_named_and_the_run_goes_on() {
    let project = Project::with_samples();
    project.write("in/broken.bvh", "HIERARCHY");
    let ran = run(&project, "in --test *subject3 --details").exits(1);
    for part in ["broken.bvh", "[inbetween.other_skeleton]", "[inbetween.facing]"] {
        assert_has(&ran.stderr, part);
    }
    assert_has(&ran.stdout, "this is other data.\nNo 95% intervals");
    assert!(ran.stdout.lines().all(|line| line.len() <= 80), "{}", ran.stdout);
}

#[test]
fn intervals_hold_the_mean_and_tables_come_in_three_styles() {
    let (project, split) = (Project::with_samples(), "in/studio --test *subject[23]");
    let method = &result(&project, split)["methods"]["interpolation"];
    let interval = &method["intervals"]["l2p"]["15"];
    assert!(
        [&interval["low"], &method["l2p"]["15"], &interval["high"]].map(Value::as_f64).is_sorted()
    );
    let l2q = method["l2q"]["5"].as_f64().unwrap();
    let text = |style| run(&project, &format!("{split} --format {style}")).exits(0).stdout;
    assert_has(&text("markdown"), &format!("| interpolation | {l2q:.4} |"));
    assert_has(&text("latex"), "zero\\_velocity & ");
}

#[test]
#[ignore = "needs POSEMILL_CORPUS"]
fn lafan1_keeps_its_facing_rule_when_the_actors_crawl() {
    let folder = corpus("lafan1");
    let split = ["--test", "ground1_subject5", "--train", "ground1_subject4"];
    let ran = Project::new().posemill(&[&["inbetween", &folder, "--json"], &split[..]].concat());
    let found = ran.exits(0).json();
    assert_eq!(found["protocol"]["facing"], "root_axis");
    assert_eq!(found["lafan1"]["found"].as_array().unwrap().len(), 2);
}

#[test]
fn what_does_not_fit_is_explained() {
    let project = Project::with_samples();
    for (arguments, code) in [
        ("in", "no_test_clips"),
        ("in --test walk*", "mixed_skeletons"),
        ("in --test game/*", "no_training"),
        ("in --test *3 --test-window 500", "no_windows"),
        ("in --test *3 --gaps 55", "bad_protocol"),
        ("in --test *3 --test-stride 0", "bad_protocol"),
        ("in --methods slerp", "unknown_method"),
    ] {
        run(&project, arguments).fails_with(&format!("inbetween.{code}"));
    }
}

#[test]
fn twins_of_test_clips_are_not_trained_on_and_an_unread_file_fails_the_run() {
    let project = Project::with_samples();
    let plain = result(&project, "in/studio --test *subject3");
    project.write("in/studio/renamed.bvh", sample("studio/walk1_subject3"));
    project.write("in/studio/run1_subject3@x1.1.bvh", sample(WALK).replacen("0 10 0", "0 11 0", 1));
    project.remove(&format!("in/{WALK}.bvh"));
    let guarded = result(&project, "in/studio --test *subject3");
    assert_eq!(guarded["train_clips"], plain["train_clips"].as_u64().unwrap() - 1);
    assert_has(&guarded["notes"].to_string(), "did not train on 2 clips");

    project.write("in/studio/turn1_subject3.bvh", "HIERARCHY");
    let ran =
        project.posemill(&["inbetween", "in/studio", "--test", "*subject3", "--json"]).exits(1);
    assert_eq!(ran.json()["ok"], false);
}
