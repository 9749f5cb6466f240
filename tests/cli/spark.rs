//! What the binary tells the Spark job.

use serde_json::{Value, json};

use crate::sandbox::{exits, lines};

fn notes(said: &str) -> Vec<Value> {
    said.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

#[test]
fn only_a_file_of_plain_lines_can_be_split() {
    let long_line = format!("{{\"x\":\"{}\"}}\n", "a".repeat(200_000));
    for (text, can_split) in [
        (&b""[..], true),
        (b"\xef\xbb\xbf\n{\"board\":[[1]]}\n[[2]]\n", true),
        (b"board = [[1]]\n", true),
        (long_line.as_bytes(), true),
        (b"[[[1]],[[2]]]\n", false),
        (b"{\n\"board\":[[1]]}\n", false),
        (b"{\"board\":[[1]]}{\"board\":[[1]]}\n", false),
        (b"{\"board\":[[1]}\n[[2]]\n", false),
        (b"board =\n[[1]]\n", false),
        (b"\xff\xfe[\0", false),
        (b"\x1f\x8b\x08\0", false),
    ] {
        let said = exits(0, "spark-can-split", text).err;
        assert_eq!(notes(&said), [json!({"can_split": can_split})], "{}", text.escape_ascii());
    }
}

#[test]
fn a_listing_gives_its_datasets_once_and_names_what_is_left_out() {
    let listing = json!([[
        ["s3://b/.hidden.json", false, null],
        ["s3://b/_SUCCESS", false, null],
        ["s3://b/_x.json", false, null],
        ["s3://b/a.jsonl", false, "1"],
        ["s3://b/link.jsonl", false, "1"],
        ["s3://b/more", true, null],
        ["s3://b/more/part-0.txt.gz", false, null],
    ]]);
    let expected = [
        json!({"files": ["s3://b/a.jsonl", "s3://b/more/part-0.txt.gz"]}),
        json!({"oddity": "left out s3://b/_x.json: Spark skips names that start with _"}),
        json!({"oddity": "skipped s3://b/link.jsonl: it is s3://b/a.jsonl again, through a link"}),
    ];
    assert_eq!(notes(&exits(0, "spark-search", listing.to_string()).err), expected);
}

#[test]
fn a_piece_from_mid_file_is_lines_whatever_it_starts_with() {
    let run = r#"run -q --skip-bad --spark-piece {"file":"a.json","mid_file":true}"#;
    let said = exits(0, run, "[[[1]],[[2]]]\n[[3]]\n");
    assert_eq!(lines(&said.out).len(), 1);
    let [note] = &notes(&said.err)[..] else { panic!("{}", said.err) };
    assert_eq!((&note["warning"]["file"], &note["warning"]["line"]), (&json!("a.json"), &json!(1)));
    assert_eq!(notes(&exits(1, run, "[[[1]]]\n").err).pop(), Some(json!({"all_bad": 1})));
}

#[test]
fn a_share_of_the_levels_keeps_their_numbers() {
    let level = "{\"rows\":5,\"cols\":5,\"colors\":4,\"moves\":1}\n";
    let whole = exits(0, "play -q -n 1 --log", level.repeat(5)).out;
    let piece = r#"{"levels_before":2,"only_levels":{"start":4,"end":5}}"#;
    let share = exits(0, &format!("play -q -n 1 --log --spark-piece {piece}"), level.repeat(3));
    assert_eq!(lines(&share.out), lines(&whole)[3..4]);
}
