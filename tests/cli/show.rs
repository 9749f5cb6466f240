use crate::sandbox::{GOOD, Sandbox, assert_says, exits, finish};

#[test]
fn rounds_stand_side_by_side_with_the_doomed_in_brackets() {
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
fn what_is_left_out_is_said_and_can_be_asked_for() {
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
fn a_place_picks_a_board_unless_a_file_has_that_name() {
    let sandbox = Sandbox::new();
    let boards = "[[1]]\n\n[[2,2,2]]\n";
    sandbox.write("a:b", boards).write("a:b:1", "[[3,3],[3,3]]");
    let third_line = sandbox.exits(0, "show a:b --line 3", "").out;
    for place in ["a:b:3", "a:b:3:"] {
        assert_eq!(sandbox.exits(0, &format!("show {place}"), "").out, third_line);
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
