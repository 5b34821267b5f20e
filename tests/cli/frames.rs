//! What the shards and `stats.json` hold.

use std::path::Path;

use serde_json::Value;

use crate::support::files::{self, GAME_WALK, JUMP, RUN, WALK, sample, with_rows};
use crate::support::{Dataset, Project, assert_close, flat, numbers, text};

fn column(frames: &[Value], name: &str) -> Vec<f64> {
    numbers(frames.iter().map(|frame| &frame[name]))
}

/// Returns the stored frames.
pub fn assert_stored_as_read(dataset: &Dataset, id: &str, source: impl AsRef<Path>) -> Vec<Value> {
    let (clip, frames) = (posemill::load_all(source).unwrap().remove(0), dataset.frames(id));
    assert!(
        frames.iter().enumerate().all(|(index, row)| row["clip_id"] == id && row["frame"] == index)
    );
    assert_close(&column(&frames, "rotations"), &flat(clip.rotations()), 0.0);
    assert_close(&column(&frames, "positions"), &flat(clip.positions()), 0.0);
    let hips = dataset.skeleton(id)["roles"]["hips"].take();
    let hips = clip.names().position(|name| hips == name).unwrap_or(0);
    for (name, joint) in [("root_position", 0), ("hips_position", hips)] {
        let path = clip.positions().select(ndarray::Axis(1), &[joint]);
        assert_close(&column(&frames, name), &flat(path), 0.0);
    }
    frames
}

/// Joint 1 is `10 + frame / 8` centimetres above the root.
fn with_stretching_spine(bvh: &str) -> String {
    let bvh = bvh.replacen("CHANNELS 3", "CHANNELS 6 Xposition Yposition Zposition", 1);
    with_rows(&bvh, |rows| {
        let stretch = |(frame, row): (usize, &str)| {
            let values: Vec<&str> = row.split_whitespace().collect();
            format!(
                "{} 0 {} 0 {}",
                values[..6].join(" "),
                10.0 + frame as f64 / 8.0,
                values[6..].join(" ")
            )
        };
        rows.into_iter().enumerate().map(stretch).collect()
    })
}

fn assert_frames_survive(compression: &str, codec: &str) {
    const LONG_FRAMES: usize = 14_000;
    let project = Project::new();
    project.recipe(&format!("output.compression = '{compression}'"));
    let repeat = |frames| {
        with_rows(&sample(WALK), |rows| {
            rows.into_iter().cycle().take(frames).map(str::to_owned).collect()
        })
    };
    project.write("in/a.bvh", with_stretching_spine(&sample(RUN)));
    project.write("in/b.bvh", repeat(LONG_FRAMES));
    project.write("in/c.npz", files::npz(JUMP));
    project.write("in/d.bvh", repeat(1));
    project.write("in/e.bvh", sample(GAME_WALK));
    project.write("in/skeleton.json", files::skeleton_json("Hips"));
    let dataset = project.build(&[]);

    let shards = dataset.column("shard");
    assert_eq!(shards[..3], [shards[0]; 3], "null and full lists must share a shard");
    let metadata = dataset.reader(shards[0]).metadata().clone();
    assert!(metadata.num_row_groups() > 1);
    assert!(metadata.row_group(0).column(4).compression().to_string().starts_with(codec));
    for clip in &dataset.clips {
        let id = text(&clip["clip_id"]);
        let frames = assert_stored_as_read(&dataset, id, project.path(text(&clip["source"])));
        assert!(frames.iter().all(|row| row["translations"].is_null() != ["a", "e"].contains(&id)));
        assert!(frames.iter().all(|row| row["source_contacts"].is_null() != (id == "c")));
    }

    let offsets = numbers([&dataset.clip("a")["offsets"]]);
    for (frame, row) in dataset.frames("a").iter().enumerate() {
        let spine = [0.0, 0.1 + frame as f64 / 800.0, 0.0];
        let expected = [&numbers([&row["root_position"]]), &spine[..], &offsets[6..]].concat();
        assert_close(&numbers([&row["translations"]]), &expected, 1e-6);
    }
    let labelled = dataset.frames("c");
    let labels = files::contact_labels(labelled.len()).into_iter().map(f64::from);
    assert_eq!(column(&labelled, "source_contacts"), labels.collect::<Vec<_>>());
}

#[test]
fn frames_survive_uncompressed() {
    assert_frames_survive("none", "UNCOMPRESSED");
}

#[test]
fn frames_survive_lz4() {
    assert_frames_survive("lz4", "LZ4_RAW");
}

#[test]
fn frames_survive_zstd() {
    assert_frames_survive("zstd", "ZSTD");
}

#[test]
fn a_skeleton_of_one_joint_goes_through_every_stage() {
    let project = Project::new();
    project.recipe("stage = [{op = 'clean'}, {op = 'resample', fps = 10}, {op = 'contacts'}, {op = 'gait'}, {op = 'root'}]");
    let hierarchy =
        "HIERARCHY\nROOT ball\n{\nOFFSET 0 0 0\nCHANNELS 3 Xposition Yposition Zposition\n}";
    project.write(
        "in/ball.bvh",
        format!("{hierarchy}\nMOTION\nFrames: 3\nFrame Time: 0.1\n0 1 0\n1 1 0\n2 1 0\n"),
    );
    assert_eq!(project.build(&[]).frames("ball").len(), 3);
}

#[test]
fn statistics_are_those_of_the_training_frames() {
    let project = Project::with_samples();
    project.recipe(&format!(
        "output.shard_mb = 0.1\nsplit.test = ['{WALK}']\nsplit.validation = ['{GAME_WALK}']"
    ));
    let dataset = project.build(&[]);
    let (stats, mut constant) = (dataset.json("stats.json"), 0);
    assert_eq!(stats.as_object().unwrap().len(), 2);
    for (skeleton, stats) in stats.as_object().unwrap() {
        let ids = dataset
            .ids_in("train")
            .into_iter()
            .filter(|id| dataset.clip(id)["skeleton"] == *skeleton);
        let frames: Vec<Value> = ids.flat_map(|id| dataset.frames(id)).collect();
        let count = frames.len() as f64;
        for name in ["root_position", "hips_position", "rotations", "positions"] {
            let values = column(&frames, name);
            let width = values.len() / frames.len();
            let moments = |index: usize| {
                let values = values[index..].iter().step_by(width);
                let mean = values.clone().sum::<f64>() / count;
                let deviation =
                    (values.map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt();
                constant += usize::from(deviation < 1e-5);
                (mean, if deviation < 1e-5 { 1.0 } else { deviation })
            };
            let (means, deviations): (Vec<f64>, Vec<f64>) = (0..width).map(moments).unzip();
            assert_close(&numbers([&stats[name]["mean"]]), &means, 1e-9);
            assert_close(&numbers([&stats[name]["std"]]), &deviations, 1e-9);
        }
    }
    assert!(constant > 0, "the still root must have been among the columns");
}
