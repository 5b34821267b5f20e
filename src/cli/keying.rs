//! The flags that say how GLB animations are keyed.

use clap::Args;

use super::reading::positive;
use crate::formats::gltf::write::{Keying, Masks};
use crate::jobs::TRAINING_FPS;

#[derive(Args)]
#[command(next_help_heading = "Animation export")]
pub(super) struct KeyingFlags {
    #[arg(long, value_name = "FPS", value_parser = positive, help = format!(
        "The frame rate to write a GLB, FBX, VRMA, csv or npz at \
         [default: each clip's own; {TRAINING_FPS} when retargeting to a robot's npz]"
    ))]
    rate: Option<f64>,
    /// GLB: leave out channels that never leave the rest pose
    #[arg(long)]
    drop_static: bool,
    /// GLB: key only these bones in these clips, as in 'wave*=Spine/**,!Head'; repeatable
    #[arg(long, value_name = "CLIPS=BONES,...", value_parser = mask)]
    mask: Vec<(String, String)>,
    /// GLB: detect contacts, and list each strike and lift-off in the animation's extras
    #[arg(long)]
    events: bool,
}

impl From<KeyingFlags> for Keying {
    fn from(KeyingFlags { rate, drop_static, mask, events }: KeyingFlags) -> Self {
        let mut masks = Masks::default();
        for (clips, bones) in mask {
            masks.0.entry(clips).or_default().extend(bones.split(',').map(str::to_owned));
        }
        Self { rate, drop_static, mask: masks, events }
    }
}

fn mask(text: &str) -> Result<(String, String), &'static str> {
    let (clips, bones) = text.split_once('=').ok_or("expected CLIPS=BONES, as in 'wave*=*Arm'")?;
    Ok((clips.to_owned(), bones.to_owned()))
}
