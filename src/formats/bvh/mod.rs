//! Biovision Hierarchy: a tree of joints as text, then a row of numbers for each frame.

mod channels;
mod hierarchy;
mod numbers;
mod rows;
mod scale;
mod text;
mod timing;
mod write;

use std::collections::HashSet;

use self::channels::Tracks;
#[cfg(feature = "bench")]
pub(crate) use self::numbers::scan as scan_numbers;
use self::text::Cursor;
pub(super) use self::write::write;
use super::Context;
use crate::base::{Code, Note, Result};
use crate::motion::{Joint, RawClip};

const NO_BREAK_SPACE: char = '\u{a0}';

/// A clip for each ROOT.
pub(super) fn read(bytes: &[u8], context: &Context) -> Result<Vec<RawClip>> {
    let (text, guessed) = super::encoding::decode(bytes);
    // Web pages and word processors leave no-break spaces. Only a failed parse looks for them.
    let mut clips = match parse(text.as_bytes(), context) {
        Err(_) if text.contains(NO_BREAK_SPACE) => {
            parse(text.replace(NO_BREAK_SPACE, " ").as_bytes(), context)
        }
        parsed => parsed,
    }?;
    for clip in &mut clips {
        if let Some(encoding) = guessed
            && let Some(Joint { name, .. }) = clip.skeleton.iter().find(|it| !it.name.is_ascii())
        {
            let message =
                format!("names that are not UTF-8 were read as {encoding}, first {name:?}");
            clip.notes.push(Note::new(Code::BvhLatin1Names, message));
        }
    }
    Ok(clips)
}

fn parse(text: &[u8], context: &Context) -> Result<Vec<RawClip>> {
    let Context { overrides, limits, .. } = *context;
    let mut cursor = Cursor::new(text);
    let mut notes = Vec::new();

    let hierarchy = hierarchy::read(&mut cursor, limits, &mut notes)?;
    let header = timing::read_header(&mut cursor)?;
    let width = hierarchy.width;
    let room = rows::room(&cursor, &hierarchy, header.frames, limits)?;
    let joints = hierarchy.joints;
    let mut tracks: Vec<_> = hierarchy.trees.into_iter().map(|t| Tracks::new(t, room)).collect();
    let mut values = 0;
    let frames = rows::read(&cursor, width, header.frames, &mut notes, |table| {
        // There may be more frames than declared. Past the limit they are only counted.
        values += table.len();
        if limits.check_clip(joints, (values / width) as u64).is_ok() {
            tracks.iter_mut().for_each(|tracks| tracks.extend(table, width));
        }
    })?;
    limits.check_clip(joints, frames as u64)?;
    let fps = header.fps(frames, overrides.fps, &mut notes)?;

    let mut clips = Vec::with_capacity(tracks.len());
    for tracks in tracks {
        let mut notes = notes.clone();
        let (skeleton, poses) = tracks.finish(overrides.position_channels, limits, &mut notes)?;
        clips.push(RawClip { notes, take: Some(0), ..RawClip::new(skeleton, poses, fps) });
    }
    if clips.len() > 1 {
        name_after_roots(&mut clips);
    }
    Ok(clips)
}

fn name_after_roots(clips: &mut [RawClip]) {
    let mut taken = HashSet::new();
    for clip in clips {
        let root = &clip.skeleton[0].name;
        let mut names = std::iter::once(root.clone()).chain((2..).map(|n| format!("{root}_{n}")));
        clip.animation = names.find(|name| taken.insert(name.clone()));
    }
}

#[cfg(test)]
mod tests;
