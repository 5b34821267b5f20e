//! The paths of many points, laid out so that a measure takes eight of them at a time.

use crate::math::Vec3;
use crate::math::filter::{LowPass, lesser};
use crate::math::lanes::{LANES, Lanes, Lanes3};
use crate::motion::Clip;

/// World paths, at least one.
pub(super) struct Paths {
    pub(super) groups: Vec<Group>,
    pub(super) count: usize,
    /// Those of the first paths.
    joints: Vec<usize>,
}

/// Up to eight paths. Spare lanes repeat the last, so they change no maximum.
pub(super) struct Group {
    /// For each frame.
    pub(super) at: Vec<Lanes3>,
    filled: usize,
    /// 0 in the spare lanes, and else 1.
    weights: Lanes,
}

impl Group {
    /// Over its paths.
    #[inline(always)]
    pub(super) fn sum(&self, values: Lanes) -> f32 {
        (values * self.weights).sum()
    }
}

impl Paths {
    /// Those of `joints`, then the `others`.
    pub(super) fn of(clip: &Clip, joints: &[usize], others: &[Vec<Vec3>]) -> Self {
        let (count, width) = (joints.len() + others.len(), clip.skeleton().len());
        // An array and the stride of the path in it.
        let source = |index: usize| match joints.get(index) {
            Some(&joint) => (&clip.world_positions()[joint..], width),
            None => (&others[index - joints.len()][..], 1),
        };
        let group = |first: usize| {
            let filled = LANES.min(count - first);
            let sources: [_; LANES] = std::array::from_fn(|i| source(first + i.min(filled - 1)));
            let at = |frame: usize| Lanes3::from_fn(|i| sources[i].0[frame * sources[i].1]);
            let weights = Lanes::from_fn(|lane| f32::from(lane < filled));
            Group { at: (0..clip.frames()).map(at).collect(), filled, weights }
        };
        Self {
            groups: (0..count).step_by(LANES).map(group).collect(),
            count,
            joints: joints.into(),
        }
    }

    /// Of a joint's path among all.
    pub(super) fn place(&self, joint: usize) -> Option<usize> {
        self.joints.iter().position(|&own| own == joint)
    }

    fn frames(&self) -> usize {
        self.groups[0].at.len()
    }

    /// In each frame, the least clearance of any path.
    pub(super) fn least(&self, clearance: impl Fn(Vec3) -> f32) -> Vec<f32> {
        let mut least = vec![f32::INFINITY; self.frames()];
        for group in &self.groups {
            for (least, at) in least.iter_mut().zip(&group.at) {
                *least =
                    (0..group.filled).map(|lane| clearance(at.lane(lane))).fold(*least, lesser);
            }
        }
        least
    }

    /// In each frame, the sum of the squared distances from the smoothed paths.
    pub(super) fn roughness(&self, filter: &LowPass) -> Vec<f32> {
        let mut squares = vec![0.0; self.frames()];
        for group in &self.groups {
            filter.smooth_lanes(
                &group.at,
                #[inline(always)]
                |frame, smooth| {
                    squares[frame] += group.sum((group.at[frame] - smooth).norm_squared());
                },
            );
        }
        squares
    }
}
