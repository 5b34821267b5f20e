//! A clip as curves on the nodes of a rig, whose ancestors and scales stay at rest.

use super::transform::Solver;
use crate::base::{Code, Error, Result};
use crate::formats::fit::Fit;
use crate::formats::nodes::{Tree, TreeNode, Trs};
use crate::math::{Quat, Vec3, from_wxyz};
use crate::motion::{Clip, Hierarchy, Limits, RigNode, Skeleton};

/// FBX's ticks in a second.
const TICKS: f64 = 46_186_158_000.0;
/// Leg lengths within which a translation is that of the rest pose.
const AT_REST: f64 = 1e-5;

pub(super) struct Rig {
    pub(super) hierarchy: Hierarchy,
    tree: Tree,
    /// As a clip of the file has it, in the file's unit and axes.
    skeleton: Skeleton,
    /// Whose skeleton this is, for messages.
    owner: String,
}

impl Rig {
    pub(super) fn new(hierarchy: Hierarchy, owner: &str) -> Result<Self> {
        let node = |RigNode { name, parent, rest: (at, turn, scale), .. }: &RigNode| TreeNode {
            name: name.clone(),
            parent: *parent,
            rest: Trs {
                translation: (*at).into(),
                rotation: from_wxyz(*turn),
                scale: (*scale).into(),
            },
            end_site: None,
        };
        let nodes: Vec<_> = hierarchy.nodes.iter().map(node).collect();
        // The limits were applied when the skeleton was read.
        let limits = Limits { joints: nodes.len(), depth: nodes.len(), ..Limits::default() };
        let tree = Tree { nodes, ancestors: hierarchy.ancestors };
        let skeleton = tree.clip(0, 1.0, &limits, |_, _| {})?.skeleton;
        Ok(Self { hierarchy, tree, skeleton, owner: owner.to_owned() })
    }

    fn fit(&self) -> Fit<'_> {
        let Hierarchy { unit, up, .. } = self.hierarchy;
        Fit { skeleton: &self.skeleton, unit, up, owner: &self.owner, code: Code::FbxOtherSkeleton }
    }

    /// Each joint's index in the rig's skeleton.
    pub(super) fn bones_of(&self, clip: &Clip) -> Result<Vec<usize>> {
        self.fit().bones(clip)
    }

    /// Refuses a clip whose bones have other lengths or axes.
    pub(super) fn check_bones(&self, clip: &Clip) -> Result<()> {
        self.fit().check_offsets(clip, &self.bones_of(clip)?)
    }

    /// Undoes what the reader did to a node's transform before it baked the tree.
    fn as_in_file(&self, node: usize, local: &Trs) -> (Vec3, Quat) {
        let (mut at, mut turn) = (local.translation, local.rotation);
        if node == 0 {
            let back = from_wxyz(self.hierarchy.front_turn).inverse();
            (at, turn) = (back * at, back * turn);
        }
        // Below a scale of zero, every translation gives the same place.
        let scale = Vec3::from(self.hierarchy.nodes[node].translation_scale);
        at = at.zip_map(&scale, |length, by| if by == 0.0 { 0.0 } else { length / by });
        let mut wxyz = [turn.w, turn.i, turn.j, turn.k];
        if let Some(axis) = self.hierarchy.mirror_axis {
            at[axis] = -at[axis];
            wxyz[0] = -wxyz[0];
            wxyz[axis + 1] = -wxyz[axis + 1];
        }
        (at, Quat::new_normalize(*from_wxyz(wxyz)))
    }
}

pub(super) struct Take {
    pub(super) name: String,
    pub(super) fps: f64,
    /// Of each frame, in ticks.
    pub(super) times: Vec<i64>,
    pub(super) tracks: Vec<Track>,
}

/// The three curves of one property of a node, with a value for each frame.
pub(super) struct Track {
    pub(super) node: usize,
    pub(super) property: Property,
    pub(super) curves: [Vec<f32>; 3],
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Property {
    Translation,
    Rotation,
}

impl Take {
    /// Every joint gets a rotation, so that no pose is left over from the take that played before.
    /// Only the hips, the root and bones that leave their place get a translation.
    pub(super) fn new(name: &str, clip: &Clip, rig: &Rig) -> Result<Self> {
        let (fit, bones, nodes) = (rig.fit(), rig.bones_of(clip)?, &rig.hierarchy.nodes);
        let node_of = |bone: usize| rig.hierarchy.ancestors + bone;
        let start = |&bone: &usize| {
            let node = node_of(bone);
            let track = |property| Track { node, property, curves: Default::default() };
            (
                Solver::new(&nodes[node].transform),
                [Property::Translation, Property::Rotation].map(track),
            )
        };
        let mut joints: Vec<_> = bones.iter().map(start).collect();
        for frame in 0..clip.frames() {
            let locals = rig.tree.unbake(fit.pose(clip, &bones, frame));
            for ((solver, tracks), &bone) in joints.iter_mut().zip(&bones) {
                let (at, turn) = rig.as_in_file(node_of(bone), &locals[bone]);
                for (track, values) in tracks.iter_mut().zip(solver.next(at, turn)) {
                    let curves = track.curves.iter_mut().zip(values);
                    curves.for_each(|(curve, value)| curve.push(value as f32));
                }
            }
        }

        let mut tracks = Vec::new();
        let stretches = rig.tree.rest_axes();
        for (joint, (_, [translation, rotation])) in joints.into_iter().enumerate() {
            // A translation is in its parent's space, which may be scaled.
            let parent = rig.skeleton[bones[joint]].parent;
            let scale = parent.map_or(1.0, |parent| stretches[parent].1.amax());
            let still = AT_REST * f64::from(fit.in_file_units(clip.body.leg_length) / scale);
            let mut curves =
                translation.curves.iter().zip(nodes[translation.node].transform.translation);
            let rests = curves
                .all(|(keys, rest)| keys.iter().all(|&key| (f64::from(key) - rest).abs() <= still));
            let may_travel = joint == 0 || joint == clip.body.hips;
            tracks.extend(
                (may_travel || !rests).then_some(translation).into_iter().chain([rotation]),
            );
        }
        let keys = tracks.iter().flat_map(|track| &track.curves).flatten();
        let binds = nodes.iter().flat_map(|node| node.bind);
        if !keys.map(|&key| f64::from(key)).chain(binds).all(f64::is_finite) {
            return Err(out_of_range(clip, "lengths"));
        }
        Ok(Self { name: name.to_owned(), fps: clip.fps(), times: times(clip)?, tracks })
    }

    /// The time of the last frame.
    pub(super) fn end(&self) -> i64 {
        self.times[self.times.len() - 1]
    }
}

fn times(clip: &Clip) -> Result<Vec<i64>> {
    let ticks = |frame| (frame as f64 * TICKS / clip.fps()).round() as i64;
    let times: Vec<_> = (0..clip.frames()).map(ticks).collect();
    let are_usable = times.is_sorted_by(|&a, &b| a < b && b < i64::MAX);
    if are_usable { Ok(times) } else { Err(out_of_range(clip, "times")) }
}

fn out_of_range(clip: &Clip, what: &str) -> Error {
    let message = format!("the {what} of {} do not fit FBX; check its unit and rate", clip.id());
    Error::new(Code::FbxOutOfRange, message)
}
