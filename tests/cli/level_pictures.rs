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
        assert_says(&page, &["1 level, none hard", "losses short of jelly", "Jelly left"]);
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
    let page = page_of("-n 9000", &level(5));
    assert_says(&page, &["1 level, 1 hard", &format!("</td><td>{needed}</td><td>total</td>")]);
    assert!(needed.parse::<u32>().unwrap() > 10);
}

#[test]
fn a_page_lists_every_level_and_draws_the_first_200() {
    let page = page_of("-n 1", &"{\"rows\":5,\"cols\":5,\"colors\":4,\"moves\":1}\n".repeat(203));
    assert_eq!([page.matches("no goal").count(), page.matches("<section").count()], [203, 200]);
    assert_says(&page_of("-n 1", ""), &["0 levels"]);
}

#[test]
fn a_levels_name_stays_text() {
    let named = level("two-orders").replace("two-orders", r"</a><script>\u001b&");
    let page = page_of("-n 9 --bot random", &named.replace("\"rows", "\"Total\":1,\"rows"));
    assert_eq!(page.matches(r"&lt;/a&gt;&lt;script&gt;\u{1b}&amp;").count(), 4);
    assert!(!page.contains("<script") && page.contains("Warning: the top-level"));
}

#[test]
fn a_run_that_fails_leaves_no_page_and_no_page_replaces_an_input() {
    let sandbox = Sandbox::new();
    sandbox.exits(1, "play --html page.html", format!("{LEVELS}[]"));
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
