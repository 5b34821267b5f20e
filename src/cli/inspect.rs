//! `posemill inspect`.

mod robot;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;
use indicatif::DecimalBytes;

use super::output::{Output, paragraph};
use super::reading::RuleFlags;
use super::summary::sizes;
use crate::base::{Result, counted};
use crate::jobs::{Assess, ClipFacts, DatasetFacts, FolderFacts, Inspection, RigFacts, inspect};
use crate::report::table::columns;

/// How many rigs of a folder are printed. The rest are counted.
const RIGS_SHOWN: usize = 20;
/// More rates or units than this are printed as a range.
const VALUES_SHOWN: usize = 4;

#[derive(Args)]
pub(super) struct Arguments {
    /// Motion files, folders, globs, zip archives or datasets, or one robot's MJCF or URDF
    #[arg(value_name = "IN", required = true)]
    paths: Vec<PathBuf>,
    /// For a robot, a map file that corrects the detected anatomy
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    /// The most threads to use [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    reading: RuleFlags,
}

pub(super) fn main(
    Arguments { paths, map, jobs, reading }: Arguments,
    output: Output,
) -> Result<bool> {
    let inspection = inspect(&paths, map.as_deref(), &reading.into(), jobs, &())?;
    output.summary(inspection.assess(), |actions| match &inspection {
        Inspection::File { clips } => {
            let actions = Some(actions).filter(|lines| !lines.is_empty());
            Vec::from_iter(actions.into_iter().chain(clips.iter().map(clip_text)))
                .join(&String::new())
        }
        Inspection::Folder(facts) => folder_text(facts, actions),
        Inspection::Dataset(facts) => dataset_text(&paths[0], facts, actions),
        Inspection::Robot(facts) => robot::text(facts, actions),
    })
}

fn clip_text(clip: &ClipFacts) -> Vec<String> {
    let (frames, seconds) = (counted(clip.frames as u64, "frame"), clip.frames as f64 / clip.fps);
    let fps = rounded(clip.fps);
    let points = if clip.contact_points.is_empty() {
        "none".to_owned()
    } else {
        clip.contact_points.join(", ")
    };
    let legs = if clip.roles.is_empty() {
        "no humanoid roles".to_owned()
    } else {
        format!("legs of {:.2} m", clip.leg_length_m)
    };
    let facts = [
        ("length", format!("{frames} at {fps} fps, {seconds:.1} s")),
        ("space", format!("{}, {} up", clip.metres_per_unit, clip.up)),
        (
            "skeleton",
            format!("{}, {}, {legs}", clip.skeleton, counted(clip.names.len() as u64, "joint")),
        ),
        ("contact points", points),
    ];
    let mut lines = vec![clip.clip_id.clone()];
    lines.extend(columns(facts.map(|(name, value)| [name.to_owned(), value])));
    lines.push("\nJoints and their roles:".to_owned());
    lines.extend(columns(joint_rows(clip)));
    lines
}

/// Each joint below its parent, indented by its depth, beside its roles. A file may list its joints
/// in another order, as SMPL does.
fn joint_rows(clip: &ClipFacts) -> Vec<[String; 2]> {
    let children =
        |parent: i64| (0..clip.names.len()).filter(move |&at| clip.parents[at] == parent);
    let (mut rows, mut waiting) =
        (Vec::new(), Vec::from_iter(children(-1).rev().map(|at| (at, 0))));
    while let Some((joint, depth)) = waiting.pop() {
        waiting.extend(children(joint as i64).rev().map(|child| (child, depth + 1)));
        let name = &clip.names[joint];
        let roles =
            clip.roles.iter().filter(|(_, joint)| *joint == name).map(|(role, _)| role.to_string());
        rows.push([" ".repeat(depth) + name, roles.collect::<Vec<_>>().join(", ")]);
    }
    rows
}

fn rounded(fps: f64) -> f64 {
    (fps * 1000.0).round() / 1000.0
}

fn folder_text(facts: &FolderFacts, actions: Vec<String>) -> Vec<String> {
    let (inputs, rigs) =
        (counted(facts.inputs as u64, "input"), counted(facts.rigs.len() as u64, "rig"));
    let mut lines = vec![format!("{inputs}: {}, on {rigs}", facts.total)];
    lines.extend(paragraph(actions));
    lines.extend(facts.rigs.iter().take(RIGS_SHOWN).flat_map(rig_text));
    if let rest @ 1.. = facts.rigs.len().saturating_sub(RIGS_SHOWN) {
        lines.push(format!("\nand {}; --json lists all", counted(rest as u64, "more rig")));
    }
    lines
}

fn rig_text(rig: &RigFacts) -> Vec<String> {
    let roles = match rig.roles.len() {
        0 => "no humanoid roles".to_owned(),
        count => counted(count as u64, "humanoid role"),
    };
    let up = Vec::from_iter(rig.up.iter().map(ToString::to_string)).join(", ");
    let facts = [
        ("length", rig.total.to_string()),
        ("rate", format!("{} fps", list_or_range(rig.fps.iter().copied().map(rounded)))),
        ("unit", list_or_range(&rig.metres_per_unit)),
        ("up", up),
        ("example", rig.example.clone()),
    ];
    let heading = format!("\n{}: {}, {roles}", rig.skeleton, counted(rig.joints as u64, "joint"));
    [vec![heading], columns(facts.map(|(name, value)| [name.to_owned(), value]))].concat()
}

fn list_or_range(ascending: impl IntoIterator<Item = impl ToString>) -> String {
    let mut values = Vec::from_iter(ascending.into_iter().map(|value| value.to_string()));
    values.dedup();
    match &values[..] {
        [first, .., last] if values.len() > VALUES_SHOWN => format!("{first} to {last}"),
        _ => values.join(", "),
    }
}

fn dataset_text(path: &Path, facts: &DatasetFacts, actions: Vec<String>) -> Vec<String> {
    let stages = facts.recipe["stage"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|stage| stage["op"].as_str());
    let stages = Some(stages.collect::<Vec<_>>().join(", ")).filter(|list| !list.is_empty());
    let mut columns: Vec<&str> = Vec::new();
    for name in facts.columns.values().flatten() {
        if !columns.contains(&name.as_str()) {
            columns.push(name);
        }
    }
    let heading = [
        format!("{}: {}", path.display(), facts.total),
        format!(
            "{} in format {}, written by {}",
            DecimalBytes(facts.bytes),
            facts.format_version,
            facts.written_by
        ),
        format!("stages: {}", stages.as_deref().unwrap_or("none")),
        format!("columns: {}", columns.join(", ")),
    ];
    heading.into_iter().chain(paragraph(actions)).chain(paragraph(sizes(&facts.contents))).collect()
}
