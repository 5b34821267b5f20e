//! A Python function as a method of the benchmark.

use std::cell::OnceCell;
use std::sync::Arc;

use nalgebra::Quaternion;
use ndarray::{ArrayD, ArrayViewD};
use numpy::PyReadonlyArrayDyn;
use pyo3::prelude::*;

use super::caller::Caller;
use super::frames::{Frames, describe};
use crate::base::{Code, Error, Note, Result};
use crate::eval::inbetween::{Method, MethodReport, Prediction, Query};
use crate::math::{Quat, Vec3};
use crate::motion::Poses;

pub(super) struct Model<'a> {
    pub(super) name: String,
    /// Takes the fields of `posemill.Gaps`, and returns two float32 arrays.
    call: Arc<Py<PyAny>>,
    caller: &'a Caller,
    /// The first joint below the root that moves, if the model placed only the root.
    held: OnceCell<String>,
}

impl<'a> Model<'a> {
    pub(super) fn new(name: String, call: Py<PyAny>, caller: &'a Caller) -> Self {
        Self { name, call: call.into(), caller, held: OnceCell::new() }
    }

    pub(super) fn notes(&self, reports: &[MethodReport]) -> Vec<Note> {
        let name = self.name.as_str();
        let own = reports.iter().filter(|report| report.name == name);
        let failures = own.flat_map(|report| &report.failures).filter(|(_, count)| **count > 0);
        let invalid = failures.map(|(gap, count)| {
            let message = format!(
                "{name}: {count} row(s) hold NaN, infinity or no rotation, so gap {gap} is not scored"
            );
            Note::new(Code::PredictionsInvalid, message)
        });
        let held = self.held.get().map(|joint| {
            let message = format!(
                "{name}: {joint:?} slides on its parent in the source, but was held still; return \
                 every joint's translation to move it"
            );
            Note::new(Code::InbetweenHeldJoints, message)
        });
        invalid.chain(held).collect()
    }

    /// The model gets no clip ids or start frames, with which it could look up the hidden frames.
    fn ask(&self, batch: &[Query]) -> Result<[ArrayD<f32>; 2]> {
        let Query { skeleton, gap, context, .. } = &batch[0];
        let mut contexts = Frames::reserve(batch.len(), context.frames(), skeleton.len())?;
        let mut targets = Frames::reserve(batch.len(), 1, skeleton.len())?;
        for query in batch {
            contexts.push(query.skeleton, &query.context);
            targets.push(query.skeleton, &query.target);
        }
        let rates = Vec::from_iter(batch.iter().map(|query| query.fps));
        let (skeleton, gap, call) = ((*skeleton).clone(), *gap, self.call.clone());
        self.caller.call(move |py| {
            let fields = describe(py, &skeleton, rates)?;
            contexts.store(&fields, "context_")?;
            targets.store(&fields, "target_")?;
            fields.set_item("gap", gap)?;
            let answer: [PyReadonlyArrayDyn<f32>; 2] = call.bind(py).call1((fields,))?.extract()?;
            Ok(answer.map(|array| array.as_array().to_owned()))
        })
    }

    fn check(&self, what: &str, array: &ArrayD<f32>, shapes: &[&[usize]]) -> Result<()> {
        if shapes.contains(&array.shape()) {
            return Ok(());
        }
        let wanted = Vec::from_iter(shapes.iter().map(|shape| format!("{shape:?}"))).join(" or ");
        let (name, found) = (&self.name, array.shape());
        let message = format!("`{name}` returned {what} of shape {found:?}, not {wanted}");
        Err(Error::new(Code::PredictionsShape, message))
    }

    /// Joints without a predicted translation keep that of the last context frame.
    fn poses(&self, query: &Query, rotations: ArrayViewD<f32>, given: ArrayViewD<f32>) -> Poses {
        let (context, joints) = (&query.context, query.skeleton.len());
        let rotations = Vec::from_iter(rotations.iter().copied());
        // Scoring rejects invalid quaternions, and normalises the others.
        let rotation = |q: &[f32]| Quat::new_unchecked(Quaternion::new(q[0], q[1], q[2], q[3]));
        let last = context.translations_at(context.frames() - 1);
        let mut translations = Vec::new();
        for frame in given.outer_iter() {
            let frame = Vec::from_iter(frame.iter().copied());
            for (&joint, held) in context.translated_joints().iter().zip(last) {
                let point = frame.chunks_exact(3).nth(joint).map(Vec3::from_column_slice);
                translations.push(point.unwrap_or_else(|| {
                    self.held.get_or_init(|| query.skeleton[joint].name.clone());
                    *held
                }));
            }
        }
        let rotations = rotations.chunks_exact(4).map(rotation).collect();
        Poses::new(joints, rotations, context.translated_joints().to_vec(), translations)
    }
}

impl Method for &Model<'_> {
    fn must_answer_all(&self) -> bool {
        true
    }

    fn predict(&self, batch: &[Query]) -> Result<Vec<Option<Prediction>>> {
        let Some(first) = batch.first() else { return Ok(Vec::new()) };
        let (rows, gap, joints) = (batch.len(), first.gap, first.skeleton.len());
        let [rotations, translations] = self.ask(batch)?;
        self.check("rotations", &rotations, &[&[rows, gap, joints, 4]])?;
        self.check("positions", &translations, &[&[rows, gap, 3], &[rows, gap, joints, 3]])?;
        let answers = rotations.outer_iter().zip(translations.outer_iter());
        let answer = |(query, (rotations, given)): (_, (_, ArrayViewD<f32>))| {
            let is_finite = given.iter().all(|value| value.is_finite());
            is_finite.then(|| self.poses(query, rotations, given).into())
        };
        Ok(batch.iter().zip(answers).map(answer).collect())
    }
}
