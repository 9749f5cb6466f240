use serde_json::json;

use crate::sandbox::{Sandbox, assert_says, exits, lines};

#[test]
fn a_record_keeps_its_fields_and_gains_a_verdict() {
    let said = exits(3, "check", r#"{"id":7,"correct":1,"board":[[4, 4, 4]],"answer":[[0,4,0]]}"#);
    let verdict =
        r#""rounds":1,"correct":false,"reason":"cell","detail":"row 0, column 1: 4, should be 0""#;
    assert_eq!(
        said.out,
        format!("{{\"id\":7,\"board\":[[4, 4, 4]],\"answer\":[[0,4,0]],{verdict}}}\n")
    );
}

#[test]
fn every_kind_of_answer_gets_its_reason_and_the_score_adds_up() {
    let answers = [
        (r#","out":[[0,0,0,12]]"#, "ok"),
        (r#","Out":"[[0.0, 0, 0, 12]]""#, "ok"),
        (r#","out":[[0,0,0,13]]"#, "cell"),
        (r#","out":[[0],[0],[0],[12]]"#, "shape"),
        (r#","out":"I \"think\" so""#, "unreadable"),
        (r#","out":[[-1,-1,-1,12]]"#, "unreadable"),
        (r#","out":[[1]],"out":[[0,0,0,12]]"#, "unreadable"),
        ("", "missing"),
    ];
    let input: String = answers
        .iter()
        .map(|(answer, _)| format!("{{\"in\":\"board = [[1,1,1,12]]\"{answer}}}\n"))
        .collect();
    let said = exits(3, "check --field in --answer-field out", input);
    let verdicts: Vec<_> = lines(&said.out)
        .iter()
        .map(|graded| json!([graded["reason"], graded["correct"], graded["detail"] == ""]))
        .collect();
    assert_eq!(
        verdicts,
        answers.map(|(_, reason)| json!([reason, reason == "ok", reason == "ok"]))
    );
    assert_says(
        &said.err,
        &[
            "2 of 8 answers correct (25.0%)",
            "1 cell, 1 shape, 3 unreadable, 1 missing",
            "rounds  correct",
        ],
    );
}

#[test]
fn wrong_answers_still_write_the_outputs() {
    let sandbox = Sandbox::new();
    sandbox.exits(3, "check -o graded --stats stats", r#"{"board":[[1]],"answer":[[2]]}"#);
    assert_eq!(
        (&sandbox.json("graded")["reason"], &sandbox.json("stats")["boards"]),
        (&json!("cell"), &json!(1))
    );
}

#[test]
fn a_good_score_cannot_come_by_accident() {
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
