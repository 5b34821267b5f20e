//! A skeleton with no frames, as a clip of one.

use crate::base::Code;
use crate::math::Vec3;
use crate::motion::{Clip, Poses, RawClip};

pub(super) fn as_one_frame(raw: &mut RawClip) {
    let rest = raw.skeleton.iter().map(|joint| joint.rest_rotation).collect();
    raw.poses = Poses::new(raw.skeleton.len(), rest, vec![0], vec![raw.skeleton[0].offset]);
    raw.source_contacts = None;
}

/// A rest pose often has its hips at the origin, which says nothing of where the floor is.
pub(super) fn stand_on_floor(clip: &mut Clip) {
    let at = clip.positions_at(0);
    let height = |joint: usize| {
        let tip = clip.skeleton()[joint].end_site.unwrap_or_default();
        at[joint].y + (clip.world_rotation(0, joint) * tip).y.min(0.0)
    };
    let feet = clip.body.contact_points.iter().map(|point| height(point.joint));
    if let Some(lowest) = feet.reduce(f32::min).filter(|&lowest| lowest < 0.0) {
        clip.shift(Vec3::y() * -lowest);
    }
    let message = "the rig has no frames, so its rest pose is taken to stand upright";
    clip.note(Code::RigRestPose, message);
}
