"""The command line under both names: what is refused, with which status, and what is passed on."""

import re

from harness import NVPROF, ROOT, SHARED, WARPSIGHT, Case, main, needs_shared, nvcc, run

SOFT = ("--backend", "soft")


class Refusals(Case):
    def test_nvprof_keeps_its_codes_and_messages(self):
        cases = [
            ((), 3, "no application specified."),
            (("--log-file", "%q{UNSET_HERE}", "true"), 4, 'cannot find environment variable "UNSET_HERE"'),
            (("--metrcs", "ipc", "true"), 5, "Encountered invalid option : --metrcs"),
            (("--metrics=ipc", "true"), 5, "Encountered invalid option : --metrics=ipc"),
            (("--print-gpu", "true"), 5, "Encountered invalid option : --print-gpu"),
            (("-ums", "true"), 5, "Encountered invalid option : -ums"),
            (("-u", "weeks", "true"), 5, "Encountered invalid option : weeks"),
            (("-o", "a%z", "true"), 5, "Encountered invalid option : a%z"),
            (("--profile-child-processes", "-o", "one.db", "true"), 5, "%p"),
            (("--metrics",), 6, "Missing argument for option : --metrics"),
            (("sh", "-c", "exit 7"), 9, "Application returned non-zero code 7"),
            (("./absent",), 13, "application not found."),
            (("sh", "-c", "kill -SEGV $$"), 15, "Application received signal 11"),
            (("-i", ROOT / "LICENSE"), 20, "Unable to import nvprof generated profile data."),
        ]
        for words, status, message in cases:
            with self.subTest(words):
                text = run(NVPROF, *SOFT, *words, status=status, cwd=self.tmp).stderr
                self.assertRegex(text, f"======== Error: .*{re.escape(message)}")

    def test_warpsight_says_what_was_meant(self):
        (self.tmp / "app").touch(0o755)
        (self.tmp / "run.db").touch()
        cases = [
            (("--metrcs=ipc", "true"), 2, "Did you mean --metrics?"),
            (("-m", "gld_eficiency", "true"), 2, "Did you mean gld_efficiency?"),
            (("-m", "warps_launched", "true"), 2, "ask for it with --events"),
            (("--timeout", "soon", "true"), 2, "takes a number of seconds"),
            (("--kernels", "scan[", "true"), 2, "regular expression"),
            (("--fail-on", "uncoalescd", "true"), 2, "uncoalesced"),
            (("-m", "inst_replay_overhead", "true"), 1, "needs a GPU"),
            (("docter",), 127, "Did you mean `warpsight doctor`?"),
            (("app",), 127, "write ./app"),
            (("run.db",), 126, "use -i run.db"),
        ]
        for words, status, message in cases:
            with self.subTest(words):
                self.assertIn(message, run(WARPSIGHT, *SOFT, *words, status=status, cwd=self.tmp).stderr)


class Running(Case):
    def test_the_programs_words_output_and_status_are_its_own(self):
        script = 'echo "$@"; exit 7'
        done = run(WARPSIGHT, *SOFT, "sh", "-c", script, "sh", "--help", "-o", "a b", status=7)
        self.assertEqual(done.stdout, "--help -o a b\n")

    def test_a_program_may_have_a_commands_name(self):
        program = self.tmp / "info"
        program.write_text("#!/bin/sh\necho mine\n")
        program.chmod(0o755)
        env = {"PATH": f"{self.tmp}:/usr/bin:/bin"}
        for words in (("./info",), ("--", "info")):
            self.assertEqual(run(WARPSIGHT, *words, cwd=self.tmp, env=env).stdout, "mine\n")

    def test_nvprof_adds_only_the_modelled_card_and_quiet_prints_none(self):
        program = nvcc(ROOT / "tests" / "hardware" / "endings.cu")
        lines = run(NVPROF, *SOFT, "--print-gpu-summary", program).stderr.splitlines()
        headings = [re.sub(r"==\d+== ", "", line).split(":")[0].split()[0] for line in lines]
        self.assertEqual(headings, ["NVPROF", "Modelled", "Profiling", "Profiling", "Type", "GPU"])
        self.assertEqual(run(NVPROF, *SOFT, "--quiet", program).stderr, "")

    def test_obsolete_options_warn_only_where_something_is_ignored(self):
        self.assertNotIn("ignored", run(NVPROF, *SOFT, "--openacc-profiling", "off", "true").stderr)
        self.assertIn("--cpu-profiling on is not", run(NVPROF, *SOFT, "--cpu-profiling", "on", "true").stderr)

    @needs_shared
    def test_every_option_of_nvprof_is_known(self):
        reference = (SHARED / "reference" / "nvprof.md").read_text().split("## 2.")[0]
        rows = [line.split("|")[1] for line in reference.splitlines() if line.startswith("| --")]
        names = set(re.findall(r"--[a-z][a-z-]+", " ".join(rows)))
        self.assertGreater(len(names), 60)
        self.assertEqual(names - set(re.findall(r"--[a-z-]+", run(NVPROF, "--help").stdout)), set())


if __name__ == "__main__":
    main()
