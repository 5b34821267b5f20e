//! A strip of evenly spaced poses as a standalone SVG.
//!
//! The projection is orthographic and level, so the floor is a line and heights can be compared.
//! Each pose is moved sideways into its own cell.

mod pose;
mod sheet;

use std::f32::consts::FRAC_1_SQRT_2;

use super::page::render;
use super::view::Excerpt;
use crate::math::{Vec3, horizontal};
use pose::{Cell, Pose, Subject};
use sheet::Sheet;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Strip {
    /// In a row, from the first frame to the last. A shorter clip shows each frame once.
    pub(crate) poses: usize,
    /// One row, in step and with the hips on one vertical, rather than a row for each clip.
    pub(crate) overlay: bool,
    /// Seen from half-way between the side and the front, rather than from the side.
    pub(crate) three_quarter: bool,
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
