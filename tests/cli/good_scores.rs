//! What `check` says of a score that is better than it should be.

use crate::sandbox::{Sandbox, assert_says, exits};

/// A record whose `answer` is the gold one.
fn with_gold(fields: &str) -> String {
    format!("{{\"board\":[[4,4,4]],\"answer\":\"[[0,0,0]]\"{fields}}}\n")
}

#[test]
fn a_reply_that_is_not_graded_gets_one_warning() {
    for name in ["completion", "Response", "OUTPUT", "reply", "generation", "resps", "messages"] {
        let with_reply = with_gold(&format!(",\"{name}\":[\"No idea.\"]"));
        let said = exits(0, "check -q --extract", with_gold("") + &with_reply.repeat(3));
        assert_says(&said.err, &["warning: <stdin>:2:", &format!("--answer-field {name}")]);
        assert_eq!(said.err.lines().count(), 1);
    }
}

#[test]
fn there_is_no_warning_without_a_doubt() {
    let with_reply = with_gold(r#","reply":"No idea.""#);
    for (flags, record) in [
        ("", with_reply.clone()),
        (" --extract --answer-field answer", with_reply),
        (" --extract", with_gold(r#","reply":null,"replies":"?","a":{"reply":"?"}"#)),
        (" --extract --field output", with_gold(r#","output":[[5,5,5]]"#)),
        (" --extract --field output.b", with_gold(r#","output":{"b":[[5,5,5]]}"#)),
    ] {
        assert_eq!(exits(0, &format!("check -q{flags}"), record).err, "", "{flags}");
    }
}

#[test]
fn a_resumed_run_warns_and_gives_the_baseline_as_the_first_did() {
    let sandbox = Sandbox::new();
    let records = with_gold(r#","reply":"?""#) + r#"{"board":[[1]],"answer":[[1]],"reply":"?"}"#;
    sandbox.write("in/a.ndjson", &records).write("in/b.ndjson", &records);
    let check = "check in -o out/ --resume --extract";
    sandbox.exits(0, &format!("{check} --answer-field answer"), "");
    for skips in [false, true] {
        let said = sandbox.exits(0, check, "").err;
        assert_eq!(said.contains("skipped 2 shards"), skips);
        assert_eq!(said.matches("looks like the model's reply").count(), 1);
        assert_says(&said, &["unchanged would score 50.0%"]);
    }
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
