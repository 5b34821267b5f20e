//! The reader, on small files of our own and on real ones.

mod channels;
mod damage;
pub(super) mod real_files;
mod spellings;

use crate::base::Result;
use crate::formats::{Context, NoSideFiles};
use crate::math::Vec3;
use crate::motion::{Limits, Overrides, RawClip, world_positions};

/// Three joints in a chain, 2 and 3 units apart. The frames are on lines 25 to 28.
pub(super) const ARM: &str = "\
HIERARCHY
ROOT base
{
  OFFSET 0 0 0
  CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
  JOINT elbow
  {
    OFFSET 2.0 0 0
    CHANNELS 3 Xrotation Yrotation Zrotation
    JOINT hand
    {
      OFFSET 3.0 0 0
      CHANNELS 0
      End Site
      {
        OFFSET 0.5 0 0
      }
    }
  }
}

MOTION
Frames: 4
Frame Time: 0.033333
0.5 1 0 0 0 0 0 0 0
0.5 2 0 90.0 0 0 0 0 0
0.5 3 0 0 0 0 90.0 0 90.0
0.5 4 0 0 90.0 90.0 0 0 -90.0
";

/// Where the hand of [`ARM`] is, worked out without a program.
const HAND: [[f32; 3]; 4] = [[5.5, 1.0, 0.0], [0.5, 7.0, 0.0], [2.5, 3.0, 3.0], [0.5, 6.0, -3.0]];

fn read_with(
    bytes: impl AsRef<[u8]>,
    overrides: &Overrides,
    limits: &Limits,
) -> Result<Vec<RawClip>> {
    super::read(bytes.as_ref(), &Context { overrides, limits, side_files: &NoSideFiles })
}

fn read(bytes: impl AsRef<[u8]>) -> Result<Vec<RawClip>> {
    read_with(bytes, &Overrides::default(), &Limits::default())
}

#[track_caller]
pub(super) fn clip(bytes: impl AsRef<[u8]>) -> RawClip {
    let [clip] = read(bytes).unwrap().try_into().unwrap();
    clip
}

/// The error's code and line.
#[track_caller]
fn refusal(bytes: impl AsRef<[u8]>) -> String {
    let error = read(bytes).unwrap_err();
    format!("{} {}", error.code(), error.line().unwrap_or(0))
}

pub(super) fn codes(notes: &[crate::Note]) -> Vec<&str> {
    notes.iter().map(crate::Note::code).collect()
}

pub(super) fn names(clip: &RawClip) -> Vec<&str> {
    clip.skeleton.iter().map(|joint| joint.name.as_str()).collect()
}

pub(super) fn positions(clip: &RawClip) -> Vec<Vec3> {
    world_positions(&clip.skeleton, &clip.poses)
}

/// Checks the last joint's world position in every frame.
#[track_caller]
fn assert_tip(clip: &RawClip, want: &[[f32; 3]]) {
    let got: Vec<Vec3> =
        positions(clip).chunks(clip.skeleton.len()).map(|f| f[f.len() - 1]).collect();
    assert_eq!(got.len(), want.len());
    assert!(got.iter().zip(want).all(|(a, &b)| (a - Vec3::from(b)).norm() < 1e-5), "{got:?}");
}

/// The text of [`ARM`] before its frames, and the frames.
fn head_and_rows() -> (&'static str, &'static str) {
    ARM.split_at(ARM.find("0.5 1").unwrap())
}

/// A file with one chain of joints, each given as its OFFSET and its channels in short (`Xp Zr`).
pub(super) fn chain(joints: &[(&str, &str)], rows: &[&str]) -> String {
    let mut text = "HIERARCHY\n".to_owned();
    for (index, (offset, channels)) in joints.iter().enumerate() {
        let keyword = if index == 0 { "ROOT" } else { "JOINT" };
        let count = channels.split_whitespace().count();
        let channels =
            channels.replace('s', "scale").replace('r', "rotation").replace('p', "position");
        text += &format!("{keyword} j{index} {{\nOFFSET {offset}\nCHANNELS {count} {channels}\n");
    }
    let (braces, frames) = ("}\n".repeat(joints.len()), rows.len());
    format!("{text}{braces}MOTION\nFrames: {frames}\nFrame Time: 0.04\n{}\n", rows.join("\n"))
}
