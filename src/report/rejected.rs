//! The table of all that was refused or set aside.

use serde_json::{Value, json};

use super::packed::{Column, Kind, Packed};
use super::page::shortened;
use crate::dataset::Rejected;

/// Messages repeat, so 100,000 rows take about half of this.
const PACKED_BYTES: usize = 3_000_000;
const COLUMNS: [(&str, Kind); 4] =
    [("File", Kind::Name), ("Code", Kind::Codes), ("Why", Kind::Prose), ("Clip", Kind::Name)];

pub(super) struct RejectedList {
    packed: Packed,
    /// With those that did not fit.
    count: u64,
}

impl Default for RejectedList {
    fn default() -> Self {
        Self { packed: Packed::new(PACKED_BYTES), count: 0 }
    }
}

impl RejectedList {
    pub(super) fn push(&mut self, Rejected { source, clip_id, code, message, .. }: &Rejected) {
        self.count += 1;
        if self.packed.is_full() {
            return;
        }
        // The file has its own column.
        let why = match message.strip_prefix(source).and_then(|rest| rest.strip_prefix(':')) {
            Some(rest) => rest.strip_prefix(' ').map_or_else(|| format!("line {rest}"), Into::into),
            None => message.clone(),
        };
        self.packed.push(&[source, code, &why, clip_id].map(|text| shortened(text)));
    }

    /// For the `rejected_list` macro of `parts.html`.
    pub(super) fn finish(self) -> Value {
        let columns =
            COLUMNS.map(|(title, kind)| Column { title: title.into(), digits: None, kind });
        json!({"count": self.count, "table": self.packed.finish(&columns)})
    }
}
