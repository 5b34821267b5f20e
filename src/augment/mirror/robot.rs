//! A robot's mirror image, made of its joint angles so that every hinge stays on its axis.

use super::{MAX_MEAN_ERROR, across_x, annotations};
use crate::math::stats::mean;
use crate::math::{Quat, Vec3};
use crate::motion::{Clip, Mechanism};

/// Radians by which the image may be past a limit, and be held at it.
const PAST_LIMIT: f32 = 0.05;

pub(super) fn mirror(clip: &Clip, mechanism: &Mechanism, angles: &[f32]) -> Result<Clip, String> {
    let mut image = Vec::with_capacity(angles.len());
    for frame in angles.chunks_exact(mechanism.dofs.len()) {
        for (dof, &own) in mechanism.dofs.iter().zip(frame) {
            let value = dof.mirror.map_or(own, |twin| twin.value(frame));
            // A file that was read may be past the limits on its own side too.
            let allowed = dof
                .mirror
                .map_or(f32::MAX, |twin| mechanism.dofs[twin.dof].excess(frame[twin.dof]));
            if dof.excess(value) > allowed + PAST_LIMIT {
                return Err(format!("{:?} has less range than its twin", dof.name));
            }
            image.push(
                dof.range.map_or(value, |[low, high]| value.max(low - allowed).min(high + allowed)),
            );
        }
        let start = image.len() - frame.len();
        mechanism.follow_leaders(&mut image[start..]);
    }
    // Two reflections make a turn: one in the world's plane, and one in the robot's own.
    let (left, distance) = (Vec3::from(mechanism.midplane.0), mechanism.midplane.1);
    let half_turn = |axis: Vec3| Quat::new_normalize(nalgebra::Quaternion::from_imag(axis));
    let root = |(at, turn): (Vec3, Quat)| {
        (across_x(at + turn * left * 2.0 * distance), half_turn(Vec3::x()) * turn * half_turn(left))
    };
    let mut twin = clip.clone();
    twin.set_joint_angles(&Vec::from_iter(clip.root_poses().into_iter().map(root)), image);
    annotations::swap(&mut twin, None)?;

    let roles = clip.body.roles.iter();
    let pairs = roles.filter_map(|(role, &joint)| {
        Some(twin.path(joint).zip(clip.path(clip.body.joint(role.mirrored())?)))
    });
    let miss = mean(pairs.flatten().map(|(got, source)| (got - across_x(source)).norm()))
        .unwrap_or_default();
    if miss > 0.5 * MAX_MEAN_ERROR * clip.body.leg_length {
        return Err(format!("its sides differ so much that joints would be {miss:.2} m off"));
    }
    twin.measures.insert("mirror.miss_m".to_owned(), miss);
    Ok(twin)
}
