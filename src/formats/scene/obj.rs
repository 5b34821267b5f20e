//! The faces of a Wavefront OBJ file. Its materials, groups, lines and normals are passed over.

use std::str::SplitWhitespace;

use tobj::{LoadError, LoadOptions};

use super::polygon::{MOST_CORNERS, triangulate};
use super::{FURTHEST_M, check_room, description, is_in_range};
use crate::base::{Code, Error, Result};
use crate::formats::{encoding, refuse_impostor};
use crate::math::Vec3;
use crate::scene::Mesh;

/// A mesh counts as inside out if its net downward-facing area exceeds this share of the total.
const FACING_DOWN: f32 = 0.5;

/// `room` is the remaining triangle budget.
pub(super) fn read(bytes: &[u8], stated: &description::Mesh, room: usize) -> Result<Mesh> {
    refuse_impostor(bytes)?;
    let text = geometry(&encoding::decode(bytes).0);
    let corners = || statements(&text, "f").map(|(line, words)| (line, words.count()));
    if let Some((line, count)) = corners().find(|(_, count)| !(3..=MOST_CORNERS).contains(count)) {
        let message = format!("a face needs 3 to {MOST_CORNERS} corners, but this has {count}");
        return Err(bad(message).at_line(line));
    }
    check_room(corners().map(|(_, count)| count - 2).sum(), room)?;
    let scale = stated.unit.metres() as f32;
    let is_far = |word: &str| word.parse().is_ok_and(|value: f32| !is_in_range(value * scale));
    if let Some((line, _)) = statements(&text, "v").find(|(_, words)| words.clone().any(is_far)) {
        let message = format!("a vertex must be within {FURTHEST_M} m of 0; check it, and `unit`");
        return Err(bad(message).at_line(line));
    }

    let polygons = parse(&text)?;
    let placed = |at: &[f32]| stated.up.turn(Vec3::from_column_slice(at) * scale);
    let vertices: Vec<Vec3> = polygons.positions.chunks_exact(3).map(placed).collect();
    let (mut faces, mut rest) = (Vec::new(), polygons.indices.as_slice());
    for (_, count) in corners() {
        let Some((polygon, later)) = rest.split_at_checked(count) else { break };
        triangulate(polygon, &vertices, &mut faces);
        rest = later;
    }
    let mesh = Mesh::new(&vertices, faces)
        .ok_or_else(|| bad("it has no face with an area; export the mesh as Wavefront OBJ"))?;
    refuse_upside_down(&mesh)?;
    Ok(mesh)
}

/// The text with only positions and their indices, each on the line where it was.
fn geometry(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    for line in text.lines() {
        let mut words = line.split('#').next().unwrap_or_default().split_whitespace();
        if let Some(keyword @ ("v" | "f")) = words.next() {
            kept.push_str(keyword);
            // Colours may follow a position.
            for word in words.take(if keyword == "v" { 3 } else { usize::MAX }) {
                kept.extend([" ", word.split('/').next().unwrap_or_default()]);
            }
        }
        kept.push('\n');
    }
    kept
}

/// The number of each line that starts with `keyword`, and its other words.
fn statements<'a>(
    text: &'a str,
    keyword: &'a str,
) -> impl Iterator<Item = (usize, SplitWhitespace<'a>)> {
    let lines = (1..).zip(text.lines());
    lines.filter_map(move |(line, text)| {
        Some((line, text.strip_prefix(keyword)?.split_whitespace()))
    })
}

fn parse(text: &str) -> Result<tobj::Mesh> {
    let mut unread = text.as_bytes();
    let no_materials = |_: &_| Err(LoadError::OpenFileFailed);
    let cause = match tobj::load_obj_buf(&mut unread, &LoadOptions::default(), no_materials) {
        Ok((mut models, _)) => return Ok(models.pop().map(|model| model.mesh).unwrap_or_default()),
        Err(cause) => cause,
    };
    let last_read = text[..text.len() - unread.len()].lines().count();
    Err(match cause {
        LoadError::PositionParseError => bad("a vertex needs three numbers").at_line(last_read),
        LoadError::FaceVertexOutOfBounds => missing_vertex(text),
        _ => bad("the corners of a face must be the numbers of vertices").at_line(last_read),
    })
}

/// `tobj` finds this out at the end, and does not say where.
fn missing_vertex(text: &str) -> Error {
    let lines: Vec<usize> = statements(text, "v").map(|(line, _)| line).collect();
    let fault = statements(text, "f").find_map(|(line, words)| {
        let (earlier, all) = (lines.partition_point(|&at| at < line) as i64, lines.len() as i64);
        let mut corners = words.filter_map(|word| word.parse::<i64>().ok());
        let corner = corners.find(|corner| *corner == 0 || !(-earlier..=all).contains(corner))?;
        let message = format!("this face names vertex {corner}, but there are {all}, from 1 up");
        Some(bad(message).at_line(line))
    });
    fault.unwrap_or_else(|| bad("a face names a vertex that is not there"))
}

/// Rays from above would pass through it, and all that stands on it would count as inside.
fn refuse_upside_down(mesh: &Mesh) -> Result<()> {
    let areas = || mesh.faces().map(|[a, b, c]| (b - a).cross(&(c - a)));
    let (down, all) = (areas().map(|area| -area.y), areas().map(|area| area.norm()));
    if down.sum::<f32>() > FACING_DOWN * all.sum::<f32>() {
        return Err(bad(
            "its faces point down, so nothing could stand on it; check `up`, or flip \
                        the faces so that their corners run anticlockwise seen from above",
        ));
    }
    Ok(())
}

fn bad(message: impl Into<String>) -> Error {
    Error::new(Code::SceneBadMesh, message)
}
