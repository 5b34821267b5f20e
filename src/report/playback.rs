//! Motion made ready for the viewer.
//!
//! A template places a viewer with `{% from "viewer.html" import viewer %}{{ viewer(shows) }}`,
//! and may pass a list of sketches of scenes after the shows.
//! A click on any element with `data-show="N"` then plays show N, from 0; with `data-frame` as
//! well, it stops at that frame of the first track, counted as in its clip.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Serialize;

use super::figure::{Figure, Joints};
use crate::math::Vec3;
use crate::math::runs;
use crate::motion::{Clip, Side};
use crate::rig::side_of_name;
use crate::scene::{Goal, Scenery};

/// A stored phase counts this many steps to a cycle; the byte above means that there is none.
const PHASE_STEPS: f32 = 254.0;
/// A human's leg, as a share of the distance from the hips to the furthest joint.
const LEG_OF_REACH: f32 = 0.85;

/// Tracks that play in step: each one's first frame is at time 0.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Show {
    pub(crate) title: String,
    pub(crate) caption: String,
    pub(crate) tracks: Vec<Track>,
    /// In one space, each in its own colour, rather than side by side.
    pub(crate) overlay: bool,
    pub(crate) marks: Vec<Mark>,
    /// Where playing begins.
    pub(crate) start_s: f64,
}

/// A stretch of a show's timeline, or an instant if it ends where it starts.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Mark {
    pub(crate) label: String,
    pub(crate) start_s: f64,
    pub(crate) end_s: f64,
}

/// Some frames of one clip.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Track {
    /// Shown in the legend; at first, the clip's id.
    pub(crate) name: String,
    /// The clip's number for the frame at time 0.
    pub(crate) first: usize,
    /// How many of the clip's frames it spans.
    pub(crate) frames: usize,
    /// One frame in this many is stored, and the last; the viewer blends between them.
    pub(crate) stride: usize,
    fps: f64,
    /// The length of a leg in metres, which scales all that is drawn.
    size: f32,
    points: Figure,
    /// Point 0 in each stored frame, as little-endian f32 in base64.
    path: String,
    /// Each point relative to point 0, as i16 counts of `step` metres, so a long path costs no precision.
    poses: String,
    step: f32,
    contacts: Vec<Contact>,
    /// Left and right, a byte each for each stored frame.
    phase: Option<String>,
    /// Which of the page's sketches is around it.
    sketch: Option<usize>,
    goals: Vec<GoalPath>,
}

#[derive(Clone, Debug, Serialize)]
struct GoalPath {
    name: String,
    /// As a track's, or just one point if it stands still.
    path: String,
}

#[derive(Clone, Debug, Serialize)]
struct Contact {
    name: String,
    point: usize,
    /// The frames of touchdown and of lift-off, counted from the track's first.
    runs: Vec<[usize; 2]>,
}

impl Show {
    pub(crate) fn new(title: impl Into<String>, tracks: Vec<Track>) -> Self {
        Self { title: title.into(), tracks, ..Self::default() }
    }

    /// Its size on a page.
    pub(crate) fn bytes(&self) -> usize {
        serde_json::to_vec(self).map_or(0, |json| json.len())
    }
}

impl Track {
    /// `frames` is cut to the clip, keeping at least one, and thinned to about `most_frames`.
    pub(crate) fn of(clip: &Clip, frames: Range<usize>, most_frames: usize) -> Self {
        let first = frames.start.min(clip.frames() - 1);
        let frames = first..frames.end.clamp(first + 1, clip.frames());
        let stride = frames.len().div_ceil(most_frames.max(1));
        let kept = stored(frames.clone(), stride);

        let figure = Figure::of(clip).with_crown(clip);
        let poses: Vec<Vec3> = kept.iter().flat_map(|&frame| figure.pose(clip, frame)).collect();
        let phase = clip.annotations.gait.as_ref().map(|gait| {
            let byte = |phase: f32| if phase < 0.0 { u8::MAX } else { (phase * PHASE_STEPS) as u8 };
            let bytes = kept.iter().flat_map(|&frame| gait.phase[frame].map(byte));
            STANDARD.encode(bytes.collect::<Vec<_>>())
        });
        let contacts = contacts(clip, &figure, &frames);
        let plain = Self::packed(clip.id(), figure, &poses, clip.fps(), clip.body.leg_length);
        Self { first, frames: frames.len(), stride, contacts, phase, ..plain }
    }

    /// Every frame of joints that come with no clip. There must be a joint and a frame.
    pub(crate) fn bare(name: &str, joints: Joints, fps: f64) -> Self {
        let (count, start) = (joints.names.len(), joints.positions);
        let frames = || joints.positions.chunks_exact(count);
        let travels = |&joint: &usize| frames().any(|at| at[joint] != start[joint]);
        let hips = (0..count).find(travels).unwrap_or(0);
        let reach = start[hips..count].iter().map(|at| (at - start[hips]).norm());
        let size = LEG_OF_REACH * reach.fold(f32::EPSILON, f32::max);
        let sides: Vec<Option<Side>> = joints.names.iter().map(|name| side_of_name(name)).collect();
        let figure = Figure::joined(joints, hips, size, &sides);
        let poses: Vec<Vec3> =
            frames().flat_map(|at| figure.0.iter().map(move |point| at[point.joint])).collect();
        Self::packed(name, figure, &poses, fps, size)
    }

    /// Puts a track, fresh from `clip`, in scenery whose sketch is number `sketch` of the page.
    pub(crate) fn amid(self, scenery: &Scenery, sketch: usize, clip: &Clip) -> Self {
        let kept = stored(self.first..self.first + self.frames, self.stride);
        let path_of = |Goal { name, joint, point }: &Goal| {
            let point = Vec3::from(*point);
            let path = match joint {
                None => encoded([point].into_iter()),
                Some(joint) => {
                    let joint = clip.joint_called(joint).ok()?;
                    encoded(kept.iter().map(|&frame| {
                        clip.positions_at(frame)[joint] + clip.world_rotation(frame, joint) * point
                    }))
                }
            };
            Some(GoalPath { name: name.clone(), path })
        };
        let goals = scenery.goals.iter().filter_map(path_of).collect();
        Self { sketch: (!scenery.sketch.is_empty()).then_some(sketch), goals, ..self }
    }

    /// Plays `by` times as fast.
    pub(crate) fn hastened(self, by: f64) -> Self {
        Self { fps: self.fps * by, ..self }
    }

    pub(crate) fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// What one stored frame of a clip adds to a page, at most.
    pub(crate) fn bytes_per_frame(clip: &Clip) -> usize {
        let tips = clip.skeleton().iter().filter(|joint| joint.end_site.is_some()).count();
        let extra = clip.body.contact_points.iter().filter(|point| point.offset != Vec3::zeros());
        let points =
            clip.skeleton().len() + tips + extra.count() + usize::from(clip.calibration.is_some());
        (4 * (size_of::<[f32; 3]>() + points * size_of::<[i16; 3]>() + 2)).div_ceil(3)
    }

    fn packed(name: &str, points: Figure, poses: &[Vec3], fps: f64, size: f32) -> Self {
        let frames = || poses.chunks_exact(points.0.len());
        let relative = || frames().flat_map(|at| at.iter().map(move |point| point - at[0]));
        let step =
            relative().map(|at| at.amax()).fold(f32::EPSILON, f32::max) / f32::from(i16::MAX);
        let counts =
            relative().flat_map(|at| [at.x, at.y, at.z].map(|v| (v / step).round() as i16));
        Self {
            name: name.to_owned(),
            first: 0,
            frames: frames().len(),
            stride: 1,
            fps,
            size,
            path: encoded(frames().map(|at| at[0])),
            poses: STANDARD.encode(counts.flat_map(i16::to_le_bytes).collect::<Vec<_>>()),
            step,
            points,
            contacts: Vec::new(),
            phase: None,
            sketch: None,
            goals: Vec::new(),
        }
    }
}

/// One frame in `stride`, and the last.
fn stored(frames: Range<usize>, stride: usize) -> Vec<usize> {
    let mut kept: Vec<usize> = frames.clone().step_by(stride).collect();
    kept.extend(Some(frames.end - 1).filter(|last| kept.last() != Some(last)));
    kept
}

fn encoded(points: impl Iterator<Item = Vec3>) -> String {
    let values = points.flat_map(|at| [at.x, at.y, at.z]);
    STANDARD.encode(values.flat_map(f32::to_le_bytes).collect::<Vec<_>>())
}

fn contacts(clip: &Clip, figure: &Figure, frames: &Range<usize>) -> Vec<Contact> {
    let Some(found) = &clip.annotations.contacts else { return Vec::new() };
    let points = clip.body.contact_points.iter().enumerate();
    let contacts = points.filter_map(|(column, point)| {
        let down = found.touching.column(column).take(frames.end).skip(frames.start);
        Some(Contact {
            name: point.name.clone(),
            point: figure.find(point.joint, point.offset)?,
            runs: runs(&down.collect::<Vec<_>>()).map(|run| [run.start, run.end]).collect(),
        })
    });
    contacts.collect()
}
