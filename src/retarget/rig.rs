//! A skeleton that is ready to take motion.

use crate::math::Vec3;
use crate::motion::{Clip, Role};

#[derive(Debug)]
pub(crate) struct Rig {
    /// The rig's own motion, or its rest pose as one frame.
    pub(crate) clip: Clip,
}

impl Rig {
    pub(crate) fn new(clip: Clip) -> Self {
        Self { clip }
    }

    /// The unit axis that a knee or elbow bends about, in the space of the joint with the role
    /// `upper` (a hip or shoulder). It is upper bone × lower bone when the limb is bent.
    pub(crate) fn hinge(&self, _upper: Role) -> Option<Vec3> {
        None
    }
}
