//! Stages on a rig whose feet hang from its root.

use super::*;
use crate::motion::{RawClip, Role};
use crate::rig::tests::figure::conformed;
use crate::rig::tests::loose::{rehung, rooted};
use crate::stages::working;

/// A walk that slides, and the same with its feet under joint 0.
fn walks() -> [Clip; 2] {
    let mut proper = sample(WALK);
    let (width, fps) = (proper.poses().translated_joints().len(), proper.fps() as f32);
    let roots = proper.poses_mut().translations.iter_mut().step_by(width).enumerate();
    roots.for_each(|(frame, root)| root.x += 0.1 * frame as f32 / fps);
    let mut joints = proper.skeleton().to_vec();
    for ankle in proper.body.pair(Role::Ankle).unwrap() {
        joints[ankle].parent = Some(0);
    }
    let skeleton = Skeleton::new(joints, &Limits::default(), &mut Vec::new()).unwrap();
    let poses = crate::rig::unjointed(proper.clone(), &skeleton).poses().clone();
    let loose = conformed(RawClip::new(skeleton, poses, proper.fps()));
    [proper, loose]
}

fn last_of(clip: Clip, ops: &[&str]) -> Clip {
    ops.iter().fold(clip, |clip, op| {
        let made = working::apply(&*build(op, json!({})), clip, &Limits::default());
        made.unwrap().pop().inspect(assert_invariants).unwrap()
    })
}

#[test]
fn loose_feet_are_locked_and_mirrored_as_proper_ones_are() {
    for ops in [&["contacts", "foot_lock"][..], &["mirror"]] {
        let [proper, loose] = walks();
        let (before, want, got) = (loose.clone(), last_of(proper, ops), last_of(loose, ops));
        let gap = |a: &Clip, b: &Clip| {
            let pairs = a.world_positions().iter().zip(b.world_positions());
            pairs.map(|(a, b)| (a - b).norm()).fold(0.0, f32::max)
        };
        assert_eq!((got.skeleton(), &got.body), (before.skeleton(), &before.body));
        assert!(gap(&got, &want) < 1e-3 && gap(&got, &before) > 0.01, "{ops:?}");
    }
}

#[test]
fn ik_targets_stay_on_their_feet_in_a_mirror_image() {
    let mut figure = rooted();
    figure.twins("ankle", &[("ik_foot", [0.0; 3])]);
    let mut raw = rehung(&figure.walking(), &[("ik_foot", "root")]);
    // As in a file whose offsets are those of its first frame.
    raw.skeleton.rest_pose_mut()[figure.index("left_ik_foot")].offset.z += 0.3;
    let image = last_of(conformed(raw), &["mirror"]);
    let [target, foot] = ["left_ik_foot", "left_ankle"].map(|name| image.path(figure.index(name)));
    assert!(image.provenance.mirrored && target.zip(foot).all(|(a, b)| (a - b).norm() < 1e-4));
}

#[test]
fn a_stage_that_only_measures_leaves_every_bit() {
    let [_, loose] = walks();
    assert_eq!(last_of(loose.clone(), &["quality"]).poses(), loose.poses());
}

#[test]
fn features_of_a_mirror_image_are_on_the_files_tree() {
    let run = |ops| last_of(walks()[1].clone(), ops).annotations.columns;
    let columns = run(&["features", "mirror"]);
    assert!(!columns.is_empty());
    assert_eq!(columns, run(&["mirror", "features"]));
}
