//! Self-collision: keeps hands out of the capsules of the trunk, head and legs.
//!
//! Each frame's push out of the body is found alone, a smooth envelope is laid over the pushes, and
//! a two-bone solve moves the wrist. The hand swings with the arm about the shoulder.

use super::SkinJoints;
use crate::ik::{Limb, TwoBone, rotate_in_world};
use crate::math::{Quat, Vec3, direction, rotation_between};
use crate::motion::{Capsule, Clip, Role, Side};
use crate::repair::envelope;

/// Arm lengths, about 1 cm. Capsules only approximate a mesh, so they may overlap by this much.
const TOUCHING: f32 = 0.02;
/// Arm lengths beyond that, from which a hand counts as inside.
const INSIDE: f32 = 0.02;
/// Arm lengths. A hand that needs a longer push is left partly inside, and keeps its gesture.
const LONGEST_PUSH: f32 = 0.8;
/// Seconds over which a push builds up before a contact, and fades after it.
const FADE_S: f32 = 0.3;
/// Steps towards the way out in one frame. One is exact for one sphere in one capsule.
const STEPS: usize = 6;
/// Smoothing blends pushes that point different ways, and later rounds make up what that loses.
const ROUNDS: usize = 3;
/// A share of an arm's reach. With less slack than this, it follows less of a push along its length,
/// for which a nearly straight elbow would snap.
const FREE_SLACK: f32 = 0.1;
/// The most of its slack that an arm gives up to a push.
const MOST_STRETCH: f32 = 0.7;
/// A step is lengthened by how little of it a nearly straight arm follows, down to this share.
const LEAST_MOBILITY: f32 = 0.25;
/// A part of a hand that is thinner than this share of the thickest is a finger.
const FINGER: f32 = 0.6;

/// A sphere of a hand, in a joint's space.
struct Probe {
    joint: usize,
    centre: Vec3,
    radius: f32,
}

/// A hand in one frame, in the world.
struct Hand<'a> {
    arm: TwoBone,
    reach: f32,
    /// The share of a push along the arm that the wrist follows.
    give: f32,
    /// Centres and radii, less the overlap that is allowed.
    spheres: &'a [(Vec3, f32)],
    /// Of a sphere about the wrist that holds the others.
    radius: f32,
    body: &'a [Capsule],
}

/// Returns the share of frames with a hand inside, before and after. `None` without capsules.
pub(super) fn keep_out(
    clip: &mut Clip,
    skin: &SkinJoints,
    arms: &[Limb],
    apply: bool,
) -> Option<[f32; 2]> {
    let body = body_capsules(clip, skin);
    let mut arms: Vec<_> =
        arms.iter().map(|arm| (arm, probes(clip, skin, arm), Vec::new())).collect();
    arms.retain(|(_, probes, _)| !probes.is_empty());
    if body.is_empty() || arms.is_empty() {
        return None;
    }
    let (skeleton, frames) = (clip.skeleton(), clip.frames());
    let mut world = vec![Quat::identity(); skeleton.len()];
    let (mut capsules, mut trunk) = (Vec::with_capacity(frames * body.len()), Vec::new());
    for frame in 0..frames {
        let (local, at) = (clip.poses().rotations_at(frame), clip.positions_at(frame));
        for (index, joint) in skeleton.iter().enumerate() {
            world[index] = joint.parent.map_or(local[index], |parent| world[parent] * local[index]);
        }
        let placed = |joint: usize, point: Vec3| at[joint] + world[joint] * point;
        capsules.extend(body.iter().map(|&(joint, Capsule { ends, radius })| Capsule {
            ends: ends.map(|end| placed(joint, end)),
            radius,
        }));
        for (_, probes, spheres) in &mut arms {
            spheres.extend(probes.iter().map(|it| (placed(it.joint, it.centre), it.radius)));
        }
        trunk.push(world[clip.body.joint(Role::Chest).unwrap_or(clip.body.hips)]);
    }

    let poses: Vec<_> = arms.iter().map(|(arm, ..)| arm.poses(clip)).collect();
    let mut inside = vec![[false; 2]; frames];
    for ((arm, probes, spheres), poses) in arms.iter().zip(poses) {
        let shapes = spheres.chunks_exact(probes.len()).zip(capsules.chunks_exact(body.len()));
        let hand = |(arm, (spheres, body))| Hand::new(arm, spheres, body);
        let hands: Vec<Hand> = poses.into_iter().zip(shapes).map(hand).collect();
        let (pushes, depths) = pushes(&hands, &trunk, apply.then(|| clip.frames_in(FADE_S)));
        for (frame, (hand, push)) in hands.iter().zip(pushes).enumerate() {
            let mut depth = depths[frame];
            inside[frame][0] |= depth > INSIDE * hand.reach;
            if push != Vec3::zeros() {
                let goal = hand.wrist(push);
                arm.aim(
                    clip,
                    frame,
                    &hand.arm,
                    hand.arm.bend_for((goal - hand.arm.root).norm()),
                    goal,
                );
                rotate_in_world(clip, frame, arm.tip, hand.swing(goal));
                depth = hand.way_out(push).0;
            }
            inside[frame][1] |= depth > INSIDE * hand.reach;
        }
    }
    Some([0, 1].map(|when| inside.iter().filter(|it| it[when]).count() as f32 / frames as f32))
}

/// Each frame's push, and its depth without one. Pushes are smoothed over `fade` frames in the
/// space of the `trunk`, so that they turn with the body. With no `fade` they are zero.
fn pushes(hands: &[Hand], trunk: &[Quat], fade: Option<usize>) -> (Vec<Vec3>, Vec<f32>) {
    let mut pushes = vec![Vec3::zeros(); hands.len()];
    let depths: Vec<f32> = hands.iter().map(|hand| hand.way_out(Vec3::zeros()).0).collect();
    let Some(fade) = fade else { return (pushes, depths) };
    for _ in 0..ROUNDS {
        let lacking = |frame: usize| match pushes[frame] {
            push if push == Vec3::zeros() && depths[frame] == 0.0 => push,
            push => trunk[frame].inverse() * (hands[frame].freed(push) - push),
        };
        let lacking: Vec<Vec3> = (0..hands.len()).map(lacking).collect();
        if lacking.iter().all(|push| *push == Vec3::zeros()) {
            break;
        }
        for ((push, more), trunk) in
            pushes.iter_mut().zip(envelope::of_vectors(&lacking, fade)).zip(trunk)
        {
            *push += trunk * more;
        }
    }
    (pushes, depths)
}

impl<'a> Hand<'a> {
    fn new(arm: TwoBone, spheres: &'a [(Vec3, f32)], body: &'a [Capsule]) -> Self {
        let extents = spheres.iter().map(|(centre, radius)| (centre - arm.tip).norm() + radius);
        let reach = arm.reach();
        let give = ((1.0 - arm.span() / reach) / FREE_SLACK).clamp(0.0, 1.0);
        Self { arm, reach, give, spheres, radius: extents.fold(0.0, f32::max), body }
    }

    /// Where a push takes the wrist.
    fn wrist(&self, push: Vec3) -> Vec3 {
        let (way, span) = (self.arm.tip + push - self.arm.root, self.arm.span());
        let stretch = (way.norm() - span) * self.give;
        let most = MOST_STRETCH * (self.reach - span).max(0.0);
        let stretch = if stretch > 0.0 { stretch * most / (stretch + most) } else { stretch };
        self.arm.root + direction(way) * (span + stretch)
    }

    /// The turn about the shoulder that takes the wrist towards a new place.
    fn swing(&self, wrist: Vec3) -> Quat {
        rotation_between(self.arm.tip - self.arm.root, wrist - self.arm.root)
    }

    /// After a push: the greatest depth in the body, and the mean of the ways out, weighted by
    /// depth. Unlike the deepest one alone, that changes smoothly from one capsule to the next.
    fn way_out(&self, push: Vec3) -> (f32, Vec3) {
        let moved = (push != Vec3::zeros()).then(|| self.wrist(push));
        let (wrist, swing) =
            moved.map_or((self.arm.tip, Quat::identity()), |it| (it, self.swing(it)));
        let (mut deepest, mut sum, mut weight) = (0.0_f32, Vec3::zeros(), f32::MIN_POSITIVE);
        let is_near = |capsule: &&Capsule| {
            let range = capsule.radius + self.radius;
            capsule.offset_from_axis(wrist).norm_squared() < range * range
        };
        for capsule in self.body.iter().filter(is_near) {
            for (centre, radius) in self.spheres {
                let centre = wrist + swing * (centre - self.arm.tip);
                let away = capsule.offset_from_axis(centre);
                let depth = capsule.radius + radius - away.norm();
                if depth > 0.0 {
                    sum += direction(away) * depth * depth / self.mobility(wrist, centre, away);
                    (deepest, weight) = (deepest.max(depth), weight + depth);
                }
            }
        }
        (deepest, sum / weight)
    }

    /// How far a sphere at `centre` goes along `away` for each metre of push that way.
    fn mobility(&self, wrist: Vec3, centre: Vec3, away: Vec3) -> f32 {
        let arm = wrist - self.arm.root;
        let along = direction(arm).dot(&direction(away));
        let lever = (centre - self.arm.root).norm() / arm.norm();
        (along * along * self.give + (1.0 - along * along) * lever).max(LEAST_MOBILITY)
    }

    /// A push that goes on from this one until the hand is out.
    fn freed(&self, mut push: Vec3) -> Vec3 {
        for _ in 0..STEPS {
            let (depth, step) = self.way_out(push);
            if depth == 0.0 {
                break;
            }
            push = (push + step).cap_magnitude(LONGEST_PUSH * self.reach);
        }
        push
    }
}

/// Those of the joints from the hips to the head, the shoulders and the ankles. Hair, capes and
/// skirts hang beside these chains, and give way to a hand.
fn body_capsules(clip: &Clip, skin: &SkinJoints) -> Vec<(usize, Capsule)> {
    let (skeleton, body) = (clip.skeleton(), &clip.body);
    let ends = Side::BOTH.into_iter().flat_map(|side| {
        let collar = body.joint(Role::Shoulder(side)).and_then(|joint| skeleton[joint].parent);
        [collar, body.joint(Role::Ankle(side)), body.joint(Role::Head)]
    });
    let mut joints: Vec<usize> =
        ends.flatten().filter_map(|end| skeleton.chain(body.hips, end)).flatten().collect();
    joints.sort_unstable();
    joints.dedup();
    joints.into_iter().filter_map(|joint| Some((joint, skin[joint]?.capsule?))).collect()
}

/// Spheres on both ends of the palm's capsules, and on the last bone of each finger.
fn probes(clip: &Clip, skin: &SkinJoints, arm: &Limb) -> Vec<Probe> {
    let (at, length) = (clip.positions_at(0), arm.length(clip.positions_at(0)));
    // What reaches further from the wrist than the arm is long is something held.
    let is_hand = |&(joint, Capsule { ends, radius }): &(usize, Capsule)| {
        (at[joint] - at[arm.tip]).norm() + ends[0].norm().max(ends[1].norm()) + radius < length
    };
    let joints = (arm.tip..skin.len()).filter(|&joint| clip.skeleton().is_ancestor(arm.tip, joint));
    let parts: Vec<_> =
        joints.filter_map(|joint| Some((joint, skin[joint]?.capsule?))).filter(is_hand).collect();
    let thickest = parts.iter().fold(0.0, |most: f32, (_, capsule)| most.max(capsule.radius));
    let mut probes = Vec::new();
    for &(joint, Capsule { ends: [a, b], radius }) in &parts {
        let probe = |centre| Probe { joint, centre, radius: radius - TOUCHING * length };
        if radius >= FINGER * thickest {
            probes.extend([a, b].map(probe));
        } else if !parts.iter().any(|&(other, _)| clip.skeleton()[other].parent == Some(joint)) {
            probes.push(probe(if a.norm() > b.norm() { a } else { b }));
        }
    }
    probes
}
