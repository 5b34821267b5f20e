//! Choosing the clips to show, and the frames and surroundings of each.

use std::path::Path;
use std::sync::Arc;

use serde_json::json;

use super::ViewOptions;
use super::sample::{MOST_CLIPS, Sample, spread};
use crate::base::{Code, Error, Monitor, Note, Result, counted};
use crate::dataset::read_consistently;
use crate::math::Vec3;
use crate::motion::{Clip, Limits, Overrides};
use crate::report::{Excerpt, SERVE, Strip, ViewPage};
use crate::scene::{Scene, Scenery, Sketch};
use crate::source::{Spec, StageFiles};
use crate::stages::OPS;

/// Clips that play side by side, or rows of a strip. With more, each is too small to see.
const MOST_IN_STEP: usize = 9;
/// Metres of scene to keep around the hips. The viewer fades out whatever is further away.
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
        specs: &[Spec],
        mut options: ViewOptions,
        overrides: &Overrides,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let limits = Limits::default();
        options.scene.load(&StageFiles::new(Path::new(""), &limits)).map_err(|bad| bad.fault)?;
        let paths = Vec::from_iter(specs.iter().map(Spec::name));
        let read = || Sample::read(specs, &options, overrides, monitor);
        let Sample { clips, wanted: found, has_several, unread, .. } =
            read_consistently(&paths, |_| true, read)?;
        let prepared = |(clip, scenery)| excerpt(with_contacts(clip)?, scenery, &options);
        let excerpts: Vec<_> = clips.into_iter().map(prepared).collect::<Result<_>>()?;
        if let Some(first) = unread.first().filter(|_| excerpts.is_empty()) {
            let message = format!("no clip is left to show; {}", first.message());
            return Err(Error::new(Code::ViewNoClips, message));
        }
        if excerpts.is_empty() {
            let message = "no clip is left to show; check that the start is before the clips end";
            return Err(Error::new(Code::ViewNoClips, message));
        }
        let in_step = options.overlay || (!has_several && found <= MOST_IN_STEP);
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

    /// `bytes` is the most that the motion may take in it.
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
            let message =
                format!("kept {kept} of {found}; pick others by a glob for their ids, or {SERVE}");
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
pub(crate) fn with_contacts(mut clip: Clip) -> Result<Clip> {
    let has_points = !clip.body.contact_points.is_empty();
    let lacks = [
        ("contacts", has_points && clip.annotations.contacts.is_none()),
        ("gait", has_points && clip.body.is_humanoid() && clip.annotations.gait.is_none()),
    ];
    for (op, _) in lacks.into_iter().filter(|&(_, is_lacking)| is_lacking) {
        clip = with_defaults(clip, op)?;
    }
    Ok(clip)
}

/// Runs a stage that gives one clip and has a default for every option.
pub(crate) fn with_defaults(clip: Clip, op: &str) -> Result<Clip> {
    let op = OPS.iter().find(|known| known.name == op).expect("the stage exists");
    let (stage, _) = (op.build)(json!({})).expect("every option has a default");
    Ok(crate::stages::working::apply(&*stage, clip, &Limits::default())?.remove(0))
}
