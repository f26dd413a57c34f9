"""low-reuse and mapped-memory on the software device, for each case of reuse.cu."""

from pathlib import Path

from harness import Case, main, nvcc, report


def evidence(rule, case):
    program = nvcc(Path(__file__).with_name("reuse.cu"), "-g", "-lineinfo", "-arch=sm_90")
    found = report("--backend", "soft", program, case)
    assert found["kernels"], f"{case} launches nothing"
    return [one["evidence"] for one in found["findings"] if one["rule"] == rule]


class Reuse(Case):
    def test_a_product_without_tiles_is_told_how_often_it_reads(self):
        for case in "product", "doubles", "in_memory":
            with self.subTest(case):
                (text,) = evidence("low-reuse", case)
                self.assertRegex(text, r"makes 2 global loads for each multiply-add.* input (3[34]|5[01])\d times")

    def test_kernels_that_tiles_would_not_serve_pass(self):
        for case in "tiled", "in_registers", "streaming", "blur", "polynomial", "lookups":
            with self.subTest(case):
                self.assertEqual(evidence("low-reuse", case), [])


class MappedMemory(Case):
    def test_bytes_that_cross_again_are_found(self):
        for case, words in {
            "mapped": "8 launches take 64.0 MiB .* copies of 8.00 MiB",
            "mapped_registered": "8 launches take 64.0 MiB",
            "mapped_waits": "8 launches take 64.0 MiB",
            "mapped_in_one_launch": "1 launch takes .* copies of 4.00 MiB",
        }.items():
            with self.subTest(case):
                (text,) = evidence("mapped-memory", case)
                self.assertRegex(text, words)

    def test_bytes_that_cross_once_pass(self):
        for case in "mapped_chunks", "mapped_refilled", "mapped_first_only":
            with self.subTest(case):
                self.assertEqual(evidence("mapped-memory", case), [])


if __name__ == "__main__":
    main()
