//! Sharing a run's tasks among its threads.

use std::sync::Mutex;
use std::thread;

use super::build::Builder;
use super::duplicates::{self, Dropped};
use super::ordered::{for_each_in_order, pool};
use super::plan::Task;
use super::receipt::Receipt;
use super::remote::{Executor, delegate};
use super::workspace::Workspace;
use super::{Monitor, Recipe};
use crate::motion::Result;

/// One thread that writes keeps about this many busy that read.
const WORKERS_A_WRITER: usize = 3;

/// The threads of a run.
pub(super) struct Crew<'a> {
    pub(super) recipe: &'a Recipe,
    pub(super) workspace: &'a Workspace,
    pub(super) monitor: &'a dyn Monitor,
    /// In all, or for each task if there is an executor.
    pub(super) jobs: usize,
    pub(super) executor: Option<&'a dyn Executor>,
}

impl Crew<'_> {
    /// Each task's receipt, if it has one that still holds. That takes a look at every input.
    pub(super) fn fresh_receipts(
        &self,
        tasks: &[Task],
        may_write: bool,
    ) -> Result<Vec<Option<Receipt>>> {
        let threads = self.jobs.min(tasks.len());
        let check = |task: &Task| Receipt::if_fresh(task.key, self.workspace, may_write);
        let mut receipts = Vec::with_capacity(tasks.len());
        for_each_in_order(tasks, pool(threads)?.as_ref(), 2 * threads, check, |receipt| {
            receipts.push(receipt);
            self.monitor.proceed()
        })?;
        Ok(receipts)
    }

    /// Builds each task that has no receipt.
    pub(super) fn complete(
        &self,
        tasks: &[Task],
        mut receipts: Vec<Option<Receipt>>,
        dropped: &Dropped,
    ) -> Result<Vec<Receipt>> {
        let stale: Vec<_> =
            tasks.iter().zip(&mut receipts).filter(|(_, receipt)| receipt.is_none()).collect();
        self.monitor
            .expect(stale.iter().map(|(task, _)| task.bytes()).fold(0, u64::saturating_add));
        match self.executor {
            _ if stale.is_empty() => {}
            Some(executor) => delegate(self, executor, stale, dropped)?,
            None => self.build(stale, dropped)?,
        }
        Ok(receipts.into_iter().flatten().collect())
    }

    fn build(&self, stale: Vec<(&Task, &mut Option<Receipt>)>, dropped: &Dropped) -> Result<()> {
        // A second writer keeps the workers busy while the first waits for the disk.
        let writers =
            (1 + self.jobs.div_ceil(WORKERS_A_WRITER)).min(self.jobs).min(stale.len()).max(1);
        let pool = pool(self.jobs)?;
        let builder = Builder {
            recipe: self.recipe,
            workspace: self.workspace,
            monitor: self.monitor,
            pool: pool.as_ref(),
            window: (2 * self.jobs).div_ceil(writers),
        };
        let queue = Mutex::new(stale.into_iter());
        let next = || queue.lock().ok()?.next();
        let write = || {
            while let Some((task, receipt)) = next() {
                let built = builder.build(task, own_share(dropped, task));
                // A failure here is a stop or the output's, such as a full disk, so the others stop too.
                *receipt = Some(built.inspect_err(|_| while next().is_some() {})?);
            }
            Ok(())
        };
        thread::scope(|scope| {
            let others: Vec<_> = (1..writers).map(|_| scope.spawn(write)).collect();
            let joined = others
                .into_iter()
                .map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            write().and(joined.collect::<Result<()>>())
        })
    }

    /// Copies are known only once every input is read, so the tasks that hold one are built again.
    pub(super) fn drop_duplicates(
        &self,
        tasks: &[Task],
        receipts: Vec<Receipt>,
    ) -> Result<Vec<Receipt>> {
        let dropped =
            duplicates::to_drop(receipts.iter().flat_map(|receipt| &receipt.findings.motions));
        let if_right = |(task, receipt): (&Task, Receipt)| {
            (receipt.findings.dropped == own_share(&dropped, task)).then_some(receipt)
        };
        self.complete(tasks, tasks.iter().zip(receipts).map(if_right).collect(), &dropped)
    }
}

/// The entries of `dropped` that may be clips of `task`.
pub(super) fn own_share(dropped: &Dropped, task: &Task) -> Dropped {
    let clips_of = |id: &String| {
        let animations = dropped.range(format!("{id}#")..format!("{id}$"));
        dropped.get_key_value(id).into_iter().chain(animations)
    };
    task.inputs
        .iter()
        .flat_map(|input| clips_of(&input.id))
        .map(|(id, kept)| (id.clone(), kept.clone()))
        .collect()
}
