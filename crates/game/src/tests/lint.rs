//! Warnings about levels.

use crate::bots::Bot;
use crate::level::Level;
use crate::level::builder::LevelBuilder;
use crate::score::Score;

fn warnings(level: LevelBuilder) -> String {
    level.build().unwrap().warnings(&Score::default()).join("\n")
}

/// Describes a level of plain candies whose bottom row has the pieces `floor`.
fn with_floor(floor: &str) -> LevelBuilder {
    Level::builder(4, 5, 4, 9).pieces(&[".....", ".....", ".....", floor])
}

#[test]
fn a_goal_gets_a_warning_once_it_asks_for_more_than_can_come() {
    type Ask = fn(LevelBuilder, u32) -> LevelBuilder;
    for (level, ask, most, says) in [
        (
            with_floor("2.3.."),
            LevelBuilder::blockers as Ask,
            5,
            "6 \"blockers\", the level has 5 layers",
        ),
        (with_floor("L.L.."), LevelBuilder::locks, 2, "3 \"locks\", the level has 2"),
        (with_floor("-.|.."), LevelBuilder::striped, 2, "without \"specials\":true"),
        (with_floor("+.-.."), LevelBuilder::wrapped, 1, "2 \"wrapped\""),
        (with_floor("*.-.."), LevelBuilder::bombs, 1, "2 \"bombs\""),
        (with_floor("*.-..").total(1), LevelBuilder::wrapped, 0, "1 \"wrapped\""),
        (with_floor(".....").total(1), LevelBuilder::chocolate, 0, "1 \"chocolate\""),
        (with_floor("I....").max_ingredients(0), LevelBuilder::ingredients, 1, "max_ingredients"),
        (Level::builder(4, 4, 4, 9).specials(true).total(1), LevelBuilder::bombs, 0, "no run that"),
    ] {
        assert_eq!(warnings(ask(level.clone(), most)), "");
        assert!(warnings(ask(level, most + 1)).contains(says), "{says}");
    }
}

#[test]
fn what_can_grow_gets_no_warning() {
    for level in [
        with_floor("*.-..").striped(9),
        with_floor("C....").chocolate(9),
        with_floor(".....").ingredients(9),
        with_floor(".....").specials(true).striped(9).wrapped(9).bombs(9),
    ] {
        assert_eq!(warnings(level), "");
    }
}

#[test]
fn jelly_is_out_of_reach_only_if_no_blast_gets_there_either() {
    let mut jelly = [[0; 7]; 6];
    jelly[5][6] = 1;
    for (corner, is_reached) in
        [("..", false), ("-.", false), ("+.", false), ("+-", true), ("*.", true)]
    {
        let top = format!("{corner}..xxx");
        let pieces = [&top[..], "....xxx", "....xxx", "....xxx", "...xxxx", "xxxxxx."];
        let said = warnings(Level::builder(6, 7, 4, 9).pieces(&pieces).jelly(&jelly));
        assert_eq!(said.contains("row 5, column 6"), !is_reached, "{corner}");
    }
}

#[test]
fn jelly_is_out_of_reach_in_a_sealed_region_that_never_changes() {
    let mut jelly = [[0; 5]; 7];
    jelly[4][1] = 1;
    for (region, under, is_reached) in [
        ("...xx", "xxxxx", false),
        ("....x", "xxxxx", true),
        ("...xx", ".....", true),
        ("1L1C1", "xxxxx", false),
        ("1L1C.", "xxxxx", true),
    ] {
        let pieces = [".....", ".....", ".....", "xxxxx", region, "xxxxx", under];
        let level = Level::builder(7, 5, 4, 9).pieces(&pieces).jelly(&jelly);
        assert_eq!(warnings(level.clone()).contains("row 4, column 1"), !is_reached, "{region}");
        assert_eq!(warnings(level.specials(true)), "");
    }
}

#[test]
fn dead_boards_get_a_warning_by_how_often_they_come() {
    let played = |level: LevelBuilder| {
        let level = level.build().unwrap();
        level.warnings(&level.play(Bot::Random, 0, 0..50).unwrap()).join("\n")
    };
    assert!(played(Level::builder(4, 4, 9, 20)).contains("1,000 moves took"));
    assert!(played(with_floor(".....").spawners(&[[3, 0]])).contains("got stuck"));
    assert_eq!(played(Level::builder(7, 7, 5, 20)), "");
    let whole = |row: [i32; 4]| warnings(Level::builder(1, 4, 4, 1).board(&[row]));
    assert!(whole([1, 2, 3, 4]).contains("is dead"));
    assert_eq!([whole([1, 1, 2, 1]), whole([1, 1, 2, 0])], ["", ""]);
}

#[test]
fn an_ingredient_is_stranded_only_if_no_swap_fall_or_slide_leads_out() {
    for (middle, is_stranded) in [
        (["#####", "#####"], true),
        (["##.##", "####."], true),
        (["##7##", "##L##"], false),
        (["##x##", "##x##"], false),
        (["##.##", "###.#"], false),
    ] {
        let pieces = [".....", ".....", middle[0], middle[1], "....."];
        let level = Level::builder(5, 5, 4, 9).pieces(&pieces).ingredient_spawners(&[[0, 2]]);
        assert_eq!(warnings(level.clone()), "");
        let said = warnings(level.ingredients(1));
        assert_eq!(said.contains("no exit from row 0, column 2;"), is_stranded, "{middle:?}");
    }
}
