//! What every layer needs and none owns: errors, notes and their codes, checksums, text and threads.

mod checksum;
mod code;
mod codes;
mod error;
mod note;
mod parallel;
mod paths;
mod progress;
pub(crate) mod spelling;
mod text;

pub(crate) use checksum::{Checksum, HashingWriter};
pub(crate) use code::{Class, Severity};
pub(crate) use codes::Code;
pub use error::{Error, Result};
pub use note::Note;
pub(crate) use parallel::{Monitor, for_each_in_order, guarded, pool, threads, with_threads};
pub(crate) use paths::{private_start, resolve, split_glob};
pub(crate) use progress::progress_bar;
pub(crate) use text::{counted, did_you_mean, done_before, duration};
