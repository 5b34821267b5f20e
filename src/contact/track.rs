//! The path of each contact point, and how fast it moves over the ground.

use super::slip::{Slip, slips_of};
use super::velocity::map_velocities;
use crate::math::Vec3;
use crate::math::filter::LowPass;
use crate::motion::{Body, Clip, ContactPoint, Side};

/// A jittering path is smoothed at this many Hz over its noise in L/s, but not below a step's rhythm.
const CUTOFF_TIMES_NOISE: f32 = 0.5;
const LOWEST_CUTOFF_HZ: f32 = 3.5;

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

    /// A point that a rule names is taken for one, and so is a paw.
    pub(super) fn is_foot(self) -> bool {
        !matches!(self, Self::Hand(_))
    }

    pub(super) fn side(self) -> Option<Side> {
        match self {
            Self::Heel(side) | Self::Toe(side) | Self::Hand(side) => Some(side),
            Self::Other => None,
        }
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

/// The contact points of a clip, over a ground that may slip.
pub(super) struct Tracks {
    pub(super) points: Vec<PointTrack>,
    pub(super) slips: Vec<Slip>,
    /// Metres a second. Zero, unless the whole clip walks or runs in place.
    pub(super) ground_velocity: Vec3,
}

impl Tracks {
    pub(super) fn of(clip: &Clip) -> Self {
        let points = &clip.body.contact_points;
        let paths: Vec<_> = points.iter().map(|point| clip.point_path(point)).collect();
        let mut points = plain_tracks(clip, &paths);
        let slips = slips_of(clip, &paths, &points);
        for slip in &slips {
            points
                .iter_mut()
                .zip(&paths)
                .for_each(|(track, path)| track.allow_for(clip, path, slip));
        }
        let whole = slips.first().filter(|slip| slip.frames.len() == clip.frames());
        let ground_velocity = whole.map_or(Vec3::zeros(), |slip| slip.ground);
        Self { points, slips, ground_velocity }
    }

    /// Metres a second by which the ground moves under the body in a frame.
    pub(super) fn slip_at(&self, frame: usize) -> Vec3 {
        let slip = self.slips.get(self.slips.partition_point(|slip| slip.frames.end <= frame));
        let velocity = |slip: &Slip| Some(slip.velocities[frame.checked_sub(slip.frames.start)?]);
        slip.and_then(velocity).unwrap_or_default()
    }
}

/// A track for each contact point, over a ground that stands still.
pub(super) fn plain_tracks(clip: &Clip, paths: &[Vec<Vec3>]) -> Vec<PointTrack> {
    let track = |(point, path): (_, &Vec<Vec3>)| PointTrack {
        part: Part::of(point),
        heights: path.iter().map(|at| at.y).collect(),
        speeds: map_velocities(clip, path, |velocity| velocity.norm()),
    };
    clip.body.contact_points.iter().zip(paths).map(track).collect()
}

impl PointTrack {
    /// Takes a stretch's slip and jitter out of the heights and speeds.
    fn allow_for(&mut self, clip: &Clip, path: &[Vec3], slip: &Slip) {
        let leg = clip.body.leg_length;
        let mut path = path[slip.frames.clone()].to_vec();
        let cutoff_hz = (CUTOFF_TIMES_NOISE * leg / slip.noise).max(LOWEST_CUTOFF_HZ);
        if let Some(filter) = LowPass::new(cutoff_hz.into(), clip.fps()) {
            filter.smooth_vectors(&mut path, 1);
        }
        let slack = if self.part.is_foot() { slip.noise } else { 0.0 };
        let velocities = map_velocities(clip, &path, |velocity| velocity);
        for (at, frame) in slip.frames.clone().enumerate() {
            self.heights[frame] = path[at].y;
            self.speeds[frame] = ((velocities[at] - slip.velocities[at]).norm() - slack).max(0.0);
        }
    }
}
