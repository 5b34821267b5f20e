//! The npz that BeyondMimic and mjlab train on: joint angles, and each link's pose and velocity.

mod gmr;
mod order;
mod read;
mod write;

pub(in crate::formats) use read::{claims, read};
pub(in crate::formats) use write::{for_isaac, for_mujoco};
