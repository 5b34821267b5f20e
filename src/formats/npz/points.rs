//! Plain point trajectories: positions and a rate, with no skeleton.

use super::archive::{Archive, Array, Number};
use super::keys::{self, PARENTS, POSITIONS, RATES, ROTATIONS};
use super::positions::{self, Samples};
use super::sequence::LIKELY;
use super::{amass, smpl};
use crate::base::{Code, Error, Note, Result};
use crate::math::Vec3;
use crate::motion::{Flags, Limits, Overrides, Points, Unit};

/// Beside the positions and the rate.
const KEYS: &[&str] =
    &["masses", "fixed", "edges", "triangles", "energy", "work", "dissipation", "contacts"];

/// `None` if the npz is meant as skeletal motion. Of the overrides, rate, unit and up axis apply.
pub(crate) fn points(
    bytes: &[u8],
    limits: &Limits,
    overrides: &Overrides,
) -> Result<Option<Points>> {
    let archive = Archive::open(bytes, limits)?;
    let has = |keys| keys::first(&archive, keys).is_some();
    let is_skeletal = has(ROTATIONS) || has(PARENTS) || (amass::LAYOUT.claims)(&archive);
    if is_skeletal || overrides.skeleton.is_some() || !has(POSITIONS) {
        return Ok(None);
    }
    let array = keys::required(&archive, POSITIONS)?;
    let (frames, points) = size(&array, limits)?;
    // HumanML3D's joints, which come with nothing else.
    if points == smpl::BODY && !has(RATES) && !has(KEYS) && !archive.has("metadata") {
        return Ok(None);
    }
    let mut notes = Vec::from_iter(unknown_keys(&archive, array.key()));
    let fps = keys::rate(&archive, frames, overrides, &mut notes)?.ok_or_else(|| {
        Error::new(
            Code::NpzNoRate,
            "this file states no frame rate; save `fps` beside the positions",
        )
    })?;
    // A simulation may step far faster than any capture, so only a slow rate is in doubt.
    if overrides.fps.is_none() && frames > 1 && fps < 1.0 {
        return Err(super::odd_rate(fps, &notes));
    }

    let (metres, up) = (overrides.unit.map_or(1.0, Unit::metres), overrides.up.unwrap_or_default());
    let placed = |&at: &[f32; 3]| up.turn(Vec3::from(at.map(|x| (f64::from(x) * metres) as f32)));
    let each_frame = |key| column(&archive, key, frames, "frame");
    let fixed = column(&archive, "fixed", points, "point")?;
    Ok(Some(Points {
        positions: values::<f32>(&array)?.as_chunks::<3>().0.iter().map(placed).collect(),
        points,
        fps,
        masses: column(&archive, "masses", points, "point")?.map(masses).transpose()?,
        fixed: fixed.map(mask).transpose()?,
        edges: indices(&archive, "edges", points)?,
        triangles: indices(&archive, "triangles", points)?,
        energy: each_frame("energy")?,
        work: each_frame("work")?,
        dissipation: each_frame("dissipation")?,
        contacts: optional(&archive, "contacts")?.map(|it| contacts(&it, frames)).transpose()?,
        notes,
    }))
}

/// The first frame with a position that is not finite, in an npz or npy of skeletal motion. Its
/// reader takes such a position from the rotations where it can, which leaves no gap to find.
pub(crate) fn first_lost_position(bytes: &[u8], limits: &Limits) -> Result<Option<usize>> {
    let array = match Archive::open(bytes, limits) {
        Ok(archive) => archive.array(positions::key(&archive).unwrap_or(POSITIONS[0]))?,
        Err(_) => Array::alone(bytes, limits)?,
    };
    Ok(Samples::of(&array, limits)?.first_lost())
}

/// Frames and points. The limit on joints does not apply, as a cloth has far more.
fn size(positions: &Array, limits: &Limits) -> Result<(usize, usize)> {
    let (&[frames, points @ 1..=usize::MAX, 3] | &[1, frames, points @ 1..=usize::MAX, 3]) =
        positions.shape()
    else {
        return Err(wrong_shape(positions, "(frames, points, 3)"));
    };
    limits.check_clip(points, frames.max(1) as u64)?;
    Ok((frames, points))
}

/// A misspelt `masses` would otherwise change every result without a word.
fn unknown_keys(archive: &Archive, positions: &str) -> Option<Note> {
    let known = [KEYS, RATES, &[positions, "metadata"]].concat();
    let unknown: Vec<_> = archive.keys().filter(|key| !known.contains(key)).collect();
    (!unknown.is_empty()).then(|| {
        let (unknown, read) = (unknown.join("`, `"), KEYS.join("`, `"));
        Note::new(Code::PointsUnknownKeys, format!("passed over `{unknown}`; points have `{read}`"))
    })
}

fn optional<'a>(archive: &Archive<'a>, key: &str) -> Result<Option<Array<'a>>> {
    archive.has(key).then(|| archive.array(key)).transpose()
}

fn values<T: Number>(array: &Array) -> Result<Vec<T>> {
    Ok(array.numbers()?.into_raw_vec_and_offset().0)
}

fn column(archive: &Archive, key: &str, count: usize, each: &str) -> Result<Option<Vec<f64>>> {
    let Some(array) = optional(archive, key)? else { return Ok(None) };
    if array.shape() != [count] && array.shape() != [count, 1] {
        return Err(wrong_shape(&array, &format!("({count},), one for each {each}")));
    }
    values(&array).map(Some)
}

fn masses(masses: Vec<f64>) -> Result<Vec<f64>> {
    match masses.iter().position(|mass| !(0.0..=f64::from(f32::MAX)).contains(mass)) {
        Some(at) => Err(bad_value(format!(
            "point {at} has a mass of {}; `masses` must be finite and not negative",
            masses[at]
        ))),
        None => Ok(masses),
    }
}

fn mask(values: Vec<f64>) -> Result<Vec<bool>> {
    match values.iter().find(|&&value| value != 0.0 && value != 1.0) {
        Some(value) => Err(bad_value(format!(
            "`fixed` holds {value}; it is a mask of true and false, not a list of indices"
        ))),
        None => Ok(values.into_iter().map(|value| value == 1.0).collect()),
    }
}

/// An empty array counts as none.
fn indices<const N: usize>(
    archive: &Archive,
    key: &str,
    points: usize,
) -> Result<Option<Vec<[usize; N]>>> {
    let Some(array) = optional(archive, key)?.filter(|it| !it.shape().contains(&0)) else {
        return Ok(None);
    };
    if !matches!(array.shape(), &[_, width] if width == N) {
        return Err(wrong_shape(&array, &format!("({key}, {N})")));
    }
    let values = values::<i64>(&array)?;
    if let Some(at) = values.iter().position(|index| !(0..points as i64).contains(index)) {
        let (row, index, last) = (at / N, values[at], points - 1);
        let message = format!("row {row} of `{key}` names point {index}; they are 0 to {last}");
        return Err(bad_value(message));
    }
    Ok(Some(values.as_chunks::<N>().0.iter().map(|row| row.map(|index| index as usize)).collect()))
}

fn contacts(array: &Array, frames: usize) -> Result<Flags> {
    let width = match *array.shape() {
        [rows] if rows == frames => 1,
        [rows, width] if rows == frames && width > 0 => width,
        _ => return Err(wrong_shape(array, &format!("({frames},) or ({frames}, columns)"))),
    };
    let flags = values::<f32>(array)?.into_iter().map(|value| u8::from(value >= LIKELY));
    Ok(Flags { width, values: flags.collect() })
}

fn wrong_shape(array: &Array, wanted: &str) -> Error {
    Error::new(Code::NpzShape, format!("{}, but must be {wanted}", array.description()))
}

fn bad_value(message: String) -> Error {
    Error::new(Code::PointsBadValue, message)
}
