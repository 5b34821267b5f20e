//! Long work that leaves Python's other threads running and stops on Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::ThreadPoolBuilder;

use crate::base::{Code, Error, Monitor, Result};
use crate::output::install_signal_handlers;

/// Between looks at Python's signals: too short to notice, too long to cost anything.
const PATIENCE: Duration = Duration::from_millis(50);

/// Is set once a signal's handler has raised. As a [`Monitor`], it stops the pipeline.
#[derive(Default)]
pub(super) struct Stop(AtomicBool);

impl Monitor for Stop {
    fn proceed(&self) -> Result<()> {
        if self.0.load(Ordering::Relaxed) {
            return Err(Error::new(Code::RunStopped, "the work was stopped before its end"));
        }
        Ok(())
    }
}

/// Has a signal that would kill the interpreter wait for a commit. One with a handler in Python
/// waits already, since [`interruptible`] lets its work return.
pub(super) fn protect_commits(py: Python<'_>) {
    let is_default = |number: i32| {
        let signal = py.import("signal")?;
        signal.call_method1("getsignal", (number,))?.eq(signal.getattr("SIG_DFL")?)
    };
    install_signal_handlers(|number| !is_default(number).unwrap_or(false));
}

/// Does `work` on another thread, without the GIL. On Ctrl-C, `stop.proceed()` starts to fail, and
/// `KeyboardInterrupt` is raised once `work` has returned.
///
/// Whatever uses rayon must be called through here. A forked child inherits rayon's global pool
/// without its threads and would wait on it for ever, so each call has a pool of its own. That
/// starts a thread for each core; brief work on one thread is better served by `Python::detach`.
pub(super) fn interruptible<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(&Stop) -> T + Send,
) -> PyResult<T> {
    let stop = &Stop::default();
    py.detach(|| {
        let pool = ThreadPoolBuilder::new().build();
        let pool = pool.map_err(|cause| PyRuntimeError::new_err(cause.to_string()))?;
        let (sender, receiver) = mpsc::channel();
        let signals = pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(work(stop))));
            loop {
                match receiver.recv_timeout(PATIENCE) {
                    Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())
                        .inspect_err(|_| stop.0.store(true, Ordering::Relaxed))?,
                    result => return PyResult::Ok(result),
                }
            }
        });
        Ok(signals?.expect("only a panic sends nothing, and the scope passes that on"))
    })
}
