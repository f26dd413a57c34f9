"""Tensor cores and TMA: the small cases of tests/timing/tensor against an H100, and what the report says of them."""

import os
import unittest
from unittest import mock

import accuracy
import browser
import harness
from targets import MeetsTheTargets

TENSOR_OPERATIONS = [
    f"sm__ops_path_tensor_src_{kind}.sum" for kind in "fp16 bf16_dst_fp32 tf32_dst_fp32 fp64 fp8 int8".split()
]
EXACT = [
    "smsp__inst_executed_pipe_tensor.sum",
    "smsp__inst_executed_op_ldsm.sum",
    "smsp__inst_executed_op_shared_stsm.sum",
    "l1tex__m_xbar2l1tex_read_bytes_mem_global_op_tma_ld.sum",
    "l1tex__m_l1tex2xbar_write_bytes_mem_global_op_tma_st.sum",
]
WIDENED = ("mma_fp8", "mma_int4")  # an H100 does these in wider types, and counts those
HALVES_A_SECOND = 2 * 2048 * 132 * 1.98e9


@harness.not_under_sanitizers("sees the same code in the report's cases, and in soft.matrices and soft.tma")
class AgainstTheCard(MeetsTheTargets, harness.Case):
    """Each case also checks its own result."""

    @classmethod
    def setUpClass(cls):
        cls.cases = accuracy.compare("h100", accuracy.TENSOR, large=False)

    def test_counts_are_the_cards(self):
        for case in self.cases:
            names = EXACT if case.name in WIDENED else EXACT + TENSOR_OPERATIONS
            with self.subTest(case.name):
                counted = {name: case.model.get(name, 0) for name in names}
                self.assertEqual(counted, {name: case.card[name] for name in names})

    def test_tensor_cores_are_busy_for_as_many_cycles(self):
        busy, cycles = "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed", "sm__cycles_elapsed.max"
        for case in self.cases:
            # ncu gives two decimals. The model takes a sparse product for a dense one of half the size.
            if case.card[busy] >= 0.2 and case.name != "mma_sparse":
                with self.subTest(case.name):
                    self.assertAlmostEqual(case.ratio(busy) * case.ratio(cycles), 1, delta=0.1)


class InTheReport(harness.Case):
    def test_the_roofline_has_the_peak_of_each_type(self):
        cases = ("mma_skinny", "wgmma_tf32", "wgmma_int8", "mma_double")
        points = harness.report("--gpu", "h100", accuracy.program_of(accuracy.TENSOR), *cases)["roofline"]
        found = {point["arithmetic"]: (point["flops"], point["peak_flops_per_second"]) for point in points}
        expected = {
            "FP16 tensor": (2 * 16 * 2048 * 2048, HALVES_A_SECOND),
            "TF32 tensor": (2 * 64 * 128 * 8192, HALVES_A_SECOND / 2),
            "INT8 tensor": (2 * 64 * 64 * 16384, HALVES_A_SECOND * 2),
            "FP64 tensor": (2 * 64 * 128 * 4096, HALVES_A_SECOND / 16),
        }
        self.assertEqual(found, expected)

    def test_the_text_names_the_arithmetic(self):
        done = harness.run(harness.WARPSIGHT, "--gpu", "h100", accuracy.program_of(accuracy.TENSOR), "wgmma_int8")
        self.assertRegex(done.stderr, r"wgmma_product .* TOP/s +\d+% INT8 tensor ")

    @harness.not_under_sanitizers("does not see the page's script")
    @unittest.skipUnless(browser.CHROMIUM, "needs Chromium")
    def test_the_page_has_a_roof_for_each_kind(self):
        page, program = self.tmp / "report.html", accuracy.program_of(accuracy.TENSOR)
        harness.run(harness.WARPSIGHT, "--gpu", "h100", "--html", page, program, "wgmma_int8", "wgmma_tf32")
        shown = browser.Browser()
        self.addCleanup(shown.close)
        shown.open(page.as_uri())
        labels = " | ".join(shown.texts("#roofline svg text"))
        self.assertRegex(labels, r"INT8 tensor 2.14 POP/s.*TF32 tensor 535 TFLOP/s")

    def test_metrics(self):
        expected = {
            "flop_count_tensor": "0",
            "int_op_count_tensor": "134217728",
            "tensor_int_fu_utilization": r"(Low|Mid) \(\d\)",
            "tensor_precision_fu_utilization": r"Idle \(0\)",
            "tma_load_bytes": "2097152",
        }
        program = accuracy.program_of(accuracy.TENSOR)
        text = harness.run(harness.NVPROF, "--gpu", "h100", "-m", ",".join(expected), program, "wgmma_int8").stderr
        for name, value in expected.items():
            self.assertRegex(text, rf"(?m) {name} .* {value}$")

    def test_estimates_are_the_same_however_the_launch_is_run(self):
        program, names = accuracy.program_of(accuracy.TENSOR), ["wgmma_multicast", "tma_transpose", "mma_skinny"]
        usual = accuracy.estimated("h100", program, names)
        for env in ({"WARPSIGHT_SOFT_LOCKSTEP": "off"}, {"WARPSIGHT_SOFT_ISA": "portable"}):
            with self.subTest(env), mock.patch.dict(os.environ, env):
                other = accuracy.estimated("h100", program, names)
                self.assertEqual([case["ns"] for case in other.values()], [case["ns"] for case in usual.values()])


if __name__ == "__main__":
    harness.main()
