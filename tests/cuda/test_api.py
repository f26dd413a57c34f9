"""The runtime API behaves as a GPU's does. recorded/ holds what an H200 printed."""

import ctypes
import ctypes
import re
import unittest

from harness import BUILD, ROOT, Case, main, needs_gpu, nvcc, run, toolkit
from soft import PROGRAMS, SANITIZED, built, profile

RECORDED = PROGRAMS.parent / "recorded"
FAULTS = ("address", "misaligned", "assert", "trap", "shared")
FEATURES_OUTPUT = "compute capability {}\n{}from the host\nfrom the kernel\n"
LIBRARY = BUILD / "lib/warpsight/libwarpsight-soft.so"


def real_runtime():
    return next(toolkit().glob("lib*/libcudart.so.1[0-9]"))


def recorded_errors():
    return (RECORDED / ("errors12.txt" if real_runtime().suffix == ".12" else "errors.txt")).read_text()


def exports(library):
    return set(re.findall(r" T ((?:__)?cuda\w+)", run("nm", "-D", library).stdout))


class Errors(Case):
    maxDiff = None

    def test_each_misuse_gets_the_gpus_answer(self):
        self.assertEqual(profile(built("errors")).stdout, recorded_errors())

    def test_each_fault_is_sticky_as_on_the_gpu(self):
        for kind in FAULTS:
            with self.subTest(kind):
                self.assertEqual(profile(built("errors"), kind).stdout, (RECORDED / f"errors_{kind}.txt").read_text())

    def test_code_for_a_newer_card_does_not_run(self):
        done = profile(built("errors"), "trap", env={"WARPSIGHT_SOFT_MODEL": "t4"}, status=1)
        self.assertIn("which the Tesla T4 cannot run. Rebuild it with -arch=sm_75", done.stderr)
        self.assertIn("empty<<<1, 1>>>(): cudaErrorNoKernelImageForDevice", done.stdout)

    def test_what_is_unsupported_fails_by_name(self):
        done = profile(built("bugs"), "unsupported", status=1)
        self.assertEqual(done.stdout, "cudaErrorNotSupported\n")
        self.assertIn("error: The software device does not support cudaGraphicsUnregisterResource", done.stderr)

    @needs_gpu
    def test_the_record_is_what_a_gpu_prints(self):
        if "compute capability 9.0" not in run(Features.program()).stdout:
            self.skipTest("needs an H100 or H200")
        self.assertEqual(run(built("errors")).stdout, recorded_errors())


class Ordering(Case):
    def test_streams_wait_for_each_other_as_on_the_gpu(self):
        self.assertEqual(profile(built("ordering")).stdout, (RECORDED / "ordering.txt").read_text())

    @needs_gpu
    def test_the_record_is_what_a_gpu_prints(self):
        program = nvcc(PROGRAMS / "ordering.cu", "-arch=sm_75")
        self.assertEqual(run(program).stdout, (RECORDED / "ordering.txt").read_text())


class Features(Case):
    @staticmethod
    def program():
        return nvcc(PROGRAMS / "features.cu", "-arch=sm_75")

    def test_the_default_is_one_h100(self):
        self.assertEqual(profile(self.program()).stdout, FEATURES_OUTPUT.format("9.0", ""))

    @unittest.skipIf(SANITIZED, "a sanitizer's own locks do not survive a fork beside another thread")
    def test_a_child_forked_after_nvtx_can_use_cuda(self):
        self.assertEqual(profile(self.program(), "mark").stdout, FEATURES_OUTPUT.format("9.0", ""))

    @unittest.skipIf(SANITIZED, "a sanitizer needs terabytes of addresses")
    def test_under_a_limit_on_the_address_space(self):
        done = profile("sh", "-c", f"ulimit -v {32 << 20} && exec {self.program()}")
        self.assertEqual(done.stdout, FEATURES_OUTPUT.format("9.0", ""))

    def test_other_models_and_several_devices(self):
        for model, capability in (("t4", "7.5"), ("A100", "8.0"), ("rtx4090", "8.9"), ("rtx5090", "12.0")):
            with self.subTest(model):
                done = profile(self.program(), env={"WARPSIGHT_SOFT_MODEL": model, "WARPSIGHT_SOFT_DEVICES": "2"})
                self.assertEqual(done.stdout, FEATURES_OUTPUT.format(capability, "peers\n"))

    def test_per_thread_default_streams_with_the_shared_runtime(self):
        program = built("features", "--default-stream=per-thread", "-cudart=shared")
        self.assertEqual(profile(program).stdout, FEATURES_OUTPUT.format("9.0", ""))


class Library(Case):
    def test_it_has_all_of_the_real_runtimes_functions_and_little_else(self):
        self.assertGreater(len(real := exports(real_runtime())), 400)
        self.assertEqual(real - exports(LIBRARY), set())
        others = set(re.findall(r" [TDBVW] (?!(?:__)?cuda|cu[A-Z]|cublas|warpsight_)(\w+)", run("nm", "-D", LIBRARY).stdout))
        hooks = set(re.findall(r" [TD] (\w+)", run("nm", "-D", LIBRARY.with_name("libwarpsight-hooks.so")).stdout))
        waits = {name for name in others if re.search("sleep|poll|select|timed|clock|settime|^syscall$", name)}
        for_check = {name for name in others if re.search("alloc|memalign|^free$|read|write|recv|send|getrandom|^sig", name)}
        self.assertTrue(all(hasattr(ctypes.CDLL(None), name) for name in waits | for_check), waits | for_check)
        self.assertLessEqual(others, {"InitializeInjectionNvtx2", "__gmon_start__"} | hooks | waits | for_check)

    def test_errors_have_the_real_runtimes_names_and_texts(self):
        real = ctypes.CDLL(real_runtime())
        real.cudaGetErrorName.restype = real.cudaGetErrorString.restype = ctypes.c_char_p
        ours = [line.split(" ", 2) for line in profile(built("errors"), "names").stdout.splitlines()]
        self.assertGreater(len(ours), 60)
        for code, name, text in ours:
            self.assertEqual(name, real.cudaGetErrorName(int(code)).decode())
            if real_runtime().suffix != ".12":  # CUDA 13 reworded a few, and ours are its
                self.assertEqual(text, real.cudaGetErrorString(int(code)).decode())


if __name__ == "__main__":
    main()
