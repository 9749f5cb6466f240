//! A run into a folder that holds earlier results, and the notes of `--resume`.

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::sandbox::{GOOD, GOOD_OUT, Sandbox, assert_says, finish};

const SECRET: &str = "{\"token\":\"SECRET\"}\n";

#[test]
fn a_shard_is_replaced_only_by_the_results_of_its_own_input() {
    for flags in ["", " --resume", " --parts 1"] {
        let sandbox = Sandbox::new();
        sandbox.write("top/monday/part-0.jsonl", GOOD).write("top/tuesday/part-0.jsonl", "[[1]]");
        sandbox.write("top/tuesday/new.jsonl", GOOD);
        symlink("monday", sandbox.path("top/today")).unwrap();
        sandbox.exits(0, &format!("run top/today -o top/out/{flags}"), "");
        let results = sandbox.tree("top/out");
        fs::remove_file(sandbox.path("top/today")).unwrap();
        symlink("tuesday", sandbox.path("top/today")).unwrap();
        for input in ["top/tuesday", "top/today"] {
            let said = sandbox.exits(2, &format!("run {input} -o top/out/{flags}"), "");
            assert_says(&said.err, &["top/monday/part-0.jsonl, and would be replaced", input]);
            assert_eq!(sandbox.tree("top/out"), results);
        }

        fs::rename(sandbox.path("top"), sandbox.path("moved")).unwrap();
        sandbox.write("moved/monday/part-0.jsonl", GOOD.repeat(2));
        sandbox.exits(0, &format!("run ./moved/monday/part-0.jsonl -o moved/out/{flags}"), "");
        assert!(sandbox.tree("moved/out").values().any(|text| *text == GOOD_OUT.repeat(2)));
        finish(sandbox.shell(&format!("cd moved; rm out/*; $0 run tuesday -o out/{flags}")), 0, "");
    }
}

#[test]
fn a_shard_is_not_written_beside_its_twin() {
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
    File::open(sandbox.path("a.json")).unwrap().set_modified(modified).unwrap();
    sandbox.exits(0, "run a.json -o out/ --resume", "");
    assert_says(&sandbox.read("out/a.json"), &["[[2]]"]);
}

/// Returns a sandbox after a run that has kept a rejected secret in its notes.
fn with_a_secret_note() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.json", format!("{GOOD}{SECRET}")).write("in/b.json", GOOD);
    finish(sandbox.shell("umask 0; $0 run in -o out/ --resume --rejects bad"), 0, "");
    assert_eq!(notes_with_the_secret(&sandbox).len(), 1);
    sandbox
}

fn notes_with_the_secret(sandbox: &Sandbox) -> Vec<String> {
    let holders = sandbox.tree("out").into_iter().filter(|(_, text)| text.contains("SECRET"));
    holders.map(|(name, _)| format!("out/{name}")).collect()
}

#[test]
fn notes_are_private_and_go_with_the_shard_that_they_tell_of() {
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
        let said = sandbox.exits(0, "run in -o out/ --resume --rejects bad", "");
        assert_says(&said.err, &["skipped 1 shard"]);
        assert_eq!(sandbox.read("bad"), rejects);
    }
}
