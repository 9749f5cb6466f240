//! Where a run keeps what it learns of each shard, so that memory does not grow with their number.
//!
//! A worker writes a *note* on what its shard held, and that waits in a [spool](super::spool) for
//! its turn. A run that resumes also keeps each note in a hidden folder among the outputs, behind a
//! *receipt* that says when the note may stand in for the work. Where a shard cannot record its
//! [origin] itself, every run leaves a receipt for that.
//!
//! A note can hold the text of rejected records. So each shard's has a private file of its own,
//! which goes as soon as the shard is replaced.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_128;

use super::claim::Claim;
use super::clashes::{refuse_other_forms, refuse_other_origin};
use super::plan::Plan;
use super::shard::Shard;
use super::spool::{Place, Spool};
use crate::io::output::{Staging, origin, permissions};
use crate::io::platform;
use crate::io::stamp::FileVersion;
use candymill_base::error::{Error, Result};

const HIDDEN_FOLDER: &str = ".candymill";

pub struct Journal {
    /// For messages.
    pub name: String,
    /// For each shard, what an earlier run has left of it, if that still holds.
    pub earlier: Vec<Option<Resumable>>,
    pub spool: Spool,
    folder: PathBuf,
    /// When resuming: all that the outputs depend on, besides their inputs.
    settings: Option<String>,
    /// Last, so that it outlasts the spool's temporary files.
    claim: Claim,
}

/// What a later run must know in order to skip a shard.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Resumable {
    /// See [`Journal::work_of`].
    pub work: u128,
    pub has_good_record: bool,
}

/// The first line of a shard's file in the hidden folder.
#[derive(Serialize, Deserialize)]
struct Receipt {
    /// The shard's path within the output folder.
    output: String,
    stamp: FileVersion,
    origin: Vec<u8>,
    /// There if a note follows, with a checksum of that note.
    resumable: Option<(Resumable, u128)>,
}

impl Journal {
    /// Claims the outputs. A run that `resumes` finds the shards that were made with the same `settings`.
    ///
    /// Fails if another run is at work on them, or if to write them would replace or double results
    /// that the folder holds. Those are looked at only under the claim, when no run can add to them.
    pub fn open(plan: &Plan, settings: String, resumes: bool) -> Result<Self> {
        let name = plan.folder.display().to_string();
        fs::create_dir_all(&plan.folder).map_err(Error::storing(&name))?;
        let claim = Claim::take(plan, &settings, resumes)?;
        let mut journal = Self {
            name,
            earlier: vec![None; plan.shards.len()],
            spool: Spool::new(&plan.folder, &claim.staging),
            folder: plan.folder.clone(),
            settings: resumes.then_some(settings),
            claim,
        };
        refuse_other_forms(plan)?;
        let mut receipts = journal.read_receipts();
        for (index, shard) in plan.shards.iter().enumerate() {
            let receipt = receipts.remove(&journal.note_path(shard));
            let noted_origin = || Some(receipt.as_ref()?.origin.clone());
            if let Some(origin) = origin::read(&plan.path_of(shard)).or_else(noted_origin) {
                refuse_other_origin(plan, shard, &origin)?;
            }
            let resumable = receipt.and_then(|receipt| receipt.resumable);
            journal.earlier[index] = resumable
                .filter(|&(resumable, sum)| journal.still_holds(shard, resumable, sum))
                .map(|(resumable, _)| resumable);
        }
        Ok(journal)
    }

    pub fn staging(&self) -> &Arc<Staging> {
        &self.claim.staging
    }

    /// Returns the receipts of the shards that are still there, by the paths of their files. Removes
    /// the notes on shards that have gone or changed.
    fn read_receipts(&self) -> HashMap<PathBuf, Receipt> {
        let mut receipts = HashMap::new();
        for entry in fs::read_dir(self.folder.join(HIDDEN_FOLDER)).into_iter().flatten().flatten() {
            let path = entry.path();
            let Ok((mut receipt, _)) = open_note(&path) else {
                // Version 0.2.0 left its notes in logs that anyone could read.
                if path.extension().is_some_and(|ending| ending == "log") {
                    fs::remove_file(path).ok();
                }
                continue;
            };
            let stamp = FileVersion::at(&self.folder.join(&receipt.output));
            let is_outdated = stamp != Some(receipt.stamp) && receipt.resumable.take().is_some();
            if stamp.is_none() || is_outdated {
                fs::remove_file(&path).ok();
            }
            if stamp.is_some() {
                receipts.insert(path, receipt);
            }
        }
        receipts
    }

    /// Whether a kept note is whole, and is on the very work that this run would do.
    fn still_holds(&self, shard: &Shard, resumable: Resumable, sum: u128) -> bool {
        self.work_of(shard) == Some(resumable.work)
            && self.kept_note(shard).and_then(checksum).is_ok_and(|found| found == sum)
    }

    /// Returns a hash of all that a shard's output depends on, its input's present state included.
    /// `None` if this run does not resume, or if the input is no longer as the run found it.
    pub fn work_of(&self, shard: &Shard) -> Option<u128> {
        let release = env!("CARGO_PKG_VERSION");
        let Shard { name, origin, part, file } = shard;
        let range = file.part.as_ref().map(|part| &part.range);
        let work = (release, self.settings.as_ref()?, name, origin, part, range, file.version()?);
        Some(XxHash3_128::oneshot(format!("{work:?}").as_bytes()))
    }

    /// Reads the note that an earlier run has left on a shard.
    pub fn kept_note(&self, shard: &Shard) -> io::Result<impl BufRead + use<>> {
        Ok(open_note(&self.note_path(shard))?.1)
    }

    /// Takes a shard whose output is in place, and drops any note on the one that it has replaced.
    ///
    /// `note` is given, by its places in the spool, if later runs may skip the shard. `has_origin`
    /// says whether the output could record its origin itself.
    pub fn sign_off(
        &self,
        shard: &Shard,
        note: Option<(Resumable, &[Place])>,
        has_origin: bool,
    ) -> Result<()> {
        let path = self.note_path(shard);
        fs::remove_file(&path).ok();
        if note.is_none() && has_origin {
            return Ok(());
        }
        match self.write_note(&path, shard, note) {
            // Another run is doing the very same work.
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
            written => written.map_err(Error::storing(path.display())),
        }
    }

    fn write_note(
        &self,
        path: &Path,
        shard: &Shard,
        note: Option<(Resumable, &[Place])>,
    ) -> io::Result<()> {
        let output = shard.output();
        let Some(stamp) = FileVersion::at(&self.folder.join(&output)) else { return Ok(()) };
        let places = note.map_or(&[][..], |(_, places)| places);
        let sum = checksum(self.spool.reader(places))?;
        let receipt = Receipt {
            output: output.to_string_lossy().into(),
            stamp,
            origin: shard.origin.to_vec(),
            resumable: note.map(|(resumable, _)| (resumable, sum)),
        };
        fs::create_dir_all(self.folder.join(HIDDEN_FOLDER))?;
        let mut file = BufWriter::new(permissions::create(path, true)?);
        serde_json::to_writer(&mut file, &receipt)?;
        file.write_all(b"\n")?;
        io::copy(&mut self.spool.reader(places), &mut file)?;
        platform::close(file.into_inner()?)
    }

    fn note_path(&self, shard: &Shard) -> PathBuf {
        let hash = XxHash3_128::oneshot(shard.output().as_os_str().as_encoded_bytes());
        self.folder.join(HIDDEN_FOLDER).join(format!("{hash:032x}.note"))
    }
}

/// Reads a file's receipt, and returns that with a reader of the note after it.
fn open_note(path: &Path) -> io::Result<(Receipt, BufReader<File>)> {
    let mut file = BufReader::new(File::open(path)?);
    let mut line = Vec::new();
    file.read_until(b'\n', &mut line)?;
    Ok((serde_json::from_slice(&line)?, file))
}

fn checksum(mut note: impl BufRead) -> io::Result<u128> {
    let mut hasher = XxHash3_128::new();
    while let bytes @ [_, ..] = note.fill_buf()? {
        hasher.write(bytes);
        let len = bytes.len();
        note.consume(len);
    }
    Ok(hasher.finish_128())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::io::input::Input;

    #[test]
    fn a_receipt_stands_in_for_an_origin_that_the_shard_cannot_record() {
        let top = tempfile::tempdir().unwrap();
        let out = top.path().join("out");
        let [monday, tuesday] = ["monday", "tuesday"].map(|day| {
            let input = top.path().join(day).join("a.json");
            fs::create_dir(input.parent().unwrap()).unwrap();
            fs::write(&input, "").unwrap();
            Plan::new(vec![Input::at(&input).unwrap()], &out, Vec::new(), None, 0).unwrap()
        });
        let open = |plan| Journal::open(plan, String::new(), false);
        let journal = open(&monday).unwrap();
        fs::write(out.join("a.json"), "results").unwrap();
        journal.sign_off(&monday.shards[0], None, false).unwrap();
        drop(journal);

        assert!(open(&monday).is_ok());
        assert!(open(&tuesday).is_err_and(|error| error.to_string().contains("monday")));
        fs::remove_file(out.join("a.json")).unwrap();
        assert!(open(&tuesday).is_ok());
    }
}
