//! The tables that the command line prints and Python's results show.

pub(crate) mod blind;
pub(crate) mod compare;
pub(crate) mod inbetween;
pub(crate) mod sweep;
