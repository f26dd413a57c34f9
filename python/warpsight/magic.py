"""`%%warpsight`: builds and runs a cell of CUDA C, and shows the report below it."""

import contextlib
import fcntl
import html
import itertools
import os
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from IPython.core.error import UsageError
from IPython.display import display

from warpsight.cell_run import run_for_cell

# The page is saved in the notebook, and some services refuse a large one.
LARGEST_PAGE = 8 << 20
# The sandbox gives the report an origin of its own, so it cannot reach the notebook's page.
FRAME = """<div style="height: 640px; resize: vertical; overflow: hidden; padding-bottom: 12px">
<iframe title="warpsight report" sandbox="allow-scripts" srcdoc="{page}"
 style="width: 100%; height: 100%; box-sizing: border-box; border: 1px solid #8884"></iframe></div>
<details><summary>The report as text</summary><pre>{text}</pre></details>"""


class CellFailed(Exception):
    """Stops "Run all". The output has said why, and a traceback of this package would add nothing."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


def split_line(line: str) -> tuple[list[str], list[str]]:
    """warpsight's words, and the program's."""
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise UsageError(f"cannot split the line of %%warpsight into words: {str(error).lower()}") from None
    end = words.index("--") if "--" in words else len(words)
    return words[:end], words[end + 1 :]


@contextlib.contextmanager
def cell_folder() -> Iterator[Path]:
    """The first in warpsight's cache that no other kernel is using.

    Built programs are kept by their source's path, so a new folder for each run would fill the cache.
    """
    cache = os.environ.get("XDG_CACHE_HOME", "")
    parent = (Path(cache) if os.path.isabs(cache) else Path.home() / ".cache") / "warpsight"
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    for number in itertools.count():
        folder = parent / "cells" / str(number)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (folder / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            yield folder
            return


def take_file(path: Path) -> str:
    """Its text, or nothing. The file is removed."""
    text = path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
    path.unlink(missing_ok=True)
    return text


def show_report(page: str, text: str) -> None:
    if len(page) > LARGEST_PAGE:
        print(f"{text}\nThe HTML report is too large for a notebook: --html FILE saves it.")
    elif page:
        # Links within the page would otherwise lead to the notebook's address.
        page = page.replace("<head>", '<head><base href="about:srcdoc">', 1)
        frame = FRAME.format(page=html.escape(page), text=html.escape(text))
        display({"text/html": frame, "text/plain": text}, raw=True)
    else:
        sys.stdout.write(text)


class CellMagic:
    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.blank_lines = 0

    def register(self) -> None:
        self.shell.events.register("pre_run_cell", self.count_blank_lines)
        self.shell.register_magic_function(self.run, "cell", "warpsight")

    def count_blank_lines(self, info: Any) -> None:
        """IPython drops those above the magic, but the editor numbers them."""
        self.blank_lines = info.raw_cell.removesuffix(info.raw_cell.lstrip()).count("\n")

    def run(self, line: str, cell: str) -> None:
        """Builds the cell as CUDA C, runs it, and tells why it is slow or wrong.

        %%warpsight [OPTIONS] [-- ARGUMENTS]         profile it
        %%warpsight check [OPTIONS] [-- ARGUMENTS]   find its bugs

        The options are those of `!warpsight --help`, such as --gpu t4 and --nvcc-flags '-O2 -DN=512'.
        The arguments are the program's.
        """
        options, arguments = split_line(line)
        with cell_folder() as folder:
            source, page, log = folder / "cell.cu", folder / "report.html", folder / "report.txt"
            code = ("\n" * (self.blank_lines + 1) + cell).encode()
            # An unchanged file is not built again.
            if not source.exists() or source.read_bytes() != code:
                source.write_bytes(code)
            is_check = options[:1] == ["check"]
            # The user's own --log-file comes later, and wins.
            words = ["check"] if is_check else ["--html", str(page), "--log-file", str(log)]
            # -I. is for the headers that %%writefile has put beside the notebook.
            words += ["--nvcc-flags=-I.", *options[is_check:], str(source), *arguments]
            for stale in (page, log):
                stale.unlink(missing_ok=True)
            status, interrupted = run_for_cell(words, hidden=f"{folder}/")
            show_report(take_file(page), take_file(log).replace(f"{folder}/", ""))
        if interrupted:
            raise CellFailed("The program was interrupted.")
        if status:
            raise CellFailed(f"warpsight ended with status {status if status > 0 else 128 - status}.")
