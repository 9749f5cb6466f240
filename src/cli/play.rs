//! `candymill play`

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::{Args, ValueEnum, value_parser};

use super::console::{BOLD, Unit, duration, say};
use super::flags::{Kernel, Stream, range};
use super::spark::{self, Piece};
use super::watch::watch;
use crate::io::OutputFormat;
use crate::pipeline::Options;
use crate::pipeline::play::{self, PROGRESS_SCALE, Played, SUMMARY_LEVELS};
use crate::render::{level_page, level_table};
use candymill_base::error::{Error, Result};
use candymill_base::text::{compact, counted};
use candymill_game::{Bot, Player};

/// Let a bot play levels, and measure how hard they are
#[derive(Args)]
#[command(after_help = "\
A level is a line such as {\"rows\":9,\"cols\":9,\"colors\":6,\"moves\":20,\"goal\":{\"collect\":[30,20]}}.
It may also have `board` (-1 is a hole, 0 is dealt), `weights`, and `total` or `jelly` in its goal.
`mechanics` adds special candies, blockers, chocolate and ingredients, as in
{\"specials\":true,\"pieces\":[\"x....x\",\"......\",\".L..L.\",\"12##21\"]}.
Any other key must hold text, or be `id`, `tags`, `meta` or one that --keep names.

Examples:
  candymill play data/levels.ndjson -o scores.ndjson
  candymill play levels.ndjson -n 1000000 --bot random --seed 7
  candymill play levels.ndjson --bot lookahead --skill 0.8 --explain
  candymill play levels.ndjson --html levels.html -o /dev/null
  candymill play levels.ndjson --show 0
  candymill play levels.ndjson -n 100 --log -o moves.ndjson.zst")]
pub struct Play {
    #[command(flatten)]
    pub stream: Stream,

    /// Games for each level
    #[arg(short = 'n', long, value_name = "N", default_value_t = 1000, value_parser = value_parser!(u64).range(1..))]
    games: u64,

    /// Who plays. Each of several, as in greedy,lookahead, gets a line for each level [default: greedy]
    #[arg(long, value_name = "BOT,..", value_enum, value_delimiter = ',')]
    bot: Vec<BotName>,

    /// How often lookahead tries each swap, from 1 to 1000
    #[arg(long, value_name = "N", default_value_t = Player::DEFAULT_EFFORT,
          value_parser = value_parser!(u32).range(1..=i64::from(Player::MAX_EFFORT)))]
    effort: u32,

    /// The chance that a move is the bot's choice and not a random one, from 0 to 1
    #[arg(long, value_name = "P", default_value_t = 1.0, allow_negative_numbers = true)]
    skill: f64,

    /// Another seed gives other games
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// Accept these top-level keys of a level as your own data
    #[arg(long, value_name = "KEY,..", value_delimiter = ',')]
    keep: Vec<String>,

    /// Write a line for each move, not for each level
    #[arg(long, conflicts_with = "prefix")]
    log: bool,

    /// Add why games were lost, and how often each cell was hit
    #[arg(long, conflicts_with = "log")]
    explain: bool,

    /// Write a page to FILE: win rates, the moves that levels would need, and where they are hard.
    /// Without --bot, the page also has lookahead's games
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    /// Draw game N of the first level, counted from 0, in place of results
    #[arg(long, value_name = "N", conflicts_with_all = ["log", "explain", "html", "prefix", "skip_bad", "rejects"])]
    show: Option<u64>,

    /// The moves of that game to draw, counted from 1 [default: the first 75 and the last 25]
    #[arg(long, value_name = "A-B", requires = "show", value_parser = range::<u32>)]
    show_moves: Option<RangeInclusive<u32>>,

    /// Write that game to FILE as a picture
    #[arg(long, value_name = "FILE", requires = "show")]
    svg: Option<PathBuf>,

    #[command(flatten)]
    kernel: Kernel,
}

#[derive(Clone, Copy, ValueEnum)]
enum BotName {
    /// Any legal swap
    Random,
    /// The swap whose first round gains the most
    Greedy,
    /// Follows each swap's cascade; the strongest, and by far the slowest
    Lookahead,
}

impl Play {
    fn player(&self, name: BotName) -> Result<Player> {
        let bot = match name {
            BotName::Random => Bot::Random,
            BotName::Greedy => Bot::Greedy,
            BotName::Lookahead => Bot::Lookahead,
        };
        let player = Player::new(bot).with_effort(self.effort).expect("the flag has that range");
        let refusal = || Error::Request(format!("--skill must be from 0 to 1, not {}", self.skill));
        player.with_skill(self.skill).ok_or_else(refusal)
    }

    pub fn execute(self) -> Result<()> {
        // Greedy alone would call many levels hard that a better player wins with ease.
        let names = match (&self.bot[..], &self.html) {
            ([], None) => &[BotName::Greedy],
            ([], Some(_)) => &[BotName::Greedy, BotName::Lookahead][..],
            (chosen, _) => chosen,
        };
        let players = names.iter().map(|&name| self.player(name)).collect::<Result<_>>()?;
        let reported = self.bot.len().max(1);
        if reported > 1 && (self.log || self.show.is_some()) {
            let refusal = "--log and --show follow one bot, and --bot names several";
            return Err(Error::Request(refusal.into()));
        }
        if self.show.is_some() && self.stream.results.output != Path::new("-") {
            let refusal = "--show has no results for -o; --svg FILE writes its picture";
            return Err(Error::Request(refusal.into()));
        }
        let Self { games, seed, log, explain, .. } = self;
        let settings = play::Play {
            games,
            players,
            reported,
            seed,
            log,
            explain,
            has_page: self.html.is_some(),
        };
        let Piece { levels_before, only_levels, .. } =
            self.stream.spark_piece.clone().unwrap_or_default();
        let engine = self.kernel.engine();
        let keep = self.keep.clone();
        let options = Options { engine, keep, levels_before, only_levels, ..self.stream.options() };
        let found = self.stream.discover()?;
        if let Some(number) = self.show {
            return watch(found, &options, &settings, number, self.show_moves, self.svg.as_deref());
        }
        let total = found.inputs.iter().map(|input| Some(input.size? * PROGRESS_SCALE)).sum();
        let names = Vec::from_iter(found.inputs.iter().map(|input| input.name.clone()));
        let page = (self.html.as_deref(), OutputFormat::Html);
        let report = self.stream.report(&found, page, Unit::Games, total)?;
        let started = Instant::now();
        let (report, played) = play::play(settings.clone(), found.inputs, &options, report);
        let played = played.map_err(|error| report.explain(error))?;
        report.commit(played.levels, |out| level_page::draw(&settings, &played, &names, out))?;
        if self.stream.spark_piece.is_some() {
            spark::note("levels", played.levels.into());
        }
        if !self.stream.workers.quiet {
            summarize(&settings, &played, started.elapsed().as_secs_f64());
            self.stream.say_skipped(played.rejected);
        }
        Ok(())
    }
}

fn summarize(settings: &play::Play, played: &Played, seconds: f64) {
    say(&format!(
        "{BOLD}Played {} of {}{BOLD:#} in {} ({} moves/s)",
        counted(played.games, "game"),
        counted(played.levels, "level"),
        duration(seconds),
        compact(played.moves as f64 / seconds.max(1e-6))
    ));
    let listed = &played.listed[..played.listed.len().min(SUMMARY_LEVELS)];
    if listed.is_empty() {
        return;
    }
    say(&format!("\n{}", level_table::draw(settings, listed)));
    let unlisted = played.levels - listed.len() as u64;
    if unlisted > 0 {
        say(&format!("  and {}", counted(unlisted, "more level")));
    }
}
