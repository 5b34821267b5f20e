//! Points against points.

use super::clock::{Clock, Span};
use super::contacts::{ContactScore, Source};
use super::curves::{Paths, add_positions, between};
use super::track::is_lost;
use super::{Breakage, Pair, PairOptions, SKIN_M};
use super::{broken_reference, clearance, energy, mesh, seam};
use crate::base::{Code, Error, Result};
use crate::math::Vec3;
use crate::motion::{Flags, Points};
use crate::scene::Scene;

pub(super) fn pair(reference: &Points, candidate: &Points, options: &PairOptions) -> Result<Pair> {
    check(reference, candidate)?;
    let weights = weights(reference)?;
    let (frames, end) = match first_lost(candidate) {
        Some(frame) => (frame, Breakage::NotFinite),
        None => (candidate.frames(), Breakage::EndedEarly),
    };
    let whole = Span { frames: reference.frames(), fps: reference.fps };
    let clock = Clock::new(whole, Span { frames, fps: candidate.fps }, end)?;
    let size = size(reference);
    let mut pair = Pair::new(&clock, size, options);
    note_reading(&mut pair, reference, candidate);

    let sampled = sample(candidate, &clock);
    let paths =
        Paths { reference: &reference.positions, candidate: &sampled, width: reference.points };
    add_positions(&mut pair, paths, &weights);
    mesh::add(&mut pair, reference, paths);
    energy::add(&mut pair, reference, candidate, &clock);

    let near = options.scene.map(|scene| (scene, Nearness::of(&sampled, reference, scene)));
    if let Some((_, near)) = &near {
        pair.add_penetration(&near.least);
    }
    let score = |both: [&Flags; 2], source| {
        ContactScore::of(both, clock.reference_frames, options.contact_tolerance_frames, source)
    };
    let stored = reference.contacts.as_ref().filter(|_| options.stored_contacts);
    pair.contacts = match (stored, &candidate.contacts, near) {
        (Some(own), Some(other), _) => Some(score([own, &clock.flags(other)], Source::Stored)),
        (Some(own), None, _) => {
            let message = "only the reference has `contacts`, so the candidate misses them all";
            pair.note(Code::CompareNoContacts, message);
            Some(score([own, &Flags::zeros(0, own.width)], Source::Stored))
        }
        (None, _, Some((scene, other))) => {
            let own = Nearness::of(&reference.positions, reference, scene);
            Some(score([&own.touching, &other.touching], Source::Scene))
        }
        (None, _, None) => {
            if reference.contacts.is_some() {
                let message = "contacts are not scored; give --scene to find them in the motion, \
                               or --stored-contacts to take the candidate's word";
                pair.note(Code::CompareContactsNotScored, message);
            }
            None
        }
    };
    pair.doubled_seam = end == Breakage::EndedEarly && seam::in_points(candidate, frames, size);
    Ok(pair)
}

pub(super) fn check_reference(reference: &Points) -> Result<()> {
    let lost = first_lost(reference).or((reference.frames() == 0).then_some(0));
    lost.map_or(Ok(()), |frame| Err(broken_reference(frame)))
}

fn check(reference: &Points, candidate: &Points) -> Result<()> {
    check_reference(reference)?;
    let same = |what: &str, [own, other]: [usize; 2]| {
        if own == other {
            return Ok(());
        }
        let message = format!(
            "the candidate has {other} {what} and the reference {own}; both must have the same, \
             in the same order"
        );
        Err(Error::new(Code::ComparePointMismatch, message))
    };
    same("points", [reference.points, candidate.points])?;
    if let (Some(own), Some(other)) = (&reference.contacts, &candidate.contacts) {
        same("columns of `contacts`", [own.width, other.width])?;
    }
    mesh::check(reference, candidate)
}

/// The first frame whose positions or energies are not finite.
fn first_lost(points: &Points) -> Option<usize> {
    let accounts = energy::accounts(points).into_iter().flatten();
    let in_accounts = accounts.filter_map(|totals| totals.iter().position(|it| !it.is_finite()));
    in_accounts.chain(points.positions.iter().position(is_lost).map(|at| at / points.points)).min()
}

fn is_free(points: &Points, point: usize) -> bool {
    points.fixed.as_ref().is_none_or(|fixed| !fixed[point])
}

fn weights(reference: &Points) -> Result<Vec<f64>> {
    let mass = |point: usize| reference.masses.as_ref().map_or(1.0, |masses| masses[point]);
    let weight = |point| if is_free(reference, point) { mass(point) } else { 0.0 };
    let weights: Vec<f64> = (0..reference.points).map(weight).collect();
    if weights.iter().all(|&weight| weight == 0.0) {
        let message = "each point of the reference is fixed or has no mass, which leaves nothing \
                       to compare; `fixed` is true for the points to leave out";
        return Err(Error::new(Code::CompareNoFreePoints, message));
    }
    Ok(weights)
}

/// Metres across the box around the first frame; for a lone point, around its path; or else 1.
fn size(reference: &Points) -> f32 {
    let diagonal = |all: &[Vec3]| {
        let widen = |(low, high): (Vec3, Vec3), at: &Vec3| (low.inf(at), high.sup(at));
        let (low, high) = all.iter().fold((all[0], all[0]), widen);
        Some(between(low, high).norm() as f32).filter(|size| size.is_normal())
    };
    diagonal(reference.at(0)).or_else(|| diagonal(&reference.positions)).unwrap_or(1.0)
}

fn sample(candidate: &Points, clock: &Clock) -> Vec<Vec3> {
    let mut sampled = Vec::with_capacity(clock.frames * candidate.points);
    for (before, after, share) in clock.brackets() {
        let both = candidate.at(before).iter().zip(candidate.at(after));
        sampled.extend(both.map(|(a, b)| a + (b - a) * share as f32));
    }
    sampled
}

/// How near the free points come to a scene.
struct Nearness {
    /// In each frame, the least clearance.
    least: Vec<f32>,
    touching: Flags,
}

impl Nearness {
    fn of(positions: &[Vec3], reference: &Points, scene: &Scene) -> Self {
        let width = reference.points;
        let frames = positions.len() / width;
        let (mut least, mut touching) = (vec![f32::INFINITY; frames], Flags::zeros(frames, width));
        for index in (0..positions.len()).filter(|index| is_free(reference, index % width)) {
            let distance = clearance(scene, positions[index]);
            least[index / width] = least[index / width].min(distance);
            touching.values[index] = u8::from(distance <= SKIN_M);
        }
        Self { least, touching }
    }
}

fn note_reading(pair: &mut Pair, reference: &Points, candidate: &Points) {
    for (whose, points) in [("reference", reference), ("candidate", candidate)] {
        points.notes.iter().for_each(|note| pair.quote(whose, note));
    }
    let unused = [
        ("`masses`", candidate.masses.is_some() && candidate.masses != reference.masses),
        ("`fixed`", candidate.fixed.is_some() && candidate.fixed != reference.fixed),
        ("`edges`", candidate.edges.is_some() && reference.edges.is_none()),
        ("`triangles`", candidate.triangles.is_some() && reference.triangles.is_none()),
        ("`contacts`", candidate.contacts.is_some() && reference.contacts.is_none()),
    ];
    let keys: Vec<&str> = unused.into_iter().filter_map(|(key, is)| is.then_some(key)).collect();
    if !keys.is_empty() {
        let keys = keys.join(", ");
        let message = format!("passed over the candidate's {keys}, which the reference decides");
        pair.note(Code::CompareCandidateKeys, message);
    }
}
