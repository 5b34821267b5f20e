//! A clip in the Sequence layout: metres, Y up, local `wxyz`.

use super::archive::ArchiveWriter;
use super::metadata::{Metadata, OwnBlock};
use super::reading::Convention;
use super::sequence::CONTACT_COLUMNS;
use super::skeleton_json;
use crate::base::{Code, Note, Result};
use crate::formats::Written;
use crate::math::{Vec3, to_wxyz};
use crate::motion::{Clip, ContactPoint, Unit, Up};

pub(in crate::formats) fn write(clip: &Clip) -> Result<Written> {
    let (frames, joints, mut notes) = (clip.frames(), clip.skeleton().len(), Vec::new());
    let rotations: Vec<f32> = clip.poses().rotations.iter().flat_map(to_wxyz).collect();

    let mut npz = ArchiveWriter::new();
    npz.numbers::<f32>("positions", &[frames, joints, 3], flat(clip.world_positions()))?;
    npz.numbers("rotations", &[frames, joints, 4], &rotations)?;
    npz.numbers("root_velocity", &[frames, 3], flat(&root_velocity(clip)))?;
    if let Some(contacts) = contacts(clip, &mut notes) {
        npz.numbers("contacts", &[frames, CONTACT_COLUMNS], &contacts)?;
    }
    npz.texts("metadata", &[], &[&skeleton_json::to_json(&metadata(clip))])?;
    let side_files = vec![skeleton_json::write(clip.skeleton())];
    Ok(Written { bytes: npz.finish()?, side_files, notes })
}

fn flat(vectors: &[Vec3]) -> &[f32] {
    bytemuck::cast_slice(vectors)
}

/// Metres a second, by central differences, and one-sided ones at the ends.
fn root_velocity(clip: &Clip) -> Vec<Vec3> {
    let path: Vec<Vec3> = clip.path(0).collect();
    let at = |frame: usize| {
        let (before, after) = (frame.saturating_sub(1), (frame + 1).min(path.len() - 1));
        (path[after] - path[before]) * (clip.fps() / (after - before).max(1) as f64) as f32
    };
    (0..path.len()).map(at).collect()
}

/// Detected contacts if they fit the layout's columns, else the source's own.
fn contacts(clip: &Clip, notes: &mut Vec<Note>) -> Option<Vec<u8>> {
    let (detected, supplied) = (&clip.annotations.contacts, &clip.annotations.source_contacts);
    let points = clip.body.contact_points.iter().map(|point| point.name.as_str());
    let is_humanoid = points.eq(ContactPoint::HUMANOID);
    let merged = detected.as_ref().filter(|_| is_humanoid).map(|contacts| {
        let frames = contacts.touching.values.as_chunks().0.iter();
        let merge = |&[left_heel, left_toe, right_heel, right_toe, left, right]: &[u8; 6]| {
            [left_heel | left_toe, right_heel | right_toe, left, right]
        };
        frames.flat_map(merge).collect()
    });
    let fitting = supplied.as_ref().filter(|flags| flags.width == CONTACT_COLUMNS);
    let written = merged.or_else(|| Some(fitting?.values.clone()));

    let sets = usize::from(detected.is_some()) + usize::from(supplied.is_some());
    if sets > usize::from(written.is_some()) {
        let message = "left out contacts: an npz holds one set, for two feet and two hands";
        notes.push(Note::new(Code::NpzContactsLeftOut, message));
    }
    written
}

fn metadata(clip: &Clip) -> Metadata {
    Metadata {
        fps: Some(clip.fps()),
        duration_sec: Some(clip.frames() as f64 / clip.fps()),
        unit: Some(Unit::METRE),
        up: Some(Up::Y),
        quaternion_order: Some(Convention::USUAL.order),
        rotation_space: Some(Convention::USUAL.space),
        posemill: Some(OwnBlock {
            source_unit: clip.provenance.unit,
            source_up: clip.provenance.up,
            joints: clip.skeleton().iter().map(Into::into).collect(),
            translated_joints: clip.poses().translated_joints().to_vec(),
        }),
    }
}
