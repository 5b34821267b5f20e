//! Rotations from positions alone: each joint is turned so that its bones point at its children.

mod person;

pub(crate) use person::fit_positions;

use crate::math::{Quat, SixD, Vec3, from_six_d, rotation_between, slerp, to_wxyz};
use crate::motion::Skeleton;

/// The cosine of the swing from rest (120°) past which zero twist becomes unstable; at 180° it is
/// undefined. Beyond this the previous frame's twist is blended in.
const STABLE_SWING: f32 = -0.5;
/// The sine of the angle under which two bones are collinear, and do not determine the twist.
const COLLINEAR: f32 = 0.1;

/// The children that determine a joint's rotation.
enum Aim {
    /// It has no bone, and keeps its rest rotation.
    Nothing,
    /// One child.
    Swing(usize),
    /// The line between two children, and a third bone (or one of the two) that is off that line.
    Frame([usize; 3]),
}

/// World rotations as `wxyz`, frame-major as `positions` are. NaN where a position is missing.
pub(crate) fn rotations_from_positions(skeleton: &Skeleton, positions: &[Vec3]) -> Vec<[f32; 4]> {
    let aims: Vec<_> = (0..skeleton.len()).map(|joint| Aim::of(skeleton, joint)).collect();
    let mut local: Vec<Option<Quat>> = vec![None; skeleton.len()];
    let mut world = vec![Quat::identity(); skeleton.len()];
    let mut rotations = Vec::with_capacity(positions.len());
    for at in positions.chunks_exact(skeleton.len()) {
        for (index, joint) in skeleton.iter().enumerate() {
            let parent = joint.parent.map_or(Quat::identity(), |parent| world[parent]);
            let rest = parent * joint.rest_rotation;
            let before = local[index].map(|local| parent * local);
            let found = match aims[index] {
                Aim::Nothing => Some(rest),
                Aim::Swing(child) => {
                    swing(skeleton[child].offset, at[child] - at[index], rest, before)
                }
                Aim::Frame(children) => frame(children.map(|child| at[child] - at[index]))
                    .zip(frame(children.map(|child| skeleton[child].offset)))
                    .map(|(posed, resting)| posed * resting.inverse()),
            };
            world[index] = Quat::new_normalize(*found.or(before).unwrap_or(rest));
            local[index] = Some(parent.inverse() * world[index]);
            rotations.push(found.map_or([f32::NAN; 4], |_| to_wxyz(&world[index])));
        }
    }
    rotations
}

impl Aim {
    fn of(skeleton: &Skeleton, joint: usize) -> Self {
        let bone = |child: usize| skeleton[child].offset;
        let children: Vec<_> = skeleton.children(joint).collect();
        let Some(longest) = largest(children.iter().copied(), |child| bone(child).norm()) else {
            return Self::Nothing;
        };
        let pairs = children.iter().flat_map(|&a| children.iter().map(move |&b| (a, b)));
        let framed = largest(pairs, |(a, b)| (bone(a) - bone(b)).norm()).and_then(|(a, b)| {
            let off_line =
                |child: usize| bone(child).cross(&(bone(a) - bone(b)).normalize()).norm();
            let third = largest(children.iter().copied(), off_line)?;
            (off_line(third) > COLLINEAR * bone(longest).norm()).then_some([a, b, third])
        });
        framed.map_or(Self::Swing(longest), Self::Frame)
    }
}

/// The item with the largest `size`, if that is positive.
fn largest<T: Copy>(items: impl Iterator<Item = T>, size: impl Fn(T) -> f32) -> Option<T> {
    items.filter(|&item| size(item) > 0.0).max_by(|&a, &b| size(a).total_cmp(&size(b)))
}

fn frame([a, b, third]: [Vec3; 3]) -> Option<Quat> {
    let line = a - b;
    from_six_d([line.x, line.y, line.z, third.x, third.y, third.z], SixD::Columns)
}

/// Swings `bone` onto `target` from `rest`, or from `before` where that is unstable.
fn swing(bone: Vec3, target: Vec3, rest: Quat, before: Option<Quat>) -> Option<Quat> {
    if !target.norm_squared().is_normal() {
        return (target == Vec3::zeros()).then_some(before.unwrap_or(rest));
    }
    let (bone, target) = (bone.normalize(), target.normalize());
    let aimed = |start: Quat| rotation_between(start * bone, target) * start;
    let stability = (1.0 + (rest * bone).dot(&target)) / (1.0 + STABLE_SWING);
    Some(match before {
        Some(before) if stability < 1.0 => {
            slerp(&aimed(before), &aimed(rest), stability * stability)
        }
        _ => aimed(rest),
    })
}
