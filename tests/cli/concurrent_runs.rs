//! Tests of several runs that write to one output folder at the same time. Runs on different inputs
//! may share it, and a run that would conflict with another must fail.

use std::process::{Child, Stdio};
use std::time::Duration;

use crate::sandbox::{GOOD, GOOD_OUT, Sandbox, assert_says, finish, wait_until};

/// A run that has started but cannot finish, because one of its outputs is a FIFO without a reader.
struct BlockedRun<'a> {
    sandbox: &'a Sandbox,
    fifo: &'a str,
    run: Child,
}

impl<'a> BlockedRun<'a> {
    /// Creates `fifo`, starts `run` with `arguments`, and waits until the run has opened its
    /// statistics file.
    fn start(sandbox: &'a Sandbox, fifo: &'a str, arguments: &str) -> Self {
        finish(sandbox.shell(&format!("mkdir -p $(dirname {fifo}) side; mkfifo {fifo}")), 0, "");
        let mut command = sandbox.command(&format!("run -q -j 1 --stats side/s {arguments}"));
        let run = command.stderr(Stdio::null()).spawn().unwrap();
        let blocked = Self { sandbox, fifo, run };
        let has_started = || sandbox.temporaries().iter().any(|path| path.contains("/side/"));
        wait_until("the run starts", has_started);
        blocked
    }

    /// Reads the FIFO, which lets the run finish, and returns the run's exit status.
    fn status(mut self) -> Option<i32> {
        self.sandbox.read(self.fifo);
        self.run.wait().unwrap().code()
    }

    /// Kills the run and removes the FIFO.
    fn kill(self) {
        let fifo = self.sandbox.path(self.fifo);
        drop(self);
        std::fs::remove_file(fifo).unwrap();
    }
}

impl Drop for BlockedRun<'_> {
    fn drop(&mut self) {
        self.run.kill().ok();
        self.run.wait().ok();
    }
}

fn with_inputs() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a", GOOD).write("b", GOOD).write("c", GOOD);
    sandbox
}

#[test]
fn runs_on_different_inputs_share_a_folder_and_each_resumes_its_own() {
    for (fifo, arguments) in [("out/a", "a b -o out/"), ("out/sub/a", "a b -o out/sub/")] {
        let sandbox = with_inputs();
        let other = BlockedRun::start(&sandbox, fifo, &format!("{arguments} --resume"));
        let theirs = sandbox.temporaries();
        sandbox.exits(0, "run c -o out/ --resume", "");
        assert_eq!(sandbox.temporaries(), theirs);
        assert_eq!(other.status(), Some(0));
        for again in ["c -o out/".into(), arguments.replace("a b", "b")] {
            let printed = sandbox.exits(0, &format!("run {again} --resume"), "");
            assert_says(&printed.err, &["skipped 1 shard"]);
        }
    }
}

#[test]
fn a_second_run_that_resumes_too_or_would_write_something_else_is_refused() {
    let sandbox = with_inputs();
    sandbox.write("x/b", "[[1]]").write("b.gz", GOOD);
    let other = BlockedRun::start(&sandbox, "out/a", "a b -o out/ --resume");
    for arguments in [
        "b c -o out/ --resume",
        "b -o ./out/ --parts 2",
        "b -o out/ --bare",
        "x/b -o out/",
        "b.gz -o out/",
    ] {
        assert_says(&sandbox.exits(2, &format!("run {arguments}"), "").err, &["another run"]);
    }
    let namesake = finish(sandbox.shell("cd x; $0 run b -o ../out/"), 2, "");
    assert_says(&namesake.err, &["another run"]);
    // The very same work may be done twice.
    sandbox.exits(0, "run b -o out/", "");
    assert_eq!(other.status(), Some(0));
    assert_eq!(sandbox.read("out/b"), GOOD_OUT);
    assert!(!sandbox.path("out/c").exists() && !sandbox.path("out/b-00000-of-00002").exists());
}

#[test]
fn a_different_partitioning_that_no_lock_reveals_is_found_after_the_work() {
    let sandbox = with_inputs();
    sandbox.write("in/a.json", GOOD).write("in/sub/b.json", GOOD);
    let other = BlockedRun::start(&sandbox, "out/a.json", "in -o out/");
    sandbox.exits(0, "run in/sub -o out/sub/ --parts 2", "");
    assert_eq!(other.status(), Some(2));
}

#[test]
fn a_shard_of_another_input_that_no_lock_reveals_is_not_replaced() {
    let sandbox = with_inputs();
    sandbox.write("in/a.json", GOOD).write("in/sub/b.json", GOOD).write("x/b.json", "[[1]]");
    let other = BlockedRun::start(&sandbox, "out/a.json", "in -o out/");
    sandbox.exits(0, "run x -o out/sub/ --bare", "");
    assert_eq!((other.status(), sandbox.read("out/sub/b.json")), (Some(2), "[[1]]\n".into()));
}

#[test]
fn a_run_that_conflicts_with_a_live_one_fails_even_if_that_one_then_ends() {
    // Each run has a random id, and the repeats cover both orders of the two ids.
    for _ in 0..16 {
        let sandbox = with_inputs();
        let first = BlockedRun::start(&sandbox, "out/a", "a b -o out/");
        let mut second = sandbox.command("run b -o out/ --parts 2");
        let mut second = second.stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(Duration::from_millis(50));
        assert_eq!((first.status(), second.wait().unwrap().code()), (Some(0), Some(2)));
        assert!(!sandbox.path("out/b-00000-of-00002").exists());
    }
}

#[test]
fn runs_that_start_together_with_different_parts_never_both_succeed() {
    for _ in 0..10 {
        let sandbox = with_inputs();
        let start = |parts| {
            let mut command = sandbox.command(&format!("run a -o out/ --parts {parts}"));
            command.stderr(Stdio::null()).spawn().unwrap()
        };
        let statuses = [2, 3].map(start).map(|mut run| run.wait().unwrap().code());
        assert_ne!(statuses, [Some(0); 2]);
    }
}

#[test]
fn what_a_killed_run_leaves_is_removed_only_by_one_that_resumes_its_inputs() {
    for flags in ["", " --resume"] {
        let sandbox = with_inputs();
        BlockedRun::start(&sandbox, "out/a", &format!("a b -o out/{flags}")).kill();
        let left = sandbox.temporaries();
        assert!(!left.is_empty());
        sandbox.exits(0, "run c -o out/ --resume", "");
        assert_eq!(sandbox.temporaries(), left);
        sandbox.exits(0, "run b c -o out/ --resume", "");
        assert_eq!(sandbox.temporaries(), [""; 0]);
    }
}
