//! The clips of a strip, and their poses as the camera sees them.

use std::ops::Range;

use crate::math::{Vec3, horizontal};
use crate::motion::{Clip, Side};
use crate::report::figure::Figure;
use crate::report::view::Excerpt;
use crate::rig::facing;

/// Leg lengths. A body that ends nearer than this to its start has no direction of travel.
const LEAST_TRAVEL: f32 = 1.0;
/// Leg lengths: a human's skull.
const HEAD_RADIUS: f32 = 0.12;

/// One clip in one frame. In metres: x is right of the cell's centre, y up, and z toward the camera.
pub(super) struct Pose<'a> {
    pub(super) subject: &'a Subject<'a>,
    pub(super) frame: usize,
    pub(super) points: Vec<Vec3>,
}

pub(super) struct Subject<'a> {
    pub(super) clip: &'a Clip,
    pub(super) frames: Range<usize>,
    pub(super) figure: Figure,
    /// Its place among the clips.
    pub(super) number: usize,
}

pub(super) struct Cell<'a> {
    pub(super) time_s: f64,
    pub(super) poses: Vec<Pose<'a>>,
}

impl<'a> Subject<'a> {
    pub(super) fn of(Excerpt { clip, frames, .. }: &'a Excerpt, number: usize) -> Self {
        Self { clip, frames: frames.clone(), figure: Figure::of(clip), number }
    }

    pub(super) fn duration_s(&self) -> f64 {
        (self.frames.len() - 1) as f64 / self.clip.fps()
    }

    /// A horizontal unit vector: the direction of travel, or else of facing, or else of greatest extent.
    pub(super) fn forward(&self) -> Vec3 {
        let (clip, leg) = (self.clip, self.clip.body.leg_length);
        let first = self.figure.pose(clip, self.frames.start);
        let travel = clip.positions_at(self.frames.end - 1)[clip.body.hips] - first[0];
        let furthest = || {
            let reaches = first.iter().map(|at| horizontal(at - first[0]));
            reaches.max_by(|a, b| a.norm().total_cmp(&b.norm()))?.try_normalize(f32::EPSILON)
        };
        let across_sides = || {
            let sum = |side| -> Vec3 {
                let points = first.iter().zip(&self.figure.0);
                points
                    .filter(|(_, point)| point.side == Some(side))
                    .map(|(at, _)| at - first[0])
                    .sum()
            };
            (sum(Side::Left) - sum(Side::Right)).cross(&Vec3::y()).try_normalize(HEAD_RADIUS * leg)
        };
        (horizontal(travel).try_normalize(LEAST_TRAVEL * leg))
            .or_else(|| facing(clip, self.frames.start))
            .or_else(across_sides)
            .or_else(furthest)
            .unwrap_or_else(Vec3::z)
    }
}

impl Pose<'_> {
    /// Centre and radius. It lies toward the head's furthest child, or else away from the neck.
    pub(super) fn head(&self) -> Option<(Vec3, f32)> {
        let points = &self.subject.figure.0;
        let head = points.iter().position(|point| point.head)?;
        let at = self.points[head];
        let children = points.iter().zip(&self.points).filter(|(p, _)| p.parent == Some(head));
        let bone = children.map(|(_, to)| to - at).max_by(|a, b| a.norm().total_cmp(&b.norm()));
        let along = bone.and_then(|bone| bone.try_normalize(f32::EPSILON));
        let from_neck = || (at - self.points[points[head].parent?]).try_normalize(f32::EPSILON);
        let radius = HEAD_RADIUS * self.subject.clip.body.leg_length;
        // The bone's end should not stick out of the skull.
        let distance = (bone.map_or(0.0, |bone| bone.norm()) - radius).clamp(radius, 2.0 * radius);
        Some((at + along.or_else(from_neck)? * distance, radius))
    }

    /// The contact points that touch the ground.
    pub(super) fn contacts(&self) -> impl Iterator<Item = usize> {
        let Subject { clip, figure, .. } = self.subject;
        let flags = clip.annotations.contacts.iter().flat_map(|all| all.touching.at(self.frame));
        let down = clip.body.contact_points.iter().zip(flags).filter(|(_, flag)| **flag != 0);
        down.filter_map(|(point, _)| figure.find(point.joint, point.offset))
    }
}
