"""The runtime keeps what its reference promises, and says why a call failed."""

import json
import sqlite3
from contextlib import closing

from harness import WARPSIGHT, Case, main, needs_gpu, report, run

from soft import SOFT, built, profile

TWO = {"WARPSIGHT_SOFT_DEVICES": "2"}


def query(path, sql):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()


class Promises(Case):
    def test_they_hold_and_nodes_are_recorded_on_their_own_device(self):
        path = self.tmp / "db"
        self.assertEqual(profile("-o", path, built("reference"), env=TWO).stdout, "passed\n")
        kernel = "select device, context from kernels join strings on strings.id = name where text like '%elsewhere%'"
        self.assertEqual(query(path, kernel), [(1, 2)])
        self.assertEqual(query(path, "select device, context from copies where bytes = 44"), [(1, 2)])

    def test_the_devices_that_are_visible(self):
        for visible, buses in (("2,0", "3 1 "), ("1", "2 "), ("1,7,0", "2 "), ("", "1 2 3 "), ("GPU-a0", "1 2 3 ")):
            env = {"WARPSIGHT_SOFT_DEVICES": "3", "CUDA_VISIBLE_DEVICES": visible}
            self.assertEqual(profile(built("reference"), "list", env=env).stdout, buses)

    @needs_gpu
    def test_a_gpu_keeps_them(self):
        if json.loads(run(WARPSIGHT, "info", "--json").stdout)["gpus"][0]["major"] != 9:
            self.skipTest("needs an H100 or H200")
        self.assertEqual(run(built("reference"), env={"CUDA_MODULE_LOADING": "EAGER"}).stdout, "passed\n")


class Reasons(Case):
    def test_each_failure_has_its_reason(self):
        path = self.tmp / "db"
        profile("-o", path, built("errors"))
        rows = query(
            path,
            "select names.text, result, reasons.text from calls join strings names on names.id = name "
            "left join failures using (correlation) left join strings reasons on reasons.id = reason "
            "where result not in (0, 600) and names.text not like '%LastError'",
        )
        self.assertGreater(len(rows), 100)
        # Its error says all that there is to say.
        self.assertEqual({name for name, _, reason in rows if not reason}, {"cudaHostRegister"})
        reasons = {reason for _, _, reason in rows}
        made = "the 1,000-byte allocation made by"
        for reason in (
            "the direction is DeviceToHost, but the destination is device memory and the source host memory",
            "the direction is DeviceToDevice, but the source is host memory",
            f"the source runs 1 byte past the end of {made} cudaMalloc: it spans 501 bytes from offset 500",
            "a row is 200 bytes wide, but the source's pitch is 100",
            f"the pointer is 4 bytes into {made} cudaMalloc",
            f"this call cannot free {made} cudaHostAlloc",
            "the 3,072-byte allocation made by cudaMallocPitch has already been freed",
            "the block has 2,048 threads (64 x 32 x 1); the limit is 1,024",
            "the block has 65 threads in z; the limit is 64",
            "the grid has 0 blocks in x",
            "the grid has 65,536 blocks in y; the limit is 65,535",
            "the block has 256 threads; the kernel's __launch_bounds__ allow 128",
            "the block has 49,152 bytes of dynamic and 4,096 of static shared memory; the limit for both is 49,152 "
            "(48 KiB) unless the kernel opts in to more",
            "8 bytes from offset 12 do not fit in the 16-byte variable weights",
            "the second event was created with cudaEventDisableTiming",
            "an earlier call of cudaMalloc failed, and so spoilt the capture",
            "there is no device 99: the program sees 1, numbered from 0",
        ):
            self.assertIn(reason, reasons)

    def test_the_finding_gives_it_with_its_own_fix(self):
        findings = report(*SOFT, built("bugs"), "host")["findings"]
        launch, copy, _ = sorted((f for f in findings if f["rule"] == "api-error"), key=lambda f: f["line"])
        self.assertIn("the block has 2,048 threads; the limit is 1,024", launch["evidence"])
        self.assertIn("use smaller blocks", launch["fix"])
        self.assertIn("the destination runs 400 bytes past the end", copy["evidence"])


if __name__ == "__main__":
    main()
