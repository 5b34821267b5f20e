//! Body models already read. One is a hundred megabytes, and serves thousands of clips.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::FileFingerprint;
use crate::base::Result;
use crate::formats::npz::BodyModel;
use crate::motion::Limits;

/// Each is under a megabyte once reduced to its joints.
static KNOWN: Mutex<Vec<(PathBuf, FileFingerprint, Arc<BodyModel>)>> = Mutex::new(Vec::new());

/// The model at the absolute `path`, read again only if the file has changed.
pub(super) fn get(
    path: &Path,
    limits: &Limits,
) -> Result<Option<(Arc<BodyModel>, FileFingerprint)>> {
    // Held while reading, so that workers wait for one copy instead of each loading its own.
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    known.retain_mut(|(other, fingerprint, _)| other != path || fingerprint.is_unchanged(path));
    if let Some((_, fingerprint, model)) = known.iter().find(|(other, ..)| other == path) {
        return Ok(Some((model.clone(), *fingerprint)));
    }
    let Some((bytes, fingerprint)) = super::reader::read_fingerprinted(path, limits)? else {
        return Ok(None);
    };
    let model = Arc::new(BodyModel::read(&bytes, limits)?);
    known.push((path.to_owned(), fingerprint, model.clone()));
    Ok(Some((model, fingerprint)))
}
