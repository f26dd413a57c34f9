"""Calls are placed in the source, however the program's debug information is laid out and wherever it is kept."""

import re
import shutil
import sqlite3
import unittest
from contextlib import closing
from pathlib import Path

from harness import BUILD, WARPSIGHT, Case, main, nvcc, run

SOURCE = Path(__file__).resolve().with_name("call_sites.cu")
LINES = [
    (text, str(path), number)
    for path in (SOURCE, SOURCE.with_suffix(".h"))
    for number, text in enumerate(path.read_text().splitlines(), 1)
]
SITES = {(found[1], path, line) for text, path, line in LINES if (found := re.search(r"; // in (\S+)$", text))}
# Where each function is called from.
CALLS = {
    "hidden": ("main", "hidden(buffer"),
    "store::Buffer::wipe": ("main", "buffer.wipe()"),
    "upload": ("outer", "{ upload("),
    "store::launch": ("main", "store::launch("),
    "plain": ("main", "plain(buffer"),
}
CALLERS = {
    (function, caller, path, line)
    for function, (caller, call) in CALLS.items()
    for text, path, line in LINES
    if call in text
}
SITE_ROWS = """
    SELECT f.text, p.text, s.line FROM call_sites s
    JOIN strings f ON f.id = s.function LEFT JOIN strings p ON p.id = s.file"""
CALLER_ROWS = """
    SELECT g.text, f.text, p.text, c.line FROM callers c JOIN call_sites s USING (correlation)
    JOIN strings g ON g.id = s.function JOIN strings f ON f.id = c.function JOIN strings p ON p.id = c.file"""
# libdw opens this library to ask a server. It tells that it was asked, and has no file.
DEBUGINFOD = """
#include <stdio.h>
void *debuginfod_begin(void) { return stderr; }
void debuginfod_end(void) {}
int debuginfod_find_debuginfo(void) { return fputs("asked a server", stderr), -1; }
int debuginfod_find_executable(void) { return debuginfod_find_debuginfo(); }
"""


class CallSites(Case):
    maxDiff = None

    def program(self, *flags):
        return shutil.copy(nvcc(SOURCE, "-arch=compute_75", *flags), self.tmp / "app")

    def places(self, program, env=None):
        saved = self.tmp / "run.db"
        self.said = run(WARPSIGHT, "--backend", "soft", "-f", "-o", saved, program, env=env).stderr
        with closing(sqlite3.connect(saved)) as db:
            return set(db.execute(SITE_ROWS)), set(db.execute(CALLER_ROWS))

    def assert_placed(self, program):
        self.assertEqual(self.places(program), (SITES, CALLERS))

    def assert_only_named(self, program, env=None):
        sites, callers = self.places(program, env)
        self.assertLessEqual({"main", "hidden", "store::Buffer::wipe", "plain"}, {site[0] for site in sites})
        self.assertEqual({site[2] for site in sites}, {0})
        self.assertEqual(callers, set())

    def split(self):
        program, debug = self.program("-g"), self.tmp / "app.debug"
        run("objcopy", "--only-keep-debug", program, debug)
        run("objcopy", "--strip-debug", f"--add-gnu-debuglink={debug}", program)
        return program, debug

    def test_dwarf_4_and_5_with_and_without_optimisation(self):
        self.assertEqual((len(SITES), len(CALLERS)), (7, 5))
        for flags in (("-g",), ("-O2", "-Xcompiler=-gdwarf-5"), ("-O2", "-Xcompiler=-gdwarf-4,-no-pie")):
            with self.subTest(flags):
                self.assert_placed(self.program(*flags))

    def test_compressed_sections(self):
        for kind in ("zlib-gabi", "zlib-gnu"):
            with self.subTest(kind):
                program = self.program("-g")
                size = program.stat().st_size
                run("objcopy", f"--compress-debug-sections={kind}", program)
                self.assertLess(program.stat().st_size, size)
                self.assert_placed(program)

    def test_no_table_of_addresses_as_from_clang(self):
        program = self.program("-g")
        run("objcopy", "--remove-section=.debug_aranges", program)
        self.assert_placed(program)

    def test_a_separate_debug_file(self):
        program, debug = self.split()
        self.assert_placed(program)
        (self.tmp / ".debug").mkdir()
        debug.rename(self.tmp / ".debug" / debug.name)
        self.assert_placed(program)

    def test_a_debug_file_of_another_build_is_not_believed(self):
        program, debug = self.split()
        debug.write_bytes(debug.read_bytes() + b"\0")
        self.assert_only_named(program)

    def test_no_server_is_asked_for_a_missing_debug_file(self):
        program, debug = self.split()
        debug.unlink()
        (self.tmp / "client.c").write_text(DEBUGINFOD)
        run("cc", "-shared", "-fPIC", self.tmp / "client.c", "-o", self.tmp / "libdebuginfod.so.1")
        self.assert_only_named(program, {"LD_LIBRARY_PATH": str(self.tmp), "DEBUGINFOD_URLS": self.tmp.as_uri()})
        self.assertNotIn("asked a server", self.said)

    @unittest.skipUnless(shutil.which("addr2line"), "needs addr2line")
    def test_binutils_agree_on_the_lines(self):
        """In DWARF 5, addr2line 2.40 puts some of these in nvcc's temporary file."""
        program = self.program("-O2", "-Xcompiler=-gdwarf-4,-no-pie")
        self.places(program)
        with closing(sqlite3.connect(self.tmp / "run.db")) as db:
            rows = db.execute("SELECT address, text, line FROM call_sites JOIN strings ON id = file").fetchall()
        self.assertEqual(len(rows), len(SITES))
        for address, path, line in rows:
            frames = run("addr2line", "--inlines", "--exe", program, hex(address - 1)).stdout
            self.assertRegex(frames, rf"(?m)^{re.escape(path)}:{line}\b")

    def test_a_copied_build_brings_its_own_elfutils(self):
        loaded = dict(re.findall(r"(lib(?:dw|elf))\.so\.1 => (\S+)", run("ldd", WARPSIGHT).stdout))
        self.assertEqual(set(loaded), {"libdw", "libelf"})
        for path in loaded.values():
            self.assertTrue(Path(path).resolve().is_relative_to(BUILD.resolve()), path)


main()
