//! Where a window is centred and which way it is turned.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Options, Window, Windows, bad_option};
use crate::base::{Code, Error, Result};
use crate::dataset::SkeletonEntry;
use crate::dataset::columns::{HIPS_POSITION, POSITIONS, ROTATIONS, TRANSLATIONS};
use crate::features::{Facing, LAFAN1_CONTEXT, Placement, heading_of};
use crate::math::{Quat, Vec3, from_wxyz};
use crate::motion::{Role, Side};
use crate::rig;

/// Windows that are looked at to see which way the hips' Y axis points.
const AXIS_SAMPLES: u64 = 64;

/// A unit axis whose horizontal part is shorter than this on average is over 45° from horizontal.
const MIN_MEAN_HORIZONTAL: f32 = std::f32::consts::FRAC_1_SQRT_2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Align {
    /// At the anchor frame the hips are above the origin and the body faces +Z.
    Body,
    /// The hips' mean is above the origin, and at the anchor frame the body faces +X.
    Lafan1,
}

pub(super) struct Aligner {
    align: Align,
    facing: Facing,
    anchor: usize,
    roles: BTreeMap<Role, usize>,
}

impl Aligner {
    pub(super) fn of(entry: &SkeletonEntry, options: &Options) -> Result<Option<Self>> {
        let (facing, anchor) = match options.align {
            Some(Align::Body) => (Facing::Anatomical, 0),
            Some(Align::Lafan1) => (Facing::RootAxis, LAFAN1_CONTEXT - 1),
            None if options.facing.is_none() && options.anchor.is_none() => return Ok(None),
            None => return Err(bad_option("`facing` and `anchor` need `align`")),
        };
        let (facing, anchor) = (options.facing.unwrap_or(facing), options.anchor.unwrap_or(anchor));
        if anchor >= options.length {
            let length = options.length;
            return Err(bad_option(format!(
                "`anchor` is frame {anchor}, but `length` is {length}"
            )));
        }
        let joint = |name| entry.names.iter().position(|known| known == name);
        let roles: BTreeMap<_, _> =
            entry.roles.iter().filter_map(|(&role, name)| Some((role, joint(name)?))).collect();
        let has = |role| roles.contains_key(&role);
        let lacks = match facing {
            Facing::Auto => {
                return Err(bad_option("`facing` is \"anatomical\", \"root_axis\" or \"none\""));
            }
            Facing::Anatomical => {
                !Side::BOTH.map(Role::Hip).into_iter().all(has) && !Role::animal_limbs().all(has)
            }
            Facing::RootAxis => !has(Role::Hips),
            Facing::None => false,
        };
        if lacks {
            let message =
                "this skeleton has no hips to face by; pass `facing=\"none\"` to centre alone";
            return Err(Error::new(Code::WindowsNoFacing, message));
        }
        Ok(options.align.map(|align| Self { align, facing, anchor, roles }))
    }

    /// A window whose anchor frame gives no heading is not turned, as in the benchmark.
    pub(super) fn place(&self, window: &mut Window) -> Result<Placement> {
        let frames = match self.align {
            Align::Body => self.anchor_in(window),
            Align::Lafan1 => 0..window.length,
        };
        let hips = points(&window.values(HIPS_POSITION, 3, frames)?);
        let forward = match self.facing {
            Facing::Anatomical => {
                let at = self.positions(window)?;
                rig::facing_by(|role| Some(at[*self.roles.get(&role)?]))
            }
            Facing::Auto | Facing::RootAxis => heading_of(self.root_axis(window)?),
            Facing::None => None,
        };
        let to_x = forward.map(|forward| match self.align {
            // Turning the body's left to +X turns its front to +Z.
            Align::Body => Vec3::y().cross(&forward),
            Align::Lafan1 => forward,
        });
        Ok(Placement::aligning(hips.into_iter(), to_x))
    }

    fn root_axis(&self, window: &mut Window) -> Result<Vec3> {
        let local = self.rotations(window)?;
        let hips = self.roles.get(&Role::Hips).copied();
        let ancestors = std::iter::successors(hips, |&joint| parent(window.entry, joint));
        Ok(ancestors.fold(Quat::identity(), |below, joint| local[joint] * below) * Vec3::y())
    }

    fn positions(&self, window: &mut Window) -> Result<Vec<Vec3>> {
        if window.entry.has(POSITIONS) {
            return Ok(points(&self.at_anchor(window, POSITIONS, 3)?));
        }
        let mut at = points(&self.at_anchor(window, TRANSLATIONS, 3)?);
        let mut world = self.rotations(window)?;
        for joint in 0..at.len() {
            if let Some(parent) = parent(window.entry, joint) {
                at[joint] = at[parent] + world[parent] * at[joint];
                world[joint] = world[parent] * world[joint];
            }
        }
        Ok(at)
    }

    fn rotations(&self, window: &mut Window) -> Result<Vec<Quat>> {
        let values = self.at_anchor(window, ROTATIONS, 4)?;
        Ok(values.as_chunks().0.iter().copied().map(from_wxyz).collect())
    }

    fn at_anchor(&self, window: &mut Window, name: &str, each_joint: usize) -> Result<Vec<f32>> {
        window.values(name, window.entry.names.len() * each_joint, self.anchor_in(window))
    }

    /// A whole clip may end before the anchor.
    fn anchor_in(&self, window: &Window) -> std::ops::Range<usize> {
        let end = window.length.min(self.anchor + 1);
        end.saturating_sub(1)..end
    }
}

impl Windows {
    /// LAFAN1's rule gives noise on the many skeletons whose hips have Y along the spine.
    pub(super) fn check_root_axis(&self) -> Result<()> {
        let Some(aligner) = &self.aligner else { return Ok(()) };
        let mut sum = 0.0;
        for sample in 0..AXIS_SAMPLES {
            let index = self.selection.count.saturating_mul(sample) / AXIS_SAMPLES;
            sum += aligner.root_axis(&mut self.open(index)?)?.xz().norm();
        }
        if sum / AXIS_SAMPLES as f32 >= MIN_MEAN_HORIZONTAL {
            return Ok(());
        }
        let message = "the hips' Y axis is upright, not forward as in LAFAN1; pass \
                       `facing=\"anatomical\"` as the benchmark would, or insist on \"root_axis\"";
        Err(Error::new(Code::WindowsNoFacing, message))
    }
}

fn parent(entry: &SkeletonEntry, joint: usize) -> Option<usize> {
    usize::try_from(*entry.parents.get(joint)?).ok().filter(|&parent| parent < joint)
}

fn points(values: &[f32]) -> Vec<Vec3> {
    values.as_chunks::<3>().0.iter().copied().map(Vec3::from).collect()
}
