use serde_json::{Value, json};

use crate::sandbox::{assert_says, exits, lines};

const LEVELS: &str = include_str!("../../data/levels.ndjson");
const SMALL: &str = r#"{"rows":5,"cols":5,"colors":4,"moves":3}"#;

fn plain_levels() -> String {
    LEVELS.split_inclusive('\n').filter(|level| !level.contains("mechanics")).collect()
}

/// A seed keeps its games in every release: never change these sums.
#[test]
fn a_seed_keeps_its_games() {
    let levels = format!(
        "{}{}\n{}",
        plain_levels(),
        r#"{"rows":16,"cols":16,"colors":15,"moves":10}"#,
        r#"{"rows":4,"cols":4,"colors":8,"weights":[1000,999,500,400,300,20,1,1],"moves":30}"#
    );
    assert_eq!(log_sums(&levels), [0x632baec4, 0xe132657d, 0x571db995]);
}

/// The CRC-32 of the levels' log, for each bot and for the last seed.
pub fn log_sums(levels: &str) -> [u32; 3] {
    ["--bot random", "--bot greedy", "--bot greedy --seed 18446744073709551615"].map(|flags| {
        let mut crc = flate2::Crc::new();
        crc.update(exits(0, &format!("play -n 20 --log {flags}"), levels).out.as_bytes());
        crc.sum()
    })
}

#[test]
fn the_log_adds_up_to_the_scores_on_any_threads_and_kernel() {
    let scores = exits(0, "play -n 150 -j 1", LEVELS).out;
    assert_eq!(exits(0, "play -n 150 -j 5 --kernel reference", LEVELS).out, scores);
    let log = lines(&exits(0, "play -n 150 -j 3 --log", LEVELS).out);
    for level in lines(&scores) {
        let moves = Vec::from_iter(log.iter().filter(|line| line["level"] == level["id"]));
        let sum = |field: &str| {
            json!(moves.iter().map(|line| line[field].as_u64().unwrap()).sum::<u64>())
        };
        assert_eq!(
            [json!(moves.len()), sum("rounds"), sum("crushed")],
            ["moves_made", "rounds", "crushed"].map(|field| level[field].clone())
        );
        assert_eq!(moves.iter().filter(|line| line["won"] == true).count(), level["wins"]);
        assert!(moves.is_sorted_by_key(|line| (line["game"].as_u64(), line["move"].as_u64())));
    }
}

#[test]
fn a_long_game_is_logged_in_pieces_and_a_lower_limit_only_cuts_it_short() {
    let level = |moves| format!(r#"{{"rows":16,"cols":16,"colors":9,"moves":{moves}}}"#);
    let short = exits(0, "play -n 1 --log", level(7)).out;
    let long = exits(0, "play -n 2 --log", level(5000)).out;
    assert!(long.starts_with(&short) && long.lines().count() == 10_000);
    let last: Value = serde_json::from_str(long.lines().last().unwrap()).unwrap();
    assert_eq!([&last["level"], &last["game"], &last["move"]], [1, 1, 4999]);
}

#[test]
fn every_logged_swap_is_one_that_swaps_lists() {
    let log = exits(0, "play -n 3 --log --bot random", plain_levels()).out;
    for line in lines(&exits(0, "swaps --hole -1", log).out) {
        assert!(
            line["swaps"].as_array().unwrap().iter().any(|listed| listed["swap"] == line["swap"])
        );
    }
}

#[test]
fn a_level_keeps_its_fields_and_may_come_from_a_dataframe() {
    let from_pandas = r#"{"wins":7,"id":null,"board":null,"rows":5.0,"cols":5.0,"colors":4,"weights":NaN,"moves":3,"goal":null}"#;
    let said = exits(0, "play -n 10 --replace-fields", format!("{SMALL}\n{from_pandas}"));
    let [plain, other] =
        [0, 1].map(|line| said.out.lines().nth(line).unwrap().split_once("\"bot\"").unwrap());
    assert_eq!(
        (other.0.trim_end_matches(','), other.1),
        (from_pandas.replace("\"wins\":7,", "").trim_end_matches('}'), plain.1)
    );
    assert!(plain.1.starts_with(
        r#":"greedy","skill":1.0,"games":10,"wins":0,"win_rate":0.0,"win_interval":[0.0,0.277533],"wins_by_move":[0,0,0],"#
    ));
    assert_says(&said.err, &["20 games of 2 levels", "no goal"]);
}

#[test]
fn a_bad_level_names_its_cause_and_spoils_no_other() {
    let row = |cells: [i32; 5]| {
        json!([cells, [0, 0, 0, 0, 0], [0, 0, 0, 0, 0], [0, 0, 0, 0, 0], [0, 0, 0, 0, 0]])
    };
    for (change, cause) in [
        (json!({"colors": 16}), "\"colors\" must be from 3 to 15, not 16"),
        (json!({"moves": null}), "no \"moves\""),
        (json!({"moves": 2.5}), "whole numbers"),
        (json!({"weights": [1, 1]}), "each of the 4 colours"),
        (json!({"weights": [1, 0, 1, 1]}), "for colour 2 must be from 1"),
        (json!({"goal": {"totl": 3}}), "unknown key \"totl\""),
        (json!({"goal": {"collect": [0]}}), "asks for nothing"),
        (json!({"goal": {"jelly": [[1]]}}), "must be 5x5"),
        (
            json!({"board": row([0, -1, 0, 0, 0]), "goal": {"jelly": row([0, 1, 0, 0, 0])}}),
            "on a hole",
        ),
        (json!({"board": row([0, 1, 1, 1, 0])}), "run, at row 0, column 1"),
        (json!({"board": row([5, 0, 0, 0, 0])}), "column 0 must be from -1 to 4"),
        (json!({"rows": 2, "cols": 2}), "1,000 deals"),
        (json!({"rows": 16, "cols": 16, "colors": 3, "weights": [1000, 1000, 1]}), "add colours"),
    ] {
        let mut level: Value = serde_json::from_str(SMALL).unwrap();
        level.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
        let input = format!("{SMALL}\n{level}\n{SMALL}");
        let said = exits(1, "play -n 2", &input);
        assert_says(&said.err, &["<stdin>:2:", cause]);
        assert_eq!(said.out.lines().count(), 1);
        assert_eq!(
            exits(0, "play -n 30000 --skip-bad --bot random", &input).out.lines().count(),
            2
        );
    }
    assert_says(&exits(1, "play", "[[1]]").err, &["a level must be an object"]);
    exits(1, "play -n 1000000000000 --skip-bad", r#"{"rows":2,"cols":2,"colors":3,"moves":9}"#);
}
