//! Opens the inputs and outputs that the flags name, and runs a task (a command's work on each
//! record) over them.
//!
//! A run finds its inputs and checks its outputs before it starts work, so that a wrong path fails
//! at once. Each output file is *staged* under a temporary name, and *committed* by a rename.
//! Outputs other than the results are *side files*: the rejects file, which lists the bad
//! (unusable) records, and the statistics or the HTML page.
//!
//! With `-o FOLDER/`, each input gets an output file of its own, called a *shard*, or several with
//! `--parts`. A shard is committed as soon as it is finished, and a journal in the folder records
//! it so that `--resume` can skip it. [`crate::shards`] has the details.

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
use crate::io::{
    Codec, Discovery, Exclusion, Input, OutputFormat, PathError, display_name, has_parquet_name,
    resolved,
};
use crate::pipeline::{self, DynTask, Options, Resumed, Totals};
use crate::render::list_first_few;
use crate::shards::{Ending, Folder, Journal, Plan, Shard, leftovers, refuse_clashes, run_shards};
use crate::stats::Stats;

/// The flags of every command that streams records, whether boards or levels.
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

    /// Let added fields replace the input's own, and drop an earlier run's result fields that this
    /// run does not write, such as `trace`
    #[arg(long)]
    replace_fields: bool,

    /// Go on past bad records, and count them
    #[arg(long)]
    skip_bad: bool,

    /// Go on past bad records, and write each to FILE with its location and cause
    #[arg(long, value_name = "FILE")]
    rejects: Option<PathBuf>,

    #[command(flatten)]
    limit: RecordLimitFlags,

    #[command(flatten)]
    pub workers: WorkerFlags,

    /// For the Spark job only: where in the job's input this process's standard input lies
    #[arg(long = "spark-piece", value_name = "SPARK_PIECE", hide = true)]
    #[arg(value_parser = |json: &str| serde_json::from_str::<SparkSplit>(json))]
    pub spark_split: Option<SparkSplit>,
}

impl StreamFlags {
    pub fn options(&self) -> Options {
        Options {
            prefix: self.prefix.clone().unwrap_or_default(),
            replace_fields: self.replace_fields,
            is_split: self.spark_split.as_ref().is_some_and(|split| split.is_split),
            skip_bad: self.skip_bad || self.rejects.is_some(),
            max_record_bytes: self.limit.max_record_bytes,
            threads: self.workers.threads,
            naming: flag_name,
            ..Options::default()
        }
    }

    /// Finds the inputs. Under Spark the one input is standard input, which carries a
    /// [`SparkSplit`] of a file, and so takes that file's name.
    pub fn discover(&self) -> Result<Discovery> {
        let mut found = discover_inputs(&self.inputs, &self.exclusions.exclude)?;
        if let (Some(split), [input]) = (&self.spark_split, &mut found.inputs[..]) {
            input.name = split.file.clone();
            input.is_part = split.mid_file;
        }
        Ok(found)
    }

    /// Opens the outputs, starts a progress bar that counts to `total`, and returns the reporter
    /// that owns them. `format` is that of the results, and `report_file` is the path and format of
    /// the statistics or the HTML page.
    pub fn open_reporter(
        &self,
        found: &Discovery,
        format: OutputFormat,
        report_file: (Option<&Path>, OutputFormat),
        unit: ProgressUnit,
        total: Option<u64>,
    ) -> Result<Reporter> {
        let results = (Some(&*self.results.output), format);
        let rejects = (self.rejects.as_deref(), OutputFormat::Ndjson);
        let outputs = open_outputs([results, rejects, report_file], found)?;
        let hidden = self.workers.quiet || self.results.is_terminal();
        let mut reporter = Reporter::new(outputs, unit, console::progress_bar(unit, total, hidden));
        reporter.named_inputs = found.named.clone();
        reporter.is_for_spark = self.spark_split.is_some();
        Ok(reporter)
    }

    pub fn eprint_skipped(&self, rejected: u64) {
        if rejected == 0 {
            return;
        }
        let mut line = format!("  skipped  {}", counted(rejected, "bad record"));
        if let Some(path) = &self.rejects {
            line += &format!(", kept in {}", printable(&display_name(path)));
        }
        console::eprint_line(&line);
    }
}

/// The flags of every command that streams boards. Only these commands can write to a folder.
#[derive(Args)]
#[command(mut_arg("output", |output| output.value_name("FILE|FOLDER/").help(
    "Write to FILE, or each input to a file of its own in FOLDER/. Each file appears whole or not \
     at all; .gz and .zst compress, and `run` keeps Parquet as .parquet [default: standard output]"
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
    pub fn options(&self) -> Result<Options> {
        let base = Options { source_field: self.source_field.clone(), ..self.stream.options() };
        self.boards.options(self.flat.cols, base)
    }

    /// Runs a task from the inputs to the outputs, and returns its statistics.
    ///
    /// `accept` sees the statistics when all records are done. The output files are committed only
    /// if it returns `Ok`.
    pub fn run(
        &self,
        task: DynTask,
        options: &Options,
        stats_path: Option<&Path>,
        totals: &mut Totals,
        accept: &dyn Fn(&Stats, &Totals) -> Result<()>,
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
        // Parquet is written only from Parquet, since the types of JSON's fields would be a guess.
        let mut format = OutputFormat::Ndjson;
        if task.can_write_parquet
            && has_parquet_name(&self.stream.results.output)
            && found.inputs.iter().all(Input::is_parquet)
        {
            options.refuse_for_parquet()?;
            format = OutputFormat::NdjsonOrParquet;
        }
        let mut reporter = self.stream.open_reporter(
            &found,
            format,
            stats_file,
            ProgressUnit::Bytes,
            total_bytes,
        )?;
        reporter.mentions_settle_first = task.can_settle_first && !options.settle_first;
        let (reporter, ran) = pipeline::run(task, found.inputs, options, reporter, totals);
        let stats = ran.map_err(|error| reporter.explain_failure(error))?;
        accept(&stats, totals)?;
        reporter.commit(stats.boards, |out| stats.write(out))?;
        Ok(stats)
    }

    /// Runs a task as [`Self::run`] does, but into a folder of shards. `accept` can hold back only
    /// the side files, since the shards have been committed by then.
    fn run_to_folder(
        &self,
        task: DynTask,
        options: &Options,
        stats_path: Option<&Path>,
        totals: &mut Totals,
        accept: &dyn Fn(&Stats, &Totals) -> Result<()>,
    ) -> Result<Stats, Failure> {
        let StreamFlags { results, rejects, workers, .. } = &self.stream;
        let side_paths =
            rejects.as_deref().into_iter().chain(stats_path).map(PathBuf::from).collect();
        let mut found = self.stream.discover()?;
        let limit = options.max_record_bytes;
        // The plan says which input goes to which shard.
        let (found_inputs, keeps_parquet) = (take(&mut found.inputs), task.can_write_parquet);
        let plan =
            Plan::new(found_inputs, &results.output, side_paths, self.parts, limit, keeps_parquet)?;
        if keeps_parquet && plan.shards.iter().any(|shard| shard.codec() == Codec::Parquet) {
            options.refuse_for_parquet()?;
        }
        let side_files = [rejects.as_deref(), stats_path];
        refuse_clashes(&plan, &found)?;
        check_output_names(&side_files.map(|path| (path, OutputFormat::Ndjson)), &found)?;
        // A run can resume only from one with the same settings. They include `--rejects`, because
        // only then does the journal keep the text of bad records.
        let settings = format!("{} {} {}", task.settings, options.settings(), rejects.is_some());
        let journal = Journal::open(&plan, settings, self.resume)?;
        plan.make_folders()?;
        let folder = Folder { plan, journal, keeps_going: self.keep_going };

        // `&[]` skips the comparison with the inputs, which `refuse_clashes` has already made.
        let [rejects, stats] = output::open(side_files, &[], folder.journal.staging())?;
        let total_bytes = folder.unfinished_shards().map(Shard::size).sum();
        let bar = console::progress_bar(ProgressUnit::Bytes, Some(total_bytes), workers.quiet);
        let mut reporter = Reporter::new([None, rejects, stats], ProgressUnit::Bytes, bar);
        reporter.mentions_settle_first = task.can_settle_first && !options.settle_first;
        reporter.named_inputs = take(&mut found.named);
        let ending = run_shards(task, &folder, options, &mut reporter, totals)
            .map_err(|error| reporter.explain_failure(error))?;
        // Files in the output folder that this run did not write deserve a warning only if the
        // input is a folder too. Someone who names single files may be filling it in several runs.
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
                    // A shard came out empty, and was not allowed to replace a file with content.
                    // Reporting success would pass that file's old results off as this run's.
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

/// Expands files and folders into a list of inputs, and warns of files in a folder whose names are
/// not those of datasets. Fails as [`crate::io::discover`] does.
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
    // `check_output_names` comes second, because it advises excluding the output from the inputs.
    // That is the wrong advice for an output that is itself an input, which `output::open` refuses.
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
            let is_folder = false;
            found.refuse_output(path, &resolved(path), is_folder)?;
        }
    }
    Ok(())
}

/// Returns the warning that the search of a folder left out `count` files, starting with `first`.
pub fn left_out_warning(first: &Path, count: u64) -> String {
    let mut files = printable(&display_name(first));
    if count > 1 {
        files += &format!(" (and {} more like it)", HumanCount(count - 1));
    }
    format!(
        "left out {files}: a folder gives its .parquet files, or its .ndjson, .jsonl, .json and \
         part-*.txt files, plain or with gzip or zstd; name any other file directly"
    )
}

fn leftovers_warning(paths: &[PathBuf]) -> String {
    const MAX_NAMED: usize = 10;
    let names = Vec::from_iter(paths.iter().map(display_name));
    let list = list_first_few(&names, MAX_NAMED, HumanCount);
    format!(
        "whoever reads the output folder will also get what this run did not write: {}",
        printable(&list)
    )
}
