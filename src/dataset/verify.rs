//! Checking a dataset against its manifest and its conventions.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use arrow_array::types::{Float32Type, UInt8Type};
use rayon::prelude::*;
use walkdir::WalkDir;

use super::columns::POSITIONS;
use super::frames::Frames;
use super::{CARD, CLIPS, ClipRow, Dataset, FRAMES, FileEntry, SkeletonEntry, damaged};
use crate::base::{Code, Error, Result};
use crate::math::Vec3;
use crate::motion::Dtype;
use crate::motion::world_positions;
use crate::rig::STORED_ROUNDING;

/// Metres between stored positions and forward kinematics. Positions that were shifted from far
/// away keep the float32 rounding of where they were made.
const POSITION_TOLERANCE: f32 = 1e-3;

/// And this share of the distance from the origin.
const POSITION_TOLERANCE_SHARE: f32 = 1e-5;

impl Dataset {
    /// One error for each bad file. Once `proceed` fails, the files that remain are not looked at.
    pub(crate) fn verify(&self, proceed: impl Fn() -> Result<()> + Sync) -> Vec<Error> {
        let mut problems = Vec::new();
        let mut clips = BTreeMap::<String, Vec<ClipRow>>::new();
        let listed =
            self.for_each_clip(|clip| clips.entry(clip.shard.clone()).or_default().push(clip));
        let whole = listed
            .and_then(|()| self.check_clip_table(&clips))
            .map_err(|error| problems.push(error))
            .is_ok();

        let check = |entry: &FileEntry| {
            proceed()?;
            self.check(entry, true).map_err(|error| self.spare_edited_card(entry, error))?;
            if whole && entry.path.starts_with(FRAMES) {
                self.check_shard(&entry.path, clips.get(&entry.path).map_or(&[], Vec::as_slice))?;
            }
            Ok(())
        };
        let others = self.manifest.files.par_iter().filter(|entry| entry.path != CLIPS);
        problems.par_extend(others.filter_map(|entry| check(entry).err()));
        problems.extend(self.strays());
        problems
    }

    /// The usual advice, to delete the file, would cost the user their own text.
    fn spare_edited_card(&self, entry: &FileEntry, error: Error) -> Error {
        if entry.path != CARD || error.kind() != Code::DatasetDamaged {
            return error;
        }
        let message = "the card was edited; run the recipe again, which keeps your text and takes the card off the manifest";
        Error::new(Code::DatasetCardEdited, message).in_file(self.root.join(CARD).display())
    }

    fn check_clip_table(&self, clips: &BTreeMap<String, Vec<ClipRow>>) -> Result<()> {
        let fault = |what: String| Err(damaged(&self.root.join(CLIPS), what));
        if let Some(shard) = clips.keys().find(|shard| self.manifest.file(shard).is_none()) {
            return fault(format!("it names the shard {shard}, which the manifest does not list"));
        }
        let mut ids = BTreeSet::new();
        for clip in clips.values().flatten() {
            if !ids.insert(&clip.clip_id) {
                return fault(format!("two clips have the id {}", clip.clip_id));
            }
            if !self.manifest.skeletons.contains_key(&clip.skeleton) {
                return fault(format!(
                    "the manifest does not have the skeleton of {}",
                    clip.clip_id
                ));
            }
        }
        Ok(())
    }

    fn check_shard(&self, name: &str, clips: &[ClipRow]) -> Result<()> {
        let shard = self.shard(name)?;
        let listed = clips.iter().fold(0, |sum: u64, clip| sum.saturating_add(clip.frames));
        if listed != shard.rows() {
            return Err(damaged(
                &shard.path,
                format!("it has {} rows, but its clips have {listed}", shard.rows()),
            ));
        }
        clips.iter().try_for_each(|clip| {
            let entry = &self.manifest.skeletons[&clip.skeleton];
            check_frames(&shard.frames(clip)?, clip, entry)
                .map_err(|fault| damaged(&shard.path, format!("in {}, {fault}", clip.clip_id)))
        })
    }

    /// Programs that glob `frames/` would read these as part of the dataset. Shards that an
    /// unfinished commit is about to remove are not among them.
    fn strays(&self) -> Vec<Error> {
        // With the folders above each file, since one of those may be a link.
        let obsolete = self.journal.iter().flat_map(|journal| &journal.obsolete);
        let listed: BTreeSet<_> =
            (self.manifest.files.iter().map(|file| &file.path).chain(obsolete))
                .flat_map(|name| Path::new(name).ancestors().map(|path| self.root.join(path)))
                .collect();
        let files = WalkDir::new(self.root.join(FRAMES)).sort_by_file_name().into_iter().flatten();
        let message = "the manifest does not list this file; move it out of the dataset";
        files
            .filter(|file| !file.file_type().is_dir() && !listed.contains(file.path()))
            .filter(|file| !file.file_name().as_encoded_bytes().starts_with(b"."))
            .map(|file| Error::new(Code::DatasetStrayFile, message).in_file(file.path().display()))
            .collect()
    }
}

fn check_frames(frames: &Frames, clip: &ClipRow, entry: &SkeletonEntry) -> Result<(), String> {
    for column in &entry.columns {
        let fits = |length: usize| {
            column.width().is_none_or(|width| width.saturating_mul(clip.frames as usize) == length)
        };
        let sound = match column.dtype {
            Dtype::Float32 => (frames.values::<Float32Type>(&column.name)).is_some_and(|values| {
                fits(values.len()) && values.iter().all(|value| value.is_finite())
            }),
            Dtype::Uint8 => {
                frames.values::<UInt8Type>(&column.name).is_some_and(|values| fits(values.len()))
            }
        };
        if !sound {
            return Err(format!("`{}` is missing, of another shape, or not finite", column.name));
        }
    }

    let (skeleton, poses) =
        frames.motion(clip, entry).ok_or("the frames do not fit the skeleton")?;
    let (joints, rotations) = (skeleton.len(), &poses.rotations);
    let place = |index: usize| {
        format!("joint {:?} in frame {}", skeleton[index % joints].name, index / joints)
    };
    if let Some(index) =
        rotations.iter().position(|q| (q.coords.norm() - 1.0).abs() > STORED_ROUNDING)
    {
        return Err(format!("the rotation of {} is not of unit length", place(index)));
    }
    if let Some(index) =
        rotations.iter().zip(&rotations[joints..]).position(|(a, b)| a.dot(b) < 0.0)
    {
        return Err(format!("the rotation of {} flips its sign", place(index + joints)));
    }
    let stored = frames.values::<Float32Type>(POSITIONS).unwrap_or_default().as_chunks::<3>().0;
    let is_off = |(stored, made): (&[f32; 3], Vec3)| {
        (Vec3::from(*stored) - made).norm()
            > POSITION_TOLERANCE + POSITION_TOLERANCE_SHARE * made.norm()
    };
    match stored.iter().zip(world_positions(&skeleton, &poses)).position(is_off) {
        Some(index) => {
            Err(format!("the position of {} does not follow from the rotations", place(index)))
        }
        None => Ok(()),
    }
}
