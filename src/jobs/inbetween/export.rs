//! The windows and statistics as npz, in the shapes that LAFAN1's own code gives them.

use std::fs::File;
use std::io::{self};
use std::path::{Path, PathBuf};

use crate::base::{Checksum, Code, Error, Note, Result};
use crate::contact::{Preset, foot};
use crate::eval::inbetween::{Benchmark, Window};
use crate::formats::npz::archive::ArchiveWriter;
use crate::math::{Vec3, to_wxyz};
use crate::motion::{Clip, Side, Unit};
use crate::output::{EXPORT_COMMENT, InputFiles, Policy, Replace, Signature, TempFile};

type Writer<'a> = ArchiveWriter<&'a mut File>;

const FILES: [&str; 3] = ["train.npz", "test.npz", "stats.npz"];

/// Where the files go, and what they may replace.
pub(super) struct Destination<'a> {
    paths: [PathBuf; 3],
    policy: Policy<'a>,
}

impl<'a> Destination<'a> {
    /// Fails before any work if files that are no export have these names, which are common ones.
    /// An earlier export can be compared only once the new one is made.
    pub(super) fn new(folder: &Path, inputs: &'a InputFiles, overwrite: bool) -> Result<Self> {
        let paths = FILES.map(|name| folder.join(name));
        let at_most =
            if overwrite { Replace::Anything } else { Replace::Signed(Signature::Export) };
        paths.iter().try_for_each(|path| Policy::new(at_most).sparing(inputs).check(path, None))?;
        Ok(Self { paths, policy: Policy::new(Replace::if_told(overwrite)).sparing(inputs) })
    }
}

/// Writes train.npz, test.npz and stats.npz, with lengths in `unit`.
pub(super) fn export(
    destination: &Destination,
    benchmark: &Benchmark,
    unit: Unit,
) -> Result<Option<Note>> {
    let (model, protocol) = (&benchmark.test[0], &benchmark.protocol);
    let export = Export { model, unit };
    let [train, test, stats] = &destination.paths;
    let splits: [(_, Vec<Window>, _); 2] = [
        (train, benchmark.training().windows().collect(), protocol.train_window),
        (test, benchmark.test_windows().collect(), protocol.test_window),
    ];
    let mut files = Vec::new();
    for (path, windows, length) in splits {
        files.push((path, stage(path, |npz| export.windows(npz, &windows, length))?));
    }
    files.push((stats, stage(stats, |npz| export.statistics(npz, benchmark))?));
    // The three belong together, so none is replaced unless all may be.
    let policy = destination.policy;
    files.iter().try_for_each(|(path, (_, content))| policy.check(path, Some(*content)))?;
    files
        .into_iter()
        .try_for_each(|(path, (file, content))| policy.publish(file, path, content))?;

    let lacks_feet = Side::BOTH.into_iter().any(|side| foot(model, side).is_none());
    let message = "the export has no contacts for a side with no ankle";
    Ok(lacks_feet.then(|| Note::new(Code::InbetweenNoContacts, message)))
}

fn stage(
    path: &Path,
    fill: impl FnOnce(&mut Writer) -> Result<()>,
) -> Result<(TempFile, Checksum)> {
    let file = TempFile::beside(path, |file| {
        let mut npz = ArchiveWriter::to(file);
        let written =
            npz.comment(EXPORT_COMMENT).and_then(|()| fill(&mut npz)).and_then(|()| npz.close());
        written.map(drop).map_err(|error| io::Error::other(error.message()))
    })?;
    let content = Checksum::of_file(file.path()).map_err(|cause| Error::writing(path, &cause))?;
    Ok((file, content))
}

struct Export<'a> {
    /// All clips share these joints.
    model: &'a Clip,
    unit: Unit,
}

impl Export<'_> {
    /// Each array is a pass over the windows, so that only one window is in memory at a time.
    fn windows(&self, npz: &mut Writer, windows: &[Window], length: usize) -> Result<()> {
        let (count, joints) = (windows.len(), self.model.skeleton().len());
        let positions = windows.iter().flat_map(local_positions);
        npz.stream("X", &[count, length, joints, 3], positions.flat_map(|at| self.scaled(at)))?;
        let rotations = windows.iter().flat_map(|window| window.poses(0..length).rotations);
        npz.stream("Q", &[count, length, joints, 4], rotations.flat_map(|q| to_wxyz(&q)))?;
        for (key, side) in [("contacts_l", Side::Left), ("contacts_r", Side::Right)] {
            if let Some(foot) = foot(self.model, side) {
                let all = windows.iter().flat_map(|window| contacts(window, foot));
                npz.stream(key, &[count, length, foot.len()], all)?;
            }
        }
        let clips: Vec<&str> = windows.iter().map(|window| window.clip.id()).collect();
        npz.texts("clip", &[count], &clips)?;
        npz.stream("start", &[count], windows.iter().map(|window| window.start as i64))?;
        let parents = self.model.parents().map(|parent| parent.map_or(-1, |joint| joint as i64));
        npz.stream("parents", &[joints], parents)?;
        npz.texts("names", &[joints], &Vec::from_iter(self.model.names()))
    }

    fn statistics(&self, npz: &mut Writer, benchmark: &Benchmark) -> Result<()> {
        let statistics = &benchmark.statistics;
        for (key, values) in [("x_mean", &statistics.mean), ("x_std", &statistics.deviation)] {
            let scaled = values.iter().map(|metres| metres / self.unit.metres());
            npz.stream(key, &[1, values.len(), 1], scaled)?;
        }
        let bones = &benchmark.train.first().unwrap_or(self.model).skeleton()[1..];
        let offsets = bones.iter().flat_map(|joint| self.scaled(joint.offset));
        npz.stream("offsets", &[1, 1, bones.len(), 3], offsets)
    }

    fn scaled(&self, metres: Vec3) -> [f32; 3] {
        metres.map(|length| (f64::from(length) / self.unit.metres()) as f32).into()
    }
}

/// Frame-major.
fn local_positions(window: &Window) -> Vec<Vec3> {
    let (skeleton, poses) = (window.clip.skeleton(), &window.poses(0..window.length));
    let of_frame =
        |frame| (0..skeleton.len()).map(move |joint| poses.translation(skeleton, frame, joint));
    (0..window.length).flat_map(of_frame).collect()
}

/// Frame-major. The window's last frame has no next one, so its speed is that of the step before it.
fn contacts(window: &Window, foot: [usize; 2]) -> impl Iterator<Item = bool> {
    let frames = window.start..window.start + window.length;
    let [ankle, toe] = foot.map(|joint| Preset::LAFAN1.flags(window.clip, joint, frames.clone()));
    ankle.zip(toe).flat_map(<[bool; 2]>::from)
}
