//! Interpolation, bent so that it meets the motion at one or both ends of the gap.
//!
//! Each channel follows its chord: the straight line or shortest arc from the last context frame to
//! the target. Whatever velocity an end has beyond the chord's is added as a bump that starts with
//! that slope, fades exponentially, and is zero at both ends.

use crate::eval::inbetween::Query;
use crate::math::{Quat, Vec3};
use crate::motion::Poses;

/// The shape of the bump.
pub(super) struct Blend {
    /// Time constant of the decay of a translation's velocity.
    pub(super) travel_seconds: f64,
    /// The same for a rotation. Limbs change course sooner than the body's mass does.
    pub(super) turn_seconds: f64,
    /// The power of the taper to the far end. At 2 the bump leaves that end's velocity alone.
    pub(super) taper: f64,
}

impl Blend {
    pub(super) fn answer(&self, query: &Query) -> Poses {
        self.fill(&query.context, &query.target, query.gap, query.fps)
    }

    /// The `gap` frames between the last of `before` and the first of `after`. An end that has
    /// only one frame has no velocity, and so no bump.
    pub(super) fn fill(&self, before: &Poses, after: &Poses, gap: usize, fps: f64) -> Poses {
        let last = before.frames() - 1;
        let previous = last.checked_sub(1);
        let next = (after.frames() > 1).then_some(1);
        let steps = (gap + 1) as f32;

        let (from, to) = (before.rotations_at(last), after.rotations_at(0));
        let turns: Vec<Channel> = (0..from.len())
            .map(|joint| {
                let chord = turn_between(&from[joint], &to[joint]);
                let start = previous
                    .map(|frame| turn_between(&before.rotations_at(frame)[joint], &from[joint]));
                let end =
                    next.map(|frame| turn_between(&to[joint], &after.rotations_at(frame)[joint]));
                Channel::new(chord, start, end, steps)
            })
            .collect();
        let (origins, goals) = (before.translations_at(last), after.translations_at(0));
        let travels: Vec<Channel> = (0..origins.len())
            .map(|slot| {
                let start =
                    previous.map(|frame| origins[slot] - before.translations_at(frame)[slot]);
                let end = next.map(|frame| after.translations_at(frame)[slot] - goals[slot]);
                Channel::new(goals[slot] - origins[slot], start, end, steps)
            })
            .collect();

        let mut rotations = Vec::with_capacity(gap * turns.len());
        let mut translations = Vec::with_capacity(gap * travels.len());
        for step in 1..=gap {
            let weights = self.weights(step, gap, self.turn_seconds * fps);
            let turned =
                |(q, turn): (&Quat, &Channel)| q * Quat::from_scaled_axis(turn.at(weights));
            rotations.extend(from.iter().zip(&turns).map(turned));
            let weights = self.weights(step, gap, self.travel_seconds * fps);
            translations
                .extend(origins.iter().zip(&travels).map(|(p, travel)| p + travel.at(weights)));
        }
        Poses::new(from.len(), rotations, before.translated_joints().to_vec(), translations)
    }

    /// How much of the chord, the start's bump and the end's bump there is `step` frames in.
    fn weights(&self, step: usize, gap: usize, fade_frames: f64) -> [f32; 3] {
        let (step, steps) = (step as f64, (gap + 1) as f64);
        let bump =
            |t: f64| t * libm::exp(-t / fade_frames) * libm::pow(1.0 - t / steps, self.taper);
        [step / steps, bump(step), -bump(steps - step)].map(|weight| weight as f32)
    }
}

/// The rotation vector of the shortest arc from `a` to `b`, in `a`'s space.
fn turn_between(a: &Quat, b: &Quat) -> Vec3 {
    (a.inverse() * b).scaled_axis()
}

/// One translation or rotation across the gap, as vectors from the last context frame.
struct Channel {
    chord: Vec3,
    /// Velocity beyond the chord's, per frame.
    start: Vec3,
    end: Vec3,
}

impl Channel {
    fn new(chord: Vec3, start: Option<Vec3>, end: Option<Vec3>, steps: f32) -> Self {
        let excess = |velocity: Option<Vec3>| velocity.map_or(Vec3::zeros(), |v| v - chord / steps);
        Self { chord, start: excess(start), end: excess(end) }
    }

    fn at(&self, [chord, start, end]: [f32; 3]) -> Vec3 {
        self.chord * chord + self.start * start + self.end * end
    }
}
