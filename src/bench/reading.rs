//! From the bytes of a file to a clip.

use super::{Sample, Step};
use crate::formats::{Context, Format, NoSideFiles, scan_numbers};
use crate::motion::{Clip, Limits, Overrides, RawClip};
use crate::rig;

pub(super) fn steps(sample: &Sample) -> Vec<Step<'_>> {
    let files = || sample.files.iter().map(Vec::as_slice);
    let tables = move || files().map(number_table);
    let clips = |file| read(file).into_iter().map(conform).collect::<Vec<_>>();
    vec![
        Step::new("read/numbers", tables, scan),
        Step::new("read/numbers, fast-float2", tables, one_word_at_a_time),
        Step::new("read/bvh", files, read),
        Step::new("read/conform", move || files().flat_map(read), conform),
        Step::new("read/bvh to clip", files, clips),
    ]
}

/// The lines after `Frame Time`.
fn number_table(file: &[u8]) -> &[u8] {
    let header = &file[memchr::memmem::find(file, b"Frame Time").expect("a usual BVH file")..];
    &header[memchr::memchr(b'\n', header).expect("a usual BVH file")..]
}

fn scan(mut text: &[u8]) -> [f32; 1024] {
    let mut row = [0.0; _];
    while !text.is_empty() {
        let (bytes, ..) = scan_numbers(text, &mut row);
        text = &text[bytes.max(1)..];
    }
    row
}

fn one_word_at_a_time(mut text: &[u8]) -> f32 {
    let mut sum = 0.0;
    while let Ok((value, bytes)) = fast_float2::parse_partial::<f32, _>(text.trim_ascii_start()) {
        sum += value;
        text = &text.trim_ascii_start()[bytes..];
    }
    sum
}

fn read(file: &[u8]) -> Vec<RawClip> {
    let (overrides, limits) = (&Overrides::default(), &Limits::default());
    let context = Context { overrides, limits, side_files: &NoSideFiles };
    Format::require(".bvh").and_then(|bvh| bvh.read(file, &context)).expect("it was read before")
}

fn conform(raw: RawClip) -> Clip {
    rig::conform(raw, &Overrides::default()).expect("it was read before")
}
