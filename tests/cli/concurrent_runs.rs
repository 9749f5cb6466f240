//! Tests of several runs that write to one output folder at the same time. Runs on different inputs
//! may share it, and a run that would conflict with another must fail.

use std::io::{self, Read};
use std::process::{Child, Stdio};
use std::time::Duration;

use crate::sandbox::{GOOD, GOOD_OUT, Sandbox, assert_says, finish};

/// The flag that gives a run the same settings as a [`BlockedRun`] has.
const REJECTS: &str = "--rejects /dev/null";

/// A run that cannot commit its second shard, because nobody reads the rejects of its first.
struct BlockedRun(Child);

impl BlockedRun {
    /// Fills `first_input` with more bad records than a pipe holds, starts `run` with `arguments`,
    /// and waits until the run begins to write its rejects.
    fn start(sandbox: &Sandbox, first_input: &str, arguments: &str) -> Self {
        let bad = format!("{}\n", "x".repeat(999));
        sandbox.write(first_input, GOOD.to_owned() + &bad.repeat(2000));
        let mut command = sandbox.command(&format!("run -q -j 1 --rejects - {arguments}"));
        let mut run = Self(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        run.0.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        run
    }

    /// Reads the rejects, which lets the run finish, and returns the run's exit status.
    fn status(mut self) -> Option<i32> {
        io::copy(self.0.stdout.as_mut().unwrap(), &mut io::sink()).unwrap();
        self.0.wait().unwrap().code()
    }
}

impl Drop for BlockedRun {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

fn with_inputs() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a", GOOD).write("b", GOOD).write("c", GOOD);
    sandbox
}

#[test]
fn runs_on_different_inputs_share_a_folder_and_each_resumes_its_own() {
    for arguments in ["a b -o out/", "a b -o out/sub/"] {
        let sandbox = with_inputs();
        let other = BlockedRun::start(&sandbox, "a", &format!("{arguments} --resume"));
        let theirs = sandbox.temporaries();
        sandbox.exits(0, "run c -o out/ --resume", "");
        assert!(!theirs.is_empty() && theirs.iter().all(|path| sandbox.path(path).exists()));
        assert_eq!(other.status(), Some(0));
        for again in ["c -o out/".into(), arguments.replace("a b", &format!("b {REJECTS}"))] {
            let printed = sandbox.exits(0, &format!("run {again} --resume"), "");
            assert_says(&printed.err, &["skipped 1 shard"]);
        }
    }
}

#[test]
fn a_second_run_that_resumes_too_or_would_write_something_else_is_refused() {
    let sandbox = with_inputs();
    sandbox.write("x/b", "[[1]]").write("b.gz", GOOD);
    let other = BlockedRun::start(&sandbox, "a", "a b -o out/ --resume");
    for arguments in [
        "b c -o out/ --resume",
        "b -o ./out/ --parts 2",
        "b -o out/ --bare",
        "x/b -o out/",
        "b.gz -o out/",
    ] {
        assert_says(
            &sandbox.exits(2, &format!("run {arguments} {REJECTS}"), "").err,
            &["another run"],
        );
    }
    let namesake = finish(sandbox.shell(&format!("cd x && $0 run b -o ../out/ {REJECTS}")), 2, "");
    assert_says(&namesake.err, &["another run"]);
    // The very same work may be done twice.
    sandbox.exits(0, &format!("run b -o out/ {REJECTS}"), "");
    assert_eq!(other.status(), Some(0));
    assert_eq!(sandbox.read("out/b"), GOOD_OUT);
    assert!(!sandbox.path("out/c").exists() && !sandbox.path("out/b-00000-of-00002").exists());
}

#[test]
fn a_different_partitioning_that_no_lock_reveals_is_found_after_the_work() {
    let sandbox = with_inputs();
    sandbox.write("in/sub/b.json", GOOD);
    let other = BlockedRun::start(&sandbox, "in/a.json", "in -o out/");
    sandbox.exits(0, "run in/sub -o out/sub/ --parts 2", "");
    assert_eq!(other.status(), Some(2));
}

#[test]
fn a_shard_of_another_input_that_no_lock_reveals_is_not_replaced() {
    let sandbox = with_inputs();
    sandbox.write("in/sub/b.json", GOOD).write("x/b.json", "[[1]]");
    let other = BlockedRun::start(&sandbox, "in/a.json", "in -o out/");
    sandbox.exits(0, "run x -o out/sub/ --bare", "");
    assert_eq!((other.status(), sandbox.read("out/sub/b.json")), (Some(2), "[[1]]\n".into()));
}

#[test]
fn a_run_that_conflicts_with_a_live_one_fails_even_if_that_one_then_ends() {
    // Each run has a random id, and the repeats cover both orders of the two ids.
    for _ in 0..16 {
        let sandbox = with_inputs();
        let first = BlockedRun::start(&sandbox, "a", "a b -o out/");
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
        drop(BlockedRun::start(&sandbox, "a", &format!("a b -o out/ --stats s{flags}")));
        let left = sandbox.temporaries();
        assert!(!left.is_empty());
        sandbox.exits(0, "run c -o out/ --resume", "");
        assert_eq!(sandbox.temporaries(), left);
        sandbox.exits(0, "run b c -o out/ --resume", "");
        assert_eq!(sandbox.temporaries(), [""; 0]);
    }
}
