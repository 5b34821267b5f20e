//! Reading: the root and the joints, with the links' positions as a check of model and order.

use ndarray::{ArrayD, ArrayView2, Ix2, Ix3, s};

use super::gmr;
use super::order::{Order, Simulator};
use crate::base::{Code, Error, Note, Result};
use crate::formats::Context;
use crate::formats::npz::archive::Archive;
use crate::formats::robot::{bad_motion, motion, named_robot};
use crate::math::stats::mean;
use crate::math::{Quat, Vec3, from_wxyz, normalized};
use crate::motion::{RawClip, world_positions};
use crate::robot::Robot;

/// Columns of a root in `qpos`: its position, and then `w x y z`.
const ROOT: usize = 7;
/// L by which a file's links may be off the model's on average. Exports of one robot differ a little.
const MISFIT: f32 = 0.05;
/// Frames on which that is measured.
const SAMPLE: usize = 32;

pub(in crate::formats) fn claims(archive: &Archive) -> bool {
    archive.has("qpos")
        || archive.has("joint_pos") && archive.has("body_pos_w")
        || gmr::claims(archive)
}

pub(in crate::formats) fn read(archive: &Archive, context: &Context) -> Result<RawClip> {
    if gmr::claims(archive) {
        return gmr::read(archive, context);
    }
    let robot = named_robot(context, "a robot's npz")?;
    let (dofs, key) =
        (&robot.mechanism.dofs, if archive.has("joint_pos") { "joint_pos" } else { "qpos" });
    let frames = archive.array(key)?.shape().first().copied().unwrap_or_default();
    context.limits.check_clip(robot.skeleton.len(), frames as u64)?;
    let values = finite(archive, key)?.into_dimensionality::<Ix2>().ok();
    let values = values.filter(|own| [dofs.len(), ROOT + dofs.len()].contains(&own.ncols()));
    let values = values.ok_or_else(|| {
        misshapen(key, &format!("(frames, {}), with or without the root's {ROOT}", dofs.len()))
    })?;
    let first = values.ncols() - dofs.len();

    let by_link = |key: &str, width: usize| {
        let array = finite(archive, key)?.into_dimensionality::<Ix3>().ok();
        array
            .filter(|own| own.dim().0 == frames && own.dim().1 > 0 && own.dim().2 == width)
            .ok_or_else(|| misshapen(key, &format!("({frames}, links, {width})")))
    };
    let stated = archive.has("body_pos_w").then(|| by_link("body_pos_w", 3)).transpose()?;
    let root = |at: [f32; 3], wxyz: [f32; 4]| (Vec3::from(at), normalized(from_wxyz(wxyz).coords));
    let roots: Vec<(Vec3, Quat)> = match &stated {
        _ if first == ROOT => Vec::from_iter(
            values
                .rows()
                .into_iter()
                .map(|row| root([0, 1, 2].map(|at| row[at]), [3, 4, 5, 6].map(|at| row[at]))),
        ),
        Some(positions) => {
            let turns = by_link("body_quat_w", 4)?;
            let of_frame = |frame| {
                root(
                    [0, 1, 2].map(|at| positions[[frame, 0, at]]),
                    [0, 1, 2, 3].map(|at| turns[[frame, 0, at]]),
                )
            };
            (0..frames).map(of_frame).collect()
        }
        None => return Err(misshapen(key, &format!("(frames, {})", ROOT + dofs.len()))),
    };
    let angles_in = |order: &[usize]| angles_in(values.slice(s![.., first..]), order);

    let named = archive.has("joint_names").then(|| named_order(archive, &robot)).transpose()?;
    let simulators = [Simulator::Mujoco, Simulator::Isaac];
    let orders = simulators.map(|own| {
        named.clone().unwrap_or_else(|| Order::of(own, &robot.mechanism, &robot.skeleton).dofs)
    });
    let misfits = orders
        .each_ref()
        .map(|order| Some(misfit(&robot, &roots, &angles_in(order), stated.as_ref()?)));
    let best = usize::from(misfits[1] < misfits[0]);
    check_misfit(&robot, misfits[best].unwrap_or_default())?;
    let mut raw = motion(&robot, &roots, angles_in(&orders[best]), rate(archive, context)?);
    if named.is_none() && stated.is_some() {
        let message = format!(
            "took the joints in {}'s order, which fits the links",
            ["MuJoCo", "Isaac"][best]
        );
        raw.notes.push(Note::new(Code::RobotOrder, message));
    }
    Ok(raw)
}

pub(super) fn misshapen(key: &str, wanted: &str) -> Error {
    bad_motion(format!("`{key}` must have the shape {wanted}; check that it is the right model"))
}

/// Frame-major, in the robot's order. `order` has the degree of freedom of each column.
pub(super) fn angles_in(columns: ArrayView2<f32>, order: &[usize]) -> Vec<f32> {
    let mut angles = vec![0.0; columns.len()];
    for (row, own) in columns.rows().into_iter().zip(angles.chunks_exact_mut(columns.ncols())) {
        order.iter().zip(row).for_each(|(&dof, &value)| own[dof] = value);
    }
    angles
}

pub(super) fn check_misfit(robot: &Robot, metres: f32) -> Result<()> {
    if metres > MISFIT * robot.anatomy.leg_length() {
        return Err(bad_motion(format!(
            "its links are {metres:.3} m from where this robot's would be; check that it is the right model"
        )));
    }
    Ok(())
}

pub(super) fn finite(archive: &Archive, key: &str) -> Result<ArrayD<f32>> {
    let values = archive.array(key)?.numbers::<f32>()?;
    match values.indexed_iter().find(|(_, value)| !value.is_finite()) {
        Some((at, _)) if values.ndim() > 0 => {
            Err(bad_motion(format!("`{key}` is not finite in frame {}", at[0])))
        }
        _ => Ok(values),
    }
}

pub(super) fn rate(archive: &Archive, context: &Context) -> Result<f64> {
    if let Some(fps) = context.overrides.fps {
        return Ok(fps);
    }
    let stated = archive.array("fps")?.numbers::<f64>()?.first().copied();
    stated
        .filter(|fps| fps.is_normal() && *fps > 0.0)
        .ok_or_else(|| bad_motion("`fps` must be a number above 0"))
}

/// The degree of freedom of each column.
fn named_order(archive: &Archive, robot: &Robot) -> Result<Vec<usize>> {
    let (names, dofs) = (archive.array("joint_names")?.texts()?, &robot.mechanism.dofs);
    if let Some(lost) =
        dofs.iter().find(|dof| names.iter().filter(|name| **name == dof.name).count() != 1)
    {
        return Err(bad_motion(format!(
            "`joint_names` must have {:?} once; check that it is the right model",
            lost.name
        )));
    }
    Ok(names.iter().filter_map(|name| dofs.iter().position(|dof| dof.name == *name)).collect())
}

/// The mean distance from each of the model's moving links to the nearest of the `stated`, which may
/// be in any order and lack the fixed ones.
pub(super) fn misfit(
    robot: &Robot,
    roots: &[(Vec3, Quat)],
    angles: &[f32],
    stated: &ndarray::Array3<f32>,
) -> f32 {
    let (mechanism, width) = (&robot.mechanism, robot.mechanism.dofs.len());
    let links = Order::of(Simulator::Isaac, mechanism, &robot.skeleton).links;
    let gaps = (0..roots.len()).step_by(roots.len().div_ceil(SAMPLE).max(1)).flat_map(|frame| {
        let pose = mechanism.poses(
            &robot.skeleton,
            &roots[frame..=frame],
            &angles[frame * width..][..width],
        );
        let at = world_positions(&robot.skeleton, &pose);
        links.iter().map(move |&link| {
            let gap = |other: usize| {
                (Vec3::from_fn(|axis, _| stated[[frame, other, axis]])
                    - at[mechanism.links[link].joint])
                    .norm()
            };
            (0..stated.dim().1).map(gap).fold(f32::MAX, f32::min)
        })
    });
    mean(gaps).unwrap_or_default()
}
