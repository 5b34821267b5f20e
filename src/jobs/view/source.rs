//! Reading a few of the clips of a file, a folder or a dataset.

use std::path::PathBuf;

use crate::base::{Code, Error, Result};
use crate::dataset::{Dataset, is_dataset};
use crate::motion::{Clip, Limits, Overrides};
use crate::scene::Scenery;
use crate::source::{Input, OpenOptions, Spec};

pub(crate) enum Source {
    Path(PathBuf),
    /// A file that was found in a folder.
    Found(Box<Input>),
    #[cfg(feature = "python")]
    Clip(Box<Clip>),
}

impl Source {
    /// Itself or, for a folder that is no dataset, the motion files in it.
    pub(super) fn searched(self) -> Result<Vec<Self>> {
        match self {
            Self::Path(path) if path.is_dir() && !is_dataset(&path) => {
                let found =
                    crate::source::Source::open(&Spec::paths([&path]), &OpenOptions::default())?;
                if found.inputs.is_empty() {
                    let message = "the folder is no dataset, and holds no motion files";
                    return Err(Error::new(Code::ViewNoClips, message).in_file(path.display()));
                }
                Ok(found.inputs.into_iter().map(|input| Self::Found(Box::new(input))).collect())
            }
            other => Ok(vec![other]),
        }
    }

    /// Up to `room` of the wanted clips, how many are wanted, and what is around them. Of a
    /// dataset, no others are read.
    pub(super) fn clips(
        self,
        is_wanted: &impl Fn(&str, f64) -> bool,
        room: usize,
        overrides: &Overrides,
    ) -> Result<(Vec<Clip>, usize, Scenery)> {
        let mut clips = match self {
            Self::Path(path) if path.is_dir() => {
                return Dataset::read(&path, |dataset| {
                    let mut rows = Vec::new();
                    dataset.for_each_clip(|row| {
                        rows.extend(
                            is_wanted(&row.clip_id, row.frames as f64 / row.fps).then_some(row),
                        );
                    })?;
                    let count = rows.len();
                    let clips = dataset.load(&spread(rows, room))?;
                    Ok((clips.into_iter().collect::<Result<_>>()?, count, dataset.scenery()?))
                });
            }
            Self::Path(path) => Input::file(&path).load(overrides, &Limits::default())?,
            Self::Found(input) => input.load(overrides, &Limits::default())?,
            #[cfg(feature = "python")]
            Self::Clip(clip) => vec![*clip],
        };
        clips.retain(|clip| is_wanted(clip.id(), clip.frames() as f64 / clip.fps()));
        let count = clips.len();
        Ok((spread(clips, room), count, Scenery::default()))
    }
}

/// At most `most` of the items, evenly spaced, since neighbours tend to be alike.
pub(super) fn spread<T>(items: Vec<T>, most: usize) -> Vec<T> {
    let count = items.len();
    let items = items.into_iter().enumerate();
    items.filter(|(index, _)| index * most % count < most).map(|(_, item)| item).collect()
}
