//! Tests the scheduler's ordering, memory bound and handling of panics, on numbered batches.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::Receiver;
use std::thread::ThreadId;

use super::*;

#[derive(Default)]
struct Numbered {
    number: usize,
    /// The thread that filled the batch, and the one that worked on it.
    threads: Vec<ThreadId>,
}

/// Returns whether the source has a batch with this number.
type Exists = Box<dyn FnMut(usize) -> bool + Send>;

impl Batch for Numbered {
    type Source = (usize, Exists);

    fn fill(&mut self, (next, exists): &mut Self::Source) -> Result<bool> {
        *self = Self { number: *next, threads: vec![thread::current().id()] };
        *next += 1;
        Ok(exists(self.number))
    }

    fn footprint(&self) -> usize {
        512 << 10
    }
}

struct Apply<F>(F);

impl<F: Fn(usize) + Send + Sync> Work<Numbered> for Apply<F> {
    fn processor(&self) -> Processor<'_, Numbered> {
        Box::new(|batch| {
            self.0(batch.number);
            batch.threads.push(thread::current().id());
            Ok(())
        })
    }
}

#[derive(Default)]
struct Seen {
    numbers: Vec<usize>,
    /// If set, the collector wants to stop once it has been asked this many times.
    patience: Option<AtomicUsize>,
}

impl Collect<Numbered> for Seen {
    fn collect(&mut self, batch: &mut Numbered) -> Result<()> {
        assert_eq!(batch.threads[0], batch.threads[1]);
        self.numbers.push(batch.number);
        Ok(())
    }

    fn wants_to_stop(&self) -> bool {
        self.patience.as_ref().is_some_and(|left| left.fetch_sub(1, SeqCst) == 1)
    }
}

fn count_up(
    exists: impl FnMut(usize) -> bool + Send + 'static,
    work: impl Fn(usize) + Send + Sync + 'static,
    threads: usize,
) -> (Vec<usize>, Result<()>) {
    let work: Arc<dyn Work<Numbered>> = Arc::new(Apply(work));
    let (seen, result) = run_one((0, Box::new(exists) as Exists), work, Seen::default(), threads);
    (seen.numbers, result)
}

fn sleep_unevenly(number: usize) {
    thread::sleep(Duration::from_micros((number as u64 % 5) * 200));
}

#[test]
fn uneven_work_comes_back_in_order() {
    for threads in [1, 2, 7] {
        let (seen, result) = count_up(|number| number < 200, sleep_unevenly, threads);
        assert_eq!(seen, Vec::from_iter(0..200));
        assert!(result.is_ok());
    }
}

#[test]
fn a_panic_in_the_work_ends_the_run_while_the_input_stays_open() {
    let (_open, pipe) = channel::<()>();
    let exists = move |number| number < 5 || pipe.recv().is_ok();
    let (seen, result) = count_up(exists, |number| assert_ne!(number, 3, "on purpose"), 4);
    assert_eq!(seen, [0, 1, 2]);
    assert!(matches!(result, Err(Error::Internal(_))));
}

#[test]
fn a_panic_in_reading_is_not_taken_for_the_end() {
    let (seen, result) = count_up(|number| number < 2 || panic!("on purpose"), sleep_unevenly, 4);
    assert_eq!(seen, [0, 1]);
    assert!(matches!(result, Err(Error::Internal(_))));
}

#[test]
fn a_collector_can_stop_the_job_while_the_only_thread_waits_for_input() {
    let (_open, pipe) = channel::<()>();
    let exists: Exists = Box::new(move |number| number < 2 || pipe.recv().is_ok());
    let work: Arc<dyn Work<Numbered>> = Arc::new(Apply(sleep_unevenly));
    let seen = Seen { patience: Some(3.into()), ..Seen::default() };
    let (_, result) = run_one((0, exists), work, seen, 1);
    assert!(result.is_ok());
}

#[test]
fn a_slow_batch_lets_the_others_get_only_a_little_ahead() {
    static READ: AtomicUsize = AtomicUsize::new(0);
    let hold_up = |number| {
        if number == 0 {
            // Two threads may leave 2 MiB parked, which is four batches.
            while READ.load(SeqCst) < 5 {
                thread::yield_now();
            }
            thread::sleep(Duration::from_millis(30));
            assert_eq!(READ.load(SeqCst), 5);
        }
    };
    let (seen, result) = count_up(|_| READ.fetch_add(1, SeqCst) < 100, hold_up, 2);
    assert!(result.is_ok());
    assert_eq!(seen.len(), 100);
}

/// Jobs of which number `n` has `n` batches. Every fifth is skipped, and the source of job 10
/// panics.
#[derive(Default)]
struct Staircase {
    open: AtomicUsize,
    max_open: AtomicUsize,
    closed: Mutex<Vec<(usize, Vec<usize>, bool)>>,
}

impl Jobs for &Staircase {
    type Batch = Numbered;
    type Collector = Seen;

    fn count(&self) -> usize {
        30
    }

    fn open(&self, index: usize) -> Option<((usize, Exists), Seen)> {
        if index % 5 == 1 {
            return None;
        }
        self.max_open.fetch_max(self.open.fetch_add(1, SeqCst) + 1, SeqCst);
        let exists = move |number| number < index || (index == 10 && panic!("on purpose"));
        Some(((0, Box::new(exists)), Seen::default()))
    }

    fn close(&self, index: usize, seen: Seen, result: Result<()>) {
        self.open.fetch_sub(1, SeqCst);
        self.closed.lock().unwrap().push((index, seen.numbers, result.is_ok()));
    }
}

#[test]
fn each_of_many_jobs_keeps_its_order_and_fails_alone() {
    let done = (0..30).filter(|index| index % 5 != 1);
    let expected = Vec::from_iter(done.map(|index| (index, Vec::from_iter(0..index), index != 10)));
    for threads in [1, 3, 40] {
        let jobs = Staircase::default();
        run_many(&jobs, &Apply(sleep_unevenly), threads, || ()).unwrap();
        let mut closed = jobs.closed.into_inner().unwrap();
        closed.sort();
        assert_eq!(closed, expected);
        assert!(jobs.max_open.into_inner() <= threads);
    }
}

/// A batch whose source gives one batch, and then blocks until another thread has helped it.
#[derive(Default)]
struct NeedsHelp;

impl Batch for NeedsHelp {
    type Source = (bool, (Sender<usize>, Receiver<usize>));

    fn fill(&mut self, (is_first, (_, helped)): &mut Self::Source) -> Result<bool> {
        if replace(is_first, false) {
            return Ok(true);
        }
        assert_eq!(helped.recv_timeout(Duration::from_secs(60)), Ok(3));
        Ok(false)
    }

    fn helper((_, (help, _)): &Self::Source) -> Option<Arc<dyn Helper>> {
        Some(Arc::new(help.clone()))
    }

    fn footprint(&self) -> usize {
        0
    }
}

impl Helper for Sender<usize> {
    fn help(&self, max_pieces: usize) -> bool {
        self.send(max_pieces).ok();
        false
    }

    fn would_wait(&self) -> bool {
        false
    }
}

impl Work<NeedsHelp> for () {
    fn processor(&self) -> Processor<'_, NeedsHelp> {
        Box::new(|_| Ok(()))
    }
}

impl Collect<NeedsHelp> for () {
    fn collect(&mut self, _: &mut NeedsHelp) -> Result<()> {
        Ok(())
    }
}

#[test]
fn idle_threads_help_a_busy_source() {
    assert!(run_one::<NeedsHelp, ()>((true, channel()), Arc::new(()), (), 3).1.is_ok());
}
