//! Named joints: world positions with quaternions or matrices, under any of the usual keys.

use super::archive::{Archive, Array};
use super::fit::{self, Storage};
use super::keys::{self, PARENTS, POSITIONS, RATES, ROTATIONS, by_joint};
use super::reading::{self, Convention, Tracks};
use super::{Layout, tree};
use crate::base::{Code, Error, Note, Result};
use crate::formats::Context;
use crate::math::{from_matrix, to_wxyz};
use crate::motion::{QuaternionOrder, RawClip, RotationSpace};

pub(super) const LAYOUT: Layout = Layout {
    summary: "named joints (`positions`, `quaternions`, `joint_names`, `parents`, `fps`)",
    claims,
    read: |archive, context| Ok(vec![read(archive, context)?]),
};

/// A file with both keys of a Sequence is claimed only if it also has a key that a Sequence lacks.
fn claims(archive: &Archive) -> bool {
    match (keys::first(archive, POSITIONS), keys::first(archive, ROTATIONS)) {
        (Some("positions"), Some("rotations")) => {
            let has = |keys| keys::first(archive, keys).is_some();
            archive.array("rotations").is_ok_and(|array| array.shape().len() > 3)
                || (!archive.has("metadata") && (has(PARENTS) || has(RATES)))
        }
        (positions, rotations) => positions.and(rotations).is_some(),
    }
}

fn read(archive: &Archive, context: &Context) -> Result<RawClip> {
    let (overrides, mut notes) = (context.overrides, Vec::new());
    let positions = keys::required(archive, POSITIONS)?;
    let rotations = keys::required(archive, ROTATIONS)?;
    let (frames, joints) = keys::size(&positions, context)?;
    let are_matrices = holds_matrices(&rotations, &positions)?;
    let fps = keys::rate(archive, frames, overrides, &mut notes)?
        .ok_or_else(|| keys::no_rate("this npz states no frame rate"))?;

    let listed = keys::skeleton(archive, joints, context, &mut notes)?;
    let columns = listed.as_ref().map_or_else(|| (0..joints).collect(), |it| it.columns.clone());
    let quaternions = if are_matrices {
        let convert = |matrix| from_matrix(matrix).map_or([f32::NAN; 4], |it| to_wxyz(&it));
        by_joint::<9, [f32; 9]>(&rotations, &columns)?.into_iter().map(convert).collect()
    } else {
        by_joint(&rotations, &columns)?
    };
    let tracks = Tracks { positions: by_joint(&positions, &columns)?, quaternions };

    let order = if are_matrices { Some(QuaternionOrder::Wxyz) } else { overrides.quaternion_order };
    let candidates = Convention::all(order, overrides.rotation_space);
    let claimed = Convention::all(None, space_in(rotations.key()));
    let precision = positions.precision().max(rotations.precision());
    let (mut skeleton, reading) = match listed {
        Some(listed) => {
            let reading = reading::choose(&listed.skeleton, &tracks, &candidates, &claimed)?;
            (listed.skeleton, reading)
        }
        None => {
            let names = keys::names(archive, joints, &mut notes)?;
            tree::find(names, &tracks, &candidates, precision, context.limits, &mut notes)?
        }
    };
    if candidates.len() > 1 {
        let space = format!("{:?}", reading.space).to_lowercase();
        let found = if are_matrices { format!("{space} matrices") } else { reading.to_string() };
        let message =
            format!("read `{}` as {found}, to fit `{}`", rotations.key(), positions.key());
        notes.push(Note::new(Code::NpzRotationReading, message));
    }
    if reading::lacks_offsets(&skeleton) {
        fit::measure_offsets(&mut skeleton, &tracks, reading);
    }
    let storage = Storage { reading, precision, translated_joints: &[] };
    let poses = fit::poses(&mut skeleton, &tracks, &storage, &mut notes);
    Ok(RawClip { notes, ..RawClip::new(skeleton, poses, fps) })
}

/// Matrices or quaternions: any other shape is an error.
fn holds_matrices(rotations: &Array, positions: &Array) -> Result<bool> {
    let leading = &positions.shape()[..positions.shape().len() - 1];
    match rotations.shape().strip_prefix(leading) {
        Some([3, 3]) => Ok(true),
        Some([4]) => Ok(false),
        _ => {
            let (found, given) = (rotations.description(), positions.description());
            let message =
                format!("{found}, but {given}; it must differ only by ending in 4 or 3, 3");
            Err(Error::new(Code::NpzShape, message))
        }
    }
}

/// What a key says of its rotations.
fn space_in(key: &str) -> Option<RotationSpace> {
    key.split('_').find_map(|word| match word {
        "global" | "world" | "w" => Some(RotationSpace::World),
        "local" => Some(RotationSpace::Local),
        _ => None,
    })
}
