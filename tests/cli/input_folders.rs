//! Tests of the search for input files in folders. No record may be dropped or read twice, and no
//! output may be named like another format or lie where the next search would find it.

use std::path::MAIN_SEPARATOR_STR;

use crate::sandbox::{GOOD, GOOD_OUT, Sandbox, assert_says, finish, lines};

#[test]
fn every_dataset_extension_is_read_and_markers_and_readmes_get_no_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("in/_SUCCESS", "").write("in/README.md", "").write("in/.git/x.json", "oops");
    for name in ["a.jsonl", "b.jsonl.zstd", "c.NDJSON.GZIP", "part-00000-c000.txt.gz"] {
        sandbox.exits(0, &format!("run -o in/{name}"), "[[1]]");
    }
    assert!(std::fs::read(sandbox.path("in/b.jsonl.zstd")).unwrap().starts_with(b"\x28\xb5\x2f"));
    let printed = sandbox.exits(0, "run -q --bare in", "");
    assert_eq!((printed.out, printed.err), ("[[1]]\n".repeat(4), String::new()));
}

#[test]
fn a_file_that_is_reached_twice_is_refused_by_every_command() {
    let sandbox = Sandbox::new();
    for name in ["a/x.json", "a/sub/y.json", "soft/v2/x.json", "hard/x.json", "twins/x.json"] {
        sandbox.write(name, GOOD);
    }
    sandbox.write("twins/x.json.zst", GOOD);
    std::fs::hard_link(sandbox.path("hard/x.json"), sandbox.path("hard/y.json")).unwrap();
    let mut repeats = vec![
        ("a/x.json ./a/x.json", "a/x.json and ./a/x.json are the same file"),
        ("a a/x.json", "a/x.json and a/x.json are the same file"),
        ("a/sub a", "a/sub/y.json and a/sub/y.json are the same file"),
        ("hard", "hard/x.json and hard/y.json are the same file"),
        ("- a/x.json <a/x.json", "- and a/x.json are the same file"),
        ("- -", "- and - are the same file"),
        ("twins", "twins/x.json and twins/x.json.zst look like one file"),
    ];
    if sandbox.link("soft/latest", "v2") && sandbox.link("alias", "twins") {
        repeats.extend([
            ("soft", "soft/latest/x.json and soft/v2/x.json are the same file"),
            ("twins/x.json.zst alias/x.json", "twins/x.json.zst and alias/x.json look like one"),
        ]);
    }
    for (inputs, says) in repeats {
        for command in ["run", "run -o out/", "check", "swaps", "play", "stats", "bench"] {
            let printed = finish(sandbox.shell(&format!("$0 {command} {inputs}")), 2, "");
            assert_says(&printed.err, &[says, "--exclude"]);
            assert!(printed.out.is_empty() && !sandbox.path("out").exists());
        }
    }
    for mended in ["soft --exclude latest", "twins --exclude *.zst"] {
        assert_eq!(sandbox.exits(0, &format!("run {mended}"), "").out, GOOD_OUT);
    }
    assert_eq!(sandbox.exits(0, "run a/x.json twins/x.json.zst", "").out, GOOD_OUT.repeat(2));
}

#[test]
fn data_that_would_not_be_read_is_refused_with_the_flag_that_leaves_it_out() {
    for name in [
        "b.jsonl.xz",
        "x/B.JSONL.1",
        "b.json.gz.part",
        "b.ndjson-20240101",
        "it's.jsonl~",
        "day2.gz",
        "2024.01.02.zst",
        "all.tar.gz",
        "part-00000",
        "part-00000.txt.bz2",
        "_temporary/0/b.json",
        "x/_spark_metadata/0",
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("in/a.json", GOOD).write(&format!("in/{name}"), GOOD);
        let printed = sandbox.exits(2, "run in", "");
        assert_eq!(printed.out, "");
        let flag = printed.err.split_once("on purpose with ").unwrap().1;
        let mended = finish(sandbox.pasting("run -q in", flag), 0, "");
        assert_eq!((mended.out, mended.err), (GOOD_OUT.into(), String::new()), "{name}");
    }
}

#[test]
fn files_that_are_not_data_are_left_out_with_one_warning() {
    let sandbox = Sandbox::new();
    for name in ["a.json", "notes.txt", "plot.png", "table.csv.gz", "x.jsonc"] {
        sandbox.write(&format!("in/{name}"), GOOD);
    }
    let printed = sandbox.exits(0, "run -q in", "");
    assert_eq!((printed.out, printed.err.lines().count()), (GOOD_OUT.into(), 1));
    assert_says(&printed.err, &["left out in/notes.txt (and 3 more like it)"]);
}

#[test]
fn an_output_named_like_another_format_is_refused_with_a_command_that_converts_it() {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", GOOD);
    for (arguments, says) in [
        ("run -o x.parquet", &["x.parquet would hold NDJSON", "duckdb"][..]),
        ("run --rejects x.CSV.gz", &["x.CSV.gz", "out.csv"]),
        ("run -o x.jsonl.xz", &["xz -k out.ndjson"]),
        ("run --stats x.html", &["a name such as out.ndjson"]),
        ("run in.csv -o out/", &["out/in.csv would hold NDJSON"]),
        ("generate -n 1 -o x.npy", &["x.npy", "numpy.save"]),
        ("show --svg x.png", &["x.png would hold SVG"]),
        ("stats - --html x.json", &["x.json would hold HTML"]),
    ] {
        assert_says(&sandbox.exits(2, arguments, GOOD).err, says);
    }
    assert_eq!(sandbox.files(), ["in.csv"]);
    assert_eq!(sandbox.exits(0, "run -q -o x.txt", GOOD).err, "");
}

#[test]
fn an_output_that_the_next_search_would_find_is_refused_unless_it_is_excluded() {
    let sandbox = Sandbox::new();
    sandbox.write("in/sub/a.json", GOOD).write("in/.hidden/x", "");
    let alias = if sandbox.link("link", "in/sub") { "link" } else { "IN/Sub" };
    for output in [
        "-o in/out.jsonl",
        &format!("-o {alias}/out.json.gz"),
        "--stats in/sub/s.json",
        "--rejects in/bad.gz",
        "-o shards/ --stats in/s.json",
        "-o in/results/",
    ] {
        let before = sandbox.tree("");
        let printed = sandbox.exits(2, &format!("run in {output}"), "");
        assert_eq!(sandbox.tree(""), before);
        let flag = printed.err.trim_end().split_once(", or add ").unwrap().1;
        for _ in 0..2 {
            sandbox.exits(0, &format!("run in {output} {flag}"), "");
        }
        let made = sandbox.path("in").join(flag.strip_prefix("--exclude ./").unwrap());
        std::fs::remove_file(&made).or_else(|_| std::fs::remove_dir_all(&made)).unwrap();
    }
    for harmless in ["in -o in/.hidden/a.json", "in -o in/a.txt", "in/sub/a.json -o in/b.json"] {
        sandbox.exits(0, &format!("run {harmless}"), "");
    }
}

#[test]
fn excluded_files_are_left_out_without_a_warning() {
    let sandbox = Sandbox::new();
    for name in ["a.json", "x/a.json", "x/deep/b.json"] {
        sandbox.write(&format!("in/{name}"), GOOD);
    }
    for name in ["set_info.json", "x/set_info.json", "_log/0.json", "x/b.json", "notes.txt"] {
        sandbox.write(&format!("in/{name}"), "oops");
    }
    sandbox.link("in/circle", ".");
    let globs = ["*_info.json", "./_log/", "x/b*", "*.txt", "circle", "x*b.json"];
    let flags = globs.map(|glob| format!("--exclude {glob}")).join(" ");
    let printed = sandbox.exits(0, &format!("run -q in {flags}"), "");
    assert_eq!((printed.out, printed.err), (GOOD_OUT.repeat(3), String::new()));

    assert_eq!(sandbox.exits(0, "run in/a.json --exclude a.json", "").out, GOOD_OUT);
    assert_says(&sandbox.exits(2, "run in --exclude *", "").err, &["that is not excluded"]);
    assert_says(&sandbox.exits(2, "run in --exclude [", "").err, &["--exclude"]);
}

#[test]
fn a_bad_first_record_in_a_folder_gets_the_flag_that_leaves_its_file_out() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.json", GOOD).write("in/-x/[it's] $HOME.json", "{\n\"features\": {}\n}");
    for (arguments, status) in
        [("", 1), ("-o out/", 1), ("-o out/ --keep-going", 1), ("--skip-bad", 0)]
    {
        let printed = finish(sandbox.shell(&format!("$0 run -q ./in/ {arguments}")), status, "");
        let flag = printed.err.lines().next().unwrap().split_once("leave it out with ").unwrap().1;
        let mended = finish(sandbox.pasting("run -q in", flag), 0, "");
        assert_eq!((mended.out, mended.err), (GOOD_OUT.into(), String::new()));
    }
    sandbox.write("twins/a.json", "oops").write("twins/x/a.json", GOOD);
    assert_says(&sandbox.exits(1, "run twins", "").err, &["--exclude ./a.json\n"]);
    assert_eq!(sandbox.exits(0, "run twins --exclude ./a.json", "").out, GOOD_OUT);

    sandbox.write("named.json", "oops").write("late/a.json", format!("{GOOD}oops"));
    for input in ["named.json", "late"] {
        assert!(!sandbox.exits(1, &format!("run {input}"), "").err.contains("--exclude"));
    }
}

#[test]
fn wildcards_and_the_systems_own_separator_give_the_same_bytes_everywhere() {
    let sandbox = Sandbox::new();
    for name in ["in/a.json", "in/b[1].json", "in/.c.json", "in/easy/a.json", "in/hard/a.json"] {
        sandbox.write(name, GOOD);
    }
    let sources = |arguments: &str| {
        let line = format!("$0 run --source-field from {arguments}");
        let printed = finish(sandbox.shell(&line.replace('/', MAIN_SEPARATOR_STR)), 0, "");
        Vec::from_iter(lines(&printed.out).into_iter().map(|mut record| record["from"].take()))
    };
    assert_eq!(sources("in/*.json"), ["in/a.json", "in/b[1].json"]);
    assert_eq!(sources("in/h?rd in/e*/*"), ["in/hard/a.json", "in/easy/a.json"]);
    let kept = sources("in --exclude ./a.json --exclude easy/");
    assert_eq!(kept, ["in/b[1].json", "in/hard/a.json"]);
    assert_eq!(sources("in --exclude hard/a.json --exclude b*").len(), 2);

    // The glob of `--exclude` is not expanded, although a file here matches it.
    sandbox.write("ax", "");
    assert_eq!(sandbox.exits(0, "run in --exclude a*", "").out, GOOD_OUT);
    finish(sandbox.shell("$0 show in/b*"), 0, "");
    finish(sandbox.shell("$0 show in/*.json"), 2, "");
    assert_says(&finish(sandbox.shell("$0 run in in/*.gz"), 2, "").err, &["in/*.gz"]);
}

#[cfg(windows)]
#[test]
fn an_exclusion_ignores_case_and_is_refused_if_the_shell_left_a_quote_in_it() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.json", GOOD).write("in/x y/bé.json", "oops");
    assert_eq!(sandbox.exits(0, "run in --exclude BÉ.JSON", "").out, GOOD_OUT);
    for glob in ["'b*'", r#""x y\""#] {
        let printed = finish(sandbox.shell(&format!("$0 run in --exclude {glob}")), 2, "");
        assert_says(&printed.err, &["has left a quote"]);
    }
}
