//! The unit of length, from the size and build of the body.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::body::Size;
use super::jointed::is_person;
use super::survey::Survey;
use crate::base::{Code, Note};
use crate::math::{direction, midpoint};
use crate::motion::{Role, Roles, Side, Unit};

/// Metres of thigh plus shin. Narrow enough that at most one known unit gives it.
const ADULT_LEG: RangeInclusive<f64> = 0.6..=1.05;
/// Metres: the geometric middle of [`ADULT_LEG`].
const USUAL_LEG: f64 = 0.8;
/// Metres, from a baby's to a giant's. Outside this, a stated unit is more likely a mistake.
const POSSIBLE_LEG: RangeInclusive<f64> = 0.2..=4.0;
/// Metres of an animal's whole leg, from a cat's to a horse's. At most one common unit gives it.
const ANIMAL_LEG: RangeInclusive<f64> = 0.16..=1.55;
/// Metres: the geometric middle of [`ANIMAL_LEG`].
const USUAL_ANIMAL_LEG: f64 = 0.5;
/// Metres, from a mouse's to a dinosaur's.
const POSSIBLE_ANIMAL_LEG: RangeInclusive<f64> = 0.015..=6.0;
/// Metres, from a cartoon mouse's to a giant's.
const POSSIBLE_HEIGHT: RangeInclusive<f64> = 0.15..=5.0;
/// Leg lengths from hip joints to shoulders, which no adult has. They have 0.5 to 0.7.
const LONG_TRUNK: f32 = 0.8;
/// Leg lengths from the ankles to the highest joint of the head, which no adult has. They have 1.7 to 2.1.
const TALL: f32 = 2.35;
/// The units of most files. In doubt, a child in centimetres is likelier than a giant in inches.
const COMMON: [Unit; 3] = [Unit::KNOWN[0].0, Unit::KNOWN[4].0, Unit::KNOWN[5].0];
/// The factor by which a rare unit must fit better than a common one, for a body with legs.
const RARE_UNIT_HANDICAP: f64 = 1.4;
/// The share by which two exports of one body may differ in size.
const SAME_SIZE: f64 = 0.02;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct UnitGuess {
    pub(super) unit: Unit,
    basis: Basis,
}

/// What a unit rests on, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Basis {
    Stated,
    /// Another file on the skeleton states a unit that gives the same size.
    Kin,
    /// It gives an adult's leg, or an animal's of a usual size.
    Legs,
    /// A rare unit gives an adult's leg, and a common one a child's.
    AdultOrChild,
    /// A rare unit gives an adult's leg, but the body is not built like an adult.
    ShortLegs,
    NoFit,
    OddAnimal,
    NoLegs,
}

/// A humanoid's proportions, in leg lengths.
#[derive(Clone, Copy)]
struct Build {
    trunk: f32,
    height: f32,
}

impl Build {
    fn of(survey: &Survey, roles: &Roles, size: &Size) -> Option<Self> {
        if !is_person(survey.skeleton, roles) {
            return None;
        }
        let [hips, shoulders] =
            [Role::Hip, Role::Shoulder].map(|role| Side::BOTH.map(|side| roles[&role(side)]));
        let trunk = survey.mean(|at| (midpoint(at, shoulders) - midpoint(at, hips)).norm());
        // Only what rises counts, so that hair does not.
        let top = roles.get(&Role::Head).map_or(Vec::new(), |&head| survey.subtree(head));
        let head = survey.mean(|at| {
            let base = midpoint(at, shoulders);
            let up = direction(base - midpoint(at, hips));
            let tip = |joint: usize| {
                if survey.children[joint].is_empty() { survey.reach[joint] } else { 0.0 }
            };
            top.iter().map(|&joint| (at[joint] - base).dot(&up) + tip(joint)).fold(0.0, f32::max)
        });
        Some(Self { trunk: trunk / size.leg, height: 1.0 + (trunk + head) / size.leg })
    }
}

fn leg_m(size: &Size, unit: Unit) -> f64 {
    f64::from(size.leg) * unit.metres()
}

fn known() -> impl Iterator<Item = Unit> {
    Unit::KNOWN.into_iter().map(|(unit, ..)| unit)
}

/// The unit that a rule or the file states, with a note if it gives an absurd size.
pub(super) fn check(stated: Unit, size: &Size, notes: &mut Vec<Note>) -> UnitGuess {
    let leg = |unit| leg_m(size, unit);
    let [usual, possible] =
        if size.is_animal { [ANIMAL_LEG, POSSIBLE_ANIMAL_LEG] } else { [ADULT_LEG, POSSIBLE_LEG] };
    if (size.has_legs || size.is_animal) && !possible.contains(&leg(stated)) {
        // An exporter that applies its scale twice leaves a power of ten that has no name.
        let tens = (-9..=3).filter_map(|power| format!("1e{power}").parse().ok());
        let mut others = known().filter(|_| !size.is_animal).chain(tens);
        let advice = match others.find(|&unit| usual.contains(&leg(unit))) {
            Some(other) => {
                format!("`unit = {}` in a rule makes it {:.2} m", other.metres(), leg(other))
            }
            None => "if wrong, correct `unit` in a rule".to_owned(),
        };
        let message =
            format!("in {stated}, as stated, a leg is {:.3} m long; {advice}", leg(stated));
        notes.push(Note::new(Code::RigOddSize, message));
    }
    UnitGuess::stated(stated)
}

pub(super) fn guess(survey: &Survey, roles: &Roles, size: &Size) -> UnitGuess {
    let leg = |unit| leg_m(size, unit);
    if size.is_animal {
        let unit = nearest(size, USUAL_ANIMAL_LEG);
        let basis = if ANIMAL_LEG.contains(&leg(unit)) { Basis::Legs } else { Basis::OddAnimal };
        return UnitGuess { unit, basis };
    }
    let adult = known().find(|&unit| size.has_legs && ADULT_LEG.contains(&leg(unit)));
    let Some(adult) = adult else {
        let basis = if size.has_legs { Basis::NoFit } else { Basis::NoLegs };
        return UnitGuess { unit: nearest(size, USUAL_LEG), basis };
    };
    if COMMON.contains(&adult) {
        return UnitGuess { unit: adult, basis: Basis::Legs };
    }
    let build = Build::of(survey, roles, size);
    if let Some(build) = build.filter(|own| own.trunk > LONG_TRUNK || own.height > TALL) {
        let fits = |&unit: &Unit| POSSIBLE_HEIGHT.contains(&(leg(unit) * f64::from(build.height)));
        let unit = COMMON.into_iter().find(fits).unwrap_or(adult);
        return UnitGuess { unit, basis: Basis::ShortLegs };
    }
    let may_be_child = COMMON.into_iter().any(|unit| POSSIBLE_LEG.contains(&leg(unit)));
    UnitGuess { unit: adult, basis: if may_be_child { Basis::AdultOrChild } else { Basis::Legs } }
}

/// The unit that gives a leg nearest to `usual` metres.
fn nearest(size: &Size, usual: f64) -> Unit {
    // Only a person's legs are a fine enough measure to speak for a rare unit.
    let rare = if size.has_legs { RARE_UNIT_HANDICAP } else { f64::INFINITY };
    let misfit = |unit: Unit| {
        let factor = (leg_m(size, unit) / usual).max(usual / leg_m(size, unit));
        if COMMON.contains(&unit) { factor } else { factor * rare }
    };
    known().min_by(|&a, &b| misfit(a).total_cmp(&misfit(b))).unwrap_or(Unit::METRE)
}

impl UnitGuess {
    pub(super) fn stated(unit: Unit) -> Self {
        Self { unit, basis: Basis::Stated }
    }

    pub(super) fn is_sure(self) -> bool {
        self.basis <= Basis::Legs
    }

    /// Any total order, for listing guesses.
    pub(super) fn order(&self, other: &Self) -> Ordering {
        other.basis.cmp(&self.basis).then(self.unit.metres().total_cmp(&other.unit.metres()))
    }

    /// The leg in whole millimetres, if that is a size that a body can have.
    pub(super) fn leg_mm(self, size: &Size) -> Option<u32> {
        let leg = leg_m(size, self.unit);
        (leg > 0.0 && leg <= *POSSIBLE_LEG.end()).then(|| (1e3 * leg).round() as u32)
    }

    /// Settles a doubt by the sizes that other files state for the skeleton. `leg` is in file units.
    pub(super) fn with_kin(self, leg: f32, stated_legs_mm: &BTreeSet<u32>) -> Self {
        let is_stated = |unit: &Unit| {
            let own = 1e3 * f64::from(leg) * unit.metres();
            let [least, most] = [1.0 - SAME_SIZE, 1.0 + SAME_SIZE].map(|by| (own * by) as u32);
            stated_legs_mm.range(least.max(1)..).next().is_some_and(|&stated| stated <= most)
        };
        let unit = known().filter(|_| !self.is_sure()).find(is_stated);
        unit.map_or(self, |unit| Self { unit, basis: Basis::Kin })
    }

    /// Whether a clip keeps this unit against its rig's. That takes bones in position channels, which
    /// the rig's key does not see.
    pub(super) fn overrules(self, unit: Unit, size: &Size) -> bool {
        self.basis == Basis::Legs && !POSSIBLE_HEIGHT.contains(&leg_m(size, unit))
    }

    pub(super) fn note(self) -> Option<Note> {
        let sure = |why| Note::new(Code::RigUnit, format!("took lengths as {}, {why}", self.unit));
        let doubt = |why| {
            let message = format!("took lengths as {}, but {why}; set `unit` in a rule", self.unit);
            Note::new(Code::RigUnitDoubt, message)
        };
        Some(match self.basis {
            Basis::Stated => return None,
            Basis::Kin => sure("from a file that states this skeleton's size"),
            Basis::Legs => sure("from the legs"),
            Basis::AdultOrChild => doubt("it may be a small body in centimetres"),
            Basis::ShortLegs => {
                doubt("the body is not built like an adult, so its size is a guess")
            }
            Basis::NoFit => doubt("no usual unit gives an adult's leg"),
            Basis::OddAnimal => doubt("no usual unit gives a leg between a cat's and a horse's"),
            Basis::NoLegs => doubt("there are no legs to measure"),
        })
    }
}
