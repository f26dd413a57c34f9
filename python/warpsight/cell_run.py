"""Runs warpsight for a notebook's cell: its output is shown as it comes, and an interrupt stops it."""

import codecs
import contextlib
import os
import select
import signal
import sys
import tty
from collections.abc import Sequence
from typing import TextIO

from warpsight.launcher import PROGRAM, environment

PAUSE_MS = 50


class Relay:
    """Copies a descriptor to one of the notebook's streams, less the text `hidden`."""

    def __init__(self, source: int, stream: TextIO, hidden: str) -> None:
        self.source, self.stream, self.hidden = source, stream, hidden
        self.decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def copy_some(self) -> None:
        self.stream.write(self.decoder.decode(os.read(self.source, 1 << 16)).replace(self.hidden, ""))


def spawn(words: Sequence[str], terminal: int, errors: int) -> int:
    """Standard output is a terminal, so lines come as they are printed and survive a crash.

    It also controls the new session, which is therefore hung up if the notebook's kernel dies.
    """
    tty.setraw(terminal)
    actions = [
        (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
        (os.POSIX_SPAWN_OPEN, 1, os.ttyname(terminal), os.O_RDWR, 0),
        (os.POSIX_SPAWN_DUP2, errors, 2),
    ]
    defaults = (signal.SIGHUP, signal.SIGINT, signal.SIGPIPE, signal.SIGXFSZ)
    return os.posix_spawn(
        PROGRAM, ["warpsight", *words], environment(), file_actions=actions, setsid=True, setsigdef=defaults
    )


def relay_until_end(process: int, relays: dict[int, Relay]) -> None:
    """Ends with the process, and leaves it to be reaped. What it left running may hold the descriptors open."""
    poller = select.poll()
    for source in relays:
        poller.register(source, select.POLLIN)
    while True:
        ended = os.waitid(os.P_PID, process, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        ready = poller.poll(0 if ended else PAUSE_MS)
        if ended and not ready:
            return
        for source, _ in ready:
            relays[source].copy_some()


def run_for_cell(words: Sequence[str], hidden: str) -> tuple[int, bool]:
    """The exit status, and whether the user interrupted. After one interrupt warpsight reports; a second kills."""
    with contextlib.ExitStack() as cleanup:
        (output, terminal), (errors, errors_end) = os.openpty(), os.pipe()
        for descriptor in (output, terminal, errors, errors_end):
            cleanup.callback(os.close, descriptor)
        relays = {output: Relay(output, sys.stdout, hidden), errors: Relay(errors, sys.stderr, hidden)}
        process = spawn(words, terminal, errors_end)
        interrupted = False
        try:
            try:
                relay_until_end(process, relays)
            except KeyboardInterrupt:
                interrupted = True
                os.kill(process, signal.SIGINT)
                relay_until_end(process, relays)
        except BaseException:
            os.killpg(process, signal.SIGKILL)
            raise
        finally:
            status = os.waitpid(process, 0)[1]
    return os.waitstatus_to_exitcode(status), interrupted
