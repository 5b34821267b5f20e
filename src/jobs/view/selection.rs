//! Choosing the clips to show, and the frames and surroundings of each.

use std::path::Path;
use std::sync::Arc;

use serde_json::json;

use super::ViewOptions;
use super::source::{Source, spread};
use crate::base::{Code, Error, Note, Result, counted};
use crate::math::Vec3;
use crate::motion::{Clip, Limits, Overrides};
use crate::report::{Excerpt, Strip, ViewPage};
use crate::scene::{Scene, Scenery, Sketch};
use crate::source::{StageFiles, glob};
use crate::stages::OPS;

/// A longer list is of no use to choose from.
const MOST_CLIPS: usize = 100;
/// Any more panes, or rows of a strip, are too small to see.
const MOST_IN_STEP: usize = 9;
/// Metres around the motion, beyond which a scene fades from a picture that follows the body.
const SURROUNDINGS_M: f32 = 4.5;

/// What there is to see: at least one excerpt.
pub(crate) struct Selection {
    pub(super) excerpts: Vec<Excerpt>,
    /// How many clips were wanted, including those left out.
    found: usize,
    in_step: bool,
    overlay: bool,
    pub(super) notes: Vec<Note>,
}

impl Selection {
    pub(crate) fn of(
        sources: impl Iterator<Item = Source>,
        mut options: ViewOptions,
        overrides: &Overrides,
    ) -> Result<Self> {
        let limits = Limits::default();
        options.scene.load(&StageFiles::new(Path::new(""), &limits)).map_err(|bad| bad.fault)?;
        let globs: Vec<_> = options.clips.iter().map(|text| glob(text)).collect::<Result<_>>()?;
        let is_wanted = |id: &str, seconds: f64| {
            let names = [id, id.rsplit('/').next().unwrap_or(id)];
            let is_named = globs.iter().any(|glob| names.iter().any(|name| glob.is_match(name)));
            (globs.is_empty() || is_named) && options.start.is_none_or(|start| start < seconds)
        };
        let sources = sources.map(Source::searched).collect::<Result<Vec<_>>>()?;
        let sources: Vec<_> = sources.into_iter().flatten().collect();
        let is_alone = sources.len() == 1;
        let mut unread = Vec::new();
        let room = (MOST_CLIPS / sources.len().max(1)).max(1);
        let (mut kept, mut found, mut one_each) = (Vec::new(), 0, true);
        // The count is known only at the end, so the spacing doubles whenever too many are held.
        let (mut seen, mut spacing) = (0, 1);
        for source in sources {
            let may_fail = matches!(source, Source::Found(_)) && !is_alone;
            let (clips, count, scenery) = match source.clips(&is_wanted, room, overrides) {
                Err(error) if may_fail => {
                    unread.push(Note::new(Code::ViewUnread, error.to_string()));
                    continue;
                }
                read => read?,
            };
            (found, one_each) = (found + count, one_each && count <= 1);
            for clip in clips {
                let own = if scenery.fits(&clip) { scenery.clone() } else { Scenery::default() };
                kept.extend((seen % spacing == 0).then_some((clip, own)));
                seen += 1;
                if kept.len() == 2 * MOST_CLIPS {
                    (kept, spacing) = (spread(kept, MOST_CLIPS), 2 * spacing);
                }
            }
        }
        let prepared = |(clip, scenery)| excerpt(with_contacts(clip)?, scenery, &options);
        let excerpts: Vec<_> =
            spread(kept, MOST_CLIPS).into_iter().map(prepared).collect::<Result<_>>()?;
        if let Some(first) = unread.first().filter(|_| excerpts.is_empty()) {
            let message = format!("no clip is left to show; {}", first.message());
            return Err(Error::new(Code::ViewNoClips, message));
        }
        if excerpts.is_empty() {
            let message = "no clip is left to show; check the globs, which are matched to ids, \
                           and that the start is before the clips end";
            return Err(Error::new(Code::ViewNoClips, message));
        }
        let in_step = options.overlay || (one_each && found <= MOST_IN_STEP);
        let mut selection =
            Self { excerpts, found, in_step, overlay: options.overlay, notes: unread };
        selection.keep(if in_step { MOST_IN_STEP } else { MOST_CLIPS });
        if let Some(scene) = options.scene.get() {
            selection.surround(scene);
        }
        Ok(selection)
    }

    fn surround(&mut self, scene: &Scene) {
        let hips = self.excerpts.iter().flat_map(|Excerpt { clip, frames, .. }| {
            clip.path(clip.body.hips).take(frames.end).skip(frames.start)
        });
        let margin = Vec3::repeat(SURROUNDINGS_M);
        let boxes = hips.map(|at| [at - margin, at + margin]);
        let around = boxes.reduce(|a, b| [a[0].inf(&b[0]), a[1].sup(&b[1])]);
        let sketch = Arc::new(Sketch::of([scene], around));
        self.excerpts.iter_mut().for_each(|excerpt| excerpt.scenery.sketch = Arc::clone(&sketch));
    }

    /// `bytes` is the room for motion.
    pub(crate) fn page(&mut self, bytes: usize) -> String {
        let Self { excerpts, in_step, overlay, notes, .. } = self;
        ViewPage { excerpts, in_step: *in_step, overlay: *overlay, bytes }.html(notes)
    }

    pub(super) fn strip(&mut self, strip: Strip) -> String {
        if self.excerpts.len() > MOST_IN_STEP {
            // An earlier note would say that more were kept.
            self.notes.retain(|note| !note.is(Code::ViewLeftOut));
            self.keep(MOST_IN_STEP);
        }
        strip.svg(&self.excerpts)
    }

    fn keep(&mut self, most: usize) {
        self.excerpts = spread(std::mem::take(&mut self.excerpts), most);
        if self.excerpts.len() < self.found {
            let (kept, found) = (self.excerpts.len(), counted(self.found as u64, "clip"));
            let message = format!("kept {kept} of {found}; pick others by a glob for their ids");
            self.notes.push(Note::new(Code::ViewLeftOut, message));
        }
    }
}

fn excerpt(clip: Clip, scenery: Scenery, options: &ViewOptions) -> Result<Excerpt> {
    let (start, end) = (options.start.unwrap_or(0.0), options.end.unwrap_or(f64::INFINITY));
    if !(0.0..=end).contains(&start) {
        let message = format!("the start ({start} s) must be from 0 up to the end ({end} s)");
        return Err(Error::new(Code::ViewTimeRange, message));
    }
    let frame = |seconds: f64| ((seconds * clip.fps()).round() as usize).min(clip.frames() - 1);
    Ok(Excerpt { frames: frame(start)..frame(end) + 1, clip, scenery })
}

/// Runs the `contacts` and `gait` stages with their defaults, where the clip lacks their results.
fn with_contacts(mut clip: Clip) -> Result<Clip> {
    let has_points = !clip.body.contact_points.is_empty();
    let lacks = [
        ("contacts", has_points && clip.annotations.contacts.is_none()),
        ("gait", has_points && clip.body.is_humanoid() && clip.annotations.gait.is_none()),
    ];
    for op in OPS.iter().filter(|op| lacks.contains(&(op.name, true))) {
        let (stage, _) = (op.build)(json!({})).expect("every option has a default");
        clip = stage.apply(clip, &Limits::default())?.remove(0);
    }
    Ok(clip)
}
