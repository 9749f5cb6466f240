use serde_json::json;

use crate::sandbox::{Sandbox, assert_says, exits};

/// A file as format version 1 has it. Every release must open this.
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
    let words = table.split_whitespace().collect::<Vec<_>>().join(" ");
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
    let most = u64::MAX;
    let absurd = json!({
        "version": 1, "boards": most, "rejected": most, "cells": most, "crushed": most, "rounds": most / 3,
        "already_stable": most - 1, "cleared": 1, "floating": most,
        "by_rounds": [{"rounds": 0, "boards": most - 1}, {"rounds": most / 3, "boards": 1}],
        "by_crushed_percent": [{"percent": 100, "boards": most}],
        "by_size": [{"rows": most, "cols": most, "boards": most}],
        "deepest": {"rounds": most / 3, "file": "a", "line": most, "record": most},
    });
    sandbox.write("a", absurd.to_string()).write("b", absurd.to_string());
    sandbox.exits(0, "stats a --html page", "");
    assert_says(&sandbox.exits(2, "stats a b", "").err, &["too large"]);
}

#[test]
fn the_page_has_labelled_charts_at_two_widths_and_keeps_names_as_text() {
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
