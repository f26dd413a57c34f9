"""--deep on a GPU: captured launches beside hardware counters, and sampled stalls beside ncu's.

Variables: EXAMPLES names the programs to run, and PROFILES a folder to keep the profiles in.
"""

import csv
import importlib.util
import os
import re
import shutil
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench_findings import architecture, commands
from harness import ROOT, Word, has_gpu, report, run

from examples import KERNEL_RULES, all_examples, bundle

Report = dict[str, Any]
SCRIPTS = {"triton_columns": "triton", "cupy_gather": "cupy"}
NCU_STALLS = "regex:smsp__average_warps_issue_stalled_.*_per_issue_active.ratio"
# Where PC sampling has another name for one of ncu's reasons.
NCU_NAMES = {"no_instructions": "no_instruction", "warpgroup_arrive": "gmma"}


@dataclass
class Tally:
    cases: int = 0
    same_findings: int = 0
    kernels: int = 0
    same_stalls: int = 0
    slowest: float = 0  # seconds for a kernel


def programs() -> dict[str, list[Word]]:
    arch = architecture()
    bundled = bundle(arch)
    found: dict[str, list[Word]] = {}
    for example in all_examples():
        if example.rule in KERNEL_RULES:
            found[example.name], found[f"{example.name}.fixed"] = commands(example, arch, bundled)
        elif "Devices" not in example.header:
            found[example.name] = commands(example, arch, bundled)[0]
    for name, package in SCRIPTS.items():
        if importlib.util.find_spec(package):
            found[name] = [sys.executable, ROOT / "bench" / "deep" / f"{name}.py"]
    names = os.environ.get("EXAMPLES", "").split()
    return {name: command for name, command in found.items() if not names or name in names}


def profile(name: str, counters: str, command: list[Word]) -> Report:
    options: list[Word] = ["--deep", "--counters", counters, "--launches-per-kernel", 1]
    if folder := os.environ.get("PROFILES"):
        options += ["--force-overwrite", "-o", Path(folder) / f"{name}.{counters}.ws"]
    found: Report = report(*options, *command, status=None)
    return found


def top_finding(found: Report) -> str:
    findings = [f"{one['rule']}:{one['line']}" for one in found["findings"] if not one["note"]]
    return findings[0] if findings else "nothing"


def ncu_top_stalls(command: list[Word], symbols: list[str]) -> dict[str, str]:
    """Of each kernel's first launch."""
    only = ("--kernel-name-base", "mangled", "--kernel-id", f"::regex:^({'|'.join(symbols)})$:1")
    options = ("--clock-control", "none", "--csv", "--print-kernel-base", "mangled", "--metrics", NCU_STALLS)
    lines = run("ncu", *options, *only, *command, status=None).stdout.splitlines()
    best: dict[str, tuple[float, str]] = {}
    for row in csv.DictReader(line for line in lines if line.startswith('"')):
        reason = re.sub(r".*stalled_(.*)_per_issue.*", r"\1", row["Metric Name"])
        if reason != "selected":
            share = (float(row["Metric Value"].replace(",", "")), reason)
            best[row["Kernel Name"]] = max(best.get(row["Kernel Name"], share), share)
    return {symbol: reason for symbol, (_, reason) in best.items()}


def compare_stalls(command: list[Word], measured: Report, tally: Tally, seen: set[str]) -> str:
    """Leaves out the kernels that were seen before, such as the one that fills all examples' data."""
    ours = {k["symbol"]: k["stalls"][0]["metric"].split("stalled_")[1] for k in measured["kernels"] if k["stalls"]}
    ours = {symbol: NCU_NAMES.get(reason, reason) for symbol, reason in ours.items() if symbol not in seen}
    seen.update(ours)
    theirs = ncu_top_stalls(command, list(ours)) if ours else {}
    tally.kernels += len(ours)
    tally.same_stalls += sum(reason == theirs.get(symbol) for symbol, reason in ours.items())
    return " ".join(mine if mine == theirs.get(k) else f"{mine}(NO:{theirs.get(k)})" for k, mine in ours.items())


def compare(name: str, command: list[Word], tally: Tally, seen: set[str]) -> None:
    measured = profile(name, "hardware", command)
    start = time.monotonic()
    replayed = profile(name, "replay", command)
    seconds = time.monotonic() - start
    # All but the traced span of CUDA calls is put down to the software device.
    seconds = (seconds - replayed["recorded_ns"] / 1e9) / max(len(replayed["roofline"]), 1)
    tops = top_finding(measured), top_finding(replayed)
    tally.cases += 1
    tally.same_findings += tops[0] == tops[1]
    tally.slowest = max(tally.slowest, seconds)
    same = "same" if tops[0] == tops[1] else f"NO ({tops[1]})"
    print(f"{name:24}{tops[0]:25}{same:8}{seconds:6.1f}  {compare_stalls(command, measured, tally, seen)}", flush=True)


def main() -> None:
    if "--prepare" in sys.argv:
        programs()
        return
    if not has_gpu() or not shutil.which("ncu"):
        print("skipped: needs a GPU and ncu")
        return
    print(f"{'program':24}{'with hardware counters':25}{'replay':8}{'s each':>6}  top stalls, beside ncu's")
    tally, seen = Tally(), set[str]()
    for name, command in programs().items():
        compare(name, command, tally, seen)
    print(f"\nsame top finding and line: {tally.same_findings} of {tally.cases} (target: 95%)")
    print(f"slowest: {tally.slowest:.1f} s a kernel (target: 10)")
    print(f"same top stall as ncu: {tally.same_stalls} of {tally.kernels} kernels (target: 90%)")


if __name__ == "__main__":
    main()
