//! The report of a run, and a dataset's summary for notebooks.

mod clips;
mod excerpts;
mod figures;
mod survey;
mod worst;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};

pub(crate) use figures::Figures;
pub(crate) use survey::Survey;
use worst::Offender;

use super::render;
use crate::base::{Code, Note, Result};
use crate::dataset::{
    ClipRow, CountsByCode, DatasetSummary, SkeletonEntry, Split, Timings, Totals,
};
use crate::quality;
use crate::scene::Scenery;

/// Skeletons, values of one label, or warnings that a page lists.
const LISTED: usize = 12;
/// Characters of a name, a label and a message, and of the recipe.
const TEXT_LENGTH: usize = 400;
const RECIPE_LENGTH: usize = 50_000;

/// A finished run.
pub(crate) struct Run<'a> {
    pub(crate) folder: &'a Path,
    pub(crate) inputs: u64,
    pub(crate) contents: &'a DatasetSummary,
    pub(crate) skeletons: &'a BTreeMap<String, SkeletonEntry>,
    pub(crate) warnings: &'a [Note],
    pub(crate) costs: &'a Timings,
    pub(crate) recipe: Value,
    pub(crate) scenery: Option<&'a Scenery>,
    /// Where a shard can be read now.
    pub(crate) locate: &'a dyn Fn(&str) -> PathBuf,
}

impl Run<'_> {
    pub(crate) fn page(&self, survey: Survey) -> Result<String> {
        let (contents, total) = (self.contents, self.contents.total());
        let (shows, playing) = survey.candidates.play(self)?;
        let causes = |causes: &CountsByCode| {
            let mut sorted: Vec<_> = causes.iter().collect();
            sorted.sort_by_key(|(code, cause)| (is_routine(code), Reverse(cause.count)));
            let row = |code: &str, count| {
                let (examples, show) = (survey.examples.get(code), playing.get(code));
                json!({
                    "code": code,
                    "count": count,
                    "examples": examples,
                    "show": show,
                    "meaning": Code::named(code).map(|code| code.entry().meaning),
                "advice": Code::named(code).map(|code| code.entry().advice),
                    "harmless": is_routine(code),
                })
            };
            sorted.into_iter().map(|(code, cause)| row(code, cause.count)).collect::<Vec<_>>()
        };
        let offender = |(rank, offender): (usize, &Offender)| {
            json!({
                "measure": offender.measure,
                "clip": shortened(&offender.clip.clip_id),
                "value": offender.value,
                "frame": offender.frame,
                "show": playing.get(&offender.title(rank)),
            })
        };
        let worst = survey.candidates.worst.lists();
        let worst = worst.map(|list| Vec::from_iter(list.iter().enumerate().map(offender)));
        let context = json!({
            "overview": overview(self.folder, contents),
            "inputs": self.inputs,
            "warnings": Vec::from_iter(self.warnings.iter().take(LISTED).map(|note| shortened(note.message()))),
            "labels": survey.labels(total),
            "refused": causes(&contents.refused),
            "filtered": causes(&contents.filtered),
            "notes": causes(&contents.notes),
            "plots": survey.plots(),
            "zeros": survey.zeros(),
            "shows": shows,
            "worst": worst.collect::<Vec<_>>(),
            "sketches": Vec::from_iter(self.scenery.map(|scenery| &scenery.sketch)),
            "table": survey.table.finish(),
            "costs": self.costs,
            "work_s": self.costs.times.iter().map(|time| time.total_s).sum::<f64>(),
            "recipe": cut(&as_toml(self.recipe.clone()), RECIPE_LENGTH),
        });
        Ok(render("run.html", &context))
    }
}

/// A piece of HTML with no script or style, which takes on the notebook's look.
#[cfg(feature = "python")]
pub(crate) fn summary(folder: &Path, contents: &DatasetSummary) -> String {
    render("dataset.html", &json!({"overview": overview(folder, contents), "contents": contents}))
}

fn overview(folder: &Path, contents: &DatasetSummary) -> Value {
    let (total, splits) = (contents.total(), contents.splits());
    let sum = |splits: &BTreeMap<Split, Totals>| {
        splits.values().copied().fold(Totals::default(), Totals::plus)
    };
    let skeletons = contents.skeletons.iter().map(|(id, splits)| (id.as_str(), sum(splits)));
    let splits = splits.iter().map(|(split, &amount)| (split.name(), amount));
    let place = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    json!({
        "name": place.file_name().unwrap_or(place.as_os_str()).to_string_lossy(),
        "total": total,
        "refusals": contents.refusals(),
        "splits": Breakdown::in_order("Split", splits.collect(), total),
        "skeletons": Breakdown::largest("Skeleton", skeletons.collect(), total),
    })
}

/// How the dataset divides by one thing.
#[derive(Serialize)]
struct Breakdown<'a> {
    title: &'a str,
    rows: Vec<(&'a str, Totals)>,
    /// The clips that are in no row.
    rest: Totals,
}

impl<'a> Breakdown<'a> {
    fn in_order(title: &'a str, rows: Vec<(&'a str, Totals)>, total: Totals) -> Self {
        let listed = rows.iter().fold(Totals::default(), |sum, row| sum.plus(row.1));
        let rest = Totals {
            clips: total.clips - listed.clips,
            frames: total.frames.saturating_sub(listed.frames),
            seconds: (total.seconds - listed.seconds).max(0.0),
        };
        Self { title, rows, rest }
    }

    fn largest(title: &'a str, mut rows: Vec<(&'a str, Totals)>, total: Totals) -> Self {
        rows.sort_by(|a, b| b.1.seconds.total_cmp(&a.1.seconds));
        rows.truncate(LISTED);
        Self::in_order(title, rows, total)
    }
}

/// A clip's measures, less those that name a frame.
fn amounts(clip: &ClipRow) -> impl Iterator<Item = (&String, &f32)> {
    clip.measures.iter().filter(|(name, _)| !quality::is_frame(name))
}

fn is_routine(code: &str) -> bool {
    Code::named(code).is_some_and(|code| !code.severity().needs_action())
}

fn shortened(text: &str) -> String {
    cut(text, TEXT_LENGTH)
}

fn cut(text: &str, length: usize) -> String {
    text.char_indices()
        .nth(length)
        .map_or_else(|| text.to_owned(), |(at, _)| format!("{}…", &text[..at]))
}

fn as_toml(mut recipe: Value) -> String {
    /// TOML has no null, and says the same by leaving the key out.
    fn drop_nulls(value: &mut Value) {
        match value {
            Value::Object(table) => {
                table.retain(|_, value| !value.is_null());
                table.values_mut().for_each(drop_nulls);
            }
            Value::Array(list) => list.iter_mut().for_each(drop_nulls),
            _ => {}
        }
    }
    drop_nulls(&mut recipe);
    toml::to_string(&recipe).unwrap_or_else(|_| format!("{recipe:#}"))
}

#[cfg(test)]
mod tests;
