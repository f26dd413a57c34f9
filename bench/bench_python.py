"""Numba's and Triton's kernels on the software device, beside each stack's own simulator."""

import os
import sys
import tempfile

from bench_scaling import children_cpu_seconds
from harness import ROOT, WARPSIGHT, Word, run

PYTHON = ROOT / "build" / "stacks" / "bin" / "python3"
# The program, the variable that turns the peer on, and the least speed beside it that is wanted.
STACKS = (("numba_kernels.py", "NUMBA_ENABLE_CUDASIM", 100), ("triton_kernels.py", "TRITON_INTERPRET", 1))
WHOLE = "Whole run, with compiling"


def seconds_of(*command: Word, env: dict[str, str]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as cache:
        before = children_cpu_seconds()
        done = run("taskset", "-c", min(os.sched_getaffinity(0)), *command, env={**env, "XDG_CACHE_HOME": cache})
    times = {name: float(seconds) for name, seconds in (line.split("\t") for line in done.stdout.splitlines())}
    return {**times, WHOLE: children_cpu_seconds() - before}


def main() -> None:
    if "--prepare" in sys.argv:
        return
    if not PYTHON.exists():
        return print("This needs build/stacks: run scripts/setup extra.")
    print("CPU time of a launch on one core, counted and timed, with none skipped. Compiling is not included.")
    for name, peer, target in STACKS:
        program = (PYTHON, "-B", ROOT / "bench" / "programs" / name)
        ours = seconds_of(WARPSIGHT, "--backend", "soft", *program, env={"WARPSIGHT_SOFT_REPEATS": "run"})
        theirs = seconds_of(*program, env={peer: "1"})
        print(f"\n{f'Target: speed {target}':30}{'ours, ms':>10}{peer:>22}{'speed':>10}")
        for kernel, seconds in ours.items():
            print(f"{kernel:30}{seconds * 1e3:10,.2f}{theirs[kernel] * 1e3:22,.2f}{theirs[kernel] / seconds:10,.2f}")


if __name__ == "__main__":
    main()
