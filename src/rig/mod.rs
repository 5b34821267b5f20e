//! Detection of roles, unit and up axis, which turns a raw clip into a checked one.

pub(crate) mod axes;
mod body;
mod builtin;
mod calibration;
mod chains;
mod ends;
mod fingers;
mod humanoid;
mod jointed;
mod limb;
mod names;
mod quadruped;
mod repair;
mod roles;
mod sides;
mod survey;
mod trunk;
mod unit;
mod up;

#[cfg(test)]
pub(crate) mod tests;

#[cfg(any(test, feature = "fuzz", feature = "python"))]
pub(crate) use body::facing_by;
pub(crate) use body::{body, facing};
pub(crate) use builtin::{BUILTIN, builtin};
pub(crate) use calibration::{Anatomy, Calibration, Pose, Reference};
pub(crate) use jointed::{Jointing, jointed, jointed_for, jointed_like, put_back, unjointed};
pub(crate) use names::side_of_name;
pub(crate) use repair::{STORED_ROUNDING, revalidate};
pub(crate) use roles::{align_sides, mirrored, overrides_limb};

use crate::base::{Code, Error, Result};
use crate::math::Vec3;
use crate::motion::{Body, Clip, Overrides, Poses, Provenance, RawClip, Skeleton, Unit, Up};
use survey::Survey;

/// Metres. A joint that stays this near its offset differs from it only by a file's rounding.
const STILL_JOINT: f32 = 2e-6;

/// Checks a reader's motion and brings it to the conventions of [`Clip`].
pub(crate) fn conform(mut raw: RawClip, overrides: &Overrides) -> Result<Clip> {
    if raw.poses.frames() == 0 {
        let message = "the file has a skeleton but no frames; export it with its motion, or use \
                       it as the rig of `retarget`";
        return Err(Error::new(Code::ClipNoFrames, message));
    }
    repair::repair(&mut raw, overrides.unit)?;
    let RawClip { mut skeleton, mut poses, mut notes, .. } = raw;

    let survey = Survey::of(&skeleton, &poses).with_skin(raw.skin.as_deref());
    let (roles, sides) = roles::assign(&survey, raw.roles, &overrides.roles, &mut notes)?;
    let size = body::Size::of(&survey, &roles);
    let unit = unit::choose(overrides.unit.or(raw.unit), &size, &mut notes);
    let up = overrides.up.unwrap_or_else(|| match raw.up {
        Some(stated) => up::check(stated, &survey, &roles, &size, &mut notes),
        None => up::guess(&survey, &roles, &size, &mut notes),
    });

    scale_to_metres(&mut skeleton, &mut poses, unit);
    turn_upright(&mut skeleton, &mut poses, up);
    drop_still_translations(&skeleton, &mut poses);

    let points = overrides.contact_points.as_deref();
    let body = Body { sides, ..body::assemble(&skeleton, roles, points, &size, unit)? };
    let mut clip = Clip::new(skeleton, poses, raw.fps, body);
    clip.provenance = Provenance { unit, up, start_s: raw.start_s, ..Provenance::default() };
    clip.annotations.source_contacts = raw.source_contacts;
    clip.skin = raw.skin.map(|skin| skin.scaled(unit.metres() as f32).into());
    clip.notes = notes;
    Ok(clip)
}

/// As [`conform`], but a file without frames gets its rest pose as one, standing on the floor.
pub(crate) fn conform_rig(mut raw: RawClip, overrides: &Overrides) -> Result<Clip> {
    if raw.poses.frames() > 0 {
        return conform(raw, overrides);
    }
    let rest = raw.skeleton.iter().map(|joint| joint.rest_rotation).collect();
    raw.poses = Poses::new(raw.skeleton.len(), rest, vec![0], vec![raw.skeleton[0].offset]);
    raw.source_contacts = None;
    let mut clip = conform(raw, overrides)?;
    stand_on_floor(&mut clip);
    clip.note(
        Code::RigRestPose,
        "the rig has no frames, so its rest pose is taken to stand upright",
    );
    Ok(clip)
}

/// A rest pose often has its hips at the origin, which says nothing of where the floor is.
fn stand_on_floor(clip: &mut Clip) {
    let at = clip.positions_at(0);
    let height = |joint: usize| {
        let tip = clip.skeleton()[joint].end_site.unwrap_or_default();
        at[joint].y + (clip.world_rotation(0, joint) * tip).y.min(0.0)
    };
    let feet = clip.body.contact_points.iter().map(|point| height(point.joint));
    if let Some(lowest) = feet.reduce(f32::min).filter(|&lowest| lowest < 0.0) {
        clip.shift(Vec3::y() * -lowest);
    }
}

fn scale_to_metres(skeleton: &mut Skeleton, poses: &mut Poses, unit: Unit) {
    if unit == Unit::METRE {
        return;
    }
    let rest = skeleton.rest_pose_mut().iter_mut();
    let rest = rest.flat_map(|joint| std::iter::once(&mut joint.offset).chain(&mut joint.end_site));
    let scale = |value: f32| (f64::from(value) * unit.metres()) as f32;
    rest.chain(&mut poses.translations).for_each(|length| *length = length.map(scale));
}

/// Only joint 0 turns, so that the others keep the source's axes.
fn turn_upright(skeleton: &mut Skeleton, poses: &mut Poses, up: Up) {
    if up == Up::Y {
        return;
    }
    let (turn, joints, width) = (up.to_y_up(), poses.joints(), poses.translated_joints().len());
    let root = &mut skeleton.rest_pose_mut()[0];
    root.offset = up.turn(root.offset);
    root.rest_rotation = turn * root.rest_rotation;
    poses.rotations.iter_mut().step_by(joints).for_each(|root| *root = turn * *root);
    poses.translations.iter_mut().step_by(width).for_each(|root| *root = up.turn(*root));
}

/// Many files give every joint position channels that only repeat its offset.
fn drop_still_translations(skeleton: &Skeleton, poses: &mut Poses) {
    let moves = |slot: usize, joint: usize| {
        let mut track = poses.translations[slot..].iter().step_by(poses.translated_joints().len());
        joint == 0 || track.any(|at| (at - skeleton[joint].offset).amax() > STILL_JOINT)
    };
    let slots = poses.translated_joints().iter().copied().enumerate();
    let moving = slots.filter(|&(slot, joint)| moves(slot, joint)).map(|(_, joint)| joint);
    poses.set_translated_joints(skeleton, moving.collect());
}
