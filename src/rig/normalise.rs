//! Bringing a skeleton and its poses from a file's unit and axes to metres and Y up.

use crate::motion::{Poses, Skeleton, Unit, Up};

/// Metres. A joint that stays this near its offset differs from it only by a file's rounding.
const STILL_JOINT: f32 = 2e-6;

pub(super) fn to_metres_and_y_up(skeleton: &mut Skeleton, poses: &mut Poses, unit: Unit, up: Up) {
    scale_to_metres(skeleton, poses, unit);
    turn_upright(skeleton, poses, up);
    drop_still_translations(skeleton, poses);
}

fn scale_to_metres(skeleton: &mut Skeleton, poses: &mut Poses, unit: Unit) {
    if unit == Unit::METRE {
        return;
    }
    let rest = skeleton.rest_pose_mut().iter_mut();
    let rest = rest.flat_map(|joint| std::iter::once(&mut joint.offset).chain(&mut joint.end_site));
    let scale = |value: f32| (f64::from(value) * unit.metres()) as f32;
    rest.chain(&mut poses.translations).for_each(|length| *length = length.map(scale));
}

/// Only joint 0 turns, so that the others keep the source's axes.
fn turn_upright(skeleton: &mut Skeleton, poses: &mut Poses, up: Up) {
    if up == Up::Y {
        return;
    }
    let (turn, joints, width) = (up.to_y_up(), poses.joints(), poses.translated_joints().len());
    let root = &mut skeleton.rest_pose_mut()[0];
    root.offset = up.turn(root.offset);
    root.rest_rotation = turn * root.rest_rotation;
    poses.rotations.iter_mut().step_by(joints).for_each(|root| *root = turn * *root);
    poses.translations.iter_mut().step_by(width).for_each(|root| *root = up.turn(*root));
}

/// Many files give every joint position channels that only repeat its offset.
fn drop_still_translations(skeleton: &Skeleton, poses: &mut Poses) {
    let moves = |slot: usize, joint: usize| {
        let mut track = poses.translations[slot..].iter().step_by(poses.translated_joints().len());
        joint == 0 || track.any(|at| (at - skeleton[joint].offset).amax() > STILL_JOINT)
    };
    let slots = poses.translated_joints().iter().copied().enumerate();
    let moving = slots.filter(|&(slot, joint)| moves(slot, joint)).map(|(_, joint)| joint);
    poses.set_translated_joints(skeleton, moving.collect());
}
