//! Bind poses and capsules.

use std::f32::consts::TAU;

use nalgebra::Matrix4;
use serde_json::json;

use super::{File, push};
use crate::math::{Quat, Vec3, angle_between, from_axis_angle};
use crate::motion::{Capsule, Skin};

/// Rings about Y, from 0 to 1.
fn tube(radius: f32) -> Vec<Vec3> {
    let vertex = |at: usize| {
        let (sin, cos) = libm::sincosf(TAU * (at % 12) as f32 / 12.0);
        Vec3::new(radius * cos, (at / 12) as f32 / 4.0, radius * sin)
    };
    (0..60).map(vertex).collect()
}

fn bent() -> Quat {
    from_axis_angle(Vec3::z(), 0.7)
}

impl File {
    /// A node with a mesh, which is skinned if it has a `slot`.
    fn mesh(&mut self, vertices: &[Vec3], slot: Option<f32>) -> usize {
        let numbers: Vec<f32> = vertices.iter().flatten().copied().collect();
        let (mut attributes, mut node) =
            (json!({ "POSITION": self.floats(&numbers, 3) }), json!({}));
        if let Some(slot) = slot {
            let each = |numbers: [f32; 4]| numbers.repeat(vertices.len());
            attributes["JOINTS_0"] = json!(self.floats(&each([0.0, slot, 2.0, 0.0]), 4));
            attributes["WEIGHTS_0"] = json!(self.floats(&each([0.3, 0.699, 0.001, 0.0]), 4));
            node["skin"] = json!(0);
        }
        if self.json["meshes"].is_null() {
            self.json["meshes"] = json!([]);
        }
        let mesh = json!({ "primitives": [{ "attributes": attributes }] });
        node["mesh"] = json!(push(&mut self.json["meshes"], mesh));
        push(&mut self.json["nodes"], node)
    }

    /// The arm, bound in `space` with `b` bent and a tube on it.
    fn bound_arm(space: Matrix4<f32>) -> Self {
        let mut file = Self::arm();
        let step = Matrix4::new_translation(&Vec3::y());
        let b = space * step * bent().to_homogeneous();
        let inverses = [space, b, b * step].map(|bind| bind.try_inverse().unwrap());
        let numbers: Vec<f32> = inverses.iter().flatten().copied().collect();
        let matrices = file.floats(&numbers, 4);
        file.json["accessors"][matrices]["type"] = json!("MAT4");
        file.json["accessors"][matrices]["count"] = json!(3);
        file.json["skins"][0]["inverseBindMatrices"] = json!(matrices);
        let placed: Vec<_> = tube(0.1).iter().map(|it| (b * it.push(1.0)).xyz()).collect();
        file.mesh(&placed, Some(1.0));
        file
    }

    fn skin(&self) -> Skin {
        self.read().unwrap()[0].skin.as_deref().unwrap().clone()
    }
}

#[track_caller]
fn assert_fits_tube(capsule: Option<Capsule>, scale: f32) {
    let Capsule { mut ends, radius } = capsule.unwrap();
    ends.sort_by(|a, b| a.norm().total_cmp(&b.norm()));
    let misses = [0, 1].map(|end| (ends[end] / scale - Vec3::y() * [0.1, 0.9][end]).norm());
    assert!(misses.iter().all(|&miss| miss < 0.01), "{ends:?}");
    assert!((radius / scale.abs() - 0.1).abs() < 0.005, "{radius}");
}

#[test]
fn the_bind_pose_and_capsules_do_not_depend_on_the_space_of_the_mesh() {
    let turned = from_axis_angle(Vec3::x(), 1.0).to_homogeneous();
    for scale in [[1.0; 3], [100.0; 3], [-1.0, 1.0, 1.0], [1.0, 2.0, 3.0]] {
        let skin = File::bound_arm(turned.append_nonuniform_scaling(&scale.into())).skin();
        let [a, b, c] = ["a", "b", "c"].map(|name| &skin.joints[name]);
        assert!(angle_between(&a.bind, &Quat::identity()) < 1e-4);
        assert!(angle_between(&b.bind, &bent()) < 1e-4 && angle_between(&c.bind, &bent()) < 1e-4);
        assert_eq!([a, b, c].map(|joint| joint.deforms), [true, true, false].map(Some));
        assert_eq!((a.capsule, c.capsule), (None, None));
        assert_fits_tube(b.capsule, 1.0);
    }
}

#[test]
fn the_scale_of_an_ancestor_is_folded_into_capsules() {
    for scale in [0.01, -2.0] {
        let mut file = File::bound_arm(Matrix4::identity());
        push(&mut file.json["nodes"], json!({ "children": [0], "scale": [scale, scale, scale] }));
        let skin = file.skin();
        assert!(angle_between(&skin.joints["b"].bind, &bent()) < 1e-4);
        assert_fits_tube(skin.joints["b"].capsule, scale);
    }
}

#[test]
fn rigid_meshes_are_the_body_only_where_no_skin_is() {
    let mut file = File::bound_arm(Matrix4::identity());
    let far: Vec<_> = tube(0.5).iter().map(|vertex| vertex + Vec3::x() * 3.0).collect();
    for (joint, vertices) in [(0, tube(0.1)), (0, far), (1, tube(2.0)), (2, tube(2.0))] {
        let node = file.mesh(&vertices, None);
        let children = &mut file.json["nodes"][joint]["children"];
        *children =
            json!([children.as_array().cloned().unwrap_or_default(), vec![json!(node)]].concat());
    }
    let skin = file.skin();
    assert_fits_tube(skin.joints["a"].capsule, 1.0);
    assert_fits_tube(skin.joints["b"].capsule, 1.0);
    assert_eq!((skin.joints["c"].capsule, skin.joints["c"].deforms), (None, Some(false)));
}

#[test]
fn a_mesh_that_cannot_be_read_leaves_the_bind_pose() {
    let faults: [fn(&mut File); 5] = [
        |file| file.json["accessors"][1]["count"] = json!(u64::MAX),
        |file| file.json["accessors"][1]["bufferView"] = json!(99),
        |file| drop(file.json["accessors"][1].as_object_mut().unwrap().remove("bufferView")),
        |file| file.json["meshes"] = json!([]),
        |file| file.json["nodes"][3]["name"] = json!("posemill_bones"),
    ];
    for fault in faults {
        let mut file = File::bound_arm(Matrix4::identity());
        fault(&mut file);
        let joint = &file.skin().joints["b"];
        assert!(angle_between(&joint.bind, &bent()) < 1e-4);
        assert_eq!((joint.deforms, joint.capsule), (None, None));
    }
    assert!(File::arm().read().unwrap()[0].skin.is_none());
}
