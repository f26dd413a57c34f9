"""The examples' savings as predicted with no GPU, beside those that a card's timers measured.

With RECORD=FILE, on a GPU, it measures them afresh and writes the recording to FILE.
"""

import os
import re
import statistics
import sys
from pathlib import Path

from harness import has_gpu, run

from examples import Example, all_examples, bundle, predicted_saving, recorded_savings, soft_findings

RUNS = 15
# What is paid once in a process, or is no matter of time, has nothing to repeat.
UNTIMED_RULES = {"startup", "jit", "api-error"}


def timed_pair(program: Path, example: Example) -> list[float]:
    """The medians of the mistake's and the repair's timers, in turn in one process, in ms."""
    words = [example.name, example.name, "fixed"] * RUNS
    output = run(program, *words, env={"EXAMPLES_SMALL": "1", "CUDA_MODULE_LOADING": "EAGER"}).stdout
    times = [float(time) for time in re.findall(r"time: ([\d.]+) ms", output)]
    return [statistics.median(times[0::2]), statistics.median(times[1::2])]


def record(program: Path, path: Path) -> None:
    if not has_gpu():
        sys.exit("RECORD needs a GPU.")
    rows = ["example,mistake_ms,repair_ms"]
    for example in all_examples():
        if example.rule not in UNTIMED_RULES and "Devices" not in example.header:
            rows.append("{},{:.3f},{:.3f}".format(example.name, *timed_pair(program, example)))
            print(rows[-1])
    path.write_text("\n".join(rows) + "\n")


def compare(program: Path) -> None:
    print(f"{'example':18}{'rule':21}{'predicted':>10}{'measured, ms':>14}{'error':>8}")
    errors = []
    for example, measured in recorded_savings().items():
        predicted = predicted_saving(example, soft_findings(program, example))
        errors.append(predicted / measured - 1)
        print(f"{example.name:18}{example.rule:21}{predicted:10.3f}{measured:14.3f}{errors[-1]:+8.0%}")
    print(f"\nmedian error: {statistics.median(abs(error) for error in errors):.0%} (target: at most 25%)")
    print(f"within 25%: {sum(abs(error) <= 0.25 for error in errors)} of {len(errors)}")


def main() -> None:
    program = bundle("-arch=sm_90")
    if path := os.environ.get("RECORD"):
        record(program, Path(path))
    elif "--prepare" not in sys.argv:
        compare(program)


if __name__ == "__main__":
    main()
