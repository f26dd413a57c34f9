"""Files of format version 1, recorded on an H200 from tests/hardware, open whole in every release."""

import sqlite3
from contextlib import closing

from harness import NVPROF, ROOT, WARPSIGHT, Case, main, report, run

FOLDER = ROOT / "tests" / "profile" / "version-1"


def rows(path):
    """The number of rows in each table that has any."""
    with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as database:
        tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master")]
        counts = {name: database.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in tables}
    return {name: count for name, count in counts.items() if count and name != "strings"}


class Version1(Case):
    def test_no_record_is_lost(self):
        for name in ("tour.db", "metrics.db"):
            run(WARPSIGHT, "-i", FOLDER / name, "-o", self.tmp / name)
            self.assertEqual(rows(self.tmp / name), rows(FOLDER / name))

    def test_the_times_are_those_in_the_file(self):
        document = report("-i", FOLDER / "tour.db")
        with closing(sqlite3.connect(f"file:{FOLDER}/tour.db?mode=ro", uri=True)) as database:
            query = "SELECT text, sum(end - start) FROM kernels JOIN strings ON name = id GROUP BY name"
            self.assertEqual({k["symbol"]: k["total_ns"] for k in document["kernels"]}, dict(database.execute(query)))
        self.assertEqual((document["backend"], len(document["kernels"])), ("gpu", 4))

    def test_the_tables_of_a_trace(self):
        text = run(NVPROF, "-i", FOLDER / "tour.db").stderr
        self.assertRegex(text, r" 4 .* void add<int=3, float>\(float\*\)\n")
        self.assertRegex(text, r"4.000000MB +\S+ +Host To Device")
        self.assertRegex(text, r"Range:  100.00% +\S+ +3 .* step\n")

    def test_the_metrics_and_their_findings(self):
        document = report("-i", FOLDER / "metrics.db")
        loads = {k["name"].split("(")[0]: k["metrics"]["gld_efficiency"] for k in document["kernels"]}
        self.assertEqual([loads[name]["avg"] for name in ("coalesced", "offset", "strided")], [100, 80, 12.5])
        self.assertEqual(loads["strided"]["source"], "measured")
        self.assertRegex(run(NVPROF, "-i", FOLDER / "metrics.db").stderr, r"warps_launched( +32768){4}\n")


if __name__ == "__main__":
    main()
