//! The half turn between files that face -Z, as VRM 0 does, and all others.

use std::borrow::Cow;

use super::Rig;
use crate::math::{Quat, from_wxyz};
use crate::motion::Clip;

/// The turn from +Z to the front of a clip's file.
pub(super) fn front(clip: &Clip) -> Quat {
    if clip.provenance.faces_back { from_wxyz([0.0, 0.0, 1.0, 0.0]) } else { Quat::identity() }
}

/// The source, turned so that its file's front is the rig's.
pub(super) fn as_rig<'a>(source: &'a Clip, rig: &Rig) -> Cow<'a, Clip> {
    let mut source = Cow::Borrowed(source);
    if source.provenance.faces_back != rig.clip.provenance.faces_back {
        let turn = front(&rig.clip) * front(&source).inverse();
        source.to_mut().turn(&turn);
        source.to_mut().provenance.faces_back = rig.clip.provenance.faces_back;
    }
    source
}
