//! Benchmarks and the statistics of their results.

pub(crate) mod blind;
pub(crate) mod compare;
pub(crate) mod inbetween;
pub(crate) mod summary;
pub(crate) mod sweep;
