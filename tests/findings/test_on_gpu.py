"""What only a GPU can show: --deep's second run, and call sites from the collector."""

import importlib.util
import json
import sys
import unittest

from examples import all_examples, bundle
from harness import ROOT, WARPSIGHT, Case, main, needs_gpu, report, run

MISTAKES = {example.name: example.mistake_lines for example in all_examples()}


@needs_gpu
class OnGpu(Case):
    def test_deep_runs_twice_and_finds_the_line_in_each_kernel(self):
        command = [bundle(), "transpose", "lookup_table"]
        done = run(WARPSIGHT, "--deep", "--json", self.tmp / "report", *command)
        found = json.loads((self.tmp / "report").read_text())
        lines = {one["rule"]: (one["line"],) for one in found["findings"]}
        self.assertEqual(lines["uncoalesced"], MISTAKES["transpose"])
        self.assertEqual(lines["constant-divergence"], MISTAKES["lookup_table"])
        self.assertEqual(done.stderr.count("--deep: running"), 1)
        self.assertEqual(done.stdout.count("correct"), 2)
        self.assertRegex(done.stderr, r"follow_constant .* constant cache \d+%")

    def test_a_plain_run_names_the_call_and_says_what_it_lacks(self):
        found = report(bundle(), "graph_launch")
        by_rule = {one["rule"]: one for one in found["findings"]}
        self.assertIn("launch-bound", by_rule, found)  # it rests on times, which a failure must show
        launches = by_rule["launch-bound"]
        self.assertEqual((launches["line"],), MISTAKES["graph_launch"])
        self.assertEqual(launches["caller"], "graph_launch_cu::launch_round")
        remedies = {one["rule"]: one["remedy"] for one in found["unchecked"]}
        self.assertIn("--deep", remedies["uncoalesced"])

    @unittest.skipUnless(importlib.util.find_spec("torch"), "needs PyTorch")
    def test_a_python_script_gets_its_own_line(self):
        script = ROOT / "bench" / "pytorch_loop.py"
        found = report(sys.executable, script)["findings"]
        upload = next(one for one in found if one["rule"] == "pageable-copy")
        self.assertEqual((upload["file"], upload["caller"]), (str(script), "step"))
        self.assertIn("images.to(", script.read_text().splitlines()[upload["line"] - 1])


if __name__ == "__main__":
    main()
