//! Skeletal motion against skeletal motion.

use super::clock::{Clock, Span};
use super::contacts::{ContactScore, Source};
use super::curves::{Paths, add_positions, add_strain};
use super::{Breakage, Measure, Pair, PairOptions, clearance, seam, skeletons};
use crate::base::{Code, Result};
use crate::contact::{self, Thresholds};
use crate::math::angle_between;
use crate::motion::{Clip, Flags};
use crate::quality;

/// `end` says what follows the candidate's last frame.
pub(super) fn pair(
    reference: &Clip,
    candidate: &Clip,
    end: Breakage,
    options: &PairOptions,
) -> Result<Pair> {
    let joints = skeletons::matching(reference.skeleton(), candidate.skeleton())?;
    let clock = Clock::new(span(reference), span(candidate), end)?;
    let aligned = skeletons::aligned(reference, candidate, &joints, &clock);
    let mut pair = Pair::new(&clock, reference.body.leg_length, options);
    note_reading(&mut pair, reference, candidate);

    let paths = Paths {
        reference: reference.world_positions(),
        candidate: aligned.world_positions(),
        width: joints.len(),
    };
    add_positions(&mut pair, paths, &vec![1.0; joints.len()]);
    add_rotations(&mut pair, reference, &aligned);
    add_bones(&mut pair, reference, &aligned);
    if let Some(scene) = options.scene {
        pair.add_penetration(&quality::clearances(&aligned, |at| clearance(scene, at)));
    }
    let (frames, tolerance) = (clock.reference_frames, options.contact_tolerance_frames);
    pair.contacts = match stored(reference, candidate).filter(|_| options.stored_contacts) {
        Some([own, other]) => {
            Some(ContactScore::of([own, &clock.flags(other)], frames, tolerance, Source::Stored))
        }
        None => (detected(reference).zip(detected(&aligned))).map(|(own, other)| {
            ContactScore::of([&own, &other], frames, tolerance, Source::Detected)
        }),
    };
    pair.doubled_seam = end == Breakage::EndedEarly && seam::in_clip(candidate);
    Ok(pair)
}

/// For a candidate with no finite frame, which misses every contact.
pub(super) fn lost(reference: &Clip, options: &PairOptions) -> Pair {
    let clock = Clock::never_started(span(reference));
    let contacts = detected(reference).map(|own| {
        ContactScore::of(
            [&own, &Flags::zeros(0, own.width)],
            reference.frames(),
            0,
            Source::Detected,
        )
    });
    Pair { contacts, ..Pair::new(&clock, reference.body.leg_length, options) }
}

fn span(clip: &Clip) -> Span {
    Span { frames: clip.frames(), fps: clip.fps() }
}

fn add_rotations(pair: &mut Pair, reference: &Clip, aligned: &Clip) {
    let errors = (0..aligned.frames()).map(|frame| {
        let [own, other] = [reference, aligned].map(|clip| clip.poses().rotations_at(frame));
        let angles = own.iter().zip(other).map(|(a, b)| f64::from(angle_between(a, b)));
        (angles.sum::<f64>() / own.len() as f64).to_degrees()
    });
    pair.add(Measure::RotationError, errors);
}

fn add_bones(pair: &mut Pair, reference: &Clip, aligned: &Clip) {
    let bones: Vec<usize> = (0..)
        .zip(quality::bones(reference))
        .filter_map(|(joint, is)| is.then_some(joint))
        .collect();
    if bones.is_empty() {
        return;
    }
    let length = |clip: &Clip, frame: usize, joint: usize| {
        clip.poses().translation(clip.skeleton(), frame, joint).cast::<f64>().norm()
    };
    let lengths = (0..aligned.frames()).map(|frame| {
        bones.iter().map(move |&joint| [reference, aligned].map(|clip| length(clip, frame, joint)))
    });
    add_strain(pair, reference.body.leg_length, lengths);
}

/// Stored contacts, only if both clips have the same kind: source labels and detected contacts
/// differ by more than most methods do.
fn stored<'a>(reference: &'a Clip, candidate: &'a Clip) -> Option<[&'a Flags; 2]> {
    let names = |clip: &'a Clip| clip.body.contact_points.iter().map(|point| &point.name);
    let (own, other) = (&reference.annotations, &candidate.annotations);
    match (&own.contacts, &other.contacts, &own.source_contacts, &other.source_contacts) {
        (Some(own), Some(other), ..) if names(reference).eq(names(candidate)) => {
            Some([&own.touching, &other.touching])
        }
        (.., Some(own), Some(other)) if own.width == other.width => Some([own, other]),
        _ => None,
    }
}

fn detected(clip: &Clip) -> Option<Flags> {
    let has_points = !clip.body.contact_points.is_empty();
    has_points.then(|| contact::detect(clip, &Thresholds::default()).touching)
}

/// Notes repairs made while reading either clip, which could look like an error or hide one.
fn note_reading(pair: &mut Pair, reference: &Clip, candidate: &Clip) {
    let [own, other] =
        [reference, candidate].map(|clip| (clip.provenance.unit, clip.provenance.up));
    if own != other {
        let [own, other] = [own, other].map(|(unit, up)| format!("{unit} with {up} up"));
        let message = format!("the reference was read as {own}, but the candidate as {other}");
        pair.note(Code::CompareOtherSpace, message);
    }
    for (whose, clip) in [("reference", reference), ("candidate", candidate)] {
        let filled = clip.notes.iter().filter(|note| note.is(Code::ClipGapsFilled));
        filled.for_each(|note| pair.quote(whose, note));
    }
}
