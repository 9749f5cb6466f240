//! Tests of the formats in which people save boards: encodings, archives, JSON documents and pasted
//! examples. Each is either read correctly, or refused with a message that names the true cause.
//!
//! The framing and the spellings of a board have more detailed unit tests in the library.

use std::fs;
use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;

use crate::sandbox::{GOOD, GOOD_OUT, Sandbox, assert_says, exits, lines};

fn gzip(text: &str, level: Compression) -> Vec<u8> {
    let mut member = GzEncoder::new(Vec::new(), level);
    member.write_all(text.as_bytes()).unwrap();
    member.finish().unwrap()
}

#[test]
fn every_format_gives_the_same_result_from_a_file_and_from_a_pipe() {
    let record = GOOD.trim_end();
    let clean = GOOD.repeat(2);
    let pretty = record.replace(',', ",\r\n  ").replace(':', ": ");
    let mut long_window = zstd::Encoder::new(Vec::new(), 1).unwrap();
    long_window.window_log(31).unwrap();
    long_window.write_all(clean.as_bytes()).unwrap();
    let sandbox = Sandbox::new();
    for form in [
        format!("\u{feff}{record}\r\n\r\n\u{feff}{record}").into_bytes(),
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        gzip(GOOD, Compression::fast()).repeat(2),
        long_window.finish().unwrap(),
        format!("[{record},{record}]").into(),
        format!("[\n{pretty},\n{pretty}\n]\n").into(),
        format!("{pretty}\n{pretty}").into(),
        clean.replace('4', "4.0").replace('2', "\"2\"").into(),
        clean.replace("[[", "\"board = [[").replace("]]", "]]\"").into(),
    ] {
        assert_eq!(sandbox.exits(0, "run", &form).out, GOOD_OUT.repeat(2));
        assert_eq!(sandbox.write("in", &form).exits(0, "run in", "").out, GOOD_OUT.repeat(2));
    }
}

#[test]
fn line_breaks_inside_a_kept_value_are_dropped() {
    let printed = exits(0, "run", "{\"tags\": [1,\r\n 2],\n\"board\": [[1]]}");
    assert_eq!(printed.out, "{\"tags\":[1, 2],\"board\":[[1]],\"rounds\":0,\"crushed\":0}\n");
}

#[test]
fn a_record_may_be_longer_than_any_read() {
    let pad = format!("{{\"pad\":\"{}\",", "x".repeat(3 << 20));
    assert!(
        exits(0, "run", GOOD.replace('{', &pad).repeat(2)).out
            == GOOD_OUT.replace('{', &pad).repeat(2)
    );
}

#[test]
fn in_a_document_a_bad_board_is_skipped_but_broken_syntax_is_not() {
    let sandbox = Sandbox::new();
    let printed = sandbox.exits(0, "run --rejects bad", format!("[{GOOD},{{\"board\":\n[[-1]]}}]"));
    assert_says(&printed.err, &["<stdin>:2: record 2: row 0"]);
    assert_eq!(lines(&sandbox.read("bad"))[0]["text"], "{\"board\":\n[[-1]]}");

    let printed = exits(1, "run --skip-bad", format!("[{GOOD},{{\"board\":\n[[1,,2]]}},{GOOD}]"));
    assert_eq!(printed.out, GOOD_OUT);
    assert_says(&printed.err, &["<stdin>:2: record 2: broken JSON at line 3, byte column 5"]);
}

#[test]
fn compressed_outputs_are_valid_archives_even_when_empty() {
    let sandbox = Sandbox::new();
    for count in [0, 30_000] {
        sandbox.exits(0, "run -o out.gz", GOOD.repeat(count));
        sandbox.exits(0, "run -o out.zst", GOOD.repeat(count));
        let [gz, zst] = ["out.gz", "out.zst"].map(|name| fs::read(sandbox.path(name)).unwrap());
        let mut text = String::new();
        MultiGzDecoder::new(&gz[..]).read_to_string(&mut text).unwrap();
        assert!(
            text == GOOD_OUT.repeat(count)
                && zstd::decode_all(&zst[..]).unwrap() == text.as_bytes()
        );
        assert_eq!((gz[0], zst[4] & 4), (0x1f, 4), "a gzip header, and zstd's checksum flag");
    }
}

#[test]
fn gzip_output_is_bgzf_with_its_end_marker() {
    let noise =
        exits(0, "generate -n 1 --rows 200 --cols 200 --colors 9 --max-value 2000000000", "");
    let sandbox = Sandbox::new();
    sandbox.exits(0, "run -o out.gz", noise.out);
    let stored = fs::read(sandbox.path("out.gz")).unwrap();
    let mut lengths = Vec::new();
    let mut rest = &stored[..];
    while !rest.is_empty() {
        assert_eq!((&rest[..4], &rest[10..16]), (&b"\x1f\x8b\x08\x04"[..], &b"\x06\0BC\x02\0"[..]));
        let len = usize::from(u16::from_le_bytes([rest[16], rest[17]])) + 1;
        lengths.push(len);
        rest = &rest[len..];
    }
    assert!(lengths.len() > 5 && lengths.ends_with(&[28]), "{lengths:?}");
}

#[test]
fn frames_that_end_within_lines_give_the_plain_results_and_line_numbers() {
    let text = format!("{}oops\n{}", GOOD.repeat(60_000), GOOD.repeat(9_000));
    let frames = text.as_bytes().chunks(100_003).flat_map(|it| zstd::encode_all(it, 1).unwrap());
    let stored = Vec::from_iter(frames);
    let sandbox = Sandbox::new();
    sandbox.write("in.zst", &stored).write("cut.zst", &stored[..stored.len() - 1]);
    for threads in [1, 5] {
        let printed = sandbox.exits(0, &format!("run in.zst --skip-bad -j {threads}"), "");
        assert!(printed.out == GOOD_OUT.repeat(69_000));
        assert_says(&printed.err, &["in.zst:60001:"]);
        let printed = sandbox.exits(2, &format!("run cut.zst --skip-bad -j {threads}"), "");
        assert_says(&printed.err, &["the zstd archive is cut short"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_window_that_does_not_fit_in_memory_is_not_called_damage() {
    let mut frame = zstd::Encoder::new(Vec::new(), 1).unwrap();
    frame.window_log(31).unwrap();
    frame.write_all(GOOD.as_bytes()).unwrap();
    let sandbox = Sandbox::new();
    let command = sandbox.shell("ulimit -v 1000000; exec \"$0\" run -j 1");
    let printed = crate::sandbox::finish(command, 2, frame.finish().unwrap());
    assert_says(&printed.err, &["not enough memory for the zstd archive's window"]);
}

#[test]
fn a_damaged_archive_is_reported_as_such_and_not_as_bad_records() {
    let sandbox = Sandbox::new();
    let mut stored = gzip(&GOOD.repeat(20_000), Compression::none());
    assert_says(
        &sandbox.exits(2, "run --skip-bad -o out", &stored[..stored.len() - 30]).err,
        &["cut short"],
    );
    stored[500] = b'?';
    for flags in ["-q", "--skip-bad"] {
        assert_says(
            &sandbox.exits(2, &format!("run {flags} -o out"), &stored).err,
            &["gzip archive is damaged"],
        );
    }
    sandbox.exits(0, "generate -n 1 -o in.gz", "");
    let with_junk = [std::fs::read(sandbox.path("in.gz")).unwrap(), b"junk".into()].concat();
    assert_says(&exits(2, "run", with_junk).err, &["other data follows its end"]);
    assert_says(&sandbox.write("in.gz", "").exits(2, "run in.gz -o out", "").err, &["cut short"]);
    assert_eq!(sandbox.files(), ["in.gz"]);
    assert_says(&exits(1, "run", gzip("oops", Compression::fast())).err, &["<stdin>:1:"]);
}

#[test]
fn files_that_were_joined_without_a_line_break_keep_every_record_and_line_number() {
    let sandbox = Sandbox::new();
    let file = GOOD.repeat(9000).trim_end().to_owned();
    let text = format!("{file}{file}\u{feff}{file}{{\"board\":[[1 2]]}}\n{file}");
    sandbox.write("plain", &text).write("packed", gzip(&text, Compression::fast()));
    for arguments in ["plain", "packed", "plain -o out/ --parts 5"] {
        let mut printed = sandbox.exits(0, &format!("run {arguments} --rejects bad"), "");
        printed.out.extend(sandbox.tree("out").into_values());
        assert!(printed.out == GOOD_OUT.repeat(36_000), "{arguments}");
        assert_says(&printed.err, &[":26998: record 27001: broken JSON at byte 14 of the record"]);
    }
    assert_says(&sandbox.exits(0, "show plain --record 9001", "").out, &["plain:9000:"]);
}

#[test]
fn folders_are_searched_in_path_order_for_datasets_only() {
    let sandbox = Sandbox::new();
    sandbox
        .write("d/b.JSONL", "[[2]]")
        .write("d/a.json.GZ", gzip("[[1]]", Compression::fast()))
        .write("d/c/a.ndjson", "[[3]]");
    sandbox.write("d/.a.json", "x").write("d/.git/a.json", "x").write("d/notes/a.txt", "x");
    assert_eq!(sandbox.exits(0, "run --bare d", "").out, "[[1]]\n[[2]]\n[[3]]\n");
    assert_says(&sandbox.exits(2, "run d/notes", "").err, &["holds no .ndjson"]);
    assert_says(&sandbox.exits(2, "run d -o d/b.JSONL", "").err, &["is also the input"]);
}

#[test]
fn an_unsupported_format_is_named_even_when_skipping_bad_records() {
    let mut tar = b"a.jsonl".to_vec();
    tar.resize(257, 0);
    tar.extend(format!("ustar\0\n{GOOD}").bytes());
    for (bytes, name) in [
        (&tar[..], "tar archive"),
        (b"BZh11AY&SY", "bzip2"),
        (b"\x78\x9c\xab\x56", "zlib"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (b"\x1e[[1]]\n", "RS"),
        (b"\x93NUMPY\x01", "\" FILE > boards.ndjson"),
        // A frame whose header names dictionary 7.
        (b"\x28\xb5\x2f\xfd\x01\x58\x07\x01\0\0", "needs a dictionary"),
    ] {
        assert_says(&exits(2, "run --skip-bad", bytes).err, &[name]);
    }
}

#[test]
fn a_change_of_encoding_is_named() {
    let utf16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    let marked = utf16("\u{feff}[[1]]\n");
    assert_says(
        &exits(1, "run", [GOOD.as_bytes(), &marked].concat()).err,
        &[":2:", "changes to UTF-16"],
    );
    assert_says(
        &exits(1, "run", [&marked, &b"[[1]]\n"[..]].concat()).err,
        &[":2:", "to UTF-8 here"],
    );
}

#[test]
fn a_trailing_comma_in_a_pretty_printed_first_record_is_found_on_its_line() {
    let level = "{\n \"mask\":\n  [[1,1,1]]\n ,\"board\": [[2,2,2]],\n \"moves\": 12,\n}\n";
    let printed = exits(1, "run --skip-bad", level);
    assert_eq!(printed.out, "");
    assert_says(&printed.err, &["line 5", "trailing comma"]);
    assert_says(&exits(1, "run", format!("[{GOOD},\n]")).err, &[":3:", "trailing comma"]);
}

#[test]
fn pasted_examples_give_their_inputs_and_never_their_outputs() {
    let pasted = "Input: board = [[1]]\nOutput: [[7]]\nInput\nboard =\r\n\n[[2]]\nOutput\n[[8]]\nExpected:\n[[9]]\nx";
    let printed = exits(0, "run -q --bare --skip-bad", pasted);
    assert_eq!(printed.out, "[[1]]\n[[2]]\n");
    assert_says(
        &printed.err,
        &[":2: this is an example's output", ":7: this is", ":9: this is", ":11:"],
    );
}

#[test]
fn a_pasted_matrix_over_several_lines_is_never_cut() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "Input: board =\n[\n [1,2,3],\n [4,4,4]\n]\n".repeat(20));
    sandbox.exits(0, "run a -o out/ --bare --parts 97", "");
    let results: String = sandbox.tree("out").into_values().collect();
    assert_eq!(results, "[[0,0,0],[1,2,3]]\n".repeat(20));
}

#[test]
fn concatenated_records_resume_at_the_next_line_after_broken_syntax() {
    let record = GOOD.trim_end();
    let input = format!("{record}{record}{{\"board\":[[1,\n{record} {record}\nnot JSON\n{record}");
    let printed = exits(0, "run --skip-bad", input);
    assert_eq!(printed.out, GOOD_OUT.repeat(5));
    assert_says(&printed.err, &[":1: record 3:", ":3: record 6:", "2 bad records"]);
}
