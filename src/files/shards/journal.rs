//! Where a run keeps what it learns of each shard, so that memory does not grow with their number.
//!
//! Each run writes a [log](super::log) of its own, with a *note* on what each shard held. Without
//! resuming, that goes with the run. With it, the log stays in a hidden folder among the outputs, and
//! gains a *receipt* once a shard is in place, which says when its note may stand in for the work.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_128;

use super::claim::Claim;
use super::log::{Cache, Chain, Log, Place};
use super::plan::Plan;
use super::shard::Shard;
use crate::error::{Error, Result};
use crate::files::output::Staging;
use crate::files::stamp::Stamp;

const HIDDEN_FOLDER: &str = ".candymill";

/// The kinds of entry.
const DATA: u8 = 0;
const RECEIPT: u8 = 1;

pub struct Journal {
    /// For messages.
    pub name: String,
    /// For each shard, what an earlier run has left of it, if that still holds.
    pub earlier: Vec<Option<Earlier>>,
    folder: PathBuf,
    /// When resuming: all that the outputs depend on, besides their inputs.
    settings: Option<String>,
    /// The earlier logs that are of use.
    chains: Vec<Chain>,
    log: Log,
    /// Last, so that it outlasts the log's temporary files.
    claim: Claim,
}

/// Whose log an entry is in.
#[derive(Clone, Copy)]
pub enum Author {
    ThisRun,
    Earlier(usize),
}

#[derive(Clone)]
pub struct Earlier {
    pub author: Author,
    pub note: Place,
    pub has_good_record: bool,
}

/// What must still hold for a note to stand in for the work.
#[derive(Serialize, Deserialize)]
struct Receipt {
    work: u128,
    /// Within the folder.
    output: String,
    stamp: Stamp,
    note: Place,
    has_good_record: bool,
}

impl Journal {
    /// Claims the outputs. A run that `resumes` finds the shards that were made with the same `settings`.
    pub fn open(plan: &Plan, settings: String, resumes: bool) -> Result<Self> {
        let claim = Claim::take(plan, &settings, resumes)?;
        let home = if resumes { plan.folder.join(HIDDEN_FOLDER) } else { plan.folder.clone() };
        let name = home.display().to_string();
        fs::create_dir_all(&home).map_err(Error::storing(&name))?;
        let mut journal = Self {
            name,
            earlier: vec![None; plan.shards.len()],
            folder: plan.folder.clone(),
            settings: resumes.then_some(settings),
            chains: Vec::new(),
            log: Log::new(Chain::new(&home, &claim.staging.run, resumes)),
            claim,
        };
        journal.find_earlier(plan);
        Ok(journal)
    }

    pub fn staging(&self) -> &Arc<Staging> {
        &self.claim.staging
    }

    fn find_earlier(&mut self, plan: &Plan) {
        let Some(settings) = &self.settings else { return };
        let by_work: HashMap<u128, usize> =
            plan.shards.iter().map(|shard| work_of(shard, settings)).zip(0..).collect();
        for run in ended_runs(&self.folder).keys() {
            let author = Author::Earlier(self.chains.len());
            let mut is_of_use = false;
            let chain = scan(&self.folder, run, |receipt| {
                if let Some(&index) = by_work.get(&receipt.work)
                    && Stamp::at(&plan.path_of(&plan.shards[index])) == Some(receipt.stamp)
                {
                    let Receipt { note, has_good_record, .. } = receipt;
                    self.earlier[index] = Some(Earlier { author, note, has_good_record });
                    is_of_use = true;
                }
            });
            if is_of_use {
                self.chains.push(chain);
            }
        }
    }

    pub fn write(&self, bytes: &[u8]) -> io::Result<Place> {
        self.log.append(DATA, bytes)
    }

    pub fn read(&self, author: Author, place: &Place, cache: &mut Cache) -> io::Result<Vec<u8>> {
        match author {
            Author::ThisRun => self.log.read(place, cache),
            Author::Earlier(index) => self.chains[index].read(place, cache),
        }
    }

    /// Lets later runs skip a shard, once its output is in place.
    pub fn sign_off(&self, shard: &Shard, note: Place, has_good_record: bool) -> Result<()> {
        let Some(settings) = &self.settings else { return Ok(()) };
        let output = shard.output();
        let Some(stamp) = Stamp::at(&self.folder.join(&output)) else { return Ok(()) };
        let output = output.to_string_lossy().into();
        let receipt =
            Receipt { work: work_of(shard, settings), output, stamp, note, has_good_record };
        let bytes = serde_json::to_vec(&receipt).map_err(io::Error::from);
        bytes
            .and_then(|bytes| self.log.append(RECEIPT, &bytes))
            .map_err(Error::storing(&self.name))?;
        Ok(())
    }

    /// To be called often. Fails if any write has.
    pub fn tend(&self) -> Result<()> {
        self.log.tend().map_err(Error::storing(&self.name))
    }

    /// Stores the log, and removes the earlier ones that no longer tell of any output.
    pub fn close(&self) -> Result<()> {
        if self.settings.is_none() {
            return Ok(());
        }
        self.log.flush().map_err(Error::storing(&self.name))?;
        for (run, segments) in ended_runs(&self.folder) {
            let mut is_of_use = self.chains.iter().any(|chain| chain.run == run);
            if !is_of_use {
                // It may be of a run on other inputs, or with other settings.
                scan(&self.folder, &run, |receipt| {
                    is_of_use = is_of_use
                        || Stamp::at(&self.folder.join(receipt.output)) == Some(receipt.stamp);
                });
            }
            if !is_of_use {
                for segment in segments {
                    fs::remove_file(segment).ok();
                }
            }
        }
        Ok(())
    }
}

/// A hash of all that a shard's output depends on.
fn work_of(shard: &Shard, settings: &str) -> u128 {
    let version = env!("CARGO_PKG_VERSION");
    let work = (version, settings, &shard.name, shard.part, shard.stamp(), shard.output());
    XxHash3_128::oneshot(format!("{work:?}").as_bytes())
}

/// The segments of each kept log that nobody is writing.
fn ended_runs(folder: &Path) -> BTreeMap<String, Vec<PathBuf>> {
    let mut runs: BTreeMap<String, Vec<PathBuf>> = BTreeMap::new();
    for entry in fs::read_dir(folder.join(HIDDEN_FOLDER)).into_iter().flatten().flatten() {
        if let Some(run) = entry.file_name().to_str().and_then(Chain::run_of) {
            runs.entry(run.into()).or_default().push(entry.path());
        }
    }
    runs.retain(|run, _| !Claim::exists(folder, run));
    runs
}

fn scan(folder: &Path, run: &str, mut visit: impl FnMut(Receipt)) -> Chain {
    Chain::scan(&folder.join(HIDDEN_FOLDER), run, |kind, bytes| {
        if kind == RECEIPT
            && let Ok(receipt) = serde_json::from_slice(bytes)
        {
            visit(receipt);
        }
    })
}
