//! The path of each contact point, and how fast it moves over the ground.

use super::ground::Ground;
use crate::math::Vec3;
use crate::motion::{Body, Clip, ContactPoint, Side};

/// Seconds either side of a frame over which its velocity is taken. It is one frame of the slowest
/// common rate, so that faster rates see the same speeds and no more noise.
const VELOCITY_REACH_S: f32 = 1.0 / 30.0;

/// What a contact point is. One that a rule named could be anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Heel(Side),
    Toe(Side),
    Hand(Side),
    Other,
}

impl Part {
    pub(super) fn of(point: &ContactPoint) -> Self {
        use Side::{Left, Right};
        const PARTS: [Part; 6] = [
            Part::Heel(Left),
            Part::Toe(Left),
            Part::Heel(Right),
            Part::Toe(Right),
            Part::Hand(Left),
            Part::Hand(Right),
        ];
        let place = ContactPoint::HUMANOID.iter().position(|&name| name == point.name);
        place.map_or(Self::Other, |place| PARTS[place])
    }

    /// Its place among the body's contact points.
    pub(super) fn find(self, body: &Body) -> Option<usize> {
        body.contact_points.iter().position(|point| Self::of(point) == self)
    }
}

/// One contact point through a clip, in metres and seconds.
pub(super) struct Track {
    pub(super) part: Part,
    pub(super) heights: Vec<f32>,
    /// Over the ground, which may itself be moving.
    pub(super) speeds: Vec<f32>,
}

/// A track for each contact point, and the velocity of the ground under them.
pub(super) fn tracks(clip: &Clip) -> (Vec<Track>, Vec3) {
    let points = &clip.body.contact_points;
    let paths: Vec<_> = points.iter().map(|point| clip.point_path(point)).collect();
    let ground = Ground::under(clip, &paths);
    let track = |(point, path): (_, Vec<Vec3>)| Track {
        part: Part::of(point),
        heights: path.iter().map(|at| at.y).collect(),
        speeds: ground.speeds(clip, &path),
    };
    (points.iter().zip(paths).map(track).collect(), ground.velocity)
}

/// `measure` of the velocity in each frame. A clip of one frame is at rest.
pub(super) fn map_velocities<T>(clip: &Clip, path: &[Vec3], measure: impl Fn(Vec3) -> T) -> Vec<T> {
    let (frames, fps) = (path.len(), clip.fps() as f32);
    let reach = clip.frames_in(VELOCITY_REACH_S).clamp(1, frames);
    let near_an_end = |frame: usize| {
        let (from, to) = (frame.saturating_sub(reach), (frame + reach).min(frames - 1));
        measure((path[to] - path[from]) * (fps / (to - from).max(1) as f32))
    };
    let mut values: Vec<T> = Vec::with_capacity(frames);
    values.extend((0..reach).map(near_an_end));
    let (later, rate) = (&path[frames.min(2 * reach)..], fps / (2 * reach) as f32);
    values.extend(path.iter().zip(later).map(|(from, to)| measure((to - from) * rate)));
    values.extend((values.len()..frames).map(near_an_end));
    values
}
