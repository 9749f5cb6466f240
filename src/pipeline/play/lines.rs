//! The line that `play` writes for each level and player.

use std::borrow::Cow;
use std::io;

use serde::Serialize;
use serde_json::ser::Formatter;

use super::job::{Entry, LineStart};
use super::settings::Play;
use crate::buffer::Buffer;
use crate::json::rewrite::Rewriter;
use crate::json::{Layout, Record, RecordError};
use crate::pipeline::options::Options;
use candymill_base::error::Result;
use candymill_base::json::members::fields;
use candymill_game::RESULT_KEYS;
use candymill_game::{Level, Player, Score};

/// Writes the result lines of levels.
pub struct LevelLines {
    /// For each reported player, the rewriter of plain levels and that of levels with mechanics.
    rewriters: Vec<[Rewriter; 2]>,
}

#[derive(Serialize)]
struct Results<'a> {
    #[serde(flatten)]
    player: Player,
    #[serde(flatten)]
    score: &'a Score,
}

impl LevelLines {
    pub fn new(play: &Play, options: &Options) -> Result<Self> {
        let rewriter = |player: &Player, has_mechanics| {
            let is_written = |name| match name {
                "effort" => player.effort().is_some(),
                "stuck" => has_mechanics,
                "lost" | "hits" => play.explain,
                _ => true,
            };
            options.rewriter(&RESULT_KEYS.map(|name| (name, is_written(name))))
        };
        let both = |player| Ok([rewriter(player, false)?, rewriter(player, true)?]);
        let rewriters = play.players[..play.reported].iter().map(both).collect::<Result<_>>()?;
        Ok(Self { rewriters })
    }

    fn rewriters(&self, level: &Level) -> impl Iterator<Item = &Rewriter> {
        self.rewriters.iter().map(|both| &both[usize::from(level.has_mechanics())])
    }

    /// Returns the start of each line that a level will get.
    pub fn start(&self, level: &Level, record: Record<'_>, layout: &Layout) -> Vec<LineStart> {
        let start = |rewriter: &Rewriter| {
            let mut text = Buffer::default();
            let line = rewriter.open(record, layout, &mut text, |_| {});
            LineStart { text: text.to_vec(), has_left_out: line.has_left_out }
        };
        self.rewriters(level).map(start).collect()
    }

    /// Writes a line for each reported player's score. Fails, and writes none, if one would replace
    /// a value of the level's own.
    pub fn push(
        &self,
        play: &Play,
        entry: &Entry,
        level: &Level,
        scores: &[Score],
        out: &mut Buffer,
    ) -> Result<(), RecordError> {
        let Entry { text, line_starts, .. } = entry;
        let first_line = out.len();
        for (player, (rewriter, start)) in self.rewriters(level).zip(line_starts).enumerate() {
            out.push(&start.text);
            let added_at = out.len() - 1;
            push_results(play, play.players[player], &scores[player], out);
            rewriter.add_prefix(added_at, out, &mut Buffer::default());
            if start.has_left_out {
                let checked = rewriter.refuse_losses(&out[added_at..], text, &(0..0), |visit| {
                    fields(text, 0).for_each(|field| visit(&field))
                });
                checked.inspect_err(|_| out.truncate(first_line))?;
            }
        }
        Ok(())
    }
}

/// Writes the added fields, and closes the line.
fn push_results(play: &Play, player: Player, score: &Score, out: &mut Buffer) {
    let mut score = Cow::Borrowed(score);
    if play.has_page && !play.explain {
        score.to_mut().explanation = None;
    }
    let mut added = serde_json::Serializer::with_formatter(Vec::new(), PlainRates);
    Results { player, score: &score }.serialize(&mut added).expect("a Vec takes any bytes");
    out.push(&added.into_inner()[1..]);
    out.push(b"\n");
}

/// Always has a decimal point and never an exponent, so that every reader takes a rate for a float.
struct PlainRates;

impl Formatter for PlainRates {
    fn write_f64<W: io::Write + ?Sized>(&mut self, out: &mut W, rate: f64) -> io::Result<()> {
        if rate.fract() == 0.0 { write!(out, "{rate:.1}") } else { write!(out, "{rate}") }
    }
}
