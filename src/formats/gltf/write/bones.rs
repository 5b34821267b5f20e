//! A skeleton as a skinned mesh, so that any viewer shows its motion.

use nalgebra::Isometry3;
use serde_json::{Value, json};

use super::binary::{Binary, UNSIGNED_SHORT, push};
use crate::formats::gltf::STICK_MESH;
use crate::math::Vec3;
use crate::motion::{Clip, Role, Side};

/// The viewer's colours, in linear light.
const PAINTS: [(Option<Side>, &str, [f32; 4]); 3] = [
    (None, "middle", [0.45, 0.47, 0.5, 1.0]),
    (Some(Side::Left), "left", [0.028, 0.212, 0.672, 1.0]),
    (Some(Side::Right), "right", [0.855, 0.231, 0.014, 1.0]),
];
/// Shares of a bone's length: where it is widest, and half of that width.
const WAIST: f32 = 0.2;
const GIRTH: f32 = 0.15;
/// Leg lengths: half the width of the thickest bone, and of the knob on a joint without bones.
const THICKEST: f32 = 0.045;
const KNOB: f32 = 0.02;
/// Leg lengths. A shorter bone has no direction to speak of.
const SHORTEST: f32 = 1e-3;
/// glTF's number for a view of vertices.
const ARRAY_BUFFER: u32 = 34962;

/// Flat triangles, each held by one joint.
#[derive(Default)]
struct Triangles {
    positions: Vec<f32>,
    normals: Vec<f32>,
    joints: Vec<u16>,
}

/// `rests` has each joint's place in the rest pose.
pub(super) fn add_mesh(
    json: &mut Value,
    binary: &mut Binary,
    clip: &Clip,
    rests: &[Isometry3<f64>],
) {
    let (sides, mut primitives) = (sides(clip), Vec::new());
    for (side, name, colour) in PAINTS {
        let mut triangles = Triangles::default();
        // A vertex names its joint in 16 bits.
        let joints = (0..=u16::MAX).zip(rests).zip(&sides).filter(|&(_, &own)| own == side);
        for ((joint, rest), _) in joints {
            for corners in shapes(clip, joint.into()) {
                triangles.add_octahedron(joint, rest, corners);
            }
        }
        if !triangles.joints.is_empty() {
            let surface = json!({ "baseColorFactor": colour, "metallicFactor": 0 });
            let material = json!({ "name": name, "pbrMetallicRoughness": surface });
            let attributes = triangles.attributes(json, binary);
            let material = push(json, "materials", material);
            primitives.push(json!({ "attributes": attributes, "material": material }));
        }
    }
    push(json, "meshes", json!({ "name": "bones", "primitives": primitives }));
    let node = push(json, "nodes", json!({ "name": STICK_MESH, "mesh": 0, "skin": 0 }));
    push(&mut json["scenes"][0], "nodes", json!(node));
}

fn sides(clip: &Clip) -> Vec<Option<Side>> {
    let mut sides: Vec<Option<Side>> = Vec::new();
    for (index, joint) in clip.skeleton().iter().enumerate() {
        let starts_limb = |&side: &Side| {
            let roles = [Role::Hip(side), Role::Clavicle(side), Role::Shoulder(side)];
            roles.into_iter().any(|role| clip.body.joint(role) == Some(index))
        };
        sides.push(Side::BOTH.into_iter().find(starts_limb).or_else(|| sides[joint.parent?]));
    }
    sides
}

/// The octahedra that a joint carries, in its space: two ends, and then the ring between them.
fn shapes(clip: &Clip, joint: usize) -> Vec<[Vec3; 6]> {
    let (skeleton, leg) = (clip.skeleton(), clip.body.leg_length);
    // The hips travel away from the joints above them, so no bone can join the two.
    let travellers: Vec<_> = skeleton.ancestors(clip.body.hips).collect();
    let children = skeleton.children(joint).filter(|child| !travellers.contains(child));
    let tips = children.map(|child| skeleton[child].offset).chain(skeleton[joint].end_site);
    let bone = |tip: Vec3| {
        let across = tip.cross(&Vec3::ith(tip.iamin(), 1.0)).normalize();
        let radius = (GIRTH * tip.norm()).min(THICKEST * leg);
        let [a, b] = [across, tip.normalize().cross(&across)].map(|axis| axis * radius);
        let waist = WAIST * tip;
        [Vec3::zeros(), tip, waist + a, waist + b, waist - a, waist - b]
    };
    let mut shapes: Vec<_> = tips.filter(|tip| tip.norm() > SHORTEST * leg).map(bone).collect();
    if shapes.is_empty() && !travellers[1..].contains(&joint) {
        let [x, y, z] = [0, 1, 2].map(|axis| Vec3::ith(axis, KNOB * leg));
        shapes.push([-z, z, x, y, -x, -y]);
    }
    shapes
}

impl Triangles {
    fn add_octahedron(
        &mut self,
        joint: u16,
        rest: &Isometry3<f64>,
        [start, tip, ring @ ..]: [Vec3; 6],
    ) {
        let [start, tip] = [start, tip].map(|end| end.cast::<f64>());
        for side in 0..ring.len() {
            let [a, b] = [side, (side + 1) % ring.len()].map(|corner| ring[corner].cast::<f64>());
            for [a, b, c] in [[a, b, tip], [b, a, start]] {
                let normal = rest.rotation * (b - a).cross(&(c - a)).normalize();
                for corner in [a, b, c] {
                    self.positions
                        .extend(&(rest.translation.vector + rest.rotation * corner).cast::<f32>());
                    self.normals.extend(&normal.cast::<f32>());
                    self.joints.push(joint);
                }
            }
        }
    }

    fn attributes(&self, json: &mut Value, binary: &mut Binary) -> Value {
        let count = self.joints.len();
        let joints = self.joints.iter().flat_map(|&joint| [joint, 0, 0, 0]);
        let joints: Vec<_> = joints.flat_map(u16::to_le_bytes).collect();
        let views = |json: &Value| json["bufferViews"].as_array().map_or(0, Vec::len);
        let first_view = views(json);
        let attributes = json!({
            "POSITION": binary.bounded(json, &self.positions, 3),
            "NORMAL": binary.floats(json, &self.normals, 3),
            "JOINTS_0": binary.accessor(json, &joints, UNSIGNED_SHORT, [count, 4]),
            "WEIGHTS_0": binary.floats(json, &[1.0, 0.0, 0.0, 0.0].repeat(count), 4),
        });
        for view in first_view..views(json) {
            json["bufferViews"][view]["target"] = json!(ARRAY_BUFFER);
        }
        attributes
    }
}
