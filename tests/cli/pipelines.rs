//! Every recipe in `pipelines/`.

use serde_json::{Value, json};

use crate::frames::assert_stored_as_read;
use crate::support::files::{JUMP, RUN, WALK, sample, sample_path, with_rows, zip};
use crate::support::{Dataset, Project, assert_has, corpus, repository, text};

fn build(project: &Project, recipe: &str, flags: &[&str]) -> Dataset {
    let recipe = repository(&format!("pipelines/{recipe}.toml"));
    project.posemill(&[&["run", &recipe, "--strict", "--output", "out"], flags].concat()).exits(0);
    let dataset = project.dataset("out");
    assert_eq!(dataset.noted("labels.no_match"), [""; 0]);
    dataset
}

fn measure(clip: &Value, name: &str) -> f64 {
    let mut measures = clip["measures"].as_array().unwrap().iter();
    measures.find(|measure| measure["name"] == name).unwrap()["value"].as_f64().unwrap()
}

#[test]
fn each_recipe_has_a_test_here() {
    for file in std::fs::read_dir(repository("pipelines")).unwrap() {
        let path = file.unwrap().path();
        // It needs the user's own files, which python/tests/test_text_to_motion.py stands in for.
        if path.ends_with("humanml3d.toml") {
            continue;
        }
        let call = format!("build(&project, {:?}", path.file_stem().unwrap());
        assert!(include_str!("pipelines.rs").contains(&call), "no test runs {path:?}");
    }
}

#[test]
fn basic_takes_files_of_any_name_and_rig() {
    let project = Project::with_samples();
    project.write("in/my take.bvh", sample(WALK));
    let dataset = build(&project, "basic", &["--input", "in"]);
    assert_eq!((dataset.clips.len(), &dataset.clip("my take")["fps"]), (16, &json!(30.0)));
}

/// The samples, and in `in/` a walk that floats and slides, one that leaps and a single frame.
fn with_rough_walks() -> Project {
    let project = Project::with_samples();
    // The first three numbers of a row are the root's place, in centimetres.
    let moved = |change: fn(usize, [f64; 3]) -> [f64; 3]| {
        let row = |(frame, row): (usize, &&str)| {
            let words: Vec<&str> = row.split_whitespace().collect();
            let [x, y, z] = change(frame, [0, 1, 2].map(|axis| words[axis].parse().unwrap()));
            format!("{x} {y} {z} {}", words[3..].join(" "))
        };
        with_rows(&sample(WALK), |rows| rows.iter().enumerate().map(row).collect())
    };
    project.write("in/adrift.bvh", moved(|_, [x, y, z]| [x * 1.08, y + 20.0, z * 1.08]));
    let leap = |frame, [x, y, z]: [f64; 3]| [if frame < 60 { x } else { x + 50.0 }, y, z];
    project.write("in/leaps.bvh", moved(leap));
    project.write("in/pose.bvh", with_rows(&sample(WALK), |rows| vec![rows[0].to_owned()]));
    project
}

#[test]
fn train_gives_sound_mirrored_parts_on_one_skeleton_and_on_the_floor() {
    let project = with_rough_walks();
    let dataset = build(&project, "train", &["--input", "in"]);
    assert_eq!(dataset.clips.len(), 2 * 18);
    assert_eq!(dataset.json("manifest.json")["skeletons"].as_object().unwrap().len(), 1);
    for id in ["adrift", "leaps@0-56", "leaps@64-120", "leaps@mirror@64-120"] {
        let (clip, frames) = (dataset.clip(id), dataset.frames(id));
        assert!(clip["fps"] == 30.0 && clip["split"] == dataset.clip(WALK)["split"], "{id}");
        assert!(frames[0]["contacts"].is_array() && frames[0]["phase"].is_array());
        let heights = frames[0]["positions"].as_array().unwrap().iter().skip(1).step_by(3);
        let lowest = heights.map(|height| height.as_f64().unwrap()).fold(f64::MAX, f64::min);
        assert!((0.0..0.05).contains(&lowest), "{id}: {lowest}");
    }
    assert_eq!(dataset.clip("leaps@64-120")["source_clip_id"], "leaps");
}

#[test]
fn clean_mends_a_floating_sliding_walk_and_cuts_one_that_leaps() {
    let project = with_rough_walks();
    let dataset = build(&project, "clean", &["--input", "in"]);

    assert_eq!(dataset.clips.len(), 18);
    assert_eq!(dataset.noted("cut.faults"), ["leaps@0-56", "leaps@64-120"]);
    let measure = |name: &str| measure(dataset.clip("adrift"), name);
    assert!(measure("ground.gap_before_m") > 0.15 && measure("quality.floating_m") < 0.03);
    let slide = ["before", "after"].map(|when| measure(&format!("foot_lock.slide_{when}_m_per_s")));
    assert!(slide[0] > 0.05 && slide[1] < 0.2 * slide[0], "{slide:?}");
}

#[test]
fn retarget_gives_one_skeleton_and_keeps_each_report() {
    let project = Project::new();
    let dataset = build(&project, "retarget", &[]);
    assert_eq!(dataset.clips.len(), 15);
    assert_eq!(dataset.json("manifest.json")["skeletons"].as_object().unwrap().len(), 1);
    assert_eq!(dataset.skeleton(WALK)["names"].as_array().unwrap().len(), 22);
    assert!(dataset.frames(WALK)[0]["contacts"].is_array());
    for clip in &dataset.clips {
        assert!(measure(clip, "retarget.limb_direction_deg") < 10.0, "{}", clip["clip_id"]);
        assert!(measure(clip, "ground.gap_after_m") < 0.005, "{}", clip["clip_id"]);
    }
}

#[test]
fn merge_gives_captioned_twins_on_one_skeleton_with_each_subject_in_one_split() {
    let project = Project::new();
    let dataset = build(&project, "merge", &[]);
    assert_eq!(dataset.clips.len(), 30);
    assert_eq!(dataset.json("manifest.json")["skeletons"].as_object().unwrap().len(), 1);
    for clip in &dataset.clips {
        let id = text(&clip["clip_id"]);
        let labels = dataset.labels(id);
        let split = match text(&labels["subject"]) {
            "subject2" => "validation",
            "subject3" => "test",
            _ => "train",
        };
        assert!(clip["split"] == split && clip["fps"] == 20.0, "{clip}");
        if id.starts_with("turn") {
            // Clips start at the origin facing +Z, so +X is to the left.
            let last = dataset.frames(id).pop().unwrap();
            let went_left = last["positions"][0].as_f64().unwrap() > 0.0;
            let side = if went_left { "left" } else { "right" };
            assert!(text(&labels["caption"]).contains(side), "{id}: {labels}");
        }
    }
}

#[test]
fn terrain_takes_each_walk_up_to_the_landing() {
    let project = Project::new();
    let dataset = build(&project, "terrain", &[]);
    assert_eq!(dataset.clips.len(), 15);
    for clip in &dataset.clips {
        let measure = |name: &str| measure(clip, name);
        let id = text(&clip["clip_id"]);
        assert!(measure("ground.gap_after_m") < 0.005, "{id}");
        assert!(measure("ground.penetration_after_m") < 0.005, "{id}");
        assert!(measure("quality.floating_m") < 0.05, "{id}");
        if id.contains("walk") {
            let frames = dataset.frames(id);
            let height = |frame: usize| frames[frame]["hips_position"][1].as_f64().unwrap();
            assert!((height(frames.len() - 1) - height(0) - 0.6).abs() < 0.1, "{id}");
        }
    }
    assert_eq!(dataset.noted("ground.no_hit"), [""; 0]);
    assert_eq!(dataset.noted("ground.unreachable"), [""; 0]);
}

#[test]
fn demo_gives_annotated_clips_on_two_rigs() {
    let project = Project::new();
    let dataset = build(&project, "demo", &[]);
    assert_eq!((dataset.ids_in("train").len(), dataset.ids_in("test").len()), (12, 3));
    assert!(dataset.clips.iter().all(|clip| clip["fps"] == 30.0));
    assert_eq!(dataset.json("manifest.json")["skeletons"].as_object().unwrap().len(), 2);
    assert_eq!(dataset.clip(WALK)["source"], format!("../data/samples/{WALK}.bvh"));

    let frames = dataset.frames(WALK);
    let of_walk = |name| dataset.table(name).into_iter().filter(|row| row["clip_id"] == WALK);
    let points = dataset.skeleton(WALK)["contact_points"].take();
    assert!(of_walk("events.parquet").count() > 10 && of_walk("cycles.parquet").count() > 3);
    for event in of_walk("events.parquet") {
        let point = points.as_array().unwrap().iter().position(|point| *point == event["point"]);
        let touches =
            &frames[event["frame"].as_u64().unwrap() as usize]["contacts"][point.unwrap()];
        assert_eq!(*touches == 1, event["kind"] == "strike", "{event}");
    }
    for cycle in of_walk("cycles.parquet") {
        assert!((cycle["duration_s"].as_f64().unwrap() - 1.08).abs() < 0.1, "{cycle}");
    }
}

#[test]
fn lafan1_holds_out_subject_5_and_leaves_frames_alone() {
    let project = Project::new();
    let (walk, run) = (sample(WALK), sample(RUN));
    let entries =
        [("walk1_subject1.bvh", walk.as_bytes()), ("fallAndGetUp2_subject5.bvh", run.as_bytes())];
    project.write("lafan1.zip", zip(&entries));
    let dataset = build(&project, "lafan1", &["--input", "lafan1.zip"]);
    assert_eq!(dataset.ids_in("test"), ["fallAndGetUp2_subject5"]);
    assert_stored_as_read(&dataset, "walk1_subject1", sample_path(WALK));
}

#[test]
fn cmu_labels_subject_and_trial() {
    let project = Project::new();
    project.write("cmu/007/07_01.bvh", sample(WALK));
    project.write("cmu/143_12_jump.bvh", sample(JUMP));
    let dataset = build(&project, "cmu", &["--input", "cmu"]);
    assert_eq!(dataset.labels("007/07_01"), json!({"subject": "07", "trial": "01"}));
    assert_eq!(dataset.labels("143_12_jump"), json!({"subject": "143", "trial": "12"}));
}

#[test]
#[ignore = "needs POSEMILL_CORPUS"]
fn lafan1_runs_on_the_real_files() {
    let (input, project) = (corpus("lafan1"), Project::new());
    let dataset = build(&project, "lafan1", &["--input", &input]);
    assert!(!dataset.ids_in("test").is_empty());
    for clip in &dataset.clips {
        assert_eq!(clip["split"] == "test", text(&clip["clip_id"]).ends_with("subject5"));
    }
}

#[test]
#[ignore = "needs POSEMILL_CORPUS"]
fn cmu_runs_on_the_real_files() {
    let (input, project) = (corpus("cmu"), Project::new());
    let dataset = build(&project, "cmu", &["--input", &input]);
    for clip in &dataset.clips {
        assert!(clip["fps"] == 30.0 && clip["source_start_s"].as_f64() > Some(0.0), "{clip}");
    }
}

#[test]
fn robot_gives_mirrored_joint_angles_and_a_trainers_file_for_each_clip() {
    let project = with_rough_walks();
    let dataset = build(&project, "robot", &["--input", "in"]);
    assert_eq!(dataset.clips.len(), 2 * 18);
    assert_eq!(dataset.skeleton(WALK)["mechanism"]["dofs"].as_array().unwrap().len(), 27);
    assert_eq!(dataset.frames(WALK)[0]["joint_angles"].as_array().unwrap().len(), 27);
    for clip in &dataset.clips {
        let id = text(&clip["clip_id"]);
        assert!(project.path(&format!("out/clips/npz/{id}.npz")).is_file(), "{id}");
        assert!(measure(clip, "retarget.limb_direction_deg") < 3.0, "{id}");
        assert!(measure(clip, "retarget.penetration_m") < 0.002, "{id}");
    }
}

#[test]
fn a_ready_recipe_runs_by_name_as_its_file_and_its_printed_copy_do() {
    let project = Project::new();
    // A folder of the recipe's name does not hide it.
    project.write("train/walk.bvh", sample(WALK));
    let wanted = build(&project, "train", &["--input", "train"]).frames("walk");
    std::fs::remove_dir_all(project.path("out")).unwrap();
    project.posemill(&["run", "train", "--input", "train"]).exits(0);
    assert_eq!(project.dataset("out/train").frames("walk"), wanted);

    project.write("mine/train.toml", project.posemill(&["recipe", "train"]).exits(0).stdout);
    project.posemill(&["run", "mine/train.toml", "--input", "train"]).exits(0);
    assert_eq!(project.dataset("mine/out/train").frames("walk"), wanted);
}

#[test]
fn every_ready_recipe_is_free_of_the_repository() {
    let project = Project::with_samples();
    let listed = project.posemill(&["recipe", "--json"]).exits(0).json();
    let listed = listed["recipes"].as_array().unwrap();
    let needs_samples = ["demo", "merge", "terrain"];
    let files = std::fs::read_dir(repository("pipelines")).unwrap();
    assert_eq!(listed.len() + needs_samples.len(), files.count());
    for ready in listed {
        let name = text(&ready["name"]);
        let printed = project.posemill(&["recipe", name]).exits(0).stdout;
        assert!(!printed.contains("../") && !printed.contains("pipelines/"), "{printed}");
        let ran = project.posemill(&["run", name, "--input", "in", "--dry-run"]);
        if ready["needs_editing"] == true {
            assert_has(&ran.exits(1).stderr, &format!("`posemill recipe {name} > {name}.toml`"));
        } else {
            assert_has(&ran.exits(0).stdout, &format!("and write out/{name}"));
        }
    }
}

#[test]
fn a_ready_recipe_needs_inputs_and_its_exact_name_and_gives_way_to_a_file() {
    let project = Project::with_samples();
    assert_has(&project.posemill(&["run", "train"]).exits(1).stderr, "name it with `--input`");
    assert_has(&project.posemill(&["recipe", "trian"]).exits(1).stderr, "did you mean `train`?");
    project.write("train", "input.paths = ['in']\noutput.path = 'own'");
    assert_has(&project.posemill(&["run", "train", "--dry-run"]).exits(0).stdout, "write own");
}
