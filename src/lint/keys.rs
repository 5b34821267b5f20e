//! The numbers in a clip's channels: faults that break the format or trouble an engine.

use std::collections::BTreeMap;

use nalgebra::Vector4;

use super::{Finding, Severity, Timeline};
use crate::base::Code;
use crate::formats::gltf::{Animation, Channel, Document, Interpolation, Property};

/// A length further than this from 1 is more than the rounding of four decimals or of 16 bits.
const NEARLY_UNIT: f64 = 2e-4;
/// The same for 8 bits, the coarsest that glTF allows.
const COARSELY_UNIT: f64 = 0.008;
/// A quaternion shorter than this has no direction worth keeping.
const ZERO_LENGTH: f64 = 1e-6;

pub(super) fn check(document: &Document, clip: &Animation, timeline: &Timeline) -> Vec<Finding> {
    let mut findings = Vec::new();
    for channel in &clip.channels {
        let faults = [not_finite(channel), disorder(channel), lengths(channel), flips(channel)];
        findings.extend(faults.into_iter().flatten().map(|(key, finding)| {
            let finding = finding.on_bone(&document.nodes[channel.node].unique_name);
            let time = channel.times[key];
            if time.is_finite() { finding.at_frame(timeline.frame(time)) } else { finding }
        }));
    }
    for rivals in shared_targets(clip) {
        let (channel, same) = (&clip.channels[rivals[0]], all_same(clip, &rivals));
        let outcome = if same { "they are copies" } else { "players differ on which one wins" };
        let message = format!("{} channels drive its {}; {outcome}", rivals.len(), part(channel));
        let finding = Finding::error(Code::LintRepeatedChannel, message).fixable(same);
        findings.push(finding.on_bone(&document.nodes[channel.node].unique_name));
    }
    findings
}

/// What the channel drives, for messages.
pub(super) fn part(channel: &Channel) -> &'static str {
    match channel.property {
        Property::Translation => "translation",
        Property::Rotation => "rotation",
        Property::Scale => "scale",
        Property::Weights => "morph weights",
    }
}

/// Whether it has a value at every time.
pub(super) fn is_playable(channel: &Channel) -> bool {
    not_finite(channel).is_none()
        && disorder(channel).is_none()
        && quaternions(channel).all(|q| q.norm() > ZERO_LENGTH)
}

pub(super) fn is_spline(channel: &Channel) -> bool {
    channel.interpolation == Interpolation::CubicSpline
}

/// Each set of two or more channels that have one target.
pub(super) fn shared_targets(clip: &Animation) -> Vec<Vec<usize>> {
    let mut targets: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (index, channel) in clip.channels.iter().enumerate() {
        targets.entry((channel.node, channel.property)).or_default().push(index);
    }
    targets.into_values().filter(|rivals| rivals.len() > 1).collect()
}

fn all_same(clip: &Animation, rivals: &[usize]) -> bool {
    let keys = |index: usize| {
        let Channel { interpolation, times, values, .. } = &clip.channels[index];
        (interpolation, times, values)
    };
    rivals.iter().all(|&index| keys(index) == keys(rivals[0]))
}

pub(super) fn drop_copies(clip: &mut Animation) {
    let sets = shared_targets(clip).into_iter().filter(|rivals| all_same(clip, rivals));
    let mut copies: Vec<usize> = sets.flat_map(|rivals| rivals.into_iter().skip(1)).collect();
    copies.sort_unstable();
    for index in copies.into_iter().rev() {
        clip.channels.remove(index);
    }
}

fn not_finite(channel: &Channel) -> Option<(usize, Finding)> {
    let numbers = channel.values.len() / channel.times.len();
    let mut keys = (0..channel.times.len()).filter(|&key| {
        let values = channel.values[key * numbers..][..numbers].iter();
        !values.chain([&channel.times[key]]).all(|number| number.is_finite())
    });
    let (first, count) = (keys.next()?, 1 + keys.count());
    let message = format!("{count} key(s) of its {} hold NaN or infinity", part(channel));
    Some((first, Finding::error(Code::LintNotFinite, message)))
}

fn disorder(channel: &Channel) -> Option<(usize, Finding)> {
    let (times, part) = (&channel.times, part(channel));
    let (key, message) = if times[0] < 0.0 {
        (0, format!("its {part} starts at {} s, before 0", times[0]))
    } else {
        let key = (1..times.len()).find(|&key| times[key] <= times[key - 1])?;
        (key, format!("its {part} has a key at {} s after one at {} s", times[key], times[key - 1]))
    };
    Some((key, Finding::error(Code::LintKeyOrder, message)))
}

/// The keys of a rotation, in float64, where the square of any float32 is finite.
fn quaternions(channel: &Channel) -> impl Iterator<Item = Vector4<f64>> + '_ {
    let keys = if channel.property == Property::Rotation { channel.times.len() } else { 0 };
    (0..keys).map(|key| Vector4::from_column_slice(channel.value(key)).cast())
}

/// A finding if `length` is not 1. `what` names the quaternion.
pub(super) fn wrong_length(what: &str, length: f64) -> Option<Finding> {
    let miss = (length - 1.0).abs();
    (length.is_finite() && miss > NEARLY_UNIT).then(|| {
        let message = format!("{what} has length {length:.4}, not 1");
        let severity = if miss > COARSELY_UNIT { Severity::Error } else { Severity::Warning };
        let finding = Finding { severity, ..Finding::error(Code::LintQuaternionNorm, message) };
        finding.fixable(length > ZERO_LENGTH)
    })
}

/// Names the worst key.
fn lengths(channel: &Channel) -> Option<(usize, Finding)> {
    let lengths = quaternions(channel).map(|q| q.norm()).enumerate();
    let worse = |a: (usize, f64), b: (usize, f64)| {
        if (b.1 - 1.0).abs() > (a.1 - 1.0).abs() { b } else { a }
    };
    let (key, length) = lengths.filter(|(_, length)| length.is_finite()).reduce(worse)?;
    Some((key, wrong_length("a rotation key", length)?.fixable(can_rescale(channel))))
}

fn flips(channel: &Channel) -> Option<(usize, Finding)> {
    let pairs = quaternions(channel).zip(quaternions(channel).skip(1)).enumerate();
    let mut keys = pairs.filter(|(_, (before, q))| before.dot(q) < 0.0).map(|(key, _)| key + 1);
    let (first, count) = (keys.next()?, 1 + keys.count());
    let message = format!("its quaternion changes sign {count} time(s), which can spin a blend");
    Some((first, Finding::warning(Code::LintQuaternionFlip, message).fixable(can_rescale(channel))))
}

/// A spline runs through the components, so a key's length and sign shape its curve.
fn can_rescale(channel: &Channel) -> bool {
    !is_spline(channel) && is_playable(channel)
}

pub(super) fn normalise(channel: &mut Channel) {
    if lengths(channel).is_some_and(|(_, finding)| finding.fixable) {
        let units = quaternions(channel).map(|q| <[f32; 4]>::from(q.normalize().cast()));
        channel.values = units.flatten().collect();
    }
}

pub(super) fn undo_flips(channel: &mut Channel) {
    if flips(channel).is_some_and(|(_, finding)| finding.fixable) {
        let mut before = Vector4::zeros();
        let continuous = quaternions(channel).flat_map(|q| {
            before = if before.dot(&q) < 0.0 { -q } else { q };
            <[f32; 4]>::from(before.cast())
        });
        channel.values = continuous.collect();
    }
}
