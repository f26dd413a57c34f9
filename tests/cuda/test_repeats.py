"""A launch that repeats is skipped, and nothing but the time shows it."""

import json
import re
import sqlite3
import unittest
from contextlib import closing

from harness import WARPSIGHT, Case, main, not_under_sanitizers, not_under_tsan, run

from soft import SANITIZED, SOFT, built, flowed


def text(column):
    return f"(select text from strings where id = {column})"


# Of a counter that was written again, the last stands. One that names a sample is left out, since those are
# numbered as they end.
LAST_COUNTERS = "select max(rowid), sample, name, value from counters group by sample, name"
COUNTERS = f"({LAST_COUNTERS}) join samples on sample = samples.id where {text('name')} != 'estimates_of_sample'"
LAST_ACCESSES = "select max(rowid) from accesses group by kernel, line, space, store"
# All of a profile that depends on neither the host's timing nor addresses.
QUERIES = {
    "kernels": f"select correlation, stream, graph, {text('name')}, grid_x, block_x, end - start from kernels",
    "copies": "select correlation, kind, bytes, end - start from copies",
    "calls": f"select correlation, {text('name')}, result from calls",
    "counters": f"select correlation, stream, {text('kernel')}, {text('name')}, value from {COUNTERS}",
    "lines": f"select {text('kernel')}, line, {text('name')}, sum(value) from line_counts group by 1, 2, 3",
    "accesses": f"select {text('kernel')}, line, space, store, mask from accesses where rowid in ({LAST_ACCESSES})",
    "migrations": "select kind, sum(amount) from managed group by kind",
    "defects": f"select {text('kind')}, {text('kernel')}, line, sum(count) from defects group by 1, 2, 3",
}


class Repeats(Case):
    def observe(self, choice, command, followed="tested_"):
        """What a user can see of a run, and a letter for each launch followed: Run or Skipped."""
        database, report = self.tmp / "db", self.tmp / "json"
        database.unlink(missing_ok=True)
        report.unlink(missing_ok=True)
        checks = command[0] == "check"
        mode, rest = (("check",), command[1:]) if checks else ((*SOFT, "-o", database), command)
        env = {"WARPSIGHT_SOFT_REPEATS": choice, "WARPSIGHT_SOFT_DEVICES": "2", "WARPSIGHT_DEBUG": "launch"}
        self.done = run(WARPSIGHT, *mode, "--json", report, *rest, env=env, status=None)
        result = json.loads(report.read_text())
        seen = {"output": self.done.stdout.splitlines(), "status": [self.done.returncode]}
        if checks:
            defects = ((one["kind"], one["kernel"], one["line"], one["count"]) for one in result["defects"])
            seen["defects"] = sorted(defects, key=repr)
            seen["launches"] = [result["launches"]]
        else:
            seen["findings"] = sorted(finding["rule"] for finding in result["findings"])
            with closing(sqlite3.connect(database)) as profile:
                seen |= {name: sorted(profile.execute(sql), key=repr) for name, sql in QUERIES.items()}
        # A line of the log may come in the middle of one of the launcher's.
        launches = re.findall(rf"\[warpsight \S+ launch\] \w*{followed}.*", self.done.stderr)
        return seen, "".join("S" if line.endswith("skipped") else "R" for line in launches)

    def compare(self, *command, followed="tested_"):
        """Checks that skipping changes nothing, and returns what `observe` does with it on."""
        expected, all_run = self.observe("run", command, followed)
        seen, launches = self.observe("", command, followed)
        self.assertEqual(all_run, "R" * len(launches))
        for name, rows in expected.items():
            # Only the first difference: a diff of all rows would take minutes.
            differing = next((pair for pair in zip(seen[name], rows, strict=False) if pair[0] != pair[1]), None)
            self.assertIsNone(differing, name)
            self.assertEqual(len(seen[name]), len(rows), name)
        return seen, launches

    def test_random_work_gives_the_same_with_skipping_as_without(self):
        ways = [(), (), ("--launches-per-kernel", 20), ("check",)]
        for seed, options in enumerate(ways[:1] if SANITIZED else ways):
            with self.subTest(seed=seed, options=options):
                seen, launches = self.compare(*options, built("random_work"), seed, followed="apply")
                self.assertRegex(seen["output"][-1], "^[0-9a-f]{16}$")
                self.assertTrue(seen["defects"] if "check" in options else seen["counters"] and seen["migrations"])
                self.assertGreater(launches.count("S"), 200)
                self.assertGreater(launches.count("R"), 200)

    @not_under_tsan("sees the same threads in the random work")
    def test_which_launches_are_skipped(self):
        scenarios = {
            "chain": "RR SS SS RR SS",
            "graph": "RR SS SS",
            "neighbours": "R SS RR",
            "ping_pong": "RR RR",
            "in_place": "RR",
            "effects": "RR RR RR RR",
            "host_memory": "RRRR RRRR RRRR",
            "exported": "RS RR",
            "graph_memory": "RR",
            "freed": "RS R",
            "peer_disabled": "RS R",
            "reset": "RS RS",
            "faulted_writer": "RS RS",
            "many_writes": "RS RS",
            "profiler_started": "RS SS",
        }
        for scenario, expected in scenarios.items():
            with self.subTest(scenario):
                _, launches = self.compare(built("repeats"), scenario)
                self.assertEqual(launches, expected.replace(" ", ""))

    def test_a_kernel_that_is_still_running_may_have_written_the_input(self):
        seen, launches = self.observe("skip", (built("repeats"), "running_writer"))
        self.assertEqual((launches, seen["output"]), ("RSRRRS", ["1", "1", "8", "8", "8", "8"]))

    def test_a_launch_whose_input_changed_while_it_ran_is_run_again(self):
        seen, _ = self.observe("skip", (built("repeats"), "written_meanwhile"))
        self.assertEqual(seen["output"], ["1"])

    def test_check_runs_a_launch_with_defects_every_time(self):
        seen, launches = self.compare("check", built("repeats"), "uninitialized")
        self.assertEqual(launches, "RRRS")
        self.assertIn(("uninitialized", 2 * 64), [(kind, count) for kind, _, _, count in seen["defects"]])

    @not_under_sanitizers("sees the same code in the other cases")
    def test_loops_in_two_streams_do_not_keep_each_other_running(self):
        _, launches = self.observe("skip", (built("repeats"), "two_streams"))
        self.assertEqual(len(launches), 200)
        self.assertLess(launches.count("R"), 50)

    def test_a_skipped_launch_takes_as_long_as_one_that_runs(self):
        seen, launches = self.observe("skip", (built("repeats"), "timed"))
        self.assertEqual(launches, "R" + "S" * 100)
        first, hundred = map(float, seen["output"])
        self.assertAlmostEqual(hundred / first, 100, delta=1)

    @unittest.skipIf(SANITIZED, "a sanitizer holds on to freed memory")
    def test_memory_does_not_grow_with_the_number_of_launches(self):
        half, whole = map(int, run(WARPSIGHT, *SOFT, built("repeats"), "all_different").stdout.split())
        self.assertLess(whole - half, 16 << 10)

    def test_an_unknown_choice_runs_everything_and_says_so(self):
        _, launches = self.observe("off", (built("repeats"), "graph"))
        self.assertEqual(launches, "R" * 6)
        self.assertIn("WARPSIGHT_SOFT_REPEATS is 'off'", flowed(re.sub(r"\[warpsight .*\n", "", self.done.stderr)))


if __name__ == "__main__":
    main()
