//! The `posemill` command, run as a user runs it. One binary, since each costs a link.

mod actions;
mod chained;
mod clip_files;
mod convert;
mod frames;
mod inbetween;
mod inputs;
#[cfg(unix)]
mod kills;
mod limits;
mod lint_rules;
mod losses;
mod manual;
mod outcomes;
mod pipelines;
mod predictions;
mod recipes;
mod replacing;
mod report;
mod reruns;
mod retarget;
mod rigs;
mod sample_data;
mod sinks;
mod sources;
mod splits;
mod support;
mod table;
mod twins;
mod verify;
