//! Checks that each stage asks only for measures and labels that exist at its place in the recipe.

use serde_json::json;

use super::step::Step;
use crate::base::{Code, Result, did_you_mean};
use crate::formats::settings::{Settings, choices};
use crate::quality::PREFIX;
use crate::stages::{Asked, LENGTH, OPS, QUALITY, Stage};

/// `labels` are all that a clip could get.
pub(super) fn check(settings: &Settings, steps: &[Step], labels: &[&str]) -> Result<()> {
    let mut taken: Vec<String> = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let place = format!("stage.{index}");
        check_asked(settings, &place, step, |name| taken.iter().any(|own| own == name))?;
        for (key, asked) in step.stage.asks() {
            if let Asked::Label(label) = asked {
                check_label(settings, &format!("{place}.{key}"), label, labels)?;
            }
        }
        if !step.stage.keeps_quality() {
            let was_measured = steps[..index].iter().any(|step| step.op == QUALITY);
            if was_measured && steps[index..].iter().all(|step| step.op != QUALITY) {
                let message = format!(
                    "`{}` would leave what `{QUALITY}` found untrue; put it before `{QUALITY}`, \
                     or add another `{QUALITY}` after it",
                    step.op
                );
                return Err(settings.error(
                    &format!("{place}.op"),
                    Code::RecipeStageOrder,
                    message,
                ));
            }
            taken.retain(|name| !name.starts_with(PREFIX));
        }
        taken.extend(full_names(step.op, step.stage.as_ref()));
    }
    Ok(())
}

/// Refuses a measure that no stage takes, or of which `is_taken` says that it is not there yet.
pub(super) fn check_asked(
    settings: &Settings,
    place: &str,
    step: &Step,
    is_taken: impl Fn(&str) -> bool,
) -> Result<()> {
    let missing = step.stage.asks().into_iter().find_map(|(key, asked)| match asked {
        Asked::Measure(name) if !is_taken(name) => Some((key, name)),
        _ => None,
    });
    let Some((key, name)) = missing else { return Ok(()) };
    let (place, known) = (format!("{place}.{key}"), every_measure());
    if let Some((op, _)) = name.split_once('.').filter(|_| known.iter().any(|own| own == name)) {
        let later = if op == QUALITY { ", and after any that changes the motion" } else { "" };
        let message = format!("`{name}` needs a `{op}` stage before `{}`{later}", step.op);
        return Err(settings.error(&place, Code::RecipeStageOrder, message));
    }
    let known: Vec<&str> = known.iter().map(String::as_str).chain([LENGTH]).collect();
    // Suggestions compare prefixes, so a name without its `op.` is also tried with each one.
    let hint = match did_you_mean(name, [LENGTH]) {
        _ if name.contains('.') => choices(name, &known),
        hint if hint.is_empty() => choices(&format!("{PREFIX}{name}"), &known),
        hint => hint,
    };
    Err(settings.bad_value(&place, format!("`{name}` is not a measure{hint}")))
}

pub(super) fn check_label(
    settings: &Settings,
    place: &str,
    label: &str,
    labels: &[&str],
) -> Result<()> {
    if labels.contains(&label) {
        return Ok(());
    }
    let fix = if labels.is_empty() {
        "; define it with `labels` under [input]".into()
    } else {
        choices(label, labels)
    };
    Err(settings.bad_value(place, format!("no clip can have the label `{label}`{fix}")))
}

/// The full names of every stage's measures.
pub(super) fn every_measure() -> Vec<String> {
    let of_op = OPS.iter().flat_map(|op| {
        let (stage, _) = (op.build)(json!({})).expect("every option has a default");
        full_names(op.name, stage.as_ref())
    });
    of_op.collect()
}

pub(super) fn full_names(op: &str, stage: &dyn Stage) -> Vec<String> {
    stage.measures().iter().map(|name| format!("{op}.{name}")).collect()
}
