"""`warpsight check`, and what a plain run says of a wild or stuck kernel."""

import json
import os
import signal
import subprocess

from harness import WARPSIGHT, Case, main, nvcc, run
from soft import PROGRAMS, SOFT, built, flowed, marked, profile


def place(comment):
    return f"bugs.cu:{marked('bugs', comment)[0]}"


class Check(Case):
    def check(self, *arguments, status=1, program=None):
        self.done = run(WARPSIGHT, "check", "--json", self.tmp / "json", program or built("bugs"), *arguments, status=status)
        self.result = json.loads((self.tmp / "json").read_text())
        return {(defect["kind"], defect["line"]): defect for defect in self.result["defects"]}

    def only(self, defects, kind):
        (defect,) = (defect for (found, _), defect in defects.items() if found == kind)
        self.assertIn(defect["line"], marked("bugs", kind))
        self.assertEqual(defect["file"], str(PROGRAMS / "bugs.cu"))
        self.assertIn(flowed(defect["text"])[1:], flowed(self.done.stderr))
        return defect

    def test_one_run_shows_the_bugs_of_all_kernels(self):
        defects = self.check("kernels")
        self.assertEqual((len(defects), self.result["launches"], self.result["partial"]), (6, 6, False))
        first = f"the 400-byte allocation made by cudaMalloc at {place('first allocation')}"
        second = f"the 256-byte allocation made by cudaMalloc at {place('second allocation')}"
        for kind, kernel, count, phrases in (
            ("out-of-bounds", "fill(int*, int)", 28, ("thread (100,0,0)", "offset 400", first)),
            ("misaligned", "fill_bytes(char*)", 1, ("thread (0,0,0)", "offset 2", first)),
            ("uninitialized", "add(int*, int const*)", 32, ("thread (32,0,0)", "offset 128", second)),
            ("use-after-free", "fill_freed(int*)", 1, (second, f"freed at {place('its release')}")),
            ("race", "reverse(int*)", 64, ("tile", "__syncthreads")),
            ("divergent-barrier", "split(int*)", 32, ("thread (0,0,0)", "thread (32,0,0)")),
        ):
            with self.subTest(kind):
                defect = self.only(defects, kind)
                self.assertEqual((defect["kernel"], defect["count"]), (kernel, count))
                for phrase in phrases:
                    self.assertIn(phrase, defect["text"])

    def test_leaks_and_errors_that_nothing_looked_at(self):
        defects = self.check("host")
        leak = self.only(defects, "leak")
        self.assertEqual(leak["count"], 3)
        self.assertIn("1,000-byte allocation", leak["text"])
        self.assertEqual(len(defects), 4)
        for line, phrase in zip(marked("bugs", "unchecked-error"), ("the block has 2,048 threads", "400 bytes past the end", "device 0 has 79.2 GiB free")):
            self.assertIn(phrase, defects["unchecked-error", line]["text"])
            self.assertIn("the main thread", defects["unchecked-error", line]["text"])

    def test_an_index_that_has_wrapped_is_named(self):
        self.check("wrapped")
        self.assertFalse(self.result["partial"])
        texts = [defect["text"] for defect in self.result["defects"]]
        for phrase in (
            "2^32 bytes short of offset 2,399,999,999 of the 32,212,254,720-byte allocation",
            "2^32 elements of 8 bytes short of offset 19,199,999,992 of",
            "2^32 elements of 12 bytes short of offset 28,800,000,004 of",
            "2^32 elements of 4 bytes beyond offset -4 of the 400-byte allocation",
            "the kernel was given a host pointer",
        ):
            self.assertEqual(sum(phrase in text for text in texts), 1, (phrase, texts))

    def test_a_graphs_memory_lives_from_its_launch_until_it_is_freed(self):
        expected = {
            ("use-after-free", *marked("bugs", "use-after-free")[:1]),
            ("use-after-free", *marked("bugs", "fills what the graph freed")),
            ("uninitialized", *marked("bugs", "uninitialized")),
            ("leak", *marked("bugs", "kept by the graph")),
        }
        self.assertEqual(set(self.check("graph")), expected)

    def test_a_reset_does_not_hide_a_leak(self):
        self.assertEqual(list(self.check("reset")), [("leak", *marked("bugs", "first allocation"))])

    def test_host_code_that_follows_a_device_pointer(self):
        defect = self.only(self.check("pointer"), "host-access")
        self.assertIn(f"read byte 20 of the 400-byte allocation made by cudaMalloc at {place('first allocation')}", defect["text"])

    def test_host_code_that_uses_freed_managed_memory(self):
        defect = self.only(self.check("stale"), "use-after-free")
        self.assertRegex(defect["text"], "wrote byte 8 of the 64-byte allocation made by cudaMallocManaged .* freed")

    def test_correct_programs_are_clean(self):
        self.assertEqual(self.check("careful", status=0), {})
        self.assertEqual(self.check(status=0, program=nvcc(PROGRAMS / "features.cu", "-arch=sm_75")), {})
        self.assertIn("No defects found", self.done.stderr)

    def test_a_clean_program_keeps_its_exit_status(self):
        self.assertEqual(self.check("fail", status=7), {})
        self.assertEqual(self.result["exit_status"], 7)

    def test_what_could_not_be_checked_does_not_pass(self):
        self.assertEqual(self.check("unsupported"), {})
        self.assertTrue(self.result["partial"])
        self.assertIn("does not support cudaGraphicsUnregisterResource", self.done.stderr)
        self.check(program="true")
        self.assertIn("no use of CUDA was recorded", self.done.stderr)

    def test_a_time_limit_says_where_the_kernel_was(self):
        done = run(WARPSIGHT, "check", "--timeout", "1", built("bugs"), "stuck", status=1)
        self.assertIn(f"interrupted in spin()  {place('interrupted')}", done.stderr)

    def test_mistakes_on_the_command_line(self):
        for words, message in (
            ((), "name a program"),
            (("--timeout", "soon", "true"), "a number of seconds"),
            (("--backend", "gpu", "true"), "software device only"),
            (("--nvcc-flags", "-G", "true"), "is for a .cu file"),
            (("--colour", "true"), "unknown option '--colour'"),
        ):
            self.assertIn(message, run(WARPSIGHT, "check", *words, status=2).stderr)


class PlainRun(Case):
    def test_a_wild_kernel_gets_an_error_and_leaves_the_host_alone(self):
        done = profile(built("bugs"), "wild")
        self.assertEqual(done.stdout, "cudaErrorIllegalAddress 0\n")
        self.assertIn(f"out-of-bounds in fill()  {place('out-of-bounds')}", done.stderr)

    def test_a_device_pointer_on_the_host_is_explained(self):
        done = profile(built("bugs"), "pointer", status=128 + signal.SIGSEGV)
        self.assertIn(f"host-access  {place('host-access')}", done.stderr)

    def test_ctrl_c_says_where_each_stuck_kernel_was(self):
        for send, case, status in ((os.kill, "stuck", 130), (os.killpg, "stuck", 130), (os.kill, "handled", 3)):
            with self.subTest(f"{send.__name__} {case}"), subprocess.Popen(
                [WARPSIGHT, *SOFT, built("bugs"), case],
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                start_new_session=True,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            ) as launcher:
                self.assertEqual(launcher.stdout.readline(), "running\n")
                send(launcher.pid, signal.SIGINT)
                errors = launcher.communicate(timeout=60)[1]
                self.assertEqual(launcher.returncode, status)
                for kernel, line in zip(("spin", "spin_too"), marked("bugs", "interrupted")):
                    self.assertIn(f"interrupted in {kernel}()  bugs.cu:{line}", errors)


if __name__ == "__main__":
    main()
