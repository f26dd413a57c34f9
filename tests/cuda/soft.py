"""Running the programs of this folder on the software device."""

import re
from pathlib import Path

from harness import BUILD, WARPSIGHT, Case, nvcc, run

PROGRAMS = Path(__file__).resolve().parent / "programs"
SOFT = ("--backend", "soft")
SANITIZED = bool(re.search(r"WARPSIGHT_SANITIZE:STRING=\w", (BUILD / "CMakeCache.txt").read_text()))


def built(name, *flags):
    return nvcc(PROGRAMS / f"{name}.cu", "-arch=sm_90", "-lineinfo", "-g", *flags)


def profile(*arguments, **options):
    return run(WARPSIGHT, *SOFT, *arguments, **options)


def flowed(text):
    """The text as one line, however it was wrapped."""
    return " ".join(text.split())


def marked(name, comment, suffix=".cu"):
    """The numbers of a program's lines that end with that comment."""
    lines = (PROGRAMS / f"{name}{suffix}").read_text().splitlines()
    numbers = [number for number, line in enumerate(lines, 1) if line.endswith(f"// {comment}")]
    assert numbers, comment
    return numbers


class BuildsC(Case):
    def c_file(self, name, text, *flags):
        (self.tmp / "file.c").write_text(text)
        run("cc", self.tmp / "file.c", "-o", self.tmp / name, f"-Wl,-rpath,{self.tmp}", *flags)
        return self.tmp / name
