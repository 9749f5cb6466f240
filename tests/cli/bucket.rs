//! Runs on a mount of a bucket, which `bucket.c` stands in for.

use crate::sandbox::{GOOD, GOOD_OUT, Said, Sandbox, assert_says, finish};

struct Bucket(Sandbox);

impl Bucket {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("bucket.c", include_str!("bucket.c"));
        finish(sandbox.shell("mkdir bucket && cc -shared -fPIC -o bucket.so bucket.c"), 0, "");
        Self(sandbox)
    }

    /// `quirks` are settings of `bucket.c`.
    #[track_caller]
    fn exits(&self, status: i32, quirks: &str, arguments: &str) -> Said {
        let script = format!("{quirks} LD_PRELOAD=$PWD/bucket.so $0 {arguments}");
        finish(self.0.shell(&script), status, "")
    }
}

#[test]
fn an_upload_that_is_refused_at_close_fails_the_run_and_replaces_nothing() {
    let bucket = Bucket::new();
    bucket.0.write("in/a.json", GOOD).write("bucket/a.json", "precious").write("local", "precious");
    for arguments in [
        "run in -o bucket/a.json",
        "run in -o local --stats bucket/a.json",
        "generate -o bucket/a.json",
        "run in >bucket/redirected",
    ] {
        let said = bucket.exits(2, "BUCKET_REFUSES={", arguments);
        assert_says(&said.err, &["cannot write", "Broken pipe"]);
        assert_eq!([bucket.0.read("bucket/a.json"), bucket.0.read("local")], ["precious"; 2]);
    }
    assert!(bucket.0.tree("bucket").keys().eq(["a.json", "redirected"]));
}

#[test]
fn a_file_that_cannot_seek_is_read_as_a_stream() {
    let bucket = Bucket::new();
    bucket.0.write("bucket/a.json", GOOD.repeat(50_000)).write("bucket/empty.json", "");
    for arguments in ["run bucket", "run <bucket/a.json"] {
        assert!(bucket.exits(0, "BUCKET_STREAMS=1", arguments).out == GOOD_OUT.repeat(50_000));
    }
    let cut = bucket.exits(2, "BUCKET_STREAMS=1", "run bucket -o out/ --parts 2");
    assert_says(&cut.err, &["cannot be cut", "can seek"]);
}

#[test]
fn a_shard_whose_upload_was_refused_is_not_taken_for_done() {
    let bucket = Bucket::new();
    bucket
        .0
        .write("in/a.json", "[[1]]")
        .write("in/b.json", GOOD)
        .write("bucket/b.json", "precious");
    let run = "run in -o bucket/ --resume -j 1";
    assert_says(&bucket.exits(2, r#"BUCKET_REFUSES='{"id"'"#, run).err, &["write bucket/b.json"]);
    assert_eq!(bucket.0.read("bucket/b.json"), "precious");
    assert_says(&bucket.exits(0, "", run).err, &["skipped 1 shard"]);
    assert_eq!(bucket.0.read("bucket/b.json"), GOOD_OUT);
}

#[test]
fn the_journal_needs_only_files_that_are_written_once_and_read_in_order() {
    let bucket = Bucket::new();
    // Enough rejects for several files of notes.
    let lines = format!("{GOOD}{}", format!("{}\n", "x".repeat(999)).repeat(400));
    bucket.0.write("in/a.json", &lines).write("in/b.json", &lines);
    bucket.0.exits(0, "run in --rejects expected", "");
    for (flags, says) in [("", ""), ("--resume", ""), ("--resume", "skipped 2 shards")] {
        let run = format!("run in -o bucket/ --rejects bucket/rejects {flags}");
        assert_says(&bucket.exits(0, "BUCKET_STREAMS=1", &run).err, &[says]);
        assert!(bucket.0.read("bucket/rejects") == bucket.0.read("expected"));
        assert_eq!(bucket.0.temporaries(), [""; 0]);
    }
}

#[test]
fn folded_case_hides_no_clash_although_each_spelling_has_its_own_identity() {
    let bucket = Bucket::new();
    bucket.0.write("in/A.json", GOOD).write("in/a.json", "[[1]]").write("bucket/in/b.json", GOOD);
    for (arguments, cause) in [
        ("in -o bucket/out/ -j 1 --resume", "same file as another output"),
        ("in -o bucket/out/ -j 1 --resume", "is also the output"),
        ("in -o bucket/X --stats ./bucket/x", "same file as another output"),
        ("bucket/in -o bucket/in/B.json", "is also the input"),
        ("bucket/in/b.json -o bucket/IN/", "is also an input"),
        ("bucket/in -o bucket/IN/new/", "lies in the input folder"),
    ] {
        assert_says(&bucket.exits(2, "BUCKET_FOLDS=1", &format!("run {arguments}")).err, &[cause]);
        assert_eq!(bucket.0.read("bucket/out/a.json"), GOOD_OUT);
        assert_eq!(bucket.0.read("bucket/in/b.json"), GOOD);
    }
}
