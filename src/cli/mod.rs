//! The command line: a file for each command. Only this layer prints.

mod bench;
mod check;
mod completions;
mod console;
mod dataset;
mod exclude_advice;
mod flags;
mod folder;
mod generate;
pub mod measure;
mod paths;
mod play;
mod rejects;
mod report;
mod run;
mod show;
mod spark;
mod stats;
mod stop;
mod swaps;
mod warnings;
mod watch;

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::process::ExitCode;

use clap::{CommandFactory, Error, Parser, Subcommand};

#[cfg(test)]
pub use flags::flag_name;

use stop::{CANNOT_DO, DONE, Stop};

use crate::io::output::signals;
use candymill_base::text::printable;

/// Stabilize, generate, grade and play Candy Crush boards (LeetCode 723), by the million
#[derive(Parser)]
#[command(
    name = "candymill",
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  candymill generate -n 1000 --rounds 1-10 -o boards.ndjson
  candymill run boards.ndjson -o stable.ndjson --stats stats.json
  candymill show boards.ndjson --line 3
  candymill stats stats.json --html report.html"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Run),
    Generate(generate::Generate),
    Check(check::Check),
    Swaps(swaps::Swaps),
    Play(play::Play),
    Show(show::Show),
    Stats(stats::MergeStats),
    Bench(bench::Bench),
    Completions(completions::Completions),
}

impl Command {
    /// Its name, if it reads records and was given no input.
    fn reader_without_input(&self) -> Option<&'static str> {
        match self {
            Self::Run(run) if run.dataset.stream.inputs.is_empty() => Some("run"),
            Self::Check(check) if check.dataset.stream.inputs.is_empty() => Some("check"),
            Self::Swaps(swaps) if swaps.dataset.stream.inputs.is_empty() => Some("swaps"),
            Self::Play(play) if play.stream.inputs.is_empty() => Some("play"),
            Self::Show(show) if show.input.is_none() => Some("show"),
            _ => None,
        }
    }
}

/// Runs the `candymill` command with this process's arguments.
#[doc(hidden)]
pub fn command_line() -> ExitCode {
    command_line_with(std::env::args_os()).into()
}

/// Runs the command with these arguments, its own name first, and gives its exit status.
#[doc(hidden)]
pub fn command_line_with(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments = Vec::from_iter(arguments);
    // These are no part of `Cli`, because completions would offer even a hidden command.
    if let Some(answered) = arguments.get(1).and_then(|command| spark::answer(command)) {
        return answered.map_or_else(|error| Stop::from(error).report(), |()| DONE);
    }
    let cli = match Cli::try_parse_from(&arguments) {
        Ok(cli) => cli,
        Err(usage) if usage.use_stderr() => {
            // clap quotes arguments as they are, so it is asked again about ones that are safe to print.
            let escaped = arguments.iter().map(|argument| printable(&argument.to_string_lossy()));
            let usage =
                Cli::try_parse_from(escaped).err().filter(Error::use_stderr).unwrap_or(usage);
            console::say(usage.render().ansi().to_string().trim_end());
            return CANNOT_DO;
        }
        Err(help) => help.exit(),
    };
    // Process 1, as in a container, gets only the signals that it catches.
    if std::process::id() == 1 {
        signals::watch().ok();
    }
    execute(cli.command).unwrap_or_else(Stop::report)
}

fn execute(command: Command) -> Result<u8, Stop> {
    if let Some(name) = command.reader_without_input()
        && io::stdin().is_terminal()
    {
        return Ok(help_for(name));
    }
    match command {
        Command::Swaps(swaps) => swaps.execute()?,
        Command::Play(play) => play.execute()?,
        Command::Check(check) => return check.execute(),
        Command::Run(run) => run.execute()?,
        Command::Generate(generate) => generate.execute()?,
        Command::Show(show) => show.execute()?,
        Command::Stats(stats) => stats.execute()?,
        Command::Bench(bench) => bench.execute()?,
        Command::Completions(completions) => completions.execute()?,
    }
    Ok(DONE)
}

/// Someone who gave no input wants the help, not a silent wait.
fn help_for(name: &str) -> u8 {
    let mut cli = Cli::command();
    cli.build();
    if let Some(command) = cli.find_subcommand_mut(name) {
        console::say(command.render_help().ansi().to_string().trim_end());
    }
    CANNOT_DO
}
