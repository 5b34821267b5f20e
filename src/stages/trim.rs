//! `trim`: less at the start and the end.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{BadOption, Effect, Stage};
use crate::augment::{idle_frames, t_pose_frames};
use crate::base::{Code, Error, Result};
use crate::motion::{Clip, Limits};

/// Frames. A time this near a frame is that frame, as when it was written with few decimals.
const ON_FRAME: f64 = 0.01;

/// Cuts frames off the start and the end.
#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Trim {
    /// Drop the frames before this time, counted from the clip's first frame.
    start_s: f64,
    /// Drop the frames from this time on. A negative time counts from the end.
    end_s: Option<f64>,
    /// After that, drop a T-pose at either end.
    t_pose: bool,
    /// After that, drop idle standing at either end.
    idle: bool,
}

impl Default for Trim {
    fn default() -> Self {
        Self { start_s: 0.0, end_s: None, t_pose: true, idle: false }
    }
}

impl Stage for Trim {
    fn check(&self) -> Result<(), BadOption> {
        let start_s = self.start_s;
        BadOption::unless_from_zero("start_s", start_s)?;
        match self.end_s {
            Some(end_s) if !end_s.is_finite() || (0.0..=start_s).contains(&end_s) => {
                let problem = format!(
                    "must be after `start_s` ({start_s}), or negative to count from the end, \
                     not {end_s}"
                );
                Err(BadOption { key: "end_s", problem })
            }
            _ => Ok(()),
        }
    }

    fn suits_robots(&self) -> bool {
        true
    }

    fn effect(&self) -> Effect {
        Effect::default()
    }

    fn apply(&self, mut clip: Clip, _: &Limits) -> Result<Vec<Clip>> {
        let mut kept = self.times(&clip)?;
        if self.t_pose {
            let ends =
                [t_pose_frames(&clip, kept.clone()), t_pose_frames(&clip, kept.clone().rev())];
            kept = cut(&mut clip, kept, ends, (Code::TrimTPose, "a T-pose"))?;
        }
        if self.idle {
            let ends = [idle_frames(&clip, kept.clone()), idle_frames(&clip, kept.clone().rev())];
            kept = cut(&mut clip, kept, ends, (Code::TrimIdle, "idling"))?;
        }
        Ok(vec![if kept.len() == clip.frames() { clip } else { clip.slice(kept) }])
    }
}

impl Trim {
    /// The frames from `start_s` up to, but without, `end_s`.
    fn times(&self, clip: &Clip) -> Result<Range<usize>> {
        let frames = clip.frames();
        let before = |seconds: f64| ((seconds * clip.fps() - ON_FRAME).ceil() as usize).min(frames);
        let end = match self.end_s {
            Some(end_s) if end_s < 0.0 => frames - before(-end_s),
            Some(end_s) => before(end_s),
            None => frames,
        };
        Some(before(self.start_s)..end).filter(|kept| !kept.is_empty()).ok_or_else(|| {
            let seconds = frames as f64 / clip.fps();
            let message = format!("none of its {seconds:.3} s lies between `start_s` and `end_s`");
            Error::new(Code::FilterTooShort, message)
        })
    }
}

/// Takes `lead` and `tail` frames off `kept`, with a note.
fn cut(
    clip: &mut Clip,
    kept: Range<usize>,
    [lead, tail]: [usize; 2],
    (code, what): (Code, &str),
) -> Result<Range<usize>> {
    if lead + tail >= kept.len() {
        return Err(Error::new(Code::FilterNoMotion, format!("it holds nothing but {what}")));
    }
    if lead + tail > 0 {
        clip.note(
            code,
            format!("cut {lead} frame(s) of {what} at the start and {tail} at the end"),
        );
    }
    Ok(kept.start + lead..kept.end - tail)
}
