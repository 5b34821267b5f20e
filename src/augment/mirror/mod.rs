//! A clip's reflection in the plane x = 0, on the same skeleton.

mod annotations;
mod axes;
mod labels;
mod robot;
mod side_words;
mod twins;

use crate::base::Code;
use crate::math::Vec3;
use crate::math::lanes::{Lanes, Lanes3, LanesQuat, for_blocks};
use crate::motion::{Clip, Poses};
use axes::Flip;
pub(crate) use labels::SideLabels;
use twins::Twins;

/// Leg lengths. A joint's mean distance from its exact reflection above which a note is added.
const NOTED_ERROR: f32 = 0.05;
/// Leg lengths. The mean error over all joints above which the skeleton is too asymmetric to
/// mirror.
const MAX_MEAN_ERROR: f32 = 0.15;

/// The twin, with the id and provenance of `clip`, or why there can be none.
pub(crate) fn mirror(clip: &Clip) -> Result<Clip, String> {
    if let Some((mechanism, angles)) = clip.joint_angles() {
        return robot::mirror(clip, mechanism, angles);
    }
    let twins = twins::find(clip)?;
    let mut image = clip.clone();
    let flips = axes::flips(clip, &twins);
    *image.poses_mut() = reflect(clip, &twins, &flips);
    annotations::swap(&mut image, Some((&twins, &flips)))?;
    check_error(clip, &mut image, &twins)?;
    Ok(image)
}

/// Each joint takes its twin's motion, carried into its own and its parent's axes.
fn reflect(clip: &Clip, twins: &Twins, flips: &[Flip]) -> Poses {
    let (skeleton, poses) = (clip.skeleton(), clip.poses());
    let from_twins_parent =
        |joint: usize| skeleton[joint].parent.map_or(Flip::world(), |p| flips[p]).inverse();

    let mut rotations = poses.rotations.clone();
    let way = |(joint, twin): (usize, usize)| {
        let outer = from_twins_parent(joint);
        let sign = outer.around(&poses.rotations_at(0)[twin], flips[joint]).w.signum();
        (joint, twin, outer, sign)
    };
    let ways = Vec::from_iter(twins.pairs().map(way));
    for_blocks(
        poses.frames(),
        #[inline(always)]
        |block| {
            for &(joint, twin, outer, sign) in &ways {
                let LanesQuat { w, axis } =
                    outer.around_each(poses.rotations_in(block, twin), flips[joint]);
                let carried = LanesQuat { w: w * sign, axis: axis * sign }.normalized();
                block.store(&mut rotations[joint..], skeleton.len(), carried.each());
            }
        },
    );

    // The others are no bones: they place the body, or are controls beside it.
    let is_bone = |joint| skeleton.ancestors(joint).skip(1).any(|above| above == clip.body.hips);
    let is_bone: Vec<bool> = (0..skeleton.len()).map(is_bone).collect();
    let moves = |joint| poses.slot(joint).is_some();
    let translated_joints: Vec<usize> = (0..skeleton.len())
        .filter(|&joint| moves(joint) || twins.of(joint).is_some_and(moves))
        .collect();
    let mut translations = vec![Vec3::zeros(); poses.frames() * translated_joints.len()];
    for (slot, &joint) in translated_joints.iter().enumerate() {
        let (outer, twin) = (from_twins_parent(joint), twins.of(joint));
        for (frame, place) in
            translations[slot..].iter_mut().step_by(translated_joints.len()).enumerate()
        {
            let moved = poses.translation(skeleton, frame, twin.unwrap_or(joint));
            *place = match twin {
                None => moved,
                // A bone keeps its own length, and takes only its twin's stretching.
                Some(twin) if is_bone[joint] => {
                    skeleton[joint].offset + outer.of(moved - skeleton[twin].offset)
                }
                Some(_) => outer.of(moved),
            };
        }
    }
    Poses::new(skeleton.len(), rotations, translated_joints, translations)
}

/// Measures the image against the exact reflection of the positions, then notes or refuses the
/// error.
fn check_error(clip: &Clip, image: &mut Clip, twins: &Twins) -> Result<(), String> {
    let pairs = Vec::from_iter(twins.pairs());
    let mut sums = vec![0.0; pairs.len()];
    for_blocks(
        clip.frames(),
        #[inline(always)]
        |block| {
            let counts = Lanes::from_fn(|lane| f32::from(lane < block.filled()));
            for (sum, &(joint, twin)) in sums.iter_mut().zip(&pairs) {
                let exact =
                    clip.positions_in(block, twin) * Lanes3::splat(Vec3::new(-1.0, 1.0, 1.0));
                *sum +=
                    f64::from(((image.positions_in(block, joint) - exact).norm() * counts).sum());
            }
        },
    );
    let miss = |(&(joint, _), sum): (_, f64)| (joint, (sum / clip.frames() as f64) as f32);
    let misses: Vec<(usize, f32)> = pairs.iter().zip(sums).map(miss).collect();
    let mean = misses.iter().map(|(_, miss)| miss).sum::<f32>() / misses.len() as f32;
    let leg = clip.body.leg_length;
    if !mean.is_finite() || mean > MAX_MEAN_ERROR * leg {
        return Err(format!("its sides differ so much that joints would be {mean:.2} m off"));
    }
    image.measures.insert("mirror.miss_m".to_owned(), mean);

    let name = |joint: usize| &clip.skeleton()[joint].name;
    let worst = misses.into_iter().max_by(|a, b| a.1.total_cmp(&b.1));
    if let Some((joint, miss)) = worst.filter(|&(_, miss)| miss > NOTED_ERROR * leg) {
        let message = format!(
            "the skeleton's sides differ, so {:?} is {miss:.3} m from its true reflection",
            name(joint)
        );
        image.note(Code::MirrorAsymmetric, message);
    }
    let mut lone = (0..clip.skeleton().len()).filter(|&joint| twins.of(joint).is_none());
    if let Some(first) = lone.next() {
        let message = format!(
            "{} joint(s) on one side only kept their own local motion, first {:?}",
            1 + lone.count(),
            name(first)
        );
        image.note(Code::MirrorLoneJoints, message);
    }
    Ok(())
}

fn across_x(v: Vec3) -> Vec3 {
    Vec3::new(0.0 - v.x, v.y, v.z)
}
