//! `candymill play`

use std::time::Instant;

use clap::{Args, ValueEnum, value_parser};

use super::console::{BOLD, Unit, duration, say};
use super::draw::table;
use super::flags::{Kernel, Stream};
use super::spark::{self, Piece};
use crate::dataset::Options;
use crate::dataset::play::{self, Listed, PROGRESS_SCALE, Played};
use crate::error::Result;
use crate::game::Bot;
use crate::text::{compact, counted, excerpt, percent};

/// Let a bot play levels, and measure how hard they are
#[derive(Args)]
#[command(after_help = "\
A level is a line such as {\"rows\":9,\"cols\":9,\"colors\":6,\"moves\":20,\"goal\":{\"collect\":[30,20]}}.
It may also have `board` (-1 is a hole, 0 is dealt), `weights`, and `total` or `jelly` in its goal.
`mechanics` adds special candies, blockers, chocolate and ingredients, as in
{\"specials\":true,\"pieces\":[\"x....x\",\"......\",\".L..L.\",\"12##21\"]}.

Examples:
  candymill play data/levels.ndjson -o scores.ndjson
  candymill play levels.ndjson -n 1000000 --bot random --seed 7
  candymill play levels.ndjson -n 100 --log -o moves.ndjson.zst")]
pub struct Play {
    #[command(flatten)]
    pub stream: Stream,

    /// Games for each level
    #[arg(short = 'n', long, value_name = "N", default_value_t = 1000, value_parser = value_parser!(u64).range(1..))]
    games: u64,

    /// Pick evenly among the legal swaps, or by what a swap's first round gains
    #[arg(long, value_enum, default_value_t = BotName::Greedy)]
    bot: BotName,

    /// Another seed gives other games
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// Write a line for each move, not for each level
    #[arg(long)]
    log: bool,

    #[command(flatten)]
    kernel: Kernel,
}

#[derive(Clone, Copy, ValueEnum)]
enum BotName {
    Random,
    Greedy,
    Lookahead,
}

impl Play {
    pub fn execute(self) -> Result<()> {
        let bot = match self.bot {
            BotName::Random => Bot::Random,
            BotName::Greedy => Bot::Greedy,
            BotName::Lookahead => Bot::Lookahead,
        };
        let settings = play::Play {
            games: self.games,
            player: crate::game::Player::new(bot),
            seed: self.seed,
            log: self.log,
        };
        let Piece { levels_before, only_levels, .. } =
            self.stream.spark_piece.clone().unwrap_or_default();
        let engine = self.kernel.engine();
        let options = Options { engine, levels_before, only_levels, ..self.stream.options() };
        let inputs = self.stream.discover()?.inputs;
        let total = inputs.iter().map(|input| Some(input.size? * PROGRESS_SCALE)).sum();
        let report = self.stream.report(&inputs, None, Unit::Games, total)?;
        let started = Instant::now();
        let (report, played) = play::play(settings, inputs, &options, report);
        let played = played.map_err(|error| report.explain(error))?;
        report.commit(None)?;
        if self.stream.spark_piece.is_some() {
            spark::note("levels", played.levels.into());
        }
        if !self.stream.workers.quiet {
            summarize(&played, started.elapsed().as_secs_f64());
            self.stream.say_skipped(played.rejected);
        }
        Ok(())
    }
}

fn summarize(played: &Played, seconds: f64) {
    say(&format!(
        "{BOLD}Played {} of {}{BOLD:#} in {} ({} moves/s)",
        counted(played.games, "game"),
        counted(played.levels, "level"),
        duration(seconds),
        compact(played.moves as f64 / seconds.max(1e-6))
    ));
    if played.listed.is_empty() {
        return;
    }
    let header =
        ["level", "win rate", "95% interval", "half won by", "candies a move", "swaps on offer"];
    say(&format!("\n{}", table::plain(Some(header), played.listed.iter().map(row), 1..6)));
    let unlisted = played.levels - played.listed.len() as u64;
    if unlisted > 0 {
        say(&format!("  and {}", counted(unlisted, "more level")));
    }
}

fn row(Listed { label, has_goal, score }: &Listed) -> [String; 6] {
    let name = serde_json::from_str::<String>(label).unwrap_or_else(|_| label.clone());
    let [low, high] = score.win_interval().map(|end| 100.0 * end);
    let (rate, interval) = if *has_goal {
        (percent(score.wins, score.games), format!("{low:.1}-{high:.1}%"))
    } else {
        ("no goal".into(), String::new())
    };
    let mut wins = 0;
    let half_won = score.wins_by_move.iter().position(|on_this_move| {
        wins += on_this_move;
        2 * wins >= score.games
    });
    let half_won = half_won.map(|index| format!("move {}", index + 1)).unwrap_or_default();
    let per_move = |sum: u64| match score.moves_made {
        0 => String::new(),
        moves => format!("{:.2}", sum as f64 / moves as f64),
    };
    [
        excerpt(name.as_bytes()),
        rate,
        interval,
        half_won,
        per_move(score.crushed),
        per_move(score.choices),
    ]
}
