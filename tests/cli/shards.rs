//! Tests of runs that write a folder of shards, one for each input file or part. Together the
//! shards must equal a run into one file, also after the run has been killed and resumed.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::time::SystemTime;

use serde_json::Value;
use walkdir::WalkDir;

use crate::sandbox::{GOOD, Sandbox, assert_says, exits, with_slashes};

/// The paths of the files in [`dataset`], in input order.
const NAMES: [&str; 4] = ["easy/a.jsonl.gz", "easy/b.ndjson", "hard/a.jsonl.zst", "z.json"];
const SIDE_FILES: &str = "--stats stats --rejects rejects";

/// Returns `count` records in many spellings, among them bad ones and ones that get a warning. Some
/// thousands of them span several batches.
fn messy_lines(seed: usize, count: usize) -> String {
    let boards = exits(0, &format!("generate -n {count} --seed {seed} --rows 1-12"), "").out;
    let line = |(number, line): (usize, &str)| match (number + seed) % 1500 {
        100 => "oops\n".into(),
        400 => format!("\n{line}\r\n \n"),
        700 => "board =\n\n[[1],[0]]\n".into(),
        800 => "board = [\n[1]\n,[2]\n]\n".into(),
        900 => line.replace('{', "{\"rounds\":null,") + "\n",
        _ => format!("{line}\n"),
    };
    boards.lines().enumerate().map(line).collect()
}

/// Returns a sandbox with an input file of messy lines under `in` for each of [`NAMES`].
fn dataset() -> Sandbox {
    let sandbox = Sandbox::new();
    for (seed, name) in NAMES.iter().enumerate() {
        // These are all plain text. An input's compression is detected from its content, and an
        // output's follows its name.
        sandbox.write(&format!("in/{name}"), messy_lines(seed, 12_000 >> seed));
    }
    sandbox
}

/// Returns the decompressed text and modification time of each visible file under `folder`.
fn outputs(sandbox: &Sandbox, folder: &str) -> BTreeMap<String, (String, SystemTime)> {
    let mut found = BTreeMap::new();
    for entry in WalkDir::new(sandbox.path(folder)).into_iter().flatten() {
        let name = with_slashes(entry.path().strip_prefix(sandbox.path(folder)).unwrap());
        if entry.file_type().is_file() && !name.starts_with('.') && !name.contains("/.") {
            let file = fs::File::open(entry.path()).unwrap();
            let mut text = String::new();
            match name.rsplit('.').next() {
                Some("gz") => flate2::read::MultiGzDecoder::new(file).read_to_string(&mut text),
                Some("zst") => zstd::Decoder::new(file).unwrap().read_to_string(&mut text),
                _ => (&file).read_to_string(&mut text),
            }
            .unwrap();
            found.insert(name, (text, entry.metadata().unwrap().modified().unwrap()));
        }
    }
    found
}

/// Runs a command that writes to standard output or to `out/`, and returns its results, statistics,
/// rejects and warnings. Of the statistics' `run` object, only the bytes read are kept.
fn outcome(sandbox: &Sandbox, arguments: &str) -> (String, Value, String, String) {
    let mut printed = sandbox.exits(0, &format!("{arguments} -q {SIDE_FILES}"), "");
    if arguments.contains("-o out") {
        printed.out = outputs(sandbox, "out").into_values().map(|(text, _)| text).collect();
    }
    let mut stats = sandbox.json("stats");
    stats["run"] = stats["run"]["input_bytes"].clone();

    (printed.out, stats, sandbox.read("rejects"), printed.err)
}

/// Returns what [`outcome`] does without the bytes read, since a resumed run counts only its own.
fn outcome_without_bytes(sandbox: &Sandbox, arguments: &str) -> (String, Value, String, String) {
    let mut all = outcome(sandbox, arguments);
    all.1["run"].take();
    all
}

#[test]
fn shards_add_up_to_a_run_into_one_file() {
    let sandbox = dataset();
    let whole = outcome(&sandbox, "run in --source-field from");
    assert_says(&whole.0, &["\"from\":\"in/easy/b.ndjson\"}\n"]);
    for threads in [1, 3, 9] {
        assert!(
            outcome(&sandbox, &format!("run in -o out/ -j {threads} --source-field from")) == whole
        );
        assert!(outputs(&sandbox, "out").keys().eq(NAMES));
    }
    let warnings = |output| sandbox.exits(0, &format!("run -q --skip-bad in -o {output}"), "").err;
    assert_eq!(warnings("out/"), warnings("/dev/null"));
}

#[test]
fn parts_keep_the_line_numbers_of_the_whole_file() {
    let sandbox = Sandbox::new();
    let long = format!("{{\"a\":\"{}\"}}\n", "x".repeat(400_000));
    sandbox
        .write("a.ndjson", messy_lines(0, 9000) + &long + &messy_lines(1, 9000))
        .write("tiny", GOOD.trim_end());
    let run = "run a.ndjson tiny --max-record-bytes 2000";
    let whole = outcome(&sandbox, run);
    assert!(outcome(&sandbox, &format!("{run} -o out/ --parts 23")) == whole);
    let names = Vec::from_iter(outputs(&sandbox, "out").into_keys());
    assert_eq!([&names[0], &names[45]], ["a-00000-of-00023.ndjson", "tiny-00022-of-00023"]);

    sandbox.write("late", GOOD.repeat(30_000) + "oops");
    assert_says(&sandbox.exits(1, "run late -o late-out/ --parts 4", "").err, &["late:30001:"]);
    assert_eq!(outputs(&sandbox, "late-out").len(), 3);
}

#[test]
fn the_first_bad_record_is_the_first_in_input_order() {
    let sandbox = Sandbox::new();
    sandbox
        .write("in/a.json", GOOD)
        .write("in/b.json", GOOD.repeat(50_000) + "late")
        .write("in/c.json", "early");
    assert_says(&sandbox.exits(1, "run in -o out/ -j 3 --stats s", "").err, &["in/b.json:50001:"]);
    assert!(outputs(&sandbox, "out").keys().eq(["a.json"]));
    assert_eq!((sandbox.files(), sandbox.tree("out").len()), (vec!["in".into(), "out".into()], 1));
}

#[test]
fn what_would_lose_or_double_records_is_refused_before_any_work() {
    let sandbox = Sandbox::new();
    sandbox
        .write("in/a.json", GOOD)
        .write("other/a.json", GOOD)
        .write("array.json", format!("[{GOOD}]"));
    sandbox.exits(0, "run in -o cut/ --parts 2", "");
    sandbox.exits(0, "run in -o whole/", "");
    sandbox.exits(0, "run in -o packed.gz", "");
    for (arguments, cause) in [
        ("-o new/", "no regular file"),
        ("in other -o new/", "would both be written"),
        ("in -o in/new/", "lies in the input folder"),
        ("in/a.json -o in", "is also an input"),
        ("in -o new/ --stats new/a.json", "is also the output"),
        ("in -o new/ --rejects in/a.json", "is also an input"),
        ("array.json -o new/ --parts 2", "cannot be cut"),
        ("packed.gz -o new/ --parts 2", "cannot be cut"),
        ("in -o cut/ --parts 3", "cut another way"),
        ("in -o cut/", "cut another way"),
        ("in -o whole/ --parts 2", "cut another way"),
        ("in --resume", "need a folder"),
        ("in -o new --parts 2", "need a folder"),
        ("in --keep-going", "need a folder"),
    ] {
        assert_says(&sandbox.exits(2, &format!("run {arguments}"), GOOD).err, &[cause]);
        assert!(!sandbox.path("new").exists() && !sandbox.path("in/new").exists());
    }
}

#[test]
fn resuming_redoes_only_what_has_changed() {
    let sandbox = dataset();
    let redone = |flags: &str| {
        let before = outputs(&sandbox, "out");
        assert!(
            outcome_without_bytes(&sandbox, &format!("run in -o out/ --resume {flags}"))
                == outcome_without_bytes(&sandbox, &format!("run in {flags}"))
        );
        let after = outputs(&sandbox, "out").into_iter();
        Vec::from_iter(
            after.filter(|(name, output)| before.get(name) != Some(output)).map(|(name, _)| name),
        )
    };
    assert_eq!(redone("-j 2"), NAMES);
    assert_eq!(redone("-j 3"), [""; 0]);
    sandbox.write("in/easy/b.ndjson", GOOD).write("out/z.json", "cut");
    assert_eq!(redone("-j 1"), [NAMES[1], NAMES[3]]);
    assert_eq!(redone("--fingerprint"), NAMES);

    sandbox.write("answers/a.json", r#"{"board":[[1,2,1],[3,1,3]],"answer":[[2]]}"#);
    for _ in 0..2 {
        assert_says(
            &sandbox.exits(3, "check answers -o graded/ --resume", "").err,
            &["0 of 1 answer"],
        );
        assert_says(
            &sandbox.exits(0, "swaps answers -o labelled/ --resume", "").err,
            &["1.00 a board"],
        );
    }
}

/// Tests that need FIFOs or a limit on open files.
#[cfg(unix)]
mod on_unix {
    use std::os::unix::process::ExitStatusExt;
    use std::process::Stdio;

    use super::*;
    use crate::sandbox::{GOOD_OUT, finish, wait_until};

    #[test]
    fn a_run_that_is_killed_again_and_again_ends_like_an_unbroken_one() {
        let sandbox = Sandbox::new();
        let lines = messy_lines(0, 1600);
        for number in 0..60 {
            sandbox.write(&format!("in/{}/{number:02}.jsonl.gz", number / 10), &lines);
        }
        let whole = outcome_without_bytes(&sandbox, "run in");
        let one_shard = exits(0, "run --skip-bad", &lines).out;
        let arguments = format!("run in -o out/ --resume -j 3 -q {SIDE_FILES}");
        let shard = |number: usize| format!("out/{}/{number:02}.jsonl.gz", number / 10);
        for reached in (0..50).step_by(2) {
            // A later shard is a FIFO without a reader, so the run cannot finish before the kill.
            // The kill comes once the run has written the awaited shard, so each turn gets further.
            let (awaited, fifo) = (shard(reached), shard(reached + 10));
            let script =
                format!("mkdir -p $(dirname {fifo}); rm -f {awaited} {fifo}; mkfifo {fifo}");
            finish(sandbox.shell(&script), 0, "");
            let mut run = sandbox.command(&arguments).stderr(Stdio::null()).spawn().unwrap();
            wait_until("the run commits a shard", || sandbox.path(&awaited).exists());
            run.kill().unwrap();
            assert_eq!(run.wait().unwrap().signal(), Some(9));
            fs::remove_file(sandbox.path(&fifo)).unwrap();
            let written = outputs(&sandbox, "out");
            assert!(!written.is_empty() && written.values().all(|(text, _)| *text == one_shard));
        }
        assert!(outcome_without_bytes(&sandbox, "run in -o out/ --resume") == whole);
        assert_eq!(sandbox.temporaries(), [""; 0]);
    }

    #[test]
    fn many_shards_need_few_open_files() {
        let sandbox = Sandbox::new();
        for number in 0..500 {
            sandbox.write(&format!("in/{number}.json"), format!("{GOOD}oops"));
        }
        // The second run replaces what the first wrote.
        for flags in ["--bare", ""] {
            let run =
                format!("ulimit -n 24; exec $0 run in -o out/ -j 4 --rejects rejects {flags}");
            finish(sandbox.shell(&run), 0, "");
        }
        assert_eq!(sandbox.read("rejects").lines().count(), 500);
        let written = outputs(&sandbox, "out");
        assert!(written.len() == 500 && written.values().all(|(text, _)| text == GOOD_OUT));
    }

    #[test]
    fn a_shard_whose_reader_leaves_fails_the_run() {
        let sandbox = Sandbox::new();
        sandbox.write("in/a.json", GOOD.repeat(50_000)).write("in/b.json", GOOD);
        let script = "mkdir out; mkfifo out/a.json; head -c 1 out/a.json & $0 run in -o out/ -j 1";
        assert_says(&finish(sandbox.shell(script), 2, "").err, &["cannot write out/a.json"]);
    }
}
