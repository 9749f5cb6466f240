//! Tests of the faults that only Unix lets a test set up: full disks, signals, FIFOs, slow readers
//! and files that cannot be replaced. An earlier output must survive, and memory must stay flat.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::fd::OwnedFd;
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::os::unix::net::UnixDatagram;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command};

use crate::faults::{assert_untouched, piped, with_old_output};
use crate::sandbox::{GOOD, GOOD_OUT, Sandbox, assert_says, finish};

/// Writes more input than a pipe holds, so that the child must have opened its outputs, and then
/// sends it `signal`.
fn feed_and_signal(child: &mut Child, signal: &str) {
    child.stdin.as_mut().unwrap().write_all(GOOD.repeat(50_000).as_bytes()).unwrap();
    send_signal(child, signal);
}

fn send_signal(child: &Child, signal: &str) {
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -{signal} {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
}

#[test]
fn a_full_disk_leaves_the_old_output() {
    let sandbox = with_old_output();
    assert_says(
        &finish(sandbox.shell("ulimit -f 4; exec $0 run -o out"), 2, GOOD.repeat(1000)).err,
        &["cannot write out"],
    );
    assert_untouched(&sandbox);
}

#[cfg(target_os = "linux")]
#[test]
fn if_one_output_fails_none_is_committed() {
    let sandbox = with_old_output();
    sandbox.exits(2, "run -o out --stats /dev/full", GOOD);
    finish(sandbox.shell("$0 run --stats out >/dev/full"), 2, GOOD);
    assert_untouched(&sandbox);
}

#[test]
fn signals_leave_the_old_output() {
    for (name, number) in [("TERM", 15), ("ALRM", 14), ("VTALRM", 26), ("KILL", 9)] {
        let sandbox = with_old_output();
        let mut child = piped(sandbox.command("run -o out --rejects bad"));
        feed_and_signal(&mut child, name);
        let _still_open = child.stdin.take();
        assert_eq!(child.wait().unwrap().signal(), Some(number));
        assert_eq!(sandbox.read("out"), "precious");
        if name != "KILL" {
            assert_untouched(&sandbox);
        }
    }
}

#[test]
fn a_signal_that_also_ends_the_input_leaves_the_old_output() {
    for _ in 0..20 {
        let sandbox = with_old_output();
        let mut child = piped(sandbox.command("run -q -o out"));
        // While it is stopped, the signal and the end of the input arrive together.
        feed_and_signal(&mut child, "STOP");
        send_signal(&child, "TERM");
        drop(child.stdin.take());
        send_signal(&child, "CONT");
        assert_eq!(child.wait().unwrap().signal(), Some(15));
        assert_untouched(&sandbox);
    }
}

/// Tests of situations that take privileges to set up. Each always runs against the simulation in
/// `privileged.c`, which any user can do, and then against the real thing if the machine allows it.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod privileged {
    use super::*;

    /// Returns the shell words that make a command see `situation`. The library is built in `tools`.
    fn simulating(tools: &Sandbox, situation: &str) -> String {
        format!("env SIMULATE={situation} {}", tools.compile_preload(include_str!("privileged.c")))
    }

    /// Whether this user may run `script` on this machine.
    fn is_allowed(sandbox: &Sandbox, script: &str) -> bool {
        sandbox.shell(script).output().unwrap().status.success()
    }

    /// Asserts that `script` fails and names `cause`. Its input is a bad record, which would give
    /// status 1, so status 2 shows that the input was never read.
    #[track_caller]
    fn assert_refused_before_any_work(sandbox: &Sandbox, script: &str, cause: &str) {
        assert_says(&finish(sandbox.shell(script), 2, "oops").err, &[cause]);
        assert_untouched(sandbox);
    }

    #[test]
    fn an_output_that_is_a_mount_point_is_refused_before_any_work() {
        let (sandbox, tools) = (with_old_output(), Sandbox::new());
        let simulated = format!("{} $0 run -o out", simulating(&tools, "mount-point"));
        assert_refused_before_any_work(&sandbox, &simulated, "mount point");

        if is_allowed(&sandbox, "unshare -rm mount --bind out out") {
            let real = "unshare -rm sh -c \"mount --bind out out; $0 run -o out\"";
            assert_refused_before_any_work(&sandbox, real, "mount point");
        }
    }

    #[test]
    fn another_users_file_in_a_sticky_folder_is_refused_before_any_work() {
        let (sandbox, tools) = (with_old_output(), Sandbox::new());
        finish(sandbox.shell("chmod 1777 . && chmod 666 out"), 0, "");
        let simulated = format!("{} $0 run -o out", simulating(&tools, "other-user"));
        assert_refused_before_any_work(&sandbox, &simulated, "sticky folder");

        let as_nobody = "setpriv --reuid 65534 --regid 65534 --clear-groups";
        if is_allowed(&sandbox, &format!("{as_nobody} true")) {
            // The binary may lie in a private folder, so the other user gets a copy.
            finish(tools.shell("cp $0 copy && chmod 755 . copy"), 0, "");
            let real = format!("{as_nobody} '{}' run -o out", tools.path("copy").display());
            assert_refused_before_any_work(&sandbox, &real, "sticky folder");
        }
    }

    #[test]
    fn as_process_1_a_signal_gives_the_usual_status() {
        let (sandbox, tools) = (with_old_output(), Sandbox::new());
        let simulated = format!("exec {} $0 run -o out", simulating(&tools, "process-1"));
        let mut child = piped(sandbox.shell(&simulated));
        feed_and_signal(&mut child, "TERM");
        let _still_open = child.stdin.take();
        assert_eq!(child.wait().unwrap().code(), Some(143));
        assert_untouched(&sandbox);

        if is_allowed(&sandbox, "unshare -rpf true") {
            let producer = "{ yes [[1]] | head -n 50000; kill -TERM 1; }";
            let real = format!("unshare -rpf bash -c \"exec $0 run -o out < <({producer})\"");
            finish(sandbox.shell(&real), 143, "");
            assert_untouched(&sandbox);
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_replaced_file_keeps_its_access_list() {
    const ACL: &str = "system.posix_acl_access";
    // After its version, 2, the list has an entry each for the owner, user 7, the group, the mask
    // and others. An entry is a tag, the rights, and the two halves of an id.
    let entries = [
        [1, 6, 0xffff, 0xffff],
        [2, 6, 7, 0],
        [4, 0, 0xffff, 0xffff],
        [16, 6, 0xffff, 0xffff],
        [32, 0, 0xffff, 0xffff],
    ];
    let list: Vec<u8> = [2, 0]
        .iter()
        .chain(entries.as_flattened())
        .flat_map(|&half| u16::to_le_bytes(half))
        .collect();
    let sandbox = with_old_output();
    xattr::set(sandbox.path("out"), ACL, &list)
        .expect("this test needs POSIX access lists; set TMPDIR to a file system that has them");
    sandbox.exits(0, "run -o out", GOOD);
    assert_eq!(xattr::get(sandbox.path("out"), ACL).unwrap(), Some(list));
}

#[test]
fn running_out_of_descriptors_is_named() {
    let sandbox = Sandbox::new();
    for limit in 4..9 {
        let script = format!("ulimit -n {limit}; exec $0 run -o a --stats b --rejects c");
        assert_says(&finish(sandbox.shell(&script), 2, "").err, &["Too many open files"]);
    }
    assert!(sandbox.files().is_empty());
}

#[test]
fn each_message_is_one_write() {
    let sandbox = Sandbox::new();
    for arguments in ["run missing", "run --no-such-flag"] {
        // A datagram socket keeps writes apart.
        let (ours, theirs) = UnixDatagram::pair().unwrap();
        sandbox.command(arguments).stderr(OwnedFd::from(theirs)).status().unwrap();
        let mut first = [0; 4096];
        let len = ours.recv(&mut first).unwrap();
        assert!(first.starts_with(b"error: ") && first[..len].ends_with(b"\n"));
    }
}

#[test]
fn a_run_under_nohup_survives_a_hangup() {
    let sandbox = Sandbox::new();
    let mut child = piped(sandbox.shell("trap '' HUP; exec $0 run -o out"));
    feed_and_signal(&mut child, "HUP");
    assert!(child.wait().unwrap().success());
    assert!(sandbox.read("out") == GOOD_OUT.repeat(50_000));
}

#[test]
fn files_get_the_usual_permissions_or_keep_their_own_behind_a_link() {
    let sandbox = with_old_output();
    fs::set_permissions(sandbox.path("out"), Permissions::from_mode(0o604)).unwrap();
    symlink("out", sandbox.path("link")).unwrap();
    finish(sandbox.shell("umask 027; $0 run -o link --stats new"), 0, GOOD);
    assert_eq!(
        ["out", "new"]
            .map(|name| fs::metadata(sandbox.path(name)).unwrap().permissions().mode() & 0o777),
        [0o604, 0o640]
    );
    assert!(sandbox.path("link").is_symlink() && sandbox.read("out") == GOOD_OUT);
}

#[test]
fn fifos_and_descriptors_are_written_directly() {
    let sandbox = Sandbox::new();
    sandbox.write("in", GOOD);
    assert_eq!(
        finish(sandbox.shell("mkfifo fifo; cat fifo & $0 run in -o fifo; wait"), 0, "").out,
        GOOD_OUT
    );
    assert!(fs::metadata(sandbox.path("fifo")).unwrap().file_type().is_fifo());
    finish(
        sandbox.shell(
            "{ echo a; $0 run in -o /dev/stdout; $0 run in -o /dev/fd/5 5>&1; echo z; } >log",
        ),
        0,
        "",
    );
    assert_eq!(sandbox.read("log"), format!("a\n{GOOD_OUT}{GOOD_OUT}z\n"));
    for name in ["/dev/fd/77", "missing/out", "in/"] {
        assert_says(&sandbox.exits(2, &format!("run in -o {name}"), "").err, &["cannot write"]);
    }
}

#[test]
fn a_fifo_whose_reader_leaves_fails_the_run() {
    let sandbox = Sandbox::new();
    sandbox.write("in", GOOD.repeat(100_000));
    sandbox.write("bad", GOOD.to_owned() + &"oops\n".repeat(50_000));
    for arguments in ["in -o fifo", "bad -o out --rejects fifo"] {
        let script = format!("rm -f fifo; mkfifo fifo; head -c 1 fifo & $0 run {arguments}");
        assert_says(&finish(sandbox.shell(&script), 2, "").err, &["cannot write fifo: its reader"]);
    }
    assert_eq!(sandbox.files(), ["bad", "fifo", "in"]);
}

/// Feeds `opening` and then `megabytes` of copies of `piece` to a run whose reader starts late.
/// Returns the run's peak memory in MiB.
#[cfg(target_os = "linux")]
fn peak_memory(flags: &str, opening: &str, piece: &str, megabytes: usize) -> usize {
    let sandbox = Sandbox::new();
    let mut child = piped(sandbox.command(&format!("run -q -j 2 {flags}")));
    let mut stdin = child.stdin.take().unwrap();
    let mut stdout = child.stdout.take().unwrap();
    std::thread::spawn(move || {
        std::thread::sleep(std::time::Duration::from_millis(500));
        std::io::copy(&mut stdout, &mut std::io::sink())
    });
    stdin.write_all(opening.as_bytes()).unwrap();
    let megabyte = piece.repeat((1 << 20) / piece.len());
    (0..megabytes).for_each(|_| stdin.write_all(megabyte.as_bytes()).unwrap());
    let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    peak.trim_end_matches("kB").trim().parse::<usize>().unwrap() / 1024
}

#[cfg(target_os = "linux")]
#[test]
fn memory_is_flat_behind_a_slow_reader() {
    let padded = GOOD.trim_end().replace('{', &format!("{{\"pad\":\"{}\",", "x".repeat(4000)));
    let deep = Sandbox::new().exits(0, "generate -n 1 --rows 30 --cols 30 --rounds 100", "").out;
    let skipping = "--skip-bad --max-record-bytes 1000000";
    for (flags, opening, piece, megabytes) in [
        ("--bare", "", format!("{padded}\n"), 60),
        ("--bare", "[", format!("{padded},"), 60),
        ("--bare", "", "\n".into(), 45),
        (skipping, GOOD, "1".into(), 60),
        (skipping, "[{\"a\":\"", "x".into(), 60),
        ("--trace", "", deep, 1),
    ] {
        let peak = peak_memory(flags, opening, &piece, megabytes);
        assert!(peak < 40, "{peak} MiB with {flags} after {opening:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn tiny_keys_and_long_rejects_take_little_more_memory_than_their_text() {
    let many_keys = format!("{{{}\"board\":[[1]]}}\n", "\"\":0,".repeat(200_000));
    let binary = "\0".repeat(1_000_000) + "\n";
    for (flags, line) in [("--skip-bad", many_keys), ("--rejects /dev/null", binary)] {
        let peak = peak_memory(flags, GOOD, &line, 12);
        assert!(peak < 40, "{peak} MiB with {flags:?}");
    }
}
