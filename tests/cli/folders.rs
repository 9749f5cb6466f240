//! Nothing in a folder is dropped or doubled in silence, and an output is what its name says.

use std::os::unix::fs::symlink;

use crate::sandbox::{GOOD, GOOD_OUT, Sandbox, assert_says, finish};

#[test]
fn every_ending_of_a_dataset_is_read_and_the_usual_extras_get_no_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("in/_SUCCESS", "").write("in/README.md", "").write("in/.git/x.json", "oops");
    for name in ["a.jsonl", "b.jsonl.zstd", "c.NDJSON.GZIP"] {
        sandbox.exits(0, &format!("run -o in/{name}"), "[[1]]");
    }
    assert!(std::fs::read(sandbox.path("in/b.jsonl.zstd")).unwrap().starts_with(b"\x28\xb5\x2f"));
    let said = sandbox.exits(0, "run -q --bare in", "");
    assert_eq!((said.out, said.err), ("[[1]]\n".repeat(3), String::new()));
}

#[test]
fn each_oddity_gets_one_warning() {
    let sandbox = Sandbox::new();
    for name in
        ["v2/a.jsonl", "day2.gz", "c.json.bz2", "_temporary/0/a.json", "t.json", "t.json.gz"]
    {
        sandbox.write(&format!("in/{name}"), GOOD);
    }
    symlink("v2", sandbox.path("in/z")).unwrap();
    let said = sandbox.exits(0, "run -q in", "");
    assert_eq!((said.out, said.err.lines().count()), (GOOD_OUT.repeat(3), 4));
    assert_says(
        &said.err,
        &[
            "left out in/c.json.bz2 (and 1 more like it)",
            "skipped in/_temporary",
            "skipped in/z/a.jsonl: it is in/v2/a.jsonl again",
            "both in/t.json and in/t.json.gz",
        ],
    );
}

#[test]
fn a_name_that_promises_another_format_gets_a_warning_and_a_conversion() {
    let sandbox = Sandbox::new();
    for (arguments, says) in [
        ("run -q -o x.parquet", &["x.parquet will hold NDJSON", "duckdb"][..]),
        ("run -q --rejects x.CSV.gz", &["x.CSV.gz", "out.csv"]),
        ("generate -q -n 1 -o x.npy", &["x.npy", "numpy.save"]),
        ("show --svg x.png", &["x.png will hold SVG"]),
    ] {
        assert_says(&sandbox.exits(0, arguments, GOOD).err, says);
    }
    assert_eq!(sandbox.read("x.parquet"), GOOD_OUT);
    assert_eq!(sandbox.exits(0, "run -q -o x.txt", GOOD).err, "");
}

#[test]
fn what_is_excluded_is_left_out_without_a_word() {
    let sandbox = Sandbox::new();
    for name in ["a.json", "x/a.json", "x/deep/b.json"] {
        sandbox.write(&format!("in/{name}"), GOOD);
    }
    for name in ["set_info.json", "x/set_info.json", "_log/0.json", "x/b.json", "notes.txt"] {
        sandbox.write(&format!("in/{name}"), "oops");
    }
    symlink(".", sandbox.path("in/circle")).unwrap();
    let globs = ["*_info.json", "./_log/", "x/b*", "*.txt", "circle", "x*b.json"];
    let flags = globs.map(|glob| format!("--exclude {glob}")).join(" ");
    let said = sandbox.exits(0, &format!("run -q in {flags}"), "");
    assert_eq!((said.out, said.err), (GOOD_OUT.repeat(3), String::new()));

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
        let said = finish(sandbox.shell(&format!("$0 run -q ./in/ {arguments}")), status, "");
        let flag = said.err.lines().next().unwrap().split_once("leave it out with ").unwrap().1;
        let mended = finish(sandbox.shell(&format!("$0 run -q in {flag}")), 0, "");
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
