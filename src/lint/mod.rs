//! Faults in animation files, found in their keys as written. Nothing here touches the file system.
#![allow(dead_code, unused_imports)]

mod codes;
mod finding;
mod rules;
mod timeline;

use codes::CODES;
pub(crate) use finding::{Finding, Severity};
pub(crate) use rules::Rules;
pub(crate) use timeline::{Timeline, pose_at};
