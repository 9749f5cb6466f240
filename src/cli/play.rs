//! `candymill play`: lets bots play each level many times, and reports how hard the levels are.
//!
//! The results are a line of JSON for each level and bot. `--html` adds a web page about the
//! levels, and `--show` draws a single game in place of any results.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Instant;

use candymill_base::error::{Error, Result};
use candymill_base::text::{compact, counted, printable};
use candymill_game::{Bot, Player};
use clap::builder::PossibleValue;
use clap::{Args, ValueEnum, value_parser};

use super::console::{BOLD, ProgressUnit, duration, eprint_line, eprint_warning};
use super::files::{StreamFlags, open_outputs};
use super::flags::{KernelFlags, parse_range};
use super::show::write_drawing;
use super::spark::{self, SparkSplit};
use crate::io::{Discovery, OutputFormat};
use crate::json::RecordError;
use crate::pipeline::play::{PROGRESS_SCALE, PlayResults, PlaySettings, SUMMARY_LEVELS};
use crate::pipeline::{self, Options, Records};
use crate::render::drawing::game::draw_game;
use crate::render::{page, summary};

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
pub struct PlayArgs {
    #[command(flatten)]
    pub stream: StreamFlags,

    /// Games for each level
    #[arg(short = 'n', long, value_name = "N", default_value_t = 1000, value_parser = value_parser!(u64).range(1..))]
    games: u64,

    /// The bot that plays. With several, as in greedy,lookahead, each level gets a line for each
    /// bot [default: greedy]
    #[arg(long, value_name = "BOT,..", value_enum, value_delimiter = ',')]
    bot: Vec<BotArg>,

    /// How many times lookahead tries each swap, from 1 to 1000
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

    /// Write a web page to FILE: each level's win rates, the moves needed to win it, and its hard
    /// cells. Without --bot, the page shows lookahead as well as greedy
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    /// Draw game N of the first level, counted from 0, in place of results
    #[arg(long, value_name = "N", conflicts_with_all = ["log", "explain", "html", "prefix", "skip_bad", "rejects"])]
    show: Option<u64>,

    /// The moves of that game to draw, counted from 1 [default: the first 75 and the last 25]
    #[arg(long, value_name = "A-B", requires = "show", value_parser = parse_range::<u32>)]
    show_moves: Option<RangeInclusive<u32>>,

    /// Write that game to FILE as a picture
    #[arg(long, value_name = "FILE", requires = "show")]
    svg: Option<PathBuf>,

    #[command(flatten)]
    kernel: KernelFlags,
}

/// A value of `--bot`. The wrapper exists to attach help text to the library's bots.
#[derive(Clone, Copy)]
struct BotArg(Bot);

impl ValueEnum for BotArg {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self(Bot::Random), Self(Bot::Greedy), Self(Bot::Lookahead)]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        let help = match self.0 {
            Bot::Random => "Any legal swap",
            Bot::Greedy => "The swap whose first round gains the most",
            Bot::Lookahead => "Follows each swap's cascade; the strongest, and by far the slowest",
            _ => return None,
        };
        Some(PossibleValue::new(self.0.name()).help(help))
    }
}

impl PlayArgs {
    /// Returns a player that uses `bot`, `--effort` and `--skill`. Fails if the skill is invalid.
    fn player(&self, bot: Bot) -> Result<Player> {
        let player = Player::new(bot).with_effort(self.effort).expect("the flag has that range");
        let refusal = || Error::Request(format!("--skill must be from 0 to 1, not {}", self.skill));
        player.with_skill(self.skill).ok_or_else(refusal)
    }

    pub fn execute(self) -> Result<()> {
        // By default the HTML page shows lookahead too, because greedy alone would call many levels
        // hard that a better player wins with ease.
        let bots = match (&self.bot[..], &self.html) {
            ([], None) => vec![Bot::Greedy],
            ([], Some(_)) => vec![Bot::Greedy, Bot::Lookahead],
            (chosen, _) => chosen.iter().map(|arg| arg.0).collect(),
        };
        let players = bots.into_iter().map(|bot| self.player(bot)).collect::<Result<_>>()?;
        // Only the first `reported` players get result lines. A lookahead that was added above
        // comes after them, and appears only on the HTML page.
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
        let settings = PlaySettings {
            games,
            players,
            reported,
            seed,
            log,
            explain,
            has_page: self.html.is_some(),
        };
        // On a Spark cluster, each process plays some of the levels but must number them as one
        // machine would. Without Spark, the defaults select every level.
        let SparkSplit { levels_before, only_levels, .. } =
            self.stream.spark_split.clone().unwrap_or_default();
        let engine = self.kernel.engine();
        let keep = self.keep.clone();
        let options = Options { engine, keep, levels_before, only_levels, ..self.stream.options() };
        let found = self.stream.discover()?;
        if let Some(number) = self.show {
            return show_game(
                found,
                &options,
                &settings,
                number,
                self.show_moves,
                self.svg.as_deref(),
            );
        }
        // One short line of input can take long to play, so progress counts fractions of a byte.
        let progress_total =
            found.inputs.iter().map(|input| Some(input.size? * PROGRESS_SCALE)).sum();
        let names = Vec::from_iter(found.inputs.iter().map(|input| input.name.clone()));
        let html = (self.html.as_deref(), OutputFormat::Html);
        let reporter = self.stream.open_reporter(
            &found,
            OutputFormat::Ndjson,
            html,
            ProgressUnit::Games,
            progress_total,
        )?;
        let started = Instant::now();
        let (reporter, played) =
            pipeline::play::play(settings.clone(), found.inputs, &options, reporter);
        let played = played.map_err(|error| reporter.explain_failure(error))?;
        reporter
            .commit(played.levels, |out| page::levels::write(&settings, &played, &names, out))?;
        if self.stream.spark_split.is_some() {
            spark::send_note("levels", played.levels.into());
        }
        if !self.stream.workers.quiet {
            eprint_summary(&settings, &played, started.elapsed().as_secs_f64());
            self.stream.eprint_skipped(played.rejected);
        }
        Ok(())
    }
}

/// Prints the totals and a table of the first levels to standard error.
fn eprint_summary(settings: &PlaySettings, played: &PlayResults, seconds: f64) {
    eprint_line(&format!(
        "{BOLD}Played {} of {}{BOLD:#} in {} ({} moves/s)",
        counted(played.games, "game"),
        counted(played.levels, "level"),
        duration(seconds),
        compact(played.moves as f64 / seconds.max(1e-6))
    ));
    let listed = &played.details[..played.details.len().min(SUMMARY_LEVELS)];
    if listed.is_empty() {
        return;
    }
    eprint_line(&format!("\n{}", summary::format_levels(settings, listed)));
    let unlisted = played.levels - listed.len() as u64;
    if unlisted > 0 {
        eprint_line(&format!("  and {}", counted(unlisted, "more level")));
    }
    if let ([shown], [other]) = settings.players.split_at(settings.reported) {
        let [shown, other] = [shown, other].map(|player| player.bot().name());
        eprint_line(&format!("\nThe table is for `{shown}`, and the page also has `{other}`."));
    }
}

/// Runs `play --show`: draws game `number` of the first level, or only some of its `moves`.
fn show_game(
    found: Discovery,
    options: &Options,
    settings: &PlaySettings,
    number: u64,
    moves: Option<RangeInclusive<u32>>,
    svg: Option<&Path>,
) -> Result<()> {
    let [svg] = open_outputs([(svg, OutputFormat::Svg)], &found)?;
    let names = Vec::from_iter(found.inputs.iter().map(|input| printable(&input.name)));
    let mut records = Records::for_levels(found.inputs, options);
    let Some(frame) = records.next_frame()? else {
        return Err(Error::Request("there is no level to show: the input is empty".into()));
    };
    let source = format!("{}:{}", names[frame.location.input], frame.location.line);
    let level = records.parse_level(&frame).map(|(level, ..)| level);
    let level = level.map_err(|error| records.error_at(&frame, &error))?;
    for warning in level.lint() {
        eprint_warning(&format!("{source}: {warning}"));
    }
    let drawing =
        draw_game(options.engine, &level, settings.players[0], settings.seed, number, moves)
            .map_err(|error| records.error_at(&frame, &RecordError::Level(error)))?;
    write_drawing(&drawing, &source, svg)
}
