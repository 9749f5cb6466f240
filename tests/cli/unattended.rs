//! Folder runs that nobody watches: typos, shards that fail, and what a rerun reports.

use crate::sandbox::{GOOD, GOOD_OUT, Sandbox, assert_says};

const ANSWERED: &str = "{\"board\":[[4,4,4]],\"answer\":[[0,0,0]]}\n";

#[test]
fn a_mistyped_field_replaces_nothing_and_costs_no_resume_notes() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.json", ANSWERED).write("in/b.json.gz", ANSWERED).write("in/c.json", "");
    for (run, typo, status) in [
        ("run in -o run/ --resume", "--field bord --skip-bad", 1),
        ("run in -o parts/ --resume --parts 3", "--field bord --keep-going", 1),
        ("swaps in -o swaps/ --resume", "--field bord --skip-bad", 1),
        ("check in -o check/ --resume", "--answer-field anser", 2),
    ] {
        let results = || {
            let mut files = sandbox.tree("");
            files.retain(|name, _| !name.ends_with(".note"));
            files
        };
        sandbox.exits(0, run, "");
        let before = results();
        sandbox.exits(status, &format!("{run} {typo}"), "");
        assert_eq!(results(), before, "{typo}");
        assert_says(&sandbox.exits(0, run, "").err, &["this run did 0 boards"]);
    }
}

#[test]
fn a_shard_without_a_good_record_is_replaced_once_the_run_has_met_one() {
    for flags in ["-j 1", "-j 3", "--resume"] {
        let sandbox = Sandbox::new();
        let run = format!("run in -o out/ --skip-bad {flags}");
        sandbox.write("in/a.json", GOOD).write("in/b.json", GOOD).write("in/c.json", GOOD);
        sandbox.exits(0, &run, "");
        sandbox.write("in/a.json", "oops").write("in/c.json", "");
        sandbox.exits(0, &run, "");
        let texts = ["a", "b", "c"].map(|name| sandbox.read(&format!("out/{name}.json")));
        assert_eq!(texts, ["", GOOD_OUT, ""], "{flags}");
    }
}

#[test]
fn inputs_without_any_record_neither_empty_results_nor_pass_them_off_as_new() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.json", "").write("in/b.json.gz", "\n");
    for _ in 0..2 {
        sandbox.exits(0, "run in -o out/", "");
    }
    sandbox.write("out/a.json", GOOD_OUT);
    assert_says(&sandbox.exits(2, "run in -o out/", "").err, &["out/a.json was kept"]);
    assert_eq!(sandbox.read("out/a.json"), GOOD_OUT);
}

#[test]
fn keeping_going_finishes_the_other_shards_and_reports_each_failure() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.json.gz", b"\x1f\x8b").write("in/b.json", GOOD);
    sandbox.write("in/c.json", format!("{GOOD}oops")).write("in/d.json", GOOD);
    let run = "run in -o out/ --keep-going --resume --stats s -j 2";
    let said = sandbox.exits(2, run, "").err;
    let starts = [
        "error: cannot read in/a.json.gz",
        "error: in/c.json:2:",
        "warning: not every shard is finished, so s was not written",
        "error: 2 of 4 shards failed",
    ];
    assert_eq!(said.lines().count(), starts.len(), "{said}");
    assert!(said.lines().zip(starts).all(|(line, start)| line.starts_with(start)), "{said}");
    assert_eq!([sandbox.read("out/b.json"), sandbox.read("out/d.json")], [GOOD_OUT; 2]);
    assert!(["s", "out/a.json.gz", "out/c.json"].iter().all(|name| !sandbox.path(name).exists()));

    sandbox.write("in/a.json.gz", GOOD);
    sandbox.exits(1, run, "");
    sandbox.write("in/c.json", GOOD);
    assert_says(&sandbox.exits(0, run, "").err, &["skipped 3 shards"]);
    assert_eq!(sandbox.json("s")["boards"], 4);
}

#[test]
fn parts_after_one_that_failed_keep_their_places() {
    let sandbox = Sandbox::new();
    let half = format!("{GOOD}\n[[1],[]]\n{}", GOOD.repeat(20_000));
    sandbox.write("a.json", half.repeat(2));
    let said = sandbox.exits(1, "run a.json -o out/ --parts 2 --keep-going", "");
    assert_says(&said.err, &["a.json:3: ragged", "a.json:20006: ragged"]);
}

#[test]
fn a_resumed_run_reports_its_own_work() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.json", GOOD.repeat(900));
    assert!(!sandbox.exits(0, "run in -o out/ --resume", "").err.contains("resumed"));
    sandbox.write("in/b.json", GOOD.repeat(7));
    let said = sandbox.exits(0, "run in -o out/ --resume --stats s", "");
    assert_says(&said.err, &["907 boards", "skipped 1 shard with 900 boards", "did 7 boards"]);
    assert_eq!(sandbox.json("s")["run"]["input_bytes"], 7 * GOOD.len());
    assert_says(&sandbox.exits(0, "run in -o out/ --resume", "").err, &["(0 boards/s, 0.0 MB/s)"]);
}

#[test]
fn data_files_that_are_no_output_of_the_run_get_one_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.json", GOOD).write("in/day=2/b.json", GOOD);
    sandbox.write("out/README.md", "").write("out/.hidden/c.json", "");
    let run = "run -q in -o out/ --resume --stats ./out/stats.json";
    for _ in 0..2 {
        assert_eq!(sandbox.exits(0, run, "").err, "");
    }
    std::fs::remove_file(sandbox.path("in/day=2/b.json")).unwrap();
    for number in 0..11 {
        sandbox.write(&format!("out/old-{number:02}.jsonl.gz"), "");
    }
    let said = sandbox.exits(0, run, "").err;
    assert_says(&said, &["b.json, ", "old-08.jsonl.gz and 2 more\n"]);
    assert_eq!((said.lines().count(), sandbox.read("out/day=2/b.json")), (1, GOOD_OUT.into()));
    assert_eq!(sandbox.exits(0, "run -q in/a.json -o out/", "").err, "");

    sandbox.write("in/a.json", "oops");
    let said = sandbox.exits(1, "run in -o out/ --keep-going", "");
    assert_says(&said.err, &["did not write: out/a.json, "]);
}
