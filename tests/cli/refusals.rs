//! A refusal names the true cause.

use crate::sandbox::{GOOD, GOOD_OUT, Sandbox, assert_says, exits, finish};

#[test]
fn a_format_that_is_not_read_is_named_even_when_skipping() {
    let mut tar = b"a.jsonl".to_vec();
    tar.resize(257, 0);
    tar.extend(format!("ustar\0\n{GOOD}").bytes());
    for (bytes, name) in [
        (&tar[..], "tar archive"),
        (b"BZh11AY&SY", "bzip2"),
        (b"\x78\x9c\xab\x56", "zlib"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (b"\x1e[[1]]\n", "RS"),
        (b"PAR1\x15\x04", "read_parquet('FILE')"),
        (b"\x93NUMPY\x01", "\" FILE > boards.ndjson"),
        // A frame whose header names dictionary 7.
        (b"\x28\xb5\x2f\xfd\x01\x58\x07\x01\0\0", "needs a dictionary"),
    ] {
        assert_says(&exits(2, "run --skip-bad", bytes).err, &[name]);
    }
}

#[test]
fn a_change_of_encoding_is_named() {
    let utf16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    let marked = utf16("\u{feff}[[1]]\n");
    assert_says(
        &exits(1, "run", [GOOD.as_bytes(), &marked].concat()).err,
        &[":2:", "changes to UTF-16"],
    );
    assert_says(
        &exits(1, "run", [&marked, &b"[[1]]\n"[..]].concat()).err,
        &[":2:", "to UTF-8 here"],
    );
}

#[test]
fn a_trailing_comma_in_a_pretty_printed_first_record_is_found_on_its_line() {
    let level = "{\n \"mask\":\n  [[1,1,1]]\n ,\"board\": [[2,2,2]],\n \"moves\": 12,\n}\n";
    let said = exits(1, "run --skip-bad", level);
    assert_eq!(said.out, "");
    assert_says(&said.err, &["line 5", "trailing comma"]);
    assert_says(&exits(1, "run", format!("[{GOOD},\n]")).err, &[":3:", "trailing comma"]);
}

#[test]
fn pasted_examples_give_their_inputs_and_never_their_outputs() {
    let pasted = "Input: board = [[1]]\nOutput: [[7]]\nInput\nboard =\r\n\n[[2]]\nOutput\n[[8]]\nExpected:\n[[9]]\nx";
    let said = exits(0, "run -q --bare --skip-bad", pasted);
    assert_eq!(said.out, "[[1]]\n[[2]]\n");
    assert_says(
        &said.err,
        &[":2: this is an example's output", ":7: this is", ":9: this is", ":11:"],
    );
}

#[test]
fn a_pasted_matrix_over_several_lines_is_never_cut() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "Input: board =\n[\n [1,2,3],\n [4,4,4]\n]\n".repeat(20));
    sandbox.exits(0, "run a -o out/ --bare --parts 97", "");
    let results: String = sandbox.tree("out").into_values().collect();
    assert_eq!(results, "[[0,0,0],[1,2,3]]\n".repeat(20));
}

#[test]
fn glued_records_go_on_at_the_next_line_after_broken_syntax() {
    let record = GOOD.trim_end();
    let input = format!("{record}{record}{{\"board\":[[1,\n{record} {record}\nnot JSON\n{record}");
    let said = exits(0, "run --skip-bad", input);
    assert_eq!(said.out, GOOD_OUT.repeat(5));
    assert_says(&said.err, &[":1: record 3:", ":3: record 6:", "2 bad records"]);
}

#[test]
fn rules_about_a_name_go_by_the_key_that_was_matched() {
    assert_says(
        &exits(1, "run --field Rounds", r#"{"rounds":[[1]]}"#).err,
        &["--field matches \"rounds\""],
    );
    assert_says(&exits(0, "run --field Rounds", r#"{"Rounds":[[1]]}"#).out, &["\"Rounds\":[[1]]"]);
    exits(1, "check --answer-field Reason", r#"{"board":[[1]],"reason":[[1]]}"#);
    exits(3, "check --answer-field Expected", r#"{"board":[[1,1,1]],"expected":[[0,1,0]]}"#);
}

#[test]
fn a_drawing_past_the_limit_is_refused() {
    let board = exits(0, "generate -n 1 --rows 1000 --cols 1000", "").out;
    assert_says(
        &exits(2, "show --rows 0-999 --cols 0-999", board).err,
        &["limit is 8,000,000 cells"],
    );
}

#[test]
fn every_field_of_a_very_wide_record_counts() {
    let fields = "\"x\": 0, ".repeat(3000);
    let said =
        exits(0, "check", format!("{{{fields}\"Board\":[[1]],\"rounds\":0,\"answer\":[[1]]}}"));
    let kept = fields.replace(' ', "");
    assert!(
        said.out.starts_with(&format!("{{{kept}\"Board\":[[1]],\"answer\":[[1]],\"rounds\":0,"))
    );
}

#[test]
fn a_usage_error_cannot_steer_the_terminal() {
    for arguments in ["run --x{}", "x{}", "run -j {}", "play --bot {}", "run --exclude ***{}"] {
        let sandbox = Sandbox::new();
        let mut command = sandbox.command(&arguments.replace("{}", "\x1b]0;title\x07\n\u{202e}"));
        // Without colours, escape sequences would be stripped whatever their source.
        command.env("CLICOLOR_FORCE", "1");
        assert_says(&finish(command, 2, "").err, &[r"\u{1b}]0;title\u{7}\n\u{202e}"]);
    }
}
