//! Rates that no capture has, and the limit on all that one file becomes.

use regex::Regex;

use crate::support::files::{RUN, WALK, sample};
use crate::support::{Project, assert_has};

fn walk_with(frame_time: &str) -> String {
    let text = String::from_utf8(sample(WALK).into()).unwrap();
    let line = format!("Frame Time: {frame_time}");
    Regex::new("Frame Time:.*").unwrap().replace(&text, line).into_owned()
}

#[test]
fn a_frame_time_that_no_capture_has_is_refused_with_the_likely_slip() {
    let project = Project::new();
    for (frame_time, slip) in [
        ("33.3333", "in milliseconds (30 fps)"),
        ("120", "the rate in place of the seconds a frame (120 fps)"),
        ("1", "means 1 fps"),
        ("0.00004", "(25 fps)"),
    ] {
        project.write("typo.bvh", walk_with(frame_time));
        let error =
            project.posemill(&["convert", "typo.bvh", "a.npz"]).fails_with("bvh.frame_time");
        assert_has(&error, slip);
        assert_has(&error, "`fps`");
        project.posemill(&["inspect", "typo.bvh", "--fps", "30"]).exits(0);
    }
}

#[test]
fn a_single_pose_loads_whatever_its_frame_time() {
    let project = Project::new();
    let text = walk_with("1");
    let (head, rows) = text.split_once("Frame Time: 1").unwrap();
    project.write(
        "pose.bvh",
        format!("{head}Frame Time: 1\n{}\n", rows.trim().lines().next().unwrap()),
    );
    project.posemill(&["convert", "pose.bvh", "pose.npz"]).exits(0);
}

#[test]
fn the_limit_holds_for_all_that_one_file_becomes() {
    // The walk has 2,640 joint-frames, so that each stage alone stays within the limit.
    let overlapping = String::from_iter((0..9).map(|start| format!("walk,{start},\n")));
    for rest in [
        "stage = [{op='speed'}, {op='mirror'}]",
        "stage = [{op='segment', seconds=1}, {op='resample', fps=240}]",
        "input.table = 't.csv'",
    ] {
        let project = Project::new();
        project.write("in/walk.bvh", sample(WALK));
        project.write("in/run.bvh", sample(RUN));
        project.write("t.csv", format!("id,start_frame,end_frame\n{overlapping}"));
        project.recipe(&format!("limits.joint_frames = 12000\n{rest}"));
        project.try_run(&[]).exits(0);
        let dataset = project.dataset("out");
        let walks = dataset.ids().into_iter().filter(|id| id.starts_with("walk"));
        let frames: u64 = walks.map(|id| dataset.clip(id)["frames"].as_u64().unwrap()).sum();
        assert!(frames * 22 <= 12_000, "{rest}");
        assert_eq!(dataset.rejected()[0]["code"], "limit.joint_frames", "{rest}");
    }
}
