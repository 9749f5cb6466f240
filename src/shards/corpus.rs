//! Writes a generated corpus into a folder, as *parts* that each hold a range of its boards.
//!
//! Each part is a job of the scheduler, so the files are written in parallel. Unlike the shards of
//! a run, the parts are committed together, once all of them are finished.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use candymill_base::error::{Error, Result};
use twox_hash::XxHash3_128;

use super::plan::{parse_part_path, part_path};
use crate::Corpus;
use crate::io::output::origin::read_origin;
use crate::io::output::{self, Output, StagedFile, Staging};
use crate::io::{
    Codec, PathError, display_name, fold_case_on_windows, resolved, uncompressed_name,
};
use crate::pipeline::generate::{Collector, CorpusBatch, CorpusSource, Generate};
use crate::pipeline::scheduler::{Jobs, run_many, thread_count};
use crate::pipeline::{Sink, Totals};
use crate::stats::Stats;

/// The start of each part's name.
const STEM: &str = "boards";

/// The files into which a corpus is divided.
pub struct CorpusParts {
    folder: PathBuf,
    /// The path that the corpus would have as one file, from which the parts' names are made.
    whole: PathBuf,
    /// The real path of `whole`, without its extensions.
    real_stem: PathBuf,
    parts: u32,
    boards: u64,
    /// A hash of all that determines the files. It is stored with each, as a shard's origin is.
    origin: String,
}

impl CorpusParts {
    /// Plans the parts, and makes the folder. `extension` is that of each part. Fails if a part
    /// would be `side_file`, or if the folder holds parts of another corpus.
    pub fn new(
        corpus: &Corpus,
        folder: &Path,
        extension: &str,
        parts: u32,
        side_file: Option<&Path>,
    ) -> Result<Self> {
        let settings = format!("{:?}", (Corpus { threads: 0, ..corpus.clone() }, extension, parts));
        let plan = Self {
            folder: folder.into(),
            whole: folder.join(format!("{STEM}.{extension}")),
            real_stem: fold_case_on_windows(&resolved(folder).join(STEM)),
            parts,
            boards: corpus.count,
            origin: format!("corpus-{:032x}", XxHash3_128::oneshot(settings.as_bytes())),
        };
        if let Some(path) = side_file.filter(|path| plan.is_named_like_a_part(&resolved(path))) {
            let output = display_name(path);
            return Err(PathError::NamedLikePart { output }.into());
        }
        plan.refuse_other_corpus()?;
        fs::create_dir_all(folder).map_err(Error::storing(display_name(folder)))?;
        Ok(plan)
    }

    pub fn codec(&self) -> Codec {
        Codec::from_extension(&self.whole)
    }

    fn path(&self, part: usize) -> PathBuf {
        part_path(&self.whole, part as u32, self.parts)
    }

    /// Returns the numbers of a part's boards. If there are too few, the last parts are empty.
    fn numbers(&self, part: usize) -> Range<u64> {
        let parts = u64::from(self.parts);
        let start = |part: u64| part * (self.boards / parts) + part.min(self.boards % parts);
        start(part as u64)..start(part as u64 + 1)
    }

    /// Whether a real path is that of a part in this folder, in any format and any number of parts.
    fn is_named_like_a_part(&self, path: &Path) -> bool {
        let stem = |path: &Path| uncompressed_name(path).with_extension("");
        parse_part_path(&fold_case_on_windows(path))
            .is_some_and(|(whole, _)| stem(&whole) == self.real_stem)
    }

    /// Fails if the folder has parts that another command wrote. They would be lost, or else be
    /// read as if they belonged to this corpus.
    fn refuse_other_corpus(&self) -> Result<()> {
        let is_foreign = |path: &PathBuf| {
            self.is_named_like_a_part(path)
                && read_origin(path).is_none_or(|origin| origin != self.origin.as_bytes())
        };
        let entries = fs::read_dir(resolved(&self.folder)).into_iter().flatten().flatten();
        let Some(other) = entries.map(|entry| entry.path()).filter(is_foreign).min() else {
            return Ok(());
        };
        let part = self.folder.join(other.file_name().unwrap_or_default());
        Err(PathError::OtherCorpus { part: display_name(part) }.into())
    }

    /// Writes and commits all the parts, and adds their counts to `totals`. `sink` receives only
    /// the progress. Fails, and commits nothing, with the error of the first part that fails.
    pub fn write(&self, work: &Generate, sink: &mut dyn Sink, totals: &mut Totals) -> Result<()> {
        let gathered = Mutex::new(Gathered { sink, totals, files: Vec::new(), failure: None });
        let jobs = PartJobs { plan: self, work, staging: Staging::new(), gathered: &gathered };
        run_many(jobs, work, thread_count(work.corpus.threads), || ())?;
        let Gathered { files, failure, .. } = &mut *lock(&gathered);
        if let Some((_, error)) = failure.take() {
            return Err(error);
        }
        output::sync_together(files.iter().map(StagedFile::folder))?;
        // Another command may have written to the folder meanwhile.
        self.refuse_other_corpus()?;
        output::commit_all(files)
    }

    /// Returns the statistics of the written parts, which locate the deepest board in its part.
    pub fn stats(&self, totals: &Totals) -> Stats {
        let mut stats = totals.tally.to_stats(&[String::new()]);
        if let Some(deepest) = &mut stats.deepest {
            let is_past = |&part: &usize| self.numbers(part).end < deepest.line;
            let part = (0..self.parts as usize).take_while(is_past).count();
            deepest.file = display_name(self.path(part));
            deepest.line -= self.numbers(part).start;
            deepest.record = deepest.line;
        }
        stats
    }
}

/// What the parts have produced so far.
struct Gathered<'a> {
    sink: &'a mut dyn Sink,
    totals: &'a mut Totals,
    files: Vec<StagedFile>,
    /// The earliest part that has failed, with its error.
    failure: Option<(usize, Error)>,
}

impl Gathered<'_> {
    fn has_failed_before(&self, part: usize) -> bool {
        self.failure.as_ref().is_some_and(|(failed, _)| *failed < part)
    }

    fn fail(&mut self, part: usize, error: Error) {
        if !self.has_failed_before(part) {
            self.failure = Some((part, error));
        }
    }
}

fn lock<'a, 'b>(gathered: &'a Mutex<Gathered<'b>>) -> MutexGuard<'a, Gathered<'b>> {
    gathered.lock().unwrap_or_else(PoisonError::into_inner)
}

struct PartJobs<'a, 'b> {
    plan: &'a CorpusParts,
    work: &'a Generate,
    staging: Arc<Staging>,
    gathered: &'a Mutex<Gathered<'b>>,
}

impl<'a, 'b> Jobs for PartJobs<'a, 'b> {
    type Batch = CorpusBatch;
    type Collector = Collector<PartSink<'a, 'b>>;

    fn count(&self) -> usize {
        self.plan.parts as usize
    }

    fn open(&self, part: usize) -> Option<(CorpusSource, Self::Collector)> {
        let Self { plan, work, staging, gathered } = self;
        if lock(gathered).has_failed_before(part) {
            return None;
        }
        let output = Output::for_shard(&plan.path(part), plan.origin.as_bytes(), staging);
        let collector = output
            .and_then(|output| work.collector(PartSink { part, output, boards: 0, gathered }));
        let collector = collector.map_err(|error| lock(gathered).fail(part, error)).ok()?;
        Some((work.source(plan.numbers(part)), collector))
    }

    fn close(&self, part: usize, collector: Self::Collector, result: Result<()>) {
        let finished = result.and_then(|()| collector.finish());
        let closed = finished.and_then(|(sink, totals)| Ok((sink.output.close()?, totals)));
        let mut gathered = lock(self.gathered);
        match closed {
            Ok((file, mut totals)) => {
                gathered.files.extend(file);
                gathered.totals.tally.merge_from(&mut totals.tally);
                gathered.totals.text_bytes += totals.text_bytes;
            }
            Err(error) => gathered.fail(part, error),
        }
    }
}

struct PartSink<'a, 'b> {
    part: usize,
    output: Output,
    /// The number of this part's boards that have been added to the totals.
    boards: u64,
    gathered: &'a Mutex<Gathered<'b>>,
}

impl Sink for PartSink<'_, '_> {
    fn results(&mut self, bytes: &[u8]) -> Result<()> {
        if lock(self.gathered).has_failed_before(self.part) {
            // This only stops the job. The error that the user sees is the earlier one.
            return Err(Error::Internal("the part was given up".into()));
        }
        self.output.write_compressed(bytes)
    }

    fn progress(&mut self, _: u64, boards: u64) {
        let Gathered { sink, totals, .. } = &mut *lock(self.gathered);
        totals.records += boards - std::mem::replace(&mut self.boards, boards);
        sink.progress(totals.records, totals.records);
    }
}
