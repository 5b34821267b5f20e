//! The parsers as functions of arbitrary bytes, for `cargo fuzz` and for seeded tests.
//!
//! A target may refuse anything. It must not panic, and what it accepts must be sound.

mod bundle;
mod dataset;
mod gltf;
mod motion;
mod pickle;
mod robot;
mod settings;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use crate::motion::Limits;

/// One parser.
pub struct Target {
    /// What `scripts/fuzz` calls it.
    pub name: &'static str,
    /// Reads an input and uses the result. Says whether the input was accepted.
    pub run: fn(&[u8]) -> bool,
    /// Sound inputs to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

/// Every target. Adding one is two functions and a line here.
pub const TARGETS: &[Target] = &[
    Target { name: "bvh", run: motion::bvh, seeds: motion::bvh_seeds },
    Target { name: "npz", run: motion::npz, seeds: motion::npz_seeds },
    Target { name: "pickle", run: pickle::read, seeds: pickle::seeds },
    Target { name: "gltf", run: gltf::read, seeds: gltf::seeds },
    Target { name: "mjcf", run: robot::model, seeds: robot::mjcf_seeds },
    Target { name: "urdf", run: robot::model, seeds: robot::urdf_seeds },
    Target { name: "robot_motion", run: robot::motion, seeds: robot::motion_seeds },
    Target { name: "recipe", run: settings::recipe, seeds: settings::recipe_seeds },
    Target { name: "rules", run: settings::rules, seeds: settings::rules_seeds },
    Target { name: "scene", run: settings::scene, seeds: settings::scene_seeds },
    Target { name: "dataset", run: dataset::read, seeds: dataset::seeds },
];

/// Small, so that any large allocation is one that the limits failed to prevent.
const LIMITS: Limits = Limits { file_mb: 1, joints: 128, depth: 64, joint_frames: 20_000 };

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn shipped(path: &str) -> Vec<u8> {
    std::fs::read(repository(path)).expect("the repository has it")
}
