"""Every command reads its words by the same rules."""

import json
import re
from dataclasses import dataclass

from harness import NVPROF, ROOT, WARPSIGHT, Case, main, run

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


@dataclass(frozen=True)
class Option:
    letter: str
    name: str
    value: str

    @property
    def needs_value(self):
        return bool(self.value) and not re.fullmatch(r"\[.*\]", self.value)


def options_of(command):
    text = run(WARPSIGHT, *command, "--help").stdout
    return [Option(*found) for found in re.findall(r"(?m)^  (?:(-\w), )?(--[\w-]+)(?: (?!--)(\S+))?(?:  |$)", text)]


# The words that name each; none for a profiling run.
COMMANDS = [(), *((path.stem.removeprefix("command_"),) for path in (ROOT / "src" / "cli").rglob("command_*.c"))]
OPTIONS = {command: options_of(command) for command in COMMANDS}
RUN_A_PROGRAM = [(), ("check",)]


class Rules(Case):
    def each(self, test):
        for command in COMMANDS:
            with self.subTest(command):
                test(command)

    def warpsight(self, *words, status=0):
        return run(WARPSIGHT, *words, status=status, cwd=self.tmp, env=NO_GPU)

    def mistake(self, command, *words):
        done = self.warpsight(*command, *words, status=2)
        self.assertEqual(done.stdout, "")
        return re.fullmatch(r"warpsight: error: (.*)\n", done.stderr)[1]

    def assert_mistake(self, command, words, message):
        help_words = " ".join(["warpsight", *command, "--help"])
        self.assertEqual(self.mistake(command, *words), f"{message}; see `{help_words}`")

    def test_the_tables_are_found(self):
        self.assertGreaterEqual(len(COMMANDS), 9)
        for options in OPTIONS.values():
            self.assertLessEqual({"--json", "--force-overwrite", "--help"}, {option.name for option in options})

    def test_help_wins_wherever_it_stands_among_the_options(self):
        def test(command):
            expected = self.warpsight(*command, "--help").stdout
            for words in (["-h"], ["-fh"], ["--json", "x.json", "-h"], ["--frob", "--help"], ["--help", "--json="]):
                done = self.warpsight(*command, *words)
                self.assertEqual((done.stdout, done.stderr), (expected, ""), words)

        self.each(test)
        self.assertIn("Usage:", self.warpsight("diff", "a", "b", "--help").stdout)
        self.assertEqual(list(self.tmp.iterdir()), [])

    def test_unknown_options(self):
        def test(command):
            for word, named in (("--frob", "--frob"), ("--frob=1", "--frob"), ("-Z", "-Z"), ("-fZ", "-fZ")):
                self.assert_mistake(command, [word], f"unknown option '{named}'")
            self.assert_mistake(command, ["--frob", "--nicate"], "unknown option '--frob'")

        self.each(test)

    def test_a_name_is_spelt_out(self):
        def test(command):
            for word, meant in (("--jso", "json"), ("--jsno=x", "json"), ("--force", "force-overwrite")):
                self.assertRegex(self.mistake(command, word), rf"^unknown option '--\w+'. Did you mean --{meant}\?$")

        self.each(test)

    def test_values_that_are_missing_or_unwanted(self):
        def test(command):
            for option in OPTIONS[command]:
                if option.needs_value:
                    for word in filter(None, (option.letter, option.name)):
                        self.assert_mistake(command, [word], f"{word} needs a value")
                elif not option.value:
                    self.assert_mistake(command, [f"{option.name}=1"], f"{option.name} takes no value")
            self.assert_mistake(command, ["--json="], "--json needs a name")

        self.each(test)

    def test_every_way_to_give_a_value(self):
        """A value that looks like an option is still one; what is said of it shows that it arrived."""
        tried = 0
        for command in COMMANDS:
            for option in OPTIONS[command]:
                if "|" not in option.value and option.value not in ("N", "SECONDS", "BYTES", "ARCH", "ID"):
                    continue
                forms = [[option.name, "--help"], [f"{option.name}=--help"]]
                if letter := option.letter:
                    forms += [[letter, "--help"], [f"{letter}--help"], [f"-f{letter[1]}", "--help"]]
                with self.subTest(command=command, option=option.name):
                    (said,) = {self.mistake(command, *words).split(" ", 1)[1] for words in forms}
                    self.assertRegex(said, "['\"]--help['\"]")
                tried += 1
        self.assertGreater(tried, 20)

    def test_numbers(self):
        for command in RUN_A_PROGRAM:
            for word in ("-1", "1s", "nan", "1e10", ""):
                message = f"-t takes a number of seconds from 0 to 999999999, not '{word}'"
                self.assert_mistake(command, ["-t", word], message)
            done = self.warpsight(*command, "--timeout", "90.5", "echo", "ran", status=None)
            self.assertEqual(done.stdout, "ran\n")
        self.assert_mistake(["watch"], ["-n", "1.5"], "-n takes a whole number from 1 to 1000000000, not '1.5'")
        self.assertIn("invalid option : 90.5", run(NVPROF, "--timeout", "90.5", "true", status=5).stderr)

    def test_two_dashes_end_the_options(self):
        def test(command):
            done = self.warpsight(*command, "--", "--help", *(["-h"] if command == ("diff",) else []), status=None)
            self.assertNotEqual(done.returncode, 0)
            self.assertRegex(done.stderr, "error: (unexpected argument '--help'|.*--help(:|$))")

        self.each(test)
        self.assertIn("-f: No such file", self.warpsight("-i", ROOT / "LICENSE", "--", "-f", status=1).stderr)

    def test_a_programs_words_are_its_own(self):
        for command in RUN_A_PROGRAM:
            done = self.warpsight(*command, "echo", "a", "--help", "--", "--json", status=None)
            self.assertEqual(done.stdout, "a --help -- --json\n")

    def test_options_may_follow_other_operands(self):
        for words in (["diff", "a", "b"], ["inspect", "a"]):
            self.assert_mistake(words[:1], [*words[1:], "--frob"], "unknown option '--frob'")
            self.assert_mistake(words[:1], [*words[1:], "c"], "unexpected argument 'c'")
        self.assert_mistake([], ["-i", "a", "b", "--frob"], "unknown option '--frob'")

    def test_the_last_value_counts(self):
        self.assertIn("device t4:", self.warpsight("info", "--model", "a100", "--model=t4").stdout)
        self.assertIn("software device", self.warpsight("--backend", "gpu", "--backend=soft", "--query-events").stdout)

    def test_every_json_file_is_written(self):
        profile = ROOT / "tests" / "profile" / "version-1" / "tour.db"
        operands = {(): ["true"], ("check",): ["true"], ("diff",): [profile, profile], ("inspect",): [WARPSIGHT]}

        def test(command):
            if command in (("doctor",), ("watch",)):  # tests/machine has the stand-ins that these need
                return
            names = [f"{''.join(command)}-{number}.json" for number in (1, 2)]
            words = ["--json", names[0], f"--json={names[1]}", "--json", names[0], *operands.get(command, [])]
            self.warpsight(*command, *words, status=None)
            first, second = (json.loads((self.tmp / name).read_text()) for name in names)
            self.assertEqual((first, first["schema"]), (second, 1))

        self.each(test)

    def test_the_docs_name_no_option_that_a_command_lacks(self):
        lines = re.findall(
            r"warpsight ([a-z]+) ([^`|)#\n]*)", "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
        )
        named = {(name, word) for name, rest in lines for word in re.findall(r"(?<![\w-])--?[a-z][a-z-]*", rest)}
        named = {(name, word) for name, word in named if (name,) in OPTIONS}
        known = {("".join(each), word) for each in OPTIONS for one in OPTIONS[each] for word in (one.letter, one.name)}
        self.assertIn(("diff", "--threshold"), named)
        self.assertEqual(named - known, set())


main()
