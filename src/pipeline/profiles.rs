//! Deciding a run's rig profiles: by a survey before the work, or from its receipts after it.
//!
//! Clips nearly always agree on roles, unit and up axis, so a dataset is built on each task's own
//! guess, and the few tasks that guessed otherwise are built again. No two clips give the same
//! calibration, so a recipe that uses it has all inputs surveyed first.

use std::collections::BTreeSet;
use std::path::Path;

use super::plan::{Task, divide, stage_checksum};
use super::receipt::Receipt;
use super::scheduler::Scheduler;
use super::workspace::read_json;
use super::{Recipe, Schedule, Sink};
use crate::base::{Code, Error, Result, pool, resolve, threads};
use crate::dataset::{Dataset, RIGS, is_dataset};
use crate::formats::encoding::decode;
use crate::rig::{Evidence, Profiles};
use crate::source::{Input, StageFiles, Surveyed, Surveyor, overrides_for};
use crate::stages::Files;

/// Bytes of inputs whose survey is kept as one, and is made again when one of them changes.
const PIECE_BYTES: f64 = 64e6;

impl Recipe {
    /// Whether a rule names a robot for the input at this path.
    pub(crate) fn has_robot(&self, path: &str) -> bool {
        self.rules.iter().any(|rule| rule.overrides.robot.is_some() && rule.matches(path))
    }

    /// Whether a stage uses the calibration of the clips' rigs.
    pub(super) fn calibrates(&self) -> bool {
        self.steps.iter().any(|step| step.stage.calibrates())
    }

    /// Files are published as they are made, so those too need the profiles at the start.
    pub(super) fn surveys_first(&self) -> bool {
        self.calibrates() || self.output.sink != Sink::Dataset
    }

    /// The profiles that `[input] rigs` names: those of a dataset, or a copy of its file.
    pub(super) fn pinned_profiles(&self) -> Result<Profiles> {
        let Some(named) = &self.rigs else { return Ok(Profiles::default()) };
        let path = resolve(&self.folder, named);
        if !is_dataset(&path) {
            return read_profiles(&StageFiles::new(&self.folder, &self.limits), named);
        }
        Dataset::read(&path, |dataset| dataset.profiles())?.ok_or_else(|| {
            let message = format!("this dataset has no {RIGS}; run its recipe again");
            Error::new(Code::RigBadProfiles, message).in_file(named.display())
        })
    }
}

fn read_profiles(files: &StageFiles, path: &Path) -> Result<Profiles> {
    let file = files.bytes(path)?;
    serde_json::from_str(&decode(&file.bytes).0).map(Profiles::without_stale_calibrations).map_err(
        |cause| {
            let message = format!("this is not a dataset's {RIGS}: {cause}");
            Error::new(Code::RigBadProfiles, message).in_file(&file.name)
        },
    )
}

/// A pinned profile wins, and one of a rig that the run does not have is left out.
fn decide(evidence: &Evidence, pinned: &Profiles) -> Profiles {
    let mut profiles = evidence.decide_all();
    for (key, profile) in &mut profiles.0 {
        pinned.0.get(key).inspect(|&pinned| profile.clone_from(pinned));
    }
    profiles
}

/// The profiles that follow from what some tasks found.
pub(super) fn from_receipts<'a>(
    receipts: impl IntoIterator<Item = &'a Receipt>,
    pinned: &Profiles,
) -> Profiles {
    let mut evidence = Evidence::default();
    receipts.into_iter().for_each(|receipt| evidence.merge(&receipt.findings.evidence));
    decide(&evidence, pinned)
}

impl Scheduler<'_> {
    /// The profiles that follow from all inputs, whichever part of them this run builds.
    pub(super) fn survey(
        &self,
        inputs: &[Input],
        schedule: Schedule,
        pinned: &Profiles,
    ) -> Result<Profiles> {
        let Self { recipe, workspace, monitor, .. } = *self;
        let pool = pool(threads(schedule.jobs, inputs.len()))?;
        let surveyor = Surveyor {
            overrides: &|input| overrides_for(&input.relative_path, &recipe.rules).0,
            limits: &recipe.limits,
            folder: &recipe.folder,
            pool: pool.as_ref(),
            monitor,
        };
        let mut pieces = divide(inputs, PIECE_BYTES);
        // Parts that run together start at different pieces, and find the rest done by each other.
        let start = schedule.part.map_or(0.0, |part| part.index as f64 / part.count as f64);
        let start = (start * pieces.len() as f64) as usize % pieces.len();
        pieces.rotate_left(start);

        let is_kept = !matches!(recipe.output.sink, Sink::File { .. });
        let (method, mut all, mut kept) =
            (stage_checksum(recipe), Evidence::default(), BTreeSet::new());
        for piece in pieces {
            let path = workspace.survey(Task::new(piece, recipe, method).key);
            let mut earlier = is_kept.then(|| read_json::<Surveyed>(&path)).flatten();
            let surveyed = match earlier.take_if(|own| own.dependencies.are_unchanged()) {
                Some(earlier) => earlier,
                None => {
                    let surveyed = surveyor.survey(piece)?;
                    if is_kept && !schedule.dry_run {
                        workspace.write_json(&path, &surveyed)?;
                    }
                    surveyed
                }
            };
            all.merge(&surveyed.evidence);
            kept.insert(path);
        }
        if is_kept && schedule.publishes() {
            workspace.sweep_surveys(&kept);
        }
        Ok(decide(&all, pinned))
    }

    /// `None` in place of each receipt whose clips were conformed otherwise than `profiles` says.
    pub(super) fn retain_agreeing(&self, receipts: &mut [Option<Receipt>], profiles: &Profiles) {
        let calibrates = self.recipe.calibrates();
        for receipt in receipts {
            receipt.take_if(|own| !own.findings.profiles.agree_with(profiles, calibrates));
        }
    }
}
