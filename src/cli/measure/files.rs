//! Times `run` from file to file, beside a copy. Neither waits for the disk.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use super::report::FilesRate;
use super::stages::time_run;
use super::workload::Workload;
use crate::io::input::{CHUNK_BYTES, Input};
use crate::io::output::Staging;
use crate::pipeline::{Options, Sink};
use candymill_base::error::{Error, Result};

/// The two take turns, and the quickest of each counts: noise only adds time.
const TURNS: usize = 3;

/// Of the input. Each board adds some 30 bytes to the output.
const MOST_BYTES: usize = 64 << 20;
const MOST_BOARDS: usize = 1 << 20;

/// Takes about `passes` copies of a workload, in temporary files in `folder`.
pub fn rate(workload: &Workload, threads: usize, passes: f64, folder: &Path) -> Result<FilesRate> {
    let name = folder.display().to_string();
    let most_passes = (MOST_BYTES / workload.bytes()).min(MOST_BOARDS / workload.boards());
    let passes = (passes as usize).min(most_passes).max(1);
    let (file, input) = Staging::new().create(folder, true).map_err(Error::writing(&name))?;
    write_copies(workload, passes, file).map_err(Error::writing(&name))?;

    let options = Options { threads, ..workload.options.clone() };
    let new_output = || tempfile::tempfile_in(folder).map_err(Error::writing(&name));
    let mut run = Duration::MAX;
    let mut copy = Duration::MAX;
    for _ in 0..TURNS {
        let sink = FileSink { file: new_output()?, name: name.clone() };
        run = run.min(time_run(Input::at(&input.0)?, sink, &options)?);
        copy = copy.min(time_copy(&input.0, new_output()?).map_err(Error::writing(&name))?);
    }
    let megabytes = (passes * workload.bytes()) as f64 / 1e6;
    Ok(FilesRate {
        workload: workload.name.clone(),
        threads,
        boards_per_second: (passes * workload.boards()) as f64 / run.as_secs_f64(),
        megabytes_per_second: megabytes / run.as_secs_f64(),
        copy_megabytes_per_second: megabytes / copy.as_secs_f64(),
    })
}

fn write_copies(workload: &Workload, copies: usize, file: File) -> io::Result<()> {
    let mut file = io::BufWriter::new(file);
    for _ in 0..copies {
        file.write_all(&workload.padded[..workload.bytes()])?;
    }
    file.flush()
}

/// Reads and writes as `dd` does. `io::copy` might only have the file system share the blocks.
fn time_copy(input: &Path, mut output: File) -> io::Result<Duration> {
    let started = Instant::now();
    let mut input = File::open(input)?;
    let mut block = vec![0; CHUNK_BYTES];
    loop {
        match input.read(&mut block)? {
            0 => return Ok(started.elapsed()),
            read => output.write_all(&block[..read])?,
        }
    }
}

struct FileSink {
    file: File,
    name: String,
}

impl Sink for FileSink {
    fn results(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).map_err(Error::writing(&self.name))
    }
}
