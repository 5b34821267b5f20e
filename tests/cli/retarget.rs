//! `posemill retarget`, and the stage's files.

use serde_json::{Value, json};

use crate::support::files::{GAME_WALK, JUMP, RUN, WALK, sample, with_rows, zip};
use crate::support::{Project, Ran, assert_close, assert_has, flat, text};

/// With `in/walk.bvh`, `in/more/run.bvh`, and another skeleton in `rig.bvh`.
fn project() -> Project {
    let project = Project::new();
    project.write("in/walk.bvh", sample(WALK));
    project.write("in/more/run.bvh", sample(RUN));
    project.write("rig.bvh", sample(GAME_WALK));
    project
}

fn try_retarget(project: &Project, words: &str) -> Ran {
    let words = format!("retarget --json {words}");
    project.posemill(&words.split(' ').collect::<Vec<_>>())
}

/// Onto `rig.bvh`, into `out`.
#[track_caller]
fn retarget(project: &Project, words: &str) -> Value {
    try_retarget(project, &format!("{words} --to rig.bvh --output out")).exits(0).json()
}

fn load(project: &Project, path: &str) -> posemill::Clip {
    posemill::load_all(project.path(path)).unwrap().remove(0)
}

fn files(project: &Project, folder: &str) -> Vec<String> {
    project.snapshot(folder).into_keys().collect()
}

fn refusals(result: &Value) -> Vec<&str> {
    result["rejected"].as_array().unwrap().iter().map(|line| text(&line["code"])).collect()
}

#[test]
fn each_clip_gets_a_file_with_the_rigs_skeleton_and_its_own_frames() {
    let project = project();
    project.write(
        "short.zip",
        zip(&[(
            "a/jump.bvh",
            with_rows(&sample(JUMP), |rows| rows[..40].iter().map(|&row| row.to_owned()).collect())
                .as_bytes(),
        )]),
    );
    let result = retarget(&project, "in short.zip");
    assert_eq!(files(&project, "out"), ["a/jump.bvh", "more/run.bvh", "walk.bvh"]);
    let (jump, rig) = (load(&project, "out/a/jump.bvh"), load(&project, "rig.bvh"));
    assert!(jump.names().eq(rig.names()) && jump.parents().eq(rig.parents()));
    assert_eq!(jump.frames(), 40);
    assert_eq!(result["clips"][0]["path"], "a/jump.bvh");
    assert!(result["clips"][0]["report"]["limb_direction_deg"].as_f64().unwrap() < 5.0);

    try_retarget(&project, "in short.zip --to rig.bvh --output alone --jobs 1").exits(0);
    assert!(project.snapshot("alone") == project.snapshot("out"));
    retarget(&project, "in/walk.bvh --format npz");
    let positions = |path| flat(load(&project, path).positions());
    assert_close(&positions("out/walk.npz"), &positions("out/walk.bvh"), 1e-3);
}

#[test]
fn a_rerun_does_only_what_is_missing_or_stale() {
    let project = project();
    let reused = |words| retarget(&project, words)["inputs_reused"].clone();
    let first = retarget(&project, "in");
    assert_eq!(retarget(&project, "in")["clips"], first["clips"]);
    assert_eq!(reused("in"), 2);
    project.remove("out/walk.bvh");
    assert_eq!(reused("in"), 1);
    // The walk calibrates the rig, so the other input may change without it.
    project.write("in/more/run.bvh", sample(JUMP));
    assert_eq!(reused("in"), 1);
    project.write("rig.bvh", sample(RUN));
    assert_eq!(reused("in"), 0);
    assert!(load(&project, "out/walk.bvh").names().eq(load(&project, "rig.bvh").names()));
    assert_eq!(reused("in --no-foot-ik"), 0);
}

#[test]
fn bad_inputs_are_refused_and_the_rest_go_on() {
    let project = project();
    project.write("in/bad.bvh", "HIERARCHY\nROOT");
    let result = retarget(&project, "in");
    assert_eq!(result["rejected"][0]["source"], "in/bad.bvh");
    assert_eq!(files(&project, "out"), ["more/run.bvh", "walk.bvh"]);
    try_retarget(&project, "in --to rig.bvh --output out --strict").fails_with("run.strict");
    try_retarget(&project, "in/bad.bvh --to rig.bvh --output out").fails_with("run.nothing_kept");
    try_retarget(&project, "in --to rig.bvh --output new --format txt")
        .fails_with("file.unknown_format");
    assert_has(&try_retarget(&project, "in --to smpl --output new").exits(1).stderr, "smpl22");
    assert!(!project.path("new").exists());
}

#[test]
fn only_its_own_results_are_replaced() {
    let project = project();
    project.write("out/walk.bvh", "mine");
    assert_eq!(refusals(&retarget(&project, "in")), ["output.foreign_file"]);
    assert_eq!(project.read("out/walk.bvh"), "mine");
    project.remove("out/walk.bvh");
    assert!(refusals(&retarget(&project, "in")).is_empty());

    project.damage("out/more/run.bvh");
    let before = project.snapshot("out");
    assert_eq!(refusals(&retarget(&project, "in")), ["output.foreign_file"]);
    project.write("other/walk.bvh", sample(JUMP));
    project.write("other/jump.bvh", sample(JUMP));
    assert_eq!(refusals(&retarget(&project, "other")), ["output.name_taken"]);
    project.remove("out/jump.bvh");
    assert!(project.snapshot("out") == before);
}

fn stale(result: &Value) -> Vec<(&str, &str)> {
    let files = result["stale"].as_array().unwrap().iter();
    files.map(|file| (text(&file["path"]), text(&file["reason"]))).collect()
}

#[test]
fn stale_results_are_named_and_kept() {
    let project = project();
    for name in ["in/bad.bvh", "in/edited.bvh", "other/same.bvh", "other/changed.bvh"] {
        project.write(name, sample(JUMP));
    }
    project.write("takes.zip", zip(&[("zipped.bvh", sample(JUMP).as_bytes())]));
    retarget(&project, "other takes.zip");
    retarget(&project, "in/walk.bvh --format glb --drop-static");
    assert_eq!(stale(&retarget(&project, "in")), [], "other calls may share the folder");

    project.write("in/bad.bvh", "HIERARCHY");
    project.write("other/changed.bvh", sample(RUN));
    project.write("takes.zip", zip(&[("zipped.bvh", sample(RUN).as_bytes())]));
    project.write("out/edited.bvh", "mine");
    ["in/more/run.bvh", "in/edited.bvh"].iter().for_each(|name| project.remove(name));
    let before = project.snapshot("out");
    let expected = [
        ("bad.bvh", "input_refused"),
        ("changed.bvh", "input_changed"),
        ("more/run.bvh", "input_gone"),
        ("zipped.bvh", "input_changed"),
    ];
    assert_eq!(stale(&retarget(&project, "in")), expected);
    let said = project.posemill(&["retarget", "in", "--to", "rig.bvh", "--output", "out"]).exits(0);
    assert_has(&said.stdout, "4 earlier results");
    assert!(
        said.stdout.lines().any(|line| line.contains("more/run.bvh") && line.contains("is gone"))
    );
    assert!(project.snapshot("out") == before);
}

#[test]
fn results_of_other_settings_or_another_rig_are_stale() {
    let project = project();
    retarget(&project, "in");
    let expected = [("more/run.bvh", "other_settings")];
    assert_eq!(stale(&retarget(&project, "in/walk.bvh --no-foot-ik")), expected);
    assert_eq!(stale(&retarget(&project, "in/walk.bvh")), []);
    project.write("rig.bvh", sample(JUMP));
    assert_eq!(stale(&retarget(&project, "in/walk.bvh")), expected);
    assert_eq!(stale(&retarget(&project, "in")), []);
}

#[test]
fn inputs_and_the_rig_are_never_written_over() {
    let project = project();
    project.write("in/rig.bvh", sample(JUMP));
    let before = project.snapshot("");
    for words in ["in --to rig.bvh --output in", "in/rig.bvh --to rig.bvh --output ."] {
        let result = try_retarget(&project, words).exits(1).json();
        assert_eq!(result["refused"]["output.is_input"]["count"], result["inputs"]);
    }
    assert!(project.snapshot("").into_iter().filter(|(name, _)| !name.contains("/.")).eq(before));
}

#[test]
fn results_are_not_inputs() {
    let project = project();
    for inputs in ["in", "in", "in in/out/walk.bvh", "in/**/*.bvh in/out"] {
        try_retarget(&project, &format!("{inputs} --to rig.bvh --output in/out --strict")).exits(0);
        assert_eq!(files(&project, "in/out"), ["more/run.bvh", "walk.bvh"]);
    }
    let only_results = try_retarget(&project, "in/out --to rig.bvh --output in/out");
    assert_has(&only_results.fails_with("input.no_motion"), "choose another output");
}

#[cfg(unix)]
#[test]
fn a_link_does_not_lead_out_of_the_output() {
    let project = project();
    project.write("elsewhere/keep", "");
    project.write("out/keep", "");
    std::os::unix::fs::symlink(project.path("elsewhere"), project.path("out/more")).unwrap();
    assert_eq!(refusals(&retarget(&project, "in")), ["output.foreign_file"]);
    assert_eq!(files(&project, "elsewhere"), ["keep"]);
}

#[test]
fn a_saved_map_gives_the_same_result() {
    let project = project();
    let result = retarget(&project, "in --save-map map.toml");
    assert_eq!(result["maps"].as_array().unwrap().len(), 1);
    try_retarget(&project, "in --to rig.bvh --output again --map map.toml").exits(0);
    assert!(project.snapshot("again") == project.snapshot("out"));

    let saving = "--to rig.bvh --output out --save-map";
    project.write("map.toml", "# edited");
    try_retarget(&project, &format!("in {saving} map.toml")).fails_with("output.foreign_file");
    try_retarget(&project, &format!("in rig.bvh {saving} two.toml"))
        .fails_with("retarget.several_sources");
}

#[test]
fn with_a_saved_calibration_a_cut_agrees_with_its_take() {
    let project = project();
    let cut = |rows: Vec<&str>| rows[..5].iter().map(|&row| row.to_owned()).collect();
    project.write("cut.bvh", with_rows(&sample(WALK), cut));
    retarget(&project, "in/walk.bvh --no-foot-ik --save-calibration walk.toml");
    retarget(&project, "cut.bvh --no-foot-ik --calibration walk.toml");
    let [cut, whole] =
        ["out/cut.bvh", "out/walk.bvh"].map(|path| flat(load(&project, path).rotations()));
    assert_close(&cut, &whole[..cut.len()], 1e-4);

    let several = try_retarget(&project, "in --to rig.bvh --output out --save-calibration b.toml");
    several.fails_with("retarget.several_sources");
    let other = try_retarget(&project, "in --to rig.bvh --output out --rig-calibration walk.toml");
    other.fails_with("retarget.bad_calibration");
}

#[test]
fn the_stage_reads_its_files_from_the_recipes_folder_and_notices_changes() {
    let project = project();
    let recipe = "input.paths = ['../in']\noutput.path = '../out'\n[[stage]]\nop = 'retarget'\nto = 'rig.bvh'\nmap = 'map.toml'\n";
    project.write("recipes/a.toml", recipe);
    let run = || project.posemill(&["run", "recipes/a.toml", "--json"]);
    assert_has(&run().fails_with("io.read"), "recipes/a.toml:5: rig.bvh");
    project.write("recipes/rig.bvh", sample(GAME_WALK));
    project.write("recipes/map.toml", "\nwrong = 1");
    assert_has(&run().fails_with("settings.unknown_key"), "recipes/a.toml:6: map.toml:2:");

    let reused = || run().exits(0).json()["inputs_reused"].clone();
    project.write("recipes/map.toml", "");
    assert_eq!(json!([reused(), reused()]), json!([0, 2]));
    project.write("recipes/map.toml", "# changed");
    assert_eq!(reused(), 0);
    project.write("recipes/rig.bvh", sample(JUMP));
    assert_eq!(reused(), 0);

    project.recipe("stage = [{ op = 'contacts' }, { op = 'retarget' }]");
    project.try_run(&[]).fails_with("recipe.stage_order");
}

#[test]
fn a_rig_without_motion_must_stand_in_its_rest_pose() {
    let project = project();
    let bare = |path| sample(path).split("MOTION").next().unwrap().to_owned();
    project.write("standing.bvh", bare(WALK));
    try_retarget(&project, "in --to standing.bvh --output stood").exits(0);

    project.write("bare.bvh", bare(GAME_WALK));
    project.write(
        "zeros.bvh",
        with_rows(&sample(GAME_WALK), |rows| vec!["0 ".repeat(rows[0].split_whitespace().count())]),
    );
    for rig in ["bare.bvh", "zeros.bvh"] {
        try_retarget(&project, &format!("in --to {rig} --output out"))
            .fails_with("retarget.rig_not_standing");
    }
}

#[test]
fn a_later_stage_that_names_no_joint_of_the_rig_stops_the_run_before_any_work() {
    let project = project();
    for op in ["reach", "look_at"] {
        let hand = if op == "reach" { "hand = 'left_wrist'" } else { "" };
        project.recipe(&format!(
            "[[stage]]\nop = 'retarget'\nto = 'rig.bvh'\n\
             [[stage]]\nop = '{op}'\ntarget_joint = 'grip'\n{hand}"
        ));
        let error = project.try_run(&[]).fails_with(&format!("{op}.unknown_joint"));
        assert_has(&error, "recipe.toml:7");
        assert!(!project.path("out").exists());
    }
}

/// The walk, after a first frame in which the numbers that `zeroed` picks are 0.
fn walk_after_a_leap(zeroed: impl Fn(usize) -> bool) -> String {
    with_rows(&sample(WALK), |rows| {
        let numbers = rows[1].split_whitespace().enumerate();
        let first: Vec<_> = numbers.map(|(at, it)| if zeroed(at) { "0" } else { it }).collect();
        [first.join(" ")].into_iter().chain(rows[1..].iter().map(|&row| row.to_owned())).collect()
    })
}

#[test]
fn a_leading_t_pose_is_dropped_from_glb_alone_unless_asked() {
    let project = project();
    project.write("posed.bvh", walk_after_a_leap(|number| number >= 3));
    project.write("sunk.bvh", walk_after_a_leap(|number| number < 3));
    let frames = load(&project, "posed.bvh").frames();
    for (words, dropped, noted) in [
        ("posed.bvh --format glb --report page.html", 1, true),
        ("posed.bvh --format anim.glb", 1, true),
        ("posed.bvh --format glb --keep-t-pose", 0, false),
        ("posed.bvh", 0, false),
        ("posed.bvh --clean --report page.html", 1, false),
        ("posed.bvh --clean --keep-t-pose", 0, false),
        ("sunk.bvh --format glb", 0, false),
    ] {
        let clip = &retarget(&project, words)["clips"][0];
        assert_eq!(clip["frames"], frames - dropped, "{words}");
        assert_eq!(clip["notes"].to_string().contains("retarget.t_pose"), noted, "{words}");
    }
}

#[test]
fn grounding_brings_a_floating_take_down() {
    let project = project();
    let raised = |row: &&str| {
        let mut numbers: Vec<f32> = row.split_whitespace().map(|it| it.parse().unwrap()).collect();
        numbers[1] += 20.0;
        numbers.iter().map(f32::to_string).collect::<Vec<_>>().join(" ")
    };
    project.write("high.bvh", with_rows(&sample(WALK), |rows| rows.iter().map(raised).collect()));
    let lowest = |words| {
        try_retarget(&project, &format!("{words} --to humanoid22 --output out")).exits(0);
        let positions = flat(load(&project, "out/high.bvh").positions());
        positions.chunks(3).map(|at| at[1]).reduce(|a, b| a.min(b)).unwrap()
    };
    assert!(lowest("high.bvh") > 0.15);
    assert!(lowest("high.bvh --ground").abs() < 0.04);
}
