//! `manifest.json`: what a dataset holds and how it was made.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path};
use std::sync::Arc;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::journal::staged_path;
use super::{Journal, MANIFEST, damaged, migrate};
use crate::base::{Checksum, Code, Error, Result};
use crate::motion::{Channel, Clip, Mechanism, Role};

const FORMAT_VERSION: u64 = 1;

pub(super) const CONVENTIONS: [(&str, &str); 7] = [
    ("units", "Metres and seconds."),
    (
        "axes",
        "Right-handed with Y up. A body that faces forward looks along +Z, with its left at +X.",
    ),
    ("joints", "In the source's order, parents before children. The root's parent is -1."),
    (
        "rotations",
        "Unit quaternions, w x y z, local to the parent and continuous in sign from frame to frame.",
    ),
    ("lists", "A frame's list is flat and row-major; each column states its shape."),
    ("frames", "Counted from 0. Frame k is at k / fps seconds, and a range leaves out its end."),
    ("checksums", "XXH3 with 128 bits, in hexadecimal."),
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub(crate) format_version: u64,
    pub(crate) written_by: String,
    conventions: Value,
    /// With every default filled in.
    pub(crate) recipe: Value,
    pub(crate) skeletons: BTreeMap<String, SkeletonEntry>,
    /// Every file but the manifest itself.
    pub(crate) files: Vec<FileEntry>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FileEntry {
    /// Below the dataset's folder, with forward slashes.
    pub(crate) path: String,
    pub(crate) size: u64,
    pub(crate) checksum: Checksum,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SkeletonEntry {
    pub(crate) names: Vec<String>,
    pub(crate) parents: Vec<i64>,
    pub(crate) roles: BTreeMap<Role, String>,
    pub(crate) contact_points: Vec<String>,
    /// Only a robot has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) mechanism: Option<Arc<Mechanism>>,
    /// The list columns of its shards.
    pub(crate) columns: Vec<Channel>,
}

impl SkeletonEntry {
    pub(crate) fn of(clip: &Clip, columns: Vec<Channel>) -> Self {
        let names: Vec<String> = clip.names().map(str::to_owned).collect();
        Self {
            parents: clip
                .parents()
                .map(|parent| parent.map_or(-1, |parent| parent as i64))
                .collect(),
            roles: clip
                .body
                .roles
                .iter()
                .map(|(&role, &joint)| (role, names[joint].clone()))
                .collect(),
            contact_points: clip
                .body
                .contact_points
                .iter()
                .map(|point| point.name.clone())
                .collect(),
            mechanism: clip.mechanism.clone(),
            names,
            columns,
        }
    }

    pub(super) fn has(&self, column: &str) -> bool {
        self.columns.iter().any(|known| known.name == column)
    }

    /// Such as `j22-5f0c1e9ab374`: the joint count and a hash. Bone lengths play no part.
    pub(crate) fn id(&self) -> String {
        let hash =
            Checksum::of_value(&(&self.names, &self.parents, &self.roles, &self.contact_points));
        let hash = self.mechanism.as_ref().map_or(hash, |own| Checksum::of_value(&(hash, own)));
        format!("j{}-{}", self.names.len(), &hash.short()[..12])
    }
}

impl Manifest {
    pub(crate) fn new(
        recipe: Value,
        skeletons: BTreeMap<String, SkeletonEntry>,
        files: Vec<FileEntry>,
    ) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            written_by: concat!("posemill ", env!("CARGO_PKG_VERSION")).to_owned(),
            conventions: CONVENTIONS.into_iter().collect(),
            recipe,
            skeletons,
            files,
        }
    }

    /// The published one, whatever commit is under way. Readers use `Dataset::open`.
    pub(crate) fn read(dataset: &Path) -> Result<Self> {
        Self::in_force(dataset, None)
    }

    pub(super) fn in_force(dataset: &Path, journal: Option<&Journal>) -> Result<Self> {
        let path = dataset.join(MANIFEST);
        let CurrentManifest { bytes, .. } = CurrentManifest::read(dataset, journal).map_err(|cause| match cause.kind() {
            std::io::ErrorKind::NotFound | std::io::ErrorKind::NotADirectory => {
                let message = format!("no {MANIFEST} here, so this is not a finished dataset; `posemill run` makes one");
                Error::new(Code::DatasetNotFound, message).in_file(dataset.display())
            }
            _ => Error::reading(&path, &cause),
        })?;
        let json: Value = serde_json::from_slice(&bytes).map_err(|cause| damaged(&path, cause))?;
        if let Some(version) =
            json["format_version"].as_u64().filter(|&version| version > FORMAT_VERSION)
        {
            let message = format!(
                "the dataset has format {version}, but this posemill knows only {FORMAT_VERSION}; upgrade it"
            );
            return Err(Error::new(Code::DatasetNewerFormat, message).in_file(path.display()));
        }
        let mut manifest: Self =
            serde_json::from_value(json).map_err(|cause| damaged(&path, cause))?;
        for entry in manifest.skeletons.values_mut() {
            let (joints, points) = (entry.names.len(), entry.contact_points.len());
            migrate::describe(&mut entry.columns, joints, points, &manifest.recipe);
        }
        match manifest.files.iter().find(|file| !stays_inside(&file.path)) {
            Some(file) => Err(damaged(
                &path,
                format!("it lists {:?}, which is outside the dataset", file.path),
            )),
            None => Ok(manifest),
        }
    }

    pub(crate) fn file(&self, path: &str) -> Option<&FileEntry> {
        self.files.iter().find(|file| file.path == path)
    }
}

/// Whether a path from a dataset's own files names something below its folder.
pub(crate) fn stays_inside(path: &str) -> bool {
    !path.is_empty()
        && Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
}

/// The bytes of the current manifest: the staged one during a commit, else the published one.
pub(super) struct CurrentManifest {
    pub(super) bytes: Vec<u8>,
    pub(super) written: Option<SystemTime>,
}

impl CurrentManifest {
    pub(super) fn read(root: &Path, journal: Option<&Journal>) -> io::Result<Self> {
        let staged = journal.and_then(|journal| {
            let (_, content) = journal.files.iter().find(|(name, _)| name == MANIFEST)?;
            let staged = Self::at(&staged_path(root, MANIFEST, content.checksum)).ok()?;
            // A later, uncommitted run may have overwritten the staged file.
            (Checksum::of(&staged.bytes) == content.checksum).then_some(staged)
        });
        staged.map_or_else(|| Self::at(&root.join(MANIFEST)), Ok)
    }

    fn at(path: &Path) -> io::Result<Self> {
        // Opening a named pipe would wait for ever.
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a plain file"));
        }
        let (mut file, mut bytes) = (File::open(path)?, Vec::new());
        file.read_to_end(&mut bytes)?;
        Ok(Self { bytes, written: file.metadata()?.modified().ok() })
    }
}
