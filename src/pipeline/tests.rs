//! Checks that threads, chunk sizes and fast paths change nothing in what a run writes or reports.

use std::io::{Cursor, Seek, Write};

use candymill_base::error::{BadRecord, Result};
use candymill_base::random::Rng;
use candymill_board::testing::{any_random_grid, damage, random_grid};
use candymill_board::{CellValues, Cpu, Engine};

use super::records::Task;
use super::*;
use crate::io::Input;
use crate::stats::Stats;

/// A sink that records a run's output and diagnostics, in order.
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
    transcribe_task(stabilize::Stabilize::new(options).unwrap(), files, options)
}

fn transcribe_task(
    task: impl Task,
    files: &[String],
    options: &Options,
) -> (Transcript, Result<Stats, String>) {
    // Some inputs claim to be regular files, so that they may share a chunk with the one before.
    let input = |(index, text): (usize, &String)| {
        let mut input = Input::from_stream(&format!("file{index}"), Cursor::new(text.clone()));
        input.size = (index % 3 != 0).then_some(0);
        input
    };
    let (transcript, ran) = run(
        DynTask::new(task, options),
        files.iter().enumerate().map(input).collect(),
        options,
        Transcript::default(),
        &mut Totals::default(),
    );
    (transcript, ran.map(|stats| Stats { run: None, ..stats }).map_err(|error| error.to_string()))
}

fn messy_files() -> Vec<String> {
    let random = &mut Rng::new(1, 0);
    let mut line = |id: usize| {
        let board =
            serde_json::to_string(&any_random_grid(&[1, 3, 9, 20], random).to_rows()).unwrap();
        match id % 50 {
            7 => String::new(),
            29 => format!(r#"{{"rounds":null,"board":{board}}}"#),
            31 => format!(r#"{{"board":{board}}}{{"board":{board}}} {board}"#),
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
        let scalar = Options { skip_bad, threads: 1, engine: Engine::Scalar, ..Options::default() };
        let (expected, expected_stats) = transcribe(&files, &scalar);
        assert_eq!(expected_stats.as_ref().map(|stats| stats.rejected).ok(), skip_bad.then_some(3));
        let mut engines = Cpu::available().into_iter().map(Engine::Simd).cycle();
        for (chunk_bytes, threads) in
            (1..40).chain([100, 1000, 10_000, 1 << 20]).zip([1, 2, 7].into_iter().cycle())
        {
            let (got, stats) = transcribe(
                &files,
                &Options {
                    chunk_bytes,
                    threads,
                    engine: engines.next().unwrap(),
                    ..scalar.clone()
                },
            );
            assert_eq!((&got.diagnostics, &stats), (&expected.diagnostics, &expected_stats));
            assert!(got.results == expected.results, "chunks of {chunk_bytes}");
        }
    }
}

#[test]
fn merged_parts_equal_the_whole() {
    let files = messy_files();
    let options = Options { skip_bad: true, ..Options::default() };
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

/// Runs over a file on disk, and calls `meanwhile` when the first results arrive.
fn transcribe_file(
    text: impl AsRef<[u8]>,
    options: &Options,
    meanwhile: impl FnOnce(&std::fs::File) + Send + 'static,
) -> (Transcript, Result<Stats, String>) {
    struct InterferingSink<F>(Transcript, Option<F>, std::fs::File);
    impl<F: FnOnce(&std::fs::File) + Send> Sink for InterferingSink<F> {
        fn results(&mut self, bytes: &[u8]) -> Result<()> {
            if let Some(meanwhile) = self.1.take() {
                meanwhile(&self.2);
            }
            self.0.results(bytes)
        }
        fn skipped(&mut self, bad: &BadRecord, text: &[u8]) -> Result<()> {
            self.0.skipped(bad, text)
        }
        fn warn(&mut self, file: &str, line: u64, warning: &Warning) {
            self.0.warn(file, line, warning);
        }
    }
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(text.as_ref()).unwrap();
    let mut input = Input::from_path(file.path()).unwrap();
    input.name = "file0".into();
    let sink = InterferingSink(
        Transcript::default(),
        Some(meanwhile),
        file.as_file().try_clone().unwrap(),
    );
    let (sink, ran) = run(
        DynTask::new(stabilize::Stabilize::new(options).unwrap(), options),
        vec![input],
        options,
        sink,
        &mut Totals::default(),
    );
    (sink.0, ran.map(|stats| Stats { run: None, ..stats }).map_err(|error| error.to_string()))
}

#[track_caller]
fn assert_alike((got, stats): (Transcript, Result<Stats, String>), text: &str, options: &Options) {
    let (expected, expected_stats) = transcribe(&[text.into()], options);
    assert_eq!((got.diagnostics, stats), (expected.diagnostics, expected_stats));
    assert!(got.results == expected.results, "chunks of {}", options.chunk_bytes);
}

#[test]
fn a_file_read_in_line_ranges_matches_a_stream() {
    let text = messy_files()
        .join("\r\n\nboard =\n[[1]] \nOutput:\n[\n[2]\n\n,[3]\n]\nboard = [[4]\n[5]\n\u{feff}");
    let frames = text.as_bytes().chunks(700).flat_map(|part| zstd::encode_all(part, 1).unwrap());
    let archive = Vec::from_iter(frames);
    for (chunk_bytes, case) in (1..60).chain([100, 1000, 10_000]).zip(0..) {
        let max_record_bytes = [1500, 1 << 20][case % 2];
        let options = Options {
            chunk_bytes,
            max_record_bytes,
            skip_bad: case % 5 > 0,
            threads: 3,
            ..Options::default()
        };
        assert_alike(transcribe_file(&text, &options, |_| {}), &text, &options);
        assert_alike(transcribe_file(&archive, &options, |_| {}), &text, &options);
    }
}

#[test]
fn the_error_of_a_cut_archive_comes_after_all_its_lines_and_before_a_bad_record() {
    let text = "[[1]]\n".repeat(500) + "bad\n" + &"[[2]]\n".repeat(500);
    let last_frame = zstd::encode_all(&b"[[3]]\n"[..], 1).unwrap();
    let archive = [&zstd::encode_all(text.as_bytes(), 1).unwrap(), &last_frame[..7]].concat();
    for (chunk_bytes, skip_bad) in [(20, true), (1000, true), (1000, false)] {
        let options = Options { chunk_bytes, skip_bad, threads: 3, ..Options::default() };
        let (got, stats) = transcribe_file(&archive, &options, |_| {});
        assert_eq!(stats, Err("cannot read file0: the zstd archive is cut short".into()));
        let (expected, _) = transcribe(std::slice::from_ref(&text), &options);
        assert_eq!(got.diagnostics, expected.diagnostics);
        assert!(got.results == expected.results, "chunks of {chunk_bytes}");
    }
}

#[test]
fn a_file_may_grow_meanwhile_but_not_shrink_or_be_rewritten() {
    let text = messy_files().join("\n") + "\n";
    const MORE: &str = "oops\n[[1,1,1]]";
    let options = Options { chunk_bytes: 500, skip_bad: true, threads: 2, ..Options::default() };
    let grown =
        transcribe_file(&text, &options, |mut file| file.write_all(MORE.as_bytes()).unwrap());
    assert_alike(grown, &(text.clone() + MORE), &options);

    let whole = transcribe(std::slice::from_ref(&text), &options).0.results;
    let rewrite = |text: String| {
        move |mut file: &std::fs::File| {
            file.rewind().unwrap();
            file.write_all(text.as_bytes()).unwrap();
            // The file system's clock may not have moved on yet.
            file.set_modified(std::time::UNIX_EPOCH).unwrap();
        }
    };
    let other = text.replace('1', "2");
    let shorter = text.len() as u64 - 1;
    for ((got, stats), cause) in [
        (transcribe_file(&text, &options, move |file| file.set_len(shorter).unwrap()), "shrank"),
        (transcribe_file(&text, &options, rewrite(other.repeat(2))), "was modified"),
        (transcribe_file(&text, &options, rewrite(other)), "was modified"),
    ] {
        assert_eq!(stats, Err(format!("cannot read file0: it {cause} during the run")));
        assert!(whole.starts_with(&got.results));
    }
}

/// Returns a long series of records that suit the fast path, mixed with every kind that does not.
fn mostly_deferrable_lines(random: &mut Rng) -> Vec<String> {
    const FORMS: [&str; 9] = [
        r#"{"id":ID,"board":BOARD}"#,
        r#"{"id": ID, "board": BOARD, "tag": "caf\u00e9"}"#,
        r#"{"board":BOARD,"meta":{"a": [ID, NaN],"b":"a value that is longer than a block"}}"#,
        r#"{ "Board" : BOARD }"#,
        r#"{"rounds":ID,"board":BOARD}"#,
        r#"{"id":ID,"board":"BOARD"}"#,
        r#"{"id":ID,"board":BOARD}{"id":ID,"board":BOARD}"#,
        "{\"id\":[ID,\n1],\"board\":BOARD}",
        "BOARD",
    ];
    let usual_form = random.pick(&FORMS);
    let usual_comma = random.pick(&[",", ", "]);
    let rarity = random.pick(&[3, 40, 400]);
    let mut line = |id: usize| {
        let mut is_unusual = || random.below(rarity) == 0;
        let [form, comma, size, colors, is_damaged] = [(); 5].map(|()| is_unusual());
        let form = if form { random.pick(&FORMS) } else { usual_form };
        let comma = if comma { random.pick(&[",", ", ", " ,"]) } else { usual_comma };
        let sides: &[usize] = if size { &[1, 16, 17] } else { &[4, 5] };
        let colors: &[u32] = if colors { random.pick(&[&[0, 1, 9], &[1, 10]]) } else { &[1, 2, 3] };
        let rows = random_grid(random.pick(sides), random.pick(sides), colors, random).to_rows();
        let board = serde_json::to_string(&rows).unwrap().replace(',', comma);
        let line = form.replace("ID", &id.to_string()).replace("BOARD", &board);
        if is_damaged {
            String::from_utf8_lossy(&damage(line.as_bytes(), random)).into()
        } else {
            line
        }
    };
    (0..700).map(&mut line).collect()
}

#[test]
fn deferred_lines_change_no_result_message_or_count() {
    let random = &mut Rng::new(2, 0);
    let mut engines = Cpu::available().into_iter().map(Engine::Simd).cycle();
    for case in 0..160 {
        let lines = mostly_deferrable_lines(random);
        let mut scalar = Options {
            skip_bad: random.below(5) > 0,
            settle_first: random.below(3) == 0,
            replace_fields: random.below(5) > 0,
            max_record_bytes: random.pick(&[75, 1 << 20, 1 << 20]),
            chunk_bytes: random.pick(&[9000, 1 << 20]),
            threads: 2,
            engine: Engine::Scalar,
            ..Options::default()
        };
        match case % 8 {
            0 => scalar.bare = true,
            1 => scalar.output_field = Some(random.pick(&["stable", "board", "id"]).into()),
            2 => scalar.source_field = Some("from".into()),
            3 => scalar.values = CellValues::new(0, Some(-1)).unwrap(),
            4 => scalar.fingerprint = true,
            _ => {}
        }
        let files = match random.below(4) {
            0 => vec![format!("[{}]", lines.join(",\n"))],
            // A file may end without a line end, and within a record.
            1 => lines.join("\n").split("77,").map(String::from).collect(),
            _ => vec![lines.join(random.pick(&["\n", "\r\n"]))],
        };
        let (expected, expected_stats) = transcribe(&files, &scalar);
        let simd = Options { engine: engines.next().unwrap(), ..scalar };
        let mut runs = vec![transcribe(&files, &simd)];
        if let [text] = &files[..] {
            runs.push(transcribe_file(text, &Options { chunk_bytes: 9000, ..simd }, |_| {}));
        }
        for (got, stats) in runs {
            assert_eq!((&got.diagnostics, &stats), (&expected.diagnostics, &expected_stats));
            assert!(got.results == expected.results, "case {case}");
        }
    }
}

#[test]
fn deferred_swap_labels_match_the_scalar_reference() {
    let random = &mut Rng::new(3, 0);
    for (cpu, case) in Cpu::available().into_iter().cycle().zip(0..12) {
        let files = [mostly_deferrable_lines(random)[..300].join("\n")];
        let transcribe = |engine| {
            let source_field = (case % 3 == 0).then(|| "from".into());
            let prefix = if case % 5 == 0 { "x_" } else { "" }.into();
            let options = Options {
                engine,
                skip_bad: case % 4 > 0,
                source_field,
                prefix,
                ..Options::default()
            };
            transcribe_task(swaps::LabelSwaps::new(&options).unwrap(), &files, &options)
        };
        assert!(transcribe(Engine::Simd(cpu)) == transcribe(Engine::Scalar), "case {case}");
    }
}

#[test]
fn a_damaged_record_among_deferred_lines_matches_the_scalar_reference() {
    let random = &mut Rng::new(4, 0);
    for _ in 0..500 {
        crate::crosscheck::bitsliced_batches(&damage(
            br#"{"id":[1,2],"board":[[1,0],[2,9]]}"#,
            random,
        ));
    }
}
