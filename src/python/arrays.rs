//! A clip from arrays, through the same checks as a file's motion.

use std::collections::BTreeMap;

use numpy::PyReadonlyArrayDyn;
use pyo3::prelude::*;
use serde::Deserialize;

use super::clip::NativeClip;
use super::values::{parse, table};
use crate::base::{Code, Error, Result, did_you_mean};
use crate::ik::fit_positions;
use crate::math::{Quat, Vec3, from_wxyz};
use crate::motion::{Joint, Limits, Poses, RawClip, Skeleton, Unit, Up};
use crate::pipeline::single::parse_rule;
use crate::rig::conform;

type Floats<'py> = PyReadonlyArrayDyn<'py, f32>;

#[derive(Deserialize)]
struct Tree {
    id: String,
    names: Vec<String>,
    /// The root's is negative or absent.
    parents: Vec<Option<i64>>,
    end_sites: BTreeMap<String, [f32; 3]>,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Arrays<'py> {
    offsets: Floats<'py>,
    rotations: Floats<'py>,
    rest_rotations: Option<Floats<'py>>,
    root_position: Option<Floats<'py>>,
    translations: Option<Floats<'py>>,
}

#[pyfunction]
fn from_arrays(
    py: Python<'_>,
    tree: &Bound<'_, PyAny>,
    arrays: Arrays<'_>,
    rule: &Bound<'_, PyAny>,
) -> PyResult<NativeClip> {
    let (tree, (overrides, labels)): (Tree, _) = (parse(tree)?, parse_rule(table(rule)?)?);
    let fps =
        overrides.fps.ok_or_else(|| Error::new(Code::SettingsMissingKey, "a clip needs `fps`"))?;
    let mut notes = Vec::new();
    let skeleton = Skeleton::new(joints(&tree, &arrays)?, &Limits::default(), &mut notes)?;
    let poses = poses(&skeleton, &arrays)?;
    let raw = RawClip {
        unit: Some(Unit::METRE),
        up: Some(Up::Y),
        notes,
        ..RawClip::new(skeleton, poses, fps)
    };
    let mut clip = py.detach(|| conform(raw, &overrides))?;
    (clip.id, clip.labels) = (tree.id, labels);
    Ok(clip.into())
}

/// The skeleton of `like`, posed to `positions`. What they do not show is as in its first frame.
#[pyfunction]
fn from_positions(
    py: Python<'_>,
    like: &NativeClip,
    positions: Floats<'_>,
) -> PyResult<NativeClip> {
    let (like, frames) =
        (&like.clip, positions.as_array().shape().first().copied().unwrap_or_default());
    let mut skeleton = like.skeleton().clone();
    Limits::default().check_clip(skeleton.len(), frames as u64)?;
    let positions = vectors("positions", &positions, &[frames, skeleton.len()])?;
    let first = skeleton.rest_pose_mut().iter_mut().zip(like.poses().rotations_at(0));
    first.for_each(|(joint, turn)| joint.rest_rotation = *turn);
    let poses = py.detach(|| fit_positions(&mut skeleton, &like.body.roles, &positions));
    let own = skeleton.rest_pose_mut().iter_mut().zip(like.skeleton().iter());
    own.for_each(|(joint, before)| joint.rest_rotation = before.rest_rotation);
    let raw = RawClip {
        unit: Some(Unit::METRE),
        up: Some(Up::Y),
        roles: like.body.roles.clone(),
        ..RawClip::new(skeleton, poses, like.fps())
    };
    let mut clip = py.detach(|| conform(raw, &Default::default()))?;
    clip.id.clone_from(&like.id);
    clip.hierarchy.clone_from(&like.hierarchy);
    Ok(clip.into())
}

fn joints(tree: &Tree, arrays: &Arrays<'_>) -> Result<Vec<Joint>> {
    let count = tree.names.len();
    if tree.parents.len() != count {
        let message = format!("there are {count} `names` but {} `parents`", tree.parents.len());
        return Err(Error::new(Code::ClipShape, message));
    }
    let offsets = vectors("offsets", &arrays.offsets, &[count])?;
    let mut joints: Vec<_> = (tree.names.iter().zip(&tree.parents).zip(offsets))
        .map(|((name, parent), offset)| {
            Joint::new(name, parent.and_then(|parent| parent.try_into().ok()), offset)
        })
        .collect();
    if let Some(rest) = &arrays.rest_rotations {
        for (joint, rest) in joints.iter_mut().zip(quaternions("rest_rotations", rest, &[count])?) {
            joint.rest_rotation = Quat::new_normalize(rest.into_inner());
        }
    }
    for (name, &tip) in &tree.end_sites {
        let joint = tree.names.iter().position(|own| own == name).ok_or_else(|| {
            let hint = did_you_mean(name, &tree.names);
            Error::new(
                Code::RigUnknownJoint,
                format!("`end_sites` names no joint in `{name}`{hint}"),
            )
        })?;
        joints[joint].end_site = Some(tip.into());
    }
    Ok(joints)
}

fn poses(skeleton: &Skeleton, arrays: &Arrays<'_>) -> Result<Poses> {
    let (joints, rotations) = (skeleton.len(), arrays.rotations.as_array());
    let frames = match *rotations.shape() {
        [frames, found, 4] if frames > 0 && found == joints => frames,
        _ => {
            return Err(wrong_shape(
                "rotations",
                rotations.shape(),
                &format!("frames, {joints}, 4"),
            ));
        }
    };
    Limits::default().check_clip(joints, frames as u64)?;
    let (translated_joints, translations) = match (&arrays.root_position, &arrays.translations) {
        (None, None) => (1, vec![skeleton[0].offset; frames]),
        (Some(root), None) => (1, vectors("root_position", root, &[frames])?),
        (None, Some(all)) => (joints, vectors("translations", all, &[frames, joints])?),
        (Some(_), Some(_)) => {
            let message = "`translations` holds the root's too; give it or `root_position`";
            return Err(Error::new(Code::SettingsBadValue, message));
        }
    };
    let rotations = quaternions("rotations", &arrays.rotations, &[frames, joints])?;
    Ok(Poses::new(joints, rotations, (0..translated_joints).collect(), translations))
}

fn vectors(name: &str, array: &Floats<'_>, shape: &[usize]) -> Result<Vec<Vec3>> {
    rows(name, array, shape, Vec3::from)
}

fn quaternions(name: &str, array: &Floats<'_>, shape: &[usize]) -> Result<Vec<Quat>> {
    rows(name, array, shape, from_wxyz)
}

/// The array must have `shape` and then an axis of `N`.
fn rows<const N: usize, T>(
    name: &str,
    array: &Floats<'_>,
    shape: &[usize],
    make: fn([f32; N]) -> T,
) -> Result<Vec<T>> {
    let (array, shape) = (array.as_array(), [shape, &[N]].concat());
    if array.shape() != shape {
        return Err(wrong_shape(name, array.shape(), &listed(&shape)));
    }
    Ok(array.rows().into_iter().map(|row| make(std::array::from_fn(|i| row[i]))).collect())
}

fn wrong_shape(name: &str, found: &[usize], wanted: &str) -> Error {
    let message = format!("`{name}` must have the shape ({wanted}), not ({})", listed(found));
    Error::new(Code::ClipShape, message)
}

fn listed(shape: &[usize]) -> String {
    shape.iter().map(usize::to_string).collect::<Vec<_>>().join(", ")
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(from_positions, module)?)?;
    module.add_function(wrap_pyfunction!(from_arrays, module)?)
}
