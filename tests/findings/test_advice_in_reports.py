"""Advice that could harm, from whole runs on the software device and from nvprof's logs."""

from pathlib import Path

from harness import WARPSIGHT, Case, main, nvcc, report, run

OPENING = "==100== Profiling application: ./solver\n==100== Profiling result:\n"
SUMMARY = "            Type  Time(%)      Time     Calls       Avg       Min       Max  Name\n"
MANAGED = """
==100== Unified Memory profiling result:
Device "TITAN Xp (0)"
   Count  Avg Size  Min Size  Max Size  Total Size  Total Time  Name
"""
MANY_LAUNCHES = " GPU activities:  100.00%  60.0000s      5000  12.000ms  11.000ms  14.000ms  advance(float*, int)\n"
ONE_LAUNCH = " GPU activities:  100.00%  55.000ms         1  55.000ms  55.000ms  55.000ms  bump(float*)\n"
READ_MOSTLY = """\
     128  64.000KB  4.0000KB  512.00KB  8.000000MB  900.0000us  Host To Device
  600000         -         -         -           -  59.000000s  Gpu page fault groups
"""
BACK_AND_FORTH = """\
  640000  128.00KB  4.0000KB  1.0000MB  78.12500GB  9.000000s  Host To Device
  640000  128.00KB  4.0000KB  1.0000MB  78.12500GB  8.000000s  Device To Host
  200000         -         -         -           -  50.000000s  Gpu page fault groups
"""
MIGRATIONS_ALONE = "    4096  64.000KB  4.0000KB  1.0000MB  256.0000MB  25.00000ms  Host To Device\n"
QUERIES = """\
 GPU activities:  100.00%  6.0000ms        30  200.00us  200.00us  200.00us  relax(float*, int)
      API calls:   98.55%  30.000ms        30  1.0000ms  1.0000ms  1.0000ms  cudaGetDeviceProperties
                    0.79%  240.00us        30  8.0000us  8.0000us  8.0000us  cudaLaunchKernel
"""
PINNED = """\
   Start  Duration  Name
100.00ms  370.00ms  cudaHostAlloc
470.01ms  220.00ms  cudaHostAlloc
690.02ms  220.00ms  cudaHostAlloc
910.03ms  2.0000ms  cudaMalloc
"""


class Runs(Case):
    def test_each_program_gets_its_advice_and_no_other(self):
        program = nvcc(Path(__file__).with_name("advice.cu"))
        for name, wanted in {
            "waits": ["Needless waiting in cudaDeviceSynchronize"],
            "timed-waits": [],
            "uploads": [],
            "reused-uploads": ["Copies through pageable memory"],
            "queries": ["cudaMemGetInfo in a loop"],
            "clock-rates": ["cudaDeviceGetAttribute in a loop"],
            "turns": ["The same managed pages fault again and again in bump()"],
        }.items():
            with self.subTest(name):
                found = report("--backend", "soft", program, name)["findings"]
                self.assertEqual([one["title"] for one in found], wanted)

    def test_no_migration_passes_a_gate_only_if_migrations_were_watched(self):
        gate = (WARPSIGHT, "--backend", "soft", "--fail-on", "managed-faults")
        program = nvcc(Path(__file__).with_name("advice.cu"))
        run(*gate, program, "resident")
        unwatched = run(*gate, "--unified-memory-profiling", "off", program, "resident", status=1)
        self.assertIn("managed-faults could not be checked", unwatched.stderr)


class Logs(Case):
    def only_finding(self, text):
        (self.tmp / "run.log").write_text(OPENING + text)
        (finding,) = report("-i", self.tmp / "run.log")["findings"]
        return finding

    def test_a_prefetch_is_no_cure_for_the_same_pages(self):
        for rows, words in [(READ_MOSTLY, "600,000 fault groups for only 128"), (BACK_AND_FORTH, "went back")]:
            finding = self.only_finding(SUMMARY + MANY_LAUNCHES + MANAGED + rows)
            self.assertIn("again and again", finding["title"])
            self.assertIn(words, finding["evidence"])
            self.assertNotIn("cudaMemPrefetchAsync", finding["fix"])
            self.assertIsNone(finding["saving_ns"])

    def test_migrations_with_no_row_of_faults_are_priced(self):
        finding = self.only_finding(SUMMARY + ONE_LAUNCH + MANAGED + MIGRATIONS_ALONE)
        self.assertIn("cudaMemPrefetchAsync", finding["fix"])
        self.assertTrue(10e6 < finding["saving_ns"] < 50e6, finding)

    def test_a_few_fault_groups_do_not_hide_the_rest_of_the_stall(self):
        alone = SUMMARY + ONE_LAUNCH + MANAGED + MIGRATIONS_ALONE
        few = "      12         -         -         -           -  1.480000ms  Gpu page fault groups\n"
        self.assertEqual(self.only_finding(alone + few)["saving_ns"], self.only_finding(alone)["saving_ns"])

    def test_a_slow_query_in_a_summary(self):
        finding = self.only_finding(SUMMARY + QUERIES)
        self.assertEqual((finding["rule"], finding["saving_ns"]), ("slow-query", 23_000_000))

    def test_start_up_is_a_note_after_the_findings(self):
        note = self.only_finding(PINNED)
        self.assertEqual((note["rule"], note["note"], note["saving_ns"]), ("startup", True, 150_000_000))
        done = run(WARPSIGHT, "-i", self.tmp / "run.log")
        self.assertRegex(done.stdout + done.stderr, r"No findings\.\n\nNote on timers: Start-up billed")
        self.assertNotIn("saves", done.stdout + done.stderr)


if __name__ == "__main__":
    main()
