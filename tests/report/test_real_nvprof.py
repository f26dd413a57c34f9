"""`nvprof -i` prints what NVIDIA's nvprof prints.

`scripts/setup extra` installs that program. If WARPSIGHT_REAL_NVPROF names one, it has to be there.
"""

import itertools
import os
import unittest

import invented
from harness import NVPROF, ROOT, SHARED, Case, main, needs_shared, run
from printed import comparable

INSTALLED = ROOT / "build" / "nvprof" / "bin" / "nvprof"
REAL = os.environ.get("WARPSIGHT_REAL_NVPROF") or (INSTALLED if INSTALLED.exists() else None)
SEEDS = int(os.environ.get("WARPSIGHT_SEEDS", "6"))
API_TRACE, PER_GPU = "--print-api-trace", "--print-summary-per-gpu"
TABLES = ["", "--print-gpu-summary", "--print-api-summary", PER_GPU, "--print-gpu-trace", API_TRACE]
TABLES += [f"--print-gpu-trace {API_TRACE}"]
FORMS = ["", "--csv", "-u ns", "-u us", "-u ms", "-u s", "-u col", "--csv -u ns", "--csv -u s"]
FORMS += ["--demangling off"]


def is_garbled(table, form, text):
    """Where NVIDIA's is at fault: see "Differences" in docs/import.md."""
    if "Metric result" in text or "gld_efficiency" in text:
        return API_TRACE in table
    migrated = "Host To Device" in text or "Device To Host" in text
    unitless = "col" in form or (form == "--csv" and (table == PER_GPU or not migrated))
    return (unitless or form == "-u s") and "Unified Memory profiling" in text


@unittest.skipUnless(REAL, "needs NVIDIA's nvprof (scripts/setup extra)")
class RealNvprof(Case):
    def compare(self, path, always=""):
        for table, form in itertools.product(TABLES, FORMS):
            arguments = [*f"{table} {form} {always}".split(), "-i", path]
            theirs, ours = (run(program, *arguments).stderr for program in (REAL, NVPROF))
            if is_garbled(table, form, theirs):
                continue
            with self.subTest(f"{path.name} {table} {form}"):
                for line, expected in itertools.zip_longest(comparable(ours), comparable(theirs)):
                    self.assertEqual(line, expected)

    def test_the_fixture(self):
        self.compare(invented.write(self.tmp / "fixture.nvvp", "nvprof.sql"))

    def test_random_runs(self):
        for seed in range(SEEDS):
            self.compare(invented.write_random(self.tmp / f"{seed}.nvvp", seed))

    @needs_shared
    def test_real_runs(self):
        # NVIDIA's opens its input for writing, and garbles the parameters of TensorFlow's kernels.
        for name, always in [("nccl-2022", ""), ("tensorflow-2017", "--demangling off")]:
            copy = self.tmp / f"nvprof-{name}.nvvp"
            copy.write_bytes((SHARED / "traces" / copy.name).read_bytes())
            self.compare(copy, always)


if __name__ == "__main__":
    main()
