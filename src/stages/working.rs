//! Gives a stage that solves or compares limbs its clip on a proper tree.

use super::{Annotation, Stage};
use crate::base::Result;
use crate::features;
use crate::motion::{Clip, Column, Limits, Mirror};
use crate::rig;

/// [`Stage::apply`], on the working clip that the stage asks for. Results are on the clip's own tree.
pub(crate) fn apply(stage: &dyn Stage, clip: Clip, limits: &Limits) -> Result<Vec<Clip>> {
    if clip.mechanism.is_some() {
        return apply_to_robot(stage, clip, limits);
    }
    // A column with an entry for each joint has to be computed again, which only features can be.
    let is_by_joint = |column: &&Column| column.channel.mirror == Mirror::Joints;
    let by_joint = || clip.annotations.columns.iter().filter(is_by_joint);
    let wanted = stage.jointing().filter(|_| by_joint().all(|c| c.channel.options.is_some()));
    let Some(mut working) = wanted.and_then(|wanted| rig::jointed_for(&clip, wanted)) else {
        return stage.apply(clip, limits);
    };
    working.annotations.columns.retain(|column| !is_by_joint(&column));
    let before = working.poses().clone();

    let restore = |mut result: Clip| {
        let is_unchanged = *result.poses() == before;
        if is_unchanged {
            rig::put_back(&mut result, clip.skeleton(), clip.poses().clone());
        } else {
            result = rig::unjointed(result, clip.skeleton());
        }
        let columns = &mut result.annotations.columns;
        let set_aside = clip.annotations.columns.iter().enumerate().filter(|(_, c)| is_by_joint(c));
        set_aside.for_each(|(at, column)| columns.insert(at.min(columns.len()), column.clone()));
        if !is_unchanged {
            features::recompute(&mut result);
        }
        result
    };
    Ok(stage.apply(working, limits)?.into_iter().map(restore).collect())
}

/// A robot's tree is proper as it is. Its joint angles follow whatever the stage does to its poses.
fn apply_to_robot(stage: &dyn Stage, clip: Clip, limits: &Limits) -> Result<Vec<Clip>> {
    let mut results = stage.apply(clip, limits)?;
    if stage.effect().breaks.contains(&Annotation::Contacts) && stage.rig().is_none() {
        results.iter_mut().for_each(Clip::refresh_joint_angles);
    }
    Ok(results)
}
