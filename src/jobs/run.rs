//! Running a recipe.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use crate::base::{Monitor, Result};
use crate::pipeline::{self, Outcome, Recipe, Schedule};

/// Changes to a recipe for one run. The default changes nothing.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RunOptions {
    /// If there are any, they replace `input.paths`. They start from the working folder.
    pub inputs: Vec<String>,
    /// Replaces `output.path`.
    pub output: Option<PathBuf>,
    /// Replaces `input.marks`. It starts from the working folder.
    pub marks: Option<PathBuf>,
    /// Threads to use; by default, one for each core.
    pub jobs: Option<NonZeroUsize>,
    /// Replace a dataset that shares no input with this run, or whose inputs cannot be reached.
    pub force: bool,
}

/// What a run made.
#[derive(Debug)]
pub struct RunSummary(Outcome);

impl RunSummary {
    /// The dataset's folder.
    pub fn output(&self) -> &Path {
        &self.0.output
    }

    /// How many clips the dataset holds.
    pub fn clips(&self) -> u64 {
        self.0.total.clips
    }

    /// How many inputs were refused. `rejected.jsonl` says why.
    pub fn refused(&self) -> u64 {
        self.0.contents.refusals()
    }
}

/// Builds the dataset that a recipe file describes, doing only what is missing or stale.
///
/// `recipe` may also be the name of a ready recipe, such as `train`, which needs `inputs`.
/// Bad inputs are listed in the dataset and do not stop the run; it fails if nothing is kept.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// let mut options = posemill::RunOptions::default();
/// options.output = Some(folder.path().join("demo"));
/// let summary = posemill::run("pipelines/demo.toml", &options)?;
/// assert!(summary.clips() > 0 && summary.refused() == 0);
/// assert!(posemill::verify(summary.output())?.is_empty());
/// # Ok::<(), posemill::Error>(())
/// ```
pub fn run(recipe: impl AsRef<Path>, options: &RunOptions) -> Result<RunSummary> {
    run_monitored(recipe.as_ref(), options, Schedule::default(), &()).map(RunSummary)
}

pub(crate) fn run_monitored(
    recipe: &Path,
    options: &RunOptions,
    schedule: Schedule,
    monitor: &dyn Monitor,
) -> Result<Outcome> {
    let recipe = Recipe::read(recipe, &options.inputs, options.output.as_deref())?;
    pipeline::run(
        &recipe.with_marks(options.marks.as_deref()),
        Schedule { jobs: options.jobs, force: options.force, ..schedule },
        monitor,
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dataset::{ClipReader, Dataset};

    #[test]
    fn stored_clips_come_back_as_the_stages_left_them() {
        let folder = tempfile::tempdir().unwrap();
        let recipe =
            Recipe::read("pipelines/demo.toml".as_ref(), &[], Some(folder.path())).unwrap();
        pipeline::run(&recipe, Schedule::default(), &()).unwrap();
        let reader = Dataset::read(folder.path(), ClipReader::new).unwrap();
        assert_eq!(reader.rows.len(), 15);

        for row in &reader.rows {
            let (stored, mut made) = (
                reader.clip(row).unwrap(),
                crate::load_all(recipe.folder.join(&row.source)).unwrap().remove(0),
            );
            for step in &recipe.steps {
                made = step.stage.apply(made, &recipe.limits).unwrap().remove(0);
            }
            assert_eq!((stored.skeleton(), stored.poses()), (made.skeleton(), made.poses()));
            assert_eq!(
                (&stored.annotations, stored.provenance),
                (&made.annotations, made.provenance)
            );
            assert_eq!(stored.body.contact_points, made.body.contact_points);
        }
    }
}
