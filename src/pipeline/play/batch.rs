//! Batches of games: how the [`Planner`] cuts levels into them, and how a worker thread plays them.
//!
//! Each input record becomes a [`LevelRecord`], and its games become one or more [`GameRange`]s for
//! each player. A *bad* record, which is no valid level, gets ranges too, to carry its error to the
//! collector in input order. With `--log`, the worker also writes a line for each move, and may
//! pause in the middle of a game. [`super`] defines *the page* and *reported* players.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use candymill_base::error::Result;
use candymill_base::json::is_given;
use candymill_board::{CellValues, Engine, Grid};
use candymill_game::{Level, LevelError, LevelWarning, MoveEvent, PieceGrid, Playthrough, Score};

use super::collector::{LevelLines, LineStart};
use super::{BATCH_COST, PlaySettings};
use crate::buffer::Buffer;
use crate::io::{Codec, Compressor, Frame};
use crate::json::encode::{push_grid, push_number, push_numbers};
use crate::json::{RecordError, rewrite};
use crate::pipeline::records::Records;
use crate::pipeline::scheduler::{Batch, PAUSE_BYTES, Processor, Work};
use crate::pipeline::swaps::push_swap;

/// One input record, which should hold a level. All game ranges of the level share it.
pub struct LevelRecord {
    pub frame: Frame,
    pub text: Vec<u8>,
    /// The record's estimated size before decompression, for the progress bar.
    pub stored_bytes: f64,
    /// The level, or the reason why the record is bad.
    pub level: Result<Level, RecordError>,
    /// The level's id as JSON, or its number if it has no id.
    pub id_json: Vec<u8>,
    /// The start of the result line of each reported player.
    pub line_starts: Vec<LineStart>,
    /// How many players, from the start of the run's list, play this level.
    pub players: usize,
    /// The level warnings that can be found without playing.
    pub warnings: Vec<LevelWarning>,
    /// The level with a higher move limit, so that the page can show how many moves a win takes.
    pub extended: Option<Level>,
    /// Whether the level has been reported as bad, so that its remaining games can be dropped.
    pub is_rejected: AtomicBool,
    /// The average number of moves in the level's games so far, or 0 if that is not known.
    pub mean_moves: AtomicU64,
}

impl LevelRecord {
    /// Returns the level's move limit, or 0 for a bad record.
    fn moves(&self) -> u64 {
        self.level.as_ref().map_or(0, |level| level.moves().into())
    }

    /// Estimates the moves of one game, for sizing batches. A level may be won long before its
    /// limit.
    fn expected_moves(&self) -> u64 {
        match self.mean_moves.load(Ordering::Relaxed) {
            0 => self.moves(),
            mean => mean,
        }
    }
}

/// A range of one level's games by one player, with their score once they have been played.
pub struct GameRange {
    pub record: Arc<LevelRecord>,
    /// The player's index in the run's list.
    pub player: usize,
    pub games: Range<u64>,
    pub score: Score,
    /// The score of the same games on the extended level, if there is one and no game failed.
    pub extended_score: Option<Score>,
    /// Why the level is bad, if it could not be parsed or one of these games failed.
    pub error: Option<RecordError>,
    /// The game in which the worker paused to have its log written.
    paused_game: Option<Playthrough>,
}

impl GameRange {
    fn new(record: Arc<LevelRecord>, player: usize, games: Range<u64>) -> Self {
        let error = record.level.as_ref().err().cloned();
        Self {
            record,
            player,
            games,
            score: Score::default(),
            extended_score: None,
            error,
            paused_game: None,
        }
    }
}

/// Either some games of one level, or all games of several levels.
#[derive(Default)]
pub struct PlayBatch {
    pub ranges: Vec<GameRange>,
    /// The indices of the game ranges that the latest pass finished.
    pub finished: Range<usize>,
    /// The move log of the latest pass. Without a log, the collector writes the result lines here.
    pub out: Buffer,
}

impl Batch for PlayBatch {
    type Source = Planner;

    fn fill(&mut self, planner: &mut Planner) -> Result<bool> {
        planner.fill(self)
    }

    fn footprint(&self) -> usize {
        let levels: usize = self.ranges.iter().map(|range| range.record.text.len()).sum();
        levels + self.out.footprint()
    }

    fn is_paused(&self) -> bool {
        self.finished.end < self.ranges.len()
    }
}

/// The number of game ranges at which a batch is full, which bounds the memory of small levels.
const MAX_RANGES: usize = 32;

/// The source of the job: it reads levels, and cuts their games into batches of similar cost.
pub struct Planner {
    records: Records,
    lines: Arc<LevelLines>,
    settings: PlaySettings,
    /// The number of the latest record, bad ones included.
    records_read: u64,
    unfinished: Option<Unfinished>,
}

impl Planner {
    pub fn new(records: Records, settings: PlaySettings, lines: Arc<LevelLines>) -> Self {
        Self {
            records_read: records.options.levels_before,
            records,
            lines,
            settings,
            unfinished: None,
        }
    }

    /// Fills a batch, and returns `false` if no games are left.
    ///
    /// A batch holds some games of one level, or all games of several. So once a level has failed,
    /// the collector can drop that level's later batches whole, without losing another level's log.
    fn fill(&mut self, batch: &mut PlayBatch) -> Result<bool> {
        batch.ranges.clear();
        batch.finished = 0..0;
        let mut cost = 0;
        loop {
            if let Some(unfinished) = &mut self.unfinished {
                if !batch.ranges.is_empty() {
                    return Ok(true);
                }
                if let Some(range) = unfinished.next_range(&self.settings) {
                    batch.ranges.push(range);
                    return Ok(true);
                }
                self.unfinished = None;
            }
            // A batch that already has levels must not wait on a pipe for more.
            let is_full = cost >= BATCH_COST || batch.ranges.len() >= MAX_RANGES;
            if !batch.ranges.is_empty() && (is_full || !self.records.has_read_ahead()) {
                return Ok(true);
            }
            let Some(frame) = self.records.next_frame()? else { return Ok(false) };
            self.records_read = self.records_read.saturating_add(1);
            let wanted = self.records.options.only_levels.as_ref();
            if wanted.is_some_and(|wanted| !wanted.contains(&self.records_read)) {
                continue;
            }
            let record = Arc::new(self.read_level(frame));
            let players = 0..record.players;
            let move_cost: u64 =
                players.clone().map(|player| self.settings.move_cost(player)).sum();
            let level_cost = (record.moves() * move_cost).saturating_mul(self.settings.games);
            if level_cost > BATCH_COST {
                self.unfinished = Some(Unfinished { record, player: 0, game: 0 });
            } else {
                cost += level_cost;
                let range = |player| {
                    GameRange::new(Arc::clone(&record), player, 0..self.settings.games_of(player))
                };
                batch.ranges.extend(players.map(range));
            }
        }
    }

    /// Parses the record at `frame`, and copies all that its games and result lines will need.
    fn read_level(&mut self, frame: Frame) -> LevelRecord {
        let text = self.records.text(&frame).to_vec();
        let stored_bytes = (text.len() + 1) as f64 * self.records.stored_ratio();
        let mut id_json = Buffer::default();
        let mut line_starts = Vec::new();
        let level = self.records.parse_level(&frame).and_then(|(level, record, layout)| {
            match layout.find(record.text, "id")?.filter(|id| is_given(record.text, id)) {
                Some(id) => rewrite::copy(record, id, &mut id_json),
                None => id_json.push(self.records_read.to_string().as_bytes()),
            }
            line_starts = self.lines.start(&level, record, layout);
            Ok(level)
        });
        // Only a level with a goal has win rates for the page to compare.
        let rated =
            level.as_ref().ok().filter(|level| self.settings.has_page && level.goal().is_some());
        LevelRecord {
            players: if rated.is_some() {
                self.settings.players.len()
            } else {
                self.settings.reported
            },
            warnings: level.as_ref().map(Level::lint).unwrap_or_default(),
            extended: rated.map(|level| level.with_moves(extended_limit(level.moves()))),
            frame,
            text,
            stored_bytes,
            level,
            id_json: id_json.to_vec(),
            line_starts,
            is_rejected: AtomicBool::new(false),
            mean_moves: AtomicU64::new(0),
        }
    }
}

fn extended_limit(moves: u32) -> u32 {
    (3 * moves).max(moves + 20)
}

/// A level that takes several batches, with the first of its games that is not yet in one.
struct Unfinished {
    record: Arc<LevelRecord>,
    player: usize,
    game: u64,
}

impl Unfinished {
    /// Returns enough games for one batch, or `None` if all have been handed out or the level has
    /// failed.
    fn next_range(&mut self, settings: &PlaySettings) -> Option<GameRange> {
        if self.game == settings.games_of(self.player) {
            self.player += 1;
            self.game = 0;
        }
        if self.player == self.record.players || self.record.is_rejected.load(Ordering::Relaxed) {
            return None;
        }
        let game_cost = self.record.expected_moves() * settings.move_cost(self.player);
        let first = self.game;
        self.game += (BATCH_COST / game_cost).clamp(1, settings.games_of(self.player) - first);
        Some(GameRange::new(Arc::clone(&self.record), self.player, first..self.game))
    }
}

pub struct PlayWork {
    pub settings: PlaySettings,
    pub engine: Engine,
    pub codec: Codec,
}

impl Work<PlayBatch> for PlayWork {
    fn processor(&self) -> Processor<'_, PlayBatch> {
        let mut board = Grid::default();
        let mut compressor = Compressor::new(self.codec);
        Box::new(move |batch| {
            self.run_pass(batch, &mut board);
            compressor.compress_in_place(&mut batch.out)
        })
    }
}

impl PlayWork {
    /// Plays the batch's game ranges until they end, or until the batch has to pause.
    fn run_pass(&self, PlayBatch { ranges, finished, out }: &mut PlayBatch, board: &mut Grid) {
        out.clear();
        // Go on from where the last pass stopped.
        *finished = finished.end..finished.end;
        for range in &mut ranges[finished.start..] {
            let log = self.settings.log && self.settings.is_reported(range.player);
            if let Ok(level) = range.record.level.clone() {
                let played = if log {
                    self.log(&level, range, board, out)
                } else {
                    self.play(&level, range)
                };
                range.error = played.err().map(RecordError::Level);
            }
            if range.paused_game.is_some() {
                break;
            }
            range.extended_score = self.play_extended(range);
            finished.end += 1;
            // The collector decides whether the run goes on past a bad level.
            if log && range.error.is_some() {
                break;
            }
        }
    }

    fn play(&self, level: &Level, range: &mut GameRange) -> Result<(), LevelError> {
        let play = if self.settings.is_explained() { Level::explain_on } else { Level::play_on };
        let player = self.settings.players[range.player];
        range.score = play(level, self.engine, player, self.settings.seed, range.games.clone())?;
        Ok(())
    }

    /// Returns the score of a range's games on the extended level, if there is one. If a game fails
    /// past the level's own move limit, this returns `None`, and the level is not bad.
    fn play_extended(&self, range: &GameRange) -> Option<Score> {
        let extended = range.record.extended.as_ref().filter(|_| range.error.is_none())?;
        // If every game was won, more moves would change nothing.
        if range.score.wins == range.score.games {
            let mut score = range.score.clone();
            score.explanation = None;
            return Some(score);
        }
        let player = self.settings.players[range.player];
        extended.play_on(self.engine, player, self.settings.seed, range.games.clone()).ok()
    }

    /// Plays a range of games and writes a line for each move, until they end or the batch has to
    /// pause.
    fn log(
        &self,
        level: &Level,
        range: &mut GameRange,
        board: &mut Grid,
        out: &mut Buffer,
    ) -> Result<(), LevelError> {
        let seed = self.settings.seed;
        let player = self.settings.players[range.player];
        if range.score.games == 0 {
            range.score = level.empty_score(self.settings.is_explained());
        }
        let GameRange { record, games, score, paused_game, .. } = range;
        loop {
            let next = games.start + score.games;
            let mut game = match paused_game.take() {
                Some(paused) => paused,
                None if next == games.end => return Ok(()),
                None => Playthrough::start(self.engine, level, player, seed, next, score)?,
            };
            while !game.is_over() {
                if out.len() >= PAUSE_BYTES {
                    *paused_game = Some(game);
                    return Ok(());
                }
                game.store_colors(board);
                let pieces = level.has_mechanics().then(|| game.board());
                let event = game.step(score)?;
                // `score` has counted this game since its start.
                let game = games.start + score.games - 1;
                LoggedMove { level: &record.id_json, game, board, pieces, event }.push(out);
            }
        }
    }
}

/// One line of `play --log`.
struct LoggedMove<'a> {
    /// The level's id or number, as JSON.
    level: &'a [u8],
    game: u64,
    /// The board before the move.
    board: &'a Grid,
    /// The special candies and blockers before the move, if the level has mechanics.
    pieces: Option<PieceGrid>,
    event: MoveEvent<'a>,
}

impl LoggedMove<'_> {
    fn push(&self, out: &mut Buffer) {
        let MoveEvent { number, follows_redeal, swap, outcome, refill, is_win } = self.event;
        out.push(b"{\"level\":");
        out.push(self.level);
        out.push(b",\"game\":");
        push_number(self.game, out);
        out.push(b",\"move\":");
        push_number(number.into(), out);
        out.push(b",\"dealt\":");
        out.push(if number == 0 || follows_redeal { b"true" } else { b"false" });
        out.push(b",\"board\":");
        push_grid(self.board, CellValues::FOR_LEVELS, out);
        if let Some(pieces) = &self.pieces {
            // No symbol needs an escape.
            out.push(format!(r#","pieces":["{}"]"#, pieces.symbols().join(r#"",""#)).as_bytes());
        }
        out.push(b",\"swap\":");
        push_swap(swap, out);
        out.push(b",\"refill\":[");
        for column in &refill[..self.board.cols] {
            push_numbers(column.iter().map(|&candy| candy.into()), out);
            out.push(b",");
        }
        out.replace_last(b"],\"rounds\":");
        push_number(outcome.rounds.into(), out);
        out.push(b",\"crushed\":");
        push_number(outcome.crushed.into(), out);
        out.push(if is_win { b",\"won\":true}\n" } else { b",\"won\":false}\n" });
    }
}
