use serde_json::{Value, json};

use crate::sandbox::{assert_says, exits};

const RIGHT: &str = "[[0,0,0],[1,2,3]]";
const WRONG: &str = "[[0,0,0],[1,2,4]]";

fn record(answer: &Value) -> String {
    format!("{}\n", json!({"board": [[1, 2, 3], [4, 4, 4]], "answer": answer}))
}

/// Its reason and its detail.
fn verdict(flags: &str, answer: &Value) -> String {
    let wrong_too = record(answer) + &record(&json!(WRONG));
    let out = exits(3, format!("check --extract {flags}").trim_end(), wrong_too).out;
    let result: Value = serde_json::from_str(out.lines().next().unwrap()).unwrap();
    assert_eq!(result["answer"], *answer);
    format!("{} {}", result["reason"].as_str().unwrap(), result["detail"].as_str().unwrap())
}

fn said(role: &str, content: Value) -> Value {
    json!({"role": role, "content": content})
}

#[test]
fn the_assistants_last_text_is_graded() {
    let parts = json!([
        {"type": "text", "text": "So [[0,0,0],"},
        {"type": "output_text", "text": "\n[1,2,3]]"},
        {"type": "thinking", "text": WRONG},
    ]);
    let message = said("assistant", json!(RIGHT));
    for answer in [
        json!([[RIGHT]]),
        said("ASSISTANT", json!(RIGHT)),
        json!([said("assistant", json!(WRONG)), said("user", json!("Again.")), message]),
        json!([{"type": "reasoning"}, said("assistant", parts.clone())]),
        message,
        parts,
        json!([["0", "0", "0"], ["1", "2", "3"]]),
    ] {
        assert_eq!(verdict("", &answer), "ok ", "{answer}");
    }
}

#[test]
fn no_other_text_is() {
    let message = said("assistant", json!(RIGHT));
    for (answer, cause) in [
        (said("user", json!(RIGHT)), "not the assistant's"),
        (json!([message, said("tool", json!(RIGHT))]), "not the assistant's"),
        (json!([message, {"type": "text", "text": RIGHT}]), "not the assistant's"),
        (json!([{"content": RIGHT}]), "has no text"),
        (json!({"role": "assistant", "content": null, "reasoning": RIGHT}), "has no text"),
        (json!([{"type": "reasoning", "text": RIGHT}]), "has no text"),
        (json!([[RIGHT, RIGHT]]), "several replies; grade one, such as answer.0.0"),
        (json!([[message], [message]]), "such as answer.0"),
    ] {
        assert_says(&verdict("", &answer), &["unreadable", cause]);
    }
}

#[test]
fn a_message_without_extract_gets_the_hint() {
    let answer = said("assistant", json!("0 0 0\n1 2 3"));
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
fn a_reply_of_another_size_is_told_its_own() {
    assert_eq!(verdict("", &json!("7 7 7 7 7\n".repeat(9))), "shape 9x5, should be 2x3");
}
