//! Damped least squares for a chain of any length, with weights and joint limits.
//!
//! A solve changes the pose that it is given as little as it can, so a smooth motion with a smooth
//! goal stays smooth. Only a straight chain has no side to fold to: start it from a bent pose.

#[cfg(test)]
mod tests;

use nalgebra::Matrix3;

use crate::math::{Quat, Vec3, angle_between, from_wxyz, slerp};

/// Chain lengths. Near a straight pose it keeps a small miss from causing a large turn.
const DAMPING: f32 = 0.05;
/// Damping that is added for each unit of miss and of leverage, so that a chain settles on a goal
/// out of reach instead of swinging about it.
const DAMPING_PER_MISS: f32 = 0.5;
/// Chain lengths short of straight at which a chain starts to slow down, so that it never snaps.
pub(crate) const SOFT_REACH: f32 = 0.04;
/// Chain lengths over which a straight chain eases into bending. It costs a third of that in reach.
const SOFT_BEND: f32 = 0.01;
/// Chain lengths. A miss this small is float32 rounding.
const REACHED: f32 = 1e-5;
/// A goal within reach takes about ten.
const MOST_STEPS: usize = 64;

/// A joint that may turn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Link {
    pub(crate) joint: usize,
    /// How readily it turns, from 0 (never) to 1.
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
    /// It turns only about a unit `axis` of its parent's space, by `least` to `most` radians from
    /// the pose that it starts in.
    Hinge {
        axis: Vec3,
        least: f32,
        most: f32,
    },
}

/// Turns `links`, each the parent of the next, to bring the chain's tip to `goal`, and returns the
/// distance that is left.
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
    let slack = eased(1.0 - tip.norm() / length, 1.0 - goal.norm() / length);
    let aim = goal.try_normalize(f32::MIN_POSITIVE).unwrap_or_default() * (1.0 - slack);
    for _ in 0..MOST_STEPS {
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

/// The slack to give a chain that has `now` and is asked for `wanted`, in its lengths from straight.
///
/// Angles go with the square root of the slack, so they would jump at none.
pub(crate) fn eased(now: f32, wanted: f32) -> f32 {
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
    /// How the tip moves under a pull on it, through this link alone: the link's part of J Jᵀ.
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
            Limit::Hinge { axis, least, most } => {
                let before = self.turned;
                self.turned = (before + turn.dot(&axis)).max(least).min(most);
                axis * (self.turned - before)
            }
            _ => turn,
        };
        if let Some(axis) = turn.try_normalize(f32::MIN_POSITIVE) {
            let (sin, cos) = libm::sincosf(0.5 * turn.norm());
            let by = from_wxyz([cos, axis.x * sin, axis.y * sin, axis.z * sin]);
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
