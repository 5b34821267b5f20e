//! Mending the root's path, so that the feet that bear the body stop slipping.

use crate::contact::Slip;
use crate::math::Vec3;
use crate::math::filter::LowPass;
use crate::motion::{Clip, Contacts};

/// Cut-off for the slip that is the path's fault. Anything at the rhythm of steps is the feet's.
const STEADY_HZ: f64 = 0.8;
/// L. A root that strays less than this is a dummy, which stays where it is.
const STILL_ROOT: f32 = 1e-3;
/// Seconds. A shorter slip may be a dash or a dodge that was keyed so.
const LEAST_SLIP_S: f32 = 1.5;
/// L that hips sway over a root that stands still.
const PINNED: f32 = 0.25;

/// Of a clip's `slips`, those that are its path's fault, and those of steps in place.
pub(crate) fn mendable(clip: &Clip, mut slips: Vec<Slip>, contacts: &Contacts) -> Vec<Slip> {
    // Feet were found against a steady ground, so that is the travel that root motion adds.
    if contacts.ground_velocity != Vec3::zeros() {
        return vec![Slip::steady(clip.frames(), contacts.ground_velocity)];
    }
    // Legs also swing under hips that stay put when a body hangs, or kicks on the spot.
    let is_pinned = slips.iter().any(|slip| slip.is_in_place) && has_no_travel(clip);
    let is_long = |slip: &Slip| slip.frames.len() >= clip.frames_in(LEAST_SLIP_S);
    slips.retain(|slip| is_long(slip) && (is_pinned || !slip.is_in_place));
    slips
}

/// Whether the hips stay over one spot from first frame to last, as when a root was taken away.
fn has_no_travel(clip: &Clip) -> bool {
    let start = clip.positions_at(0)[clip.body.hips];
    clip.path(clip.body.hips).all(|at| (at - start).xz().norm() < PINNED * clip.body.leg_length)
}

/// Takes the share `weight` of each slip out of the body's travel, and turns no joint. Frame 0 stays
/// where it is. Returns the farthest that the body was moved, in metres.
pub(crate) fn mend_path(clip: &mut Clip, slips: &[Slip], weight: f32) -> f32 {
    if slips.is_empty() || weight == 0.0 {
        return 0.0;
    }
    let mut velocities = vec![Vec3::zeros(); clip.frames()];
    for slip in slips {
        velocities[slip.frames.clone()].copy_from_slice(&slip.velocities);
    }
    if let Some(filter) = LowPass::new(STEADY_HZ, clip.fps()) {
        filter.smooth_vectors(&mut velocities, 1);
    }
    // A game's root bone is there to take the travel that an in-place clip is given.
    let (joint, slot) =
        if slips.iter().any(|slip| slip.is_in_place) { (0, 0) } else { carrier(clip) };
    let (width, seconds) = (clip.poses().translated_joints().len(), f64::from(weight) / clip.fps());
    let (mut shift, mut farthest) = (nalgebra::Vector3::<f64>::zeros(), 0.0_f64);
    for (frame, step) in (1..).zip(velocities.windows(2)) {
        shift -= (step[0] + step[1]).cast::<f64>() * 0.5 * seconds;
        farthest = farthest.max(shift.norm());
        let local = clip.parent_rotation(frame, joint).inverse() * shift.cast::<f32>();
        clip.poses_mut().translations[frame * width + slot] += local;
    }
    farthest as f32
}

/// The topmost joint that travels among those that carry the hips, and its place among the
/// translated joints.
fn carrier(clip: &Clip) -> (usize, usize) {
    let (poses, start) = (clip.poses(), clip.positions_at(0));
    let travels = |&joint: &usize| {
        clip.path(joint).any(|at| (at - start[joint]).norm() > STILL_ROOT * clip.body.leg_length)
    };
    let chain = clip.skeleton().ancestors(clip.body.hips).filter(travels);
    chain.filter_map(|joint| Some((joint, poses.slot(joint)?))).last().unwrap_or_default()
}
