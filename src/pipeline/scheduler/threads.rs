//! The loop of each thread. It holds the one lock only between reading, working and writing.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::job::{Batch, Collect, Jobs, Source, Work, Worker};
use super::state::{Job, State, Step, Ticket, Worked};
use candymill_base::error::{Error, Result};

pub struct Scheduler<J: Jobs> {
    jobs: J,
    state: Mutex<State<J::Batch, J::Collector>>,
    /// Wakes one thread whenever there may be a batch to take. That one wakes the next.
    changed: Condvar,
}

impl<J: Jobs> Scheduler<J> {
    pub fn new(jobs: J, threads: usize) -> Self {
        let state = Mutex::new(State::new(jobs.count(), threads));
        Self { jobs, state, changed: Condvar::new() }
    }

    fn state(&self) -> MutexGuard<'_, State<J::Batch, J::Collector>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns once every job is closed.
    pub fn serve(&self, work: &dyn Work<J::Batch>) {
        let mut worker = work.worker();
        loop {
            let mut state = self.state();
            match state.next_step() {
                Step::Open(index) => {
                    drop(state);
                    self.open(index);
                }
                Step::Fill(ticket, source, batch) => {
                    drop(state);
                    let worked = self.fill_and_work(ticket, source, batch, &mut worker);
                    self.hand_over(ticket, worked, &mut worker);
                }
                Step::Wait => drop(self.changed.wait(state)),
                Step::Stop => return,
            }
        }
    }

    fn open(&self, index: usize) {
        match self.jobs.open(index) {
            Some((source, collector)) => self.state().add_job(index, source, collector),
            None => self.count_closed(),
        }
    }

    fn fill_and_work(
        &self,
        ticket: Ticket,
        mut source: Source<J>,
        mut batch: J::Batch,
        worker: &mut Worker<'_, J::Batch>,
    ) -> Worked<J::Batch> {
        let is_filled = catching_panics(|| {
            if !batch.fill(&mut source)? {
                return Ok(false);
            }
            match self.state().job(ticket.job) {
                Some(job) => job.return_source(source),
                None => return Ok(false),
            }
            self.changed.notify_one();
            worker(&mut batch)?;
            Ok(true)
        });
        Worked { batch, is_filled }
    }

    /// Leaves a batch with its job, and writes all that are due.
    fn hand_over(
        &self,
        ticket: Ticket,
        worked: Worked<J::Batch>,
        worker: &mut Worker<'_, J::Batch>,
    ) {
        let mut state = self.state();
        let Some(job) = state.job(ticket.job) else { return };
        job.leave(ticket, worked);
        while let Some((worked, mut collector)) = state.job(ticket.job).and_then(Job::take_turn) {
            drop(state);
            let Worked { mut batch, is_filled } = worked;
            let goes_on =
                catching_panics(|| Ok(is_filled? && write(&mut batch, worker, &mut collector)?));
            state = self.state();
            // After an error, a batch may hold anything.
            if goes_on.is_ok() {
                state.recycle(batch);
            }
            if let Ok(true) = goes_on
                && let Some(job) = state.job(ticket.job)
            {
                job.finish_turn(collector);
                self.changed.notify_one();
            } else {
                drop(state);
                return self.end(ticket.job, collector, goes_on.map(drop));
            }
        }
    }

    /// For a job whose input may keep every thread waiting.
    pub fn end_if_satisfied(&self, index: usize) {
        let collector = self.state().job(index).and_then(Job::take_satisfied_collector);
        if let Some(collector) = collector {
            self.end(index, collector, Ok(()));
        }
    }

    fn end(&self, index: usize, collector: J::Collector, ending: Result<()>) {
        let leftovers = self.state().remove_job(index);
        // To close an input can take a while, so that is done outside the lock.
        drop(leftovers);
        self.jobs.close(index, collector, ending);
        self.count_closed();
    }

    fn count_closed(&self) {
        self.state().count_closed();
        self.changed.notify_all();
    }
}

/// Takes a batch through all its pauses, and says whether the collector wants another.
fn write<B: Batch>(
    batch: &mut B,
    worker: &mut Worker<'_, B>,
    collector: &mut impl Collect<B>,
) -> Result<bool> {
    collector.take(batch)?;
    while batch.is_paused() {
        worker(batch)?;
        collector.take(batch)?;
    }
    Ok(!collector.has_enough())
}

pub fn catching_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(Error::met_a_bug()))
}
