"""--fail-on, diff and check succeed only on complete evidence, and a stopped run leaves no process."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

from gate import SOFT, flowed, program
from harness import NVPROF, WARPSIGHT, Case, main, run


def limited(*command):
    """The command, where no file can grow past a few records."""
    return ("sh", "-c", 'ulimit -f 4; exec "$@"', "sh", *command)


def lives(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Verdicts(Case):
    def says(self, message, *command, status=1, **options):
        done = run(*command, status=status, cwd=self.tmp, **options)
        self.assertIn(message, flowed(done.stderr))
        return done

    def saved(self, how, *options):
        path = self.tmp / f"{how}{len(options)}.db"
        run(*SOFT, "-o", path, *options, program(), how, status=None)
        return path

    def test_a_gate_fails_where_it_saw_the_mistake(self):
        for how in ("plain", "beside", "quit"):
            with self.subTest(how):
                gate = ("--fail-on", "uncoalesced", "--fail-on", "bank-conflict")
                self.says("found uncoalesced", *SOFT, *gate, program(), how)
        run(*SOFT, "--fail-on", "uncoalesced", program(), "fine")
        run(*SOFT, "--fail-on", "all", "--fail-on", "-uncoalesced,-small-grid", program(), "plain")

    def test_a_gate_fails_where_it_did_not_see_all(self):
        for how, cause in [
            ("skip", "no use of CUDA was recorded"),
            ("allocate", "No kernel or copy was recorded"),
            ("copy", "No kernel was recorded"),
            ("misshapen", "a launch failed"),
            ("fault", "the program has a bug"),
            ("refused", "could not be run or recorded"),
        ]:
            with self.subTest(how):
                path = self.tmp / how
                self.says(cause, *SOFT, "-o", path, "--fail-on", "uncoalesced", program(), how)
                self.says(cause, WARPSIGHT, "--fail-on", "uncoalesced", "-i", path)
        gate = (*SOFT, "--fail-on", "uncoalesced", program(), "many")
        self.says("TMPDIR can name", *gate, env={"TMPDIR": "absent"})
        self.says("the profile is partial", *limited(*gate))

    def test_one_bad_rank_fails_a_jobs_gate(self):
        fine, gate = self.saved("fine"), (WARPSIGHT, "--fail-on", "uncoalesced", "-i")
        run(*gate, fine, fine)
        (self.tmp / "torn.db").write_bytes(fine.read_bytes()[:5000])
        for bad in (self.saved("skip"), self.saved("fault"), self.tmp / "torn.db"):
            self.assertIn(bad.name, self.says("cannot be judged", *gate, fine, bad).stderr.splitlines()[-1])

    def test_a_torn_file_in_a_folder_is_a_rank_if_its_name_is_like_theirs(self):
        whole = self.saved("fine").read_bytes()
        (self.tmp / "job").mkdir()
        for name, data in (("run.0", whole), ("run.1", whole), ("notes.txt", b"notes")):
            (self.tmp / "job" / name).write_bytes(data)
        gate = (WARPSIGHT, "--fail-on", "uncoalesced", "-i", "job")
        self.says("notes.txt is no profile", *gate, status=0)
        (self.tmp / "job/run.2").write_bytes(whole[:5000])
        self.says("cannot be judged: job/run.2", *gate)

    def test_all_lists_what_it_could_not_judge(self):
        self.says("could not check jit", *SOFT, "--fail-on", "all,-small-grid", program(), "fine", status=0)

    def test_a_plain_run_fails_if_the_device_refused_something(self):
        self.says("cudaGetExportTable", *SOFT, program(), "refused")
        self.says("cudaGetExportTable", NVPROF, "--backend", "soft", program(), "refused", status=12)

    def test_only_what_is_known_is_said_of_a_run_with_no_kernels(self):
        self.assertNotIn("warning", run(*SOFT, program(), "copy").stderr)
        text = self.says("profile is partial", *limited(*SOFT, program(), "many"), status=0).stderr
        self.assertNotRegex(text, "No kernels ran|No findings")

    def test_an_example_opens_as_it_is_printed(self):
        text = flowed(run(*SOFT, program(), "plain", cwd=self.tmp).stderr)
        self.assertIn("Rule: uncoalesced", (self.tmp / re.search(r"See (.*?\.cu)\.", text)[1]).read_text())

    def test_check_says_what_it_did_not_look_for_and_what_failed(self):
        done = self.says("the limit is 1,024", WARPSIGHT, "check", "--json", "-", program(), "misshapen", status=0)
        self.assertRegex(done.stderr.splitlines()[-1], "No defects found.*Not looked for: paths that this run")
        (failed,) = json.loads(done.stdout)["failed_calls"]
        self.assertEqual((failed["call"], Path(failed["file"]).name), ("cudaLaunchKernel", "gate.cu"))

    def test_check_fails_when_records_are_lost(self):
        done = self.says("not fully checked", *limited(WARPSIGHT, "check", "--json", "-", program(), "many"))
        self.assertNotIn("No defects", done.stderr)
        self.assertTrue(json.loads(done.stdout)["partial"])

    def test_diff_needs_both_runs_whole(self):
        fine = self.saved("fine")
        for how, cause in [("copy", "holds no kernel"), ("fault", "has a bug"), ("refused", "could not be run")]:
            other = self.saved(how)
            for pair in ((fine, other), (other, fine)):
                done = self.says(cause, WARPSIGHT, "diff", *pair, "--json", "-", status=2)
                self.assertTrue(json.loads(done.stdout)["failed"])

    def test_diff_needs_the_figures_and_rules_that_are_named(self):
        fine = self.saved("fine")
        timed = self.tmp / "timed.log"
        timed.write_text(
            "==1== Profiling result:\n"
            "            Type  Time(%)      Time     Calls       Avg       Min       Max  Name\n"
            " GPU activities:  100.00%  2.0000us         1  2.0000us  2.0000us  2.0000us  fine(int*)\n"
        )
        for pair, check, cause in [
            ((fine, timed), "--threshold=total_ns=1", "BEFORE's times are estimated, and AFTER's measured"),
            ((timed, timed), "--threshold=gst_efficiency=1", "neither file has the figure gst_efficiency"),
            ((fine, timed), "--threshold=gst_efficiency=1", "AFTER has no gst_efficiency for fine(int*)"),
            ((fine, fine), "--fail-on=jit", "jit could not be checked"),
        ]:
            self.says(cause, WARPSIGHT, "diff", *pair, check, status=2)
        self.says("is not comparable: calls, total_ns, gld_", WARPSIGHT, "diff", timed, fine, "--threshold=5", status=0)

    def test_diff_sees_a_cost_that_was_absent_and_keeps_every_threshold(self):
        fine, upload, many = (self.saved(how) for how in ("fine", "upload", "many"))
        self.says("past the threshold", WARPSIGHT, "diff", fine, upload, "--threshold", "bytes=1000")
        self.says("past the threshold", WARPSIGHT, "diff", fine, many, "--threshold=5", "--threshold=1000000")
        gate = ("--fail-on", "uncoalesced", "--fail-on", "bank-conflict")
        self.says("found uncoalesced", WARPSIGHT, "diff", fine, self.saved("plain"), *gate)


class Stopping(Case):
    # One process in the background, one in a session of its own with no parent, and the program.
    SCRIPT = 'sleep 100 & echo pid $!; (setsid sleep 100 & echo pid $!); "$0" hang; echo next'

    def assert_all_ended(self, output):
        pids = [int(pid) for pid in re.findall(r"pid (\d+)", output)]
        left = [pid for pid in pids if lives(pid)]
        for pid in left:
            os.kill(pid, signal.SIGKILL)
        self.assertEqual((len(pids), left), (3, []))

    def test_a_timeout_ends_every_process_and_fails_a_gate(self):
        done = run(*SOFT, "--timeout", 1, "--fail-on", "uncoalesced", "sh", "-c", self.SCRIPT, program(), status=1)
        self.assertIn("ran out of time", done.stderr)
        self.assert_all_ended(done.stdout)

    def test_a_signal_ends_every_process(self):
        for number, first, fatal in [
            (signal.SIGTERM, "", signal.SIGTERM),
            (signal.SIGHUP, "", signal.SIGHUP),
            (signal.SIGTERM, "trap '' TERM; ", signal.SIGKILL),
        ]:
            command = [*SOFT, "--quiet", "sh", "-c", first + self.SCRIPT, program()]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
                output = "".join(process.stdout.readline() for _ in range(4))
                process.send_signal(number)
                self.assertEqual(process.wait(30), 128 + fatal)
            self.assert_all_ended(output)

    def test_killing_warpsight_kills_the_program(self):
        env = {**os.environ, "TMPDIR": str(self.tmp)}
        with subprocess.Popen([*SOFT, program(), "hang"], stdout=subprocess.PIPE, env=env) as process:
            pid = next(int(line[4:]) for line in process.stdout if line.startswith(b"pid "))
            process.kill()
            try:
                process.communicate(timeout=30)  # the output ends with the program
            except subprocess.TimeoutExpired:
                os.kill(pid, signal.SIGKILL)
                raise

    def test_a_program_that_obliges_has_still_been_cut_short(self):
        done = run(WARPSIGHT, "check", "--timeout", 0.3, "--json", "-", program(), "obliging", status=1)
        self.assertEqual(json.loads(done.stdout)["incomplete"], "it ran out of time")
        run(*SOFT, "--timeout", 1, "-o", self.tmp / "db", program(), "obliging")
        self.assertIn("is partial", run(WARPSIGHT, "--fail-on", "uncoalesced", "-i", self.tmp / "db", status=1).stderr)

    def test_work_in_the_background_is_part_of_the_run(self):
        script = '(sleep 0.2; "$0" plain) & "$0" fine'
        done = run(*SOFT, "--fail-on", "uncoalesced", "sh", "-c", script, program(), status=1)
        self.assertIn("found uncoalesced", done.stderr)


if __name__ == "__main__":
    main()
