//! Redundant keys: constant channels, and a long hold at the end of a clip.

use std::collections::HashSet;

use nalgebra::Vector4;

use super::keys::{is_playable, is_spline, part, shared_targets};
use super::{Finding, Timeline};
use crate::base::Code;
use crate::formats::gltf::{Animation, Channel, Document, Interpolation, Property, stated_rate};

/// A share of a value's size. Baking through float32 matrices leaves noise of nearly this much.
const NOISE: f32 = 1e-5;
/// The same near zero, in the file's unit.
const NOISE_FLOOR: f32 = 1e-6;
/// Seconds. A shorter final hold is a natural part of the motion.
const LONGEST_HOLD: f32 = 0.25;

/// The nodes' properties that some clip takes out of the rest pose. A channel that holds one of
/// them at rest is needed, or an engine would keep the previous clip's pose.
pub(super) struct Posed(HashSet<(usize, Property)>);

impl Posed {
    pub(super) fn of(document: &Document) -> Self {
        let channels = document.animations.iter().flat_map(|clip| &clip.channels);
        let posing = channels.filter(|channel| remedy(document, channel) != Some(Remedy::Drop));
        Self(posing.map(|channel| (channel.node, channel.property)).collect())
    }
}

pub(super) fn check(
    document: &Document,
    posed: &Posed,
    clip: &Animation,
    timeline: &Timeline,
) -> Vec<Finding> {
    let needless = static_channels(document, posed, clip).into_iter().map(|(index, remedy)| {
        let channel = &clip.channels[index];
        let (part, keys) = (part(channel), channel.times.len());
        let message = match remedy {
            Remedy::Drop => format!("its {part} is keyed, but never leaves the rest pose"),
            Remedy::KeepEnds => format!("its {part} has {keys} keys of one value"),
        };
        let finding = Finding::warning(Code::LintStaticChannel, message).fixable(true);
        finding.on_bone(&document.nodes[channel.node].unique_name)
    });
    let tail = idle_from(clip).map(|time| {
        let (frame, last) = (timeline.frame(time), timeline.frames() - 1);
        let seconds = timeline.end() - time;
        let message = format!("nothing moves from here to frame {last}, {seconds:.2} s later");
        Finding::warning(Code::LintIdleTail, message).at_frame(frame).fixable(can_shorten(clip))
    });
    tail.into_iter().chain(needless).collect()
}

/// Whether two values of `property` differ only by noise.
pub(super) fn same(property: Property, a: &[f32], b: &[f32]) -> bool {
    if property == Property::Rotation {
        let [a, b] = [a, b].map(|q| Vector4::from_column_slice(q).normalize());
        return (a - b).norm().min((a + b).norm()) <= NOISE;
    }
    let size = a.iter().fold(0.0, |size: f32, part| size.max(part.abs()));
    a.iter().zip(b).all(|(a, b)| (a - b).abs() <= NOISE_FLOOR + NOISE * size)
}

/// The first key from which the channel holds its last value.
pub(super) fn final_hold_start(channel: &Channel) -> usize {
    let (last, width) = (channel.times.len() - 1, channel.width());
    let curves = |key: usize| {
        let span = channel.times[key + 1] - channel.times[key];
        let tangents = &channel.values[(3 * key + 2) * width..][..2 * width];
        let turns_over = channel.property == Property::Rotation
            && !same(Property::Weights, channel.value(key), channel.value(key + 1));
        turns_over || tangents.iter().any(|slope| (slope * span).abs() > NOISE_FLOOR)
    };
    let moves = |&key: &usize| {
        !same(channel.property, channel.value(last), channel.value(key))
            || (is_spline(channel) && curves(key))
    };
    (0..last).rfind(moves).map_or(0, |key| key + 1)
}

#[derive(Clone, Copy, PartialEq)]
enum Remedy {
    Drop,
    KeepEnds,
}

/// `None` for a channel that moves.
fn remedy(document: &Document, channel: &Channel) -> Option<Remedy> {
    let rest = &document.nodes[channel.node].rest;
    let rest = match channel.property {
        Property::Translation => rest.translation.as_slice(),
        Property::Rotation => rest.rotation.coords.as_slice(),
        Property::Scale => rest.scale.as_slice(),
        Property::Weights => return None,
    };
    let at_rest = same(channel.property, rest, channel.value(0));
    (is_playable(channel) && final_hold_start(channel) == 0).then_some(if at_rest {
        Remedy::Drop
    } else {
        Remedy::KeepEnds
    })
}

/// The channels that have needless keys, by rising index.
fn static_channels(document: &Document, posed: &Posed, clip: &Animation) -> Vec<(usize, Remedy)> {
    // Such a clip is a table of whole poses on purpose. Its readers may index the keys by frame, and
    // its still channels undo the pose of a clip from another file, which cannot be seen from here.
    if stated_rate(clip).is_some() {
        return Vec::new();
    }
    let channels = &clip.channels;
    let safe_remedy = |channel: &Channel| {
        let is_posed = posed.0.contains(&(channel.node, channel.property));
        remedy(document, channel).map(|own| if is_posed { Remedy::KeepEnds } else { own })
    };
    let mut remedies: Vec<_> = channels.iter().map(safe_remedy).collect();
    shared_targets(clip).into_iter().flatten().for_each(|rival| remedies[rival] = None);

    // A clip lasts as long as its keys, so some channel must stay to mark each end.
    let timeline = Timeline::of(clip);
    for time in [timeline.end(), timeline.start()] {
        let marking = (0..channels.len()).filter(|&index| channels[index].times.contains(&time));
        let keeper = marking.min_by_key(|&index| remedies[index] == Some(Remedy::Drop));
        if let Some(remedy) = keeper.and_then(|index| remedies[index].as_mut()) {
            *remedy = Remedy::KeepEnds;
        }
    }
    let remedies = remedies.into_iter().enumerate().filter_map(|(at, remedy)| Some((at, remedy?)));
    remedies
        .filter(|&(at, remedy)| remedy == Remedy::Drop || channels[at].times.len() > 2)
        .collect()
}

pub(super) fn thin_static_channels(document: &Document, posed: &Posed, clip: &mut Animation) {
    for (index, remedy) in static_channels(document, posed, clip).into_iter().rev() {
        if remedy == Remedy::Drop {
            clip.channels.remove(index);
        } else {
            let channel = &mut clip.channels[index];
            channel.values = channel.value(0).repeat(2);
            channel.times.drain(1..channel.times.len() - 1);
            if is_spline(channel) {
                channel.interpolation = Interpolation::Linear;
            }
        }
    }
}

/// The time at which a long final hold begins. A clip that never moves is a pose, and has none.
fn idle_from(clip: &Animation) -> Option<f32> {
    if !clip.channels.iter().all(is_playable) {
        return None;
    }
    let stop = |channel: &Channel| {
        let key = Some(final_hold_start(channel)).filter(|&key| key > 0)?;
        // A stepped pose is seen only until the key after it.
        let shown = usize::from(channel.interpolation == Interpolation::Step);
        Some(channel.times[(key + shown).min(channel.times.len() - 1)])
    };
    let stop = clip.channels.iter().filter_map(stop).reduce(f32::max)?;
    (Timeline::of(clip).end() - stop > LONGEST_HOLD).then_some(stop)
}

/// Extras may hold events or a length, which a cut would falsify.
fn can_shorten(clip: &Animation) -> bool {
    clip.extras.is_null()
}

pub(super) fn cut_idle_tail(clip: &mut Animation) {
    let Some(stop) = idle_from(clip).filter(|_| can_shorten(clip)) else { return };
    for channel in &mut clip.channels {
        let keys = channel.times.partition_point(|&time| time <= stop).max(1);
        channel.values.truncate(keys * channel.values.len() / channel.times.len());
        channel.times.truncate(keys);
        channel.times[0] = channel.times[0].min(stop);
    }
}
