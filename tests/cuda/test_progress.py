"""The line that a long launch shows on a terminal. The kernels last until a test lets them end."""

import os
import re
import signal
import time

from harness import NVPROF, WARPSIGHT, Case, main, not_under_sanitizers, not_under_tsan
from terminal import Terminal

from soft import SOFT, built

NAME = "a_kernel_that_waits_for_the_test"
OWN_OUTPUT = "first line\nhalf a line, "
launcher_only = not_under_tsan("does not watch the launcher, which draws the line")


class Progress(Case):
    def start(self, launches=1, quick=0, command=(WARPSIGHT, *SOFT), **options):
        terminal = Terminal([*command, built("long_launch"), str(launches), str(quick)], **options)
        self.addCleanup(terminal.close)
        return terminal

    def assert_left_no_trace(self, terminal):
        screen = terminal.finish()
        self.assertNotRegex(screen.text, "Running|left unknown|s left")
        self.assertIn(OWN_OUTPUT, screen.text)
        self.assertTrue(screen.scrolls_whole)
        return screen.text

    def test_it_gives_the_share_and_the_time_left_and_spares_the_programs_output(self):
        terminal = self.start(quick=500)
        screen = terminal.wait_for_text(rf"Running {NAME}: (4\d|50)%, about \d+ s left")
        self.assertIn("Running", screen.rows[-1])
        terminal.type("p")
        self.assertEqual(terminal.wait_for_text("\n29\n").text.count("Running"), 1)
        terminal.type("g")
        counted = "".join(f"{i}\n" for i in range(30))
        self.assertIn(f"{OWN_OUTPUT}{counted}end\n", self.assert_left_no_trace(terminal))

    @not_under_tsan("takes half a minute over it")
    def test_a_checked_launch_has_it_too(self):
        self.start(quick=500, command=(WARPSIGHT, "check")).wait_for_text(r": (4\d|50)%, about")

    @launcher_only
    def test_every_ending_erases_it(self):
        endings = {
            "a fault": lambda terminal: terminal.type("f"),
            "SIGKILL": lambda terminal: terminal.type("k"),
            "SIGINT": lambda terminal: terminal.process.send_signal(signal.SIGINT),
        }
        terminals = {name: self.start() for name in endings}
        for name, terminal in terminals.items():
            with self.subTest(name):
                terminal.wait_for_text(rf"{NAME}: 0% after \d+ s, time left unknown")
                endings[name](terminal)
                self.assert_left_no_trace(terminal)
                self.assertNotEqual(terminal.process.returncode, 0)

    @launcher_only
    def test_ctrl_z_gives_the_terminal_back(self):
        terminal = self.start()
        terminal.wait_for_text("Running")
        terminal.process.send_signal(signal.SIGTSTP)
        terminal.wait_for(lambda screen: screen.scrolls_whole and "Running" not in screen.text)
        self.assertTrue(os.WIFSTOPPED(os.waitpid(terminal.process.pid, os.WUNTRACED)[1]))
        terminal.process.send_signal(signal.SIGCONT)
        terminal.wait_for_text("Running")

    def test_launches_of_several_streams_and_processes_share_a_line(self):
        terminal = self.start(2, command=(WARPSIGHT, *SOFT, "sh", "-c", 'exec 3<&0; "$0" "$@" <&3 & "$0" "$@"; wait'))
        self.assertEqual(terminal.wait_for_text(r"\(\+3 more\)").text.count("Running"), 1)

    @launcher_only
    def test_a_narrow_terminal_cuts_the_name(self):
        line = self.start(columns=50).wait_for_text("unknown").rows[-1]
        self.assertRegex(line, r"^a_kernel\w*\.\.\.: 0% after")
        self.assertLess(len(line), 50)

    @launcher_only
    def test_on_a_terminal_of_unknown_size_and_as_nvprof(self):
        terminal = self.start(command=(NVPROF,), rows=0, columns=0, env={"CUDA_VISIBLE_DEVICES": ""})
        terminal.wait_for_text("Running")
        terminal.type("g")
        self.assertRegex(terminal.finish().text, re.compile("end$", re.M))
        self.assertNotIn("left unknown", terminal.screen().text)

    @not_under_sanitizers("sees no more code than in the other tests")
    def test_it_is_only_for_a_terminal_that_can_show_it(self):
        log = self.tmp / "stderr"
        with log.open("w") as file:
            quiet = [self.start(stderr=file), self.start(env={"TERM": "dumb"})]
        for terminal in quiet:
            terminal.wait_for_text("half a line")
        # By the time that a later run shows its line, these would have.
        self.start().wait_for_text(r"after ([3-9]|\d\d+) s")
        for terminal in quiet:
            terminal.type("g")
            terminal.finish()
            self.assertNotIn(b"Running", terminal.written + log.read_bytes())

    @not_under_sanitizers("sees no more code than in the other tests")
    def test_nothing_is_shown_in_the_first_two_seconds(self):
        built("long_launch")
        start = time.monotonic()
        self.start().wait_for_text("Running")
        self.assertGreater(time.monotonic() - start, 2)


if __name__ == "__main__":
    main()
