//! Sharing a run's tasks among its threads.

use std::sync::Mutex;
use std::thread;

use super::build::Builder;
use super::plan::Task;
use super::receipt::Receipt;
use super::remote::{Executor, delegate};
use super::split::{Placement, Placements};
use super::workspace::Workspace;
use super::{Outcome, Recipe, Sink};
use crate::base::{Monitor, Result, for_each_in_order, pool};
use crate::rig::Profiles;

/// One thread that writes keeps about this many busy that read.
const WORKERS_A_WRITER: usize = 3;

/// The threads of a run.
#[derive(Clone, Copy)]
pub(super) struct Scheduler<'a> {
    pub(super) recipe: &'a Recipe,
    pub(super) workspace: &'a Workspace,
    pub(super) monitor: &'a dyn Monitor,
    /// A rig that has none here is decided within each task.
    pub(super) profiles: &'a Profiles,
    /// In all, or for each task if there is an executor.
    pub(super) jobs: usize,
    pub(super) executor: Option<&'a dyn Executor>,
}

impl Scheduler<'_> {
    /// Each task's receipt, if it has one that still holds. That takes a look at every input.
    pub(super) fn fresh_receipts(
        &self,
        tasks: &[Task],
        may_write: bool,
        outcome: &mut Outcome,
    ) -> Result<Vec<Option<Receipt>>> {
        let threads = self.jobs.min(tasks.len());
        let check = |task: &Task| Receipt::if_fresh(task, self.workspace, may_write);
        let mut receipts = Vec::with_capacity(tasks.len());
        for_each_in_order(tasks, pool(threads)?.as_ref(), 2 * threads, check, |receipt| {
            receipts.push(receipt);
            self.monitor.proceed()
        })?;
        self.retain_agreeing(&mut receipts, self.profiles);
        let reused = tasks.iter().zip(&receipts).filter(|(_, receipt)| receipt.is_some());
        outcome.inputs_reused += reused.map(|(task, _)| task.inputs.len() as u64).sum::<u64>();
        Ok(receipts)
    }

    /// Tells the monitor of the tasks that have no receipt.
    pub(super) fn expect(&self, tasks: &[Task], receipts: &[Option<Receipt>]) {
        let stale = tasks.iter().zip(receipts).filter(|(_, receipt)| receipt.is_none());
        self.monitor.expect(stale.map(|(task, _)| task.bytes()).fold(0, u64::saturating_add));
    }

    /// Builds each task that has no receipt.
    pub(super) fn complete(
        &self,
        tasks: &[Task],
        mut receipts: Vec<Option<Receipt>>,
        placements: &Placements,
    ) -> Result<Vec<Receipt>> {
        let stale: Vec<_> =
            tasks.iter().zip(&mut receipts).filter(|(_, receipt)| receipt.is_none()).collect();
        match self.executor {
            _ if stale.is_empty() => {}
            Some(executor) => delegate(executor, self, stale, placements)?,
            None => self.build(stale, placements)?,
        }
        Ok(receipts.into_iter().flatten().collect())
    }

    fn build(
        &self,
        stale: Vec<(&Task, &mut Option<Receipt>)>,
        placements: &Placements,
    ) -> Result<()> {
        let (writers, pool) = match self.recipe.output.sink {
            // A second writer keeps the workers busy while the first waits for the disk.
            Sink::Dataset => (1 + self.jobs.div_ceil(WORKERS_A_WRITER), pool(self.jobs)?),
            // Each task has one input, so threads take whole tasks.
            Sink::Folder | Sink::File { .. } => (self.jobs, None),
        };
        let writers = writers.min(self.jobs).min(stale.len()).max(1);
        let builder = Builder {
            recipe: self.recipe,
            workspace: self.workspace,
            monitor: self.monitor,
            profiles: self.profiles,
            pool: pool.as_ref(),
            window: (2 * self.jobs).div_ceil(writers),
        };
        let queue = Mutex::new(stale.into_iter());
        let next = || queue.lock().ok()?.next();
        let write = || {
            while let Some((task, receipt)) = next() {
                let built = builder.build(task, placements);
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

    /// Builds again each task that placed a take otherwise than `placements`, which has every take's.
    pub(super) fn correct(
        &self,
        tasks: &[Task],
        receipts: Vec<Receipt>,
        placements: &[Placement],
    ) -> Result<Vec<Receipt>> {
        let (mut rest, mut corrections) = (placements, Placements::new());
        let if_right = |receipt: Receipt| {
            let takes = &receipt.findings.takes;
            let own = rest.split_off(..takes.len()).unwrap_or_default();
            if takes.iter().map(|take| &take.placement).eq(own) {
                return Some(receipt);
            }
            corrections.extend(takes.iter().map(|take| take.clip_id.clone()).zip(own.to_vec()));
            None
        };
        let receipts: Vec<_> = receipts.into_iter().map(if_right).collect();
        self.expect(tasks, &receipts);
        self.complete(tasks, receipts, &corrections)
    }
}
