//! Every version opens the dataset that the first release wrote, and stores any column.

use std::path::Path;

use serde_json::json;

use super::windows::Windows;
use super::*;
use crate::jobs::inspect;
use crate::math::Vec3;
use crate::motion::{Channel, Clip, Column, Mirror, Overrides, Quantity, Space};

/// Never regenerate it.
const FORMAT_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/format-1/dataset");

/// What [`sums`] gives for each clip, worked out from the files with PyArrow and NumPy.
#[rustfmt::skip]
const SUMS: [(&str, [f64; 9]); 6] = [
    ("run1_subject1", [2024.62, 7576.08, 109.0, 62.0, 189.0, -61.73, 763.0, 6.51, 115.3]),
    ("run1_subject1@mirror", [2036.62, 7569.02, 109.0, 53.0, 189.0, -63.0, 763.0, 6.51, 137.51]),
    ("run1_subject3", [2025.22, 8060.75, 121.0, 71.0, 75.0, -43.92, 756.0, 7.23, 88.1]),
    ("run1_subject3@mirror", [2035.61, 8052.9, 121.0, 66.0, 68.0, -45.08, 756.0, 7.23, 105.07]),
    ("run1_subject4", [2524.9, 9998.35, 112.0, 67.0, 189.0, -60.64, 742.0, 6.23, 144.14]),
    ("run1_subject4@mirror", [2090.64, 9993.58, 112.0, 46.0, 189.0, -63.18, 742.0, 6.23, 112.8]),
];

/// Weighted by place, so that values in another order give another sum.
fn sum<T: Into<f64>>(values: impl IntoIterator<Item = T>) -> f64 {
    values.into_iter().enumerate().map(|(at, value)| (at % 7 + 1) as f64 * value.into()).sum()
}

fn sums(clip: &Clip) -> [f64; 9] {
    let found = &clip.annotations;
    let (contacts, gait) = (found.contacts.as_ref().unwrap(), found.gait.as_ref().unwrap());
    [
        sum(clip.rotations()),
        sum(clip.positions()),
        sum(contacts.touching.values.clone()),
        sum(contacts.planted.values.clone()),
        sum(found.columns[0].values.clone()),
        sum(gait.phase.concat()),
        sum(gait.events.iter().map(|event| event.frame as f64)),
        sum(gait.cycles.iter().map(|cycle| cycle.stride_m)),
        sum(clip.measures.values().copied()),
    ]
}

#[test]
fn format_1_is_verified_and_inspected() {
    assert_eq!(crate::verify(FORMAT_1).unwrap(), []);
    let facts = json!(inspect(&[FORMAT_1.into()], None, &Overrides::default(), None, &()).unwrap());
    assert_eq!(["format_version", "clips", "frames"].map(|key| &facts[key]), [1, 6, 144]);
    assert_eq!(facts["skeletons"].as_object().unwrap().len(), 2);
    assert_eq!(facts["notes"]["rig.unit"]["count"], 6);
    assert_eq!(facts["filtered"]["filter.label"]["count"], 1);
    assert_eq!(facts["refused"]["clip.no_frames"]["count"], 1);
}

#[test]
fn format_1_gives_every_clip_as_it_was_written() {
    let reader = Dataset::read(Path::new(FORMAT_1), ClipReader::new).unwrap();
    assert_eq!(reader.rows.len(), SUMS.len());
    for (row, (id, expected)) in reader.rows.iter().zip(SUMS) {
        let clip = reader.clip(row).unwrap();
        assert_eq!((clip.id(), clip.frames(), clip.fps()), (id, 24, 15.0));
        assert_eq!(clip.provenance.mirrored, id.ends_with("@mirror"));
        assert_eq!(clip.labels["theme"], "run");
        assert!(clip.notes().iter().any(|note| note.code() == "rig.up"));
        let found = sums(&clip);
        let fits = found.iter().zip(expected).all(|(found, sum)| (found - sum).abs() < 0.01);
        assert!(fits, "{id}: {found:?}");
    }
}

fn first_window(root: &Path, columns: &[&str]) -> Vec<Vec<f32>> {
    let options = json!({
        "length": 8, "stride": 1, "split": "train", "align": "body", "turned": true, "columns": columns,
    });
    let options = serde_json::from_value(options).unwrap();
    Windows::new(Dataset::open(root).unwrap(), &options).unwrap().read(0, 0.7).unwrap()
}

/// Writes a dataset of one clip.
fn store(clip: &Clip, root: &Path) {
    let encoded = EncodedClip::new(clip, Compression::None).unwrap();
    let entry = SkeletonEntry::of(clip, encoded.columns.clone());
    let name = "shard.parquet";
    let mut shard =
        ShardWriter::create(root.join(name), &entry.columns, Compression::None).unwrap();
    shard.push(encoded).unwrap();
    let mut table = ClipTable::create(root.join(CLIPS)).unwrap();
    table.push(ClipRow { skeleton: entry.id(), shard: name.into(), ..ClipRow::of(clip) }).unwrap();
    let files = [(name, shard.finish().unwrap().1), (CLIPS, table.finish().unwrap())];
    let files = files.map(|(path, checksum)| FileEntry {
        path: path.into(),
        size: root.join(path).metadata().unwrap().len(),
        checksum,
    });
    let manifest = Manifest::new(json!({}), [(entry.id(), entry)].into(), files.into());
    std::fs::write(root.join(MANIFEST), json!(manifest).to_string()).unwrap();
}

fn first_clip(root: &Path) -> Clip {
    let catalogue = browse::Catalogue::new(Dataset::open(root).unwrap()).unwrap();
    catalogue.clip(&catalogue.rows[0], true).unwrap()
}

#[test]
fn format_1_columns_are_described_as_a_new_dataset_describes_them() {
    let (old, folder) = (Dataset::open(Path::new(FORMAT_1)).unwrap(), tempfile::tempdir().unwrap());
    let mut clip = first_clip(Path::new(FORMAT_1));
    assert_eq!(clip.annotations.columns.pop().unwrap().channel.name, "root_velocity");
    let options = serde_json::from_value(json!({"columns": ["root_velocity"]})).unwrap();
    crate::features::add(&mut clip, &options);
    store(&clip, folder.path());
    let (id, entry) = Manifest::read(folder.path()).unwrap().skeletons.pop_first().unwrap();
    assert_eq!(old.manifest.skeletons[&id], entry);
}

#[test]
fn an_old_6d_column_takes_its_layout_from_the_recipe_and_a_later_word_is_unknown() {
    let old = json!({"name": "rotations_6d", "dtype": "float32", "shape": [2, 6], "meaning": ""});
    let mut stored: [Channel; 1] = [serde_json::from_value(old.clone()).unwrap()];
    migrate::describe(&mut stored, 2, 0, &json!({"stage": [{"op": "features", "six_d": "rows"}]}));
    assert_eq!((stored[0].quantity, stored[0].space), (Quantity::SixDRows, Space::Parent));

    let mut later = json!(stored[0]);
    later["quantity"] = json!("dual_quaternion");
    assert!(!serde_json::from_value::<Channel>(later).unwrap().is_understood());
}

/// The left and right wrist's world positions in some frames.
fn wrists(clip: &Clip, positions: &[Vec3]) -> Vec<f32> {
    let joints = ["left_wrist", "right_wrist"].map(|role| clip.joint_called(role).unwrap());
    let frames = positions.chunks_exact(clip.skeleton().len());
    frames.flat_map(|frame| joints.map(|joint| <[f32; 3]>::from(frame[joint]))).flatten().collect()
}

/// The column copies part of `positions`, which gets there by forward kinematics.
#[test]
fn a_made_up_column_survives_slice_mirror_store_load_and_aligned_windows() {
    let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/data/samples/studio/walk1_subject1.bvh");
    let mut clip = crate::load_all(sample).unwrap().remove(0);
    let geometry = (Quantity::Point, Space::World, Mirror::Sides);
    let channel = Channel::floats("cuffs", &[2, 3], geometry, "where the wrists are");
    let values = wrists(&clip, clip.world_positions());
    clip.annotations.set_column(Column { channel: channel.clone(), values });

    let folder = tempfile::tempdir().unwrap();
    store(&crate::augment::mirror(&clip.slice(10..30)).unwrap(), folder.path());
    let loaded = first_clip(folder.path());
    let assert_close = |got: &[f32], wanted: Vec<f32>| {
        assert_eq!(got.len(), wanted.len());
        assert!(got.iter().zip(wanted).all(|(a, b)| (a - b).abs() < 1e-4));
    };
    let [column] = &loaded.annotations.columns[..] else { panic!("one column was stored") };
    assert_eq!((&column.channel, loaded.frames()), (&channel, 20));
    assert_close(&column.values, wrists(&loaded, loaded.world_positions()));

    let window = first_window(folder.path(), &["cuffs", "positions"]);
    assert_close(&window[0], wrists(&loaded, bytemuck::cast_slice(&window[1])));
    assert!((window[0][0] - column.values[0]).abs() > 0.01, "the window was not moved");
}
