//! A person's poses from noisy positions: bones of one length, and knees and elbows that are hinges.

use super::{Aim, frame, swing};
use crate::ik::{ARM, LEG};
use crate::math::stats::mean;
use crate::math::{
    Quat, Vec3, direction, from_axis_angle, rotation_between, slerp, to_axis_angle, unwrapped,
};
use crate::motion::{Poses, Role, Roles, Side, Skeleton};

/// The share of a bone's length by which its end may stray on average and be noise. More is a slide.
const NOISE: f32 = 0.25;
/// The sines of the bends from which a limb surely shows its hinge, and from which it may.
const BENT: [f32; 2] = [0.4, 0.17];
/// Radians from the expected twist within which a slight bend is believed, and is no overstretching.
const BELIEVED: f32 = 1.0;
/// How freely a neck pitches, yaws and rolls: the variances of those turns.
const NECK_FREEDOM: Vec3 = Vec3::new(1.0, 4.0, 0.5);
/// The share of its neck's turn by which a head turns further.
const HEAD_SHARE: f32 = 0.3;

/// Gives `skeleton` the mean bones of `positions`, which are frame-major. It has `roles`, and a rest pose
/// that stands. Rotations are NaN where a position is missing, and joint 0 is the only one that translates
/// unless another plainly does.
pub(crate) fn fit_positions(skeleton: &mut Skeleton, roles: &Roles, positions: &[Vec3]) -> Poses {
    let (joints, frames) = (skeleton.len(), positions.len() / skeleton.len());
    let (hinges, at) =
        (hinges(skeleton, roles), |frame: usize, joint: usize| positions[frame * joints + joint]);
    let (mut world, mut fitted) =
        (vec![Vec::<Quat>::new(); joints], vec![Vec::<Vec3>::new(); joints]);
    fitted[0] = (0..frames).map(|frame| at(frame, 0)).collect();
    let mut translations = vec![(0, fitted[0].clone())];
    let mut rotations = vec![Quat::identity(); positions.len()];
    for joint in 0..joints {
        let above = |frame: usize| {
            skeleton[joint].parent.map_or(Quat::identity(), |parent| world[parent][frame])
        };
        // A dummy root is no bone, and the hips travel freely under it.
        let is_dummy = roles
            .get(&Role::Hips)
            .is_some_and(|&hips| joint != hips && skeleton.is_ancestor(joint, hips));
        let aim = if is_dummy { Aim::Nothing } else { Aim::of(skeleton, joint) };
        let resting = skeleton[joint].rest_rotation;
        let is_neck = |own: &usize| {
            roles.get(&Role::Neck) == Some(own) && roles.get(&Role::Head) == Some(&joint)
        };
        let neck = skeleton[joint].parent.filter(is_neck);
        let is_lower = hinges.iter().any(|hinge| hinge.joints[1] == joint);
        let (mut own, mut local, mut lost) = (Vec::with_capacity(frames), None, Vec::new());
        for index in 0..frames {
            let (rest, before) =
                (above(index) * resting, local.map(|local: Quat| above(index) * local));
            let found = match aim {
                Aim::Nothing => {
                    let turn = neck.map(|own| {
                        skeleton[own].rest_rotation.inverse() * rotations[index * joints + own]
                    });
                    let turn = turn.filter(|own| own.w.is_finite()).unwrap_or_default();
                    Some(above(index) * slerp(&Quat::identity(), &turn, HEAD_SHARE) * resting)
                }
                // From where the joint was put, so that errors do not add up along a chain.
                Aim::Swing(child) => {
                    let (bone, target) =
                        (skeleton[child].offset, at(index, child) - fitted[joint][index]);
                    let turn = swing(bone, target, rest, before.filter(|_| !is_lower));
                    turn.map(|turn| {
                        if roles.get(&Role::Head) == Some(&child) {
                            as_a_neck(turn, rest, bone)
                        } else {
                            turn
                        }
                    })
                }
                Aim::Frame(children) => {
                    frame(children.map(|child| at(index, child) - at(index, joint)))
                        .zip(frame(children.map(|child| skeleton[child].offset)))
                        .map(|(posed, resting)| posed * resting.inverse())
                }
            };
            lost.extend(found.is_none().then_some(index));
            own.push(Quat::new_normalize(*found.or(before).unwrap_or(rest)));
            local = Some(above(index).inverse() * own[index]);
        }
        if let Some(Hinge { joints: [_, middle, end], axis }) =
            hinges.iter().find(|hinge| hinge.joints[0] == joint)
        {
            let bones = |frame: usize| {
                [at(frame, *middle) - at(frame, joint), at(frame, *end) - at(frame, *middle)]
                    .map(direction)
            };
            roll_to_hinge(&mut own, direction(skeleton[*middle].offset), *axis, bones);
        }
        for (index, turn) in own.iter().enumerate() {
            rotations[index * joints + joint] = above(index).inverse() * turn;
        }
        lost.into_iter().for_each(|index| {
            rotations[index * joints + joint] = Quat::new_unchecked(*own[index] * f32::NAN)
        });

        for child in Vec::from_iter(skeleton.children(joint)) {
            let places = Vec::from_iter(
                (0..frames)
                    .map(|frame| own[frame].inverse() * (at(frame, child) - at(frame, joint))),
            );
            let usual = |of: &dyn Fn(&Vec3) -> f32| {
                mean(places.iter().filter(|at| at.norm().is_finite()).map(of))
            };
            let offset = &mut skeleton.rest_pose_mut()[child].offset;
            *offset = match aim {
                Aim::Swing(aimed) if aimed == child => {
                    usual(&Vec3::norm).map_or(*offset, |length| direction(*offset) * length)
                }
                _ => Vec3::from_fn(|axis, _| usual(&|at| at[axis]).unwrap_or(offset[axis])),
            };
            let offset = *offset;
            let slides = is_dummy
                || usual(&|at| (at - offset).norm())
                    .is_some_and(|stray| stray > NOISE * offset.norm());
            let put = |frame: usize| {
                let own =
                    fitted[joint][frame] + own[frame] * if slides { places[frame] } else { offset };
                if own.norm_squared().is_finite() { own } else { at(frame, child) }
            };
            fitted[child] = (0..frames).map(put).collect();
            translations.extend(slides.then_some((child, places)));
        }
        world[joint] = own;
    }
    translations.sort_by_key(|(joint, _)| *joint);
    let by_frame =
        (0..frames).flat_map(|frame| translations.iter().map(move |(_, own)| own[frame]));
    Poses::new(
        joints,
        rotations,
        translations.iter().map(|(joint, _)| *joint).collect(),
        by_frame.collect(),
    )
}

struct Hinge {
    /// Hip, knee and ankle, or shoulder, elbow and wrist, each the parent of the next.
    joints: [usize; 3],
    /// In the space of the first. The limb bends by a positive turn about it.
    axis: Vec3,
}

/// Knees bend back and elbows forward, unless the rest pose shows otherwise.
fn hinges(skeleton: &Skeleton, roles: &Roles) -> Vec<Hinge> {
    if !Role::limbs().all(|role| roles.contains_key(&role)) {
        return Vec::new();
    }
    let mut rest: Vec<(Vec3, Quat)> = Vec::new();
    for joint in skeleton.iter() {
        let (origin, above) = joint.parent.map(|parent| rest[parent]).unwrap_or_default();
        rest.push((origin + above * joint.offset, above * joint.rest_rotation));
    }
    let [hips, shoulders] =
        [Role::Hip, Role::Shoulder].map(|role| Side::BOTH.map(|side| rest[roles[&role(side)]].0));
    let ahead = (hips[0] - hips[1]).cross(&(shoulders[0] + shoulders[1] - hips[0] - hips[1]));
    let limbs = Side::BOTH.into_iter().flat_map(|side| [(side, LEG, -ahead), (side, ARM, ahead)]);
    let hinge = |(side, limb, way): (Side, crate::ik::LimbRoles, Vec3)| {
        let joints @ [upper, middle, end] = limb.map(|role| roles[&role(side)]);
        let bones = [rest[middle].0 - rest[upper].0, rest[end].0 - rest[middle].0].map(direction);
        let normal = Some(bones[0].cross(&bones[1])).filter(|own| own.norm() > BENT[0]);
        let axis = rest[upper].1.inverse() * direction(normal.unwrap_or(bones[0].cross(&way)));
        let is_chain =
            skeleton[middle].parent == Some(upper) && skeleton[end].parent == Some(middle);
        (is_chain && matches!(Aim::of(skeleton, upper), Aim::Swing(child) if child == middle))
            .then_some(Hinge { joints, axis })
    };
    limbs.filter_map(hinge).collect()
}

/// Twists each of `turns` about `bone` until `axis` is the normal of that frame's `bones`. Straight
/// frames take the twist of the bent ones around them.
fn roll_to_hinge(turns: &mut [Quat], bone: Vec3, axis: Vec3, bones: impl Fn(usize) -> [Vec3; 2]) {
    let measure = |(frame, turn): (usize, &Quat)| {
        let [upper, lower] = bones(frame);
        let normal = turn.inverse() * upper.cross(&lower);
        (normal.norm(), libm::atan2f(axis.cross(&normal).dot(&bone), axis.dot(&normal)))
    };
    let measured = Vec::from_iter(turns.iter().enumerate().map(measure));
    let sure = between(measured.iter().map(|&(sine, twist)| (sine > BENT[0]).then_some(twist)));
    let believed = measured.iter().zip(sure).map(|(&(sine, twist), expected)| {
        (sine > BENT[1] && unwrapped(twist - expected, 0.0).abs() < BELIEVED).then_some(twist)
    });
    for (turn, twist) in turns.iter_mut().zip(between(believed)) {
        *turn *= from_axis_angle(bone, twist);
    }
}

/// Fills each gap in some angles the short way round. The ends are held, and with none all are 0.
fn between(angles: impl Iterator<Item = Option<f32>>) -> Vec<f32> {
    let (mut filled, mut count) = (Vec::<f32>::new(), 0);
    for angle in angles {
        count += 1;
        let Some(angle) = angle else { continue };
        let (last, steps) = (filled.last().copied().unwrap_or(angle), count - filled.len());
        filled.extend((1..=steps).map(|step| {
            unwrapped(last + unwrapped(angle - last, 0.0) * step as f32 / steps as f32, 0.0)
        }));
    }
    filled.resize(count, filled.last().copied().unwrap_or_default());
    filled
}

/// The likeliest twist of a neck that has swung from `rest` to `turn`. Where the head's joint is ahead
/// of the neck's, a move to the side is mostly a yaw.
fn as_a_neck(turn: Quat, rest: Quat, bone: Vec3) -> Quat {
    let (swung, bone) = (rest.inverse() * turn, direction(bone));
    let middle = direction(bone + swung * bone);
    let stiff = middle.component_div(&NECK_FREEDOM);
    let twist =
        -to_axis_angle(&rotation_between(bone, swung * bone)).dot(&stiff) / middle.dot(&stiff);
    if twist.is_finite() { turn * from_axis_angle(bone, twist) } else { turn }
}
