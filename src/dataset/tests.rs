use std::io::Cursor;

use super::*;
use crate::board::{Cpu, Engine};
use crate::error::{BadRecord, Result};
use crate::files::input::Input;
use crate::stats::Stats;
use crate::testing::{Random, any_grid};

/// Everything that a run says, in order.
#[derive(Debug, Default, PartialEq)]
struct Transcript {
    results: Vec<u8>,
    diagnostics: Vec<String>,
    largest_write: usize,
}

impl Sink for Transcript {
    fn results(&mut self, bytes: &[u8]) -> Result<()> {
        self.results.extend(bytes);
        self.largest_write = self.largest_write.max(bytes.len());
        Ok(())
    }

    fn skipped(&mut self, bad: &BadRecord, text: &[u8]) -> Result<()> {
        self.diagnostics.push(format!("{bad} in {}", text.escape_ascii()));
        Ok(())
    }

    fn warn(&mut self, file: &str, line: u64, warning: &Warning) {
        self.diagnostics.push(format!("{file}:{line}: {warning:?}"));
    }
}

fn transcribe(files: &[String], options: &Options) -> (Transcript, Result<Stats, String>) {
    // Some inputs claim to be regular files, so that they may share a chunk with the one before.
    let input = |(index, text): (usize, &String)| {
        let mut input = Input::stream(&format!("file{index}"), Cursor::new(text.clone()));
        input.size = (index % 3 != 0).then_some(0);
        input
    };
    let mut transcript = Transcript::default();
    let ran = run(
        stabilize::Stabilize::new(options).unwrap(),
        files.iter().enumerate().map(input).collect(),
        options,
        &mut transcript,
        &mut Totals::default(),
    );
    (transcript, ran.map(|stats| Stats { run: None, ..stats }).map_err(|error| error.to_string()))
}

fn messy_files() -> Vec<String> {
    let random = &mut Random::new(1, 0);
    let mut line = |id: usize| {
        let board = serde_json::to_string(&any_grid(&[1, 3, 9, 20], random).to_rows()).unwrap();
        match id % 50 {
            7 => String::new(),
            29 => format!(r#"{{"rounds":0,"board":{board}}}"#),
            43 => "[[1,2],[3]]".into(),
            _ => format!(r#"{{"id":{id},"board":{board}}}"#),
        }
    };
    [120, 0, 1, 60, 30].map(|lines| (0..lines).map(&mut line).collect::<Vec<_>>().join("\n")).into()
}

#[test]
fn everything_is_the_same_at_every_chunk_size_thread_count_and_level() {
    let files = messy_files();
    for skip_bad in [true, false] {
        let plain =
            Options { skip_bad, threads: 1, engine: Engine::Reference, ..Options::default() };
        let (expected, expected_stats) = transcribe(&files, &plain);
        assert_eq!(expected_stats.as_ref().map(|stats| stats.rejected).ok(), skip_bad.then_some(3));
        let mut engines = Cpu::available().into_iter().map(Engine::Tuned).cycle();
        for (chunk_bytes, threads) in
            (1..40).chain([100, 1000, 10_000, 1 << 20]).zip([1, 2, 7].into_iter().cycle())
        {
            let (got, stats) = transcribe(
                &files,
                &Options { chunk_bytes, threads, engine: engines.next().unwrap(), ..plain.clone() },
            );
            assert_eq!((&got.diagnostics, &stats), (&expected.diagnostics, &expected_stats));
            assert!(got.results == expected.results, "chunks of {chunk_bytes}");
        }
    }
}

#[test]
fn merged_parts_equal_the_whole() {
    let (files, options) = (messy_files(), Options { skip_bad: true, ..Options::default() });
    let mut merged = Stats::default();
    for (index, file) in files.iter().enumerate() {
        let mut only_this = vec![String::new(); index];
        only_this.push(file.clone());
        merged.merge(&transcribe(&only_this, &options).1.unwrap()).unwrap();
    }
    assert_eq!(Ok(merged), transcribe(&files, &options).1);
}

#[test]
fn results_far_larger_than_their_input_are_written_piece_by_piece() {
    let name = "k".repeat(10_000);
    let options = Options { output_field: Some(name.clone()), ..Options::default() };
    let (transcript, stats) = transcribe(&["[[1]]\n".repeat(1000)], &options);
    let line = format!("{{\"board\":[[1]],\"{name}\":[[1]],\"rounds\":0,\"crushed\":0}}\n");
    assert!(transcript.results == line.repeat(1000).as_bytes());
    assert!(transcript.largest_write < 2 << 20);
    assert_eq!(stats.unwrap().boards, 1000);
}
