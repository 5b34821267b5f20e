//! What there is to filter and sort by.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};

use super::listing::Listing;
use super::search::LENGTH;
use crate::quality::is_frame;

/// A longer list is of no use to choose from. The search box still finds the rest.
const MOST_CHOICES: usize = 100;

/// How many clips have each value.
#[derive(Default)]
struct Tally<'a>(HashMap<&'a str, usize>);

impl<'a> Tally<'a> {
    fn of(values: impl Iterator<Item = &'a str>) -> Self {
        let mut tally = Self::default();
        values.for_each(|value| tally.add(value));
        tally
    }

    fn add(&mut self, value: &'a str) {
        if !value.is_empty() {
            *self.0.entry(value).or_default() += 1;
        }
    }

    fn commonest(self) -> Vec<(&'a str, usize)> {
        let mut counts = Vec::from_iter(self.0);
        counts.sort_unstable_by_key(|&(value, count)| (Reverse(count), value));
        counts.truncate(MOST_CHOICES);
        counts
    }
}

pub(super) fn overview(listing: &Listing) -> Value {
    let entries = || listing.entries.iter();
    let mut labels: BTreeMap<&str, Tally> = BTreeMap::new();
    for [key, value] in entries().flat_map(|entry| &entry.labels) {
        labels.entry(key).or_default().add(value);
    }
    // Free text, such as captions, is for the search box.
    let labels = labels.into_iter().take(MOST_CHOICES).map(|(key, tally)| {
        (key, if tally.0.len() > MOST_CHOICES { Vec::new() } else { tally.commonest() })
    });
    let codes = entries().flat_map(|entry| {
        let mut codes = Vec::from_iter(entry.notes.iter().map(|[code, _]| &**code));
        codes.sort_unstable();
        codes.dedup();
        codes
    });
    let measures = listing.measures.keys().map(String::as_str).filter(|name| !is_frame(name));
    json!({
        "facets": {
            "state": Tally::of(entries().map(|entry| entry.state.name())).commonest(),
            "split": Tally::of(entries().map(|entry| &*entry.split)).commonest(),
            "rig": Tally::of(entries().map(|entry| &*entry.rig)).commonest(),
            "note": Tally::of(codes).commonest(),
        },
        "labels": Vec::from_iter(labels),
        "measures": Vec::from_iter([LENGTH].into_iter().chain(measures)),
    })
}
