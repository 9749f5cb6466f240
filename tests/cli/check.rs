//! Tests of `check`: its verdicts and summary, and how `--extract` finds the answer in a model's
//! reply, chat message or API response.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, assert_says, exits, lines};

#[test]
fn a_record_keeps_its_fields_and_gains_a_verdict() {
    let printed = exits(
        3,
        "check --replace-fields",
        r#"{"id":7,"correct":1,"board":[[4, 4, 4]],"answer":[[0,4,0]]}"#,
    );
    let verdict =
        r#""rounds":1,"correct":false,"reason":"cell","detail":"row 0, column 1: 4, should be 0""#;
    assert_eq!(
        printed.out,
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
    let printed = exits(3, "check --field in --answer-field out", input);
    let verdicts: Vec<_> = lines(&printed.out)
        .iter()
        .map(|graded| json!([graded["reason"], graded["correct"], graded["detail"] == ""]))
        .collect();
    assert_eq!(
        verdicts,
        answers.map(|(_, reason)| json!([reason, reason == "ok", reason == "ok"]))
    );
    assert_says(
        &printed.err,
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

/// Five nested records, whose replies are right, unchanged, right, unreadable and missing.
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
    let printed = sandbox.exits(3, &format!("{check} --extract --explain --stats s"), REPLIES);
    let mistakes = Vec::from_iter(
        lines(&printed.out.replace("\\ud83d", "")).into_iter().map(|line| line["mistake"].clone()),
    );
    assert_eq!(mistakes, ["ok", "unchanged", "ok", "unreadable", "missing"]);
    assert!(
        printed.err.contains("unchanged         1") && !printed.err.contains("--extract finds")
    );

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

/// The right answer for the board of [`record`].
const RIGHT: &str = "[[0,0,0],[1,2,3]]";
const WRONG: &str = "[[0,0,0],[1,2,4]]";

/// Returns a line that has a fixed board and this answer.
fn record(answer: &Value) -> String {
    format!("{}\n", json!({"board": [[1, 2, 3], [4, 4, 4]], "answer": answer}))
}

/// Grades `answer` with `check --extract`, and returns the verdict's reason and detail.
fn verdict(flags: &str, answer: &Value) -> String {
    let wrong_too = record(answer) + &record(&json!(WRONG));
    let out = exits(3, format!("check --extract {flags}").trim_end(), wrong_too).out;
    let result: Value = serde_json::from_str(out.lines().next().unwrap()).unwrap();
    assert_eq!(result["answer"], *answer);
    format!("{} {}", result["reason"].as_str().unwrap(), result["detail"].as_str().unwrap())
}

/// Returns a chat message.
fn chat_message(role: &str, content: Value) -> Value {
    json!({"role": role, "content": content})
}

#[test]
fn the_assistants_last_text_is_graded() {
    let parts = json!([
        {"type": "text", "text": "Answer: [[0,0,0],"},
        {"type": "output_text", "text": "\n[1,2,3]]"},
        {"type": "thinking", "text": WRONG},
    ]);
    let message = chat_message("assistant", json!(RIGHT));
    for answer in [
        json!([[RIGHT]]),
        chat_message("ASSISTANT", json!(RIGHT)),
        json!([
            chat_message("assistant", json!(WRONG)),
            chat_message("user", json!("Again.")),
            message
        ]),
        json!([{"type": "reasoning"}, chat_message("assistant", parts.clone())]),
        message,
        parts,
        json!({"role": "model", "parts": [{"text": WRONG, "thought": true}, {"text": RIGHT}]}),
        chat_message("assistant", json!([{"reasoningContent": {"text": WRONG}}, {"text": RIGHT}])),
        json!([["0", "0", "0"], ["1", "2", "3"]]),
    ] {
        assert_eq!(verdict("", &answer), "ok ", "{answer}");
    }
}

#[test]
fn text_that_is_not_the_assistants_one_last_reply_is_unreadable() {
    let message = chat_message("assistant", json!(RIGHT));
    for (answer, cause) in [
        (chat_message("user", json!(RIGHT)), "not the assistant's"),
        (json!([message, chat_message("tool", json!(RIGHT))]), "not the assistant's"),
        (json!([message, {"type": "text", "text": RIGHT}]), "not the assistant's"),
        (json!([{"content": RIGHT}]), "has no text"),
        (json!({"role": "assistant", "content": null, "reasoning": RIGHT}), "has no text"),
        (json!([{"type": "reasoning", "text": RIGHT}]), "has no text"),
        (json!([[RIGHT, RIGHT]]), "several replies; grade one, such as answer.0.0"),
        (json!([[message], [message]]), "such as answer.0"),
        (json!({"choices": [{"message": message}, {"message": message}]}), "answer.choices.0"),
        (json!([{"text": "", "finish_reason": "stop"}, {"text": RIGHT}]), "several replies"),
        (json!({"role": "assistant", "content": RIGHT, "phase": "commentary"}), "commentary"),
        (json!({"error": {"message": RIGHT}}), "has no text"),
    ] {
        assert_says(&verdict("", &answer), &["unreadable", cause]);
    }
}

#[test]
fn a_whole_response_is_read_unless_it_is_unfinished() {
    let message = chat_message("assistant", json!(RIGHT));
    let content = json!({"role": "model", "parts": [{"text": RIGHT, "thought": null}]});
    let output = json!([{"type": "reasoning"}, chat_message("assistant", json!([{"type": "output_text", "text": RIGHT}]))]);
    for (response, finished, unfinished) in [
        (json!({"choices": [{"message": message, "finish_reason": "?"}]}), "stop", "length"),
        (json!({"text": RIGHT, "finish_reason": "?", "stop_reason": "</answer>"}), "stop", "abort"),
        (json!({"status": "?", "output": output}), "completed", "incomplete"),
        (
            json!({"role": "assistant", "content": RIGHT, "stop_reason": "?"}),
            "end_turn",
            "max_tokens",
        ),
        (json!({"candidates": [{"content": content, "finishReason": "?"}]}), "STOP", "MAX_TOKENS"),
        (json!([{"content": content, "finish_reason": "?"}]), "STOP", "SAFETY"),
        (json!({"output": {"message": message}, "stopReason": "?"}), "end_turn", "max_tokens"),
        (json!({"message": message, "done_reason": "?"}), "stop", "length"),
        (json!({"response": RIGHT, "done_reason": "?"}), "stop", "length"),
        (json!({"message": message, "done": "?"}), "true", "false"),
        (json!({"message": message, "native_finish_reason": "?"}), "STOP", "MAX_TOKENS"),
        (json!({"outputs": [{"text": RIGHT, "finish_reason": "?"}]}), "stop", "length"),
        (json!({"role": "assistant", "content": RIGHT, "channel": "?"}), "final", "analysis"),
    ] {
        let with = |reason| response.to_string().replace('?', reason).parse().unwrap();
        assert_eq!(verdict("", &with(finished)), "ok ", "{response}");
        assert_says(&verdict("", &with(unfinished)), &["unreadable", "token limit"]);
    }
    let twice = record(&json!({"message": message, "done_reason": "length"}))
        .replace(r#""done_reason""#, r#""done_reason":"length","done_reason""#);
    assert_says(&exits(3, "check --extract", twice).out, &["done_reason twice"]);
}

#[test]
fn the_summary_tells_unreadable_replies_from_wrong_ones() {
    let replies = [
        RIGHT.into(),
        WRONG.into(),
        format!("It is {RIGHT}"),
        format!("It is {WRONG}"),
        "?".into(),
    ];
    let records = replies.map(|reply| record(&json!(reply))).concat();
    let strict = exits(3, "check --extract", &records).err;
    let counts = "3 unreadable, besides 1 wrong; --extract=loose would score 1 of the unreadable";
    assert_says(&strict, &["1 of 5 answers correct", counts]);
    let loose = exits(3, "check --extract=loose", &records).err;
    assert!(loose.starts_with("2 of 5 answers correct") && !loose.contains("--extract"));
    for (flag, says) in [("--extract", "declares no answer"), ("--extract=loose", "is right")] {
        let show = format!("show --record 3 --answer-field answer {flag}");
        assert_says(&exits(0, &show, &records).out, &[says]);
    }
    assert_says(&exits(2, "show --extract", "").err, &["--answer-field"]);
}

#[test]
fn a_message_without_extract_gets_the_hint() {
    let answer = chat_message("assistant", json!("0 0 0\n1 2 3"));
    assert_says(&exits(3, "check", record(&answer)).err, &["--extract finds it"]);
}

#[test]
fn answer_after_needs_its_text_in_the_reply() {
    let flag = "--answer-after </think>";
    assert_eq!(verdict(flag, &json!(format!("{WRONG}</think>{RIGHT}"))), "ok ");
    assert_says(&verdict(flag, &json!(RIGHT)), &["unreadable", "must come after"]);
    let show = format!("show --answer-field answer --extract {flag}");
    assert_says(&exits(0, &show, record(&json!(RIGHT))).out, &["must come after"]);
    assert_says(&exits(2, &format!("check {flag}"), "").err, &["--extract"]);
    assert_says(&exits(2, "check --extract --answer-after=", "").err, &["--answer-after"]);
}

#[test]
fn answer_after_is_not_applied_where_the_thinking_is_apart_from_the_text() {
    let with_thinking =
        |thinking| json!({"role": "assistant", "reasoning_content": thinking, "content": RIGHT});
    let plain = chat_message("assistant", json!(RIGHT));
    for (answer, reason) in [
        (with_thinking(json!("Hmm.")), "ok"),
        (json!([{"type": "thinking", "thinking": "Hmm."}, {"type": "text", "text": RIGHT}]), "ok"),
        (json!({"output": [{"type": "reasoning"}, plain]}), "ok"),
        (with_thinking(json!(null)), "unreadable"),
        (with_thinking(json!("")), "unreadable"),
        (
            json!([with_thinking(json!("Hmm.")), chat_message("user", json!("Again.")), plain]),
            "unreadable",
        ),
        (json!({"reasoning": {"effort": "low"}, "output": [plain]}), "unreadable"),
    ] {
        assert!(verdict("--answer-after </think>", &answer).starts_with(reason), "{answer}");
    }
}

#[test]
fn a_reply_of_the_wrong_shape_has_its_shape_in_the_detail() {
    assert_eq!(verdict("", &json!("7 7 7 7 7\n".repeat(9))), "shape 9x5, should be 2x3");
}
