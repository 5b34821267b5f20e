//! The report of a run, and a dataset's summary for notebooks.

mod breakdown;
mod clips;
mod excerpts;
mod figures;
mod finished;
mod place;
mod survey;
mod worst;

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use breakdown::Breakdown;
pub(crate) use figures::Figures;
pub(crate) use finished::Run;
pub(crate) use survey::Survey;
use worst::Offender;

use super::actions::Actions;
use super::page::{cut, render, shortened};
use crate::base::Result;
use crate::dataset::{DatasetSummary, Split, Totals};

/// Characters of the recipe that are shown.
const RECIPE_LENGTH: usize = 50_000;

impl Run<'_> {
    pub(crate) fn page(&self, survey: Survey) -> Result<String> {
        let (contents, total) = (self.contents, self.contents.total());
        let (shows, playing) = survey.candidates.play(self)?;
        let overview = overview(self.folder, contents);
        // In reverse, so that a clip's first show is the one that its row keeps.
        let held = shows.iter().enumerate().rev().map(|(at, show)| (&show.tracks[0].name, at));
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
            "links": {"dataset": overview["name"], "shows": Vec::from_iter(held)},
            "overview": overview,
            "inputs": self.inputs,
            "actions": Actions::of_dataset(contents, self.warnings).for_page(),
            "examples": survey.examples,
            "playing": playing,
            "labels": survey.labels(total),
            "plots": survey.plots(),
            "zeros": survey.zeros(),
            "shows": shows,
            "worst": worst.collect::<Vec<_>>(),
            "sketches": Vec::from_iter(self.scenery.map(|scenery| &scenery.sketch)),
            "table": survey.table.finish(),
            "rejected": survey.rejected.finish(),
            "timings": self.timings,
            "work_s": self.timings.times.iter().map(|time| time.total_s).sum::<f64>(),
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
