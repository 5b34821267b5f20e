//! One foot of the source beside the same foot of the result, at the result's size.

use crate::contact::{self, Thresholds};
use crate::math::Vec3;
use crate::math::stats::median;
use crate::motion::{Clip, Contacts, Flags, Side};
use crate::repair::holds::foot_columns;
pub(super) use crate::repair::holds::{HEEL, TOE};

/// A foot through a clip, in the result's metres.
pub(super) struct Foot {
    /// Heel and toe in each frame, relative to a ground that may itself be moving.
    pub(super) paths: [Vec<Vec3>; 2],
    /// The heel point's height over the toe when the foot stands flat.
    ankle_height: f32,
}

impl Foot {
    /// The height of the lower end of the sole.
    pub(super) fn sole(&self, frame: usize) -> f32 {
        (self.paths[HEEL][frame].y - self.ankle_height).min(self.paths[TOE][frame].y)
    }

    /// How much higher over the toe the heel is than when the foot stands flat.
    pub(super) fn heel_lift(&self, frame: usize) -> f32 {
        self.paths[HEEL][frame].y - self.ankle_height - self.paths[TOE][frame].y
    }

    /// How far heel and toe move from the frame before.
    pub(super) fn steps(&self, frame: usize) -> [Vec3; 2] {
        self.paths.each_ref().map(|path| path[frame] - path[frame - 1])
    }
}

pub(super) struct Footing {
    pub(super) side: Side,
    pub(super) source: Foot,
    pub(super) result: Foot,
    /// Whether the source's heel or toe touches something, in each frame.
    pub(super) touching: Vec<bool>,
    /// Whether the source's heel, and its toe, is also still.
    pub(super) planted: [Vec<bool>; 2],
}

/// Each foot that both bodies have.
pub(super) fn footings(source: &Clip, result: &Clip) -> Vec<Footing> {
    if source.body.contact_points.is_empty() {
        return Vec::new();
    }
    let known = source.annotations.contacts.clone();
    let contacts = known.unwrap_or_else(|| contact::detect(source, &Thresholds::default()));
    let footing = |side| Footing::of(source, result, side, &contacts);
    Side::BOTH.into_iter().filter_map(footing).collect()
}

impl Footing {
    fn of(source: &Clip, result: &Clip, side: Side, contacts: &Contacts) -> Option<Self> {
        let (mut from, mut to) = (foot_columns(source, side)?, foot_columns(result, side)?);
        let flags = |table: &Flags| from.map(|column| table.column(column).collect::<Vec<_>>());
        let (touching, mut planted) = (flags(&contacts.touching), flags(&contacts.planted));
        if from[HEEL] == from[TOE] || to[HEEL] == to[TOE] {
            // A foot with no length has only its ankle to compare.
            (from[TOE], to[TOE], planted[TOE]) = (from[HEEL], to[HEEL], planted[HEEL].clone());
        }
        let both = || touching[HEEL].iter().zip(&touching[TOE]);
        let flat: Vec<bool> = both().map(|(heel, toe)| heel & toe).collect();

        let scale = result.body.leg_length / source.body.leg_length;
        let ground_step = contacts.ground_velocity * (scale / source.fps() as f32);
        let ground = |frame: usize| ground_step * frame as f32;
        Some(Self {
            side,
            source: foot(source, from, &flat, |frame, at| at * scale - ground(frame)),
            result: foot(result, to, &flat, |frame, at| at - ground(frame)),
            touching: both().map(|(heel, toe)| heel | toe).collect(),
            planted,
        })
    }
}

fn foot(clip: &Clip, ends: [usize; 2], flat: &[bool], place: impl Fn(usize, Vec3) -> Vec3) -> Foot {
    let paths: [Vec<Vec3>; 2] = ends.map(|column| {
        let path = clip.point_path(&clip.body.contact_points[column]);
        path.into_iter().enumerate().map(|(frame, at)| place(frame, at)).collect()
    });
    let rise = |frame: usize| paths[HEEL][frame].y - paths[TOE][frame].y;
    let mut rises: Vec<f32> = (0..flat.len()).filter(|&frame| flat[frame]).map(rise).collect();
    Foot { ankle_height: median(&mut rises).unwrap_or(0.0), paths }
}
