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
        {"type": "text", "text": "Answer: [[0,0,0],"},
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
        json!({"role": "model", "parts": [{"text": WRONG, "thought": true}, {"text": RIGHT}]}),
        said("assistant", json!([{"reasoningContent": {"text": WRONG}}, {"text": RIGHT}])),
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
    let message = said("assistant", json!(RIGHT));
    let content = json!({"role": "model", "parts": [{"text": RIGHT, "thought": null}]});
    let output = json!([{"type": "reasoning"}, said("assistant", json!([{"type": "output_text", "text": RIGHT}]))]);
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
fn answer_after_is_not_applied_where_the_thinking_is_apart_from_the_text() {
    let with_thinking =
        |thinking| json!({"role": "assistant", "reasoning_content": thinking, "content": RIGHT});
    let plain = said("assistant", json!(RIGHT));
    for (answer, reason) in [
        (with_thinking(json!("Hmm.")), "ok"),
        (json!([{"type": "thinking", "thinking": "Hmm."}, {"type": "text", "text": RIGHT}]), "ok"),
        (json!({"output": [{"type": "reasoning"}, plain]}), "ok"),
        (with_thinking(json!(null)), "unreadable"),
        (with_thinking(json!("")), "unreadable"),
        (json!([with_thinking(json!("Hmm.")), said("user", json!("Again.")), plain]), "unreadable"),
        (json!({"reasoning": {"effort": "low"}, "output": [plain]}), "unreadable"),
    ] {
        assert!(verdict("--answer-after </think>", &answer).starts_with(reason), "{answer}");
    }
}

#[test]
fn a_reply_of_another_size_is_told_its_own() {
    assert_eq!(verdict("", &json!("7 7 7 7 7\n".repeat(9))), "shape 9x5, should be 2x3");
}
