//! No field of the input is lost to one that a command adds.

use serde_json::{Value, json};

use crate::sandbox::{GOOD, GOOD_OUT, Sandbox, assert_says, exits, lines};

/// Each command with all the fields that it can add, and a record for it.
const COMMANDS: [(&str, &str); 4] = [
    ("run --trace --fingerprint", r#"{"board":[[1,2,3],[4,4,4]]}"#),
    ("check --explain", r#"{"board":[[4,4,4]],"answer":[[0,0,0]]}"#),
    ("swaps", r#"{"board":[[1,2,1],[3,1,3]]}"#),
    (
        "play -n 9 --explain --bot lookahead,lookahead",
        r#"{"rows":5,"cols":5,"colors":4,"moves":3,"goal":{"total":14},"mechanics":{"specials":true}}"#,
    ),
];

fn first_result(arguments: &str, record: &Value) -> Value {
    lines(&exits(0, arguments, record.to_string()).out).remove(0)
}

#[test]
fn every_added_field_stops_the_run_unless_it_is_prefixed_or_replaced() {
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
            let said = exits(2, &format!("{command} --skip-bad"), input);
            let key = format!("<stdin>:2: the record's own \"{name}\"");
            assert_says(&said.err, &[&key, "--prefix", "--replace-fields"]);
            assert!(lines(&said.out).iter().all(|line| *line == result));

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
fn an_equal_value_or_a_null_loses_nothing() {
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
fn a_lost_field_is_found_at_its_place_among_records_that_lose_none() {
    let sandbox = Sandbox::new();
    let with_rounds = |rounds| GOOD.replace('{', &format!("{{\"rounds\":{rounds},"));
    sandbox.write("in/a.json", GOOD.repeat(9000) + &with_rounds(1).repeat(9000) + &with_rounds(2));
    for output in ["out", "parts/ --parts 3", "parts/ --parts 3 --keep-going"] {
        let said = sandbox.exits(2, &format!("run in --rejects bad -o {output}"), "");
        assert_says(&said.err, &["in/a.json:18001: the record's own \"rounds\", `2`, would be"]);
    }
    assert_eq!(sandbox.files(), ["in", "parts"]);
}

#[test]
fn names_that_the_user_chose_take_no_prefix_and_are_guarded_too() {
    assert_eq!(
        exits(0, "run --prefix x_ --output-field rounds --source-field crushed", "[[1,1,1]]").out,
        r#"{"board":[[1,1,1]],"rounds":[[0,0,0]],"x_rounds":1,"x_crushed":3,"crushed":"<stdin>"}"#
            .to_owned()
            + "\n"
    );
    for flag in ["--output-field", "--source-field"] {
        let said = exits(2, &format!("run --prefix x_ {flag} id"), GOOD);
        assert_says(&said.err, &[&format!("give {flag} another name")]);
    }
    exits(2, "run --field doc.board --output-field doc", r#"{"doc":{"board":[[1]],"notes":1}}"#);
    exits(0, "run --output-field board", GOOD);
    exits(0, "run --field rounds --prefix x_", r#"{"rounds":[[1]]}"#);
    for pointless in ["run --bare --prefix x_", "play --log --prefix x_"] {
        assert_says(&exits(2, pointless, "").err, &["--prefix"]);
    }
}

#[test]
fn replacing_drops_the_results_that_this_run_does_not_write() {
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
