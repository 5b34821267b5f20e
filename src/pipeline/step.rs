//! A recipe's stages, each checked against those before it.

use serde_json::{Map, Value};

use crate::base::{Code, Error, Result};
use crate::formats::settings::{Settings, choices};
use crate::motion::{Clip, Limits};
use crate::quality;
use crate::stages::{Annotation, Files, OPS, Stage, working};

pub(crate) struct Step {
    pub(crate) op: &'static str,
    pub(crate) stage: Box<dyn Stage>,
    /// With `op`, and every default filled in.
    pub(super) options: Map<String, Value>,
}

pub(super) fn steps(
    settings: &Settings,
    tables: Vec<Map<String, Value>>,
    files: &dyn Files,
) -> Result<Vec<Step>> {
    let mut present = Vec::new();
    let next =
        |(index, table)| Step::new(settings, &format!("stage.{index}"), table, files, &mut present);
    let steps: Vec<Step> = tables.into_iter().enumerate().map(next).collect::<Result<_>>()?;
    let mut rig = None;
    for (index, step @ Step { stage, .. }) in steps.iter().enumerate() {
        let fits =
            rig.map_or(Ok(()), |rig| step.check_robot(rig).and_then(|()| stage.check_rig(rig)));
        fits.map_err(|fault| settings.blame(&format!("stage.{index}.op"), fault))?;
        rig = stage.rig().or(rig);
    }
    Ok(steps)
}

impl Step {
    /// `present` is what earlier stages have added, and gains what this one adds.
    pub(super) fn new(
        settings: &Settings,
        place: &str,
        table: Map<String, Value>,
        files: &dyn Files,
        present: &mut Vec<Annotation>,
    ) -> Result<Self> {
        let mut step = step(settings, place, table)?;
        let (op, effect) = (step.op, step.stage.effect());
        let misplaced =
            |message| Err(settings.error(&format!("{place}.op"), Code::RecipeStageOrder, message));
        if let Some(needed) = effect.needs.iter().find(|needed| !present.contains(needed)) {
            return misplaced(format!("`{op}` needs a `{}` stage before it", needed.op()));
        }
        if let Some(broken) = present.iter().find(|earlier| effect.breaks.contains(earlier)) {
            let earlier = broken.op();
            return misplaced(format!(
                "`{op}` would leave what `{earlier}` found untrue; put it before `{earlier}`"
            ));
        }
        step.stage
            .load(files)
            .map_err(|bad| settings.blame(&format!("{place}.{}", bad.key), bad.fault))?;
        present.extend(effect.adds);
        Ok(step)
    }

    fn check_robot(&self, clip: &Clip) -> Result<()> {
        if clip.mechanism.is_none() || self.stage.suits_robots() {
            return Ok(());
        }
        let message = format!(
            "`{}` would not keep a robot's joints on their axes and within their limits; run it on the motion before `retarget`",
            self.op
        );
        Err(Error::new(Code::RobotStage, message))
    }

    pub(crate) fn apply(&self, mut clip: Clip, limits: &Limits) -> Result<Vec<Clip>> {
        self.check_robot(&clip)?;
        if !self.stage.keeps_quality() {
            quality::forget(&mut clip);
        }
        working::apply(&*self.stage, clip, limits)
    }
}

fn step(settings: &Settings, place: &str, mut table: Map<String, Value>) -> Result<Step> {
    let names: Vec<&str> = OPS.iter().map(|op| op.name).collect();
    let Some(Value::String(name)) = table.shift_remove("op") else {
        let message = format!("a stage needs `op`, one of: {}", names.join(", "));
        return Err(settings.error(place, Code::SettingsMissingKey, message));
    };
    let op = OPS.iter().find(|op| op.name == name).ok_or_else(|| {
        let message = format!("`{name}` is not a stage{}", choices(&name, &names));
        settings.error(&format!("{place}.op"), Code::RecipeUnknownOp, message)
    })?;
    let (stage, resolved) =
        (op.build)(table.into()).map_err(|mismatch| settings.mismatch(place, &mismatch))?;
    stage.check().map_err(|bad| {
        settings
            .bad_value(&format!("{place}.{}", bad.key), format!("`{}` {}", bad.key, bad.problem))
    })?;
    let mut options = Map::from_iter([("op".to_owned(), name.into())]);
    options.extend(resolved.as_object().cloned().unwrap_or_default());
    Ok(Step { op: op.name, stage, options })
}
