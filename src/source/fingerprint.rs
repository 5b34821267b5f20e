//! Telling whether a file is still what it was: by its metadata first, then by content.

use std::fs::{self, Metadata};
use std::io;
use std::path::Path;
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

use crate::base::Checksum;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FileFingerprint {
    pub(crate) size: u64,
    modified_ns: u64,
    /// `None` for posemill's own files, whose identity a commit changes by renaming and linking.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    inode: Option<Inode>,
    pub(crate) checksum: Checksum,
}

/// What tells apart two files of one size and modification time. Another machine may see other
/// values for the same file, so a difference only ever leads to hashing it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Inode {
    number: u64,
    /// The status change time, which no program can set back.
    changed_ns: i64,
}

impl Inode {
    #[cfg(unix)]
    fn of(metadata: &Metadata) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        let whole_seconds_ns = metadata.ctime().wrapping_mul(1_000_000_000);
        let changed_ns = whole_seconds_ns.wrapping_add(metadata.ctime_nsec());
        Some(Self { number: metadata.ino(), changed_ns })
    }

    #[cfg(not(unix))]
    fn of(_: &Metadata) -> Option<Self> {
        None
    }
}

impl FileFingerprint {
    /// The fingerprint of an input.
    pub(crate) fn new(metadata: &Metadata, checksum: Checksum) -> Self {
        let (size, modified_ns) = size_and_time(metadata);
        Self { size, modified_ns, inode: Inode::of(metadata), checksum }
    }

    /// The fingerprint of a file that posemill wrote.
    pub(crate) fn of(path: &Path, checksum: Checksum) -> io::Result<Self> {
        Ok(Self { inode: None, ..Self::new(&fs::metadata(path)?, checksum) })
    }

    /// Whether the file has been written to, and not merely renamed or linked.
    pub(crate) fn is_modified(&self, now: &Metadata) -> bool {
        size_and_time(now) != (self.size, self.modified_ns)
    }

    /// Whether `path` has the recorded content. If only its metadata differs, records the new.
    pub(crate) fn is_unchanged(&mut self, path: &Path) -> bool {
        let Ok(metadata) = fs::metadata(path) else { return false };
        let mut now = Self::new(&metadata, self.checksum);
        now.inode = self.inode.and(now.inode);
        let fits = now == *self
            || (now.size == self.size
                && Checksum::of_file(path).is_ok_and(|sum| sum == self.checksum));
        if fits {
            *self = now;
        }
        fits
    }
}

/// In bytes, and in nanoseconds since 1970.
pub(crate) fn size_and_time(metadata: &Metadata) -> (u64, u64) {
    let modified = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    (metadata.len(), modified.unwrap_or_default().as_nanos() as u64)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    /// The checksum is deliberately wrong, so a match shows that the file was not hashed.
    #[test]
    fn a_link_and_a_rename_have_an_input_hashed_but_not_a_result() {
        let folder = tempfile::tempdir().unwrap();
        let [first, second, copy] = ["a", "b", "c"].map(|name| folder.path().join(name));
        fs::write(&first, "one").unwrap();
        let wrong = Checksum::of(b"two");
        let mut input = FileFingerprint::new(&first.metadata().unwrap(), wrong);
        let mut result = FileFingerprint::of(&first, wrong).unwrap();
        assert!(input.is_unchanged(&first));

        // Longer than a tick of the file system's clock.
        std::thread::sleep(std::time::Duration::from_millis(20));
        fs::hard_link(&first, &second).unwrap();
        fs::rename(&second, &copy).unwrap();
        assert!(result.is_unchanged(&copy) && !input.is_unchanged(&copy));
        assert!(!input.is_modified(&copy.metadata().unwrap()));
    }

    #[test]
    fn another_inode_with_the_same_content_fits() {
        let folder = tempfile::tempdir().unwrap();
        let [first, second] = ["a", "b"].map(|name| folder.path().join(name));
        [&first, &second].iter().for_each(|path| fs::write(path, "one").unwrap());
        let mut fingerprint =
            FileFingerprint::new(&first.metadata().unwrap(), Checksum::of(b"one"));
        assert!(fingerprint.is_unchanged(&second));
        assert_eq!(
            fingerprint,
            FileFingerprint::new(&second.metadata().unwrap(), Checksum::of(b"one"))
        );
    }
}
