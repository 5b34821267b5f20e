//! Putting results on disk without losing a file.
//!
//! [`Policy`] is the one rule for replacing a file, and [`TempFile`] the one write-then-rename.

mod paths;
mod policy;
mod signals;
mod signature;
mod temp_file;

pub(crate) use paths::{InputFiles, real_path};
pub(crate) use policy::{Policy, Replace, foreign, save_side_file};
pub(crate) use signals::{DeferredSignals, install_signal_handlers};
pub(crate) use signature::{EXPORT_COMMENT, Signature, is_sealed, seal};
pub(crate) use temp_file::{Durability, TempFile, exchange, rename, sync_folder};
