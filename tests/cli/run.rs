use serde_json::json;

use crate::sandbox::{GOOD, GOOD_OUT, Sandbox, assert_says, exits, lines};

#[test]
fn results_go_to_stdout_and_a_summary_to_stderr() {
    let said = exits(0, "run", format!("{GOOD}[[1,1,1]]"));
    assert_eq!(said.out, format!("{GOOD_OUT}{{\"board\":[[0,0,0]],\"rounds\":1,\"crushed\":3}}\n"));
    assert_says(&said.err, &["Stabilized 2 boards", "boards/s", "6 candies"]);
    assert_eq!(exits(0, "run -q", GOOD).err, "");
}

#[test]
fn other_fields_keep_their_place_and_bytes() {
    let fields = r#""id":123456789012345678901234567890,"x":1.10,"n":[NaN, -Infinity],"\u0073":"\ud83d","m":{"board": [[9,9,9]]}"#;
    let said = exits(0, "run", format!("{{ {fields} , \"Board\" : [[1, 1, 1]] , \"z\" : null }}"));
    assert_eq!(
        said.out,
        format!("{{{fields},\"Board\":[[0,0,0]],\"z\":null,\"rounds\":1,\"crushed\":3}}\n")
    );
}

#[test]
fn flags_shape_the_output() {
    let counts = r#""rounds":1,"crushed":3"#;
    for (flags, input, output) in [
        ("--bare", "[[2,2,2]]", "[[0,0,0]]".into()),
        ("--field a\"b", "[[2,2,2]]", format!(r#"{{"a\"b":[[0,0,0]],{counts}}}"#)),
        (
            "--field g --output-field y --replace-fields",
            r#"{"y":0,"g":"[[2.0, 2, 2]]"}"#,
            format!(r#"{{"g":[[2,2,2]],"y":[[0,0,0]],{counts}}}"#),
        ),
        (
            "--output-field board",
            r#"{"board":[[2,2,2]],"id":1}"#,
            format!(r#"{{"id":1,"board":[[0,0,0]],{counts}}}"#),
        ),
        ("--output-field board", "[[2,2,2]]", format!(r#"{{"board":[[0,0,0]],{counts}}}"#)),
        ("--settle-first --bare", "[[1,0,0],[0,1,1]]", "[[0,0,0],[0,0,0]]".into()),
    ] {
        for kernel in ["auto", "reference"] {
            assert_eq!(
                exits(0, &format!("run {flags} --kernel {kernel}"), input).out,
                format!("{output}\n")
            );
        }
    }
}

#[test]
fn contradictory_flags_are_wrong_usage() {
    for flags in [
        "--bare --trace",
        "--bare --output-field a",
        "--output-field rounds",
        "--field crushed",
        "--stats -",
        "-j 99999",
        "--max-record-bytes 0",
    ] {
        assert_eq!(exits(2, &format!("run {flags}"), GOOD).out, "");
    }
}

#[test]
fn floating_candies_get_one_warning() {
    let said = exits(
        0,
        "run -q",
        "{\"cr\\u0075shed\":0,\"board\":[[1],[0]],\"trace\":1}\n".repeat(20_000),
    );
    assert_eq!(
        said.out,
        "{\"board\":[[1],[0]],\"trace\":1,\"rounds\":0,\"crushed\":0}\n".repeat(20_000)
    );
    assert_eq!(said.err.lines().count(), 1);
    assert_says(&said.err, &["<stdin>:1:", "floats", "--settle-first"]);
}

#[test]
fn a_trace_has_a_step_for_each_round() {
    let trace = json!([
        {"removed": [[1, 0], [2, 0], [3, 0]], "board": [[0], [0], [0], [7], [7], [7]]},
        {"removed": [[3, 0], [4, 0], [5, 0]], "board": [[0], [0], [0], [0], [0], [0]]},
    ]);
    let board = "[[7],[1],[1],[1],[7],[7]]";
    let results = lines(&exits(0, "run --trace", format!("{board}\n[[1]]")).out);
    assert_eq!((&results[0]["trace"], &results[1]["trace"]), (&trace, &json!([])));

    let len = trace.to_string().len();
    exits(0, &format!("run --trace --max-record-bytes {len}"), board);
    let said = exits(1, &format!("run --trace --max-record-bytes {}", len - 1), board);
    assert_eq!(said.out, "");
    assert_says(&said.err, &["the trace is longer"]);
}

#[test]
fn statistics_are_exact() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ndjson", format!("\n[[5],[0]]\noops\n{GOOD}[[1,1,1]]\n"));
    sandbox.exits(0, "run a.ndjson --skip-bad -j 3 --stats s.json", "");
    let mut stats = sandbox.json("s.json");
    let run = stats.as_object_mut().unwrap().remove("run").unwrap();
    assert_eq!(
        (&run["input_bytes"], &run["threads"]),
        (&json!(sandbox.read("a.ndjson").len()), &json!(3))
    );
    let expected = json!({
        "version": 1, "boards": 3, "rejected": 1, "cells": 11, "crushed": 6, "rounds": 2,
        "already_stable": 1, "cleared": 1, "floating": 1,
        "by_rounds": [{"rounds": 0, "boards": 1}, {"rounds": 1, "boards": 2}],
        "by_crushed_percent": [{"percent": 0, "boards": 1}, {"percent": 50, "boards": 1}, {"percent": 100, "boards": 1}],
        "by_size": [{"rows": 1, "cols": 3, "boards": 1}, {"rows": 2, "cols": 1, "boards": 1}, {"rows": 2, "cols": 3, "boards": 1}],
        "deepest": {"rounds": 1, "file": "a.ndjson", "line": 4, "record": 3},
    });
    assert_eq!(stats, expected);
}

#[test]
fn the_first_bad_record_in_input_order_stops_the_run() {
    let input = format!("{0}\n[[1,2],[3]]\n{0}oops\n", GOOD.repeat(30_000));
    for threads in [1, 4] {
        let said = exits(1, &format!("run -j {threads}"), &input);
        assert!(said.out == GOOD_OUT.repeat(30_000));
        assert_says(&said.err, &["<stdin>:30002: ragged rows"]);
    }
}

#[test]
fn rejects_keep_every_bad_record_and_only_a_few_get_warnings() {
    let sandbox = Sandbox::new();
    let said = sandbox.exits(
        0,
        "run --rejects bad.ndjson",
        [GOOD.as_bytes(), &b"\n\x1b[2J\xff\r\n".repeat(500)].concat(),
    );
    assert_eq!(said.out, GOOD_OUT);
    assert!(said.err.lines().count() < 12 && !said.err.contains('\x1b'));
    assert_says(&said.err, &["500 bad records"]);
    let rejects = lines(&sandbox.read("bad.ndjson"));
    let expected = json!({"file": "<stdin>", "line": 1001, "record": 501, "error": rejects[0]["error"], "text": "\x1b[2J\u{fffd}"});
    assert_eq!((rejects.len(), &rejects[499]), (500, &expected));
}

#[test]
fn skipping_every_record_is_a_failure() {
    assert_says(
        &exits(1, "run --rejects bad", "{\"grid\":[[1]]}\n").err,
        &["--field", "every record is bad", "bad was not written"],
    );
    assert_eq!(exits(0, "run --skip-bad", "").out, "");
}

#[test]
fn inputs_come_in_order_and_a_missing_one_stops_all_work() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "[[1]]").write("b", "[[2]]");
    assert_eq!(sandbox.exits(0, "run --bare b - a", "[[3]]").out, "[[2]]\n[[3]]\n[[1]]\n");
    let said = sandbox.exits(2, "run a \x1bmissing", "");
    assert_eq!(said.out, "");
    assert_says(&said.err, &["\\u{1b}missing"]);
}

#[test]
fn a_nested_board_is_replaced_where_it_stands() {
    let line = r#"{"n": 1,"Doc":{"a": 1.10, "steps": [0, {"board": [[4, 4, 4]] }], "z":[ ]}}"#;
    assert_eq!(
        exits(0, "run --field doc.steps.1.board", line).out,
        r#"{"n":1,"Doc":{"a": 1.10, "steps": [0, {"board": [[0,0,0]] }], "z":[ ]},"rounds":1,"crushed":3}"#.to_owned() + "\n"
    );
    assert_eq!(
        exits(0, "run --bare --field a.b", r#"{"a":{"b":[[1]]},"a.b":[[2]]}"#).out,
        "[[2]]\n"
    );
    assert_says(
        &exits(1, "run", r#"{"a":{"b":[{"x":{"board":[[1]]}}]}}"#).err,
        &["use --field a.b.0.x.board"],
    );
    for path in ["doc.steps.2", "doc.a.b", "doc.steps.x", "doc."] {
        assert_says(
            &exits(1, &format!("run --field {path}"), line).err,
            &[&format!("no \"{path}\" field")],
        );
    }
    assert_says(
        &exits(1, "run --field rounds.0", r#"{"rounds":[[[1]]]}"#).err,
        &["the output replaces"],
    );
}

/// A fingerprint is the same in every release: never change these.
#[test]
fn fingerprints_ignore_names_and_mirrors_but_nothing_else() {
    let prints = |flags: &str, boards: &str| -> Vec<String> {
        let results = lines(&exits(0, &format!("run --fingerprint {flags}"), boards).out);
        results.iter().map(|result| result["fingerprint"].as_str().unwrap().into()).collect()
    };
    let golden = "df224d1c6f3cf65ae16c56339a8235f4";
    assert_eq!(
        prints("--hole -1", "[[1,1,1,2],[0,-1,3,2]]\n[[9,7,7,7],[9,70000,-1,0]]"),
        [golden; 2]
    );
    assert_eq!(prints("--empty -1 --hole -2 --cols 4", "[0,0,0,5,-1,-2,3,5]"), [golden]);
    let others =
        prints("--hole -1", "[[1,1,1,2],[-1,0,3,2]]\n[[0,-1,3,2],[1,1,1,2]]\n[[1,1,1,2,0,-1,3,2]]");
    assert!(!others.contains(&golden.into()));
    let generated = exits(0, "generate -n 1 --answers --fingerprint", "").out;
    assert!(generated.ends_with(",\"fingerprint\":\"9dc893911c7c15e23fe78d67db0f0d0d\"}\n"));
    exits(2, "run --fingerprint --bare", "");
}
