//! What a run does with marks: it sets bad clips aside, cuts out bad stretches and labels good ones.
//!
//! A marked take is still read and placed, so the other takes keep their profiles and their splits.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;

use serde::Serialize;

use super::{Recipe, Sink};
use crate::base::{Code, Error, Note, Result, counted};
use crate::math::runs;
use crate::motion::{Budget, Clip};
use crate::source::Input;
use crate::source::marks::{self, FILE_NAME, Mark, MarksFile, Verdict};

/// The label of a clip that is marked good.
pub(super) const LABEL: &str = "mark";
/// Its value if only some frames are.
const PARTLY: &str = "partly good";
/// Stages that choose frames by their place in a clip. Cutting before them would change their choice.
const CHOOSING_OPS: [&str; 4] = ["trim", "cut", "segment", "loop"];
/// Of those, the ones whose results are no use once cut: a window, a gait cycle or a loop.
const WHOLE_OPS: [&str; 2] = ["segment", "loop"];
/// A shorter remnant is only the slack of a mark that was meant to reach the clip's end.
const SHORTEST_PART_S: f32 = 0.25;
/// Marks that a warning names.
const EXAMPLES: usize = 3;

/// The table that a run took.
#[derive(Debug, Serialize)]
pub(crate) struct MarksUsed {
    pub(crate) path: PathBuf,
    pub(crate) bad: u64,
    pub(crate) good: u64,
    /// The source clips that are marked bad, whole or in part.
    #[serde(skip)]
    pub(super) bad_sources: BTreeSet<String>,
}

impl Recipe {
    /// The table that it names, or else the one in the dataset's folder, which need not exist.
    pub(super) fn marks_path(&self) -> PathBuf {
        self.marks.clone().unwrap_or_else(|| self.output.path.join(FILE_NAME))
    }

    /// How many stages come before bad stretches are cut out.
    pub(super) fn steps_before_marks(&self) -> usize {
        let last = self.steps.iter().rposition(|step| CHOOSING_OPS.contains(&step.op));
        last.map_or(0, |last| last + 1)
    }
}

/// Gives each input its marks. `warnings` gains those that fit no input.
pub(super) fn attach(
    recipe: &Recipe,
    inputs: &mut [Input],
    warnings: &mut Vec<Note>,
) -> Result<Option<MarksUsed>> {
    let path = recipe.marks_path();
    let is_absent = recipe.marks.is_none() && path.symlink_metadata().is_err();
    if recipe.output.sink != Sink::Dataset || is_absent {
        return Ok(None);
    }
    path.metadata().map_err(|cause| Error::reading(&path, &cause))?;
    let all = MarksFile::at(&path).read()?;
    warnings.extend(unused_warning(&marks::join(&all, inputs), "input"));
    let bad = all.iter().filter(|mark| mark.verdict == Verdict::Bad);
    let bad_sources = bad.clone().map(|mark| mark.source_clip_id.clone()).collect();
    let bad = bad.count() as u64;
    Ok(Some(MarksUsed { path, bad, good: all.len() as u64 - bad, bad_sources }))
}

/// The marks of a file that name none of its clips, or lie past the end.
pub(super) fn unused(input: &Input, clips: &[(String, Result<Clip>)]) -> Vec<Mark> {
    let fits = |mark: &Mark| {
        clips.iter().any(|(id, clip)| match clip {
            Ok(clip) => mark.is_on(id) && mark.frames_of(clip.into()).is_some(),
            Err(_) => mark.is_on(id) || *id == input.id,
        })
    };
    // A stored piece also has the marks on other pieces of its take.
    input.marks.iter().filter(|mark| input.stored().is_none() && !fits(mark)).cloned().collect()
}

/// `what` is the thing that the marks do not fit.
pub(super) fn unused_warning(marks: &[&Mark], what: &str) -> Option<Note> {
    let example = |mark: &&Mark| {
        let from = mark.start_s.map_or(String::new(), |start_s| format!(" from {start_s} s"));
        format!("`{}`{from}", mark.source_clip_id)
    };
    let examples = Vec::from_iter(marks.iter().take(EXAMPLES).map(example)).join(", ");
    let count = counted(marks.len() as u64, "mark");
    let message = format!("found no {what} for {count}, such as {examples}");
    (!marks.is_empty()).then(|| Note::new(Code::MarksUnused, message))
}

/// The marks on one source clip.
pub(super) struct Marked<'a>(Vec<&'a Mark>);

impl<'a> Marked<'a> {
    pub(super) fn of(input: &'a Input, source_clip_id: &str) -> Self {
        Self(input.marks.iter().filter(|mark| mark.is_on(source_clip_id)).collect())
    }

    /// Fails if the whole source clip is marked bad.
    pub(super) fn check_whole(&self) -> Result<()> {
        let is_bad = self.0.iter().any(|mark| mark.verdict == Verdict::Bad && mark.is_whole());
        if is_bad { Err(Error::new(Code::MarksBad, "it is marked bad")) } else { Ok(()) }
    }

    /// The parts of a clip that are not marked bad, each labelled if it is marked good.
    pub(super) fn apply(
        &self,
        clip: Clip,
        recipe: &Recipe,
        budget: &mut Budget,
    ) -> Result<Vec<Clip>> {
        if self.0.is_empty() {
            return Ok(vec![clip]);
        }
        let mut parts = budget.replace(clip, |clip, _| self.cut(clip, recipe))?;
        parts.iter_mut().for_each(|part| self.label(part));
        Ok(parts)
    }

    pub(super) fn label(&self, clip: &mut Clip) {
        if self.0.iter().all(|mark| mark.verdict != Verdict::Good) {
            return;
        }
        let good = self.flags(clip, Verdict::Good);
        match (good.contains(&true), good.contains(&false)) {
            (true, false) => clip.labels.insert(LABEL.to_owned(), "good".to_owned()),
            (true, true) => clip.labels.insert(LABEL.to_owned(), PARTLY.to_owned()),
            // A piece may lie outside the stretch that its take was labelled for.
            (false, _) if clip.labels.get(LABEL).is_some_and(|own| own == PARTLY) => {
                clip.labels.remove(LABEL)
            }
            (false, _) => None,
        };
    }

    fn cut(&self, clip: Clip, recipe: &Recipe) -> Result<Vec<Clip>> {
        let bad = self.flags(&clip, Verdict::Bad);
        let stretches = Vec::from_iter(runs(&bad));
        let Some(first) = stretches.first() else { return Ok(vec![clip]) };
        let [start, end] = [first.start, first.end].map(|frame| clip.source_time_s(frame));
        let more = if stretches.len() > 1 { " and later" } else { "" };
        let marked = format!("marked bad from {start:.3} s to {end:.3} s{more}");
        let sound = Vec::from_iter(bad.iter().map(|is_bad| !is_bad));
        let is_long = |part: &Range<usize>| part.len() >= clip.frames_in(SHORTEST_PART_S);
        let parts = Vec::from_iter(runs(&sound).filter(is_long));
        if parts.is_empty() || recipe.steps.iter().any(|step| WHOLE_OPS.contains(&step.op)) {
            return Err(Error::new(Code::MarksBad, format!("it is {marked}")));
        }
        let kept: usize = parts.iter().map(Range::len).sum();
        let message = format!("the take is {marked}; kept {kept} of its {} frames", clip.frames());
        let mut pieces = Vec::from_iter(parts.into_iter().map(|part| clip.piece(part)));
        pieces.iter_mut().for_each(|piece| piece.note(Code::MarksCut, message.clone()));
        Ok(pieces)
    }

    /// For each frame, whether a mark with this verdict covers it.
    fn flags(&self, clip: &Clip, verdict: Verdict) -> Vec<bool> {
        let mut flags = vec![false; clip.frames()];
        let marks = self.0.iter().filter(|mark| mark.verdict == verdict);
        for frames in marks.filter_map(|mark| mark.frames_of(clip.into())) {
            flags[frames].fill(true);
        }
        flags
    }
}
