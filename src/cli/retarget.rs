//! `posemill retarget`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;

use super::keying::KeyingFlags;
use super::output::{Output, paragraph};
use super::reading::{RuleFlags, word};
use super::run::passed_over;
use crate::base::{Result, counted, done_before, progress_bar};
use crate::jobs::{Assess, ClipResult, MapResult, RetargetOptions, RetargetResult, retarget};
use crate::motion::{Unit, Up};
use crate::pipeline::{Part, StaleFile, StaleReason};
use crate::report::table::columns;
use crate::retarget::{RootMotion, SkinReport};
use crate::stages::retarget::Retarget;

/// Past this many clips, only the worst are listed.
const MOST_CLIPS: usize = 20;
/// Past this many maps, each gets one line.
const MOST_MAPS: usize = 3;

#[derive(Args)]
pub(super) struct Arguments {
    /// Files, folders, globs, zip archives or datasets
    #[arg(required = true, value_name = "IN")]
    inputs: Vec<String>,
    /// The skeleton to put the motion on: a motion file, a robot's MJCF or URDF, or a built-in rig such as humanoid22
    #[arg(long, value_name = "RIG")]
    to: String,
    /// The folder to write a file for each clip in
    #[arg(long, short, value_name = "DIR", required_unless_present = "library")]
    output: Option<PathBuf>,
    /// Write one .glb, .anim.glb or .fbx with all the clips, in place of --output
    #[arg(long, value_name = "FILE", conflicts_with_all = ["output", "format"])]
    library: Option<PathBuf>,
    /// Let --library replace a file that holds something else. An input is never replaced
    #[arg(long, conflicts_with = "output")]
    force: bool,
    /// The extension of the files to write [default: bvh, or csv for a robot]
    #[arg(long, value_name = "EXT")]
    format: Option<String>,
    /// Write a page with the maps, the errors, and the worst pairs playing
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// A map file that corrects the automatic joint map
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    /// Write the joint map, to edit and pass to --map. All inputs must share one map
    #[arg(long, value_name = "FILE")]
    save_map: Option<PathBuf>,
    /// Read the inputs with the rig profiles of this dataset, or of a copy of its rigs.json
    #[arg(long, value_name = "PATH")]
    rigs: Option<PathBuf>,
    /// A saved calibration of the inputs' skeleton, in place of the one found
    #[arg(long, value_name = "FILE")]
    calibration: Option<PathBuf>,
    /// A saved calibration of the rig's skeleton
    #[arg(long, value_name = "FILE")]
    rig_calibration: Option<PathBuf>,
    /// Write the calibration of a single input, for --calibration or --rig-calibration
    #[arg(long, value_name = "FILE", conflicts_with = "calibration")]
    save_calibration: Option<PathBuf>,
    /// Whether horizontal travel stays on the hips, moves to the rig's root bone, or is removed
    #[arg(long, value_name = "hips|extract|remove", default_value = "hips", value_parser = word::<RootMotion>)]
    root_motion: RootMotion,
    /// Do not bend the legs to keep planted feet planted
    #[arg(long)]
    no_foot_ik: bool,
    /// Match the hands' positions, at the cost of the arms' directions
    #[arg(long)]
    match_hands: bool,
    /// On a robot or a character with a mesh, let the hands go into the body
    #[arg(long)]
    no_avoid_body: bool,
    /// On a character with a mesh, leave all of a forearm's roll in the wrist
    #[arg(long)]
    no_share_roll: bool,
    /// Keep a leading T-pose frame, which GLB, FBX, VRMA and --clean otherwise drop
    #[arg(long)]
    keep_t_pose: bool,
    /// First repair each input, as the `clean` stage does
    #[arg(long)]
    clean: bool,
    /// First put each input's feet on a level floor, as the `ground` stage does
    #[arg(long)]
    ground: bool,
    /// Afterwards run the `contacts` and `foot_lock` stages, as generated motion needs. The report describes the motion before them
    #[arg(long)]
    lock_feet: bool,
    /// The rig's unit, as for --unit
    #[arg(long, value_name = "UNIT")]
    rig_unit: Option<Unit>,
    /// The rig's up axis, as for --up
    #[arg(long, value_name = "AXIS", allow_hyphen_values = true)]
    rig_up: Option<Up>,
    /// The most threads to use [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Build only share I of N, counted from 0; a last run without --part writes the files
    #[arg(long, value_name = "I/N", conflicts_with_all = ["library", "report", "save_map", "save_calibration"])]
    part: Option<Part>,
    /// Exit with 1 if any input is refused
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    keying: KeyingFlags,
    #[command(flatten)]
    reading: RuleFlags,
}

impl From<Arguments> for RetargetOptions {
    fn from(flags: Arguments) -> Self {
        let stage = Retarget {
            to: flags.to,
            rig_unit: flags.rig_unit,
            rig_up: flags.rig_up,
            map: flags.map,
            calibration: flags.calibration,
            rig_calibration: flags.rig_calibration,
            root_motion: flags.root_motion,
            foot_ik: !flags.no_foot_ik,
            match_hands: flags.match_hands,
            avoid_body: !flags.no_avoid_body,
            share_roll: !flags.no_share_roll,
            ..Retarget::default()
        };
        Self {
            inputs: flags.inputs,
            overrides: flags.reading.into(),
            rigs: flags.rigs,
            stage,
            clean: flags.clean,
            ground: flags.ground,
            lock_feet: flags.lock_feet,
            keep_t_pose: flags.keep_t_pose,
            is_library: flags.library.is_some(),
            format: flags.format,
            output: flags.library.or(flags.output).unwrap_or_default(),
            overwrite: flags.force,
            keying: flags.keying.into(),
            jobs: flags.jobs,
            part: flags.part,
            report: flags.report,
            save_map: flags.save_map,
            save_calibration: flags.save_calibration,
        }
    }
}

pub(super) fn main(arguments: Arguments, output: Output) -> Result<bool> {
    let strict = arguments.strict;
    let (started, bar) = (Instant::now(), progress_bar());
    let result = retarget(arguments.into(), &bar, None);
    bar.finish_and_clear();
    let result = result?;

    let assessed = result.assess().strict(strict, result.rejected.len() as u64);
    output.summary(assessed, |actions| text(&result, started.elapsed().as_secs_f64(), actions))
}

fn text(result: &RetargetResult, seconds: f64, actions: Vec<String>) -> Vec<String> {
    let mut lines = vec![format!(
        "{}: {}\nfrom {}{}, in {seconds:.1} s",
        result.output.display(),
        result.total,
        counted(result.inputs, "file"),
        done_before(result.inputs_reused, result.inputs),
    )];
    lines.extend((!result.finished).then(|| "a run without --part writes the files".to_owned()));
    lines.extend(paragraph(actions));
    lines.extend(maps(&result.maps));
    lines.extend(reports(&result.clips));
    lines.extend(skins(&result.clips));
    lines.extend(collisions(&result.clips));
    lines.extend(stale(&result.stale));
    lines.extend(passed_over(&result.passed_over));
    lines
}

fn stale(files: &[StaleFile]) -> Vec<String> {
    let count = counted(files.len() as u64, "earlier result");
    let title = match files.len() {
        0 => return Vec::new(),
        1..=MOST_CLIPS => format!("\nStale, and left in the folder: {count}:"),
        _ => format!("\nStale, and left in the folder: {count} (--json has all), such as:"),
    };
    let row = |file: &StaleFile| {
        let reason = match file.reason {
            StaleReason::InputGone => "its input is gone",
            StaleReason::InputRefused => "its input is now refused",
            StaleReason::InputChanged => "its input has changed",
            StaleReason::OtherSettings => "made with another rig, other settings or another build",
        };
        [file.path.clone(), reason.to_owned(), file.input.clone()]
    };
    [vec![title], columns(files.iter().take(MOST_CLIPS).map(row))].concat()
}

fn maps(maps: &[MapResult]) -> Vec<String> {
    let whose = |map: &MapResult| format!("{} such as {}", counted(map.clips, "clip"), map.example);
    if maps.len() <= MOST_MAPS {
        let whole = |map| format!("\nMap for {}:\n  {}", whose(map), map.map.lines.join("\n"));
        return maps.iter().map(whole).collect();
    }
    let title = format!("\n{} maps (--json has their pairs):", maps.len());
    [vec![title], columns(maps.iter().map(|map| [whose(map), map.map.summary.clone()]))].concat()
}

fn reports(clips: &[ClipResult]) -> Vec<String> {
    let mut clips: Vec<_> = clips.iter().collect();
    let title = match clips.len() {
        0 => return Vec::new(),
        1..=MOST_CLIPS => "\nReport:".to_owned(),
        count => {
            clips.sort_by(|a, b| b.report.badness().total_cmp(&a.report.badness()));
            format!("\nReport on the worst {MOST_CLIPS} of {count} clips (--json has all):")
        }
    };
    let head = ["file", "limb direction", "slide", "penetration", "worst miss"];
    let rows = clips.into_iter().take(MOST_CLIPS).map(|ClipResult { file, report, .. }| {
        let unreached = report.worst_miss().map_or("none".to_owned(), |miss| {
            format!(
                "{}; at worst {} by {:.1} cm in {}",
                report.unreachable.len(),
                miss.joint,
                100.0 * miss.distance_m,
                miss.frames()
            )
        });
        [
            file.animation.as_ref().unwrap_or(&file.path).clone(),
            measure(report.limb_direction_deg, 1.0, "deg"),
            measure(report.slide_m_per_s, 100.0, "cm/s"),
            measure(report.penetration_m, 100.0, "cm"),
            unreached,
        ]
    });
    [vec![title], columns(std::iter::once(head.map(str::to_owned)).chain(rows))].concat()
}

/// The worst clip by each measure of a character's mesh.
fn skins(clips: &[ClipResult]) -> Vec<String> {
    let row = |name: &str, of: fn(&SkinReport) -> [Option<f32>; 2], scale, unit| {
        let measured = clips.iter().filter_map(|clip| {
            let [before, after] = of(clip.report.skin.as_ref()?);
            Some((after?, before?, &clip.file.clip_id))
        });
        let (after, before, id) =
            measured.max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)))?;
        let [before, after] = [before, after].map(|value| measure(Some(value), scale, unit));
        Some([name.to_owned(), format!("{after}, from {before}"), id.clone()])
    };
    let rows = [
        row("wrist roll", |skin| [skin.wrist_roll_before_deg, skin.wrist_roll_deg], 1.0, "deg"),
        row(
            "hands in the body",
            |skin| [skin.hands_inside_before, skin.hands_inside],
            100.0,
            "% of frames",
        ),
    ];
    if rows.iter().all(Option::is_none) {
        return Vec::new();
    }
    [vec!["\nOn the mesh, at worst:".to_owned()], columns(rows.into_iter().flatten())].concat()
}

/// The worst clip of a robot.
fn collisions(clips: &[ClipResult]) -> Option<String> {
    let shares =
        clips.iter().filter_map(|clip| Some((clip.report.self_collision?, &clip.file.clip_id)));
    let (share, id) = shares.max_by(|a, b| a.0.total_cmp(&b.0))?;
    let place = if share > 0.0 { format!(" of {id}") } else { String::new() };
    Some(format!(
        "\nSelf-collision, at worst: {}{place}",
        measure(Some(share), 100.0, "% of frames")
    ))
}

fn measure(value: Option<f32>, scale: f32, unit: &str) -> String {
    value.map_or_else(|| "-".to_owned(), |value| format!("{:.1} {unit}", scale * value))
}
