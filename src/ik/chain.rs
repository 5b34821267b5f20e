//! Damped least squares for a chain of any length, with weights and joint limits.
//!
//! A solve changes the input pose as little as possible, so smooth motion with a smooth goal stays
//! smooth. A straight chain is singular: start it from a bent pose.

#[cfg(test)]
mod tests;

use nalgebra::Matrix3;

use crate::math::{Quat, Vec3, angle_between, from_axis_angle, slerp};
use crate::motion::{Clip, Poses, Skeleton};

/// In chain lengths. Keeps a small error near a straight pose from causing a large rotation.
const DAMPING: f32 = 0.05;
/// Extra damping for each unit of error and leverage, so that a chain converges on an unreachable
/// goal without oscillating.
const DAMPING_PER_MISS: f32 = 0.5;
/// The soft IK zone, in chain lengths, which keeps a chain from snapping straight.
pub(super) const SOFT_REACH: f32 = 0.04;
/// The soft zone in which a straight chain starts to bend, in chain lengths. The tip lags its goal
/// by up to about a third of this.
const SOFT_BEND: f32 = 0.01;
/// Chain lengths. A miss this small is float32 rounding.
const REACHED: f32 = 1e-5;
/// A reachable goal takes about ten iterations.
const MAX_STEPS: usize = 64;

/// A joint that may turn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Link {
    pub(crate) joint: usize,
    /// Its share in the solve, from 0 (locked) to 1.
    pub(crate) weight: f32,
    pub(crate) limit: Limit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Limit {
    Free,
    /// The local rotation stays within `radians` of `centre`.
    Cone {
        centre: Quat,
        radians: f32,
    },
    /// Rotates about the unit `axis` of its parent's space, by `min` to `max` radians.
    Hinge {
        axis: Vec3,
        min: f32,
        max: f32,
    },
}

/// Rotates `links`, a chain in order, to bring its tip to `goal`. Returns the remaining distance.
///
/// `bones[i]` leads from link `i` to the next or to the tip, in that link's space. `rotations` are
/// a whole pose's local ones. `goal` is relative to the first link, in the axes of its parent.
pub(crate) fn solve(links: &[Link], bones: &[Vec3], rotations: &mut [Quat], goal: Vec3) -> f32 {
    let length: f32 = bones.iter().map(Vec3::norm).sum();
    if !length.is_normal() {
        return goal.norm();
    }
    let mut states = vec![State::default(); links.len()];
    for (link, state) in links.iter().zip(&mut states) {
        state.turn(link, &mut rotations[link.joint], Vec3::zeros());
    }
    let mut tip = place(links, bones, rotations, &mut states);
    let slack = soften_slack(1.0 - tip.norm() / length, 1.0 - goal.norm() / length);
    let aim = goal.try_normalize(f32::MIN_POSITIVE).unwrap_or_default() * (1.0 - slack);
    for _ in 0..MAX_STEPS {
        // In chain lengths, so that the size of the body does not matter.
        let miss = aim - tip / length;
        if miss.norm() <= REACHED {
            break;
        }
        let lever = |state: &State| (tip - state.at) / length;
        let leverage: f32 =
            links.iter().zip(&states).map(|(link, state)| link.weight * lever(state).norm()).sum();
        let damping = DAMPING * DAMPING + DAMPING_PER_MISS * leverage * miss.norm();
        let mut system = Matrix3::identity() * damping;
        for (link, state) in links.iter().zip(&states) {
            system += state.mobility(link, lever(state)) * link.weight;
        }
        let pull = system.try_inverse().map(|inverse| inverse * miss);
        let Some(pull) = pull.filter(|pull| pull.norm().is_finite()) else { break };
        for (link, state) in links.iter().zip(&mut states) {
            let turn = state.parent.inverse() * lever(state).cross(&pull) * link.weight;
            state.turn(link, &mut rotations[link.joint], turn);
        }
        tip = place(links, bones, rotations, &mut states);
    }
    (goal - tip).norm()
}

/// Converts a world path to goals for [`solve`]: relative to `base`, in its parent's axes.
pub(crate) fn local_goals(clip: &Clip, base: usize, path: &[Vec3]) -> Vec<Vec3> {
    let offsets = path.iter().zip(clip.path(base)).map(|(point, base)| point - base);
    offsets
        .enumerate()
        .map(|(frame, at)| clip.parent_rotation(frame, base).inverse() * at)
        .collect()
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

/// Soft IK. Slack is the distance short of full extension, in chain lengths. Returns the slack to
/// solve for, given the current and the wanted one.
///
/// Joint angles vary with the square root of the slack, so they would jump near zero.
pub(super) fn soften_slack(now: f32, wanted: f32) -> f32 {
    let soft = now.clamp(f32::EPSILON, SOFT_REACH);
    if wanted > now {
        wanted - (wanted - now) * libm::expf((now - wanted) / SOFT_BEND)
    } else if wanted < soft {
        soft * libm::expf(wanted / soft - 1.0)
    } else {
        wanted
    }
}

/// A link during a solve, in the space of the goal.
#[derive(Clone, Copy, Default)]
struct State {
    at: Vec3,
    parent: Quat,
    /// Radians that a hinge has turned so far.
    turned: f32,
}

impl State {
    /// This link's term of J Jᵀ, where J is the Jacobian of the tip's position.
    fn mobility(&self, link: &Link, lever: Vec3) -> Matrix3<f32> {
        match link.limit {
            Limit::Hinge { axis, .. } => {
                let path = (self.parent * axis).cross(&lever);
                path * path.transpose()
            }
            _ => Matrix3::identity() * lever.norm_squared() - lever * lever.transpose(),
        }
    }

    /// Applies as much of `turn`, a rotation vector in the parent's space, as the limit allows.
    fn turn(&mut self, link: &Link, rotation: &mut Quat, turn: Vec3) {
        let turn = match link.limit {
            Limit::Hinge { axis, min, max } => {
                let before = self.turned;
                self.turned = (before + turn.dot(&axis)).max(min).min(max);
                axis * (self.turned - before)
            }
            _ => turn,
        };
        if let Some(axis) = turn.try_normalize(f32::MIN_POSITIVE) {
            let by = from_axis_angle(axis, turn.norm());
            *rotation = Quat::new_normalize((by * *rotation).into_inner());
        }
        if let Limit::Cone { centre, radians } = link.limit {
            let angle = angle_between(&centre, rotation);
            if angle > radians {
                *rotation = slerp(rotation, &centre, 1.0 - radians / angle);
            }
        }
    }
}

/// Forward kinematics. Returns the tip.
fn place(links: &[Link], bones: &[Vec3], rotations: &[Quat], states: &mut [State]) -> Vec3 {
    let (mut at, mut parent) = (Vec3::zeros(), Quat::identity());
    for ((link, bone), state) in links.iter().zip(bones).zip(states) {
        (state.at, state.parent) = (at, parent);
        parent *= rotations[link.joint];
        at += parent * bone;
    }
    at
}
