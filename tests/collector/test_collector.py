"""The real collector over a stand-in for CUPTI: sampling, and faults that a GPU rarely shows."""

import os
import pty
import sqlite3
import subprocess
import sys
import time
import unittest
from contextlib import closing

from harness import BUILD, NVPROF, ROOT, WARPSIGHT, main, report, run

sys.path.append(str(ROOT / "tests" / "machine"))
from fake_machine import MachineCase, needs_no_driver

PROGRAM = BUILD / "tests" / "collector" / "standin-program"
SCAN = ("_Z4scanPi", 32, 10)
# CUPTI's results.
NOT_INITIALIZED, HARDWARE_BUSY, INSUFFICIENT_PRIVILEGES, MULTIPLE_SUBSCRIBERS = 15, 26, 35, 39
needs_chips = unittest.skipIf(run(PROGRAM, "--can-count", status=None).returncode, "this CUPTI needs a GPU to count")


def sampled(document, metric="achieved_occupancy"):
    return {k["symbol"]: k["metrics"].get(metric, {}).get("launches") for k in document["kernels"]}


@needs_no_driver
class Collector(MachineCase):
    def setUp(self):
        super().setUp()
        self.add_gpu()
        self.env["WARPSIGHT_CUPTI"] = str(PROGRAM.with_name("libstandin-cupti.so"))

    def nvprof(self, *words, status=0, **results):
        env = {**self.env, **{f"STANDIN_{name}": str(value) for name, value in results.items()}}
        done = run(NVPROF, *words, env=env, status=status)
        self.assertEqual(done.stdout, "done\n")
        return done.stderr

    def rows(self, query, *steps, **env):
        """A query on the profile of those steps."""
        saved = self.tmp / "run.db"
        run(WARPSIGHT, "-f", "-o", saved, PROGRAM, *steps, env={**self.env, **env}, status=None)
        with closing(sqlite3.connect(saved)) as database:
            return database.execute(query).fetchall()

    def test_records_reach_the_report_across_many_buffers(self):
        document = report(PROGRAM, "_Z4scanPi", 32, 20000, env=self.env)
        (kernel,), (call,) = document["kernels"], document["api"]
        self.assertEqual((kernel["name"], kernel["total_ns"]), ("scan(int*)", 20000 * 1000))
        self.assertEqual((call["name"], call["calls"]), ("cudaLaunchKernel", 20000))
        self.assertEqual((document["backend"], document["notices"]), ("gpu", []))

    def test_the_debug_log_follows_loading_tracing_and_buffers(self):
        log = run(NVPROF, PROGRAM, *SCAN, env={**self.env, "WARPSIGHT_DEBUG": "collector"}).stderr
        self.assertRegex(log, r"collector\] loaded \S+/libstandin-cupti.so\n")
        self.assertIn("collector] tracing started\n", log)
        self.assertRegex(log, r"(?s)lent buffer (0x\w+) .*took back buffer \1 with [1-9]\d* bytes used; 0 records")
        self.assertNotIn("collector]", self.nvprof(PROGRAM, *SCAN))

    @needs_chips
    def test_the_debug_log_names_each_counted_launch(self):
        log = run(NVPROF, "-m", "ipc", PROGRAM, *SCAN, env={**self.env, "WARPSIGHT_DEBUG": "collector"}).stderr
        self.assertEqual(log.count("collector] counting _Z4scanPi on device 0: counters "), 10)

    @needs_chips
    def test_warpsight_samples_each_shape_and_says_so(self):
        words = ("-m", "achieved_occupancy", PROGRAM, *SCAN, "_Z4scanPi", 64, 2, "_Z4sortPi", 32, 9)
        self.assertEqual(sampled(report(*words, env=self.env)), {"_Z4scanPi": 5, "_Z4sortPi": 3})
        self.assertIn("--launches-per-kernel", run(WARPSIGHT, *words, env=self.env).stderr)

    @needs_chips
    def test_nvprof_counts_every_launch_in_scope(self):
        words = ("-m", "achieved_occupancy", PROGRAM, *SCAN, "_Z4sortPi", 32, 4)
        self.assertRegex(self.nvprof(*words), r"scan\(int\*\)\n +10 +achieved_occupancy .* 0.500000\n")
        scoped = self.nvprof("--kernels", "::sort:[23]", *words)
        self.assertRegex(scoped, r"sort\(int\*\)\n +2 +achieved_occupancy")
        self.assertNotIn("scan(", scoped)

    @needs_chips
    def test_long_counting_shows_progress_on_a_terminal(self):
        ours, theirs = pty.openpty()
        script = ("/bin/sh", "-c", '/bin/sleep 0.6; "$0" _Z4scanPi 32 2; /bin/sleep 0.3', PROGRAM)
        env = {**os.environ, **self.env}
        with subprocess.Popen([WARPSIGHT, "-m", "ipc", *script], stdout=theirs, stderr=theirs, env=env):
            os.close(theirs)
            shown = b""
            while b"Profiling result" not in shown:
                shown += os.read(ours, 4096)
        os.close(ours)
        self.assertRegex(shown, rb"Counted launch \d: scan")

    @needs_chips
    def test_replay_is_announced_only_when_needed(self):
        self.assertNotIn("replayed", self.nvprof("-m", "achieved_occupancy", PROGRAM, *SCAN))
        several = ("-m", "achieved_occupancy,gld_efficiency", PROGRAM, *SCAN)
        self.assertIn("will be replayed", self.nvprof(*several))
        self.assertIn("needs replay", self.nvprof("--replay-mode", "disabled", *several))

    @needs_chips
    def test_application_replay_takes_a_run_for_each_pass(self):
        words = ("--replay-mode", "application", "-m", "achieved_occupancy,gld_efficiency")
        done = run(NVPROF, *words, PROGRAM, *SCAN, env=self.env)
        self.assertEqual(done.stdout, "done\n" * 2)
        self.assertRegex(done.stderr, r"10 +gld_efficiency .* 50.00%\n +10 +achieved_occupancy")
        changing = f'echo >> runs; exec {PROGRAM} _Z4scanPi 32 $(($(/usr/bin/wc -l < runs)))'
        done = run(NVPROF, *words, "/bin/sh", "-c", changing, env=self.env, cwd=self.tmp)
        self.assertIn("Run 2 of the application does not match the first", done.stderr)

    @needs_chips
    def test_deep_runs_the_program_again_with_its_output_hidden(self):
        done = run(WARPSIGHT, "--deep", PROGRAM, *SCAN, env=self.env)
        self.assertEqual(done.stdout, "done\n")
        self.assertEqual(done.stderr.count("running the program again, with its output hidden"), 1)

    @needs_chips
    @unittest.skipIf(os.environ.get("WARPSIGHT_SANITIZE"), "the launcher loads CUPTI, whose dlopen sanitizers refuse")
    def test_the_metrics_of_the_chosen_gpus_are_listed(self):
        listed = run(NVPROF, "--query-metrics", env=self.env).stdout
        self.assertRegex(listed, r"(?s)Device 0 \(NVIDIA H100.* dram_read_throughput:")
        self.assertNotIn("Device 0", run(NVPROF, "--devices", 1, "--query-metrics", env=self.env).stdout)

    @needs_chips
    def test_a_pass_stays_open_only_while_its_launches_can_be_told_apart(self):
        words = ("-m", "achieved_occupancy", PROGRAM, "_Z4scanPi", 32, 150)
        self.assertRegex(self.nvprof(*words), r"150 +achieved_occupancy")
        self.assertRegex(run(NVPROF, *words, "--_exit", env=self.env).stderr, r"150 +achieved_occupancy")
        text = self.nvprof(*words, status=12, stray_ranges=1)
        self.assertIn("ran other kernels among those that were counted", text)
        self.assertNotRegex(text, r"\d +achieved_occupancy")

    @needs_chips
    def test_nccl_kernels_are_traced_and_not_replayed(self):
        nccl = "_Z22ncclDevKernel_SendRecvv"
        document = report("-m", "achieved_occupancy", PROGRAM, nccl, 32, 2, *SCAN, env=self.env)
        self.assertEqual(sampled(document), {nccl: None, "_Z4scanPi": 3})

    @needs_chips
    def test_a_misspelt_counter_gets_a_suggestion(self):
        text = self.nvprof("-m", "ipc,sm__inst_exected.sum", PROGRAM, *SCAN)
        self.assertIn("Did you mean sm__inst_executed.sum?", text)

    def test_without_counters_tracing_goes_on_and_the_run_fails(self):
        for result, remedy in {INSUFFICIENT_PRIVILEGES: "CAP_SYS_ADMIN", HARDWARE_BUSY: "dcgmi"}.items():
            text = self.nvprof("-m", "ipc", PROGRAM, *SCAN, status=12, cuptiProfilerInitialize=result)
            self.assertIn(remedy, text)
            self.assertIn("Not analysed: scan()", text)
            self.assertRegex(text, r"10.000us +10 .*scan\(")

    def test_another_subscriber_is_named(self):
        text = self.nvprof(PROGRAM, *SCAN, status=12, cuptiSubscribe=MULTIPLE_SUBSCRIBERS)
        self.assertRegex(text, "Another CUPTI subscriber.*Run without it")
        self.assertIn("took CUPTI's records over", self.nvprof(PROGRAM, *SCAN, taken_over=1))

    def test_a_cupti_that_mismatches_the_driver_is_named(self):
        self.facts(None, cuda_version=12040)
        text = self.nvprof(PROGRAM, *SCAN, status=12, cuptiSubscribe=NOT_INITIALIZED)
        self.assertRegex(text, "may not match the driver, which is for CUDA 12.4: update the driver")

    def test_system_profiling_reads_the_sensors_that_the_card_has(self):
        self.facts(0, temperature0=61)
        text = self.nvprof("--system-profiling", "on", PROGRAM, *SCAN)
        self.assertRegex(text, r"Temperature \(C\) +\d+ +61.00 +61.00 +61.00")
        self.assertNotIn("Power", text)

    def test_dropped_records_are_counted(self):
        self.assertIn("7 records of process", self.nvprof(PROGRAM, *SCAN, dropped=7))

    def test_the_drivers_queue_of_page_faults_does_not_overflow(self):
        for ending in [], ["--_exit"]:
            steps = ["--managed", *["--faults"] * 20, *SCAN, *ending]
            self.assertEqual(self.rows("SELECT count(*) FROM managed", *steps), [(200,)])

    def test_work_without_times_is_dropped(self):
        self.assertEqual(self.rows("SELECT dropped FROM processes", *SCAN, STANDIN_untimed="1"), [(10,)])

    def test_records_that_another_profiler_took_leave_the_profile_partial(self):
        self.assertEqual(self.rows("SELECT partial FROM processes", *SCAN, STANDIN_taken_over="1"), [(1,)])

    def test_each_kind_of_copy_gives_its_pageable_range(self):
        self.assertEqual(
            self.rows("SELECT correlation, address, bytes FROM host_buffers", "--copies"),
            [(1, 0x1000, 10), (2, 0x2000, 20), (3, 0x3000, 30), (4, 0x4000, 40), (5, 0x5000, 50),
             (6, 0x6200, 0x208), (7, 0x7040, 0x58)],
        )

    def test_a_clock_reading_belongs_to_the_wait_that_no_launch_follows(self):
        launch = ("_Z4scanPi", 32, 1)
        steps = (
            *("--wait", "--clock", "--clock"),  # call 1
            *("--wait", *launch, "--clock"),
            *("_Z4scanPi", 32, 996, "--wait", *launch, "--clock"),  # after launches have gone unwatched
            *("--wait", "--wait", "--clock", "--_exit"),  # calls 1002 and 1003
        )
        self.assertEqual(self.rows("SELECT correlation FROM clock_reads", *steps), [(1,), (1003,)])

    def test_an_ending_without_exit_handlers_is_complete(self):
        printed = {"--_exit": "", "--_Exit": "", "--quick_exit": "", "--execlp": "a b\n", "--execle": "a=b\n"}
        query = "SELECT partial, (SELECT count(*) FROM kernels) FROM processes"
        for ending, output in printed.items():
            with self.subTest(ending):
                self.assertEqual(self.rows(query, *SCAN, ending), [(0, 10)])
                self.assertEqual(run(NVPROF, PROGRAM, *SCAN, ending, env=self.env).stdout, output)
        self.assertEqual(self.rows(query, *SCAN, "--failed-exec", *SCAN), [(0, 20)])
        self.assertEqual(self.rows(query, *SCAN, "--failed-exec", "--kill"), [(1, 10)])

    def test_a_signal_saves_finished_work_though_cupti_hangs(self):
        query = "SELECT partial, (SELECT count(*) FROM kernels) FROM processes"
        self.assertEqual(self.rows(query, *SCAN, "--term", STANDIN_stuck="1"), [(1, 10)])

    def test_two_programs_of_one_pid_stay_apart(self):
        query = "SELECT pid, partial, count(*) FROM processes JOIN kernels USING (pid) GROUP BY pid ORDER BY pid"
        first, second = self.rows(query, *SCAN, "--exec", PROGRAM, "_Z4sortPi", 32, 4)
        self.assertEqual((first[1:], second), ((0, 10), (first[0] + 10_000_000, 0, 4)))

    def test_a_process_that_cannot_record_runs_on_and_the_profile_is_not_clean(self):
        ways = ['ulimit -f 1; "$0" "$@"', '"$0" --no-files "$@"']
        if os.environ.get("WARPSIGHT_SANITIZE") != "thread":  # which writes a file of its own at the start
            ways.append('ulimit -f 0; "$0" "$@"')
        for failing in ways:
            with self.subTest(failing):
                script = ("/bin/sh", "-c", f'"$0" "$@"; {failing}', PROGRAM, *SCAN)
                done = run(WARPSIGHT, "--fail-on", "jit", *script, env=self.env, status=1)
                self.assertEqual(done.stdout, "done\n" * 2)
                self.assertIn("TMPDIR", done.stderr)

    def test_records_have_one_clock_under_wsl(self):
        query = "SELECT start FROM processes UNION SELECT start FROM kernels UNION SELECT start FROM overheads"
        for (start,) in self.rows(query, *SCAN, STANDIN_wsl="1"):
            self.assertAlmostEqual(start / 1e9, time.time(), delta=600)

    @needs_chips
    def test_each_context_loads_the_cache_sweep_once(self):
        turns = ("_Z4scanPi", 32, 1, "--switch") * 6
        words = ("-m", "achieved_occupancy", PROGRAM, *turns, "--loads", "--reset", *turns, "--loads")
        self.assertEqual(run(NVPROF, *words, env=self.env).stdout, "2\n3\ndone\n")

    def test_the_link_is_as_fast_as_its_slower_end(self):
        self.write("sys/devices/pci0000:00/port/max_link_speed", "8.0 GT/s PCIe")
        self.add_pci("pci0000:00/port/0000:1b:00.0", 0x030200, max_link_speed="32.0 GT/s PCIe", current_link_width=8)
        self.assertEqual(self.rows("SELECT pcie_generation, pcie_lanes FROM devices"), [(3, 8)])

    def test_each_barred_set_up_gets_its_own_remedy(self):
        for result, cause in {40: "vGPU", 41: "confidential computing", 43: "MIG instance", 45: "This WSL"}.items():
            counting = self.nvprof("-m", "ipc", PROGRAM, *SCAN, status=12, cuptiProfilerInitialize=result)
            for text in (counting, self.nvprof(PROGRAM, *SCAN, status=12, cuptiSubscribe=result)):
                self.assertIn(cause, text)
                self.assertNotIn("toolkit", text)

    def test_a_program_that_launches_nothing_gets_no_warning(self):
        text = self.nvprof(PROGRAM)
        self.assertIn("No kernels were profiled.", text)
        self.assertNotIn("Warning", text)


if __name__ == "__main__":
    main()
