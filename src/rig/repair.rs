//! Repairs a reader's values: fills gaps, normalises quaternions and makes their signs continuous.

use std::ops::Range;

use multiversion::multiversion;

use crate::base::{Code, Error, Note, Result};
use crate::math::{Quat, Sample, Vec3, from_wxyz, make_continuous, to_wxyz};
use crate::motion::{Poses, RawClip, Skeleton, Unit};

/// Seconds. Over a longer gap, interpolation would invent motion.
pub(crate) const MAX_GAP: f64 = 0.2;
/// A squared length this near 1 is float32 rounding, and the quaternion keeps its bits.
const UNIT_ROUNDING: f32 = 4e-6;
/// How far from 1 the stages' arithmetic may leave a quaternion's length.
pub(crate) const STORED_ROUNDING: f32 = 1e-4;
/// A stored quaternion whose length is this near 1 is not renormalised.
const CLIP_ROUNDING: f32 = 1e-5;
/// A quaternion shorter than this has no direction worth keeping.
const ZERO_LENGTH: f64 = 1e-6;
/// File units and metres. Sums of such lengths down a chain, squared, still fit in float32.
const MAX_LENGTH: f32 = 1e12;

/// Leaves every value finite and every rotation of unit length and continuous in sign.
pub(super) fn repair(raw: &mut RawClip, unit: Option<Unit>) -> Result<()> {
    let joints = raw.poses.joints();
    let (all_unit, continuous) = screen(&raw.poses.rotations, joints);
    if !all_unit {
        normalise(raw);
    }
    let metres = unit.or(raw.unit).map_or(1.0, Unit::metres);
    let limit = MAX_LENGTH / metres.max(1.0) as f32;
    let in_range = |v: &Vec3| (v.x.abs() <= limit) & (v.y.abs() <= limit) & (v.z.abs() <= limit);
    let all_in_range = raw.poses.translations.iter().fold(true, |all, v| all & in_range(v));
    if !(all_unit && all_in_range) {
        fill_gaps(raw)?;
    }
    check_range(raw, if all_in_range { 0 } else { raw.poses.translations.len() }, in_range)?;
    if !(all_unit && continuous) {
        let changes = make_continuous(&mut raw.poses.rotations, joints);
        if changes > 0 {
            let message = format!("undid {changes} quaternion sign flip(s) between frames");
            raw.notes.push(Note::new(Code::ClipQuaternionSigns, message));
        }
    }
    Ok(())
}

/// Whether stored poses still meet a clip's invariants. Repairs nothing but rounding.
pub(crate) fn revalidate(skeleton: &Skeleton, poses: &mut Poses) -> bool {
    let mut near_unit = true;
    for q in &mut poses.rotations {
        let error = (q.coords.norm() - 1.0).abs();
        near_unit &= error <= STORED_ROUNDING;
        if error >= CLIP_ROUNDING {
            q.renormalize();
        }
    }
    let (_, continuous) = screen(&poses.rotations, poses.joints());
    let rest = skeleton.iter().flat_map(|joint| joint.end_site.iter().chain([&joint.offset]));
    let mut lengths = rest.chain(&poses.translations).flatten();
    near_unit && continuous && lengths.all(|length| length.abs() <= MAX_LENGTH)
}

/// False for a NaN too.
fn is_unit(q: &Quat) -> bool {
    (q.coords.norm_squared() - 1.0).abs() <= UNIT_ROUNDING
}

/// Whether all have unit length, and whether all are sign-continuous: a clean clip's only pass.
#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx+avx2"))]
fn screen(rotations: &[Quat], joints: usize) -> (bool, bool) {
    let (mut stretched, mut flipped) = (0_u32, 0_u32);
    for (q, before) in rotations[joints..].iter().zip(rotations) {
        stretched |= u32::from(!is_unit(q));
        flipped |= u32::from(q.coords.dot(&before.coords) < 0.0);
    }
    (stretched == 0 && rotations[..joints].iter().all(is_unit), flipped == 0)
}

/// Leaves a gap as NaN.
fn normalise(raw: &mut RawClip) {
    let mut count = 0;
    for q in raw.poses.rotations.iter_mut().filter(|q| !is_unit(q)) {
        // In float64, where the square of any float32 is finite.
        let parts = to_wxyz(q).map(f64::from);
        let length = parts.iter().map(|part| part * part).sum::<f64>().sqrt();
        let usable = length.is_finite() && length > ZERO_LENGTH;
        *q = from_wxyz(parts.map(|part| if usable { (part / length) as f32 } else { f32::NAN }));
        count += usize::from(usable);
    }
    if count > 0 {
        let message = format!("scaled {count} quaternion(s) to unit length");
        raw.notes.push(Note::new(Code::ClipQuaternionLengths, message));
    }
}

fn fill_gaps(raw: &mut RawClip) -> Result<()> {
    let (poses, fps) = (&mut raw.poses, raw.fps);
    let (joints, width) = (poses.joints(), poses.translated_joints().len());
    let mut gaps = Vec::new();
    for (index, joint) in raw.skeleton.iter().enumerate() {
        let track = (&*joint.name, "rotation");
        let mut filled = fill(&mut poses.rotations, index, joints, fps, track, |q| q.w.is_nan())?;
        if let Some(slot) = poses.slot(index) {
            let is_missing = |at: &Vec3| !at.iter().all(|part| part.is_finite());
            let track = (&*joint.name, "position");
            filled.extend(fill(&mut poses.translations, slot, width, fps, track, is_missing)?);
        }
        gaps.extend(filled.into_iter().map(|gap| (gap.start, index)));
    }
    if let Some(&(frame, joint)) = gaps.iter().min() {
        let (count, name) = (gaps.len(), &raw.skeleton[joint].name);
        let message =
            format!("interpolated {count} short gap(s), the first at frame {frame} of {name:?}");
        raw.notes.push(Note::new(Code::ClipGapsFilled, message));
    }
    Ok(())
}

/// Fills one column of a frame-major table, and returns the frames of its gaps.
fn fill<T: Sample>(
    table: &mut [T],
    column: usize,
    width: usize,
    fps: f64,
    (joint, what): (&str, &str),
    is_missing: fn(&T) -> bool,
) -> Result<Vec<Range<usize>>> {
    let frames = table.len() / width;
    let at = |frame: usize| frame * width + column;
    let mut gaps = Vec::new();
    let mut end = 0;
    while let Some(start) = (end..frames).find(|&frame| is_missing(&table[at(frame)])) {
        end = (start..frames).find(|&frame| !is_missing(&table[at(frame)])).unwrap_or(frames);
        let before = start.checked_sub(1).map(|frame| table[at(frame)]);
        let after = (end < frames).then(|| table[at(end)]);
        // To the nearest frame, so that 6 frames pass at 29.97 fps as they do at 30.
        let short = (end - start) as f64 <= (MAX_GAP * fps).round();
        let (Some(from), Some(to), true) = (before.or(after), after.or(before), short) else {
            let last = end - 1;
            let message = format!(
                "joint {joint:?} has no valid {what} in frames {start} to {last}, and only gaps of \
                 up to {MAX_GAP} s beside valid frames are filled; repair or cut those frames"
            );
            return Err(Error::new(Code::ClipLongGap, message));
        };
        for frame in start..end {
            let t = (frame + 1 - start) as f32 / (end + 1 - start) as f32;
            table[at(frame)] = from.interpolate(&to, t);
        }
        gaps.push(start..end);
    }
    Ok(gaps)
}

/// Checks the rest pose, and the first `unchecked` translations.
fn check_range(raw: &RawClip, unchecked: usize, in_range: impl Fn(&Vec3) -> bool) -> Result<()> {
    let refuse = |joint: usize, place: String| {
        let name = &raw.skeleton[joint].name;
        let message = format!(
            "joint {name:?} is too far away {place} for positions to be computed; \
             the file is damaged, or its `unit` is wrong"
        );
        Err(Error::new(Code::ClipOutOfRange, message))
    };
    let mut rest = raw.skeleton.iter();
    if let Some(joint) =
        rest.position(|j| !in_range(&j.offset) || !j.end_site.iter().all(&in_range))
    {
        return refuse(joint, "at rest".to_owned());
    }
    let translated_joints = raw.poses.translated_joints();
    match raw.poses.translations[..unchecked].iter().position(|v| !in_range(v)) {
        Some(at) => refuse(
            translated_joints[at % translated_joints.len()],
            format!("in frame {}", at / translated_joints.len()),
        ),
        None => Ok(()),
    }
}
