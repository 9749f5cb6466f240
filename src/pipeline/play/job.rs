//! What a worker does with a batch of games.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use super::log::LoggedMove;
use super::settings::Play;
use crate::buffer::Buffer;
use crate::io::input::Frame;
use crate::io::{Codec, Compressor};
use crate::json::RecordError;
use crate::pipeline::scheduler::{PAUSE_BYTES, Work, Worker};
use candymill_base::error::Result;
use candymill_board::{Engine, Grid};
use candymill_game::{Game, Level, LevelError, LevelWarning, Score, Trace};

/// A record of the input.
pub struct Entry {
    pub frame: Frame,
    pub text: Vec<u8>,
    /// Its part of the inputs' size, for progress.
    pub stored_bytes: f64,
    pub level: Result<Level, RecordError>,
    /// Its id or its number, as JSON.
    pub label: Vec<u8>,
    /// One for each reported player.
    pub line_starts: Vec<LineStart>,
    /// How many of the run's first players play it.
    pub players: usize,
    /// Those that need no games.
    pub doubts: Vec<LevelWarning>,
    /// For a page: the level with more moves, which shows how many it would need.
    pub longer: Option<Level>,
    /// It has been reported as bad, so its other games are of no use.
    pub has_failed: AtomicBool,
    /// What its games have taken on average so far, or 0.
    pub usual_moves: AtomicU64,
}

/// A level's own fields as its result line has them, up to the comma after the last.
pub struct LineStart {
    pub text: Vec<u8>,
    /// Whether a field was left out, to make way for a result.
    pub has_left_out: bool,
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

/// Some games of a level by one player, and what came of them.
pub struct Share {
    pub entry: Arc<Entry>,
    /// Its place among the run's.
    pub player: usize,
    pub games: Range<u64>,
    pub score: Score,
    /// That of the same games of the longer level, unless there is none or it failed.
    pub longer_score: Option<Score>,
    pub error: Option<RecordError>,
    /// While a log is paused: the game in hand, and whether its board is freshly dealt.
    current: Option<(Game, bool)>,
}

impl Share {
    pub fn new(entry: Arc<Entry>, player: usize, games: Range<u64>) -> Self {
        let error = entry.level.as_ref().err().cloned();
        Self {
            entry,
            player,
            games,
            score: Score::default(),
            longer_score: None,
            error,
            current: None,
        }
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
        out.clear();
        *turn = turn.end..turn.end;
        for share in &mut shares[turn.start..] {
            let log = self.play.log && self.play.is_reported(share.player);
            if let Ok(level) = share.entry.level.clone() {
                let played = if log {
                    self.log(&level, share, scratch, out)
                } else {
                    self.play(&level, share)
                };
                share.error = played.err().map(RecordError::Level);
            }
            if share.current.is_some() {
                break;
            }
            share.longer_score = self.play_longer(share);
            turn.end += 1;
            // Whether the run goes on past a bad level is for the caller to say.
            if log && share.error.is_some() {
                break;
            }
        }
    }

    fn play(&self, level: &Level, share: &mut Share) -> Result<(), LevelError> {
        let play = if self.play.is_explained() { Level::explain_on } else { Level::play_on };
        let player = self.play.players[share.player];
        share.score = play(level, self.engine, player, self.play.seed, share.games.clone())?;
        Ok(())
    }

    /// A failure past the level's own limit does not make the level bad.
    fn play_longer(&self, share: &Share) -> Option<Score> {
        let longer = share.entry.longer.as_ref().filter(|_| share.error.is_none())?;
        if share.score.wins == share.score.games {
            let mut score = share.score.clone();
            score.explanation = None;
            return Some(score);
        }
        let player = self.play.players[share.player];
        longer.play_on(self.engine, player, self.play.seed, share.games.clone()).ok()
    }

    /// Writes a share's moves until they end, or until it is time to pause.
    fn log(
        &self,
        level: &Level,
        share: &mut Share,
        Scratch { board, trace }: &mut Scratch,
        out: &mut Buffer,
    ) -> Result<(), LevelError> {
        let seed = self.play.seed;
        let player = self.play.players[share.player];
        if share.score.games == 0 {
            share.score = level.empty_score(self.play.is_explained());
        }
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
                let pieces = level.has_mechanics().then(|| game.piece_grid());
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
