//! The `candymill` command: parses the arguments, runs a subcommand and chooses the exit status.
//!
//! Each subcommand has a file of its own, with its clap arguments and an `execute` method. The
//! other files serve several commands:
//!
//! - [`flags`] has the groups of flags that commands share.
//! - [`files`] opens the inputs and outputs that those flags name, and runs a task over them.
//! - [`reporter`] receives a run's results, warnings and progress.
//! - [`console`] prints text for people. No layer below this one prints anything.
//! - [`measure`] times the code, for `bench` and for the criterion benchmarks.
//! - [`spark`] talks to the Spark job, the PySpark program that runs this binary on a cluster.
//!
//! The doc comments on clap's types and fields are the help text, so editing one changes what users
//! see.

mod bench;
mod check;
mod completions;
mod console;
mod files;
mod flags;
mod generate;
pub mod measure;
mod play;
mod reporter;
mod run;
mod show;
mod spark;
mod stats;
mod swaps;
mod tasks;

use std::ffi::OsString;
use std::io::{self, IsTerminal};

use candymill_base::error::Error;
use candymill_base::text::{counted, printable};
use clap::{CommandFactory, Parser, Subcommand};
use console::{eprint_error, eprint_line};
#[cfg(test)]
pub use flags::flag_name;
use indicatif::HumanCount;

use crate::io::output::signals;

const EXIT_SUCCESS: u8 = 0;
/// The exit status after a bad record: an input record that cannot be used, such as broken JSON.
const EXIT_BAD_RECORD: u8 = 1;
/// The exit status of any other failure, such as a usage error or an I/O error.
const EXIT_ERROR: u8 = 2;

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
  candymill tasks -n 10000 -o set/
  candymill stats stats.json --html report.html"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::RunArgs),
    Generate(generate::GenerateArgs),
    Tasks(tasks::TasksArgs),
    Check(check::CheckArgs),
    Swaps(swaps::SwapsArgs),
    Play(play::PlayArgs),
    Show(show::ShowArgs),
    Stats(stats::StatsArgs),
    Bench(bench::BenchArgs),
    Completions(completions::CompletionsArgs),
}

impl Command {
    /// Returns the command's name if it reads records and, having no input, would read standard
    /// input.
    fn name_if_reading_stdin(&self) -> Option<&'static str> {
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

/// Runs the `candymill` command, and returns its exit status. The first argument is the program's
/// own name. `--help` and `--version` end the process instead of returning.
#[doc(hidden)]
pub fn command_line(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments = Vec::from_iter(arguments);
    // The Spark job's commands are not in `Cli`, because completions would offer even hidden ones.
    if let Some(outcome) = arguments.get(1).and_then(|command| spark::run_private_command(command))
    {
        return outcome.map_or_else(|error| Failure::from(error).report(), |()| EXIT_SUCCESS);
    }
    let cli = match Cli::try_parse_from(&arguments) {
        Ok(cli) => cli,
        Err(usage) if usage.use_stderr() => {
            // clap quotes arguments verbatim, control characters included. Parsing escaped copies
            // yields a message that is safe to print.
            let escaped = arguments.iter().map(|argument| printable(&argument.to_string_lossy()));
            let usage =
                Cli::try_parse_from(escaped).err().filter(clap::Error::use_stderr).unwrap_or(usage);
            eprint_line(usage.render().ansi().to_string().trim_end());
            return EXIT_ERROR;
        }
        Err(help) => help.exit(),
    };
    // Process 1, as in a container, ignores every signal for which it has no handler.
    if std::process::id() == 1 {
        signals::watch().ok();
    }
    execute(cli.command).unwrap_or_else(Failure::report)
}

fn execute(command: Command) -> Result<u8, Failure> {
    if let Some(name) = command.name_if_reading_stdin()
        && io::stdin().is_terminal()
    {
        return Ok(eprint_help(name));
    }
    match command {
        Command::Swaps(swaps) => swaps.execute()?,
        Command::Play(play) => play.execute()?,
        Command::Check(check) => return check.execute(),
        Command::Run(run) => run.execute()?,
        Command::Generate(generate) => generate.execute()?,
        Command::Tasks(tasks) => tasks.execute()?,
        Command::Show(show) => show.execute()?,
        Command::Stats(stats) => stats.execute()?,
        Command::Bench(bench) => bench.execute()?,
        Command::Completions(completions) => completions.execute()?,
    }
    Ok(EXIT_SUCCESS)
}

/// Prints a command's help to standard error, and returns the exit status of a usage error. Someone
/// who names no input at a terminal wants the help, not a silent wait.
fn eprint_help(name: &str) -> u8 {
    let mut cli = Cli::command();
    cli.build();
    if let Some(command) = cli.find_subcommand_mut(name) {
        eprint_line(command.render_help().ansi().to_string().trim_end());
    }
    EXIT_ERROR
}

/// The reason why a command failed, which decides its last message and its exit status.
enum Failure {
    /// An error ended the command, and has not been printed yet.
    Error(Error),
    /// Some shards (the files of an output folder) failed under `--keep-going`. Each failure has
    /// already been printed, and the `first` one decides the exit status.
    Shards { failed: u64, all: u64, first: Error },
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl Failure {
    /// Prints the failure, and returns the exit status. A reader that closes the pipe early, as
    /// `head` does, counts as a success.
    fn report(self) -> u8 {
        let cause = match self {
            Self::Error(error) if error.is_closed_pipe() => return EXIT_SUCCESS,
            Self::Error(error) => {
                eprint_error(&error);
                error
            }
            Self::Shards { failed, all, first } => {
                eprint_error(format!("{} of {} failed", HumanCount(failed), counted(all, "shard")));
                first
            }
        };
        match cause {
            // A refused record is valid in itself: it is the flags that have to change.
            Error::BadRecord(bad) if bad.is_refusal => EXIT_ERROR,
            Error::BadRecord(_) | Error::AllRecordsBad(_) => EXIT_BAD_RECORD,
            _ => EXIT_ERROR,
        }
    }
}
