"""The programs of examples/, as tests and benchmarks need them."""

import csv
import functools
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness import CACHE, ROOT, nvcc, report

FOLDER = ROOT / "examples"
# Written by bench/bench_savings.py.
RECORDING = ROOT / "tests" / "findings" / "savings.h100.csv"
# The rules that judge a kernel, as against the timeline.
KERNEL_RULES = {
    path.stem.removeprefix("rule_").replace("_", "-")
    for path in (ROOT / "src" / "findings" / "kernel").glob("rule_*.c")
}
BUNDLE_MAIN = """
int main(int argc, char **argv) {
    int status = 0;
    for (int at = 1, words; at < argc && !status; at += words) {
        words = at + 1 < argc && !strcmp(argv[at + 1], "fixed") ? 2 : 1;
        status = run(words, argv + at);
    }
    return status;
}
"""


@dataclass(frozen=True)
class Example:
    path: Path
    # The lines "// Key: value" that open the file: Rule, and perhaps Devices, Build and Build fixed.
    header: dict[str, str] = field(compare=False)
    mistake_lines: tuple[int, ...]  # those that end in "// the mistake"

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def rule(self) -> str:
        return self.header["Rule"]


def _read(path: Path) -> Example:
    text = path.read_text()
    header = dict(re.findall(r"(?m)^// ([A-Z][a-z ]+): (.*)$", text.partition("\n//\n")[0]))
    if "Rule" not in header:
        raise ValueError(f"{path} must start with '// Rule: ID'")
    lines = enumerate(text.splitlines(), 1)
    return Example(path, header, tuple(n for n, line in lines if line.endswith("// the mistake")))


@functools.cache
def all_examples() -> tuple[Example, ...]:
    return tuple(_read(path) for path in sorted(FOLDER.glob("*.cu")))


def bundle_source() -> Path:
    """All examples as one program, `bundle (NAME [fixed])...`, so that nvcc and CUDA start once."""
    CACHE.mkdir(parents=True, exist_ok=True)
    folder = os.path.relpath(FOLDER, CACHE.resolve())
    text = f'#include "{folder}/example.h"\n'
    sources = "".join(example.path.read_text() for example in all_examples())
    text += "".join(dict.fromkeys(re.findall(r"(?m)^#include <.*\n", sources)))
    for example in all_examples():
        text += f'namespace {example.name}_cu {{\n#include "{folder}/{example.path.name}"\n}}\n'
    text += "static int run(int argc, char **argv) {\n"
    for example in all_examples():
        text += f'    if (!strcmp(*argv, "{example.name}")) return {example.name}_cu::main(argc, argv);\n'
    partial = CACHE / f"examples.{os.getpid()}"  # others may be reading the file
    partial.write_text(text + "    return 2;\n}\n" + BUNDLE_MAIN)
    return partial.rename(CACHE / "examples.cu")


def bundle(*flags: str) -> Path:
    return nvcc(bundle_source(), "-g", "-lineinfo", *flags)


def soft_findings(program: Path, example: Example, *arguments: str) -> list[dict[str, Any]]:
    """Of a bundle on a modelled H100. Also runs the example's check: its exit status is passed on."""
    env = {"WARPSIGHT_SOFT_MODEL": "h100", "WARPSIGHT_SOFT_DEVICES": example.header.get("Devices", "1")}
    status = None if example.rule == "api-error" and not arguments else 0
    command = ["--backend", "soft", str(program), example.name, *arguments]
    return list(report(*command, env=env, status=status)["findings"])


def predicted_saving(example: Example, findings: list[dict[str, Any]]) -> float:
    """In milliseconds, by the findings of the example's own rule."""
    return float(sum(one["saving_ns"] or 0 for one in findings if one["rule"] == example.rule) / 1e6)


def recorded_savings() -> dict[Example, float]:
    """In milliseconds, as an H100 measured them at the software device's sizes."""
    by_name = {example.name: example for example in all_examples()}
    rows = csv.DictReader(RECORDING.read_text().splitlines())
    return {by_name[row["example"]]: float(row["mistake_ms"]) - float(row["repair_ms"]) for row in rows}
