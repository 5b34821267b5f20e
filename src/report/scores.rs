//! How the benchmark's numbers are named and qualified, on a page and in a terminal alike.

use crate::eval::inbetween::{Lafan1, MethodReport, Metric, Table};

/// A metric's title, the factor from its stored unit, and its decimal places.
#[derive(Clone, Copy)]
pub(crate) struct Shown(
    pub(crate) Metric,
    pub(crate) &'static str,
    pub(crate) f64,
    pub(crate) usize,
);

pub(crate) const L2P: Shown = Shown(Metric::L2p, "L2P", 1.0, 4);
/// The protocol's three come first.
pub(crate) const SHOWN: [Shown; 5] = [
    Shown(Metric::L2q, "L2Q", 1.0, 4),
    L2P,
    Shown(Metric::Npss, "NPSS", 1.0, 4),
    Shown(Metric::FootSkate, "Foot skate, cm/s", 100.0, 1),
    Shown(Metric::BoneLength, "Bone length error, cm", 100.0, 2),
];

impl Shown {
    pub(crate) fn cell(self, value: Option<f64>) -> String {
        let Self(_, _, factor, decimals) = self;
        value.map_or_else(|| "-".to_owned(), |value| format!("{:.decimals$}", value * factor))
    }
}

fn starred(name: &str, frames_past_target: usize) -> String {
    format!("{name}{}", if frames_past_target > 0 { " *" } else { "" })
}

/// With the marks that the legend explains.
pub(crate) fn label(method: &MethodReport) -> String {
    let mark = if method.failures.values().any(|&count| count > 0) { " !" } else { "" };
    starred(&method.name, method.frames_past_target) + mark
}

/// Our methods, and then any published ones.
pub(crate) fn rows<'a>(
    methods: &'a [MethodReport],
    lafan1: &'a Lafan1,
) -> Vec<(String, &'a Table<f64>)> {
    let ours = methods.iter().map(|method| (label(method), &method.means));
    let published = lafan1.published.iter().map(|row| {
        (starred(&format!("{}, published", row.method), row.frames_past_target), &row.means)
    });
    ours.chain(published).collect()
}

/// The caveats on the means of `windows` test windows.
pub(crate) fn legend(methods: &[MethodReport], lafan1: &Lafan1, windows: usize) -> Vec<String> {
    let mut remarks = Vec::new();
    if rows(methods, lafan1).iter().any(|(name, _)| name.contains(" *")) {
        remarks
            .push("* Sees frames past the target, which the protocol does not allow.".to_owned());
    }
    for MethodReport { name, failures, flipped, .. } in methods {
        // A file of predictions may try only some of the gaps.
        let asked = windows * failures.len();
        let [failures, flipped] = [failures, flipped].map(|counts| counts.values().sum::<usize>());
        if failures > 0 {
            remarks.push(format!("! {name} failed on {failures} of {asked} gaps."));
        }
        if flipped > 0 {
            remarks
                .push(format!("{name} had quaternion signs mended in {flipped} of {asked} gaps."));
        }
    }
    remarks
}

pub(crate) fn beside_published(
    Lafan1 { found, not_comparable, published, .. }: &Lafan1,
) -> Vec<String> {
    let heading = "Not comparable with the results published for LAFAN1:";
    if found.is_empty() {
        return vec![format!("{heading} this is other data.")];
    }
    if !not_comparable.is_empty() {
        let reasons = not_comparable.iter().map(|reason| format!("- {reason}"));
        return [heading.to_owned()].into_iter().chain(reasons).collect();
    }
    let verdicts = published.iter().filter_map(|row| {
        let verb = if row.matches? { "matches" } else { "DOES NOT match" };
        Some(format!("{} {verb} the published numbers.", row.method))
    });
    [format!("Found all {} files of LAFAN1.", found.len())].into_iter().chain(verdicts).collect()
}
