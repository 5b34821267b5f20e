//! MotionStreamer's 272 values a frame (Xiao et al. 2025), which keep SMPL's own rotations.

use nalgebra::Vector3;

use super::{Layout, SmplMotion, Yaw, lowest};
use crate::math::stats::mean;
use crate::math::{Quat, SixD, Vec3, from_axis_angle, from_six_d, horizontal, to_six_d};
use crate::motion::{Joint, Poses};
use crate::rig::smpl::BODY;

pub(super) const ROTATIONS: usize = 140;
const POSITIONS: usize = 8;

pub(super) fn encode(SmplMotion { positions, rotations }: &SmplMotion) -> Vec<f32> {
    let floor = Vec3::y() * lowest(positions);
    let mut rows = Vec::with_capacity(Layout::Motion272.width() * positions.len() / BODY);
    let mut before: Option<(f32, Vec3, [Vec3; BODY])> = None;
    for (at, turns) in positions.chunks_exact(BODY).zip(rotations.chunks_exact(BODY)) {
        let ahead = turns[0] * Vec3::z();
        let angle = -libm::atan2f(ahead.x, ahead.z);
        let undo = Yaw::of(angle.into());
        let pose = std::array::from_fn(|joint| undo.turn(at[joint] - horizontal(at[0]) - floor));
        let (last_angle, last_root, last_pose) =
            before.replace((angle, at[0], pose)).unwrap_or((angle, at[0], pose));
        let step = Yaw::of(last_angle.into()).turn(at[0] - last_root);
        rows.extend([step.x, step.z]);
        rows.extend(to_six_d(&from_axis_angle(Vec3::y(), angle - last_angle), SixD::Rows));
        pose.iter().for_each(|at| rows.extend_from_slice(at.as_slice()));
        pose.iter()
            .zip(last_pose)
            .for_each(|(at, last)| rows.extend_from_slice((at - last).as_slice()));
        let local = [from_axis_angle(Vec3::y(), angle) * turns[0]]
            .into_iter()
            .chain(turns[1..].iter().copied());
        rows.extend(local.flat_map(|turn| to_six_d(&turn, SixD::Rows)));
    }
    rows
}

/// Gives `joints` each bone's mean in its parent's space. A rotation that is degenerate is a gap.
pub(super) fn decode(rows: &[f32], joints: &mut [Joint]) -> Poses {
    let turn = |six: &[f32]| from_six_d(std::array::from_fn(|at| six[at]), SixD::Rows);
    let gap = Quat::new_unchecked(*Quat::identity() * f32::NAN);
    let (mut angle, mut root) = (0.0, Vector3::<f64>::zeros());
    let (mut rotations, mut roots, mut bones) = (Vec::new(), Vec::new(), vec![Vec::new(); BODY]);
    for row in rows.chunks_exact(Layout::Motion272.width()) {
        root += Yaw::of(-angle).turn(Vec3::new(row[0], 0.0, row[1])).cast();
        let ahead = turn(&row[2..]).unwrap_or_default() * Vec3::z();
        angle += libm::atan2(ahead.x.into(), ahead.z.into());
        let at = |joint: usize| Vec3::from_column_slice(&row[POSITIONS + 3 * joint..][..3]);
        roots.push(Yaw::of(-angle).turn(at(0)) + root.cast());

        let (first, mut world) = (rotations.len(), [gap; BODY]);
        rotations.extend(row[ROTATIONS..].chunks_exact(6).map(|six| turn(six).unwrap_or(gap)));
        for (index, joint) in joints.iter().enumerate() {
            world[index] = joint.parent.map_or(Quat::identity(), |parent| world[parent])
                * rotations[first + index];
            let bone =
                joint.parent.map(|parent| world[parent].inverse() * (at(index) - at(parent)));
            bones[index].extend(bone.filter(|own| own.norm().is_finite()));
        }
        rotations[first] =
            from_axis_angle(Vec3::y(), -(angle % std::f64::consts::TAU) as f32) * rotations[first];
    }
    for (joint, bones) in joints.iter_mut().zip(bones) {
        joint.offset = Vec3::from_fn(|axis, _| {
            mean(bones.iter().map(|own| own[axis])).unwrap_or(joint.offset[axis])
        });
    }
    Poses::new(BODY, rotations, vec![0], roots)
}
