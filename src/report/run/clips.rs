//! The table of clips, compressed as it grows, in the form that `table.js` unpacks.

use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;
use serde_json::{Value, json};

use super::figures::{Figures, magnitudes};
use crate::dataset::ClipRow;
use crate::report::page::shortened;

/// Base64 makes this 8 MB, which leaves the rest of a 10 MB page to the excerpts and the text.
const PACKED_BYTES: usize = 6_000_000;
/// What a browser unpacks and parses in about a second.
const UNPACKED_BYTES: usize = 64_000_000;
/// The gzip level. Level 1 uses fixed Huffman codes, which make text a third larger.
const LEVEL: u32 = 2;
const MOST_COLUMNS: usize = 40;

pub(super) struct ClipList {
    packed: GzEncoder<Vec<u8>>,
    unpacked_bytes: usize,
    rows: u64,
    /// In the order in which clips first had them.
    columns: Vec<Column>,
}

#[derive(Serialize)]
struct Column {
    title: String,
    /// The decimals to show, if it holds numbers.
    digits: Option<u8>,
    #[serde(skip)]
    is_label: bool,
}

impl Default for ClipList {
    fn default() -> Self {
        let packed = GzEncoder::new(Vec::new(), Compression::new(LEVEL));
        Self { packed, unpacked_bytes: 0, rows: 0, columns: Vec::new() }
    }
}

impl ClipList {
    /// Does nothing once the table is full.
    pub(super) fn push(&mut self, clip: &ClipRow, figures: Figures) {
        if self.packed.get_ref().len() > PACKED_BYTES || self.unpacked_bytes > UNPACKED_BYTES {
            return;
        }
        let mut codes: Vec<&str> = clip.notes.iter().map(|note| note.code()).collect();
        codes.dedup();
        let text = |title, text: &str, is_label| (title, None, is_label, json!(shortened(text)));
        let number = |title, digits: u8, value: Option<f64>| {
            let scale = f64::from(10_u32.pow(digits.into()));
            (title, Some(digits), false, json!(value.map(|value| (value * scale).round() / scale)))
        };
        let own = [
            text("Clip", &clip.clip_id, false),
            text("Split", clip.split.name(), false),
            text("Skeleton", &clip.skeleton, false),
            number("Length, s", 2, Some(clip.seconds())),
            number("Rate, fps", 1, Some(clip.fps)),
            number("Speed, m/s", 2, figures.speed_m_per_s.map(f64::from)),
            number("Contact share", 2, figures.contact_share.map(f64::from)),
            ("Notes", None, false, json!(codes.join(" "))),
        ];
        let labels = clip.labels.iter().map(|(key, value)| text(key, value, true));
        let measures = magnitudes(clip).map(|(name, &value)| number(name, 4, Some(value.into())));
        let mut row = Vec::new();
        for (title, digits, is_label, value) in own.into_iter().chain(labels).chain(measures) {
            if let Some(index) = self.column(title, digits, is_label) {
                row.resize(row.len().max(index + 1), Value::Null);
                row[index] = value;
            }
        }
        let mut bytes = vec![if self.rows == 0 { b'[' } else { b',' }];
        serde_json::to_writer(&mut bytes, &row).expect("plain data has a JSON form");
        self.write(&bytes);
        self.rows += 1;
    }

    fn column(&mut self, title: &str, digits: Option<u8>, is_label: bool) -> Option<usize> {
        let is_it = |column: &Column| column.title == title && column.is_label == is_label;
        self.columns.iter().position(is_it).or_else(|| {
            (self.columns.len() < MOST_COLUMNS).then(|| {
                self.columns.push(Column { title: title.to_owned(), digits, is_label });
                self.columns.len() - 1
            })
        })
    }

    fn write(&mut self, bytes: &[u8]) {
        self.unpacked_bytes += bytes.len();
        self.packed.write_all(bytes).expect("memory can be written");
    }

    pub(super) fn finish(mut self) -> Value {
        self.write(if self.rows == 0 { b"[]" } else { b"]" });
        let packed = STANDARD.encode(self.packed.finish().expect("memory can be written"));
        json!({"columns": self.columns, "rows": self.rows, "packed": packed})
    }
}
