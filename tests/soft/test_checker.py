"""`warpsight check` finds what the comments of defects.cu and races.cu say, and nothing else."""

import json
import re
from pathlib import Path

import harness

DEFECTS = Path(__file__).with_name("defects.cu")
RACES = Path(__file__).with_name("races.cu")
FLAGS = ("-lineinfo", "-arch=compute_90")
TOOLS = {
    **dict.fromkeys(["out-of-bounds", "misaligned", "use-after-free"], "memcheck"),
    "uninitialized": "initcheck",
    **dict.fromkeys(["race", "volatile-warp"], "racecheck"),
    "divergent-barrier": "synccheck",
}
# Kernels that compute-sanitizer reports, and that pass here by design.
EXCUSED = {"fenced_flag", "copy_padding"}


def expected(source):
    """(kernel, kind, line, part of the text, part of the fix) for each marked line."""
    kernel = None
    for number, line in enumerate(source.read_text().splitlines(), 1):
        kernel = next(iter(re.findall(r"__global__ void (?:\S+ )?(\w+)\(", line)), kernel)
        if mark := re.search(r"[;}] // ([a-z-]+): (.*)", line):
            yield kernel, mark[1], number, *mark[2].partition(" | ")[::2]


def kernel_of(defect):
    return defect["kernel"].partition("(")[0]


class Checker(harness.Case):
    def check(self, source, flags, *kernels, status=1, env=None, options=()):
        """Defects and notes, in the order of their lines."""
        path = self.tmp / "defects.json"
        program = harness.nvcc(source, *flags)
        harness.run(harness.WARPSIGHT, "check", *options, "--json", path, program, *kernels, status=status, env=env)
        result = json.loads(path.read_text())
        self.assertFalse(result["partial"])
        return sorted(result["defects"] + result["notes"], key=lambda defect: defect["line"])

    def assert_as_marked(self, source, defects):
        self.assertEqual([(d["kind"], d["line"]) for d in defects], [mark[1:3] for mark in expected(source)])

    def test_each_defect_is_named_with_its_line_thread_memory_and_fix(self):
        for source in DEFECTS, RACES:
            defects = self.check(source, FLAGS)
            self.assert_as_marked(source, defects)
            for defect, (kernel, _, _, text, fix) in zip(defects, expected(source)):
                self.assertEqual(kernel_of(defect), kernel)
                self.assertIn(text, defect["text"])
                self.assertIn(fix, defect["fix"] or "")

    @harness.not_under_tsan("sees the same threads in the usual build")
    def test_a_debug_build_has_the_same_defects(self):
        for source in DEFECTS, RACES:
            self.assert_as_marked(source, self.check(source, ["-G", "-arch=compute_90"]))

    def test_what_compute_sanitizer_finds_is_found(self):
        ours = {}
        for defect in self.check(DEFECTS, FLAGS):
            ours.setdefault(kernel_of(defect), set()).add(TOOLS[defect["kind"]])
        recording = DEFECTS.with_suffix(".sm90.txt").read_text().splitlines()
        theirs = {kernel: set(tools) for kernel, *tools in map(str.split, recording)}
        self.assertEqual({k for k, tools in theirs.items() if tools - ours.get(k, set())}, EXCUSED)

    def test_the_cores_findings_are_joined(self):
        (defect,) = self.check(DEFECTS, FLAGS, "too_little_dynamic", env={"MANY_BLOCKS": "1"})
        self.assertEqual(defect["count"], 20000 * 48)
        self.assertIn("thread (16,0,0) of block (0,0,0)", defect["text"])

    def test_cores_share_what_they_know_of_global_memory(self):
        kernels = ("lost_update", "all_set_one_word", "first_and_last_block")
        defects = self.check(RACES, FLAGS, *kernels, env={"MANY_BLOCKS": "1"})
        self.assertEqual([kernel_of(defect) for defect in defects], ["lost_update", "first_and_last_block"])

    def test_correct_kernels_exit_with_zero(self):
        for source in DEFECTS, RACES:
            correct = source.read_text().partition("Correct kernels")[2]
            kernels = re.findall(r"__global__ void (?:\S+ )?(\w+)\(", correct)
            self.assertEqual({d["kind"] for d in self.check(source, FLAGS, *kernels, status=0)} - {"volatile-warp"}, set())

    def test_the_verdicts_do_not_depend_on_the_schedule(self):
        for seed in harness.one_under_sanitizers("1", "2", "3"):
            found = {(kernel_of(d), d["kind"]) for d in self.check(RACES, FLAGS, options=("--schedule", seed))}
            self.assertEqual(found, {mark[:2] for mark in expected(RACES)})


if __name__ == "__main__":
    harness.main()
