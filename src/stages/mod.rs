//! One file for each `op` of a recipe: its options, and a call to the layers below.

mod aim;
mod clean;
mod contacts;
mod cut;
mod cycle;
mod features;
mod filter;
mod foot_lock;
mod gait;
mod ground;
mod joints;
mod look_at;
mod mirror;
mod pattern;
mod quality;
mod reach;
mod resample;
pub(crate) mod retarget;
mod root;
pub(crate) mod scene;
mod segment;
mod smooth;
mod speed;
mod stage;
mod stretches;
#[cfg(test)]
mod tests;
mod trim;
pub(crate) mod working;

pub(crate) use clean::Clean;
pub(crate) use filter::LENGTH;
pub(crate) use ground::Ground;
pub(crate) use quality::OP as QUALITY;
pub(crate) use resample::Resample;
pub(crate) use stage::{Annotation, Asked, BadFile, BadOption, Effect, Files, Op, Stage};

/// Every stage. Adding one is a file and a line here.
pub(crate) const OPS: &[Op] = &[
    Op::of::<clean::Clean>("clean"),
    Op::of::<cut::Cut>("cut"),
    Op::of::<smooth::Smooth>("smooth"),
    Op::of::<joints::Joints>("joints"),
    Op::of::<resample::Resample>("resample"),
    Op::of::<retarget::Retarget>(retarget::OP),
    Op::of::<reach::Reach>("reach"),
    Op::of::<look_at::LookAt>("look_at"),
    Op::of::<root::Root>("root"),
    Op::of::<contacts::Contacts>("contacts"),
    Op::of::<foot_lock::FootLock>("foot_lock"),
    Op::of::<ground::Ground>("ground"),
    Op::of::<gait::Gait>("gait"),
    Op::of::<mirror::Mirror>("mirror"),
    Op::of::<segment::Segment>("segment"),
    Op::of::<trim::Trim>("trim"),
    Op::of::<speed::Speed>("speed"),
    Op::of::<cycle::Loop>("loop"),
    Op::of::<quality::Quality>(QUALITY),
    Op::of::<filter::Filter>("filter"),
    Op::of::<features::Features>("features"),
];
