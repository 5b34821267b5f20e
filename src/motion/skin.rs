//! What a character's mesh says about its joints.

use std::collections::BTreeMap;

use crate::math::{Quat, Vec3};

/// Joints are keyed by name, so that it still holds after some are dropped or hung elsewhere.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Skin {
    pub(crate) joints: BTreeMap<String, SkinJoint>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SkinJoint {
    /// The joint's world rotation in the bind pose. That pose may face and lean any way as a whole.
    pub(crate) bind: Quat,
    /// Whether it moves any vertex. `None` if the mesh could not be read.
    pub(crate) deforms: Option<bool>,
    /// Fitted to the vertices that it moves most.
    pub(crate) capsule: Option<Capsule>,
}

/// In a joint's space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Capsule {
    pub(crate) ends: [Vec3; 2],
    pub(crate) radius: f32,
}

impl Skin {
    /// The same skin with every length multiplied by `factor`.
    pub(crate) fn scaled(&self, factor: f32) -> Self {
        let mut skin = self.clone();
        for capsule in skin.joints.values_mut().filter_map(|joint| joint.capsule.as_mut()) {
            capsule.ends = capsule.ends.map(|end| end * factor);
            capsule.radius *= factor;
        }
        skin
    }
}
