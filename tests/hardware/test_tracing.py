"""What a run records of tour.cu, and how it survives the endings of endings.cu, on each back end."""

import json
import signal
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from harness import NVPROF, ROOT, WARPSIGHT, Case, main, needs_gpu, not_under_tsan, nvcc, report, run

FOLDER = ROOT / "tests" / "hardware"
BYTES = 4 << 20


def calls(document, table="kernels"):
    return {row["name"].split("(")[0]: row["calls"] for row in document[table]}


def column(path, query):
    with closing(sqlite3.connect(path)) as database:
        return [row[0] for row in database.execute(query)]


class Tracing:
    def setUp(self):
        super().setUp()
        self.tour = nvcc(FOLDER / "tour.cu")
        self.endings = nvcc(FOLDER / "endings.cu")
        self.on = ("--backend", self.backend)

    def test_everything_in_the_tour_is_recorded(self):
        saved = self.tmp / "tour.db"
        document = report(*self.on, "-o", saved, self.tour)
        self.assertEqual((document["backend"], document["partial"]), (self.backend, False))
        self.assertEqual(
            calls(document),
            {"saxpy": 3, **{f"void add<{n}, float>": c for n, c in {1: 1, 2: 1, 3: 4}.items()}},
        )
        copies = {row["kind"]: row["bytes"] for row in document["copies"]}
        self.assertEqual(copies, {"HtoD": BYTES, "DtoH": BYTES, "memset": BYTES})
        api = calls(document, "api")
        self.assertEqual((api["cudaMalloc"], api["cudaGraphLaunch"]), (2, 2))

        ranges = column(saved, "SELECT text FROM ranges JOIN strings ON name = strings.id")
        self.assertEqual(sorted(ranges), ["setup", "step", "step", "step", "tick"])
        self.assertEqual(column(saved, "SELECT count(*) FROM kernels WHERE graph"), [4])
        self.assertLessEqual({1, 2, 3}, set(column(saved, "SELECT kind FROM streams")))
        self.assertEqual(column(saved, "SELECT count(DISTINCT thread) FROM calls"), [2])
        allocated = column(saved, f"SELECT memory FROM allocations WHERE bytes = {BYTES} AND NOT release")
        self.assertEqual(sorted(allocated), [2, 3, 3, 5])
        edges = "syncs a JOIN syncs b USING (event) WHERE a.kind = 5 AND b.kind = 2"
        self.assertEqual(column(saved, f"SELECT a.stream != b.stream FROM {edges}"), [1])
        self.assertEqual(report("-i", saved), document)

    def test_profiler_start_and_stop_bound_the_profile(self):
        document = report(*self.on, "--profile-from-start", "off", self.tour)
        self.assertEqual(calls(document), {"void add<1, float>": 1})

    def test_children_are_followed(self):
        script = ("sh", "-c", '"$0" & "$0"; wait', self.endings)
        alone = run(NVPROF, *self.on, *script).stderr
        self.assertIn("--profile-child-processes", alone)
        self.assertNotIn("early", alone)
        both = run(NVPROF, *self.on, "--profile-child-processes", *script).stderr
        self.assertEqual(both.count("early("), 2)

    def test_every_ending_keeps_what_came_before(self):
        endings = {
            "plain": (0, False),
            "unsynchronised": (0, False),
            "reset": (0, False),
            "fork": (0, False),
            "crash": (128 + signal.SIGSEGV, True),
            "_exit": (0, False),
            "quick_exit": (0, False),
            "kill-idle": (128 + signal.SIGKILL, True),
            "kill-busy": (128 + signal.SIGKILL, True),
            "kill-stuck": (128 + signal.SIGKILL, True),
        }
        with ThreadPoolExecutor(len(endings)) as pool:
            runs = {how: pool.submit(report, *self.on, self.endings, how, status=status)
                    for how, (status, _) in endings.items()}
        for how, (_, partial) in endings.items():
            with self.subTest(how):
                document = runs[how].result()
                self.assertEqual((calls(document).get("early"), document["partial"]), (100, partial))
        self.assertEqual(calls(runs["unsynchronised"].result())["slow"], 1)

    def test_a_program_and_the_one_that_it_becomes_stay_apart(self):
        saved = self.tmp / "run.db"
        self.assertFalse(report(*self.on, "-o", saved, self.endings, "exec")["partial"])
        self.assertEqual(column(saved, "SELECT count(*) FROM kernels GROUP BY pid"), [100, 100])

    def test_a_timeout_stops_the_program_and_reports(self):
        text = run(NVPROF, *self.on, "--timeout", 4, self.endings, "hang", status=None).stderr
        self.assertIn("Execution timeout, stopping the application...", text)
        self.assertRegex(text, r" 100 .* early\(")

    def test_an_interrupt_reaches_the_program_and_reports(self):
        path = self.tmp / "report.json"
        command = [WARPSIGHT, *self.on, "--json", path, self.endings, "hang"]
        # A shell starts background jobs with SIGINT ignored, and the program would inherit that.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            process.stdout.readline()
            time.sleep(1)
            process.send_signal(signal.SIGINT)
            self.assertIn(b"partial", process.communicate(timeout=60)[1])
        self.assertEqual(process.returncode, 128 + signal.SIGINT)
        self.assertEqual(calls(json.loads(path.read_text())), {"early": 100})

    @not_under_tsan("writes a file of its own as it starts")
    def test_a_full_disk_is_named_and_the_program_runs_on(self):
        # The limit would kill the driver as it writes its cache, with or without a profiler.
        no_cache = {"CUDA_CACHE_DISABLE": "1"}
        done = run("prlimit", "--fsize=2048", WARPSIGHT, *self.on, self.endings, env=no_cache, status=None)
        self.assertEqual(done.stdout, "launched\n")
        self.assertRegex(done.stderr, "File too large.*TMPDIR")


class OnSoftwareDevice(Tracing, Case):
    backend = "soft"


@needs_gpu
class OnGpu(Tracing, Case):
    backend = "gpu"

    def test_start_up_and_jit_are_recorded(self):
        saved = self.tmp / "tour.db"
        run(WARPSIGHT, "-o", saved, self.tour, env={"CUDA_CACHE_DISABLE": "1"})
        self.assertLessEqual({1, 3, 4}, set(column(saved, "SELECT kind FROM overheads")))

    def test_host_buffers_and_timed_waits_are_recorded(self):
        saved = self.tmp / "run.db"
        host = int(run(WARPSIGHT, "-o", saved, nvcc(FOLDER / "host_side.cu")).stdout)
        called = "JOIN calls USING (correlation) JOIN strings ON name = strings.id ORDER BY start"
        self.assertEqual(
            column(saved, f"SELECT text || ' ' || (address - {host}) || ' ' || bytes FROM host_buffers {called}"),
            ["cudaMemcpy 0 1000", "cudaMemcpyAsync 64 2000", "cudaMemcpy 128 3000", "cudaMemcpyToSymbol 192 16",
             "cudaMemcpy2D 256 528"],
        )
        timed = column(saved, f"SELECT text FROM clock_reads {called}")
        self.assertEqual(timed, ["cudaDeviceSynchronize", "cudaStreamSynchronize", "cudaEventSynchronize"])

    def test_a_program_that_hangs_inside_a_launch_keeps_its_first_calls(self):
        found = report("--timeout", 4, self.endings, "hang-loading", status=None)
        self.assertTrue(found["partial"])
        self.assertIn("cuDeviceGetCount", calls(found, "api"))

    def test_a_storm_of_page_faults_is_recorded_whole(self):
        saved = self.tmp / "run.db"
        for way in "allocated", "declared":
            with self.subTest(way):
                run(WARPSIGHT, "-f", "-o", saved, nvcc(FOLDER / "fault_storm.cu", f"-D{way.upper()}"))
                self.assertEqual(column(saved, "SELECT sum(amount) >> 20 FROM managed WHERE kind = 1"), [256])

    def test_a_launch_is_queued_then_submitted_then_started(self):
        saved = self.tmp / "run.db"
        run(NVPROF, "--kernel-latency-timestamps", "on", "-o", saved, self.endings)
        in_order = "latencies JOIN kernels USING (correlation) WHERE submitted BETWEEN queued AND end"
        self.assertEqual(column(saved, f"SELECT count(*) FROM {in_order}"), [100])

    def test_sensors_are_read(self):
        self.assertRegex(run(NVPROF, "--system-profiling", "on", self.endings).stderr, r"SM Clock \(MHz\) +[1-9]")

    def test_a_missing_cupti_is_named_and_the_program_runs_on(self):
        done = run(WARPSIGHT, self.endings, env={"WARPSIGHT_CUPTI": "/absent.so"}, status=None)
        self.assertEqual(done.stdout, "launched\n")
        self.assertIn("Cannot open /absent.so", done.stderr)


if __name__ == "__main__":
    main()
