//! Whether a body is on its feet, and not on its knees or hands, whose feet may drag.

use crate::motion::{Clip, Role, Side};

/// L over the lowest foot within which a knee or a hand may be bearing the body.
const DOWN: f32 = 0.15;

pub(super) struct Posture {
    feet: Vec<usize>,
    others: Vec<usize>,
}

impl Posture {
    pub(super) fn of(clip: &Clip) -> Self {
        let joints = |roles: [fn(Side) -> Role; 2]| {
            let roles = roles.into_iter().flat_map(|role| Side::BOTH.map(role));
            roles.filter_map(|role| clip.body.joint(role)).collect()
        };
        Self { feet: joints([Role::Ankle, Role::Toe]), others: joints([Role::Knee, Role::Wrist]) }
    }

    /// False of a body without a person's roles.
    pub(super) fn is_down(&self, clip: &Clip, frame: usize) -> bool {
        let at = clip.positions_at(frame);
        let lowest = |joints: &[usize]| joints.iter().map(|&joint| at[joint].y).reduce(f32::min);
        let heights = lowest(&self.others).zip(lowest(&self.feet));
        heights.is_some_and(|(other, foot)| other - foot < DOWN * clip.body.leg_length)
    }
}
