"""`warpsight check` beside a plain run, at two sizes. Kernels may be named as arguments."""

import os
import statistics
import sys
from pathlib import Path
from typing import NamedTuple

from harness import ROOT, WARPSIGHT, nvcc, run

SCALES = (1, 10)
TINY = 1e-6  # a scale that shows what a process takes before it touches anything
MIB = 1 << 20


class Run(NamedTuple):
    work: float
    touched: float
    seconds: float
    peak: float


class Cost(NamedTuple):
    time_ratio: float
    seconds_a_unit: float
    shadow: float
    touched: float


def plain_and_checked(program: Path, kernel: str, scale: float) -> list[Run]:
    one_core = ("taskset", "-c", min(os.sched_getaffinity(0)), WARPSIGHT)
    outputs = (
        run(*one_core, *mode, program, kernel, str(scale), env={"WARPSIGHT_SOFT_REPEATS": "run"}).stdout
        for mode in (("--backend", "soft"), ("check",))
    )
    return [Run(*map(float, output.split())) for output in outputs]


def costs_of(program: Path, kernel: str) -> list[Cost]:
    idle_plain, idle_checked = plain_and_checked(program, kernel, TINY)
    costs = []
    for scale in SCALES:
        plain, checked = plain_and_checked(program, kernel, scale)
        shadow = max(checked.peak - idle_checked.peak - (plain.peak - idle_plain.peak), 0)
        costs.append(Cost(checked.seconds / plain.seconds, checked.seconds / checked.work, shadow, plain.touched))
    return costs


def main() -> None:
    program = nvcc(ROOT / "bench" / "check.cu", "-O2", "-lineinfo", "-arch=sm_90")
    if "--prepare" in sys.argv:
        return
    kernels = sys.argv[1:] or run(WARPSIGHT, "--backend", "soft", program, status=None).stdout.split()
    print("Kernels' CPU time on one core under `check`, as times a plain run's, and its further memory,")
    print("as times that touched; each at the usual size and at ten times the work. Growth is that of the")
    print("time for a unit of work. Targets: 10 in the geometric mean, 3 for memory, growth near 1.")
    print(f"\n{'':16}{'time':>7}{'at 10x':>8}{'growth':>8}{'memory':>9}{'at 10x':>8}{'of MiB':>8}")
    table = []
    for kernel in kernels:
        usual, large = costs_of(program, kernel)
        table.append((usual, large))
        print(
            f"{kernel:16}{usual.time_ratio:7.1f}{large.time_ratio:8.1f}"
            f"{large.seconds_a_unit / usual.seconds_a_unit:8.2f}{usual.shadow / usual.touched:9.2f}"
            f"{large.shadow / large.touched:8.2f}{large.touched / MIB:8.1f}",
            flush=True,
        )
    for scale, costs in zip(SCALES, zip(*table, strict=True), strict=True):
        print(
            f"At {scale}x: time {statistics.geometric_mean(cost.time_ratio for cost in costs):.1f} in the"
            f" geometric mean; memory {sum(c.shadow for c in costs) / sum(c.touched for c in costs):.2f} over all."
        )


if __name__ == "__main__":
    main()
