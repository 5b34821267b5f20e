//! Keeping large inputs from being under way all at once.
//!
//! A file's size does not tell what it takes in memory: a small GLB can sample to millions of frames.
//! So each input is first tried within a part of the limits, which are checked before memory is
//! taken. One that needs more waits for a slot and is done again.

use std::sync::{Condvar, Mutex, PoisonError};

use crate::base::Code;
use crate::motion::Limits;

/// An input that needs more than this part of a limit is large.
const SMALL_PART: u64 = 4;
/// One large input may be under way for each so many cores.
const CORES_PER_SLOT: usize = 8;

static UNDER_WAY: Mutex<usize> = Mutex::new(0);
static FREED: Condvar = Condvar::new();

/// The result of `work` within `limits`. `met_limit` tells whether a limit cut a result short.
pub(crate) fn within<T>(
    limits: &Limits,
    work: impl Fn(&Limits) -> T,
    met_limit: impl Fn(&T) -> bool,
) -> T {
    let small = Limits {
        file_mb: limits.file_mb / SMALL_PART,
        joint_frames: limits.joint_frames / SMALL_PART,
        ..*limits
    };
    Some(work(&small)).filter(|result| !met_limit(result)).unwrap_or_else(|| {
        let _slot = Slot::wait();
        work(limits)
    })
}

/// Whether a code is that of a limit on memory.
pub(crate) fn is_about_size(code: &str) -> bool {
    matches!(Code::named(code), Some(Code::LimitFileSize | Code::LimitJointFrames))
}

struct Slot;

impl Slot {
    fn wait() -> Self {
        let slots =
            std::thread::available_parallelism().map_or(1, usize::from).div_ceil(CORES_PER_SLOT);
        let count = UNDER_WAY.lock().unwrap_or_else(PoisonError::into_inner);
        let count = FREED.wait_while(count, |count| *count >= slots);
        *count.unwrap_or_else(PoisonError::into_inner) += 1;
        Self
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        *UNDER_WAY.lock().unwrap_or_else(PoisonError::into_inner) -= 1;
        FREED.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
    use std::thread;

    use super::*;

    #[test]
    fn large_inputs_take_turns_and_get_the_whole_limit() {
        let (limits, now, most) = (Limits::default(), AtomicUsize::new(0), AtomicUsize::new(0));
        let work = |given: &Limits| {
            let fits = *given == limits;
            if fits {
                most.fetch_max(now.fetch_add(1, SeqCst) + 1, SeqCst);
                thread::sleep(std::time::Duration::from_millis(5));
                now.fetch_sub(1, SeqCst);
            }
            fits
        };
        let slots = thread::available_parallelism().unwrap().get().div_ceil(CORES_PER_SLOT);
        thread::scope(|scope| {
            for _ in 0..slots + 4 {
                scope.spawn(|| assert!(within(&limits, work, |fits| !fits)));
            }
        });
        assert!((1..=slots).contains(&most.load(SeqCst)));
    }
}
