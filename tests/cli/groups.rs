use serde_json::{Value, json};

use crate::sandbox::{Sandbox, assert_says, exits};

/// A record with these fields before its board.
fn record(fields: &str, is_right: bool) -> String {
    format!("{{{fields}\"board\":[[4,4,4]],\"answer\":[[0,{},0]]}}\n", u8::from(!is_right))
}

/// A group for each of `ids`.
fn numbered(ids: std::ops::Range<u32>) -> String {
    ids.map(|id| record(&format!("\"id\":{id},"), true)).collect()
}

fn by_group(groups: &[(&str, u64, u64)]) -> Value {
    let bin = |&(group, boards, correct): &(&str, u64, u64)| {
        let wrong =
            (boards > correct).then(|| json!({"mistake": "cell", "boards": boards - correct}));
        json!({
            "group": group, "boards": boards, "correct": correct,
            "by_rounds": [{"rounds": 1, "boards": boards, "correct": correct}],
            "by_mistake": Vec::from_iter(wrong),
        })
    };
    groups.iter().map(bin).collect()
}

fn models() -> String {
    let records = [
        (r#""run":{"model":"b"},"#, true),
        (r#""run":{"model":"\u0062"},"#, false),
        (r#""Run":{"Model":7},"#, true),
        (r#""run":{"model":[1, "a b"]},"#, false),
        (r#""run":{"model":null},"#, true),
        ("", false),
    ];
    records.map(|(fields, is_right)| record(fields, is_right)).concat()
}

#[test]
fn groups_are_scored_and_stored_and_change_no_record() {
    let sandbox = Sandbox::new();
    let grouped = sandbox.exits(3, "check --group-by run.model --stats grouped", models());
    let plain = sandbox.exits(3, "check --stats plain", models());
    assert_eq!(grouped.out, plain.out);
    assert_eq!(sandbox.json("plain")["graded"].get("by_group"), None);
    assert_eq!(
        sandbox.json("grouped")["graded"]["by_group"],
        by_group(&[("", 2, 1), ("7", 1, 1), (r#"[1,"a b"]"#, 1, 0), ("b", 2, 1)])
    );
    let words = grouped.err.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_says(&words, &["(none) 1 2 50.0% 9.5% to 90.5%", "7 1 1 100% 20.7% to 100%"]);

    sandbox.write("again", sandbox.read("grouped"));
    let merged = sandbox.exits(0, "stats grouped plain again -o all", "").out;
    assert_says(&merged, &["6 answers graded without --group-by"]);
    assert_eq!(sandbox.json("all")["graded"]["by_group"][3], by_group(&[("b", 4, 2)])[0]);
    assert_eq!(sandbox.exits(0, "stats all", "").out, merged);
}

#[test]
fn groups_that_contradict_the_totals_are_refused() {
    let stats = exits(3, "check --group-by run.model -o out --stats -", models()).out;
    let group = r#""group":"7","boards":1,"correct":1"#;
    for (boards, correct) in [(0, 1), (2, 2), (1, 0), (u64::MAX, u64::MAX)] {
        let wrong = format!(r#""group":"7","boards":{boards},"correct":{correct}"#);
        assert_says(&exits(2, "stats -", stats.replace(group, &wrong)).err, &["contradict"]);
    }
    let own_tables = format!(r#"{group},"by_rounds":[{{"rounds":1,"boards":1,"correct":1}}]"#);
    for (boards, correct) in [(2, 2), (1, 0), (1, 2)] {
        let wrong = format!(
            r#"{group},"by_rounds":[{{"rounds":1,"boards":{boards},"correct":{correct}}}]"#
        );
        assert_says(&exits(2, "stats -", stats.replace(&own_tables, &wrong)).err, &["contradict"]);
    }
}

#[test]
fn scores_that_were_grouped_by_different_fields_are_not_merged() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.json", record(r#""model":"a","prompt":"a","#, true));
    for (field, output) in [("model", "-"), ("MODEL", "-"), ("prompt", "out/")] {
        sandbox.exits(0, &format!("check in -o {output} --group-by {field} --stats {field}.s"), "");
        assert_eq!(sandbox.json(&format!("{field}.s"))["graded"]["grouped_by"], field);
    }
    sandbox.exits(0, "stats model.s MODEL.s -o merged.s", "");
    assert_eq!(sandbox.json("merged.s")["graded"]["by_group"], by_group(&[("a", 2, 2)]));
    let said = sandbox.exits(2, "stats merged.s prompt.s", "");
    assert_says(&said.err, &["prompt.s: ", "by \"model\"", "by \"prompt\""]);
}

/// As version 0.2.0 wrote it, for a right and a wrong answer of the model `a`.
const GROUPS_OF_0_2: &str = r#"{"version":1,"boards":2,"rejected":0,"cells":6,"crushed":6,"rounds":2,"already_stable":0,"cleared":2,"floating":0,"by_rounds":[{"rounds":1,"boards":2}],"by_crushed_percent":[{"percent":100,"boards":2}],"by_size":[{"rows":1,"cols":3,"boards":2}],"deepest":{"rounds":1,"file":"<stdin>","line":1,"record":1},"graded":{"boards":2,"correct":1,"by_rounds":[{"rounds":1,"boards":2,"correct":1}],"by_mistake":[{"mistake":"cell","boards":1}],"by_group":[{"group":"a","boards":2,"correct":1}]},"run":{"seconds":0.003596274,"input_bytes":102,"threads":2,"kernel":"avx2+pext"}}"#;

#[test]
fn groups_that_an_older_release_stored_open_and_merge() {
    let sandbox = Sandbox::new();
    sandbox.write("old", GROUPS_OF_0_2);
    assert_says(
        &sandbox.exits(0, "stats old --html -", "").out,
        &[r#">a</td><td data-label="correct">1</td><td data-label="answers">2<"#],
    );
    sandbox.exits(0, "check --group-by model --stats new", record(r#""model":"a","#, true));
    sandbox.exits(0, "stats old new -o both", "");
    let mut merged = by_group(&[("a", 1, 1)]);
    (merged[0]["boards"], merged[0]["correct"]) = (json!(3), json!(2));
    assert_eq!(sandbox.json("both")["graded"]["by_group"], merged);
    assert_says(
        &sandbox.exits(0, "stats both --html -", "").out,
        &["For 2 answers graded by version 0.2.0"],
    );
}

#[test]
fn a_merge_that_could_not_be_read_back_is_not_written() {
    let sandbox = Sandbox::new();
    let stats = exits(0, "check --group-by m -o out --stats -", record(r#""m":"@","#, true)).out;
    for name in ["a", "b"] {
        sandbox.write(name, stats.replace('@', &name.repeat(33 << 20)));
    }
    assert_says(&sandbox.exits(2, "stats a b -o both", "").err, &["read back", "64 MiB"]);
    assert_eq!(sandbox.files(), ["a", "b"]);
}

#[test]
fn a_field_that_no_record_has_is_wrong_usage_but_a_null_one_is_not() {
    let sandbox = Sandbox::new();
    let said = sandbox.exits(2, "check --group-by modle -o out --stats stats", models());
    assert_says(&said.err, &["\"modle\"", "--group-by"]);
    assert!(sandbox.files().is_empty());
    exits(0, "check --group-by model", record(r#""model":null,"#, true));
}

#[test]
fn a_bad_record_is_in_no_group() {
    let sandbox = Sandbox::new();
    let fields = [r#""m":"a","#, r#""m":"b","m":"c","#, r#""m":"d","expected":"?","#];
    let input = fields.map(|fields| record(fields, true)).concat();
    let said = sandbox.exits(0, "check --group-by m --skip-bad --stats stats", input);
    assert_says(&said.err, &["two m fields"]);
    assert_eq!(sandbox.json("stats")["graded"]["by_group"], by_group(&[("a", 1, 1)]));
}

#[test]
fn ten_thousand_groups_are_the_most_and_twenty_are_listed() {
    let said = exits(0, "check --group-by id", numbered(0..10_000));
    assert_eq!(said.err.matches("20.7% to 100%").count(), 20);
    assert_says(&said.err, &["and 9,980 more groups"]);
    let too_many = numbered(0..10_001) + "a bad record, which comes too late to matter\n";
    assert_says(&exits(2, "check --group-by id", too_many).err, &["more than 10,000 groups"]);
    let long = (0..9).map(|id| record(&format!("\"id\":\"{id}{}\",", "x".repeat(1 << 20)), true));
    assert_says(&exits(2, "check --group-by id", long.collect::<String>()).err, &["8 MiB"]);
}

#[test]
fn the_limit_holds_across_shards() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.ndjson", numbered(0..6000)).write("in/b.ndjson", numbered(6000..10_001));
    assert_says(&sandbox.exits(2, "check in -o out/ --group-by id", "").err, &["10,000 groups"]);
}

#[test]
fn a_resumed_run_has_the_groups_of_the_shards_that_it_skips() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.ndjson", models()).write("in/b.ndjson", record("", true));
    let check = "check in -o out/ --resume --stats stats";
    sandbox.exits(3, check, "");
    for skips in [false, true] {
        let said = sandbox.exits(3, &format!("{check} --group-by run.model"), "");
        assert_eq!(said.err.contains("skipped 2 shards"), skips);
        assert_eq!(
            sandbox.json("stats")["graded"]["by_group"],
            by_group(&[("", 3, 2), ("7", 1, 1), (r#"[1,"a b"]"#, 1, 0), ("b", 2, 1)])
        );
    }
}

#[test]
fn a_name_cannot_steer_the_terminal() {
    let said = exits(0, "check --group-by m", record(r#""m":"\u001b[2J\n\u202e","#, true));
    assert_says(&said.err, &[r"\u{1b}[2J\n\u{202e}"]);
}
