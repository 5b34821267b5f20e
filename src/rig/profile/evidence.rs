//! The summed observations of any number of clips, and the profiles that follow from them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::observation::Observation;
use super::up_votes::UpVotes;
use super::{Grounds, Profiles, RigProfile};
use crate::base::{Checksum, Note};
use crate::motion::{Calibration, Role, Sides, Up};
use crate::rig::calibration::Merit;
use crate::rig::unit::UnitGuess;

/// Frames. A clip's vote grows with its length up to the sample that it is judged on.
const FULL_VOTE: usize = 64;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Evidence {
    rigs: BTreeMap<Checksum, RigEvidence>,
    families: BTreeMap<Checksum, Family>,
}

/// What rigs with the same names and parents tell each other.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Family {
    up: UpVotes,
    /// Leg lengths in millimetres, of the clips whose file shows its unit.
    stated_legs_mm: BTreeSet<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct RigEvidence {
    family: Checksum,
    up: UpVotes,
    /// In the order of their roles.
    readings: Vec<Reading>,
}

/// The clips that gave one set of roles.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Reading {
    roles: BTreeMap<Role, String>,
    clips: u64,
    votes: u64,
    /// The best-founded of their verdicts on left and right, and the notes that came with it.
    sides: Sides,
    notes: Vec<Note>,
    /// The votes for each guess, in the order of the guesses.
    units: Vec<(UnitGuess, u64)>,
    /// The least leg length, in the file's unit.
    leg: f32,
    /// By the up axis that the clip was taken to have.
    calibrations: BTreeMap<Up, Best>,
}

/// The clips that calibrate best. One best clip, unlike a mean, seldom changes when a file is added.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Best {
    pose: Arc<Offer>,
    hinges: Arc<Offer>,
}

/// One clip's calibration.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Offer {
    pub(super) clip_id: String,
    pub(super) merit: Merit,
    pub(super) calibration: Arc<Calibration>,
    /// The joints that are calibrated from the limbs' hinges.
    pub(super) limb_joints: Vec<String>,
}

impl Evidence {
    pub(super) fn of(seen: &Observation) -> Self {
        let length = seen.frames.min(FULL_VOTE) as u64;
        let certainty = if seen.roles.is_empty() { 1 } else { certainty(seen.sides) };
        let (unit, size) = (seen.space.unit, &seen.space.size);
        let reading = Reading {
            roles: seen.names.clone(),
            clips: 1,
            votes: length * certainty,
            sides: seen.sides,
            notes: seen.notes.clone(),
            units: vec![(unit, length)],
            leg: size.leg,
            calibrations: BTreeMap::new(),
        };
        let up = UpVotes::of(seen.space.up, length);
        let family = Family {
            up: if seen.space.up.is_stated() { UpVotes::default() } else { up.clone() },
            stated_legs_mm: unit.leg_mm(size).filter(|_| seen.shows_size).into_iter().collect(),
        };
        let rig = RigEvidence { family: seen.keys.family, up, readings: vec![reading] };
        Self { rigs: [(seen.keys.rig, rig)].into(), families: [(seen.keys.family, family)].into() }
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        for (key, family) in &other.families {
            let own = self.families.entry(*key).or_default();
            own.up.merge(&family.up);
            own.stated_legs_mm.extend(&family.stated_legs_mm);
        }
        for (key, rig) in &other.rigs {
            self.rigs.entry(*key).and_modify(|own| own.merge(rig)).or_insert_with(|| rig.clone());
        }
    }

    /// Whether a clip of this merit would calibrate its rig at least as well as any so far.
    pub(super) fn wants(&self, seen: &Observation, merit: Merit, clip_id: &str) -> bool {
        let rig = self.rigs.get(&seen.keys.rig);
        let reading = rig.and_then(|rig| rig.readings.get(rig.place(&seen.names).ok()?));
        let best = reading.and_then(|reading| reading.calibrations.get(&seen.space.up.up));
        best.is_none_or(|Best { pose, hinges }| {
            (merit.pose, Reverse(clip_id)) >= pose.pose_rank()
                || (merit.hinges, Reverse(clip_id)) >= hinges.hinge_rank()
        })
    }

    /// Adds the calibration of a clip whose observation is here already.
    pub(super) fn offer(&mut self, seen: &Observation, offer: &Arc<Offer>) {
        let Some(rig) = self.rigs.get_mut(&seen.keys.rig) else { return };
        let Ok(place) = rig.place(&seen.names) else { return };
        let best = Best { pose: offer.clone(), hinges: offer.clone() };
        rig.readings[place].keep_best(seen.space.up.up, &best);
    }

    pub(crate) fn decide_all(&self) -> Profiles {
        let profile = |key: &Checksum| {
            let profile = self.decide(*key)?;
            let calibrated_for = Some(Checksum::of_value(&profile.roles));
            Some((*key, Arc::new(RigProfile { calibrated_for, ..profile })))
        };
        Profiles(self.rigs.keys().filter_map(profile).collect())
    }

    pub(super) fn decide(&self, key: Checksum) -> Option<RigProfile> {
        let rig = self.rigs.get(&key)?;
        let family = self.families.get(&rig.family)?;
        let reading = rig.readings.iter().max_by_key(|reading| reading.votes)?;
        let (unit, _) = reading.units.iter().max_by_key(|(_, votes)| *votes)?;
        let unit = unit.with_kin(reading.leg, &family.stated_legs_mm);
        let up = rig.up.decide(&family.up)?;
        let best = reading.calibrations.get(&up.up).or(reading.calibrations.values().next());
        let hinges = best.map(Best::hinge_source);
        Some(RigProfile {
            roles: reading.roles.clone(),
            sides: reading.sides,
            unit: unit.unit,
            up: up.up,
            notes: reading.notes.iter().cloned().chain(unit.note()).chain(up.note()).collect(),
            evidence: Grounds {
                clips: rig.readings.iter().map(|reading| reading.clips).sum(),
                same_roles: reading.clips,
                same_up: rig.up.clips_for(up.up),
                pose_from: best.map(|best| best.pose.clip_id.clone()),
                hinges_from: hinges.map(|offer| offer.clip_id.clone()),
            },
            calibration: best.map(Best::calibration),
            calibrated_for: None,
        })
    }
}

/// The weight of a verdict on roles. Limbs that were seen to bend count for far more than names.
fn certainty(sides: Sides) -> u64 {
    match sides {
        Sides::Stated => 34,
        Sides::NamesAndGeometry => 33,
        Sides::Geometry => 32,
        Sides::Disputed => 24,
        Sides::Names => 2,
        Sides::Unsure => 1,
    }
}

impl RigEvidence {
    fn place(&self, roles: &BTreeMap<Role, String>) -> Result<usize, usize> {
        self.readings.binary_search_by(|reading| reading.roles.cmp(roles))
    }

    fn merge(&mut self, other: &Self) {
        self.up.merge(&other.up);
        for reading in &other.readings {
            match self.place(&reading.roles) {
                Ok(place) => self.readings[place].merge(reading),
                Err(place) => self.readings.insert(place, reading.clone()),
            }
        }
    }
}

impl Reading {
    fn merge(&mut self, other: &Self) {
        self.clips += other.clips;
        self.votes += other.votes;
        self.leg = self.leg.min(other.leg);
        if (certainty(other.sides), &other.notes) > (certainty(self.sides), &self.notes) {
            (self.sides, self.notes) = (other.sides, other.notes.clone());
        }
        for &(guess, votes) in &other.units {
            match self.units.binary_search_by(|(own, _)| own.order(&guess)) {
                Ok(place) => self.units[place].1 += votes,
                Err(place) => self.units.insert(place, (guess, votes)),
            }
        }
        other.calibrations.iter().for_each(|(&up, best)| self.keep_best(up, best));
    }

    fn keep_best(&mut self, up: Up, other: &Best) {
        let own = self.calibrations.entry(up).or_insert_with(|| other.clone());
        if other.pose.pose_rank() > own.pose.pose_rank() {
            own.pose = other.pose.clone();
        }
        if other.hinges.hinge_rank() > own.hinges.hinge_rank() {
            own.hinges = other.hinges.clone();
        }
    }
}

impl Best {
    /// The clip with the best pose gives the hinges too, unless another bends more limbs.
    fn hinge_source(&self) -> &Arc<Offer> {
        let bends_more = self.hinges.merit.hinges[0] > self.pose.merit.hinges[0];
        if bends_more { &self.hinges } else { &self.pose }
    }

    fn calibration(&self) -> Arc<Calibration> {
        let (mut calibration, hinges) = (self.pose.calibration.clone(), self.hinge_source());
        for name in hinges.limb_joints.iter().filter(|_| !Arc::ptr_eq(hinges, &self.pose)) {
            let own = Arc::make_mut(&mut calibration).joints.get_mut(name);
            if let (Some(own), Some(bent)) = (own, hinges.calibration.joints.get(name)) {
                own.frame = bent.frame;
            }
        }
        calibration
    }
}

impl Offer {
    /// Of equals, the first by id wins.
    fn pose_rank(&self) -> ([u8; 4], Reverse<&str>) {
        (self.merit.pose, Reverse(&self.clip_id))
    }

    fn hinge_rank(&self) -> ([u8; 2], Reverse<&str>) {
        (self.merit.hinges, Reverse(&self.clip_id))
    }
}
