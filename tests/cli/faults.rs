//! Tests of what happens when things go wrong around a run: bad records, failed renames, closed
//! pipes and outputs that are inputs. An earlier output must survive, and nothing may hang.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use crate::sandbox::{GOOD, GOOD_OUT, Sandbox, assert_says, finish};

/// Starts `command` with pipes for all three standard streams.
pub fn piped(mut command: Command) -> Child {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Returns a sandbox whose only file, `out`, stands for the result of an earlier run.
pub fn with_old_output() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("out", "precious");
    sandbox
}

/// Asserts that a sandbox from [`with_old_output`] still holds only the old output.
#[track_caller]
pub fn assert_untouched(sandbox: &Sandbox) {
    assert_eq!((sandbox.read("out"), sandbox.files()), ("precious".into(), vec!["out".into()]));
}

#[test]
fn a_bad_record_leaves_the_old_output() {
    let sandbox = with_old_output();
    sandbox.exits(1, "run -o out --stats stats", GOOD.repeat(50_000) + "oops");
    assert_untouched(&sandbox);
}

#[test]
fn a_rename_that_fails_undoes_the_others() {
    let sandbox = with_old_output();
    let mut child = piped(sandbox.command("run -o out --rejects new --stats blocked"));
    child.stdin.as_mut().unwrap().write_all(GOOD.repeat(50_000).as_bytes()).unwrap();
    fs::create_dir(sandbox.path("blocked")).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(2));
    fs::remove_dir(sandbox.path("blocked")).unwrap();
    assert_untouched(&sandbox);
}

#[test]
fn an_output_is_never_an_input_or_another_output() {
    let sandbox = Sandbox::new();
    sandbox.write("in", GOOD);
    fs::hard_link(sandbox.path("in"), sandbox.path("hard")).unwrap();
    let mut clashes =
        vec!["in -o in", "in --stats hard", "in --rejects ./in", "-o in <in", "hard >>in"];
    if sandbox.link("soft", "in") && sandbox.link("dangling", "new") {
        clashes.extend(["in -o soft", "in -o new --stats dangling"]);
    }
    for arguments in clashes {
        assert_says(
            &finish(sandbox.shell(&format!("$0 run {arguments}")), 2, "").err,
            &["is also the"],
        );
        assert_eq!(sandbox.read("in"), GOOD);
    }
}

#[test]
fn the_null_device_takes_any_outputs_and_is_an_empty_input() {
    let sandbox = Sandbox::new();
    sandbox.write("in", GOOD);
    for null in ["/dev/null", if cfg!(windows) { "nul" } else { "/dev/./null" }] {
        let run = format!("run -q {null} in -o {null} --stats {null} --rejects /dev/null");
        assert_eq!(sandbox.exits(0, &run, "").out, "");
        assert_eq!(finish(sandbox.shell(&format!("$0 run -q {null} in")), 0, "").out, GOOD_OUT);
    }
    sandbox.exits(0, "run in -o out/ --stats /dev/null", "");
    assert_eq!(sandbox.files(), ["in", "out"]);
}

#[test]
fn a_closed_pipe_is_success_only_if_standard_output_is_all_that_was_asked_for() {
    let sandbox = Sandbox::new();
    sandbox.write("in", GOOD.replace('{', "{\"answer\":[[0,0,0],[1,2,3]],").repeat(100_000));
    sandbox.write("bad", GOOD.to_owned() + &"oops\n".repeat(50_000));
    for (arguments, status, says) in [
        ("run in", 0, ""),
        ("run in -o /dev/stdout", 0, ""),
        ("generate -n 999999999", 0, ""),
        ("check in -q", 2, "before every answer was graded"),
        ("run in --stats s", 2, "cannot write <stdout>: its reader closed the pipe"),
        ("run bad -o out --rejects -", 2, "cannot write <stdout>: its reader closed the pipe"),
    ] {
        let mut child = piped(sandbox.command(arguments));
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        let output = child.wait_with_output().unwrap();
        let printed = String::from_utf8(output.stderr).unwrap();
        assert_eq!(
            (output.status.code(), printed.is_empty()),
            (Some(status), status == 0),
            "{printed}"
        );
        assert_says(&printed, &[says]);
    }
    assert_eq!(sandbox.files(), ["bad", "in"]);
}

#[test]
fn a_run_without_any_record_replaces_no_content() {
    let sandbox = with_old_output();
    for arguments in [
        "run -o out",
        "run -o new --stats out",
        "swaps -o new --rejects out",
        "play -o out",
        "play --html out",
        "generate -n 0 -o out",
    ] {
        for nothing in ["", "\n", "[]"] {
            assert_says(&sandbox.exits(2, arguments, nothing).err, &["out was kept"]);
            assert_untouched(&sandbox);
        }
    }
    for name in ["new", "new.gz", "new.zst"].repeat(2) {
        sandbox.exits(0, &format!("run -o {name}"), "");
    }
    let as_long_as_an_empty_archive = "x".repeat(fs::read(sandbox.path("new.zst")).unwrap().len());
    sandbox.write("new.zst", as_long_as_an_empty_archive).exits(2, "run -o new.zst", "");
}

#[test]
fn a_slow_pipe_is_answered_record_by_record_and_an_error_does_not_wait_for_it() {
    for (opening, separator) in [("", ""), ("[", ",")] {
        let sandbox = Sandbox::new();
        let mut child = piped(sandbox.command("run"));
        let mut stdin = child.stdin.take().unwrap();
        let mut results = BufReader::new(child.stdout.take().unwrap()).lines();
        for before in [opening, separator, separator] {
            write!(stdin, "{before}{GOOD}").unwrap();
            assert_eq!(results.next().unwrap().unwrap(), GOOD_OUT.trim_end());
        }
        stdin.write_all(format!("{separator}{{oops\n").as_bytes()).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(1));
    }
}

#[cfg(windows)]
#[test]
fn an_output_that_is_open_or_read_only_is_refused_before_any_work() {
    use std::os::windows::fs::OpenOptionsExt;

    use windows_sys::Win32::Storage::FileSystem::{FILE_SHARE_READ, FILE_SHARE_WRITE};

    let sandbox = with_old_output();
    // This is how Python opens a file.
    let sharing = FILE_SHARE_READ | FILE_SHARE_WRITE;
    let open =
        fs::File::options().read(true).share_mode(sharing).open(sandbox.path("out")).unwrap();
    assert_says(&sandbox.exits(2, "run -o out", "oops").err, &["cannot write out"]);

    let mut permissions = open.metadata().unwrap().permissions();
    drop(open);
    permissions.set_readonly(true);
    fs::set_permissions(sandbox.path("out"), permissions).unwrap();
    assert_says(&sandbox.exits(2, "run -o out", "oops").err, &["cannot write out"]);
    assert_untouched(&sandbox);
}
