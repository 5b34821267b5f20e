//! The rows of the MOTION section, judged line by line.
//!
//! One lost value would shift every later one to another joint, so line ends are used as evidence
//! of where frames end, and a file is read across them only if its frame count bears that out.

use super::hierarchy::Hierarchy;
use super::numbers::{self, Stop};
use super::text::{Cursor, is_blank, quoted};
use crate::base::{Code, Error, Note, Result};
use crate::math::lanes::LANES;
use crate::motion::Limits;

/// Values that are parsed before they are converted: 16 KiB, which stays in the nearest cache.
const BLOCK_VALUES: usize = 4096;

/// Bytes. No exporter writes a longer number.
const LONGEST_NUMBER: usize = 64;

/// How many frames to make room for: those `declared`, if so many can follow `start`.
pub(super) fn room(
    start: &Cursor,
    hierarchy: &Hierarchy,
    declared: usize,
    limits: &Limits,
) -> Result<usize> {
    let within_limits = |values: usize| {
        let frames = values.checked_div(hierarchy.width).unwrap_or(0).min(declared);
        limits.check_clip(hierarchy.joints, frames as u64).map(|()| frames)
    };
    // A value and its separator take two bytes. Only a file that declares too many is worth counting.
    let words = start.rest().split(|&byte| is_blank(byte)).filter(|word| !word.is_empty());
    within_limits(start.rest().len().div_ceil(2)).or_else(|_| within_limits(words.count()))
}

/// Hands the frames after `start` to `convert`, some whole rows at a time. Returns their number.
pub(super) fn read(
    start: &Cursor,
    width: usize,
    declared: usize,
    notes: &mut Vec<Note>,
    mut convert: impl FnMut(&[f32]),
) -> Result<usize> {
    if width == 0 {
        if !start.peek().is_empty() {
            return Err(start.unexpected("no values, as no joint has channels"));
        }
        notes.extend(miscount(declared, 0));
        return Ok(0);
    }
    let mut block = vec![0.0; (BLOCK_VALUES / width).max(1).next_multiple_of(LANES) * width];
    let mut layout = Layout::new(*start, width);
    let (mut cursor, mut line) = (*start, *start);
    let (mut filled, mut on_line) = (0, 0);
    loop {
        let (bytes, values, stop) = numbers::scan(cursor.rest(), &mut block[filled..]);
        cursor = cursor.advanced(bytes);
        filled += values;
        on_line += values;
        match stop {
            Stop::Full => convert(&block[..std::mem::take(&mut filled)]),
            Stop::Word if is_cut_number(cursor.rest()) => {
                cursor = cursor.advanced(cursor.rest().len())
            }
            Stop::Word => return Err(not_a_number(cursor)),
            Stop::LineEnd => {
                layout.add_line(line, std::mem::take(&mut on_line));
                cursor.take_while(is_blank);
                line = cursor;
                if cursor.rest().is_empty() {
                    break;
                }
            }
        }
    }
    convert(&block[..filled - filled % width]);
    layout.judge(declared, notes)
}

/// Whether the file ends in the first part of a number, such as `-` or `1e`.
fn is_cut_number(rest: &[u8]) -> bool {
    rest.len() < LONGEST_NUMBER && numbers::parse(&[rest, b"0"].concat()).is_some()
}

fn not_a_number(mut cursor: Cursor) -> Error {
    let word = quoted(cursor.take_while(|byte| !is_blank(byte)));
    let message =
        format!("{word} stands among the frames, but is not a number; correct or remove it");
    cursor.error(Code::BvhNotANumber, message)
}

fn miscount(declared: usize, frames: usize) -> Option<Note> {
    (declared != frames).then(|| {
        let message =
            format!("the header declares {declared} frames; read the {frames} that are there");
        Note::new(Code::BvhFrameCount, message)
    })
}

/// Values that start on one line and look like a frame.
#[derive(Clone, Copy)]
struct Row<'a> {
    start: Cursor<'a>,
    values: usize,
}

/// How the values fall on the lines that hold any.
struct Layout<'a> {
    width: usize,
    values: usize,
    lines: usize,
    /// Lines whose count is a multiple of the width.
    whole_lines: usize,
    /// The frame that the last line left unfinished, if it has any values.
    open: Row<'a>,
    /// The first part of a frame that goes on over a line end, or a line of several frames.
    first_unusual: Option<Row<'a>>,
    /// The first row that does not end where a line does.
    first_misfit: Option<Row<'a>>,
}

impl<'a> Layout<'a> {
    fn new(start: Cursor<'a>, width: usize) -> Self {
        let open = Row { start, values: 0 };
        Self {
            width,
            values: 0,
            lines: 0,
            whole_lines: 0,
            open,
            first_unusual: None,
            first_misfit: None,
        }
    }

    fn add_line(&mut self, start: Cursor<'a>, values: usize) {
        if values == 0 {
            return;
        }
        let is_whole = values.is_multiple_of(self.width);
        let (row, fits) = if self.open.values == 0 {
            (Row { start, values }, is_whole || values < self.width)
        } else {
            self.first_unusual.get_or_insert(self.open);
            (self.open, self.open.values + values <= self.width)
        };
        if values > self.width {
            self.first_unusual.get_or_insert(row);
        }
        if !fits {
            self.first_misfit.get_or_insert(row);
        }
        self.values += values;
        self.lines += 1;
        self.whole_lines += usize::from(is_whole);
        self.open = Row { start: row.start, values: self.values % self.width };
    }

    /// The number of whole frames, unless the lines show that values were lost or added.
    fn judge(&self, declared: usize, notes: &mut Vec<Note>) -> Result<usize> {
        let (frames, left_over) = (self.values / self.width, self.open.values);
        let fault = if frames == 0 {
            (left_over > 0).then_some(self.open)
        } else if self.first_misfit.is_some() {
            // On one line, a cut at the end cannot be told from a value lost in the middle.
            if self.lines == 1 && frames < declared && left_over > 0 {
                let message = format!(
                    "the frames are on one line and {left_over} values are left over, so one may be \
                     missing anywhere; if only the end was cut off, remove those {left_over}"
                );
                return Err(self.open.start.error(Code::BvhShortFrame, message));
            }
            let flows_freely =
                (frames, left_over) == (declared, 0) && 2 * self.whole_lines < self.lines;
            self.first_misfit.filter(|_| !flows_freely)
        } else {
            // Rows that all have half or twice the values add up too, but not to the declared count.
            let lines_are_frames = self.lines.abs_diff(declared) <= frames.abs_diff(declared);
            self.first_unusual.filter(|_| lines_are_frames && (self.lines > 1 || declared == 1))
        };
        if let Some(Row { start, values }) = fault {
            let code = if values < self.width { Code::BvhShortFrame } else { Code::BvhLongFrame };
            let message = format!(
                "this frame has {values} values, but the hierarchy declares {}; correct or remove it",
                self.width
            );
            return Err(start.error(code, message));
        }
        if left_over > 0 {
            let message =
                format!("dropped the last frame, which has {left_over} of {} values", self.width);
            notes.push(Note::new(Code::BvhCutFrame, message));
        }
        if self.lines != frames + usize::from(left_over > 0) {
            let message =
                format!("read {frames} frames from {} line(s), by counting values", self.lines);
            notes.push(Note::new(Code::BvhLineBreaks, message));
        }
        notes.extend(miscount(declared, frames));
        Ok(frames)
    }
}
