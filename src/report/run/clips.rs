//! The table of clips.

use serde_json::{Value, json};

use super::figures::{Figures, magnitudes};
use crate::dataset::ClipRow;
use crate::report::packed::{Column, Kind, Packed};
use crate::report::page::shortened;

/// Base64 makes this 8 MB, which leaves the rest of a 10 MB page to the excerpts and the text.
/// Refusals come on top.
const PACKED_BYTES: usize = 6_000_000;
const MOST_COLUMNS: usize = 40;

pub(super) struct ClipList {
    packed: Packed,
    /// In the order in which clips first had them.
    columns: Vec<Column>,
}

impl Default for ClipList {
    fn default() -> Self {
        Self { packed: Packed::new(PACKED_BYTES), columns: Vec::new() }
    }
}

impl ClipList {
    /// Does nothing once the table is full.
    pub(super) fn push(&mut self, clip: &ClipRow, figures: Figures) {
        if self.packed.is_full() {
            return;
        }
        let mut codes: Vec<&str> = clip.notes.iter().map(|note| note.code()).collect();
        codes.dedup();
        let text = |title, text: &str, kind| (title, None, kind, json!(shortened(text)));
        let number = |title, digits: u8, value: Option<f64>| {
            let scale = f64::from(10_u32.pow(digits.into()));
            (
                title,
                Some(digits),
                Kind::Plain,
                json!(value.map(|value| (value * scale).round() / scale)),
            )
        };
        let own = [
            text("Clip", &clip.clip_id, Kind::Clip),
            text("Split", clip.split.name(), Kind::Plain),
            text("Skeleton", &clip.skeleton, Kind::Plain),
            number("Length, s", 2, Some(clip.seconds())),
            number("Rate, fps", 1, Some(clip.fps)),
            number("Speed, m/s", 2, figures.speed_m_per_s.map(f64::from)),
            number("Contact share", 2, figures.contact_share.map(f64::from)),
            ("Notes", None, Kind::Codes, json!(codes.join(" "))),
        ];
        let labels = clip.labels.iter().map(|(key, value)| text(key, value, Kind::Label));
        let measures = magnitudes(clip).map(|(name, &value)| number(name, 4, Some(value.into())));
        let mut row = Vec::new();
        for (title, digits, kind, value) in own.into_iter().chain(labels).chain(measures) {
            if let Some(index) = self.column(title, digits, kind) {
                row.resize(row.len().max(index + 1), Value::Null);
                row[index] = value;
            }
        }
        self.packed.push(&row);
    }

    fn column(&mut self, title: &str, digits: Option<u8>, kind: Kind) -> Option<usize> {
        let is_it = |column: &Column| column.title == title && column.kind == kind;
        self.columns.iter().position(is_it).or_else(|| {
            (self.columns.len() < MOST_COLUMNS).then(|| {
                self.columns.push(Column { title: title.to_owned(), digits, kind });
                self.columns.len() - 1
            })
        })
    }

    pub(super) fn finish(self) -> Value {
        self.packed.finish(&self.columns)
    }
}
