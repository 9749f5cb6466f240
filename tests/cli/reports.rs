//! The order and the scales of what `check` and `stats` show.

use crate::sandbox::{Sandbox, assert_says};

/// A column that takes so many rounds, and ends empty.
fn column(rounds: usize) -> String {
    let above = (1..=rounds).rev().map(|color| format!("[{color}]"));
    let below = (1..=rounds).map(|color| format!("[{color}],[{color}]"));
    format!("[{}]", Vec::from_iter(above.chain(below)).join(","))
}

/// Answers that leave the board unchanged, each by a model to a board of some rounds.
fn unchanged(answers: &[(&str, usize)]) -> String {
    let record = |&(model, rounds): &(&str, usize)| {
        let board = if rounds == 0 { "[[1]]".into() } else { column(rounds) };
        format!("{{\"model\":\"{model}\",\"board\":{board},\"answer\":{board}}}\n")
    };
    answers.iter().map(record).collect()
}

struct Reports {
    summary: String,
    table: String,
    page: String,
}

/// Drops the labels that cells have for narrow screens, and the charts that are drawn for those.
fn without_labels(page: &str) -> String {
    let without = |text: &str, start: &str, end: &str| -> String {
        let mut parts = text.split(start);
        let first = parts.next();
        first.into_iter().chain(parts.map(|part| part.split_once(end).unwrap().1)).collect()
    };
    without(&without(page, " data-label=\"", "\""), "<div class=\"narrow\">", "</div>")
}

/// Those for a terminal have single spaces between their words.
fn reports(records: String) -> Reports {
    let words = |text: String| Vec::from_iter(text.split_whitespace()).join(" ");
    let sandbox = Sandbox::new();
    let summary = sandbox.exits(3, "check --explain --group-by model --stats s", records).err;
    let table = sandbox.exits(0, "stats s --html page", "").out;
    Reports {
        summary: words(summary),
        table: words(table),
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
fn one_very_deep_board_leaves_the_others_their_rows_and_is_seen() {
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
fn the_page_has_every_group_and_keeps_their_names_as_text() {
    let names = Vec::from_iter((10..33).map(|id| format!("{id}</td><script>&")));
    let answers = Vec::from_iter(names.iter().map(|name| (name.as_str(), 1)));
    let page = reports(unchanged(&answers)).page;
    let (shown, folded) = page.split_once("<summary>3 more groups</summary>").unwrap();
    let escaped = "&lt;/td&gt;&lt;script&gt;&amp;, rounds 1";
    assert_eq!([shown, folded].map(|part| part.matches(escaped).count()), [20, 3]);
    assert!(!page.contains("<script"));
}
