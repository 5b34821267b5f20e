use super::*;
use crate::testing::scene;

const DOWN: Vec3 = Vec3::new(0.0, -1.0, 0.0);

fn v(x: f32, y: f32, z: f32) -> Vec3 {
    Vec3::new(x, y, z)
}

#[track_caller]
fn assert_hit(hit: Option<Hit>, distance: f32, point: Vec3, normal: Vec3) {
    let hit = hit.expect("a hit");
    let errors =
        [hit.distance - distance, (hit.point - point).norm(), (hit.normal - normal).norm()];
    assert!(errors.iter().all(|error| error.abs() < 1e-4), "{hit:?}");
}

/// Points that fill a cube of the given half width evenly, in no pattern.
fn scattered(count: usize, half: f32) -> impl Iterator<Item = Vec3> {
    let steps = [0.819_172_513_4_f64, 0.671_043_606_7, 0.549_700_477_9];
    (1..=count).map(move |n| {
        steps.map(|step| ((n as f64 * step).fract() as f32 * 2.0 - 1.0) * half).into()
    })
}

fn of_mesh(mesh: Option<Mesh>) -> Scene {
    Scene::new(vec![Shape::Mesh(Box::new(mesh.unwrap()))])
}

#[test]
fn a_slope_is_met_where_geometry_says() {
    let slope = scene("[[plane]]\nnormal = [0, 4, -3]");
    let (normal, from) = (v(0.0, 0.8, -0.6), v(1.0, 5.0, 4.0));
    assert_hit(slope.ray(from, DOWN, 2.1), 2.0, v(1.0, 3.0, 4.0), normal);
    assert_hit(slope.sphere_cast(from, 0.4, DOWN, 9.0), 1.5, v(1.0, 3.18, 4.24), normal);
    assert_hit(slope.nearest(v(0.0, -1.0, 0.0)), -0.8, v(0.0, -0.36, -0.48), normal);
    assert_eq!(slope.ray(from, DOWN, 1.9), None);
    assert_eq!(slope.ray(from, -DOWN, f32::INFINITY), None);
}

#[test]
fn a_ball_meets_the_face_edge_and_corner_of_a_box() {
    let step = scene("[[box]]\ncenter = [0, 0.5, 0]\nsize = [2, 1, 2]");
    let drop = |x, z| step.sphere_cast(v(x, 3.0, z), 0.5, DOWN, 9.0);
    assert_hit(drop(0.2, 0.2), 1.5, v(0.2, 1.0, 0.2), Vec3::y());
    assert_hit(drop(1.3, 0.0), 1.6, v(1.0, 1.0, 0.0), v(0.6, 0.8, 0.0));
    assert_hit(drop(1.24, 1.32), 1.7, v(1.0, 1.0, 1.0), v(0.48, 0.6, 0.64));
    assert_eq!(drop(1.4, 1.4), None);
}

#[test]
fn from_inside_a_ray_leaves_and_a_ball_is_stuck() {
    for solid in [
        "[[box]]\ncenter = [0, 2, 0]\nsize = [1, 1, 1]",
        "[[sphere]]\ncenter = [0, 2, 0]\nradius = 0.5",
        "[[capsule]]\nstart = [0, 2, 0]\nend = [0, 1, 0]\nradius = 0.5",
    ] {
        let (scene, from) = (scene(&format!("[[plane]]\n{solid}")), v(0.0, 2.3, 0.0));
        assert_hit(scene.ray(from, DOWN, 9.0), 2.3, Vec3::zeros(), Vec3::y());
        assert_hit(scene.sphere_cast(from, 0.1, DOWN, 9.0), 0.0, v(0.0, 2.5, 0.0), Vec3::y());
    }
}

#[test]
fn a_turned_box_has_the_signed_distance_of_the_closed_form() {
    let turned =
        scene("[[box]]\ncenter = [0.1, 0, 0]\nsize = [1, 2, 3]\nrotation_deg = [90, 90, 0]");
    // X takes the long side to Y and the middle one to Z; Y then swaps that with the short one.
    let half = v(1.0, 1.5, 0.5);
    for point in scattered(2000, 2.0) {
        let beyond = (point - v(0.1, 0.0, 0.0)).abs() - half;
        let expected = beyond.sup(&Vec3::zeros()).norm() + beyond.max().min(0.0);
        let hit = turned.nearest(point).unwrap();
        assert!((hit.distance - expected).abs() < 1e-4, "{point:?} {hit:?}");
        assert!((hit.point + hit.normal * hit.distance - point).norm() < 1e-4);
    }
}

#[test]
fn casts_through_a_crowd_stop_where_marching_by_the_nearest_distance_does() {
    let shapes = scattered(60, 3.0).enumerate().map(|(index, at)| {
        let (at, to) = (at.as_slice().to_vec(), (at * 0.7).as_slice().to_vec());
        match index % 3 {
            0 => format!("[[box]]\ncenter = {at:?}\nsize = [0.9, 0.4, 0.6]\nrotation_deg = [{index}, 20, 5]\n"),
            1 => format!("[[sphere]]\ncenter = {at:?}\nradius = 0.4\n"),
            _ => format!("[[capsule]]\nstart = {at:?}\nend = {to:?}\nradius = 0.2\n"),
        }
    });
    let (crowd, mut hits) = (scene(&shapes.collect::<String>()), 0);
    for (index, toward) in scattered(120, 2.0).enumerate() {
        let (from, radius) = (toward.zxy().normalize() * 7.0, [0.0, 0.15][index % 2]);
        let direction = (toward - from).normalize();
        let gap = |at: Vec3| {
            let each = crowd.shapes.iter().map(|shape| shape.nearest(at).unwrap().distance);
            let least = each.fold(f32::MAX, f32::min);
            assert_eq!(crowd.nearest(at).unwrap().distance, least);
            least - radius
        };
        let mut gone = 0.0;
        while let (step @ 1e-5.., ..14.0) = (gap(from + direction * gone), gone) {
            gone += step;
        }
        let hit = crowd.sphere_cast(from, radius, direction, 14.0);
        assert!((hit.map_or(14.0, |hit| hit.distance) - gone.min(14.0)).abs() < 2e-3, "{index}");
        hits += usize::from(hit.is_some());
    }
    assert!(hits > 60, "{hits}");
}

#[test]
fn no_ray_slips_through_the_seams_of_a_height_field() {
    let heights: Vec<f32> =
        (0..21 * 31).map(|at| 0.03 * (at % 31) as f32 + 0.01 * (at / 31) as f32).collect();
    let field = of_mesh(Mesh::height_field(&heights, 31, v(-1.0, 2.0, 0.0), 0.1));
    for (i, k) in (0..=60).flat_map(|i| (0..=40).map(move |k| (i as f32 * 0.05, k as f32 * 0.05))) {
        let on = v(i - 1.0, 2.0 + 0.3 * i + 0.1 * k, k);
        assert_hit(field.ray(on - DOWN, DOWN, 2.0), 1.0, on, v(-0.3, 1.0, -0.1).normalize());
        assert!(field.nearest(on + DOWN * 0.2).unwrap().distance < -0.18);
    }
}

#[test]
fn what_is_beside_a_sheet_is_outside_even_if_it_is_lower() {
    let corners = [v(0.0, 1.0, 0.0), v(0.0, 1.0, 1.0), v(1.0, 1.0, 1.0), v(1.0, 1.0, 0.0)];
    let square = Mesh::new(&corners, vec![[0, 1, 2], [0, 2, 3]]);
    for sheet in [square, Mesh::height_field(&[1.0; 4], 2, Vec3::zeros(), 1.0)].map(of_mesh) {
        assert_hit(sheet.nearest(v(0.5, 0.0, 0.5)), -1.0, v(0.5, 1.0, 0.5), Vec3::y());
        assert_hit(sheet.nearest(v(4.0, -3.0, 0.5)), 5.0, v(1.0, 1.0, 0.5), v(0.6, -0.8, 0.0));
        assert_hit(sheet.nearest(v(-2.0, 0.0, -2.0)), 3.0, corners[0], v(-2.0, -1.0, -2.0) / 3.0);
    }
}

#[test]
fn shapes_in_one_place_and_queries_that_are_no_numbers_do_no_harm() {
    let pile = scene(&"[[sphere]]\ncenter = [0, 0, 0]\nradius = 1\n[[box]]\ncenter = [0, 0, 0]\nsize = [1, 1, 1]\n".repeat(40));
    assert_hit(pile.nearest(Vec3::zeros()), -1.0, Vec3::y(), Vec3::y());
    for bad in [f32::NAN, f32::INFINITY, f32::MAX].map(Vec3::repeat) {
        assert_eq!(pile.nearest(bad), None);
        assert_eq!(pile.ray(bad, DOWN, 1.0), None);
        assert_eq!(pile.sphere_cast(Vec3::y() * 3.0, 0.1, bad, 9.0), None);
    }
}
