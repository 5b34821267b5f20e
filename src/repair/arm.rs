//! An arm as a chain: a free shoulder, and an elbow that is a hinge.

use crate::ik::chain::{self, Limit, Link, SOFT_REACH, eased};
use crate::math::{Quat, Vec3, about, direction};
use crate::motion::{Clip, Poses, Role, Side, Skeleton};

/// Radians: 155 degrees, where the forearm meets the upper arm.
const MOST_BEND: f32 = 2.7;
/// The share of its bend by which the solver may still turn the elbow. Near straight, where either
/// way would shorten the arm, that is nothing.
const PLAY: f32 = 0.5;

pub(crate) struct Arm {
    pub(crate) shoulder: usize,
    pub(crate) elbow: usize,
    pub(crate) wrist: usize,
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
    /// `None` unless shoulder, elbow and wrist hang from one another. Without a `hinge`, the axis is
    /// the one that the clip shows.
    pub(crate) fn of(clip: &Clip, side: Side, hinge: Option<Vec3>) -> Option<Self> {
        let [shoulder, elbow, wrist] =
            [Role::Shoulder, Role::Elbow, Role::Wrist].map(|role| clip.body.joint(role(side)));
        let (shoulder, elbow, wrist) = (shoulder?, elbow?, wrist?);
        let joints = clip.skeleton().chain(shoulder, clip.skeleton()[wrist].parent?)?;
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
        let hinge = hinge.or_else(usual).unwrap_or_default();
        Some(Self { shoulder, elbow, wrist, hinge, links })
    }

    /// Upper arm plus forearm, in a pose with the world positions `at`.
    pub(crate) fn length(&self, at: &[Vec3]) -> f32 {
        (at[self.elbow] - at[self.shoulder]).norm() + (at[self.wrist] - at[self.elbow]).norm()
    }

    /// The part of the way from the shoulder to `goal` that the arm cannot cover with ease.
    pub(crate) fn excess(&self, at: &[Vec3], goal: Vec3) -> Vec3 {
        let (shoulder, wrist) = (at[self.shoulder], at[self.wrist]);
        let reach = (self.length(at) * (1.0 - SOFT_REACH)).max((wrist - shoulder).norm());
        let way = goal - shoulder;
        if way.norm() > reach { way * (1.0 - reach / way.norm()) } else { Vec3::zeros() }
    }

    /// Brings the wrist to a goal in each frame. The hand keeps its world rotation.
    pub(crate) fn reach(&self, clip: &mut Clip, goals: &[Vec3]) {
        self.reach_firmly(clip, goals, |_| Some(1.0));
    }

    /// Like [`Self::reach`], with the zones in which the elbow eases made `firmness(frame)` times
    /// narrower: nearer the goal, and more abrupt. A frame with `None` is left as it is.
    pub(crate) fn reach_firmly(
        &self,
        clip: &mut Clip,
        goals: &[Vec3],
        firmness: impl Fn(usize) -> Option<f32>,
    ) {
        let goals = seen_from(clip, self.shoulder, goals);
        let fold =
            |frame: usize| Some(self.fold(clip, frame, goals[frame].norm(), firmness(frame)?));
        let folds: Vec<Option<Fold>> = (0..goals.len()).map(fold).collect();
        let skeleton = clip.skeleton().clone();
        let poses = clip.poses_mut();
        let mut links = self.links.clone();
        let elbow = links.partition_point(|link| link.joint < self.elbow);
        let forearm = |pose: &[Quat]| {
            self.links.iter().fold(Quat::identity(), |above, link| above * pose[link.joint])
        };
        for (frame, (goal, fold)) in goals.iter().zip(folds).enumerate() {
            let Some(fold) = fold else { continue };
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
    fn fold(&self, clip: &Clip, frame: usize, wanted: f32, firmness: f32) -> Fold {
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
        let slack = |span: f32| firmness * (1.0 - span / length);
        let distance = length * (1.0 - eased(slack(now), slack(wanted)) / firmness);
        let before = libm::atan2f(axis.dot(&a.cross(&b)), a.dot(&b));
        let after = libm::acosf(((distance * distance - fixed) / swing).clamp(-1.0, 1.0));
        let turn = after.min(MOST_BEND.max(before.abs())) - before.abs();
        let parent = clip.skeleton()[self.elbow].parent.unwrap_or(self.shoulder);
        let axis = clip.world_rotation(frame, parent).inverse() * axis;
        Fold { axis, turn, bend: before + turn, distance }
    }
}

/// A world path as the solver takes it: from `base`, in the axes of its parent.
pub(crate) fn seen_from(clip: &Clip, base: usize, path: &[Vec3]) -> Vec<Vec3> {
    let parent = clip.skeleton()[base].parent;
    let seen = |(frame, (point, from)): (usize, (&Vec3, Vec3))| {
        let axes = parent.map_or(Quat::identity(), |parent| clip.world_rotation(frame, parent));
        axes.inverse() * (point - from)
    };
    path.iter().zip(clip.path(base)).enumerate().map(seen).collect()
}

/// From each link to the next, and from the last to `tip`.
pub(crate) fn bones(
    skeleton: &Skeleton,
    poses: &Poses,
    frame: usize,
    links: &[Link],
    tip: usize,
) -> Vec<Vec3> {
    let ends = links[1..].iter().map(|link| link.joint).chain([tip]);
    ends.map(|joint| poses.translation(skeleton, frame, joint)).collect()
}
