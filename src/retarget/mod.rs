//! Retargeting: motion from one skeleton onto another.

mod animal;
mod character;
mod drive;
mod driven;
mod facing;
mod feet;
mod foot_pair;
mod hands;
mod hinge;
mod map;
mod options;
mod report;
mod rig;
mod robot;
mod root_motion;
mod transfer;
mod verify;
mod working;

#[cfg(test)]
mod tests;

pub(crate) use character::SkinReport;
#[cfg(feature = "python")]
pub(crate) use driven::DRIVEN;
pub(crate) use driven::{driven, dropped_fingers};
pub(crate) use map::{JointMap, StatedMap};
pub(crate) use options::{Options, RootMotion};
pub(crate) use report::Report;
pub(crate) use rig::Rig;

use crate::base::{Code, Error, Note, Result};
use crate::contact::stored_or_detected;
use crate::motion::Clip;

pub(crate) struct Retargeted {
    /// On the rig's skeleton, with a frame for each of the source's.
    pub(crate) clip: Clip,
    pub(crate) map: JointMap,
    pub(crate) report: Report,
}

pub(crate) fn retarget(
    source: &Clip,
    rig: &Rig,
    stated: &StatedMap,
    options: &Options,
) -> Result<Retargeted> {
    let source = &*facing::as_rig(source, rig);
    let source = &*stated.working_source(source, rig)?;
    let mut map = JointMap::between(source, rig, stated)?;
    if let Some(robot) = &rig.robot {
        if !source.body.is_humanoid() {
            return Err(Error::new(
                Code::MapNotHumanoid,
                "only a person's motion goes onto a robot; give the source `roles` in a rule",
            ));
        }
        let (clip, report) = robot.retarget(source, rig, options)?;
        map.weaken(&Vec::from_iter(robot.robot.notes.iter().filter_map(weakness)));
        return Ok(Retargeted { clip, map, report });
    }
    let contacts = stored_or_detected(source);
    let (mut clip, mut misses) = if animal::are_both(source, &rig.clip) {
        animal::transfer(source, contacts.as_deref(), rig, &mut map, options)
    } else {
        (transfer::transfer(source, rig, &map, options)?, Vec::new())
    };
    misses.extend(feet::keep_planted(source, contacts.as_deref(), &mut clip, rig, options));
    misses.extend(hands::reach(source, &mut clip, rig, &map, options));
    // Before the arms give way to the mesh, which may turn them far and rightly so.
    map.weaken(&verify::verify(source, &rig.clip, &clip, &map, options)?);
    let skin = character::fit(source, &mut clip, rig, options);
    let report = Report { skin, ..Report::of(source, contacts.as_deref(), &clip, misses) };
    root_motion::apply(&mut clip, rig, options.root_motion)?;
    Ok(Retargeted { clip: rig.on_own_tree(clip), map, report })
}

/// What a note about a robot's model means for the confidence in its map.
fn weakness(note: &Note) -> Option<String> {
    let clauses = [
        (Code::RobotSidesDoubt, "little shows which way the robot faces"),
        (Code::RobotSoleGuessed, "the robot's soles are a guess"),
    ];
    clauses.into_iter().find(|(code, _)| note.is(*code)).map(|(_, clause)| clause.to_owned())
}
