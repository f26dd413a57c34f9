"""The driver API behaves as a GPU's does. recorded/driver holds what an H200 printed."""

import difflib
import fcntl
import functools
import hashlib
import re
import shutil
import unittest

from harness import (
    BUILD,
    CACHE,
    WARPSIGHT,
    WITHOUT_SPECIAL_FUNCTIONS,
    Case,
    main,
    needs_gpu,
    not_under_tsan,
    run,
    toolkit,
)

from soft import PROGRAMS, SANITIZED, flowed, profile

SOURCES = PROGRAMS / "driver"
RECORDED = PROGRAMS.parent / "recorded" / "driver"
OLDER_PTX = ".version 8.0\n.target sm_75\n.address_size 64\n.visible .entry k() { ret; }\n"


# Groups in which the software device says what it cannot do, which makes the run fail.
NAMED_FAILURES = {
    "context_settings": ("does not support cuCtxRecordEvent", "does not support cuCtxWaitEvent"),
    "libraries": ("does not support cuLibraryGetUnifiedFunction",),
    "linking": ("cannot load the program's GPU code: PTX line 4",),
    "module_images": ("cannot load the program's GPU code: PTX line 4",),
}


# A sanitizer runs only those that make and free objects that the runtime does not have.
OWNING_GROUPS = ("context_stack", "libraries", "linking", "module_contents", "shared_pools", "virtual_memory")


def compile_into(folder):
    """One compilation of each .cu file gives its object, PTX, cubin and fat binary."""
    tools = toolkit() / "bin"
    for name, form in (("kernels", "-c"), ("callee", "-dc")):
        options = (WITHOUT_SPECIAL_FUNCTIONS, "-arch=sm_90", "-lineinfo", "--keep", form)
        run(tools / "nvcc", *options, SOURCES / f"{name}.cu", cwd=folder)
        shutil.copy(folder / f"{name}.sm_90.cubin", folder / f"{name}.cubin")
    run("ar", "rc", "callee.a", "callee.o", cwd=folder)
    (folder / "older.ptx").write_text(OLDER_PTX)
    run(tools / "ptxas", "-arch=sm_75", "older.ptx", "-o", "older.cubin", cwd=folder)
    places = [f"-L{toolkit()}/{lib}" for lib in ("lib64", "lib")] + [f"-L{BUILD}/lib/warpsight/stubs"]
    libraries = ("-lcuda", "-lcudart_static", "-lstdc++")
    sources = sorted(SOURCES.glob("*.c"))
    run("cc", "-w", f"-I{toolkit()}/include", *sources, "kernels.o", *places, *libraries, "-o", "driver", cwd=folder)


@functools.cache
def program():
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(SOURCES.iterdir())))
    folder = CACHE / digest.hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "driver").exists():
            compile_into(folder)
    return folder / "driver"


def on_h200(*arguments, **options):
    return profile("--gpu", "h200", *arguments, cwd=program().parent, **options)


def differences(group, text):
    """The card's lines that the text lacks, after "-", and its own in their place, after "+"."""
    recorded = (RECORDED / f"{group}.txt").read_text().splitlines()
    lines = difflib.unified_diff(recorded, text.splitlines(), n=0, lineterm="")
    return [line for line in list(lines)[2:] if not line.startswith("@@")]


def known_differences():
    sections = re.split(r"^== (\w+)\n", (RECORDED.parent / "driver_differences.txt").read_text(), flags=re.M)
    pairs = zip(sections[1::2], sections[2::2], strict=True)
    return {group: re.findall(r"^[-+].*", text, re.M) for group, text in pairs}


def setUpModule():
    if not any(toolkit().glob("lib*/libcudart.so.13")):
        raise unittest.SkipTest("the programs use CUDA 13's cuda.h")
    program()


@not_under_tsan("adds nothing to its run of the same device under the runtime")
class Answers(Case):
    maxDiff = None
    GROUPS = tuple(sorted(path.stem for path in RECORDED.iterdir()))

    def test_every_group_of_questions_has_a_record(self):
        listed = on_h200(program()).stdout.split()
        self.assertEqual(sorted(name for name in listed if not name.startswith("mistakes")), list(self.GROUPS))

    def test_each_call_gets_the_cards_answer_or_a_listed_one(self):
        known = known_differences()
        for group in OWNING_GROUPS if SANITIZED else self.GROUPS:
            with self.subTest(group):
                done = on_h200(program(), group, status=1 if group in NAMED_FAILURES else 0)
                self.assertEqual(differences(group, done.stdout), known.get(group, []))
                for message in NAMED_FAILURES.get(group, ()):
                    self.assertIn(message, flowed(done.stderr))

    @needs_gpu
    def test_the_record_is_what_a_gpu_prints(self):
        if "H200" not in run("nvidia-smi", "-L").stdout:
            self.skipTest("needs an H200")
        for group in sorted(set(self.GROUPS) - {"attributes"}):  # some of which tell where the card is plugged in
            with self.subTest(group):
                self.assertEqual(differences(group, run(program(), group, cwd=program().parent).stdout), [])


class Mistakes(Case):
    def defects(self, group):
        done = run(WARPSIGHT, "check", program(), group, cwd=program().parent, status=None)
        self.assertNotEqual(done.returncode, 0)
        return re.findall(r"^\d+\. ([a-z-]+)", done.stderr, re.M), flowed(done.stderr)

    @not_under_tsan("sees the race that this program has on purpose")
    def test_check_finds_what_it_would_with_the_runtime(self):
        kinds, text = self.defects("mistakes_of_correctness")
        self.assertEqual(kinds, ["stream-race", "unchecked-error", "leak"])
        self.assertIn("wait for it with cuStreamWaitEvent", text)
        self.assertIn("cuLaunchKernel failed on the main thread with CUDA_ERROR_INVALID_VALUE", text)
        self.assertNotRegex(text, r"\bcuda[A-Z]")

    def test_a_kernel_may_cross_mappings_but_not_leave_them(self):
        kinds, text = self.defects("mistakes_of_mapping")
        self.assertEqual(kinds, ["out-of-bounds", "leak"])
        self.assertIn("at offset 4,194,304 of the 4,194,304-byte range", text)
        self.assertIn("The 2,097,152-byte allocation made here by cuMemCreate", text)

    @not_under_tsan("sees the race that this program has on purpose")
    def test_failed_calls_are_findings(self):
        text = flowed(on_h200(program(), "mistakes_of_correctness").stderr)
        self.assertIn("call cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES", text)
        self.assertIn("cuModuleGetFunction failed with CUDA_ERROR_NOT_FOUND", text)

    def test_the_timelines_fixes_name_the_drivers_functions(self):
        text = flowed(on_h200(program(), "mistakes_of_speed").stderr)
        self.assertEqual(re.findall(r"Rule: ([a-z-]+)", text), ["pageable-copy", "alloc-in-loop"])
        self.assertIn("with cuMemAllocHost()", text)
        self.assertIn("use cuMemAllocAsync() and cuMemFreeAsync()", text)
        self.assertNotRegex(text, r"\bcuda[A-Z]")


if __name__ == "__main__":
    main()
