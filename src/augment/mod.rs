//! New clips from a clip: its mirror image, its pieces, and the part of it that is motion.

mod ends;
mod mirror;
mod pieces;

pub(crate) use ends::{idle_frames, t_pose_frames};
pub(crate) use mirror::{SideLabels, mirror};
pub(crate) use pieces::windows;
