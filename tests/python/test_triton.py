"""Triton on the software device, with torch's CPU tensors and with no torch."""

import json

from harness import WARPSIGHT, Case, main, run
from stacks import BIN, PROGRAMS, marked, needs_stacks, report_of

NAME = "with_triton.py"


@needs_stacks
class Triton(Case):
    def run_program(self, *command, mode, status):
        path = self.tmp / "report.json"
        env = {"WARPSIGHT_DEBUG": "launch", "OMP_NUM_THREADS": "1"}
        done = run(WARPSIGHT, *command, "--json", path, BIN / "python3", PROGRAMS / NAME, mode, env=env, status=status)
        self.assertEqual(done.stdout, "done\n", done.stderr)
        return json.loads(path.read_text()), done.stderr

    def test_the_report_has_only_what_a_gpu_would_do(self):
        report, log = self.run_program("--backend", "soft", mode="slow", status=0)
        findings = [(finding["rule"], finding["line"]) for finding in report["findings"]]
        self.assertEqual(findings, [("uncoalesced", marked(NAME, "load"))])
        self.assertIn("tl.arange", report["findings"][0]["fix"])
        self.assertEqual(report["copies"] + report["notices"], [])
        calls = {call["name"] for call in report["api"]}
        self.assertEqual([name for name in calls if name.startswith("cuMem") or name == "cuCtxSynchronize"], [])
        # The two trials are not among them.
        launches = {kernel["name"]: kernel["calls"] for kernel in report["kernels"]}
        self.assertEqual(launches, {"double": 17, "multiply": 1})
        self.assertRegex(log, r"\n +\S+ +3 +\S+ +1 +strided\n")
        self.assertGreaterEqual(log.count("is a repeat: skipped"), 7)

    def test_defects_name_the_line_and_the_tensor_and_cuda_tensors_are_refused(self):
        report, log = self.run_program("check", mode="bugs", status=None)
        defects = {(defect["kind"], defect["line"]): defect["text"] for defect in report["defects"]}
        line = marked(NAME, "load")
        expected = {("out-of-bounds", line), ("uninitialized", line), ("race", marked(NAME, "replicated"))}
        self.assertEqual(set(defects), expected)
        self.assertIn("4,000-byte storage of the tensor source", defects["out-of-bounds", line])
        self.assertIn("offset 1,024 ", defects["uninitialized", line])
        self.assertEqual(report["failed_calls"], [])
        self.assertIn(f"error: {PROGRAMS / NAME}:{marked(NAME, 'refusal')} needs torch's own CUDA code", log)

    def test_no_torch_another_card_and_nothing_in_its_cache(self):
        name = "with_triton_alone.py"
        env = {"TRITON_CACHE_DIR": str(self.tmp), "TRITON_DEFAULT_FP_FUSION": "1"}
        (defect,) = report_of("check", "--gpu", "a100", name=name, status=1, env=env)["defects"]
        self.assertEqual((defect["kind"], defect["line"]), ("out-of-bounds", marked(name, "store")))
        self.assertEqual(list(self.tmp.iterdir()), [])


if __name__ == "__main__":
    main()
