//! One run of the outside program, in a folder of its own, and the record that lets a rerun skip it.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};

use super::CELLS;
use super::contents::checksum;
use super::process::Process;
use crate::base::{Checksum, Code, Error, Monitor, Result};

/// In the cell's folder: what the program fills, and all that it prints.
pub(super) const WRITTEN: &str = "output";
const LOG: &str = "log.txt";
/// How much of the log's end is searched for its last line.
const TAIL_BYTES: u64 = 300;

#[derive(Serialize, Deserialize)]
pub(super) struct Attempt {
    /// Below the sweep's output.
    pub(super) folder: String,
    pub(super) time_s: f64,
    pub(super) ending: Ending,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Ending {
    Wrote(Checksum),
    Failed(Error),
    TimedOut,
}

impl Attempt {
    /// Whether a new attempt of the same program would be expected to end as this did.
    pub(super) fn is_reusable(&self, root: &Path, limit_s: f64, retry: bool) -> bool {
        match self.ending {
            Ending::Wrote(content) => {
                let written = root.join(&self.folder).join(WRITTEN);
                self.time_s <= limit_s && checksum(&written) == Ok(content)
            }
            Ending::Failed(_) => !retry,
            Ending::TimedOut => !retry && limit_s <= self.time_s,
        }
    }

    /// `command` is given the folder to fill. `root` is absolute.
    pub(super) fn make(
        root: &Path,
        key: Checksum,
        command: impl FnOnce(&Path) -> Command,
        limit_s: f64,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let folder = new_folder(root, key)?;
        let [written, log] = [WRITTEN, LOG].map(|name| root.join(&folder).join(name));
        let mut command = command(&written);
        let prepared = fs::create_dir(&written).and_then(|()| {
            let file = File::create_new(&log)?;
            command.stdin(Stdio::null()).stderr(file.try_clone()?).stdout(file);
            Ok(())
        });
        prepared.map_err(|cause| Error::writing(&log, &cause))?;
        let ended = match Process::start(&mut command) {
            Ok(process) => process.wait(limit_s, monitor)?,
            Err(cause) => Some((Err(cause), 0.0)),
        };
        let Some((status, time_s)) = ended else {
            return Ok(Self { folder, time_s: limit_s, ending: Ending::TimedOut });
        };
        let is_empty = !fs::read_dir(&written).is_ok_and(|mut files| files.next().is_some());
        let failed = |problem: String| {
            let said = last_line(&log).map(|line| format!(": {line}")).unwrap_or_default();
            Ending::Failed(Error::new(
                Code::SweepProgramFailed,
                format!("the program {problem}{said}"),
            ))
        };
        let ending = match status {
            Err(cause) => failed(format!("could not be run ({cause})")),
            Ok(status) if !status.success() => failed(format!("ended with {status}")),
            Ok(_) if is_empty => failed("wrote nothing in `{output}`".to_owned()),
            Ok(_) => checksum(&written).map_or_else(Ending::Failed, Ending::Wrote),
        };
        Ok(Self { folder, time_s, ending })
    }
}

/// An earlier attempt's folder is neither emptied nor used again, so no file of it is ever lost,
/// or scored by mistake.
fn new_folder(root: &Path, key: Checksum) -> Result<String> {
    fs::create_dir_all(root.join(CELLS)).map_err(|cause| Error::writing(root, &cause))?;
    let mut attempt = 1;
    loop {
        let folder = format!("{CELLS}/{}-{attempt}", key.short());
        match fs::create_dir(root.join(&folder)) {
            Ok(()) => return Ok(folder),
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => attempt += 1,
            Err(cause) => return Err(Error::writing(&root.join(folder), &cause)),
        }
    }
}

fn last_line(log: &Path) -> Option<String> {
    let (mut file, mut tail) = (File::open(log).ok()?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(TAIL_BYTES))).ok()?;
    file.take(TAIL_BYTES).read_to_end(&mut tail).ok()?;
    Some(String::from_utf8_lossy(&tail).trim().rsplit(['\n', '\r']).next()?.to_owned())
        .filter(|line| !line.is_empty())
}
