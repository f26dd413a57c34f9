"""What reading counters costs a launch beside ncu, and how well those that depend on time agree."""

import csv
import shutil
import sys
from pathlib import Path
from statistics import median

from harness import NVPROF, ROOT, has_gpu, nvcc, report, run
from launches import launches, program

COUNT = 10 if "--quick" in sys.argv else 30
OCCUPANCY = ["sm__warps_active.avg.pct_of_peak_sustained_active"]
MEMORY = OCCUPANCY + [
    "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
    "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum",
    "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum",
]
EFFICIENCY = MEMORY + ["smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.pct"]
# The counters, and how many times faster than ncu they are to be read.
SETS = {
    "occupancy": (OCCUPANCY, 4),
    "+ sectors, requests, passes": (MEMORY, 4),
    "+ gld_efficiency (sass)": (EFFICIENCY, 1.2),
}
TIMED = OCCUPANCY + ["l1tex__t_bytes_pipe_lsu_mem_global_op_ld.sum.per_second"]
NCU = ("ncu", "--clock-control", "none")


def print_agreement(patterns: Path) -> None:
    print(f"\n{'% off ncu, over 15 kernels':30}{'occupancy':>18}{'load throughput':>18}")
    print(f"{'':30}" + f"{'median':>9}{'worst':>9}" * len(TIMED))
    for name, counters in {"one pass": TIMED, "replayed": TIMED + EFFICIENCY[-1:]}.items():
        asked = ("--metrics", ",".join(counters))
        ours = {k["name"].split("(")[0]: k["metrics"] for k in report(*asked, patterns)["kernels"]}
        lines = run(*NCU, "--csv", "--print-units", "base", *asked, patterns).stdout.splitlines()
        errors: dict[str, list[float]] = {counter: [] for counter in counters}
        for row in csv.DictReader(line for line in lines if line.startswith('"')):
            mine = ours[row["Kernel Name"].split("(")[0]][row["Metric Name"]]["avg"]
            errors[row["Metric Name"]].append(100 * abs(mine / float(row["Metric Value"].replace(",", "")) - 1))
        print(f"{name:30}" + "".join(f"{median(errors[c]):9.1f}{max(errors[c]):9.1f}" for c in TIMED))


def main() -> None:
    program()
    patterns = nvcc(ROOT / "tests" / "hardware" / "access_patterns.cu", "-arch=sm_90")
    if "--prepare" in sys.argv:
        return
    if not has_gpu() or not shutil.which("ncu"):
        print("skipped: needs a GPU and ncu")
        return
    print(f"{f'ms a launch, over {COUNT}':30}{'nvprof':>9}{'ncu':>9}{'faster':>9}{'target':>9}")
    for name, (counters, target) in SETS.items():
        asked = ("--metrics", ",".join(counters))
        ours = launches(COUNT, NVPROF, *asked)
        theirs = launches(COUNT, *NCU, *asked)
        if any(counters[-1] not in one.output for one in (ours, theirs)):
            sys.exit(f"The counters were not read:\n{ours.output}{theirs.output}")
        print(
            f"{name:30}{ours.launch_us / 1e3:9.2f}{theirs.launch_us / 1e3:9.2f}"
            f"{theirs.launch_us / ours.launch_us:9.2f}{target:9}"
        )
    print_agreement(patterns)


if __name__ == "__main__":
    main()
