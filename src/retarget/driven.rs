//! Which joints of a result its source really drove, and what the rig could not take.

use super::JointMap;
use crate::base::{Code, Note};
use crate::math::angle_between;
use crate::motion::{Channel, Clip, Column, Mirror, Role};

pub(crate) const DRIVEN: &str = "driven";
/// Radians by which a joint that was never captured may differ from frame to frame, by rounding.
const STILL: f32 = 2e-3;

fn moves(clip: &Clip, joint: usize) -> bool {
    let turn = |frame: usize| clip.poses().rotations_at(frame)[joint];
    // Frame 0 may be a calibration pose.
    (2..clip.frames()).any(|frame| angle_between(&turn(1), &turn(frame)) > STILL)
}

/// A joint is driven if it follows one of the source's, or lies between two that do. A finger's must
/// also move, as many files have fingers that nobody captured.
pub(crate) fn driven(result: &Clip, map: &JointMap) -> Column {
    let skeleton = result.skeleton();
    let is_finger = |joint: usize| {
        result
            .body
            .roles
            .iter()
            .any(|(role, &own)| own == joint && matches!(role, Role::Finger(..)))
    };
    let mut flags = vec![0.0; skeleton.len()];
    for &(_, joint) in
        map.pairs.iter().filter(|(_, joint)| !is_finger(*joint) || moves(result, *joint))
    {
        skeleton.ancestors(joint).for_each(|own| flags[own] = 1.0);
    }
    let meaning = "1 for each joint that the source drove, and 0 for one that was left at rest";
    Column {
        channel: Channel::flags(DRIVEN, flags.len(), Mirror::Joints, meaning),
        values: flags.repeat(result.frames()),
    }
}

pub(crate) fn dropped_fingers(source: &Clip, result: &Clip) -> Option<Note> {
    let fingers = |clip: &Clip| {
        let roles = clip.body.roles.iter().filter(|(role, _)| matches!(role, Role::Finger(..)));
        Vec::from_iter(roles.map(|(_, &joint)| joint))
    };
    let is_lost = fingers(result).is_empty()
        && result.mechanism.is_none()
        && fingers(source).into_iter().any(|joint| moves(source, joint));
    is_lost.then(|| {
        Note::new(
            Code::RetargetFingersDropped,
            "the source's fingers move, but the rig has none; `smplx55` has",
        )
    })
}
