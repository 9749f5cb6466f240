//! Tests of Parquet that need no other writer, so their files come from `generate`. The Python
//! tests cover the files of pyarrow, polars and DuckDB.

use std::fs;

use candymill_base::random::Rng;
use serde_json::Value;

use crate::sandbox::{GOOD, Sandbox, assert_says, lines};

/// Returns the rows of a Parquet input as JSON, with their boards unchanged.
fn rows(sandbox: &Sandbox, input: &str) -> Vec<Value> {
    let mut rows =
        lines(&sandbox.exits(0, &format!("run {input} --prefix _ --output-field _"), "").out);
    for row in &mut rows {
        row.as_object_mut().unwrap().retain(|key, _| !key.starts_with('_'));
    }
    rows
}

fn stats_without_run(sandbox: &Sandbox, name: &str) -> Value {
    let mut stats = sandbox.json(name);
    stats["run"].take();
    stats["deepest"]["file"].take();
    stats
}

#[test]
fn generate_writes_the_same_records_as_parquet() {
    let sandbox = Sandbox::new();
    for flags in [
        "-n 900 --answers --fingerprint",
        "-n 70 --rounds 1-3 --rows 3-20 --max-value 2000",
        "-n 2 --start 9223372036854775807",
        "-n 0",
    ] {
        let expected = lines(&sandbox.exits(0, &format!("generate {flags}"), "").out);
        sandbox.exits(0, &format!("generate {flags} -o one.parquet"), "");
        sandbox.exits(0, &format!("generate {flags} -o parts/ --parts 3 --format parquet"), "");
        assert!(rows(&sandbox, "one.parquet") == expected && rows(&sandbox, "parts") == expected);
        fs::remove_file(sandbox.path("one.parquet")).unwrap();
        fs::remove_dir_all(sandbox.path("parts")).unwrap();
    }
}

#[test]
fn results_and_statistics_are_those_of_ndjson() {
    let sandbox = Sandbox::new();
    for corpus in ["-n 2000", "-n 300 --rows 1-20 --colors 2-30 --answers", "-n 200 --rounds 1-2"] {
        sandbox.exits(0, &format!("generate {corpus} -o in.parquet"), "");
        for flags in [
            "-j 3",
            "--kernel reference --settle-first",
            "--fingerprint --source-field from --prefix cm_",
            "--output-field expected",
            "--field BOARD --output-field board --replace-fields",
        ] {
            let expected = sandbox.exits(0, &format!("run in.parquet {flags} --stats a"), "").out;
            sandbox.exits(0, &format!("run in.parquet {flags} --stats b -o out.parquet"), "");
            assert!(rows(&sandbox, "out.parquet") == lines(&expected), "{corpus} {flags}");
            assert_eq!(stats_without_run(&sandbox, "a"), stats_without_run(&sandbox, "b"));
        }
    }
}

#[test]
fn the_bytes_do_not_depend_on_the_threads() {
    let sandbox = Sandbox::new();
    let [one, many] = [1, 5].map(|threads| {
        sandbox.exits(0, &format!("generate -n 200 --rounds 1-2 -j {threads} -o in.parquet"), "");
        sandbox.exits(0, &format!("run in.parquet -j {threads} -o out.parquet"), "");
        fs::read(sandbox.path("out.parquet")).unwrap()
    });
    assert!(one == many);
}

#[test]
fn a_folder_keeps_parquet_for_run_and_gets_ndjson_from_other_commands() {
    let sandbox = Sandbox::new();
    sandbox.exits(0, "generate -n 40 --rounds 1 --answers -o in/ --parts 2 --format parquet", "");
    sandbox.exits(0, "run in -o out/ --resume", "");
    assert_says(&sandbox.exits(0, "run in -o out/ --resume", "").err, &["skipped 2 shards"]);
    sandbox.exits(0, "run in -o one.parquet", "");
    assert_eq!(rows(&sandbox, "out"), rows(&sandbox, "one.parquet"));

    sandbox.exits(0, "check in --answer-field expected --count 40 -o graded/", "");
    assert_eq!(lines(&sandbox.read("graded/boards-00001-of-00002.ndjson")).len(), 20);
    assert_says(&sandbox.exits(0, "show one.parquet:33", "").out, &["one.parquet:33"]);

    sandbox.write("in/more.jsonl", GOOD);
    assert_says(
        &sandbox.exits(2, "run in", "").err,
        &["--exclude '*.parquet' or --exclude '*.jsonl'"],
    );
    assert_eq!(lines(&sandbox.exits(0, "run in --exclude *.jsonl", "").out).len(), 40);
}

#[test]
fn what_has_no_parquet_form_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("in.ndjson", GOOD).exits(0, "generate -n 5 -o in.parquet", "");
    sandbox.exits(0, "generate -n 5 --rounds 2 --answers -o other.parquet", "");
    sandbox.exits(0, "run other.parquet -o stable.parquet", "");
    let bytes = fs::read(sandbox.path("in.parquet")).unwrap();
    for (arguments, says) in [
        ("run in.parquet --trace -o out.parquet", "--trace has no Parquet form"),
        ("run in.parquet --bare -o out/", "--bare has no Parquet form"),
        ("run in.parquet in.ndjson -o out.parquet", "duckdb"),
        ("run in.parquet -o out.parquet.gz", "end the name with .parquet"),
        ("swaps in.parquet -o out.parquet", "duckdb"),
        ("run in.parquet --stats out.parquet", "duckdb"),
        ("run in.parquet -o out/ --parts 2", "cannot be cut"),
        (
            "run in.parquet other.parquet -o out.parquet",
            "the column `expected` has another type or place",
        ),
        ("run stable.parquet -o out.parquet", "stable.parquet:1: the record's own \"rounds\""),
        ("run", "not through a pipe"),
    ] {
        assert_says(&sandbox.exits(2, arguments, &bytes).err, &[says]);
    }
    let printed = sandbox.exits(1, "run in.parquet --field grid -o out.parquet", "");
    assert_says(&printed.err, &["in.parquet:1: no \"grid\" field"]);
    assert_eq!(sandbox.files(), ["in.ndjson", "in.parquet", "other.parquet", "stable.parquet"]);
}

#[test]
fn a_cut_file_is_an_error_and_no_damage_causes_a_panic() {
    let sandbox = Sandbox::new();
    sandbox.exits(0, "generate -n 3 --rounds 1 --rows 4 --fingerprint -o in.parquet", "");
    let whole = fs::read(sandbox.path("in.parquet")).unwrap();
    let random = &mut Rng::new(1, 0);
    for output in ["out.parquet", "out.ndjson"] {
        let arguments = format!("run bad.parquet --skip-bad -j 1 -o {output}");
        for len in [0, 3, 4, 11, whole.len() / 2, whole.len() - 1] {
            let printed = sandbox.write("bad.parquet", &whole[..len]).exits(2, &arguments, "");
            assert_says(&printed.err, &["bad.parquet: the Parquet file is damaged or cut short"]);
        }
        assert!(!sandbox.path(output).exists());
        // Parquet need not have checksums, so some damage only changes a value.
        for _ in 0..60 {
            let mut damaged = whole.clone();
            damaged[random.index(whole.len())] = random.index(256) as u8;
            let done = sandbox.write("bad.parquet", damaged).command(&arguments).output().unwrap();
            let err = String::from_utf8_lossy(&done.stderr);
            assert!(matches!(done.status.code(), Some(0..=2)), "{err}");
            assert!(!err.contains("panicked") && !err.contains("internal error"), "{err}");
        }
    }
}
