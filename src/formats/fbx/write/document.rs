//! The sections of an FBX file, and the settings of its scene.

use super::curves::Take;
use super::objects::{self, TIME};
use super::records::Value::{Double, Int, Long, Text};
use super::records::{Records, Result, VERSION};
use crate::motion::Hierarchy;

const CREATOR: &str = "posemill";

/// The rates that have a `TimeMode` of their own, with its number.
const TIME_MODES: [(f64, i32); 14] = [
    (120.0, 1),
    (100.0, 2),
    (60.0, 3),
    (50.0, 4),
    (48.0, 5),
    (30.0, 6),
    (30.0 / 1.001, 9),
    (25.0, 10),
    (24.0, 11),
    (1000.0, 12),
    (24.0 / 1.001, 13),
    (96.0, 15),
    (72.0, 16),
    (60.0 / 1.001, 17),
];
const CUSTOM_TIME_MODE: i32 = 14;
/// The share by which a rate may miss one of those, as 29.97 does.
const SAME_RATE: f64 = 2e-6;

/// The first of `takes` is the current one, and gives the scene its rate.
pub(super) fn write(rig: &Hierarchy, takes: &[Take]) -> Result<Vec<u8>> {
    let mut to = Records::new()?;
    header(&mut to)?;
    settings(&mut to, rig, &takes[0])?;
    to.nest("Documents", &[], |to| {
        to.leaf("Count", &[Int(1)])?;
        to.nest("Document", &[Long(objects::DOCUMENT), Text("Scene"), Text("Scene")], |to| {
            to.properties(|to| {
                to.property("SourceObject", ["object", "", ""], &[])?;
                to.property("ActiveAnimStackName", ["KString", "", ""], &[Text(&takes[0].name)])
            })?;
            to.leaf("RootNode", &[Long(objects::SCENE_ROOT)])
        })
    })?;
    to.leaf("References", &[])?;
    definitions(&mut to, rig, takes)?;
    objects::write(&mut to, rig, takes)?;
    to.nest("Takes", &[], |to| {
        to.leaf("Current", &[Text(&takes[0].name)])?;
        takes.iter().try_for_each(|take| {
            to.nest("Take", &[Text(&take.name)], |to| {
                to.leaf("FileName", &[Text(&format!("{}.tak", take.name))])?;
                to.leaf("LocalTime", &[Long(0), Long(take.end())])?;
                to.leaf("ReferenceTime", &[Long(0), Long(take.end())])
            })
        })
    })?;
    to.finish()
}

fn header(to: &mut Records) -> Result<()> {
    to.nest("FBXHeaderExtension", &[], |to| {
        to.fields(&[
            ("FBXHeaderVersion", Int(1003)),
            ("FBXVersion", Int(VERSION)),
            ("EncryptionType", Int(0)),
        ])?;
        to.nest("CreationTimeStamp", &[], |to| {
            let day = [("Version", 1000), ("Year", 1970), ("Month", 1), ("Day", 1)];
            let time = [("Hour", 10), ("Minute", 0), ("Second", 0), ("Millisecond", 0)];
            day.into_iter().chain(time).try_for_each(|(name, value)| to.leaf(name, &[Int(value)]))
        })?;
        to.leaf("Creator", &[Text(CREATOR)])
    })?;
    to.identity()?;
    to.leaf("Creator", &[Text(CREATOR)])
}

fn settings(to: &mut Records, rig: &Hierarchy, take: &Take) -> Result<()> {
    let (integer, double) = (["int", "Integer", ""], ["double", "Number", ""]);
    let [right, up, front] = rig.axes.map(i32::from);
    let mode = TIME_MODES.iter().find(|(fps, _)| (take.fps / fps - 1.0).abs() < SAME_RATE);
    let mode = mode.map_or(CUSTOM_TIME_MODE, |&(_, mode)| mode);
    to.nest("GlobalSettings", &[], |to| {
        to.leaf("Version", &[Int(1000)])?;
        to.properties(|to| {
            for (name, axis) in [("Up", up), ("Front", front), ("Coord", right), ("OriginalUp", up)]
            {
                to.property(&format!("{name}Axis"), integer, &[Int(axis / 2)])?;
                to.property(&format!("{name}AxisSign"), integer, &[Int(1 - 2 * (axis % 2))])?;
            }
            to.property("UnitScaleFactor", double, &[Double(rig.unit_cm)])?;
            to.property("OriginalUnitScaleFactor", double, &[Double(rig.unit_cm)])?;
            to.property("TimeMode", ["enum", "", ""], &[Int(mode)])?;
            to.property("TimeSpanStart", TIME, &[Long(0)])?;
            to.property("TimeSpanStop", TIME, &[Long(take.end())])?;
            to.property("CustomFrameRate", double, &[Double(take.fps)])
        })
    })
}

/// How many objects there are of each type. Each states all its properties, so none has a template.
fn definitions(to: &mut Records, rig: &Hierarchy, takes: &[Take]) -> Result<()> {
    let tracks: usize = takes.iter().map(|take| take.tracks.len()).sum();
    let counts = [
        ("GlobalSettings", 1),
        ("NodeAttribute", rig.nodes.len()),
        ("Model", rig.nodes.len()),
        ("Pose", 1),
        ("AnimationStack", takes.len()),
        ("AnimationLayer", takes.len()),
        ("AnimationCurveNode", tracks),
        ("AnimationCurve", 3 * tracks),
    ];
    let total: usize = counts.iter().map(|(_, count)| count).sum();
    to.nest("Definitions", &[], |to| {
        to.fields(&[("Version", Int(100)), ("Count", Int(total as i32))])?;
        counts.into_iter().try_for_each(|(name, count)| {
            to.nest("ObjectType", &[Text(name)], |to| to.leaf("Count", &[Int(count as i32)]))
        })
    })
}
