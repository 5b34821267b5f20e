//! The flags that say how GLB animations are keyed.

use clap::Args;

use super::reading::positive;
use crate::formats::gltf::write::{Keying, Masks};

#[derive(Args)]
#[command(next_help_heading = "For .glb and .anim.glb")]
pub(super) struct KeyingFlags {
    /// Keys a second, also of fbx and vrma, or rows of a csv or npz [default: each clip's own rate; 50 for a robot's npz]
    #[arg(long, value_name = "FPS", value_parser = positive)]
    rate: Option<f64>,
    /// Leave out channels that never leave the rest pose
    #[arg(long)]
    drop_static: bool,
    /// Key only these bones in these clips, as in 'wave*=Spine/**,!Head'; may be repeated
    #[arg(long, value_name = "CLIPS=BONES,...", value_parser = mask)]
    mask: Vec<(String, String)>,
    /// Detect contacts, and list each strike and lift-off in the animation's extras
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
