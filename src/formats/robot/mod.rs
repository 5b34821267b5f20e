//! Robots: models in MJCF and URDF, and motion in the CSV and npz that trainers read.

mod checked;
pub(super) mod csv;
mod mesh;
mod mjcf;
pub(super) mod training;
mod urdf;
mod xml;

use std::path::Path;
use std::sync::Arc;

use super::{Context, SideFile, refuse_impostor};
use crate::base::{Code, Error, Note, Result};
use crate::math::{Quat, Vec3};
use crate::motion::{Clip, Limits, Mechanism, RawClip, Up};
use crate::robot::{Corrections, Model, Robot};

/// Radians or metres past a limit that are more than a file's rounding.
const PAST_LIMIT: f32 = 1e-3;

/// Why a model names a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wanted {
    /// It must not lead out of the model's folder, by a link either.
    Include,
    Mesh,
}

/// The file at a path from the model's folder, or `None` if there is none.
pub(crate) type Fetch<'a> = &'a dyn Fn(&str, Wanted) -> Result<Option<SideFile>>;

/// Whether a file's name promises a robot's model.
pub(crate) fn is_model(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["xml", "mjcf", "urdf"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// Reads a humanoid's model. Its first element tells the format.
pub(crate) fn read(
    file: &SideFile,
    fetch: Fetch,
    corrections: &Corrections,
    limits: &Limits,
) -> Result<Robot> {
    let robot = Robot::new(read_model(file, fetch, limits)?, corrections, limits);
    robot.map_err(|error| error.in_file(&file.name))
}

/// Reads any model with a joint.
pub(crate) fn read_model(file: &SideFile, fetch: Fetch, limits: &Limits) -> Result<Model> {
    refuse_impostor(&file.bytes).map_err(|error| error.in_file(&file.name))?;
    let root = xml::parse(file)?;
    let mut meshes = mesh::Meshes::new(fetch, limits);
    let draft = match &*root.tag {
        "mujoco" => mjcf::read(root, fetch, &mut meshes, limits)?,
        "robot" => urdf::read(&root, &mut meshes, limits)?,
        other => {
            return Err(
                root.fault(format!("a model starts with <mujoco> or <robot>, not <{other}>"))
            );
        }
    };
    let mut model = draft.checked(limits).map_err(|error| error.in_file(&file.name))?;
    model.notes.extend(meshes.note());
    Ok(model)
}

/// The robot that the user named for a file of its motion.
fn named_robot(context: &Context, what: &str) -> Result<Arc<Robot>> {
    let path = context.overrides.robot.as_ref().ok_or_else(|| {
        let message = format!("{what} needs the robot's MJCF or URDF; name it with --robot, or `robot` in an [[input.rule]]");
        Error::new(Code::RobotNoModel, message)
    })?;
    context.side_files.robot(path, context.limits)
}

/// A file's motion, with a note if it is past the robot's limits. It is kept as it is, for an audit.
fn motion(robot: &Robot, roots: &[(Vec3, Quat)], angles: Vec<f32>, fps: f64) -> RawClip {
    let dofs = &robot.mechanism.dofs;
    let values =
        || angles.iter().enumerate().map(|(at, &value)| (at / dofs.len(), at % dofs.len(), value));
    let worst = |excess: &dyn Fn(usize, usize, f32) -> f32| {
        let excesses =
            values().map(|(frame, dof, value)| (excess(frame, dof, value), frame, &dofs[dof].name));
        excesses.filter(|own| own.0 > PAST_LIMIT).max_by(|a, b| a.0.total_cmp(&b.0))
    };
    let outside = worst(&|_, dof, value| dofs[dof].excess(value));
    let fast = worst(&|frame, dof, value| {
        let step = value - angles[frame.saturating_sub(1) * dofs.len() + dof];
        dofs[dof].max_speed.map_or(0.0, |most| step.abs() * fps as f32 / most - 1.0)
    });
    let outside = outside
        .map(|(by, frame, name)| format!("{name:?} is {by:.3} past its range in frame {frame}"));
    let fast = fast.map(|(by, frame, name)| {
        format!("{name:?} moves at {:.2} times its speed limit in frame {frame}", 1.0 + by)
    });
    let notes = [outside, fast]
        .into_iter()
        .flatten()
        .map(|own| Note::new(Code::RobotPastLimits, format!("at worst, {own}")));
    let notes = notes.collect();
    RawClip { notes, ..robot.motion(roots, angles, fps) }
}

/// A clip as trainers hold it, with Z up.
struct Played<'a> {
    mechanism: &'a Mechanism,
    roots: Vec<(Vec3, Quat)>,
    angles: &'a [f32],
}

impl<'a> Played<'a> {
    fn of(clip: &'a Clip) -> Result<Self> {
        let (mechanism, angles) = clip.joint_angles().ok_or_else(|| {
            let message = "this format holds a robot's joint angles; `retarget` the clip to an MJCF or URDF model first";
            Error::new(Code::RobotNotARobot, message)
        })?;
        let to_z_up =
            |(at, turn): (Vec3, Quat)| (Up::Z.turn_back(at), Up::Z.to_y_up().inverse() * turn);
        let mut roots = Vec::from_iter(clip.root_poses().into_iter().map(to_z_up));
        if roots[0].1.w < 0.0 {
            roots.iter_mut().for_each(|(_, turn)| *turn = Quat::new_unchecked(-turn.into_inner()));
        }
        Ok(Self { mechanism, roots, angles })
    }
}

fn bad_motion(message: impl Into<String>) -> Error {
    Error::new(Code::RobotBadMotion, message)
}
