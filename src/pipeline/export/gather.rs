//! A recipe's clips in memory, for a file that holds them all.

use std::num::NonZeroUsize;

use super::{ClipFile, Exported};
use crate::base::{Monitor, Result, for_each_in_order, pool, threads};
use crate::dataset::ClipRow;
use crate::motion::Clip;
use crate::pipeline::Recipe;
use crate::pipeline::process::process_with;
use crate::source::{Input, OpenOptions, Spec};

/// Every clip of the inputs, in order. The recipe's output is the file, which is not touched.
pub(crate) fn gather(
    recipe: &Recipe,
    jobs: Option<NonZeroUsize>,
    monitor: &dyn Monitor,
) -> Result<(Exported, Vec<ClipFile>, Vec<Clip>)> {
    let output = &recipe.output.path;
    let found = crate::source::Source::open(
        &Spec::paths(&recipe.paths),
        &OpenOptions { output, jobs, monitor, ..OpenOptions::default() },
    )?;
    let mut exported = Exported::of(&found, recipe)?;
    let name = output.file_name().unwrap_or_default().to_string_lossy();
    let keep = |clip: &Clip, row: ClipRow| {
        Ok((ClipFile::new(clip, row, name.clone().into_owned()), clip.clone()))
    };
    let work = |input: &Input| {
        monitor.proceed().map(|()| (input.bytes, process_with(input, recipe, None, &keep)))
    };

    monitor.expect(found.inputs.iter().map(|input| input.bytes).fold(0, u64::saturating_add));
    let jobs = threads(jobs, found.inputs.len());
    let mut kept = (Vec::new(), Vec::new());
    for_each_in_order(&found.inputs, pool(jobs)?.as_ref(), 2 * jobs, work, |done| {
        let (bytes, processed) = done?;
        monitor.advance(bytes);
        kept.extend(processed.clips);
        exported.rejected.extend(processed.rejected);
        Ok(())
    })?;
    Ok((Exported { sources: found.inputs, ..exported }, kept.0, kept.1))
}
