//! The columns of a range, and the unit that each one's name gives.

use serde::{Deserialize, Serialize};

use super::{bad_cell, column};
use crate::base::{Code, Error, Result};
use crate::formats::table::{self, Row, Sheet};

/// Words of a column's name that say nothing of its unit.
const FILLERS: [&str; 8] = ["time", "timestamp", "t", "in", "at", "idx", "index", "number"];
/// Units that need more than the table and the file to be turned into frames.
const OTHER_UNITS: [&str; 9] =
    ["ticks", "samples", "beats", "timecode", "tc", "percent", "ns", "h", "hours"];

/// What a column counts. Of several columns for one end, the earliest of these is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Times {
    Seconds,
    Frames,
    Milliseconds,
    Microseconds,
    Minutes,
}

impl Times {
    fn named(words: &[String]) -> Option<Self> {
        Some(match &*words.join(" ") {
            "" | "s" | "sec" | "secs" | "second" | "seconds" => Self::Seconds,
            "m ss" | "mm ss" | "h mm ss" | "hh mm ss" => Self::Seconds,
            "f" | "frame" | "frames" => Self::Frames,
            "ms" | "msec" | "millis" | "millisecond" | "milliseconds" => Self::Milliseconds,
            "us" | "\u{b5}s" | "\u{3bc}s" | "usec" | "microseconds" => Self::Microseconds,
            "min" | "mins" | "minute" | "minutes" => Self::Minutes,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Time {
    Seconds(f64),
    Frames(f64),
}

impl Time {
    pub(super) fn frame(self, fps: f64) -> usize {
        match self {
            Self::Seconds(seconds) => (seconds * fps).round() as usize,
            Self::Frames(frames) => frames.round() as usize,
        }
    }

    /// False if that depends on the rate.
    pub(super) fn is_not_after(self, other: Self) -> bool {
        match (self, other) {
            (Self::Seconds(a), Self::Seconds(b)) | (Self::Frames(a), Self::Frames(b)) => a <= b,
            _ => false,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct TimeColumn {
    pub(super) index: usize,
    unit: Times,
}

impl TimeColumn {
    /// The column for `key`, which is `start` or `end`. The recipe may state its name and its unit.
    pub(super) fn find(
        sheet: &Sheet,
        key: &str,
        name: Option<&str>,
        unit: Option<Times>,
    ) -> Result<Option<Self>> {
        let found = match name {
            Some(_) => column(sheet, name, &[])?.map(|at| (at, unit_of(&sheet.columns[at]))),
            None => (sheet.columns.iter().enumerate())
                .filter_map(|(at, name)| Some((at, unit_if_for(key, name)?)))
                .min_by_key(|&(_, unit)| (unit.is_none(), unit)),
        };
        let Some((index, named)) = found else { return Ok(None) };
        let unit = unit.or(named).ok_or_else(|| {
            let message = format!(
                "the unit of the column `{}` is not known; rename it as in `{key} (ms)`, state \
                 `times` as \"seconds\", \"milliseconds\" or \"frames\", or make it a label with \
                 `{key} = \"\"`",
                sheet.columns[index]
            );
            Error::new(Code::TableUnknownUnit, message)
        })?;
        Ok(Some(Self { index, unit }))
    }

    /// `None` for an empty cell.
    pub(super) fn read(self, sheet: &Sheet, row: &Row) -> Option<Result<Time>> {
        const CLOCK: &str = "a time such as 2.5 or 1:02.5";
        const COUNT: &str = "a number such as 1200 or 33.3330, which cannot be read as thousands";
        let text = row.get(self.index)?;
        let count = |per_second: f64| table::frame(text).map(|n| Time::Seconds(n / per_second));
        let (time, expected) = match self.unit {
            Times::Minutes if !text.contains(':') => {
                (table::time(text).map(|minutes| Time::Seconds(minutes * 60.0)), CLOCK)
            }
            Times::Seconds | Times::Minutes => (table::time(text).map(Time::Seconds), CLOCK),
            Times::Milliseconds => (count(1e3), COUNT),
            Times::Microseconds => (count(1e6), COUNT),
            Times::Frames => {
                (table::frame(text).map(Time::Frames), "a frame such as 1200, with no separator")
            }
        };
        let name = &sheet.columns[self.index];
        let fault = || bad_cell(format!("`{name}` must be {expected}, or empty, not `{text}`"));
        Some(time.ok_or_else(fault))
    }
}

/// In lower case. `startMs` and `Start (ms)` both give `start` and `ms`.
fn words(name: &str) -> Vec<String> {
    let letters = Vec::from_iter(name.chars());
    let is_part = |letter: char| letter.is_alphanumeric() || letter == '%';
    let runs = letters
        .chunk_by(|&a, &b| is_part(a) && is_part(b) && !(a.is_lowercase() && b.is_uppercase()));
    runs.filter(|run| is_part(run[0])).map(|run| String::from_iter(run).to_lowercase()).collect()
}

fn without_fillers(mut words: Vec<String>) -> Vec<String> {
    words.retain(|word| !FILLERS.contains(&word.as_str()));
    words
}

/// The unit of a column that is known to hold times. `None` if its name gives an unknown one.
fn unit_of(name: &str) -> Option<Times> {
    if let Some((_, bracketed)) = name.split_once(['(', '[']) {
        return Times::named(&without_fillers(words(bracketed)));
    }
    if name.to_lowercase().contains("frame") {
        return Some(Times::Frames);
    }
    let words = words(name);
    let last = &words[words.len().saturating_sub(1)..];
    let is_other = last.iter().any(|word| OTHER_UNITS.contains(&word.as_str()));
    (!is_other).then(|| Times::named(last).unwrap_or(Times::Seconds))
}

/// As [`unit_of`], if `name` is that of the column for `key`. `end_effector` is not.
fn unit_if_for(key: &str, name: &str) -> Option<Option<Times>> {
    let mut rest = without_fillers(words(name));
    rest.remove(rest.iter().position(|word| word == key)?);
    if let Some(unit) = Times::named(&rest) {
        return Some(Some(unit));
    }
    if let Some((before, _)) = name.split_once(['(', '[']) {
        // A remark may follow a name that gives the unit, as in `start_frame (inclusive)`.
        let is_bare = without_fillers(words(before)) == [key];
        return if is_bare { Some(None) } else { unit_if_for(key, before) };
    }
    matches!(&rest[..], [unit] if OTHER_UNITS.contains(&unit.as_str())).then_some(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gives_a_unit_or_an_unknown_one_or_is_a_label() {
        for (name, unit) in [
            ("Start", Some(Some(Times::Seconds))),
            ("start time [mm:ss]", Some(Some(Times::Seconds))),
            ("start (ms)", Some(Some(Times::Milliseconds))),
            ("startTimeMs", Some(Some(Times::Milliseconds))),
            ("frame_start", Some(Some(Times::Frames))),
            ("start_frame (inclusive)", Some(Some(Times::Frames))),
            ("start (beats)", Some(None)),
            ("start (%)", Some(None)),
            ("start_ticks", Some(None)),
            ("start_pose", None),
            ("start height (m)", None),
        ] {
            assert_eq!(unit_if_for("start", name), unit, "{name}");
        }
        let stated = ["from", "from_ms", "FirstFrame", "from (bars)"].map(unit_of);
        assert_eq!(
            stated,
            [Some(Times::Seconds), Some(Times::Milliseconds), Some(Times::Frames), None]
        );
    }
}
