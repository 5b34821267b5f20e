//! Events, from the rules or a clip's `extras`: inside the clip, and at one time only.

use serde_json::Value;

use super::file::{Event, Tolerance};
use super::library::Clip;
use super::rounded;
use crate::base::Code;
use crate::lint::Finding;

impl Event {
    /// Other tools add keys of their own, or lay their events out in another way altogether.
    fn embedded(event: &Value) -> Self {
        let name = event["name"].as_str().unwrap_or_default().to_owned();
        Self { name, frame: event["frame"].as_f64(), ms: event["ms"].as_f64() }
    }

    fn check(&self, source: &str, clip: &Clip, fps: f64, slack_ms: f64) -> Option<Finding> {
        let subject = format!("event `{}` of {source}", self.name);
        let seconds = clip.timeline.seconds();
        let (last, end_ms) = ((seconds * fps).round(), seconds * 1e3);
        let outside = |message| Finding::error(Code::LintEventOutside, message);
        let Some(frame) = self.frame else {
            let ms = self.ms.filter(|ms| !(0.0..=end_ms + slack_ms).contains(ms))?;
            let end = rounded(end_ms);
            return Some(outside(format!("{subject} is at {ms} ms; the clip has 0 to {end} ms")));
        };
        let finding = if (0.0..=last).contains(&frame) {
            let due = frame / fps * 1e3;
            let ms = self.ms.filter(|ms| (ms - due).abs() > slack_ms)?;
            let (due, fps) = (rounded(due), rounded(fps));
            let message = format!("{subject} says {ms} ms; its frame is {due} ms at {fps} fps");
            Finding::error(Code::LintEventMs, message)
        } else {
            outside(format!("{subject} is at frame {frame}; the clip has frames 0 to {last}"))
        };
        Some(finding.at_frame(frame as usize))
    }
}

pub(super) fn check(clip: &Clip, tolerance: &Tolerance) -> Vec<Finding> {
    let extras = &clip.animation.extras;
    let embedded: Vec<_> =
        extras["events"].as_array().into_iter().flatten().map(Event::embedded).collect();
    // Each source counts frames at the rate that it states.
    let fps = clip.wanted_fps.unwrap_or(clip.timeline.fps);
    let own_fps = extras["fps"].as_f64().filter(|&fps| fps > 0.0).unwrap_or(clip.timeline.fps);
    let mut findings: Vec<_> = embedded
        .iter()
        .filter_map(|event| event.check("its extras", clip, own_fps, tolerance.ms))
        .collect();
    let time = |event: &Event, fps: f64| event.frame.map(|frame| frame / fps * 1e3).or(event.ms);
    for event in clip.rules.iter().flat_map(|rule| &rule.events) {
        findings.extend(event.check("the rules", clip, fps, tolerance.ms).or_else(|| {
            let due = time(event, fps)?;
            let twins = embedded.iter().filter(|twin| twin.name == event.name);
            let nearest = twins
                .filter_map(|twin| time(twin, own_fps))
                .min_by(|a, b| (a - due).abs().total_cmp(&(b - due).abs()))
                .filter(|nearest| (nearest - due).abs() > tolerance.ms)?;
            let (name, ms, nearest) = (&event.name, rounded(due), rounded(nearest));
            let message = format!(
                "event `{name}` is at {ms} ms in the rules, but {nearest} ms in its extras"
            );
            Some(
                Finding::error(Code::LintEventMoved, message)
                    .at_frame((due * fps / 1e3).round() as usize),
            )
        }));
    }
    findings
}
