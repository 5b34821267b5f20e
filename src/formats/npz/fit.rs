//! Poses whose forward kinematics give a file's own positions, even where its skeleton does not.

use super::reading::{Convention, Rotations, Tracks};
use crate::base::{Code, Note};
use crate::math::{Vec3, stats};
use crate::motion::{Poses, Skeleton};

/// The share of the body's reach by which a joint may stray and still count as rigid: 0.1 mm on
/// a person.
pub(super) const RIGID: f32 = 1e-4;
/// Roundings that meet in one bone: those of both ends on three axes, and of the rotations above.
pub(super) const ROUNDINGS: f32 = 3.0;
/// A skeleton whose size is off by a smaller share is in the right unit.
const SAME_SIZE: f32 = 0.01;

/// What is known of how a file was stored.
pub(super) struct Storage<'a> {
    pub(super) reading: Convention,
    /// The relative rounding of its numbers.
    pub(super) precision: f32,
    /// Joints that it says leave their offsets.
    pub(super) translated_joints: &'a [usize],
}

/// Where the positions disagree with `skeleton`, they win: a bone of another constant shape gets
/// a new offset, and one that changes gets translations. The root's offset plays no part.
pub(super) fn poses(
    skeleton: &mut Skeleton,
    tracks: &Tracks,
    storage: &Storage,
    notes: &mut Vec<Note>,
) -> Poses {
    let mut poses = with_every_translation(skeleton, tracks, storage.reading);
    let bones: Vec<(usize, Bone)> = (1..skeleton.len())
        .filter(|joint| !storage.translated_joints.contains(joint))
        .filter_map(|joint| Some((joint, Bone::measure(&poses, joint)?)))
        .collect();
    notes.extend(match_size(skeleton, &bones));

    let extent = tracks.positions.iter().map(Vec3::amax).filter(|size| size.is_finite());
    let reach = reach(skeleton);
    let tolerance = RIGID * reach + ROUNDINGS * storage.precision * extent.fold(reach, f32::max);
    let (mut sliding, mut reshaped) = (Vec::new(), Vec::new());
    for (joint, bone) in &bones {
        let miss = (bone.mean - skeleton[*joint].offset).norm();
        if bone.spread > tolerance {
            sliding.push((*joint, bone.spread));
        } else if miss > tolerance {
            reshaped.push((*joint, miss));
            skeleton.rest_pose_mut()[*joint].offset = bone.mean;
        }
    }
    notes.extend(worst(skeleton, &reshaped).map(|worst| {
        let message =
            format!("took offsets from `positions`, which differ from the skeleton {worst}");
        Note::new(Code::NpzOffsetsFromPositions, message)
    }));
    notes.extend(worst(skeleton, &sliding).map(|worst| {
        let message = format!("kept `positions` as translations, since bones change shape {worst}");
        Note::new(Code::NpzTranslationsFromPositions, message)
    }));

    let moves = |joint: &usize| {
        *joint == 0
            || storage.translated_joints.contains(joint)
            || sliding.iter().any(|(it, _)| it == joint)
    };
    poses.set_translated_joints(skeleton, (0..skeleton.len()).filter(moves).collect());
    notes.extend(lost_positions(tracks, &poses));
    poses
}

/// Gives each joint but the root its mean place, for a file that has no skeleton to compare with.
pub(super) fn measure_offsets(skeleton: &mut Skeleton, tracks: &Tracks, reading: Convention) {
    let poses = with_every_translation(skeleton, tracks, reading);
    for (index, joint) in skeleton.rest_pose_mut().iter_mut().enumerate().skip(1) {
        joint.offset = Bone::measure(&poses, index).map_or(joint.offset, |bone| bone.mean);
    }
}

fn with_every_translation(skeleton: &Skeleton, tracks: &Tracks, reading: Convention) -> Poses {
    let (joints, size) = (skeleton.len(), tracks.positions.len());
    let (mut rotations, mut translations) = (Vec::with_capacity(size), Vec::with_capacity(size));
    let mut pose = Rotations::default();
    for (stored, at) in tracks.quaternions.chunks(joints).zip(tracks.positions.chunks(joints)) {
        reading.apply(skeleton, stored, &mut pose);
        rotations.extend_from_slice(&pose.local);
        translations.extend(skeleton.iter().zip(at).map(|(joint, &position)| match joint.parent {
            Some(parent) => pose.world[parent].inverse() * (position - at[parent]),
            None => position,
        }));
    }
    Poses::new(joints, rotations, (0..joints).collect(), translations)
}

/// Where the positions put a joint in its parent's space.
struct Bone {
    mean: Vec3,
    /// The furthest that it gets from the mean.
    spread: f32,
}

impl Bone {
    /// `None` if every frame is a gap.
    fn measure(poses: &Poses, joint: usize) -> Option<Self> {
        let track = poses.translations.iter().skip(joint).step_by(poses.joints());
        let known = track.filter(|place| place.norm_squared().is_finite());
        let sum: nalgebra::Vector3<f64> = known.clone().map(|place| place.cast()).sum();
        let mean: Vec3 = (sum / known.clone().count() as f64).cast();
        let spread = known.map(|place| (place - mean).norm_squared()).reduce(f32::max)?.sqrt();
        Some(Self { mean, spread })
    }
}

/// Scales a skeleton that is in another unit than the positions, End Sites and all.
fn match_size(skeleton: &mut Skeleton, bones: &[(usize, Bone)]) -> Option<Note> {
    let ratios =
        bones.iter().map(|(joint, bone)| bone.mean.norm() / skeleton[*joint].offset.norm());
    let scale = stats::median(&mut ratios.filter(|ratio| ratio.is_normal()).collect::<Vec<_>>())?;
    let lengths =
        skeleton.iter().flat_map(|joint| joint.end_site.into_iter().chain([joint.offset]));
    let stays_finite = lengths.into_iter().all(|length| (length.amax() * scale).is_finite());
    if (scale - 1.0).abs() < SAME_SIZE || !stays_finite {
        return None;
    }
    for joint in skeleton.rest_pose_mut() {
        joint.offset *= scale;
        joint.end_site = joint.end_site.map(|site| site * scale);
    }
    let message = format!("scaled the skeleton by {scale:.4} to the size of `positions`");
    Some(Note::new(Code::NpzSkeletonScaled, message))
}

/// The length of the longest chain of bones.
fn reach(skeleton: &Skeleton) -> f32 {
    let mut lengths: Vec<f32> = Vec::with_capacity(skeleton.len());
    for joint in skeleton.iter() {
        lengths.push(joint.parent.map_or(0.0, |parent| lengths[parent] + joint.offset.norm()));
    }
    lengths.into_iter().fold(0.0, f32::max)
}

/// The end of a sentence about some joints and their distances.
fn worst(skeleton: &Skeleton, joints: &[(usize, f32)]) -> Option<String> {
    let &(joint, distance) = joints.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
    let (count, name) = (joints.len(), &skeleton[joint].name);
    Some(format!("at {count} joint(s), most at {name:?} by {distance:.4} of the file's units"))
}

/// Notes rigid joints' missing positions. A translated joint's are gaps, which `rig` reports.
fn lost_positions(tracks: &Tracks, poses: &Poses) -> Option<Note> {
    let lost = tracks.positions.iter().enumerate().filter(|(index, position)| {
        !position.sum().is_finite() && poses.slot(index % poses.joints()).is_none()
    });
    let count = lost.count();
    (count > 0).then(|| {
        let message = format!("{count} position(s) are not finite; took them from the rotations");
        Note::new(Code::NpzPositionsFromRotations, message)
    })
}
