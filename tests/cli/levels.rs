//! Tests of how level files are read, with and without `mechanics`. A win rate must belong to the
//! level that its designer meant, so mistakes are refused by name and the designer's own data is
//! kept.
//!
//! The last tests cover what `swaps` and `show` do with a logged board that has pieces.

use serde_json::{Value, json};

use crate::sandbox::{PLAIN_LEVEL, Sandbox, assert_says, exits, lines, with_fields};

/// A small level that has a goal.
const LEVEL: &str = r#"{"rows":5,"cols":5,"colors":4,"moves":3,"goal":{"total":14}}"#;

/// Returns [`LEVEL`] with more fields in front. They are JSON text, so a key may occur twice.
fn level_with(fields: &str) -> String {
    format!("{{{fields},{}", &LEVEL[1..])
}

/// Plays a level, and returns the text of the fields that `play` adds to it.
fn added_fields(flags: &str, level: &str) -> String {
    let line = exits(0, format!("play -n 20 {flags}").trim_end(), level).out;
    line[line.find("\"bot\"").unwrap()..].into()
}

#[test]
fn an_invalid_level_names_its_cause_and_does_not_affect_other_levels() {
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
        let level = with_fields(PLAIN_LEVEL, &change);
        let input = format!("{PLAIN_LEVEL}\n{level}\n{PLAIN_LEVEL}");
        let printed = exits(1, "play -n 2", &input);
        assert_says(&printed.err, &["<stdin>:2:", cause]);
        assert_eq!(printed.out.lines().count(), 1);
        assert_eq!(
            exits(0, "play -n 30000 --skip-bad --bot random", &input).out.lines().count(),
            2
        );
    }
    assert_says(&exits(1, "play", "[[1]]").err, &["a level must be an object"]);
    exits(1, "play -n 1000000000000 --skip-bad", r#"{"rows":2,"cols":2,"colors":3,"moves":9}"#);
}

#[test]
fn a_misspelt_misplaced_or_repeated_key_is_a_bad_record_with_advice() {
    for (level, says) in [
        (level_with(r#""weight":[1,3,3,3]"#), r#"key "weight" (did you mean "weights"?)"#),
        (level_with(r#""Colours":4"#), r#"mean "colors"?"#),
        (level_with(r#""special":true"#), r#"mean "specials", inside "mechanics"?"#),
        (level_with(r#""jelly":[[1]]"#), r#"(it belongs inside "goal")"#),
        (level_with(r#""SPECIALS":"true""#), r#"(it belongs inside "mechanics")"#),
        (
            level_with(r#""height":9"#),
            r#""height"; if it is your own data, move it into "meta", or"#,
        ),
        (level_with(r#""x":1,"weight":1,"a,b":1,"it's":false"#), "or pass --keep \"x,it's\"\n"),
        (level_with(r#""\u001b":1"#), "move it into \"meta\"\n"),
        (level_with(r#""mechanics":{"ice":2}"#), r#"key "ice"; its keys are "specials", "pieces""#),
        (level_with(r#""mechanics":{"name":"ice"}"#), r#""mechanics" has the unknown key "name""#),
        (level_with(r#""mechanics":{"moves":2}"#), "(it belongs at the top level)"),
        (level_with(r#""mechanics":["ice"]"#), r#""mechanics" must be an object"#),
        (level_with(r#""mechanics":"ice""#), r#""mechanics" must be an object"#),
        (level_with(r#""m\u006fves":null"#), r#"the level has "moves" twice"#),
        (level_with(r#""Moves":9"#), r#"the level has "moves" twice"#),
        (level_with(r#""note":"a","note":"b""#), r#"the level has "note" twice"#),
        (LEVEL.replace("14", r#"900,"total":14"#), r#""goal" has "total" twice"#),
        (level_with(r#""mechanics":{"specials":true,"Specials":false}"#), r#""specials" twice"#),
    ] {
        for flags in ["-n 1", "-n 1 --log"] {
            let printed = exits(1, &format!("play {flags}"), format!("{LEVEL}\n{level}"));
            assert_says(&printed.err, &["<stdin>:2:", says]);
        }
        assert_says(&exits(1, "play --show 0", level).err, &[says]);
    }
}

#[test]
fn a_designers_own_data_is_kept_and_changes_no_game() {
    for (flags, own) in [
        ("", r#""ID":7,"author":"A. B.","todo":null,"Moves":null,"tags":[1],"meta":{"moves":1}"#),
        ("", r#""jelly":null,"mechanics":{"specials":null,"ice":NaN}"#),
        ("", r#""mechanics":{}"#),
        ("--keep episode,STARS --keep total", r#""episode":3,"stars":[1,2],"total":1"#),
    ] {
        let line = exits(0, format!("play -n 20 {flags}").trim_end(), level_with(own)).out;
        let level = level_with(own).strip_suffix('}').unwrap().to_owned();
        assert_eq!(line, format!("{level},{}", added_fields("", LEVEL)));
    }
}

#[test]
fn keys_are_case_insensitive_at_every_depth() {
    let exact = level_with(r#""mechanics":{"specials":true}"#).replace("total", "striped");
    let upper_case = exact.to_uppercase().replace("TRUE", "true");
    assert_eq!(added_fields("", &upper_case), added_fields("", &exact));
}

#[test]
fn a_syntax_error_names_its_line_and_loses_only_one_level() {
    let pretty = format!("{:#}", serde_json::from_str::<Value>(LEVEL).unwrap());
    let typed = "{\"colors\":4, \"moves\":5,\n \"mechanics\":{\"pieces\":[\n  \"....\",]}}";
    for before in ["", LEVEL, &pretty] {
        let input = format!("{before}\n{typed}\n{LEVEL}\n{pretty}\n[{pretty},{LEVEL}]");
        let line = before.split('\n').count() + 3;
        let comma = format!("at line {line}, byte column 9: a trailing comma");
        assert_says(&exits(1, "play", &input).err, &[&comma]);
        let printed = exits(0, "play -q -n 1 --skip-bad", input);
        assert_eq!(printed.err.matches("warning").count(), 1);
        assert_eq!(lines(&printed.out).len(), 4 + usize::from(!before.is_empty()));
    }
    let error = typed.parse::<candymill::Level>().unwrap_err().to_string();
    assert_says(&error, &["at line 3, byte column 9"]);
}

#[test]
fn a_result_names_the_bot_and_its_settings() {
    assert!(added_fields("", LEVEL).starts_with(r#""bot":"greedy","skill":1.0,"games":20,"#));
    let both = exits(0, "play -n 1 --bot lookahead,random --effort 2 --skill 0.5", LEVEL).out;
    let who = |line: &Value| json!([line["bot"], line["effort"], line["skill"]]);
    let players = Value::from_iter(lines(&both).iter().map(who));
    assert_eq!(players, json!([["lookahead", 2, 0.5], ["random", null, 0.5]]));
}

#[test]
fn a_result_can_be_edited_and_played_again() {
    let level = level_with(r#""mechanics":{"specials":true}"#);
    let edit = |text: &str| text.replace("\"moves\":3", "\"moves\":9").replace("true", "null");
    for prefix in ["", " --prefix old_"] {
        let old = exits(0, &format!("play -n 9 --bot lookahead --explain{prefix}"), &level).out;
        assert_says(&exits(2, &format!("play{prefix}"), edit(&old)).err, &["--replace-fields"]);
        let again = exits(0, &format!("play --replace-fields{prefix}"), edit(&old)).out;
        assert_eq!(again, exits(0, &format!("play{prefix}"), edit(&level)).out);
        let beside = exits(0, "play -n 9 --prefix new_", &old).out;
        assert!(beside.starts_with(old.trim_end().strip_suffix('}').unwrap()));
    }
}

#[test]
fn lost_games_say_where_they_left_ingredients() {
    let level = json!({"colors": 5, "moves": 9, "goal": {"ingredients": 1},
        "mechanics": {"pieces": [".....", ".....", ".....", "....#", "####I"]}});
    let flags = "play -n 5000 --explain";
    let printed = exits(0, flags, level.to_string().replace("]}", r#"],"exits":[[0,0]]}"#));
    assert_says(&printed.err, &["can reach no exit from row 4, column 4;"]);
    let mut expected = [[0; 5]; 5];
    expected[4][4] = 5000;
    assert_eq!(lines(&printed.out)[0]["lost"]["ingredients"], json!(expected));
    assert!(lines(&exits(0, flags, LEVEL).out)[0]["lost"].get("ingredients").is_none());
}

/// The pieces of a 5x5 level that has a blocker, a hole and a wall.
const PIECES: [&str; 5] = [".....", ".....", ".....", ".1.x.", "....#"];

#[test]
fn the_log_has_the_pieces_after_the_board_and_the_score_ends_with_stuck() {
    let level = r#"{"stuck":"mine","board":[[1,1,2,1,0,0,3]],"colors":3,"moves":2,"mechanics":{"pieces":["....2x."],"spawners":[[0,6]]}}"#;
    assert_eq!(
        exits(0, "play -n 1 --log", level).out.trim_end(),
        r#"{"level":1,"game":0,"move":0,"dealt":true,"board":[[1,1,2,1,0,-1,3]],"pieces":["....2x."],"swap":[0,2,0,3],"refill":[[],[],[],[],[],[],[]],"rounds":1,"crushed":3,"won":false}"#
    );
    let printed = exits(0, "play -n 7 --replace-fields", level);
    assert!(
        printed.out.ends_with(",\"redeals\":0,\"stuck\":7}\n") && !printed.out.contains("mine")
    );
}

#[test]
fn a_level_without_any_legal_move_has_no_nan_in_its_summary() {
    let printed = exits(0, "play", r###"{"colors":3,"moves":9,"mechanics":{"pieces":["##"]}}"###);
    assert_eq!(lines(&printed.out)[0]["stuck"], 1000);
    assert!(!printed.err.contains("NaN"), "{}", printed.err);
}

#[test]
fn nulls_floats_defaults_and_either_way_to_mark_a_hole_give_the_same_games() {
    let level = json!({"colors": 4, "moves": 9, "goal": {"ingredients": 2}, "mechanics": {"pieces": PIECES}});
    let level = level.to_string();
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
        let changed = with_fields(&level, &change).to_string();
        assert_eq!(added_fields("", &changed), added_fields("", &level), "{change}");
    }
}

#[test]
fn invalid_mechanics_are_a_bad_record_that_names_its_cause() {
    let matrix = |row: usize, col: usize, value: i32| {
        let mut matrix = [[0; 5]; 5];
        matrix[row][col] = value;
        matrix
    };
    let mechanics =
        |change| json!({"mechanics": with_fields(&json!({"pieces": PIECES}).to_string(), &change)});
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
        let level = json!({"colors": 4, "moves": 3, "mechanics": {"pieces": PIECES}});
        let level = with_fields(&level.to_string(), &change);
        let printed = exits(1, "play -n 2", format!("{PLAIN_LEVEL}\n{level}\n{PLAIN_LEVEL}"));
        assert_says(&printed.err, &["<stdin>:2:", cause]);
        assert_eq!(printed.out.lines().count(), 1);
    }
}

/// A board with every kind of piece, in the form that `play --log` writes.
const LOGGED: &str = r#"{"board":[[1,2,3,4,0,5],[0,0,0,0,-1,0]],"pieces":[".-|+*L","3CI#x."]}"#;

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
