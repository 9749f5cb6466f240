//! Spreads jobs over a pool of threads, and keeps the results of each job in input order.
//!
//! A *job* is a source of [batches](Batch) and a [collector](Collect) for them, and makes one
//! output file. Each *worker* thread fills a batch from a source, processes it, and hands it to the
//! collector if all earlier batches have been collected. Otherwise the worker *parks* the batch and
//! goes on; the worker that finishes the batch before it will collect both. So text usually stays
//! in one core's cache from read to write. Errors are queued as results are, so a job's first error
//! does not depend on timing.
//!
//! A worker that would have to wait for a source may be able to [help](Helper) it instead.
//!
//! Memory is bounded in two ways. While parked batches hold too much, no worker starts a batch that
//! might have to be parked too. And a worker may *pause* a batch whose output has grown large. The
//! batch then gets further *passes*, each of which is collected before the next begins.

#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::mem::replace;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use candymill_base::error::{Error, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::spares::Spares;

pub const MAX_THREADS: usize = 1024;

/// The size of output at which a worker pauses a batch to have that output written.
pub const PAUSE_BYTES: usize = 1 << 20;

/// How often [`run_one`] asks a collector that receives no batches whether it wants to stop.
const POLL_PERIOD: Duration = Duration::from_millis(100);

/// A reusable unit of work, which carries both its input and its results.
pub trait Batch: Default + Send {
    /// The input of a job. Only one thread at a time reads from it.
    type Source: Send;

    /// Replaces the batch's input with more from `source`. Returns `false` if the source has ended.
    /// An error ends the job.
    fn fill(&mut self, source: &mut Self::Source) -> Result<bool>;

    /// Returns the means by which other threads can help the one that reads from `source`.
    fn helper(_source: &Self::Source) -> Option<Arc<dyn Helper>> {
        None
    }

    fn footprint(&self) -> usize;

    /// Whether the worker stopped early to have its results collected, so that the batch needs
    /// another pass.
    fn is_paused(&self) -> bool {
        false
    }

    /// Whether the batch holds much more memory than its last use needed, and so should be freed
    /// rather than reused.
    fn is_oversized(&self) -> bool {
        false
    }
}

/// Work that idle threads can do for a source, to prepare pieces of its input ahead of time.
pub trait Helper: Send + Sync {
    /// Prepares one more piece, unless `max_pieces` are already waiting to be read. Returns whether
    /// it did.
    fn help(&self, max_pieces: usize) -> bool;

    /// Whether the source's next piece is still being prepared. This must not block.
    fn would_wait(&self) -> bool;
}

/// A function that makes one pass over a batch of any job. Each worker has its own, which owns the
/// buffers that the worker reuses from batch to batch.
pub type Processor<'a, B> = Box<dyn FnMut(&mut B) -> Result<()> + 'a>;

/// The processing that is applied to every batch. All workers share it.
pub trait Work<B>: Send + Sync {
    fn processor(&self) -> Processor<'_, B>;
}

/// The output of a job. It receives the job's batches in input order, from one thread at a time.
pub trait Collect<B>: Send {
    /// Consumes the results of one pass over a batch. An error ends the job.
    fn collect(&mut self, batch: &mut B) -> Result<()>;

    /// Whether the job should end now, as if its input had ended.
    fn wants_to_stop(&self) -> bool {
        false
    }
}

type Source<J> = <<J as Jobs>::Batch as Batch>::Source;

/// A numbered set of jobs, which the scheduler opens in order. Opening and closing must not panic.
pub trait Jobs: Send + Sync {
    type Batch: Batch;
    type Collector: Collect<Self::Batch>;

    fn count(&self) -> usize;

    /// Returns a job's source and collector, or `None` if the job is to be skipped.
    fn open(&self, index: usize) -> Option<(Source<Self>, Self::Collector)>;

    /// Receives the collector of a job that has ended. `result` holds the job's first error in
    /// input order, if there was one.
    fn close(&self, index: usize, collector: Self::Collector, result: Result<()>);
}

/// Returns the number of threads to use for the setting `wanted`, where 0 means one for each core.
pub fn thread_count(wanted: usize) -> usize {
    let cores = || thread::available_parallelism().map_or(1, usize::from);
    let threads = if wanted == 0 { cores() } else { wanted };
    threads.min(MAX_THREADS)
}

/// Starts a pool of this many threads. Fails if the operating system refuses one.
pub fn start_pool(threads: usize) -> Result<ThreadPool> {
    ThreadPoolBuilder::new().num_threads(threads).build().map_err(Error::cannot_start_thread)
}

/// Runs the jobs on a new pool while the calling thread runs `meanwhile`, and waits for both. Fails
/// only if the pool cannot be started.
///
/// `jobs` is dropped as soon as the last job is closed.
pub fn run_many<J: Jobs, T>(
    jobs: J,
    work: &dyn Work<J::Batch>,
    threads: usize,
    meanwhile: impl FnOnce() -> T,
) -> Result<T> {
    let scheduler = Arc::new(Scheduler::new(jobs, threads));
    Ok(start_pool(threads)?.in_place_scope(|scope| {
        for scheduler in std::iter::repeat_n(scheduler, threads) {
            scope.spawn(move |_| scheduler.serve(work));
        }
        meanwhile()
    }))
}

/// Runs one job on a new pool, and returns its collector with its result.
///
/// This does not wait for the threads to exit: after an error, one of them may be blocked on a pipe
/// that stays open.
pub fn run_one<B: Batch + 'static, C: Collect<B> + 'static>(
    source: B::Source,
    work: Arc<dyn Work<B>>,
    collector: C,
    threads: usize,
) -> (C, Result<()>) {
    let pool = match start_pool(threads) {
        Ok(pool) => pool,
        Err(error) => return (collector, Err(error)),
    };
    let (report, result) = channel();
    let job = SingleJob { unopened: Mutex::new(Some((source, collector))), report };
    let scheduler = Arc::new(Scheduler::new(job, threads));
    for _ in 0..threads {
        let scheduler = Arc::clone(&scheduler);
        let work = Arc::clone(&work);
        pool.spawn(move || scheduler.serve(&*work));
    }
    loop {
        match result.recv_timeout(POLL_PERIOD) {
            Ok(ended) => return ended,
            Err(_) => scheduler.stop_if_wanted(0),
        }
    }
}

/// The job of [`run_one`], which sends its collector back to the calling thread when it ends.
struct SingleJob<B: Batch, C> {
    unopened: Mutex<Option<(B::Source, C)>>,
    report: Sender<(C, Result<()>)>,
}

impl<B: Batch, C: Collect<B>> Jobs for SingleJob<B, C> {
    type Batch = B;
    type Collector = C;

    fn count(&self) -> usize {
        1
    }

    fn open(&self, _: usize) -> Option<(B::Source, C)> {
        self.unopened.lock().ok()?.take()
    }

    fn close(&self, _: usize, collector: C, result: Result<()>) {
        self.report.send((collector, result)).ok();
    }
}

/// What the threads of a run share. A thread holds the lock on `state` only between reading,
/// working and writing, and never during them.
struct Scheduler<J: Jobs> {
    jobs: J,
    state: Mutex<State<J::Batch, J::Collector>>,
    /// Signals that there may be a step to take. A missed signal cannot stall the run: a worker
    /// chooses its step and falls asleep under one hold of the lock, and a worker that makes a step
    /// possible comes back to look for one itself. `notify_one` only recruits a helper, which
    /// recruits the next when it returns the source. Closing a job wakes all, so they can exit.
    changed: Condvar,
}

impl<J: Jobs> Scheduler<J> {
    fn new(jobs: J, threads: usize) -> Self {
        let state = Mutex::new(State::new(jobs.count(), threads));
        Self { jobs, state, changed: Condvar::new() }
    }

    fn state(&self) -> MutexGuard<'_, State<J::Batch, J::Collector>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs the loop of one thread, and returns once every job is closed.
    fn serve(&self, work: &dyn Work<J::Batch>) {
        let mut process = work.processor();
        // This is cleared when there was nothing to help with, so that the next step may be to
        // wait.
        let mut may_help = true;
        loop {
            let mut state = self.state();
            match state.next_step(replace(&mut may_help, true)) {
                Step::Open(index) => {
                    drop(state);
                    self.open(index);
                }
                Step::Fill(ticket, source, batch) => {
                    drop(state);
                    let processed = self.fill_and_process(ticket, source, batch, &mut process);
                    self.hand_over(ticket, processed, &mut process);
                }
                Step::Help(helpers, max_pieces) => {
                    drop(state);
                    // After a panic, the source's own thread finds a piece missing and fails.
                    let helped = catch_panic(|| Ok(helpers.iter().any(|it| it.help(max_pieces))));
                    may_help = helped.unwrap_or(false);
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

    /// Fills a batch, gives the source back so that another thread can read on, and makes the first
    /// pass over the batch.
    fn fill_and_process(
        &self,
        ticket: Ticket,
        mut source: Source<J>,
        mut batch: J::Batch,
        process: &mut Processor<'_, J::Batch>,
    ) -> ProcessedBatch<J::Batch> {
        let first_pass = catch_panic(|| {
            if !batch.fill(&mut source)? {
                return Ok(false);
            }
            // The job is gone if an earlier batch ended it while this one was being filled.
            match self.state().job(ticket.job) {
                Some(job) => job.return_source(source),
                None => return Ok(false),
            }
            self.changed.notify_one();
            process(&mut batch)?;
            Ok(true)
        });
        ProcessedBatch { batch, first_pass }
    }

    /// Parks a batch with its job, and then collects every batch of the job that is next in order.
    /// Ends the job at its last batch or its first error.
    fn hand_over(
        &self,
        ticket: Ticket,
        processed: ProcessedBatch<J::Batch>,
        process: &mut Processor<'_, J::Batch>,
    ) {
        let mut state = self.state();
        let Some(job) = state.job(ticket.job) else { return };
        job.park(ticket, processed);
        while let Some((processed, mut collector)) = state.job(ticket.job).and_then(Job::take_turn)
        {
            drop(state);
            let ProcessedBatch { mut batch, first_pass } = processed;
            let goes_on = catch_panic(|| {
                Ok(first_pass? && collect_all_passes(&mut batch, process, &mut collector)?)
            });
            state = self.state();
            // After an error, a batch may be in any state, so it is not reused.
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

    /// Ends a job if its collector wants to stop. The calling thread polls this, because every
    /// worker may be blocked on the job's input.
    fn stop_if_wanted(&self, index: usize) {
        let collector = self.state().job(index).and_then(Job::take_stopping_collector);
        if let Some(collector) = collector {
            self.end(index, collector, Ok(()));
        }
    }

    fn end(&self, index: usize, collector: J::Collector, result: Result<()>) {
        let ended_job = self.state().remove_job(index);
        // Closing an input can take a while, so that is done outside the lock.
        drop(ended_job);
        self.jobs.close(index, collector, result);
        self.count_closed();
    }

    fn count_closed(&self) {
        self.state().count_closed();
        self.changed.notify_all();
    }
}

/// Collects a batch, and makes and collects further passes for as long as it is paused. Returns
/// whether the collector wants another batch.
fn collect_all_passes<B: Batch>(
    batch: &mut B,
    process: &mut Processor<'_, B>,
    collector: &mut impl Collect<B>,
) -> Result<bool> {
    collector.collect(batch)?;
    while batch.is_paused() {
        process(batch)?;
        collector.collect(batch)?;
    }
    Ok(!collector.wants_to_stop())
}

/// Turns a panic in `work` into an internal error.
pub fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(Error::thread_panicked()))
}

/// The limit on jobs under way. Each has an input and an output open, and a process may often have
/// only 1,024 open files.
const MAX_OPEN_JOBS: usize = 256;

/// The memory that parked batches may hold for each thread. Beyond it, no worker takes a batch from
/// a job that already has one in flight.
pub const PARKED_BYTES_PER_THREAD: usize = 1 << 20;

/// The least memory that a parked batch counts for, which bounds the number of small ones.
const MIN_CHARGED_BYTES: usize = 256 << 10;

/// The jobs under way, from which a free worker's next step is chosen. No method blocks.
struct State<B: Batch, C> {
    unopened: Range<usize>,
    /// The number of jobs under way, including those that are being opened or closed.
    open_jobs: usize,
    running: Vec<Job<B, C>>,
    threads: usize,
    spare_batches: Spares<B>,
}

/// A job under way, with the queue that puts its batches back in input order.
struct Job<B: Batch, C> {
    index: usize,
    /// The job's input. It is `None` while a thread reads from it, and after its end.
    source: Option<B::Source>,
    helper: Option<Arc<dyn Helper>>,
    /// The job's output. It is `None` while a thread writes to it.
    collector: Option<C>,
    collected: usize,
    /// A slot for each batch that has not been collected, in input order. A slot is empty while a
    /// thread has its batch.
    in_flight: VecDeque<Option<ProcessedBatch<B>>>,
    /// The memory that the batches parked in `in_flight` are charged for.
    parked_bytes: usize,
}

/// Identifies a batch by the index of its job and by its sequence number in that job.
#[derive(Clone, Copy)]
struct Ticket {
    job: usize,
    number: usize,
}

/// What a free thread should do next.
enum Step<B: Batch> {
    Open(usize),
    /// Fill this batch from this source, and process it.
    Fill(Ticket, B::Source, B),
    /// Call one of these helpers, with this limit on the pieces that wait for its source.
    Help(Vec<Arc<dyn Helper>>, usize),
    /// Sleep until another thread has changed the state.
    Wait,
    /// Exit, because every job is closed.
    Stop,
}

/// A batch after its first pass.
struct ProcessedBatch<B> {
    batch: B,
    /// `Ok(true)` if the batch has results, `Ok(false)` if the input had ended, or the error of
    /// filling or processing the batch.
    first_pass: Result<bool>,
}

impl<B: Batch> ProcessedBatch<B> {
    fn charged_bytes(&self) -> usize {
        self.batch.footprint().max(MIN_CHARGED_BYTES)
    }
}

impl<B: Batch, C: Collect<B>> State<B, C> {
    fn new(job_count: usize, threads: usize) -> Self {
        Self {
            unopened: 0..job_count,
            open_jobs: 0,
            running: Vec::new(),
            threads,
            spare_batches: Spares::default(),
        }
    }

    /// Chooses a free thread's next step.
    ///
    /// The first choice is a job that no thread is working on, which is usually the one that this
    /// thread has just written to. The second is a new job, the third is to share a job with other
    /// threads, and the last is to help a source that would keep this thread waiting.
    fn next_step(&mut self, may_help: bool) -> Step<B> {
        let parked_bytes: usize = self.running.iter().map(|job| job.parked_bytes).sum();
        let may_open = !self.unopened.is_empty() && self.open_jobs < MAX_OPEN_JOBS;
        let may_share = !may_open && parked_bytes < self.threads * PARKED_BYTES_PER_THREAD;
        let is_ready = |job: &Job<B, C>| {
            job.source.is_some()
                && !(may_help && job.helper.as_ref().is_some_and(|it| it.would_wait()))
        };
        let with_idle_source = self.running.iter_mut().filter(|job| is_ready(job));
        if let Some(job) = with_idle_source.min_by_key(|job| job.in_flight.len())
            && (job.in_flight.is_empty() || may_share)
            && let Some(source) = job.source.take()
        {
            let ticket = Ticket { job: job.index, number: job.collected + job.in_flight.len() };
            job.in_flight.push_back(None);
            return Step::Fill(ticket, source, self.spare_batches.take());
        }
        if may_open && let Some(index) = self.unopened.next() {
            self.open_jobs += 1;
            return Step::Open(index);
        }
        let with_busy_source = self.running.iter().filter(|job| may_help && !is_ready(job));
        let helpers = Vec::from_iter(with_busy_source.filter_map(|job| job.helper.clone()));
        if !helpers.is_empty() {
            // The jobs share one piece for each thread, so memory does not grow with their number.
            return Step::Help(helpers, self.threads.div_ceil(self.running.len()));
        }
        if self.open_jobs == 0 { Step::Stop } else { Step::Wait }
    }

    fn add_job(&mut self, index: usize, source: B::Source, collector: C) {
        self.running.push(Job {
            index,
            helper: B::helper(&source),
            source: Some(source),
            collector: Some(collector),
            collected: 0,
            in_flight: VecDeque::new(),
            parked_bytes: 0,
        });
    }

    /// Returns the job with this index, or `None` if it has ended.
    fn job(&mut self, index: usize) -> Option<&mut Job<B, C>> {
        self.running.iter_mut().find(|job| job.index == index)
    }

    fn remove_job(&mut self, index: usize) -> Option<Job<B, C>> {
        let position = self.running.iter().position(|job| job.index == index)?;
        Some(self.running.remove(position))
    }

    /// Records that a job is closed. This must be called once for each [`Step::Open`], when nothing
    /// is left of that job.
    fn count_closed(&mut self) {
        self.open_jobs -= 1;
    }

    fn recycle(&mut self, batch: B) {
        if !batch.is_oversized() {
            self.spare_batches.put(batch);
        }
    }
}

impl<B: Batch, C: Collect<B>> Job<B, C> {
    fn return_source(&mut self, source: B::Source) {
        self.source = Some(source);
    }

    /// Puts a batch in its slot, where it waits for its turn to be collected.
    fn park(&mut self, ticket: Ticket, processed: ProcessedBatch<B>) {
        self.parked_bytes += processed.charged_bytes();
        self.in_flight[ticket.number - self.collected] = Some(processed);
    }

    /// Removes and returns the batch that is next in order, with the collector. Returns `None` if
    /// that batch is not ready, or if another thread has the collector.
    fn take_turn(&mut self) -> Option<(ProcessedBatch<B>, C)> {
        let first = self.in_flight.front_mut()?;
        let collector = self.collector.take_if(|_| first.is_some())?;
        let processed = first.take()?;
        self.parked_bytes -= processed.charged_bytes();
        Some((processed, collector))
    }

    /// Puts the collector back after [`Self::take_turn`], and moves on to the next slot.
    fn finish_turn(&mut self, collector: C) {
        self.collector = Some(collector);
        self.in_flight.pop_front();
        self.collected += 1;
    }

    /// Removes and returns the collector if it is idle and wants to stop.
    fn take_stopping_collector(&mut self) -> Option<C> {
        self.collector.take_if(|collector| collector.wants_to_stop())
    }
}
