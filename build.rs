//! Fingerprints the source, so that a rerun never takes another build's shards for its own.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for path in
        ["src", "Cargo.toml", "Cargo.lock"].map(Path::new).into_iter().filter(|path| path.exists())
    {
        println!("cargo::rerun-if-changed={}", path.display());
        hash(path, &mut hasher)?;
    }
    println!("cargo::rustc-env=POSEMILL_BUILD={:016x}", hasher.finish());
    Ok(())
}

fn hash(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_dir() {
        let mut children =
            fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        children.sort();
        return children.iter().try_for_each(|child| hash(child, hasher));
    }
    (path, fs::read(path)?).hash(hasher);
    Ok(())
}
