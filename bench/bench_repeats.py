"""What skipping repeated launches saves a benchmark loop, and costs loops that cannot use it."""

import sys
from pathlib import Path

from bench_scaling import children_cpu_seconds
from harness import ROOT, WARPSIGHT, nvcc, run

LOOPS = (("matmul", 100), ("different", 100_000), ("in-place", 100_000))
RUNS = 3


def cpu_seconds(program: Path, loop: str, launches: int, choice: str) -> float:
    """Of warpsight and the program together: the least of several runs."""
    times = []
    for _ in range(RUNS):
        before = children_cpu_seconds()
        run(WARPSIGHT, "--backend", "soft", program, loop, launches, env={"WARPSIGHT_SOFT_REPEATS": choice})
        times.append(children_cpu_seconds() - before)
    return min(times)


def main() -> None:
    program = nvcc(ROOT / "bench" / "repeats.cu", "-arch=sm_90", "-lineinfo")
    if "--prepare" in sys.argv:
        return
    print(f"{'CPU ms':10}{'launches':>10}{'run':>10}{'skip':>10}")
    for loop, launches in LOOPS:
        ran, skipped = (cpu_seconds(program, loop, launches, choice) for choice in ("run", "skip"))
        print(f"{loop:10}{launches:10,}{ran * 1e3:10.0f}{skipped * 1e3:10.0f}")


if __name__ == "__main__":
    main()
