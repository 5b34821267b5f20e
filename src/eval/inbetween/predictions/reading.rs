//! Infers a file's conventions from how continuous each row is with its context.
//!
//! Nothing here sees the hidden ground truth, so no choice can be fitted to the answer.

use nalgebra::Quaternion;

use super::file::{Hidden, row_of};
use crate::base::{Code, Error, Note, Result};
use crate::formats::npz::archive::Archive;
use crate::math::{Quat, SixD, Vec3, angle_between, from_matrix, from_six_d};
use crate::motion::{RotationSpace, Unit};

/// The default convention wins unless another reduces the jump at the seam below this share.
const DECISIVE: f32 = 0.5;
/// Radians, as a mean over joints. No movement turns a whole body this far in one frame.
const WILD_TURN: f32 = 0.5;
/// A root that moves this many times its last step, and [`SLACK`] more, has jumped.
const JUMP_STEPS: f32 = 2.0;
/// Metres. A model may be this far out in its first frame with no mistake of format.
const SLACK: f32 = 0.01;
/// A quaternion shorter than this has no direction to speak of in float32.
const SHORTEST_QUATERNION: f32 = 1e-6;

/// The last context frame of the window that a row predicts, in metres.
pub(super) struct Seam {
    pub(super) row: usize,
    pub(super) local: Vec<Quat>,
    pub(super) world: Vec<Quat>,
    pub(super) root: Vec3,
    /// From the frame before.
    pub(super) step: Vec3,
}

/// The order of a rotation's numbers.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    Wxyz,
    Xyzw,
    Six(SixD),
    Matrix,
    Transposed,
}

/// By name, with the count of numbers. The first of each count is the usual one.
const LAYOUTS: [(&str, usize, Layout); 7] = [
    ("wxyz", 4, Layout::Wxyz),
    ("xyzw", 4, Layout::Xyzw),
    ("columns", 6, Layout::Six(SixD::Columns)),
    ("interleaved", 6, Layout::Six(SixD::Interleaved)),
    ("rows", 6, Layout::Six(SixD::Rows)),
    ("matrix", 9, Layout::Matrix),
    ("transposed", 9, Layout::Transposed),
];
const SPACES: [(&str, RotationSpace); 2] =
    [("local", RotationSpace::Local), ("world", RotationSpace::World)];
/// Far enough apart that a poor model is not taken for a change of unit.
const GUESSED_UNITS: [&str; 3] = ["m", "cm", "mm"];

impl Layout {
    /// `None` if the numbers are no rotation.
    pub(super) fn rotation(self, values: &[f32]) -> Option<Quat> {
        let unit = |w, x, y, z| {
            let q = Quaternion::<f32>::new(w, x, y, z);
            Quat::try_new(q, SHORTEST_QUATERNION).filter(|_| q.norm().is_finite())
        };
        match (self, values) {
            (Self::Wxyz, &[w, x, y, z]) | (Self::Xyzw, &[x, y, z, w]) => unit(w, x, y, z),
            (Self::Six(layout), _) => from_six_d(values.try_into().ok()?, layout),
            (Self::Matrix, _) => from_matrix(values.try_into().ok()?),
            (Self::Transposed, _) => Some(from_matrix(values.try_into().ok()?)?.inverse()),
            _ => None,
        }
    }

    pub(super) fn has_sign(self) -> bool {
        matches!(self, Self::Wxyz | Self::Xyzw)
    }
}

/// How to read the arrays of one gap.
pub(super) struct Conventions {
    pub(super) layout: Layout,
    pub(super) space: RotationSpace,
    pub(super) unit: Unit,
}

/// The predictions, and the context frames that each convention is tested against.
pub(super) struct Evidence<'a> {
    pub(super) archive: &'a Archive<'a>,
    pub(super) hidden: &'a Hidden,
    pub(super) seams: &'a [Seam],
    /// The unit of the source files, and so of the export.
    pub(super) unit: Unit,
}

impl Evidence<'_> {
    pub(super) fn reading(&self, notes: &mut Vec<Note>) -> Result<Conventions> {
        let (layout, space) = self.rotations(notes)?;
        let unit = self.unit(notes)?;
        notes.extend(self.centring(unit));
        Ok(Conventions { layout, space, unit })
    }

    fn rotations(&self, notes: &mut Vec<Note>) -> Result<(Layout, RotationSpace)> {
        let layouts = LAYOUTS.iter().filter(|layout| layout.1 == self.hidden.width);
        let layouts: Vec<_> = layouts.map(|&(name, _, layout)| (name, layout)).collect();
        let (stated_layout, stated_space) =
            (self.stated("layout", &layouts)?, self.stated("space", &SPACES)?);
        let turns: Vec<_> = (layouts.iter())
            .flat_map(|&layout| SPACES.map(|space| ((layout, space), self.turn(layout.1, space.1))))
            .collect();
        let allowed = turns.iter().copied().filter(|((layout, space), _)| {
            stated_layout.is_none_or(|stated| stated == layout.1)
                && stated_space.is_none_or(|stated| stated == space.1)
        });
        let ((layout, space), turn) = choose(allowed);

        if stated_layout.is_none() && layout != layouts[0] {
            let message = guessed("layout", layout.0, layouts[0].0);
            notes.push(Note::new(Code::PredictionsLayout, message));
        }
        if stated_space.is_none() && space != SPACES[0] {
            notes.push(Note::new(Code::PredictionsSpace, guessed("space", space.0, SPACES[0].0)));
        }
        let ((best_layout, best_space), best) = choose(turns.into_iter());
        if best < DECISIVE * turn {
            notes.push(doubtful(&format!("{} and {}", best_layout.0, best_space.0)));
        } else if turn > WILD_TURN && turn.is_finite() {
            let message = "however they are read, its rotations leap from the last context frame; \
                           check the order of joints, and that rows have the right `clip` and `start`";
            notes.push(Note::new(Code::PredictionsLeap, message));
        }
        Ok((layout.1, space.1))
    }

    /// Goes by the root's height, which centring and turning leave alone.
    fn unit(&self, notes: &mut Vec<Note>) -> Result<Unit> {
        let miss =
            |unit| (unit, self.typical(|seam| (self.root(seam, unit).y - seam.root.y).abs()));
        let others = GUESSED_UNITS.iter().filter_map(|name| name.parse().ok());
        let (best, least) = choose([self.unit].into_iter().chain(others).map(miss));
        if !self.archive.has("unit") {
            if best != self.unit {
                notes.push(Note::new(Code::PredictionsUnit, guessed("unit", best, self.unit)));
            }
            return Ok(best);
        }
        let stated = self.archive.array("unit")?.text()?.parse().map_err(misstated)?;
        if least + SLACK < DECISIVE * miss(stated).1 {
            notes.push(doubtful(&best.to_string()));
        }
        Ok(stated)
    }

    fn centring(&self, unit: Unit) -> Option<Note> {
        let jump = self.typical(|seam| (self.root(seam, unit) - seam.root).xz().norm());
        let step = self.typical(|seam| seam.step.xz().norm());
        let message = "its root jumps along the ground after the last context frame, as when \
                       windows are centred over another length or not at all. It is scored as it \
                       is; predict from the test.npz that --export writes";
        (jump.is_finite() && jump > JUMP_STEPS * step + SLACK)
            .then(|| Note::new(Code::PredictionsCentring, message))
    }

    fn stated<T: Copy>(&self, key: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        if !self.archive.has(key) {
            return Ok(None);
        }
        let text = self.archive.array(key)?.text()?;
        let found = choices.iter().find(|(name, _)| *name == text).ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
            misstated(format!("`{key}` is {text:?}; for this `Q`, use {}", names.join(" or ")))
        })?;
        Ok(Some(found.1))
    }

    /// Radians from the last context frame to the first predicted one, as a mean over joints.
    fn turn(&self, layout: Layout, space: RotationSpace) -> f32 {
        self.typical(|seam| {
            let known = if space == RotationSpace::Local { &seam.local } else { &seam.world };
            let values = row_of(&self.hidden.rotations, seam.row).chunks_exact(self.hidden.width);
            let angles = known.iter().zip(values).map(|(known, values)| {
                layout.rotation(values).map_or(f32::NAN, |found| angle_between(known, &found))
            });
            angles.sum::<f32>() / known.len() as f32
        })
    }

    /// In the first predicted frame, in metres.
    fn root(&self, seam: &Seam, unit: Unit) -> Vec3 {
        Vec3::from_fn(|axis, _| self.hidden.translations[[seam.row, 0, axis]])
            * unit.metres() as f32
    }

    /// The median over rows with a finite value, so that a few wild ones decide nothing.
    fn typical(&self, measure: impl Fn(&Seam) -> f32) -> f32 {
        let mut values: Vec<_> = self.seams.iter().map(measure).filter(|v| v.is_finite()).collect();
        values.sort_by(f32::total_cmp);
        values.get(values.len() / 2).copied().unwrap_or(f32::INFINITY)
    }
}

/// The first reading, unless another leaves a far smaller jump.
fn choose<T: Copy>(mut jumps: impl Iterator<Item = (T, f32)>) -> (T, f32) {
    let usual = jumps.next().expect("there is always a usual reading");
    let best = jumps.min_by(|a, b| a.1.total_cmp(&b.1));
    best.filter(|best| best.1 < DECISIVE * usual.1).unwrap_or(usual)
}

fn guessed(key: &str, found: impl std::fmt::Display, usual: impl std::fmt::Display) -> String {
    format!(
        "read as {found}, not {usual}, since that carries on from the context; state `{key}` in \
         the file to be sure"
    )
}

fn doubtful(better: &str) -> Note {
    let message = format!("read as it states, but {better} would carry on from the context better");
    Note::new(Code::PredictionsDoubtful, message)
}

fn misstated(message: String) -> Error {
    Error::new(Code::PredictionsConvention, message)
}
