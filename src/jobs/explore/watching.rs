//! One clip made ready to play: as a preview, alone, or beside others.

use super::collection::{Collection, Origin};
use super::listing::{Entry, State};
use crate::base::{Code, Error, Result, counted};
use crate::dataset::ClipRow;
use crate::jobs::view::with_contacts;
use crate::motion::Clip;
use crate::pipeline::replay::{Replay, Twin};
use crate::report::{Show, Track};
use crate::source::marks::Timeline;

/// Long enough to know the action, and short enough to scan a screenful.
const PREVIEW_S: f64 = 6.0;
/// Stored for a preview: 15 a second, between which the page blends.
const PREVIEW_FRAMES: usize = 90;
/// The most that one track may take, which is half an hour of a body with fingers at 30 fps. A
/// longer clip still plays to its end, blended over some frames.
const TRACK_BYTES: usize = 32_000_000;
/// With more beside a clip, each is too small to see.
const MOST_TWINS: usize = 5;

/// Around `frame`, or else the middle, since takes tend to start with standing about.
pub(super) fn preview(clip: &Clip, frame: Option<usize>) -> Track {
    let length = ((PREVIEW_S * clip.fps()) as usize).clamp(1, clip.frames());
    let first = frame.unwrap_or(clip.frames() / 2).saturating_sub(length / 2);
    let first = first.min(clip.frames() - length);
    Track::of(clip, first..first + length, PREVIEW_FRAMES)
}

pub(super) fn alone(collection: &Collection, clip: &Clip) -> Show {
    let (frames, joints) = (counted(clip.frames() as u64, "frame"), clip.skeleton().len() as u64);
    let fps = (clip.fps() * 100.0).round() / 100.0;
    let caption = format!("{frames} at {fps} fps, {}", counted(joints, "joint"));
    let track = whole(clip);
    let track = match collection.scenery().filter(|scenery| scenery.fits(clip)) {
        Some(scenery) => track.amid(scenery, 0, clip),
        None => track,
    };
    Show { caption, ..Show::new(clip.id(), vec![track]) }
}

/// Changes a clip's own show into the one that `beside` names. An error says why there is none.
pub(super) fn compare(
    collection: &Collection,
    row: &ClipRow,
    beside: &str,
    show: &mut Show,
) -> Result<()> {
    let lacking = |reason: &str| Error::new(Code::ViewNoClips, reason);
    let Origin::Dataset { replay, .. } = &collection.origin else {
        return Err(lacking("These are source files. Build a dataset of them to compare."));
    };
    // Clips from before a change of speed keep in step with the one that is stored.
    let in_step =
        |clip: &Clip, name| whole(clip).hastened(row.speed / clip.provenance.speed).named(name);
    match beside {
        "source" => {
            let source = replay.source(row)?;
            let frames = Timeline::from(&source).frames_of(Timeline::from(row).span_s());
            let name = if row.mirrored { "source, not mirrored" } else { "source" };
            show.tracks.push(in_step(&source.slice(frames.unwrap_or(0..source.frames())), name));
        }
        "repairs" => {
            let repairs = replay.repairs(row)?;
            let repairs = repairs.ok_or_else(|| lacking("No stage repaired this clip."))?;
            show.tracks =
                vec![in_step(&repairs.before, "before"), in_step(&repairs.after, "after")];
        }
        _ => {
            let twins = replay.twins(row)?;
            if twins.is_empty() {
                return Err(lacking("No near duplicate of this clip was found."));
            }
            for twin in twins.iter().take(MOST_TWINS) {
                show.tracks.push(whole(&twin_clip(collection, replay, twin)?));
            }
            if twins.len() > MOST_TWINS {
                show.caption += &format!("; beside {MOST_TWINS} of its near duplicates");
            }
        }
    }
    Ok(())
}

/// As it is stored, or else as it was read.
fn twin_clip(collection: &Collection, replay: &Replay, twin: &Twin) -> Result<Clip> {
    let is_own =
        |entry: &&Entry| entry.state == State::Kept && *entry.source_id == *twin.source_clip_id;
    let stored =
        collection.listing().entries.iter().filter(is_own).min_by_key(|own| own.id.len()).cloned();
    stored.map_or_else(|| replay.source(twin), |entry| Ok(collection.load(&entry)?.0))
}

fn whole(clip: &Clip) -> Track {
    // Contacts only help the eye, so a clip in which they cannot be found plays without.
    let with_contacts = with_contacts(clip.clone());
    let clip = with_contacts.as_ref().unwrap_or(clip);
    Track::of(clip, 0..clip.frames(), TRACK_BYTES / Track::bytes_per_frame(clip))
}
