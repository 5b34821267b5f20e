//! From the curves of single clips to statistics of many.
//!
//! A clip adds to a mean only if the candidate lasts through the whole stretch that the mean is
//! about. Errors grow with time, so a part of the stretch would reward ending early.

mod estimate;
mod gates;
mod groups;
mod mean_curve;
mod outcome;
mod reduce;
mod score;
mod summary;
mod survival;

pub(crate) use estimate::{Estimate, Estimates};
pub(crate) use gates::{Gates, Verdict};
pub(crate) use groups::{Grouping, groupings};
pub(crate) use mean_curve::{CurveSums, MeanCurve};
pub(crate) use outcome::{Cause, Failure, Outcome, Reference};
pub(crate) use score::{Score, Span, Spans, Statistic};
pub(crate) use summary::{Difference, Group, Study, Summary};
