//! Which joint is what, the unit and the up axis: from a raw clip to a checked one.

use crate::motion::{Body, Clip, Error, Overrides, RawClip, Result};

/// Checks a reader's motion and brings it to the conventions of [`Clip`].
pub(crate) fn conform(raw: RawClip, _overrides: &Overrides) -> Result<Clip> {
    if raw.poses.frames() == 0 {
        return Err(Error::new("clip.no_frames", "the file has a skeleton but no frames"));
    }
    let body = Body { roles: raw.roles, contact_points: Vec::new(), leg_length: 1.0, hips: 0 };
    let mut clip = Clip::new(raw.skeleton, raw.poses, raw.fps, body);
    clip.notes = raw.notes;
    clip.annotations.source_contacts = raw.source_contacts;
    Ok(clip)
}
