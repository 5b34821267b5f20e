//! An npy of feature vectors as clips. Its width tells the layout.

use std::path::Path;

use super::{Layout, humanml3d, kit, motion272};
use crate::base::{Code, Error, Result};
use crate::formats::Context;
use crate::formats::npz::archive::Array;
use crate::formats::npz::positions::{fitted, fitted_note};
use crate::math::Vec3;
use crate::math::stats::mean;
use crate::motion::{RawClip, Skeleton, Unit, Up};
use crate::rig::smpl;

const HUMANML3D: usize = 263;
const KIT: usize = 251;
const MOTION272: usize = 272;
/// How far the halves of 6D rotations may be from unit length on average. A model's are nearer, and
/// normalised ones are twice as far.
const NOT_UNIT: f32 = 0.22;

/// `None` for an array of another shape.
pub(in crate::formats::npz) fn read(
    array: &Array,
    context: &Context,
) -> Result<Option<Vec<RawClip>>> {
    let is_width = |size: usize| [HUMANML3D, KIT, MOTION272].contains(&size);
    let (count, frames, width, is_time_last) = match *array.shape() {
        [width] if is_width(width) => {
            let message = format!(
                "{}, as the mean or deviation of feature vectors; name it with `mean` or `std`",
                array.description()
            );
            return Err(Error::new(Code::NpzNotMotion, message));
        }
        [frames, width] if is_width(width) => (1, frames, width, false),
        [count, frames, width] if is_width(width) => (count, frames, width, false),
        [count, width, 1, frames] if is_width(width) => (count, frames, width, true),
        _ => return Ok(None),
    };
    context.limits.check_clip(smpl::BODY, count.saturating_mul(frames) as u64)?;
    let mut values = array.numbers::<f32>()?;
    if is_time_last {
        values.swap_axes(1, 3);
    }
    let mut values = Vec::from_iter(values.iter().copied());
    if let Some(at) = values.iter().position(|value| !value.is_finite()) {
        let message = format!(
            "row {} is not finite, and every later frame depends on it",
            at / width % frames
        );
        return Err(Error::new(Code::NpzBadVectors, message));
    }
    let mut clips = Vec::new();
    for sample in values.chunks_exact_mut((frames * width).max(1)) {
        let last =
            sample.chunks_exact(width).rposition(|row| row.iter().any(|&value| value != 0.0));
        clips.push(&mut sample[..width * last.map_or(frames, |last| last + 1)]);
    }
    denormalise(&mut clips, width, context)?;
    let clips = clips.iter().map(|rows| clip(rows, width, context));
    numbered(clips.collect::<Result<_>>()?, array).map(Some)
}

fn denormalise(samples: &mut [&mut [f32]], width: usize, context: &Context) -> Result<()> {
    let row = |path: &Path| {
        let file = context.side_files.named(path)?;
        let own =
            Array::alone(&file.bytes, context.limits).and_then(|array| array.numbers::<f32>());
        let own = Vec::from_iter(own.map_err(|error| error.in_file(&file.name))?);
        let misfit = || {
            Error::new(
                Code::NpzBadVectors,
                format!("{} must hold {width} finite numbers", file.name),
            )
        };
        Some(own)
            .filter(|own| own.len() == width && own.iter().all(|value| value.is_finite()))
            .ok_or_else(misfit)
    };
    let was_plain = context.overrides.mean.is_some() && are_plain(samples, width, 0.25 * NOT_UNIT);
    let cause = match (&context.overrides.mean, &context.overrides.std) {
        (Some(mean), Some(std)) => {
            let (mean, std) = (row(mean)?, row(std)?);
            samples
                .iter_mut()
                .flat_map(|own| own.iter_mut())
                .zip(mean.iter().zip(&std).cycle())
                .for_each(|(value, (mean, std))| *value = *value * std + mean);
            "it was not normalised by this `mean` and `std`; leave them out, or give the model's own"
        }
        (None, None) => {
            "these feature vectors look normalised, as their rotations are not of unit length; name the Mean.npy and Std.npy that the model was trained with, by --mean and --std or by `mean` and `std` in an [[input.rule]]"
        }
        _ => return Err(Error::new(Code::NpzBadVectors, "give both `mean` and `std`, or neither")),
    };
    if was_plain || !are_plain(samples, width, NOT_UNIT) {
        return Err(Error::new(Code::NpzNormalised, cause));
    }
    Ok(())
}

/// Whether their rotations are of unit length, within `tolerance` on average.
fn are_plain(samples: &[&mut [f32]], width: usize, tolerance: f32) -> bool {
    let rotations = match width {
        HUMANML3D => 67..193,
        KIT => 64..184,
        _ => motion272::ROTATIONS..width,
    };
    let halves = samples
        .iter()
        .flat_map(|own| own.chunks_exact(width))
        .flat_map(|row| row[rotations.clone()].chunks_exact(3));
    let error = mean(halves.map(|half| (Vec3::from_column_slice(half).norm() - 1.0).abs()));
    error.is_none_or(|error| error <= tolerance)
}

fn clip(rows: &[f32], width: usize, context: &Context) -> Result<RawClip> {
    let skeleton = |joints| Skeleton::new(joints, context.limits, &mut Vec::new());
    let fps = |usual: f64| context.overrides.fps.unwrap_or(usual);
    let (mut joints, mut roles) = (smpl::joints(smpl::BODY), smpl::roles(smpl::BODY));
    smpl::shape_as_real(&mut joints);
    let raw = if width == MOTION272 {
        let poses = motion272::decode(rows, &mut joints);
        RawClip::new(skeleton(joints)?, poses, fps(Layout::Motion272.fps()))
    } else {
        let mut positions =
            humanml3d::decode(rows, width, if width == KIT { kit::JOINTS } else { smpl::BODY });
        if width == KIT {
            kit::scale_to_metres(&mut positions);
            (joints, roles) = kit::body(&positions);
        }
        let fps = fps(if width == KIT { kit::FPS } else { Layout::Humanml3d.fps() });
        RawClip { notes: vec![fitted_note()], ..fitted(skeleton(joints)?, &roles, &positions, fps) }
    };
    Ok(RawClip { unit: Some(Unit::METRE), up: Some(Up::Y), roles, ..raw })
}

/// The clips of a batch, which has at least one.
fn numbered(mut clips: Vec<RawClip>, array: &Array) -> Result<Vec<RawClip>> {
    if clips.is_empty() {
        return Err(Error::new(
            Code::NpzShape,
            format!("{}, so it holds no sample", array.description()),
        ));
    }
    if clips.len() > 1 {
        clips
            .iter_mut()
            .enumerate()
            .for_each(|(index, clip)| clip.animation = Some(index.to_string()));
    }
    Ok(clips)
}
