//! The BVH files that the benchmarks work on.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use posemill::Clip;

/// LAFAN1 if the corpus is named, and else the sample clips.
pub fn folder() -> PathBuf {
    env::var_os("POSEMILL_CORPUS")
        .map_or_else(|| "data/samples".into(), |corpus| PathBuf::from(corpus).join("lafan1"))
}

type Files = Vec<Vec<u8>>;

/// The bytes of each file, and their clips.
pub fn load(folder: &Path) -> Result<(Files, Vec<Clip>), Box<dyn Error>> {
    let (mut files, mut clips) = (Vec::new(), Vec::new());
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "bvh") {
            files.push(fs::read(&path)?);
            clips.extend(posemill::load_all(&path)?);
        }
    }
    if files.is_empty() {
        return Err(format!("there are no BVH files in {}", folder.display()).into());
    }
    Ok((files, clips))
}
