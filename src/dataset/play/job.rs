//! What a worker does with a batch of games.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use super::lines::LoggedMove;
use crate::board::{Engine, Grid};
use crate::buffer::Buffer;
use crate::dataset::scheduler::{PAUSE_BYTES, Work, Worker};
use crate::error::Result;
use crate::files::input::Frame;
use crate::files::{Codec, Compressor};
use crate::game::{Game, Level, LevelError, Player, Score, Trace};
use crate::json::RecordError;

/// The settings of `play`.
#[derive(Clone, Copy)]
pub struct Play {
    /// For each level.
    pub games: u64,
    pub player: Player,
    pub seed: u64,
    /// Write a line for each move, not for each level.
    pub log: bool,
}

/// A record of the input.
pub struct Entry {
    pub frame: Frame,
    pub text: Vec<u8>,
    /// Its part of the inputs' size, for progress.
    pub stored_bytes: f64,
    pub level: Result<Level, RecordError>,
    /// Its id or its number, as JSON.
    pub label: Vec<u8>,
    /// The start of its line, and the fields that were left out of that.
    pub opening: Vec<u8>,
    pub replaced: Vec<String>,
    /// It has a `mechanics` that is the user's own data.
    pub has_unused_mechanics: bool,
    /// It has been reported as bad, so its other games are of no use.
    pub has_failed: AtomicBool,
    /// What its games have taken on average so far, or 0.
    pub usual_moves: AtomicU64,
}

impl Entry {
    /// The most moves of a game.
    pub fn moves(&self) -> u64 {
        self.level.as_ref().map_or(0, |level| level.moves().into())
    }

    /// For sizing batches: a level may be won long before its limit.
    pub fn expected_moves(&self) -> u64 {
        match self.usual_moves.load(Ordering::Relaxed) {
            0 => self.moves(),
            usual => usual,
        }
    }
}

/// Some games of a level, and what came of them.
pub struct Share {
    pub entry: Arc<Entry>,
    pub games: Range<u64>,
    pub score: Score,
    pub error: Option<RecordError>,
    /// While a log is paused: the game in hand, and whether its board is freshly dealt.
    current: Option<(Game, bool)>,
}

impl Share {
    pub fn new(entry: Arc<Entry>, games: Range<u64>) -> Self {
        let score = entry.level.as_ref().map(|level| level.empty_score(false)).unwrap_or_default();
        let error = entry.level.as_ref().err().cloned();
        Self { entry, games, score, error, current: None }
    }
}

#[derive(Default)]
pub struct PlayBatch {
    pub shares: Vec<Share>,
    /// The shares that the latest turn finished.
    pub turn: Range<usize>,
    /// The log of the latest turn.
    pub out: Buffer,
}

pub struct PlayWork {
    pub play: Play,
    pub engine: Engine,
    pub codec: Codec,
}

/// What a thread keeps for the log.
#[derive(Default)]
struct Scratch {
    board: Grid,
    trace: Trace,
}

impl Work<PlayBatch> for PlayWork {
    fn worker(&self) -> Worker<'_, PlayBatch> {
        let mut scratch = Scratch::default();
        let mut compressor = Compressor::new(self.codec);
        Box::new(move |batch| {
            self.take_turn(batch, &mut scratch);
            compressor.compress_in_place(&mut batch.out)
        })
    }
}

impl PlayWork {
    /// Plays the batch's shares until they end, or until it is time to pause.
    fn take_turn(&self, PlayBatch { shares, turn, out }: &mut PlayBatch, scratch: &mut Scratch) {
        let Play { player, seed, log, .. } = self.play;
        out.clear();
        *turn = turn.end..turn.end;
        for share in &mut shares[turn.start..] {
            if let Ok(level) = share.entry.level.clone() {
                let played = if log {
                    self.log(&level, share, scratch, out)
                } else {
                    level
                        .play_on(self.engine, player, seed, share.games.clone())
                        .map(|score| share.score = score)
                };
                share.error = played.err().map(RecordError::Level);
            }
            if share.current.is_some() {
                break;
            }
            turn.end += 1;
            // Whether the run goes on past a bad level is for the caller to say.
            if log && share.error.is_some() {
                break;
            }
        }
    }

    /// Writes a share's moves until they end, or until it is time to pause.
    fn log(
        &self,
        level: &Level,
        share: &mut Share,
        Scratch { board, trace }: &mut Scratch,
        out: &mut Buffer,
    ) -> Result<(), LevelError> {
        let Play { player, seed, .. } = self.play;
        let Share { entry, games, score, current, .. } = share;
        loop {
            let (mut game, mut dealt) = match current.take() {
                Some(paused) => paused,
                None if games.start + score.games == games.end => return Ok(()),
                None => (
                    Game::start_scored(self.engine, level, seed, games.start + score.games, score)?,
                    true,
                ),
            };
            while !game.is_over() {
                if out.len() >= PAUSE_BYTES {
                    *current = Some((game, dealt));
                    return Ok(());
                }
                game.store(board);
                let pieces = game.piece_grid();
                let number = game.moves_made();
                let (swap, made) = game.play_scored(player, score, trace)?;
                let level = &entry.label[..];
                let won = game.is_won();
                LoggedMove {
                    level,
                    game: games.start + score.games - 1,
                    number,
                    dealt,
                    board,
                    pieces,
                    swap,
                    refill: &trace.refill,
                    made,
                    won,
                }
                .push(out);
                dealt = made.redealt;
            }
        }
    }
}
