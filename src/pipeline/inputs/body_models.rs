//! Body models already read. One is a hundred megabytes, and serves thousands of clips.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::base::Result;
use crate::formats::npz::BodyModel;
use crate::motion::Limits;
use crate::pipeline::fingerprint::FileFingerprint;

/// Each is under a megabyte once reduced to its joints.
static KNOWN: Mutex<Vec<(PathBuf, FileFingerprint, Arc<BodyModel>)>> = Mutex::new(Vec::new());

/// The model at the absolute `path`, read again only if the file has changed.
pub(super) fn get(
    path: &Path,
    limits: &Limits,
) -> Result<Option<(Arc<BodyModel>, FileFingerprint)>> {
    // Held while reading, so that workers wait for one copy instead of each loading its own.
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    known.retain_mut(|(other, stamp, _)| other != path || stamp.is_unchanged(path));
    if let Some((_, stamp, model)) = known.iter().find(|(other, ..)| other == path) {
        return Ok(Some((model.clone(), *stamp)));
    }
    let Some((bytes, stamp)) = super::reading::read_stamped(path, limits)? else { return Ok(None) };
    let model = Arc::new(BodyModel::read(&bytes, limits)?);
    known.push((path.to_owned(), stamp, model.clone()));
    Ok(Some((model, stamp)))
}
