//! A clip as BVH, in the unit and up axis of its source.

use std::io::Write;

use super::channels::collapsed_joints;
use super::timing::frame_time;
use crate::base::{Code, Note, Result};
use crate::formats::Written;
use crate::math::{Vec3, to_euler};
use crate::motion::{Clip, Joint, Limits, Skeleton};

/// Six decimals: a micrometre in a file of metres, and finer than float32 for most angles.
const DECIMALS: usize = 6;
const STEPS_PER_UNIT: f64 = 10_u32.pow(DECIMALS as u32) as f64;

/// Below this, a value's count of steps fits an integer.
const LARGEST_FIXED: f64 = 1e12;

/// Bytes for a usual value and its separator, to size the buffer.
const VALUE_BYTES: usize = 11;

pub(in crate::formats) fn write(clip: &Clip) -> Result<Written> {
    let mut notes = Vec::new();
    let (mut joints, translations) = in_source_space(clip);
    notes.extend(make_names_safe(&mut joints));
    notes.extend(keep_channels_absolute(
        &mut joints,
        clip.poses().translated_joints(),
        &translations,
    ));
    let limits = Limits { joints: joints.len(), depth: joints.len(), ..Limits::default() };
    let skeleton = Skeleton::new(joints, &limits, &mut notes)?;

    let order = depth_first(&skeleton);
    if !order.is_sorted() {
        let message = "wrote the joints in depth-first order, as BVH requires; match them by name";
        notes.push(Note::new(Code::BvhJointsReordered, message));
    }
    let mut text = Text::default();
    text.hierarchy(&skeleton, &order, clip.poses().translated_joints());
    text.motion(clip, &order, &translations);
    Ok(Written { bytes: text.bytes, side_files: Vec::new(), notes })
}

/// The joints and their translations, with the values that a reader of the file will get.
fn in_source_space(clip: &Clip) -> (Vec<Joint>, Vec<Vec3>) {
    let (metres, up) = (clip.provenance.unit.metres(), clip.provenance.up);
    let in_units = |v: Vec3| v.map(|x| (steps(f64::from(x) / metres) / STEPS_PER_UNIT) as f32);
    let convert = |joint: usize, v: Vec3| in_units(if joint == 0 { up.turn_back(v) } else { v });
    let joints = clip.skeleton().iter().enumerate().map(|(index, joint)| Joint {
        offset: convert(index, joint.offset),
        end_site: joint.end_site.map(in_units),
        ..joint.clone()
    });
    let translations =
        clip.poses().translated_joints().iter().cycle().zip(&clip.poses().translations);
    (joints.collect(), translations.map(|(&joint, &v)| convert(joint, v)).collect())
}

fn make_names_safe(joints: &mut [Joint]) -> Option<Note> {
    let mut first = None;
    for Joint { name, .. } in joints {
        let inner = name.len() - name.trim_start().len()..name.trim_end().len();
        let is_safe = |at: usize, letter: char| {
            inner.contains(&at) && !letter.is_control() && !"{}\u{2028}\u{2029}".contains(letter)
        };
        let safe: String =
            name.char_indices().map(|(at, c)| if is_safe(at, c) { c } else { '_' }).collect();
        if safe != *name {
            first.get_or_insert_with(|| format!("{name:?} to {safe:?}"));
            *name = safe;
        }
    }
    let message = format!("changed names that BVH cannot hold, first {}", first?);
    Some(Note::new(Code::BvhJointsRenamed, message))
}

/// Moves any OFFSET that would make the reader add the position channels to it.
fn keep_channels_absolute(
    joints: &mut [Joint],
    translated_joints: &[usize],
    translations: &[Vec3],
) -> Option<Note> {
    let collapsed = collapsed_joints(joints, translated_joints, translations);
    for (&joint, &at_first) in translated_joints.iter().zip(translations) {
        if collapsed.contains(&joint) {
            joints[joint].offset = at_first;
        }
    }
    let name = &joints[*collapsed.first()?].name;
    let message = format!(
        "joints that stay near their parent's origin, first {name:?}, have their first position \
         as OFFSET, so that their channels are not taken as additions to it"
    );
    Some(Note::new(Code::BvhOffsetsMoved, message))
}

fn depth_first(skeleton: &Skeleton) -> Vec<usize> {
    let (mut order, mut waiting) = (Vec::new(), vec![0]);
    while let Some(joint) = waiting.pop() {
        order.push(joint);
        let others = waiting.len();
        waiting.extend(skeleton.children(joint));
        waiting[others..].reverse();
    }
    order
}

/// The nearest whole number of last decimal places.
fn steps(value: f64) -> f64 {
    (value * STEPS_PER_UNIT).round()
}

#[derive(Default)]
struct Text {
    bytes: Vec<u8>,
    /// Braces that are open.
    depth: usize,
}

impl Text {
    fn hierarchy(&mut self, skeleton: &Skeleton, order: &[usize], translated_joints: &[usize]) {
        self.line("HIERARCHY");
        for &index in order {
            let joint = &skeleton[index];
            self.close_to(skeleton.ancestors(index).count() - 1);
            let keyword = if index == 0 { "ROOT" } else { "JOINT" };
            self.open(&format!("{keyword} {}", joint.name), joint.offset);
            let start = if translated_joints.contains(&index) {
                "6 Xposition Yposition Zposition"
            } else {
                "3"
            };
            let [a, b, c] = joint.order.axes();
            self.line(&format!("CHANNELS {start} {a:?}rotation {b:?}rotation {c:?}rotation"));
            // Some programs lose a leaf that has no End Site.
            if joint.end_site.is_some() || skeleton.children(index).next().is_none() {
                self.open("End Site", joint.end_site.unwrap_or_default());
                self.close_to(self.depth - 1);
            }
        }
        self.close_to(0);
    }

    fn motion(&mut self, clip: &Clip, order: &[usize], translations: &[Vec3]) {
        let (skeleton, poses) = (clip.skeleton(), clip.poses());
        self.line("MOTION");
        self.line(&format!("Frames: {}", clip.frames()));
        self.line(&format!("Frame Time: {}", frame_time(clip.fps())));
        self.bytes.reserve(3 * VALUE_BYTES * (poses.rotations.len() + translations.len()));

        let to_source_up = clip.provenance.up.to_y_up().inverse();
        let mut angles = vec![None; skeleton.len()];
        for (frame, translations) in
            translations.chunks_exact(poses.translated_joints().len()).enumerate()
        {
            for &joint in order {
                if let Some(slot) = poses.slot(joint) {
                    self.values(translations[slot].cast().into());
                }
                let local = poses.rotations_at(frame)[joint];
                let local = if joint == 0 { to_source_up * local } else { local };
                let next = to_euler(&local, skeleton[joint].order, angles[joint]);
                self.values(*angles[joint].insert(next));
            }
            self.end_values();
        }
    }

    fn open(&mut self, title: &str, offset: Vec3) {
        self.line(title);
        self.line("{");
        self.depth += 1;
        self.start_line("OFFSET ");
        self.values(offset.cast().into());
        self.end_values();
    }

    fn close_to(&mut self, depth: usize) {
        while self.depth > depth {
            self.depth -= 1;
            self.line("}");
        }
    }

    fn start_line(&mut self, text: &str) {
        self.bytes.extend(std::iter::repeat_n(b'\t', self.depth).chain(text.bytes()));
    }

    fn line(&mut self, text: &str) {
        self.start_line(text);
        self.bytes.push(b'\n');
    }

    /// Each with a space after it.
    fn values(&mut self, values: [f64; 3]) {
        for value in values {
            push_decimal(&mut self.bytes, value);
            self.bytes.push(b' ');
        }
    }

    fn end_values(&mut self) {
        self.bytes.pop();
        self.bytes.push(b'\n');
    }
}

/// As `{value:.6}`, but in integer arithmetic, which is quicker, and never as `-0.000000`.
fn push_decimal(bytes: &mut Vec<u8>, value: f64) {
    if value.abs() >= LARGEST_FIXED {
        // Writing to a vector cannot fail.
        let _ = write!(bytes, "{value:.DECIMALS$}");
        return;
    }
    let steps = steps(value) as i64;
    let mut digits = [b'0'; 20];
    let (mut rest, mut start) = (steps.unsigned_abs(), digits.len());
    while rest > 0 {
        start -= 1;
        digits[start] += (rest % 10) as u8;
        rest /= 10;
    }
    let point = digits.len() - DECIMALS;
    if steps < 0 {
        bytes.push(b'-');
    }
    bytes.extend_from_slice(&digits[start.min(point - 1)..point]);
    bytes.push(b'.');
    bytes.extend_from_slice(&digits[point..]);
}

#[cfg(test)]
mod tests;
