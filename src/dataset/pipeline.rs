//! The ordered parallel driver: batches go out to a rayon pool and come back in input order.
//!
//! One thread fills batches and queues a one-shot channel for each. The caller takes the
//! channels in order, so results and errors arrive as the input had them. Jobs never block.
//! The filling thread is never joined, because it may be waiting on a pipe that stays open.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Instant;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, Result};

/// The most threads that may be asked for.
pub const MAX_THREADS: usize = 1024;

/// Input in flight beyond which only enough batches to occupy the threads are filled.
const BYTES_PER_THREAD: usize = 3 << 20;

/// Results beyond which a batch pauses to have them written.
pub const PAUSE_BYTES: usize = 1 << 20;

/// A reusable unit of work, which carries its own results.
pub trait Batch: Default + Send + 'static {
    /// Bytes of input, once filled.
    fn weight(&self) -> usize;
    /// Whether the job stopped early to have its results written, and wants another turn.
    fn is_paused(&self) -> bool {
        false
    }
    /// Whether it holds much more memory than its last use needed.
    fn is_bloated(&self) -> bool {
        false
    }
}

pub trait Job: Send + Sync + 'static {
    type Batch: Batch;
    /// What a thread keeps from batch to batch.
    type Worker: Send + 'static;

    fn worker(&self) -> Self::Worker;
    fn work(&self, worker: &mut Self::Worker, batch: &mut Self::Batch) -> Result<()>;

    /// How many batches may be in flight.
    fn window(&self, threads: usize) -> usize {
        usual_window(threads)
    }
}

/// Enough batches that neither a slow one nor a slow write leaves workers idle.
pub fn usual_window(threads: usize) -> usize {
    4 * threads + 4
}

/// The number of threads meant by `wanted`, where 0 stands for all cores.
pub fn thread_count(wanted: usize) -> usize {
    let cores = || thread::available_parallelism().map_or(1, usize::from);
    if wanted == 0 { cores() } else { wanted }.min(MAX_THREADS)
}

type Promise<B> = Receiver<Result<B>>;

/// Threads that do a job. Several pipelines may share them.
pub struct WorkerPool<J: Job> {
    pub job: J,
    pipelines: AtomicUsize,
    threads: ThreadPool,
    /// One for each of the pool's threads, so the locks are never contended.
    workers: Vec<Mutex<Option<J::Worker>>>,
}

pub struct Pipeline<J: Job> {
    pool: Arc<WorkerPool<J>>,
    queue: Receiver<Result<Promise<J::Batch>>>,
    recycle: Sender<J::Batch>,
    lent: Option<J::Batch>,
}

impl<J: Job> Pipeline<J> {
    /// Starts working through the batches of `fill`, which gives `false` when there are no more.
    pub fn start(
        job: J,
        threads: usize,
        fill: impl FnMut(&mut J::Batch) -> Result<bool> + Send + 'static,
    ) -> Result<Self> {
        Self::on(WorkerPool::new(job, threads)?, fill)
    }

    /// The same, on a pool that is there already.
    pub fn on(
        pool: Arc<WorkerPool<J>>,
        fill: impl FnMut(&mut J::Batch) -> Result<bool> + Send + 'static,
    ) -> Result<Self> {
        let (enqueue, queue) = channel();
        let (recycle, recycled) = channel();
        let feeder = Arc::clone(&pool);
        let feed = move || {
            feeder.pipelines.fetch_add(1, Ordering::Relaxed);
            if let Err(error) = catching_panics(|| feeder.feed(fill, &enqueue, &recycled)) {
                enqueue.send(Err(error)).ok();
            }
            feeder.pipelines.fetch_sub(1, Ordering::Relaxed);
        };
        thread::Builder::new().name("reader".into()).spawn(feed).map_err(Error::cannot_start)?;
        Ok(Self { pool, queue, recycle, lent: None })
    }

    /// Lends the next batch, once the job is done with it. A paused batch comes again.
    pub fn next(&mut self) -> Result<Option<&mut J::Batch>> {
        self.next_before(None)
    }

    /// Like [`Self::next`], but takes a deadline that has passed for the end of the input.
    pub fn next_before(&mut self, deadline: Option<Instant>) -> Result<Option<&mut J::Batch>> {
        if let Some(batch) = self.lent.take() {
            if batch.is_paused() {
                return self.lend(&self.pool.spawn(batch));
            }
            // This fails once the input has ended and the reader is gone, which does no harm.
            self.recycle.send(batch).ok();
        }
        let queued = match deadline {
            None => self.queue.recv().ok(),
            Some(deadline) if deadline <= Instant::now() => None,
            Some(deadline) => self.queue.recv_timeout(deadline - Instant::now()).ok(),
        };
        match queued {
            Some(promise) => self.lend(&promise?),
            None => Ok(None),
        }
    }

    fn lend(&mut self, promise: &Promise<J::Batch>) -> Result<Option<&mut J::Batch>> {
        let batch = promise.recv().map_err(|_| Error::Internal("a worker vanished".into()))??;
        Ok(Some(self.lent.insert(batch)))
    }
}

impl<J: Job> WorkerPool<J> {
    pub fn new(job: J, threads: usize) -> Result<Arc<Self>> {
        let threads =
            ThreadPoolBuilder::new().num_threads(threads).build().map_err(Error::cannot_start)?;
        let workers = (0..threads.current_num_threads()).map(|_| Mutex::default()).collect();
        Ok(Arc::new(Self { job, pipelines: AtomicUsize::new(0), threads, workers }))
    }

    /// Fills and spawns batches until the input ends or the pipeline is dropped.
    fn feed(
        self: &Arc<Self>,
        mut fill: impl FnMut(&mut J::Batch) -> Result<bool>,
        enqueue: &Sender<Result<Promise<J::Batch>>>,
        recycled: &Receiver<J::Batch>,
    ) -> Result<()> {
        let (mut free, mut batches, mut bytes) = (Vec::new(), 0, 0);
        loop {
            // Pipelines share the threads, and so the memory that keeps those busy.
            let threads = self.workers.len().div_ceil(self.pipelines.load(Ordering::Relaxed));
            let window = self.job.window(threads);
            let must_wait =
                batches >= window || (batches > threads && bytes > threads * BYTES_PER_THREAD);
            let returned = if must_wait { recycled.recv().ok() } else { recycled.try_recv().ok() };
            if let Some(batch) = returned {
                (batches, bytes) = (batches - 1, bytes - batch.weight());
                if !batch.is_bloated() {
                    free.push(batch);
                }
                continue;
            }
            let caller_is_gone = must_wait;
            // The latest batch is the likeliest to be in a cache.
            let mut batch = free.pop().unwrap_or_default();
            if caller_is_gone || !fill(&mut batch)? {
                return Ok(());
            }
            (batches, bytes) = (batches + 1, bytes + batch.weight());
            if enqueue.send(Ok(self.spawn(batch))).is_err() {
                return Ok(());
            }
        }
    }

    fn spawn(self: &Arc<Self>, mut batch: J::Batch) -> Promise<J::Batch> {
        let (deliver, promise) = sync_channel(1);
        // Weak, so that jobs still queued when a run ends are skipped.
        let pool = Arc::downgrade(self);
        self.threads.spawn_fifo(move || {
            let Some(pool) = pool.upgrade() else { return };
            let worked = catching_panics(|| {
                let worker = &pool.workers[rayon::current_thread_index().unwrap_or(0)];
                let mut worker = worker.lock().unwrap_or_else(PoisonError::into_inner);
                pool.job.work(worker.get_or_insert_with(|| pool.job.worker()), &mut batch)
            });
            deliver.send(worked.map(|()| batch)).ok();
        });
        promise
    }
}

pub fn catching_panics(work: impl FnOnce() -> Result<()>) -> Result<()> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Error::Internal("a thread met a bug".into())))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[derive(Default)]
    struct Numbered(usize);

    impl Batch for Numbered {
        fn weight(&self) -> usize {
            1
        }
    }

    struct Apply(fn(usize) -> Result<()>);

    impl Job for Apply {
        type Batch = Numbered;
        type Worker = ();
        fn worker(&self) {}
        fn work(&self, (): &mut (), batch: &mut Numbered) -> Result<()> {
            self.0(batch.0)
        }
    }

    /// Counts up for as long as `more` says, and gives what came out and why that stopped.
    fn drive(
        job: Apply,
        mut more: impl FnMut(usize) -> bool + Send + 'static,
    ) -> (Vec<usize>, Option<Error>) {
        let mut numbers = 0..;
        let fill = move |batch: &mut Numbered| {
            batch.0 = numbers.next().unwrap();
            Ok(more(batch.0))
        };
        let (mut pipeline, mut seen) = (Pipeline::start(job, 4, fill).unwrap(), Vec::new());
        loop {
            match pipeline.next() {
                Ok(Some(batch)) => seen.push(batch.0),
                ended => return (seen, ended.err()),
            }
        }
    }

    #[test]
    fn uneven_work_comes_back_in_order() {
        let dawdle = |number| {
            thread::sleep(Duration::from_micros(number as u64 % 5 * 200));
            Ok(())
        };
        let (seen, error) = drive(Apply(dawdle), |number| number < 200);
        assert_eq!(seen, Vec::from_iter(0..200));
        assert!(error.is_none());
    }

    #[test]
    fn a_panic_in_a_worker_ends_the_run_while_the_input_stays_open() {
        let (_open, pipe) = channel::<()>();
        let job = Apply(|number| if number == 3 { panic!("on purpose") } else { Ok(()) });
        let (seen, error) = drive(job, move |number| number < 5 || pipe.recv().is_ok());
        assert_eq!(seen, [0, 1, 2]);
        assert!(matches!(error, Some(Error::Internal(_))));
    }

    #[test]
    fn a_panic_in_the_reader_is_not_taken_for_the_end() {
        let (seen, error) = drive(Apply(|_| Ok(())), |number| number < 2 || panic!("on purpose"));
        assert_eq!(seen, [0, 1]);
        assert!(matches!(error, Some(Error::Internal(_))));
    }

    #[test]
    fn the_reader_stays_within_the_window_of_a_slow_caller() {
        static FILLED: AtomicUsize = AtomicUsize::new(0);
        let fill = |_: &mut Numbered| Ok(FILLED.fetch_add(1, Ordering::SeqCst) < 1000);
        let job = Apply(|_| Ok(()));
        let window = job.window(2);
        let mut pipeline = Pipeline::start(job, 2, fill).unwrap();
        for taken in 0..20 {
            pipeline.next().unwrap();
            thread::sleep(Duration::from_millis(1));
            assert!(FILLED.load(Ordering::SeqCst) <= taken + window);
        }
    }
}
