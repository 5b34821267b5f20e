//! Benchmarks and the statistics of their results.

#[allow(dead_code, unused_imports)]
pub(crate) mod compare;
pub(crate) mod inbetween;
pub(crate) mod summary;
