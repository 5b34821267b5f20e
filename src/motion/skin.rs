//! What a character's mesh says about its joints.

use std::collections::BTreeMap;

use crate::math::stats::quantile;
use crate::math::{Quat, Vec3, direction};

/// The most vertices that a capsule is fitted to. More would not move it.
const MOST_FITTED: usize = 2048;
/// The share of vertices at each end of an axis that a capsule ignores: spikes, straps and strays.
const OUTLIERS: f32 = 0.02;
/// The share of vertices within a capsule's radius of its axis. It is over a half because those on
/// the end caps are near the axis.
const ENCLOSED: f32 = 0.75;
/// Rounds of power iteration. If these do not settle the axis, no axis is much longer than another.
const AXIS_ROUNDS: usize = 24;

/// Has every joint of its skeleton; one that the file does not bind has its rest rotation under its
/// parent. Joints are keyed by name, so that it still holds after some are dropped or hung elsewhere.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Skin {
    pub(crate) joints: BTreeMap<String, SkinJoint>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SkinJoint {
    /// The joint's world rotation in the bind pose. That pose may face and lean any way as a whole.
    pub(crate) bind: Quat,
    /// Whether it moves any vertex. `None` if the mesh could not be read.
    pub(crate) deforms: Option<bool>,
    /// Fitted to the vertices that it moves most.
    pub(crate) capsule: Option<Capsule>,
}

/// In a joint's space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Capsule {
    pub(crate) ends: [Vec3; 2],
    pub(crate) radius: f32,
}

impl Capsule {
    /// The vector to `point` from the nearest point between the ends.
    pub(crate) fn offset_from_axis(&self, point: Vec3) -> Vec3 {
        let (away, axis) = (point - self.ends[0], self.ends[1] - self.ends[0]);
        away - axis * (away.dot(&axis) / axis.norm_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0)
    }

    /// Along the principal axis of some vertices, with its surface among them. `None` if they
    /// enclose nothing.
    pub(crate) fn fitted(vertices: &[Vec3]) -> Option<Self> {
        let sample = vertices.iter().step_by(vertices.len().div_ceil(MOST_FITTED).max(1));
        let points: Vec<Vec3> = sample.copied().filter(|it| it.norm().is_finite()).collect();
        let measured = |measure: &dyn Fn(&Vec3) -> f32, share| {
            quantile(&mut points.iter().map(measure).collect::<Vec<_>>(), share)
        };
        let extent = |axis: Vec3| {
            let along = |share| measured(&|point| point.dot(&axis), share);
            Some([along(OUTLIERS)?, along(1.0 - OUTLIERS)?])
        };
        // The middle of the extent, unlike the mean, is not drawn to detail such as a face.
        let middle = |axis: Vec3| extent(axis).map(|[low, high]| axis * 0.5 * (low + high));
        let axis = principal_axis(&points);
        let across = direction(axis.cross(&Vec3::ith(axis.iamin(), 1.0)));
        let centre = middle(axis)? + middle(across)? + middle(axis.cross(&across))?;
        let radius = measured(&|point| (point - centre).cross(&axis).norm(), ENCLOSED)?;
        let [low, high] = extent(axis)?;
        let half = axis * (0.5 * (high - low) - radius).max(0.0);
        radius.is_normal().then_some(Self { ends: [centre - half, centre + half], radius })
    }
}

/// The direction in which points spread most, or zero.
fn principal_axis(points: &[Vec3]) -> Vec3 {
    let mean = points.iter().sum::<Vec3>() / points.len() as f32;
    let scatter: nalgebra::Matrix3<f32> =
        points.iter().map(|point| (point - mean) * (point - mean).transpose()).sum();
    let scatter = scatter / scatter.trace();
    let start = scatter.column(scatter.diagonal().imax()).into_owned();
    (0..AXIS_ROUNDS).fold(start, |axis, _| direction(scatter * axis))
}

impl Skin {
    /// The same skin with every length multiplied by `factor`.
    pub(crate) fn scaled(&self, factor: f32) -> Self {
        let mut skin = self.clone();
        for capsule in skin.joints.values_mut().filter_map(|joint| joint.capsule.as_mut()) {
            capsule.ends = capsule.ends.map(|end| end * factor);
            capsule.radius *= factor;
        }
        skin
    }
}
