//! An arm as a chain: a free shoulder, and an elbow that is a hinge.

use super::{bones, seen_from};
use crate::ik::chain::{self, Limit, Link, SOFT_REACH, eased};
use crate::math::{Quat, Vec3};
use crate::motion::{Clip, Role, Side};
use crate::retarget::axes::{about, direction};
use crate::retarget::{Rig, drive};

/// Radians: 155 degrees, where the forearm meets the upper arm.
const MOST_BEND: f32 = 2.7;
/// The share of its bend by which the solver may still turn the elbow. Near straight, where either
/// way would shorten the arm, that is nothing.
const PLAY: f32 = 0.5;

pub(super) struct Arm {
    shoulder: usize,
    elbow: usize,
    pub(super) wrist: usize,
    /// The elbow's axis, in the shoulder's space.
    hinge: Vec3,
    /// From the shoulder to the wrist's parent. Twist joints among them have no weight.
    links: Vec<Link>,
}

/// How the elbow is to turn in one frame.
struct Fold {
    /// Its axis in its parent's space, and the radians to turn about it.
    axis: Vec3,
    turn: f32,
    /// Radians from straight, after the turn.
    bend: f32,
    /// From shoulder to wrist.
    distance: f32,
}

impl Arm {
    /// `None` unless shoulder, elbow and wrist hang from one another.
    pub(super) fn of(clip: &Clip, rig: &Rig, side: Side) -> Option<Self> {
        let [shoulder, elbow, wrist] =
            [Role::Shoulder, Role::Elbow, Role::Wrist].map(|role| clip.body.joint(role(side)));
        let (shoulder, elbow, wrist) = (shoulder?, elbow?, wrist?);
        let joints = drive::chain(clip.skeleton(), shoulder, clip.skeleton()[wrist].parent?)?;
        let joints = Some(joints).filter(|joints| joints[1..].contains(&elbow))?;
        let weight = |joint| f32::from(joint == shoulder || joint == elbow);
        let link = |joint| Link { joint, weight: weight(joint), limit: Limit::Free };
        let links = joints.into_iter().map(link).collect();
        let seen = |frame| {
            let at = clip.positions_at(frame);
            let axis = (at[elbow] - at[shoulder]).cross(&(at[wrist] - at[elbow]));
            clip.world_rotation(frame, shoulder).inverse() * axis
        };
        let usual = || (0..clip.frames()).map(seen).sum::<Vec3>().try_normalize(f32::MIN_POSITIVE);
        // Without an axis the elbow stays as it is.
        let hinge = rig.hinge(Role::Shoulder(side)).or_else(usual).unwrap_or_default();
        Some(Self { shoulder, elbow, wrist, hinge, links })
    }

    /// The part of the way from the shoulder to `goal` that the arm cannot cover with ease.
    pub(super) fn excess(&self, at: &[Vec3], goal: Vec3) -> Vec3 {
        let [shoulder, elbow, wrist] = [self.shoulder, self.elbow, self.wrist].map(|j| at[j]);
        let length = (elbow - shoulder).norm() + (wrist - elbow).norm();
        let reach = (length * (1.0 - SOFT_REACH)).max((wrist - shoulder).norm());
        let way = goal - shoulder;
        if way.norm() > reach { way * (1.0 - reach / way.norm()) } else { Vec3::zeros() }
    }

    /// Brings the wrist to a goal in each frame. The hand keeps its world rotation.
    pub(super) fn reach(&self, clip: &mut Clip, goals: &[Vec3]) {
        let goals = seen_from(clip, self.shoulder, goals);
        let folds =
            goals.iter().enumerate().map(|(frame, goal)| self.fold(clip, frame, goal.norm()));
        let folds: Vec<Fold> = folds.collect();
        let skeleton = clip.skeleton().clone();
        let poses = clip.poses_mut();
        let mut links = self.links.clone();
        let elbow = links.partition_point(|link| link.joint < self.elbow);
        let forearm = |pose: &[Quat]| {
            self.links.iter().fold(Quat::identity(), |above, link| above * pose[link.joint])
        };
        for (frame, (goal, fold)) in goals.iter().zip(folds).enumerate() {
            let bones = bones(&skeleton, poses, frame, &links, self.wrist);
            let pose = &mut poses.rotations[frame * skeleton.len()..][..skeleton.len()];
            let hand = forearm(pose) * pose[self.wrist];
            pose[self.elbow] = about(fold.axis, fold.turn) * pose[self.elbow];
            let play = PLAY * fold.bend.max(0.0);
            let most = play.min(MOST_BEND - fold.bend).max(0.0);
            links[elbow].limit = Limit::Hinge { axis: fold.axis, least: -play, most };
            let goal = direction(*goal) * fold.distance;
            chain::solve(&links, &bones, pose, goal);
            pose[self.wrist] = Quat::new_normalize((forearm(pose).inverse() * hand).into_inner());
        }
    }

    /// The solver's start, by the law of cosines: from a straight arm it would find no way to bend.
    fn fold(&self, clip: &Clip, frame: usize, wanted: f32) -> Fold {
        let at = clip.positions_at(frame);
        let (upper, lower) = (at[self.elbow] - at[self.shoulder], at[self.wrist] - at[self.elbow]);
        let axis = clip.world_rotation(frame, self.shoulder) * self.hinge;
        let (a, b, now) = (axis.cross(&upper), axis.cross(&lower), (upper + lower).norm());
        // The squared distance from shoulder to wrist is `fixed + swing * cos(bend)`.
        let (fixed, swing) = (now * now - 2.0 * a.dot(&b), 2.0 * a.norm() * b.norm());
        if !swing.is_normal() {
            return Fold { axis: Vec3::zeros(), turn: 0.0, bend: 0.0, distance: now };
        }
        let length = (fixed + swing).sqrt();
        let distance = length * (1.0 - eased(1.0 - now / length, 1.0 - wanted / length));
        let before = libm::atan2f(axis.dot(&a.cross(&b)), a.dot(&b));
        let after = libm::acosf(((distance * distance - fixed) / swing).clamp(-1.0, 1.0));
        let turn = after.min(MOST_BEND.max(before.abs())) - before.abs();
        let parent = clip.skeleton()[self.elbow].parent.unwrap_or(self.shoulder);
        let axis = clip.world_rotation(frame, parent).inverse() * axis;
        Fold { axis, turn, bend: before + turn, distance }
    }
}
