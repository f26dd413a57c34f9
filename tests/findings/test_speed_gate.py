"""`diff --threshold total_ns` with no GPU: it is steady, and compares only what can be compared."""

import json
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from harness import ROOT, WARPSIGHT, Case, main, nvcc, run

OLD = ROOT / "tests" / "profile" / "version-1" / "soft.db"
GATE = ("--threshold", "total_ns=5")


class SpeedGate(Case):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        program = nvcc(ROOT / "tests" / "report" / "modelled.cu", "-lineinfo", "-arch=sm_90")
        one_core = ("taskset", "-c", min(os.sched_getaffinity(0)))
        for name, before, card, stride in [
            ("fast", (), "h100", 1),
            ("slow", (), "h100", 32),
            ("slow_again", one_core, "h100", 32),
            ("other_card", (), "h200", 32),
        ]:
            setattr(cls, name, Path(folder.name) / name)
            run(*before, WARPSIGHT, "--gpu", card, "-o", getattr(cls, name), program, stride)

    def diff(self, *arguments, status):
        return run(WARPSIGHT, "diff", *arguments, status=status)

    def changed(self, *statements):
        path = shutil.copy(self.slow, self.tmp / "changed")
        with closing(sqlite3.connect(path)) as database, database:
            for statement in statements:
                self.assertGreater(database.execute(statement).rowcount, 0)
        return path

    def test_it_fails_a_slower_kernel_and_nothing_else(self):
        shown = self.diff(self.fast, self.slow, *GATE, status=1).stdout
        self.assertRegex(shown, r"gather\(.*\n +total_ns .* past the threshold\n")
        self.diff(self.slow, self.fast, *GATE, status=0)
        for pair in ((self.slow, self.slow_again), (self.slow_again, self.slow)):
            self.assertEqual(self.diff(*pair, "--threshold", "total_ns=0", status=0).stderr, "")

    def test_an_estimate_has_no_floor_for_noise(self):
        later = self.changed("UPDATE kernels SET end = end + 2")
        self.diff(self.slow, later, "--threshold", "total_ns=0", status=1)
        self.diff(self.slow, later, *GATE, status=0)

    def test_the_hosts_times_never_fail(self):
        self.diff(self.slow, self.changed("UPDATE calls SET end = end + 1000000"), *GATE, status=0)

    def test_a_kernel_with_no_time_does_not_pass(self):
        unfinished = self.changed("UPDATE kernels SET start = -1, end = -1 WHERE rowid = 1")
        self.assertIn("AFTER has no total_ns for gather", self.diff(self.slow, unfinished, *GATE, status=2).stderr)

    def test_other_cards_and_other_constants_cannot_be_judged(self):
        done = self.diff(self.slow, self.other_card, *GATE, status=2)
        self.assertRegex(done.stderr, "model different cards, .*H100.* and .*H200")
        self.diff(self.slow, self.other_card, "--threshold", "gld_transactions=0", status=0)
        recalibrated = self.changed("UPDATE card_constants SET value = 2 * value + 1 WHERE rowid = 1")
        self.assertIn("different constants", self.diff(self.slow, recalibrated, *GATE, status=2).stderr)

    def test_a_profile_from_before_the_time_model_is_compared_in_what_both_have(self):
        for pair in ((OLD, self.slow), (self.slow, OLD)):
            done = self.diff(*pair, "--threshold", "0", "--fail-on", "all", "--json", "-", status=0)
            self.assertRegex(done.stderr, "is not comparable: total_ns, .*inst_executed")
            found = json.loads(done.stdout)
            self.assertIn("older than the time model", found["caveat"])
            (figures,) = (one["figures"] for one in found["kernels"] if one["name"].startswith("gather"))
            self.assertIs(figures["inst_executed"]["comparable"], False)
            self.assertEqual(figures["gld_transactions"]["before"], figures["gld_transactions"]["after"])
        self.diff(self.fast, OLD, "--threshold", "gld_transactions=5", status=1)
        for figure in ("total_ns", "inst_executed"):
            done = self.diff(OLD, self.slow, "--threshold", f"{figure}=5", status=2)
            self.assertIn(f"{figure} is not comparable: BEFORE is older", done.stderr)

    def test_a_finding_is_new_on_another_footing_only_if_the_program_changed(self):
        self.diff(self.fast, OLD, "--fail-on", "uncoalesced", status=1)
        name = "SELECT id FROM strings WHERE text = 'global_load_scattered_sectors'"
        unseen = self.changed(
            "UPDATE card_constants SET value = 2 * value + 1 WHERE rowid = 1",
            *(f"DELETE FROM {table} WHERE name = ({name})" for table in ("counters", "line_counts")),
        )
        done = self.diff(unseen, self.slow, "--fail-on", "all", status=0)
        self.assertRegex(done.stdout, r"\? +uncoalesced: .*only after, but not comparable")
        self.assertIn("found uncoalesced, but BEFORE may have had", done.stderr)
        self.diff(unseen, self.slow, "--fail-on", "uncoalesced", status=2)


if __name__ == "__main__":
    main()
