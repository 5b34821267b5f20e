//! A rig's roles, unit, up axis and calibration, by which raw clips become checked ones.

pub(crate) mod axes;
mod body;
mod builtin;
mod calibration;
mod chains;
mod ends;
mod fingers;
mod humanoid;
mod jointed;
mod limb;
mod names;
mod normalise;
mod profile;
mod quadruped;
mod repair;
mod rest_pose;
mod roles;
mod sides;
pub(crate) mod smpl;
mod survey;
mod trunk;
mod unit;
mod up;

#[cfg(test)]
pub(crate) mod tests;

pub(crate) use crate::motion::{Calibration, Reference};
#[cfg(any(test, feature = "fuzz", feature = "python"))]
pub(crate) use body::facing_by;
pub(crate) use body::{body, facing};
pub(crate) use builtin::{BUILTIN, builtin};
pub(crate) use calibration::{Anatomy, Pose};
pub(crate) use jointed::{Jointing, jointed_for, jointed_like, put_back, unjointed};
pub(crate) use names::{names_a_neighbour, side_of_name};
pub(crate) use profile::{Conformed, Evidence, Frameless, Profiler, Profiles, ProfilesUsed};
pub(crate) use quadruped::{Legs, Stance, StanceSource};
pub(crate) use repair::{MAX_GAP, STORED_ROUNDING, revalidate};
pub(crate) use roles::{align_sides, mirrored, overrides_limb};

use crate::base::Result;
use crate::motion::{Clip, Overrides, RawClip};

/// Checks a reader's motion and brings it to the conventions of [`Clip`], as a run of one clip.
pub(crate) fn conform(raw: RawClip, overrides: &Overrides) -> Result<Clip> {
    conform_alone(raw, overrides, Frameless::Refused)
}

/// As [`conform`], but a file without frames gets its rest pose as one, standing on the floor.
pub(crate) fn conform_rig(raw: RawClip, overrides: &Overrides) -> Result<Clip> {
    conform_alone(raw, overrides, Frameless::AtRest)
}

fn conform_alone(raw: RawClip, overrides: &Overrides, frameless: Frameless) -> Result<Clip> {
    let raws = vec![(String::new(), raw)];
    Profiler::new(&Profiles::default()).conform(raws, overrides, frameless).clips.swap_remove(0).1
}
