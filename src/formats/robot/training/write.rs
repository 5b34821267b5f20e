//! Writing: velocities are central differences of root and joints, carried down the tree.

use super::order::{Order, Simulator};
use crate::base::{Code, Error, Result};
use crate::formats::Written;
use crate::formats::npz::archive::ArchiveWriter;
use crate::formats::robot::Played;
use crate::math::{Vec3, to_axis_angle, to_wxyz};
use crate::motion::{Clip, DofKind, world_positions, world_rotations};

/// Frames a second within which a rate is a whole number.
const WHOLE_RATE: f64 = 0.005;

pub(in crate::formats) fn for_mujoco(clip: &Clip) -> Result<Written> {
    write(clip, Simulator::Mujoco)
}

pub(in crate::formats) fn for_isaac(clip: &Clip) -> Result<Written> {
    write(clip, Simulator::Isaac)
}

fn write(clip: &Clip, simulator: Simulator) -> Result<Written> {
    let played = Played::of(clip)?;
    let Played { mechanism, ref roots, angles } = played;
    if (clip.fps() - clip.fps().round()).abs() > WHOLE_RATE {
        let message = format!(
            "trainers read a whole number of frames a second, not {:.3}; resample the clip, usually to 50",
            clip.fps()
        );
        return Err(Error::new(Code::RobotBadMotion, message));
    }
    let (skeleton, frames, width) = (clip.skeleton(), clip.frames(), mechanism.dofs.len());
    let poses = mechanism.poses(skeleton, roots, angles);
    let (positions, rotations) =
        (world_positions(skeleton, &poses), world_rotations(skeleton, &poses));
    let around = |frame: usize| {
        let (before, after) = (frame.saturating_sub(1), (frame + 1).min(frames - 1));
        (before, after, clip.fps() as f32 / (after - before).max(1) as f32)
    };
    let speed = |frame: usize, dof: usize| {
        let (before, after, rate) = around(frame);
        (angles[after * width + dof] - angles[before * width + dof]) * rate
    };

    let mut dof_of = vec![None; skeleton.len()];
    mechanism.dofs.iter().enumerate().for_each(|(index, dof)| dof_of[dof.joint] = Some(index));
    // The linear and the angular velocity of each joint's origin.
    let mut twists: Vec<[Vec3; 2]> = Vec::with_capacity(positions.len());
    for frame in 0..frames {
        let ((before, after, rate), row) = (around(frame), twists.len());
        let turn = roots[after].1 * roots[before].1.inverse();
        twists.push([(roots[after].0 - roots[before].0) * rate, to_axis_angle(&turn) * rate]);
        for (index, joint) in skeleton.iter().enumerate().skip(1) {
            let parent = row + joint.parent.unwrap_or_default();
            let [linear, angular] = twists[parent];
            let mut own =
                [linear + angular.cross(&(positions[row + index] - positions[parent])), angular];
            if let Some(dof) = dof_of[index] {
                let axis = rotations[row + index] * Vec3::from(mechanism.dofs[dof].axis);
                own[usize::from(mechanism.dofs[dof].kind == DofKind::Hinge)] +=
                    axis * speed(frame, dof);
            }
            twists.push(own);
        }
    }

    let order = Order::of(simulator, mechanism, skeleton);
    let dofs = || (0..frames).flat_map(|frame| order.dofs.iter().map(move |&dof| (frame, dof)));
    let links = || {
        let of_frame = |frame| order.links.iter().map(move |&link| (mechanism.links[link], frame));
        (0..frames)
            .flat_map(of_frame)
            .map(|(link, frame)| (link, frame * skeleton.len() + link.joint))
    };
    let (by_dof, by_link) =
        ([frames, order.dofs.len()], |width| [frames, order.links.len(), width]);
    let mut npz = ArchiveWriter::new();
    npz.numbers("fps", &[1], &[clip.fps().round() as i64])?;
    npz.stream("joint_pos", &by_dof, dofs().map(|(frame, dof)| angles[frame * width + dof]))?;
    npz.stream("joint_vel", &by_dof, dofs().map(|(frame, dof)| speed(frame, dof)))?;
    npz.stream(
        "body_pos_w",
        &by_link(3),
        links().flat_map(|(_, at)| <[f32; 3]>::from(positions[at])),
    )?;
    npz.stream("body_quat_w", &by_link(4), links().flat_map(|(_, at)| to_wxyz(&rotations[at])))?;
    // Isaac gives the velocity of a link's centre of mass, and mjlab that of its origin.
    let linear = links().flat_map(|(link, at)| {
        let lever = if simulator == Simulator::Isaac { link.centre_of_mass } else { [0.0; 3] };
        <[f32; 3]>::from(twists[at][0] + twists[at][1].cross(&(rotations[at] * Vec3::from(lever))))
    });
    npz.stream("body_lin_vel_w", &by_link(3), linear)?;
    npz.stream(
        "body_ang_vel_w",
        &by_link(3),
        links().flat_map(|(_, at)| <[f32; 3]>::from(twists[at][1])),
    )?;
    let names = Vec::from_iter(order.dofs.iter().map(|&dof| mechanism.dofs[dof].name.as_str()));
    npz.texts("joint_names", &[names.len()], &names)?;
    let names = Vec::from_iter(
        order.links.iter().map(|&link| skeleton[mechanism.links[link].joint].name.as_str()),
    );
    npz.texts("body_names", &[names.len()], &names)?;
    Ok(Written { bytes: npz.finish()?, side_files: Vec::new(), notes: Vec::new() })
}
