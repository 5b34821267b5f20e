//! The head of the MOTION section, and the rate that a rounded Frame Time stands for.

use super::numbers;
use super::text::{Cursor, quoted};
use crate::base::{Code, Note, Result};
use crate::formats::rate;

/// The share by which a rate may be moved to a usual one. 0.03 s stays 33.33 fps.
const WIDEST_SNAP: f64 = 1e-3;

/// A snap of a smaller share only undoes rounding, and gets no note.
const QUIET_SNAP: f64 = 1e-4;

/// A Frame Time with this many decimals was not rounded by its writer...
const FULL_DECIMALS: usize = 12;

/// ...unless to float32, which moves it by less than this share.
const FLOAT32_SNAP: f64 = 1e-6;

/// The rates that video also runs at 1000/1001 of.
const VIDEO_RATES: [f64; 6] = [24.0, 30.0, 48.0, 60.0, 120.0, 240.0];

/// For a file with one pose or none, where the rate has no effect.
const IDLE_FPS: f64 = 30.0;

pub(super) struct Header<'a> {
    /// As declared, which may be wrong.
    pub(super) frames: usize,
    /// Just before the number.
    frame_time: Cursor<'a>,
}

/// Leaves `cursor` before the first frame. A file may end after its hierarchy.
pub(super) fn read_header<'a>(cursor: &mut Cursor<'a>) -> Result<Header<'a>> {
    if cursor.peek().is_empty() {
        cursor.skip_blanks();
        return Ok(Header { frames: 0, frame_time: *cursor });
    }
    label(cursor, "MOTION")?;
    label(cursor, "Frames")?;
    let frames = (numbers::parse(cursor.peek()))
        .ok_or_else(|| cursor.unexpected("the number of frames"))? as usize;
    cursor.word();
    label(cursor, "Frame Time")?;
    let frame_time = *cursor;
    numbers::parse(cursor.word()).ok_or_else(|| frame_time.unexpected("the seconds a frame"))?;
    Ok(Header { frames, frame_time })
}

fn label(cursor: &mut Cursor, words: &str) -> Result<()> {
    if !words.split(' ').all(|word| cursor.eat(word)) {
        return Err(cursor.unexpected(words));
    }
    cursor.eat(":");
    Ok(())
}

impl Header<'_> {
    /// The rate of a file that turned out to hold `frames`. A `stated` one wins.
    pub(super) fn fps(
        &self,
        frames: usize,
        stated: Option<f64>,
        notes: &mut Vec<Note>,
    ) -> Result<f64> {
        if let Some(fps) = stated {
            return Ok(fps);
        }
        let word = self.frame_time.peek();
        let Some(Rate { fps, snap }) = Rate::of(word) else {
            let message = format!(
                "Frame Time must be a positive number of seconds, not {}; correct it, or set \
                 `fps` in an [[input.rule]]",
                quoted(word)
            );
            let error = self.frame_time.error(Code::BvhFrameTime, message);
            return if frames == 0 { Ok(IDLE_FPS) } else { Err(error) };
        };
        if !rate::is_plausible(fps) {
            let slips = [
                (fps * 1e3, "in milliseconds"),
                (1.0 / fps, "the rate in place of the seconds a frame"),
                (fps / 1e3, "divided by 1000 once too often"),
            ];
            let complaint = rate::complaint(&format!("Frame Time {}", quoted(word)), fps, &slips);
            let message = format!("{complaint}; {}", rate::ADVICE);
            let error = self.frame_time.error(Code::BvhFrameTime, message);
            return if frames <= 1 { Ok(IDLE_FPS) } else { Err(error) };
        }
        if snap > QUIET_SNAP {
            let (time, shown) = (quoted(word), (fps * 1e3).round() / 1e3);
            let message = format!("took Frame Time {time} to mean {shown} fps; `fps` overrides it");
            notes.push(Note::new(Code::BvhRateSnapped, message));
        }
        Ok(fps)
    }
}

/// The shortest Frame Time, from seven decimals up, that reads back as `fps`.
pub(super) fn frame_time(fps: f64) -> String {
    let reads_back = |text: &String| {
        Rate::of(text.as_bytes()).is_some_and(|rate| {
            rate.snap <= QUIET_SNAP && (rate.fps / fps - 1.0).abs() <= f64::EPSILON
        })
    };
    let mut spellings = (7..=24).map(|decimals| format!("{:.decimals$}", 1.0 / fps));
    spellings.find(reads_back).unwrap_or_else(|| format!("{:.16e}", 1.0 / fps))
}

struct Rate {
    fps: f64,
    /// The share by which `fps` differs from the Frame Time as written.
    snap: f64,
}

impl Rate {
    fn of(frame_time: &[u8]) -> Option<Self> {
        let seconds = numbers::parse(frame_time).filter(|&s| s > 0.0 && s.is_normal())?;
        let fraction = frame_time.iter().skip_while(|byte| !b".,".contains(byte)).skip(1);
        let decimals = fraction.take_while(|byte| byte.is_ascii_digit()).count();
        let widest = if decimals < FULL_DECIMALS { WIDEST_SNAP } else { FLOAT32_SNAP };

        let candidate = |fps: f64| Self { fps, snap: (fps * seconds - 1.0).abs() };
        let whole = candidate((1.0 / seconds).round());
        // 0.0417 is nearer to 23.976 fps, but it is also just how 24 fps is written to four places.
        let rounded = format!("{:.*}", decimals.min(FULL_DECIMALS), 1.0 / whole.fps);
        let video = VIDEO_RATES.map(|fps| candidate(fps * 1000.0 / 1001.0));
        let rivals = video.into_iter().filter(|_| rounded.parse() != Ok(seconds));
        let nearest = rivals.chain([whole]).min_by(|a, b| a.snap.total_cmp(&b.snap));
        nearest.filter(|rate| rate.snap < widest).or(Some(candidate(1.0 / seconds)))
    }
}
