//! Lets idle threads decompress an archive's next frames while another thread reads it.
//!
//! Frames are taken in *groups* of about a chunk of text. The reading thread decompresses the next
//! group itself, unless a *helper* has already taken it. A helper is any worker thread that would
//! otherwise wait for the reader. So a file that has only one thread keeps nothing in memory ahead
//! of time. The reader sees one stream of text, and so a frame may end anywhere in a line.
//!
//! A reader that waits for a helper would hold up every other thread too. So a chunk [ends with its
//! group](ReadAhead::is_between_groups), and while [the next group is
//! unfinished](ReadAhead::would_wait), the scheduler has threads help rather than read. Each group
//! is then usually read by the thread that decompressed it.

use std::collections::VecDeque;
use std::io::{BufRead, Cursor, Read};
use std::mem::take;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, sync_channel};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use super::StoredBytes;
use super::frames::{FrameDecoder, FrameSize, next_frame_size};
use crate::io::CHUNK_BYTES;
use crate::spares::Spares;

/// What a reader shares with its helpers. It serves one archive after another.
pub struct ReadAhead {
    queue: Mutex<Queue>,
    is_between_groups: AtomicBool,
    pub(super) windows: Arc<WindowBudget>,
}

#[derive(Default)]
struct Queue {
    /// The archive from the first frame that is in no group. This is `None` while the reader
    /// streams a frame.
    stored: Option<StoredBytes>,
    /// The groups that have been taken and not yet read, in order.
    taken: VecDeque<TakenGroup>,
    spares: Spares<Group>,
}

struct TakenGroup {
    /// Yields the group once it has been decompressed.
    receiver: Receiver<Group>,
    is_finished: Arc<AtomicBool>,
}

impl TakenGroup {
    fn wait(&self) -> Group {
        self.receiver.recv().expect("a helper sends its group unless it panics")
    }
}

/// What comes next in an archive.
pub(super) enum Frames {
    Decompressed(Group),
    /// All the remaining frames, if there are any. The first has to be streamed.
    Stored(StoredBytes),
}

impl ReadAhead {
    pub fn new(windows: Arc<WindowBudget>) -> Self {
        Self { queue: Mutex::default(), is_between_groups: false.into(), windows }
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Decompresses one more group for the reader, unless `max_groups` are already waiting for it
    /// or there is none to take. Returns whether it did.
    pub fn help(&self, max_groups: usize) -> bool {
        let mut queue = self.queue();
        if queue.taken.len() >= max_groups {
            return false;
        }
        let Some(mut group) = queue.take_group() else { return false };
        let (sender, receiver) = sync_channel(1);
        let is_finished = Arc::new(AtomicBool::new(false));
        queue.taken.push_back(TakenGroup { receiver, is_finished: Arc::clone(&is_finished) });
        drop(queue);
        group.decompress();
        sender.send(group).ok();
        is_finished.store(true, Relaxed);
        true
    }

    /// Whether the latest read took the last text of a group.
    pub fn is_between_groups(&self) -> bool {
        self.is_between_groups.load(Relaxed)
    }

    /// Whether a read would have to wait for a helper. This is only a hint, and never blocks.
    pub fn would_wait(&self) -> bool {
        let is_unfinished = |first: &TakenGroup| !first.is_finished.load(Relaxed);
        self.is_between_groups()
            && self
                .queue
                .try_lock()
                .is_ok_and(|queue| queue.taken.front().is_some_and(is_unfinished))
    }

    /// Takes back a group whose text has all been read.
    pub(super) fn recycle(&self, group: Group) {
        self.queue().spares.put(group);
        self.is_between_groups.store(true, Relaxed);
    }

    /// Takes back the rest of the archive, after the reader has streamed a frame of it.
    pub(super) fn resume(&self, stored: StoredBytes) {
        self.queue().stored = Some(stored);
    }

    /// Returns the next group or, if there is none, the rest of the archive.
    pub(super) fn next(&self) -> Frames {
        const RESUMED: &str = "the reader gives the archive back after streaming a frame";
        self.is_between_groups.store(false, Relaxed);
        // Unless a helper has taken the next group, the reader does so now.
        self.help(1);
        let mut queue = self.queue();
        let Some(first) = queue.taken.pop_front() else {
            return Frames::Stored(queue.stored.take().expect(RESUMED));
        };
        drop(queue);
        let group = first.wait();
        if group.is_sound {
            return Frames::Decompressed(group);
        }

        // Put the archive together again. The number of later groups depends on timing, so they
        // are kept out of the failed group's reads. The same text then always precedes the error.
        let Queue { stored, taken, .. } = take(&mut *self.queue());
        let later = Vec::from_iter(taken.iter().flat_map(|later| later.wait().stored));
        let rest = stored.expect(RESUMED);
        let compression = rest.compression;
        let whole = Cursor::new(group.stored).chain(Cursor::new(later)).chain(rest);
        let stored = StoredBytes::new(compression, Box::new(whole));
        Frames::Stored(StoredBytes { must_stream: true, ..stored })
    }
}

impl Queue {
    /// Moves the next frames into a group. Returns `None` if the next frame has to be streamed.
    fn take_group(&mut self) -> Option<Group> {
        let stored = self.stored.as_mut().filter(|stored| !stored.must_stream)?;
        let mut next = Some(next_frame_size(stored)?);
        let mut group = self.spares.take();
        group.stored.clear();
        group.sizes.clear();
        let mut text_bytes = 0;
        while let Some(size) = next {
            group.stored.extend_from_slice(stored.peek(0, size.stored)?);
            stored.consume(size.stored);
            group.sizes.push(size);
            text_bytes += size.text;
            let is_full = text_bytes.max(group.stored.len()) >= MIN_GROUP_BYTES;
            next = if is_full { None } else { next_frame_size(stored) };
        }
        Some(group)
    }
}

/// The size at which a group is full. Our own frames hold a little less than a chunk, and each
/// should make a group.
const MIN_GROUP_BYTES: usize = CHUNK_BYTES * 3 / 4;

/// Consecutive frames, which one thread decompresses.
#[derive(Default)]
pub(super) struct Group {
    stored: Vec<u8>,
    sizes: Vec<FrameSize>,
    decoder: FrameDecoder,
    pub text: Cursor<Vec<u8>>,
    /// Whether `text` holds the text of all the frames.
    is_sound: bool,
}

impl Group {
    pub fn is_all_read(&self) -> bool {
        self.text.position() == self.text.get_ref().len() as u64
    }

    fn decompress(&mut self) {
        self.text.set_position(0);
        let text = self.text.get_mut();
        text.resize(self.sizes.iter().map(|size| size.text).sum(), 0);
        let mut rest = &self.stored[..];
        let len = self.sizes.iter().try_fold(0, |len, size| {
            let frame = rest.split_off(..size.stored)?;
            Some(len + self.decoder.decode(frame, &mut text[len..][..size.text])?)
        });
        self.is_sound = len.is_some();
        text.truncate(len.unwrap_or(0));
    }
}

/// The memory for zstd windows that a run allows for each thread. It is the window of a plain
/// `zstd --long`, so only archives that ask for more ever have to wait.
const WINDOW_BYTES_PER_THREAD: u64 = 128 << 20;

/// Limits the memory that the large windows of streamed zstd frames take together, when a run reads
/// many archives at once.
///
/// Waiting for a window cannot stall a run. The scheduler never has more open jobs than threads,
/// and a job blocks at most one thread, so a thread is always left for a job that has its window.
pub struct WindowBudget {
    max_bytes: u64,
    used_bytes: Mutex<u64>,
    released: Condvar,
}

impl WindowBudget {
    pub fn new(threads: usize) -> Arc<Self> {
        let max_bytes = threads as u64 * WINDOW_BYTES_PER_THREAD;
        Arc::new(Self { max_bytes, used_bytes: Mutex::new(0), released: Condvar::new() })
    }

    /// Waits until a window of this size fits in the budget. A window that is larger than the whole
    /// budget waits until it is the only one.
    pub(super) fn acquire(self: &Arc<Self>, bytes: u64) -> Window {
        let bytes = bytes.min(self.max_bytes);
        let used = self.used_bytes.lock().unwrap_or_else(PoisonError::into_inner);
        let fitted = self.released.wait_while(used, |used| *used + bytes > self.max_bytes);
        *fitted.unwrap_or_else(PoisonError::into_inner) += bytes;
        Window { budget: Arc::clone(self), bytes }
    }
}

/// A share of a [`WindowBudget`], which is given back when this is dropped.
pub(super) struct Window {
    budget: Arc<WindowBudget>,
    bytes: u64,
}

impl Drop for Window {
    fn drop(&mut self) {
        *self.budget.used_bytes.lock().unwrap_or_else(PoisonError::into_inner) -= self.bytes;
        self.budget.released.notify_all();
    }
}
