//! The benchmark's options.

use serde::{Deserialize, Serialize};

use crate::base::{Code, Error, Result};
use crate::features::{Facing, LAFAN1_CONTEXT};

/// Frames. Far beyond any use, and low enough that sums and the table of cosines stay small.
const LONGEST_GAP: usize = 2000;

/// How windows are cut and what is hidden, in frames. The default is LAFAN1's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Protocol {
    pub(crate) context: usize,
    pub(crate) gaps: Vec<usize>,
    pub(crate) train_window: usize,
    pub(crate) train_stride: usize,
    pub(crate) test_window: usize,
    pub(crate) test_stride: usize,
    /// What is turned to +X at a window's last frame of context.
    pub(crate) facing: Facing,
}

impl Default for Protocol {
    fn default() -> Self {
        Self {
            context: LAFAN1_CONTEXT,
            gaps: vec![5, 15, 30, 45],
            train_window: 50,
            train_stride: 20,
            test_window: 65,
            test_stride: 40,
            facing: Facing::Auto,
        }
    }
}

impl Protocol {
    /// With the gaps in order, each once.
    pub(super) fn checked(mut self) -> Result<Self> {
        self.gaps.sort_unstable();
        self.gaps.dedup();
        let Self { context, train_window, test_window, .. } = self;
        let longest = self.gaps.last().copied().unwrap_or(0);
        let shortest = self.gaps.first().copied().unwrap_or(0);
        let fault = if [context, shortest, self.train_stride, self.test_stride].contains(&0) {
            "the context, the strides and each gap must be at least 1 frame".to_owned()
        } else if longest > LONGEST_GAP {
            format!("a gap may be at most {LONGEST_GAP} frames")
        } else if test_window <= context.saturating_add(longest) {
            format!(
                "a test window of {test_window} frames cannot hold {context} of context, a gap of \
                 {longest} and the target; raise --test-window or shorten --gaps"
            )
        } else if train_window < context {
            format!(
                "a training window of {train_window} frames cannot hold {context} of context; \
                 raise --train-window"
            )
        } else {
            return Ok(self);
        };
        Err(Error::new(Code::InbetweenBadProtocol, fault))
    }
}
