"""`warpsight bench`: on a GPU, and with a script in the place of the program that measures."""

import json
import shutil
from pathlib import Path

from fake_machine import H100, MachineCase, needs_no_driver
from harness import WARPSIGHT, Case, main, needs_gpu, run

FIGURES = """context_creation 0 0.25
pinned_upload 1024 1e8
pinned_upload 67108864 3.15e10
pinned_download 67108864 3e10
pinned_upload_byte_rate 0 3.15e10
pinned_download_byte_rate 0 3e10
pinning_ns 0 874000
pinning_byte_rate 0 1.25e10
unpinning_ns 0 200000
unpinning_byte_rate 0 5e10
l2_latency 0 301.5
fence_latency 0 1e30
pinning 262144 0.001
pinning 67108864 0.0077
device_copy 0 3e12
peer_copy 1 2e11
overlap_limit 0 2.5
overlap 4 2
fp64 0 nan
a line that the driver printed"""


class WithAScript(MachineCase):
    def setUp(self):
        super().setUp()
        self.add_gpu(max_generation=5, max_lanes=16)
        self.env["XDG_CACHE_HOME"] = str(self.tmp / "cache")
        (self.tmp / "bin").mkdir(exist_ok=True)
        self.launcher = shutil.copy(WARPSIGHT, self.tmp / "bin")
        libraries = "lib/warpsight/elfutils"
        shutil.copytree(WARPSIGHT.parent.parent / libraries, self.tmp / libraries, symlinks=True)

    def bench(self, output, *arguments, probe_status=0, status=0):
        script = f"#!/bin/sh\necho '{output}'\nexit {probe_status}"
        self.write("lib/warpsight/warpsight-probe", script).chmod(0o755)
        done = run(self.launcher, "bench", *arguments, env=self.env, status=status)
        return done.stdout if "--json" in arguments else " ".join((done.stdout + done.stderr).split())

    def pageable_evidence(self):
        copy = {"device": 0, "stream": 7, "correlation": 1, "bytes": 1 << 28}
        common = {"ph": "X", "ts": 1000, "dur": 90_000, "pid": 1, "tid": 1}
        events = [
            {**common, "cat": "cuda_runtime", "name": "cudaMemcpy", "args": {"correlation": 1}},
            {**common, "cat": "gpu_memcpy", "name": "Memcpy HtoD (Pageable -> Device)", "args": copy},
        ]
        trace = {"deviceProperties": [{"id": 0, "name": H100}], "traceEvents": events}
        path = self.write("trace.json", json.dumps(trace))
        findings = json.loads(run(WARPSIGHT, "-i", path, "--json", "-", env=self.env).stdout)["findings"]
        return next(item["evidence"] for item in findings if item["rule"] == "pageable-copy")

    def test_figures_stand_beside_their_limits(self):
        text = self.bench(FIGURES)
        self.assertIn("creating the context 250 ms", text)
        self.assertIn("pinned, 64.0 MiB 31.5 GB/s 63.0 GB/s 50%", text)
        self.assertIn("3.00 TB/s 3.35 TB/s 89%", text)
        self.assertIn("directly to GPU 1 200 GB/s", text)
        self.assertIn("gain with 4 streams 2.00 times 2.50 times 80%", text)
        self.assertIn("Arithmetic unavailable", text)

    def test_json(self):
        figures = json.loads(self.bench(FIGURES, "--json"))["figures"]
        context = {"name": "context_creation", "value": 250_000_000, "limit": None, "unit": "ns"}
        self.assertIn(context, figures)
        self.assertIn({"name": "overlap", "streams": 4, "value": 2, "limit": 2.5, "unit": "ratio"}, figures)

    def test_findings_use_what_was_kept_and_a_failure_keeps_it(self):
        self.assertNotIn("31.5 GB/s", self.pageable_evidence())
        self.bench(FIGURES)
        self.assertIn("31.5 GB/s", self.pageable_evidence())
        self.assertIn("27.9 ms", self.pageable_evidence())
        failure = "pinned_upload 1 1\nerror: cudaMalloc: out of memory"
        text = self.bench(failure, probe_status=1, status=1)
        self.assertIn("cannot measure GPU 0: cudaMalloc: out of memory", text)
        self.assertIn("31.5 GB/s", self.pageable_evidence())

    def test_a_damaged_file_is_passed_over(self):
        nominal = self.pageable_evidence()
        kept = json.loads(self.bench(FIGURES, "--json"))["kept_in"]
        self.write(kept, "pinned_upload\n1 -5\npinned_upload 9 inf\npinned_upload 9")
        self.assertEqual(self.pageable_evidence(), nominal)
        warning = run(WARPSIGHT, "-i", self.tmp / "trace.json", env=self.env).stderr
        self.assertIn("until `warpsight bench` is run again", warning)

    def test_a_real_run_is_not_priced_with_derived_figures(self):
        nominal = self.pageable_evidence()
        self.bench("l2_latency 0 300")
        self.assertEqual(self.pageable_evidence(), nominal)

    def test_the_card_file_is_one_for_gpu(self):
        card = self.tmp / "mine.card"
        result = json.loads(self.bench(FIGURES, "-o", card, "--json"))
        self.assertEqual(result["card_file"], str(card))
        text = card.read_text()
        self.assertEqual(text, Path(result["kept_in"]).read_text())
        self.assertEqual(text, run(WARPSIGHT, "info", "--model", card, "--constants").stdout)
        for line in (f"name +{H100}", "sm_count +132 +# the driver", "l2_latency +301.5 +# measured", "fence_latency .*# derived"):
            self.assertRegex(text, f"(?m)^{line}")
        self.assertRegex(self.bench(FIGURES, "-o", card), f"7 of \\d+ constants measured .* --gpu {card}")

    def test_the_card_file_replaces_no_other_file(self):
        notes = self.write("notes.txt", "mine")
        self.bench(FIGURES, "-o", notes, status=1)
        self.assertEqual(notes.read_text(), "mine\n")

    def test_a_gpu_that_is_not_there(self):
        self.assertIn("there is no GPU 3", self.bench(FIGURES, "--device", 3, status=2))

    @needs_no_driver
    def test_no_driver(self):
        self.remove_driver()
        self.assertRegex(self.text("bench", status=1), "no GPU to measure: .*driver")
        self.assertEqual(self.json("bench", status=1)["figures"], [])


@needs_gpu
class OnAGpu(Case):
    def test_the_figures_are_within_their_limits(self):
        output = run(WARPSIGHT, "bench", "--json", env={"XDG_CACHE_HOME": str(self.tmp)}).stdout
        figures = {figure["name"]: figure for figure in json.loads(output)["figures"]}
        for name in ("device_copy", "device_read", "fp32", "fp64"):
            self.assertLess(figures[name]["value"], 1.2 * figures[name]["limit"], name)
        self.assertLessEqual({"launch", "pinned_upload", "overlap", "context_creation"}, set(figures))
        card = Path(json.loads(output)["card_file"]).read_text()
        for name in ("l1_latency", "dram_read_byte_rate", "launch_call_ns"):
            self.assertRegex(card, f"{name} .*# measured")


if __name__ == "__main__":
    main()
