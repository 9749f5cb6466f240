"""The `candymill` command that pip installs, which behaves as the Rust binary does."""

import os
import signal
import sys
from typing import NoReturn

from candymill import _native


def main() -> NoReturn:
    """Runs the command line in the native module, and exits with its status."""
    # Undo what Python set up, so that signals do what they do to the binary.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if hasattr(signal, "SIGXFSZ"):
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    # Fill any closed standard stream, as Rust's runtime does, so that no file gets its descriptor.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(descriptor)
    # A thread may still be waiting on a pipe, which must not hold up the exit.
    os._exit(_native.command(["candymill", *sys.argv[1:]]))
