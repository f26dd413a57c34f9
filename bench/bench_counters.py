"""What reading counters costs a launch beside ncu, and how well those that depend on time agree."""

import csv
import shutil
import sys
from pathlib import Path
from statistics import median

from harness import NVPROF, ROOT, has_gpu, nvcc, report, run
from launches import launches, program

COUNT = 10 if "--quick" in sys.argv else 100
RUNS = 3
# nvprof's metrics, and ncu's names for them with the factor between the two.
NCU_NAMES = {
    "achieved_occupancy": ("sm__warps_active.avg.pct_of_peak_sustained_active", 100),
    "gld_throughput": ("l1tex__t_bytes_pipe_lsu_mem_global_op_ld.sum.per_second", 1),
    "gld_efficiency": ("smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.pct", 1),
    "inst_fp_32": ("smsp__sass_thread_inst_executed_op_fp32_pred_on.sum", 1),
}
TIMED = ["achieved_occupancy", "gld_throughput"]
BOOKS = [*TIMED, "gld_efficiency"]
# The metrics, and how many times faster than ncu they are to be read.
SETS = {
    "one pass": (TIMED, 4),
    "the books' three": (BOOKS, 10),
    "two passes for each launch": ([*TIMED, "inst_fp_32"], 3),
}
NCU = ("ncu", "--clock-control", "none")
Values = dict[tuple[str, str], float]  # by kernel and metric


def ncu_metrics(metrics: list[str]) -> tuple[str, str]:
    return "--metrics", ",".join(NCU_NAMES[metric][0] for metric in metrics)


def our_values(metrics: list[str], patterns: Path) -> Values:
    kernels = report("--metrics", ",".join(metrics), patterns)["kernels"]
    return {(k["name"].split("(")[0], metric): k["metrics"][metric]["avg"] for k in kernels for metric in metrics}


def ncu_values(metrics: list[str], patterns: Path) -> Values:
    lines = run(*NCU, "--csv", "--print-units", "base", *ncu_metrics(metrics), patterns).stdout.splitlines()
    values = {}
    for row in csv.DictReader(line for line in lines if line.startswith('"')):
        metric = next(metric for metric in metrics if NCU_NAMES[metric][0] == row["Metric Name"])
        value = float(row["Metric Value"].replace(",", "")) / NCU_NAMES[metric][1]
        values[row["Kernel Name"].split("(")[0], metric] = value
    return values


def medians(runs: list[Values]) -> Values:
    return {key: median(one[key] for one in runs) for key in runs[0]}


def print_errors(name: str, values: Values, truth: Values) -> None:
    errors = [[100 * abs(values[key] / truth[key] - 1) for key in truth if key[1] == metric] for metric in BOOKS]
    print(f"{name:30}" + "".join(f"{median(each):9.1f}{max(each):9.1f}" for each in errors))


def print_agreement(patterns: Path) -> None:
    """The kernels take 4 to 20 microseconds, so ncu also differs from itself."""
    ours = [our_values(BOOKS, patterns) for _ in range(RUNS)]
    theirs = [ncu_values(BOOKS, patterns) for _ in range(RUNS)]
    print(f"\n{'% off ncu, over 15 kernels':30}" + "".join(f"{metric:>18}" for metric in BOOKS))
    print(f"{'':30}" + f"{'median':>9}{'worst':>9}" * len(BOOKS))
    print_errors(f"medians of {RUNS} runs", medians(ours), medians(theirs))
    print_errors("one run of each", ours[0], theirs[0])
    print_errors("ncu's second run", theirs[1], theirs[0])


def main() -> None:
    program()
    patterns = nvcc(ROOT / "tests" / "hardware" / "access_patterns.cu", "-arch=sm_90")
    if "--prepare" in sys.argv:
        return
    if not has_gpu() or not shutil.which("ncu"):
        print("skipped: needs a GPU and ncu")
        return
    print(f"{f'ms a launch, over {COUNT}':30}{'nvprof':>9}{'ncu':>9}{'faster':>9}{'target':>9}")
    for name, (metrics, target) in SETS.items():
        ours = launches(COUNT, NVPROF, "--metrics", ",".join(metrics))
        theirs = launches(COUNT, *NCU, *ncu_metrics(metrics))
        if metrics[-1] not in ours.output or NCU_NAMES[metrics[-1]][0] not in theirs.output:
            sys.exit(f"The counters were not read:\n{ours.output}{theirs.output}")
        print(
            f"{name:30}{ours.launch_us / 1e3:9.2f}{theirs.launch_us / 1e3:9.2f}"
            f"{theirs.launch_us / ours.launch_us:9.2f}{target:9}"
        )
    print_agreement(patterns)


if __name__ == "__main__":
    main()
