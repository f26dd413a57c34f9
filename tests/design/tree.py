"""A checkout as the design's rules see it: its sources without comments, and its objects' symbols."""

import functools
import json
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

from harness import Case, run

C_SUFFIXES = {".c", ".h", ".cu", ".cuh", ".inc"}
COMMENT_OR_LITERAL = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.S)


def without_comments(text: str) -> str:
    """Every line keeps its number."""
    return COMMENT_OR_LITERAL.sub(lambda m: " " + "\n" * m[0].count("\n") if m[0][0] == "/" else m[0], text)


def without_literals(text: str) -> str:
    """Nor comments. Every line keeps its number."""
    return COMMENT_OR_LITERAL.sub(lambda m: " " + "\n" * m[0].count("\n"), text)


def place(path: Path, match: re.Match[str]) -> str:
    line = match.string.count("\n", 0, match.start()) + 1
    return f"{path}:{line}"


@dataclass
class Symbols:
    """The external symbols of one source file, over all the objects that it is compiled to."""

    defined: set[str] = field(default_factory=set)
    exported: set[str] = field(default_factory=set)  # those of `defined` that a shared library would show
    wanted: set[str] = field(default_factory=set)


@dataclass
class Tree:
    """Paths in its answers are relative to `root`."""

    root: Path
    build: Path

    def files(self, *folders: str, suffixes: set[str] = C_SUFFIXES) -> list[Path]:
        found = (path for folder in folders for path in (self.root / folder).rglob("*"))
        return sorted(path.relative_to(self.root) for path in found if path.suffix in suffixes)

    def text(self, path: Path) -> str:
        return (self.root / path).read_text()

    @functools.cached_property
    def code(self) -> dict[Path, str]:
        """The C files of src, less their comments and literals."""
        return {path: without_literals(self.text(path)) for path in self.files("src")}

    def code_in(self, *folders: str) -> dict[Path, str]:
        return {path: code for path, code in self.code.items() if path.parts[1] in folders}

    def objects(self) -> dict[Path, Path]:
        """Each object of the product, and its source. A build folder also holds those of files long gone."""
        sources = {self.build / f"{path}.o": path for path in self.files("src", suffixes={".cu"})}
        for entry in json.loads((self.build / "compile_commands.json").read_text()):
            source, words = Path(entry["file"]).resolve(), shlex.split(entry["command"])
            target = Path(entry["directory"], words[words.index("-o") + 1])
            if any(source.is_relative_to(self.root / folder) for folder in ("src", "packaging")):
                sources[target] = source.relative_to(self.root)
        return sources

    @functools.cached_property
    def symbols(self) -> dict[Path, Symbols]:
        sources = self.objects()
        result = {source: Symbols() for source in sources.values()}
        # Unlike nm, readelf shows visibility.
        listings = run("readelf", "--syms", "--wide", *sources, env={"LC_ALL": "C"}).stdout.split("Symbol table")[1:]
        for source, listing in zip(sources.values(), listings, strict=True):
            for visibility, section, name in re.findall(r" (?:GLOBAL|WEAK) +(\w+) +(\w+) +(\S+)\n", listing):
                (result[source].wanted if section == "UND" else result[source].defined).add(name)
                if section != "UND" and visibility == "DEFAULT":
                    result[source].exported.add(name)
        return result


class MadeUpTrees(Case):
    """For showing that a rule's check fails on the fault that it is for."""

    def tree(self, files: dict[str, str]) -> Tree:
        root = (self.tmp / str(len(list(self.tmp.iterdir())))).resolve()
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text + "\n")
        return Tree(root, root / "build")

    def built_tree(self, files: dict[str, str], variants: tuple[str, ...] = ("",)) -> Tree:
        """Each C file is compiled once with each of `variants` as a further flag."""
        tree, entries = self.tree(files), []
        tree.build.mkdir()
        for path in tree.files(".", suffixes={".c"}):
            for variant in variants:
                source = str(tree.root / path)
                command = ["cc", "-fvisibility=hidden", *variant.split(), "-o", f"{len(entries)}.o", "-c", source]
                run(*command, cwd=tree.build)
                entries.append({"directory": str(tree.build), "file": source, "command": shlex.join(command)})
        (tree.build / "compile_commands.json").write_text(json.dumps(entries))
        return tree

    def assert_faults(self, faults: list[str], *patterns: str) -> None:
        """There is a fault for each pattern, in that order, and no other."""
        self.assertEqual(len(faults), len(patterns), "\n".join(["", *faults]))
        for fault, pattern in zip(faults, patterns, strict=True):
            self.assertRegex(fault, pattern)
