//! `candymill stats`: merges statistics files, and writes the sum as tables, as JSON or as an HTML
//! page.

use std::path::PathBuf;

use candymill_base::error::{Error, Result};
use candymill_base::text::printable;
use clap::Args;

use super::console::print;
use super::files::{discover_inputs, open_outputs};
use super::flags::ExcludeFlags;
use crate::io::{OutputFormat, decoded, output};
use crate::render::{page, summary};
use crate::stats::{Stats, Sum};

/// Merge statistics files, and show them as a table or a page
#[derive(Args)]
#[command(after_help = "\
`candymill run --stats FILE` makes a statistics file. Give the parts of a dataset in order.

Examples:
  candymill stats stats.json
  candymill stats part-*.json -o all.json
  candymill stats all.json --html report.html")]
pub struct StatsArgs {
    /// Statistics files, folders of them, or - for standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    #[command(flatten)]
    exclusions: ExcludeFlags,

    /// Write the merged statistics to FILE, as JSON
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Write a self-contained page with charts to FILE
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl StatsArgs {
    pub fn execute(self) -> Result<()> {
        let found = discover_inputs(&self.files, &self.exclusions.exclude)?;
        let outputs = [
            (self.output.as_deref(), OutputFormat::Ndjson),
            (self.html.as_deref(), OutputFormat::Html),
        ];
        let [mut json, mut html] = open_outputs(outputs, &found)?;
        let inputs = found.inputs;
        let names: Vec<String> = inputs.iter().map(|input| input.name.clone()).collect();
        let mut sum = Sum::default();
        for (input, name) in inputs.into_iter().zip(&names) {
            let text = input.open().and_then(|raw| decoded(raw.into_stream(), name, None));
            let stats =
                text.and_then(|(text, _)| Stats::read(text)).map_err(Error::reading(name))?;
            sum.add(&stats)
                .map_err(|error| Error::Request(format!("{}: {error}", printable(name))))?;
        }
        let total = sum.into_stats();
        if let Some(file) = &mut json {
            file.write_side_file(|out| total.write(out))?;
        }
        if let Some(file) = &mut html {
            file.write_side_file(|out| page::stats::write(&total, &names, out))?;
        }
        let stdout_is_taken = json.iter().chain(&html).any(|file| file.is_stdout);
        output::commit([json, html])?;
        // The tables would get mixed up with the JSON or the page.
        if stdout_is_taken {
            return Ok(());
        }
        match &total.graded {
            Some(graded) => print(&format!(
                "{}\n{}",
                summary::format_scores(graded),
                summary::format_stats(&total)
            )),
            None => print(&summary::format_stats(&total)),
        }
    }
}
