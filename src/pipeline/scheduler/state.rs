//! Which jobs are under way, and what a free thread should do next. Nothing here waits.

use std::collections::VecDeque;
use std::ops::Range;

use super::job::{Batch, Collect};
use candymill_base::error::Result;

/// Each has an input and an output open, and a process may often have only 1,024 files open.
const MOST_OPEN_JOBS: usize = 256;

/// Batches that wait for their turn may hold this much. Beyond it, no thread joins a job.
const WAITING_BYTES_PER_THREAD: usize = 1 << 20;

/// What a waiting batch counts for at least, which bounds the number of small ones.
const LEAST_WEIGHT: usize = 256 << 10;

pub struct State<B: Batch, C> {
    unopened: Range<usize>,
    /// Jobs that are being opened or closed count too.
    open_jobs: usize,
    jobs: Vec<Job<B, C>>,
    most_waiting_bytes: usize,
    /// The last is the likeliest to be in a cache.
    spare_batches: Vec<B>,
}

pub struct Job<B: Batch, C> {
    index: usize,
    /// `None` while a thread reads from it, and after its end.
    source: Option<B::Source>,
    /// `None` while a thread writes to it.
    collector: Option<C>,
    /// The number of batches that have been collected.
    collected: usize,
    /// A place for each later batch, which is empty while a thread has that batch.
    in_flight: VecDeque<Option<Worked<B>>>,
    waiting_bytes: usize,
}

/// A batch's place in its job.
#[derive(Clone, Copy)]
pub struct Ticket {
    pub job: usize,
    number: usize,
}

pub enum Step<B: Batch> {
    Open(usize),
    Fill(Ticket, B::Source, B),
    Wait,
    Stop,
}

pub struct Worked<B> {
    pub batch: B,
    /// `false` for the end of the input.
    pub is_filled: Result<bool>,
}

impl<B: Batch> Worked<B> {
    fn weight(&self) -> usize {
        self.batch.footprint().max(LEAST_WEIGHT)
    }
}

impl<B: Batch, C: Collect<B>> State<B, C> {
    pub fn new(jobs: usize, threads: usize) -> Self {
        Self {
            unopened: 0..jobs,
            open_jobs: 0,
            jobs: Vec::new(),
            most_waiting_bytes: threads * WAITING_BYTES_PER_THREAD,
            spare_batches: Vec::new(),
        }
    }

    /// First comes a job that no thread is at, which is usually the one that this thread has just
    /// written to. Then comes a new job, and only then one that has to be shared.
    pub fn next_step(&mut self) -> Step<B> {
        let waiting_bytes: usize = self.jobs.iter().map(|job| job.waiting_bytes).sum();
        let may_open = !self.unopened.is_empty() && self.open_jobs < MOST_OPEN_JOBS;
        let may_join = !may_open && waiting_bytes < self.most_waiting_bytes;
        let readable = self.jobs.iter_mut().filter(|job| job.source.is_some());
        if let Some(job) = readable.min_by_key(|job| job.in_flight.len())
            && (job.in_flight.is_empty() || may_join)
            && let Some(source) = job.source.take()
        {
            let ticket = Ticket { job: job.index, number: job.collected + job.in_flight.len() };
            job.in_flight.push_back(None);
            return Step::Fill(ticket, source, self.spare_batches.pop().unwrap_or_default());
        }
        if may_open && let Some(index) = self.unopened.next() {
            self.open_jobs += 1;
            return Step::Open(index);
        }
        if self.open_jobs == 0 { Step::Stop } else { Step::Wait }
    }

    pub fn add_job(&mut self, index: usize, source: B::Source, collector: C) {
        self.jobs.push(Job {
            index,
            source: Some(source),
            collector: Some(collector),
            collected: 0,
            in_flight: VecDeque::new(),
            waiting_bytes: 0,
        });
    }

    /// `None` if it has ended.
    pub fn job(&mut self, index: usize) -> Option<&mut Job<B, C>> {
        self.jobs.iter_mut().find(|job| job.index == index)
    }

    pub fn remove_job(&mut self, index: usize) -> Option<Job<B, C>> {
        let position = self.jobs.iter().position(|job| job.index == index)?;
        Some(self.jobs.remove(position))
    }

    /// Follows each [`Step::Open`], once nothing is left of that job.
    pub fn count_closed(&mut self) {
        self.open_jobs -= 1;
    }

    pub fn recycle(&mut self, batch: B) {
        if !batch.is_bloated() {
            self.spare_batches.push(batch);
        }
    }
}

impl<B: Batch, C: Collect<B>> Job<B, C> {
    pub fn return_source(&mut self, source: B::Source) {
        self.source = Some(source);
    }

    pub fn leave(&mut self, ticket: Ticket, worked: Worked<B>) {
        self.waiting_bytes += worked.weight();
        self.in_flight[ticket.number - self.collected] = Some(worked);
    }

    /// The batch whose turn it is, if it is there, and the collector to give it to.
    pub fn take_turn(&mut self) -> Option<(Worked<B>, C)> {
        let first = self.in_flight.front_mut()?;
        let collector = self.collector.take_if(|_| first.is_some())?;
        let worked = first.take()?;
        self.waiting_bytes -= worked.weight();
        Some((worked, collector))
    }

    pub fn finish_turn(&mut self, collector: C) {
        self.collector = Some(collector);
        self.in_flight.pop_front();
        self.collected += 1;
    }

    pub fn take_satisfied_collector(&mut self) -> Option<C> {
        self.collector.take_if(|collector| collector.has_enough())
    }
}
