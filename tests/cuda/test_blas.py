"""cuBLAS is served as a card answers, and the rest of NVIDIA's libraries is refused by name.

recorded/blas.txt is what an H200 printed, less cuBLAS's own lines about illegal values.
"""

import functools
import json
import os
import re
import sys
import tempfile
import unittest
from pathlib import Path

from harness import BUILD, WARPSIGHT, Case, main, needs_gpu, not_under_sanitizers, report, run, toolkit

from soft import PROGRAMS, SOFT, BuildsC, flowed, marked, profile

RECORDED = (PROGRAMS.parent / "recorded/blas.txt").read_text()
OURS = BUILD / "lib/warpsight"
REAL = next(toolkit().glob("lib*/libcublas.so.13"), None)
FOLDER = tempfile.TemporaryDirectory()
needs_cublas = unittest.skipUnless(REAL, "needs cuBLAS 13")
needs_library_hook = not_under_sanitizers("does not watch libraries load")


@functools.cache
def program(name, library=OURS / "cublas13/libcublas.so.13"):
    """By default with the stand-in, which loads far faster."""
    path, runtime = Path(tempfile.mkdtemp(dir=FOLDER.name)) / name, next(toolkit().glob("lib*/libcudart.so.1?"))
    links = [library, runtime] if library == REAL else [library, OURS / "libwarpsight-soft.so"]
    paths = f"-Wl,-rpath={library.parent}:{runtime.parent},--allow-shlib-undefined"
    run("cc", "-g", f"-I{toolkit()}/include", PROGRAMS / f"{name}.c", *links, paths, "-o", path)
    return path


def line_of(comment):
    return marked("blas_uses", comment, ".c")[0]


@needs_cublas
class Answers(Case):
    maxDiff = None

    def test_statuses_and_results_are_the_cards(self):
        self.assertEqual(profile(program("blas")).stdout, RECORDED)

    @needs_gpu
    def test_the_record_is_what_a_gpu_prints(self):
        self.assertEqual(re.sub(r" \*\* On entry.*\n", "", run(program("blas", REAL)).stdout), RECORDED)

    def test_a_product_is_the_same_on_one_core_and_leaves_the_environment_alone(self):
        on_all = profile(program("blas_uses"), "large", env={"OPENBLAS_NUM_THREADS": "2"}).stdout
        core = min(os.sched_getaffinity(0))
        on_one = profile("taskset", "-c", core, program("blas_uses"), "large").stdout
        self.assertEqual(on_all.split(), [on_one.split()[0], "2"])

    def test_a_launch_whose_input_cublas_has_written_is_not_skipped(self):
        self.assertEqual(profile(program("blas_uses"), "repeat").stdout, "54\n")

    def test_without_openblas_the_message_says_what_to_install(self):
        done = profile(program("blas_uses"), "fine", env={"WARPSIGHT_SOFT_OPENBLAS": "absent.so"}, status=1)
        self.assertRegex(flowed(done.stderr), "need OpenBLAS.*absent.so.*apt-get install libopenblas0")

    def test_a_host_pointer_is_a_sticky_fault_at_its_line(self):
        done = profile(program("blas_uses"), "fault", status=1)
        self.assertEqual(done.stdout, "cudaErrorIllegalAddress\nCUBLAS_STATUS_EXECUTION_FAILED\n")
        self.assertIn(f"out-of-bounds in cublasSgemm() blas_uses.c:{line_of('fault')}", flowed(done.stderr))


@needs_cublas
class Reports(Case):
    def test_calls_are_kernels_that_get_no_advice(self):
        found = report(*SOFT, program("blas_uses"), "fine")
        self.assertEqual({kernel["name"] for kernel in found["kernels"]}, {"cublasSgemm", "cublasSdot"})
        self.assertEqual({copy["kind"]: copy["calls"] for copy in found["copies"]}, {"HtoD": 2, "DtoH": 2})
        self.assertEqual((found["findings"], found["partial"]), ([], False))
        self.assertEqual({each["rule"] for each in found["unchecked"]}, {"jit", "startup"})

    def test_the_roofline_follows_the_card(self):
        for card, rate in (("h100", 66.3e12), ("t4", 8.1e12)):
            (kernel,) = report(*SOFT, "--gpu", card, program("blas_uses"), "large")["kernels"]
            self.assertTrue(1.2 < kernel["total_ns"] * 1e-9 / (2 * 1100**3 / rate) < 1.6, (card, kernel))

    def test_managed_memory_moves(self):
        done = profile(program("blas_uses"), "managed")
        self.assertEqual(done.stdout, "6\n")
        self.assertRegex(done.stderr, r"1 +16.000KB .* Host To Device\n.* 1 +16.000KB .* Device To Host")


@needs_cublas
class Checks(Case):
    def defects(self, use, status=1, **options):
        run(WARPSIGHT, "check", "--json", self.tmp / "json", program("blas_uses"), use, status=status, **options)
        return {(each["kind"], each["line"]): each for each in json.loads((self.tmp / "json").read_text())["defects"]}

    def test_a_result_counts_as_written(self):
        self.assertEqual(self.defects("fine", status=0), {})

    def test_each_misuse_of_memory_is_at_its_call(self):
        expected = {
            ("out-of-bounds", line_of("overrun")): "writes C (64 by 64, with a leading dimension of 64), which spans",
            ("out-of-bounds", line_of("host pointer")): "is host memory",
            ("use-after-free", line_of("freed")): "reads B",
            ("uninitialized", line_of("unwritten")): "x (8 elements, 2 apart), and nothing has written 32",
            ("uninitialized", line_of("unwritten result")): "after reading it",
            ("out-of-bounds", line_of("host list")): "the array of pointers for C",
            ("unchecked-error", line_of("ignored")): "CUBLAS_STATUS_INVALID_VALUE",
        }
        defects = self.defects("memory")
        self.assertEqual(defects.keys(), expected.keys())
        for place, words in expected.items():
            self.assertIn(words, defects[place]["text"])

    def test_races_go_by_the_elements_that_a_call_touches(self):
        self.assertEqual(list(self.defects("race")), [("stream-race", line_of("raced"))])
        self.assertEqual(list(self.defects("managed", env={"NO_WAIT": "1"})), [("host-race", line_of("early read"))])


class Libraries(BuildsC):
    def python(self, code, status=0):
        return profile(sys.executable, "-Sc", f"from ctypes import *\n{code}", status=status)

    @needs_cublas
    def test_an_unserved_call_fails_or_if_that_would_go_unseen_stops_the_program(self):
        done = profile(program("blas_uses"), "unserved", status=1)
        self.assertEqual(done.stdout, "CUBLAS_STATUS_NOT_SUPPORTED\n")
        self.assertRegex(flowed(done.stderr), "cublasScopy, of cuBLAS, so the call failed.*cublasSswap.*was stopped")
        self.assertIn(f"blas_uses.c:{line_of('stops')}", done.stderr)

    @needs_cublas
    def test_each_public_function_is_served_or_refused(self):
        headers = "".join(path.read_text() for path in toolkit().glob("include/cublas*.h"))
        public = set(re.findall(r"\b(cublas[A-Z]\w*) *\(", headers))
        real = set(re.findall(r"\w+", run("nm", "-Dj", REAL, REAL.with_name("libcublasLt.so.13")).stdout))
        self.assertGreater(len(public & real), 700)
        self.assertEqual(public & real - set(run("nm", "-Dj", OURS / "libwarpsight-soft.so").stdout.split()), set())

    @needs_cublas
    @needs_library_hook
    def test_nvidias_own_library_leads_here_through_dlsym(self):
        done = self.python(f"print(CDLL('{REAL}').cublasCreate_v2(byref(c_void_p())))")
        self.assertEqual(done.stdout, "0\n")
        self.assertNotRegex(done.stderr, "warning|error")

    @not_under_sanitizers("does not heed the library path in dlopen")
    @unittest.skipIf("libcublas.so.12" in run("/sbin/ldconfig", "-p").stdout, "needs a machine without cuBLAS 12")
    def test_a_version_that_the_machine_lacks_is_supplied(self):
        done = self.python("print(CDLL('libcublas.so.12').cublasCreate_v2(byref(c_void_p())),"
                           "CDLL('libcublasLt.so.12').cublasLtGetVersion() // 10000)")
        self.assertEqual(done.stdout, "0 12\n")

    @needs_library_hook
    def test_another_library_loads_and_tells_its_version_and_refuses_the_rest(self):
        text = "".join(f"int curand{name}(void) {{ return 7; }}" for name in ("Generate", "GetVersion", "EndsTheCode"))
        library = self.c_file("libcurand.so.10", text, "-O2", "-fno-ipa-icf", "-shared", "-Wl,-soname,libcurand.so.10")
        done = self.python(f"rand = CDLL('{library}'); print(rand.curandGetVersion(), rand.curandGenerate())", 1)
        self.assertEqual(done.stdout, "7 204\n")
        self.assertIn("does not support curandGenerate, of cuRAND", flowed(done.stderr))
        self.assertNotIn("curandGetVersion", done.stderr.partition("Profiling application")[0])

    def test_libraries_that_are_linked_statically(self):
        text = """#include <stdio.h>
                  int cublasCreate_v2(void **handle) { return 99; }
                  int cublasOwnHelper(void) { return 5; }
                  int cusparseOwnHelper(void) { return 6; }
                  int cufftDestroy(int plan) { return plan; }
                  int main(void) {
                      void *handle;
                      printf("%d %d %d ", cublasCreate_v2(&handle), cublasOwnHelper(), cusparseOwnHelper());
                      printf("%d", cufftDestroy(0));
                  }"""
        done = profile(self.c_file("app", text), status=1)
        self.assertEqual(done.stdout, "0 5 6 16")
        self.assertIn("does not support cufftDestroy, of cuFFT", flowed(done.stderr))


if __name__ == "__main__":
    main()
