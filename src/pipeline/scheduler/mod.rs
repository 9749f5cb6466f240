//! Spreads jobs over a pool of threads, and keeps the results of each in order.
//!
//! A *job* is a source of batches and a collector for them: a run into one file, or a shard. Each
//! thread fills a batch, works on it, and hands it to the collector if it is that batch's turn.
//! If not, it leaves the batch for whoever finishes the one before, and goes on. So text stays in
//! one core's cache from read to write, and errors come in input order, as results do.

mod job;
mod state;
#[cfg(test)]
mod tests;
mod threads;

use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use rayon::{ThreadPool, ThreadPoolBuilder};

pub use job::{Batch, Collect, Jobs, Work, Worker};
use threads::Scheduler;
pub use threads::catching_panics;

use candymill_base::error::{Error, Result};

/// The most threads that may be asked for.
pub const MAX_THREADS: usize = 1024;

/// Results beyond which a batch pauses to have them written.
pub const PAUSE_BYTES: usize = 1 << 20;

/// How often a collector that gets no batch is asked whether it has had enough.
const ASKING_PERIOD: Duration = Duration::from_millis(100);

/// The number of threads meant by `wanted`, where 0 stands for all cores.
pub fn thread_count(wanted: usize) -> usize {
    let cores = || thread::available_parallelism().map_or(1, usize::from);
    let threads = if wanted == 0 { cores() } else { wanted };
    threads.min(MAX_THREADS)
}

fn start_pool(threads: usize) -> Result<ThreadPool> {
    ThreadPoolBuilder::new().num_threads(threads).build().map_err(Error::cannot_start)
}

/// Does the jobs while this thread does `meanwhile`, and waits for both.
/// `jobs` is dropped as soon as the last one is closed.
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

/// Does one job, and gives back its collector with how the job ended.
///
/// The threads are not waited for: after an error, one may be reading a pipe that stays open.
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
    let (report, ending) = channel();
    let job = OnlyJob { unopened: Mutex::new(Some((source, collector))), report };
    let scheduler = Arc::new(Scheduler::new(job, threads));
    for _ in 0..threads {
        let scheduler = Arc::clone(&scheduler);
        let work = Arc::clone(&work);
        pool.spawn(move || scheduler.serve(&*work));
    }
    loop {
        match ending.recv_timeout(ASKING_PERIOD) {
            Ok(ended) => return ended,
            Err(_) => scheduler.end_if_satisfied(0),
        }
    }
}

struct OnlyJob<B: Batch, C> {
    unopened: Mutex<Option<(B::Source, C)>>,
    report: Sender<(C, Result<()>)>,
}

impl<B: Batch, C: Collect<B>> Jobs for OnlyJob<B, C> {
    type Batch = B;
    type Collector = C;

    fn count(&self) -> usize {
        1
    }

    fn open(&self, _: usize) -> Option<(B::Source, C)> {
        self.unopened.lock().ok()?.take()
    }

    fn close(&self, _: usize, collector: C, ending: Result<()>) {
        self.report.send((collector, ending)).ok();
    }
}
