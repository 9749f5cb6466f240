//! Tests of `run` on single inputs: its records, flags, traces, statistics, bad records and
//! fingerprints.
//!
//! The later tests cover what `run` shares with other commands: boards in other conventions
//! (`--empty`, `--hole` and `--cols`), and the rule that no field of the input is lost to one that
//! a command adds.

use serde_json::{Value, json};

use crate::sandbox::{GOOD, GOOD_OUT, Sandbox, assert_says, exits, lines};

#[test]
fn results_go_to_stdout_and_a_summary_to_stderr() {
    let printed = exits(0, "run", format!("{GOOD}[[1,1,1]]"));
    assert_eq!(
        printed.out,
        format!("{GOOD_OUT}{{\"board\":[[0,0,0]],\"rounds\":1,\"crushed\":3}}\n")
    );
    assert_says(&printed.err, &["Stabilized 2 boards", "boards/s", "6 candies"]);
    assert_eq!(exits(0, "run -q", GOOD).err, "");
}

#[test]
fn other_fields_keep_their_place_and_bytes() {
    let fields = r#""id":123456789012345678901234567890,"x":1.10,"n":[NaN, -Infinity],"\u0073":"\ud83d","m":{"board": [[9,9,9]]}"#;
    let printed =
        exits(0, "run", format!("{{ {fields} , \"Board\" : [[1, 1, 1]] , \"z\" : null }}"));
    assert_eq!(
        printed.out,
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
    let printed = exits(
        0,
        "run -q",
        "{\"cr\\u0075shed\":0,\"board\":[[1],[0]],\"trace\":1}\n".repeat(20_000),
    );
    assert_eq!(
        printed.out,
        "{\"board\":[[1],[0]],\"trace\":1,\"rounds\":0,\"crushed\":0}\n".repeat(20_000)
    );
    assert_eq!(printed.err.lines().count(), 1);
    assert_says(&printed.err, &["<stdin>:1:", "floats", "--settle-first"]);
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
    let printed = exits(1, &format!("run --trace --max-record-bytes {}", len - 1), board);
    assert_eq!(printed.out, "");
    assert_says(&printed.err, &["the trace is longer"]);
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
        let printed = exits(1, &format!("run -j {threads}"), &input);
        assert!(printed.out == GOOD_OUT.repeat(30_000));
        assert_says(&printed.err, &["<stdin>:30002: ragged rows"]);
    }
}

#[test]
fn rejects_keep_every_bad_record_and_only_a_few_get_warnings() {
    let sandbox = Sandbox::new();
    let printed = sandbox.exits(
        0,
        "run --rejects bad.ndjson",
        [GOOD.as_bytes(), &b"\n\x1b[2J\xff\r\n".repeat(500)].concat(),
    );
    assert_eq!(printed.out, GOOD_OUT);
    assert!(printed.err.lines().count() < 12 && !printed.err.contains('\x1b'));
    assert_says(&printed.err, &["500 bad records"]);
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
    let printed = sandbox.exits(2, "run a \x1bmissing", "");
    assert_eq!(printed.out, "");
    assert_says(&printed.err, &["\\u{1b}missing"]);
}

#[test]
fn a_nested_board_is_replaced_in_place() {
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

/// A fingerprint is the same in every release: never change these values.
#[test]
fn fingerprints_ignore_renamed_colours_and_mirroring_but_nothing_else() {
    let fingerprints = |flags: &str, boards: &str| -> Vec<String> {
        let results = lines(&exits(0, &format!("run --fingerprint {flags}"), boards).out);
        results.iter().map(|result| result["fingerprint"].as_str().unwrap().into()).collect()
    };
    let golden = "df224d1c6f3cf65ae16c56339a8235f4";
    assert_eq!(
        fingerprints("--hole -1", "[[1,1,1,2],[0,-1,3,2]]\n[[9,7,7,7],[9,70000,-1,0]]"),
        [golden; 2]
    );
    assert_eq!(fingerprints("--empty -1 --hole -2 --cols 4", "[0,0,0,5,-1,-2,3,5]"), [golden]);
    let others = fingerprints(
        "--hole -1",
        "[[1,1,1,2],[-1,0,3,2]]\n[[0,-1,3,2],[1,1,1,2]]\n[[1,1,1,2,0,-1,3,2]]",
    );
    assert!(!others.contains(&golden.into()));
    let generated = exits(0, "generate -n 1 --answers --fingerprint", "").out;
    assert!(generated.ends_with(",\"fingerprint\":\"9dc893911c7c15e23fe78d67db0f0d0d\"}\n"));
    exits(2, "run --fingerprint --bare", "");
}

#[test]
fn boards_and_traces_are_written_with_the_inputs_empty_hole_and_cols() {
    for kernel in ["auto", "reference"] {
        let flags = format!("run --trace --empty -1 --hole -2 --cols 3 --kernel {kernel}");
        let result = &lines(&exits(0, &flags, "[4,5,6, -2,-2,7, 0,0,0]").out)[0];
        assert_eq!(result["board"], json!([-1, -1, -1, -2, -2, 6, 4, 5, 7]));
        assert_eq!(
            result["trace"],
            json!([{"removed": [[2, 0], [2, 1], [2, 2]], "board": result["board"]}])
        );
    }
}

#[test]
fn holes_do_not_count_as_cells_in_the_statistics() {
    let sandbox = Sandbox::new();
    let printed =
        sandbox.exits(0, "run --hole -1 --stats s", "[[1,1,1,-1]]\n[[-1]]\n[[1],[-1],[0]]");
    assert_says(&printed.err, &[":3: a candy floats", "--empty"]);
    let stats = sandbox.json("s");
    assert_eq!((&stats["cells"], &stats["floating"]), (&json!(5), &json!(1)));
    assert_eq!(
        stats["by_crushed_percent"],
        json!([{"percent": 0, "boards": 2}, {"percent": 100, "boards": 1}])
    );
    sandbox.exits(0, "stats s", "");
}

#[test]
fn invalid_empty_hole_and_cols_are_refused() {
    for flags in
        ["--hole 0", "--empty 1", "--hole 3", "--empty -1 --hole -1", "--cols 0", "--cols 4097"]
    {
        exits(2, &format!("run {flags}"), "[[1]]");
    }
    assert_says(&exits(1, "run --hole -1", "[[-2]]").err, &["--hole", "--empty"]);
    assert_says(&exits(1, "run --empty -1", "[[2147483647]]").err, &["2147483646"]);
    assert_says(&exits(1, "run --cols 2", "[1,2,3]").err, &["3 cells", "--cols"]);
}

#[test]
fn check_and_show_accept_empty_hole_and_cols_too() {
    let record = r#"{"board":[[0,0,0,1]],"answer":[-1,-1,0,1]}"#;
    assert_says(&exits(3, "check --empty -1 --cols 4", record).out, &["column 2: 0, should be -1"]);
    let drawn = exits(0, "show --empty -1 --hole -2 --cols 4", "[0,0,0,-2]").out;
    assert_says(&drawn, &["[ 0][ 0][ 0]  #", "# is a hole, and -1 is empty"]);
    assert_says(&exits(0, "show --cols 4 --cols 2-3", "[1,2,3,4]").out, &["columns 2-3"]);
    assert_says(&exits(0, "show --cols 2", "[[1,2,3,4]]").out, &["columns 2-2"]);
}

/// Each command with the flags that make it add all of its fields, and a record that it accepts.
const COMMANDS: [(&str, &str); 4] = [
    ("run --trace --fingerprint", r#"{"board":[[1,2,3],[4,4,4]]}"#),
    ("check --explain", r#"{"board":[[4,4,4]],"answer":[[0,0,0]]}"#),
    ("swaps", r#"{"board":[[1,2,1],[3,1,3]]}"#),
    (
        "play -n 9 --explain --bot lookahead,lookahead",
        r#"{"rows":5,"cols":5,"colors":4,"moves":3,"goal":{"total":14},"mechanics":{"specials":true}}"#,
    ),
];

/// Runs a command on `record`, and returns the first record that it writes.
fn first_result(arguments: &str, record: &Value) -> Value {
    lines(&exits(0, arguments, record.to_string()).out).remove(0)
}

#[test]
fn a_clash_with_any_added_field_stops_the_run_unless_it_is_prefixed_or_replaced() {
    for (command, record) in COMMANDS {
        let record: Value = serde_json::from_str(record).unwrap();
        let result = first_result(command, &record);
        let is_added = |(name, _): &(&String, &Value)| record.get(name).is_none();
        let added = Vec::from_iter(result.as_object().unwrap().iter().filter(is_added));
        assert!(added.len() >= 2, "{command}");
        for &(name, _) in &added {
            let mut with_own = record.clone();
            with_own[name] = json!("mine");
            let input = format!("{record}\n{with_own}\n");
            let printed = exits(2, &format!("{command} --skip-bad"), input);
            let key = format!("<stdin>:2: the record's own \"{name}\"");
            assert_says(&printed.err, &[&key, "--prefix", "--replace-fields"]);
            let before_the_clash = lines(&printed.out);
            assert!(!before_the_clash.is_empty(), "{command}");
            assert!(before_the_clash.iter().all(|line| *line == result));

            assert_eq!(first_result(&format!("{command} --replace-fields"), &with_own), result);
            let prefixed = first_result(&format!("{command} --prefix \"é."), &with_own);
            assert_eq!(prefixed[name], "mine");
            for &(name, value) in &added {
                assert_eq!(prefixed[format!("\"é.{name}")], *value, "{command}");
            }
        }
    }
}

#[test]
fn an_own_field_with_an_equal_value_or_null_is_no_clash() {
    for (command, record) in COMMANDS {
        let command = command.replace("run", "run --output-field stable") + " -q";
        let result = first_result(&command, &serde_json::from_str(record).unwrap());
        let again = exits(0, &command, format!("{result:#}"));
        assert_eq!((&lines(&again.out)[0], &*again.err), (&result, ""));
    }
    let corpus = exits(0, "generate -n 500 --answers --fingerprint", "").out;
    assert_eq!(exits(0, "run -q --output-field expected --fingerprint", &corpus).out, corpus);
    let from_a_dataframe = GOOD.replace('{', r#"{"rounds":1.0,"crushed":null,"#);
    assert_eq!(exits(0, "run", from_a_dataframe).out, GOOD_OUT);
}

#[test]
fn a_clash_is_reported_at_its_line_among_records_without_one() {
    let sandbox = Sandbox::new();
    let with_rounds = |rounds| GOOD.replace('{', &format!("{{\"rounds\":{rounds},"));
    sandbox.write("in/a.json", GOOD.repeat(9000) + &with_rounds(1).repeat(9000) + &with_rounds(2));
    for output in ["out", "parts/ --parts 3", "parts/ --parts 3 --keep-going"] {
        let printed = sandbox.exits(2, &format!("run in --rejects bad -o {output}"), "");
        assert_says(&printed.err, &["in/a.json:18001: the record's own \"rounds\", `2`, would be"]);
    }
    assert_eq!(sandbox.files(), ["in", "parts"]);
}

#[test]
fn field_names_from_flags_get_no_prefix_and_are_checked_for_clashes_too() {
    assert_eq!(
        exits(0, "run --prefix x_ --output-field rounds --source-field crushed", "[[1,1,1]]").out,
        r#"{"board":[[1,1,1]],"rounds":[[0,0,0]],"x_rounds":1,"x_crushed":3,"crushed":"<stdin>"}"#
            .to_owned()
            + "\n"
    );
    for flag in ["--output-field", "--source-field"] {
        let printed = exits(2, &format!("run --prefix x_ {flag} id"), GOOD);
        assert_says(&printed.err, &[&format!("give {flag} another name")]);
    }
    exits(2, "run --field doc.board --output-field doc", r#"{"doc":{"board":[[1]],"notes":1}}"#);
    exits(0, "run --output-field board", GOOD);
    exits(0, "run --field rounds --prefix x_", r#"{"rounds":[[1]]}"#);
    for pointless in ["run --bare --prefix x_", "play --log --prefix x_"] {
        assert_says(&exits(2, pointless, "").err, &["--prefix"]);
    }
}

#[test]
fn replace_fields_drops_earlier_results_that_this_run_does_not_write() {
    for (earlier, record) in COMMANDS {
        for prefix in ["", " --prefix x_"] {
            let record = serde_json::from_str(record).unwrap();
            let keeps_board =
                if earlier.starts_with("run") { " --output-field stable" } else { "" };
            let old = first_result(&format!("{earlier}{keeps_board}{prefix}"), &record);
            let plain = format!("{}{keeps_board}{prefix}", earlier.split(' ').next().unwrap());
            let new = first_result(&format!("{plain} --replace-fields"), &old);
            assert_eq!(new, first_result(&plain, &record));
        }
    }
    let with_reason = json!({"board": [[1]], "reason": "mine"});
    assert_eq!(first_result("run --replace-fields", &with_reason)["reason"], "mine");
}

#[test]
fn pieces_are_never_taken_for_plain_candies() {
    let record = |row: &str| {
        format!(
            r#"{{"board":[[1,2,3],[4,4,4]],"answer":[[0,0,0],[1,2,3]],"pieces":["...","{row}"]}}"#
        )
    };
    let input = format!("{}\n", record("...")).repeat(999) + &record(".L.");
    for command in ["run", "check", "swaps", "show --record 1000 --answer-field answer"] {
        assert_says(&exits(1, command, &input).err, &["<stdin>:1000: \"pieces\""]);
    }
    exits(0, "run", r#"{"board":[[4,4,4]],"pieces":6}"#);
}

#[test]
fn reserved_field_names_are_compared_with_the_key_as_the_record_spells_it() {
    assert_says(
        &exits(1, "run --field Rounds", r#"{"rounds":[[1]]}"#).err,
        &["--field matches \"rounds\""],
    );
    assert_says(&exits(0, "run --field Rounds", r#"{"Rounds":[[1]]}"#).out, &["\"Rounds\":[[1]]"]);
    exits(1, "check --answer-field Reason", r#"{"board":[[1]],"reason":[[1]]}"#);
    exits(3, "check --answer-field Expected", r#"{"board":[[1,1,1]],"expected":[[0,1,0]]}"#);
}

#[test]
fn a_record_with_thousands_of_fields_keeps_them_all() {
    let fields = "\"x\": 0, ".repeat(3000);
    let printed =
        exits(0, "check", format!("{{{fields}\"Board\":[[1]],\"rounds\":0,\"answer\":[[1]]}}"));
    let kept = fields.replace(' ', "");
    assert!(
        printed.out.starts_with(&format!("{{{kept}\"Board\":[[1]],\"answer\":[[1]],\"rounds\":0,"))
    );
}
