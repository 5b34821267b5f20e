//! Skeletons, clips and forward kinematics.

mod annotations;
mod body;
mod budget;
mod calibration;
mod channel;
mod clip;
mod derived;
mod hierarchy;
mod kinematics;
mod labels;
mod limits;
mod lineage;
mod looping;
mod mechanism;
mod overrides;
mod points;
mod poses;
mod raw;
mod resample;
mod skeleton;
mod skin;
mod space;

pub(crate) use annotations::{
    Annotations, Contacts, Cycle, Event, EventKind, Flags, Gait, GaitName,
};
pub(crate) use body::{
    Body, ContactPoint, Finger, Girdle, LegJoint, Role, Roles, Side, Sides, is_humanoid,
    is_quadruped,
};
pub(crate) use budget::Budget;
pub(crate) use calibration::{CalibratedJoint, Calibration, Reference};
pub(crate) use channel::{Channel, Column, Dtype, Isometry, Mirror, Quantity, Sampling, Space};
pub use clip::Clip;
pub(crate) use clip::Provenance;
pub(crate) use derived::{is_piece, speed_changes, speed_of, take_of};
pub(crate) use hierarchy::{Hierarchy, NodeKind, NodeTransform, RigNode};
#[cfg(feature = "bench")]
pub(crate) use kinematics::one_frame_at_a_time;
pub(crate) use kinematics::{Placement, world_positions, world_rotations};
pub(crate) use labels::is_key_of;
pub(crate) use limits::Limits;
pub(crate) use lineage::Lineage;
pub(crate) use mechanism::{Coupling, Dof, DofKind, Mechanism, RigidLink};
pub(crate) use overrides::{Overrides, PositionChannels, QuaternionOrder, RotationSpace};
pub(crate) use points::Points;
pub(crate) use poses::Poses;
pub(crate) use raw::RawClip;
pub(crate) use skeleton::{Joint, Skeleton, make_distinct, note_renamed};
pub(crate) use skin::{Capsule, Skin, SkinJoint};
pub(crate) use space::{Unit, Up};
