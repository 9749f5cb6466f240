//! Tests of what is drawn: a board's cascade by `show`, a game by `play --show`, and the page on a
//! pack of levels by `play --html`.

use crate::sandbox::{GOOD, LEVELS, PLAIN_LEVEL, Sandbox, assert_says, exits, finish, lines};

#[test]
fn rounds_are_drawn_side_by_side_with_crushed_candies_in_brackets() {
    let expected = "\
<stdin>:1: 2x3, 1 round, 3 candies crushed

Round 1: 3 crushed   Stable
   0  1  2              0  1  2
0| 1  2  3           0| 0  0  0
1|[4][4][4]          1| 1  2  3

[n] is about to be crushed, and 0 is empty.
";
    assert_eq!(exits(0, "show", GOOD).out.replace(" \n", "\n"), expected);
}

#[test]
fn a_narrow_terminal_stacks_the_rounds_and_colour_can_be_forced() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("show");
    command.env("COLUMNS", "30").env("CLICOLOR_FORCE", "1");
    let text = finish(command, 0, GOOD).out;
    assert!(
        text.contains("\x1b[48;5;")
            && !text.lines().any(|line| line.contains("Round") && line.contains("Stable"))
    );
}

#[test]
fn a_board_is_picked_by_line_or_number_and_others_may_be_bad() {
    let input = "oops\n\n[[77]]\n[[88]]\n";
    assert_says(&exits(0, "show --line 3", input).out, &["77"]);
    assert_says(&exits(0, "show --record 3", input).out, &["<stdin>:4", "88"]);
    exits(1, "show", input);
    for absent in [
        "--line 2",
        "--line 5",
        "--record 4",
        "--record 0",
        "--line 3 --rounds 1",
        "--line 3 --rows 1",
    ] {
        exits(2, &format!("show {absent}"), input);
    }
}

#[test]
fn omitted_rounds_and_cells_are_named_with_the_flags_that_draw_them() {
    let board = exits(0, "generate -n 1 --rows 40 --cols 60 --rounds 30", "").out;
    let text = exits(0, "show", &board).out;
    assert_says(&text, &["Round 8:", "Round 28:", "--rounds 9-27", "--rows 0-39 --cols 0-59"]);
    assert!(!text.contains("Round 9:") && text.lines().all(|line| line.len() <= 100));
    let text = exits(0, "show --rounds 9-27 --rows 0-39 --cols 0-59", &board).out;
    assert_says(&text, &["Round 9:", "After round 27"]);
    assert!(!text.contains("draws"));
}

#[test]
fn a_tall_board_is_drawn_where_its_candies_end_up() {
    let board = exits(0, "generate -n 1 --rows 100 --colors 3", "").out;
    assert_says(&exits(0, "show", board).out, &["Only rows 68-99"]);
}

#[test]
fn floating_candies_get_a_note_unless_they_were_settled() {
    assert_says(&exits(0, "show", "[[1],[0]]").out, &["--settle-first"]);
    assert!(!exits(0, "show --settle-first", "[[1],[0]]").out.contains("--settle-first"));
}

#[cfg(unix)]
#[test]
fn the_picture_is_valid_xml_with_numbers_and_names_as_text() {
    let sandbox = Sandbox::new();
    sandbox.write("<a&\x01>", "[[1234,5,6],[777,777,777]]").exits(
        0,
        "show <a&\x01> --svg a.svg",
        "",
    );
    let svg = sandbox.read("a.svg");
    let document = roxmltree::Document::parse(&svg).unwrap();
    let texts: Vec<_> = document
        .descendants()
        .filter(|node| node.has_tag_name("text"))
        .filter_map(|node| node.text())
        .collect();
    assert!(texts[0].starts_with("<a&\\u{1}>:1"));
    assert_eq!(
        ["1234", "777"].map(|number| texts.iter().filter(|&&text| text == number).count()),
        [2, 3]
    );
}

#[cfg(unix)]
#[test]
fn file_and_line_pick_a_board_unless_a_file_has_that_name() {
    let sandbox = Sandbox::new();
    let boards = "[[1]]\n\n[[2,2,2]]\n";
    sandbox.write("a:b", boards).write("a:b:1", "[[3,3],[3,3]]");
    let third_line = sandbox.exits(0, "show a:b --line 3", "").out;
    for location in ["a:b:3", "a:b:3:"] {
        assert_eq!(sandbox.exits(0, &format!("show {location}"), "").out, third_line);
    }
    assert_says(&sandbox.exits(0, "show <stdin>:3", boards).out, &["<stdin>:3: 1x3"]);
    assert_says(&sandbox.exits(0, "show a:b:1", "").out, &["a:b:1:1: 2x2"]);
    for (arguments, cause) in [
        ("a:b:2", "the next starts on line 3"),
        ("a:b:3 --record 1", "cannot go with"),
        ("missing:3", "cannot read missing"),
    ] {
        assert_says(&sandbox.exits(2, &format!("show {arguments}"), "").err, &[cause]);
    }
}

#[test]
fn a_drawing_past_the_limit_is_refused() {
    let board = exits(0, "generate -n 1 --rows 1000 --cols 1000", "").out;
    assert_says(
        &exits(2, "show --rows 0-999 --cols 0-999", board).err,
        &["limit is 8,000,000 cells"],
    );
}

/// Returns the sample level whose line contains `id`.
fn sample_level(id: &str) -> &'static str {
    LEVELS.lines().find(|level| level.contains(id)).unwrap()
}

/// Returns the page of `play --html`, and asserts that asking for it changes no result.
fn play_page(flags: &str, levels: &str) -> String {
    let sandbox = Sandbox::new();
    let printed = sandbox.exits(0, &format!("play {flags} --html page.html"), levels);
    assert_eq!(printed.out, exits(0, &format!("play {flags}"), levels).out);
    sandbox.read("page.html")
}

#[test]
fn a_page_changes_no_result_and_has_every_picture_of_a_level() {
    for flags in ["-n 200 --bot random,greedy", "-n 200 --explain", "-n 200 --log"] {
        let page = play_page(flags, sample_level("bakery"));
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
    let page = play_page("-n 9000 --bot greedy", &level(5));
    assert_says(&page, &["1 level: 1 hard", &format!("<span>{needed}</span>")]);
    assert!(needed.parse::<u32>().unwrap() > 10);
}

#[test]
fn a_page_lists_every_level_and_draws_the_first_200() {
    let page = play_page("-n 1", &"{\"rows\":5,\"cols\":5,\"colors\":4,\"moves\":1}\n".repeat(203));
    assert_eq!([page.matches("no goal").count(), page.matches("<details").count()], [2 * 203, 200]);
    assert_says(&play_page("-n 1", ""), &["0 levels"]);
}

#[test]
fn a_levels_name_is_escaped_in_the_page() {
    let named = sample_level("two-orders").replace("two-orders", r"</a><script>\u001b&");
    let page = play_page("-n 9 --bot random", &named);
    assert!(!page.contains("<script") && !page.contains('\u{1b}'));
    assert_says(&page, &[r"&lt;/a&gt;&lt;script&gt;\u{1b}&amp;</a>", r"\u{1b}&amp;: random wins"]);
}

#[test]
fn without_a_chosen_bot_the_page_also_runs_lookahead() {
    let level = r#"{"id":"x","rows":8,"cols":8,"colors":6,"moves":12,"goal":{"collect":[22]}}"#;
    assert_says(&play_page("-n 300 --bot greedy", level), &["1 level: 1 hard"]);
    let page = play_page("-n 1001 --effort 4", level);
    assert_says(&page, &["none hard", "x: lookahead wins", "(1,000 games for lookahead)"]);
}

#[test]
fn a_page_opens_with_the_difficulty_curve_and_flags_hard_and_easy_levels() {
    let level =
        |total| format!(r#"{{"rows":6,"cols":6,"colors":5,"moves":4,"goal":{{"total":{total}}}}}"#);
    let page = play_page("-n 50 --bot random,greedy", &[3, 20, 900].map(level).join("\n"));
    let parts = ["1 hard, 1 easy", "3: random wins 0%", "1: greedy wins 100%", "<details"];
    assert!(parts.map(|part| page.find(part).expect(part)).is_sorted());
    assert_says(&page, &[r##""#level-3">3</a> (0%)"##, r##""#level-1">1</a> (100%)"##]);
    assert!(!page.contains(" open>"));

    let page = play_page("-n 1 --bot random", &[3, 900].map(level).join("\n").repeat(400));
    assert_says(&page, &["levels 5-9: random wins 60.0%", "400 hard, 400 easy"]);
}

#[test]
fn a_page_marks_where_ingredients_enter_leave_and_stay() {
    let page = play_page("-n 50 --bot greedy", sample_level("orchard"));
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
        let log = lines(&exits(0, &format!("{flags} -n 3 --log"), sample_level(id)).out);
        let logged =
            log.iter().filter(|line| line["game"] == 2).map(|line| line["crushed"].to_string());
        let drawing =
            exits(0, &format!("{flags} --show 2"), format!("{}\n[]", sample_level(id))).out;
        let shown = drawing.split("crushes ").skip(1).map(|rest| rest.split(' ').next().unwrap());
        let logged = Vec::from_iter(logged);
        assert!(!logged.is_empty());
        assert_eq!(Vec::from_iter(shown), logged);
        assert_eq!(drawing.contains("layer of jelly"), id == "heart");

        let picture = exits(0, &format!("{flags} --show 2 --svg -"), sample_level(id)).out;
        roxmltree::Document::parse(&picture).unwrap();
        assert_eq!(picture.matches(">Move ").count(), drawing.matches("Move ").count());
    }
}

#[test]
fn play_show_refuses_conflicting_flags_and_inputs_without_a_game() {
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

#[test]
fn the_summary_names_its_bot_if_another_played_for_the_page() {
    let summary = |flags| Sandbox::new().exits(0, &format!("play -n 2{flags}"), PLAIN_LEVEL).err;
    assert_says(&summary(" --html a.html"), &["for `greedy`, and the page also has `lookahead`"]);
    assert!(!summary("").contains("the page"));
}
