//! The arrays of SMPL parameters as rows, whatever their shapes, and what is left over.

use std::collections::BTreeMap;

use super::dialects::{CAMERA, Packed, Part};
use super::gaps::SKELETON_FRAMES;
use crate::base::{Code, Error, Note, Result};
use crate::formats::npz::archive::{Archive, Array};
use crate::formats::npz::smpl;
use crate::motion::Limits;

/// The joints of a body's pose without its root.
pub(super) const BODIES: [usize; 2] = [smpl::BODY - 1, smpl::SMPL - 1];
/// Words in the key of an array that moves joints.
const MOTION_WORDS: [&str; 7] = ["pose", "orient", "rot", "trans", "hand", "jaw", "eye"];

/// The keys that are looked at, and the characters of them that a note lists. Each clip has a copy of the note.
const MOST_KEYS: usize = 256;
const MOST_LISTED: usize = 300;

/// One part's numbers, with a row for each frame of each person, for each person, or for all.
pub(super) struct Rows {
    /// Its key and shape, for messages.
    pub(super) description: String,
    pub(super) width: usize,
    values: Vec<f32>,
}

pub(super) struct Parts {
    pub(super) people: usize,
    pub(super) frames: usize,
    rows: BTreeMap<Part, Rows>,
}

/// The rows that one person has of a part.
#[derive(Clone, Copy)]
pub(super) struct Own<'a> {
    pub(super) rows: &'a Rows,
    values: &'a [f32],
}

impl<'a> Own<'a> {
    /// A part that has one row holds for every frame.
    pub(super) fn at(&self, frame: usize) -> &'a [f32] {
        let width = self.rows.width;
        &self.values[if self.values.len() == width { 0 } else { frame * width }..][..width]
    }
}

impl Parts {
    pub(super) fn read(
        archive: &Archive,
        keys: &[(Part, String)],
        limits: &Limits,
        notes: &mut Vec<Note>,
    ) -> Result<Self> {
        let key_of = |wanted| keys.iter().find(|(part, _)| *part == wanted).map(|(_, key)| &**key);
        let main = archive.array(key_of(Part::Pose).or(key_of(Part::Body)).unwrap_or("poses"))?;
        let (people, frames) = extent(&main)?;
        limits.check_clip(smpl::BODY, cost(people, frames))?;
        let mut parts = Self { people, frames, rows: BTreeMap::new() };
        for (part, key) in keys {
            match archive.array(key).and_then(|array| parts.rows_of(*part, &array, &main)) {
                Ok(rows) => drop(parts.rows.insert(*part, rows)),
                Err(error) if part.is_optional() && error.kind() != Code::NpzDamaged => {
                    let message = format!("passed over: {}", error.message());
                    notes.push(Note::new(Code::NpzIgnored, message));
                }
                Err(error) => return Err(error),
            }
        }
        notes.extend(parts.left_over(archive, keys));
        Ok(parts)
    }

    /// `array` has the shape (frames, width) or (people, frames, width).
    pub(super) fn unpack(array: &Array, packed: &Packed, limits: &Limits) -> Result<Self> {
        let (people, frames) = people_and_frames(&array.shape()[..array.shape().len() - 1], array)?;
        limits.check_clip(smpl::SMPL_X, cost(people, frames))?;
        let all = Vec::from_iter(array.numbers::<f32>()?);
        let rows = packed.columns.iter().map(|(part, columns)| {
            let values = all.chunks_exact(packed.width).flat_map(|row| &row[columns.clone()]);
            let values = values.copied().collect();
            (*part, Rows { description: array.description(), width: columns.len(), values })
        });
        Ok(Self { people, frames, rows: rows.collect() })
    }

    pub(super) fn of(&self, part: Part, person: usize) -> Option<Own<'_>> {
        let rows = self.rows.get(&part)?;
        let is_shared = rows.values.len() == rows.width;
        let each = if is_shared { rows.width } else { rows.values.len() / self.people };
        let first = if is_shared { 0 } else { person * each };
        Some(Own { rows, values: &rows.values[first..][..each] })
    }

    fn rows_of(&self, part: Part, array: &Array, main: &Array) -> Result<Rows> {
        let width = self.width(part, array.shape()).ok_or_else(|| {
            let (found, given) = (array.description(), main.description());
            let message = format!("{found}, but must have a row for each frame, since {given}");
            Error::new(Code::NpzShape, message)
        })?;
        let values = array.numbers()?.into_iter().collect();
        Ok(Rows { description: array.description(), width, values })
    }

    /// The numbers in a row of an array of this shape. `None` if it does not fit the take.
    fn width(&self, part: Part, shape: &[usize]) -> Option<usize> {
        let count: usize = shape.iter().product();
        let may_be_constant = matches!(part, Part::Betas | Part::Scale | Part::ImageSize);
        if may_be_constant {
            let width = if part == Part::Scale {
                1
            } else {
                *shape.iter().rfind(|&&size| size != 1).unwrap_or(&1)
            };
            let rows = count.checked_div(width)?;
            return [1, self.people, self.people * self.frames].contains(&rows).then_some(width);
        }
        let is_held_pose =
            matches!(part, Part::Hands | Part::LeftHand | Part::RightHand | Part::Jaw);
        if is_held_pose && count > 0 && shape.iter().filter(|&&size| size != 1).count() == 1 {
            return Some(count);
        }
        let width = match self.people * self.frames {
            0 => shape.iter().skip_while(|&&size| size != 0).skip(1).product(),
            rows => count / rows,
        };
        (self.has_a_row_a_frame(shape) && width > 0).then_some(width)
    }

    fn has_a_row_a_frame(&self, shape: &[usize]) -> bool {
        let mut sizes = shape.iter().filter(|&&size| size != 1);
        [self.people, self.frames]
            .iter()
            .filter(|&&size| size != 1)
            .all(|it| sizes.next() == Some(it))
    }

    /// Notes on the arrays that change with time and are not among `keys`.
    fn left_over(&self, archive: &Archive, keys: &[(Part, String)]) -> Vec<Note> {
        let changes = |key: &&str| {
            let is_timed =
                |array: Array| !array.holds_texts() && self.has_a_row_a_frame(array.shape());
            // AMASS's `dmpls` shake the flesh, and move no joint.
            *key != "dmpls"
                && self.frames > 1
                && !keys.iter().any(|(_, own)| own == key)
                && archive.array(key).is_ok_and(is_timed)
        };
        let is_in_other_space = |key: &str| {
            let extends = |own: &str| own.strip_prefix(key).is_some_and(|end| end.starts_with('_'));
            CAMERA.iter().any(|ending| key.ends_with(ending))
                || keys.iter().any(|(_, own)| extends(own))
        };
        let may_move_joints = |key: &&str| {
            MOTION_WORDS.iter().any(|word| key.to_lowercase().contains(word))
                && !is_in_other_space(key)
        };
        let (motion, others): (Vec<_>, Vec<_>) =
            archive.keys().take(MOST_KEYS).filter(changes).partition(may_move_joints);
        let note = |code, keys: Vec<&str>, why: &str| {
            let listed = Vec::from_iter(keys.iter().map(|key| format!("`{key}`"))).join(", ");
            let listed = match listed.char_indices().nth(MOST_LISTED) {
                Some((end, _)) => format!("{}…", &listed[..end]),
                None => listed,
            };
            (!keys.is_empty()).then(|| Note::new(code, format!("passed over: {listed}, {why}")))
        };
        let notes = [
            note(Code::NpzIgnored, motion, "which no known program uses for a part of the pose"),
            note(Code::NpzUnusedArrays, others, "which the skeleton's motion does not need"),
        ];
        notes.into_iter().flatten().collect()
    }
}

/// The people and frames of an array that holds at least the body's rotations.
pub(super) fn extent(array: &Array) -> Result<(usize, usize)> {
    let leading = match array.shape() {
        [leading @ .., joints, 3, 3] | [leading @ .., joints, 3] if *joints >= smpl::BODY - 1 => {
            leading
        }
        [leading @ .., width] if *width >= 3 * (smpl::BODY - 1) => leading,
        _ => return Err(not_a_pose(&array.description())),
    };
    people_and_frames(leading, array)
}

/// Whether it has the rotations of the body, alone or with more, in a form that is read.
pub(super) fn is_pose(array: &Array) -> bool {
    let count: usize = array.shape().iter().product();
    let width = extent(array).ok().and_then(|(people, frames)| count.checked_div(people * frames));
    let mut joints = smpl::SIZES.into_iter().chain(BODIES);
    width.is_some_and(|width| joints.any(|own| width == 3 * own || width == 9 * own))
}

/// The frames that these clips count as, toward the limit on a clip's size.
fn cost(people: usize, frames: usize) -> u64 {
    people.saturating_mul(frames).saturating_add((people - 1).saturating_mul(SKELETON_FRAMES))
        as u64
}

fn people_and_frames(leading: &[usize], array: &Array) -> Result<(usize, usize)> {
    match *leading {
        [] => Ok((1, 1)),
        // The second is a list of frames that were each a batch of one.
        [frames] | [frames, 1] => Ok((1, frames)),
        [people @ 1..=usize::MAX, frames] => Ok((people, frames)),
        _ => Err(not_a_pose(&array.description())),
    }
}

pub(super) fn not_a_pose(description: &str) -> Error {
    let message = format!(
        "{description}, but a pose must have 66, 72, 156 or 165 numbers a frame, as axis-angles, or \
         a 3 by 3 matrix for each of those joints"
    );
    Error::new(Code::NpzShape, message)
}
