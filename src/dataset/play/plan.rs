//! Reads levels, and cuts their games into batches.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use super::job::{Entry, PlayBatch, Share};
use super::lines::{ADDED, ADDED_WITH_MECHANICS};
use crate::buffer::Buffer;
use crate::dataset::records::Records;
use crate::dataset::scheduler::Batch;
use crate::error::Result;
use crate::files::input::Frame;
use crate::json::rewrite::{self, Rewriter};
use crate::json::{is_given, mentions_mechanics};

/// Bounds the memory of a batch of small levels.
const MOST_LEVELS: usize = 32;

pub struct Planner {
    records: Records,
    rewriter: Rewriter,
    rewriter_with_mechanics: Rewriter,
    games: u64,
    batch_moves: u64,
    /// Records read so far, bad ones included.
    count: u64,
    /// A level that takes several batches, and its games that are in none yet.
    unfinished: Option<(Arc<Entry>, Range<u64>)>,
}

impl Batch for PlayBatch {
    type Source = Planner;

    fn fill(&mut self, planner: &mut Planner) -> Result<bool> {
        planner.fill(self)
    }

    fn footprint(&self) -> usize {
        let levels: usize = self.shares.iter().map(|share| share.entry.text.len()).sum();
        levels + self.out.footprint()
    }

    fn is_paused(&self) -> bool {
        self.turn.end < self.shares.len()
    }
}

impl Planner {
    pub fn new(records: Records, games: u64, batch_moves: u64) -> Self {
        Self {
            count: records.options.levels_before,
            records,
            rewriter: Rewriter::new("board", &ADDED),
            rewriter_with_mechanics: Rewriter::new(
                "board",
                &[&ADDED[..], &ADDED_WITH_MECHANICS].concat(),
            ),
            games,
            batch_moves,
            unfinished: None,
        }
    }

    /// A batch holds some games of one level, or all games of several. So a level that fails
    /// spoils whole batches, or only its own share of one.
    fn fill(&mut self, batch: &mut PlayBatch) -> Result<bool> {
        batch.shares.clear();
        batch.turn = 0..0;
        let mut moves = 0;
        loop {
            if let Some((entry, games)) = &mut self.unfinished {
                if !batch.shares.is_empty() {
                    return Ok(true);
                }
                if !games.is_empty() && !entry.has_failed.load(Ordering::Relaxed) {
                    let count = (self.batch_moves / entry.expected_moves())
                        .clamp(1, games.end - games.start);
                    batch
                        .shares
                        .push(Share::new(Arc::clone(entry), games.start..games.start + count));
                    games.start += count;
                    return Ok(true);
                }
                self.unfinished = None;
            }
            // With levels in hand, never wait on a pipe for more.
            let is_full = moves >= self.batch_moves || batch.shares.len() == MOST_LEVELS;
            if !batch.shares.is_empty() && (is_full || !self.records.has_read_ahead()) {
                return Ok(true);
            }
            let Some(frame) = self.records.next_frame()? else { return Ok(false) };
            self.count = self.count.saturating_add(1);
            let wanted = self.records.options.only_levels.as_ref();
            if wanted.is_some_and(|wanted| !wanted.contains(&self.count)) {
                continue;
            }
            let entry = Arc::new(self.read_entry(frame));
            let level_moves = entry.moves().saturating_mul(self.games);
            if level_moves > self.batch_moves {
                self.unfinished = Some((entry, 0..self.games));
            } else {
                moves += level_moves;
                batch.shares.push(Share::new(entry, 0..self.games));
            }
        }
    }

    fn read_entry(&mut self, frame: Frame) -> Entry {
        let text = self.records.text(&frame).to_vec();
        let stored_bytes = (text.len() + 1) as f64 * self.records.stored_share();
        let mut label = Buffer::default();
        let mut opening = Buffer::default();
        let mut replaced = Vec::new();
        let mut has_unused_mechanics = false;
        let level = self.records.parse_level(&frame).and_then(|(level, record, layout)| {
            match layout.find(record.text, "id")?.filter(|id| is_given(record.text, id)) {
                Some(id) => rewrite::copy(record, id, &mut label),
                None => label.push(self.count.to_string().as_bytes()),
            }
            has_unused_mechanics =
                !level.has_mechanics() && mentions_mechanics(record.text, layout);
            let rewriter =
                if level.has_mechanics() { &self.rewriter_with_mechanics } else { &self.rewriter };
            if rewriter.open(record, layout, &mut opening, |_| {}) {
                replaced = rewriter.repeated(record, layout);
            }
            Ok(level)
        });
        Entry {
            frame,
            text,
            stored_bytes,
            level,
            label: label.to_vec(),
            opening: opening.to_vec(),
            replaced,
            has_unused_mechanics,
            has_failed: AtomicBool::new(false),
            usual_moves: AtomicU64::new(0),
        }
    }
}
