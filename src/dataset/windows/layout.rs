//! The columns of a window: their shapes, and what moving the window does to each.

use super::align::Placement;
use super::{Options, bad_option};
use crate::base::{Code, Error, Result};
use crate::dataset::columns::{self, Column, Dtype};
use crate::dataset::{Dataset, SkeletonEntry};
use crate::features::Kind;
use crate::math::{Quat, SixD, Vec3, from_matrix, from_six_d, from_wxyz};
use crate::math::{to_axis_angle, to_matrix, to_six_d, to_wxyz};

pub(crate) struct Layout {
    pub(crate) name: String,
    /// Of one frame.
    pub(crate) shape: Vec<usize>,
    pub(crate) is_flags: bool,
    /// `None` if moving the window leaves the column as it is, or the window is never moved.
    moves: Option<(Quantity, Reach)>,
}

#[derive(Clone, Copy)]
enum Quantity {
    Point,
    Direction,
    Quaternion,
    SixD(SixD),
    Matrix,
    AxisAngle,
    /// A point's x and z, then a direction's.
    GroundPlace,
}

/// Which of a frame's entries are in world space.
#[derive(Clone, Copy)]
enum Reach {
    Root,
    All,
}

impl Layout {
    pub(super) fn all(
        dataset: &Dataset,
        entry: &SkeletonEntry,
        options: &Options,
    ) -> Result<Vec<Self>> {
        let layout = |column: &Column| {
            let shape = column.shape.clone().unwrap_or_else(|| vec![entry.names.len(), 3]);
            let is_moved = options.align.is_some() || options.turned;
            let moves = if is_moved { moves(column, dataset)? } else { None };
            Ok(Self {
                name: column.name.clone(),
                shape,
                is_flags: column.dtype == Dtype::Uint8,
                moves,
            })
        };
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

    pub(super) fn width(&self) -> usize {
        self.shape.iter().fold(1, |width, &size| width.saturating_mul(size))
    }

    pub(crate) fn is_moved(&self) -> bool {
        self.moves.is_some()
    }

    pub(super) fn place(&self, values: &mut [f32], placement: &Placement) {
        let Some((quantity, reach)) = self.moves else { return };
        let (turn, [centre_x, _, centre_z]) = (placement.turn, placement.centre.into());
        // The turn is about the vertical, so heights stay as they are to the bit.
        let [cos, _, sin, ..] = to_matrix(&turn);
        let direction = |[x, y, z]: [f32; 3]| [cos * x + sin * z, y, cos * z - sin * x];
        let point = |[x, y, z]: [f32; 3]| direction([x - centre_x, y, z - centre_z]);
        match quantity {
            Quantity::Point => self.each(values, reach, point),
            Quantity::Direction => self.each(values, reach, direction),
            Quantity::Quaternion => self.each(values, reach, |q| to_wxyz(&(turn * from_wxyz(q)))),
            Quantity::SixD(layout) => self.each(values, reach, |six| {
                from_six_d(six, layout).map_or(six, |q| to_six_d(&(turn * q), layout))
            }),
            Quantity::Matrix => self.each(values, reach, |nine| {
                from_matrix(nine).map_or(nine, |q| to_matrix(&(turn * q)))
            }),
            Quantity::AxisAngle => self.each(values, reach, |vector| {
                to_axis_angle(&(turn * Quat::new(Vec3::from(vector)))).into()
            }),
            Quantity::GroundPlace => self.each(values, reach, |[x, z, to_x, to_z]| {
                let (at, to) = (point([x, 0.0, z]), direction([to_x, 0.0, to_z]));
                [at[0], at[2], to[0], to[2]]
            }),
        }
    }

    fn each<const N: usize>(
        &self,
        values: &mut [f32],
        reach: Reach,
        change: impl Fn([f32; N]) -> [f32; N],
    ) {
        let step = match reach {
            Reach::Root => (self.width() / N).max(1),
            Reach::All => 1,
        };
        values.as_chunks_mut().0.iter_mut().step_by(step).for_each(|entry| *entry = change(*entry));
    }
}

fn moves(column: &Column, dataset: &Dataset) -> Result<Option<(Quantity, Reach)>> {
    let unknown = || {
        let message = format!(
            "this posemill cannot tell how {:?} turns; leave it out with `columns=`",
            column.name
        );
        Error::new(Code::WindowsColumn, message)
    };
    let six_d = || six_d(dataset).map(Quantity::SixD).ok_or_else(unknown);
    Ok(Some(match column.name.as_str() {
        columns::ROOT_POSITION | columns::HIPS_POSITION | columns::POSITIONS => {
            (Quantity::Point, Reach::All)
        }
        columns::TRANSLATIONS => (Quantity::Point, Reach::Root),
        columns::ROTATIONS => (Quantity::Quaternion, Reach::Root),
        columns::CONTACTS | columns::PLANTED | columns::HANDS_NEAR | columns::PHASE => {
            return Ok(None);
        }
        feature => match Kind::named(feature).ok_or_else(unknown)? {
            Kind::Rotations6d => (six_d()?, Reach::Root),
            Kind::RotationMatrices => (Quantity::Matrix, Reach::Root),
            Kind::AxisAngles => (Quantity::AxisAngle, Reach::Root),
            Kind::WorldRotations => (Quantity::Quaternion, Reach::All),
            Kind::WorldRotations6d => (six_d()?, Reach::All),
            Kind::Velocities | Kind::AngularVelocities => (Quantity::Direction, Reach::All),
            Kind::GroundRoot => (Quantity::GroundPlace, Reach::All),
            Kind::GroundRootVelocity
            | Kind::RootVelocity
            | Kind::RelativePositions
            | Kind::RelativeVelocities
            | Kind::Trajectory => return Ok(None),
        },
    }))
}

/// `features` is always a recipe's last stage.
fn six_d(dataset: &Dataset) -> Option<SixD> {
    let stage = dataset.manifest.recipe["stage"].as_array()?.last()?;
    serde_json::from_value(stage["six_d"].clone()).ok()
}
