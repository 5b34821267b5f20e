//! `lint --rules`, on the weapon example. The library's own tests trip each rule.

use std::fs;

use crate::support::{Project, Ran, assert_has, repository};

/// Lints the weapon with one change to its rules.
fn lint(old: &str, new: &str) -> Ran {
    let rules = fs::read_to_string(repository("data/weapon/rules.toml")).unwrap();
    assert_has(&rules, old);
    let project = Project::new();
    project.write("rules.toml", rules.replace(old, new));
    let [library, model] =
        ["rifle.anim.glb", "rifle.glb"].map(|name| repository(&format!("data/weapon/{name}")));
    project.posemill(&["lint", &library, "--rules", "rules.toml", "--model", &model, "--json"])
}

#[test]
fn the_weapon_has_no_findings() {
    assert_eq!(lint("", "").exits(0).json()["findings"], serde_json::json!([]));
}

#[test]
fn a_broken_rule_fails_unless_its_severity_is_lowered() {
    let (old, new) = ("ends_on = \"reload_empty\"", "ends_on = \"reload\"");
    let report = lint(old, new).exits(1).json();
    let place = ["code", "clip", "bone"].map(|key| report["findings"][0][key].as_str().unwrap());
    assert_eq!(place, ["lint.hand_off", "fire_last", "bolt"]);
    assert_eq!(report["findings"][0]["frame"], 6);
    for (level, left) in [("warning", 1), ("off", 0)] {
        let report = lint(old, &format!("{new}\n[severity]\n'lint.hand_off' = '{level}'"));
        assert_eq!(report.exits(0).json()["findings"].as_array().unwrap().len(), left);
    }
}

#[test]
fn a_misspelt_key_stops_the_command_at_its_line() {
    let ran = lint("fps = 30", "fsp = 30").exits(1);
    assert_has(&ran.stderr, "rules.toml:7");
    assert_has(&ran.stderr, "settings.unknown_key");
}
