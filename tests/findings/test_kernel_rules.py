"""The kernel rules on the software device, for each kernel of kernels.cu."""

import re
from pathlib import Path

from harness import WARPSIGHT, Case, main, nvcc, report, run

SOURCE = Path(__file__).with_name("kernels.cu")


def marked():
    """For each kernel, the rules and lines that its comments ask for."""
    wanted, kernel = {}, None
    for number, line in enumerate(SOURCE.read_text().splitlines(), 1):
        if named := re.match(r"\s*(?:KERNEL|AS|RUN)\((\w+)", line):
            kernel = wanted.setdefault(named[1], [])
        if mark := re.search(r"// finds (\S+)$", line):
            kernel.append((mark[1], number))
    return wanted


def only_finding(name, *options, status=0):
    (finding,) = report("--backend", "soft", *options, nvcc(SOURCE, "-g", "-lineinfo"), name, status=status)["findings"]
    return finding


class KernelRules(Case):
    def test_each_kernel_gets_the_findings_marked_in_it_and_no_other(self):
        program = nvcc(SOURCE, "-g", "-lineinfo")
        for kernel, wanted in marked().items():
            with self.subTest(kernel):
                found = report("--backend", "soft", program, kernel)
                self.assertEqual([one["name"].partition("(")[0] for one in found["kernels"]], [kernel])
                self.assertEqual([(one["rule"], one["line"]) for one in found["findings"]], wanted)

    def test_the_padding_is_one_that_removes_the_conflict(self):
        program = nvcc(SOURCE, "-g", "-lineinfo")
        for kernel, rows in {"own_row": (8, 9), "two_rows": (64, 80)}.items():
            (finding,) = report("--backend", "soft", program, kernel)["findings"]
            self.assertIn("rows of %d elements, pad them to %d." % rows, finding["fix"])

    def test_the_modulo_sum_is_blamed_more_than_its_repair(self):
        self.assertGreater(only_finding("modulo_in_place")["waste"], only_finding("packed_in_place")["waste"])

    def test_a_narrow_block_is_named_and_not_simply_widened_in_a_transpose(self):
        copy, flip = only_finding("narrow_copy"), only_finding("narrow_flip")
        for finding in copy, flip:
            self.assertIn("the block is 4 threads wide, so a warp spans 8 rows", finding["evidence"])
        self.assertIn("blockDim.x 8 or more", copy["fix"])
        self.assertIn("stage a tile", flip["fix"])

    def test_a_slow_sine_is_not_blamed_on_an_array_of_the_users(self):
        for kernel in "large_sine", "large_double_tangent":
            fix = only_finding(kernel)["fix"]
            self.assertIn("sinpif", fix)
            self.assertNotIn("array", fix)

    def test_what_recursion_saves_is_not_blamed_on_launch_bounds(self):
        finding = only_finding("recursion")
        self.assertIn("turn recursion into a loop", finding["fix"])
        self.assertNotIn("launch_bounds", finding["evidence"] + finding["fix"])

    def test_local_memory_that_the_cubin_lacks_is_not_counted(self):
        command = ["--backend", "soft", "--metrics", "local_store_transactions", "--fail-on", "local-memory"]
        done = run(WARPSIGHT, *command, nvcc(SOURCE, "-g", "-lineinfo"), "parameter")
        self.assertRegex(done.stderr, r"Local Store Transactions +0 +0 +0")

    def test_a_sweep_has_the_same_range_in_its_finding_and_in_the_table(self):
        done = run(WARPSIGHT, "--backend", "soft", nvcc(SOURCE, "-g", "-lineinfo"), "sweep")
        text = " ".join(done.stderr.split())
        self.assertIn("12.5-100% 12.5-100%", text)
        self.assertIn("Loads (gld_efficiency): ", text)
        self.assertIn("reads 4 to 32 sectors where 4 would do (gld_efficiency 12.5 to 100%)", text)
        self.assertIn("Where it takes 32, neighbouring threads are 32 bytes apart", text)

    def test_a_named_rule_finds_a_mistake_in_a_small_part_of_the_run(self):
        for name in "beside", "one_bad_launch":
            self.assertEqual(report("--backend", "soft", nvcc(SOURCE, "-g", "-lineinfo"), name)["findings"], [])
            self.assertIsNotNone(only_finding(name, "--fail-on", "uncoalesced", status=1)["line"])

    def test_the_costliest_mistake_comes_first_and_trifles_are_left_out(self):
        found = report("--backend", "soft", nvcc(SOURCE, "-g", "-lineinfo"), "all")["findings"]
        savings = [one["saving_ns"] for one in found]
        self.assertEqual(savings, sorted(savings, reverse=True))
        self.assertIn("Contended atomics in one_total()", [one["title"] for one in found])
        self.assertNotIn("bank-conflict", [one["rule"] for one in found])

    def test_instances_of_a_template_are_told_apart(self):
        text = run(WARPSIGHT, "--backend", "soft", nvcc(SOURCE, "-g", "-lineinfo"), "instances").stderr
        self.assertEqual(re.findall(r"Uncoalesced loads in (\S+)", text), ["stepping<8>()", "stepping<4>()"])


if __name__ == "__main__":
    main()
