//! Corrections for a rig with a mesh: forearm roll, hands inside the body, and toes in the ground.

mod collision;
mod roll;
#[cfg(test)]
mod tests;
mod toes;

use serde::{Deserialize, Serialize};

use super::{Options, Rig};
use crate::ik::{ARM, Limb};
use crate::motion::{Clip, Role, Side, SkinJoint};

/// Each measure is given before and after its correction, and is `None` if no arm can have it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct SkinReport {
    /// The largest twist between neighbouring joints from a forearm to its hand.
    pub(crate) wrist_roll_before_deg: Option<f32>,
    pub(crate) wrist_roll_deg: Option<f32>,
    /// The share of frames in which a hand is inside the body.
    pub(crate) hands_inside_before: Option<f32>,
    pub(crate) hands_inside: Option<f32>,
}

/// `None`, with the clip unchanged, unless the rig is a humanoid whose mesh was read.
pub(super) fn fit(
    source: &Clip,
    clip: &mut Clip,
    rig: &Rig,
    options: &Options,
) -> Option<SkinReport> {
    let skin = clip.skin.clone().filter(|_| clip.body.is_humanoid())?;
    let joints: Vec<_> = clip.names().map(|name| skin.joints.get(name)).collect();
    if !joints.iter().copied().any(deforms) {
        return None;
    }
    // Motion that was made on this very mesh is as its animator wants it.
    let is_foreign = source.skin.as_ref() != Some(&skin);
    let arm = |side| Limb::of(clip, ARM, side, rig.hinge(Role::Shoulder(side)));
    let arms: Vec<Limb> = Side::BOTH.into_iter().filter_map(arm).collect();

    if is_foreign && options.foot_ik {
        toes::keep_above_ground(clip, &joints, &rig.anatomy);
    }
    // The roll comes last, since arm IK turns the forearm under a hand that keeps its rotation.
    let inside = collision::keep_out(clip, &joints, &arms, is_foreign && options.avoid_body);
    let shared = |arm| roll::share(clip, &joints, arm, is_foreign && options.share_roll);
    let roll = arms.iter().filter_map(shared).reduce(|a, b| [a[0].max(b[0]), a[1].max(b[1])]);
    Some(SkinReport {
        wrist_roll_before_deg: roll.map(|[before, _]| before.to_degrees()),
        wrist_roll_deg: roll.map(|[_, after]| after.to_degrees()),
        hands_inside_before: inside.map(|[before, _]| before),
        hands_inside: inside.map(|[_, after]| after),
    })
}

/// The skin's entry for each joint of a clip.
type SkinJoints<'a> = [Option<&'a SkinJoint>];

fn deforms(joint: Option<&SkinJoint>) -> bool {
    joint.is_some_and(|joint| joint.deforms == Some(true))
}
