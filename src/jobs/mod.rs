//! One function for each command: paths in, a typed result out.

use std::path::Path;

use crate::formats::{Context, Format, SideFile, SideFiles};
use crate::motion::{Clip, Error, Limits, Overrides, Result};

struct Around<'a>(&'a Path);

impl SideFiles for Around<'_> {
    fn folder_name(&self) -> Option<String> {
        Some(self.0.parent()?.file_name()?.to_string_lossy().into_owned())
    }

    fn beside(&self, path: &str) -> Result<Option<SideFile>> {
        Ok(self.named(&self.0.with_file_name(path)).ok())
    }

    fn above(&self, path: &str) -> Result<Option<SideFile>> {
        Ok(self.0.ancestors().skip(1).find_map(|folder| self.named(&folder.join(path)).ok()))
    }

    fn named(&self, path: &Path) -> Result<SideFile> {
        let bytes = std::fs::read(path).map_err(|cause| Error::reading(path, &cause))?;
        Ok(SideFile { name: path.display().to_string(), bytes })
    }
}

/// Reads every clip of a motion file.
pub fn load(path: impl AsRef<Path>) -> Result<Vec<Clip>> {
    let side_files = &Around(path.as_ref());
    let file = side_files.named(path.as_ref())?;
    let context =
        Context { overrides: &Overrides::default(), limits: &Limits::default(), side_files };
    let raw = Format::require(&file.name)?
        .read(&file.bytes, &context)
        .map_err(|e| e.in_file(&file.name))?;
    raw.into_iter().map(|raw| crate::rig::conform(raw, context.overrides)).collect()
}
