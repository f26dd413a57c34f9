"""A command on a pseudo-terminal, and as much of a VT100 as tells what its user sees."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios
import time

PATIENCE = 120  # seconds
PIECE = re.compile(r"\x1b\[([?\d;]*)([A-Za-z])|\x1b([78D])|([^\x1b])")


class Screen:
    def __init__(self, text, rows):
        self.gone, self.rows = [], [""] * rows
        self.row = self.column = 0
        self.bottom = rows - 1  # of the rows that scroll
        for numbers, command, short, character in PIECE.findall(text):
            self.obey(numbers, command or short, character)

    def go_down(self):
        if self.row == self.bottom:
            self.gone.append(self.rows.pop(0))
            self.rows.insert(self.bottom, "")
        else:
            self.row = min(self.row + 1, len(self.rows) - 1)

    def obey(self, numbers, command, character):
        line = self.rows[self.row]
        if character == "\n" or command == "D":
            self.go_down()
        elif character == "\r":
            self.column = 0
        elif character:
            self.rows[self.row] = line[: self.column].ljust(self.column) + character + line[self.column + 1 :]
            self.column += 1
        elif command == "7":
            self.saved = self.row, self.column
        elif command == "8":
            self.row, self.column = self.saved
        elif command == "A":
            self.row = max(self.row - 1, 0)
        elif command == "H":
            self.row, self.column = (int(number) - 1 for number in numbers.split(";"))
        elif command == "K":
            self.rows[self.row] = line[: self.column]
        elif command == "r":
            self.bottom = int(numbers.split(";")[1]) - 1 if numbers else len(self.rows) - 1
            self.row = self.column = 0
        else:
            assert command in "mlh", command

    @property
    def text(self):
        return "\n".join(self.gone + self.rows)

    @property
    def scrolls_whole(self):
        return self.bottom == len(self.rows) - 1


class Terminal:
    """With 0 rows, the terminal does not tell its size. The command's input is a pipe."""

    def __init__(self, command, rows=10, columns=100, env=None, stderr=None):
        self.ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
        self.rows, self.written = rows or 24, b""
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=theirs, stderr=stderr or theirs, bufsize=0,
            env={**os.environ, "TERM": "xterm", **(env or {})}, preexec_fn=os.setpgrp)
        os.close(theirs)

    def screen(self):
        return Screen(self.written.decode(errors="replace"), self.rows)

    def read_more(self, deadline):
        assert select.select([self.ours], [], [], max(deadline - time.monotonic(), 0))[0], self.written[-500:]
        try:
            self.written += os.read(self.ours, 1 << 16)
        except OSError:
            return False
        return True

    def wait_for(self, is_wanted):
        deadline = time.monotonic() + PATIENCE
        while not is_wanted(screen := self.screen()):
            assert self.read_more(deadline), screen.text
        return screen

    def wait_for_text(self, pattern):
        return self.wait_for(lambda screen: re.search(pattern, screen.text))

    def type(self, letters):
        self.process.stdin.write(letters.encode())

    def finish(self):
        deadline = time.monotonic() + PATIENCE
        while self.read_more(deadline):
            pass
        self.process.wait()
        return self.screen()

    def close(self):
        self.process.stdin.close()
        os.close(self.ours)
        self.process.terminate()
        self.process.send_signal(signal.SIGCONT)
        self.process.wait(PATIENCE)
