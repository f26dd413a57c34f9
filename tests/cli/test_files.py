"""The files that a run writes, and those that it must not leave behind."""

import json
import re
import socket

from harness import NVPROF, ROOT, WARPSIGHT, Case, main, nvcc, run


def tables(text):
    return text.split("Profiling result:\n")[1].split("\n==")[0].split("warpsight:")[0].strip()


class Files(Case):
    def profile(self, command, *words, env=None, status=0):
        program = nvcc(ROOT / "tests" / "hardware" / "endings.cu")
        return run(command, "--backend", "soft", *words, program, cwd=self.tmp, env=env, status=status)

    def names(self):
        return sorted(path.name for path in self.tmp.iterdir())

    def test_a_saved_profile_reports_as_the_run_did(self):
        for words in (("-s",), ("--print-api-summary", "--csv"), ("-s", "-m", "flop_count_sp")):
            live = self.profile(NVPROF, "-f", "-o", "run.db", *words).stderr
            saved = run(NVPROF, "-i", self.tmp / "run.db", *words).stderr
            plain = [re.sub(r"(?m)^(==\d+==|========) ", "", text) for text in (live, saved)]
            self.assertEqual(tables(plain[0]).split("\nGenerated")[0], tables(plain[1]))

    def test_a_profile_is_replaced_only_when_asked(self):
        (self.tmp / "run.db").write_text("precious")
        done = self.profile(NVPROF, "-o", "run.db", status=1)
        self.assertIn("-f", done.stderr)
        self.assertEqual((done.stdout, (self.tmp / "run.db").read_text()), ("", "precious"))
        self.assertIn(f"Generated result file: {self.tmp}/run.db", self.profile(NVPROF, "-f", "-o", "run.db").stderr)
        self.assertEqual(self.names(), ["run.db"])

    def test_a_missing_folder_is_found_before_the_run(self):
        for option in ("-o", "--json", "--log-file"):
            done = self.profile(WARPSIGHT, option, "absent/file", status=1)
            self.assertEqual(done.stdout, "")
            self.assertIn("absent", done.stderr)

    def test_a_file_that_cannot_be_written_loses_no_report(self):
        done = self.profile(WARPSIGHT, "--json", "/dev/full", status=1)
        self.assertIn("No space left on device", done.stderr)
        self.assertIn("early(", done.stderr)

    def test_patterns_in_names(self):
        self.profile(NVPROF, "--log-file", "%h.%q{JOB}.%p.100%%", env={"JOB": "seven"})
        (name,) = self.names()
        pid = re.match(r"==(\d+)==", (self.tmp / name).read_text())[1]
        self.assertEqual(name, f"{socket.gethostname()}.seven.{pid}.100%")

    def test_a_dash_is_standard_output(self):
        done = self.profile(WARPSIGHT, "--json", "-")
        self.assertEqual(json.loads(done.stdout)["schema"], 1)
        self.assertEqual(self.names(), [])

    def test_temporary_files_are_private_and_removed(self):
        script = 'stat -c %a "$WARPSIGHT_SPOOL"; "$0" crash'
        done = self.profile(WARPSIGHT, "sh", "-c", script, env={"TMPDIR": str(self.tmp)}, status=None)
        self.assertEqual(done.stdout, "700\nlaunched\n")
        self.assertEqual(self.names(), [])

    def test_no_output_holds_the_environment(self):
        outputs = ("-o", "run.db", "--json", "run.json", "--html", "run.html", "--perfetto", "run.trace")
        self.profile(WARPSIGHT, *outputs, env={"A_SECRET": "swordfish"})
        self.assertEqual(len(self.names()), 4)
        for path in self.tmp.iterdir():
            self.assertNotRegex(path.read_bytes(), b"A_SECRET|swordfish")


if __name__ == "__main__":
    main()
