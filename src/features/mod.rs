//! Training features computed from a clip's poses, and the placement of training windows.

mod ground_root;
mod kind;
mod placement;
mod rates;

use std::cell::OnceCell;

use serde::{Deserialize, Serialize};

use crate::base::Code;
use crate::math::{Quat, SixD, Vec3, to_axis_angle, to_matrix, to_six_d, to_wxyz};
use crate::motion::{Clip, Column, world_rotations};
use ground_root::GroundRoot;
pub(crate) use kind::Kind;
pub(crate) use placement::{Facing, LAFAN1_CONTEXT, Placement, heading_of};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Options {
    /// The feature columns to add.
    pub(crate) columns: Vec<Kind>,
    /// The layout of 6D rotations: `"columns"`, `"interleaved"` or `"rows"`.
    six_d: SixD,
    /// The cut-off of the filter that smooths the ground root. Half the frame rate or more turns it
    /// off.
    pub(crate) root_cutoff_hz: f64,
    /// Up to 64 times, in seconds from each frame, at which to sample the trajectory. Negative
    /// times lie in the past.
    pub(crate) trajectory_s: Vec<f64>,
    /// `false` leaves out the `positions` column. Rotations, offsets and translations still
    /// determine the positions.
    positions: bool,
}

/// About the rate of a walk's cycle, so that the hips' sway is damped and a turn is kept.
const ROOT_CUTOFF_HZ: f64 = 1.0;
/// Seconds. Motion matching commonly looks 20, 40 and 60 frames ahead at 60 fps.
const TRAJECTORY_S: [f64; 3] = [1.0 / 3.0, 2.0 / 3.0, 1.0];

impl Default for Options {
    fn default() -> Self {
        Self {
            columns: vec![Kind::Rotations6d, Kind::Velocities],
            six_d: SixD::Columns,
            root_cutoff_hz: ROOT_CUTOFF_HZ,
            trajectory_s: TRAJECTORY_S.to_vec(),
            positions: true,
        }
    }
}

/// Gives the clip the columns that `options` names, and a note if their heading is a guess.
pub(crate) fn add(clip: &mut Clip, options: &Options) {
    let extractor = Extractor::new(clip, options);
    let column = |&kind: &Kind| Column {
        channel: kind.channel(clip.skeleton().len(), options),
        values: extractor.values(kind),
    };
    let columns: Vec<Column> = options.columns.iter().map(column).collect();
    if extractor.root.get().is_some_and(|root| root.guessed) {
        let message = format!(
            "took the heading from how {:?} turns, as nothing shows which way the skeleton faces; \
             give its `roles` in an [[input.rule]]",
            clip.skeleton()[clip.body.hips].name
        );
        clip.note(Code::FeaturesNoFacing, message);
    }
    columns.into_iter().for_each(|column| clip.annotations.set_column(column));
    clip.annotations.omit_positions |= !options.positions;
}

/// Computes each column that [`add`] made again, from the poses as they are now.
pub(crate) fn recompute(clip: &mut Clip) {
    let mut columns = std::mem::take(&mut clip.annotations.columns);
    for Column { channel, values } in &mut columns {
        // The options may come from a dataset's manifest, so check them against the channel.
        if let Some(Ok(options)) = channel.options.as_deref().map(Options::deserialize)
            && let [kind] = options.columns[..]
            && options.root_cutoff_hz > 0.0
            && kind.channel(clip.skeleton().len(), &options).shape == channel.shape
        {
            *values = Extractor::new(clip, &options).values(kind);
        }
    }
    clip.annotations.columns = columns;
}

/// A clip, with a cache of the intermediate results that several columns share.
struct Extractor<'a> {
    clip: &'a Clip,
    options: &'a Options,
    world: OnceCell<Vec<Quat>>,
    root: OnceCell<GroundRoot>,
}

impl<'a> Extractor<'a> {
    fn new(clip: &'a Clip, options: &'a Options) -> Self {
        Self { clip, options, world: OnceCell::new(), root: OnceCell::new() }
    }

    /// Frame-major.
    fn values(&self, kind: Kind) -> Vec<f32> {
        let (clip, joints) = (self.clip, self.clip.skeleton().len());
        let (local, fps) = (clip.poses().rotations.iter(), clip.fps());
        let six_d = |q| to_six_d(q, self.options.six_d);
        let velocities = || rates::linear(clip.world_positions(), joints, fps);
        match kind {
            Kind::Rotations6d => flat(local.map(six_d)),
            Kind::RotationMatrices => flat(local.map(to_matrix)),
            Kind::AxisAngles => vectors(local.map(to_axis_angle).collect()),
            Kind::WorldRotations => flat(self.world().iter().map(to_wxyz)),
            Kind::WorldRotations6d => flat(self.world().iter().map(six_d)),
            Kind::Velocities => vectors(velocities()),
            Kind::AngularVelocities => vectors(rates::angular(self.world(), joints, fps)),
            Kind::GroundRoot => flat(self.root().places()),
            Kind::GroundRootVelocity => flat(self.root().velocities()),
            Kind::RootVelocity => {
                let hips: Vec<Vec3> = clip.path(clip.body.hips).collect();
                vectors(self.root().directions_within(rates::linear(&hips, 1, fps)))
            }
            Kind::RelativePositions => {
                vectors(self.root().points_within(clip.world_positions().to_vec()))
            }
            Kind::RelativeVelocities => vectors(self.root().directions_within(velocities())),
            Kind::Trajectory => flat(self.root().trajectory(&self.options.trajectory_s)),
        }
    }

    fn world(&self) -> &[Quat] {
        self.world.get_or_init(|| {
            let mut world = world_rotations(self.clip.skeleton(), self.clip.poses());
            crate::math::make_continuous(&mut world, self.clip.skeleton().len());
            world
        })
    }

    fn root(&self) -> &GroundRoot {
        self.root.get_or_init(|| GroundRoot::of(self.clip, self.options.root_cutoff_hz))
    }
}

fn flat<const N: usize>(rows: impl Iterator<Item = [f32; N]>) -> Vec<f32> {
    rows.collect::<Vec<_>>().into_flattened()
}

fn vectors(vectors: Vec<Vec3>) -> Vec<f32> {
    flat(vectors.into_iter().map(<[f32; 3]>::from))
}
