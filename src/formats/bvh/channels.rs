//! Rows of channel values to poses.

use super::hierarchy::{Columns, Tree};
use super::scale;
use crate::base::{Code, Note, Result};
use crate::math::{Quat, Vec3, from_euler, from_wxyz};
use crate::motion::{Joint, Limits, Poses, PositionChannels, Skeleton};

/// A share of a joint's OFFSET. Position channels this small cannot be the bone's length.
const COLLAPSED_BONE: f32 = 0.1;

/// The same for a root, which may well pass near the origin and so must really stay at zero.
const STILL_ROOT: f32 = 1e-3;

/// The frames of one tree that have been read so far.
pub(super) struct Tracks {
    tree: Tree,
    rotations: Vec<Quat>,
    /// Each joint's last rotation that was not a gap, or zero before there is one.
    latest: Vec<Quat>,
    /// The root, and the joints with position channels.
    translated_joints: Vec<usize>,
    /// For each translated joint and frame, as in the file, with 0 for an axis that has no channel.
    positions: Vec<Vec3>,
    /// The joints with scale channels.
    scaled: Vec<usize>,
    scales: Vec<Vec3>,
}

impl Tracks {
    /// With room for `frames`.
    pub(super) fn new(tree: Tree, frames: usize) -> Self {
        let joints = 0..tree.joints.len();
        let translated_joints: Vec<_> =
            joints.clone().filter(|&joint| joint == 0 || any(&tree.positions[joint])).collect();
        Self {
            rotations: Vec::with_capacity(frames * joints.len()),
            latest: vec![from_wxyz([0.0; 4]); joints.len()],
            positions: Vec::with_capacity(frames * translated_joints.len()),
            translated_joints,
            scaled: joints.filter(|&joint| any(&tree.scales[joint])).collect(),
            scales: Vec::new(),
            tree,
        }
    }

    /// Adds a frame for each row of `table`.
    pub(super) fn extend(&mut self, table: &[f32], width: usize) {
        let (joints, start) = (self.tree.joints.len(), self.rotations.len());
        from_euler(table, width, &self.tree.turns, &mut self.rotations);
        for frame in self.rotations[start..].chunks_exact_mut(joints) {
            frame.iter_mut().zip(&mut self.latest).for_each(|(q, latest)| follow(q, latest));
        }
        for row in table.chunks_exact(width) {
            let Tree { positions, scales, .. } = &self.tree;
            self.positions
                .extend(self.translated_joints.iter().map(|&j| vector(row, &positions[j], 0.0)));
            self.scales.extend(self.scaled.iter().map(|&j| vector(row, &scales[j], 1.0)));
        }
    }

    pub(super) fn finish(
        mut self,
        stated: Option<PositionChannels>,
        limits: &Limits,
        notes: &mut Vec<Note>,
    ) -> Result<(Skeleton, Poses)> {
        let meaning = stated.unwrap_or_else(|| self.guess_meaning(notes));
        self.apply_offsets(meaning);
        let mut skeleton = Skeleton::new(self.tree.joints, limits, notes)?;
        let mut poses =
            Poses::new(skeleton.len(), self.rotations, self.translated_joints, self.positions);
        notes.extend(scale::fold(&mut skeleton, &mut poses, &self.scaled, &self.scales));
        Ok((skeleton, poses))
    }

    fn guess_meaning(&self, notes: &mut Vec<Note>) -> PositionChannels {
        let collapsed =
            collapsed_joints(&self.tree.joints, &self.translated_joints, &self.positions);
        if collapsed.is_empty() || !any(&self.tree.positions[collapsed[0]]) {
            return PositionChannels::Replace;
        }
        let message = "position channels stay near zero, so they were added to OFFSET; \
                       `position_channels = \"replace\"` overrides that";
        notes.push(Note::new(Code::BvhPositionsAdded, message));
        PositionChannels::Add
    }

    /// Makes translations of the position channels. An axis with no channel keeps its OFFSET.
    fn apply_offsets(&mut self, meaning: PositionChannels) {
        for (slot, &joint) in self.translated_joints.iter().enumerate() {
            let (offset, columns) = (self.tree.joints[joint].offset, self.tree.positions[joint]);
            let replaced =
                |axis: usize| meaning == PositionChannels::Replace && columns[axis].is_some();
            let base = Vec3::from_fn(|axis, _| if replaced(axis) { 0.0 } else { offset[axis] });
            if base != Vec3::zeros() {
                let track =
                    self.positions.iter_mut().skip(slot).step_by(self.translated_joints.len());
                track.for_each(|position| *position += base);
            }
        }
    }
}

/// The joints whose channels stay near zero though their OFFSET is not, if there are enough to show
/// that channels add to OFFSET. The root counts only if no other joint has channels.
pub(super) fn collapsed_joints(
    joints: &[Joint],
    translated_joints: &[usize],
    channels: &[Vec3],
) -> Vec<usize> {
    let (first, share) =
        if translated_joints.len() == 1 { (0, STILL_ROOT) } else { (1, COLLAPSED_BONE) };
    let length = |slot: usize| joints[translated_joints[slot]].offset.norm();
    let stays_near_zero = |&slot: &usize| {
        let track = channels.iter().skip(slot).step_by(translated_joints.len());
        let mut sizes = track.map(Vec3::norm).filter(|size| size.is_finite()).peekable();
        sizes.peek().is_some() && sizes.all(|size| size < share * length(slot))
    };
    let witnesses = (first..translated_joints.len()).filter(|&slot| length(slot) > 0.0);
    let collapsed: Vec<_> =
        witnesses.clone().filter(stays_near_zero).map(|s| translated_joints[s]).collect();
    if 2 * collapsed.len() > witnesses.count() { collapsed } else { Vec::new() }
}

/// Puts `q` in the hemisphere of `latest`. Euler angles have no sign, so this repairs nothing.
fn follow(q: &mut Quat, latest: &mut Quat) {
    let agreement = q.coords.dot(&latest.coords);
    if agreement >= 0.0 {
        *latest = *q;
    } else if agreement < 0.0 {
        *q = Quat::new_unchecked(-q.into_inner());
        *latest = *q;
    }
}

fn any(columns: &Columns) -> bool {
    columns.iter().any(Option::is_some)
}

fn vector(row: &[f32], columns: &Columns, missing: f32) -> Vec3 {
    columns.map(|column| column.map_or(missing, |column| row[column])).into()
}
