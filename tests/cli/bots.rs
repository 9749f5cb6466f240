//! Stronger and weaker bots, and what a designer is told.

use serde_json::{Value, json};

use crate::sandbox::{assert_says, exits, lines};

const LEVELS: &str = include_str!("../../data/levels.ndjson");
const SMALL: &str = r#"{"rows":5,"cols":5,"colors":4,"moves":3,"goal":{"total":25}}"#;

fn small_with(fields: Value) -> String {
    let mut level: Value = serde_json::from_str(SMALL).unwrap();
    level.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    level.to_string()
}

/// A seed keeps its games in every release: never change this sum.
#[test]
fn a_seed_keeps_its_games_at_half_skill() {
    let mut crc = flate2::Crc::new();
    crc.update(exits(0, "play -n 20 --log --skill 0.5", LEVELS).out.as_bytes());
    assert_eq!(crc.sum(), 0xbb8affe4);
}

#[test]
fn several_bots_each_get_the_line_that_they_get_alone() {
    // The small count shares a batch among levels, and the large one cuts a level into many.
    for (levels, games) in [(LEVELS, 2), (SMALL, 3000)] {
        let play = |bots| exits(0, &format!("play -n {games} --effort 1 --bot {bots}"), levels);
        let said = play("lookahead,random,greedy");
        assert_says(&said.err, &["lookahead  random  greedy"]);
        for (place, bot) in ["lookahead", "random", "greedy"].into_iter().enumerate() {
            let alone = play(bot).out;
            let own = said.out.lines().skip(place).step_by(3);
            assert_eq!(Vec::from_iter(own), Vec::from_iter(alone.lines()));
        }
    }
}

#[test]
fn a_level_that_fails_gets_no_line_and_one_complaint_whatever_the_bots() {
    let input = format!("{SMALL}\n{}\n7\n{SMALL}", small_with(json!({"rows": 2, "cols": 2})));
    for games in [1, 20_000] {
        let said = exits(0, &format!("play -n {games} --bot random,greedy --skip-bad"), &input);
        assert_eq!((said.out.lines().count(), said.err.matches("warning").count()), (4, 2));
    }
}

#[test]
fn lookahead_and_skill_give_the_same_games_on_any_threads_and_kernel() {
    let flags = "play -n 40 --bot lookahead --effort 2 --skill 0.7";
    for mode in ["--log", "--explain"] {
        let expected = exits(0, &format!("{flags} {mode} -j 1"), SMALL).out;
        assert_eq!(
            exits(0, &format!("{flags} {mode} -j 3 --kernel reference"), SMALL).out,
            expected
        );
    }
}

#[test]
fn wrong_settings_are_refused() {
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
        assert_says(&exits(2, &format!("play {flags}"), SMALL).err, &[cause]);
    }
}

#[test]
fn explaining_adds_two_fields_and_changes_no_game() {
    let said = exits(0, "play -n 3000 --explain", LEVELS);
    assert_says(&said.err, &["most often unmet", "ingredients"]);
    let plain = exits(0, "play -n 3000", LEVELS).out;
    for (explained, plain) in said.out.lines().zip(plain.lines()) {
        assert_eq!(explained.split_once(",\"lost\":").unwrap().0, &plain[..plain.len() - 1]);
    }
    for level in lines(&said.out) {
        assert_eq!(level["lost"]["games"], 3000 - level["wins"].as_u64().unwrap());
        let hits: Vec<Vec<u64>> = serde_json::from_value(level["hits"].clone()).unwrap();
        if level["mechanics"].is_null() {
            assert_eq!(hits.concat().iter().sum::<u64>(), level["crushed"]);
        }
    }
}

#[test]
fn a_level_without_a_goal_loses_no_game() {
    let [level] = &lines(&exits(0, "play --explain", small_with(json!({"goal": null}))).out)[..]
    else {
        panic!("one level gives one line");
    };
    assert_eq!(
        level["lost"],
        json!({"games": 0, "near": 0, "unmet": [], "jelly": vec![[0; 5]; 5]})
    );
}

#[test]
fn a_levels_own_fields_stay_while_this_run_adds_none_of_their_names() {
    let level = small_with(json!({"effort": "mine", "lost": "mine", "hits": "mine"}));
    assert_eq!(exits(0, "play -n 1", &level).out.matches("mine").count(), 3);
}

#[test]
fn every_doubtful_level_gets_its_warning_once_and_its_usual_line() {
    for (fields, says) in [
        (json!({"goal": {"locks": 1}, "mechanics": {"specials": true}}), r#"1 "locks""#),
        (json!({"rows": 4, "cols": 4, "colors": 9}), "fresh deals"),
    ] {
        let level = small_with(fields);
        let input = format!("{level}\n{}\n{level}", small_with(json!({"total": null})));
        let said = exits(0, "play -q -n 20000 --bot random,greedy", input);
        let places = Vec::from_iter(said.err.lines().map(|line| &line[..19]));
        assert_eq!(places, ["warning: <stdin>:1:", "warning: <stdin>:3:"]);
        assert_says(&said.err, &[says]);
        assert_eq!(said.out.lines().count(), 6);
    }
}
