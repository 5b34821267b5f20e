//! What the unit tests of several modules share.

use std::path::{Path, PathBuf};

use crate::formats::SideFile;
use crate::motion::Clip;
use crate::scene::Scene;

/// A path in the corpus of real files. A test that calls this is `#[ignore]`d, and fails if it is
/// run without `POSEMILL_CORPUS`.
pub(crate) fn corpus(path: &str) -> PathBuf {
    let root = std::env::var_os("POSEMILL_CORPUS").expect("POSEMILL_CORPUS must name the corpus");
    Path::new(&root).join(path)
}

/// Everything that the documentation of [`Clip`] promises.
pub(crate) fn assert_invariants(clip: &Clip) {
    let (joints, rotations) = (clip.skeleton().len(), &clip.poses().rotations);
    assert!(clip.frames() > 0 && clip.fps() > 0.0 && clip.fps().is_finite());
    assert!(clip.body.leg_length > 0.0 && clip.body.leg_length.is_finite());
    assert!(clip.world_positions().iter().flatten().all(|value| value.is_finite()));
    assert!(rotations.iter().all(|q| (q.coords.norm() - 1.0).abs() < 1e-5));
    assert!(
        rotations.iter().zip(&rotations[joints..]).all(|(a, b)| a.coords.dot(&b.coords) >= 0.0)
    );
}

/// The scene in the text of a scene file that names no other file.
pub(crate) fn scene(toml: &str) -> Scene {
    let fetch = |_: &Path| Ok(SideFile { name: "scene.toml".into(), bytes: toml.into() });
    crate::formats::scene::read(Path::new("scene.toml"), &fetch).unwrap()
}
