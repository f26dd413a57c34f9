"""The tables: nvprof's layout, warpsight's own, and names that must stay text."""

import csv
import json
import re

import invented
from harness import NVPROF, WARPSIGHT, Case, main, run
from printed import comparable

# What NVIDIA's nvprof 12.9 prints for the fixture, with our own legend.
PRINTED = {
    "summary.txt": "",
    "summary.csv": "--csv",
    "summary-us.txt": "-u us",
    "per-gpu.txt": "--print-summary-per-gpu",
    "gpu-trace.txt": "--print-gpu-trace",
    "gpu-trace.csv": "--print-gpu-trace --csv -u us",
    "api-trace.txt": "--print-api-trace",
    "api-trace.csv": "--print-api-trace --csv -u us",
    "metrics.txt": "",
    "metrics.csv": "--csv",
    "metrics-trace.csv": "--print-gpu-trace --csv -u us",
}
OPTIONS = ["-s", "--print-gpu-trace", "--print-api-trace", "--print-summary-per-gpu"]


def event(category, name, start, length, thread=1, **arguments):
    place = {"ts": start, "dur": length, "pid": 1, "tid": thread, "args": arguments}
    return {"ph": "X", "cat": category, "name": name, **place}


def launch(name, start, length, thread=1):
    call = event("cuda_runtime", "cudaLaunchKernel", start, 1, thread, correlation=start)
    return [call, event("kernel", name, start + 1000, length, correlation=start, device=0)]


def rows_under(heading, text):
    table = text[text.index(heading) :].split("\n\n")[0]
    return [re.split(r"\s{2,}", line.strip()) for line in table.splitlines()[2:]]


class Tables(Case):
    def trace(self, events, **members):
        path = self.tmp / "trace.json"
        path.write_text(json.dumps({"traceEvents": events, **members}))
        return path

    def test_nvprof_prints_what_nvidias_does(self):
        plain = invented.write(self.tmp / "plain.nvvp", "nvprof.sql")
        counted = invented.write(self.tmp / "counted.nvvp", "nvprof.sql", "nvprof-metrics.sql")
        for name, options in PRINTED.items():
            with self.subTest(name):
                done = run(NVPROF, *options.split(), "-i", counted if "metrics" in name else plain)
                expected = (invented.FIXTURES / "printed" / name).read_text()
                self.assertEqual(comparable(done.stderr), comparable(expected))
                self.assertEqual(done.stdout, "")

    def test_numbers_are_rounded_as_nvidias_are(self):
        cases = [("auto", 206045, "206.05us"), ("auto", 999999, "1000.0us"), ("auto", 999, "999ns")]
        cases += [("auto", 10**12, "1.0e+03s"), ("ns", 5765, "5.77e+03"), ("ms", 2765, "2.76e-03")]
        cases += [("ms", 9999, "1.00e-02"), ("ms", 86332915, "86.33292"), ("us", 10, "0.010000")]
        for unit, time, expected in cases:
            path = self.trace([event("cuda_runtime", "cudaFree", 0, time / 1000)])
            printed = run(NVPROF, "--print-api-trace", "-u", unit, "-i", path).stderr
            self.assertEqual(printed.split()[-2], expected)

    def test_work_counts_for_the_innermost_operator_and_once_for_a_range(self):
        events = [event("cpu_op", "aten::mm", 10, 5), event("cpu_op", "aten::linear", 10, 20)]
        events += [event("user_annotation", "step", 5, 40), event("user_annotation", "step", 9, 9)]
        events += launch("gemm", 12, 7) + launch("bias", 20, 2) + launch("other", 14, 100, thread=2)
        text = run(WARPSIGHT, "-i", self.trace(events)).stdout
        self.assertEqual(
            rows_under("Operators", text),
            [
                ["7.0000us", "1", "5.0000us", "1", "aten::mm"],
                ["2.0000us", "1", "20.000us", "1", "aten::linear"],
            ],
        )
        self.assertEqual(rows_under("NVTX", text), [["9.0000us", "2", "49.000us", "2", "step"]])

    def test_tables_fit_the_terminal_and_keep_what_tells_kernels_apart(self):
        name = "void at::native::(anonymous namespace)::each<4, at::native::{}<float> >(int, Array)"
        path = self.trace(launch(name.format("Add"), 1, 5) + launch(name.format("Mul"), 9, 4))
        for options in [[], *([option] for option in OPTIONS)]:
            text = run(WARPSIGHT, *options, "-i", path, env={"COLUMNS": "80"}).stdout
            self.assertLessEqual(max(map(len, text.splitlines())), 80, text)
        text = run(WARPSIGHT, "-i", path, env={"COLUMNS": "80"}).stdout
        self.assertIn("  each<4, Add<float> >(...)", text)
        self.assertIn("  each<4, Mul<float> >(...)", text)

    def test_a_profile_of_nothing_has_empty_tables(self):
        path = invented.write(self.tmp / "empty.nvvp", sql="CREATE TABLE StringTable(_id_, value)")
        for option in OPTIONS:
            run(WARPSIGHT, option, "-i", path)
        self.assertIn("No kernels were profiled.", run(NVPROF, "-i", path).stderr)

    def named(self, name):
        events = [*launch(name, 2, 5), event("cuda_runtime", name, 9, 1)]
        events += [event(category, name, 1, 5) for category in ("cpu_op", "user_annotation")]
        return self.trace(events, host_name=name, deviceProperties=[{"id": 0, "name": name}])

    def test_names_cannot_steer_a_terminal(self):
        name = "a\x1b]0;title\x07\x1b[2J\r\n\x9b31m\x7fz"
        path = self.named(name).rename(self.tmp / f"{name}.json")
        (self.tmp / f"{name}2.json").write_text("broken")
        outputs = [run(WARPSIGHT, "-i", self.tmp), run(WARPSIGHT, "diff", "--all", path, path)]
        for program in (WARPSIGHT, NVPROF):
            for option in OPTIONS:
                outputs += [run(program, option, *form, "-i", path) for form in ([], ["--csv"])]
        for done in outputs:
            self.assertIn(r"a\x1b]0;title\x07", done.stdout + done.stderr, done.args)
            self.assertNotRegex(done.stdout + done.stderr, "[\x00-\x09\x0b-\x1f\x7f-\x9f]")

    def test_names_cannot_become_formulas(self):
        names = ['=HYPERLINK("x"),1', "+1+1", "-1+1", "@SUM(A1)", "\t=1", " =1", 'k",=1+1,"']
        for name in [*names, "k,=1+1"]:
            for option in OPTIONS:
                text = run(WARPSIGHT, "--csv", option, "-i", self.named(name)).stdout
                for row in filter(None, csv.reader(text.splitlines())):
                    # A heading's first cell begins with signs of our own.
                    for cell in row[bool(re.match(r"==(\d+|====)== ", row[0])) :]:
                        self.assertNotRegex(cell, r"^\s*[-=+@]", text)
        text = run(WARPSIGHT, "--csv", "-i", self.named(names[0])).stdout
        self.assertIn("'" + names[0], [row[-1] for row in csv.reader(text.splitlines()) if row])


if __name__ == "__main__":
    main()
