//! A glTF file as keyed channels, faithful and unrepaired. Indices are the file's own.

use nalgebra::{Quaternion, Vector4};
use serde_json::Value;

pub(crate) use crate::formats::nodes::Trs;
use crate::math::{Quat, Vec3, slerp};
use crate::motion::Roles;

/// Every index in it is in range, and the nodes form trees.
#[derive(Clone, Debug)]
pub(crate) struct Document {
    /// In the file's order, so a parent may follow its child.
    pub(crate) nodes: Vec<Node>,
    pub(crate) skins: Vec<Skin>,
    pub(crate) animations: Vec<Animation>,
    /// Role to node, from the humanoid table of a VRM or VRMA file, or else from `extras`.
    pub(crate) roles: Roles,
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    /// As written; empty if there is none.
    pub(crate) name: String,
    /// The name of its joint in a clip: never empty, and no other node's.
    pub(crate) unique_name: String,
    pub(crate) parent: Option<usize>,
    pub(crate) children: Vec<usize>,
    /// As written, or the parts of its `matrix`.
    pub(crate) rest: Trs,
    /// The tip of its bone, if `extras` states one.
    pub(crate) end_site: Option<Vec3>,
    pub(crate) has_mesh: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Skin {
    /// Nodes.
    pub(crate) joints: Vec<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Animation {
    /// As written; empty if there is none.
    pub(crate) name: String,
    /// Those that target a node. Two may have the same target.
    pub(crate) channels: Vec<Channel>,
    /// `Null` if there are none.
    pub(crate) extras: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Property {
    Translation,
    Rotation,
    Scale,
    /// Of morph targets.
    Weights,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Interpolation {
    Linear,
    Step,
    CubicSpline,
}

#[derive(Clone, Debug)]
pub(crate) struct Channel {
    pub(crate) node: usize,
    pub(crate) property: Property,
    pub(crate) interpolation: Interpolation,
    /// Seconds; at least one. They may be out of order or not finite.
    pub(crate) times: Vec<f32>,
    /// [`Channel::width`] numbers a key, rotations as `x y z w`. A cubic spline has three times
    /// that: in-tangent, value, out-tangent.
    pub(crate) values: Vec<f32>,
}

impl Document {
    /// `node`, its parent, and so on up to the root.
    pub(crate) fn ancestors(&self, node: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(node), |&node| self.nodes[node].parent)
    }
}

impl Channel {
    /// The numbers in one value.
    pub(crate) fn width(&self) -> usize {
        let parts = if self.interpolation == Interpolation::CubicSpline { 3 } else { 1 };
        self.values.len() / (self.times.len() * parts)
    }

    /// The value of a key as written, without its tangents.
    pub(crate) fn value(&self, key: usize) -> &[f32] {
        let is_spline = self.interpolation == Interpolation::CubicSpline;
        self.element(if is_spline { 3 * key + 1 } else { key })
    }

    /// The value at `time`, by appendix C of the specification; the ends hold outside the keys.
    ///
    /// Rotations are `x y z w` and of unit length, or NaN where a key is zero. Narrower values are
    /// padded with zeros, and of morph weights only the first four are given.
    pub(crate) fn sample(&self, time: f32) -> [f32; 4] {
        let next = self.times.partition_point(|&key| key <= time);
        let key = next.saturating_sub(1);
        let holds = next == 0 || next == self.times.len() || self.times[key] == time;
        let is_rotation = self.property == Property::Rotation;
        let from = padded(self.value(key));
        let value = if holds || self.interpolation == Interpolation::Step {
            from
        } else {
            let (to, span) = (padded(self.value(next)), self.times[next] - self.times[key]);
            let t = (time - self.times[key]) / span;
            if self.interpolation == Interpolation::CubicSpline {
                let leaving = padded(self.element(3 * key + 2)) * span;
                let arriving = padded(self.element(3 * next)) * span;
                let (t2, t3) = (t * t, t * t * t);
                from * (2.0 * t3 - 3.0 * t2 + 1.0)
                    + leaving * (t3 - 2.0 * t2 + t)
                    + to * (3.0 * t2 - 2.0 * t3)
                    + arriving * (t3 - t2)
            } else if is_rotation {
                let unit = |q| Quat::new_normalize(Quaternion::from(q));
                slerp(&unit(from), &unit(to), t).coords
            } else {
                from + (to - from) * t
            }
        };
        if is_rotation { value.normalize().into() } else { value.into() }
    }

    /// Replaces the part of `trs` that this channel drives with its value at `time`.
    pub(crate) fn apply(&self, time: f32, trs: &mut Trs) {
        let value = Vector4::from(self.sample(time));
        match self.property {
            Property::Translation => trs.translation = value.xyz(),
            Property::Rotation => trs.rotation = Quat::new_unchecked(Quaternion::from(value)),
            Property::Scale => trs.scale = value.xyz(),
            Property::Weights => {}
        }
    }

    fn element(&self, index: usize) -> &[f32] {
        let width = self.width();
        &self.values[index * width..][..width]
    }
}

fn padded(numbers: &[f32]) -> Vector4<f32> {
    Vector4::from_fn(|row, _| numbers.get(row).copied().unwrap_or(0.0))
}
