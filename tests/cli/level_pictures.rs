//! `play --html` and `play --show`.

use crate::sandbox::{Sandbox, assert_says, exits, lines};

const LEVELS: &str = include_str!("../../data/levels.ndjson");

fn level(id: &str) -> &'static str {
    LEVELS.lines().find(|level| level.contains(id)).unwrap()
}

fn page_of(flags: &str, levels: &str) -> String {
    let sandbox = Sandbox::new();
    let said = sandbox.exits(0, &format!("play {flags} --html page.html"), levels);
    assert_eq!(said.out, exits(0, &format!("play {flags}"), levels).out);
    sandbox.read("page.html")
}

#[test]
fn a_page_changes_no_result_and_has_every_picture_of_a_level() {
    for flags in ["-n 200 --bot random,greedy", "-n 200 --explain", "-n 200 --log"] {
        let page = page_of(flags, level("bakery"));
        assert_says(&page, &["1 level: none hard", "missed &quot;jelly&quot;", "Jelly left"]);
        let pictures = Vec::from_iter(page.split("<figure>").skip(1));
        assert_eq!(pictures.len(), 4);
        for picture in pictures {
            roxmltree::Document::parse(picture.split("<figcaption>").next().unwrap()).unwrap();
        }
    }
}

#[test]
fn a_page_says_how_many_moves_a_hard_level_would_need() {
    let level = |moves| {
        format!(r#"{{"rows":7,"cols":7,"colors":5,"moves":{moves},"goal":{{"total":90}}}}"#)
    };
    let summary = exits(0, "play -n 9000", level(99)).err;
    let needed = summary.split("move ").nth(2).unwrap().split(' ').next().unwrap();
    let page = page_of("-n 9000 --bot greedy", &level(5));
    assert_says(&page, &["1 level: 1 hard", &format!("<span>{needed}</span>")]);
    assert!(needed.parse::<u32>().unwrap() > 10);
}

#[test]
fn a_page_lists_every_level_and_draws_the_first_200() {
    let page = page_of("-n 1", &"{\"rows\":5,\"cols\":5,\"colors\":4,\"moves\":1}\n".repeat(203));
    assert_eq!([page.matches("no goal").count(), page.matches("<details").count()], [2 * 203, 200]);
    assert_says(&page_of("-n 1", ""), &["0 levels"]);
}

#[test]
fn a_levels_name_stays_text() {
    let named = level("two-orders").replace("two-orders", r"</a><script>\u001b&");
    let page = page_of("-n 9 --bot random", &named);
    assert!(!page.contains("<script") && !page.contains('\u{1b}'));
    assert_says(&page, &[r"&lt;/a&gt;&lt;script&gt;\u{1b}&amp;</a>", r"\u{1b}&amp;: random wins"]);
}

#[test]
fn without_a_chosen_bot_the_page_also_asks_lookahead() {
    let level = r#"{"id":"x","rows":8,"cols":8,"colors":6,"moves":12,"goal":{"collect":[22]}}"#;
    assert_says(&page_of("-n 300 --bot greedy", level), &["1 level: 1 hard"]);
    let page = page_of("-n 1001 --effort 4", level);
    assert_says(&page, &["none hard", "x: lookahead wins", "(1,000 games for lookahead)"]);
}

#[test]
fn a_page_opens_with_the_curve_and_flags_both_extremes() {
    let level =
        |total| format!(r#"{{"rows":6,"cols":6,"colors":5,"moves":4,"goal":{{"total":{total}}}}}"#);
    let page = page_of("-n 50 --bot random,greedy", &[3, 20, 900].map(level).join("\n"));
    let parts = ["1 hard, 1 easy", "3: random wins 0%", "1: greedy wins 100%", "<details"];
    assert!(parts.map(|part| page.find(part).expect(part)).is_sorted());
    assert_says(&page, &[r##""#level-3">3</a> (0%)"##, r##""#level-1">1</a> (100%)"##]);
    assert!(!page.contains(" open>"));

    let page = page_of("-n 1 --bot random", &[3, 900].map(level).join("\n").repeat(400));
    assert_says(&page, &["levels 5-9: random wins 60.0%", "400 hard, 400 easy"]);
}

#[test]
fn a_page_marks_where_ingredients_enter_leave_and_stay() {
    let page = page_of("-n 50 --bot greedy", level("orchard"));
    assert_says(&page, &["Ingredients left", "</svg>\ningredient spawner", "</svg>\nexit"]);
    // Nine columns each have a spawner and an exit, and the legend has one of both.
    assert_eq!(page.matches("<polygon").count(), 20);
}

#[test]
fn a_long_game_is_drawn_without_its_middle_unless_that_is_asked_for() {
    let level = r#"{"rows":5,"cols":5,"colors":4,"moves":10000}"#;
    let drawing = exits(0, "play --show 0", level).out;
    assert_says(&drawing, &["Move 75 of", "Move 9976 of", "--show-moves 76-9975 draws them"]);
    assert_eq!(drawing.matches("Move ").count(), 100);
    let drawing = exits(0, "play --show 0 --show-moves 76-300", level).out;
    assert_eq!((drawing.matches("Move ").count(), drawing.contains("Move 76 of")), (225, true));
}

#[test]
fn a_run_that_fails_leaves_no_page_and_no_page_replaces_an_input() {
    let sandbox = Sandbox::new();
    sandbox.exits(1, "play --html page.html", format!("{LEVELS}7"));
    sandbox.write("levels.ndjson", LEVELS);
    for flags in ["--html", "--show 0 --svg"] {
        sandbox.exits(2, &format!("play levels.ndjson {flags} levels.ndjson"), "");
    }
    assert_eq!((sandbox.files().len(), &sandbox.read("levels.ndjson")[..]), (1, LEVELS));
}

#[test]
fn a_game_is_shown_with_the_moves_of_its_log() {
    for id in ["heart", "cocoa"] {
        let flags = "play --seed 4 --bot lookahead --skill 0.5";
        let log = lines(&exits(0, &format!("{flags} -n 3 --log"), level(id)).out);
        let logged =
            log.iter().filter(|line| line["game"] == 2).map(|line| line["crushed"].to_string());
        let drawing = exits(0, &format!("{flags} --show 2"), format!("{}\n[]", level(id))).out;
        let shown = drawing.split("crushes ").skip(1).map(|rest| rest.split(' ').next().unwrap());
        assert_eq!(Vec::from_iter(shown), Vec::from_iter(logged));
        assert_eq!(drawing.contains("layer of jelly"), id == "heart");

        let picture = exits(0, &format!("{flags} --show 2 --svg -"), level(id)).out;
        roxmltree::Document::parse(&picture).unwrap();
        assert_eq!(picture.matches(">Move ").count(), drawing.matches("Move ").count());
    }
}

#[test]
fn what_cannot_be_shown_is_refused() {
    for (flags, cause) in [
        ("--show 0 -o out.ndjson", "--svg FILE"),
        ("--show 0 --bot random,greedy", "one bot"),
        ("--show 0 --log", "--log"),
        ("--svg game.svg", "--show"),
    ] {
        assert_says(&exits(2, &format!("play {flags}"), LEVELS).err, &[cause]);
    }
    assert_says(&exits(2, "play --show 0", "").err, &["no level"]);
    let undealt = r#"{"rows":2,"cols":2,"colors":3,"moves":9}"#;
    assert_says(&exits(1, "play --show 0", undealt).err, &["<stdin>:1:", "1,000 deals"]);
}
