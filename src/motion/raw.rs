//! Motion as a reader found it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Flags, Hierarchy, Mechanism, Poses, Roles, Skeleton, Skin, Unit, Up};
use crate::base::Note;

/// Motion in the file's own unit and axes, before `rig` checks it and makes it a [`Clip`].
///
/// It may have no frames. Rotations may have any length and sign; a rotation that is zero or not
/// finite, or a translation that is not finite, is a gap.
///
/// [`Clip`]: super::Clip
#[derive(Clone, Debug)]
pub(crate) struct RawClip {
    /// Tells apart the clips of a file that holds several; it follows `#` in the clip's id.
    pub(crate) animation: Option<String>,
    /// Clips of one file with the same number are actors who perform together.
    pub(crate) take: Option<usize>,
    pub(crate) skeleton: Skeleton,
    pub(crate) poses: Poses,
    /// Positive and finite, with any rule's override already applied.
    pub(crate) fps: f64,
    /// The rate before it was rounded to `fps`, if it was.
    pub(crate) stated_fps: Option<f64>,
    /// The time of frame 0 in the file.
    pub(crate) start_s: f64,
    /// Where the file or its format states it.
    pub(crate) unit: Option<Unit>,
    /// Where the file or its format states it.
    pub(crate) up: Option<Up>,
    /// Whether the reader worked `up` out from the motion, so that it needs no second opinion.
    pub(crate) is_up_found: bool,
    /// Whether the format's front is -Z.
    pub(crate) faces_back: bool,
    /// The roles that the file states, usually none.
    pub(crate) roles: Roles,
    /// In the file's unit.
    pub(crate) skin: Option<Arc<Skin>>,
    /// The nodes of an FBX file.
    pub(crate) hierarchy: Option<Hierarchy>,
    /// A robot's mechanism and its joint angles, which are finite. It has no roles but the stated.
    pub(crate) robot: Option<(Arc<Mechanism>, Vec<f32>)>,
    pub(crate) source_contacts: Option<Flags>,
    /// Those that the file states, such as a `caption`.
    pub(crate) labels: BTreeMap<String, String>,
    pub(crate) notes: Vec<Note>,
}

impl RawClip {
    /// A clip with no stated unit, up axis or roles.
    pub(crate) fn new(skeleton: Skeleton, poses: Poses, fps: f64) -> Self {
        Self {
            animation: None,
            take: None,
            skeleton,
            poses,
            fps,
            stated_fps: None,
            start_s: 0.0,
            unit: None,
            up: None,
            is_up_found: false,
            faces_back: false,
            roles: Roles::new(),
            skin: None,
            hierarchy: None,
            robot: None,
            source_contacts: None,
            labels: BTreeMap::new(),
            notes: Vec::new(),
        }
    }
}
