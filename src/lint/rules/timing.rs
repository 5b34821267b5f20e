//! A clip's rate and length, against the rules and against its own `extras`.

use super::file::Rules;
use super::library::Clip;
use super::rounded;
use crate::base::Code;
use crate::formats::timing::SLOWEST_BAKE;
use crate::lint::{Finding, Timeline};

/// Fewer evenly spaced keys than this may be poses set by hand, which show no rate.
const BAKED_KEYS: usize = 8;
/// Rates that differ by less than this share are the same: 29.97 is 30000/1001, but not 30.
const SAME_RATE: f64 = 5e-4;

pub(super) fn check(clip: &Clip, rules: &Rules) -> Vec<Finding> {
    let (timeline, extras) = (&clip.timeline, &clip.animation.extras);
    let mut findings = Vec::from_iter(clip.wanted_fps.and_then(|fps| rate(clip, fps)));
    let (frames, ms) = (timeline.frames(), timeline.seconds() * 1e3);
    let real = format!("{frames} frames at {} fps, or {} ms", rounded(timeline.fps), rounded(ms));
    let is_off = |declared_ms: f64| (declared_ms - ms).abs() > rules.tolerance.ms;
    for rule in &clip.rules {
        let wrong = [
            rule.frames.filter(|&own| own != frames).map(|own| format!("{own} frames")),
            rule.ms.filter(|&own| is_off(own)).map(|own| format!("{own} ms")),
            rule.seconds.filter(|&own| is_off(own * 1e3)).map(|own| format!("{own} s")),
        ];
        findings.extend(wrong.into_iter().flatten().map(|declared| {
            Finding::error(Code::LintLength, format!("it is {real}, but the rules say {declared}"))
        }));
    }
    // Other tools use `frames` in their own ways, so it is only read beside an `fps`.
    if let (Some(fps), Some(declared)) = (extras["fps"].as_f64(), extras["frames"].as_f64())
        && (timeline.seconds() * fps + 1.0).round() != declared
    {
        let message = format!("it is {real}, but its extras say {declared} frames at {fps} fps");
        findings.push(Finding::error(Code::LintExtrasLength, message));
    }
    findings
}

fn rate(clip: &Clip, wanted: f64) -> Option<Finding> {
    let own = Timeline::of(clip.animation);
    let is_baked = own.fps >= SLOWEST_BAKE
        && own.frames() >= BAKED_KEYS
        && clip.animation.channels.iter().any(|channel| channel.times.len() == own.frames());
    let stated = clip.animation.extras["fps"].as_f64();
    let differs = |fps: &f64| (fps - wanted).abs() > SAME_RATE * wanted;
    let fault =
        |what| Finding::error(Code::LintFps, format!("{what}, but the rules say {wanted} fps"));
    if is_baked && differs(&own.fps) {
        Some(fault(format!("it is keyed at {} fps", rounded(own.fps))))
    } else if let Some(time) = own.first_off(wanted) {
        let what = format!("a key at {} s lies between two frames", rounded(time.into()));
        Some(fault(what).at_frame(clip.timeline.frame(time)))
    } else {
        stated.filter(differs).map(|fps| fault(format!("its extras say {fps} fps")))
    }
}
