//! What posemill's own exports state in `extras`, having no other place for it. Another program may
//! have changed the file since, so whatever does not fit is passed over.

use serde::Deserialize;
use serde_json::Value;

use super::Animation;
use crate::math::Vec3;
use crate::motion::{Role, Roles};

/// A share of an animation's length, well above the rounding of a 32-bit time.
const SAME_LENGTH: f64 = 1e-6;

pub(super) fn end_site(node: &Value) -> Option<Vec3> {
    <[f32; 3]>::deserialize(&node["extras"]["posemill"]["end_site"]).ok().map(Vec3::from)
}

/// Role to node.
pub(super) fn roles(nodes: &[Value]) -> Roles {
    let roles = |node: &Value| Vec::<Role>::deserialize(&node["extras"]["posemill"]["roles"]);
    let nodes = nodes.iter().enumerate();
    let of_node = |(index, node)| roles(node).into_iter().flatten().map(move |role| (role, index));
    nodes.flat_map(of_node).collect()
}

/// The stated rate, if every channel has just the stated frames at that rate.
pub(crate) fn rate(animation: &Animation) -> Option<f64> {
    let fps = animation.extras["fps"].as_f64().filter(|fps| fps.is_normal() && *fps > 0.0)?;
    let frames = animation.extras["frames"].as_u64()?;
    let length = frames.checked_sub(1)? as f64 / fps;
    let fits = |times: &[f32]| {
        let ends_on_time = |&end: &f32| (f64::from(end) - length).abs() <= SAME_LENGTH * length;
        times.len() as u64 == frames && times.last().is_some_and(ends_on_time)
    };
    animation.channels.iter().all(|channel| fits(&channel.times)).then_some(fps)
}
