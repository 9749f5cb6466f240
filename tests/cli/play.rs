//! Tests of the commands that make moves. For `play`, they cover the golden sums that pin each
//! seed's games, the move log, the bots and `--explain`. For `swaps`, they cover the list of legal
//! swaps.

use serde_json::{Value, json};

use crate::sandbox::{LEVELS, PLAIN_LEVEL, assert_says, crc32, exits, lines, with_fields};

/// A small level that has a goal.
const GOAL_LEVEL: &str = r#"{"rows":5,"cols":5,"colors":4,"moves":3,"goal":{"total":25}}"#;

/// Returns the sample levels that have no mechanics.
fn plain_levels() -> String {
    LEVELS.split_inclusive('\n').filter(|level| !level.contains("mechanics")).collect()
}

/// Returns the CRC-32 of the levels' move log for the random bot, for the greedy bot, and for the
/// greedy bot with the largest seed.
fn log_sums(levels: &str) -> [u32; 3] {
    ["--bot random", "--bot greedy", "--bot greedy --seed 18446744073709551615"]
        .map(|flags| crc32(&exits(0, &format!("play -n 20 --log {flags}"), levels).out))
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

/// A seed keeps its games in every release: never change these levels or sums.
#[test]
fn a_seed_keeps_its_games_with_mechanics() {
    let levels = [
        json!({"rows": 9, "cols": 9, "colors": 5, "moves": 20, "goal": {"striped": 9, "collect": [30]},
            "mechanics": {"specials": true}}),
        json!({"colors": 4, "weights": [3, 2, 2, 2], "moves": 25,
            "goal": {"ingredients": 4, "chocolate": 9, "blockers": 7, "locks": 2, "bombs": 1},
            "mechanics": {"specials": true, "exits": [[5, 1], [6, 4]],
                "pieces": ["x..I..x", ".-...|.", "..x.L..", "#.+*..C", ".L...CC", "..27...", "3..#..1"]}}),
        json!({"board": [[1, 1, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]], "colors": 9, "moves": 30,
            "mechanics": {"spawners": [[0, 0], [2, 3]], "pieces": ["L...", "...#", "....", "C..."]}}),
        json!({"rows": 16, "cols": 16, "colors": 15, "moves": 10, "mechanics": {"specials": true}}),
    ];
    let levels = levels.map(|level| level.to_string()).join("\n");
    assert_eq!(log_sums(&levels), [0xd5863286, 0xc7839642, 0x3fd93798]);
}

/// A seed keeps its games in every release: never change this sum.
#[test]
fn a_seed_keeps_its_games_at_half_skill() {
    assert_eq!(crc32(&exits(0, "play -n 20 --log --skill 0.5", LEVELS).out), 0xbb8affe4);
}

#[test]
fn the_log_adds_up_to_the_scores_on_any_threads_and_kernel() {
    let scores = exits(0, "play -n 150 -j 1", LEVELS).out;
    assert_eq!(exits(0, "play -n 150 -j 5 --kernel reference", LEVELS).out, scores);
    let log = lines(&exits(0, "play -n 150 -j 3 --log", LEVELS).out);
    assert_eq!(scores.lines().count(), LEVELS.lines().count());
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
fn a_long_game_is_logged_whole_and_a_lower_move_limit_gives_a_prefix_of_its_log() {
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
    let labelled = lines(&exits(0, "swaps --hole -1", &log).out);
    assert!(!labelled.is_empty() && labelled.len() == log.lines().count());
    for line in labelled {
        assert!(
            line["swaps"].as_array().unwrap().iter().any(|listed| listed["swap"] == line["swap"])
        );
    }
}

#[test]
fn a_level_keeps_its_fields_and_may_come_from_a_dataframe() {
    let from_pandas = r#"{"wins":7,"id":null,"board":null,"rows":5.0,"cols":5.0,"colors":4,"weights":NaN,"moves":3,"goal":null}"#;
    let printed = exits(0, "play -n 10 --replace-fields", format!("{PLAIN_LEVEL}\n{from_pandas}"));
    let [plain, other] =
        [0, 1].map(|line| printed.out.lines().nth(line).unwrap().split_once("\"bot\"").unwrap());
    assert_eq!(
        (other.0.trim_end_matches(','), other.1),
        (from_pandas.replace("\"wins\":7,", "").trim_end_matches('}'), plain.1)
    );
    assert!(plain.1.starts_with(
        r#":"greedy","skill":1.0,"games":10,"wins":0,"win_rate":0.0,"win_interval":[0.0,0.277533],"wins_by_move":[0,0,0],"#
    ));
    assert_says(&printed.err, &["20 games of 2 levels", "no goal"]);
}

#[test]
fn several_bots_each_get_the_line_that_they_get_alone() {
    // The small count shares a batch among levels, and the large one cuts a level into many.
    for (levels, games) in [(LEVELS, 2), (GOAL_LEVEL, 3000)] {
        let play = |bots| exits(0, &format!("play -n {games} --effort 1 --bot {bots}"), levels);
        let printed = play("lookahead,random,greedy");
        assert_says(&printed.err, &["lookahead  random  greedy"]);
        for (index, bot) in ["lookahead", "random", "greedy"].into_iter().enumerate() {
            let alone = play(bot).out;
            assert_eq!(alone.lines().count(), levels.lines().count());
            let own = printed.out.lines().skip(index).step_by(3);
            assert_eq!(Vec::from_iter(own), Vec::from_iter(alone.lines()));
        }
    }
}

#[test]
fn a_bad_level_gets_no_line_and_one_warning_however_many_bots_play() {
    let input = format!(
        "{GOAL_LEVEL}\n{}\n7\n{GOAL_LEVEL}",
        with_fields(GOAL_LEVEL, &json!({"rows": 2, "cols": 2}))
    );
    for games in [1, 20_000] {
        let printed = exits(0, &format!("play -n {games} --bot random,greedy --skip-bad"), &input);
        assert_eq!((printed.out.lines().count(), printed.err.matches("warning").count()), (4, 2));
    }
}

#[test]
fn lookahead_and_skill_give_the_same_games_on_any_threads_and_kernel() {
    let flags = "play -n 40 --bot lookahead --effort 2 --skill 0.7";
    for mode in ["--log", "--explain"] {
        let expected = exits(0, &format!("{flags} {mode} -j 1"), GOAL_LEVEL).out;
        assert!(!expected.is_empty());
        assert_eq!(
            exits(0, &format!("{flags} {mode} -j 3 --kernel reference"), GOAL_LEVEL).out,
            expected
        );
    }
}

#[test]
fn invalid_bot_settings_are_refused() {
    for (flags, cause) in [
        ("--skill 1.5", "from 0 to 1"),
        ("--skill -1", "from 0 to 1"),
        ("--skill nan", "from 0 to 1"),
        ("--effort 0", "1..=1000"),
        ("--effort 1001", "1..=1000"),
        ("--bot greedy,clever", "lookahead"),
        ("--bot random,greedy --log", "one bot"),
        ("--explain --log", "--log"),
    ] {
        assert_says(&exits(2, &format!("play {flags}"), GOAL_LEVEL).err, &[cause]);
    }
}

#[test]
fn explain_adds_two_fields_and_changes_no_game() {
    let printed = exits(0, "play -n 3000 --explain", LEVELS);
    assert_says(&printed.err, &["most often unmet", "ingredients"]);
    let plain = exits(0, "play -n 3000", LEVELS).out;
    assert_eq!([&printed.out, &plain].map(|out| out.lines().count()), [LEVELS.lines().count(); 2]);
    for (explained, plain) in printed.out.lines().zip(plain.lines()) {
        assert_eq!(explained.split_once(",\"lost\":").unwrap().0, &plain[..plain.len() - 1]);
    }
    for level in lines(&printed.out) {
        assert_eq!(level["lost"]["games"], 3000 - level["wins"].as_u64().unwrap());
        let hits: Vec<Vec<u64>> = serde_json::from_value(level["hits"].clone()).unwrap();
        if level["mechanics"].is_null() {
            assert_eq!(hits.concat().iter().sum::<u64>(), level["crushed"]);
        }
    }
}

#[test]
fn a_level_without_a_goal_loses_no_game() {
    let [level] = &lines(
        &exits(0, "play --explain", with_fields(GOAL_LEVEL, &json!({"goal": null})).to_string())
            .out,
    )[..] else {
        panic!("one level gives one line");
    };
    assert_eq!(
        level["lost"],
        json!({"games": 0, "near": 0, "unmet": [], "jelly": vec![[0; 5]; 5]})
    );
}

#[test]
fn a_levels_own_fields_are_kept_if_the_run_adds_none_with_their_names() {
    let level = with_fields(GOAL_LEVEL, &json!({"effort": "mine", "lost": "mine", "hits": "mine"}))
        .to_string();
    assert_eq!(exits(0, "play -n 1", &level).out.matches("mine").count(), 3);
}

#[test]
fn a_suspicious_level_gets_one_warning_and_is_still_played() {
    for (fields, says) in [
        (json!({"goal": {"locks": 1}, "mechanics": {"specials": true}}), r#"1 "locks""#),
        (json!({"rows": 4, "cols": 4, "colors": 9}), "fresh deals"),
    ] {
        let level = with_fields(GOAL_LEVEL, &fields);
        let input =
            format!("{level}\n{}\n{level}", with_fields(GOAL_LEVEL, &json!({"total": null})));
        let printed = exits(0, "play -q -n 20000 --bot random,greedy", input);
        let places = Vec::from_iter(printed.err.lines().map(|line| &line[..19]));
        assert_eq!(places, ["warning: <stdin>:1:", "warning: <stdin>:3:"]);
        assert_says(&printed.err, &[says]);
        assert_eq!(printed.out.lines().count(), 6);
    }
}

#[test]
fn a_board_comes_out_as_it_went_in_with_its_swaps_in_action_order() {
    let input = "{\"best\":null,\"board\":[[1, 2, 1, 1], [2, 1, 2, 2]]}\n[[1,2]]\n[[3,3,3]]";
    let printed = exits(0, "swaps", input);
    let swaps = [("0,1,1,1", 1, 8), ("0,0,0,1", 1, 3), ("1,0,1,1", 1, 3)].into_iter().map(
        |(swap, rounds, crushed)| {
            format!(r#"{{"swap":[{swap}],"rounds":{rounds},"crushed":{crushed}}}"#)
        },
    );
    let expected = format!(
        "{{\"board\":[[1,2,1,1],[2,1,2,2]],\"swaps\":[{}],\"best\":[0,1,1,1]}}\n\
         {{\"board\":[[1,2]],\"swaps\":[],\"best\":null}}\n\
         {{\"board\":[[3,3,3]],\"swaps\":[],\"best\":null}}\n",
        Vec::from_iter(swaps).join(",")
    );
    assert_eq!(printed.out, expected);
    assert_says(
        &printed.err,
        &["1.00 a board", "2 boards (66.7%)", "1 board (33.3%) came in with a run"],
    );
}

#[test]
fn a_side_over_64_is_a_bad_record() {
    exits(0, "swaps", format!("[{:?}]", [1; 64]));
    assert_says(&exits(1, "swaps", format!("[{:?}]", [1; 65])).err, &["longer than 64"]);
}

#[test]
fn show_draws_a_legal_swap_and_refuses_any_other() {
    let board = "[[1,2,1],[3,1,3]]";
    let drawn = exits(0, "show --swap 1,1,0,1", board).out;
    assert_says(&drawn, &["1 (2) 1", "[1][1][1]", "3 crushed", "(n) is swapped"]);
    for swap in ["0,0,1,0", "0,0,1,1", "5,5,5,6", "0,1"] {
        exits(2, &format!("show --swap {swap}"), board);
    }
}
