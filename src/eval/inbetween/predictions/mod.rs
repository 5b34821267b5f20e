//! A file of someone's predictions, as a method.

mod file;
mod reading;
mod rows;

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Benchmark, Method, Prediction, Query, Window};
use crate::base::{Code, Note, Result};
use crate::formats::npz::archive::Archive;
use crate::math::{Quat, Vec3, make_continuous};
use crate::motion::{Poses, RotationSpace, Skeleton, Unit, world_rotations};
use file::{Hidden, Sizes, row_of};
use reading::{Conventions, Evidence, Seam};
use rows::Rows;

pub(crate) struct Predictions {
    rows: Rows,
    gaps: BTreeMap<usize, (Hidden, Conventions)>,
}

/// What was wrong with a file, or had to be guessed.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Findings {
    /// Those that it predicts.
    pub(crate) gaps: Vec<usize>,
    /// Test windows with no row.
    pub(crate) missing: usize,
    /// Test windows with more than one.
    pub(crate) repeated: usize,
    /// Rows for no test window.
    pub(crate) unknown: usize,
    /// For each gap, the rows that hold NaN, infinity or something that is no rotation.
    pub(crate) invalid: BTreeMap<usize, usize>,
    pub(crate) notes: Vec<Note>,
}

impl Predictions {
    /// Lengths are expected in `unit`.
    pub(crate) fn read(
        archive: &Archive,
        benchmark: &Benchmark,
        unit: Unit,
    ) -> Result<(Self, Findings)> {
        let (protocol, windows) = (&benchmark.protocol, Vec::from_iter(benchmark.test_windows()));
        let sizes = Sizes {
            context: protocol.context,
            window: protocol.test_window,
            gaps: &protocol.gaps,
            joints: benchmark.test[0].skeleton().len(),
        };
        let keys = file::keys(archive)?;
        let (rows, mut findings) = Rows::matching(&keys, &windows)?;
        let matched: Vec<(usize, &Window)> = (windows.iter())
            .filter_map(|window| Some((rows.find(window.clip.id(), window.start)?, window)))
            .collect();

        let mut gaps = BTreeMap::new();
        for (gap, suffix) in file::gaps(archive, &sizes)? {
            let ask = |&(row, window)| (row, Query::new(window, sizes.context, gap, 0));
            let seams: Vec<Seam> = matched.iter().map(ask).map(seam).collect();
            let hidden = Hidden::read(archive, &sizes, keys.len(), gap, &suffix)?;
            let mut notes = Vec::new();
            let reading =
                Evidence { archive, hidden: &hidden, seams: &seams, unit }.reading(&mut notes)?;
            if suffix.is_empty() && !gaps.is_empty() {
                let message = "the same frames are scored at several gaps, which flatters a model \
                               that saw any of them; state `gap`, or give `Q_5`, `Q_15` and so on";
                notes.push(Note::new(Code::PredictionsEveryGap, message));
            }
            let all = matched.iter().map(ask);
            let invalid =
                all.filter(|(row, query)| decode(&hidden, &reading, *row, query).is_none());
            findings.add(gap, invalid.map(|(_, query)| (query.clip_id, query.start)), notes);
            gaps.insert(gap, (hidden, reading));
        }
        Ok((Self { rows, gaps }, findings))
    }
}

impl Findings {
    fn add<'a>(
        &mut self,
        gap: usize,
        invalid: impl Iterator<Item = (&'a str, usize)>,
        mut notes: Vec<Note>,
    ) {
        let invalid: Vec<_> = invalid.collect();
        let what = format!("row(s) hold NaN, infinity or no rotation, so gap {gap} is not scored");
        notes.extend(rows::listed(&invalid, &what).map(|m| Note::new(Code::PredictionsInvalid, m)));
        notes.retain(|note| !self.notes.contains(note));
        self.notes.extend(notes);
        self.invalid.insert(gap, invalid.len());
        self.gaps.push(gap);
    }
}

impl Method for Predictions {
    fn must_answer_all(&self) -> bool {
        true
    }

    fn predict(&self, batch: &[Query]) -> Result<Vec<Option<Prediction>>> {
        let answer = |query: &Query| {
            let (hidden, reading) = self.gaps.get(&query.gap)?;
            decode(hidden, reading, self.rows.find(query.clip_id, query.start)?, query)
        };
        Ok(batch.iter().map(answer).collect())
    }
}

fn seam((row, Query { context, skeleton, .. }): (usize, Query)) -> Seam {
    let last = context.frames() - 1;
    let [before, root] = [last.saturating_sub(1), last].map(|at| context.translations_at(at)[0]);
    let pose = context.slice(last..last + 1);
    let world = world_rotations(skeleton, &pose);
    Seam { row, local: pose.rotations, world, root, step: root - before }
}

/// `None` unless every value is finite and every rotation is one.
fn decode(hidden: &Hidden, reading: &Conventions, row: usize, query: &Query) -> Option<Prediction> {
    let (context, joints) = (&query.context, query.skeleton.len());
    let last = context.frames() - 1;
    let values = row_of(&hidden.rotations, row).chunks_exact(hidden.width);
    let mut rotations: Vec<Quat> =
        values.map(|values| reading.layout.rotation(values)).collect::<Option<_>>()?;
    if reading.space == RotationSpace::World {
        make_local(query.skeleton, &mut rotations);
    }
    if !reading.layout.has_sign() {
        // These signs are the conversion's, and must not be counted against the model.
        rotations.splice(..0, context.rotations_at(last).iter().copied());
        make_continuous(&mut rotations, joints);
        rotations.drain(..joints);
    }

    let given = points(row_of(&hidden.translations, row), reading.unit)?;
    let translations = given.chunks_exact(given.len() / query.gap).flat_map(|frame| {
        let translated_joints =
            context.translated_joints().iter().zip(context.translations_at(last));
        translated_joints.map(|(&joint, held)| *frame.get(joint).unwrap_or(held))
    });
    let poses =
        Poses::new(joints, rotations, context.translated_joints().to_vec(), translations.collect());
    let positions = match &hidden.positions {
        Some(all) => Some(points(row_of(all, row), reading.unit)?),
        None => None,
    };
    Some(Prediction { poses, positions })
}

fn make_local(skeleton: &Skeleton, rotations: &mut [Quat]) {
    for frame in rotations.chunks_exact_mut(skeleton.len()) {
        // Children first, while their parents are still in world space.
        for (index, joint) in skeleton.iter().enumerate().rev() {
            if let Some(parent) = joint.parent {
                frame[index] = frame[parent].inverse() * frame[index];
            }
        }
    }
}

/// In metres.
fn points(values: &[f32], unit: Unit) -> Option<Vec<Vec3>> {
    let point = |xyz: &[f32]| {
        let point = Vec3::from_fn(|axis, _| (f64::from(xyz[axis]) * unit.metres()) as f32);
        point.iter().all(|value| value.is_finite()).then_some(point)
    };
    values.chunks_exact(3).map(point).collect()
}
