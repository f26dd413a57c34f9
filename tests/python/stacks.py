"""Running this folder's programs with the Python that has the stacks, which `scripts/setup extra` installs."""

import json
import os
import tempfile
import unittest
from pathlib import Path

from harness import ROOT, WARPSIGHT, run

PROGRAMS = Path(__file__).resolve().parent / "programs"
BIN = ROOT / "build" / "stacks" / "bin"
needs_stacks = unittest.skipUnless((BIN / "python3").exists(), "needs build/stacks: run scripts/setup extra")


def marked(name, comment):
    """The number of the program's line that ends with that comment."""
    lines = (PROGRAMS / name).read_text().splitlines()
    (number,) = (i for i, line in enumerate(lines, 1) if line.endswith((f"# {comment}", f"// {comment}")))
    return number


def report_of(*command, name, arguments=(), status=0, env=None):
    """Runs a program to its end, under `warpsight COMMAND`, and gives the JSON report."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "report.json"
        env = {"PATH": f"{BIN}:{os.environ['PATH']}", **(env or {})}
        done = run(WARPSIGHT, *command, "--json", path, PROGRAMS / name, *arguments, env=env, status=status)
        assert done.stdout == "done\n", done.stdout + done.stderr
        assert "warning:" not in done.stderr and "error:" not in done.stderr, done.stderr
        return json.loads(path.read_text())
