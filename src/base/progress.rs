//! The progress bar.

use indicatif::{ProgressBar, ProgressStyle};

use super::parallel::Monitor;

/// Drawn on standard error, and only if that is a terminal.
pub(crate) fn progress_bar() -> ProgressBar {
    let template =
        "{wide_bar} {decimal_bytes}/{decimal_total_bytes}, {decimal_bytes_per_sec}, {eta} left";
    ProgressBar::new(0)
        .with_style(ProgressStyle::with_template(template).expect("the template is valid"))
}

impl Monitor for ProgressBar {
    fn expect(&self, bytes: u64) {
        self.inc_length(bytes);
    }

    fn advance(&self, bytes: u64) {
        self.inc(bytes);
    }
}
