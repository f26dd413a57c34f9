"""Whether the software device's time grows in step with live streams and managed allocations."""

import resource
import sys
from pathlib import Path

from harness import ROOT, WARPSIGHT, nvcc, run

COUNTS = (100, 1_000, 10_000)
RUNS = 5


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_seconds(program: Path, what: str, count: int) -> float:
    """Of warpsight and the program together: the least of several runs."""
    times = []
    for _ in range(RUNS):
        before = children_cpu_seconds()
        run(WARPSIGHT, "--backend", "soft", program, what, count)
        times.append(children_cpu_seconds() - before)
    return min(times)


def main() -> None:
    program = nvcc(ROOT / "bench" / "many_objects.cu", "-arch=sm_90")
    if "--prepare" in sys.argv:
        return
    print("The target: ten times as many take at most ten times as long")
    print(f"{'':10}{'count':>8}{'CPU ms':>10}{'to the row above':>18}")
    for what in ("streams", "managed"):
        above = 0.0
        for count in COUNTS:
            seconds = cpu_seconds(program, what, count)
            ratio = f"{seconds / above:.1f}x" if above else ""
            print(f"{what:10}{count:8,}{seconds * 1e3:10.0f}{ratio:>18}")
            above = seconds


if __name__ == "__main__":
    main()
