//! Marks by which posemill knows a file that it wrote.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use crate::base::Checksum;
use crate::dataset::cells;

/// The zip comment of an in-betweening export, which is the file's last bytes.
pub(crate) const EXPORT_COMMENT: &str = "Exported by posemill";

/// Pages and strips name their maker within this many bytes of their start.
const HEAD_BYTES: u64 = 1024;
const PAGE_MARKS: [&str; 2] = [r#"name="generator" content="posemill"#, "<desc>Made by posemill"];

/// Well above the largest report, so that a huge file of the user's is not read.
const LARGEST_REPORT_BYTES: u64 = 32 << 20;

#[derive(Clone, Copy)]
pub(crate) enum Signature {
    /// A page or a strip, but not a run's report.
    Page,
    /// A file of `inbetween --export`.
    Export,
    /// A sweep's table.
    SweepTable,
}

impl Signature {
    /// `path` is a plain file.
    pub(super) fn is_on(self, path: &Path) -> io::Result<bool> {
        let (mut file, mut bytes) = (File::open(path)?, Vec::new());
        match self {
            Self::Page => {
                file.take(HEAD_BYTES).read_to_end(&mut bytes)?;
                let head = String::from_utf8_lossy(&bytes);
                Ok(PAGE_MARKS.iter().any(|mark| head.contains(mark)) && !is_sealed(path))
            }
            Self::Export => {
                let start = file.metadata()?.len().saturating_sub(EXPORT_COMMENT.len() as u64);
                file.seek(SeekFrom::Start(start))?;
                file.read_to_end(&mut bytes)?;
                Ok(bytes == EXPORT_COMMENT.as_bytes())
            }
            Self::SweepTable => Ok(cells::is_own(path)),
        }
    }
}

/// The last line of a run's report. The manifest cannot vouch for a file with times in it, so the
/// report vouches for itself, also in a copy of the dataset that lacks the hidden folder.
pub(crate) fn seal(page: &[u8]) -> String {
    format!("\n<!-- posemill {} -->\n", Checksum::of(page))
}

/// Whether `path`, a plain file, is a run's report that nobody has edited.
pub(crate) fn is_sealed(path: &Path) -> bool {
    let mut bytes = Vec::new();
    _ = File::open(path).and_then(|file| file.take(LARGEST_REPORT_BYTES).read_to_end(&mut bytes));
    let (page, last) = bytes.split_at(bytes.len().saturating_sub(seal(b"").len()));
    last == seal(page).as_bytes()
}
