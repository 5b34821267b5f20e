//! Infers the hierarchy of a file without parents: a joint is stationary in its parent's space.

use super::fit::{RIGID, ROUNDINGS};
use super::reading::{Convention, SAMPLED_FRAMES, Tracks};
use crate::base::{Code, Error, Note, Result};
use crate::math::{Quat, Vec3};
use crate::motion::{Joint, Limits, RotationSpace, Skeleton};

/// A frame without gaps.
struct Frame<'a> {
    positions: &'a [Vec3],
    stored: &'a [[f32; 4]],
}

struct Tree {
    /// For each joint after the first.
    parents: Vec<usize>,
    /// How many joints stand still in the space of several others.
    doubts: usize,
}

/// A skeleton with zero offsets, and the only one of `candidates` under which there is one.
pub(super) fn find(
    names: Vec<String>,
    tracks: &Tracks,
    candidates: &[Convention],
    precision: f32,
    limits: &Limits,
    notes: &mut Vec<Note>,
) -> Result<(Skeleton, Convention)> {
    let frames = sample(tracks, names.len());
    let tolerance = tolerance(&frames, precision);
    let mut trees = candidates.iter().filter_map(|&it| Some((grow(&frames, it, tolerance)?, it)));
    let (tree, reading) = match (trees.next(), trees.next()) {
        (Some((tree, reading)), None) if tree.doubts * 2 < names.len() => (tree, reading),
        (None, _) => return Err(unproven("not every joint is rigidly fixed to one before it")),
        _ => return Err(unproven("the joints move too little to show them")),
    };
    let doubts = match tree.doubts {
        0 => String::new(),
        count => format!(" ({count} had several such, and took the nearest)"),
    };
    let message = format!(
        "the file lists no parents; hung each joint from the one that it is rigidly fixed \
         to{doubts}, which `skeleton` in an [[input.rule]] overrides"
    );
    notes.push(Note::new(Code::NpzParentsFromMotion, message));
    let parents = [None].into_iter().chain(tree.parents.into_iter().map(Some));
    let joints = names.into_iter().zip(parents);
    let joints = joints.map(|(name, parent)| Joint::new(name, parent, Vec3::zeros()));
    Ok((Skeleton::new(joints.collect(), limits, notes)?, reading))
}

fn unproven(cause: &str) -> Error {
    let advice = "name a skeleton.json with `skeleton` in an [[input.rule]]";
    Error::new(Code::NpzNoSkeleton, format!("this npz lists no parents, and {cause}; {advice}"))
}

fn sample(tracks: &Tracks, joints: usize) -> Vec<Frame<'_>> {
    let frames = tracks.positions.chunks(joints).zip(tracks.quaternions.chunks(joints));
    let step = frames.len().div_ceil(SAMPLED_FRAMES).max(1);
    let frames = frames.step_by(step).map(|(positions, stored)| Frame { positions, stored });
    let is_whole = |frame: &Frame| {
        frame.positions.iter().all(|at| at.norm_squared().is_finite())
            && frame.stored.iter().all(|q| q.iter().map(|v| v * v).sum::<f32>().is_normal())
    };
    frames.filter(is_whole).collect()
}

/// How far a rigid joint may stray, in the file's unit.
fn tolerance(frames: &[Frame], precision: f32) -> f32 {
    let (mut reach, mut extent) = (0.0_f32, 0.0_f32);
    for Frame { positions, .. } in frames {
        for position in *positions {
            reach = reach.max((position - positions[0]).norm());
            extent = extent.max(position.amax());
        }
    }
    RIGID * reach + ROUNDINGS * precision * extent.max(reach)
}

/// Parents are sought among earlier joints, whose world rotations are known by then.
fn grow(frames: &[Frame], reading: Convention, tolerance: f32) -> Option<Tree> {
    let track = |joint: usize| frames.iter().map(move |frame| reading.unit(frame.stored[joint]));
    let mut world: Vec<Vec<Quat>> = vec![track(0).collect()];
    let mut tree = Tree { parents: Vec::new(), doubts: 0 };
    for joint in 1..frames.first()?.positions.len() {
        let rigid_length = |parent: usize| {
            let mut bones = frames.iter().zip(&world[parent]).map(|(frame, turn)| {
                turn.inverse() * (frame.positions[joint] - frame.positions[parent])
            });
            let first = bones.next()?;
            bones.all(|bone| (bone - first).norm() <= tolerance).then(|| (parent, first.norm()))
        };
        // Among coincident joints, choose the last, which ends their chain.
        let fitting: Vec<_> = (0..joint).rev().filter_map(rigid_length).collect();
        let &(parent, _) = fitting.iter().min_by(|a, b| a.1.total_cmp(&b.1))?;
        tree.parents.push(parent);
        tree.doubts += usize::from(fitting.len() > 1);
        world.push(match reading.space {
            RotationSpace::World => track(joint).collect(),
            RotationSpace::Local => {
                world[parent].iter().zip(track(joint)).map(|(a, b)| a * b).collect()
            }
        });
    }
    Some(tree)
}
