//! One person's SMPL parameters, with each part placed by its meaning.

use super::dialects::Part;
use super::parts::{BODIES, Own, Parts, not_a_pose};
use crate::base::{Code, Error, Note, Result};
use crate::formats::npz::smpl;
use crate::math::stats::{mean, median};
use crate::math::{Quat, Vec3, from_matrix, from_wxyz};
use crate::motion::Limits;

const JAW: usize = smpl::BODY;
/// The joints of one hand's fingers.
const FINGERS: usize = 15;
/// The widths of EasyMocap's SMPL-H and SMPL-X poses, whose hands are principal components.
const WITH_PCA_HANDS: [usize; 2] = [78, 87];
/// Radians within which a part repeats the whole pose.
const SAME_ANGLE: f32 = 1e-3;
/// The focal length, in pixels, for which 4D-Humans gives depths.
const LONG_LENS: f32 = 5000.0;

/// Only the rows in which the person was tracked.
pub(super) struct Person {
    pub(super) joints: usize,
    /// The number of joints of the body model, where the parts show it.
    pub(super) family: Option<usize>,
    /// Frame-major.
    pub(super) rotations: Vec<Quat>,
    /// Metres.
    pub(super) trans: Option<Vec<Vec3>>,
    pub(super) model_rotations: Option<Vec<Quat>>,
    pub(super) betas: Option<Vec<f64>>,
    pub(super) frame_ids: Vec<i64>,
}

/// A part's rotations, as axis-angles or as matrices.
struct Rotations<'a> {
    own: Own<'a>,
    joints: usize,
    is_matrix: bool,
}

impl<'a> Rotations<'a> {
    /// `None` unless it has one of these numbers of joints.
    fn of(own: Own<'a>, counts: &[usize]) -> Option<Self> {
        let width = own.rows.width;
        let &joints = counts.iter().find(|&&count| width == 3 * count || width == 9 * count)?;
        Some(Self { own, joints, is_matrix: width == 9 * joints })
    }

    /// A matrix that is no rotation is a gap.
    fn at(&self, frame: usize, joint: usize) -> Quat {
        let row = self.own.at(frame);
        if self.is_matrix {
            from_matrix(row.as_chunks().0[joint]).unwrap_or(from_wxyz([f32::NAN; 4]))
        } else {
            Quat::new(Vec3::from(row.as_chunks().0[joint]))
        }
    }
}

impl Person {
    pub(super) fn of(
        parts: &Parts,
        person: usize,
        family: Option<usize>,
        limits: &Limits,
        notes: &mut Vec<Note>,
    ) -> Result<Self> {
        let get = |part| parts.of(part, person);
        let is_tracked = |&row: &usize| get(Part::Tracked).is_none_or(|own| own.at(row)[0] > 0.0);
        // Some trackers fill the rows in which they lost the person with zeros.
        let is_blank = |row: usize| {
            let is_zero = |own: Own| own.at(row).iter().all(|&value| value == 0.0);
            let pose = [Part::Pose, Part::Root, Part::Body].into_iter().filter_map(get);
            get(Part::Trans).is_some_and(is_zero) && { pose }.all(is_zero)
        };
        let mut rows = Vec::from_iter((0..parts.frames).filter(is_tracked));
        let blanks = rows.iter().filter(|&&row| is_blank(row)).count();
        if 0 < blanks && blanks < rows.len() {
            rows.retain(|&row| !is_blank(row));
            let message =
                format!("passed over: {blanks} frame(s) whose pose and translation are all zero");
            notes.push(Note::new(Code::NpzIgnored, message));
        }
        let placed = rotation_parts(&get, notes)?;
        let (joints, family) = model_of(&placed, family);
        limits.check_clip(joints, (parts.people * parts.frames) as u64)?;
        let mut rotations = vec![Quat::identity(); rows.len() * joints];
        for (part, own) in &placed {
            notes.extend(place(*part, own, &rows, joints, &mut rotations));
        }
        let of_model = get(Part::ModelRotation)
            .map(|own| Rotations::of(own, &[1]).ok_or_else(|| wrong_width(own, "3")))
            .transpose()?;
        let id = |&row: &usize| get(Part::FrameIds).map_or(row as i64, |own| own.at(row)[0] as i64);
        Ok(Self {
            joints,
            family,
            rotations,
            trans: trans(&get, &rows)?,
            model_rotations: of_model.map(|own| rows.iter().map(|&row| own.at(row, 0)).collect()),
            betas: get(Part::Betas).map(|own| mean_betas(own, &rows)),
            frame_ids: rows.iter().map(id).collect(),
        })
    }
}

type Get<'a> = dyn Fn(Part) -> Option<Own<'a>> + 'a;

/// The parts that turn joints, with the whole pose first.
fn rotation_parts<'a>(get: &Get<'a>, notes: &mut Vec<Note>) -> Result<Vec<(Part, Rotations<'a>)>> {
    let mut pass_over = |what: String| {
        let advice = "expand them with the body model's `hands_components`";
        let message = format!("passed over: {what}; if those are PCA coefficients, {advice}");
        notes.push(Note::new(Code::NpzIgnored, message));
    };
    let mut placed = Vec::new();
    if let Some(own) = get(Part::Pose) {
        let description = &own.rows.description;
        placed.push(if WITH_PCA_HANDS.contains(&own.rows.width) {
            pass_over(format!("all after the body's 66 numbers, since {description}"));
            (Part::Pose, Rotations { own, joints: smpl::BODY, is_matrix: false })
        } else if let Some(body) = Rotations::of(own, &BODIES) {
            (Part::Body, body)
        } else {
            (Part::Pose, Rotations::of(own, &smpl::SIZES).ok_or_else(|| not_a_pose(description))?)
        });
    }
    let counts: [(Part, &[usize]); 9] = [
        (Part::Root, &[1]),
        (Part::Body, &BODIES),
        (Part::Jaw, &[1]),
        (Part::Eyes, &[2]),
        (Part::LeftEye, &[1]),
        (Part::RightEye, &[1]),
        (Part::Hands, &[2 * FINGERS]),
        (Part::LeftHand, &[FINGERS]),
        (Part::RightHand, &[FINGERS]),
    ];
    for (part, counts) in counts {
        let Some(own) = get(part) else { continue };
        match Rotations::of(own, counts) {
            Some(rotations) => placed.push((part, rotations)),
            None if is_hand(part) => pass_over(format!("fingers, since {}", own.rows.description)),
            None => return Err(wrong_width(own, &(3 * counts[0]).to_string())),
        }
    }
    if !placed.iter().any(|(part, _)| matches!(part, Part::Pose | Part::Root)) {
        let message = "`root_orient` or `global_orient` is missing beside the body's pose";
        return Err(Error::new(Code::NpzMissingKey, message));
    }
    Ok(placed)
}

fn is_hand(part: Part) -> bool {
    matches!(part, Part::Hands | Part::LeftHand | Part::RightHand)
}

/// The joints of the smallest skeleton that has every part, and those of the body model.
fn model_of(placed: &[(Part, Rotations)], stated: Option<usize>) -> (usize, Option<usize>) {
    let needs = |(part, own): &(Part, Rotations)| match part {
        Part::Pose => own.joints,
        Part::Root => 1,
        Part::Body => own.joints + 1,
        _ if is_hand(*part) && stated != Some(smpl::SMPL_X) => smpl::SMPL_H,
        _ => smpl::SMPL_X,
    };
    let joints = placed.iter().map(needs).fold(smpl::BODY, usize::max);
    // The body alone, and hands that are given apart, suit more than one model.
    let is_whole = placed.iter().any(|(part, own)| *part == Part::Pose && own.joints == joints);
    let is_open = joints == smpl::BODY || (joints == smpl::SMPL_H && !is_whole);
    (joints, if is_open { stated } else { Some(joints) })
}

/// Fills in a part's joints, unless an earlier part has moved them.
fn place(
    part: Part,
    own: &Rotations,
    rows: &[usize],
    joints: usize,
    rotations: &mut [Quat],
) -> Option<Note> {
    let left_hand = joints.saturating_sub(2 * FINGERS);
    let target = |joint: usize| match part {
        Part::Pose | Part::Root | Part::Body => {
            let (shift, count) =
                if part == Part::Body { (1, own.joints + 1) } else { (0, own.joints) };
            match joint + shift {
                joint if joint < smpl::BODY || count == joints => Some(joint),
                joint if count == smpl::SMPL_H => Some(joint + joints - count),
                // SMPL's two hand joints, on a model that has fingers in their place.
                _ => None,
            }
        }
        Part::Jaw => Some(JAW),
        Part::Eyes | Part::LeftEye => Some(JAW + 1 + joint),
        Part::RightEye => Some(JAW + 2),
        Part::RightHand => Some(left_hand + FINGERS + joint),
        _ => Some(left_hand + joint),
    };
    let mut differs = false;
    for (joint, target) in (0..own.joints).filter_map(|joint| Some((joint, target(joint)?))) {
        let is_free =
            rotations.iter().skip(target).step_by(joints).all(|it| it.imag() == Vec3::zeros());
        for (slot, &row) in rotations.iter_mut().skip(target).step_by(joints).zip(rows) {
            let rotation = own.at(row, joint);
            if is_free {
                *slot = rotation;
            } else {
                differs |= crate::math::angle_between(slot, &rotation) > SAME_ANGLE;
            }
        }
    }
    differs.then(|| {
        let message = format!(
            "passed over: an array that differs from the whole pose; {}",
            own.own.rows.description
        );
        Note::new(Code::NpzIgnored, message)
    })
}

/// A single view shows depth only for some focal length. The image's diagonal is the usual guess.
fn trans(get: &Get, rows: &[usize]) -> Result<Option<Vec<Vec3>>> {
    let checked = |part, width: usize| match get(part) {
        Some(own) if own.rows.width != width => Err(wrong_width(own, &width.to_string())),
        found => Ok(found),
    };
    let each =
        |place: &dyn Fn(usize) -> Vec3| Ok(Some(rows.iter().map(|&row| place(row)).collect()));
    if let Some(trans) = checked(Part::Trans, 3)? {
        let scale = get(Part::Scale);
        let scales = scale.iter().flat_map(|own| rows.iter().map(|&row| own.at(row)[0]));
        let scale = median(&mut Vec::from_iter(scales)).unwrap_or(1.0);
        if !(scale.is_normal() && scale > 0.0) {
            return Err(Error::new(Code::NpzShape, "`smpl_scaling` is not a number above 0"));
        }
        return each(&|row| Vec3::from_column_slice(trans.at(row)) / scale);
    }
    if let Some(camera) = checked(Part::WeakCamera, 4)? {
        return each(&|row| {
            let [sx, sy, x, y] = camera.at(row).as_chunks().0[0];
            Vec3::new(x, y, 2.0 * libm::hypotf(1.0 / sx, 1.0 / sy))
        });
    }
    let Some((trans, size)) = checked(Part::LongLensTrans, 3)?.zip(checked(Part::ImageSize, 2)?)
    else {
        return Ok(None);
    };
    each(&|row| {
        let (at, diagonal) = (trans.at(row), libm::hypotf(size.at(row)[0], size.at(row)[1]));
        Vec3::new(at[0], at[1], at[2] * diagonal / LONG_LENS)
    })
}

/// An estimator guesses the shape anew in each frame, but a skeleton has one.
fn mean_betas(own: Own, rows: &[usize]) -> Vec<f64> {
    let of_component = |component: usize| {
        let values = rows.iter().map(|&row| own.at(row)[component]).filter(|it| it.is_finite());
        f64::from(mean(values).unwrap_or_default())
    };
    (0..own.rows.width.min(super::model::MOST_BETAS + 1)).map(of_component).collect()
}

fn wrong_width(own: Own, wanted: &str) -> Error {
    let message = format!("{}, but must have {wanted} numbers a frame", own.rows.description);
    Error::new(Code::NpzShape, message)
}
