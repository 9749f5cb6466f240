//! Tests of the hidden commands and flags through which the Spark job calls the binary.
//! docs/spark.md describes that protocol.

use serde_json::{Value, json};

use crate::sandbox::{assert_says, exits, lines};

/// Returns the JSON lines on standard error, which are the binary's messages to the job.
fn notes(printed: &str) -> Vec<Value> {
    printed.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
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
        let printed = exits(0, "spark-can-split", text).err;
        assert_eq!(notes(&printed), [json!({"can_split": can_split})], "{}", text.escape_ascii());
    }
}

/// Returns a `spark-search` request for the input folder `s3://b`, which holds `paths`. A path that
/// ends in a slash is a folder.
fn request(paths: &[&str], exclude: &[&str], output: &str) -> String {
    let entry = |path: &&str| {
        let within = path.trim_end_matches('/');
        let url = format!("s3://b/{within}");
        let is_folder = path.ends_with('/');
        json!({"path": url, "within": within, "is_folder": is_folder, "place": url, "inode": null})
    };
    let listing = Vec::from_iter(["/"].iter().chain(paths).map(entry));
    let outputs = [json!({"path": output, "place": output, "is_folder": true})];
    json!({"exclude": exclude, "listings": [listing], "outputs": outputs}).to_string()
}

#[test]
fn a_remote_listing_is_checked_as_a_local_folder_is() {
    let paths = [".a.json", "_SUCCESS", "a.json", "b/", "b/part-0.txt.gz", "c/", "c/x.gz", "d.csv"];
    let printed = exits(0, "spark-search", request(&paths, &["c", "out"], "s3://b/out")).err;
    let [files, left_out] = &notes(&printed)[..] else { panic!("{printed}") };
    assert_eq!(*files, json!({"files": ["s3://b/a.json", "s3://b/b/part-0.txt.gz"]}));
    assert_says(left_out["left_out"].as_str().unwrap(), &["s3://b/d.csv"]);

    for (path, output, says) in [
        (
            "_x.json",
            "s3://out",
            "start with _; mend that, or leave it out on purpose with --exclude",
        ),
        ("_more/", "s3://out", "Spark skips names that start with _"),
        ("_temporary/", "s3://out", "unfinished files"),
        ("a.json.gz", "s3://out", "look like one file"),
        ("b.json.1", "s3://out", "looks like data"),
        ("b.parquet", "s3://out", "the Spark job does not read"),
        ("b.json", "s3://b/new/out", "lies in the input folder"),
        ("b.json", "s3://c/out.parquet", "would hold NDJSON"),
    ] {
        assert_says(
            &exits(2, "spark-search", request(&["a.json", path], &[], output)).err,
            &[says],
        );
    }
}

#[test]
fn a_split_from_mid_file_is_read_as_lines_whatever_it_starts_with() {
    let run = r#"run -q --skip-bad --spark-piece {"file":"a.json","mid_file":true}"#;
    let printed = exits(0, run, "[[[1]],[[2]]]\n[[3]]\n");
    assert_eq!(lines(&printed.out).len(), 1);
    let [note] = &notes(&printed.err)[..] else { panic!("{}", printed.err) };
    assert_eq!((&note["warning"]["file"], &note["warning"]["line"]), (&json!("a.json"), &json!(1)));
    assert_eq!(notes(&exits(1, run, "[[[1]]]\n").err).pop(), Some(json!({"all_bad": 1})));
}

#[test]
fn a_labelled_matrix_that_a_split_could_cut_is_refused() {
    let run = r#"run -q --skip-bad --spark-piece {"file":"a.json","is_split":true}"#;
    for record in ["board =\n[[2]]", "board = [[2],\n[3]]", "board = [[2],", "Output:", "Input:"] {
        let printed = exits(2, run, format!("[[1]]\n{record}\n"));
        assert_says(&printed.err, &["a.json:2: a labelled matrix goes on past its line"]);
    }
    let printed =
        exits(0, run, "Input: board = [[1]]\nOutput: [[2]]\noops\nx = 1\nboard = [[1 2]]\n");
    assert_eq!(lines(&printed.out).len(), 1);
}

#[test]
fn a_share_of_the_levels_keeps_their_numbers() {
    let level = "{\"rows\":5,\"cols\":5,\"colors\":4,\"moves\":1}\n";
    let whole = exits(0, "play -q -n 1 --log", level.repeat(5)).out;
    let piece = r#"{"levels_before":2,"only_levels":{"start":4,"end":5}}"#;
    let share = exits(0, &format!("play -q -n 1 --log --spark-piece {piece}"), level.repeat(3));
    assert_eq!(lines(&share.out), lines(&whole)[3..4]);
}
