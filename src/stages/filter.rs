//! `filter`: sets clips aside by their measures, length or labels.

use std::cmp::Ordering::{Greater, Less};
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::pattern::Pattern;
use super::{Asked, BadOption, Effect, Stage};
use crate::base::{Code, Error, Result};
use crate::motion::{Clip, Limits, Role, Side, is_key_of};
use crate::quality::{FAULTS, PREFIX};

/// The one name in `min` and `max` that is no stage's measure.
pub(crate) const LENGTH: &str = "length_s";

/// Notes that put every measure in doubt. Nothing else would show those of a clip that is set aside.
const DOUBTS: [Code; 4] = [Code::RigUnitDoubt, Code::RigOddSize, Code::RigUpDoubt, Code::RigOddUp];

/// Sets clips aside by their measures, length or labels.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Filter {
    /// The lowest allowed value of each measure named, or of `length_s`.
    min: Bounds,
    /// The highest allowed value of each measure named, or of `length_s`.
    max: Bounds,
    /// For each label named, a list of values or globs. A clip must match one of them.
    keep: BTreeMap<String, Vec<Pattern>>,
    /// For each label named, a list of values or globs. A clip must match none of them.
    drop: BTreeMap<String, Vec<Pattern>>,
    /// Keep a clip that lacks a measure named in `min` or `max`.
    keep_unmeasured: bool,
}

/// By a measure's full name. TOML reads a name that is not in quotes as a table within a table.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "Map<String, Value>")]
struct Bounds(BTreeMap<String, f64>);

impl TryFrom<Map<String, Value>> for Bounds {
    type Error = String;

    fn try_from(table: Map<String, Value>) -> Result<Self, String> {
        let (mut bounds, mut entries) = (BTreeMap::new(), Vec::from_iter(table));
        while let Some((name, value)) = entries.pop() {
            if let Value::Object(inner) = value {
                entries
                    .extend(inner.into_iter().map(|(key, value)| (format!("{name}.{key}"), value)));
                continue;
            }
            let bound = value.as_f64().ok_or(format!("`{name}` must be a number, not {value}"))?;
            if bounds.insert(name.clone(), bound).is_some() {
                return Err(format!("`{name}` is given twice"));
            }
        }
        Ok(Self(bounds))
    }
}

impl Stage for Filter {
    fn check(&self) -> Result<(), BadOption> {
        let Self { min: Bounds(min), max: Bounds(max), keep, drop, .. } = self;
        let bad = |key, problem| Err(BadOption { key, problem });
        if min.is_empty() && max.is_empty() && keep.is_empty() && drop.is_empty() {
            let example = "as in min = { length_s = 1 }";
            return bad("min", format!("or `max`, `keep` or `drop` must be given, {example}"));
        }
        let is_crossed = |name: &&String| max.get(*name).is_some_and(|most| *most < min[*name]);
        if let Some(name) = min.keys().find(is_crossed) {
            return bad("min", format!("is over `max` for `{name}`, which no clip can meet"));
        }
        match keep.iter().find(|(_, patterns)| patterns.is_empty()) {
            Some((label, _)) => bad("keep", format!("lists no value of `{label}`")),
            None => Ok(()),
        }
    }

    fn suits_robots(&self) -> bool {
        true
    }

    fn effect(&self) -> Effect {
        Effect::default()
    }

    fn keeps_quality(&self) -> bool {
        true
    }

    fn asks(&self) -> Vec<(&'static str, Asked<'_>)> {
        let mut asked = Vec::new();
        for (key, Bounds(bounds)) in [("min", &self.min), ("max", &self.max)] {
            let names = bounds.keys().filter(|name| *name != LENGTH);
            asked.extend(names.map(|name| (key, Asked::Measure(name))));
        }
        for (key, labels) in [("keep", &self.keep), ("drop", &self.drop)] {
            asked.extend(labels.keys().map(|label| (key, Asked::Label(label))));
        }
        asked
    }

    fn apply(&self, mut clip: Clip, _: &Limits) -> Result<Vec<Clip>> {
        let (by_label, by_measure) = (self.label_reasons(&clip), self.measure_reasons(&clip));
        let by_absence = self.absence_reasons(&mut clip);
        let reasons = [by_label.as_slice(), &by_measure, &by_absence].concat().join("; ");
        if !by_label.is_empty() {
            return Err(Error::new(Code::FilterLabel, reasons));
        }
        if !by_measure.is_empty() {
            let doubts =
                clip.notes().iter().filter(|note| DOUBTS.iter().any(|&code| note.is(code)));
            let doubts: String =
                doubts.map(|note| format!("; it may be misread: {note}")).collect();
            return Err(Error::new(Code::FilterMeasure, reasons + &doubts));
        }
        if !by_absence.is_empty() {
            let advice = "to keep such clips, set `keep_unmeasured = true`";
            return Err(Error::new(Code::FilterNoMeasure, format!("{reasons}; {advice}")));
        }
        Ok(vec![clip])
    }
}

impl Filter {
    fn label_reasons(&self, clip: &Clip) -> Vec<String> {
        let mut reasons = Vec::new();
        for (label, patterns) in &self.keep {
            if values(clip, label).all(|value| !matches(patterns, value)) {
                reasons.push(match values(clip, label).next() {
                    Some(value) => format!("`{label}` is {value:?}, which is not in `keep`"),
                    None => format!("it has no `{label}`, which `keep` asks for"),
                });
            }
        }
        for (label, patterns) in &self.drop {
            let found = values(clip, label).find(|value| matches(patterns, value));
            reasons
                .extend(found.map(|value| format!("`{label}` is {value:?}, which is in `drop`")));
        }
        reasons
    }

    /// Notes each missing measure that is no reason.
    fn absence_reasons(&self, clip: &mut Clip) -> Vec<String> {
        let mut names: BTreeSet<_> = self.min.0.keys().chain(self.max.0.keys()).collect();
        names.retain(|name| *name != LENGTH && !clip.measures.contains_key(*name));
        let mut reasons = Vec::new();
        for name in names {
            if applies_to(clip, name) && !self.keep_unmeasured {
                reasons.push(format!("it has no `{name}` to judge by"));
            } else {
                let message = format!("kept it, though it has no `{name}` to judge by");
                clip.note(Code::FilterUnmeasured, message);
            }
        }
        reasons
    }

    fn measure_reasons(&self, clip: &Clip) -> Vec<String> {
        let mut reasons = Vec::new();
        let sides = [(&self.min, "under `min`", Less), (&self.max, "over `max`", Greater)];
        for (Bounds(bounds), side, past) in sides {
            for (name, &bound) in bounds {
                let length = (name == LENGTH).then(|| (clip.frames() as f64 / clip.fps()) as f32);
                match length.or_else(|| clip.measures.get(name).copied()) {
                    // As float32, so that a value that reads as equal to the bound is so.
                    Some(value) if value.partial_cmp(&(bound as f32)) == Some(past) => {
                        let place =
                            worst_frame(clip, name).map(|at| format!(", worst at frame {at}"));
                        let place = place.unwrap_or_default();
                        reasons.push(format!("`{name}` is {value}, {side} ({bound}){place}"));
                    }
                    _ => {}
                }
            }
        }
        reasons
    }
}

/// False where the clip cannot have the fault that `measure` is of.
fn applies_to(clip: &Clip, measure: &str) -> bool {
    let has =
        |role: fn(Side) -> Role| Side::BOTH.iter().any(|&s| clip.body.joint(role(s)).is_some());
    match measure {
        "mirror.miss_m" => clip.provenance.mirrored,
        "quality.knee_backward_deg" => has(Role::Knee),
        "quality.elbow_backward_deg" => has(Role::Elbow),
        _ => true,
    }
}

/// A table's further rows for one clip are `caption.2` and so on.
fn values<'a>(clip: &'a Clip, label: &'a str) -> impl Iterator<Item = &'a String> {
    let own = clip.labels.iter().filter(move |(key, _)| is_key_of(key, label));
    own.map(|(_, value)| value)
}

fn matches(patterns: &[Pattern], value: &str) -> bool {
    patterns.iter().any(|pattern| pattern.matches(value))
}

fn worst_frame(clip: &Clip, measure: &str) -> Option<u64> {
    let fault = FAULTS.iter().find(|fault| measure.strip_prefix(PREFIX) == Some(fault.size))?;
    Some(fault.in_measures(&clip.measures)?.1)
}
