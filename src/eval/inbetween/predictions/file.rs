//! The arrays of a prediction file, cut down to the hidden frames.

use std::collections::BTreeMap;

use ndarray::{Array3, ArrayD, Axis, Slice};

use crate::base::{Code, Error, Result};
use crate::formats::npz::archive::{Archive, Array};

const ROTATIONS: &str = "Q";

/// The sizes that the benchmark expects, in frames and joints.
pub(super) struct Sizes<'a> {
    pub(super) context: usize,
    pub(super) window: usize,
    pub(super) gaps: &'a [usize],
    pub(super) joints: usize,
}

/// The hidden frames of one gap. Each array is row, frame, and then every joint's values.
pub(super) struct Hidden {
    pub(super) rotations: Array3<f32>,
    /// The numbers in one rotation: 4, 6 or 9.
    pub(super) width: usize,
    /// Local positions, of every joint or of the root alone.
    pub(super) translations: Array3<f32>,
    pub(super) positions: Option<Array3<f32>>,
}

/// Each row's clip and start frame.
pub(super) fn keys(archive: &Archive) -> Result<Vec<(String, i64)>> {
    if !archive.has("clip") || !archive.has("start") {
        let message = format!(
            "rows are matched by `clip` and `start`, never by their order, but this npz holds {}; \
             copy both from the test.npz that --export writes",
            archive.contents()
        );
        return Err(Error::new(Code::PredictionsUnkeyed, message));
    }
    let (clips, starts) = (archive.array("clip")?, archive.array("start")?);
    if clips.shape().len() != 1 || clips.shape() != starts.shape() {
        let (clips, starts) = (clips.description(), starts.description());
        return Err(wrong_shape(format!("{clips} and {starts}, but each needs one value a row")));
    }
    Ok(clips.texts()?.into_iter().zip(starts.numbers::<i64>()?).collect())
}

/// For each of the benchmark's gaps that the file covers, how the keys of its arrays end.
pub(super) fn gaps(archive: &Archive, sizes: &Sizes) -> Result<BTreeMap<usize, String>> {
    let suffixed = |key: &str| {
        let suffix = key.strip_prefix(ROTATIONS)?;
        Some((suffix.strip_prefix('_')?.parse().ok()?, suffix.to_owned()))
    };
    let mut found: BTreeMap<usize, String> = archive.keys().filter_map(suffixed).collect();
    if found.is_empty() {
        found = plain_gaps(archive, sizes)?.into_iter().map(|gap| (gap, String::new())).collect();
    }
    if found.is_empty() || found.keys().any(|gap| !sizes.gaps.contains(gap)) {
        let message = format!(
            "it predicts gaps of {:?} frames, but the benchmark's are {:?}; set --gaps to match",
            Vec::from_iter(found.keys()),
            sizes.gaps
        );
        return Err(Error::new(Code::PredictionsGap, message));
    }
    Ok(found)
}

/// The gaps of a file with one `Q`: as stated, or else as its length implies.
fn plain_gaps(archive: &Archive, sizes: &Sizes) -> Result<Vec<usize>> {
    let rotations = archive.array(ROTATIONS)?;
    if archive.has("gap") {
        let stated = archive.array("gap")?.numbers::<i64>()?;
        return Ok(stated.iter().map(|&gap| usize::try_from(gap).unwrap_or(0)).collect());
    }
    let frames = rotations.shape().get(1).copied().unwrap_or_default();
    let fits = |gap: &usize| sizes.first_hidden(frames, *gap).is_some();
    let fitting: Vec<usize> = sizes.gaps.iter().copied().filter(fits).collect();
    if fitting.is_empty() {
        return Err(sizes.wrong_length(&rotations, sizes.gaps));
    }
    if fitting.len() > 1 && frames != sizes.window {
        let shape = rotations.description();
        let message = format!("{shape}, which suits gaps {fitting:?} alike; say which in `gap`");
        return Err(Error::new(Code::PredictionsGap, message));
    }
    Ok(fitting)
}

impl Sizes<'_> {
    /// Where the gap starts in a row of `frames` frames, if that is a length that makes sense.
    fn first_hidden(&self, frames: usize, gap: usize) -> Option<usize> {
        let forms = [
            (self.window, self.context),
            (self.context + gap + 1, self.context),
            (gap + 2, 1),
            (gap, 0),
        ];
        forms.into_iter().find(|&(length, _)| length == frames).map(|(_, first)| first)
    }

    fn wrong_length(&self, array: &Array, gaps: &[usize]) -> Error {
        let Self { context, window, .. } = self;
        let message = format!(
            "{}, but for a gap of n in {gaps:?} a row has n frames, n + 2, n + {} or the whole \
             {window}. Windows cut to another length than {window} are centred elsewhere, which \
             changes every number; predict from the test.npz that --export writes",
            array.description(),
            context + 1,
        );
        Error::new(Code::PredictionsWindowLength, message)
    }
}

impl Hidden {
    pub(super) fn read(
        archive: &Archive,
        sizes: &Sizes,
        rows: usize,
        gap: usize,
        suffix: &str,
    ) -> Result<Self> {
        let joints = sizes.joints;
        // `None` if the file has no such array. `forms` are the shapes that one frame may have.
        let hidden = |name: &str, forms: &[&[usize]]| -> Result<Option<Array3<f32>>> {
            let key = format!("{name}{suffix}");
            if !archive.has(&key) {
                return Ok(None);
            }
            let array = archive.array(&key)?;
            let frames = match array.shape() {
                [found, frames, form @ ..] if *found == rows && forms.contains(&form) => *frames,
                _ => return Err(no_such_form(&array, rows, forms)),
            };
            let first = sizes.first_hidden(frames, gap);
            let first = first.ok_or_else(|| sizes.wrong_length(&array, &[gap]))?;
            Ok(Some(cut(&array.numbers()?, first, gap)))
        };
        let root_of = |all: &Array3<f32>| Array3::from_shape_fn((rows, gap, 3), |at| all[at]);

        let forms: [&[usize]; 4] = [&[joints, 4], &[joints, 6], &[joints, 3, 3], &[joints, 9]];
        let rotations = hidden(ROTATIONS, &forms)?;
        let positions = hidden("positions", &[&[joints, 3]])?;
        let local = hidden("X", &[&[joints, 3], &[1, 3], &[3]])?;
        let translations = local.or_else(|| positions.as_ref().map(root_of));
        let (Some(rotations), Some(translations)) = (rotations, translations) else {
            let message = format!(
                "nothing says where the root is; add `X{suffix}` or `positions{suffix}` to {}",
                archive.contents()
            );
            return Err(Error::new(Code::PredictionsNoRoot, message));
        };
        Ok(Self { width: rotations.dim().2 / joints, rotations, translations, positions })
    }
}

/// Frame-major.
pub(super) fn row_of(array: &Array3<f32>, row: usize) -> &[f32] {
    array.index_axis(Axis(0), row).to_slice().expect("the arrays are made row-major")
}

fn cut(values: &ArrayD<f32>, first: usize, gap: usize) -> Array3<f32> {
    let shape = (values.shape()[0], gap, values.shape()[2..].iter().product());
    let kept = values.slice_axis(Axis(1), Slice::from(first..first + gap));
    Array3::from_shape_vec(shape, kept.iter().copied().collect()).expect("the shape is the slice's")
}

fn no_such_form(array: &Array, rows: usize, forms: &[&[usize]]) -> Error {
    let shown = |form: &&[usize]| {
        let sizes: Vec<_> = form.iter().map(usize::to_string).collect();
        format!("({rows}, frames, {})", sizes.join(", "))
    };
    let forms: Vec<_> = forms.iter().map(shown).collect();
    wrong_shape(format!("{}, but must have {}", array.description(), forms.join(" or ")))
}

fn wrong_shape(message: String) -> Error {
    Error::new(Code::PredictionsShape, message)
}
