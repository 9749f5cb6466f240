use serde_json::json;

use crate::sandbox::{Sandbox, assert_says, exits, lines};

#[test]
fn a_record_keeps_its_fields_and_gains_a_verdict() {
    let said = exits(
        3,
        "check --replace-fields",
        r#"{"id":7,"correct":1,"board":[[4, 4, 4]],"answer":[[0,4,0]]}"#,
    );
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
            "in the field \"out\"",
            "7.1% to 59.1%",
            "unreadable        3  37.5%",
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

const REPLIES: &str = r#"{"doc":{"board":[[4,4,4]]},"r":["\ud83d\nAnswer: [[0, 0, 0]]."]}
{"doc":{"board":[[4,4,4]]},"r":["It stays <answer>[[4,4,4]]</answer>"]}
{"doc":{"board":[[1,2]]},"r":[[[1,2]]]}
{"doc":{"board":[[1,2]]},"r":["<think>[[1,2]]"]}
{"doc":{"board":[[1,2]]},"r":[]}"#;

#[test]
fn nested_replies_are_graded_and_their_scores_stored_and_merged() {
    let sandbox = Sandbox::new();
    let check = "check --field doc.board --answer-field r.0";
    assert_says(&sandbox.exits(3, &format!("{check} --stats plain"), REPLIES).err, &["--extract"]);
    let said = sandbox.exits(3, &format!("{check} --extract --explain --stats s"), REPLIES);
    let mistakes = Vec::from_iter(
        lines(&said.out.replace("\\ud83d", "")).into_iter().map(|line| line["mistake"].clone()),
    );
    assert_eq!(mistakes, ["ok", "unchanged", "ok", "unreadable", "missing"]);
    assert!(said.err.contains("unchanged         1") && !said.err.contains("--extract finds"));

    sandbox.exits(0, "run --stats none", "[[1]]");
    assert_eq!(sandbox.json("none").get("graded"), None);
    let table = sandbox.exits(0, "stats s none plain -o all --html page", "").out;
    let by_mistake = [("missing", 2), ("unchanged", 1), ("unreadable", 4)]
        .map(|(name, boards)| json!({"mistake": name, "boards": boards}));
    let by_rounds =
        json!([{"rounds": 0, "boards": 6, "correct": 2}, {"rounds": 1, "boards": 4, "correct": 1}]);
    assert_eq!(
        sandbox.json("all")["graded"],
        json!({"boards": 10, "correct": 3, "by_rounds": by_rounds, "by_mistake": by_mistake})
    );
    assert_says(
        &table,
        &["3 of 10 answers correct", "33.3%", "is consistent with returning the input board"],
    );
    assert_says(
        &sandbox.read("page"),
        &["Accuracy by depth", r#""answers">4</td><td data-label="score">25.0%<"#, "unchanged"],
    );

    let hostile = sandbox.read("s").replace("unchanged", "<img src=x>\\u001b");
    assert_says(&exits(0, "stats - --html -", &hostile).out, &["&lt;img src=x&gt;\\u{1b}"]);
    exits(2, "stats -", sandbox.read("s").replace("\"correct\":2", "\"correct\":3"));
}

#[test]
fn show_marks_an_answers_wrong_cells_and_names_its_mistake() {
    let show = |record: u32| {
        exits(
            0,
            &format!("show --field doc.board --answer-field r.0 --extract --record {record}"),
            REPLIES,
        )
        .out
    };
    assert_says(&show(1), &["Answer: ok", "The answer is right."]);
    assert_says(
        &show(2),
        &["Answer: unchanged", "<4><4><4>", "is consistent with returning the input board"],
    );
    assert_says(&show(4), &["unreadable: the reply ends inside <think>"]);
    for svg in ["", " --svg -"] {
        let small = exits(
            0,
            &format!("show --answer-field a{svg}"),
            r#"{"board":[[1,2],[3,4]],"a":[[9]]}"#,
        );
        assert_says(&small.out, &["Answer: shape", "1x1, should be 2x2"]);
    }
}
