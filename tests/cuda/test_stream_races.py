"""`warpsight check` on races between streams and with the host, and on faulty copies."""

import json
import os
import re

from harness import WARPSIGHT, Case, main, run

from soft import PROGRAMS, SANITIZED, built, marked

SOURCE = (PROGRAMS / "stream_races.cu").read_text().splitlines()


def markers():
    """For each "// KIND: NAME", the lines of the statement that it ends."""
    found = {}
    for last, line in enumerate(SOURCE, 1):
        if match := re.search(r"[;}] +// ([a-z-]+): (\w+)$", line):
            first = last
            while SOURCE[first - 2].endswith((",", "(")):
                first -= 1
            found[match.groups()] = range(first, last + 1)
    return found


def place(comment):
    return f"stream_races.cu:{marked('stream_races', comment)[0]}"


class StreamRaces(Case):
    def check(self, *arguments, status, **environment):
        program = built("stream_races", "--extended-lambda")
        # To ThreadSanitizer, kernels that talk through a flag race.
        (self.tmp / "allowed").write_text("race:warp_run\n")
        environment["TSAN_OPTIONS"] = f"{os.environ.get('TSAN_OPTIONS', '')}:suppressions={self.tmp}/allowed"
        environment["WARPSIGHT_SOFT_DEVICES"] = "2"
        done = run(WARPSIGHT, "check", "--json", "-", program, *arguments, env=environment, status=status)
        self.assertIn("done\n", done.stderr)
        result = json.loads(done.stdout)
        return result["defects"] + result["notes"]

    def test_the_repairs_are_clean(self):
        self.assertEqual(self.check("right", status=0), [])

    def test_each_mistake_is_reported_once_and_names_the_other_line(self):
        defects, places = self.check("wrong", status=1), markers()
        for (kind, name), lines in places.items():
            if kind == "with" or (kind == "host-overrun" and SANITIZED):
                continue
            with self.subTest(name):
                (defect,) = (each for each in defects if each["kind"] == kind and each["line"] in lines)
                defects.remove(defect)
                named = {int(line) for line in re.findall(r"stream_races\.cu:(\d+)", defect["text"])}
                self.assertEqual(kind.endswith("-race"), bool(named.intersection(places.get(("with", name), []))))
                if kind.endswith("-race"):
                    self.assertIn(defect["other"]["line"], places["with", name])
        self.assertEqual(defects, [])

    def test_a_report_names_the_byte_the_allocation_and_the_stream(self):
        between, with_host = self.check("wrong", "interleaved", "early_write", status=1)
        allocation = f"the 32,768-byte allocation made by cudaMalloc at {place('the first allocation')}"
        self.assertIn(f"writes offset 16,382 of {allocation}", between["text"])
        self.assertIn(f"in stream 8 of device 0, created at {place('the first stream')}) writes", between["text"])
        self.assertIn("the main thread of the host writes offset 99 of", with_host["text"])
        self.assertIn("wait for it with cudaStreamWaitEvent", between["fix"])
        self.assertIn("with cudaStreamSynchronize on", with_host["fix"])

    def test_every_run_says_the_same(self):
        self.assertEqual(self.check("wrong", status=1), self.check("wrong", status=1))

    def test_a_race_that_crashes_the_program_is_still_reported(self):
        (defect,) = self.check("fatal", status=1)
        self.assertEqual((defect["kind"], [defect["line"]]), ("host-race", marked("stream_races", "the fatal read")))

    def test_blocking_launches_order_kernels(self):
        self.assertEqual(self.check("wrong", "no_event", "indirect", status=0, CUDA_LAUNCH_BLOCKING="1"), [])

    def test_the_hosts_pages_can_be_left_alone(self):
        defects = self.check("wrong", "no_event", "early_read", status=1, WARPSIGHT_SOFT_HOST_RACES="off")
        self.assertEqual([defect["kind"] for defect in defects], ["stream-race"])


if __name__ == "__main__":
    main()
