//! The nodes of an FBX rig as its file has them.
//!
//! A skeleton is simpler: it has no nodes above its root, no scale and no pivots. An engine binds
//! animation to the nodes, so they stay with a clip until it is written as FBX again.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Unit, Up};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Hierarchy {
    /// The ancestors from the top down, then the joints, parents before children.
    pub(crate) nodes: Arc<[RigNode]>,
    /// How many of `nodes` are ancestors.
    pub(crate) ancestors: usize,
    /// The right, up and front axes that the file states, numbered +X, -X, +Y and so on.
    pub(crate) axes: [u8; 3],
    /// The centimetres in a unit, as the file states.
    pub(crate) unit_cm: f64,
    /// The axis along which a left-handed file was reflected.
    pub(crate) mirror_axis: Option<usize>,
    /// The turn that the top node was given to face the usual front, as `w x y z`.
    pub(crate) front_turn: [f32; 4],
    /// The unit that the file was read in. A rule may have overridden the stated one.
    pub(crate) unit: Unit,
    /// Likewise.
    pub(crate) up: Up,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RigNode {
    pub(crate) name: String,
    pub(crate) parent: Option<usize>,
    pub(crate) kind: NodeKind,
    pub(crate) transform: NodeTransform,
    /// The world matrix in the bind pose, column by column.
    pub(crate) bind: [f64; 16],
    /// The translation, `w x y z` rotation and scale at rest that were baked into the skeleton.
    pub(crate) rest: ([f32; 3], [f32; 4], [f32; 3]),
    /// The scale of its parent that went into that translation, owing to an inherit type.
    pub(crate) translation_scale: [f32; 3],
    /// The tip of a bone that ends without a joint.
    pub(crate) end_site: Option<[f64; 3]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum NodeKind {
    /// A bone that is marked as the root of its skeleton.
    Root,
    Bone,
    /// A group, a locator, or anything else.
    Null,
}

/// FBX's transform properties. Angles are in degrees, listed X, Y, Z.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct NodeTransform {
    pub(crate) translation: [f64; 3],
    pub(crate) rotation: [f64; 3],
    pub(crate) scaling: [f64; 3],
    pub(crate) pre_rotation: [f64; 3],
    pub(crate) post_rotation: [f64; 3],
    pub(crate) rotation_offset: [f64; 3],
    pub(crate) rotation_pivot: [f64; 3],
    pub(crate) scaling_offset: [f64; 3],
    pub(crate) scaling_pivot: [f64; 3],
    /// FBX's number, from 0 to 5: XYZ, XZY, YZX, YXZ, ZXY or ZYX, with the first applied first.
    pub(crate) rotation_order: u8,
    /// FBX's number: 0 for RrSs, 1 for RSrs (a plain matrix product) or 2 for Rrs.
    pub(crate) inherit_type: u8,
}
