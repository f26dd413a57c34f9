"""`warpsight diff` and --fail-on, as docs/ci.md uses them, on the software device."""

import json
import tempfile
from pathlib import Path

from examples import bundle
from harness import WARPSIGHT, Case, main, run


class Gates(Case):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.program = bundle("-arch=sm_90")
        runs = {
            "good": ["transpose_shared", "fixed"],
            "again": ["transpose_shared", "fixed"],
            "bad": ["transpose_shared"],
            "one_copy": ["batched_copies", "fixed"],
            "many_copies": ["batched_copies"],
        }
        for name, arguments in runs.items():
            setattr(cls, name, Path(folder.name) / name)
            run(WARPSIGHT, "--backend", "soft", "-o", getattr(cls, name), cls.program, *arguments)

    def diff(self, *arguments, status):
        return run(WARPSIGHT, "diff", *arguments, status=status)

    def test_two_runs_of_one_program_pass_a_threshold_of_zero(self):
        done = self.diff(self.good, self.again, "--threshold", "0", "--fail-on", "all", status=0)
        self.assertIn("No kernel, copy or call changed.", done.stdout)

    def test_without_a_check_it_only_shows(self):
        shown = self.diff(self.good, self.bad, status=0).stdout
        self.assertRegex(shown, r"shared_load_transactions +1,048,576 +33,554,432 +\+3100%")
        self.assertRegex(shown, r"transpose<0>.*\(new\)")
        self.assertRegex(shown, r"transpose<1>.*\(gone\)")
        self.assertRegex(shown, r"new +bank-conflict: .*transpose_shared.cu:\d+")

    def test_a_threshold_fails_on_a_loss_and_not_on_a_gain(self):
        done = self.diff(self.good, self.bad, "--threshold", "3000", status=1)
        self.assertIn("1 figure is past the threshold", done.stderr)
        self.diff(self.good, self.bad, "--threshold", "3200%", status=0)
        self.diff(self.bad, self.good, "--threshold", "shared_load_transactions=0", status=0)

    def test_a_figures_own_threshold_overrides_the_general_one(self):
        self.diff(self.good, self.bad, "--threshold", "gld_transactions=0", status=0)
        looser = ["--threshold", "shared_load_transactions=4000", "--threshold", "total_ns=400", "--threshold", "50"]
        self.diff(self.good, self.bad, *looser, status=0)

    def test_only_new_findings_of_the_named_rules_fail(self):
        self.diff(self.good, self.bad, "--fail-on", "bank-conflict", status=1)
        self.diff(self.good, self.bad, "--fail-on", "all,-bank-conflict", status=0)
        self.diff(self.bad, self.bad, "--fail-on", "all", status=0)

    def test_json_has_copies_calls_and_findings(self):
        arguments = [self.one_copy, self.many_copies, "--threshold", "calls=10", "--json", "-"]
        found = json.loads(self.diff(*arguments, status=1).stdout)
        upload = next(one["figures"] for one in found["copies"] if one["name"] == "HtoD")
        call = next(one["figures"] for one in found["api"] if one["name"] == "cudaMemcpy")
        self.assertTrue(found["failed"])
        self.assertEqual(upload["calls"], {"before": 1, "after": 2048, "past_threshold": True})
        self.assertEqual(upload["bytes"], {"before": 2 << 20, "after": 2 << 20, "past_threshold": False})
        self.assertGreater(upload["total_ns"]["after"], upload["total_ns"]["before"])
        self.assertEqual(call["calls"]["after"], 2048)
        self.assertEqual([(one["rule"], one["status"]) for one in found["findings"]], [("small-copies", "new")])

    def test_trouble_is_told_apart_from_a_difference(self):
        for arguments, message in [
            ([self.good], "two profiles"),
            ([self.good, self.tmp / "absent"], "absent"),
            ([self.good, self.bad, "--threshold", "lots"], "a percentage"),
            ([self.good, self.bad, "--threshold", "gld_transaction=1"], "'gld_transactions'?"),
            ([self.good, self.bad, "--fail-on", "uncoalessed"], "'uncoalesced'?"),
        ]:
            with self.subTest(message):
                self.assertIn(message, self.diff(*arguments, status=2).stderr)

    def test_fail_on_gates_a_run_and_a_saved_profile(self):
        live = [WARPSIGHT, "--backend", "soft", "--fail-on", "uncoalesced", self.program, "transpose"]
        self.assertIn("found uncoalesced", run(*live, status=1).stderr)
        run(*live, "fixed")
        run(WARPSIGHT, "--fail-on", "all", "-i", self.bad, status=1)
        run(WARPSIGHT, "--fail-on", "all", "-i", self.good)

    def test_a_rule_that_could_not_run_is_named(self):
        done = run(WARPSIGHT, "--fail-on", "jit", "-i", self.good, status=1)
        self.assertIn("jit could not be checked", done.stderr)


if __name__ == "__main__":
    main()
