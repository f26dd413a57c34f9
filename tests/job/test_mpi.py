"""Four ranks under real Open MPI, on the software device."""

import shutil
import unittest
from pathlib import Path

from harness import WARPSIGHT, Case, main, nvcc, report, run

HERE = Path(__file__).resolve().parent
# Shared memory only, however few the cores and whoever the user.
MPIRUN = ["mpirun", "-n", 4, "--oversubscribe", "--allow-run-as-root", "--bind-to", "none"]
MPIRUN += ["--mca", "pml", "ob1", "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"]


def has_open_mpi():
    found = shutil.which("mpirun") and shutil.which("mpicc")
    return bool(found) and "Open MPI" in run("mpirun", "--version", status=None).stdout


def program():
    def option(flag, what):
        return [flag + folder for folder in run("mpicc", f"--showme:{what}").stdout.split()]

    flags = [*option("-I", "incdirs"), *option("-L", "libdirs"), "-lmpi", "-DOMPI_SKIP_MPICXX"]
    return nvcc(HERE / "uneven.cu", "-lineinfo", *flags)


@unittest.skipUnless(has_open_mpi(), "needs Open MPI")
class OpenMpi(Case):
    def launch(self, *options):
        done = run(*MPIRUN, WARPSIGHT, "--backend", "soft", *options, program(), cwd=self.tmp)
        self.assertEqual(done.stdout, "sum 34\n")

    def test_one_report_names_the_straggler(self):
        self.launch("-o", "run.%q{OMPI_COMM_WORLD_RANK}.db")
        files = sorted(self.tmp.iterdir())
        self.assertEqual([path.name for path in files], [f"run.{rank}.db" for rank in range(4)])

        result = report("-i", *reversed(files))
        self.assertEqual(result["backend"], "soft")
        self.assertEqual([rank["file"] for rank in result["ranks"]], list(map(str, files)))
        self.assertEqual(
            [rank["straggler"] for rank in result["ranks"]], [False, False, True, False]
        )
        self.assertEqual(result["ranks"][2]["threads"], 3 * (3 * 65536 + 2048))
        self.assertGreater(result["ranks"][2]["compute_ns"], result["ranks"][0]["compute_ns"])
        kernels = {kernel["name"].split("(")[0]: kernel for kernel in result["kernels"]}
        self.assertEqual(kernels["scale"]["calls"], 12)
        efficiency = kernels["gather"]["metrics"]["gld_efficiency"]
        self.assertEqual((efficiency["avg"], efficiency["source"]), (12.5, "counted"))
        findings = {finding["rule"]: finding for finding in result["findings"]}
        self.assertEqual(len(findings), len(result["findings"]))
        self.assertIn("scale", findings["straggler"]["kernel"])
        self.assertIn("On 4 of 4 ranks", findings["uncoalesced"]["evidence"])

    def test_ranks_keep_apart_with_one_name_and_mpi_calls_are_annotated(self):
        self.launch("-o", "run.db", "--annotate-mpi", "openmpi")
        names = sorted(path.name for path in self.tmp.iterdir())
        self.assertEqual(names, [f"run.{rank}.db" for rank in range(4)])
        ranks = report("-i", self.tmp)["ranks"]
        self.assertEqual([rank["rank"] for rank in ranks], [0, 1, 2, 3])
        self.assertTrue(all(rank["communication_ns"] > 0 for rank in ranks))
        tables = run(WARPSIGHT, "--print-api-trace", "-i", self.tmp / "run.1.db")
        for call in ("MPI_Sendrecv", "MPI_Allreduce"):
            self.assertEqual((tables.stdout + tables.stderr).count(f"[Range start] {call}"), 3)

    def test_waits_for_simulation_are_not_blamed_on_the_program(self):
        self.launch("-o", "run.db", "--annotate-mpi", "openmpi")
        for source, rules in ((self.tmp, {"idle-gpu", "exposed-communication"}), (self.tmp / "run.0.db", {"idle-gpu"})):
            result = report("-i", source)
            self.assertFalse(rules & {finding["rule"] for finding in result["findings"]})
            self.assertEqual({each["rule"] for each in result["unchecked"] if "simulation" in each["remedy"]}, rules)

    def test_the_launcher_may_be_inside(self):
        result = report("--backend", "soft", *MPIRUN, program())
        self.assertEqual(
            [rank["straggler"] for rank in result["ranks"]], [False, False, True, False]
        )
        self.assertIn("straggler", [finding["rule"] for finding in result["findings"]])


if __name__ == "__main__":
    main()
