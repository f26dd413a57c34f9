"""Allocations and cudaMemGetInfo keep to what the host can back. A variable makes the host small."""

import re
import unittest
from pathlib import Path

from harness import WARPSIGHT, Case, main, run

from soft import SANITIZED, SOFT, built, flowed

HOST = 512  # MiB
REFUSED = "cudaErrorMemoryAllocation"


@unittest.skipIf(SANITIZED, "a sanitizer's own memory would fill so small a host")
class HostMemory(Case):
    def facts(self, *words, command=SOFT, before=(), env=None, status=0, host=HOST):
        env = {"WARPSIGHT_SOFT_HOST_MIB": str(host), **(env or {})}
        done = run(WARPSIGHT, *command, *before, built("host_memory"), *words, env=env, status=status)
        self.report = flowed(done.stderr)
        pairs = map(str.split, done.stdout.splitlines())
        return {name: int(value) if value.isdigit() else value for name, value in pairs}

    def test_free_memory_is_within_the_real_machine_and_the_card(self):
        total = int(re.search(r"MemTotal: *(\d+)", Path("/proc/meminfo").read_text())[1]) >> 10
        self.assertIn(self.facts("ask", host="")["free"], range(1, total // 2))
        on_card = self.facts("ask", host=1 << 30, env={"WARPSIGHT_SOFT_MODEL": "t4"})["free"]
        self.assertIn(on_card, range(14 << 10, 16 << 10))

    def test_what_is_free_can_be_filled_from_a_host_copy(self):
        for name, options in {
            "one device": {},
            "three devices": {"env": {"WARPSIGHT_SOFT_DEVICES": "3"}},
            "with the checker's shadow": {"command": ("check",), "status": None},
        }.items():
            with self.subTest(name):
                facts = self.facts("fill", **options)
                self.assertEqual(facts["error"], "cudaSuccess")
                self.assertIn(facts["peak"], range(HOST // 2, HOST))

    def test_under_a_limit_on_addresses(self):
        # Just above one of the sizes of the device's own range of addresses.
        facts = self.facts("fill", host="", before=("sh", "-c", f'ulimit -v {1200 << 10} && exec "$0" "$@"'))
        self.assertEqual(facts["error"], "cudaSuccess")
        self.assertGreater(facts["filled"], 128)

    def test_a_loop_ends_with_an_error_and_untouched_memory_costs_nothing(self):
        for kind in ("device", "pitched", "array", "pool", "graph", "managed", "pinned"):
            with self.subTest(kind):
                facts = self.facts("loop", kind)
                self.assertEqual(facts["error"], REFUSED)
                self.assertIn(facts["got"], range(HOST * 2 // 3, HOST))
                self.assertLess(facts["peak"], HOST // 8)
                self.assertIn("it needs 16,777,216 bytes (16.0 MiB), and WARPSIGHT_SOFT_HOST_MIB leaves", self.report)

    def test_touched_memory_does_not_count_twice(self):
        for kind in ("device", "managed"):
            with self.subTest(kind):
                facts = self.facts("loop", kind, "and fill")
                self.assertEqual(facts["error"], REFUSED)
                self.assertIn(facts["got"], range(HOST * 2 // 3, HOST))
                self.assertLess(facts["peak"], HOST)

    def test_the_checkers_shadow_counts(self):
        facts = self.facts("loop", "device", "and fill", command=("check",), status=None)
        self.assertIn(facts["got"], range(HOST // 3, HOST // 2))
        self.assertLess(facts["peak"], HOST)
        self.assertIn("as many for the checker", self.report)

    def test_answers_differ_by_what_was_allocated_and_bind_whoever_asked(self):
        facts = self.facts("compare")
        self.assertEqual((facts["taken"], facts["leaked"], facts["error"]), (64 << 20, 0, REFUSED))

    def test_memory_freed_in_a_streams_order_is_free_for_the_next_allocation(self):
        facts = self.facts("ahead")
        self.assertEqual(facts["error"], "cudaSuccess")
        self.assertLess(facts["peak"], HOST)

    def test_a_pool_waits_for_queued_frees_before_it_refuses(self):
        self.assertEqual(self.facts("reuse")["error"], "cudaSuccess")

    def test_an_allocation_larger_than_the_host_may_be_used_sparsely(self):
        facts = self.facts("huge", "sparsely")
        self.assertLess(facts.pop("peak"), HOST // 8)
        ok = "cudaSuccess"
        self.assertEqual(facts, {"allocated": ok, "error": ok, "last": 1, "another": ok})

    def test_filling_it_fails_in_place_of_the_host(self):
        for how in ("by-kernel", "by-memset"):
            with self.subTest(how):
                facts = self.facts("huge", how, status=1)
                self.assertEqual((facts["allocated"], facts["error"]), ("cudaSuccess", REFUSED))
                self.assertIn("allocated 16.0 GiB of device memory, more than this machine can back", self.report)
                # How far the work gets past the mark depends on the machine's load.
                self.assertLess(facts["peak"], 2 * HOST)

    def test_malloc_in_a_kernel_gives_null_and_then_reuses_blocks(self):
        facts = self.facts("heap")
        self.assertEqual((facts["error"], facts["again"]), ("cudaSuccess", 1))
        self.assertIn(facts["got"], range(HOST // 2, HOST))

    def test_a_bad_setting_is_refused(self):
        for value in ("8G", "0", "-1"):
            self.assertEqual(self.facts("ask", host=value, status=1), {})
            self.assertIn(f"WARPSIGHT_SOFT_HOST_MIB must be a number of MiB above 0, not '{value}'", self.report)


if __name__ == "__main__":
    main()
