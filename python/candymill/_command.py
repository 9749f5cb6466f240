"""The `candymill` command."""

import os
import signal
import sys
from typing import NoReturn

from candymill import _native


def main() -> NoReturn:
    # Undo what Python set up, so that signals do what they do to the binary.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if hasattr(signal, "SIGXFSZ"):
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    # As Rust does for a binary, so that no file takes the place of a closed standard stream.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(descriptor)
    # A thread may still be waiting on a pipe, which must not hold up the exit.
    os._exit(_native.command(["candymill", *sys.argv[1:]]))
