//! Four-legged figures whose joints are named after their true roles, and a trot for them.

use std::f32::consts::PI;

use super::figure::{FRAMES, Figure};
use crate::math::{Quat, Vec3};
use crate::motion::{Girdle, Joint, LegJoint, RawClip, Role, Side, world_positions};

/// Metres of a dog's leg, the mean of the fore and the hind one.
pub(crate) const DOG_LEG: f32 = 0.465;
/// Metres that a trotting figure travels in its one second, and that it lifts its paws.
const STRIDE: f32 = 0.3;
const LIFT: f32 = 0.07;

fn trunk(height: f32, bones: usize, length: f32) -> Figure {
    let mut figure = Figure(vec![Joint::new("hips", None, Vec3::y() * height)]);
    let mut top = "hips".to_owned();
    for n in 1..=bones {
        let name = if n == bones { "chest".to_owned() } else { format!("spine{n}") };
        figure.chain(&top, &[(&name, [0.0, 0.0, length / bones as f32])]);
        top = name;
    }
    figure
}

/// Stands on y = 0, facing +Z.
pub(crate) fn dog() -> Figure {
    let mut dog = trunk(0.45, 2, 0.4);
    dog.chain("chest", &[("neck", [0.0, 0.03, 0.06]), ("head", [0.0, 0.08, 0.1])]);
    dog.chain("hips", &[("tail", [0.0, 0.0, -0.06]), ("tail2", [0.0, -0.03, -0.15])]);
    let hind = [
        ("hind_hip", [0.06, 0.0, 0.0]),
        ("hind_knee", [0.0, -0.16, 0.08]),
        ("hind_hock", [0.0, -0.17, -0.1]),
        ("hind_paw", [0.0, -0.12, 0.02]),
    ];
    let fore = [
        ("fore_shoulder", [0.06, -0.05, 0.0]),
        ("fore_elbow", [0.0, -0.14, -0.09]),
        ("fore_wrist", [0.0, -0.19, 0.06]),
        ("fore_paw", [0.0, -0.07, 0.02]),
    ];
    dog.twins("hips", &hind).twins("chest", &fore);
    dog
}

/// As [`dog`], with shoulder blades, pelvic bones, fetlocks, and End Sites for the hooves' tips.
pub(crate) fn horse() -> Figure {
    let mut horse = trunk(1.4, 4, 1.0);
    let neck = [0.0, 0.18, 0.18];
    horse.chain("chest", &[("neck", [0.0, 0.0, 0.2]), ("n2", neck), ("n3", neck), ("head", neck)]);
    let hair = [0.0, -0.3, -0.1];
    horse.chain("hips", &[("tail", [0.0, 0.0, -0.25]), ("t2", hair), ("t3", hair), ("t4", hair)]);
    let hind = [
        ("ilium", [0.05, 0.0, 0.1]),
        ("hind_hip", [0.13, -0.15, -0.2]),
        ("hind_knee", [0.0, -0.35, 0.2]),
        ("hind_hock", [0.0, -0.38, -0.25]),
        ("hind_fetlock", [0.0, -0.36, 0.02]),
        ("hind_paw", [0.0, -0.1, 0.05]),
    ];
    let fore = [
        ("blade", [0.08, 0.05, 0.0]),
        ("fore_shoulder", [0.08, -0.35, 0.2]),
        ("fore_elbow", [0.0, -0.24, -0.2]),
        ("fore_wrist", [0.0, -0.41, 0.02]),
        ("fore_fetlock", [0.0, -0.29, 0.0]),
        ("fore_paw", [0.0, -0.1, 0.05]),
    ];
    horse.twins("hips", &hind).twins("chest", &fore);
    let hooves = horse.0.iter_mut().filter(|joint| joint.name.ends_with("paw"));
    hooves.for_each(|hoof| hoof.end_site = Some(Vec3::new(0.0, -0.06, 0.04)));
    horse
}

/// Whether a leg of [`trotting`] is in its stance. Diagonal legs go together.
pub(crate) fn is_down(leg: usize, frame: usize) -> bool {
    (frame < FRAMES / 2) == [0, 3].contains(&leg)
}

/// One stride along +Z, in which a paw that is down stays exactly in place.
pub(crate) fn trotting(figure: &Figure) -> RawClip {
    let (mut raw, roles) = (figure.still(), figure.roles());
    let rest = world_positions(&raw.skeleton, &raw.poses);
    let pitch = |bone: Vec3| libm::atan2f(-bone.z, -bone.y);
    let turn = |radians: f32| Quat::new(Vec3::x() * radians);
    for (frame, pose) in raw.poses.rotations.chunks_mut(figure.0.len()).enumerate() {
        raw.poses.translations[frame].z += STRIDE * frame as f32 / FRAMES as f32;
        let half = (frame % (FRAMES / 2)) as f32 / (FRAMES / 2) as f32;
        for (leg, (girdle, side)) in Girdle::legs().enumerate() {
            let [upper, middle, lower] = [LegJoint::Upper, LegJoint::Middle, LegJoint::Lower]
                .map(|part| roles[&Role::Leg(girdle, side, part)]);
            let back = 0.5 * STRIDE * (half - 0.5);
            let step = match is_down(leg, frame) {
                true => Vec3::z() * -back,
                false => Vec3::new(0.0, LIFT * libm::sinf(PI * half), back),
            };
            let (thigh, shin) = (rest[middle] - rest[upper], rest[lower] - rest[middle]);
            let line = thigh + shin + step;
            let corner = |near: Vec3, far: Vec3| {
                let cosine = (near.norm_squared() + line.norm_squared() - far.norm_squared())
                    / (2.0 * near.norm() * line.norm());
                girdle.flexion_sign() * libm::acosf(cosine.min(1.0))
            };
            let first = pitch(line) - corner(thigh, shin) - pitch(thigh);
            let second = pitch(line) + corner(shin, thigh) - pitch(shin);
            (pose[upper], pose[middle], pose[lower]) =
                (turn(first), turn(second - first), turn(-second));
        }
    }
    raw
}

/// The figure with its trunk pitched up by `radians`, and its hind legs still under it.
pub(crate) fn rearing(figure: &Figure, radians: f32) -> RawClip {
    let (mut raw, roles) = (figure.still(), figure.roles());
    for pose in raw.poses.rotations.chunks_mut(figure.0.len()) {
        pose[0] = Quat::new(Vec3::x() * -radians);
        for side in Side::BOTH {
            pose[roles[&Role::Leg(Girdle::Hind, side, LegJoint::Upper)]] = pose[0].inverse();
        }
    }
    raw
}
