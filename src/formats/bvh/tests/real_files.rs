//! The corpus, and a second reader's opinion.

use nalgebra::{Isometry3, Vector3};

use super::*;
use crate::testing::corpus;

/// World positions from the `bvh_anim` crate's reading, posed in float64.
pub(in crate::formats::bvh) fn second_opinion(bytes: &[u8]) -> Vec<Vec3> {
    let bvh = bvh_anim::from_bytes(bytes).unwrap();
    let mut positions = Vec::new();
    for frame in bvh.frames() {
        let mut world: Vec<Isometry3<f64>> = Vec::new();
        for joint in bvh.joints() {
            let (data, offset) = (joint.data(), joint.data().offset());
            let mut local = Isometry3::translation(offset.x, offset.y, offset.z).cast::<f64>();
            for channel in data.channels() {
                let (kind, value) =
                    (channel.channel_type(), f64::from(*frame.get(channel).unwrap()));
                let axis = kind.axis() as usize;
                if kind.is_position() {
                    local.translation.vector[axis] = value;
                } else {
                    local *= Isometry3::rotation(Vector3::ith(axis, value.to_radians()));
                }
            }
            world.push(data.parent_index().map_or(local, |parent| world[parent] * local));
        }
        positions.extend(world.iter().map(|joint| joint.translation.vector.cast::<f32>()));
    }
    positions
}

/// To a few float32 steps of the largest coordinate.
#[track_caller]
pub(in crate::formats::bvh) fn assert_close(got: &[Vec3], want: &[Vec3]) {
    let size = want.iter().map(Vec3::amax).fold(0.0, f32::max);
    assert_eq!(got.len(), want.len());
    for (got, want) in got.iter().zip(want) {
        assert!((got - want).norm() <= 3e-6 * size, "{got:?} is not {want:?}");
    }
}

#[test]
#[ignore = "needs POSEMILL_CORPUS"]
fn bvh_anim_agrees_on_files_that_it_can_read() {
    for file in [
        "cmu/02_01_walk.bvh",
        "lafan1/push1_subject2.bvh",
        "bandai_namco/dataset-1_run_normal_001.bvh",
        "mixed_orders/bvh_test1.bvh",
        "mixed_orders/rotation_first_root.bvh",
    ] {
        let path = corpus(file);
        let bytes = std::fs::read(path).unwrap();
        assert_close(&positions(&clip(&bytes)), &second_opinion(&bytes));
    }
}

#[test]
#[ignore = "needs POSEMILL_CORPUS"]
fn only_blender_files_add_their_position_channels() {
    let root = corpus("");
    let mut files = 0;
    for entry in walkdir::WalkDir::new(&root) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|e| e == "bvh") && !path.starts_with(root.join("damaged")) {
            let got = clip(std::fs::read(&path).unwrap());
            let added = codes(&got.notes).contains(&"bvh.positions_added");
            assert_eq!(added, path.starts_with(root.join("blender")), "{}", path.display());
            files += 1;
        }
    }
    assert!(files > 3);
}

#[test]
#[ignore = "needs POSEMILL_CORPUS"]
fn damaged_files_are_repaired_or_refused() {
    let folder = corpus("damaged");
    let bytes = |name: &str| std::fs::read(folder.join(name)).unwrap();
    let one_line = clip(bytes("all_frames_on_one_line_backflip.bvh"));
    assert_eq!((one_line.poses.frames(), codes(&one_line.notes)), (403, vec!["bvh.line_breaks"]));
    assert_eq!(refusal(bytes("stray_token_kick.bvh")), "bvh.syntax 35");
}
