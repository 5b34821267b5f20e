//! The page of `--report`.

use serde_json::{json, to_value};

use super::{ClipResult, RetargetOptions, RetargetResult};
use crate::base::{Code, Error, Result};
use crate::jobs::page::settings;
use crate::jobs::view::with_contacts;
use crate::motion::Clip;
use crate::pipeline::Recipe;
use crate::report::{RetargetPage, RetargetedClip};
use crate::rig::{Frameless, Profiles};
use crate::stages::retarget::OP;

/// The pairs that play are made again, since an earlier call may have done the work.
pub(super) fn page(
    result: &RetargetResult,
    options: &RetargetOptions,
    recipe: &Recipe,
    profiles: &Profiles,
) -> Result<String> {
    let source = super::editable::open(recipe)?;
    let RetargetOptions { inputs, overrides, stage, output, format, .. } = options;
    let replay = |clip: &RetargetedClip| {
        let changed = || Error::new(Code::IoRead, "its file has changed; run the command again");
        let input = source.inputs.iter().find(|input| input.source == clip.source);
        let sources = input.ok_or_else(changed)?.load_with(
            profiles,
            Frameless::Refused,
            overrides,
            &recipe.limits,
        )?;
        // The run left out its earlier results, so ids may have been made distinct otherwise there.
        let is_alone = sources.len() == 1;
        let animation = |id: &'_ str| id.split_once('#').map(|(_, name)| name.to_owned());
        let is_wanted = |found: &Clip| is_alone || animation(found.id()) == animation(clip.id);
        let mut source = sources.into_iter().find(is_wanted).ok_or_else(changed)?;
        clip.id.clone_into(&mut source.id);
        let mut moved = source.clone();
        let last = recipe.steps.iter().position(|step| step.op == OP).unwrap_or_default();
        for step in &recipe.steps[..=last] {
            source = moved;
            moved = step.apply(source.clone(), &recipe.limits)?.pop().ok_or_else(changed)?;
        }
        Ok([with_contacts(source)?, with_contacts(moved)?])
    };
    let clips = result.clips.iter().map(|ClipResult { file, map, report }| RetargetedClip {
        id: &file.clip_id,
        source: &file.source,
        file: if options.is_library { output.clone() } else { output.join(&file.path) }
            .display()
            .to_string(),
        seconds: file.frames as f64 / file.fps,
        map: *map,
        report,
    });
    let asked = json!({
        "inputs": inputs, "output": output.to_string_lossy(), "format": format,
        "clean": options.clean, "ground": options.ground, "lock_feet": options.lock_feet,
    });
    let page = RetargetPage {
        rig: &stage.to,
        total: result.total,
        maps: result.maps.iter().map(|used| (&used.map, used.clips, &*used.example)).collect(),
        clips: clips.collect(),
        notes: &result.notes,
        refused: &result.refused,
        rejected: &result.rejected,
        warnings: &result.warnings,
        settings: settings([to_value(asked), to_value(stage), to_value(overrides)]),
    };
    Ok(page.render(replay))
}
