//! A win rate belongs to the level that its designer meant, and says who played.

use serde_json::{Value, json};

use crate::sandbox::{assert_says, exits, lines};

const LEVEL: &str = r#"{"rows":5,"cols":5,"colors":4,"moves":3,"goal":{"total":14}}"#;

/// Returns the level with more fields in front, which are given as JSON text.
fn with(fields: &str) -> String {
    format!("{{{fields},{}", &LEVEL[1..])
}

/// Returns the fields that the first level gains.
fn results(flags: &str, level: &str) -> String {
    let line = exits(0, format!("play -n 20 {flags}").trim_end(), level).out;
    line[line.find("\"bot\"").unwrap()..].into()
}

#[test]
fn a_slip_is_a_bad_record_with_advice() {
    for (level, says) in [
        (with(r#""weight":[1,3,3,3]"#), r#"key "weight" (did you mean "weights"?)"#),
        (with(r#""Colours":4"#), r#"mean "colors"?"#),
        (with(r#""special":true"#), r#"mean "specials", inside "mechanics"?"#),
        (with(r#""jelly":[[1]]"#), r#"(it belongs inside "goal")"#),
        (with(r#""SPECIALS":"true""#), r#"(it belongs inside "mechanics")"#),
        (with(r#""height":9"#), r#""height"; if it is your own data, move it into "meta", or"#),
        (with(r#""x":1,"weight":1,"a,b":1,"it's":false"#), "or pass --keep \"x,it's\"\n"),
        (with(r#""\u001b":1"#), "move it into \"meta\"\n"),
        (with(r#""mechanics":{"ice":2}"#), r#"key "ice"; its keys are "specials", "pieces""#),
        (with(r#""mechanics":{"name":"ice"}"#), r#""mechanics" has the unknown key "name""#),
        (with(r#""mechanics":{"moves":2}"#), "(it belongs at the top level)"),
        (with(r#""mechanics":["ice"]"#), r#""mechanics" must be an object"#),
        (with(r#""mechanics":"ice""#), r#""mechanics" must be an object"#),
        (with(r#""m\u006fves":null"#), r#"the level has "moves" twice"#),
        (with(r#""Moves":9"#), r#"the level has "moves" twice"#),
        (with(r#""note":"a","note":"b""#), r#"the level has "note" twice"#),
        (LEVEL.replace("14", r#"900,"total":14"#), r#""goal" has "total" twice"#),
        (with(r#""mechanics":{"specials":true,"Specials":false}"#), r#""specials" twice"#),
    ] {
        for flags in ["-n 1", "-n 1 --log"] {
            let said = exits(1, &format!("play {flags}"), format!("{LEVEL}\n{level}"));
            assert_says(&said.err, &["<stdin>:2:", says]);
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
        let line = exits(0, format!("play -n 20 {flags}").trim_end(), with(own)).out;
        let level = with(own).strip_suffix('}').unwrap().to_owned();
        assert_eq!(line, format!("{level},{}", results("", LEVEL)));
    }
}

#[test]
fn letter_case_is_forgiven_at_every_depth() {
    let exact = with(r#""mechanics":{"specials":true}"#).replace("total", "striped");
    let shouted = exact.to_uppercase().replace("TRUE", "true");
    assert_eq!(results("", &shouted), results("", &exact));
}

#[test]
fn a_syntax_error_names_its_line_and_spoils_one_level() {
    let pretty = format!("{:#}", serde_json::from_str::<Value>(LEVEL).unwrap());
    let typed = "{\"colors\":4, \"moves\":5,\n \"mechanics\":{\"pieces\":[\n  \"....\",]}}";
    for before in ["", LEVEL, &pretty] {
        let input = format!("{before}\n{typed}\n{LEVEL}\n{pretty}\n[{pretty},{LEVEL}]");
        let line = before.split('\n').count() + 3;
        let comma = format!("at line {line}, byte column 9: a trailing comma");
        assert_says(&exits(1, "play", &input).err, &[&comma]);
        let said = exits(0, "play -q -n 1 --skip-bad", input);
        assert_eq!(said.err.matches("warning").count(), 1);
        assert_eq!(lines(&said.out).len(), 4 + usize::from(!before.is_empty()));
    }
    let error = typed.parse::<candymill::Level>().unwrap_err().to_string();
    assert_says(&error, &["at line 3, byte column 9"]);
}

#[test]
fn a_result_says_who_played() {
    assert!(results("", LEVEL).starts_with(r#""bot":"greedy","skill":1.0,"games":20,"#));
    let both = exits(0, "play -n 1 --bot lookahead,random --effort 2 --skill 0.5", LEVEL).out;
    let who = |line: &Value| json!([line["bot"], line["effort"], line["skill"]]);
    let players = Value::from_iter(lines(&both).iter().map(who));
    assert_eq!(players, json!([["lookahead", 2, 0.5], ["random", null, 0.5]]));
}

#[test]
fn a_result_can_be_edited_and_played_again() {
    let level = with(r#""mechanics":{"specials":true}"#);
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
    let said = exits(0, flags, level.to_string().replace("]}", r#"],"exits":[[0,0]]}"#));
    assert_says(&said.err, &["can reach no exit from row 4, column 4;"]);
    let mut expected = [[0; 5]; 5];
    expected[4][4] = 5000;
    assert_eq!(lines(&said.out)[0]["lost"]["ingredients"], json!(expected));
    assert!(lines(&exits(0, flags, LEVEL).out)[0]["lost"].get("ingredients").is_none());
}
