"""Launches from kernels. recorded/children*.txt hold what an H200 printed."""

import json
import re
import sqlite3
from contextlib import closing

from harness import WARPSIGHT, Case, main, needs_gpu, not_under_tsan, nvcc, one_under_sanitizers, report, run

from soft import PROGRAMS, SOFT, flowed, marked, profile

RECORDED = (PROGRAMS.parent / "recorded" / "children.txt").read_text()
FAULTS = (PROGRAMS.parent / "recorded" / "children_faults.txt").read_text()


def program(*flags):
    sources = [PROGRAMS / "children.cu", PROGRAMS / "child_bugs.cu"]
    return nvcc(sources, "-arch=sm_90", "-lineinfo", "-g", "-rdc=true", *flags)


def cases_in(text):
    return re.findall(r"^== (.*)", text, re.M)


def recorded(*cases):
    return "".join(re.search(rf"^== {case}\n(?:(?!== ).*\n)*", RECORDED, re.M)[0] for case in cases)


def check(*cases, status=1):
    done = run(WARPSIGHT, "check", program(), *cases, status=status)
    return done.stdout + done.stderr


def defects_in(text):
    return re.findall(r"^\d+\. (\S+) in (\w+)\(\)  \w+\.cu:(\d+)", text, re.M)


def bug_line(comment):
    return str(marked("child_bugs", comment)[0])


class Answers(Case):
    maxDiff = None

    def test_each_case_prints_what_the_gpu_does(self):
        done = profile(program(), *cases_in(RECORDED))
        self.assertEqual(done.stdout, RECORDED)
        self.assertRegex(done.stderr, r"a launch of empty\(\) at children.cu:\d+ failed .* 1,025 threads")
        self.assertIn("A grid of many() queues more than the 2,048 launches", done.stderr)

    def test_a_childs_fault_is_the_hosts_error(self):
        runs = {case: profile(program(), case, status=None) for case in cases_in(FAULTS)}
        printed = "".join("".join(done.stdout.splitlines(True)[:2]) for done in runs.values())
        self.assertEqual(printed, FAULTS)
        self.assertIn("Assertion `value == 1` failed", runs["assert"].stderr)
        line = marked("children", "the child's store")[0]
        self.assertIn(f"out-of-bounds in store()  children.cu:{line}", runs["address"].stdout + runs["address"].stderr)

    @not_under_tsan("sees the same threads in the usual build")
    def test_a_debug_build(self):
        cases = ("order", "arguments", "launches", "streams", "memory", "graph")
        self.assertEqual(profile(program("-G"), *cases).stdout, recorded(*cases))

    def test_any_schedule_keeps_the_rules(self):
        cases = ("order", "graph", "await")
        for seed in one_under_sanitizers("1", "2", "3"):
            self.assertEqual(profile("--schedule", seed, program(), *cases).stdout, recorded(*cases))

    def test_recursion_that_branches_for_ever_is_stopped(self):
        done = profile(program(), "limit,100", "bug,runaway", status=None)
        self.assertIn("cudaErrorLaunchMaxDepthExceeded", done.stdout)
        defects = defects_in(done.stdout + done.stderr)
        self.assertIn(("runaway-launches", "branch_for_ever", bug_line("no end")), defects)

    def test_a_memset_writes_its_value_and_warns_that_a_gpu_may_not(self):
        done = profile(program(), "bug,memset")
        self.assertIn("set to 1010101\n", done.stdout)
        self.assertIn("writes zeros whatever the value", done.stderr)

    def test_a_launch_of_a_graph_fails_by_name(self):
        done = profile(program(), "bug,graph", status=1)
        self.assertRegex(done.stderr, r"cannot run on the software device: .*cudaGraphLaunch")

    @needs_gpu
    def test_a_gpus_report_says_that_it_lacks_the_children(self):
        done = run(WARPSIGHT, "--backend", "gpu", program(), "descend,30")
        self.assertIn("CUPTI does not trace such children", done.stderr)
        self.assertNotIn("Rule: small-grid", done.stdout + done.stderr)

    @needs_gpu
    def test_the_record_is_what_a_gpu_prints(self):
        if run(program(), "queries").stdout != recorded("queries"):
            self.skipTest("needs an H100 or H200")
        self.assertEqual(run(program(), *cases_in(RECORDED)).stdout, RECORDED)


@not_under_tsan("sees the same threads in the other cases")
class Tables(Case):
    def rows(self, query, *cases):
        profile("-f", "-o", self.tmp / "run.db", program(), *cases)
        with closing(sqlite3.connect(self.tmp / "run.db")) as database:
            return database.execute(query).fetchall()

    def test_children_lie_on_the_clock_in_the_order_of_their_streams(self):
        query = "select child, parent, start, end from kernels union all select -1, 0, start, end from copies"
        rows = self.rows(query, "order")
        parent, start, end = ({row[0]: row[i] for row in rows if row[0] >= 0} for i in (1, 2, 3))
        self.assertEqual(sorted(parent), [number for number in range(20) if number != 6])  # that is a wait

        def complete(number):
            return max([end[number], *(complete(child) for child in parent if child and parent[child] == number)])

        for child in set(parent) - {0}:
            self.assertGreater(start[child], start[parent[child]])
        # By their calls in order(): 1, 2 and 9 are tails, 3 and 4 share a stream, and 7 waits for 5.
        for earlier, later in ((3, 4), (5, 7), (4, 1), (7, 1), (8, 1), (1, 2), (2, 9)):
            self.assertGreater(start[later], complete(earlier))
        self.assertGreater(start[1], end[0])
        self.assertLess(start[5], complete(3))
        self.assertGreater(min(row[2] for row in rows if row[0] < 0), complete(0))

    def test_each_format_has_the_children(self):
        saved, trace, page = (self.tmp / name for name in ("run.db", "trace.json", "page.html"))
        profile("-o", saved, "--perfetto", trace, "--html", page, program(), "many,2,3,2")
        kernels = {kernel["name"].split("(")[0]: kernel for kernel in report("-i", saved)["kernels"]}
        self.assertEqual((kernels["many"]["calls"], kernels["count"]["calls"]), (1, 12))
        events = [event for event in json.loads(trace.read_text())["traceEvents"] if event.get("name") == "count"]
        self.assertEqual(sorted(event["args"]["child"] for event in events), list(range(1, 13)))
        self.assertIn("count()", page.read_text())
        done = run(WARPSIGHT, "-i", saved, "--print-gpu-trace")
        self.assertRegex(done.stdout + done.stderr, r"count\(\S*\) \[(\d+)\.12 from \1\]")

    def test_each_child_has_its_own_counts(self):
        tables = "samples join counters on sample = samples.id join strings on name = strings.id"
        query = f"select child, value from {tables} where text = 'smsp__warps_launched.sum' order by child"
        warps = self.rows(query, "arguments")
        self.assertEqual(warps, [(0, 1), (1, 24), (2, 1), (3, 1), (4, 1), (5, 2), (6, 1)])

    def test_a_childs_mistake_is_found_and_priced(self):
        (finding,) = report(*SOFT, program(), "bug,strided")["findings"]
        self.assertEqual((finding["rule"], str(finding["line"])), ("uncoalesced", bug_line("strided")))
        self.assertGreater(finding["saving_ns"], 0)

    def test_the_host_is_not_blamed_for_launches_that_kernels_make(self):
        done = profile(program(), "many,1,1,600", "many,4,256,1", "descend,300")
        text = flowed(done.stdout + done.stderr)
        self.assertIn("No findings.", text)
        self.assertRegex(text, r"many: \d+% of kernel time, 9\d% of that in launching children")


class Checks(Case):
    def test_what_is_ordered_is_no_race(self):
        self.assertIn("No defects found", check("bug,none", "order", "memory", "graph", "await", status=0))

    def test_each_bug_is_named_at_its_line(self):
        text = check("bug,soon", "bug,barrier", "bug,siblings", "bug,overrun", "bug,refused", "shared")
        expected = [
            ("child-race", "read_too_soon", bug_line("too soon")),
            ("child-race", "forget_the_barrier", bug_line("no barrier")),
            ("child-race", "fill", bug_line("fills")),
            ("out-of-bounds", "fill", bug_line("fills")),
            ("unchecked-error", "ask_too_much", bug_line("refused")),
            ("child-argument", "lend", str(marked("children", "lends")[0])),
        ]
        self.assertCountEqual(defects_in(text), expected)
        self.assertIn("gives store() a pointer to shared memory in argument 1", flowed(text))

    def test_a_child_races_with_another_stream_of_the_host(self):
        text = flowed(check("bug,stream"))
        self.assertRegex(text, rf"1\. stream-race .* writes at child_bugs.cu:{bug_line('fills')},")


if __name__ == "__main__":
    main()
