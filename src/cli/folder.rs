//! Runs a task into a folder of shards.

use std::mem::take;
use std::path::{Path, PathBuf};

use super::console::{self, Unit};
use super::exclude_advice::ExcludeAdvice;
use super::flags::{Dataset, Stream};
use super::paths;
use super::report::Report;
use super::stop::Stop;
use super::warnings;
use crate::io::{OutputFormat, PathError, output};
use crate::pipeline::{Options, Task, Totals};
use crate::shards::Ending;
use crate::shards::Folder;
use crate::shards::run_shards;
use crate::shards::{Journal, Plan, Shard, leftovers, refuse_clashes};
use crate::stats::Stats;
use candymill_base::error::{Error, Result};

/// The statistics and the rejects appear only if `accept` agrees.
pub fn run<T: Task>(
    flags: &Dataset,
    task: T,
    options: &Options,
    stats_path: Option<&Path>,
    totals: &mut Totals,
    accept: impl FnOnce(&Stats, &Totals) -> Result<()>,
) -> Result<Stats, Stop> {
    let Stream { inputs, results, rejects, workers, .. } = &flags.stream;
    let side_files = rejects.as_deref().into_iter().chain(stats_path).map(PathBuf::from).collect();
    let mut found = flags.stream.discover()?;
    let limit = options.max_record_bytes;
    let plan = Plan::new(take(&mut found.inputs), &results.output, side_files, flags.parts, limit)?;
    let side_files = [rejects.as_deref(), stats_path];
    refuse_clashes(&plan, &found)?;
    paths::refuse_names(&side_files.map(|path| (path, OutputFormat::Ndjson)), &found)?;
    // Notes hold the text of bad records only if that was asked for.
    let settings = format!("{} {} {}", task.settings(), options.settings(), rejects.is_some());
    let journal = Journal::open(&plan, settings, flags.resume)?;
    plan.make_folders()?;
    let folder = Folder { plan, journal, keeps_going: flags.keep_going };

    let [rejects, stats] = output::open(side_files, &[], folder.journal.staging())?;
    let total_bytes = folder.to_do().map(Shard::size).sum();
    let bar = console::progress(Unit::Bytes, Some(total_bytes), workers.quiet);
    let mut report = Report::new([None, rejects, stats], Unit::Bytes, bar);
    report.suggests_settling = T::CAN_SETTLE_FIRST && !options.settle_first;
    report.exclude_advice = ExcludeAdvice(inputs.clone());
    let ending = run_shards(task, &folder, options, &mut report, totals)
        .map_err(|error| report.explain(error))?;
    // Files that are named one by one may well be only some of a folder's inputs.
    if found.has_folders() {
        let failed = match &ending {
            Ending::Whole { .. } => &[][..],
            Ending::Partial { failed, .. } => failed,
        };
        let leftovers = leftovers(&folder.plan, failed, folder.journal.staging());
        if !leftovers.is_empty() {
            report.say_warning(&warnings::about_leftovers(&leftovers));
        }
    }
    match ending {
        Ending::Partial { failed, first } => {
            report.say_unwritten("not every shard is finished");
            Err(Stop::Shards {
                failed: failed.len() as u64,
                all: folder.plan.shards.len() as u64,
                first,
            })
        }
        Ending::Whole { stats, withheld } => {
            accept(&stats, totals)?;
            if let Some(output) = withheld {
                // To succeed would pass the old results off as this run's.
                return Err(Error::from(PathError::WouldEmpty { output }).into());
            }
            report.commit(stats.boards, |out| stats.write(out))?;
            Ok(*stats)
        }
    }
}
