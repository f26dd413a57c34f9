"""No command loses a file, shares one between outputs or ranks, or saves a secret."""

import json
import os
import shutil
import sqlite3
import stat

from gate import SOFT, program
from harness import NVPROF, WARPSIGHT, Case, main, run

WRITERS = ("--json", "--html", "--perfetto", "--sarif", "--log-file")
MACHINE = (("info",), ("topo",), ("doctor",), ("inspect", "app"))


class Guard(Case):
    def setUp(self):
        super().setUp()
        shutil.copy(program(), self.tmp / "app")
        self.here(*SOFT, "-o", "a.db", "./app", "plain")

    def here(self, *command, **options):
        return run(*command, cwd=self.tmp, **options)

    def files(self):
        return {path: path.read_bytes() for path in self.tmp.rglob("*") if path.is_file()}

    def refused(self, message, *command, status=1):
        """The command fails before the program runs, and leaves every file as it was."""
        before = self.files()
        done = self.here(*command, status=status)
        self.assertIn(message, done.stderr)
        self.assertNotIn("own output", done.stdout + done.stderr)
        self.assertEqual(self.files(), before)

    def commands(self, name):
        """Each way to write a file, and the status with which it refuses."""
        yield from (((*SOFT, option, name, "./app", "fine"), 1) for option in WRITERS)
        yield from (((WARPSIGHT, "check", option, name, "./app", "fine"), 1) for option in ("--sarif", "--json"))
        yield (WARPSIGHT, "diff", "--json", name, "a.db", "a.db"), 2
        yield from (((WARPSIGHT, words[0], f"--json={name}", *words[1:]), 1) for words in MACHINE)

    def test_each_output_replaces_its_own_kind_and_no_other(self):
        out = self.tmp / "out"
        earlier = b'{"schema": 1, "version": 3, "traceEvents": []}'
        for command, status in self.commands("out"):
            with self.subTest(command):
                out.write_bytes(earlier)
                self.refused("use -f", *command, status=status)
                out.write_bytes(b"")
                out.chmod(0o640)
                for _ in range(2):
                    self.assertNotIn("use -f", self.here(*command, status=None).stderr)
                    self.assertGreater(out.stat().st_size, 0)
                    self.assertEqual(stat.S_IMODE(out.stat().st_mode), 0o640)
                earlier = out.read_bytes()

    def test_files_that_look_like_an_output_are_kept(self):
        for option, text in [
            ("--perfetto", '{"traceEvents":[{"ph":"M"}],"displayTimeUnit":"ns"}\n'),
            ("--html", "<!DOCTYPE html>\n<title>warpsight</title>"),
            ("--log-file", "==12== Memcheck, a memory error detector\n"),
            ("--log-file", "warpsight: things to try\n"),
            ("--log-file", "\n1. first of all\n"),
        ]:
            (self.tmp / "out").write_text(text)
            self.refused("use -f", *SOFT, option, "out", "./app", "fine")

    def test_every_kind_of_log_can_be_written_again(self):
        for words in [
            (NVPROF, "./app", "fine"),
            (NVPROF, "--backend", "soft", "--csv", "./app", "fine"),
            (NVPROF, "-i", "a.db"),
            (WARPSIGHT, "-i", "a.db"),
            (WARPSIGHT, "-i", "a.db", "a.db"),
            (*SOFT, "./app", "fault"),
            (*SOFT, "./app", "skip"),
        ]:
            with self.subTest(words):
                for _ in range(2):
                    self.here(words[0], "--log-file", "log", *words[1:])

    def test_force_replaces_any_file_but_an_input(self):
        for command, _ in self.commands("out"):
            (self.tmp / "out").write_text("mine")
            place = 1 if command[1].startswith("-") else 2
            self.here(*command[:place], "-f", *command[place:], status=None)
            self.assertNotEqual((self.tmp / "out").read_text(), "mine", command)

    def test_an_input_is_never_replaced(self):
        (self.tmp / "job").mkdir()
        for name in ("job/0.db", "job/1.db"):
            shutil.copy(self.tmp / "a.db", self.tmp / name)
        (self.tmp / "data").write_text("1 2 3")
        (self.tmp / "link").symlink_to("a.db")
        os.link(self.tmp / "a.db", self.tmp / "twin")
        for *words, status in [
            ("-f", "-i", "a.db", "--json", "link", 1),
            ("-f", "-i", "a.db", "--log-file", "twin", 1),
            ("-f", "-i", "job", "--html", "job/0.db", 1),
            ("-f", "-i", "job", "--log-file", "job/1.db", 1),
            ("-f", "--json", "data", "./app", "fine", "--input=data", 1),
            ("-f", "-o", "app", "env", "./app", "fine", 1),
            ("check", "-f", "--json", "app", "./app", "fine", 1),
            ("diff", "-f", "job/0.db", "a.db", "--json", "./a.db", 2),
            ("inspect", "-f", "--json=app", "app", 1),
        ]:
            with self.subTest(words):
                self.refused("is being read", WARPSIGHT, *words, status=status)
        self.refused("is being read", "sh", "-c", '"$0" -f -i - --json a.db < a.db', WARPSIGHT)

    def test_a_report_in_a_jobs_folder_is_not_one_of_its_ranks(self):
        (self.tmp / "job").mkdir()
        for name in ("job/0.json", "job/1.json"):
            shutil.copy(self.tmp / "a.db", self.tmp / name)
        for _ in range(2):
            self.here(WARPSIGHT, "-i", "job", "--json", "job/all.json", "--log-file", "job/log")
            report = json.loads((self.tmp / "job/all.json").read_text())
            self.assertEqual((len(report["ranks"]), report["partial"]), (2, False))

    def test_two_outputs_never_share_a_file(self):
        (self.tmp / "link").symlink_to("new")
        for words in [
            ("-o", "new", "--json", "./new"),
            ("--html", "link", "--log-file", "new"),
            ("--json", "new.%p", "--perfetto", "new.%p"),
            ("--json", "-", "--log-file", "%1"),
            ("--json", "-", "--html", "/dev/stdout"),
        ]:
            with self.subTest(words):
                self.refused("cannot take both", *SOFT, "-f", *words, "./app", "fine")
        self.here(*SOFT, "--json", "/dev/null", "--html", "/dev/null", "./app", "fine")

    def test_nothing_is_touched_unless_the_run_starts(self):
        self.here(*SOFT, "--log-file", "log", "./app", "fine")
        self.here(WARPSIGHT, "inspect", "--json=found.json", "app")
        (self.tmp / "app.cu").write_text("int main() {}")
        (self.tmp / "junk").write_bytes(b"\1\2\3")
        (self.tmp / "junk").chmod(0o755)
        self.refused("use -f", *SOFT, "--log-file", "app.cu", "1024")
        for log in ("log", "new", "new.%p"):
            self.refused("cannot find absent", *SOFT, "--log-file", log, "absent", status=127)
            self.refused("cannot run", *SOFT, "--log-file", log, "./junk")
            self.refused("Unable to import", NVPROF, "--log-file", log, "-i", "junk", status=20)
        self.refused("junk", WARPSIGHT, "inspect", "--json=found.json", "junk")

    def test_a_file_that_the_program_makes_meanwhile_is_kept(self):
        done = self.here(*SOFT, "--json", "out", "sh", "-c", "./app fine; echo mine > out", status=1)
        self.assertIn("fine(", done.stderr)
        self.assertEqual((self.tmp / "out").read_text(), "mine\n")

    def test_a_link_stays_a_link_and_a_profile_keeps_its_mode(self):
        (self.tmp / "link").symlink_to("a.db")
        (self.tmp / "a.db").chmod(0o600)
        self.refused("Use -f", *SOFT, "-o", "link", "./app", "fine")
        self.here(*SOFT, "-f", "-o", "link", "./app", "fine")
        self.assertTrue((self.tmp / "link").is_symlink())
        self.assertEqual(stat.S_IMODE((self.tmp / "a.db").stat().st_mode), 0o600)
        self.assertNotIn("strided", self.here(WARPSIGHT, "-i", "a.db").stdout)

    def test_json_on_standard_output_stands_alone(self):
        for command in (SOFT, (WARPSIGHT, "check")):
            for name in ("-", "/dev/stdout"):
                done = self.here(*command, "--json", name, "./app", "fine")
                self.assertEqual(json.loads(done.stdout)["schema"], 1)
                self.assertIn("own output", done.stderr)
        self.here("sh", "-c", 'echo first > all; "$0" -i a.db --json /dev/stdout >> all', WARPSIGHT)
        self.assertTrue((self.tmp / "all").read_text().startswith("first\n{"))

    def test_ranks_never_share_a_file(self):
        (self.tmp / "link.json").symlink_to("target.json")
        for rank in ("0", "1"):
            # The outer launcher's variables are those of a job of one.
            env = {"RANK": "0", "WORLD_SIZE": "1", "PMI_RANK": rank, "PMI_SIZE": "2"}
            self.here(*SOFT, "--json", "link.json", "--html", "%%q{PMI_RANK}", "./app", "fine", env=env)
            self.here(WARPSIGHT, "check", "--json", "check.json", "./app", "fine", env=env)
            self.here(WARPSIGHT, "topo", "--json", "topo.json", env=env)
        forms = ("link.{}.json", "%q{{PMI_RANK}}.{}", "check.{}.json", "topo.{}.json")
        made = {path.name for path in self.files()} - {"app", "a.db"}
        self.assertEqual(made, {form.format(rank) for form in forms for rank in (0, 1)})

    def test_no_output_holds_a_secret(self):
        outputs = [word for option in ("-o", *WRITERS) for word in (option, f"out{option}")]
        words = ("--api-key=swordfish", "--password", "sword fish", "https://ann:swordfish@host/x", "--size", "4")
        self.here(*SOFT, *outputs, "./app", "fine", *words)
        for name in outputs[1::2]:
            self.assertNotRegex((self.tmp / name).read_bytes(), b"fish")
        command = json.loads((self.tmp / "out--json").read_text())["processes"][0]["command"]
        self.assertEqual(command, "./app fine --api-key=*** --password *** https://***@host/x --size 4")

    def test_nor_does_one_made_from_a_file_that_has_it(self):
        database = sqlite3.connect(self.tmp / "a.db")
        database.execute("UPDATE strings SET text = './app --token swordfish' WHERE text = './app plain'")
        database.commit()
        database.close()
        done = self.here(WARPSIGHT, "-i", "a.db", "-o", "b.db")
        self.assertIn("./app --token ***", done.stdout)
        self.assertNotIn(b"swordfish", (self.tmp / "b.db").read_bytes())


if __name__ == "__main__":
    main()
