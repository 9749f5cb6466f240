//! Runs one measurement on several threads at once.

use std::thread;

use candymill_base::error::{Error, Result};

pub fn on_threads<T: Send>(threads: usize, work: impl Fn() -> Result<T> + Sync) -> Result<Vec<T>> {
    thread::scope(|scope| {
        let mut runs = Vec::new();
        for _ in 0..threads {
            let run = thread::Builder::new().spawn_scoped(scope, &work);
            runs.push(run.map_err(Error::cannot_start)?);
        }
        let join =
            |run: thread::ScopedJoinHandle<'_, _>| run.join().map_err(|_| Error::met_a_bug())?;
        runs.into_iter().map(join).collect()
    })
}
