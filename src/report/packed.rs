//! A long table, compressed as it grows, in the form that `table.js` unpacks.

use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;
use serde_json::{Value, json};

/// What a browser unpacks and parses in about a second.
const UNPACKED_BYTES: usize = 64_000_000;
/// The gzip level. Level 1 uses fixed Huffman codes, which make text a third larger.
const LEVEL: u32 = 2;

pub(super) struct Packed {
    packed: GzEncoder<Vec<u8>>,
    most_bytes: usize,
    unpacked_bytes: usize,
    rows: u64,
}

#[derive(Serialize)]
pub(super) struct Column {
    pub(super) title: String,
    /// The decimals to show, if it holds numbers.
    pub(super) digits: Option<u8>,
    pub(super) kind: Kind,
}

/// How a column is shown and searched.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Kind {
    Plain,
    /// Plain, and apart from a column of the page's own with the same title.
    Label,
    /// An id, which leads to its motion.
    Clip,
    /// A path.
    Name,
    /// A message, in which backticks mark code.
    Prose,
    /// Separated by spaces, and found only whole.
    Codes,
}

impl Packed {
    /// Base64 adds a third to `most_bytes`.
    pub(super) fn new(most_bytes: usize) -> Self {
        let packed = GzEncoder::new(Vec::new(), Compression::new(LEVEL));
        Self { packed, most_bytes, unpacked_bytes: 0, rows: 0 }
    }

    pub(super) fn is_full(&self) -> bool {
        self.packed.get_ref().len() > self.most_bytes || self.unpacked_bytes > UNPACKED_BYTES
    }

    pub(super) fn push(&mut self, row: &impl Serialize) {
        let mut bytes = vec![if self.rows == 0 { b'[' } else { b',' }];
        serde_json::to_writer(&mut bytes, row).expect("plain data has a JSON form");
        self.write(&bytes);
        self.rows += 1;
    }

    fn write(&mut self, bytes: &[u8]) {
        self.unpacked_bytes += bytes.len();
        self.packed.write_all(bytes).expect("memory can be written");
    }

    /// For the `packed_table` macro of `parts.html`.
    pub(super) fn finish(mut self, columns: &[Column]) -> Value {
        self.write(if self.rows == 0 { b"[]" } else { b"]" });
        let packed = STANDARD.encode(self.packed.finish().expect("memory can be written"));
        json!({"columns": columns, "rows": self.rows, "packed": packed})
    }
}
