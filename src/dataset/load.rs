//! Whole clips from a dataset, as they were when the last stage had run.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::types::{Float32Type, Int64Type, UInt8Type};
use serde::de::DeserializeOwned;

use super::columns::{self, CONTACTS, PHASE, PLANTED, POSITIONS, SOURCE_CONTACTS};
use super::frames::{Frames, Shard};
use super::reader::Cells;
use super::{CYCLES, ClipRow, Dataset, EVENTS, GaitRows, SkeletonEntry, damaged};
use crate::base::{Error, Result};
use crate::math::Vec3;
use crate::motion::{Annotations, Clip, Contacts, Cycle, Event, Flags, Gait, Provenance};
use crate::motion::{Channel, Column, Mechanism, Unit};
use crate::rig;

impl Dataset {
    /// Reads the whole file once, to check it.
    pub(super) fn checked_shard(&self, name: &str) -> Result<Shard> {
        Shard::open(self.check(self.listed(name)?, true)?)
    }

    pub(super) fn gait_rows(&self, rows: &[ClipRow]) -> Result<BTreeMap<String, GaitRows>> {
        let mut gaits: BTreeMap<String, GaitRows> = BTreeMap::new();
        if self.manifest.file(EVENTS).is_none() {
            return Ok(gaits);
        }
        let skeletons: BTreeMap<&String, &String> =
            rows.iter().map(|row| (&row.clip_id, &row.skeleton)).collect();
        self.for_each_row(EVENTS, |cells| {
            let id = cells.text("clip_id")?;
            if let Some(&skeleton) = skeletons.get(&id) {
                let event = event(cells, self.manifest.skeletons.get(skeleton)?)?;
                gaits.entry(id).or_default().events.push(event);
            }
            Some(())
        })?;
        self.for_each_row(CYCLES, |cells| {
            gaits.entry(cells.text("clip_id")?).or_default().cycles.push(cycle(cells)?);
            Some(())
        })?;
        Ok(gaits)
    }
}

impl Shard {
    /// Some frames of a clip, with their contacts and phase but no events or cycles.
    pub(crate) fn excerpt(
        &self,
        row: &ClipRow,
        entry: &SkeletonEntry,
        wanted: Range<u64>,
    ) -> Result<Clip> {
        let frames = self.some_frames(row, wanted.clone())?;
        let piece = ClipRow { frames: wanted.end - wanted.start, ..row.clone() };
        clip(&frames, &piece, entry, GaitRows::default()).ok_or_else(|| misfit(self, row))
    }
}

pub(super) fn misfit(shard: &Shard, row: &ClipRow) -> Error {
    damaged(&shard.path, format!("{} is not sound motion on its skeleton", row.clip_id))
}

pub(super) fn clip(
    frames: &Frames,
    row: &ClipRow,
    entry: &SkeletonEntry,
    gait: GaitRows,
) -> Option<Clip> {
    let (skeleton, mut poses) = frames.motion(row, entry)?;
    if !(row.fps.is_normal() && row.fps > 0.0 && rig::revalidate(&skeleton, &mut poses)) {
        return None;
    }
    let roles = entry.roles.iter().map(|(&role, name)| Some((role, skeleton.find(name)?)));
    let roles = roles.collect::<Option<_>>()?;
    let body = rig::body(&skeleton, &poses, roles, Some(&entry.contact_points)).ok()?;
    let mut clip = Clip::new(skeleton, poses, row.fps, body);
    clip.id.clone_from(&row.clip_id);
    clip.labels.clone_from(&row.labels);
    clip.notes.clone_from(&row.notes);
    clip.measures.clone_from(&row.measures);
    clip.provenance = Provenance {
        unit: Unit::new(row.metres_per_unit)?,
        up: row.up,
        start_s: row.source_start_s,
        speed: row.speed,
        mirrored: row.mirrored,
        ..Provenance::default()
    };
    clip.annotations = annotations(frames, row, entry, gait)?;
    clip.mechanism.clone_from(&entry.mechanism);
    let is_sound =
        |own: &Arc<Mechanism>| own.fits(entry.names.len()) && clip.joint_angles().is_some();
    entry.mechanism.as_ref().is_none_or(is_sound).then_some(clip)
}

fn annotations(
    frames: &Frames,
    row: &ClipRow,
    entry: &SkeletonEntry,
    gait: GaitRows,
) -> Option<Annotations> {
    let flags = |name| {
        let values = frames.values::<UInt8Type>(name).filter(|values| !values.is_empty())?;
        Some(Flags { width: values.len() / row.frames as usize, values: values.to_vec() })
    };
    let ground_velocity = Vec3::from(*row.ground_velocity.first_chunk::<3>()?);
    let GaitRows { events, cycles } = gait;
    Some(Annotations {
        source_contacts: flags(SOURCE_CONTACTS),
        contacts: (flags(CONTACTS).zip(flags(PLANTED))).map(|(touching, planted)| Contacts {
            touching,
            planted,
            ground_velocity,
        }),
        columns: further_columns(frames, row, entry)?,
        omit_positions: !entry.has(POSITIONS),
        gait: (frames.values::<Float32Type>(PHASE)).map(|phase| Gait {
            phase: phase.as_chunks().0.to_vec(),
            events,
            cycles,
        }),
    })
}

/// Every column that is not built in, except those that only a later release understands.
fn further_columns(frames: &Frames, row: &ClipRow, entry: &SkeletonEntry) -> Option<Vec<Column>> {
    let built_in = columns::built_in(0, 0).map(|channel| channel.name);
    let is_further = |channel: &&Channel| {
        channel.is_understood() && channel.shape.is_some() && !built_in.contains(&channel.name)
    };
    let column = |channel: &Channel| {
        let (values, width) = (frames.floats(channel)?, channel.width()?);
        let fits = width > 0 && values.len() == width.checked_mul(row.frames as usize)?;
        fits.then(|| Column { channel: channel.clone(), values })
    };
    entry.columns.iter().filter(is_further).map(column).collect()
}

fn event(cells: &Cells, entry: &SkeletonEntry) -> Option<Event> {
    let point = cells.text("point")?;
    Some(Event {
        point: entry.contact_points.iter().position(|known| *known == point)?,
        kind: word(cells, "kind")?,
        frame: frame(cells, "frame")?,
    })
}

fn cycle(cells: &Cells) -> Option<Cycle> {
    Some(Cycle {
        side: word(cells, "side")?,
        start: frame(cells, "start_frame")?,
        end: frame(cells, "end_frame")?,
        stance_ratio: cells.number::<Float32Type>("stance_ratio")?,
        double_support_ratio: cells.number::<Float32Type>("double_support_ratio")?,
        stride_m: cells.number::<Float32Type>("stride_m")?,
        gait: word(cells, "gait"),
    })
}

fn frame(cells: &Cells, name: &str) -> Option<usize> {
    cells.number::<Int64Type>(name)?.try_into().ok()
}

fn word<T: DeserializeOwned>(cells: &Cells, name: &str) -> Option<T> {
    serde_json::from_value(cells.text(name)?.into()).ok()
}
