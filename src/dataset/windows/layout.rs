//! The columns of a window: their shapes, and what moving the window does to each.

use super::{Options, bad_option};
use crate::base::{Code, Error, Result};
use crate::dataset::{SkeletonEntry, columns};
use crate::features::Placement;
use crate::motion::{Channel, Dtype, Quantity, Space};

pub(crate) struct Layout {
    pub(crate) name: String,
    /// Of one frame.
    pub(crate) shape: Vec<usize>,
    pub(crate) is_flags: bool,
    /// `None` if moving the window leaves the column as it is, or the window is never moved.
    moves: Option<(Quantity, Space)>,
}

impl Layout {
    fn of(channel: &Channel, joints: usize, options: &Options) -> Result<Self> {
        let Channel { name, quantity, space, .. } = channel;
        let moves = match (quantity, space) {
            _ if options.align.is_none() && !options.turned => None,
            (Quantity::Scalar, _) | (_, Space::Body) => None,
            (Quantity::Unknown, _) | (_, Space::Unknown) => {
                let message = format!(
                    "this posemill cannot tell how {name:?} turns; leave it out with `columns=`"
                );
                return Err(Error::new(Code::WindowsColumn, message));
            }
            _ => Some((*quantity, *space)),
        };
        Ok(Self {
            name: name.to_string(),
            shape: channel.shape.clone().unwrap_or_else(|| vec![joints, 3]),
            is_flags: channel.dtype == Dtype::Uint8,
            moves,
        })
    }

    pub(super) fn all(entry: &SkeletonEntry, options: &Options) -> Result<Vec<Self>> {
        let layout = |channel| Self::of(channel, entry.names.len(), options);
        let fixed = entry.columns.iter().filter(|column| column.shape.is_some());
        let Some(names) = &options.columns else { return fixed.map(layout).collect() };
        if names.is_empty() {
            return Err(bad_option("`columns` is empty"));
        }
        let offered = (entry.columns.iter())
            .filter(|column| column.shape.is_some() || column.name == columns::TRANSLATIONS);
        let find = |name: &String| {
            offered.clone().find(|column| column.name == *name).ok_or_else(|| {
                let why = match name.as_str() {
                    columns::SOURCE_CONTACTS => {
                        "differs from clip to clip, so only `Dataset.frames` has it"
                    }
                    _ => "is not in the dataset",
                };
                let names: Vec<_> = offered.clone().map(|column| &column.name).collect();
                Error::new(
                    Code::WindowsColumn,
                    format!("{name:?} {why}; `columns=` takes {names:?}"),
                )
            })
        };
        names.iter().map(|name| layout(find(name)?)).collect()
    }

    pub(crate) fn width(&self) -> usize {
        self.shape.iter().fold(1, |width, &size| width.saturating_mul(size))
    }

    pub(crate) fn is_moved(&self) -> bool {
        self.moves.is_some()
    }

    pub(super) fn place(&self, values: &mut [f32], placement: &Placement) {
        let Some((quantity, space)) = self.moves else { return };
        // Of a column in parent space, only joint 0 is in the world.
        let step =
            if space == Space::Parent { (self.width() / quantity.width()).max(1) } else { 1 };
        for entry in values.chunks_exact_mut(quantity.width()).step_by(step) {
            quantity.transform(entry, placement);
        }
    }
}
