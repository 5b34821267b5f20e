//! Holding back Ctrl-C and SIGTERM while a commit is under way.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

/// How many commits are under way. A sweep makes several at once.
static COMMITS: Mutex<usize> = Mutex::new(0);
/// Whether a signal may end the process at once.
static IDLE: AtomicBool = AtomicBool::new(true);
/// The number of the signal that arrived, or 0.
static RECEIVED: AtomicUsize = AtomicUsize::new(0);

/// While one lives, a signal that [`install_signal_handlers`] covers waits. It ends the process
/// when the last one is dropped.
pub(crate) struct DeferredSignals(());

impl DeferredSignals {
    pub(crate) fn begin() -> Self {
        let mut commits = COMMITS.lock().unwrap_or_else(PoisonError::into_inner);
        *commits += 1;
        IDLE.store(false, Ordering::SeqCst);
        Self(())
    }
}

impl Drop for DeferredSignals {
    fn drop(&mut self) {
        let mut commits = COMMITS.lock().unwrap_or_else(PoisonError::into_inner);
        *commits -= 1;
        if *commits == 0 {
            IDLE.store(true, Ordering::SeqCst);
            #[cfg(unix)]
            if let signal @ 1.. = RECEIVED.load(Ordering::SeqCst) {
                _ = signal_hook::low_level::emulate_default_handler(signal as i32);
            }
        }
    }
}

/// Covers SIGINT and SIGTERM where they would end the process. One that is ignored, or that
/// `host_handles`, is left alone. Outside a commit they go on ending the process at once.
///
/// Only the fronts call this: the library leaves signals to its host.
#[cfg(unix)]
pub(crate) fn install_signal_handlers(host_handles: impl Fn(i32) -> bool) {
    use signal_hook::consts::{SIGINT, SIGTERM};
    use signal_hook::flag::{register_conditional_default, register_usize};

    static INSTALLED: [AtomicBool; 2] = [AtomicBool::new(false), AtomicBool::new(false)];
    for (signal, installed) in [SIGINT, SIGTERM].into_iter().zip(&INSTALLED) {
        if host_handles(signal)
            || is_ignored_or_caught(signal)
            || installed.swap(true, Ordering::SeqCst)
        {
            continue;
        }
        // Actions run in this order, so a commit that ends between the two sees the signal.
        // Without them a commit can be cut short, which it is built to survive.
        _ = register_usize(signal, &RECEIVED, signal as usize)
            .and_then(|_| register_conditional_default(signal, &IDLE));
    }
}

#[cfg(not(unix))]
pub(crate) fn install_signal_handlers(_: impl Fn(i32) -> bool) {}

/// A shell has its background jobs ignore Ctrl-C. Only Linux tells without `unsafe`.
#[cfg(unix)]
fn is_ignored_or_caught(signal: i32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let masks = status.lines().filter_map(|line| {
        let mask = line.strip_prefix("SigIgn:").or(line.strip_prefix("SigCgt:"))?;
        u128::from_str_radix(mask.trim(), 16).ok()
    });
    masks.fold(0, |all, mask| all | mask) & (1 << (signal - 1)) != 0
}
