//! Look-at IK for neck and head.

use super::envelope;
use crate::math::{Quat, Vec3, direction, from_axis_angle, make_continuous, slerp};
use crate::motion::{Clip, Role, Side};

/// The share of a turn that the neck makes. The head makes the rest.
const NECK_SHARE: f32 = 0.5;
/// The share of a limit up to which the head follows exactly. From there it slows to a stop.
const EXACT_WITHIN: f32 = 0.8;
/// Radians of yaw, 135 degrees, past which a target is behind and its weight fades out.
const BEHIND: f32 = 0.75 * std::f32::consts::PI;
/// Radians of pitch, 80 and 85 degrees, between which yaw loses its meaning and fades.
const OVERHEAD: [f32; 2] = [1.396, 1.484];
/// The neck moves the head, and so the direction of the target. Each round corrects for that.
const ROUNDS: usize = 4;

/// The joints that turn, and how they lie in the body.
pub(crate) struct Neck {
    /// The parent of the first joint.
    chest: usize,
    /// Each the parent of the next, with the head last.
    pub(crate) joints: Vec<usize>,
    head: usize,
    /// The world rotations of chest and head, times these, have X to the left, Y up and Z ahead.
    axes: [Quat; 2],
}

/// A look-at goal. Slices have an entry for each frame.
pub(crate) struct Look<'a> {
    /// In world space.
    pub(crate) targets: &'a [Vec3],
    /// From 0, which leaves a frame as it is, to 1.
    pub(crate) weights: &'a [f32],
    /// Radians of yaw and pitch from straight ahead of the chest.
    pub(crate) limits: [f32; 2],
    /// In frames.
    pub(crate) fade: usize,
}

impl Neck {
    /// `frames` are each joint's anatomical axes. `None` without a head that hangs from something.
    pub(crate) fn of(clip: &Clip, frames: &[Quat]) -> Option<Self> {
        let (body, skeleton) = (&clip.body, clip.skeleton());
        let head = body.joint(Role::Head)?;
        let chain = body.joint(Role::Neck).and_then(|neck| skeleton.chain(neck, head));
        let mut joints = chain.unwrap_or_else(|| vec![head]);
        // Some rigs hang the arms from the neck.
        let shoulders = Side::BOTH.map(|side| body.joint(Role::Shoulder(side)));
        let carries_arm =
            |joint| shoulders.iter().flatten().any(|&arm| skeleton.chain(joint, arm).is_some());
        joints.retain(|&joint| !carries_arm(joint));
        let chest = skeleton[*joints.first()?].parent?;
        Some(Self { chest, joints, head, axes: [frames[chest], frames[head]] })
    }

    /// For each frame, the radians between where the head faces and its target.
    pub(crate) fn errors(&self, clip: &Clip, targets: &[Vec3]) -> Vec<f32> {
        let error = |(frame, (head, target)): (usize, (Vec3, &Vec3))| {
            let (facing, wanted) = (self.facing(clip, frame), direction(target - head));
            libm::atan2f(facing.cross(&wanted).norm(), facing.dot(&wanted))
        };
        clip.path(self.head).zip(targets).enumerate().map(error).collect()
    }

    pub(crate) fn look(&self, clip: &mut Clip, look: &Look) {
        let seen = |(frame, (head, target)): (usize, (Vec3, &Vec3))| {
            yaw_pitch(self.trunk(clip, frame), target - head)
        };
        let angles = clip.path(self.head).zip(look.targets).enumerate().map(seen);
        let (behind, overhead): (Vec<bool>, Vec<f32>) = angles
            .map(|[yaw, pitch]| (yaw.abs() > BEHIND, 1.0 - envelope::within(pitch.abs(), OVERHEAD)))
            .unzip();
        let lost = envelope::around(&behind, look.fade);
        let overhead = envelope::of_weights(&overhead, look.fade);
        let turned = |frame: usize| {
            let weight = look.weights[frame] * (1.0 - lost[frame]);
            (weight > 0.0).then(|| self.turned(clip, frame, look, weight, 1.0 - overhead[frame]))
        };
        let necks: Vec<_> = (0..clip.frames()).map(turned).collect();
        let joints = clip.skeleton().len();
        let rotations = &mut clip.poses_mut().rotations;
        for (pose, neck) in rotations.chunks_exact_mut(joints).zip(necks) {
            for (&joint, rotation) in self.joints.iter().zip(neck.unwrap_or_default()) {
                pose[joint] = rotation;
            }
        }
        make_continuous(rotations, joints);
    }

    /// The new local rotations of `self.joints`. The head keeps its roll.
    fn turned(
        &self,
        clip: &Clip,
        frame: usize,
        look: &Look,
        weight: f32,
        yaw_share: f32,
    ) -> Vec<Quat> {
        let (trunk, at) = (self.trunk(clip, frame), clip.positions_at(frame));
        let now = yaw_pitch(trunk, self.facing(clip, frame));
        let pointing = |[yaw, pitch]: [f32; 2]| {
            trunk * from_axis_angle(Vec3::y(), yaw) * from_axis_angle(Vec3::x(), -pitch)
        };
        let (mut head, mut turns) = (at[self.head], Vec::new());
        for _ in 0..ROUNDS {
            let [yaw, pitch] = yaw_pitch(trunk, look.targets[frame] - head);
            let yaw = soft_clamp(yaw, look.limits[0]) * yaw_share;
            let wanted = [yaw, soft_clamp(pitch, look.limits[1])];
            let then = [0, 1].map(|i| now[i] + (wanted[i] - now[i]) * weight);
            turns = self.shares(pointing(then) * pointing(now).inverse());
            let bones = self.joints.windows(2).map(|pair| at[pair[1]] - at[pair[0]]);
            head =
                turns.iter().zip(bones).fold(at[self.joints[0]], |at, (by, bone)| at + by * bone);
        }
        let mut parent = clip.world_rotation(frame, self.chest);
        let local = |(&joint, turn): (&usize, Quat)| {
            let world = turn * clip.world_rotation(frame, joint);
            let above = std::mem::replace(&mut parent, world);
            Quat::new_normalize((above.inverse() * world).into_inner())
        };
        self.joints.iter().zip(turns).map(local).collect()
    }

    /// Each joint's part of the head's world rotation `turn`, cumulative from the base of the neck.
    fn shares(&self, turn: Quat) -> Vec<Quat> {
        let necks = self.joints.len() - 1;
        let part = |n| slerp(&Quat::identity(), &turn, NECK_SHARE * n as f32 / necks as f32);
        (1..=necks).map(part).chain([turn]).collect()
    }

    fn trunk(&self, clip: &Clip, frame: usize) -> Quat {
        clip.world_rotation(frame, self.chest) * self.axes[0]
    }

    fn facing(&self, clip: &Clip, frame: usize) -> Vec3 {
        clip.world_rotation(frame, self.head) * self.axes[1] * Vec3::z()
    }
}

/// Yaw (left) and pitch (up) of a world direction in the frame `axes`, in radians.
fn yaw_pitch(axes: Quat, way: Vec3) -> [f32; 2] {
    let way = axes.inverse() * way;
    [libm::atan2f(way.x, way.z), libm::atan2f(way.y, libm::hypotf(way.x, way.z))]
}

/// The identity up to near `limit`, then a parabola that levels off at it.
fn soft_clamp(angle: f32, limit: f32) -> f32 {
    let (exact, room) = (EXACT_WITHIN * limit, (1.0 - EXACT_WITHIN) * limit);
    let excess = (angle.abs() - exact).min(2.0 * room);
    let size = if excess > 0.0 { exact + excess - excess * excess / (4.0 * room) } else { exact };
    size.min(angle.abs()).copysign(angle)
}
