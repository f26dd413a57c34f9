"""What is reported of sampled stalls, from `--deep` on an H100 with the cases "tensor" and "graph" of awkward.cu."""

import csv
import lzma
import sqlite3
from contextlib import closing

from harness import ROOT, WARPSIGHT, Case, main, report, run

SAMPLES = "smsp__pcsamp_warps_issue_stalled_"


class Stalls(Case):
    def setUp(self):
        super().setUp()
        self.profile = self.tmp / "deep.db"
        self.profile.write_bytes(lzma.decompress((ROOT / "tests" / "report" / "deep.h100.db.xz").read_bytes()))

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.profile)) as database, database:
            return database.execute(statement, values).fetchall()

    def text(self, *options):
        return run(WARPSIGHT, "-i", self.profile, *options).stdout

    def test_shares_are_of_the_samples_in_which_a_warp_does_not_issue(self):
        rows = self.sql(
            "SELECT n.text, sum(value) FROM line_counts JOIN strings n ON n.id = name JOIN strings k ON k.id = kernel"
            " WHERE k.text = 'products' AND n.text LIKE ? GROUP BY name",
            f"{SAMPLES}%",
        )
        samples = {name: count for name, count in rows if name != f"{SAMPLES}selected"}
        self.assertLess(len(samples), len(rows))
        kernel = next(one for one in report("-i", self.profile)["kernels"] if one["name"] == "products")
        self.assertEqual({stall["metric"] for stall in kernel["stalls"]}, set(samples))
        for stall in kernel["stalls"]:
            self.assertAlmostEqual(stall["percent"], 100 * samples[stall["metric"]] / sum(samples.values()), 3)
            self.assertEqual(stall["source"], "measured")
        self.assertAlmostEqual(sum(line["time_percent"] for line in kernel["lines"]), 100, 3)

    def test_each_kernel_gets_its_lines_reasons_and_one_thing_to_try(self):
        text = " ".join(self.text().split())
        self.assertRegex(text, r"98% awkward.cu:56 .*?waits for a busy arithmetic unit \(68%\)")
        self.assertIn("It keeps one part 90% busy (tensor cores), so more warps will not help", text)
        self.assertRegex(text, r"bump_places: .*?global or local memory \(90%\) To try first: the fix of finding 1\.")
        self.assertRegex(text, r"number: .*? To try: Keep values")
        self.assertRegex(text, r"products .* FP16 tensor 90% tensor cores 90%")

    def test_lines_keep_the_source_of_their_counts(self):
        kernels = report("-i", self.profile)["kernels"]
        sources = {kernel["name"]: {line["source"] for line in kernel["lines"]} for kernel in kernels}
        self.assertEqual((sources["products"], sources["bump"]), ({"measured"}, {"counted"}))

    def test_the_table_of_lines_has_each_ones_reason(self):
        rows = list(csv.reader(self.text("--csv", "--print-source-lines").splitlines()))
        heading = next(row for row in rows if "Warps wait for" in row)
        row = dict(zip(heading, next(row for row in rows if row and row[-1].endswith("awkward.cu:56")), strict=True))
        self.assertEqual(row["Warps wait for"], "a busy arithmetic unit (68%)")

    def test_a_reason_that_is_new_to_us_still_counts(self):
        self.sql("UPDATE strings SET text = ? WHERE text = ?", f"{SAMPLES}novel", f"{SAMPLES}math_pipe_throttle")
        self.assertIn("for other things (67%)", " ".join(self.text().split()))


if __name__ == "__main__":
    main()
