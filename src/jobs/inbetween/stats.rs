//! Statistics from a file, such as the paper's.

use std::path::Path;

use crate::base::{Code, Error, Result};
use crate::eval::inbetween::Statistics;
use crate::formats::npz::archive::Archive;
use crate::motion::{Limits, Unit};

/// `unit` is that of the values in the file.
pub(super) fn read(path: &Path, unit: Unit) -> Result<Statistics> {
    let unreadable = |cause| Error::reading(path, &cause);
    let placed = |error: Error| error.in_file(path.display());
    Limits::default().check_file(path.metadata().map_err(unreadable)?.len()).map_err(placed)?;
    parse(&std::fs::read(path).map_err(unreadable)?, unit).map_err(placed)
}

fn parse(bytes: &[u8], unit: Unit) -> Result<Statistics> {
    let archive = Archive::open(bytes, &Limits::default())?;
    let metres = |key| -> Result<Vec<f64>> {
        let values = archive.array(key)?.numbers::<f64>()?;
        Ok(values.iter().map(|value| value * unit.metres()).collect())
    };
    let (mean, deviation) = (metres("x_mean")?, metres("x_std")?);
    let is_finite = mean.iter().chain(&deviation).all(|value| value.is_finite());
    if mean.len() != deviation.len() || !is_finite || deviation.iter().any(|&value| value < 0.0) {
        let message =
            "`x_mean` and `x_std` must be finite and of one size, and `x_std` not negative";
        return Err(Error::new(Code::InbetweenBadStats, message));
    }
    Ok(Statistics { mean, deviation })
}
