//! Opens the inputs and outputs that the flags name, and runs a task from the former to the latter.
//!
//! [`StreamFlags`] serves every command that streams records, and [`DatasetFlags`] adds what the
//! commands on boards need, such as a folder of outputs. A run first finds its inputs, then opens
//! and checks its outputs, and only then starts work, so that a wrong path fails at once. Output
//! files get their final names only when they are committed at the end.

use std::mem::take;
use std::path::{Path, PathBuf};

use candymill_base::error::{Error, Result};
use candymill_base::text::{counted, printable};
use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use indicatif::HumanCount;

use super::Failure;
use super::console::{self, ProgressUnit, eprint_warning};
use super::flags::{
    BoardFlags, ExcludeFlags, FlatBoardFlags, OutputFlags, RecordLimitFlags, WorkerFlags, flag_name,
};
use super::reporter::Reporter;
use super::spark::SparkSplit;
use crate::io::output::{self, Output, Staging};
use crate::io::{Discovery, Exclusion, OutputFormat, PathError, resolved};
use crate::pipeline::{self, Options, Resumed, Task, Totals};
use crate::render::list_first_few;
use crate::shards::{Ending, Folder, Journal, Plan, Shard, leftovers, refuse_clashes, run_shards};
use crate::stats::Stats;

/// What every command that streams records has.
#[derive(Args)]
pub struct StreamFlags {
    /// Files, folders, or - [default: standard input]
    #[arg(value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,

    #[command(flatten)]
    pub results: OutputFlags,

    #[command(flatten)]
    exclusions: ExcludeFlags,

    /// Put P before the name of each added field, to keep the input's own fields of those names
    #[arg(long, value_name = "P", value_parser = NonEmptyStringValueParser::new())]
    prefix: Option<String>,

    /// Let added fields replace the input's own, and drop an earlier run's other results
    #[arg(long)]
    replace_fields: bool,

    /// Go on past bad records, and count them
    #[arg(long)]
    skip_bad: bool,

    /// Go on past bad records, and write each to FILE with its place and cause
    #[arg(long, value_name = "FILE")]
    rejects: Option<PathBuf>,

    #[command(flatten)]
    limit: RecordLimitFlags,

    #[command(flatten)]
    pub workers: WorkerFlags,

    /// For the Spark job only
    #[arg(long, hide = true, value_parser = |json: &str| serde_json::from_str::<SparkSplit>(json))]
    pub spark_piece: Option<SparkSplit>,
}

impl StreamFlags {
    /// Returns the pipeline's options with these flags applied.
    pub fn options(&self) -> Options {
        Options {
            prefix: self.prefix.clone().unwrap_or_default(),
            replace_fields: self.replace_fields,
            is_split: self.spark_piece.as_ref().is_some_and(|split| split.is_split),
            skip_bad: self.skip_bad || self.rejects.is_some(),
            max_record_bytes: self.limit.max_record_bytes,
            threads: self.workers.threads,
            naming: flag_name,
            ..Options::default()
        }
    }

    /// Finds the inputs. A Spark split takes the name of the file that it comes from.
    pub fn discover(&self) -> Result<Discovery> {
        let mut found = discover_inputs(&self.inputs, &self.exclusions.exclude)?;
        if let (Some(split), [input]) = (&self.spark_piece, &mut found.inputs[..]) {
            input.name = split.file.clone();
            input.is_part = split.mid_file;
        }
        Ok(found)
    }

    /// Opens the outputs, starts a progress bar that counts to `total`, and returns the reporter
    /// that owns them.
    pub fn open_reporter(
        &self,
        found: &Discovery,
        side_file: (Option<&Path>, OutputFormat),
        unit: ProgressUnit,
        total: Option<u64>,
    ) -> Result<Reporter> {
        let results = (Some(&*self.results.output), OutputFormat::Ndjson);
        let rejects = (self.rejects.as_deref(), OutputFormat::Ndjson);
        let outputs = open_outputs([results, rejects, side_file], found)?;
        let hidden = self.workers.quiet || self.results.is_terminal();
        let mut reporter = Reporter::new(outputs, unit, console::progress_bar(unit, total, hidden));
        reporter.named_inputs = self.inputs.clone();
        reporter.is_for_spark = self.spark_piece.is_some();
        Ok(reporter)
    }

    /// Prints the summary's line about bad records, if there were any.
    pub fn eprint_skipped(&self, rejected: u64) {
        if rejected == 0 {
            return;
        }
        let mut line = format!("  skipped  {}", counted(rejected, "bad record"));
        if let Some(path) = &self.rejects {
            line += &format!(", kept in {}", printable(&path.to_string_lossy()));
        }
        console::eprint_line(&line);
    }
}

/// What every command that streams boards has.
#[derive(Args)]
#[command(mut_arg("output", |output| output.value_name("FILE|FOLDER/").help(
    "Write to FILE, or each input to a file of its own in FOLDER/; whole or not at all. \
     .gz and .zst compress [default: standard output]"
)))]
pub struct DatasetFlags {
    #[command(flatten)]
    pub stream: StreamFlags,

    #[command(flatten)]
    boards: BoardFlags,

    #[command(flatten)]
    flat: FlatBoardFlags,

    /// Add the input's name to each record, under NAME
    #[arg(long, value_name = "NAME")]
    source_field: Option<String>,

    /// With -o FOLDER/: cut each input into N outputs
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=99_999))]
    parts: Option<u32>,

    /// With -o FOLDER/: skip the inputs that an earlier --resume run finished
    #[arg(long)]
    resume: bool,

    /// With -o FOLDER/: finish the other inputs when one fails
    #[arg(long)]
    keep_going: bool,
}

impl DatasetFlags {
    /// Returns the pipeline's options with these flags applied. Fails if `--empty` or `--hole` has
    /// an invalid value.
    pub fn options(&self) -> Result<Options> {
        let base = Options { source_field: self.source_field.clone(), ..self.stream.options() };
        self.boards.options(self.flat.cols, base)
    }

    /// Runs a task from the inputs to the outputs, and returns its statistics.
    ///
    /// `accept` sees the statistics when all records are done. The output files are committed only
    /// if it returns `Ok`.
    pub fn run<T: Task>(
        &self,
        task: T,
        options: &Options,
        stats_path: Option<&Path>,
        totals: &mut Totals,
        accept: impl FnOnce(&Stats, &Totals) -> Result<()>,
    ) -> Result<Stats, Failure> {
        if self.stream.results.is_folder() {
            return self.run_to_folder(task, options, stats_path, totals, accept);
        }
        if self.resume || self.parts.is_some() || self.keep_going {
            let advice =
                "--resume, --parts and --keep-going need a folder of outputs: add -o FOLDER/";
            return Err(Error::Request(advice.into()).into());
        }
        let found = self.stream.discover()?;
        let total_bytes = found.inputs.iter().map(|input| input.size).sum();
        let stats_file = (stats_path, OutputFormat::Ndjson);
        let mut reporter =
            self.stream.open_reporter(&found, stats_file, ProgressUnit::Bytes, total_bytes)?;
        reporter.suggests_settling = T::CAN_SETTLE_FIRST && !options.settle_first;
        let (reporter, ran) = pipeline::run(task, found.inputs, options, reporter, totals);
        let stats = ran.map_err(|error| reporter.explain_failure(error))?;
        accept(&stats, totals)?;
        reporter.commit(stats.boards, |out| stats.write(out))?;
        Ok(stats)
    }

    /// Runs a task as [`Self::run`] does, but writes each input to shards of its own in the output
    /// folder. The statistics and the rejects are committed only if `accept` returns `Ok`.
    fn run_to_folder<T: Task>(
        &self,
        task: T,
        options: &Options,
        stats_path: Option<&Path>,
        totals: &mut Totals,
        accept: impl FnOnce(&Stats, &Totals) -> Result<()>,
    ) -> Result<Stats, Failure> {
        let StreamFlags { inputs, results, rejects, workers, .. } = &self.stream;
        let side_files =
            rejects.as_deref().into_iter().chain(stats_path).map(PathBuf::from).collect();
        let mut found = self.stream.discover()?;
        let limit = options.max_record_bytes;
        let plan =
            Plan::new(take(&mut found.inputs), &results.output, side_files, self.parts, limit)?;
        let side_files = [rejects.as_deref(), stats_path];
        refuse_clashes(&plan, &found)?;
        check_output_names(&side_files.map(|path| (path, OutputFormat::Ndjson)), &found)?;
        // The journal keeps the text of bad records only with `--rejects`, so a resumed run must
        // agree on that too.
        let settings = format!("{} {} {}", task.settings(), options.settings(), rejects.is_some());
        let journal = Journal::open(&plan, settings, self.resume)?;
        plan.make_folders()?;
        let folder = Folder { plan, journal, keeps_going: self.keep_going };

        let [rejects, stats] = output::open(side_files, &[], folder.journal.staging())?;
        let total_bytes = folder.unfinished_shards().map(Shard::size).sum();
        let bar = console::progress_bar(ProgressUnit::Bytes, Some(total_bytes), workers.quiet);
        let mut reporter = Reporter::new([None, rejects, stats], ProgressUnit::Bytes, bar);
        reporter.suggests_settling = T::CAN_SETTLE_FIRST && !options.settle_first;
        reporter.named_inputs = inputs.clone();
        let ending = run_shards(task, &folder, options, &mut reporter, totals)
            .map_err(|error| reporter.explain_failure(error))?;
        // Inputs that are named one by one may be only some of those that fill the output folder,
        // so other files there deserve no warning.
        if found.has_folders() {
            let failed = match &ending {
                Ending::Whole { .. } => &[][..],
                Ending::Partial { failed, .. } => failed,
            };
            let leftovers = leftovers(&folder.plan, failed, folder.journal.staging());
            if !leftovers.is_empty() {
                reporter.eprint_warning(&leftovers_warning(&leftovers));
            }
        }
        match ending {
            Ending::Partial { failed, first } => {
                reporter.warn_unwritten("not every shard is finished");
                Err(Failure::Shards {
                    failed: failed.len() as u64,
                    all: folder.plan.shards.len() as u64,
                    first,
                })
            }
            Ending::Whole { stats, withheld } => {
                accept(&stats, totals)?;
                if let Some(output) = withheld {
                    // An empty result was kept from replacing a file with content. Reporting
                    // success would pass the old results off as this run's.
                    return Err(Error::from(PathError::WouldEmpty { output }).into());
                }
                reporter.commit(stats.boards, |out| stats.write(out))?;
                Ok(*stats)
            }
        }
    }

    /// Prints the summary's lines about bad records and about shards that `--resume` skipped, if
    /// there were any.
    pub fn eprint_skipped(&self, stats: &Stats, Resumed { shards, boards }: Resumed) {
        self.stream.eprint_skipped(stats.rejected);
        if shards > 0 {
            console::eprint_line(&format!(
                "  resumed  skipped {} with {}, done earlier; this run did {}",
                counted(shards, "shard"),
                counted(boards, "board"),
                counted(stats.boards - boards, "board")
            ));
        }
    }
}

/// Expands files and folders into a list of inputs, and warns if a folder has files that were left
/// out. Fails as [`crate::io::discover`] does.
pub fn discover_inputs(paths: &[PathBuf], excluded: &[Exclusion]) -> Result<Discovery> {
    let found = crate::io::discover(paths, excluded)?;
    if let Some((first, count)) = &found.left_out {
        eprint_warning(&left_out_warning(first, *count));
    }
    Ok(found)
}

/// Opens all of a command's outputs. Each comes with the format that it will hold, and one without
/// a path stays `None`. Fails as [`output::open`] and [`check_output_names`] do.
pub fn open_outputs<const N: usize>(
    wanted: [(Option<&Path>, OutputFormat); N],
    found: &Discovery,
) -> Result<[Option<Output>; N]> {
    let mut outputs = output::open(wanted.map(|(path, _)| path), &found.inputs, &Staging::new())?;
    // The names are checked second. That check advises excluding the output, which would be the
    // wrong advice for an output that is also an input.
    check_output_names(&wanted, found)?;
    // A reader such as `head` may end the run early only if no other output is left unfinished.
    if let [only] = &mut Vec::from_iter(outputs.iter_mut().flatten())[..] {
        only.allow_broken_pipe();
    }
    Ok(outputs)
}

/// Fails if an output's name promises another format, or would make it an input of the next run.
fn check_output_names(wanted: &[(Option<&Path>, OutputFormat)], found: &Discovery) -> Result<()> {
    for &(path, format) in wanted {
        if let Some(path) = path {
            format.refuse_misnamed(path)?;
            found.refuse_output(path, &resolved(path), false)?;
        }
    }
    Ok(())
}

/// Returns the warning that the search of a folder left out `count` files, starting with `first`.
pub fn left_out_warning(first: &Path, count: u64) -> String {
    let mut files = printable(&first.to_string_lossy());
    if count > 1 {
        files += &format!(" (and {} more like it)", HumanCount(count - 1));
    }
    format!(
        "left out {files}: a folder gives its .ndjson, .jsonl, .json and part-*.txt files, plain or \
         with gzip or zstd; name any other file directly"
    )
}

/// Returns the warning that the output folder has files which this run did not write.
fn leftovers_warning(paths: &[PathBuf]) -> String {
    const MAX_NAMED: usize = 10;
    let names = Vec::from_iter(paths.iter().map(|path| path.to_string_lossy()));
    let list = list_first_few(&names, MAX_NAMED, HumanCount);
    format!(
        "whoever reads the output folder will also get what this run did not write: {}",
        printable(&list)
    )
}
