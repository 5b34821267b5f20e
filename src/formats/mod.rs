//! Bytes to motion and back, one module a format. Nothing here touches the file system.

mod binding;
mod bvh;
pub(crate) mod encoding;
pub(crate) mod fbx;
mod fit;
pub(crate) mod gltf;
mod impostor;
pub(crate) mod nodes;
pub(crate) mod npz;
pub(crate) mod pickle;
mod rate;
pub(crate) mod robot;
pub(crate) mod scene;
pub(crate) mod settings;
pub(crate) mod table;
pub(crate) mod timing;

use std::path::{Path, PathBuf};
use std::sync::Arc;

#[cfg(feature = "bench")]
pub(crate) use bvh::scan_numbers;
pub(crate) use impostor::refuse_impostor;

use crate::base::{Code, Error, Note, Result};
use crate::motion::{Clip, Limits, Overrides, RawClip};
use crate::robot::Robot;

/// Most files with this extension are tables, so one is motion only where the user says so.
const CSV: &str = "csv";

/// Every format. Adding one is a module and a line here.
const FORMATS: &[Format] = &[
    Format { extension: "anim.glb", read: gltf::read, write: Some(gltf::write::bones) },
    Format { extension: "bvh", read: bvh::read, write: Some(bvh::write) },
    Format { extension: CSV, read: robot::csv::read, write: Some(robot::csv::write) },
    Format { extension: "fbx", read: fbx::read, write: Some(fbx::write::alone) },
    Format { extension: "glb", read: gltf::read, write: Some(gltf::write::character) },
    Format { extension: "gltf", read: gltf::read, write: None },
    Format { extension: "npz", read: npz::read, write: Some(npz::write) },
    Format { extension: "vrm", read: gltf::read, write: None },
    Format { extension: "vrma", read: gltf::read, write: Some(gltf::write::vrma) },
    Format { extension: "amass.npz", read: npz::read, write: Some(npz::write_amass) },
    Format { extension: "isaac.npz", read: npz::read, write: Some(robot::training::for_isaac) },
    Format { extension: "npy", read: npz::read_npy, write: None },
    Format { extension: "pkl", read: pickle::read, write: None },
    Format { extension: "pt", read: pickle::read, write: None },
    Format { extension: "pth", read: pickle::read, write: None },
];

pub(crate) struct Format {
    /// In lower case, without the dot.
    pub(crate) extension: &'static str,
    read: fn(&[u8], &Context) -> Result<Vec<RawClip>>,
    /// `None` for a format that is only read.
    write: Option<Writer>,
}

type Writer = fn(&Clip) -> Result<Written>;

/// What a reader may know beside a file's bytes.
pub(crate) struct Context<'a> {
    pub(crate) overrides: &'a Overrides,
    pub(crate) limits: &'a Limits,
    pub(crate) side_files: &'a dyn SideFiles,
}

/// The files around the one being read, on disk or in the same archive. A run records each one
/// that is asked for, found or not, so that a change to it makes the result stale.
pub(crate) trait SideFiles {
    /// The name of the folder that holds the file being read.
    fn folder_name(&self) -> Option<String>;
    /// `path` below the file's own folder.
    fn beside(&self, path: &str) -> Result<Option<SideFile>>;
    /// `path` below the nearest folder that has it, from the file's own upward.
    fn above(&self, path: &str) -> Result<Option<SideFile>>;
    /// A file that the user named, which must exist.
    fn named(&self, path: &Path) -> Result<SideFile>;
    /// The robot whose model the user named. It is read from that one file, unless this is overridden.
    fn robot(&self, path: &Path, limits: &Limits) -> Result<Arc<Robot>> {
        robot::read(&self.named(path)?, &|_, _| Ok(None), &Default::default(), limits).map(Arc::new)
    }

    /// The body model at a path that the user named, or `None` if there is no such file.
    fn body_model(&self, path: &Path, limits: &Limits) -> Result<Option<Arc<npz::BodyModel>>> {
        Ok(Some(Arc::new(npz::BodyModel::read(&self.named(path)?.bytes, limits)?)))
    }
}

/// For reading BVH from memory.
#[cfg(any(test, feature = "bench"))]
pub(crate) struct NoSideFiles;

#[cfg(any(test, feature = "bench"))]
impl SideFiles for NoSideFiles {
    fn folder_name(&self) -> Option<String> {
        None
    }

    fn beside(&self, _: &str) -> Result<Option<SideFile>> {
        Ok(None)
    }

    fn above(&self, _: &str) -> Result<Option<SideFile>> {
        Ok(None)
    }

    fn named(&self, _: &Path) -> Result<SideFile> {
        unreachable!("BVH has no side files")
    }
}

pub(crate) struct SideFile {
    /// For messages.
    pub(crate) name: String,
    pub(crate) bytes: Vec<u8>,
}

/// A clip in some format.
pub(crate) struct Written {
    pub(crate) bytes: Vec<u8>,
    /// Files that other programs expect beside it, to be written unless they are there already.
    pub(crate) side_files: Vec<SideFile>,
    /// What the format could not keep.
    pub(crate) notes: Vec<Note>,
}

impl Format {
    /// The format that a file's name promises, if any. Of `a.b.c`, `b.c` goes before `c`.
    pub(crate) fn of(name: &str) -> Option<&'static Self> {
        Self::with_tables(name).filter(|format| format.extension != CSV)
    }

    /// The same where a CSV is taken for a robot's motion.
    pub(crate) fn with_tables(name: &str) -> Option<&'static Self> {
        name.match_indices('.').find_map(|(dot, _)| {
            FORMATS.iter().find(|format| format.extension.eq_ignore_ascii_case(&name[dot + 1..]))
        })
    }

    /// As [`Format::of`], for a file that the user named.
    pub(crate) fn require(name: &str) -> Result<&'static Self> {
        Self::with_tables(name).ok_or_else(|| {
            let known: Vec<_> =
                FORMATS.iter().map(|format| format!(".{}", format.extension)).collect();
            let message = format!("the name must end in one of {}", known.join(", "));
            Error::new(Code::FileUnknownFormat, message).in_file(name)
        })
    }

    /// As [`Format::require`], for a file that is to be written.
    pub(crate) fn writable(name: &str) -> Result<&'static Self> {
        match Self::with_tables(name) {
            Some(format) => format.writer().map(|_| format),
            None => {
                let message = format!("the name must end in one of {}", written_extensions());
                Err(Error::new(Code::FileUnknownFormat, message))
            }
        }
        .map_err(|error| error.in_file(name))
    }

    /// Every format that can be written.
    pub(crate) fn written() -> impl Iterator<Item = &'static Self> {
        FORMATS.iter().filter(|format| format.write.is_some())
    }

    pub(crate) fn write(&self, clip: &Clip) -> Result<Written> {
        self.writer()?(clip)
    }

    fn writer(&self) -> Result<Writer> {
        self.write.ok_or_else(|| {
            let (this, others) = (self.extension, written_extensions());
            let message = format!(".{this} is read but not written; choose one of {others}");
            Error::new(Code::FileReadOnlyFormat, message)
        })
    }

    /// At least one clip.
    pub(crate) fn read(&self, bytes: &[u8], context: &Context) -> Result<Vec<RawClip>> {
        refuse_impostor(bytes)?;
        (self.read)(bytes, context)
    }
}

/// `path` without its extension, which may have two parts: `walk.anim.glb` gives `walk`.
pub(crate) fn stem(path: &Path) -> PathBuf {
    let format = Format::of(&path.file_name().unwrap_or_default().to_string_lossy());
    let parts = format.map_or(1, |format| format.extension.split('.').count());
    (0..parts).fold(path.to_owned(), |path, _| path.with_extension(""))
}

fn written_extensions() -> String {
    Format::written().map(|format| format!(".{}", format.extension)).collect::<Vec<_>>().join(", ")
}
