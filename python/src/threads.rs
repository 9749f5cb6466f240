//! Runs jobs on all cores, without the interpreter's lock.
//!
//! Each call starts its own threads. A pool's threads would not survive `fork`, and the child
//! process would wait for them for ever.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use pyo3::prelude::*;

/// How often the calling thread looks for Ctrl-C.
const SIGNAL_PERIOD: Duration = Duration::from_millis(50);

/// The jobs that no thread has taken yet, and the error that stops the work.
struct Queue<I> {
    jobs: I,
    /// The error of the earliest job that has failed, with that job's number. Jobs are taken in
    /// order, so the error that is reported does not depend on the number of threads.
    error: Option<(usize, PyErr)>,
}

fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// Returns the largest job size within `sizes` that still gives each thread several jobs.
pub fn job_size(total: usize, threads: usize, sizes: RangeInclusive<usize>) -> usize {
    const JOBS_PER_THREAD: usize = 8;
    let (smallest, largest) = sizes.into_inner();
    // Counting the cores would take longer than a small call does.
    if total <= smallest {
        return smallest;
    }
    let threads = if threads == 0 { cores() } else { threads };
    (total / JOBS_PER_THREAD / threads).clamp(smallest, largest)
}

/// Calls `work` on each job, and returns the error of the earliest job that fails, or that of
/// Ctrl-C. `threads` is 0 for all cores. Signals are checked between jobs, so each should take no
/// more than some milliseconds.
pub fn run<J: Send>(
    py: Python<'_>,
    threads: usize,
    jobs: impl ExactSizeIterator<Item = J> + Send,
    work: impl Fn(J) -> PyResult<()> + Sync,
) -> PyResult<()> {
    py.detach(|| share(threads, jobs, &work, check_signals))
}

/// Runs jobs as [`run`] does, but allows long ones. Only the calling thread can see Ctrl-C, so it
/// does no job itself. At Ctrl-C it sets the flag that `work` receives, and a job must then fail
/// soon.
pub fn run_stoppable<J: Send>(
    py: Python<'_>,
    threads: usize,
    jobs: impl ExactSizeIterator<Item = J> + Send,
    work: impl Fn(J, &AtomicBool) -> PyResult<()> + Sync,
) -> PyResult<()> {
    let stop = AtomicBool::new(false);
    let work = |job| work(job, &stop);
    py.detach(|| {
        thread::scope(|scope| {
            let (report, ending) = channel();
            let worker = move || report.send(share(threads, jobs, work, || Ok(())));
            thread::Builder::new().spawn_scoped(scope, worker)?;
            loop {
                match ending.recv_timeout(SIGNAL_PERIOD) {
                    Ok(ended) => return ended,
                    Err(RecvTimeoutError::Timeout) => {
                        check_signals().inspect_err(|_| stop.store(true, Ordering::Relaxed))?;
                    }
                    // The worker has panicked, and the end of the scope passes that on.
                    Err(RecvTimeoutError::Disconnected) => return Ok(()),
                }
            }
        })
    })
}

fn check_signals() -> PyResult<()> {
    Python::attach(|py| py.check_signals())
}

/// Shares the jobs among this thread and others. This one calls `poll` now and then between its
/// jobs, and an error from that ends the work.
fn share<J: Send>(
    threads: usize,
    jobs: impl ExactSizeIterator<Item = J> + Send,
    work: impl Fn(J) -> PyResult<()> + Sync,
    poll: impl Fn() -> PyResult<()>,
) -> PyResult<()> {
    let threads = match (jobs.len(), threads) {
        (..=1, _) => 1,
        (jobs, 0) => jobs.min(cores()),
        (jobs, threads) => jobs.min(threads),
    };
    let queue = Mutex::new(Queue { jobs: jobs.enumerate(), error: None });
    let lock = || queue.lock().unwrap_or_else(PoisonError::into_inner);
    let fail = |number, error| {
        let first = &mut lock().error;
        if first.as_ref().is_none_or(|(earlier, _)| number <= *earlier) {
            *first = Some((number, error));
        }
    };
    // Does the next job, and returns whether there was one.
    let work_once = || {
        let mut queue = lock();
        let next = if queue.error.is_none() { queue.jobs.next() } else { None };
        drop(queue);
        let Some((number, job)) = next else { return false };
        if let Err(error) = work(job) {
            fail(number, error);
        }
        true
    };
    thread::scope(|scope| {
        for _ in 1..threads {
            // If a thread cannot start, the others do its share.
            thread::Builder::new().spawn_scoped(scope, || while work_once() {}).ok();
        }
        let mut checked = Instant::now();
        while work_once() {
            if checked.elapsed() > SIGNAL_PERIOD {
                if let Err(interrupt) = poll() {
                    fail(0, interrupt);
                }
                checked = Instant::now();
            }
        }
    });
    lock().error.take().map_or(Ok(()), |(_, error)| Err(error))
}
