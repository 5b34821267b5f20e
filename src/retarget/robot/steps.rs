//! The source as a robot can follow it: no leap at the start, and a path that its steps lead along.

use std::borrow::Cow;

use crate::base::Code;
use crate::contact::{self, Thresholds};
use crate::math::Vec3;
use crate::math::stats::mean;
use crate::motion::{Clip, ContactPoint, Contacts, Role, Side};
use crate::repair::{leading_t_pose, mend_path, mendable, starts_with_calibration};
use crate::rig::Anatomy;

/// L by which a path must move for that to be noted.
const NOTED_SHIFT: f32 = 0.05;

/// No robot can leap from a leading calibration pose, so those frames hold the first that is motion.
pub(super) fn hold_start(source: &mut Cow<Clip>) {
    let count = leading_t_pose(source).max(usize::from(starts_with_calibration(source)));
    if count == 0 {
        return;
    }
    let source = source.to_mut();
    let (joints, translated) = (source.skeleton().len(), source.poses().translated_joints().len());
    let poses = source.poses_mut();
    for frame in 0..count {
        poses.rotations.copy_within(count * joints..(count + 1) * joints, frame * joints);
        poses
            .translations
            .copy_within(count * translated..(count + 1) * translated, frame * translated);
    }
    let message = format!("held frame {count} in place of the calibration pose before it");
    source.note(Code::RobotStartHeld, message);
}

/// A robot cannot drift or walk in place, so such a `source` gets the path of its steps.
pub(super) fn find(source: &mut Cow<Clip>, anatomy: &Anatomy) -> Option<Contacts> {
    source.body.contact_points.first()?;
    // By the calibration, so that a cut has the steps of its take.
    let ankle_height = ankle_height(source, anatomy).map(|own| own / source.body.leg_length);
    let mut contacts =
        contact::detect(source, &Thresholds { ankle_height, ..Thresholds::default() });
    let slips = mendable(source, contact::slips(source), &contacts);
    if !slips.is_empty() {
        let source = source.to_mut();
        let shift = mend_path(source, &slips, 1.0);
        contacts.ground_velocity = Vec3::zeros();
        if shift > NOTED_SHIFT * source.body.leg_length {
            let message =
                format!("moved the source's path by up to {shift:.2} m, to where its steps lead");
            source.note(Code::RobotPathMended, message);
        }
    }
    Some(contacts)
}

/// Metres from the toe up to the ankle of a flat foot.
pub(super) fn ankle_height(source: &Clip, anatomy: &Anatomy) -> Option<f32> {
    let of_side = |side: Side| {
        let ankle = source.body.joint(Role::Ankle(side))?;
        let name = ContactPoint::HUMANOID[2 * side as usize + contact::TOE];
        let toe = source.body.contact_points.iter().find(|point| point.name == name)?;
        let at =
            source.positions_at(0)[toe.joint] + source.world_rotation(0, toe.joint) * toe.offset;
        let flat = (source.world_rotation(0, ankle) * anatomy.frames[ankle]).inverse();
        Some((flat * (source.positions_at(0)[ankle] - at)).y)
    };
    mean(Side::BOTH.into_iter().filter_map(of_side))
}
