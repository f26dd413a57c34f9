"""The roofline's estimates for cuBLAS, beside the times that blas_times.c printed on an H200."""

import statistics
import sys
from collections import defaultdict

from harness import ROOT, WARPSIGHT, nvcc, run, toolkit

SOURCE = ROOT / "bench" / "blas_times.c"


def times_in(text: str) -> dict[str, float]:
    return {case: float(time) for case, time in (line.rsplit(" ", 1) for line in text.splitlines())}


def show(estimated: dict[str, float]) -> None:
    ratios: dict[str, list[float]] = defaultdict(list)
    for case, time in times_in(SOURCE.with_suffix(".txt").read_text()).items():
        routine, precision, _ = case.split()
        for group in ("all", f"gemm {precision}" if routine == "gemm" else "vectors"):
            ratios[group].append(estimated[case] / time)
    print(f"{'':16}{'cases':>6}{'median error':>14}{'within 1.5x':>13}{'least':>7}{'most':>7}")
    for group, each in ratios.items():
        error = statistics.median(abs(ratio - 1) for ratio in each)
        near = sum(1 / 1.5 <= ratio <= 1.5 for ratio in each)
        print(f"{group:16}{len(each):6}{error:14.0%}{near:13}{min(each):7.2f}{max(each):7.2f}")


def main() -> None:
    library = next(toolkit().glob("lib*/libcublas.so.1?"), None)
    if not library:
        print("The toolkit has no cuBLAS.")
        return
    program = nvcc(SOURCE, f"-l:{library.name}", f"-Xlinker=-rpath={library.parent}")
    if "--prepare" not in sys.argv:
        show(times_in(run(WARPSIGHT, "--gpu", "h200", program, timeout=900).stdout))


if __name__ == "__main__":
    main()
