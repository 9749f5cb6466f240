//! Text for people. Progress, warnings and summaries go to standard error, and never fail.

use std::io::{self, Write};
use std::time::Duration;

use anstream::adapter::strip_str;
use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressState, ProgressStyle};

use crate::pipeline::Resumed;
use crate::stats::Stats;
use candymill_base::error::{Error, Result};
use candymill_base::text::{compact, counted};

pub const BOLD: Style = Style::new().bold();

/// Writes a line in one piece, so that lines of parallel runs do not mix.
pub fn say(line: &str) {
    let line = format!("{line}\n");
    // Left to itself, anstream strips styles with a write for each span.
    let written = match AutoStream::choice(&io::stderr()) {
        ColorChoice::Never => io::stderr().write_all(strip_str(&line).to_string().as_bytes()),
        _ => anstream::stderr().write_all(line.as_bytes()),
    };
    written.ok();
}

/// Writes to standard output, in colour only where that is wanted.
pub fn print(text: &str) -> Result<()> {
    print_with(|out| out.write_all(text.as_bytes()))
}

pub fn print_with(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut stdout = anstream::stdout().lock();
    write(&mut stdout).and_then(|()| stdout.flush()).map_err(Error::writing("<stdout>"))
}

pub fn say_error(message: impl std::fmt::Display) {
    let label = AnsiColor::Red.on_default().bold();
    say(&format!("{label}error:{label:#} {message}"));
}

pub fn say_warning(message: &str) {
    let label = AnsiColor::Yellow.on_default().bold();
    say(&format!("{label}warning:{label:#} {message}"));
}

/// `in 0.12 s (8.3M boards/s, 1.6 GB/s)`.
pub fn pace(boards: u64, bytes: u64, seconds: f64) -> String {
    let per_second = |count: u64| count as f64 / seconds.max(1e-6);
    let boards = compact(per_second(boards));
    let megabytes = megabytes(per_second(bytes));
    format!("in {} ({boards} boards/s, {megabytes} MB/s)", duration(seconds))
}

pub fn duration(seconds: f64) -> String {
    if seconds < 1.0 { format!("{} ms", compact(seconds * 1e3)) } else { format!("{seconds:.1} s") }
}

/// How fast a run did its own work, and on what.
pub fn pace_of(stats: &Stats, resumed: Resumed) -> String {
    let run = stats.run.clone().unwrap_or_default();
    let pace = pace(stats.boards - resumed.boards, run.input_bytes, run.seconds);
    format!("{pace} on {}, {}", counted(run.threads as u64, "thread"), run.kernel)
}

pub fn megabytes(bytes: f64) -> String {
    if bytes < 1e7 {
        format!("{:.1}", bytes / 1e6)
    } else {
        HumanCount((bytes / 1e6).round() as u64).to_string()
    }
}

/// What a progress bar counts.
#[derive(Clone, Copy)]
pub enum Unit {
    Bytes,
    Boards,
    Games,
    Steps,
}

/// A bar where the total is known, else a spinner. It shows on a terminal only, and clears itself.
pub fn progress(unit: Unit, total: Option<u64>, hidden: bool) -> ProgressBar {
    if hidden {
        return ProgressBar::hidden();
    }
    let figures = match unit {
        Unit::Bytes => "{msg}  {decimal_bytes_per_sec}",
        Unit::Boards => "{human_pos} boards  {rate}/s",
        Unit::Games | Unit::Steps => "{msg}",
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

pub fn terminal_width() -> usize {
    let asked = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse::<u16>().ok());
    let found = || terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0);
    asked.or_else(found).unwrap_or(100).into()
}
