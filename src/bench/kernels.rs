//! The vector kernels, each beside the plain way to the same result.

use super::{Sample, Step};
use crate::math::{Quat, Turn, Vec3, from_euler, to_euler};
use crate::motion::{Clip, one_frame_at_a_time, world_positions};

pub(super) fn steps(sample: &Sample) -> Vec<Step<'_>> {
    let (clips, angles) = (|| &sample.clips, || sample.clips.iter().map(Angles::of));
    vec![
        Step::new("kernel/euler to quaternion", angles, Angles::tuned),
        Step::new("kernel/euler to quaternion, plain", angles, Angles::plain),
        Step::new("kernel/forward kinematics", clips, |clip| {
            world_positions(clip.skeleton(), clip.poses())
        }),
        Step::new("kernel/forward kinematics, plain", clips, |clip| {
            one_frame_at_a_time(clip.skeleton(), clip.poses())
        }),
    ]
}

/// A clip's rotations as a BVH file has them, with room for the result.
struct Angles {
    degrees: Vec<f32>,
    joints: Vec<Vec<Turn>>,
    rotations: Vec<Quat>,
}

impl Angles {
    fn of(clip: &Clip) -> Self {
        let orders: Vec<_> = clip.skeleton().iter().map(|joint| joint.order).collect();
        let rotations = clip.poses().rotations.clone();
        let degrees = rotations.iter().zip(orders.iter().cycle());
        let degrees = degrees.flat_map(|(q, &order)| to_euler(q, order, None));
        let turns = |joint: usize| {
            let axes = (3 * joint..).zip(orders[joint].axes());
            axes.map(|(column, axis)| Turn { axis, column }).collect()
        };
        Self {
            degrees: degrees.map(|angle| angle as f32).collect(),
            joints: (0..orders.len()).map(turns).collect(),
            rotations,
        }
    }

    fn tuned(mut self) -> Self {
        self.rotations.clear();
        from_euler(&self.degrees, 3 * self.joints.len(), &self.joints, &mut self.rotations);
        self
    }

    fn plain(mut self) -> Self {
        let rows = self.degrees.chunks_exact(3 * self.joints.len());
        for (row, frame) in rows.zip(self.rotations.chunks_exact_mut(self.joints.len())) {
            let about = |turn: &Turn| {
                let axis = Vec3::ith_axis(turn.axis as usize);
                Quat::from_axis_angle(&axis, row[turn.column].to_radians())
            };
            for (q, turns) in frame.iter_mut().zip(&self.joints) {
                *q = turns.iter().fold(Quat::identity(), |q, turn| q * about(turn));
            }
        }
        self
    }
}
