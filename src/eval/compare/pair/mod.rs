//! One candidate against its reference, frame by frame.
//!
//! Whatever weighs or scales an error (masses, masks, topology, roles, lengths) is the reference's,
//! so that nothing in the candidate's file can make its own errors count for less.

mod alike;
mod clips;
mod clock;
mod contacts;
mod curves;
mod energy;
mod measure;
mod mesh;
mod points;
mod seam;
mod skeletons;
mod start;
#[cfg(test)]
mod tests;
mod track;

use serde::Serialize;

pub(crate) use alike::made_alike;
pub(crate) use contacts::ContactScore;
pub(crate) use measure::Measure;
pub(crate) use track::{Gaps, Track};

use crate::base::{Code, Error, Note, Result};
use crate::math::Vec3;
use crate::quality::Penetration;
use crate::scene::Scene;
use clock::Clock;

/// Metres. A point this near a surface touches it, and one deeper than this penetrates, as in the
/// `quality` stage.
const SKIN_M: f32 = 0.01;

#[derive(Clone, Copy, Debug)]
pub(crate) struct PairOptions<'a> {
    pub(crate) scene: Option<&'a Scene>,
    /// In place of the reference's leg length, or the size of its points.
    pub(crate) reference_length_m: Option<f32>,
    /// In frames of the reference.
    pub(crate) contact_tolerance_frames: usize,
    /// Whether to score the candidate's stored contacts, and not those that its motion shows.
    pub(crate) stored_contacts: bool,
}

impl Default for PairOptions<'_> {
    fn default() -> Self {
        Self {
            scene: None,
            reference_length_m: None,
            contact_tolerance_frames: 2,
            stored_contacts: false,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Pair {
    /// Of the common times, which are the reference's.
    pub(crate) fps: f64,
    /// How many values each curve has, unless the candidate broke.
    pub(crate) reference_frames: usize,
    /// In the order of [`Measure::ALL`], all of one length, and none empty.
    pub(crate) curves: Vec<Curve>,
    pub(crate) reference_length_m: f32,
    /// The first frame of the reference that the candidate has no pose for. Curves stop before it.
    pub(crate) broken_at: Option<(usize, Breakage)>,
    pub(crate) contacts: Option<ContactScore>,
    /// The candidate's, if there is a scene.
    pub(crate) penetration: Option<Penetration>,
    pub(crate) doubled_seam: bool,
    pub(crate) notes: Vec<Note>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Breakage {
    NotFinite,
    EndedEarly,
}

/// One value for each frame: finite, not negative, and better when smaller.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Curve {
    pub(crate) measure: Measure,
    pub(crate) values: Vec<f32>,
}

/// An error means that the two cannot be compared. A candidate that breaks is a result.
pub(crate) fn pair(reference: &Track, candidate: &Track, options: &PairOptions) -> Result<Pair> {
    if let Some(length) = options.reference_length_m.filter(|l| !(l.is_normal() && *l > 0.0)) {
        let message = format!("the reference length must be a number above 0, not {length}");
        return Err(Error::new(Code::CompareBadLength, message));
    }
    let mut pair = match (reference, candidate) {
        (Track::Broken(before), _) => {
            Err(broken_reference(before.as_ref().map_or(0, |clip| clip.frames())))
        }
        (Track::Clip(reference), Track::Clip(candidate)) => {
            start::pair(reference, candidate, Breakage::EndedEarly, options)
        }
        (Track::Clip(reference), Track::Broken(Some(before))) => {
            start::pair(reference, before, Breakage::NotFinite, options)
        }
        (Track::Clip(reference), Track::Broken(None)) => Ok(clips::lost(reference, options)),
        (Track::Points(reference), Track::Points(candidate)) => {
            points::pair(reference, candidate, options)
        }
        (Track::Clip(_), Track::Points(_)) => Err(other_kind("skeletal motion", "plain points")),
        (Track::Points(_), _) => Err(other_kind("plain points", "skeletal motion")),
    }?;
    pair.curves.sort_by_key(|curve| curve.measure);
    Ok(pair)
}

impl Track {
    /// Returns the track if it is valid as a reference.
    pub(crate) fn sound(self) -> Result<Self> {
        match &self {
            Self::Clip(_) => Ok(()),
            Self::Points(points) => points::check_reference(points),
            Self::Broken(before) => {
                Err(broken_reference(before.as_ref().map_or(0, |clip| clip.frames())))
            }
        }?;
        Ok(self)
    }
}

impl Pair {
    /// With nothing measured yet. `own_length_m` is the size of the reference.
    fn new(clock: &Clock, own_length_m: f32, options: &PairOptions) -> Self {
        Self {
            fps: clock.fps,
            reference_frames: clock.reference_frames,
            curves: Vec::new(),
            reference_length_m: options.reference_length_m.unwrap_or(own_length_m),
            broken_at: clock.broken_at,
            contacts: None,
            penetration: None,
            doubled_seam: false,
            notes: clock.notes.clone(),
        }
    }

    /// Values that overflow float32 are clamped to its maximum.
    fn add(&mut self, measure: Measure, values: impl IntoIterator<Item = f64>) {
        let values: Vec<f32> = values.into_iter().map(|it| (it as f32).min(f32::MAX)).collect();
        if !values.is_empty() {
            self.curves.push(Curve { measure, values });
        }
    }

    /// `clearances` has the candidate's least in each frame.
    fn add_penetration(&mut self, clearances: &[f32]) {
        let depths: Vec<f32> = clearances.iter().map(|&c| if c < 0.0 { -c } else { 0.0 }).collect();
        self.penetration = (!depths.is_empty()).then(|| Penetration::of(&depths, self.fps, SKIN_M));
        self.add(Measure::Penetration, depths.into_iter().map(f64::from));
    }

    fn note(&mut self, code: Code, message: impl Into<String>) {
        self.notes.push(Note::new(code, message));
    }

    /// Passes on a note that was made when one of the two was read.
    fn quote(&mut self, whose: &str, note: &Note) {
        let message = format!("in the {whose}, {}", note.message());
        self.notes.push(note.reworded(message));
    }
}

/// Metres to the nearest surface, and below 0 inside it.
fn clearance(scene: &Scene, at: Vec3) -> f32 {
    scene.nearest(at).map_or(f32::INFINITY, |hit| hit.distance)
}

fn broken_reference(frame: usize) -> Error {
    let message =
        format!("frame {frame} of the reference is missing or not finite; repair or cut it");
    Error::new(Code::CompareBrokenReference, message)
}

fn other_kind(reference: &str, candidate: &str) -> Error {
    let message = format!(
        "the reference is {reference}, but the candidate is {candidate}; an npz is skeletal only \
         if it has rotations or `parents`"
    );
    Error::new(Code::CompareKindMismatch, message)
}
