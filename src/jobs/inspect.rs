//! What motion files, a folder of them or a dataset hold.

mod robot;

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;

pub(crate) use self::robot::RobotFacts;
use crate::base::{Code, Error, Monitor, Note, Result, pool, threads};
use crate::dataset::{
    CountsByCode, Dataset, DatasetSummary, Rejected, SkeletonEntry, Totals, is_dataset,
    read_consistently,
};
use crate::formats::robot::is_model;
use crate::motion::{Clip, Limits, Overrides, Role, Unit, Up};
use crate::rig::{Frameless, Profiles};
use crate::source::{Input, OpenOptions, Source, Spec, Surveyor};

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Inspection {
    File { clips: Vec<ClipFacts> },
    Folder(FolderFacts),
    Dataset(Box<DatasetFacts>),
    Robot(Box<RobotFacts>),
}

#[derive(Serialize)]
pub(crate) struct ClipFacts {
    pub(crate) clip_id: String,
    pub(crate) frames: usize,
    pub(crate) fps: f64,
    pub(crate) metres_per_unit: Unit,
    pub(crate) up: Up,
    pub(crate) leg_length_m: f32,
    pub(crate) skeleton: String,
    pub(crate) names: Vec<String>,
    pub(crate) parents: Vec<i64>,
    pub(crate) roles: BTreeMap<Role, String>,
    pub(crate) contact_points: Vec<String>,
    pub(crate) notes: Vec<Note>,
}

/// A summary of many inputs.
#[derive(Serialize)]
pub(crate) struct FolderFacts {
    pub(crate) inputs: usize,
    /// How many files were not taken for motion, by extension.
    pub(crate) passed_over: BTreeMap<String, u64>,
    #[serde(flatten)]
    pub(crate) total: Totals,
    /// The one with most clips first.
    pub(crate) rigs: Vec<RigFacts>,
    pub(crate) notes: CountsByCode,
    pub(crate) refused: CountsByCode,
}

/// The clips that share a skeleton id. Each list has their distinct values, in ascending order.
#[derive(Default, Serialize)]
pub(crate) struct RigFacts {
    pub(crate) skeleton: String,
    pub(crate) joints: usize,
    pub(crate) roles: BTreeMap<Role, String>,
    pub(crate) metres_per_unit: Vec<Unit>,
    pub(crate) up: BTreeSet<Up>,
    pub(crate) fps: Vec<f64>,
    #[serde(flatten)]
    pub(crate) total: Totals,
    /// The id of its first clip.
    pub(crate) example: String,
}

#[derive(Serialize)]
pub(crate) struct DatasetFacts {
    pub(crate) format_version: u64,
    pub(crate) written_by: String,
    pub(crate) bytes: u64,
    #[serde(flatten)]
    pub(crate) total: Totals,
    #[serde(flatten)]
    pub(crate) contents: DatasetSummary,
    /// The names of the frame columns, by skeleton.
    pub(crate) columns: BTreeMap<String, Vec<String>>,
    pub(crate) recipe: Value,
}

/// Describes a lone dataset from its tables, and named files clip by clip. Anything else is summed
/// up by rig. `map` corrects what is found in a lone model of a robot.
pub(crate) fn inspect(
    paths: &[PathBuf],
    map: Option<&Path>,
    overrides: &Overrides,
    jobs: Option<NonZeroUsize>,
    monitor: &dyn Monitor,
) -> Result<Inspection> {
    match (paths, map) {
        ([path], _) if is_model(path) && !path.is_dir() => {
            return Ok(Inspection::Robot(robot::describe(path, map)?.into()));
        }
        (_, Some(_)) => {
            return Err(Error::new(
                Code::SettingsBadValue,
                "a map is inspected with one MJCF or URDF",
            ));
        }
        _ => {}
    }
    if let [path] = paths
        && is_dataset(path)
    {
        return Ok(Inspection::Dataset(Box::new(Dataset::read(path, dataset_facts)?)));
    }
    let specs = Spec::paths(paths);
    let options = OpenOptions {
        jobs,
        monitor,
        has_robot: &|_| overrides.robot.is_some(),
        ..Default::default()
    };
    if specs.iter().all(Spec::is_one_file) {
        // A missing path may be meant as a folder, so this comes before any check of its extension.
        for path in paths {
            path.metadata().map_err(|cause| Error::reading(path, &cause))?;
        }
        let mut clips = Vec::new();
        let take = |_, read: Result<Vec<_>>| read.map(|read| clips.extend(read));
        let source = Source::open_in_order(&specs, &options)?;
        let profiles = survey(&source, overrides, jobs, monitor)?;
        source.for_each_in_order(
            jobs,
            monitor,
            |input| describe(input, &profiles, overrides),
            take,
        )?;
        return Ok(Inspection::File { clips });
    }
    let read = || folder_facts(Source::open(&specs, &options)?, overrides, jobs, monitor);
    read_consistently(paths, |facts: &FolderFacts| facts.refused.is_empty(), read)
        .map(Inspection::Folder)
}

/// The profiles that a run on these inputs would decide. A lone file is read only once.
fn survey(
    source: &Source,
    overrides: &Overrides,
    jobs: Option<NonZeroUsize>,
    monitor: &dyn Monitor,
) -> Result<Profiles> {
    if source.inputs.len() == 1 {
        return Ok(Profiles::default());
    }
    let pool = pool(threads(jobs, source.inputs.len()))?;
    let surveyor = Surveyor {
        overrides: &|_| overrides.clone(),
        limits: &Limits::default(),
        folder: Path::new(""),
        pool: pool.as_ref(),
        monitor,
    };
    Ok(surveyor.survey(&source.inputs)?.evidence.decide_all())
}

fn describe(input: &Input, profiles: &Profiles, overrides: &Overrides) -> Result<Vec<ClipFacts>> {
    let clips = input.load_with(profiles, Frameless::AtRest, overrides, &Limits::default())?;
    Ok(clips.into_iter().map(clip_facts).collect())
}

fn folder_facts(
    source: Source,
    overrides: &Overrides,
    jobs: Option<NonZeroUsize>,
    monitor: &dyn Monitor,
) -> Result<FolderFacts> {
    source.check_found()?;
    let (mut rigs, mut causes) = (BTreeMap::<String, RigFacts>::new(), DatasetSummary::default());
    let take = |input: &Input, read: Result<Vec<ClipFacts>>| {
        match read {
            Ok(clips) => {
                for clip in clips {
                    causes.add_notes(&clip.clip_id, &clip.notes);
                    rigs.entry(clip.skeleton.clone()).or_default().add(clip);
                }
            }
            Err(error) => causes.add_rejected(&Rejected::new(&input.source, &input.id, error)),
        }
        Ok(())
    };
    let profiles = survey(&source, overrides, jobs, monitor)?;
    source.for_each_in_order(jobs, monitor, |input| describe(input, &profiles, overrides), take)?;
    let mut rigs = Vec::from_iter(rigs.into_values());
    rigs.sort_by_key(|rig| std::cmp::Reverse(rig.total.clips));
    Ok(FolderFacts {
        inputs: source.inputs.len(),
        passed_over: source.passed_over,
        total: rigs.iter().map(|rig| rig.total).fold(Totals::default(), Totals::plus),
        rigs,
        notes: causes.notes,
        refused: causes.refused,
    })
}

impl RigFacts {
    fn add(&mut self, clip: ClipFacts) {
        if self.total.clips == 0 {
            (self.skeleton, self.joints) = (clip.skeleton, clip.names.len());
            (self.roles, self.example) = (clip.roles, clip.clip_id);
        }
        insert_sorted(&mut self.metres_per_unit, clip.metres_per_unit, |unit| unit.metres());
        insert_sorted(&mut self.fps, clip.fps, |fps| *fps);
        self.up.insert(clip.up);
        let seconds = clip.frames as f64 / clip.fps;
        self.total = self.total.plus(Totals { clips: 1, frames: clip.frames as u64, seconds });
    }
}

/// Does nothing if an item with the same key is there already.
fn insert_sorted<T>(items: &mut Vec<T>, item: T, key: impl Fn(&T) -> f64) {
    if let Err(at) = items.binary_search_by(|known| key(known).total_cmp(&key(&item))) {
        items.insert(at, item);
    }
}

fn clip_facts(clip: Clip) -> ClipFacts {
    let entry = SkeletonEntry::of(&clip, Vec::new());
    ClipFacts {
        frames: clip.frames(),
        fps: clip.fps(),
        metres_per_unit: clip.provenance.unit,
        up: clip.provenance.up,
        leg_length_m: clip.body.leg_length,
        skeleton: entry.id(),
        names: entry.names,
        parents: entry.parents,
        roles: entry.roles,
        contact_points: entry.contact_points,
        clip_id: clip.id,
        notes: clip.notes,
    }
}

fn dataset_facts(dataset: Dataset) -> Result<DatasetFacts> {
    let (contents, manifest) = (dataset.contents()?, dataset.manifest);
    let names =
        |entry: SkeletonEntry| entry.columns.into_iter().map(|column| column.name.into()).collect();
    Ok(DatasetFacts {
        format_version: manifest.format_version,
        written_by: manifest.written_by,
        bytes: manifest.files.iter().map(|file| file.size).fold(0, u64::saturating_add),
        total: contents.total(),
        contents,
        columns: manifest.skeletons.into_iter().map(|(id, entry)| (id, names(entry))).collect(),
        recipe: manifest.recipe,
    })
}
