//! The dict that GMR pickles: the root's pose, and the joints' angles in the MJCF's order.

use ndarray::{Ix2, Ix3};

use super::order::{Order, Simulator};
use super::read::{angles_in, check_misfit, finite, misfit, misshapen, rate};
use crate::base::Result;
use crate::formats::Context;
use crate::formats::npz::archive::Archive;
use crate::formats::robot::{motion, named_robot};
use crate::math::{Quat, Vec3, from_wxyz, normalized};
use crate::motion::{QuaternionOrder, RawClip};

/// The links' positions with the root at the origin. Some of GMR's scripts save `None` here.
const LINKS: &str = "local_body_pos";

pub(super) fn claims(archive: &Archive) -> bool {
    ["root_pos", "root_rot", "dof_pos"].iter().all(|key| archive.has(key))
}

pub(super) fn read(archive: &Archive, context: &Context) -> Result<RawClip> {
    let robot = named_robot(context, "a robot's motion from GMR")?;
    let frames = archive.array("dof_pos")?.shape().first().copied().unwrap_or_default();
    context.limits.check_clip(robot.skeleton.len(), frames as u64)?;
    let table = |key: &str, width: usize| {
        let values = finite(archive, key)?.into_dimensionality::<Ix2>().ok();
        values
            .filter(|own| own.dim() == (frames, width))
            .ok_or_else(|| misshapen(key, &format!("({frames}, {width})")))
    };
    let order = Order::of(Simulator::Mujoco, &robot.mechanism, &robot.skeleton).dofs;
    let angles = angles_in(table("dof_pos", robot.mechanism.dofs.len())?.view(), &order);

    let (positions, turns) = (table("root_pos", 3)?, table("root_rot", 4)?);
    let wxyz = match context.overrides.quaternion_order {
        Some(QuaternionOrder::Wxyz) => [0, 1, 2, 3],
        _ => [3, 0, 1, 2],
    };
    let roots = Vec::from_iter((0..frames).map(|frame| {
        let turn = from_wxyz(wxyz.map(|at| turns[[frame, at]]));
        (Vec3::from_fn(|axis, _| positions[[frame, axis]]), normalized(turn.coords))
    }));

    let has_links = archive
        .array(LINKS)
        .is_ok_and(|own| matches!(*own.shape(), [n, 1..=usize::MAX, 3] if n == frames));
    if has_links && let Ok(links) = finite(archive, LINKS)?.into_dimensionality::<Ix3>() {
        let at_origin = vec![(Vec3::zeros(), Quat::identity()); frames];
        check_misfit(&robot, misfit(&robot, &at_origin, &angles, &links))?;
    }
    Ok(motion(&robot, &roots, angles, rate(archive, context)?))
}
