//! The foot contacts of other code bases: a joint is down when its step to the next frame is short.

use std::ops::Range;

use crate::base::{Code, Error, Result};
use crate::motion::{Clip, Contacts, Role, Side};

/// Frames a second. Enough for a rounded frame time, and too little to let 29.97 pass for 30.
const RATE_TOLERANCE: f64 = 0.01;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Preset {
    name: &'static str,
    /// The threshold is on the distance between frames, so it is valid only at this rate.
    fps: f64,
    /// Square metres.
    squared_step: f32,
}

impl Preset {
    pub(crate) const LAFAN1: Self = Self { name: "LAFAN1", fps: 30.0, squared_step: 0.02e-4 };
    pub(crate) const HUMANML3D: Self = Self { name: "HumanML3D", fps: 20.0, squared_step: 0.002 };

    /// A frame is judged by the step that leaves it, and the last of `frames` by the step before.
    pub(crate) fn flags(
        self,
        clip: &Clip,
        joint: usize,
        frames: Range<usize>,
    ) -> impl Iterator<Item = bool> {
        let last_step = frames.end.saturating_sub(2).max(frames.start);
        frames.map(move |frame| {
            let from = frame.min(last_step);
            let [now, next] = [from, (from + 1).min(clip.frames() - 1)]
                .map(|frame| clip.positions_at(frame)[joint]);
            (next - now).norm_squared() < self.squared_step
        })
    }

    /// Replaces the heels' and toes' columns, both touching and planted.
    pub(crate) fn overwrite(self, clip: &Clip, contacts: &mut Contacts) -> Result<()> {
        self.check_rate(clip.fps())?;
        for side in Side::BOTH {
            for (index, part) in ["heel", "toe"].into_iter().enumerate() {
                let name = format!("{}_{part}", side.name());
                let column = clip.body.contact_points.iter().position(|point| point.name == name);
                let (column, foot) = column.zip(foot(clip, side)).ok_or_else(|| self.no_feet())?;
                let flags: Vec<bool> = self.flags(clip, foot[index], 0..clip.frames()).collect();
                contacts.touching.set_column(column, &flags);
                contacts.planted.set_column(column, &flags);
            }
        }
        Ok(())
    }

    fn check_rate(self, found: f64) -> Result<()> {
        let Self { name, fps, .. } = self;
        if (found - fps).abs() <= RATE_TOLERANCE {
            return Ok(());
        }
        let message = format!(
            "{name}'s contact rule is for {fps} fps, but the clip has {found:.2}; \
             put a `resample` stage with `fps = {fps}` before `contacts`"
        );
        Err(Error::new(Code::ContactsWrongRate, message))
    }

    fn no_feet(self) -> Error {
        let message = format!(
            "{}'s contact rule needs a humanoid's heels and toes as contact points; give `roles` \
             and no `contact_points` in an [[input.rule]], or use `method = \"detect\"`",
            self.name
        );
        Error::new(Code::ContactsNoFeet, message)
    }
}

/// The ankle and the toe, or the ankle twice.
pub(crate) fn foot(clip: &Clip, side: Side) -> Option<[usize; 2]> {
    let ankle = clip.body.joint(Role::Ankle(side))?;
    Some([ankle, clip.body.joint(Role::Toe(side)).unwrap_or(ankle)])
}
