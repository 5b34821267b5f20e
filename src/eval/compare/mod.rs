//! Candidates against a reference.

mod pair;

pub(crate) use pair::{
    Breakage, ContactScore, Curve, Gaps, Measure, Pair, PairOptions, Track, pair,
};
