//! What a command gives the scheduler.

use candymill_base::error::Result;

/// A reusable unit of work, which carries its own results.
pub trait Batch: Default + Send {
    /// A job's input. One thread at a time reads from it.
    type Source: Send;

    /// Says whether there was anything left.
    fn fill(&mut self, source: &mut Self::Source) -> Result<bool>;

    /// Bytes of memory that it holds.
    fn footprint(&self) -> usize;

    /// Whether the work stopped early to have its results written, and wants another turn.
    fn is_paused(&self) -> bool {
        false
    }

    /// Whether it holds much more memory than its last use needed.
    fn is_bloated(&self) -> bool {
        false
    }
}

/// Works on batches of any job, with what its thread keeps from one to the next.
pub type Worker<'a, B> = Box<dyn FnMut(&mut B) -> Result<()> + 'a>;

/// What is done to each batch.
pub trait Work<B>: Send + Sync {
    fn worker(&self) -> Worker<'_, B>;
}

/// A job's output. One thread at a time gives it batches, in input order.
pub trait Collect<B>: Send {
    /// A paused batch comes again. An error ends the job.
    fn take(&mut self, batch: &mut B) -> Result<()>;

    /// Whether the job should end as if its input had.
    fn has_enough(&self) -> bool {
        false
    }
}

pub type Source<J> = <<J as Jobs>::Batch as Batch>::Source;

/// Numbered jobs, which are opened in order. Opening and closing must not panic.
pub trait Jobs: Send + Sync {
    type Batch: Batch;
    type Collector: Collect<Self::Batch>;

    fn count(&self) -> usize;

    /// Gives `None` for a job that is not to be done.
    fn open(&self, index: usize) -> Option<(Source<Self>, Self::Collector)>;

    /// `ending` is the first error in input order, if there was any.
    fn close(&self, index: usize, collector: Self::Collector, ending: Result<()>);
}
