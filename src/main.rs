//! The `posemill` command.

fn main() {}
