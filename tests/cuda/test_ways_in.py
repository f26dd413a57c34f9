"""Each way of linking a program reaches the software device, or is refused with the remedy."""

import shutil
import sys
import unittest

from harness import NVPROF, WARPSIGHT, main, nvcc, report, run, toolkit
from soft import PROGRAMS, SANITIZED, SOFT, BuildsC, flowed, profile

ANSWER = "1015\n"
needs_library_hook = unittest.skipIf(SANITIZED, "a sanitizer's build does not watch libraries load")


class Linked(BuildsC):
    def link(self, *flags):
        """The program of two files, for nvcc's default target."""
        objects = [
            shutil.copy(nvcc(PROGRAMS / f"{name}.cu", "-c", "-Xcompiler=-fPIC"), self.tmp / f"{name}.o")
            for name in ("caller", "callee")
        ]
        run(toolkit() / "bin/nvcc", f"-L{toolkit()}/lib", *objects, *flags, "-o", self.tmp / "app")
        return self.tmp / "app"

    def stripped(self, *flags):
        run("strip", program := self.link(*flags))
        return program

    def call_library(self, library):
        return profile(sys.executable, "-c", f"import ctypes; ctypes.CDLL('{library}').main()", status=None)

    def c_library(self, soname, function):
        return self.c_file(soname, f"int {function}(void) {{ return 0; }}", "-shared", f"-Wl,-soname,{soname}")

    def c_caller(self, function, library):
        return self.c_file("app", f"int {function}(void); int main(void) {{ return {function}(); }}", library)


class WaysIn(Linked):
    def test_the_static_runtime_of_a_plain_nvcc(self):
        program = self.link()
        self.assertEqual(profile(program).stdout, ANSWER)
        self.assertEqual(sum(kernel["calls"] for kernel in report(*SOFT, program)["kernels"]), 2)

    def test_a_program_at_a_fixed_address(self):
        self.assertEqual(profile(self.link("-Xcompiler=-no-pie")).stdout, ANSWER)

    def test_the_shared_runtime_even_stripped(self):
        self.assertEqual(profile(self.stripped("-cudart", "shared")).stdout, ANSWER)

    def test_a_program_with_no_kernels_needs_no_ptx(self):
        self.assertEqual(profile(nvcc(PROGRAMS / "query.c")).stdout, "1 device\n")

    def test_a_program_linked_with_a_driver_that_the_machine_lacks(self):
        driver = self.c_library("libcuda.so.1", "cuTensorMapReplaceAddress")
        text = """int cuTensorMapReplaceAddress(void *, void *);
                  int main(void) { return 40 + cuTensorMapReplaceAddress(0, 0); }"""
        program = self.c_file("app", text, driver)
        driver.unlink()
        self.assertIn("has not been initialised", flowed(profile("--gpu=h100", program, status=43).stderr))

    def test_a_program_that_a_script_starts(self):
        self.assertEqual(profile("sh", "-c", f"cd / && {self.link()}; true").stdout, ANSWER)

    @needs_library_hook
    def test_a_library_with_a_static_runtime_that_python_opens(self):
        self.assertEqual(self.call_library(self.link("-shared")).stdout, ANSWER)

    def test_relocatable_code_built_for_debugging(self):
        flags = f"-rdc=true -G -DLINKED '{PROGRAMS}/callee.cu'"
        self.assertEqual(profile("--nvcc-flags", flags, PROGRAMS / "caller.cu").stdout, ANSWER)

    def test_nvprof_counts_an_unmodified_binary(self):
        done = run(NVPROF, *SOFT, "--metrics", "gst_efficiency", self.link())
        self.assertEqual(done.stdout, ANSWER)
        self.assertRegex(done.stderr, r"gst_efficiency +Global Memory Store Efficiency +12\.50%")

    def test_a_needless_link_with_the_driver(self):
        driver = self.c_library("libcuda.so.1", "cuInit")
        program = self.link(f"-Xlinker=--no-as-needed,{driver}")
        driver.unlink()
        self.assertEqual(profile(program).stdout, ANSWER)

    def test_a_function_of_the_users_that_is_named_like_the_drivers(self):
        done = profile(self.c_caller("cuSort", self.c_library("libsort.so", "cuSort")))
        self.assertNotIn("error", done.stderr)

    def test_nothing_is_left_in_the_temporary_folder(self):
        (scratch := self.tmp / "scratch").mkdir()
        done = profile("sh", "-c", f"{self.link()} && stat -c %a {scratch}/*", env={"TMPDIR": str(scratch)})
        self.assertEqual(done.stdout, ANSWER + "700\n")
        self.assertEqual(list(scratch.iterdir()), [])


class Refusals(Linked):
    def assert_refused(self, program, *phrases):
        for command in ((WARPSIGHT, *SOFT), (WARPSIGHT, "check"), (NVPROF, *SOFT)):
            done = run(*command, program, status=None)
            self.assertNotEqual(done.returncode, 0)
            self.assertEqual(done.stdout, "")
            for phrase in phrases:
                self.assertIn(phrase, done.stderr)

    def test_no_ptx(self):
        program = nvcc(PROGRAMS / "callee.cu", "-gencode=arch=compute_90,code=sm_90", "-Xlinker=--defsym=main=0")
        self.assert_refused(program, "has no PTX", "-arch=sm_90")

    def test_a_stripped_static_runtime(self):
        self.assert_refused(self.stripped(), "is stripped", "-cudart shared")

    def test_a_stripped_program_behind_a_script(self):
        self.assertIn("is stripped", profile("sh", "-c", self.stripped(), status=None).stderr)

    @needs_library_hook
    def test_a_stripped_library(self):
        self.assertIn("is stripped", self.call_library(self.stripped("-shared")).stderr)

    def test_an_older_runtime(self):
        program = self.c_caller("cudaFree", self.c_library("libcudart.so.11.0", "cudaFree"))
        self.assert_refused(program, "Rebuild it with CUDA 12 or 13")

    def test_wrong_settings(self):
        for name, value, remedy in (("MODEL", "k80", "t4, a100"), ("DEVICES", "17", "from 1 to 16")):
            done = profile("true", env={f"WARPSIGHT_SOFT_{name}": value}, status=1)
            self.assertIn(remedy, done.stderr)


if __name__ == "__main__":
    main()
