//! "Worst first": one figure for faults of different kinds.

use serde::Serialize;

use super::listing::Listing;
use crate::quality::PREFIX;

/// A kind of fault: what the page calls it, its measure, the measure of its worst frame, and the
/// most that sound motion shows. A limit for a measure in metres is in leg lengths.
///
/// The ratios have the limits of `pipelines/clean.toml`. The others lie above all that the clean
/// captures of docs/reference/accuracy.md show. Floating and bone stretch are left out, since sound
/// motion on a ladder or with a prop would rank above every real fault.
const FAULTS: [(&str, &str, &str, f32); 6] = [
    ("pop", "pop_ratio", "pop_frame", 1.0),
    ("foot skate", "skate_ratio", "skate_frame", 1.0),
    ("noise", "noise_ratio", "jitter_frame", 2.0),
    ("backward knee", "knee_backward_deg", "knee_backward_frame", 15.0),
    ("backward elbow", "elbow_backward_deg", "elbow_backward_frame", 15.0),
    ("under the floor", "penetration_max_m", "penetration_frame", 0.2),
];

/// A clip's largest fault.
#[derive(Serialize)]
pub(super) struct Worst {
    pub(super) fault: &'static str,
    /// As a multiple of the fault's limit.
    pub(super) severity: f32,
    pub(super) frame: Option<f32>,
}

/// Gives the largest fault of each entry that was measured, by the entry's index.
pub(super) fn worst(listing: &Listing) -> impl Fn(usize) -> Option<Worst> + use<'_> {
    let column = |name: &str| listing.column(&format!("{PREFIX}{name}"));
    let leg = column("leg_length_m");
    let faults = FAULTS.map(|(fault, size, frame, limit)| {
        (fault, column(size), column(frame), limit, size.ends_with("_m"))
    });
    move |at| {
        let found = faults.iter().filter_map(|(fault, size, frame, limit, is_length)| {
            // Until its leg is measured, take it for a metre.
            let unit = leg(at).filter(|leg| *is_length && *leg > 0.0).unwrap_or(1.0);
            Some(Worst { fault, severity: size(at)? / (limit * unit), frame: frame(at) })
        });
        found.max_by(|a, b| a.severity.total_cmp(&b.severity))
    }
}

/// The measure of the frame at which a measure of `quality` is worst: the one that starts alike.
pub(super) fn frame_measure(measure: &str) -> Option<String> {
    let name = measure.strip_prefix(PREFIX)?;
    let own =
        FAULTS.iter().find(|fault| fault.1 == name).map(|fault| format!("{PREFIX}{}", fault.2));
    let mut stems = name.match_indices('_').map(|(at, _)| format!("{PREFIX}{}_frame", &name[..at]));
    own.or_else(|| stems.find(|frame| crate::quality::is_frame(frame)))
}
