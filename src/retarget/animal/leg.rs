//! IK for an animal's leg of two or three long bones.
//!
//! One number folds or straightens the knee and the hock together, so the leg keeps its zigzag and
//! no joint flips. The whole leg then swings to the goal, and the toes keep their world rotation.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use super::Animal;
use super::poser::{Pose, off_floor};
use crate::ik::{TwoBone, soften};
use crate::math::{Quat, Vec3, direction, from_axis_angle, normalized, rotation_between};
use crate::motion::{ContactPoint, Girdle, LegJoint, Role, Side};

/// The soft IK zone, as a share of the leg's reach. It is wider than a person's, since few animals
/// ever straighten a leg.
pub(super) const SOFT_REACH: f32 = 0.02;
/// Radians. IK folds no knee, elbow or hock further than this.
const MAX_FLEXION: f32 = 2.9;
/// The sine of a bend in the stance that shows a rig whose knee or elbow goes the unusual way.
const CLEAR_BEND: f32 = 0.2;
/// Halvings of the fold's range. With the interpolation after them, the span is good to 1e-4 L.
const HALVINGS: usize = 6;

pub(super) struct Leg {
    /// In the order of [`Girdle::legs`].
    pub(super) index: usize,
    upper: usize,
    middle: usize,
    /// The wrist or hock, if a bone follows it.
    lower: Option<usize>,
    /// The first joint that keeps its world rotation.
    ankle: Option<usize>,
    paw: ContactPoint,
    /// The body's left, in the space of `upper`.
    hinge: Vec3,
    /// The way about the hinge in which the middle and the lower joint flex.
    signs: [f32; 2],
    girdle: Girdle,
}

impl Animal<'_> {
    fn leg_joint(&self, leg: usize, part: LegJoint) -> Option<usize> {
        self.clip.body.joint(Role::Leg(Girdle::BOTH[leg / 2], Side::BOTH[leg % 2], part))
    }

    /// The joint at the end of a leg's long bones; `None` if they end at an End Site.
    pub(super) fn ankle(&self, leg: usize) -> Option<usize> {
        let paw = &self.legs.paws[leg];
        let lower = self.leg_joint(leg, LegJoint::Lower);
        let below = lower.and_then(|lower| self.clip.skeleton().chain(lower, paw.joint));
        let next = below.and_then(|chain| chain.get(1).copied());
        next.or((paw.offset == Vec3::zeros()).then_some(paw.joint))
    }

    /// Metres along the bones from [`Self::ankle`] to the paw's point.
    pub(super) fn toe_length(&self, leg: usize) -> f32 {
        let paw = &self.legs.paws[leg];
        let chain = self.ankle(leg).and_then(|ankle| self.clip.skeleton().chain(ankle, paw.joint));
        chain.map_or(0.0, |chain| {
            let bones = chain.windows(2).map(|ends| (self.at[ends[1]] - self.at[ends[0]]).norm());
            bones.sum::<f32>() + paw.offset.norm()
        })
    }
}

impl Leg {
    /// `None` unless the roles form a chain, of which no joint is `held`.
    pub(super) fn of(animal: &Animal, index: usize, held: &[usize]) -> Option<Self> {
        let (girdle, skeleton) = (Girdle::BOTH[index / 2], animal.clip.skeleton());
        let joints: Vec<_> =
            girdle.joints(Side::BOTH[index % 2], &animal.clip.body.roles).collect();
        let is_chain = joints.windows(2).all(|ends| skeleton.chain(ends[0], ends[1]).is_some());
        let (upper, middle, ankle) = (joints[0], joints[1], animal.ankle(index));
        let lower = animal.leg_joint(index, LegJoint::Lower).filter(|&lower| Some(lower) != ankle);
        let is_held = [upper, middle].into_iter().chain(lower).any(|joint| held.contains(&joint));

        let end = lower.or(ankle).map_or(animal.paw(index), |joint| animal.at[joint]);
        let thigh = direction(animal.at[middle] - animal.at[upper]);
        let bend = thigh.cross(&direction(end - animal.at[middle])).x;
        let usual = girdle.flexion_sign();
        let sign =
            if animal.stance.stands() && usual * bend < -CLEAR_BEND { -usual } else { usual };
        (is_chain && !is_held && ankle != Some(middle)).then(|| Self {
            index,
            upper,
            middle,
            lower,
            ankle,
            paw: animal.legs.paws[index].clone(),
            hinge: animal.stance.rotations[upper].inverse() * Vec3::x(),
            signs: [sign, -sign],
            girdle,
        })
    }

    pub(super) fn has_hock(&self) -> bool {
        self.girdle == Girdle::Hind && self.lower.is_some()
    }

    /// The centre and radius of the ball that the paw cannot enter, however the leg folds.
    pub(super) fn dead_zone(&self, pose: &Pose) -> (Vec3, f32) {
        let (bones, hinge, origin) = self.in_pose(pose);
        (origin, Fold::of(self, bones, hinge).span(1.0))
    }

    /// The long bones and the hinge in the world, and where the paw would be if they had no length.
    fn in_pose(&self, pose: &Pose) -> ([Vec3; 3], Vec3, Vec3) {
        let at = &pose.at;
        let paw = at[self.paw.joint] + pose.world[self.paw.joint] * self.paw.offset;
        let end = self.ankle.map_or(paw, |ankle| at[ankle]);
        let lower = self.lower.map_or(end, |lower| at[lower]);
        let bones = [at[self.middle] - at[self.upper], lower - at[self.middle], end - lower];
        (bones, pose.world[self.upper] * self.hinge, at[self.upper] + paw - end)
    }

    /// Changes the `local` rotations of `pose` to bring the paw to `goal`. Returns the metres left.
    pub(super) fn reach(&self, pose: &Pose, goal: Vec3, local: &mut [Quat]) -> f32 {
        let (bones, hinge, origin) = self.in_pose(pose);
        let line = goal - origin;
        let flexing = Fold::of(self, bones, hinge).flexing_for(line.norm());
        let [first, second] = [0, 1].map(|i| from_axis_angle(hinge, self.signs[i] * flexing[i]));
        let tip = bones[0] + first * (bones[1] + second * bones[2]);
        let swing = rotation_between(tip, line);
        let mut turns = [swing, swing * first, swing * first * second];
        if self.has_hock() {
            self.lift_hock(bones, hinge, pose.floor - pose.at[self.upper].y, &mut turns);
        }
        let [upper, middle, lower] = turns;
        let steps = [
            (Some(self.upper), upper),
            (Some(self.middle), upper.inverse() * middle),
            (self.lower, middle.inverse() * lower),
            (self.ankle, lower.inverse()),
        ];
        for (joint, by) in steps.into_iter().filter_map(|(joint, by)| Some((joint?, by))) {
            let world = pose.world[joint];
            local[joint] = normalized((local[joint] * world.inverse() * by * world).coords);
        }
        (upper * bones[0] + middle * bones[1] + lower * bones[2] - line).norm()
    }

    /// Changes the `turns` of the bones so that a hock below `floor`, a height from the hip, lies on
    /// it, as when sitting. The paw stays where it is.
    fn lift_hock(&self, bones: [Vec3; 3], hinge: Vec3, floor: f32, turns: &mut [Quat; 3]) {
        let [thigh, shin, foot] = [0, 1, 2].map(|i| turns[i] * bones[i]);
        let (hock, end) = (thigh + shin, thigh + shin + foot);
        let floor = floor.min(end.y);
        if hock.y >= floor {
            return;
        }
        let goal = end - off_floor(-foot, floor - end.y, Vec3::zeros()) * foot;
        let hinge = self.signs[0] * (turns[0] * hinge);
        let limb = TwoBone { root: Vec3::zeros(), middle: thigh, tip: hock, hinge };
        let solved = limb.aim(limb.bend_for(goal.norm()), goal);
        turns[0] = solved.swing * turns[0];
        turns[1] = solved.swing * solved.bend * turns[1];
        turns[2] = rotation_between(foot, end - solved.tip) * turns[2];
    }
}

/// A leg's bones in the plane of its hinge, as they go from straight at a fold of -1, through the
/// pose as it is at 0, to fully folded at 1. Pairs are the middle joint's radians, then the lower's.
struct Fold {
    lengths: [f32; 3],
    /// Metres along the hinge from top to end, which no fold changes.
    sideways: f32,
    now: [f32; 2],
    /// As `now`, but not past straight or past shut.
    start: [f32; 2],
    folded: [f32; 2],
}

impl Fold {
    fn of(leg: &Leg, bones: [Vec3; 3], hinge: Vec3) -> Self {
        let flat = bones.map(|bone| bone - hinge * bone.dot(&hinge));
        let flexion = |i: usize| {
            let (a, b) = (flat[i], flat[i + 1]);
            let angle = leg.signs[i] * libm::atan2f(hinge.dot(&a.cross(&b)), a.dot(&b));
            if angle < -FRAC_PI_2 { angle + TAU } else { angle }
        };
        let now = [flexion(0), leg.lower.map_or(0.0, |_| flexion(1))];
        let start = [now[0].clamp(0.0, PI), now[1].min(PI)];
        // A hock folds under load, and a wrist does not.
        let lower = if leg.has_hock() { start[1].max(MAX_FLEXION) } else { start[1] };
        Self {
            lengths: flat.map(|bone| bone.norm()),
            sideways: bones.iter().sum::<Vec3>().dot(&hinge),
            now,
            start,
            folded: [start[0].max(MAX_FLEXION), lower],
        }
    }

    fn flexions(&self, fold: f32) -> [f32; 2] {
        let Self { start, folded, .. } = self;
        [0, 1].map(|i| start[i] + fold * if fold < 0.0 { start[i] } else { folded[i] - start[i] })
    }

    fn span(&self, fold: f32) -> f32 {
        let [(sin_a, cos_a), (sin_b, cos_b)] = self.flexions(fold).map(libm::sincosf);
        let [upper, middle, lower] = self.lengths;
        // In the axes of the middle bone, from which the other two turn the same way.
        let (along, across) =
            (upper * cos_a + middle + lower * cos_b, upper * sin_a + lower * sin_b);
        Vec3::new(along, across, self.sideways).norm()
    }

    /// The further flexion that gives the leg this span, softened near full extension.
    fn flexing_for(&self, distance: f32) -> [f32; 2] {
        let [straight, current] = [-1.0, 0.0].map(|fold| (fold, self.span(fold)));
        let wanted = soften(distance, current.1, straight.1, SOFT_REACH);
        let (mut long, mut short) =
            if wanted > current.1 { (straight, current) } else { (current, (1.0, self.span(1.0))) };
        for _ in 0..HALVINGS {
            let fold = 0.5 * (long.0 + short.0);
            let half = (fold, self.span(fold));
            *(if half.1 > wanted { &mut long } else { &mut short }) = half;
        }
        let share = (long.1 - wanted) / (long.1 - short.1).max(f32::MIN_POSITIVE);
        let solved = self.flexions(long.0 + share.clamp(0.0, 1.0) * (short.0 - long.0));
        [solved[0] - self.now[0], solved[1] - self.now[1]]
    }
}
