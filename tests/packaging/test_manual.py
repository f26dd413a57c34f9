"""The manual page and the completions cover the tables of commands and options, and work."""

import os
import pty
import re
import select
import shutil
import subprocess
import unittest

from harness import BUILD, ROOT, Case, main, run

STAGED = BUILD / "packaging"
CLI = ROOT / "src" / "cli"
# The names in each command's table.
COMMANDS = {
    path.stem.removeprefix("command_"): re.findall(r'^    \{"([a-z-]+)", ', path.read_text(), re.M)
    for path in CLI.rglob("command_*.c")
}
# Those of a profiling run, but for the ones that are only accepted from old scripts.
OPTIONS = re.findall(r'^ +\{"([a-z-]+)", (?!.*help = NULL)', (CLI / "commands" / "profile" / "option_table.c").read_text(), re.M)


def bash_offers(*words):
    script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _warpsight; printf "%s\\n" "${COMPREPLY[@]}"'
    return run("bash", "-c", script, STAGED / "warpsight.bash", "warpsight", *words, cwd=STAGED).stdout.split()


class Manual(Case):
    def test_the_tables_are_found(self):
        self.assertIn("arch", COMMANDS["inspect"])
        self.assertIn("print-gpu-trace", OPTIONS)

    @unittest.skipUnless(shutil.which("groff"), "needs groff")
    def test_the_manual_page(self):
        page = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", STAGED / "warpsight.1")
        self.assertEqual(page.stderr, "")
        for command in COMMANDS:
            self.assertIn(f"warpsight {command}", page.stdout)
        for option in [*OPTIONS, "json", *(name for names in COMMANDS.values() for name in names)]:
            self.assertRegex(page.stdout, rf"--{option}\b")

    def test_bash_offers_every_command_and_option(self):
        self.assertEqual(set(COMMANDS) - set(bash_offers("")), set())
        for words, options in [([], OPTIONS), *(([name], names) for name, names in COMMANDS.items())]:
            self.assertEqual({f"--{name}" for name in options} - set(bash_offers(*words, "--")), set(), words)

    def test_bash_offers_values(self):
        self.assertEqual(bash_offers("--backend", "s"), ["soft"])
        self.assertEqual(bash_offers("--csv", "--backend", "=", "g"), ["gpu"])
        self.assertEqual(bash_offers("--backend", "="), ["auto", "gpu", "soft"])
        self.assertEqual(bash_offers("-m", "ipc,gld_eff"), ["ipc,gld_efficiency"])
        self.assertEqual(bash_offers("--backend", "soft", "--dee"), ["--deep"])
        self.assertEqual(bash_offers("inspect", "a.out", "--arch", "sm_9"), ["sm_90"])
        self.assertEqual(bash_offers("./app", "--"), [])

    @unittest.skipUnless(shutil.which("zsh"), "needs zsh")
    def test_zsh_completes(self):
        (self.tmp / ".zshrc").write_text(
            f"fpath=('{STAGED}' $fpath); autoload compinit; compinit -u -D; PS1=ready:\n"
            "warpsight() { print -r \"got<$*>\" }\n"
        )
        (self.tmp / "my_program").touch()
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        with subprocess.Popen(["zsh", "-d", "-i"], stdin=theirs, stdout=theirs, stderr=theirs, cwd=self.tmp, start_new_session=True,
                              env={**os.environ, "ZDOTDIR": str(self.tmp), "TERM": "xterm"}) as shell:
            try:
                for typed, expected in (
                    ("insp\t--ar\tsm_9\tmy_p\t", "inspect --arch=sm_90 my_program"),
                    ("--backe\ts\t-m ipc,gld_eff\t ./my_p\t", "--backend=soft -m ipc,gld_efficiency ./my_program"),
                ):
                    self.read_until(ours, "ready:")
                    os.write(ours, f"warpsight {typed}\n".encode())
                    self.assertEqual(self.read_until(ours, "got<(.*)>")[1], expected)
            finally:
                shell.kill()

    def read_until(self, terminal, pattern):
        seen = ""
        while not (match := re.search(pattern, seen)):
            self.assertTrue(select.select([terminal], [], [], 30)[0], seen)
            seen += os.read(terminal, 1).decode(errors="replace")
        return match


main()
