//! `candymill stats`

use std::path::PathBuf;

use clap::Args;

use crate::cli::draw::{page, summary};
use crate::error::{Error, Result};
use crate::files::input::{Input, decoded};
use crate::files::output;
use crate::stats::Stats;

/// Merge statistics files, and show them as a table or a page
#[derive(Args)]
#[command(after_help = "\
`candymill run --stats FILE` makes a statistics file. Give the parts of a dataset in order.

Examples:
  candymill stats stats.json
  candymill stats part-*.json -o all.json
  candymill stats all.json --html report.html")]
pub struct MergeStats {
    /// Statistics files, or - for standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// Write the merged statistics to FILE, as JSON
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Write a self-contained page with charts to FILE
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl MergeStats {
    pub fn execute(self) -> Result<()> {
        let inputs = self.files.iter().map(|path| Input::at(path)).collect::<Result<Vec<_>>>()?;
        let [mut json, mut html] =
            output::open([self.output.as_deref(), self.html.as_deref()], &inputs)?;
        let names: Vec<String> = inputs.iter().map(|input| input.name.clone()).collect();
        let mut total = Stats::default();
        for (input, name) in inputs.into_iter().zip(&names) {
            let stats = input.open().and_then(decoded).and_then(|(text, _)| Stats::read(text));
            total.merge(&stats.map_err(Error::reading(name))?)?;
        }
        json.iter_mut().try_for_each(|file| file.write_side_file(&total.to_line()))?;
        html.iter_mut()
            .try_for_each(|file| file.write_side_file(page::draw(&total, &names).as_bytes()))?;
        let stdout_is_taken = json.iter().chain(&html).any(|file| file.is_stdout);
        output::commit([json, html])?;
        if stdout_is_taken { Ok(()) } else { super::print(&summary::draw(&total)) }
    }
}
