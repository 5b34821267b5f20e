//! A job on other threads that calls back into Python on the thread that started it.

use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::sync::mpsc::{self, Sender};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::ThreadPoolBuilder;

use crate::base::{Code, Error, Result, threads};

type Task = Box<dyn FnOnce(Python<'_>) + Send>;

/// The calling thread, where signals are handled and a model's thread-local state lives.
pub(super) struct Caller {
    tasks: Sender<Task>,
    /// The exception that ended the job, which the job's own errors cannot carry.
    raised: RefCell<Option<PyErr>>,
}

impl Caller {
    /// Runs `job` without the GIL, in a pool of its own since a forked child cannot use rayon's.
    pub(super) fn serve<T: Send>(
        py: Python<'_>,
        jobs: Option<NonZeroUsize>,
        job: impl FnOnce(&Self) -> Result<T> + Send,
    ) -> PyResult<T> {
        py.detach(|| {
            // Zero leaves the number to rayon.
            let threads = jobs.map_or(0, |jobs| threads(None, jobs.get()));
            let pool = ThreadPoolBuilder::new().num_threads(threads).build();
            let pool = pool.map_err(|cause| PyRuntimeError::new_err(cause.to_string()))?;
            let ((tasks, asked), mut outcome) = (mpsc::channel(), None);
            pool.in_place_scope(|scope| {
                scope.spawn(|_| {
                    let caller = Self { tasks, raised: RefCell::default() };
                    let exception = |error: Error| caller.raised.take().unwrap_or(error.into());
                    outcome = Some(job(&caller).map_err(exception));
                });
                asked.into_iter().for_each(Python::attach);
            });
            outcome.expect("only a panic leaves none, and the scope passes that on")
        })
    }

    pub(super) fn call<T: Send + 'static>(
        &self,
        task: impl FnOnce(Python<'_>) -> PyResult<T> + Send + 'static,
    ) -> Result<T> {
        let (reply, answer) = mpsc::channel();
        drop(self.tasks.send(Box::new(move |py| drop(reply.send(task(py))))));
        answer.recv().expect("the calling thread serves until the job ends").map_err(|exception| {
            self.raised.replace(Some(exception));
            Error::new(Code::InbetweenBadMethod, "Python raised an exception")
        })
    }

    pub(super) fn check_signals(&self) -> Result<()> {
        self.call(|py| py.check_signals())
    }
}
