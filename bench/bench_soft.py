"""The software device beside PoCL, on the same kernels. Kernels may be named as arguments."""

import math
import os
import statistics
import sys
from pathlib import Path
from typing import NamedTuple

from harness import ROOT, WARPSIGHT, Word, nvcc, run

POCL = Path("/etc/OpenCL/vendors/pocl.icd")
LIGHT = ("scale", "blur3", "table_lookup", "short_loop")
ROUNDS = 5  # each runs every variant once, so that a busy spell of the machine spoils no ratio
# By our name for each: the processor's flag, and what holds PoCL to it.
INSTRUCTION_SETS: dict[str, tuple[str, dict[str, str]]] = {
    "avx2": ("avx2", {"POCL_KERNELLIB_NAME": "avx2", "POCL_LLVM_CPU_NAME": "haswell"}),
    "avx512": ("avx512vl", {}),
}


class Timing(NamedTuple):
    work: float
    unit: str
    wall: float
    cpu: float
    checksum: float


Timings = dict[str, Timing]


def timings(cores: list[int], settings: dict[str, str], *command: Word) -> Timings:
    kernels = [word for word in sys.argv[1:] if not word.startswith("-")]
    threads = str(len(cores))
    env = {
        "OCL_ICD_VENDORS": str(POCL),
        "POCL_MAX_PTHREAD_COUNT": threads,
        "POCL_CPU_MAX_CU_COUNT": threads,  # the same from PoCL 4 on
        "WARPSIGHT_SOFT_REPEATS": "run",
        **settings,
    }
    done = run("taskset", "-c", ",".join(map(str, cores)), *command, *kernels, env=env, timeout=900)
    rows = [line.split() for line in done.stdout.splitlines()]
    return {
        name: Timing(float(work), unit, float(wall), float(cpu), float(checksum))
        for name, work, unit, wall, cpu, checksum in rows
    }


def fastest(rounds: tuple[Timings, ...]) -> Timings:
    return {
        name: first._replace(
            wall=min(each[name].wall for each in rounds), cpu=min(each[name].cpu for each in rounds)
        )
        for name, first in rounds[0].items()
    }


def compare(program: Path, isa: str, peer_settings: dict[str, str]) -> None:
    cores = sorted(os.sched_getaffinity(0))[:2]
    soft = (WARPSIGHT, "--backend", "soft", "--clock", "real", program, "cuda")
    own = {"WARPSIGHT_SOFT_ISA": isa}
    rounds = [
        (
            timings(cores[:1], peer_settings, program, ROOT / "bench" / "soft_kernels.h"),
            timings(cores[:1], own, *soft),
            timings(cores[:1], {**own, "WARPSIGHT_SOFT_TIME_MODEL": "off"}, *soft),
            timings(cores, own, *soft),
        )
        for _ in range(ROUNDS)
    ]
    peer, timed, counted, spread = map(fastest, zip(*rounds, strict=True))

    print(f"\n{isa:28}{'launch':>9}{'warpsight':>11}{'PoCL':>8}{'ratio':>7}", end="")
    print(f"{f'{len(cores)} cores':>9}{'time model':>12}")
    ratios = {name: peer[name].cpu / timing.cpu for name, timing in timed.items()}
    for name, timing in timed.items():
        other = peer[name]
        if not math.isclose(timing.checksum, other.checksum, rel_tol=1e-4):
            sys.exit(f"{name}: the results sum to {timing.checksum}, but PoCL's to {other.checksum}")
        print(
            f"{name:14}{timing.unit:14}{timing.cpu * 1e3:6.1f} ms"
            f"{timing.work / timing.cpu / 1e6:11.1f}{other.work / other.cpu / 1e6:8.1f}"
            f"{ratios[name]:7.2f}{timing.wall / spread[name].wall:8.2f}x"
            f"{timing.cpu / counted[name].cpu - 1:+12.0%}"
        )
    light = [ratio for name, ratio in ratios.items() if name in LIGHT]
    costs = [timing.cpu / counted[name].cpu for name, timing in timed.items()]
    print(f"Geometric mean: {statistics.geometric_mean(ratios.values()):.2f}", end="")
    print(f"; of the light kernels: {statistics.geometric_mean(light):.2f}" if light else "", end="")
    print(f". Least: {min(ratios.values()):.2f}", end="")
    print(f". The time model: {statistics.geometric_mean(costs) - 1:+.0%} in the mean", end="")
    print(f", and {max(costs) - 1:+.0%} at most.")


def main() -> None:
    if not POCL.exists() or not Path("/usr/include/CL/cl.h").exists():
        print("skipped: needs PoCL (Debian: pocl-opencl-icd and ocl-icd-opencl-dev)")
        return
    program = nvcc(ROOT / "bench" / "soft.cu", "-O2", "-lineinfo", "-lOpenCL")
    if "--prepare" in sys.argv:
        return
    processor = {
        key.strip(): value.strip()
        for key, _, value in (
            line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines()
        )
    }
    print(f"{processor.get('model name', 'This processor')}: millions a second of CPU time on one core,")
    print("counted and timed. Target ratios: 1.5 in the geometric mean, 3 for matmul, 0.7 for the")
    print("last four (the light kernels), and none under 0.4. The time model may add 50%.")
    flags = processor.get("flags", "").split()
    present = {isa: peer for isa, (flag, peer) in INSTRUCTION_SETS.items() if flag in flags}
    if not present:
        present["portable"] = {}
    for isa, peer_settings in present.items():
        compare(program, isa, peer_settings)


if __name__ == "__main__":
    main()
