//! Finding the candidate's clip that goes with each clip of the reference.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::CompareOptions;
use crate::base::{Code, Error, Result};
use crate::dataset::ClipRow;
use crate::eval::compare::{Gaps, Track};
use crate::motion::{Limits, Overrides, take_of};
use crate::source::{Input, OpenOptions, Source, Spec};

/// A clip's id, with the clip or the reason that it cannot be read.
pub(super) type Loaded = (String, Result<Track>);

/// The inputs of the reference, or of one candidate.
#[derive(Default)]
pub(super) struct Side {
    /// By [`stem`], since the ids within a file are not known until it is read.
    inputs: BTreeMap<String, Vec<Input>>,
    /// Whether it was given as the path of one motion file.
    is_one_file: bool,
}

impl Side {
    pub(super) fn open(path: &Path, options: &CompareOptions) -> Result<Self> {
        let (specs, jobs, has_robot) =
            (Spec::paths([path]), options.jobs, &|_: &str| options.reading.robot.is_some());
        let source = Source::open(&specs, &OpenOptions { jobs, has_robot, ..Default::default() })?;
        if source.inputs.is_empty() {
            let error = Error::new(Code::InputNotFound, "there is no motion file in it");
            return Err(error.in_file(path.display()));
        }
        let mut side = Self { is_one_file: specs[0].is_one_file(), ..Self::default() };
        source.inputs.into_iter().for_each(|input| side.add(input));
        Ok(side)
    }

    fn add(&mut self, input: Input) {
        self.inputs.entry(stem(&input.id).to_owned()).or_default().push(input);
    }

    /// Two single files are a pair whatever their names, so this one takes the reference's id.
    /// Returns whether that is the case.
    pub(super) fn adopt_id_of(&mut self, reference: &Self) -> bool {
        let is_pair = self.is_one_file && reference.is_one_file;
        if is_pair
            && let Some(named) = reference.inputs.values().flatten().next()
            && let Some(mut input) = self.inputs.pop_first().and_then(|(_, mut own)| own.pop())
        {
            input.id.clone_from(&named.id);
            self.add(input);
        }
        is_pair
    }

    fn rows(&self) -> impl Iterator<Item = &ClipRow> {
        self.inputs.values().flatten().filter_map(|input| Some(input.stored()?.1))
    }

    pub(super) fn is_dataset(&self) -> bool {
        self.rows().next().is_some()
    }

    pub(super) fn label_names(&self) -> BTreeSet<&str> {
        self.rows().flat_map(|row| row.labels.keys()).map(String::as_str).collect()
    }

    pub(super) fn stems(&self) -> impl Iterator<Item = &str> {
        self.inputs.keys().map(String::as_str)
    }

    pub(super) fn has(&self, stem: &str) -> bool {
        self.inputs.contains_key(stem)
    }

    /// The ids of the inputs that nothing in `other` could pair with.
    pub(super) fn unpaired_in(&self, other: &Self) -> Vec<String> {
        let alone = self.inputs.iter().filter(|(stem, _)| !other.has(stem));
        alone.flat_map(|(_, inputs)| inputs).map(|input| input.id.clone()).collect()
    }

    /// The recording that the clip `id` was made from.
    pub(super) fn take(&self, id: &str) -> String {
        let input = self.inputs.get(stem(id)).into_iter().flatten().find(|input| input.id == id);
        take_of(input.and_then(Input::stored).map_or(id, |(_, row)| &row.source_clip_id))
    }

    pub(super) fn load(&self, stem: &str, overrides: &Overrides, gaps: Gaps) -> Vec<Loaded> {
        let inputs = self.inputs.get(stem).into_iter().flatten();
        inputs.flat_map(|input| tracks(input, overrides, gaps)).collect()
    }
}

fn tracks(input: &Input, overrides: &Overrides, gaps: Gaps) -> Vec<Loaded> {
    let limits = &Limits::default();
    let read = if input.is_file() {
        input.parse(overrides, limits, |format, bytes, context| {
            Track::read(&input.id, format, bytes, context, gaps)
        })
    } else {
        input.load(overrides, limits).map(|mut clips| {
            // The run that built the dataset has reported these already.
            clips.iter_mut().for_each(|clip| clip.notes.clear());
            clips.into_iter().map(|clip| (input.id.clone(), Ok(Track::Clip(clip)))).collect()
        })
    };
    let all = read.unwrap_or_else(|error| vec![(input.id.clone(), Err(error))]);
    let placed = |(id, track): Loaded| (id, track.map_err(|error| error.in_file(&input.source)));
    all.into_iter().map(placed).collect()
}

/// An id without the name of an animation within its file.
fn stem(id: &str) -> &str {
    id.split_once('#').map_or(id, |(file, _)| file)
}

/// Which of a candidate's clips goes with the reference clip `id`, whose file has `siblings` clips.
/// A lone clip pairs even if only one side names its animation, and an unreadable file pairs with all.
pub(super) fn partner<'a>(
    id: &str,
    siblings: usize,
    all: &'a [Loaded],
    is_pair: bool,
) -> Option<&'a Loaded> {
    let is_unnamed = |id: &str| stem(id) == id;
    match all {
        [(own, Err(_))] if is_unnamed(own) => all.first(),
        [(own, _)] if siblings == 1 && (is_pair || is_unnamed(id) || is_unnamed(own)) => {
            all.first()
        }
        _ => all.iter().find(|(own, _)| own == id),
    }
}
