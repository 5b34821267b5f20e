//! The layouts of text-to-motion models: one clip as an npy, or a dataset as their folder.

mod folder;
mod names;
mod texts;

use std::borrow::Cow;
use std::sync::LazyLock;

pub(super) use folder::stage_folder;

use crate::base::{Code, Error, Result};
use crate::formats::Written;
use crate::formats::npz::archive::npy;
use crate::formats::npz::vectors::{Layout, SmplMotion};
use crate::motion::{Clip, Limits};
use crate::repair::{anti_alias, leading_t_pose};
use crate::retarget::{Rig, retarget};
use crate::rig::{builtin, smpl};

static RIG: LazyLock<Rig> =
    LazyLock::new(|| Rig::new(builtin("humanml3d").expect("it is built in")));

/// Any person's clip on SMPL's joints, at the layout's rate. One that is so already is left as it is.
fn as_smpl(clip: &Clip, layout: Layout) -> Result<SmplMotion> {
    let mut clip = Cow::Borrowed(clip);
    // The 263 values keep the directions of the trunk's bones, which models know only as SMPL's.
    let fits = |joints: Vec<usize>| {
        let first = Vec::from_iter(joints.iter().map(|&joint| clip.positions_at(0)[joint]));
        layout == Layout::Motion272 || smpl::has_real_trunk(&first)
    };
    if !smpl::find_body(clip.skeleton()).is_some_and(fits) {
        let first = leading_t_pose(&clip);
        let moved = retarget(&clip, &RIG, &Default::default(), &Default::default())?.clip;
        clip = Cow::Owned(moved.slice(first..moved.frames()));
    }
    if clip.fps() != layout.fps() {
        anti_alias(clip.to_mut(), layout.fps());
        clip.to_mut().resample(layout.fps(), &Limits::default())?;
    }
    if layout == Layout::Humanml3d && clip.frames() < 2 {
        return Err(Error::new(
            Code::OutputFormatRefused,
            "a row of HumanML3D needs two frames at 20 fps",
        ));
    }
    Ok(SmplMotion::of(&clip).expect("the rig has SMPL's joints"))
}

fn as_npy(rows: &[f32], layout: Layout) -> Result<Vec<u8>> {
    npy(&[rows.len() / layout.width(), layout.width()], rows)
}

pub(super) fn write(clip: &Clip, layout: Layout) -> Result<Written> {
    let bytes = as_npy(&layout.encode(&as_smpl(clip, layout)?), layout)?;
    Ok(Written { bytes, side_files: Vec::new(), notes: Vec::new() })
}
