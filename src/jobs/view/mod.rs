//! Clips of files and datasets, as a page that plays them or as a strip of poses.

mod sample;
mod selection;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

pub(crate) use selection::{Selection, with_contacts, with_defaults};
use serde::{Deserialize, Serialize};

use super::page::{check_page, save_page};
use crate::base::{Code, Error, Note, Result};
use crate::motion::Overrides;
use crate::report::Strip;
use crate::source::Spec;
use crate::stages::scene::SceneOption;

/// The most that motion may take in a saved page, so that it opens at once and can be mailed.
const PAGE_BYTES: usize = 16_000_000;

#[derive(Deserialize)]
pub(crate) struct ViewOptions {
    /// Globs for ids. Without any, every clip.
    pub(crate) clips: Vec<String>,
    /// Seconds from each clip's first frame.
    pub(crate) start: Option<f64>,
    pub(crate) end: Option<f64>,
    pub(crate) overlay: bool,
    /// Replaces a dataset's own scene.
    pub(crate) scene: SceneOption,
    pub(crate) jobs: Option<NonZeroUsize>,
}

#[derive(Serialize)]
pub(crate) struct Viewed {
    pub(crate) path: PathBuf,
    pub(crate) bytes: usize,
    pub(crate) clips: Vec<String>,
    pub(crate) notes: Vec<Note>,
}

pub(crate) fn view(
    paths: Vec<PathBuf>,
    output: &Path,
    options: ViewOptions,
    strip: Strip,
    overrides: &Overrides,
) -> Result<Viewed> {
    let extension = output.extension().unwrap_or_default().to_ascii_lowercase();
    if extension != "html" && extension != "svg" {
        let message = "the name must end in .html for the viewer, or in .svg for a strip of poses";
        return Err(Error::new(Code::ViewFormat, message).in_file(output.display()));
    }
    if extension == "svg" && options.scene.is_given() {
        let message = "a strip of poses shows no scene; let the name end in .html";
        return Err(Error::new(Code::ViewFormat, message).in_file(output.display()));
    }
    check_page(output)?;
    let mut selection = Selection::of(&Spec::paths(paths), options, overrides, &())?;
    let text = if extension == "svg" { selection.strip(strip) } else { selection.page(PAGE_BYTES) };
    save_page(output, &text)?;
    let clips = selection.excerpts.into_iter().map(|excerpt| excerpt.clip.id).collect();
    Ok(Viewed { path: output.to_owned(), bytes: text.len(), clips, notes: selection.notes })
}
