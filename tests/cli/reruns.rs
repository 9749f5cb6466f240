//! Tests of runs into a folder that already holds results, as a scheduled job makes them: mistyped
//! flags, shards that fail, changed inputs, and the notes that `--resume` keeps.

use std::fs::{self, File};

use crate::sandbox::{GOOD, GOOD_OUT, Sandbox, assert_says};

/// A record that `run`, `swaps` and `check` all accept.
const ANSWERED: &str = "{\"board\":[[4,4,4]],\"answer\":[[0,0,0]]}\n";

#[test]
fn a_mistyped_field_replaces_no_result_and_the_next_run_still_resumes() {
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
fn inputs_without_any_record_fail_the_run_if_it_would_empty_earlier_results() {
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
fn keep_going_finishes_the_other_shards_and_reports_each_failure() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.json.gz", b"\x1f\x8b").write("in/b.json", GOOD);
    sandbox.write("in/c.json", format!("{GOOD}oops")).write("in/d.json", GOOD);
    let run = "run in -o out/ --keep-going --resume --stats s -j 2";
    let printed = sandbox.exits(2, run, "").err;
    let starts = [
        "error: cannot read in/a.json.gz",
        "error: in/c.json:2:",
        "warning: not every shard is finished, so s was not written",
        "error: 2 of 4 shards failed",
    ];
    assert_eq!(printed.lines().count(), starts.len(), "{printed}");
    assert!(printed.lines().zip(starts).all(|(line, start)| line.starts_with(start)), "{printed}");
    assert_eq!([sandbox.read("out/b.json"), sandbox.read("out/d.json")], [GOOD_OUT; 2]);
    assert!(["s", "out/a.json.gz", "out/c.json"].iter().all(|name| !sandbox.path(name).exists()));

    sandbox.write("in/a.json.gz", GOOD);
    sandbox.exits(1, run, "");
    sandbox.write("in/c.json", GOOD);
    assert_says(&sandbox.exits(0, run, "").err, &["skipped 3 shards"]);
    assert_eq!(sandbox.json("s")["boards"], 4);
}

#[test]
fn parts_after_one_that_failed_keep_their_line_numbers() {
    let sandbox = Sandbox::new();
    let half = format!("{GOOD}\n[[1],[]]\n{}", GOOD.repeat(20_000));
    sandbox.write("a.json", half.repeat(2));
    let printed = sandbox.exits(1, "run a.json -o out/ --parts 2 --keep-going", "");
    assert_says(&printed.err, &["a.json:3: ragged", "a.json:20006: ragged"]);
}

#[test]
fn a_resumed_run_reports_its_own_work() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.json", GOOD.repeat(900));
    assert!(!sandbox.exits(0, "run in -o out/ --resume", "").err.contains("resumed"));
    sandbox.write("in/b.json", GOOD.repeat(7));
    let printed = sandbox.exits(0, "run in -o out/ --resume --stats s", "");
    assert_says(&printed.err, &["907 boards", "skipped 1 shard with 900 boards", "did 7 boards"]);
    assert_eq!(sandbox.json("s")["run"]["input_bytes"], 7 * GOOD.len());
    assert_says(&sandbox.exits(0, "run in -o out/ --resume", "").err, &["(0 boards/s, 0.0 MB/s)"]);
}

#[test]
fn stray_data_files_in_the_output_folder_get_one_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.json", GOOD).write("in/day=2/b.json", GOOD);
    sandbox.write("out/README.md", "").write("out/.hidden/c.json", "");
    let run = "run -q in -o out/ --resume --stats ./out/stats.json";
    for _ in 0..2 {
        assert_eq!(sandbox.exits(0, run, "").err, "");
    }
    fs::remove_file(sandbox.path("in/day=2/b.json")).unwrap();
    for number in 0..11 {
        sandbox.write(&format!("out/old-{number:02}.jsonl.gz"), "");
    }
    let printed = sandbox.exits(0, run, "").err;
    assert_says(&printed, &["b.json, ", "old-08.jsonl.gz and 2 more\n"]);
    assert_eq!((printed.lines().count(), sandbox.read("out/day=2/b.json")), (1, GOOD_OUT.into()));
    assert_eq!(sandbox.exits(0, "run -q in/a.json -o out/", "").err, "");

    sandbox.write("in/a.json", "oops");
    let printed = sandbox.exits(1, "run in -o out/ --keep-going", "");
    assert_says(&printed.err, &["did not write: out/a.json, "]);
}

#[test]
fn a_shard_is_replaced_only_by_the_results_of_its_own_input() {
    for flags in ["", " --resume", " --parts 1"] {
        let sandbox = Sandbox::new();
        sandbox.write("top/monday/part-0.jsonl", GOOD).write("top/tuesday/part-0.jsonl", "[[1]]");
        sandbox.write("top/tuesday/new.jsonl", GOOD);
        sandbox.exits(0, &format!("run top/monday -o top/out/{flags}"), "");
        let results = sandbox.tree("top/out");
        let printed = sandbox.exits(2, &format!("run top/tuesday -o top/out/{flags}"), "");
        assert_says(&printed.err, &["top/monday/part-0.jsonl, and would be", "top/tuesday"]);
        assert_eq!(sandbox.tree("top/out"), results);

        fs::rename(sandbox.path("top"), sandbox.path("moved")).unwrap();
        sandbox.write("moved/monday/part-0.jsonl", GOOD.repeat(2));
        sandbox.exits(0, &format!("run ./moved/monday/part-0.jsonl -o moved/out/{flags}"), "");
        assert!(sandbox.tree("moved/out").values().any(|text| *text == GOOD_OUT.repeat(2)));
        for name in results.keys().filter(|name| !name.starts_with('.')) {
            fs::remove_file(sandbox.path("moved/out").join(name)).unwrap();
        }
        sandbox.exits(0, &format!("run moved/tuesday -o moved/out/{flags}"), "");
    }
}

#[test]
fn a_shard_keeps_its_origin_from_a_run_into_its_subfolder() {
    let sandbox = Sandbox::new();
    sandbox.write("in/sub/a.json", GOOD).write("other/a.json", "[[1]]");
    sandbox.exits(0, "run in -o out/", "");
    assert_says(&sandbox.exits(2, "run other -o out/sub/", "").err, &["would be replaced"]);
    sandbox.exits(0, "run in/sub -o out/sub/", "");

    // A file that is no shard has no origin, even in a shard's place.
    sandbox.exits(0, "run other -o out/sub/a.json", "");
    sandbox.exits(0, "run other -o out/sub/", "");
}

#[test]
fn a_shard_is_not_written_beside_a_copy_with_other_compression() {
    let sandbox = Sandbox::new();
    sandbox.write("plain/a.json", GOOD).write("packed/a.json.gz", GOOD);
    sandbox.exits(0, "run plain -o whole/", "");
    sandbox.exits(0, "run packed -o cut/ --parts 2", "");
    let before = sandbox.tree("");
    for (arguments, says) in [
        ("packed -o whole/", "whole/a.json.gz would stand beside its twin whole/a.json"),
        ("plain -o cut/ --parts 2", "beside its twin cut/a-0000"),
        ("plain -o cut/", "cut another way"),
        ("plain packed -o new/", "new/a.json.gz would stand beside its twin new/a.json"),
    ] {
        assert_says(&sandbox.exits(2, &format!("run {arguments}"), "").err, &[says]);
        assert_eq!(sandbox.tree(""), before);
    }
}

#[test]
fn resuming_notices_a_change_that_keeps_the_size_and_the_time() {
    let sandbox = Sandbox::new();
    let around = |middle: &str| [&GOOD.repeat(100), middle, &GOOD.repeat(100)].concat();
    sandbox.write("a.json", around("[[1]]\n")).exits(0, "run a.json -o out/ --resume", "");
    let modified = sandbox.path("a.json").metadata().unwrap().modified().unwrap();
    // The file system's clock may move on only every few milliseconds.
    std::thread::sleep(std::time::Duration::from_millis(20));
    sandbox.write("a.json", around("[[2]]\n"));
    let input = File::options().write(true).open(sandbox.path("a.json"));
    input.unwrap().set_modified(modified).unwrap();
    sandbox.exits(0, "run a.json -o out/ --resume", "");
    assert_says(&sandbox.read("out/a.json"), &["[[2]]"]);
}

/// Tests that need links, permissions or a shell.
#[cfg(unix)]
mod on_unix {
    use std::os::unix::fs::PermissionsExt;

    use crate::sandbox::{GOOD, Sandbox, assert_says, finish};

    /// A bad record whose text must not outlive its shard in the resume notes.
    const SECRET: &str = "{\"token\":\"SECRET\"}\n";

    #[test]
    fn an_origin_is_the_file_behind_a_link() {
        let sandbox = Sandbox::new();
        sandbox
            .write("monday/a.json", GOOD)
            .write("tuesday/a.json", "[[1]]")
            .link("today", "monday");
        sandbox.exits(0, "run today -o out/", "");
        let printed = finish(sandbox.shell("ln -sfn tuesday today; $0 run today -o out/"), 2, "");
        assert_says(
            &printed.err,
            &["monday/a.json, and would be replaced by those of today/a.json"],
        );
    }

    /// Returns a sandbox after a run that has kept a rejected secret in its notes.
    fn with_a_secret_note() -> Sandbox {
        let sandbox = Sandbox::new();
        sandbox.write("in/a.json", format!("{GOOD}{SECRET}")).write("in/b.json", GOOD);
        finish(sandbox.shell("umask 0; $0 run in -o out/ --resume --rejects bad"), 0, "");
        assert_eq!(notes_with_the_secret(&sandbox).len(), 1);
        sandbox
    }

    /// Returns the paths of the files under `out` that hold the secret.
    fn notes_with_the_secret(sandbox: &Sandbox) -> Vec<String> {
        let holders = sandbox.tree("out").into_iter().filter(|(_, text)| text.contains("SECRET"));
        holders.map(|(name, _)| format!("out/{name}")).collect()
    }

    #[test]
    fn resume_notes_are_private_and_are_removed_with_their_shard() {
        for change in [
            "cp in/b.json in/a.json; $0 run in -o out/ --resume --rejects bad",
            "cp in/b.json in/a.json; $0 run in -o out/",
            "rm in/a.json out/a.json; $0 run in -o out/ --resume --rejects bad",
        ] {
            let sandbox = with_a_secret_note();
            let note = sandbox.path(&notes_with_the_secret(&sandbox)[0]);
            assert_eq!(note.metadata().unwrap().permissions().mode() & 0o777, 0o600);
            sandbox.write("out/.candymill/left-by-0.2.0-0.log", SECRET);
            finish(sandbox.shell(change), 0, "");
            assert_eq!(notes_with_the_secret(&sandbox), [""; 0], "{change}");
        }
    }

    #[test]
    fn a_damaged_note_is_not_trusted() {
        let damages: [fn(&str) -> String; 3] = [
            |note| note[..note.len() - 1].into(),
            |note| note.replace("SECRET", "PUBLIC"),
            |_| String::new(),
        ];
        for damage in damages {
            let sandbox = with_a_secret_note();
            let (note, rejects) = (&notes_with_the_secret(&sandbox)[0], sandbox.read("bad"));
            sandbox.write(note, damage(&sandbox.read(note)));
            let printed = sandbox.exits(0, "run in -o out/ --resume --rejects bad", "");
            assert_says(&printed.err, &["skipped 1 shard"]);
            assert_eq!(sandbox.read("bad"), rejects);
        }
    }
}
