//! Reading one clip's frames from a shard.

use std::ops::Range;
use std::path::PathBuf;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Int32Type, UInt8Type};
use arrow_array::{ArrowPrimitiveType, RecordBatch};
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::file::metadata::PageIndexPolicy;

use super::columns::{CLIP_ID, FRAME, ROOT_POSITION, ROTATIONS, TRANSLATIONS};
use super::journal::Location;
use super::{ClipRow, SkeletonEntry, damaged, decoded};
use crate::base::{Error, Result};
use crate::math::{Vec3, from_wxyz};
use crate::motion::{Channel, Dtype, Joint, Limits, Poses, Skeleton};

pub(crate) struct Shard {
    /// For messages.
    pub(super) path: PathBuf,
    location: Location,
    metadata: ArrowReaderMetadata,
}

impl Shard {
    pub(crate) fn open(location: impl Into<Location>) -> Result<Self> {
        let location = location.into();
        let path = location.published.clone();
        let file = location.open().map_err(|cause| Error::reading(&path, &cause))?;
        let options = ArrowReaderOptions::new().with_offset_index_policy(PageIndexPolicy::Optional);
        let metadata = decoded(&path, || ArrowReaderMetadata::load(&file, options))?;
        Ok(Self { path, location, metadata })
    }

    pub(super) fn rows(&self) -> u64 {
        self.metadata.metadata().file_metadata().num_rows() as u64
    }

    /// The rows of `clip`, checked to be its own.
    pub(crate) fn frames(&self, clip: &ClipRow) -> Result<Frames> {
        self.some_frames(clip, 0..clip.frames)
    }

    /// Only the pages that hold `wanted` are read.
    pub(super) fn some_frames(&self, clip: &ClipRow, wanted: Range<u64>) -> Result<Frames> {
        let elsewhere =
            || damaged(&self.path, format!("{} is not at row {}", clip.clip_id, clip.row));
        if wanted.is_empty() || clip.row.saturating_add(wanted.end) > self.rows() {
            return Err(elsewhere());
        }
        let file = self.location.open().map_err(|cause| Error::reading(&self.path, &cause))?;
        let (first, count) = (clip.row + wanted.start, wanted.end - wanted.start);
        let (mut groups, mut skipped, mut start) = (Vec::new(), 0, 0);
        for (index, group) in self.metadata.metadata().row_groups().iter().enumerate() {
            let end = (group.num_rows() as u64).saturating_add(start);
            if end <= first {
                skipped = end;
            } else if start < first + count {
                groups.push(index);
            }
            start = end;
        }
        let reader =
            ParquetRecordBatchReaderBuilder::new_with_metadata(file, self.metadata.clone())
                .with_row_groups(groups)
                .with_offset((first - skipped) as usize)
                .with_limit(count as usize)
                .with_batch_size(count as usize);
        let batch = decoded(&self.path, || reader.build()?.next().transpose())?;
        let frames = Frames(batch.ok_or_else(elsewhere)?);
        if frames.belong_to(clip, wanted) == Some(true) { Ok(frames) } else { Err(elsewhere()) }
    }
}

pub(crate) struct Frames(RecordBatch);

impl Frames {
    fn belong_to(&self, clip: &ClipRow, frames: Range<u64>) -> Option<bool> {
        let ids = self.0.column_by_name(CLIP_ID)?.as_string_opt::<i32>()?;
        let numbers = self.0.column_by_name(FRAME)?.as_primitive_opt::<Int32Type>()?.values();
        Some(
            ids.iter().all(|id| id == Some(&clip.clip_id))
                && numbers.iter().copied().eq(frames.start as i32..frames.end as i32),
        )
    }

    /// A list column's values end to end, or `None` if there is no such column of that type.
    pub(crate) fn values<T: ArrowPrimitiveType>(&self, name: &str) -> Option<&[T::Native]> {
        let column = self.0.column_by_name(name)?;
        let values = match column.as_fixed_size_list_opt() {
            Some(lists) => lists.values(),
            None => column.as_list_opt::<i32>()?.values(),
        };
        Some(values.as_primitive_opt::<T>()?.values())
    }

    /// As [`Frames::values`], with flags as 0.0 and 1.0.
    pub(super) fn floats(&self, channel: &Channel) -> Option<Vec<f32>> {
        Some(match channel.dtype {
            Dtype::Float32 => self.values::<Float32Type>(&channel.name)?.to_vec(),
            Dtype::Uint8 => {
                self.values::<UInt8Type>(&channel.name)?.iter().copied().map(f32::from).collect()
            }
        })
    }

    /// `None` if the frames, the clip's row and the skeleton's entry do not fit one another.
    pub(crate) fn motion(
        &self,
        clip: &ClipRow,
        entry: &SkeletonEntry,
    ) -> Option<(Skeleton, Poses)> {
        let skeleton = skeleton(clip, entry)?;
        let (frames, joints) = (self.0.num_rows(), skeleton.len());
        let rotations = self.values::<Float32Type>(ROTATIONS)?.as_chunks().0;
        let (translated_joints, translations) = match self.values::<Float32Type>(TRANSLATIONS)? {
            [] => (vec![0], self.values::<Float32Type>(ROOT_POSITION)?),
            all => ((0..joints).collect(), all),
        };
        if rotations.len() != frames * joints
            || translations.len() != frames * translated_joints.len() * 3
        {
            return None;
        }
        let rotations = rotations.iter().copied().map(from_wxyz).collect();
        let mut poses = Poses::new(
            joints,
            rotations,
            translated_joints,
            bytemuck::cast_slice(translations).to_vec(),
        );
        let moves = |&joint: &usize| {
            joint == 0
                || (0..frames).any(|frame| {
                    poses.translation(&skeleton, frame, joint) != skeleton[joint].offset
                })
        };
        let translated_joints = poses.translated_joints().iter().copied().filter(moves).collect();
        poses.set_translated_joints(&skeleton, translated_joints);
        Some((skeleton, poses))
    }
}

fn skeleton(clip: &ClipRow, entry: &SkeletonEntry) -> Option<Skeleton> {
    let joint = |(index, name): (usize, &String)| {
        let end_site = clip.end_sites.as_chunks::<3>().0.get(index)?;
        Some(Joint {
            name: name.clone(),
            parent: usize::try_from(*entry.parents.get(index)?).ok(),
            offset: Vec3::from(*clip.offsets.as_chunks::<3>().0.get(index)?),
            rest_rotation: from_wxyz(*clip.rest_rotations.as_chunks().0.get(index)?),
            end_site: end_site[0].map(|_| end_site.map(Option::unwrap_or_default).into()),
            order: clip.rotation_orders.get(index)?.parse().ok()?,
        })
    };
    let joints = entry.names.iter().enumerate().map(joint).collect::<Option<_>>()?;
    // The recipe may have raised the limits.
    let limits = Limits { joints: usize::MAX, depth: usize::MAX, ..Limits::default() };
    Skeleton::new(joints, &limits, &mut Vec::new()).ok()
}
