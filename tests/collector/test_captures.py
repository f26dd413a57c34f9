"""Denied counters: the real collector captures launches from a stand-in card, and the software device runs them."""

import re
import sys

from harness import BUILD, NVPROF, ROOT, WARPSIGHT, main, not_under_sanitizers, nvcc, report, run

sys.path.append(str(ROOT / "tests" / "machine"))
from fake_machine import MachineCase, needs_no_driver

FOLDER = BUILD / "tests" / "collector"
SOURCE = ROOT / "tests" / "hardware" / "awkward.cu"
DENIED = {"STANDIN_cuptiProfilerInitialize": "35"}
THREADS = 1 << 14


def line_of(kernel):
    return next(n for n, line in enumerate(SOURCE.read_text().splitlines(), 1) if f"void {kernel}(" in line)


def metric(document, name):
    return {k["name"]: k["metrics"][name]["avg"] for k in document["kernels"] if name in k["metrics"]}


@needs_no_driver
@not_under_sanitizers("would have to be preloaded ahead of the stand-in card")
class Captures(MachineCase):
    def setUp(self):
        super().setUp()
        self.add_gpu()
        (self.tmp / "scratch").mkdir()
        self.env |= {
            "WARPSIGHT_CUPTI": str(FOLDER / "libstandin-cupti.so"),
            "TMPDIR": str(self.tmp / "scratch"),
            "STANDIN_sweeps": "1",
            "STANDIN_kernel_ns": "50000",
        }
        image = nvcc(SOURCE, "-fatbin", "-arch=sm_90", "-lineinfo")
        preloaded = "LD_PRELOAD={0}/libwarpsight-soft.so:{0}/driver/libcuda.so.1".format(BUILD / "lib" / "warpsight")
        self.card = ("/usr/bin/env", preloaded, "WARPSIGHT_REAL_CLOCK=1", FOLDER / "standin-soft-card", image)

    def profile(self, options, cases, status=0, **env):
        return report(*options.split(), *self.card, *cases.split(), env={**self.env, **DENIED, **env}, status=status)

    def text(self, command, options, cases, status=0, **env):
        return run(command, *options.split(), *self.card, *cases.split(), env={**self.env, **env}, status=status)

    def test_deep_names_the_mistake_and_its_line_in_one_run(self):
        done = self.text(WARPSIGHT, "--deep", "strided", **DENIED)
        self.assertEqual(done.stdout, "1\n")
        self.assertNotIn("running the program again", done.stderr)
        self.assertIn("ERR_NVGPUCTRPERM", done.stderr)
        self.assertIn(f"Uncoalesced loads and stores in bump()  awkward.cu:{line_of('bump')}", done.stderr)
        self.assertIn("times are measured; traffic and bounds are estimated", done.stderr)

    def test_each_number_has_its_source(self):
        document = self.profile("--deep -m gld_throughput,gld_efficiency,achieved_occupancy", "strided")
        kinds = {kind: one["source"] for kind, one in document["sources"].items()}
        self.assertEqual(kinds, {"times": "measured", "counts": "counted", "traffic": "estimated"})
        (kernel,), (point,) = document["kernels"], document["roofline"]
        self.assertEqual((point["duration_ns"], point["source"]), (50000, "estimated"))
        sources = {name: value["source"] for name, value in kernel["metrics"].items()}
        self.assertEqual(sources["gld_efficiency"], "counted")
        self.assertEqual(sources["achieved_occupancy"], "estimated")
        # A sector for each thread, in the measured time.
        self.assertAlmostEqual(kernel["metrics"]["gld_throughput"]["avg"] / (THREADS * 32 / 50e-6), 1, places=3)

    def test_nvprof_answers_and_succeeds(self):
        done = self.text(NVPROF, "-m gld_efficiency,inst_replay_overhead", "strided", **DENIED)
        self.assertRegex(done.stderr, r"1 +gld_efficiency .* 12.50%\n")
        self.assertIn("== Counts are from captured launches", done.stderr)
        self.assertIn('"inst_replay_overhead" needs the GPU\'s counters', done.stderr)

    def test_a_program_that_is_stopped_still_gets_its_answer(self):
        done = self.text(NVPROF, "--timeout 1 -m gld_efficiency", "strided hang", **DENIED)
        self.assertRegex(done.stderr, r"1 +gld_efficiency .* 12.50%\n")

    def test_the_option_chooses(self):
        done = self.text(NVPROF, "--counters hardware -m gld_efficiency", "strided", status=12, **DENIED)
        self.assertIn("--counters replay", done.stderr)
        document = report("--counters", "replay", *self.card, "strided", env=self.env)
        self.assertEqual(metric(document, "gld_efficiency"), {"bump": 12.5})

    def test_hardware_counters_never_come_from_the_software_device(self):
        self.assertIn("no GPU", run(WARPSIGHT, "--counters", "hardware", "true", status=1).stderr)
        refused = run(WARPSIGHT, "--counters", "hardware", "--gpu", "t4", "true", status=2)
        self.assertIn("--counters hardware needs a GPU", refused.stderr)

    def test_memory_is_followed_through_variables_and_pointers(self):
        document = self.profile("-m gst_efficiency", "pointers")
        self.assertEqual(metric(document, "gst_efficiency"), {"number": 100, "bump_table": 12.5, "bump_constant": 12.5})

    def test_a_scope_chooses_the_launch(self):
        document = self.profile("--kernels ::gather_pairs:6 -m gld_efficiency", "strided repeats")
        self.assertEqual(metric(document, "gld_efficiency"), {"gather_pairs": 75})

    def test_a_graphs_kernels_are_captured_as_they_were_last_set(self):
        text = self.text(NVPROF, "--counters replay -m gst_efficiency", "graph")
        self.assertEqual(text.stdout, "2\n")
        self.assertRegex(text.stderr, r"Kernel: bump\n +1 +gst_efficiency .* 50.00%\n")
        self.assertIn("Not analysed: bump_places(), since its path depends on data that earlier work", text.stderr)

    def test_kernels_that_cannot_be_run_are_named(self):
        text = self.text(WARPSIGHT, "--deep", "bare texture wild", **DENIED).stderr
        self.assertIn("Not analysed: bare(), since it has no PTX.", text)
        self.assertIn("Not analysed: fetch(), since it uses textures or surfaces.", text)
        self.assertRegex(text, r"Not analysed: bump\(\), since it fails on the software device.*no allocation")
        self.assertIn("Not checked", text)
        self.text(NVPROF, "-m gld_efficiency", "bare", status=12, **DENIED)

    def test_a_long_launch_has_a_sample_of_its_blocks_run(self):
        document = self.profile("-m gld_transactions", "strided", STANDIN_kernel_ns="50000000")
        counted = document["kernels"][0]["metrics"]["gld_transactions"]
        self.assertEqual((counted["avg"], counted["source"]), (THREADS, "estimated"))

    def test_captures_are_private_and_hold_no_data_that_cannot_matter(self):
        done = self.text(WARPSIGHT, "--counters replay", "large describe")
        mode, names, size = re.match(r"mode (\d+), names (\d+), bytes (\d+)", done.stdout).groups()
        self.assertEqual((mode, names), ("600", "0"))
        self.assertLess(int(size), 1 << 20)
        self.assertEqual(list((self.tmp / "scratch").iterdir()), [])

    def test_no_capture_outlives_a_killed_launcher(self):
        self.text(WARPSIGHT, "--counters replay", "pointers kill-launcher", status=-9)
        left = [path for path in (self.tmp / "scratch").rglob("*") if path.is_file()]
        self.assertFalse([path for path in left if b".entry" in path.read_bytes()])

    def test_a_limit_on_files_leaves_the_program_running(self):
        done = self.text(WARPSIGHT, "--counters replay", "small-files pointers")
        self.assertEqual(done.stdout, "2\n")
        self.assertRegex(done.stderr, "Not analysed: .*bump_table.* no room for its capture")

    def test_captured_counts_do_not_gate_against_a_cards(self):
        if run(FOLDER / "standin-program", "--can-count", status=None).returncode:
            self.skipTest("this CUPTI needs a GPU to count")
        for kind in ("hardware", "replay"):
            self.text(NVPROF, f"--counters {kind} -m inst_executed -o {self.tmp / kind}", "strided")
        done = run(WARPSIGHT, "diff", "--all", self.tmp / "hardware", self.tmp / "replay", status=None)
        self.assertRegex(done.stdout, "inst_executed .* not comparable")
        self.assertNotRegex(done.stdout, "total_ns .* not comparable")

    def test_efficiency_is_recalled_only_for_launches_with_the_same_addresses(self):
        if run(FOLDER / "standin-program", "--can-count", status=None).returncode:
            self.skipTest("this CUPTI needs a GPU to count")
        metrics = "-m achieved_occupancy,gld_throughput,gld_efficiency"
        done = self.text(NVPROF, metrics, "shared surface repeats indexed", WARPSIGHT_DEBUG="collector")
        self.assertEqual("".join(re.findall(r"counting gather_pairs .* passes (\d)", done.stderr)), "22111222")
        self.assertEqual("".join(re.findall(r"counting bump_places .* passes (\d)", done.stderr)), "2222")
        self.assertRegex(done.stderr, r"8 +gld_efficiency .* 50.00% +50.00% +50.00%\n")

    def test_a_replay_saves_what_the_kernel_reaches_and_not_the_hosts_other_memory(self):
        if run(FOLDER / "standin-program", "--can-count", status=None).returncode:
            self.skipTest("this CUPTI needs a GPU to count")
        metrics = "-m achieved_occupancy,gld_efficiency"
        done = self.text(NVPROF, metrics, "pinned strided", WARPSIGHT_DEBUG="collector")
        self.assertEqual(re.findall(r"a snapshot has (\d+) ranges", done.stderr), ["1"])
        self.assertEqual(done.stdout, "1\n")


if __name__ == "__main__":
    main()
