//! The bulk of a robot as capsules, which keep it out of itself and out of the floor.

use super::anatomy::Anatomy;
use super::model::{Shape, ShapeKind};
use super::tree::{Part, Tree};
use crate::math::{Vec3, direction};
use crate::motion::Capsule;

/// L. A thinner capsule is a sensor, a plate or a finger.
const THINNEST: f32 = 0.03;
/// More are not worth their time. The largest are kept.
const MOST: usize = 40;
/// The share of its bounding box that a mesh fills across.
const MESH_FILL: f32 = 0.85;
/// A box this many times as wide as it is thick takes two capsules.
const WIDE: f32 = 1.6;
/// Radii in L for a model without shapes there. They are slim, so that they forbid no sound pose.
const THIGH: f32 = 0.085;
const SHIN: f32 = 0.06;
const FOREARM: f32 = 0.045;
const FOOT: f32 = 0.04;
/// The same for the trunk, in shoulder widths.
const TRUNK: f32 = 0.28;
/// Forearm lengths from a jointed wrist to the middle of its hand.
const PALM: f32 = 0.6;

#[derive(Clone, Copy, Debug)]
pub(crate) struct BodyCapsule {
    pub(crate) part: Part,
    pub(crate) capsule: Capsule,
}

pub(super) fn fit(tree: &Tree, anatomy: &Anatomy) -> Vec<BodyCapsule> {
    let leg = anatomy.leg_length();
    let mut all = Vec::new();
    for (link, &part) in tree.parts.iter().enumerate() {
        let capsules = tree.shapes(link).flat_map(|shape| of_shape(&shape));
        all.extend(
            capsules
                .filter(|own| own.radius > THINNEST * leg)
                .map(|capsule| BodyCapsule { part, capsule }),
        );
    }
    let bulk = |own: &BodyCapsule| {
        own.capsule.radius + 0.25 * (own.capsule.ends[1] - own.capsule.ends[0]).norm()
    };
    all.sort_by(|a, b| bulk(b).total_cmp(&bulk(a)));
    all.truncate(MOST);

    let mut add = |part: Part, ends: [Vec3; 2], radius: f32| {
        let holds = |own: &BodyCapsule, share| {
            own.capsule.offset_from_axis(ends[0].lerp(&ends[1], share)).norm()
                < 1.5 * own.capsule.radius
        };
        if ![0.4, 0.85].into_iter().all(|share| all.iter().any(|own| holds(own, share))) {
            all.push(BodyCapsule { part, capsule: Capsule { ends, radius } });
        }
    };
    let [hips, shoulders] =
        [&anatomy.legs, &anatomy.arms].map(|pair| pair.each_ref().map(|limb| limb.centres[0].at));
    let (width, [low, high]) =
        ((shoulders[0] - shoulders[1]).norm(), [hips, shoulders].map(|[a, b]| 0.5 * (a + b)));
    add(anatomy.chest.part, [low.lerp(&high, 0.3), low.lerp(&high, 0.9)], TRUNK * width);
    for (limb, sole) in anatomy.legs.iter().zip(&anatomy.soles) {
        let [hip, knee, ankle] = limb.centres.map(|centre| centre.at);
        add(tree.mounts[limb.hinge], [hip, hip.lerp(&knee, 0.8)], THIGH * leg);
        add(Some(limb.hinge), [knee, knee.lerp(&ankle, 0.8)], SHIN * leg);
        let [heel, toe] = sole.ends().map(|end| end + sole.up * FOOT * leg);
        let inset = direction(toe - heel) * FOOT * leg;
        add(Some(limb.last()), [heel + inset, toe - inset], FOOT * leg);
    }
    for limb in &anatomy.arms {
        let [_, elbow, wrist] = limb.centres.map(|centre| centre.at);
        add(Some(limb.hinge), [elbow, wrist], FOREARM * leg);
        if limb.end_dofs().len() > 1 {
            add(Some(limb.last()), [wrist, wrist + (wrist - elbow) * PALM], FOREARM * leg);
        }
    }
    all
}

fn of_shape(shape: &Shape) -> Vec<Capsule> {
    if shape.kind == ShapeKind::Round {
        return vec![Capsule {
            ends: [shape.points[0], shape.points[shape.points.len() - 1]],
            radius: shape.radius,
        }];
    }
    let own = || shape.points.iter().map(|at| shape.axes.inverse() * at);
    let (low, high) = (
        own().fold(Vec3::repeat(f32::MAX), |a, b| a.inf(&b)),
        own().fold(Vec3::repeat(f32::MIN), |a, b| a.sup(&b)),
    );
    let (centre, half) = (shape.axes * (0.5 * (low + high)), 0.5 * (high - low));
    let mut axes = [0, 1, 2];
    axes.sort_by(|&a, &b| half[b].total_cmp(&half[a]));
    let [long, wide, thin] = axes.map(|axis| half[axis]);
    let fill = if shape.kind == ShapeKind::Mesh { MESH_FILL } else { 1.0 };
    let (radius, sides) = if wide > WIDE * thin {
        (thin, &[1.0, -1.0][..])
    } else {
        (0.5 * (wide + thin), &[0.0][..])
    };
    let [along, across] = [(0, long), (1, wide)]
        .map(|(rank, size)| shape.axes * Vec3::ith(axes[rank], size - radius));
    let capsule = |side: &f32| Capsule {
        ends: [-1.0, 1.0].map(|end| centre + along * end + across * *side),
        radius: fill * radius,
    };
    sides.iter().map(capsule).collect()
}
