//! Runs jobs on all cores, without the interpreter's lock.
//!
//! Threads last for one call. A pool's would not survive `fork`, and a child would wait for them.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use pyo3::prelude::*;

/// How often the calling thread looks for Ctrl-C.
const SIGNAL_PERIOD: Duration = Duration::from_millis(50);

struct Queue<I> {
    jobs: I,
    /// With the number of its job. Jobs are taken in order, so the lowest is the first.
    error: Option<(usize, PyErr)>,
}

fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// The largest of `sizes` that still cuts `total` into several jobs for each thread.
pub fn job_size(total: usize, threads: usize, sizes: RangeInclusive<usize>) -> usize {
    const JOBS_A_THREAD: usize = 8;
    let (smallest, largest) = sizes.into_inner();
    // To count the cores takes longer than a small call.
    if total <= smallest {
        return smallest;
    }
    let threads = if threads == 0 { cores() } else { threads };
    (total / JOBS_A_THREAD / threads).clamp(smallest, largest)
}

/// `threads` is 0 for all cores. Each job should take no more than some milliseconds.
pub fn run<J: Send>(
    py: Python<'_>,
    threads: usize,
    jobs: impl ExactSizeIterator<Item = J> + Send,
    work: impl Fn(J) -> PyResult<()> + Sync,
) -> PyResult<()> {
    py.detach(|| share(threads, jobs, &work, check_signals))
}

/// Like [`run`], for jobs that may take long. Only the calling thread can see Ctrl-C, so it does no
/// job itself, and sets the flag that `work` is given. A job must then fail soon.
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
    // Says whether there was a job to do.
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
            // If one cannot start, the others do its share.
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
