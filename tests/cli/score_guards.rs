//! Tests that `check` refuses, or warns of, a score that is better than it should be, as when the
//! expected board is graded in place of the model's reply.

use crate::sandbox::{Sandbox, assert_says, exits};

/// Returns a record whose `answer` is the expected board, followed by the JSON text `fields`.
fn with_gold(fields: &str) -> String {
    format!("{{\"board\":[[4,4,4]],\"answer\":\"[[0,0,0]]\"{fields}}}\n")
}

#[test]
fn missing_records_wrong_fields_and_altered_boards_cannot_give_a_good_score() {
    let sandbox = Sandbox::new();
    let corpus = exits(0, "generate -n 37 --answers", "").out;
    assert_says(
        &sandbox.exits(0, "check --answer-field expected --count 37", &corpus).err,
        &["37 of 37"],
    );
    assert_says(
        &sandbox.exits(2, "check --answer-field expected --count 38 -o out", &corpus).err,
        &["--count says 38"],
    );
    assert_says(&sandbox.exits(2, "check -o out", &corpus).err, &["--answer-field"]);
    sandbox.exits(2, "check -o out", "");
    sandbox.exits(2, "check --answer-field board", &corpus);
    sandbox.exits(2, "check --answer-field Board", r#"{"Board":[[1]]}"#);
    let changed_in_place = r#"{"board":[[0,0,4]],"expected":[[0,0,0]],"answer":[[0,0,4]]}"#;
    assert_says(&sandbox.exits(1, "check", changed_in_place).err, &["in place"]);
    let unproven = r#"{"board":[[0,0,4]],"expected":NaN,"answer":[[0,0,4]]}"#;
    assert_says(&sandbox.exits(0, "check", unproven).err, &["no board has a run"]);
    assert_says(
        &sandbox.exits(1, "check", unproven.replace("NaN", "true")).err,
        &["is not a board"],
    );
    assert!(sandbox.files().is_empty());
}

#[test]
fn the_answer_field_is_refused_if_another_field_looks_like_the_models_reply() {
    for name in ["completion", "Response", "OUTPUT", "reply", "model_answer", "resps", "messages"] {
        let with_reply = with_gold(&format!(",\"{name}\":[\"No idea.\"]"));
        for flags in ["", " --extract", " --skip-bad"] {
            let printed = exits(2, &format!("check{flags}"), with_gold("") + &with_reply);
            assert_says(&printed.err, &["error: <stdin>:2:", &format!("--answer-field {name}")]);
        }
    }
}

#[test]
fn the_answer_field_is_graded_if_it_was_named_or_nothing_else_looks_like_a_reply() {
    for (flags, record) in [
        (" --answer-field answer", with_gold(r#","reply":"No idea.""#)),
        ("", with_gold(r#","reply":null,"replies":"?","a":{"reply":"?"}"#)),
        (" --field output", with_gold(r#","output":[[5,5,5]]"#)),
        (" --field output.b", with_gold(r#","output":{"b":[[5,5,5]]}"#)),
    ] {
        assert_eq!(exits(0, &format!("check -q{flags}"), record).err, "", "{flags}");
    }
}

#[test]
fn a_board_that_was_changed_in_place_is_not_skipped() {
    let changed = r#"{"board":[[7,8,9]],"answer":[[7,8,9]],"expected":[[0,0,0]]}"#;
    for flags in ["--skip-bad", "--rejects bad"] {
        let printed = exits(1, &format!("check {flags}"), with_gold("") + changed);
        assert_says(&printed.err, &["error: <stdin>:2:", "in place"]);
    }
}

#[test]
fn a_resumed_run_refuses_and_gives_the_baseline_as_a_first_one_does() {
    let sandbox = Sandbox::new();
    let records = with_gold(r#","reply":"?""#) + r#"{"board":[[1]],"answer":[[1]],"reply":"?"}"#;
    sandbox.write("in/a.ndjson", &records).write("in/b.ndjson", &records);
    let check = "check in -o out/ --resume";
    for skips in [false, true] {
        let printed = sandbox.exits(0, &format!("{check} --answer-field answer"), "").err;
        assert_eq!(printed.contains("skipped 2 shards"), skips);
        assert_says(&printed, &["unchanged would score 50.0%"]);
    }
    assert_says(&sandbox.exits(2, check, "").err, &["looks like the model's reply"]);
}

#[test]
fn the_baseline_is_the_score_of_unchanged_boards() {
    let unchanged = |board: &str| format!("{{\"board\":{board},\"answer\":{board}}}\n");
    let boards = ["[[4,4,4]]", "[[1,2]]", "[[1],[0]]", "[[1],[-1],[0]]", "[[1],[-1],[2]]"];
    let records = boards.map(unchanged).concat();
    for (flags, score) in [("", "80.0%"), (" --settle-first", "40.0%")] {
        assert_says(
            &exits(3, &format!("check --hole -1{flags}"), &records).err,
            &[&format!("correct ({score})"), &format!("unchanged would score {score}")],
        );
    }
    assert!(!exits(3, "check", unchanged(boards[0])).err.contains("baseline"));
}
