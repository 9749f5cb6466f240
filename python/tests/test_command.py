"""Tests that the wheel's `candymill` command behaves as the Rust binary does."""

import signal
import subprocess

import pytest


@pytest.mark.parametrize(
    ("script", "status"),
    [
        ("candymill --version", 0),
        ("echo oops | candymill run", 1),
        ("candymill run --no-such-flag", 2),
        ("""echo '{"board":[[1]],"answer":[[2]]}' | candymill check""", 3),
        ("set -o pipefail; candymill generate -n 999999999 | head -n 1", 0),
        ("candymill generate -n 1 -o out <&- >&- 2>&-; test $(wc -l <out) = 1", 0),
        ("candymill generate -n 1 -o $'\\xff' && test -s $'\\xff'", 0),
    ],
)
def test_exit_statuses(script, status, tmp_path):
    done = subprocess.run(["bash", "-c", script], cwd=tmp_path, capture_output=True)
    assert (done.returncode, b"Traceback" in done.stderr) == (status, False)


@pytest.mark.parametrize("output", ["out", "/dev/null"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_quietly_and_leaves_no_file(number, output, tmp_path):
    with subprocess.Popen(
        ["candymill", "run", "-o", output],
        cwd=tmp_path,
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as child:
        # This is more than a pipe holds, so the run has begun by the time it is written.
        child.stdin.write(b"[[1]]\n" * 200_000)
        child.stdin.flush()
        child.send_signal(number)
        assert (child.wait(30), child.stderr.read()) == (-number, b"")
    assert not list(tmp_path.iterdir())
