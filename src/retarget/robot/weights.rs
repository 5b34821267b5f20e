//! The objective's weights. Each multiplies a squared error in radians or in L.
//!
//! A `STEADY` weight is on the change of that error from one frame to the next, at 30 fps. It forbids
//! jerks that the source does not have, and leaves the source's own motion alone.

pub(super) const LEG_BONE: f32 = 1.0;
pub(super) const ARM_BONE: f32 = 1.0;
pub(super) const LEG_STEADY: f32 = 4.0;
pub(super) const ARM_STEADY: f32 = 2.0;
/// The axis of a knee or elbow. It decides the roll of a straight limb.
pub(super) const HINGE: f32 = 0.03;
pub(super) const TRUNK: f32 = 3.0;
/// The lines across the hips and across the shoulders.
pub(super) const HEADING: f32 = 2.0;
/// The tilt of the pelvis, where the waist lets it differ from the trunk's.
pub(super) const PELVIS_TILT: f32 = 0.3;
pub(super) const PATH: f32 = 4.0;
pub(super) const HIPS_HEIGHT: f32 = 1.0;
pub(super) const HIPS_STEADY: f32 = 40.0;
/// Hands and head. They move only their own joints.
pub(super) const END: f32 = 0.5;

pub(super) const SWING_FOOT: f32 = 0.1;
pub(super) const SWING_CLEARANCE: f32 = 3.0;
pub(super) const SWING_STEADY: f32 = 2.0;
pub(super) const FLAT_SOLE: f32 = 15.0;
pub(super) const ROLLING_SOLE: f32 = 0.5;
pub(super) const FOOT_HEADING: f32 = 1.0;
pub(super) const SOLE_HEIGHT: f32 = 500.0;
/// A stiffer one would tie a foot to where it was seconds before, and a cut would differ from its take.
pub(super) const SOLE_STEADY: f32 = 4000.0;

/// On each joint's distance from the neutral pose, which settles what nothing else does.
pub(super) const POSTURE: f32 = 0.003;
/// On each joint's own step.
pub(super) const JOINT_STEADY: f32 = 0.03;

/// What keeps two things apart. Lengths are in L.
#[derive(Clone, Copy)]
pub(super) struct Barrier {
    /// On how far it is crossed.
    pub(super) weight: f32,
    /// The usual force against it. Before it is crossed it resists a step by this over the gap, as in an
    /// interior-point method. That adds no pull, and keeps steps from bouncing in and out of it.
    pub(super) force: f32,
    /// The gap from which it does so.
    pub(super) near: f32,
}

pub(super) const FLOOR: Barrier = Barrier { weight: 2000.0, force: 0.3, near: 0.05 };
/// An arm has little leverage, and would jerk at a stiffer one.
pub(super) const FLOOR_UNDER_ARMS: Barrier = Barrier { weight: 200.0, force: 1.0, near: 0.05 };
pub(super) const COLLISION: Barrier = Barrier { weight: 100.0, force: 0.3, near: 0.03 };
/// On how far a joint is past its range, and past its speed.
pub(super) const RANGE: f32 = 200.0;
pub(super) const SPEED: f32 = 50.0;
