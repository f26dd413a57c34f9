"""Hardware counters: against ncu's recorded values, and which launches get them."""

import csv

from harness import NVPROF, ROOT, Case, main, needs_gpu, nvcc, report, run

FOLDER = ROOT / "tests" / "hardware"
SECTORS = "l1tex__t_sectors_pipe_lsu_mem_global_op_{}.sum"
REQUESTS = "l1tex__t_requests_pipe_lsu_mem_global_op_{}.sum"
PASSES = "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_{}.sum"
SHARED_REQUESTS = "smsp__inst_executed_op_shared_{}.sum"
USED = "smsp__sass_average_data_bytes_per_sector_mem_global_op_{}.pct"

# Our metric: ncu's counter, what it is divided by, and the relative tolerance.
EXPECTED = {
    "gld_transactions": (SECTORS.format("ld"), 1, 0),
    "gst_transactions": (SECTORS.format("st"), 1, 0),
    "gld_transactions_per_request": (SECTORS.format("ld"), REQUESTS.format("ld"), 0),
    "gld_efficiency": (USED.format("ld"), 1, 0),
    "gst_efficiency": (USED.format("st"), 1, 0),
    "inst_executed": ("smsp__inst_executed.sum", 1, 0),
    "smsp__thread_inst_executed.sum": ("smsp__thread_inst_executed.sum", 1, 0),
    "shared_efficiency": ("smsp__sass_average_data_bytes_per_wavefront_mem_shared.pct", 1, 0),
    "shared_load_transactions": (PASSES.format("ld"), 1, 0.05),
    "shared_store_transactions": (PASSES.format("st"), 1, 0.05),
    "shared_load_transactions_per_request": (PASSES.format("ld"), SHARED_REQUESTS.format("ld"), 0.05),
    "shared_store_transactions_per_request": (PASSES.format("st"), SHARED_REQUESTS.format("st"), 0.05),
}
NCU_ROUNDING = 0.006


def metrics(document):
    return {kernel["name"].split("(")[0]: kernel["metrics"] for kernel in document["kernels"]}


@needs_gpu
class Counters(Case):
    def test_access_patterns_equal_ncu(self):
        program = nvcc(FOLDER / "access_patterns.cu", "-arch=sm_90")
        ours = metrics(report("--metrics", ",".join(EXPECTED), program))
        with open(FOLDER / "access_patterns.sm90.csv") as file:
            rows = list(csv.DictReader(file))
        self.assertEqual(len(ours), len(rows))
        for row in rows:
            for name, (counter, divisor, tolerance) in EXPECTED.items():
                divisor = float(row.get(divisor, divisor))
                wanted = float(row[counter]) / divisor if divisor else 0
                with self.subTest(kernel=row["kernel"], metric=name):
                    value = ours[row["kernel"]][name]["avg"] or 0
                    self.assertAlmostEqual(value, wanted, delta=tolerance * wanted + NCU_ROUNDING)

    def test_launches_are_sampled_and_scoped(self):
        program = nvcc(FOLDER / "endings.cu")
        document = report("--metrics", "achieved_occupancy", program)
        self.assertEqual(document["kernels"][0]["calls"], 100)
        self.assertEqual(metrics(document)["early"]["achieved_occupancy"]["launches"], 3)
        text = run(NVPROF, "--kernels", "::early:7", "--events", "warps_launched", program).stderr
        self.assertRegex(text, r"\n +1 +warps_launched +1 +1 +1 +1\n")

    def test_replay_leaves_the_results_right(self):
        done = run(NVPROF, "--metrics", "gld_efficiency,flop_count_sp", nvcc(FOLDER / "tour.cu"))
        self.assertEqual(done.stdout, "2\n")
        self.assertRegex(done.stderr, rf"3 +flop_count_sp .* {2 << 20}\n")

    def test_application_replay_gives_the_same_counts(self):
        words = ("-m", "gld_transactions,gld_efficiency", nvcc(FOLDER / "access_patterns.cu", "-arch=sm_90"))
        self.assertEqual(metrics(report("--replay-mode", "application", *words)), metrics(report(*words)))

    def test_taking_turns_in_two_contexts_costs_no_memory(self):
        done = run(NVPROF, "--metrics", "achieved_occupancy", nvcc(FOLDER / "host_side.cu"), "turns")
        self.assertRegex(done.stderr, r"24 +achieved_occupancy")
        self.assertLess(int(done.stdout), 50)

    def test_every_metric_and_event_at_once(self):
        program = nvcc(FOLDER / "access_patterns.cu", "-arch=sm_90")
        everything = ("--metrics", "all", "--events", "all")
        ours = metrics(report("--kernels", "matmul_tiled", *everything, program))["matmul_tiled"]
        self.assertEqual(ours["flop_count_sp"]["avg"], 2 * 256**3)
        self.assertGreater(len(ours), 200)
        stalls = sum(value["avg"] for name, value in ours.items() if name.startswith("stall_"))
        self.assertAlmostEqual(stalls, 100, delta=5)


if __name__ == "__main__":
    main()
