//! The path of each contact point, and how fast it moves over the ground.

use super::ground::Ground;
use crate::math::Vec3;
use crate::motion::{Body, Clip, ContactPoint, Side};

/// The body part of a contact point. Points that a rule names are `Other`.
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

    /// Its index among the body's contact points.
    pub(super) fn find(self, body: &Body) -> Option<usize> {
        body.contact_points.iter().position(|point| Self::of(point) == self)
    }
}

/// One contact point through a clip, in metres and seconds.
pub(super) struct PointTrack {
    pub(super) part: Part,
    pub(super) heights: Vec<f32>,
    /// Over the ground, which may itself be moving.
    pub(super) speeds: Vec<f32>,
}

/// A track for each contact point, and the velocity of the ground under them.
pub(super) fn tracks(clip: &Clip) -> (Vec<PointTrack>, Vec3) {
    let points = &clip.body.contact_points;
    let paths: Vec<_> = points.iter().map(|point| clip.point_path(point)).collect();
    let ground = Ground::under(clip, &paths);
    let track = |(point, path): (_, Vec<Vec3>)| PointTrack {
        part: Part::of(point),
        heights: path.iter().map(|at| at.y).collect(),
        speeds: ground.speeds(clip, &path),
    };
    (points.iter().zip(paths).map(track).collect(), ground.velocity)
}
