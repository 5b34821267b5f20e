//! One foot through a clip: the paths and contact flags of its heel and toe.

use super::track::Part;
use crate::math::Vec3;
use crate::motion::{Clip, Contacts, Flags, Side};

/// Indices into a foot's pairs. The heel point is the ankle joint.
pub(crate) const HEEL: usize = 0;
pub(crate) const TOE: usize = 1;

/// Each array holds the heel, then the toe. A foot without a toe has its heel for both.
#[derive(Clone)]
pub(crate) struct FootTrack {
    pub(crate) side: Side,
    /// Indices into the body's contact points.
    pub(crate) points: [usize; 2],
    /// World positions in each frame.
    pub(crate) paths: [Vec<Vec3>; 2],
    pub(crate) touching: [Vec<bool>; 2],
    pub(crate) planted: [Vec<bool>; 2],
    /// Metres that the ground moves from one frame to the next, as on a treadmill.
    pub(crate) ground_step: Vec3,
}

impl FootTrack {
    /// `None` if the body has no heel point on this side.
    pub(crate) fn of(clip: &Clip, side: Side, contacts: &Contacts) -> Option<Self> {
        let points = foot_points(clip, side)?;
        let flags = |table: &Flags| points.map(|point| table.column(point).collect());
        Some(Self {
            side,
            points,
            paths: paths(clip, points),
            touching: flags(&contacts.touching),
            planted: flags(&contacts.planted),
            ground_step: contacts.ground_velocity / clip.fps() as f32,
        })
    }

    /// The same foot of another clip of equal length, with this foot's contacts.
    pub(crate) fn in_clip(&self, clip: &Clip) -> Option<Self> {
        let points = foot_points(clip, self.side)?;
        let (touching, planted) = (self.touching.clone(), self.planted.clone());
        Some(Self { points, paths: paths(clip, points), touching, planted, ..*self })
    }

    /// The vector from heel to toe.
    pub(crate) fn bone(&self, frame: usize) -> Vec3 {
        self.paths[TOE][frame] - self.paths[HEEL][frame]
    }

    /// The displacement of one end between two frames, relative to the ground.
    pub(crate) fn travel(&self, end: usize, from: usize, to: usize) -> Vec3 {
        self.paths[end][to] - self.paths[end][from] - self.ground_step * (to - from) as f32
    }

    /// Whether either end touches something.
    pub(crate) fn touches(&self, frame: usize) -> bool {
        self.touching[HEEL][frame] || self.touching[TOE][frame]
    }

    /// Whether one end is planted both in `frame` and in the frame before.
    pub(crate) fn stays_planted(&self, end: usize, frame: usize) -> bool {
        self.planted[end][frame - 1] && self.planted[end][frame]
    }
}

fn foot_points(clip: &Clip, side: Side) -> Option<[usize; 2]> {
    let (heel, points) = (Part::Heel(side).find(&clip.body)?, &clip.body.contact_points);
    let is_distinct = |&toe: &usize| {
        points[toe].joint != points[heel].joint || points[toe].offset != Vec3::zeros()
    };
    Some([heel, Part::Toe(side).find(&clip.body).filter(is_distinct).unwrap_or(heel)])
}

fn paths(clip: &Clip, points: [usize; 2]) -> [Vec<Vec3>; 2] {
    points.map(|point| clip.point_path(&clip.body.contact_points[point]))
}
