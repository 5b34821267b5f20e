//! From a clip's tracks to the channels and events of an animation.

use serde_json::{Value, json};

use super::Keying;
use super::mask::bad_mask;
use super::model::out_of_range;
use super::solve::NodeTrack;
use crate::base::Result;
use crate::formats::gltf::{Animation, Channel, Interpolation, Property};
use crate::motion::Clip;

/// Every bone gets a rotation, so that no pose is left over from the clip that played before. Only
/// the hips, the root and bones that leave their place get a translation.
pub(super) fn animation(
    name: &str,
    clip: &Clip,
    tracks: Vec<NodeTrack>,
    keying: &Keying,
) -> Result<Animation> {
    let times = times(clip)?;
    let allowed = keying.mask.allowed(name, clip.skeleton())?;
    let (mut channels, mut first_dropped) = (Vec::new(), None);
    for track in tracks.into_iter().filter(|track| allowed[track.joint]) {
        let channel = |property, values| Channel {
            node: track.node,
            property,
            interpolation: Interpolation::Linear,
            times: times.clone(),
            values,
        };
        let may_travel = track.joint == 0 || track.joint == clip.body.hips;
        if track.moves || (may_travel && !keying.drop_static) {
            channels.push(channel(Property::Translation, track.translations));
        }
        let rotation = channel(Property::Rotation, track.rotations);
        if track.turns || !keying.drop_static {
            channels.push(rotation);
        } else {
            first_dropped.get_or_insert(rotation);
        }
    }
    if channels.is_empty() {
        // An animation has no length of its own, so one channel must stay.
        let no_bones = || bad_mask(format!("the masks leave {name} no bone to key"));
        channels.push(first_dropped.ok_or_else(no_bones)?);
    }
    if !channels.iter().flat_map(|channel| &channel.values).all(|value| value.is_finite()) {
        return Err(out_of_range(clip, "lengths"));
    }
    let extras =
        json!({ "fps": rate(clip.fps()), "frames": clip.frames(), "events": events(clip) });
    Ok(Animation { name: name.to_owned(), channels, extras })
}

fn times(clip: &Clip) -> Result<Vec<f32>> {
    let times: Vec<_> =
        (0..clip.frames()).map(|frame| (frame as f64 / clip.fps()) as f32).collect();
    let are_usable = times.is_sorted_by(|a, b| a < b && b.is_finite());
    if are_usable { Ok(times) } else { Err(out_of_range(clip, "times")) }
}

/// A whole rate is written without a fraction, for readers that want an integer.
fn rate(fps: f64) -> Value {
    if (fps as u32) as f64 == fps { json!(fps as u32) } else { json!(fps) }
}

/// A strike's first frame down and a lift-off's first frame up, in order.
fn events(clip: &Clip) -> Vec<Value> {
    let Some(contacts) = &clip.annotations.contacts else { return Vec::new() };
    let mut events = Vec::new();
    for frame in 1..clip.frames() {
        let flags = contacts.touching.at(frame - 1).iter().zip(contacts.touching.at(frame));
        let points = clip.body.contact_points.iter().zip(flags);
        for (point, (_, &now)) in points.filter(|(_, (before, now))| before != now) {
            let name = format!("{}_{}", point.name, if now == 0 { "lift_off" } else { "strike" });
            let ms = (1000.0 * frame as f64 / clip.fps()).round() as u64;
            events.push(json!({ "name": name, "frame": frame, "ms": ms }));
        }
    }
    events
}
