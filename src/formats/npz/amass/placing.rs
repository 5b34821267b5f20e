//! Standing a person's SMPL body in the world: its pelvis's path, its up axis, its size and its floor.

use super::dialects::{Anchor, Dialect};
use super::fit::{self, Fit};
use super::model::usual_pelvis;
use super::person::Person;
use super::up::{Sample, axis};
use crate::base::{Code, Note};
use crate::formats::npz::smpl;
use crate::math::Vec3;
use crate::motion::{Joint, Poses, Up};

/// Metres from zero within which a floor that the file does not promise is left where it is.
const SAME_FLOOR: f32 = 0.03;

pub(super) struct Setting<'a> {
    pub(super) dialect: &'a Dialect,
    pub(super) fps: f64,
    /// A rule's.
    pub(super) up: Option<Up>,
    /// Whether the subject's own joints are unknown, and with them the model's rest pelvis.
    pub(super) is_generic: bool,
}

/// The poses, whose root translations are the pelvis's positions, and their up axis.
pub(super) fn place(
    joints: &mut [Joint],
    person: Person,
    setting: &Setting,
    notes: &mut Vec<Note>,
) -> (Poses, Up) {
    let Setting { dialect, is_generic, .. } = *setting;
    let usual = usual_pelvis(person.family.unwrap_or(smpl::SMPL_H));
    let has_path = person.trans.is_some();
    let lacks_rest_pelvis =
        is_generic && dialect.anchor == Anchor::Origin && person.model_rotations.is_none();
    let rest_pelvis = if is_generic && !lacks_rest_pelvis { usual } else { joints[0].offset };
    let model_rotations = person.model_rotations.clone().filter(|_| is_generic);
    let mut poses = poses(joints, person, dialect.anchor, rest_pelvis);

    let slack = if lacks_rest_pelvis { -usual_pelvis(smpl::SMPL_X).y } else { 0.0 };
    let (up, note) = match setting.up {
        Some(up) => (up, None),
        None => Sample::of(joints, &poses).up(dialect.prior, slack),
    };
    notes.extend(note);
    // The model itself stands along Y, whatever the world's axes are.
    joints[0].rest_rotation = up.to_y_up().inverse();

    if let Some(rotations) = model_rotations {
        // Converters also write these keys for a model that is centred on its pelvis. The floor tells.
        let mut centred = poses.clone();
        centred.translations.iter_mut().zip(rotations).for_each(|(at, own)| *at -= own * usual);
        if Sample::of(joints, &centred).floor(up).abs() < SAME_FLOOR {
            poses = centred;
        }
    }
    let has_floor = dialect.has_floor && has_path && matches!(up, Up::Y | Up::Z);
    if is_generic {
        let is_amass = up == Up::Z && dialect.prior.is_some_and(|prior| prior.0 == up);
        let fit = fit::fit(joints, &poses, setting.fps, axis(up), is_amass);
        notes.push(resize(joints, fit));
        let is_open = lacks_rest_pelvis && up == Up::Y && joints[0].offset == Vec3::zeros();
        // With no steps to show the floor, `trans` may still be the pelvis itself or the model's origin.
        if is_open && has_floor && Sample::of(joints, &poses).floor(up) > -0.5 * usual.y {
            joints[0].offset = usual;
        }
        poses.translations.iter_mut().for_each(|at| *at += joints[0].offset);
    }
    if !has_floor {
        notes.extend(put_on_floor(joints, &mut poses, up));
    }
    notes.extend(doubt_of_path(has_path, up));
    (poses, up)
}

fn poses(joints: &[Joint], person: Person, anchor: Anchor, rest_pelvis: Vec3) -> Poses {
    let Person { joints: count, mut rotations, trans, model_rotations, .. } = person;
    let mut path = trans.unwrap_or_else(|| vec![Vec3::zeros(); rotations.len() / count]);
    let hips = 0.5 * (joints[1].offset + joints[2].offset);
    for (frame, (at, root)) in path.iter_mut().zip(rotations.iter_mut().step_by(count)).enumerate()
    {
        *at += match (&model_rotations, anchor) {
            (Some(of_model), _) => {
                *root = of_model[frame] * *root;
                of_model[frame] * rest_pelvis
            }
            (None, Anchor::Hips) => -(*root * hips),
            (None, Anchor::Origin) => rest_pelvis,
        };
    }
    Poses::new(count, rotations, vec![0], path)
}

/// Sizes the generic body and places its rest pelvis, as far as the motion shows them.
fn resize(joints: &mut [Joint], fit: Option<Fit>) -> Note {
    let fitted = fit.map_or(String::new(), |Fit { scale, pelvis }| {
        for joint in joints.iter_mut() {
            joint.offset *= scale;
            joint.end_site = joint.end_site.map(|tip| tip * scale);
        }
        joints[0].offset = pelvis;
        format!(", fitted to the motion at {scale:.2} times its size")
    });
    let message = format!(
        "posed a generic body{fitted}, so joint positions are approximate; for the subject's own, \
         set `body_model` in an [[input.rule]]"
    );
    Note::new(Code::NpzGenericBody, message)
}

fn put_on_floor(joints: &[Joint], poses: &mut Poses, up: Up) -> Option<Note> {
    let floor = Sample::of(joints, poses).floor(up);
    (floor.abs() > SAME_FLOOR).then(|| {
        poses.translations.iter_mut().for_each(|at| *at -= axis(up) * floor);
        let way = if floor < 0.0 { "raised" } else { "lowered" };
        let message =
            format!("{way} the body by {:.2} m, since this file has no floor at zero", floor.abs());
        Note::new(Code::NpzPutOnFloor, message)
    })
}

fn doubt_of_path(has_path: bool, up: Up) -> Option<Note> {
    if !has_path {
        let message = "there is no `trans` or `transl`, so the pelvis stays in one place";
        return Some(Note::new(Code::NpzNoPath, message));
    }
    let message =
        "Y is down, as in a camera's space; the camera's tilt and movement stay in the motion";
    (up == Up::NegativeY).then(|| Note::new(Code::NpzCameraSpace, message))
}
