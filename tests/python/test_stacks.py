"""CuPy, numba-cuda, cuda.core and PyCUDA on the software device, unmodified."""

from harness import Case, main
from stacks import PROGRAMS, marked, needs_stacks, report_of


class Stack(Case):
    def defects(self, argument, status=1, **options):
        report = report_of("check", name=self.name, arguments=[argument], status=status, **options)
        self.assertFalse(report["partial"])
        self.assertEqual(report["notes"] + report["failed_calls"], [])
        self.assertLessEqual({defect["file"] for defect in report["defects"]}, {str(PROGRAMS / self.name)})
        return {(defect["kind"], defect["line"]): defect for defect in report["defects"]}

    def findings(self):
        report = report_of("--backend", "soft", name=self.name, arguments=["slow"])
        self.assertLessEqual({finding["file"] for finding in report["findings"]}, {str(PROGRAMS / self.name)})
        return {(finding["rule"], finding["line"]): finding for finding in report["findings"]}

    def at(self, *kinds):
        return [(kind, marked(self.name, kind)) for kind in kinds]


@needs_stacks
class CuPy(Stack):
    name = "with_cupy.py"

    def test_right_results_no_leak_and_nothing_in_its_cache(self):
        self.assertEqual(self.defects("right", status=0, env={"CUPY_CACHE_DIR": str(self.tmp)}), {})
        self.assertEqual(list(self.tmp.iterdir()), [])

    def test_findings_name_lines_in_a_string_and_in_the_script(self):
        findings = self.findings()
        kernel, host = self.at("uncoalesced", "small-copies")
        self.assertEqual(set(findings), {kernel, host})
        self.assertIn("float(x)", findings[host]["fix"])

    def test_defects_behind_a_pool_in_a_thread_and_in_its_own_kernels(self):
        defects = self.defects("bugs")
        bounds, _, race = expected = self.at("out-of-bounds", "uninitialized", "stream-race")
        self.assertEqual(set(defects), set(expected))
        made = marked(self.name, "allocation")
        self.assertRegex(defects[bounds]["text"], rf"120-byte array .* at with_cupy.py:{made}")
        self.assertIn("stream.wait_event(event)", defects[race]["fix"])


@needs_stacks
class Numba(Stack):
    name = "with_numba.py"

    def test_right_results_and_no_leak(self):
        self.assertEqual(self.defects("right", status=0), {})

    def test_a_finding(self):
        (place,) = self.at("uncoalesced")
        finding = self.findings()[place]
        self.assertEqual(finding["title"], "Uncoalesced stores in transpose()")
        self.assertIn("cuda.shared.array", finding["fix"])

    def test_defects(self):
        defects = self.defects("bugs")
        bounds, race = self.at("out-of-bounds", "race")
        self.assertEqual(set(defects), {bounds, race, ("out-of-bounds", race[1])})
        self.assertIn("put cuda.syncthreads() between", defects[race]["fix"])


@needs_stacks
class CudaCore(Stack):
    name = "with_core.py"

    def test_linking_each_form_of_code_beside_the_stripped_runtime(self):
        self.assertEqual(self.defects("right", status=0), {})

    def test_what_the_script_allocates_itself_can_leak(self):
        self.assertEqual(set(self.defects("bugs")), set(self.at("out-of-bounds", "leak")))


@needs_stacks
class PyCuda(Stack):
    name = "with_pycuda.py"

    def test_right_results_and_no_leak(self):
        self.assertEqual(self.defects("32", status=0), {})

    def test_a_defect(self):
        self.assertEqual(set(self.defects("30")), set(self.at("out-of-bounds")))


if __name__ == "__main__":
    main()
