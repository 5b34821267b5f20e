//! The unit of length, from the size of the body.

use std::ops::RangeInclusive;

use super::body::Size;
use crate::base::{Code, Note};
use crate::motion::Unit;

/// Metres of thigh plus shin. Narrow enough that at most one known unit gives it.
const ADULT_LEG: RangeInclusive<f64> = 0.6..=1.05;
/// Metres: the geometric middle of [`ADULT_LEG`].
const USUAL_LEG: f64 = 0.8;
/// Metres, from a baby's to a giant's. Outside this, a stated unit is more likely a mistake.
const POSSIBLE_LEG: RangeInclusive<f64> = 0.2..=4.0;
/// The units of most files. In doubt, a child in centimetres is likelier than a giant in inches.
const COMMON: [&str; 3] = ["m", "cm", "mm"];
/// The factor by which a rare unit must fit better than a common one, for a body with legs.
const RARE_UNIT_HANDICAP: f64 = 1.4;

/// Metres of an animal's whole leg, from a cat's to a horse's. At most one common unit gives it.
const ANIMAL_LEG: RangeInclusive<f64> = 0.16..=1.55;
/// Metres: the geometric middle of [`ANIMAL_LEG`].
const USUAL_ANIMAL_LEG: f64 = 0.5;
/// Metres, from a mouse's to a dinosaur's.
const POSSIBLE_ANIMAL_LEG: RangeInclusive<f64> = 0.015..=6.0;

/// The unit that a rule or the file states, or else a guess.
pub(super) fn choose(stated: Option<Unit>, size: &Size, notes: &mut Vec<Note>) -> Unit {
    if size.is_animal {
        return of_animal(stated, size, notes);
    }
    let leg = |unit: Unit| f64::from(size.leg) * unit.metres();
    let fits = |&unit: &Unit| size.has_legs && ADULT_LEG.contains(&leg(unit));
    let fitting = Unit::KNOWN.into_iter().map(|(unit, ..)| unit).find(fits);
    if let Some(unit) = stated {
        if size.has_legs && !POSSIBLE_LEG.contains(&leg(unit)) {
            // An exporter that applies its scale twice leaves a power of ten that has no name.
            let mut tens = (-9..=3).filter_map(|power| format!("1e{power}").parse().ok());
            let advice = match fitting.or_else(|| tens.find(fits)) {
                Some(other) => {
                    format!("`unit = {}` in a rule makes it {:.2} m", other.metres(), leg(other))
                }
                None => "if wrong, correct `unit` in a rule".to_owned(),
            };
            let message =
                format!("in {unit}, as stated, a leg is {:.3} m long; {advice}", leg(unit));
            notes.push(Note::new(Code::RigOddSize, message));
        }
        return unit;
    }
    if let Some(unit) = fitting {
        notes.push(Note::new(Code::RigUnit, format!("took lengths as {unit}, from the legs")));
        return unit;
    }
    // Without legs, the size is too rough a measure to speak for a rare unit.
    let rare = if size.has_legs { RARE_UNIT_HANDICAP } else { f64::INFINITY };
    let misfits = Unit::KNOWN.map(|(unit, short, _)| {
        let factor = (leg(unit) / USUAL_LEG).max(USUAL_LEG / leg(unit));
        (if COMMON.contains(&short) { factor } else { factor * rare }, unit)
    });
    let unit = misfits.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).map_or(Unit::METRE, |m| m.1);
    let reason = if size.has_legs {
        "no usual unit gives an adult's leg"
    } else {
        "there are no legs to measure"
    };
    let message = format!("took lengths as {unit}, but {reason}; set `unit` in a rule");
    notes.push(Note::new(Code::RigUnitDoubt, message));
    unit
}

/// Animals differ too much in size to speak for a rare unit.
fn of_animal(stated: Option<Unit>, size: &Size, notes: &mut Vec<Note>) -> Unit {
    let leg = |unit: Unit| f64::from(size.leg) * unit.metres();
    let misfit = |unit: Unit| (leg(unit) / USUAL_ANIMAL_LEG).max(USUAL_ANIMAL_LEG / leg(unit));
    let common = Unit::KNOWN.into_iter().filter(|(_, short, _)| COMMON.contains(short));
    let best = common.map(|(unit, ..)| unit).min_by(|&a, &b| misfit(a).total_cmp(&misfit(b)));
    let best = best.unwrap_or(Unit::METRE);
    notes.extend(match stated {
        Some(unit) if POSSIBLE_ANIMAL_LEG.contains(&leg(unit)) => None,
        Some(unit) => {
            let message = format!(
                "in {unit}, as stated, the animal's leg is {:.3} m long; `unit = {}` in a rule makes it {:.2} m",
                leg(unit),
                best.metres(),
                leg(best)
            );
            Some(Note::new(Code::RigOddSize, message))
        }
        None if ANIMAL_LEG.contains(&leg(best)) => {
            Some(Note::new(Code::RigUnit, format!("took lengths as {best}, from the legs")))
        }
        None => {
            let message = format!(
                "took lengths as {best}, but no usual unit gives a leg between a cat's and a horse's; set `unit` in a rule"
            );
            Some(Note::new(Code::RigUnitDoubt, message))
        }
    });
    stated.unwrap_or(best)
}
