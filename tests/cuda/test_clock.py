"""The software device's clock, as programs read it."""

import itertools
import os
import sqlite3
import statistics
import sys
import unittest
from contextlib import closing

from harness import WARPSIGHT, Case, main, not_under_asan, not_under_sanitizers, not_under_tsan, run

from soft import PROGRAMS, SANITIZED, SOFT, built, profile

TWO_DEVICES = {"WARPSIGHT_SOFT_DEVICES": "2"}
is_about_threads = not_under_asan("sees the same code in the other cases")
needs_a_quick_host = unittest.skipIf(SANITIZED, "a sanitizer makes the host's code between calls slow enough to count")


def figures(output, column=0):
    return {name: float(values[column]) for name, *values in map(str.split, output.splitlines())}


def timers(case, *options):
    return profile("--quiet", *options, built("timers"), case).stdout


class Lessons(Case):
    @classmethod
    def setUpClass(cls):
        cls.output = profile("--quiet", built("lessons"), env=TWO_DEVICES).stdout

    @needs_a_quick_host
    def test_events_and_the_hosts_timer_both_teach_them(self):
        lessons = [
            ("pinned_upload", 1.5, "pageable_upload"),
            ("pinned_download", 1.5, "pageable_download"),
            ("device_copy", 3, "pinned_upload"),
            ("overlapped_streams", 1.1, "one_stream"),
            ("queued_launches", 1.5, "awaited_launches"),
            ("graph_of_launches", 1.5, "queued_launches"),
            ("concurrent_kernels", 3, "serial_kernels"),
            ("graph_of_branches", 3, "serial_kernels"),
            ("kernels_on_two_devices", 3, "serial_kernels"),
            ("pool_allocations", 2, "allocations"),
            ("managed_prefetch", 2, "managed_faults"),
            ("managed_resident", 2, "managed_prefetch"),
            ("copy_to_peer", 2, "copy_through_host"),
        ]
        for column in (0, 1):
            times = figures(self.output, column)
            for fast, factor, slow in lessons:
                self.assertLess(times[fast] * factor, times[slow], (fast, slow))
            # One engine copies each way.
            self.assertGreater(times["overlapped_streams"], times["pinned_upload"])

    @needs_a_quick_host
    def test_they_agree_with_an_h100(self):
        for size, column in itertools.product((1, 8), (0, 1)):
            card = figures((PROGRAMS.parent / "recorded" / f"lessons{size}.txt").read_text(), column)
            model = figures(profile("--quiet", built("lessons"), size).stdout, column)
            errors = {name: abs(model[name] / card[name] - 1) for name in card}
            self.assertLess(statistics.median(errors.values()), 0.15, errors)
            for name in ("pinned_upload", "overlapped_streams", "queued_launches", "concurrent_kernels"):
                self.assertLess(errors[name], 0.2, name)

    @needs_a_quick_host
    def test_they_are_the_same_on_one_core_and_with_no_launch_skipped(self):
        core = min(os.sched_getaffinity(0))
        env = TWO_DEVICES | {"WARPSIGHT_SOFT_REPEATS": "run"}
        again = run("taskset", "-c", core, WARPSIGHT, *SOFT, "--quiet", built("lessons"), env=env)
        self.assertEqual(again.stdout, self.output)

    def test_concurrent_kernels_can_be_turned_off(self):
        times = figures(profile("--quiet", "--concurrent-kernels", "off", built("lessons")).stdout)
        self.assertGreater(times["concurrent_kernels"], 0.9 * times["serial_kernels"])


class HostTimers(Case):
    @needs_a_quick_host
    def test_each_shows_the_modelled_wait_but_getrusage(self):
        seconds = figures(timers("timers"))
        events, real = seconds.pop("events"), seconds.pop("real")
        self.assertGreater(seconds.pop("getrusage"), 20 * events)
        self.assertLess(seconds.pop("spun"), 0.25, "a share of the real time")
        # The time that a thread takes to start or to wake is real, and may be long on a busy machine.
        self.assertGreater(min(real, seconds.pop("joined"), seconds.pop("called_back")), events)
        self.assertEqual(len(seconds), 10)
        for name, shown in seconds.items():
            self.assertAlmostEqual(shown, events, delta=20e-6, msg=name)

    @needs_a_quick_host
    def test_clock_real_leaves_them_alone_and_events_modelled(self):
        seconds = figures(timers("timers", "--clock", "real"))
        events = seconds.pop("events")
        self.assertEqual(events, figures(timers("timers"))["events"])
        self.assertGreater(seconds.pop("spun"), 0.5)
        del seconds["thread"]  # it really sleeps while it waits
        for name, shown in seconds.items():
            self.assertGreater(shown, 20 * events, name)

    def test_the_programs_own_work_counts(self):
        seconds = figures(timers("work"))
        self.assertGreaterEqual(seconds.pop("timed"), 20e-6)
        for name, shown in seconds.items():
            self.assertGreater(shown, 0.019, name)

    @not_under_sanitizers("does not watch the hooks of the waits, and may pass them by")
    def test_waits_last_their_time_when_the_clock_is_behind_the_real_one_and_ahead(self):
        output = timers("waits")
        shown, real = figures(output), figures(output, 1)
        self.assertEqual(len(shown), 29)
        for name in shown:
            # A deadline that was not moved is 0.1 s in the past, or 3 s away.
            self.assertTrue(shown[name] >= 0.01 and 0.009 < real[name] < 2.5, (name, shown[name], real[name]))

    @is_about_threads
    def test_no_clock_runs_backwards_in_threads_and_signal_handlers(self):
        counts = figures(timers("forwards"))
        self.assertGreater(counts["readings"], 100)
        self.assertEqual(counts["steps_back"], 0)

    def test_polls_end_when_a_wait_would(self):
        seconds = figures(timers("polls"))
        self.assertEqual(seconds["still_waiting"], 1)
        for way in ("stream", "event"):
            self.assertAlmostEqual(seconds[way] / seconds["wait"], 1, delta=0.01, msg=way)
        for way in ("sleepy", "flag"):
            self.assertGreater(seconds[way], 0.99 * seconds["wait"], way)

    @is_about_threads
    def test_migrations_do_not_depend_on_how_far_another_stream_has_come(self):
        profile("-o", self.tmp / "db", built("timers"), "taken_back")
        with closing(sqlite3.connect(self.tmp / "db")) as database:
            moves = database.execute("select kind, count(*) from managed group by kind").fetchall()
        self.assertEqual(moves, [(1, 4), (2, 5)])

    def test_work_that_never_ends_is_in_the_profile_once_with_no_times(self):
        profile("-o", self.tmp / "db", built("timers"), "killed", status=None)
        with closing(sqlite3.connect(self.tmp / "db")) as database:
            kernels = database.execute("select end >= 0 from kernels order by correlation").fetchall()
            self.assertEqual(kernels, [(1,), (0,), (0,)])
            self.assertEqual(database.execute("select start, bytes from copies").fetchall(), [(-1, 4)])


PYTHON = """
import ctypes, sys, threading, time

def real_now():
    now = (ctypes.c_long * 2)()
    ctypes.CDLL("libc.so.6").clock_gettime(time.CLOCK_MONOTONIC, now)
    return now[0] + now[1] / 1e9

if sys.argv[1] == "cuda":
    cuda, cells = ctypes.CDLL("libcudart.so.13"), ctypes.c_void_p()
    cuda.cudaMalloc(ctypes.byref(cells), ctypes.c_size_t(64 << 20))
    while real_now() - time.monotonic() < 0.1:
        cuda.cudaMemset(cells, 1, ctypes.c_size_t(64 << 20))
held = threading.Lock()
held.acquire()
waits = {"sleep": time.sleep, "event": threading.Event().wait, "lock": lambda length: held.acquire(timeout=length)}
for name, wait in waits.items():
    real, start = real_now(), time.monotonic()
    wait(0.02)
    print(name, min(time.monotonic() - start, real_now() - real))
print("is_real", int(all(real_now() <= time.monotonic() <= real_now() for _ in range(100))))
"""


@not_under_tsan("stands in front of the waits, and passes some of them straight to the C library")
class Python(Case):
    def seconds(self, use):
        return figures(profile("--quiet", sys.executable, "-c", PYTHON, use, status=None).stdout)

    def test_it_sleeps_and_times_out_on_the_clock(self):
        seconds = self.seconds("cuda")
        self.assertFalse(seconds.pop("is_real"))
        self.assertEqual([name for name, length in seconds.items() if length >= 0.02], ["sleep", "event", "lock"])

    def test_a_process_that_does_not_use_cuda_keeps_the_real_clock(self):
        self.assertTrue(self.seconds("nothing")["is_real"])


if __name__ == "__main__":
    main()
