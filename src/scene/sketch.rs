//! A scene decimated to few enough triangles to embed in a page.

use std::collections::{BTreeSet, HashMap};
use std::f32::consts::{FRAC_PI_2, TAU};

use serde::{Deserialize, Serialize};

use super::{Capsule, Scene, Shape};
use crate::math::{Vec3, rotation_between};

/// About 250 kB of a page, and its script draws every face in every frame.
const MAX_FACES: usize = 10_000;
/// A shape with at most this many faces is kept whole or dropped: decimation would destroy it.
const FEW_FACES: usize = 256;
/// A capsule's tessellation: vertices in a ring, and bands in each hemisphere.
const SEGMENTS: usize = 16;
const BANDS: usize = 4;

type Face = [Vec3; 3];

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Sketch {
    /// Each is a point and a normal.
    planes: Vec<[[f32; 3]; 2]>,
    vertices_mm: Vec<[i32; 3]>,
    faces: Vec<[usize; 3]>,
    /// Whether anything was cropped, decimated or dropped.
    simplified: bool,
}

impl Sketch {
    /// A scene with too many faces is cropped to the box `around`, and then decimated.
    pub(crate) fn of<'a>(
        scenes: impl IntoIterator<Item = &'a Scene>,
        around: Option<[Vec3; 2]>,
    ) -> Self {
        let (mut sketch, mut parts) = (Self::default(), Vec::<Vec<Face>>::new());
        for shape in scenes.into_iter().flat_map(|scene| &scene.shapes) {
            match shape {
                Shape::Plane(plane) => {
                    sketch.planes.push([plane.point.into(), plane.normal.into()])
                }
                Shape::Capsule(capsule) => parts.push(faces_of(capsule)),
                Shape::Mesh(mesh) => parts.push(mesh.faces().collect()),
            }
        }
        sketch.simplified = parts.iter().map(Vec::len).sum::<usize>() > MAX_FACES;
        if let Some([low, high]) = around.filter(|_| sketch.simplified) {
            let is_near = |[a, b, c]: &Face| a.sup(b).sup(c) >= low && a.inf(b).inf(c) <= high;
            parts.iter_mut().for_each(|faces| faces.retain(is_near));
        }
        // Smallest first, so that large shapes share the budget that remains.
        parts.sort_by_key(Vec::len);
        let (count, mut known) = (parts.len(), HashMap::new());
        for (done, faces) in parts.into_iter().enumerate() {
            let room = MAX_FACES - sketch.faces.len();
            for face in decimated(faces, (room / (count - done)).max(room.min(FEW_FACES))) {
                let corners =
                    face.map(|at| at.map(|metres| (metres * 1000.0).round() as i32).into());
                sketch.faces.push(corners.map(|corner| {
                    *known.entry(corner).or_insert_with(|| {
                        sketch.vertices_mm.push(corner);
                        sketch.vertices_mm.len() - 1
                    })
                }));
            }
        }
        sketch
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.planes.is_empty() && self.faces.is_empty()
    }
}

fn decimated(faces: Vec<Face>, most: usize) -> Vec<Face> {
    if faces.len() <= most {
        return faces;
    }
    if most < FEW_FACES {
        return Vec::new();
    }
    // A cell holds about two of the triangles that are left.
    let twice_area = faces.iter().map(|[a, b, c]| f64::from((b - a).cross(&(c - a)).norm()));
    let mut cell = ((twice_area.sum::<f64>() / most as f64).sqrt() as f32).max(1e-3);
    loop {
        let coarse = cluster_vertices(&faces, cell);
        if coarse.len() <= most {
            return coarse;
        }
        cell *= (coarse.len() as f32 / most as f32).sqrt().max(1.1);
    }
}

/// Vertex clustering: merges the vertices in each cell of a grid into their mean.
fn cluster_vertices(faces: &[Face], cell: f32) -> Vec<Face> {
    let (mut sums, mut kept) = (HashMap::new(), BTreeSet::new());
    for face in faces {
        let cubes: [[i32; 3]; 3] = face.map(|at| at.map(|v| (v / cell).floor() as i32).into());
        for (cube, at) in cubes.iter().zip(face) {
            let (sum, count) =
                sums.entry(*cube).or_insert((nalgebra::Vector3::<f64>::zeros(), 0.0));
            (*sum, *count) = (*sum + at.cast::<f64>(), *count + 1.0);
        }
        let [a, b, c] = cubes;
        if a != b && b != c && c != a {
            kept.insert([a, b, c].min([b, c, a]).min([c, a, b]));
        }
    }
    let mean = |cube: [i32; 3]| (sums[&cube].0 / sums[&cube].1).cast::<f32>();
    kept.into_iter().map(|cubes| cubes.map(mean)).collect()
}

fn faces_of(&Capsule { start, end, radius }: &Capsule) -> Vec<Face> {
    let (low, high) = if start.y <= end.y { (start, end) } else { (end, start) };
    let turn = rotation_between(Vec3::y(), high - low);
    let corner = |ring: usize, segment: usize| {
        let (centre, band) = if ring <= BANDS { (low, ring) } else { (high, ring - 1) };
        let (rise, run) = libm::sincosf((band as f32 / BANDS as f32 - 1.0) * FRAC_PI_2);
        let (sin, cos) = libm::sincosf((segment % SEGMENTS) as f32 / SEGMENTS as f32 * TAU);
        centre + turn * Vec3::new(run * sin, rise, run * cos) * radius
    };
    let quad = |index: usize| {
        let (ring, segment) = (index / SEGMENTS, index % SEGMENTS);
        let (a, c) = (corner(ring, segment), corner(ring + 1, segment + 1));
        [[a, corner(ring, segment + 1), c], [a, c, corner(ring + 1, segment)]]
    };
    // At each pole, one triangle of each quad is degenerate.
    let last = 2 * BANDS * SEGMENTS;
    let halves = |index| match index {
        ..SEGMENTS => 1..2,
        _ if index >= last => 0..1,
        _ => 0..2,
    };
    (0..last + SEGMENTS).flat_map(|index| quad(index)[halves(index)].to_vec()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::Mesh;
    use crate::testing::scene;

    fn faces(sketch: &Sketch) -> impl Iterator<Item = Face> + '_ {
        let corner =
            |index: usize| Vec3::from(sketch.vertices_mm[index].map(|mm| mm as f32 / 1000.0));
        sketch.faces.iter().map(move |face| face.map(corner))
    }

    #[test]
    fn a_capsule_is_drawn_on_its_surface_and_faces_out() {
        let pole = scene("[[capsule]]\nstart = [1, 2, 0]\nend = [0, 0, 1]\nradius = 0.5");
        let sketch = Sketch::of([&pole], None);
        assert_eq!((sketch.faces.len(), sketch.simplified), (FEW_FACES, false));
        for [a, b, c] in faces(&sketch) {
            let hit = pole.nearest(a).unwrap();
            assert!(hit.distance.abs() < 1e-3);
            assert!((b - a).cross(&(c - a)).normalize().dot(&hit.normal) > 0.9);
        }
    }

    #[test]
    fn large_terrain_is_cropped_or_thinned_and_a_box_beside_it_stays_whole() {
        let height = |at: usize| libm::sinf((at % 121) as f32 * 0.05);
        let heights: Vec<f32> = (0..121 * 121).map(height).collect();
        let field = Mesh::height_field(&heights, 121, Vec3::zeros(), 0.1).unwrap();
        let land = Scene::new(vec![Shape::Mesh(Box::new(field))]);
        let step = scene("[[box]]\ncenter = [1, 0, 1]\nsize = [1, 0.01, 1]");
        for (around, counts, tolerance) in [
            (None, 5_000..MAX_FACES + 1, 0.01),
            (Some([Vec3::repeat(-2.0), Vec3::repeat(1.95)]), 812..813, 0.001),
        ] {
            let sketch = Sketch::of([&land, &step], around);
            assert!(sketch.simplified && counts.contains(&sketch.faces.len()));
            for (index, [a, ..]) in faces(&sketch).enumerate() {
                let own = if index < 12 { &step } else { &land };
                assert!(own.nearest(a).unwrap().distance.abs() < tolerance);
            }
        }
    }
}
