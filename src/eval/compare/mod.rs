//! Candidates against a reference.

pub(crate) mod across;
mod pair;

pub(crate) use pair::{Breakage, Curve, Gaps, Measure, Pair, PairOptions, Track, made_alike, pair};
