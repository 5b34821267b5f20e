//! A clip's file that a task has written for a folder.

use serde::{Deserialize, Serialize};

use super::ClipFile;
use crate::base::{Checksum, Result};
use crate::dataset::CLIP_FILES;
use crate::formats::{SideFile, Written};
use crate::pipeline::clip_files::stage_file;
use crate::pipeline::workspace::Workspace;
use crate::source::FileFingerprint;

/// A clip whose file a task has staged, and that may have been published since.
#[derive(Serialize, Deserialize)]
pub(in crate::pipeline) struct StagedClip {
    pub(super) clip: ClipFile,
    pub(super) file: FileFingerprint,
    /// The name and text of each file that belongs beside it.
    pub(super) side_files: Vec<(String, String)>,
}

impl StagedClip {
    pub(in crate::pipeline) fn new(
        mut clip: ClipFile,
        written: Written,
        workspace: &Workspace,
    ) -> Result<Self> {
        let file = stage_file(&staged_name(&clip), &written.bytes, workspace)?;
        let text = |file: SideFile| (file.name, String::from_utf8_lossy(&file.bytes).into_owned());
        clip.notes.extend(written.notes);
        Ok(Self { clip, file, side_files: written.side_files.into_iter().map(text).collect() })
    }

    /// Whether its file is as it was written, staged or published.
    pub(in crate::pipeline) fn is_intact(&mut self, workspace: &Workspace) -> bool {
        let staged = workspace.staged(&staged_name(&self.clip), self.file.checksum);
        self.file.is_unchanged(&staged)
            || self.file.is_unchanged(&workspace.root.join(&self.clip.path))
    }
}

/// Two inputs may give the same bytes under one name, and each has to be given its own answer.
pub(super) fn staged_name(clip: &ClipFile) -> String {
    format!("{CLIP_FILES}/{}", Checksum::of_value(&(&clip.source, &clip.clip_id, &clip.path)))
}
