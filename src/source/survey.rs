//! Reading inputs only for what they say about their rigs.

use std::path::Path;

use rayon::ThreadPool;
use serde::{Deserialize, Serialize};

use super::input::batches;
use super::{Dependencies, Input, InputReader, large};
use crate::base::{Error, Monitor, Result, for_each_in_order};
use crate::motion::{Limits, Overrides};
use crate::rig::{Conformed, Evidence, Frameless, Profiler, Profiles};

/// Batches of inputs that may be under way for each thread.
const BATCHES_A_THREAD: usize = 2;

pub(crate) struct Surveyor<'a> {
    pub(crate) overrides: &'a (dyn Fn(&Input) -> Overrides + Sync),
    pub(crate) limits: &'a Limits,
    /// What the paths in overrides start from.
    pub(crate) folder: &'a Path,
    pub(crate) pool: Option<&'a ThreadPool>,
    pub(crate) monitor: &'a dyn Monitor,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Surveyed {
    pub(crate) evidence: Evidence,
    pub(crate) dependencies: Dependencies,
}

impl Surveyor<'_> {
    /// An input that cannot be read gives no evidence. Whoever reads it next reports why.
    pub(crate) fn survey(&self, inputs: &[Input]) -> Result<Surveyed> {
        let none = Profiles::default();
        let profiler = Profiler::gathering(&none);
        let work = |batch: &[Input]| -> Result<Vec<Surveyed>> {
            let one = |input| self.monitor.proceed().map(|()| self.survey_one(input, &profiler));
            batch.iter().map(one).collect()
        };
        let window = BATCHES_A_THREAD * self.pool.map_or(1, ThreadPool::current_num_threads);
        let mut all = Surveyed::default();
        for_each_in_order(batches(inputs), self.pool, window, work, |batch| {
            for Surveyed { evidence, dependencies } in batch? {
                all.evidence.merge(&evidence);
                all.dependencies.merge(dependencies);
            }
            Ok(())
        })?;
        Ok(all)
    }

    fn survey_one(&self, input: &Input, profiler: &Profiler) -> Surveyed {
        let read = |limits: &Limits| {
            let reader = InputReader::new(input, limits, self.folder);
            let read = reader.clips(profiler, Frameless::Refused, &(self.overrides)(input));
            (read.map(|Conformed { evidence, .. }| evidence), reader.into_dependencies())
        };
        let met_limit = |(read, _): &(Result<_>, _)| {
            read.as_ref().is_err_and(|error: &Error| large::is_about_size(error.code()))
        };
        let (evidence, dependencies) = large::within(self.limits, read, met_limit);
        Surveyed { evidence: evidence.unwrap_or_default(), dependencies }
    }
}
