//! Which clips a query asks for, and in what order.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};

use super::listing::{Entry, Listing};
use super::marking::Marks;
use super::severity::worst;
use crate::base::{Code, Error, Result, did_you_mean};
use crate::quality::PREFIX;

/// The fields that every clip has. Any other name is that of a label.
const FIELDS: [&str; 7] = ["id", "state", "split", "rig", "note", "mark", "label"];
pub(super) const LENGTH: &str = "length_s";
/// The name of the overall measure.
pub(super) const WORST: &str = "worst";

/// A term of the search box: `-` to negate, a field with its sign, and a word or a "phrase".
static TERM: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(-)?(?:([\w.]+)(:|<=|>=|=|<|>))?(?:"([^"]*)"?|(\S+))"#).expect("it is sound")
});

/// Whether the entry at an index passes.
type Test<'a> = Box<dyn Fn(usize) -> bool + 'a>;
type Measure<'a> = Box<dyn Fn(usize) -> Option<f32> + 'a>;

pub(super) struct Search<'a> {
    pub(super) listing: &'a Listing,
    pub(super) marks: &'a Marks,
}

impl<'a> Search<'a> {
    /// The indices of the entries. The query has `q`, `sort`, `reverse`, and exact values of fields.
    pub(super) fn run(&'a self, query: &'a BTreeMap<String, String>) -> Result<Vec<usize>> {
        let get = |key: &str| query.get(key).map(String::as_str).filter(|text| !text.is_empty());
        let mut tests = Vec::new();
        for field in FIELDS {
            let Some(value) = get(field) else {
                continue;
            };
            tests.push(match value.split_once('=').filter(|_| field == "label") {
                Some((key, value)) => self.in_label(key, move |text| text == value),
                // `bad` is also `partly bad`.
                None if field == "mark" => self.in_field(field, move |text| text.ends_with(value)),
                None => self.in_field(field, move |text| text == value),
            });
        }
        for term in TERM.captures_iter(get("q").unwrap_or_default()) {
            let part = |group| term.get(group).map_or("", |found| found.as_str());
            let test =
                self.term(part(2), part(3), if term.get(4).is_some() { part(4) } else { part(5) })?;
            let is_negated = !part(1).is_empty();
            tests.push(Box::new(move |at| test(at) != is_negated));
        }
        let all = 0..self.listing.entries.len();
        let mut found = Vec::from_iter(all.filter(|&at| tests.iter().all(|test| test(at))));
        self.sort(&mut found, get("sort").unwrap_or("id"), get("reverse").is_some());
        Ok(found)
    }

    fn term(&'a self, field: &'a str, sign: &'a str, value: &'a str) -> Result<Test<'a>> {
        let is_text = || {
            let mut labels = self.listing.entries.iter().flat_map(|entry| &entry.labels);
            FIELDS.contains(&field) || labels.any(|[key, _]| is_of_label(key, field))
        };
        match (sign, value.parse::<f32>()) {
            (":", _) if is_text() => Ok(self.in_field(field, containing(value)?)),
            ("=", _) if is_text() => Ok(self.in_field(field, move |text| text == value)),
            ("<" | "<=" | ">" | ">=" | "=", Ok(bound)) => {
                let measure = self.measure(field).ok_or_else(|| {
                    let names = self.listing.measures.keys().map(String::as_str);
                    let names = names.map(|name| name.strip_prefix(PREFIX).unwrap_or(name));
                    let hint = did_you_mean(field, names.chain([LENGTH, WORST]));
                    Error::new(Code::ViewQuery, format!("no measure is called `{field}`{hint}"))
                })?;
                Ok(Box::new(move |at| {
                    let order = measure(at).and_then(|value| value.partial_cmp(&bound));
                    order.is_some_and(|order| {
                        sign.contains(["<", "=", ">"][(order as i8 + 1) as usize])
                    })
                }))
            }
            // Names have colons too, so a field that is not known is part of the word.
            _ => {
                let holds = containing(&format!("{field}{sign}{value}"))?;
                Ok(Box::new(move |at| {
                    let Entry { id, split, rig, labels, notes, .. } = &self.listing.entries[at];
                    [&**id, split, rig].into_iter().any(&holds)
                        || labels.iter().any(|[_, value]| holds(value))
                        || notes.iter().flatten().any(|text| holds(text))
                }))
            }
        }
    }

    fn in_field(&'a self, field: &'a str, passes: impl Fn(&str) -> bool + 'a) -> Test<'a> {
        if !FIELDS.contains(&field) {
            return self.in_label(field, passes);
        }
        Box::new(move |at| {
            let entry = &self.listing.entries[at];
            match field {
                "note" => entry.notes.iter().flatten().any(|text| passes(text)),
                "label" => entry.labels.iter().any(|[_, value]| passes(value)),
                _ => self.text(entry, field).is_some_and(&passes),
            }
        })
    }

    fn in_label(&'a self, name: &'a str, passes: impl Fn(&str) -> bool + 'a) -> Test<'a> {
        Box::new(move |at| {
            let mut labels = self.listing.entries[at].labels.iter();
            labels.any(|[key, value]| is_of_label(key, name) && passes(value))
        })
    }

    /// What an entry is sorted by. `label.KEY` is a label.
    fn text(&self, entry: &'a Entry, field: &str) -> Option<&'a str> {
        match field {
            "id" => Some(&entry.id),
            "state" => Some(entry.state.name()),
            "split" => Some(&entry.split),
            "rig" => Some(&entry.rig),
            "mark" => Some(self.marks.verdict(entry)),
            "note" => entry.notes.first().map(|[code, _]| &**code),
            _ => {
                let name = field.strip_prefix("label.")?;
                entry.labels.iter().find(|[key, _]| **key == *name).map(|[_, value]| &**value)
            }
        }
    }

    /// A measure of `quality` may go without its prefix.
    pub(super) fn measure(&self, name: &str) -> Option<Measure<'a>> {
        let listing = self.listing;
        Some(match name {
            WORST => {
                let worst = worst(listing);
                Box::new(move |at| Some(worst(at)?.severity))
            }
            LENGTH => {
                Box::new(|at| Some(listing.entries[at].seconds as f32).filter(|s| s.is_finite()))
            }
            _ => {
                let names = [name.to_owned(), format!("{PREFIX}{name}")];
                let name = names.iter().find(|name| listing.measures.contains_key(*name))?;
                Box::new(listing.column(name))
            }
        })
    }

    /// Measures fall and text rises. Clips that lack the key come last either way, and ties go by id.
    fn sort(&self, found: &mut Vec<usize>, key: &str, reverse: bool) {
        let entries = &self.listing.entries;
        found.sort_by_key(|&at| &entries[at].id);
        // A mark covers a clip's mirror image and speed copies, so each stretch ranks once.
        let mut met = HashSet::new();
        let mut copies = Vec::from_iter(
            found.extract_if(.., |&mut at| key == WORST && !met.insert(entries[at].start())),
        );
        self.order(found, key, reverse);
        self.order(&mut copies, key, reverse);
        found.append(&mut copies);
    }

    fn order(&self, found: &mut Vec<usize>, key: &str, reverse: bool) {
        let entries = &self.listing.entries;
        *found = match self.measure(key) {
            Some(measure) => ordered(found, measure, !reverse, f32::total_cmp),
            None => ordered(found, |at| self.text(&entries[at], key), reverse, Ord::cmp),
        };
    }
}

fn ordered<K>(
    indices: &[usize],
    key: impl Fn(usize) -> Option<K>,
    falling: bool,
    compare: fn(&K, &K) -> std::cmp::Ordering,
) -> Vec<usize> {
    let mut keyed = Vec::from_iter(indices.iter().map(|&at| (key(at), at)));
    keyed.sort_by(|(a, _), (b, _)| match (a, b) {
        (Some(a), Some(b)) if falling => compare(b, a),
        (Some(a), Some(b)) => compare(a, b),
        _ => a.is_none().cmp(&b.is_none()),
    });
    keyed.into_iter().map(|(_, at)| at).collect()
}

/// A clip's further captions are `caption.2` and so on.
fn is_of_label(key: &str, name: &str) -> bool {
    key.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// Tells whether a text holds `word`, in any letter case.
fn containing(word: &str) -> Result<impl Fn(&str) -> bool + use<>> {
    let pattern = RegexBuilder::new(&regex::escape(word)).case_insensitive(true).build();
    let pattern = pattern.map_err(|_| Error::new(Code::ViewQuery, "the search is too long"))?;
    Ok(move |text: &str| pattern.is_match(text))
}
