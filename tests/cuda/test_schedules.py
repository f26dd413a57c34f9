"""--schedule: mistakes give wrong answers, correct programs right ones, and a seed one run."""

import json
import os
from collections import Counter

from harness import NVPROF, WARPSIGHT, Case, main, not_under_tsan, report, run

from soft import SANITIZED, SOFT, built, marked

SEEDS = range(1, 3 if SANITIZED else 9)
LEAST_WRONG = 1 if SANITIZED else 5
NO_NEW_THREADS = not_under_tsan("sees the same threads in the other tests")


def output(seed, *words, before=()):
    return run(*before, WARPSIGHT, "--quiet", "--schedule", seed, built("schedules"), *words).stdout


def verdicts(text):
    return dict(line.split() for line in text.splitlines())


class Answers(Case):
    @NO_NEW_THREADS
    def test_each_mistake_is_wrong_under_most_seeds(self):
        runs = [verdicts(output(seed, "mistakes")) for seed in SEEDS]
        wrong = Counter(name for each in runs for name, verdict in each.items() if verdict == "wrong")
        self.assertEqual(len(runs[0]), 9)
        self.assertEqual([name for name in runs[0] if wrong[name] < LEAST_WRONG], [])

    def test_each_repair_is_right_under_all(self):
        for seed in SEEDS:
            self.assertEqual(list(verdicts(output(seed, "repairs")).values()), ["right"] * 9, seed)

    def test_programs_that_wait_for_each_other_end(self):
        for seed in SEEDS[: 1 if SANITIZED else 2]:
            self.assertEqual(list(verdicts(output(seed, "waits")).values()), ["right"] * 5, seed)

    @NO_NEW_THREADS
    def test_fresh_memory_holds_garbage_but_for_variables_and_most_of_a_huge_allocation(self):
        found = verdicts(output(1, "fresh"))
        self.assertEqual({name for name in found if found[name] == "right"}, {"variable", "huge"})
        self.assertEqual(set(verdicts(run(WARPSIGHT, *SOFT, built("schedules"), "fresh").stdout).values()), {"right"})

    @NO_NEW_THREADS
    def test_garbage_counts_as_never_written(self):
        done = run(WARPSIGHT, "check", "--schedule", 1, "--json", "-", built("schedules"), "fresh", status=1)
        result = json.loads(done.stdout)
        lines = {defect["line"] for defect in result["defects"] if defect["kind"] == "uninitialized"}
        self.assertLessEqual(set(marked("schedules", "uninitialized")), lines)
        self.assertIn("pinned wrong\nmanaged wrong\n", done.stderr)
        self.assertEqual(result["schedule"], 1)
        self.assertIn("; schedule 1.", done.stderr.splitlines()[-1])


class Order(Case):
    def test_a_seed_has_one_run_on_any_cores_and_another_seed_another(self):
        runs = [output(seed, "order") for seed in SEEDS]
        self.assertEqual(len(set(runs)), len(SEEDS))
        if not SANITIZED:
            self.assertEqual({text.split()[0] for text in runs}, {"1", "2"})  # either side of a branch is last
        one_core = ("taskset", "-c", min(os.sched_getaffinity(0)))
        self.assertEqual([output(seed, "order", before=one_core) for seed in SEEDS[:3]], runs[:3])

    @NO_NEW_THREADS
    def test_the_counts_are_those_of_any_order(self):
        def counts(*options):
            kernels = report(*SOFT, *options, built("schedules"), "repairs")["kernels"]
            return {(kernel["name"], line["line"]): line["counts"] | dict.fromkeys(line["estimated"])
                    for kernel in kernels for line in kernel["lines"]}  # fmt: skip

        self.assertEqual(counts("--schedule", 1), counts())

    def test_a_time_limit_finds_kernels_that_have_paused(self):
        done = run(
            WARPSIGHT, "check", "--schedule", 1, "-t", 1 if SANITIZED else 0.5, built("schedules"), "stuck", status=1
        )
        self.assertRegex(done.stderr, r"interrupted in answer\(\)  schedules.cu:\d+  \(2 times\)")

    @NO_NEW_THREADS
    def test_a_report_names_its_seed_from_a_saved_profile_too(self):
        path = self.tmp / "db"
        live = run(WARPSIGHT, "--schedule", 0, "-s", "-o", path, built("schedules"), "none").stderr
        for text in (live, run(WARPSIGHT, "-i", path).stdout):
            self.assertRegex(text.splitlines()[0], "; schedule 0$")
        self.assertEqual(report("-i", path)["schedule"], 0)

    @NO_NEW_THREADS
    def test_mistakes_on_the_command_line(self):
        for words, message in (
            (("--schedule", 1, "--backend", "gpu", "true"), "cannot go with --backend gpu"),
            (("--schedule", 1, "-i", "a.db"), "is for a program that is run"),
            (("--schedule", "-1", "true"), "a whole number from 0 to 4294967295"),
            (("check", "--schedule", "soon", "true"), "a whole number"),
        ):
            self.assertIn(message, run(WARPSIGHT, *words, status=2).stderr)
        self.assertIn("invalid option : --schedule", run(NVPROF, "--schedule", 1, "true", status=None).stderr)


if __name__ == "__main__":
    main()
