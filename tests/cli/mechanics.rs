use serde_json::{Value, json};

use crate::play::log_sums;
use crate::sandbox::{Sandbox, assert_says, exits, lines};

const PLAIN: &str = r#"{"rows":5,"cols":5,"colors":4,"moves":3}"#;
const PIECES: [&str; 5] = [".....", ".....", ".....", ".1.x.", "....#"];

/// Every kind of piece, as a log would have them.
const LOGGED: &str = r#"{"board":[[1,2,3,4,0,5],[0,0,0,0,-1,0]],"pieces":[".-|+*L","3CI#x."]}"#;

fn merged(mut level: Value, change: &Value) -> Value {
    level.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
    level
}

/// The fields that a level gains.
fn score(level: &Value) -> String {
    let line = exits(0, "play -n 20", level.to_string()).out;
    line[line.find("\"games\"").unwrap()..].into()
}

/// A seed keeps its games in every release: never change these levels or sums.
#[test]
fn a_seed_keeps_its_games() {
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

#[test]
fn the_log_has_the_pieces_after_the_board_and_the_score_ends_with_stuck() {
    let level = r#"{"stuck":"mine","board":[[1,1,2,1,0,0,3]],"colors":3,"moves":2,"mechanics":{"pieces":["....2x."],"spawners":[[0,6]]}}"#;
    assert_eq!(
        exits(0, "play -n 1 --log", level).out.trim_end(),
        r#"{"level":1,"game":0,"move":0,"dealt":true,"board":[[1,1,2,1,0,-1,3]],"pieces":["....2x."],"swap":[0,2,0,3],"refill":[[],[],[],[],[],[],[]],"rounds":1,"crushed":3,"won":false}"#
    );
    let said = exits(0, "play -n 7 --replace-fields", level);
    assert!(said.out.ends_with(",\"redeals\":0,\"stuck\":7}\n") && !said.out.contains("mine"));
}

#[test]
fn a_level_that_never_moves_has_a_summary_without_rates_for_moves() {
    let said = exits(0, "play", r###"{"colors":3,"moves":9,"mechanics":{"pieces":["##"]}}"###);
    assert_eq!(lines(&said.out)[0]["stuck"], 1000);
    assert!(!said.err.contains("NaN"), "{}", said.err);
}

#[test]
fn nulls_floats_defaults_and_either_way_to_mark_a_hole_give_the_same_games() {
    let level = json!({"colors": 4, "moves": 9, "goal": {"ingredients": 2}, "mechanics": {"pieces": PIECES}});
    let mut board = [[0; 5]; 5];
    board[3][3] = -1;
    let top = [4, 3, 2, 1, 0, 0].map(|col| [0.0, f64::from(col)]);
    for change in [
        json!({"board": board}),
        json!({"board": board, "mechanics": {"pieces": PIECES.map(|row| row.replace('x', "."))}}),
        json!({"rows": 5.0, "goal": {"ingredients": 2.0, "locks": null, "bombs": 0}}),
        json!({"mechanics": {"pieces": PIECES, "specials": null, "exits": null, "ice": null}}),
        json!({"mechanics": {"pieces": PIECES, "specials": false, "spawners": top, "max_ingredients": 2,
            "ingredient_spawners": top, "exits": [[4, 0], [4, 1], [4, 2], [4, 3], [3, 4]]}}),
    ] {
        assert_eq!(score(&merged(level.clone(), &change)), score(&level), "{change}");
    }
}

#[test]
fn a_bad_level_names_its_cause_and_spoils_no_other() {
    let matrix = |row: usize, col: usize, value: i32| {
        let mut matrix = [[0; 5]; 5];
        matrix[row][col] = value;
        matrix
    };
    let mechanics = |change| json!({"mechanics": merged(json!({"pieces": PIECES}), &change)});
    for (change, cause) in [
        (mechanics(json!({"special": true})), "unknown key \"special\""),
        (mechanics(json!({"specials": 1})), "true or false, not `1`"),
        (mechanics(json!({"pieces": []})), "a list of 1 to 16 strings"),
        (mechanics(json!({"pieces": "....."})), "a list of 1 to 16 strings"),
        (mechanics(json!({"pieces": [[".", "."]]})), "a list of 1 to 16 strings"),
        (mechanics(json!({"pieces": [".....", "..."]})), "row 1 is 3 long, and row 0 is 5"),
        (mechanics(json!({"pieces": [".....", "..é.."]})), "`é` at row 1, column 2"),
        (mechanics(json!({"pieces": ["\u{1b}"]})), "`\\u{1b}` at row 0, column 0"),
        (mechanics(json!({"pieces": [".".repeat(17)]})), "\"pieces\" must be"),
        (mechanics(json!({"pieces": [""]})), "\"pieces\" must be"),
        (mechanics(json!({"pieces": ["1111", "1..1", "1111"]})), "1,000 deals"),
        (mechanics(json!({"spawners": []})), "\"spawners\" lists no cell"),
        (mechanics(json!({"spawners": [0, 1]})), "each [row,col]"),
        (mechanics(json!({"spawners": [[0, 1, 2]]})), "each [row,col]"),
        (mechanics(json!({"spawners": [[3, 3]]})), "[3,3], which is a hole"),
        (mechanics(json!({"exits": [[4, 4]]})), "[4,4], which is a wall"),
        (mechanics(json!({"ingredient_spawners": [[0, -1]]})), "[0,-1], which is off the board"),
        (mechanics(json!({"max_ingredients": 257})), "from 0 to 256"),
        (json!({"mechanics": {"piece": PIECES}}), "did you mean \"pieces\""),
        (json!({"board": [[1, 1, 1]], "mechanics": {"pieces": ["111"]}}), "a colour to the `1`"),
        (json!({"board": [[1, 1, 1]], "mechanics": {"pieces": [".L+"]}}), "already has a run"),
        (json!({"rows": 6}), "\"pieces\" must be 6x5"),
        (json!({"board": matrix(3, 1, 2)}), "a colour to the `1` at row 3, column 1"),
        (json!({"board": matrix(3, 3, 2)}), "a colour to the `x` at row 3, column 3"),
        (json!({"board": matrix(3, 1, -1)}), "`1` at row 3, column 1, where \"board\" has a hole"),
        (json!({"goal": {"jelly": matrix(4, 4, 1)}}), "on a wall at row 4, column 4"),
        (json!({"goal": {"jelly": matrix(3, 3, 1)}}), "on a hole at row 3, column 3"),
        (json!({"goal": {"bombs": -1}}), "\"bombs\" must be from 0"),
        (json!({"goal": {"bombs": 0}}), "asks for nothing"),
        (
            json!({"rows": 5, "cols": 5, "mechanics": null, "goal": {"locks": 1}}),
            "only a level with",
        ),
    ] {
        let level =
            merged(json!({"colors": 4, "moves": 3, "mechanics": {"pieces": PIECES}}), &change);
        let said = exits(1, "play -n 2", format!("{PLAIN}\n{level}\n{PLAIN}"));
        assert_says(&said.err, &["<stdin>:2:", cause]);
        assert_eq!(said.out.lines().count(), 1);
    }
}

#[test]
fn swaps_refuses_pieces_but_not_a_field_that_only_has_their_name() {
    assert_says(
        &exits(1, "swaps --hole -1", LOGGED).err,
        &["<stdin>:1:", "only `play` knows their rules"],
    );
    for pieces in
        ["6", r#""L..""#, r#"["..."]"#, r#"[".x."]"#, r#"["L."]"#, r#"["L..","..."]"#, r#"["L.?"]"#]
    {
        let record = format!(r#"{{"board":[[1,2,1]],"pieces":{pieces}}}"#);
        assert!(exits(0, "swaps", &record).out.contains(pieces));
        assert!(exits(0, "show", record).out.contains("Stable"));
    }
}

#[test]
fn show_tells_every_piece_from_the_others_without_colour() {
    let labels = ["1", "2-", "3|", "4+", "*", "5L", "B3", "C", "I", "#", "x", "0"];
    let text = exits(0, "show --hole -1", LOGGED).out;
    let rows = text.lines().filter_map(|line| line.strip_prefix("0|").or(line.strip_prefix("1|")));
    assert_eq!(Vec::from_iter(rows.flat_map(str::split_whitespace)), labels);
    assert_says(
        &text,
        &["+ wrapped candy", "B3 blocker with that many layers", "# wall", "x hole"],
    );

    let sandbox = Sandbox::new();
    sandbox.exits(0, "show --hole -1 --svg board.svg", LOGGED);
    let picture = sandbox.read("board.svg");
    let picture = roxmltree::Document::parse(&picture).unwrap();
    let texts = Vec::from_iter(picture.descendants().filter_map(|node| node.text()));
    assert!(labels.iter().all(|label| texts.contains(label) == (*label != "x")), "{texts:?}");
}

#[test]
fn show_crushes_what_a_logged_move_did_and_refuses_what_it_cannot_draw() {
    let level = json!({"colors": 4, "moves": 6, "mechanics": {"specials": true, "pieces": ["*+..", "-...", "L..I", "2.#C"]}});
    let log = lines(&exits(0, "play -n 4 --log", level.to_string()).out);
    let one_round = Vec::from_iter(log.iter().filter(|line| line["rounds"] == 1));
    assert!(one_round.len() > 5);
    for line in one_round {
        let drawing = exits(0, &format!("show --swap {}", line["swap"]), line.to_string()).out;
        assert_says(&drawing, &[&format!("pieces, {} cand", line["crushed"]), "Before the fall"]);
    }
    for (flags, cause) in [
        ("--swap 0,0,0,1", "not legal"),
        ("--swap 7,7,7,8", "not legal"),
        ("--rounds 2", "first fall"),
        ("--settle-first", "first fall"),
    ] {
        assert_says(&exits(2, &format!("show --hole -1 {flags}"), LOGGED).err, &[cause]);
    }
    let wide = json!({"board": [vec![0; 17]], "pieces": ["*".repeat(17)]}).to_string();
    assert_says(&exits(0, "show", &wide).out, &["1x17, with pieces", "No round is drawn"]);
    assert_says(&exits(2, "show --swap 0,0,0,1", wide).err, &["sides up to 16"]);
    let undealt = r#"{"board":[[0,0]],"pieces":["*-"]}"#;
    assert_says(&exits(2, "show --swap 0,0,0,1", undealt).err, &["column 1 has no colour"]);
}
