//! The meshes that a model names, each reduced to its outermost points.

use std::collections::BTreeMap;
use std::io::Cursor;

use super::{Fetch, Wanted};
use crate::base::{Code, Note, Result};
use crate::formats::encoding::decode;
use crate::formats::{SideFile, refuse_impostor};
use crate::math::Vec3;
use crate::motion::Limits;
use crate::robot::Shape;

/// Meshes that one model may have read.
const MOST_MESHES: usize = 512;

pub(super) struct Meshes<'a> {
    fetch: Fetch<'a>,
    limits: &'a Limits,
    /// By the first path that was tried.
    known: BTreeMap<String, Option<Shape>>,
    bytes: u64,
    /// The first that is there but cannot be used, and why.
    unreadable: Option<String>,
}

impl<'a> Meshes<'a> {
    pub(super) fn new(fetch: Fetch<'a>, limits: &'a Limits) -> Self {
        Self { fetch, limits, known: BTreeMap::new(), bytes: 0, unreadable: None }
    }

    /// The first of `paths` that exists, scaled. `None` if none does, or it is neither STL nor OBJ.
    pub(super) fn shape(&mut self, paths: &[String], scale: Vec3) -> Result<Option<Shape>> {
        let Some(first) = paths.first() else { return Ok(None) };
        if !self.known.contains_key(first) && self.known.len() < MOST_MESHES {
            let shape = self.read(paths)?;
            self.known.insert(first.clone(), shape);
        }
        let mut shape = self.known.get(first).cloned().flatten();
        shape
            .iter_mut()
            .flat_map(|own| &mut own.points)
            .for_each(|at| at.component_mul_assign(&scale));
        Ok(shape)
    }

    fn read(&mut self, paths: &[String]) -> Result<Option<Shape>> {
        let parse =
            match paths[0].rsplit('.').next().unwrap_or_default().to_ascii_lowercase().as_str() {
                "stl" => stl,
                "obj" => obj,
                _ => return Ok(None),
            };
        let found = paths.iter().find_map(|path| (self.fetch)(path, Wanted::Mesh).transpose());
        let Some(SideFile { name, bytes }) = found.transpose()? else { return Ok(None) };
        self.bytes += bytes.len() as u64;
        self.limits.check_file(self.bytes).map_err(|error| error.in_file(&name))?;
        let vertices = refuse_impostor(&bytes)
            .map_err(|error| error.message().to_owned())
            .and_then(|()| parse(&bytes));
        let shape = vertices.and_then(|mut all| {
            all.retain(|at| at.norm().is_finite());
            Shape::mesh(&all).ok_or_else(|| "it has no vertices".to_owned())
        });
        Ok(shape.map_err(|cause| self.unreadable.get_or_insert(format!("{name}: {cause}"))).ok())
    }

    pub(super) fn note(&self) -> Option<Note> {
        let first = self.unreadable.as_ref()?;
        Some(Note::new(
            Code::RobotBadMesh,
            format!("did without a mesh that cannot be read, first {first}"),
        ))
    }
}

fn stl(bytes: &[u8]) -> Result<Vec<Vec3>, String> {
    // Many a binary file starts with `solid` too, which the reader takes for text.
    let count = bytes.get(80..84).and_then(|count| count.try_into().ok()).map(u32::from_le_bytes);
    let mut bytes = bytes.to_vec();
    if count.is_some_and(|count| 84 + 50 * u64::from(count) == bytes.len() as u64) {
        bytes[..80].fill(0);
    }
    let mut source = Cursor::new(bytes);
    let triangles = stl_io::create_stl_reader(&mut source).map_err(|cause| cause.to_string())?;
    let mut vertices = Vec::new();
    for triangle in triangles {
        vertices.extend(
            triangle.map_err(|cause| cause.to_string())?.vertices.map(|at| Vec3::from(at.0)),
        );
    }
    Ok(vertices)
}

fn obj(bytes: &[u8]) -> Result<Vec<Vec3>, String> {
    let no_materials = |_: &_| Err(tobj::LoadError::OpenFileFailed);
    let read = tobj::load_obj_buf(
        &mut decode(bytes).0.as_bytes(),
        &tobj::LoadOptions::default(),
        no_materials,
    );
    let (models, _) = read.map_err(|cause| cause.to_string())?;
    Ok(models
        .iter()
        .flat_map(|model| model.mesh.positions.chunks_exact(3).map(Vec3::from_column_slice))
        .collect())
}
