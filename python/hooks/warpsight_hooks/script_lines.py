"""Makes CUDA C that came from a script's strings name the script's own lines, by adding #line directives."""

import ast
import functools
import os
import sys
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

# What a stack has written round the user's text. The device takes a name in angle brackets for a library's.
GENERATED = "<generated>"


class Literal(NamedTuple):
    """A string in a script, or a whole file of CUDA C."""

    file: str
    first: int
    last: int


Index = dict[str, list[tuple[Literal, int]]]


def _key(line: str) -> str:
    return line.strip().rstrip(";").rstrip()


def _is_telling(key: str) -> bool:
    """Whether a line is unlikely to be the same as another by chance."""
    return len(key) >= 5 and any(mark in key for mark in "=([")


def _literals_of_script(file: str) -> Iterator[tuple[Literal, list[str]]]:
    try:
        text = Path(file).read_bytes()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(text)
    except (OSError, SyntaxError, ValueError):
        return
    written = text.decode(errors="replace").split("\n")
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node.end_lineno:
            lines, spanned = node.value.split("\n"), written[node.lineno - 1 : node.end_lineno]
            # Escapes, or strings that are joined, leave only the lines as they are written to go by.
            if len(lines) != len(spanned) and len(spanned) > 1:
                lines = [line.strip().strip("\"'").removesuffix("\\n") for line in spanned]
            yield Literal(file, node.lineno, node.end_lineno), lines


@functools.cache
def _index_of(file: str) -> Index:
    if file.endswith(".py"):
        literals = list(_literals_of_script(file))
    else:
        lines = Path(file).read_text(errors="replace").split("\n")
        literals = [(Literal(file, 1, len(lines)), lines)]
    index: Index = defaultdict(list)
    for literal, lines in literals:
        for offset, line in enumerate(lines):
            index[_key(line)].append((literal, min(literal.first + offset, literal.last)))
    return index


def _users_files() -> Iterator[str]:
    """The scripts and modules that are not Python's or a package's, and the CUDA files beside them."""
    folders = set()
    for module in list(sys.modules.values()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if not isinstance(file, str) or not file.endswith(".py"):
            continue
        if not any(mark in file for mark in ("-packages/", "/lib/python3", "/warpsight/python/")):
            folders.add(os.path.dirname(file))
            yield os.path.abspath(file)
    for folder in sorted(folders):
        yield from (str(file.absolute()) for file in sorted(Path(folder).glob("*.cu")) if os.access(file, os.R_OK))


def _places(lines: list[str]) -> list[tuple[str, int]]:
    """For each line, the file and the line that it came from."""
    indexes = [_index_of(file) for file in _users_files()]
    keys = [_key(line) for line in lines]
    found = [[match for index in indexes for match in index.get(key, ())] for key in keys]
    # Lines that agree on a literal and on how far it is shifted. A whole literal goes before part of a longer one.
    votes = Counter((literal, line - i) for i, matches in enumerate(found) for literal, line in matches)

    def weight(literal: Literal, shift: int) -> tuple[int, int]:
        return votes[literal, shift], literal.first - literal.last

    places = [(GENERATED, i + 1) for i in range(len(lines))]
    run: tuple[Literal, int] | None = None
    for i, matches in enumerate(found):
        options = [(literal, line - i) for literal, line in matches]
        if options and run not in options and _is_telling(keys[i]):
            best = max(options, key=lambda option: weight(*option))
            if not run or i + run[1] > run[0].last or weight(*best) > weight(*run):
                run = best
                # What was formatted into the literal's first lines belongs to it too.
                for earlier in range(max(0, best[0].first - best[1]), i):
                    if places[earlier][0] == GENERATED and 2 * votes[best] > best[0].last - best[0].first:
                        places[earlier] = (best[0].file, earlier + best[1])
        if run and i + run[1] > run[0].last:
            run = None
        if run:
            places[i] = (run[0].file, i + run[1])
    return places


def with_script_lines(source: str) -> str:
    if "#line " in source:
        return source
    lines = source.split("\n")
    marked = []
    expected, in_comment = None, False
    for i, (line, (file, number)) in enumerate(zip(lines, _places(lines), strict=True)):
        if (file, number) != expected and not in_comment and not (i and lines[i - 1].rstrip().endswith("\\")):
            # ptxas can read neither of the last two in a name, however it is escaped.
            quoted = file.replace("\\", "\\\\").replace('"', "'").replace("\n", " ")
            marked.append(f'#line {number} "{quoted}"')
            expected = file, number
        marked.append(line)
        expected = expected and (expected[0], expected[1] + 1)
        in_comment = line.rfind("/*") > line.rfind("*/") or (in_comment and "*/" not in line)
    return "\n".join(marked)
