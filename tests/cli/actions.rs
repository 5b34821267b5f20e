//! Every command's JSON has `ok`, which matches the exit status, and `actions`.

use crate::support::files::{RUN, WALK, sample};
use crate::support::{Project, text};

const PLAN: &str = "recipe = 'recipe.toml'\ngrid.resample.fps = [30]\n\
                    score.minimize = ['quality.jitter_m']\noutput.path = 'swept'";

/// A command, its exit status, and codes that its actions list in this order.
const CASES: &[(&str, i32, &[&str])] = &[
    ("run recipe.toml", 0, &["file.empty", "bvh.frame_count"]),
    ("run recipe.toml", 0, &["file.empty", "input.rule_unused"]),
    ("run recipe.toml --strict", 1, &["run.strict", "bvh.frame_count"]),
    ("run none.toml", 1, &["io.read"]),
    ("inspect out", 0, &["file.empty", "bvh.frame_count"]),
    ("inspect in", 0, &["file.empty", "bvh.frame_count"]),
    ("inspect in/short.bvh", 0, &["bvh.frame_count"]),
    ("inspect in/walk.bvh", 0, &[]),
    ("verify out", 0, &[]),
    ("verify damaged", 1, &["dataset.damaged"]),
    ("view in/walk.bvh", 0, &[]),
    ("convert in/short.bvh short.glb", 0, &["bvh.frame_count"]),
    ("retarget in --to humanoid22 -o moved", 0, &["file.empty", "bvh.frame_count"]),
    ("retarget in --to humanoid22 -o moved --strict", 1, &["run.strict"]),
    ("retarget in/empty.bvh --to humanoid22 -o none", 1, &["file.empty"]),
    ("lint in/walk.bvh", 0, &[]),
    ("lint in/empty.bvh", 1, &["file.empty"]),
    ("compare in/walk.bvh in/walk.bvh", 0, &[]),
    ("compare in/walk.bvh in/walk.bvh --gates gates.toml", 1, &["compare.gate_missed"]),
    ("inbetween in --test walk --test typo --gaps 5", 1, &["file.empty", "inbetween.unused_glob"]),
    ("sweep plan.toml", 0, &["sweep.inputs_refused"]),
];

#[test]
fn every_command_says_whether_it_succeeded_and_what_needs_action() {
    let project = Project::new();
    project.write("in/walk.bvh", sample(WALK));
    project.write("in/short.bvh", sample(RUN).replace("Frames: ", "Frames: 1"));
    project.write("in/empty.bvh", "");
    project.write("gates.toml", "gate = [{score = 'position_rmse_m', min = 1}]");
    project.write("plan.toml", PLAN);
    project.recipe(
        "input.rule = [{match = 'none/**', fps = 30}]\n\
         stage = [{op = 'resample', fps = 30}, {op = 'quality'}]",
    );
    project.run(&["--output", "damaged"]);
    project.damage("damaged/clips.parquet");

    for &(command, status, codes) in CASES {
        let words = Vec::from_iter(command.split(' ').chain(["--json"]));
        let result = project.posemill(&words).exits(status).json();
        assert_eq!(result["ok"], status == 0, "{command}");
        let actions = result["actions"].as_array().unwrap();
        let found = Vec::from_iter(actions.iter().map(|action| text(&action["code"])));
        let mut rest = found.iter();
        assert!(codes.iter().all(|code| rest.any(|own| own == code)), "{command}: {found:?}");
        assert_eq!(found.is_empty(), codes.is_empty(), "{command}: {found:?}");

        let ranks = actions.iter().map(|action| {
            let keys = Vec::from_iter(action.as_object().unwrap().keys());
            assert_eq!(keys, ["code", "severity", "count", "example", "advice"]);
            assert!(action["count"].as_u64() > Some(0) && !text(&action["example"]).is_empty());
            ["error", "doubt", "warning"].iter().position(|own| action["severity"] == *own).unwrap()
        });
        assert!(ranks.is_sorted(), "{command}: {found:?}");
    }
}
