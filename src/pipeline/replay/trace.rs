//! Following one source clip through the recipe, as the run did, with an eye on one of its results.

use std::rc::Rc;

use super::Repairs;
use crate::base::Result;
use crate::motion::{Budget, Clip};
use crate::pipeline::Recipe;
use crate::pipeline::marking::Marked;
use crate::pipeline::process::{pieces, prepare};
use crate::source::marks::Timeline;
use crate::source::{Input, overrides_for};

/// The stages that mend faults, as against those that choose, convert or measure.
const REPAIR_OPS: [&str; 4] = ["clean", "smooth", "foot_lock", "ground"];

/// A clip, and what it came from around the repairs.
pub(super) struct Traced {
    pub(super) clip: Clip,
    before: Option<Rc<Clip>>,
    after: Option<Rc<Clip>>,
}

/// The result with this id, or else the clip with this id as it met whatever set it aside.
pub(super) fn trace(mut clip: Clip, input: &Input, recipe: &Recipe, id: &str) -> Option<Traced> {
    let untouched = |clip| Traced { clip, before: None, after: None };
    let marked = Marked::of(input, &clip.id);
    if marked.check_whole().is_err() {
        return Some(untouched(clip));
    }
    let labels = overrides_for(&input.relative_path, &recipe.rules).1;
    let rows = prepare(&mut clip, input, &labels, recipe);
    let mut budget = Budget::new(&recipe.limits, [&clip]);
    let pieces = pieces(clip, &rows, &marked, &mut budget).into_iter();
    let clips = pieces.filter_map(|(_, piece)| piece.ok()).map(untouched).collect();
    let mut tracer = Tracer { id, clips, set_aside: None };
    for index in 0..=recipe.steps.len() {
        if index == recipe.steps_before_marks() {
            tracer.pass(false, |clip| marked.apply(clip, recipe, &mut budget));
        }
        if let Some(step) = recipe.steps.get(index) {
            let apply = |clip| budget.replace(clip, |clip, left| step.apply(clip, left));
            tracer.pass(REPAIR_OPS.contains(&step.op), apply);
        }
    }
    tracer.clips.into_iter().find(|own| own.clip.id == id).or(tracer.set_aside)
}

struct Tracer<'a> {
    id: &'a str,
    clips: Vec<Traced>,
    set_aside: Option<Traced>,
}

impl Tracer<'_> {
    fn pass(&mut self, is_repair: bool, mut apply: impl FnMut(Clip) -> Result<Vec<Clip>>) {
        for own in std::mem::take(&mut self.clips) {
            let results = apply(own.clip.clone()).unwrap_or_default();
            if results.is_empty() && own.clip.id == self.id {
                self.set_aside = Some(own);
                continue;
            }
            let before = own.before.or_else(|| is_repair.then(|| Rc::new(own.clip)));
            for clip in results {
                let after = is_repair.then(|| Rc::new(clip.clone())).or(own.after.clone());
                self.clips.push(Traced { clip, before: before.clone(), after });
            }
        }
    }
}

impl Traced {
    /// `None` if it has met no repair stage.
    pub(super) fn repairs(&self) -> Option<Repairs> {
        let span_s = Timeline::from(&self.clip).span_s();
        let excerpt = |clip: &Option<Rc<Clip>>| {
            let clip = clip.as_deref()?;
            Some(clip.slice(Timeline::from(clip).frames_of(span_s.clone())?))
        };
        Some(Repairs { before: excerpt(&self.before)?, after: excerpt(&self.after)? })
    }
}
