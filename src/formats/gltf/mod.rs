//! glTF 2 as JSON or GLB, and VRM and VRMA, which are GLB with a table of humanoid bones.

mod accessor;
mod bodies;
mod character;
mod clips;
mod container;
mod document;
mod extras;
mod meshopt;
mod parse;
mod skin;
mod vrm;
pub(crate) mod write;

pub(super) use clips::read;
pub(crate) use container::Container;
pub(crate) use document::{Animation, Channel, Document, Interpolation, Node, Property, Skin, Trs};
pub(crate) use extras::rate as stated_rate;

/// The extension by which a channel names its target with a JSON pointer.
pub(crate) const ANIMATION_POINTER: &str = "KHR_animation_pointer";

/// The node of the bones that posemill draws for a skeleton. They are not a body.
const STICK_MESH: &str = "posemill_bones";

#[cfg(test)]
mod tests;
