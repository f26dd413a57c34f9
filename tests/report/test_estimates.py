"""With no GPU, the reports give times and all that follows from them, and say what is estimated."""

import csv
import json
import re
import sqlite3
from contextlib import closing

from harness import NVPROF, ROOT, WARPSIGHT, Case, main, nvcc, report, run

SOURCE = ROOT / "tests" / "report" / "modelled.cu"
SOFT = ("--backend", "soft")
LOAD_LINE = next(i for i, text in enumerate(SOURCE.read_text().splitlines(), 1) if "sum += in[" in text)


def program():
    return nvcc(SOURCE, "-lineinfo", "-arch=sm_90")


def kernel(document, name):
    return next(one for one in document["kernels"] if one["name"].startswith(name))


def averages(entry):
    return {name: metric["avg"] for name, metric in entry["metrics"].items()}


class Estimates(Case):
    @classmethod
    def setUpClass(cls):
        cls.strided = report(*SOFT, program(), 32)
        cls.gather = kernel(cls.strided, "gather")

    def assert_close(self, value, expected, share=1e-3):
        self.assertAlmostEqual(value, expected, delta=share * expected)

    def test_each_number_has_its_source(self):
        sources = {kind: one["source"] for kind, one in self.strided["sources"].items()}
        self.assertEqual(sources, {"times": "estimated", "counts": "counted", "traffic": "estimated"})
        metrics = self.gather["metrics"]
        self.assertEqual({metrics[name]["source"] for name in ("gld_transactions", "gld_efficiency")}, {"counted"})
        for name in ("gld_throughput", "sysmem_read_bytes", "ipc", "inst_per_warp", "achieved_occupancy"):
            self.assertEqual(metrics[name]["source"], "estimated", name)

    def test_metrics_agree_with_the_time_and_with_each_other(self):
        of, seconds = averages(self.gather), self.gather["total_ns"] / 1e9
        self.assert_close(of["gld_throughput"], 32 * of["gld_transactions"] / seconds)
        self.assert_close(of["gld_requested_throughput"], of["gld_throughput"] * of["gld_efficiency"] / 100)
        self.assert_close(of["dram_read_throughput"] * seconds, of["dram_read_bytes"])
        self.assert_close(of["l2_read_throughput"] * seconds, 32 * of["l2_read_transactions"])
        self.assert_close(of["ipc"] * of["active_cycles"], of["inst_executed"])
        self.assert_close(of["achieved_occupancy"] * 64 * of["active_cycles"], of["active_warps"])
        self.assert_close(sum(value for name, value in of.items() if name.startswith("stall_")), 100)
        self.assertLessEqual(of["achieved_occupancy"], of["theoretical_occupancy"])
        self.assertLessEqual(of["l2_read_transactions"], of["gld_transactions"])
        self.assertGreaterEqual(of["eligible_warps_per_cycle"], of["issued_ipc"] * 0.999)
        self.assertEqual(of["sysmem_read_bytes"], 0)
        for name in ("sm_efficiency", "issue_slot_utilization", "flop_sp_efficiency"):
            self.assertTrue(0 < of[name] <= 100, name)

    def test_what_is_listed_is_given_and_the_rest_is_refused(self):
        queried = run(WARPSIGHT, *SOFT, "--query-metrics", "--query-events").stdout
        self.assertEqual(set(re.findall(r"^ *(\w+):  ", queried, re.MULTILINE)), set(self.gather["metrics"]))
        for name in ("inst_replay_overhead", "stall_other", "inst_integer"):
            done = run(NVPROF, *SOFT, "--metrics", name, program(), status=12)
            self.assertIn(f'"{name}" needs a GPU', done.stderr)

    def test_a_books_command_works(self):
        text = run(NVPROF, *SOFT, "--metrics", "gld_throughput,gst_throughput,dram_utilization", program()).stderr
        self.assertRegex(text, r"gld_throughput +Global Load Throughput( +[\d.]+[GT]?B/s| +[\d.e+]+GB/s){3}\n")
        self.assertRegex(text, r"dram_utilization +Device Memory Utilization( +\w+ \(\d+\)){3}\n")
        self.assertEqual(text.count("estimated"), 1)

    def test_the_lines_share_the_kernels_time_and_the_scattered_load_has_most(self):
        lines = self.gather["lines"]
        self.assert_close(sum(line["time_ns"] for line in lines), self.gather["total_ns"], 0.01)
        costliest = max(lines, key=lambda line: line["time_ns"])
        self.assertEqual(costliest["line"], LOAD_LINE)
        self.assertIn("smsp__inst_executed.sum", costliest["estimated"])
        self.assertNotIn("l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum", costliest["estimated"])
        text = run(WARPSIGHT, *SOFT, "--csv", "--print-source-lines", program(), 32).stderr
        rows = csv.DictReader(text.split("Source lines:\n")[1].splitlines())
        row = next(row for row in rows if row["Line"].endswith(f":{LOAD_LINE}"))
        self.assertEqual(int(row["Time(ns)"]), costliest["time_ns"])

    def test_the_default_report_says_where_the_time_goes(self):
        text = run(WARPSIGHT, *SOFT, program(), 32).stderr
        self.assertIn("times are estimated", text.split("Profiling result")[0])
        self.assertRegex(text, r"Bound by\n  gather +[\d.]+ [mu]s ")
        stall = self.gather["stalls"][0]
        self.assertIn("memory", stall["metric"])
        self.assertRegex(text, rf"  gather: \d+% of kernel time; warps wait for {stall['cause']} ")
        self.assertRegex(text, rf"\n +\d+%  modelled.cu:{LOAD_LINE}  for \(int row")

    def test_the_trace_for_perfetto_has_the_times(self):
        run(WARPSIGHT, *SOFT, "--perfetto", self.tmp / "trace", program(), 32)
        trace = json.loads((self.tmp / "trace").read_text())
        self.assertEqual(trace["otherData"]["times"], "estimated")
        (event,) = (event for event in trace["traceEvents"] if event["name"] == "gather")
        self.assertEqual(round(event["dur"] * 1000), self.gather["total_ns"])

    def test_many_launches_share_records_and_keep_their_averages(self):
        launches, names = 3000, ["gpu__time_duration.sum", "lts__t_sectors.sum", "achieved_occupancy"]
        asked = ("--metrics", ",".join(names))
        run(WARPSIGHT, *SOFT, "-o", self.tmp / "pooled", program(), 1, launches)
        pooled = kernel(report(*asked, "-i", self.tmp / "pooled"), "varied")
        exact = kernel(report(*SOFT, *asked, program(), 1, launches), "varied")
        self.assertLess(exact["metrics"][names[1]]["min"], exact["metrics"][names[1]]["max"])
        for name in names:
            self.assertEqual(pooled["metrics"][name]["launches"], launches)
            self.assert_close(averages(pooled)[name], averages(exact)[name], 1e-9)
        with closing(sqlite3.connect(self.tmp / "pooled")) as database:
            query = "SELECT count(DISTINCT sample) FROM counters JOIN strings ON name = id WHERE text = ?"
            self.assertLess(database.execute(query, names[:1]).fetchone()[0], launches / 20)


if __name__ == "__main__":
    main()
