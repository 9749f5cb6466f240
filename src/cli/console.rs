//! Prints text for people, and formats the times and speeds in it.
//!
//! Progress, warnings and summaries go to standard error. A failure to write them is ignored, so
//! that it cannot end a run. Text may hold ANSI styles, which are stripped where colour is not
//! wanted.

use std::io::{self, Write};
use std::time::Duration;

use anstream::adapter::strip_str;
use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use candymill_base::error::{Error, Result};
use candymill_base::text::{compact, counted};
use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressState, ProgressStyle};

use crate::pipeline::Resumed;
use crate::stats::Stats;

pub const BOLD: Style = Style::new().bold();

/// Prints a line to standard error in a single write, so that the lines of parallel runs do not
/// mix. Styles are stripped where colour is not wanted.
pub fn eprint_line(line: &str) {
    let line = format!("{line}\n");
    // anstream would strip styles too, but with a write for each span of text between them.
    let written = match AutoStream::choice(&io::stderr()) {
        ColorChoice::Never => io::stderr().write_all(strip_str(&line).to_string().as_bytes()),
        _ => anstream::stderr().write_all(line.as_bytes()),
    };
    written.ok();
}

/// Prints text to standard output, as [`print_with`] does.
pub fn print(text: &str) -> Result<()> {
    print_with(|out| out.write_all(text.as_bytes()))
}

/// Lets `write` print to standard output, and then flushes it. Styles are stripped where colour is
/// not wanted. Fails if a write does.
pub fn print_with(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut stdout = anstream::stdout().lock();
    write(&mut stdout).and_then(|()| stdout.flush()).map_err(Error::writing("<stdout>"))
}

pub fn eprint_error(message: impl std::fmt::Display) {
    let label = AnsiColor::Red.on_default().bold();
    eprint_line(&format!("{label}error:{label:#} {message}"));
}

pub fn eprint_warning(message: &str) {
    let label = AnsiColor::Yellow.on_default().bold();
    eprint_line(&format!("{label}warning:{label:#} {message}"));
}

/// Formats a time and the throughput over it, as in `in 120 ms (8.3M boards/s, 1,600 MB/s)`.
pub fn throughput(boards: u64, bytes: u64, seconds: f64) -> String {
    let per_second = |count: u64| count as f64 / seconds.max(1e-6);
    let boards = compact(per_second(boards));
    let megabytes = megabytes(per_second(bytes));
    format!("in {} ({boards} boards/s, {megabytes} MB/s)", duration(seconds))
}

/// Formats a time as milliseconds if it is under a second, and otherwise as seconds.
pub fn duration(seconds: f64) -> String {
    if seconds < 1.0 { format!("{} ms", compact(seconds * 1e3)) } else { format!("{seconds:.1} s") }
}

/// Formats a run's throughput, followed by its threads and its instruction set. The boards that
/// `--resume` skipped are not counted.
pub fn run_throughput(stats: &Stats, resumed: Resumed) -> String {
    let run = stats.run.clone().unwrap_or_default();
    let throughput = throughput(stats.boards - resumed.boards, run.input_bytes, run.seconds);
    format!("{throughput} on {}, {}", counted(run.threads as u64, "thread"), run.kernel)
}

/// Formats a number of bytes as megabytes, without the unit. Values under 10 get one decimal.
pub fn megabytes(bytes: f64) -> String {
    if bytes < 1e7 {
        format!("{:.1}", bytes / 1e6)
    } else {
        HumanCount((bytes / 1e6).round() as u64).to_string()
    }
}

/// The kind of work that a progress bar counts, which decides the figures that it shows.
#[derive(Clone, Copy)]
pub enum ProgressUnit {
    Bytes,
    Boards,
    Games,
    Steps,
}

/// Starts a progress bar, or a spinner if the total is not known. It shows only on a terminal, and
/// clears itself when it is finished or dropped.
pub fn progress_bar(unit: ProgressUnit, total: Option<u64>, hidden: bool) -> ProgressBar {
    if hidden {
        return ProgressBar::hidden();
    }
    let figures = match unit {
        ProgressUnit::Bytes => "{msg}  {decimal_bytes_per_sec}",
        ProgressUnit::Boards => "{human_pos} boards  {rate}/s",
        ProgressUnit::Games | ProgressUnit::Steps => "{msg}",
    };
    let template = match total {
        Some(_) => format!("{{bar:24.cyan}} {{percent:>3}}%  {figures}  ETA {{eta}}"),
        None => format!("{{spinner:.cyan}} {figures}  {{elapsed}}"),
    };
    let rate = |state: &ProgressState, out: &mut dyn std::fmt::Write| {
        out.write_str(&compact(state.per_sec())).ok();
    };
    let style = ProgressStyle::with_template(&template)
        .expect("the templates are valid")
        .with_key("rate", rate);
    let bar = total.map_or_else(ProgressBar::no_length, ProgressBar::new);
    let bar = bar.with_style(style).with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}

/// Returns the width to draw in: `$COLUMNS`, or else the width of the terminal on standard output,
/// or else 100.
pub fn terminal_width() -> usize {
    let asked = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse::<u16>().ok());
    let found = || terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0);
    asked.or_else(found).unwrap_or(100).into()
}
