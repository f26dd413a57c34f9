"""The advice for kernels on tensor cores. Each fix is read from its words, applied, and must then leave no finding."""

import re
from pathlib import Path

from harness import Case, main, nvcc, one_under_sanitizers, report

SOURCE = Path(__file__).with_name("tiles.cu")


def findings(*arguments):
    return report("--backend", "soft", nvcc(SOURCE, "-arch=sm_90", "-lineinfo"), *arguments)["findings"]


class Tiles(Case):
    def fix(self, *arguments, rule="bank-conflict"):
        found = findings(*arguments)
        self.assertEqual([one["rule"] for one in found], [rule])
        return found[0]["fix"]

    def assert_padding_works(self, kernel, fix, element):
        for padded in filter(None, re.search(r"pad them to (\d+)(?: \(or (\d+))?", fix).groups()):
            self.assertEqual(int(padded) * element % 16, 0)
            self.assertEqual(findings(kernel, int(padded) * element), [])

    def swizzle(self, fix, element):
        rows_alike, pieces, piece = re.search(r"col \^ \(row(?: / (\d))? % (\d) \* (\d+)\)", fix).groups("1")
        self.assertEqual(int(piece) * element, 16)
        return rows_alike, pieces

    def test_the_padding_and_the_swizzle_both_work(self):
        cases = [("halves", 2, row) for row in (32, 64, 128, 160, 192, 512)] + [("words", 4, 128)]
        for kernel, element, row in [*one_under_sanitizers(*cases), ("stores", 2, 128), ("by_hand", 1, 128)]:
            with self.subTest(kernel=kernel, row=row):
                fix = self.fix(kernel, row)
                self.assertIn(f"rows start {row // element} ", fix)
                self.assertNotIn("TMA", fix)
                self.assert_padding_works(kernel, fix, element)
                self.assertEqual(findings(kernel, row, *self.swizzle(fix, element)), [])

    def test_rows_that_are_padded_too_much_may_be_shortened(self):
        self.assertIn("pad them to 88 (or 72, if that holds them)", self.fix("fragments", 160))

    def test_a_swizzle_that_falls_short_gets_a_better_one(self):
        fix = self.fix("halves", 128, 1, 2)
        self.assertIn("rows start 64 elements (128 bytes) apart: its swizzle leaves conflicts", fix)
        self.assertEqual(self.swizzle(fix, 2), ("1", "8"))

    def test_wmma_gets_no_swizzle(self):
        for kernel, element in one_under_sanitizers(("fragments", 2), ("sums_to_shared", 4)):
            with self.subTest(kernel):
                fix = self.fix(kernel, 128)
                self.assertNotIn("swizzle", fix)
                self.assertIn("leading dimension", fix)
                self.assert_padding_works(kernel, fix, element)

    def test_tma_gets_its_swizzle_and_its_producer_is_no_divergence(self):
        for row in one_under_sanitizers(64, 128):
            fix = self.fix("fed", row)
            self.assertIn(f"SWIZZLE_{row}B, which is that swizzle, and align the tile to {8 * row} bytes", fix)
            self.assertEqual(findings("fed", row, *self.swizzle(fix, 2)), [])

    def test_sums_are_stored_in_pairs_and_not_by_other_threads(self):
        self.assertEqual(
            self.fix("sums_to_global", 4, rule="uncoalesced"),
            "move a thread's two neighbouring elements as one (float2, half2).",
        )
        self.assertEqual(findings("sums_to_global", 8), [])

    def test_a_product_by_single_fragments_is_told_to_take_larger_tiles(self):
        self.assertIn("each warp several fragments", self.fix("one_fragment", rule="low-reuse"))


if __name__ == "__main__":
    main()
