//! Triangles: a box, a height field, or any mesh.

use parry3d::bounding_volume::Aabb;
use parry3d::query::PointQueryWithLocation;
use parry3d::shape::{TriMesh, TriMeshFlags, TrianglePointLocation};

use super::hit::{Hit, from_parry, to_parry};
use super::sphere_cast::{SphereCast, face_normal};
use crate::math::{Quat, Vec3};

/// Metres from an edge, under which rounding decides the direction to it.
const ON_EDGE: f32 = 1e-4;

pub(crate) struct Mesh {
    triangles: TriMesh,
    inside: Inside,
}

enum Inside {
    /// Straight below the surface.
    Beneath,
    /// Behind the nearest face, except on the `boundary`: the sorted edges with one face.
    Behind { boundary: Vec<[u32; 2]> },
}

impl Mesh {
    /// Corners run anticlockwise seen from outside. `None` if no triangle has an area.
    pub(crate) fn new(vertices: &[Vec3], mut faces: Vec<[u32; 3]>) -> Option<Self> {
        faces.retain(|face| face_normal(face.map(|corner| vertices[corner as usize])).is_some());
        // Vertices are merged by their bits, and adding 0 turns -0 into 0.
        let vertices = vertices.iter().map(|vertex| to_parry(vertex.add_scalar(0.0))).collect();
        let flags = TriMeshFlags::MERGE_DUPLICATE_VERTICES | TriMeshFlags::ORIENTED;
        let triangles = TriMesh::with_flags(vertices, faces, flags).ok()?;
        Some(Self { inside: Inside::Behind { boundary: boundary(triangles.indices()) }, triangles })
    }

    /// `None` if it is too small for float32 to tell its corners apart.
    pub(crate) fn cuboid(center: Vec3, size: Vec3, rotation: Quat) -> Option<Self> {
        // Bits 0, 1 and 2 of a corner's index are set at the high end of X, Y and Z.
        const SIDES: [[u32; 4]; 6] =
            [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
        let corner = |index: usize| {
            let shares = Vec3::from_fn(|axis, _| ((index >> axis) & 1) as f32 - 0.5);
            center + rotation * size.component_mul(&shares)
        };
        let faces = SIDES.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]);
        Self::new(&std::array::from_fn::<_, 8, _>(corner), faces.collect())
    }

    /// `heights` is rows of `columns`, which run along X; rows follow each other along Z. `None`
    /// unless there are two of each.
    pub(crate) fn height_field(
        heights: &[f32],
        columns: usize,
        origin: Vec3,
        cell: f32,
    ) -> Option<Self> {
        let rows = heights.len().checked_div(columns)?;
        let vertex = |(index, &height): (usize, &f32)| {
            let (x, z) = ((index % columns) as f32 * cell, (index / columns) as f32 * cell);
            to_parry(origin + Vec3::new(x, height, z))
        };
        let cells = (1..rows).flat_map(|row| (1..columns).map(move |at| row * columns + at));
        let faces = cells.flat_map(|last| {
            let (last, above) = (last as u32, (last - columns) as u32);
            [[above - 1, last - 1, last], [above - 1, last, above]]
        });
        let vertices = heights.iter().enumerate().map(vertex).collect();
        let triangles = TriMesh::new(vertices, faces.collect()).ok()?;
        Some(Self { triangles, inside: Inside::Beneath })
    }

    pub(crate) fn faces(&self) -> impl ExactSizeIterator<Item = [Vec3; 3]> + '_ {
        (0..self.triangles.num_triangles() as u32).map(|face| self.corners(face))
    }

    /// `None` for an open mesh, whose interior is unbounded.
    pub(super) fn bounds(&self) -> Option<Aabb> {
        let is_closed = matches!(&self.inside, Inside::Behind { boundary } if boundary.is_empty());
        // The interior is also unbounded for a room, whose faces point inward.
        let volume = |[a, b, c]: [Vec3; 3]| a.cast::<f64>().dot(&b.cast().cross(&c.cast()));
        let is_solid = is_closed && self.faces().map(volume).sum::<f64>() > 0.0;
        is_solid.then(|| self.triangles.local_aabb())
    }

    pub(super) fn cast(&self, sweep: &SphereCast) -> Option<Hit> {
        self.first(sweep, |face| self.corners(face))
    }

    pub(super) fn nearest(&self, point: Vec3) -> Option<Hit> {
        let (found, (face, location)) = self
            .triangles
            .project_local_point_and_get_location_with_max_dist(to_parry(point), false, f32::MAX)?;
        let corners = self.corners(face);
        let flat = face_normal(corners).map_or(Vec3::y(), |normal| normal.cast());
        let height = (point - corners[0]).dot(&flat);
        let away = point - from_parry(found.point);
        let is_over_face = (away - flat * away.dot(&flat)).norm() < ON_EDGE;
        let indices = self.triangles.indices()[face as usize];
        let ends = match location {
            TrianglePointLocation::OnVertex(corner) if !is_over_face => [corner, corner],
            TrianglePointLocation::OnEdge(edge, _) if !is_over_face => [edge, (edge + 1) % 3],
            _ => return Some(Hit { distance: height, point: point - flat * height, normal: flat }),
        };
        let is_inside = match &self.inside {
            Inside::Behind { boundary }
                if !is_on(boundary, ends.map(|end| indices[end as usize])) =>
            {
                found.is_inside
            }
            _ => self.is_over(point),
        };
        let distance = if is_inside { -away.norm() } else { away.norm() };
        Some(Hit { distance, point: from_parry(found.point), normal: away / distance })
    }

    /// Whether the first thing straight above the point is the back of a face.
    fn is_over(&self, point: Vec3) -> bool {
        let Some(upward) = SphereCast::new(point, 0.0, Vec3::y(), f32::MAX) else { return false };
        let reversed = |face| {
            let [a, b, c] = self.corners(face);
            [a, c, b]
        };
        let is_first =
            |back: Hit| self.cast(&upward).is_none_or(|hit| back.distance < hit.distance);
        self.first(&upward, reversed).is_some_and(is_first)
    }

    fn first(&self, sweep: &SphereCast, corners: impl Fn(u32) -> [Vec3; 3]) -> Option<Hit> {
        let hit = |face, _| sweep.triangle(corners(face));
        Some(self.triangles.bvh().find_best(f32::MAX, |node, _| sweep.enters(node), hit)?.1)
    }

    fn corners(&self, face: u32) -> [Vec3; 3] {
        let triangle = self.triangles.triangle(face);
        [triangle.a, triangle.b, triangle.c].map(from_parry)
    }
}

/// The boundary edges, which have only one face: sorted, and listed in both directions.
fn boundary(faces: &[[u32; 3]]) -> Vec<[u32; 2]> {
    let edges = faces.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    let mut edges: Vec<_> = edges.map(|[a, b]| [a.min(b), a.max(b)]).collect();
    edges.sort_unstable();
    let lone = edges.chunk_by(|a, b| a == b).filter(|same| same.len() == 1).map(|same| same[0]);
    let mut boundary: Vec<_> = lone.flat_map(|[a, b]| [[a, b], [b, a]]).collect();
    boundary.sort_unstable();
    boundary
}

/// Whether an edge is on the boundary. For a vertex, pass it as both ends.
fn is_on(boundary: &[[u32; 2]], [a, b]: [u32; 2]) -> bool {
    if a == b {
        return boundary.binary_search_by_key(&a, |edge| edge[0]).is_ok();
    }
    boundary.binary_search(&[a, b]).is_ok()
}
