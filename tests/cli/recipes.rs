//! A faulty recipe is refused before any work, at its line and with the likely fix.

use crate::support::{Project, assert_has};

/// What follows the recipe's first two lines, the line at fault, the code, and the advice.
const FAULTS: &[(&str, usize, &str, &str)] = &[
    ("output.shard_md = 1", 3, "settings.unknown_key", "shard_mb"),
    ("output.shard_mb = 0", 3, "settings.bad_value", "above 0"),
    ("output.shard_mb = 'big'", 3, "settings.bad_value", "expected a number"),
    ("output.compression = 'zst'", 3, "settings.bad_value", "zstd"),
    ("version = 2", 3, "settings.version", "version 1"),
    ("version = '1'", 3, "settings.version", "bare number"),
    ("input.labels = \"\\d\"", 3, "settings.syntax", "single quotes"),
    ("input.labels = '(\\d+)'", 3, "settings.bad_value", "named group"),
    ("input.labels = '(?<a'", 3, "settings.bad_value", "regular expression"),
    ("[[stages]]\nop = 'clean'", 3, "settings.unknown_key", "stage"),
    ("[[stage]]\nfps = 30", 3, "settings.missing_key", "resample"),
    ("[[stage]]\nop = 'resampel'", 4, "recipe.unknown_op", "resample"),
    (
        "[[stage]]\nop = 'clean'\n[[stage]]\nop = 'resample'\nfsp = 30",
        7,
        "settings.unknown_key",
        "fps",
    ),
    ("[[stage]]\nop = 'resample'\nfps = -1", 5, "settings.bad_value", "`fps`"),
    ("[[stage]]\nop = 'gait'", 4, "recipe.stage_order", "`contacts` stage before"),
    ("[[input.rule]]\nmatches = '*'", 4, "settings.unknown_key", "`match`"),
    ("[[input.rule]]\nmatch = '['", 4, "settings.bad_value", "unclosed"),
    ("[[input.rule]]\nfps = 0", 4, "settings.bad_value", "above 0"),
    ("[[input.rule]]\nfps = nan", 4, "settings.bad_value", "finite"),
    ("[[input.rule]]\nunit = 'yards'", 4, "settings.bad_value", "cm"),
    ("[[input.rule]]\nlabels.day = 2024-05-01", 4, "settings.bad_value", "quotes"),
    ("input.labels = '(?<subject>.)'\nsplit.by = 'subjet'", 4, "settings.bad_value", "`subject`"),
    ("split.test = 10", 3, "settings.bad_value", "0 to 1"),
    ("split.validation = 0.6\nsplit.test = 0.6", 4, "settings.bad_value", "more than 1"),
    ("split.validation = ['a']\nsplit.test = ['a']", 4, "settings.bad_value", "both"),
];

#[test]
fn each_fault_is_placed_and_explained() {
    let project = Project::with_samples();
    for &(rest, line, code, advice) in FAULTS {
        project.recipe(rest);
        let message = project.try_run(&[]).fails_with(code);
        assert_has(&message, &format!("recipe.toml:{line}:"));
        assert_has(&message, advice);
        assert!(!project.path("out").exists());
    }
}

#[test]
fn paths_are_required_unless_flags_give_them() {
    let project = Project::with_samples();
    project.write("recipe.toml", "");
    assert_has(&project.try_run(&[]).fails_with("settings.missing_key"), "`paths`");
    assert_has(&project.try_run(&["--input", "in"]).fails_with("settings.missing_key"), "`path`");
    assert_eq!(project.build(&["--input", "in/game", "--output", "out"]).clips.len(), 4);
}

#[test]
fn the_manifest_has_the_recipe_with_its_defaults() {
    let project = Project::with_samples();
    project.recipe("version = 1\nstage = [{op = 'root'}]");
    let recipe = project.build(&[]).json("manifest.json")["recipe"].take();
    assert_eq!(recipe["stage"][0]["op"], "root");
    assert!(recipe["stage"][0]["origin"].is_string());
    assert_eq!(
        recipe["output"],
        serde_json::json!({"shard_mb": 256.0, "compression": "none", "clips": []})
    );
}

#[cfg(unix)]
#[test]
fn a_path_that_climbs_is_shown_short_but_still_follows_links() {
    let project = Project::with_samples();
    let recipe = format!("[input]\npaths = [{:?}]\n[output]\npath = '../made'", project.path("in"));
    project.write("deep/recipes/a.toml", recipe);
    std::os::unix::fs::symlink("deep/recipes", project.path("link")).unwrap();
    for (recipe, shown) in [("deep/recipes/a.toml", "deep/made"), ("link/a.toml", "link/../made")] {
        assert_eq!(project.posemill(&["run", recipe, "--json"]).exits(0).json()["output"], shown);
    }
}

#[test]
fn a_recipe_may_be_saved_as_windows_editors_save_it() {
    let project = Project::with_samples();
    project.recipe("[[input.rule]]\nlabels = { place = 'Zürich' }");
    let text = project.read("recipe.toml").replace('\n', "\r\n");
    let marked = format!("\u{feff}{text}");
    let files: [(Vec<u8>, usize); 3] = [
        (text.chars().map(|letter| letter as u8).collect(), 1),
        (marked.encode_utf16().flat_map(u16::to_le_bytes).collect(), 0),
        (marked.into_bytes(), 0),
    ];
    for (file, warnings) in files {
        project.write("recipe.toml", file);
        let said = project.run(&[])["warnings"].to_string();
        assert_eq!(said.matches("windows-1252").count(), warnings, "{said}");
        assert_has(&project.read("out/manifest.json"), "Zürich");
    }
}
