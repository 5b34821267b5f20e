//! An evenly spaced sample of the wanted clips, read without holding the others.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use globset::GlobMatcher;

use super::ViewOptions;
use crate::base::{Code, Error, Monitor, Note, Result};
use crate::motion::{Clip, Limits, Overrides};
use crate::scene::Scenery;
use crate::source::{Input, OpenOptions, Source, Spec, glob, matches_id};

/// A longer list is of no use to choose from.
pub(super) const MOST_CLIPS: usize = 100;

#[derive(Default)]
pub(super) struct Sample {
    pub(super) clips: Vec<(Clip, Scenery)>,
    /// How many clips were wanted, including those left out.
    pub(super) wanted: usize,
    /// Whether one file or dataset had more than one of those.
    pub(super) has_several: bool,
    /// One for each file in a folder, glob or archive that was refused.
    pub(super) unread: Vec<Note>,
    /// How many clips were offered to `clips`.
    offered: usize,
    /// `clips` takes one in `1 << halvings` of those.
    halvings: u32,
    /// By the dataset's folder.
    sceneries: BTreeMap<PathBuf, Scenery>,
}

impl Sample {
    pub(super) fn read(
        specs: &[Spec],
        options: &ViewOptions,
        overrides: &Overrides,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let (filter, jobs) = (Filter::new(options)?, options.jobs);
        let mut source = Source::open_in_order(
            specs,
            &OpenOptions {
                jobs,
                monitor,
                has_robot: &|_| overrides.robot.is_some(),
                ..Default::default()
            },
        )?;
        if let Some(path) = source.empty_paths.first() {
            let message = "this is no dataset, and holds no motion files";
            return Err(Error::new(Code::ViewNoClips, message).in_file(path));
        }
        // Each file and each dataset gets an equal share of the list.
        let groups = Vec::from_iter(source.inputs.chunk_by(in_one_dataset));
        let (share, is_alone) = ((MOST_CLIPS / groups.len().max(1)).max(1), groups.len() == 1);
        let (mut sample, mut chosen) = (Self::default(), Vec::new());
        for group in groups {
            chosen.extend(sample.choose(group, &filter, share)?.into_iter().cloned());
        }
        source.inputs = chosen;

        let named = Vec::from_iter(specs.iter().filter(|spec| spec.is_one_file()).map(Spec::name));
        let load = |input: &Input| {
            let mut clips = input.load(overrides, &Limits::default())?;
            clips.retain(|clip| filter.accepts(clip.id(), clip.frames() as f64 / clip.fps()));
            Ok((clips.len(), spread(clips, share)))
        };
        source.for_each_in_order(jobs, monitor, load, |input, read: Result<_>| {
            match read {
                Ok((wanted, clips)) => sample.add(input, wanted, clips),
                Err(error) if input.is_file() && !is_alone && !named.contains(&input.source) => {
                    sample.unread.push(Note::new(Code::ViewUnread, error.to_string()));
                }
                Err(error) => return Err(error),
            }
            Ok(())
        })?;
        if let Some(glob) = filter.unmatched() {
            let unread = sample.unread.first().map(|note| format!("; {}", note.message()));
            let message = format!("no clip's id matches `{glob}`{}", unread.unwrap_or_default());
            return Err(Error::new(Code::ViewNoClips, message));
        }
        sample.clips = spread(sample.clips, MOST_CLIPS);
        Ok(sample)
    }

    /// The inputs to read. A file must be read to be filtered, but a dataset's table is enough.
    fn choose<'a>(
        &mut self,
        group: &'a [Input],
        filter: &Filter,
        share: usize,
    ) -> Result<Vec<&'a Input>> {
        let mut inputs = Vec::from_iter(group);
        let Some((reader, _)) = group[0].stored() else { return Ok(inputs) };
        self.sceneries.insert(reader.dataset.root.clone(), reader.dataset.scenery()?);
        inputs.retain(|input| {
            input.stored().is_some_and(|(_, row)| filter.accepts(&row.clip_id, row.seconds()))
        });
        self.count(inputs.len());
        Ok(spread(inputs, share))
    }

    fn count(&mut self, wanted: usize) {
        self.wanted += wanted;
        self.has_several |= wanted > 1;
    }

    fn add(&mut self, input: &Input, wanted: usize, clips: Vec<Clip>) {
        let root = input.stored().map(|(reader, _)| &reader.dataset.root);
        if root.is_none() {
            self.count(wanted);
        }
        for clip in clips {
            if self.offered.trailing_zeros() >= self.halvings {
                let scenery = root.and_then(|root| self.sceneries.get(root));
                let scenery = scenery.filter(|scenery| scenery.fits(&clip)).cloned();
                self.clips.push((clip, scenery.unwrap_or_default()));
            }
            self.offered += 1;
            // The total is known only at the end, so halve the sample whenever it grows too large.
            if self.clips.len() == 2 * MOST_CLIPS {
                self.clips = spread(std::mem::take(&mut self.clips), MOST_CLIPS);
                self.halvings += 1;
            }
        }
    }
}

fn in_one_dataset(a: &Input, b: &Input) -> bool {
    a.stored().zip(b.stored()).is_some_and(|((a, _), (b, _))| Arc::ptr_eq(a, b))
}

/// `--clip` and `--start`.
struct Filter {
    /// Each with whether it has matched an id.
    globs: Vec<(GlobMatcher, AtomicBool)>,
    start_s: Option<f64>,
}

impl Filter {
    fn new(options: &ViewOptions) -> Result<Self> {
        let globs = options.clips.iter().map(|text| Ok((glob(text)?, AtomicBool::new(false))));
        Ok(Self { globs: globs.collect::<Result<_>>()?, start_s: options.start })
    }

    fn accepts(&self, id: &str, seconds: f64) -> bool {
        let mut is_wanted = self.globs.is_empty();
        for (_, has_matched) in self.globs.iter().filter(|(glob, _)| matches_id(glob, id)) {
            has_matched.store(true, Ordering::Relaxed);
            is_wanted = true;
        }
        is_wanted && self.start_s.is_none_or(|start| start < seconds)
    }

    /// The first glob that has matched nothing so far.
    fn unmatched(&self) -> Option<&str> {
        let idle = self.globs.iter().find(|(_, has_matched)| !has_matched.load(Ordering::Relaxed));
        idle.map(|(glob, _)| glob.glob().glob())
    }
}

/// At most `most` of the items, evenly spaced, since neighbours tend to be alike.
pub(super) fn spread<T>(items: Vec<T>, most: usize) -> Vec<T> {
    let count = items.len();
    let items = items.into_iter().enumerate();
    items.filter(|(index, _)| index * most % count < most).map(|(_, item)| item).collect()
}
