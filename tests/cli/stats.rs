//! Tests of statistics files and the reports on them: opening and merging files with `stats`,
//! scores by group (`check --group-by`), and the order and scales of the tables and HTML pages.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, assert_says, exits, single_spaced};

/// A statistics file of format version 1, which every release must be able to open.
const VERSION_1: &str = r#"{"version":1,"boards":100,"rejected":2,"cells":900,"crushed":450,"rounds":158,"already_stable":50,"cleared":1,"floating":3,"by_rounds":[{"rounds":0,"boards":50},{"rounds":3,"boards":49},{"rounds":11,"boards":1}],"by_crushed_percent":[{"percent":0,"boards":50},{"percent":100,"boards":50}],"by_size":[{"rows":3,"cols":3,"boards":100}],"deepest":{"rounds":11,"file":"<img src=x>\u001b","line":9,"record":8},"run":{"seconds":0.001,"input_bytes":58,"threads":2,"kernel":"avx2"}}"#;

#[test]
fn a_version_1_file_opens_whole() {
    let without_run = VERSION_1.split(",\"run\"").next().unwrap().to_owned() + "}\n";
    assert_eq!(exits(0, "stats - -o -", VERSION_1).out, without_run);
    assert_eq!(
        exits(0, "stats - -o -", VERSION_1.replacen('{', "\u{feff}{\"later\":[1],", 1)).out,
        without_run
    );
}

#[test]
fn the_table_has_the_averages_and_a_histogram() {
    let table = exits(0, "stats -", VERSION_1).out;
    let words = single_spaced(&table);
    assert_says(
        &words,
        &[
            "mean rounds 1.58",
            "median rounds 0",
            "99th percentile 3",
            "most rounds 11",
            "3 49 49.0% ███",
        ],
    );
    assert!(!table.contains('\x1b'));
}

#[test]
fn merging_adds_up_and_keeps_the_first_of_the_deepest() {
    let sandbox = Sandbox::new();
    sandbox.write("a", VERSION_1).write("b", VERSION_1.replace("\"line\":9", "\"line\":1")).exits(
        0,
        "run --stats none.gz",
        "",
    );
    sandbox.exits(0, "stats none.gz a b -o all", "");
    let all = sandbox.json("all");
    assert_eq!(
        [&all["boards"], &all["by_rounds"][1], &all["deepest"]["line"]],
        [&json!(200), &json!({"rounds": 3, "boards": 98}), &json!(9)]
    );
    sandbox.exits(0, "stats none.gz --html page", "");
    sandbox.exits(2, "stats a b -o a", "");
}

#[test]
fn other_files_are_refused_with_advice() {
    for not_statistics in [
        "",
        "[[1]]",
        "{\"board\":[[1]]}\n{}",
        "{\"version\":1}",
        &VERSION_1.replace("\"version\":1", "\"version\":0"),
    ] {
        assert_says(&exits(2, "stats -", not_statistics).err, &["--stats FILE"]);
    }
    assert_says(&exits(2, "stats -", "{\"version\":2}").err, &["version 2", "upgrade"]);
}

#[test]
fn absurd_counts_are_drawn_or_refused_without_a_panic() {
    let sandbox = Sandbox::new();
    let max = u64::MAX;
    let absurd = json!({
        "version": 1, "boards": max, "rejected": max, "cells": max, "crushed": max, "rounds": max / 3,
        "already_stable": max - 1, "cleared": 1, "floating": max,
        "by_rounds": [{"rounds": 0, "boards": max - 1}, {"rounds": max / 3, "boards": 1}],
        "by_crushed_percent": [{"percent": 100, "boards": max}],
        "by_size": [{"rows": max, "cols": max, "boards": max}],
        "deepest": {"rounds": max / 3, "file": "a", "line": max, "record": max},
    });
    sandbox.write("a", absurd.to_string()).write("b", absurd.to_string());
    sandbox.exits(0, "stats a --html page", "");
    assert_says(&sandbox.exits(2, "stats a b", "").err, &["too large"]);
}

#[test]
fn the_page_has_labelled_charts_at_two_widths_and_escapes_names() {
    let page = exits(0, "stats - --html -", VERSION_1).out;
    assert_says(
        &page,
        &[
            "&lt;img src=x&gt;",
            "&lt;stdin&gt;",
            ">rounds</text>",
            ">boards</text>",
            ">percent of cells crushed</text>",
            ">rows x columns</th>",
        ],
    );
    assert_eq!(
        (
            page.matches("<svg").count(),
            page.matches("<img").count(),
            page.matches("<script").count()
        ),
        (4, 0, 0)
    );
}

#[test]
fn counts_that_contradict_each_other_are_refused() {
    for (count, wrong) in [
        ("\"boards\":100,", "\"boards\":101,"),
        ("\"rounds\":158", "\"rounds\":157"),
        ("\"cells\":900", "\"cells\":901"),
        ("\"crushed\":450", "\"crushed\":901"),
        ("\"already_stable\":50", "\"already_stable\":44"),
        ("\"cleared\":1", "\"cleared\":51"),
        ("\"floating\":3", "\"floating\":101"),
        ("\"percent\":100", "\"percent\":101"),
        ("{\"rounds\":11,\"file", "{\"rounds\":12,\"file"),
    ] {
        assert_says(&exits(2, "stats -", VERSION_1.replacen(count, wrong, 1)).err, &["contradict"]);
    }
}

#[test]
fn a_folder_is_merged_and_an_endless_file_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("parts/a.json", VERSION_1).write("parts/b.json", VERSION_1);
    sandbox.exits(0, "stats parts -o all", "");
    assert_eq!(sandbox.json("all")["boards"], 200);
    let endless = zstd::encode_all(&vec![b' '; 65 << 20][..], 1).unwrap();
    assert_says(&exits(2, "stats -", endless).err, &["limit of 64 MiB"]);
}

/// Returns a record with a right or a wrong answer, which starts with the JSON text `fields`.
fn record(fields: &str, is_right: bool) -> String {
    format!("{{{fields}\"board\":[[4,4,4]],\"answer\":[[0,{},0]]}}\n", u8::from(!is_right))
}

/// Returns a record for each of `ids`, so that `--group-by id` makes a group of each.
fn numbered(ids: std::ops::Range<u32>) -> String {
    ids.map(|id| record(&format!("\"id\":{id},"), true)).collect()
}

/// Returns the expected `by_group` table, given each group's name, boards and correct answers.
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

/// Returns records whose `run.model` is a string, a number, a list, null or missing.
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
    let words = single_spaced(&grouped.err);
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
    for (field, output, stats) in
        [("model", "-", "lower.s"), ("MODEL", "-", "upper.s"), ("prompt", "out/", "prompt.s")]
    {
        sandbox.exits(0, &format!("check in -o {output} --group-by {field} --stats {stats}"), "");
        assert_eq!(sandbox.json(stats)["graded"]["grouped_by"], field);
    }
    sandbox.exits(0, "stats lower.s upper.s -o merged.s", "");
    assert_eq!(sandbox.json("merged.s")["graded"]["by_group"], by_group(&[("a", 2, 2)]));
    let printed = sandbox.exits(2, "stats merged.s prompt.s", "");
    assert_says(&printed.err, &["prompt.s: ", "by \"model\"", "by \"prompt\""]);
}

/// A statistics file that version 0.2.0 wrote for a right and a wrong answer of the model `a`.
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
fn grouping_by_a_field_that_no_record_has_is_wrong_usage_but_by_a_null_one_is_not() {
    let sandbox = Sandbox::new();
    let printed = sandbox.exits(2, "check --group-by modle -o out --stats stats", models());
    assert_says(&printed.err, &["\"modle\"", "--group-by"]);
    assert!(sandbox.files().is_empty());
    exits(0, "check --group-by model", record(r#""model":null,"#, true));
}

#[test]
fn a_bad_record_is_in_no_group() {
    let sandbox = Sandbox::new();
    let fields = [r#""m":"a","#, r#""m":"b","m":"c","#, r#""m":"d","expected":"?","#];
    let input = fields.map(|fields| record(fields, true)).concat();
    let printed = sandbox.exits(0, "check --group-by m --skip-bad --stats stats", input);
    assert_says(&printed.err, &["two m fields"]);
    assert_eq!(sandbox.json("stats")["graded"]["by_group"], by_group(&[("a", 1, 1)]));
}

#[test]
fn at_most_ten_thousand_groups_are_kept_and_twenty_are_listed() {
    let printed = exits(0, "check --group-by id", numbered(0..10_000));
    assert_eq!(printed.err.matches("20.7% to 100%").count(), 20);
    assert_says(&printed.err, &["and 9,980 more groups"]);
    let too_many = numbered(0..10_001) + "a bad record, which comes too late to matter\n";
    assert_says(&exits(2, "check --group-by id", too_many).err, &["more than 10,000 groups"]);
    let long = (0..9).map(|id| record(&format!("\"id\":\"{id}{}\",", "x".repeat(1 << 20)), true));
    assert_says(&exits(2, "check --group-by id", long.collect::<String>()).err, &["8 MiB"]);
}

#[test]
fn the_limit_on_groups_holds_across_shards() {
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
        let printed = sandbox.exits(3, &format!("{check} --group-by run.model"), "");
        assert_eq!(printed.err.contains("skipped 2 shards"), skips);
        assert_eq!(
            sandbox.json("stats")["graded"]["by_group"],
            by_group(&[("", 3, 2), ("7", 1, 1), (r#"[1,"a b"]"#, 1, 0), ("b", 2, 1)])
        );
    }
}

#[test]
fn control_characters_in_a_groups_name_are_escaped() {
    let printed = exits(0, "check --group-by m", record(r#""m":"\u001b[2J\n\u202e","#, true));
    assert_says(&printed.err, &[r"\u{1b}[2J\n\u{202e}"]);
}

/// Returns a board of one column that takes `rounds` rounds and ends empty.
fn column(rounds: usize) -> String {
    let above = (1..=rounds).rev().map(|color| format!("[{color}]"));
    let below = (1..=rounds).map(|color| format!("[{color}],[{color}]"));
    format!("[{}]", Vec::from_iter(above.chain(below)).join(","))
}

/// Returns a record for each pair of a model's name and a number of rounds. Its board takes that
/// many rounds, and its answer is the unchanged board.
fn unchanged(answers: &[(&str, usize)]) -> String {
    let record = |&(model, rounds): &(&str, usize)| {
        let board = if rounds == 0 { "[[1]]".into() } else { column(rounds) };
        format!("{{\"model\":\"{model}\",\"board\":{board},\"answer\":{board}}}\n")
    };
    answers.iter().map(record).collect()
}

/// The three reports on a graded run: the summary of `check`, and the table and page of `stats`.
struct Reports {
    summary: String,
    table: String,
    page: String,
}

/// Removes the parts of a page that are only for narrow screens: cell labels and second charts.
fn without_labels(page: &str) -> String {
    let without = |text: &str, start: &str, end: &str| -> String {
        let mut parts = text.split(start);
        let first = parts.next();
        first.into_iter().chain(parts.map(|part| part.split_once(end).unwrap().1)).collect()
    };
    without(&without(page, " data-label=\"", "\""), "<div class=\"narrow\">", "</div>")
}

/// Grades `records` by model, and returns the reports. The summary and table are single-spaced.
fn reports(records: String) -> Reports {
    let sandbox = Sandbox::new();
    let summary = sandbox.exits(3, "check --explain --group-by model --stats s", records).err;
    let table = sandbox.exits(0, "stats s --html page", "").out;
    Reports {
        summary: single_spaced(&summary),
        table: single_spaced(&table),
        page: without_labels(&sandbox.read("page")),
    }
}

#[test]
fn the_score_comes_first_and_then_groups_depth_and_mistakes() {
    let Reports { summary, table, .. } = reports(unchanged(&[("tiny", 0), ("tiny", 2)]));
    assert!(summary.starts_with("1 of 2 answers") && table.starts_with("1 of 2 answers"));
    for report in [&summary, &table] {
        let parts = ["50.0%", "9.5% to 90.5%", "tiny", "rounds", "is consistent with returning"];
        let places = parts.map(|part| report.find(part).expect(part));
        assert!(places.is_sorted(), "{report}");
        assert!(!report[..places[4]].contains("cells") && !report.contains("log scale"));
    }
}

#[test]
fn the_page_leads_with_the_groups_and_draws_a_line_for_each() {
    let answers = [("large", 0), ("large", 2), ("small", 1), ("small", 1), ("small", 2)];
    let page = reports(unchanged(&answers)).page;
    let (groups, pooled) = page.split_once("All answers together").unwrap();
    assert_says(
        groups,
        &[
            "</style>\n<h1>Accuracy by model</h1>",
            "<td>large</td><td>1</td><td>2</td>",
            "large, rounds 0: 1 of 1 correct",
            "small, rounds 1: 0 of 2 correct",
            "<th>unchanged</th>",
            "<td>large</td><td>50.0%</td>",
        ],
    );
    let chart = groups.split_once("Accuracy by depth, for each group").unwrap().1;
    assert_eq!(chart.matches("<polyline").count(), 2);
    assert!(!groups.contains("1 of 5") && pooled.contains("1 of 5 answers"));
}

#[test]
fn one_very_deep_board_is_shown_without_merging_the_rows_of_shallow_ones() {
    let records =
        unchanged(&[("a", 0), ("a", 1), ("a", 2)]).repeat(200) + &unchanged(&[("a", 500)]);
    let Reports { summary, table, page } = reports(records);
    for report in [&summary, &table] {
        assert_says(report, &[" 0 200 200 100% ", " 1 0 200 0% ", " 2 0 200 0% ", " 500 0 1 0% "]);
    }
    assert_says(&table, &["log scale", " 500 1 0.2% ████"]);
    assert_says(
        &page,
        &[
            "<td>2</td><td>0</td><td>200</td>",
            "rounds 2: 200 boards",
            "rounds 500: 1 board",
            "rounds; bins widen from 3",
            "boards, log scale",
            "<td>6x1</td><td>200</td><td>33.3%</td>",
        ],
    );
}

#[test]
fn many_sizes_get_a_heat_map() {
    let one_of_each = Vec::from_iter((1..20).map(|rounds| ("a", rounds)));
    let page = reports(unchanged(&one_of_each) + &unchanged(&[("a", 0)]).repeat(200)).page;
    assert_says(&page, &["columns 1: 200 boards", ">columns</text>", "Shades are on a log scale"]);
}

#[test]
fn the_page_has_every_group_and_escapes_their_names() {
    let names = Vec::from_iter((10..33).map(|id| format!("{id}</td><script>&")));
    let answers = Vec::from_iter(names.iter().map(|name| (name.as_str(), 1)));
    let page = reports(unchanged(&answers)).page;
    let (shown, folded) = page.split_once("<summary>3 more groups</summary>").unwrap();
    let escaped = "&lt;/td&gt;&lt;script&gt;&amp;, rounds 1";
    assert_eq!([shown, folded].map(|part| part.matches(escaped).count()), [20, 3]);
    assert!(!page.contains("<script"));
}
