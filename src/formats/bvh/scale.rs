//! Scale channels, which a clip cannot hold.

use nalgebra::Matrix3;

use crate::base::{Code, Note};
use crate::math::{Quat, Vec3};
use crate::motion::{Poses, Skeleton};

/// A share of a length. Exporters write 0.999999 for 1, and float32 products are off by as much.
const ROUNDING: f32 = 1e-5;

/// Changes the translations below each of the `scaled` joints, so that world positions are those
/// of the scaled skeleton. `scales` is frame-major. The rest pose takes the first frame's scale.
pub(super) fn fold(
    skeleton: &mut Skeleton,
    poses: &mut Poses,
    scaled: &[usize],
    scales: &[Vec3],
) -> Option<Note> {
    let differs = |scale: &Vec3| scale.iter().any(|factor| (factor - 1.0).abs() > ROUNDING);
    let first = scaled[scales.iter().position(differs)? % scaled.len()];
    let (joints, had_channels) = (skeleton.len(), poses.translated_joints().to_vec());
    poses.set_translated_joints(skeleton, (0..joints).collect());

    let mut at_rest = None;
    for (frame, scales) in scales.chunks_exact(scaled.len()).enumerate() {
        let stretches = stretches(skeleton, poses.rotations_at(frame), scaled, scales);
        for (joint, translation) in skeleton.iter().zip(&mut poses.translations[frame * joints..]) {
            *translation = joint.parent.map_or(*translation, |p| stretches[p] * *translation);
        }
        if at_rest.is_none() && stretches.iter().flatten().all(|value| value.is_finite()) {
            at_rest = Some(stretches);
        }
    }
    if let Some(stretches) = at_rest {
        stretch_rest_pose(skeleton, &stretches);
    }

    let moves = |&joint: &usize| {
        let offset = skeleton[joint].offset;
        let rests = |at: &Vec3| (at - offset).norm() <= ROUNDING * offset.norm();
        had_channels.contains(&joint)
            || !poses.translations[joint..].iter().step_by(joints).all(rests)
    };
    poses.set_translated_joints(skeleton, (0..joints).filter(moves).collect());
    let name = &skeleton[first].name;
    let message = format!("folded scale channels into the bones below them, first on {name:?}");
    Some(Note::new(Code::BvhScaleFolded, message))
}

/// For each joint, what its own and its ancestors' scales do to a vector in its space.
fn stretches(
    skeleton: &Skeleton,
    rotations: &[Quat],
    scaled: &[usize],
    scales: &[Vec3],
) -> Vec<Matrix3<f32>> {
    let mut stretches: Vec<Matrix3<f32>> = Vec::with_capacity(skeleton.len());
    for (index, joint) in skeleton.iter().enumerate() {
        let above = joint.parent.map_or(Matrix3::identity(), |parent| stretches[parent]);
        // An even scale is the same in every space; turning it would only add rounding.
        let inherited = if above == Matrix3::from_diagonal_element(above.m11) {
            above
        } else {
            let turn = rotations[index].to_rotation_matrix().into_inner();
            turn.transpose() * above * turn
        };
        let own = scaled.binary_search(&index).map_or(Vec3::repeat(1.0), |slot| scales[slot]);
        stretches.push(inherited * Matrix3::from_diagonal(&own));
    }
    stretches
}

fn stretch_rest_pose(skeleton: &mut Skeleton, stretches: &[Matrix3<f32>]) {
    // A skeleton stays finite; a translation that overflows is a gap like any other.
    let stretch = |by: usize, v: Vec3| {
        Some(stretches[by] * v).filter(|v| v.iter().all(|x| x.is_finite())).unwrap_or(v)
    };
    for (index, joint) in skeleton.rest_pose_mut().iter_mut().enumerate() {
        joint.offset = joint.parent.map_or(joint.offset, |parent| stretch(parent, joint.offset));
        joint.end_site = joint.end_site.map(|tip| stretch(index, tip));
    }
}
