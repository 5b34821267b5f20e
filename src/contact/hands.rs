//! When a hand is held close to some part of the body.

use crate::base::{Code, Error, Result};
use crate::motion::{Channel, Clip, Flags, Mirror, Role};

pub(crate) fn hands_near_channel() -> Channel {
    let meaning = "1 where the left and the right wrist are near the recipe's chosen joint";
    Channel::flags("hands_near", 2, Mirror::Sides, meaning)
}

/// Left and right: whether the wrist is within `metres` of `target`, a role or a joint's name.
/// `None` for a skeleton that lacks a wrist.
pub(crate) fn hands_near(clip: &Clip, target: &str, metres: f32) -> Result<Option<Flags>> {
    let Some([left, right]) = clip.body.pair(Role::Wrist) else { return Ok(None) };
    let joint = clip.joint_called(target).map_err(|hint| {
        let message =
            format!("`hands_near` is `{target}`, no role or joint of this skeleton{hint}");
        Error::new(Code::ContactsUnknownJoint, message)
    })?;
    let of_frame = |frame| {
        let at = clip.positions_at(frame);
        [left, right].map(|wrist| u8::from((at[wrist] - at[joint]).norm() <= metres))
    };
    Ok(Some(Flags { width: 2, values: (0..clip.frames()).flat_map(of_frame).collect() }))
}
