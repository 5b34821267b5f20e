//! A whole clip as bytes, for other processes of the same posemill.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytemuck::{Pod, cast_slice, pod_read_unaligned};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use serde::{Deserialize, Serialize};

use super::clip::NativeClip;
use crate::base::{Code, Error, Note, Result};
use crate::math::{from_wxyz, to_wxyz};
use crate::motion::{Annotations, Body, Calibration, Clip, ContactPoint};
use crate::motion::{
    Hierarchy, Joint, Limits, Mechanism, Poses, Provenance, Roles, Sides, Skeleton,
};
use crate::stages::Annotation;

/// A clip without its poses, which go beside it as they are in memory.
#[derive(Serialize, Deserialize)]
struct Head {
    id: String,
    fps: f64,
    joints: Vec<PlainJoint>,
    translated_joints: Vec<usize>,
    roles: Roles,
    sides: Sides,
    contact_points: Vec<(String, usize, [f32; 3])>,
    leg_length: f32,
    hips: usize,
    calibration: Option<Arc<Calibration>>,
    mechanism: Option<Arc<Mechanism>>,
    hierarchy: Option<Hierarchy>,
    provenance: Provenance,
    labels: BTreeMap<String, String>,
    notes: Vec<Note>,
    measures: BTreeMap<String, f32>,
    details: BTreeMap<String, serde_json::Value>,
    annotations: Annotations,
    present: Vec<Annotation>,
}

/// Name, parent, offset, rest rotation, end site and rotation order.
type PlainJoint = (String, Option<usize>, [f32; 3], [f32; 4], Option<[f32; 3]>, String);

impl Head {
    fn of(NativeClip { clip, present }: &NativeClip) -> Self {
        // Without `..`, so that a new field cannot be forgotten here.
        let Body { roles, sides, contact_points, leg_length, hips } = clip.body.clone();
        let joint = |Joint { name, parent, offset, rest_rotation, end_site, order }| {
            let end_site = Option::map(end_site, Into::into);
            (name, parent, offset.into(), to_wxyz(&rest_rotation), end_site, order.to_string())
        };
        Self {
            id: clip.id.clone(),
            fps: clip.fps(),
            joints: clip.skeleton().iter().cloned().map(joint).collect(),
            translated_joints: clip.poses().translated_joints().to_vec(),
            roles,
            sides,
            contact_points: (contact_points.into_iter())
                .map(|ContactPoint { name, joint, offset }| (name, joint, offset.into()))
                .collect(),
            leg_length,
            hips,
            calibration: clip.calibration.clone(),
            mechanism: clip.mechanism.clone(),
            hierarchy: clip.hierarchy.clone(),
            provenance: clip.provenance,
            labels: clip.labels.clone(),
            notes: clip.notes.clone(),
            measures: clip.measures.clone(),
            details: clip.details.clone(),
            annotations: clip.annotations.clone(),
            present: present.clone(),
        }
    }

    fn into_clip(self, rotations: &[u8], translations: &[u8]) -> Result<NativeClip> {
        let joint = |(name, parent, offset, rest, end_site, order): PlainJoint| Joint {
            rest_rotation: from_wxyz(rest),
            end_site: end_site.map(Into::into),
            order: order.parse().unwrap_or_default(),
            ..Joint::new(name, parent, offset.into())
        };
        // The clip passed whatever limits it was read with.
        let limits = Limits { joints: usize::MAX, depth: usize::MAX, ..Limits::default() };
        let joints = self.joints.into_iter().map(joint).collect();
        let skeleton = Skeleton::new(joints, &limits, &mut Vec::new())?;
        let poses = Poses::new(
            skeleton.len(),
            values(rotations),
            self.translated_joints,
            values(translations),
        );
        let Self { roles, sides, leg_length, hips, .. } = self;
        let contact_points = (self.contact_points.into_iter())
            .map(|(name, joint, offset)| ContactPoint { name, joint, offset: offset.into() })
            .collect();
        let body = Body { roles, sides, contact_points, leg_length, hips };
        let mut clip = Clip::new(skeleton, poses, self.fps, body);
        (clip.annotations, clip.calibration) = (self.annotations, self.calibration);
        (clip.mechanism, clip.hierarchy) = (self.mechanism, self.hierarchy);
        (clip.id, clip.provenance, clip.labels) = (self.id, self.provenance, self.labels);
        (clip.notes, clip.measures, clip.details) = (self.notes, self.measures, self.details);
        Ok(NativeClip { clip, present: self.present })
    }
}

fn values<T: Pod>(bytes: &[u8]) -> Vec<T> {
    bytes.chunks_exact(size_of::<T>()).map(pod_read_unaligned).collect()
}

#[pyfunction]
fn pack<'py>(py: Python<'py>, clip: &NativeClip) -> [Bound<'py, PyBytes>; 3] {
    let head =
        py.detach(|| serde_json::to_vec(&Head::of(clip)).expect("plain data has a JSON form"));
    let poses = clip.clip.poses();
    [&head[..], cast_slice(&poses.rotations), cast_slice(&poses.translations)]
        .map(|bytes| PyBytes::new(py, bytes))
}

#[pyfunction]
fn unpack(
    py: Python<'_>,
    head: &[u8],
    rotations: &[u8],
    translations: &[u8],
) -> PyResult<NativeClip> {
    let unreadable = |cause| {
        let message = format!("this posemill cannot read the pickle ({cause}); keep clips as npz");
        Error::new(Code::ClipPickle, message)
    };
    Ok(py.detach(|| {
        serde_json::from_slice::<Head>(head).map_err(unreadable)?.into_clip(rotations, translations)
    })?)
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(pack, module)?)?;
    module.add_function(wrap_pyfunction!(unpack, module)?)
}
