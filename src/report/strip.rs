//! A strip of evenly spaced poses as a standalone SVG.
//!
//! The projection is orthographic and level, so the floor is a line and heights can be compared.
//! Each pose is moved sideways into its own cell.

mod sheet;

use std::f32::consts::FRAC_1_SQRT_2;
use std::ops::Range;

use super::figure::Figure;
use super::page::render;
use super::view::Excerpt;
use crate::math::{Vec3, horizontal};
use crate::motion::{Clip, Side};
use crate::rig::facing;
use sheet::Sheet;

/// Leg lengths. A body that ends nearer than this to its start has no direction of travel.
const LEAST_TRAVEL: f32 = 1.0;
/// Leg lengths: a human's skull.
const HEAD_RADIUS: f32 = 0.12;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Strip {
    /// In a row, from the first frame to the last. A shorter clip shows each frame once.
    pub(crate) poses: usize,
    /// One row, in step and with the hips on one vertical, rather than a row for each clip.
    pub(crate) overlay: bool,
    /// Seen from half-way between the side and the front, rather than from the side.
    pub(crate) three_quarter: bool,
}

/// One clip in one frame. In metres: x is right of the cell's centre, y up, and z toward the camera.
struct Pose<'a> {
    subject: &'a Subject<'a>,
    frame: usize,
    points: Vec<Vec3>,
}

struct Subject<'a> {
    clip: &'a Clip,
    frames: Range<usize>,
    figure: Figure,
    /// Its place among the clips.
    number: usize,
}

struct Cell<'a> {
    time_s: f64,
    poses: Vec<Pose<'a>>,
}

impl Strip {
    /// All clips are at one scale, and named by their ids. Contacts are marked where a clip has them.
    pub(crate) fn svg(&self, clips: &[Excerpt]) -> String {
        let subject = |(number, excerpt)| Subject::of(excerpt, number);
        let subjects: Vec<_> = clips.iter().enumerate().map(subject).collect();
        let groups = subjects.chunks(if self.overlay { clips.len().max(1) } else { 1 });
        let rows: Vec<_> = groups.map(|group| self.cells(group)).collect();
        render("strip.svg", &Sheet::of(&rows, self.overlay))
    }

    /// The group's first clip sets the camera direction, and its longest sets the sample times.
    fn cells<'a>(&self, group: &'a [Subject<'a>]) -> Vec<Cell<'a>> {
        let forward = group[0].forward();
        let left = Vec3::y().cross(&forward);
        // A single frame is usually a T-pose, whose arms a side view would foreshorten.
        let is_turned = self.three_quarter || group[0].frames.len() == 1;
        let right = if is_turned { (forward + left) * FRAC_1_SQRT_2 } else { forward };
        let toward = right.cross(&Vec3::y());

        let longer =
            |a: &'a Subject, b: &'a Subject| if b.duration_s() > a.duration_s() { b } else { a };
        let longest = group.iter().fold(&group[0], longer);
        let (count, fps) = (longest.frames.len(), longest.clip.fps());
        let steps = self.poses.clamp(1, count) - 1;
        let cell = |step: usize| {
            let offset = (step * (count - 1) + steps / 2) / steps.max(1);
            let time_s = (longest.frames.start + offset) as f64 / fps;
            let poses = group.iter().filter_map(|subject| {
                let own_offset = (offset as f64 / fps * subject.clip.fps()).round() as usize;
                let frame = subject.frames.start + own_offset;
                let has_ended = frame >= subject.frames.end;
                let world = (!has_ended).then(|| subject.figure.pose(subject.clip, frame))?;
                let centre = horizontal(world[0]);
                let seen = |at: Vec3| Vec3::new(at.dot(&right), at.y, at.dot(&toward));
                let points = world.iter().map(|at| seen(at - centre)).collect();
                Some(Pose { subject, frame, points })
            });
            Cell { time_s, poses: poses.collect() }
        };
        (0..=steps).map(cell).collect()
    }
}

impl<'a> Subject<'a> {
    fn of(Excerpt { clip, frames, .. }: &'a Excerpt, number: usize) -> Self {
        Self { clip, frames: frames.clone(), figure: Figure::of(clip), number }
    }

    fn duration_s(&self) -> f64 {
        (self.frames.len() - 1) as f64 / self.clip.fps()
    }

    /// A horizontal unit vector: the direction of travel, or else of facing, or else of greatest extent.
    fn forward(&self) -> Vec3 {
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
    fn head(&self) -> Option<(Vec3, f32)> {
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
    fn contacts(&self) -> impl Iterator<Item = usize> {
        let Subject { clip, figure, .. } = self.subject;
        let flags = clip.annotations.contacts.iter().flat_map(|all| all.touching.at(self.frame));
        let down = clip.body.contact_points.iter().zip(flags).filter(|(_, flag)| **flag != 0);
        down.filter_map(|(point, _)| figure.find(point.joint, point.offset))
    }
}
