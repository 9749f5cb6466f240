//! Tests on storage that does not behave like a quiet local disk: a mounted cloud bucket, which
//! `bucket.c` simulates, and inputs that change during a run. Results must never be short or mixed.

use crate::sandbox::{GOOD, GOOD_OUT, Printed, Sandbox, assert_says, finish};

/// A sandbox whose folder `bucket` behaves like a mounted cloud bucket.
struct Bucket {
    sandbox: Sandbox,
    /// The shell assignment that preloads the compiled `bucket.c`.
    preload: String,
}

impl Bucket {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        std::fs::create_dir(sandbox.path("bucket")).unwrap();
        let preload = sandbox.compile_preload(include_str!("bucket.c"));
        Self { sandbox, preload }
    }

    /// Runs the binary with `bucket.c` preloaded, and asserts that it exits with `status`. `quirks`
    /// sets the environment variables that `bucket.c` reads.
    #[track_caller]
    fn exits(&self, status: i32, quirks: &str, arguments: &str) -> Printed {
        let script = format!("{quirks} {} $0 {arguments}", self.preload);
        finish(self.sandbox.shell(&script), status, "")
    }
}

#[test]
fn an_upload_that_is_refused_at_close_fails_the_run_and_replaces_nothing() {
    let bucket = Bucket::new();
    bucket
        .sandbox
        .write("in/a.json", GOOD)
        .write("bucket/a.json", "precious")
        .write("local", "precious");
    for arguments in [
        "run in -o bucket/a.json",
        "run in -o local --stats bucket/a.json",
        "generate -o bucket/a.json",
        "run in >bucket/redirected",
    ] {
        let printed = bucket.exits(2, "BUCKET_REFUSES={", arguments);
        assert_says(&printed.err, &["cannot write", "Broken pipe"]);
        assert_eq!(
            [bucket.sandbox.read("bucket/a.json"), bucket.sandbox.read("local")],
            ["precious"; 2]
        );
    }
    assert!(bucket.sandbox.tree("bucket").keys().eq(["a.json", "redirected"]));
}

#[test]
fn a_file_that_cannot_seek_is_read_as_a_stream() {
    let bucket = Bucket::new();
    bucket.sandbox.write("bucket/a.json", GOOD.repeat(50_000)).write("bucket/empty.json", "");
    for arguments in ["run bucket", "run <bucket/a.json"] {
        assert!(bucket.exits(0, "BUCKET_STREAMS=1", arguments).out == GOOD_OUT.repeat(50_000));
    }
    let cut = bucket.exits(2, "BUCKET_STREAMS=1", "run bucket -o out/ --parts 2");
    assert_says(&cut.err, &["cannot be cut", "can seek"]);
}

#[test]
fn a_shard_whose_upload_was_refused_is_redone_on_resume() {
    let bucket = Bucket::new();
    bucket
        .sandbox
        .write("in/a.json", "[[1]]")
        .write("in/b.json", GOOD)
        .write("bucket/b.json", "precious");
    let run = "run in -o bucket/ --resume -j 1";
    assert_says(&bucket.exits(2, r#"BUCKET_REFUSES='{"id"'"#, run).err, &["write bucket/b.json"]);
    assert_eq!(bucket.sandbox.read("bucket/b.json"), "precious");
    assert_says(&bucket.exits(0, "", run).err, &["skipped 1 shard"]);
    assert_eq!(bucket.sandbox.read("bucket/b.json"), GOOD_OUT);
}

#[test]
fn the_journal_needs_only_files_that_are_written_once_and_read_in_order() {
    let bucket = Bucket::new();
    // There are enough rejects to fill several files of resume notes.
    let lines = format!("{GOOD}{}", format!("{}\n", "x".repeat(999)).repeat(400));
    bucket.sandbox.write("in/a.json", &lines).write("in/b.json", &lines);
    bucket.sandbox.exits(0, "run in --rejects expected", "");
    for (flags, says) in [("", ""), ("--resume", ""), ("--resume", "skipped 2 shards")] {
        let run = format!("run in -o bucket/ --rejects bucket/rejects {flags}");
        assert_says(&bucket.exits(0, "BUCKET_STREAMS=1", &run).err, &[says]);
        assert!(bucket.sandbox.read("bucket/rejects") == bucket.sandbox.read("expected"));
        assert_eq!(bucket.sandbox.temporaries(), [""; 0]);
    }
}

#[test]
fn clashes_are_found_where_case_is_ignored_but_each_spelling_has_its_own_inode() {
    let bucket = Bucket::new();
    bucket
        .sandbox
        .write("in/A.json", GOOD)
        .write("in/a.json", "[[1]]")
        .write("bucket/in/b.json", GOOD);
    for (arguments, cause) in [
        ("in -o bucket/out/ -j 1 --resume", "same file as another output"),
        ("in -o bucket/out/ -j 1 --resume", "is also the output"),
        ("in -o bucket/X --stats ./bucket/x", "same file as another output"),
        ("bucket/in -o bucket/in/B.json", "is also the input"),
        ("bucket/in/b.json -o bucket/IN/", "is also an input"),
        ("bucket/in -o bucket/IN/new/", "lies in the input folder"),
    ] {
        assert_says(&bucket.exits(2, "BUCKET_FOLDS=1", &format!("run {arguments}")).err, &[cause]);
        assert_eq!(bucket.sandbox.read("bucket/out/a.json"), GOOD_OUT);
        assert_eq!(bucket.sandbox.read("bucket/in/b.json"), GOOD);
    }
}

/// Returns a script that runs the shell command `change` in the middle of a run. The run's first
/// output, `out/{first_output}`, is a FIFO whose reader pauses until the change has been made.
fn run_with_change(first_output: &str, arguments: &str, change: &str) -> String {
    format!(
        "mkdir out; mkfifo out/{first_output}
         {{ head -c 1; {change}; cat; }} <out/{first_output} >/dev/null &
         $0 run -q -j 1 {arguments}"
    )
}

/// Returns a sandbox with a long input `a`, a short input `b`, and a file `next` that has the size
/// of `a` but other boards.
fn long_inputs() -> Sandbox {
    let sandbox = Sandbox::new();
    let long = GOOD.repeat(200_000);
    sandbox
        .write("a", &long)
        .write("next", long.replace("1,2,3", "3,2,1"))
        .write("b", GOOD.repeat(2));
    sandbox
}

#[test]
fn an_input_that_shrinks_is_an_error_however_it_is_read() {
    for (arguments, change, name) in [
        ("a -o out/a", "truncate -s -35 a", "a"),
        ("-o out/a <a", "truncate -s -35 a", "<stdin>"),
        ("a b -o out/", "truncate -s -35 b", "b"),
    ] {
        let printed = finish(long_inputs().shell(&run_with_change("a", arguments, change)), 2, "");
        assert_says(&printed.err, &[&format!("cannot read {name}: it shrank")]);
    }
}

#[test]
fn parts_never_mix_two_versions_of_an_input() {
    for (change, cause) in [
        ("mv next a", "was replaced"),
        ("cp next a", "cannot read a"),
        ("dd if=next of=a bs=35k skip=1 seek=1 count=190 conv=notrunc", "was modified"),
    ] {
        let sandbox = long_inputs();
        let script = run_with_change("a-00000-of-00004", "a -o out/ --parts 4", change);
        assert_says(&finish(sandbox.shell(&script), 2, "").err, &[cause]);
        assert!(sandbox.tree("out").values().all(|text| !text.contains("3,2,1")));
    }
}

#[test]
fn a_harmless_change_to_an_input_is_no_error() {
    let sandbox = long_inputs();
    let change = "chmod 600 a; head -n 1 b >new; mv new b";
    finish(sandbox.shell(&run_with_change("a", "a b -o out/", change)), 0, "");
    assert_eq!(sandbox.read("out/b"), GOOD_OUT);

    let sandbox = long_inputs();
    finish(
        sandbox.shell(&run_with_change("a-00000-of-00002", "a -o out/ --parts 2", "cat b >>a")),
        0,
        "",
    );
    assert!(sandbox.read("out/a-00001-of-00002") == GOOD_OUT.repeat(100_002));
}

#[test]
fn a_shard_is_redone_if_its_input_was_swapped_for_another_file_during_the_run() {
    let sandbox = long_inputs();
    let script = run_with_change("a", "a b -o out/ --resume", "mv b kept; echo [[1]] >b");
    finish(sandbox.shell(&script), 0, "");
    finish(sandbox.shell("mv kept b; $0 run b -o out/ --resume"), 0, "");
    assert_eq!(sandbox.read("out/b"), GOOD_OUT.repeat(2));
}
