//! Reading the clips and telling training from test.

use std::path::Path;

use rayon::prelude::*;

use super::InbetweenOptions;
use crate::motion::{Clip, Limits, Note, Result};
use crate::pipeline::{discover, glob};

pub(super) struct Data {
    pub(super) train: Vec<Clip>,
    pub(super) test: Vec<Clip>,
    pub(super) notes: Vec<Note>,
}

impl Data {
    pub(super) fn read(path: &Path, options: &InbetweenOptions) -> Result<Self> {
        let found = discover(&[path.display().to_string()], Path::new(""), Path::new(""))?;
        let files =
            found.inputs.par_iter().map(|input| input.load(&options.reading, &Limits::default()));
        let clips = files.collect::<Result<Vec<_>>>()?.into_iter().flatten();
        let held_out = glob(options.test.first().map_or("**/*subject5", String::as_str))?;
        let (test, train) = clips.partition(|clip| held_out.is_match(&clip.id));
        Ok(Self { train, test, notes: Vec::new() })
    }
}
