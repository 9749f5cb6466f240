//! Keeps large buffers for reuse, and gives each back to the thread that last used it.

use std::thread::{self, ThreadId};

/// Values that are waiting to be reused, each with the thread that returned it.
///
/// A buffer is likely to be in the cache of the core that last wrote it. Writing it from another
/// core has to move every cache line, which slows the reading of an archive by about 4%.
#[derive(Default)]
pub struct Spares<T>(Vec<(ThreadId, T)>);

impl<T: Default> Spares<T> {
    pub fn put(&mut self, spare: T) {
        self.0.push((thread::current().id(), spare));
    }

    /// Returns the latest spare of this thread, or else that of any thread, or else a new value.
    pub fn take(&mut self) -> T {
        let this_thread = thread::current().id();
        let own = self.0.iter().rposition(|(thread, _)| *thread == this_thread);
        let spare = own.map(|index| self.0.remove(index)).or_else(|| self.0.pop());
        spare.map(|(_, spare)| spare).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_gets_its_own_spares_before_those_of_others() {
        let mut spares = Spares::default();
        spares.put(1);
        spares.put(2);
        thread::scope(|scope| scope.spawn(|| spares.put(3)).join().unwrap());
        assert_eq!([(); 4].map(|()| spares.take()), [2, 1, 3, 0]);
    }
}
