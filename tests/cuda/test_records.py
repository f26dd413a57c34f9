"""What a run on the software device records, for a program whose amounts are known."""

import json
import sqlite3
import unittest
from contextlib import closing

from harness import Case, main, not_under_sanitizers, report
from soft import SANITIZED, SOFT, built, marked, profile

MIB = 1 << 20


class Records(Case):
    def record(self, *options):
        self.done = profile("-o", self.tmp / "db", "--json", self.tmp / "json", *options, built("records"))
        self.report = json.loads((self.tmp / "json").read_text())
        return {kernel["name"]: kernel for kernel in self.report["kernels"]}

    def query(self, sql):
        with closing(sqlite3.connect(self.tmp / "db")) as database:
            return database.execute(sql).fetchall()

    def test_kernels_copies_and_calls(self):
        kernels = self.record()
        self.assertEqual({name: kernel["calls"] for name, kernel in kernels.items()}, {"strided(int*)": 5, "increment(int*)": 2})
        copies = {copy["kind"]: copy["bytes"] for copy in self.report["copies"]}
        self.assertEqual((copies["HtoD"], copies["DtoH"]), (1024, 512))
        calls = {call["name"]: call["calls"] for call in self.report["api"]}
        self.assertEqual((calls["cudaLaunchKernel"], calls["cudaDeviceSynchronize"]), (7, 3))

    def test_all_work_has_times_between_its_call_and_the_end_of_the_process(self):
        self.record()
        [(end,)] = self.query("select end from processes")
        for table in ("kernels", "copies", "managed"):
            rows = self.query(f"select c.start, w.start, w.end from {table} w join calls c using (correlation)")
            self.assertTrue(rows, table)
            for called, start, stop in rows:
                self.assertTrue(called < start < stop <= end, (table, called, start, stop, end))

    def test_counts_and_calls_are_placed_in_the_source(self):
        efficiency = self.record()["strided(int*)"]["metrics"]["gst_efficiency"]
        self.assertEqual((efficiency["avg"], efficiency["source"]), (12.5, "counted"))
        self.assertIn((*marked("records", "strided store"), 5), self.query("select line, launches from line_counts"))
        self.assertIn((*marked("records", "upload"),), self.query("select line from call_sites"))

    def test_occupancy_is_an_estimate_if_the_card_would_compile_the_ptx_anew(self):
        for model, source in (("h100", "counted"), ("rtx5090", "estimated")):
            result = report(*SOFT, "--metrics", "theoretical_occupancy", built("records"), env={"WARPSIGHT_SOFT_MODEL": model})
            self.assertEqual({kernel["metrics"]["theoretical_occupancy"]["source"] for kernel in result["kernels"]}, {source})

    def test_managed_pages_that_would_migrate(self):
        self.record()
        faulted, prefetched, read_back = (amount for amount, in self.query("select amount from managed order by correlation"))
        self.assertEqual((faulted, prefetched, read_back), (2 * MIB, MIB, MIB))

    @not_under_sanitizers("is slow with so many mappings, or runs out of them")
    def test_the_last_of_very_many_managed_allocations_and_a_variable_migrate(self):
        profile("-o", self.tmp / "db", built("records"), "many")
        moved = self.query("select kind, count(*), sum(amount) from managed group by kind")
        self.assertEqual(moved, [(1, 2, 8192), (2, 2, 8192)])

    def test_the_hosts_touches_are_counted_however_long_ago_the_device_used_the_memory(self):
        for count in (6, 300):
            with self.subTest(count):
                done = profile("-f", "-o", self.tmp / "db", built("paging"), count)
                self.assertEqual(done.stdout, f"{count}\n")
                read = count // 3
                moved = self.query("select kind, count(*), max(amount) from managed group by kind")
                self.assertEqual(moved, [(1, count + read, 4096), (2, 2 * read, 4096)])

    def test_a_touch_names_the_wait_before_it_however_many_allocations_the_kernel_used(self):
        profile("-o", self.tmp / "db", built("paging"), 300, "together")
        named = "select text from managed join calls using (correlation) join strings on strings.id = name"
        self.assertEqual(self.query(f"{named} where managed.kind = 2"), [("cudaStreamSynchronize",)])

    @unittest.skipIf(SANITIZED, "every reading then comes through the sanitizer, the runtime's own too")
    def test_the_programs_readings_of_a_clock_and_no_others(self):
        profile("-o", self.tmp / "db", built("records"), "timers")
        named = "select text from clock_reads join calls using (correlation) join strings on strings.id = name"
        self.assertEqual(self.query(named), [("cudaDeviceSynchronize",)] * 8)
        self.assertEqual(self.query("select count(*) from watches where kind = 0"), [(1,)])

    def test_the_pageable_memory_of_each_copy(self):
        start = int(profile("-o", self.tmp / "db", built("records"), "buffers").stdout)
        ranges = self.query("select address, bytes from host_buffers order by correlation")
        self.assertEqual(ranges, [(start, 100), (start + 8, 200), (start, 2 * 64 + 16)])

    def test_work_that_was_waited_for_outlasts_any_ending(self):
        for way, partial in (
            ("_exit", [0]),
            ("quick_exit", [0]),
            ("worker", [0]),
            ("exec", [0]),
            ("again", [0, 0]),
            ("unfinished", [1]),
            ("failed_exec", [1]),
            ("kill", [1]),
            ("syscall", [1]),
        ):
            with self.subTest(way):
                done = profile("-f", "-o", self.tmp / "db", built("records"), "end", way, status=None)
                self.assertEqual(done.stdout, "hello\n" * len(partial))
                self.assertEqual([flag for flag, in self.query("select partial from processes")], partial)
                self.assertEqual(self.query("select count(*) from samples"), [(3 * len(partial),)])
                (line,) = marked("records", "strided store")
                launches = self.query(f"select sum(launches) from line_counts where line = {line} group by name")
                self.assertEqual(set(launches), {(2 * len(partial),)})
                self.assertEqual("while the device still had work" in done.stderr, way == "unfinished")

    def test_nvtx(self):
        self.record()
        ranges = self.query("select text, end > start from ranges join strings on strings.id = name order by start")
        self.assertEqual(ranges, [("outer", 1), ("mark", 0)])

    def test_profiling_can_wait_for_the_program_to_start_it(self):
        self.assertEqual(list(self.record("--profile-from-start", "off")), ["increment(int*)"])

    def test_only_some_launches_are_counted_on_request(self):
        self.assertEqual(self.record("--launches-per-kernel", "1")["strided(int*)"]["calls"], 5)
        self.assertEqual(self.query("select count(*) from samples"), [(2,)])


if __name__ == "__main__":
    main()
