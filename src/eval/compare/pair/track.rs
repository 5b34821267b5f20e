//! The motion to compare, read without repairing a candidate's non-finite frames.

use crate::base::{Code, Result};
use crate::formats::{Context, Format, npz, refuse_impostor};
use crate::math::{Quat, Vec3};
use crate::motion::{Clip, Overrides, Points, RawClip};
use crate::rig;

/// File units. A simulation that gets this far has blown up, a few steps before it overflows.
const BLOWN_UP: f32 = 1e9;
/// A quaternion whose parts are all smaller is no rotation.
const NO_ROTATION: f32 = 1e-6;

#[derive(Clone, Debug)]
pub(crate) enum Track {
    Clip(Clip),
    /// Skeletal motion with a frame that is not finite: the frames before it, if there are any.
    Broken(Option<Clip>),
    Points(Points),
}

/// What becomes of skeletal motion with frames that are not finite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gaps {
    /// For a reference: short gaps are filled with a note, as everywhere else.
    Mend,
    /// For a candidate: it is [`Track::Broken`] at the first.
    Fail,
}

impl Track {
    /// Each track of a file, by its id: `id`, then `#` and a name if the file holds several.
    pub(crate) fn read(
        id: &str,
        format: &Format,
        bytes: &[u8],
        context: &Context,
        gaps: Gaps,
    ) -> Result<Vec<(String, Result<Self>)>> {
        if format.extension == "npz" {
            refuse_impostor(bytes)?;
            if let Some(points) = npz::points(bytes, context.limits, context.overrides)? {
                return Ok(vec![(id.to_owned(), Ok(Self::Points(points)))]);
            }
        }
        let tracks = format.read(bytes, context)?.into_iter().map(|raw| {
            let id = raw.animation.as_ref().map_or(id.to_owned(), |name| format!("{id}#{name}"));
            let gap = match gaps {
                Gaps::Mend => Ok(None),
                Gaps::Fail => first_gap(&raw, bytes, context),
            };
            let track = gap.and_then(|gap| Self::until(gap, raw, &id, context.overrides));
            (id, track)
        });
        Ok(tracks.collect())
    }

    fn until(gap: Option<usize>, mut raw: RawClip, id: &str, rule: &Overrides) -> Result<Self> {
        let conform = |raw| -> Result<Clip> {
            let mut clip = rig::conform(raw, rule)?;
            id.clone_into(&mut clip.id);
            Ok(clip)
        };
        match gap {
            None => conform(raw).map(Self::Clip),
            Some(0) => Ok(Self::Broken(None)),
            Some(frames) => {
                raw.poses = raw.poses.slice(0..frames);
                if let Some(flags) = &mut raw.source_contacts {
                    flags.values.truncate(frames * flags.width);
                }
                Ok(Self::Broken(Some(conform(raw)?)))
            }
        }
    }
}

/// True for a NaN too.
pub(super) fn is_lost(at: &Vec3) -> bool {
    !at.iter().all(|part| part.abs() <= BLOWN_UP)
}

fn first_gap(raw: &RawClip, bytes: &[u8], context: &Context) -> Result<Option<usize>> {
    let is_none =
        |q: &Quat| q.coords.iter().any(|x| !x.is_finite()) || q.coords.amax() <= NO_ROTATION;
    let poses = &raw.poses;
    let in_poses = (0..poses.frames()).find(|&frame| {
        poses.rotations_at(frame).iter().any(is_none)
            || poses.translations_at(frame).iter().any(is_lost)
    });
    let was_repaired = (raw.notes.iter())
        .any(|note| note.is(Code::NpzPositionsFromRotations) || note.is(Code::NpzLostJoints));
    let in_file =
        if was_repaired { npz::first_lost_position(bytes, context.limits)? } else { None };
    // A take that was cut at a gap ends there, or starts after it.
    let in_file =
        in_file.map(|frame| if raw.start_s > 0.0 { 0 } else { frame.min(poses.frames()) });
    Ok(in_poses.into_iter().chain(in_file).min())
}
