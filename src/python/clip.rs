//! A clip as Python holds it. `posemill.Clip` wraps this class and never changes it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ndarray::{ArrayD, IxDyn};
use numpy::{Element, IntoPyArray};
use pyo3::prelude::*;
use serde::Serialize;

use super::values::to_python;
use crate::base::Note;
use crate::contact::hands_near_channel;
use crate::dataset::SkeletonEntry;
use crate::math::to_wxyz;
use crate::motion::{Clip, Column, Dtype, Flags, Gait, Mirror, Role};
use crate::retarget::DRIVEN;
use crate::stages::Annotation;

#[pyclass(frozen, name = "Clip", module = "posemill._native")]
pub(super) struct NativeClip {
    pub(super) clip: Clip,
    /// What stages have added, for the same checks of their order that a recipe gets.
    pub(super) present: Vec<Annotation>,
}

impl From<Clip> for NativeClip {
    fn from(clip: Clip) -> Self {
        let found = &clip.annotations;
        let present = [
            (found.contacts.is_some(), Annotation::Contacts),
            (found.columns.iter().any(is_hands_near), Annotation::SidedHands),
            (found.gait.is_some(), Annotation::Gait),
            (has_features(&clip), Annotation::Features),
        ];
        let present = present.into_iter().filter_map(|(has, annotation)| has.then_some(annotation));
        Self { present: present.collect(), clip }
    }
}

/// All that is not an array.
#[derive(Serialize)]
struct Facts<'a> {
    names: Vec<String>,
    parents: Vec<i64>,
    end_sites: BTreeMap<&'a str, [f32; 3]>,
    roles: BTreeMap<Role, String>,
    contact_points: Vec<String>,
    dof_names: Vec<&'a str>,
    source_start_s: f64,
    speed: f64,
    notes: &'a [Note],
    labels: &'a BTreeMap<String, String>,
    measures: &'a BTreeMap<String, f32>,
    details: &'a BTreeMap<String, serde_json::Value>,
}

type Array<'py> = Bound<'py, PyAny>;

#[pymethods]
impl NativeClip {
    #[getter]
    fn id(&self) -> &str {
        self.clip.id()
    }

    #[getter]
    fn fps(&self) -> f64 {
        self.clip.fps()
    }

    #[getter]
    fn frames(&self) -> usize {
        self.clip.frames()
    }

    fn facts<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let clip = &self.clip;
        let SkeletonEntry { names, parents, roles, contact_points, .. } =
            SkeletonEntry::of(clip, Vec::new());
        let joints = clip.skeleton().iter();
        let end_sites =
            joints.filter_map(|joint| Some((&*joint.name, joint.end_site?.into()))).collect();
        let Clip { notes, labels, measures, details, .. } = clip;
        let facts = Facts {
            names,
            parents,
            end_sites,
            roles,
            contact_points,
            dof_names: clip
                .mechanism
                .iter()
                .flat_map(|own| &own.dofs)
                .map(|dof| &*dof.name)
                .collect(),
            source_start_s: clip.provenance.start_s,
            speed: clip.provenance.speed,
            notes,
            labels,
            measures,
            details,
        };
        to_python(py, &facts)
    }

    fn offsets<'py>(&self, py: Python<'py>) -> Array<'py> {
        let joints = self.clip.skeleton();
        let values = joints.iter().flat_map(|joint| <[f32; 3]>::from(joint.offset));
        array(py, &[joints.len(), 3], values.collect())
    }

    fn rest_rotations<'py>(&self, py: Python<'py>) -> Array<'py> {
        let joints = self.clip.skeleton();
        let values = joints.iter().flat_map(|joint| to_wxyz(&joint.rest_rotation));
        array(py, &[joints.len(), 4], values.collect())
    }

    fn rotations<'py>(&self, py: Python<'py>) -> Array<'py> {
        py.detach(|| self.clip.rotations()).into_pyarray(py).into_any()
    }

    fn positions<'py>(&self, py: Python<'py>) -> Array<'py> {
        py.detach(|| self.clip.positions()).into_pyarray(py).into_any()
    }

    /// Of the first `joints` joints, whether they move or not.
    fn translations<'py>(&self, py: Python<'py>, joints: usize) -> Array<'py> {
        let (skeleton, poses) = (self.clip.skeleton(), self.clip.poses());
        let joints = joints.min(skeleton.len());
        let frame = |frame| (0..joints).map(move |joint| poses.translation(skeleton, frame, joint));
        let values =
            py.detach(|| (0..poses.frames()).flat_map(frame).flat_map(<[f32; 3]>::from).collect());
        array::<f32>(py, &[poses.frames(), joints, 3], values)
    }

    fn contacts<'py>(&self, py: Python<'py>) -> Option<Array<'py>> {
        Some(flags(py, &self.clip.annotations.contacts.as_ref()?.touching))
    }

    fn planted<'py>(&self, py: Python<'py>) -> Option<Array<'py>> {
        Some(flags(py, &self.clip.annotations.contacts.as_ref()?.planted))
    }

    fn hands_near<'py>(&self, py: Python<'py>) -> Option<Array<'py>> {
        let mut columns = self.clip.annotations.columns.iter();
        columns.find(|column| is_hands_near(column)).map(|column| column_array(py, column))
    }

    fn source_contacts<'py>(&self, py: Python<'py>) -> Option<Array<'py>> {
        Some(flags(py, self.clip.annotations.source_contacts.as_ref()?))
    }

    fn driven<'py>(&self, py: Python<'py>) -> Option<Array<'py>> {
        let mut columns = self.clip.annotations.columns.iter();
        columns.find(|column| column.channel.name == DRIVEN).map(|column| column_array(py, column))
    }

    fn joint_angles<'py>(&self, py: Python<'py>) -> Option<Array<'py>> {
        let (mechanism, angles) = self.clip.joint_angles()?;
        Some(array(py, &[self.clip.frames(), mechanism.dofs.len()], angles.to_vec()))
    }

    fn phase<'py>(&self, py: Python<'py>) -> Option<Array<'py>> {
        let Gait { phase, .. } = self.clip.annotations.gait.as_ref()?;
        Some(array(py, &[phase.len(), 2], phase.concat()))
    }

    fn features<'py>(&self, py: Python<'py>) -> Vec<(&str, Array<'py>)> {
        let columns = self.clip.annotations.columns.iter().filter(|column| is_feature(column));
        columns.map(|column| (&*column.channel.name, column_array(py, column))).collect()
    }

    /// `count` frames from `start` on, `step` apart, which the caller has clamped to the clip.
    fn slice(&self, py: Python<'_>, start: usize, count: usize, step: usize) -> Self {
        let mut clip = py.detach(|| self.clip.every(start, count, step));
        if count < self.clip.frames() {
            crate::quality::forget(&mut clip);
        }
        let remains = |annotation: &Annotation| match annotation {
            Annotation::Contacts | Annotation::SidedHands => true,
            Annotation::Gait => clip.annotations.gait.is_some(),
            Annotation::Features => has_features(&clip),
        };
        Self { present: self.present.iter().copied().filter(remains).collect(), clip }
    }

    fn save<'py>(
        &self,
        py: Python<'py>,
        path: PathBuf,
        overwrite: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let options = crate::jobs::SaveOptions { overwrite };
        to_python(py, &py.detach(|| crate::jobs::save_with(&self.clip, &path, &options))?)
    }
}

fn is_hands_near(column: &Column) -> bool {
    column.channel.name == hands_near_channel().name
}

/// The other columns have attributes of their own.
fn is_feature(column: &Column) -> bool {
    !is_hands_near(column) && column.channel.mirror != Mirror::Dofs && column.channel.name != DRIVEN
}

fn has_features(clip: &Clip) -> bool {
    clip.annotations.columns.iter().any(is_feature)
}

fn column_array<'py>(py: Python<'py>, column: &Column) -> Array<'py> {
    let Column { channel, values } = column;
    let mut shape = vec![values.len() / column.width()];
    shape.extend(channel.shape.iter().flatten());
    match channel.dtype {
        Dtype::Float32 => array(py, &shape, values.clone()),
        Dtype::Uint8 => array(py, &shape, values.iter().map(|&flag| flag != 0.0).collect()),
    }
}

fn array<'py, T: Element>(py: Python<'py>, shape: &[usize], values: Vec<T>) -> Array<'py> {
    let array = ArrayD::from_shape_vec(IxDyn(shape), values).expect("a value for each place");
    array.into_pyarray(py).into_any()
}

/// As `bool`, since NumPy would take 0 and 1 for indices and not for a mask.
fn flags<'py>(py: Python<'py>, flags: &Flags) -> Array<'py> {
    let shape = [flags.values.len() / flags.width, flags.width];
    array(py, &shape, flags.values.iter().map(|&flag| flag != 0).collect())
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<NativeClip>()
}
