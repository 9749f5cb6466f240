//! Reads levels, and cuts their games into batches.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use super::job::{Entry, PlayBatch, Share};
use super::lines::LevelLines;
use super::settings::{BATCH_WORK, Play};
use crate::buffer::Buffer;
use crate::io::input::Frame;
use crate::json::rewrite;
use crate::pipeline::records::Records;
use crate::pipeline::scheduler::Batch;
use candymill_base::error::Result;
use candymill_base::json::members::is_given;
use candymill_game::Level;

/// Bounds the memory of a batch of small levels.
const MOST_SHARES: usize = 32;

pub struct Planner {
    records: Records,
    lines: Arc<LevelLines>,
    play: Play,
    /// Records read so far, bad ones included.
    count: u64,
    unfinished: Option<Unfinished>,
}

/// A level that takes several batches, and the first of its games that is in none yet.
struct Unfinished {
    entry: Arc<Entry>,
    player: usize,
    game: u64,
}

impl Unfinished {
    /// A batch's worth, unless all games are handed out or of no use.
    fn next_share(&mut self, play: &Play) -> Option<Share> {
        if self.game == play.games_of(self.player) {
            self.player += 1;
            self.game = 0;
        }
        if self.player == self.entry.players || self.entry.has_failed.load(Ordering::Relaxed) {
            return None;
        }
        let game_work = self.entry.expected_moves() * play.move_work(self.player);
        let first = self.game;
        self.game += (BATCH_WORK / game_work).clamp(1, play.games_of(self.player) - first);
        Some(Share::new(Arc::clone(&self.entry), self.player, first..self.game))
    }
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
    pub fn new(records: Records, play: Play, lines: Arc<LevelLines>) -> Self {
        Self { count: records.options.levels_before, records, lines, play, unfinished: None }
    }

    /// A batch holds some games of one level, or all games of several. So a level that fails
    /// spoils whole batches, or only its own share of one.
    fn fill(&mut self, batch: &mut PlayBatch) -> Result<bool> {
        batch.shares.clear();
        batch.turn = 0..0;
        let mut work = 0;
        loop {
            if let Some(unfinished) = &mut self.unfinished {
                if !batch.shares.is_empty() {
                    return Ok(true);
                }
                if let Some(share) = unfinished.next_share(&self.play) {
                    batch.shares.push(share);
                    return Ok(true);
                }
                self.unfinished = None;
            }
            // With levels in hand, never wait on a pipe for more.
            let is_full = work >= BATCH_WORK || batch.shares.len() >= MOST_SHARES;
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
            let players = 0..entry.players;
            let move_work: u64 = players.clone().map(|player| self.play.move_work(player)).sum();
            let level_work = (entry.moves() * move_work).saturating_mul(self.play.games);
            if level_work > BATCH_WORK {
                self.unfinished = Some(Unfinished { entry, player: 0, game: 0 });
            } else {
                work += level_work;
                let share =
                    |player| Share::new(Arc::clone(&entry), player, 0..self.play.games_of(player));
                batch.shares.extend(players.map(share));
            }
        }
    }

    fn read_entry(&mut self, frame: Frame) -> Entry {
        let text = self.records.text(&frame).to_vec();
        let stored_bytes = (text.len() + 1) as f64 * self.records.stored_share();
        let mut label = Buffer::default();
        let mut line_starts = Vec::new();
        let level = self.records.parse_level(&frame).and_then(|(level, record, layout)| {
            match layout.find(record.text, "id")?.filter(|id| is_given(record.text, id)) {
                Some(id) => rewrite::copy(record, id, &mut label),
                None => label.push(self.count.to_string().as_bytes()),
            }
            line_starts = self.lines.start(&level, record, layout);
            Ok(level)
        });
        // Only a level with a goal has win rates for the page to compare.
        let rated =
            level.as_ref().ok().filter(|level| self.play.has_page && level.goal().is_some());
        Entry {
            players: if rated.is_some() { self.play.players.len() } else { self.play.reported },
            doubts: level.as_ref().map(Level::doubts).unwrap_or_default(),
            longer: rated.map(|level| level.with_moves(longer_limit(level.moves()))),
            frame,
            text,
            stored_bytes,
            level,
            label: label.to_vec(),
            line_starts,
            has_failed: AtomicBool::new(false),
            usual_moves: AtomicU64::new(0),
        }
    }
}

/// How far a page looks past a level's limit.
fn longer_limit(moves: u32) -> u32 {
    (3 * moves).max(moves + 20)
}
