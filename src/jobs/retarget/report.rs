//! The page of `--report`.

use serde_json::{json, to_value};

use super::{ClipResult, RetargetOptions, RetargetResult, load_stage};
use crate::base::{Code, Error, Result};
use crate::jobs::page::settings;
use crate::pipeline::Recipe;
use crate::report::{RetargetPage, RetargetedClip};
use crate::stages::Stage;

/// The pairs that play are made again, since an earlier call may have done the work.
pub(super) fn page(
    result: &RetargetResult,
    options: &mut RetargetOptions,
    recipe: &Recipe,
) -> Result<String> {
    load_stage(options, recipe)?;
    let RetargetOptions { inputs, overrides, stage, output, format, .. } = &*options;
    let replay = |clip: &RetargetedClip| {
        let changed = || Error::new(Code::IoRead, "its file has changed; run the command again");
        let input = result.exported.sources.iter().find(|input| input.source == clip.source);
        let sources = input.ok_or_else(changed)?.load(overrides, &recipe.limits)?;
        let source = sources.into_iter().find(|found| found.id() == clip.id).ok_or_else(changed)?;
        let moved = stage.apply(source.clone(), &recipe.limits)?.pop().ok_or_else(changed)?;
        Ok([source, moved])
    };
    let clips = result.clips.iter().map(|ClipResult { file, map, report }| RetargetedClip {
        id: &file.clip_id,
        source: &file.source,
        seconds: file.frames as f64 / file.fps,
        map: *map,
        report,
    });
    let asked = json!({ "inputs": inputs, "output": output.to_string_lossy(), "format": format });
    let page = RetargetPage {
        rig: &stage.to,
        total: result.total,
        maps: result.maps.iter().map(|used| (&used.map, used.clips, &*used.example)).collect(),
        clips: clips.collect(),
        notes: &result.notes,
        refused: &result.refused,
        warnings: &result.exported.warnings,
        settings: settings([to_value(asked), to_value(stage), to_value(overrides)]),
    };
    Ok(page.render(replay))
}
