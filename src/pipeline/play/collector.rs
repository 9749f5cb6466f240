//! Adds up the played games of each level, and writes the level's result lines.
//!
//! A level's games are played in [`GameRange`]s, which arrive in input order: level by level, and
//! within a level player by player. So only one level is being added up at any time. *Reported*
//! players get result lines. Any others come last, and play only for *the page*, the HTML report. A
//! level is *bad* if it cannot be parsed, or if a reported player's game of it fails.

use std::borrow::Cow;
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use candymill_base::error::{Error, Result};
use candymill_base::json::{fields, unquote};
use candymill_game::{Level, LevelWarning, Player, RESULT_KEYS, Score, lint_scores};
use serde::Serialize;
use serde_json::ser::Formatter;

use super::batch::{GameRange, LevelRecord, PlayBatch};
use super::{LevelResults, PlayResults, PlaySettings, WinCurve};
use crate::buffer::Buffer;
use crate::io::Compressor;
use crate::json::rewrite::Rewriter;
use crate::json::{Layout, Record, RecordError};
use crate::pipeline::options::Options;
use crate::pipeline::scheduler::Collect;
use crate::pipeline::sink::{Diagnostics, Sink, Warning};

/// The units of progress for each byte of input, before decompression. Whole bytes would be too
/// coarse, since a level of 50 bytes may take all day.
pub const PROGRESS_SCALE: u64 = 1000;

pub struct Collector<S> {
    pub sink: S,
    pub played: PlayResults,
    settings: PlaySettings,
    lines: Arc<LevelLines>,
    skip_bad: bool,
    diagnostics: Diagnostics,
    compressor: Compressor,
    /// The scores of the current level so far, one for each player that has begun.
    sums: Vec<ScoreSum>,
    /// The progress so far, in bytes of input before decompression.
    stored_bytes: f64,
}

impl<S: Sink> Collector<S> {
    pub fn new(
        settings: PlaySettings,
        lines: Arc<LevelLines>,
        skip_bad: bool,
        diagnostics: Diagnostics,
        sink: S,
    ) -> Self {
        Self {
            compressor: Compressor::new(sink.codec()),
            sink,
            played: PlayResults::default(),
            settings,
            lines,
            skip_bad,
            diagnostics,
            sums: Vec::new(),
            stored_bytes: 0.0,
        }
    }

    /// Adds a game range to its level's totals, and finishes the level after its last range. Fails
    /// if the level is bad and may not be skipped.
    fn add_range(&mut self, range: &GameRange, out: &mut Buffer) -> Result<()> {
        let record @ LevelRecord { frame, .. } = &*range.record;
        let games = self.settings.games_of(range.player);
        let fraction = (range.games.end - range.games.start) as f64 / games as f64;
        self.stored_bytes += record.stored_bytes * fraction / record.players as f64;
        if record.is_rejected.load(Ordering::Relaxed) {
            return Ok(());
        }
        if let Some(error) =
            range.error.as_ref().filter(|_| self.settings.is_reported(range.player))
        {
            if !self.skip_bad || frame.is_fatal(error) {
                return Err(Error::BadRecord(self.diagnostics.bad_record(frame, error)));
            }
            record.is_rejected.store(true, Ordering::Relaxed);
            self.sums.clear();
            self.played.rejected += 1;
            return self.diagnostics.skip(frame, error, &record.text, &mut self.sink);
        }
        if range.games.start == 0 {
            if range.player == 0 {
                self.warn(record, &record.warnings);
            }
            self.sums.push(ScoreSum {
                score: Score::default(),
                extended_score: Some(Score::default()),
                has_failed_game: false,
            });
        }
        let sum = &mut self.sums[range.player];
        sum.add(range);
        if range.games.end == games && range.player + 1 == record.players {
            let level = record.level.as_ref().expect("a bad level's game ranges have its error");
            self.finish(record, level, out)?;
        } else if !self.settings.log {
            // The `Planner` sizes later batches by this mean, which makes batch sizes depend on
            // timing. A log must not use it: each batch is compressed on its own, so the file's
            // bytes would vary from run to run.
            let mean_moves = sum.score.moves_made.div_ceil(sum.score.games.max(1));
            record.mean_moves.store(mean_moves, Ordering::Relaxed);
        }
        Ok(())
    }

    fn warn(&mut self, record: &LevelRecord, warnings: &[LevelWarning]) {
        for warning in warnings {
            let warning = Warning::Level(warning.to_string());
            self.diagnostics.warn(record.frame.location, &warning, &mut self.sink);
        }
    }

    /// Writes a level's result lines, and keeps what the summary and the page need. No line is
    /// written before all players are through, since any of them may find the level bad.
    fn finish(&mut self, record: &LevelRecord, level: &Level, out: &mut Buffer) -> Result<()> {
        // Only an unreported player can have failed here. Cutting the list there keeps each score
        // at its player's index.
        let sums = self.sums.drain(..).take_while(|sum| !sum.has_failed_game);
        let (scores, extended_scores): (Vec<_>, Vec<_>) =
            sums.map(|sum| (sum.score, sum.extended_score)).unzip();
        let game_warnings = lint_scores(&scores[..self.settings.reported]);
        self.warn(record, &game_warnings);
        if !self.settings.log {
            let pushed = self.lines.push(&self.settings, record, level, &scores, out);
            pushed.map_err(|error| {
                Error::BadRecord(self.diagnostics.bad_record(&record.frame, &error))
            })?;
        }
        self.played.count(&scores);
        if !self.played.wants_level(self.settings.has_page) {
            return Ok(());
        }
        let curve = |(score, extended): (_, &Option<_>)| {
            WinCurve::from_score(extended.as_ref().unwrap_or(score))
        };
        let curves = scores.iter().zip(&extended_scores).map(curve).collect();
        let name = match &record.id_json[..] {
            // An empty id keeps its quotes, so that the name is not blank.
            string @ [b'"', _, _, ..] => unquote(string),
            other => String::from_utf8_lossy(other).into(),
        };
        let warnings =
            record.warnings.iter().chain(&game_warnings).map(LevelWarning::to_string).collect();
        let listed = LevelResults { name, level: level.clone(), scores, curves, warnings };
        self.played.keep(listed, self.settings.has_page);
        Ok(())
    }
}

impl<S: Sink> Collect<PlayBatch> for Collector<S> {
    fn collect(&mut self, PlayBatch { ranges, finished, out }: &mut PlayBatch) -> Result<()> {
        // Drop the remaining batches of a level that has been rejected, and their logs with them.
        if let [only] = &ranges[..]
            && only.record.is_rejected.load(Ordering::Relaxed)
        {
            return Ok(());
        }
        let collected =
            ranges[finished.clone()].iter().try_for_each(|range| self.add_range(range, out));
        // The levels before a bad one are still written. A log was already compressed by its
        // worker.
        if !self.settings.log {
            self.compressor.compress_in_place(out)?;
        }
        self.sink.results(out)?;
        let position = self.stored_bytes * PROGRESS_SCALE as f64;
        let current_games: u64 = self.sums.iter().map(|sum| sum.score.games).sum();
        self.sink.progress(position as u64, self.played.games + current_games);
        collected
    }
}

/// The running total of one player's games of one level.
struct ScoreSum {
    score: Score,
    /// The total under the higher move limit that the page tries, if every range has had one.
    extended_score: Option<Score>,
    /// Whether a game of this unreported player failed, which drops the score but not the level.
    has_failed_game: bool,
}

impl ScoreSum {
    fn add(&mut self, range: &GameRange) {
        self.has_failed_game |= range.error.is_some();
        self.score.merge(&range.score);
        match (&mut self.extended_score, &range.extended_score) {
            (Some(sum), Some(score)) => sum.merge(score),
            _ => self.extended_score = None,
        }
    }
}

/// Writes the result line of each level and player: the level's own fields, and then the score.
pub struct LevelLines {
    /// For each reported player, the rewriter of plain levels and that of levels with mechanics.
    rewriters: Vec<[Rewriter; 2]>,
}

impl LevelLines {
    /// Fails if an option names a field that the lines add.
    pub fn new(settings: &PlaySettings, options: &Options) -> Result<Self> {
        let rewriter = |player: &Player, has_mechanics| {
            let is_written = |name| match name {
                "effort" => player.effort().is_some(),
                "stuck" => has_mechanics,
                "lost" | "hits" => settings.explain,
                _ => true,
            };
            options.rewriter(&RESULT_KEYS.map(|name| (name, is_written(name))))
        };
        let both = |player| Ok([rewriter(player, false)?, rewriter(player, true)?]);
        let rewriters =
            settings.players[..settings.reported].iter().map(both).collect::<Result<_>>()?;
        Ok(Self { rewriters })
    }

    fn rewriters(&self, level: &Level) -> impl Iterator<Item = &Rewriter> {
        self.rewriters.iter().map(|both| &both[usize::from(level.has_mechanics())])
    }

    /// Returns the start of each line that a level will get.
    pub fn start(&self, level: &Level, record: Record<'_>, layout: &Layout) -> Vec<LineStart> {
        let start = |rewriter: &Rewriter| {
            let mut text = Buffer::default();
            // A level has no board to write, so the callback does nothing.
            let line = rewriter.open(record, layout, &mut text, |_| {});
            LineStart { text: text.to_vec(), omits_field: line.has_left_out }
        };
        self.rewriters(level).map(start).collect()
    }

    /// Writes a line for each reported player's score. Fails, and writes no line, if a result would
    /// replace a field of the level that has another value.
    fn push(
        &self,
        settings: &PlaySettings,
        record: &LevelRecord,
        level: &Level,
        scores: &[Score],
        out: &mut Buffer,
    ) -> Result<(), RecordError> {
        let LevelRecord { text, line_starts, .. } = record;
        let first_line = out.len();
        for (player, (rewriter, start)) in self.rewriters(level).zip(line_starts).enumerate() {
            out.push(&start.text);
            // The added fields are measured from the comma or brace that ends `start`.
            let added_at = out.len() - 1;
            push_results(settings, settings.players[player], &scores[player], out);
            rewriter.add_prefix(added_at, out, &mut Buffer::default());
            if start.omits_field {
                let no_board = 0..0;
                let checked =
                    rewriter.check_no_value_lost(&out[added_at..], text, &no_board, |visit| {
                        fields(text, 0).for_each(|field| visit(&field))
                    });
                checked.inspect_err(|_| out.truncate(first_line))?;
            }
        }
        Ok(())
    }
}

/// The start of a result line: the level's own fields, up to the comma after the last.
pub struct LineStart {
    text: Vec<u8>,
    /// Whether a field of the level was omitted because a result has the same name.
    omits_field: bool,
}

#[derive(Serialize)]
struct Results<'a> {
    #[serde(flatten)]
    player: Player,
    #[serde(flatten)]
    score: &'a Score,
}

/// Writes the added fields, and closes the line.
fn push_results(settings: &PlaySettings, player: Player, score: &Score, out: &mut Buffer) {
    let mut score = Cow::Borrowed(score);
    // Losses were explained only for the page, so the line does not show them.
    if settings.has_page && !settings.explain {
        score.to_mut().explanation = None;
    }
    let mut added = serde_json::Serializer::with_formatter(Vec::new(), PlainRates);
    Results { player, score: &score }.serialize(&mut added).expect("a Vec takes any bytes");
    // Skip the opening brace, because the line is already open.
    out.push(&added.into_inner()[1..]);
    out.push(b"\n");
}

/// A JSON formatter whose floats always have a decimal point and never an exponent, so that every
/// reader infers a float type for a rate.
struct PlainRates;

impl Formatter for PlainRates {
    fn write_f64<W: io::Write + ?Sized>(&mut self, out: &mut W, rate: f64) -> io::Result<()> {
        if rate.fract() == 0.0 { write!(out, "{rate:.1}") } else { write!(out, "{rate}") }
    }
}
