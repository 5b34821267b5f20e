//! The folder that MDM and MoMask, or MotionStreamer, load: made from a dataset's shards.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::{as_npy, as_smpl, names, texts};
use crate::base::{Code, Error, Note, Result, counted, guarded, pool};
use crate::dataset::{ClipRow, Shard, SkeletonEntry, Split};
use crate::formats::npz::archive::npy;
use crate::formats::npz::vectors::{Layout, SmplMotion, decode_positions};
use crate::math::Moments;
use crate::motion::Clip;
use crate::pipeline::clip_files::stage_file;
use crate::pipeline::scheduler::Scheduler;
use crate::rig::smpl;
use crate::source::FileFingerprint;
use crate::source::table::OFFICIAL_SPLIT;

/// The rows of a clip that the loaders of MDM and MoMask take.
const LOADED: RangeInclusive<usize> = 40..=199;
/// Clips that are in memory at once.
const BATCH: usize = 32;
/// A deviation under this is rounding, and 1 is written, since loaders divide by it.
const LEAST_DEVIATION: f64 = 1e-8;
/// Stages after which a mirror image is still that of its original.
const EVEN_OPS: [&str; 5] = ["contacts", "gait", "quality", "filter", "features"];
/// Stages after which a caption's range is no longer true.
const RETIMING_OPS: [&str; 6] = ["clean", "cut", "segment", "trim", "speed", "loop"];

/// By path in the dataset.
type Files = Vec<(String, FileFingerprint)>;

/// The folders of the vectors, of the lists and of the statistics.
fn places(layout: Layout) -> [&'static str; 3] {
    match layout {
        Layout::Humanml3d => ["new_joint_vecs/", "", ""],
        Layout::Motion272 => ["motion_data/", "split/", "mean_std/"],
    }
}

/// `warnings` gains what could not be written, and what loaders would drop.
pub(in crate::pipeline) fn stage_folder(
    scheduler: &Scheduler,
    layout: Layout,
    rows: &[ClipRow],
    skeletons: &BTreeMap<String, SkeletonEntry>,
    warnings: &mut Vec<Note>,
) -> Result<Files> {
    let Scheduler { recipe, workspace, monitor, jobs, profiles, .. } = *scheduler;
    let originals = names::originals(rows);
    let names = names::names(rows, &originals);
    let is_even = recipe
        .steps
        .iter()
        .rev()
        .take_while(|step| step.op != "mirror")
        .all(|step| EVEN_OPS.contains(&step.op));
    let was_retimed = recipe.steps.iter().any(|step| RETIMING_OPS.contains(&step.op));
    let mut twins = vec![None; rows.len()];
    originals
        .iter()
        .enumerate()
        .filter(|_| is_even)
        .filter_map(|(at, own)| Some((at, (*own)?)))
        .for_each(|(at, own)| twins[own] = Some(at));
    let stage = |name: &str, bytes: &[u8]| {
        let path = format!("{}/{name}", layout.name());
        stage_file(&path, bytes, workspace).map(|file| (path, file))
    };
    let write = |at: usize, motion: &SmplMotion| {
        let (vectors, name, text) =
            (layout.encode(motion), &names[at], texts::of(&rows[at].labels, was_retimed));
        let mut files =
            vec![stage(&format!("{}{name}.npy", places(layout)[0]), &as_npy(&vectors, layout)?)?];
        if layout == Layout::Humanml3d {
            let joints = decode_positions(&vectors, layout.width(), smpl::BODY);
            let bytes = npy(
                &[joints.len() / smpl::BODY, smpl::BODY, 3],
                bytemuck::cast_slice::<_, f32>(&joints),
            )?;
            files.push(stage(&format!("new_joints/{name}.npy"), &bytes)?);
        }
        if !text.lines.is_empty() {
            files.push(stage(&format!("texts/{name}.txt"), text.lines.as_bytes())?);
        }
        Ok::<_, Error>((at, files, Moments::of(&vectors, layout.width()), text))
    };
    // The outer error is the output's, and the inner one refuses the clip.
    let build = |(at, clip): &(usize, Clip)| match guarded(|| as_smpl(clip, layout)) {
        Ok(motion) => {
            let twin = twins[*at].map(|twin| write(twin, &motion.mirrored()));
            [write(*at, &motion)].into_iter().chain(twin).collect::<Result<Vec<_>>>().map(Ok)
        }
        Err(refusal) => Ok(Err(format!("{} ({})", clip.id, refusal.message()))),
    };

    let (mut files, mut tally, pool) = (Files::new(), Tally::default(), pool(jobs)?);
    let own = Vec::from_iter((0..rows.len()).filter(|&at| !is_even || originals[at].is_none()));
    for in_shard in own.chunk_by(|&one, &next| rows[one].shard == rows[next].shard) {
        let shard = Shard::open(workspace.locate(&rows[in_shard[0]].shard))?;
        for batch in in_shard.chunks(BATCH) {
            monitor.proceed()?;
            let load = |&at: &usize| {
                let row = &rows[at];
                let mut clip = shard.excerpt(row, &skeletons[&row.skeleton], 0..row.frames)?;
                clip.calibration = row.calibration(profiles).map(|(_, own)| own);
                Ok((at, clip))
            };
            let clips = batch.iter().map(load).collect::<Result<Vec<_>>>()?;
            let built: Vec<_> = match &pool {
                Some(pool) => pool.install(|| clips.par_iter().map(build).collect()),
                None => clips.iter().map(build).collect(),
            };
            for outcome in built {
                for (at, staged, moments, text) in
                    outcome?.map_err(|cause| tally.refused.push(cause)).unwrap_or_default()
                {
                    files.extend(staged);
                    tally.add(&rows[at], &names[at], &moments, &text);
                }
            }
        }
    }
    for (name, bytes) in tally.files(layout)? {
        files.push(stage(&name, &bytes)?);
    }
    warnings.extend(tally.warnings(layout));
    Ok(files)
}

#[derive(Default)]
struct Tally<'a> {
    /// Each with its list.
    names: Vec<(&'a str, &'a str)>,
    moments: Moments,
    refused: Vec<String>,
    untokenised: Vec<&'a str>,
    /// By cause.
    dropped: BTreeMap<&'static str, Vec<&'a str>>,
}

impl<'a> Tally<'a> {
    fn add(&mut self, row: &'a ClipRow, name: &'a str, moments: &Moments, text: &texts::Text) {
        let list = if row.split == Split::Validation { "val" } else { row.split.name() };
        self.names.push((name, row.labels.get(OFFICIAL_SPLIT).map_or(list, String::as_str)));
        self.moments.merge(moments);
        self.untokenised.extend(text.lacks_tokens.then_some(name));
        let causes = [
            ("with no caption", text.lines.is_empty()),
            ("of under 40 rows", (moments.count as usize) < *LOADED.start()),
            ("of over 199 rows", moments.count as usize > *LOADED.end()),
        ];
        if let Some((cause, _)) = causes.into_iter().find(|(_, holds)| *holds) {
            self.dropped.entry(cause).or_default().push(name);
        }
    }

    /// The lists and the statistics. Those cover every split, as the published ones do.
    fn files(&mut self, layout: Layout) -> Result<Vec<(String, Vec<u8>)>> {
        let [_, lists, statistics] = places(layout);
        self.names.sort_unstable();
        let list = |name: &str| {
            let listed = self
                .names
                .iter()
                .filter(|(_, own)| name == "all" || name.split('_').any(|part| part == *own));
            (
                format!("{lists}{name}.txt"),
                listed.flat_map(|(name, _)| name.bytes().chain([b'\n'])).collect(),
            )
        };
        let mut files = Vec::from(["train", "val", "test", "train_val", "all"].map(list));
        if self.moments.count == 0 {
            return Ok(files);
        }
        let mut deviations = Vec::from_iter(self.moments.deviations());
        for ends in layout.blocks().windows(2) {
            let block = &mut deviations[ends[0]..ends[1]];
            let pooled = block.iter().sum::<f64>() / block.len() as f64;
            block.fill(if pooled < LEAST_DEVIATION { 1.0 } else { pooled });
        }
        for (name, values) in [("Mean", &self.moments.mean), ("Std", &deviations)] {
            let values = Vec::from_iter(values.iter().map(|&value| value as f32));
            files.push((format!("{statistics}{name}.npy"), npy(&[values.len()], &values)?));
        }
        Ok(files)
    }

    fn warnings(mut self, layout: Layout) -> Vec<Note> {
        let (folder, clips) = (layout.name(), |count: usize| counted(count as u64, "clip"));
        // The limits on length are MDM's and MoMask's.
        self.dropped.retain(|cause, _| layout == Layout::Humanml3d || cause.starts_with("with"));
        let dropped = self.dropped.iter().map(|(cause, names)| {
            let message = format!(
                "loaders of {folder}/ would drop {} {cause}, such as {}",
                clips(names.len()),
                names[0]
            );
            Note::new(Code::OutputLayoutDropped, message)
        });
        let refused = self.refused.first().map(|first| {
            Note::new(
                Code::OutputFormatRefused,
                format!("{folder}/ lacks {}, such as {first}", clips(self.refused.len())),
            )
        });
        let untokenised =
            self.untokenised.first().filter(|_| layout == Layout::Humanml3d).map(|first| {
                let message = format!(
                    "{folder}/ has untagged words for {} with no `tokens`, such as {first}",
                    clips(self.untokenised.len())
                );
                Note::new(Code::OutputLayoutTokens, message)
            });
        dropped.chain(refused).chain(untokenised).collect()
    }
}
