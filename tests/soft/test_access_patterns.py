"""The software device's counts for tests/hardware/access_patterns.cu equal the hardware's."""

import collections
import contextlib
import csv
import functools
import itertools
import os
import sqlite3
import tempfile
from pathlib import Path

import harness

SOURCE = harness.ROOT / "tests" / "hardware" / "access_patterns.cu"
RECORDED = {
    row.pop("kernel"): {name: float(value) for name, value in row.items()}
    for row in csv.DictReader(SOURCE.with_suffix(".sm90.csv").read_text().splitlines())
}
SAME_NAME = [
    f"l1tex__t_{what}_pipe_lsu_mem_global_op_{op}.sum"
    for what in ("requests", "sectors")
    for op in ("ld", "st")
] + [f"smsp__inst_executed_op_shared_{op}.sum" for op in ("ld", "st")]
WAVEFRONTS = "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_{}.sum"
CONFLICTS = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_{}.sum"
METRICS = {
    "gld_efficiency": "smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.pct",
    "gst_efficiency": "smsp__sass_average_data_bytes_per_sector_mem_global_op_st.pct",
    "shared_efficiency": "smsp__sass_average_data_bytes_per_wavefront_mem_shared.pct",
    "branch_efficiency": "smsp__sass_average_branch_targets_threads_uniform.pct",
}
Run = collections.namedtuple("Run", "metrics kernels lines accesses")


@functools.cache
def profile(isa="", cores=None, target="sm_90"):
    program = harness.nvcc(SOURCE, "-lineinfo", f"-arch={target}")
    allowed = os.sched_getaffinity(0)
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder) / "profile.db"
        os.sched_setaffinity(0, sorted(allowed)[:cores])
        try:
            env = {"WARPSIGHT_SOFT_ISA": isa}
            report = harness.report("--backend=soft", "-o", saved, program, env=env)
        finally:
            os.sched_setaffinity(0, allowed)
        kernels = collections.defaultdict(collections.Counter)
        lines = collections.defaultdict(collections.Counter)
        names = "JOIN strings k ON k.id = kernel JOIN strings n ON n.id = name"
        with contextlib.closing(sqlite3.connect(saved)) as database:
            for kernel, name, value in database.execute(
                f"SELECT k.text, n.text, value FROM counters JOIN samples s ON s.id = sample {names}"
            ):
                kernels[kernel][name] = value
            for kernel, line, name, value in database.execute(
                f"SELECT k.text, line, n.text, value FROM line_counts {names}"
            ):
                lines[kernel, line][name] = value
            accesses = sorted(database.execute("SELECT line, store, mask, addresses FROM accesses"))
    return Run({k["name"]: k["metrics"] for k in report["kernels"]}, kernels, lines, accesses)


def both(counts, name):
    return counts[name.format("ld")] + counts[name.format("st")]


def line_of(text):
    lines = SOURCE.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


class AccessPatterns(harness.Case):
    def test_counts_equal_the_hardware(self):
        self.assertEqual(len(RECORDED), 15)
        for target, (kernel, real) in itertools.product(("sm_90", "sm_75"), RECORDED.items()):
            with self.subTest(kernel, target=target):
                own = profile(target=target).kernels[kernel]
                self.assertEqual({n: own[n] for n in SAME_NAME}, {n: real[n] for n in SAME_NAME})
                wavefronts = both(own, WAVEFRONTS)
                self.assertEqual(wavefronts, real["memory_l1_wavefronts_shared"])
                self.assertEqual(
                    wavefronts - both(own, CONFLICTS), real["memory_l1_wavefronts_shared_ideal"]
                )

    def test_efficiencies_equal_the_hardware(self):
        for kernel, real in RECORDED.items():
            for metric, counter in METRICS.items():
                with self.subTest(kernel=kernel, metric=metric):
                    own = profile().metrics[kernel][metric]
                    self.assertEqual(own["source"], "counted")
                    self.assertAlmostEqual(own["avg"] or 0, real[counter], delta=0.006)

    def test_occupancy(self):
        for kernel, real in RECORDED.items():
            self.assertEqual(
                profile().kernels[kernel]["theoretical_occupancy_pct"],
                real["sm__maximum_warps_per_active_cycle_pct"],
            )
        estimate = profile().metrics["matmul_tiled"]["achieved_occupancy"]
        self.assertEqual(estimate["source"], "estimated")
        self.assertAlmostEqual(estimate["avg"], 0.2308, delta=0.02)

    def test_counts_fall_on_their_lines(self):
        def at(text):
            return profile().lines["matmul_tiled", line_of(text)]

        warps, tiles = 2048, 16
        product = at("sum += a[y][k] * b[k][x]")
        self.assertEqual(product["smsp__inst_executed_op_shared_ld.sum"], warps * tiles * 20)
        self.assertEqual(product["smsp__sass_thread_inst_executed_op_ffma_pred_on.sum"], 256**3)
        self.assertEqual(at("a[y][x] = in[")[SAME_NAME[0]], warps * tiles)
        self.assertEqual(at("c[row * side + col]")[SAME_NAME[1]], warps)

    def test_lines_add_up_to_their_kernel(self):
        sums = collections.defaultdict(collections.Counter)
        for (kernel, _), counts in profile().lines.items():
            sums[kernel].update(counts)
        self.assertEqual(sums.keys(), RECORDED.keys())
        for kernel, counts in sums.items():
            whole = profile().kernels[kernel]
            time = "gpu__time_duration.sum"
            self.assertAlmostEqual(counts.pop(time), whole[time], delta=1)
            del counts["lts__t_sectors.sum"]  # a launch's is derived, and has no record
            self.assertEqual(counts, {name: whole[name] for name in counts})

    def test_counts_depend_on_neither_cores_nor_instruction_set(self):
        self.assertEqual(profile(cores=1), profile())
        self.assertEqual(profile(isa="avx2"), profile())
        self.assertEqual(profile(isa="portable"), profile())


if __name__ == "__main__":
    harness.main()
