//! The frames of a foot and its toes: the vertical while it stands flat, and where it points.

use super::pose::{Pose, sum_in, tip};
use super::reference::NeutralStance;
use crate::math::stats::quantile;
use crate::math::{Quat, Vec3, aligning, direction, within_degrees};
use crate::motion::{Clip, Reference, Role, Side};
use crate::rig::axes::{LimbAxes, mean};

/// Leg lengths per second. An ankle that moves faster is swinging, or rolling off the heel.
const STILL: f32 = 0.3;
/// Degrees from the vertical within which a shin can stand on a flat foot.
const SHIN_UPRIGHT: f32 = 30.0;
/// This quantile of a still ankle's heights is that of a flat foot; higher ones are on tiptoe.
const FLAT_QUANTILE: f32 = 0.25;
/// Leg lengths from that height within which the foot is flat: about 5 degrees of pitch.
const FLAT_BAND: f32 = 0.015;
/// With fewer flat frames than this, the reference pose is the better estimate.
const ENOUGH_FRAMES: usize = 3;
/// A foot's bone gives no heading if the sine of its angle from the vertical is under this.
const STEEP_BONE: f32 = 0.3;

pub(super) fn calibrate(clip: &Clip, sample: &[Pose], stance: &NeutralStance, frames: &mut [Quat]) {
    let feet = Side::BOTH.map(|side| FootAxes::of(clip, side, sample, stance));
    for (foot, other) in feet.iter().zip(feet.iter().rev()) {
        // Feet are built alike, and a reference pose seldom has the pitch of a planted foot.
        let up =
            if other.seen_flat && !foot.seen_flat { foot.pitched_like(other) } else { foot.up };
        foot.set_frames(up, frames);
    }
}

struct FootAxes<'a, 'b> {
    ankle: usize,
    toe: Option<usize>,
    /// Whether the clip shows the foot flat. If not, `flat` holds the reference poses.
    seen_flat: bool,
    flat: Vec<&'a Pose<'b>>,
    /// The vertical and the direction of the toes, in the ankle's space.
    up: Vec3,
    bone: Vec3,
}

impl<'a, 'b> FootAxes<'a, 'b> {
    fn of(clip: &Clip, side: Side, sample: &'a [Pose<'b>], stance: &'a NeutralStance<'b>) -> Self {
        let (ankle, toe) = (clip.body.roles[&Role::Ankle(side)], clip.body.joint(Role::Toe(side)));
        let mut flat = standing_flat(clip, side, sample, STILL);
        if flat.len() < ENOUGH_FRAMES && stance.reference == Reference::Statistics {
            // On a treadmill no foot is still.
            flat = standing_flat(clip, side, sample, f32::INFINITY);
        }
        let seen_flat = flat.len() >= ENOUGH_FRAMES;
        let up = if seen_flat {
            direction(sum_in(ankle, flat.iter().copied(), |_| Vec3::y()))
        } else {
            flat = stance.poses.iter().collect();
            direction(sum_in(ankle, &stance.poses, |pose| pose.up()))
        };
        let bone = toe.map_or(tip(clip, ankle), |toe| {
            let bone = |pose: &Pose| pose.positions[toe] - pose.positions[ankle];
            direction(sum_in(ankle, flat.iter().copied(), bone))
        });
        Self { ankle, toe, seen_flat, flat, up, bone }
    }

    /// The vertical that makes the same angle with this foot's bone as `other`'s does with its own.
    fn pitched_like(&self, other: &Self) -> Vec3 {
        let (across, sine) = (self.bone.cross(&self.up), other.bone.cross(&other.up).norm());
        if across.norm().min(sine) <= STEEP_BONE {
            return self.up;
        }
        self.bone * other.bone.dot(&other.up) + direction(across.cross(&self.bone)) * sine
    }

    fn set_frames(&self, up: Vec3, frames: &mut [Quat]) {
        let (ankle, flat) = (self.ankle, self.flat.iter().copied());
        let ahead = if self.bone.cross(&up).norm() > STEEP_BONE {
            self.bone
        } else {
            sum_in(ankle, flat.clone(), |pose| pose.ahead())
        };
        frames[ankle] = aligning([Vec3::y(), Vec3::z()], [up, ahead]).unwrap_or(frames[ankle]);
        if let Some(toe) = self.toe {
            let foot = |pose: &Pose| pose.local(toe, &(pose.rotations[ankle] * frames[ankle]));
            frames[toe] = mean(flat.map(foot)).unwrap_or(frames[toe]);
        }
    }
}

/// The poses in which the ankle is low, under the knee, and slower than `speed` leg lengths a second.
fn standing_flat<'a, 'b>(
    clip: &Clip,
    side: Side,
    sample: &'a [Pose<'b>],
    speed: f32,
) -> Vec<&'a Pose<'b>> {
    let (ankle, leg) = (clip.body.roles[&Role::Ankle(side)], clip.body.leg_length);
    let stands = |pose: &&Pose| {
        let next = pose.frame.map(|frame| frame + 1).filter(|&next| next < clip.frames());
        next.is_some_and(|next| {
            let step = (clip.positions_at(next)[ankle] - pose.positions[ankle]).norm();
            step * (clip.fps() as f32) < speed * leg
                && within_degrees(pose.bones(&LimbAxes::leg(side))[1], -Vec3::y(), SHIN_UPRIGHT)
        })
    };
    let mut standing: Vec<&Pose> = sample.iter().filter(stands).collect();
    let mut heights: Vec<f32> = standing.iter().map(|pose| pose.positions[ankle].y).collect();
    let flat = quantile(&mut heights, FLAT_QUANTILE).unwrap_or_default();
    standing.retain(|pose| (pose.positions[ankle].y - flat).abs() < FLAT_BAND * leg);
    standing
}
