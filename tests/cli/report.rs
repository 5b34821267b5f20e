//! `report.html` as a file of the dataset. `python/tests/test_report.py` looks at the page.

use std::fs;

use serde_json::Value;

use crate::support::{Project, assert_has};

const REPORT: &str = "out/report.html";
const SMALL: [&str; 2] = ["--input", "in/*/jump*"];

#[test]
fn the_report_is_kept_remade_and_removed_without_changing_the_data() {
    let project = Project::with_samples();
    assert_eq!(project.run(&SMALL)["report"], REPORT);
    let (data, page) = (project.snapshot("out"), project.read(REPORT));
    assert!(!project.read("out/manifest.json").contains("report"));
    let written = || fs::metadata(project.path(REPORT)).unwrap().modified().unwrap();
    let first = written();
    project.run(&SMALL);
    assert_eq!((written(), project.read(REPORT)), (first, page));

    project.remove(REPORT);
    project.dataset("out");
    assert_eq!(project.run(&SMALL)["inputs_reused"], 4);
    assert_has(&project.read(REPORT), "jump");

    // It is still known for posemill's own in a copy without the hidden folder.
    fs::remove_dir_all(project.path("out/.posemill")).unwrap();
    project.recipe("output.report = false");
    assert_eq!(project.run(&SMALL)["report"], Value::Null);
    assert!(!project.path(REPORT).exists());
    assert!(project.snapshot("out") == data);
}

#[test]
fn a_report_that_the_user_wrote_or_edited_stays() {
    let project = Project::with_samples();
    project.run(&SMALL);
    for own in [project.read(REPORT).replace("Contents", "My data"), "mine".to_owned()] {
        project.write(REPORT, &own);
        project.recipe("stage = [{op = 'root'}]");
        assert_has(&project.run(&SMALL)["warnings"].to_string(), "report.html has your own text");
        project.recipe("output.report = false");
        project.run(&SMALL);
        assert_eq!(project.read(REPORT), own);
    }
}

#[test]
fn a_report_that_cannot_be_written_costs_nothing_else_and_is_tried_again() {
    let project = Project::with_samples();
    let obstacle = project.path("out/.posemill/pending/report.html");
    fs::create_dir_all(&obstacle).unwrap();
    assert_has(&project.run(&SMALL)["warnings"].to_string(), "has no report.html");
    project.dataset("out");
    assert!(!project.path(REPORT).exists());
    fs::remove_dir(obstacle).unwrap();
    project.run(&SMALL);
    assert!(project.path(REPORT).is_file());
}

#[test]
fn the_times_of_parts_add_up() {
    let project = Project::with_samples();
    project.recipe("output.shard_mb = 0.01\nstage = [{op = 'mirror'}, {op = 'root'}]");
    let parts = ["0/2", "1/2"].map(|part| project.run(&[&SMALL[..], &["--part", part]].concat()));
    assert!(!project.path(REPORT).exists());
    let whole = project.run(&SMALL);
    let steps = [("read", 4), ("mirror", 4), ("root", 8), ("encode", 8)];
    for (index, (step, count)) in steps.into_iter().enumerate() {
        let figure = |run: &Value, name: &str| run["times"][index][name].as_f64().unwrap();
        let of_parts = |name| [figure(&parts[0], name), figure(&parts[1], name)];
        let time = &whole["times"][index];
        assert_eq!((&time["step"], &time["count"]), (&step.into(), &count.into()));
        assert!((figure(&whole, "total_s") - of_parts("total_s").iter().sum::<f64>()).abs() < 1e-9);
        assert_eq!(figure(&whole, "max_s"), of_parts("max_s").into_iter().fold(0.0, f64::max));
    }
    let stored: Value = serde_json::from_str(&project.read("out/.posemill/times.json")).unwrap();
    assert_eq!(stored["times"], whole["times"]);
    assert_eq!(whole["peak_memory_bytes"].as_u64() > Some(1 << 20), cfg!(target_os = "linux"));
}
