//! Implausible frame rates, and the unit mistakes that cause them.

/// Frames a second, not included. A step of exactly 1 is a frame count taken for seconds.
const SLOWEST: f64 = 1.001;
/// Frames a second. The fastest optical systems reach 2,000.
const FASTEST: f64 = 5000.0;
/// Frames a second at which motion is commonly stored.
const COMMON: std::ops::RangeInclusive<f64> = 9.5..=1000.5;

pub(super) const ADVICE: &str =
    "correct the file, or state its rate with `fps` in an [[input.rule]] or with --fps";

pub(super) fn is_plausible(fps: f64) -> bool {
    (SLOWEST..=FASTEST).contains(&fps)
}

/// The rate that was probably meant, and a description of the mistake.
pub(super) type UnitMistake = (f64, &'static str);

/// The start of a message: `what` gives `fps`, which one of `slips` may explain.
pub(super) fn complaint(what: &str, fps: f64, slips: &[UnitMistake]) -> String {
    let likely = slips.iter().filter(|(meant, _)| COMMON.contains(meant));
    let likely = Vec::from_iter(likely.map(|(fps, slip)| format!("{slip} ({} fps)", shown(*fps))));
    let guess = match likely[..] {
        [] => String::new(),
        _ => format!("; it may be {}", likely.join(" or ")),
    };
    format!("{what} means {} fps, which no capture has{guess}", shown(fps))
}

/// To four significant digits.
pub(super) fn shown(value: f64) -> String {
    let rounded: f64 = format!("{value:.3e}").parse().unwrap_or(value);
    if (1e-6..1e9).contains(&rounded) { rounded.to_string() } else { format!("{rounded:e}") }
}
