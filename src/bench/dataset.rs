//! From an annotated clip to a Parquet file.

use super::stages::prepared;
use super::{Sample, Step};
use crate::base::Result;
use crate::dataset::{Compression, EncodedClip, ShardWriter};
use crate::motion::Clip;

pub(super) fn steps(sample: &Sample) -> Vec<Step<'_>> {
    let clips = || prepared(sample, vec!["contacts", "gait"]);
    let encoding =
        |name, compression| Step::new(name, clips, move |clip| (encode(&clip, compression), clip));
    let encoded = move || clips().map(|clip| encode(&clip, Compression::None));
    vec![
        encoding("parquet/encode", Compression::None),
        encoding("parquet/encode, lz4", Compression::Lz4),
        encoding("parquet/encode, zstd", Compression::Zstd),
        Step::new("parquet/write", encoded, |clip| write(clip, sample).expect("room to write")),
    ]
}

fn encode(clip: &Clip, compression: Compression) -> EncodedClip {
    EncodedClip::new(clip, compression).expect("finite values")
}

/// Stops short of the sync, which would time the disk.
fn write(clip: EncodedClip, sample: &Sample) -> Result<Scratch> {
    let path = sample.scratch.join("shard.parquet");
    let mut shard = ShardWriter::create(path.clone(), &clip.columns, Compression::None)?;
    shard.push(clip)?;
    shard.flush().map(|()| Scratch(path))
}

/// A file that is removed once the clock has stopped, since writing over it would cost time.
struct Scratch(std::path::PathBuf);

impl Drop for Scratch {
    fn drop(&mut self) {
        drop(std::fs::remove_file(&self.0));
    }
}
