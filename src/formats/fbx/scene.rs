//! Having ufbx parse a file, and what the file states of its space.

use std::f32::consts::FRAC_1_SQRT_2;

use ufbx::{AllocatorOpts, CoordinateAxis, ErrorType, LoadOpts, Scene, SceneRoot};

use crate::base::{Code, Error, Note, Result};
use crate::math::{Quat, Vec3, from_wxyz};
use crate::motion::{Limits, Up};

/// No file but this one is read. Meshes are left out if they are damaged or over the limits.
pub(super) fn load(bytes: &[u8], limits: &Limits) -> Result<SceneRoot> {
    let memory_limit =
        usize::try_from(limits.file_mb.saturating_mul(1 << 20)).unwrap_or(usize::MAX);
    // ufbx takes 0 for no limit.
    let allocator = || AllocatorOpts { memory_limit: memory_limit.max(1), ..Default::default() };
    let options = |ignore_geometry| LoadOpts {
        temp_allocator: allocator(),
        result_allocator: allocator(),
        file_format: ufbx::FileFormat::Fbx,
        ignore_geometry,
        skip_mesh_parts: true,
        skip_skin_vertices: true,
        ignore_embedded: true,
        load_external_files: false,
        node_depth_limit: u32::try_from(limits.depth).unwrap_or(u32::MAX),
        unicode_error_handling: ufbx::UnicodeErrorHandling::ReplacementCharacter,
        ..LoadOpts::default()
    };
    let load = |ignore_geometry| {
        ufbx::load_memory(bytes, options(ignore_geometry)).map_err(|error| refusal(&error, limits))
    };
    // A mesh that is damaged or too large must not cost the motion.
    load(false).or_else(|_| load(true))
}

fn refusal(error: &ufbx::Error, limits: &Limits) -> Error {
    let damaged =
        |cause: &str| Error::new(Code::FbxDamaged, format!("{cause}; copy or export it again"));
    // ufbx stops at a limit, so all that is known is that it was passed.
    let over = |code, what: String, key: &str| {
        let advice = Limits::advice(key);
        Error::new(code, format!("{what}; {advice}"))
    };
    match error.type_ {
        ErrorType::MemoryLimit | ErrorType::OutOfMemory => over(
            Code::LimitFileSize,
            format!("it needs over {} MiB unpacked", limits.file_mb),
            "file_mb",
        ),
        ErrorType::NodeDepthLimit => over(
            Code::LimitDepth,
            format!("it has over {} nodes in one chain", limits.depth),
            "depth",
        ),
        ErrorType::TruncatedFile => damaged("the file is cut short"),
        _ => damaged(&format!("this is not FBX, or is damaged ({})", error.description)),
    }
}

/// `None` if the file's axes make no sense.
pub(super) fn up(scene: &Scene) -> Option<Up> {
    Some(match scene.settings.axes.up {
        CoordinateAxis::PositiveX => Up::X,
        CoordinateAxis::NegativeX => Up::NegativeX,
        CoordinateAxis::PositiveY => Up::Y,
        CoordinateAxis::NegativeY => Up::NegativeY,
        CoordinateAxis::PositiveZ => Up::Z,
        CoordinateAxis::NegativeZ => Up::NegativeZ,
        CoordinateAxis::Unknown => return None,
    })
}

fn direction(axis: CoordinateAxis) -> Vec3 {
    // They are numbered +X, -X, +Y and so on.
    let (along, sign) = (axis as usize / 2, [1.0, -1.0][axis as usize % 2]);
    Vec3::from_fn(|row, _| if row == along { sign } else { 0.0 })
}

/// If the file's space is left-handed, its sideways axis, along which it is reflected.
pub(super) fn mirror_axis(scene: &Scene) -> Option<usize> {
    let axes = &scene.settings.axes;
    let [right, up, front] = [axes.right, axes.up, axes.front].map(direction);
    (right.cross(&up).dot(&front) < 0.0).then(|| right.iamax())
}

/// The turn about the up axis that makes the file's front a clip's +Z, if it needs one.
///
/// A rule that gives another up axis says that the file's axes are wrong, so they are not used.
pub(super) fn front_turn(scene: &Scene, ruled_up: Option<Up>) -> Option<Quat> {
    let up = up(scene).filter(|&up| ruled_up.is_none_or(|ruled| ruled == up))?;
    let front = up.turn(direction(scene.settings.axes.front));
    let (w, sine) = match (front.x as i8, front.z as i8) {
        (1, _) => (FRAC_1_SQRT_2, -FRAC_1_SQRT_2),
        (-1, _) => (FRAC_1_SQRT_2, FRAC_1_SQRT_2),
        (_, -1) => (0.0, 1.0),
        _ => return None,
    };
    let axis = up.turn_back(Vec3::y()) * sine;
    Some(from_wxyz([w, axis.x, axis.y, axis.z]))
}

/// What was changed or mended that bears on a skeleton or its motion.
pub(super) fn notes(scene: &Scene, ruled_up: Option<Up>) -> Vec<Note> {
    let has = |kind| scene.metadata.warnings.iter().any(|warning| warning.type_ == kind);
    let mut notes = Vec::new();
    if mirror_axis(scene).is_some() {
        let message = "the file states left-handed axes, so its sideways axis was reversed";
        notes.push(Note::new(Code::FbxLeftHanded, message));
    }
    if front_turn(scene, ruled_up).is_some() {
        let message = "the file states another front axis, so it was turned about its up axis";
        notes.push(Note::new(Code::FbxTurned, message));
    }
    if has(ufbx::WarningType::BadUnicode) {
        notes.push(Note::new(Code::FbxBadNames, "bytes of text that are not UTF-8 became U+FFFD"));
    }
    if has(ufbx::WarningType::TruncatedArray) || has(ufbx::WarningType::DuplicateObjectId) {
        let message = "the file has arrays cut short or objects that share an id, and was read on";
        notes.push(Note::new(Code::FbxMended, message));
    }
    notes
}
