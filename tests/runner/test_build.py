"""`warpsight app.cu`: building, the cache, and what is said when the build fails."""

import os
import sys
import unittest

from harness import ROOT, WARPSIGHT, Case, main, run, toolkit

sys.path.append(str(ROOT / "tests" / "cuda"))
from soft import SANITIZED, profile

SOURCE = """#include <cstdio>
#include "number.h"
__global__ void say() { printf("%d\\n", NUMBER + MORE); }
int main(int argc, char **argv) { say<<<1, 1>>>(); cudaDeviceSynchronize(); puts(argv[1]); }
"""
SEARCHING = """#include <cstdio>
#include <other.h>
#include "value.h"
extern "C" int library();
int main() { cudaFree(0); printf("%d %d %d %d", FLAG, VALUE, OTHER, library()); }
"""


class Source(Case):
    def profile(self, *arguments, status=0, **env):
        return profile(*arguments, cwd=self.tmp, env={"XDG_CACHE_HOME": f"{self.tmp}/cache", **env}, status=status)

    def failing_nvcc(self, output):
        """The environment in which nvcc only prints that, and fails."""
        (self.tmp / "bin").mkdir(exist_ok=True)
        (self.tmp / "bin/nvcc").write_text(f"#!/bin/sh\ncat <<'END'\n{output}\nEND\nexit 1\n")
        (self.tmp / "bin/nvcc").chmod(0o700)
        (self.tmp / "app.cu").touch()
        return {"CUDA_HOME": str(self.tmp)}

    def test_it_is_built_again_only_when_a_file_has_changed(self):
        (self.tmp / "my app.cu").write_text(SOURCE)
        header = self.tmp / "number.h"

        def outcome():
            done = self.profile("--nvcc-flags", "-DMORE='(2 * 10)'", "my app.cu", "--word")
            return done.stdout.split(), "Building" in done.stderr

        header.write_text("#define NUMBER 1\n")
        self.assertEqual(outcome(), (["21", "--word"], True))
        header.touch()
        self.assertEqual(outcome(), (["21", "--word"], False))
        before = header.stat()
        header.write_text("#define NUMBER 2\n")
        os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
        self.assertEqual(outcome(), (["22", "--word"], True))
        self.assertEqual(sorted(path.name for path in self.tmp.iterdir()), ["cache", "my app.cu", "number.h"])
        self.assertEqual((self.tmp / "cache/warpsight").stat().st_mode & 0o777, 0o700)

    @unittest.skipIf(SANITIZED, "builds five times")
    def test_it_follows_option_files_libraries_and_the_search_for_each(self):
        for folder in ("early", "late", "system"):
            (self.tmp / folder).mkdir()
        (self.tmp / "app.cu").write_text(SEARCHING)
        (self.tmp / "flags").write_text("-DFLAG=1\n-Iearly -I late\n")
        (self.tmp / "late/value.h").write_text("#define VALUE 1\n")
        (self.tmp / "system/other.h").write_text("#define OTHER 1\n")
        flags = ("--nvcc-flags", "-optf flags -isystem system", "--nvcc-flags", "-L early -L late -l l")

        def archive(folder, value):
            (self.tmp / "l.c").write_text(f"int library(void) {{ return {value}; }}")
            run("sh", "-c", f"cc -c l.c && ar rc {folder}/libl.a l.o", cwd=self.tmp)

        def outcome():
            done = self.profile(*flags, "app.cu")
            return done.stdout, "Building" in done.stderr

        archive("late", 1)
        self.assertEqual(outcome(), ("1 1 1 1", True))
        (self.tmp / "notes.txt").touch()
        self.assertEqual(outcome(), ("1 1 1 1", False))
        self.assertIn("is being read", self.profile("-f", "--json", "late/value.h", *flags, "app.cu", status=1).stderr)
        (self.tmp / "flags").write_text("-DFLAG=2\n-Iearly -I late\n")
        self.assertEqual(outcome(), ("2 1 1 1", True))
        (self.tmp / "early/value.h").write_text("#define VALUE 2\n")
        self.assertEqual(outcome(), ("2 2 1 1", True))
        (self.tmp / "system/other.h").write_text("#define OTHER 2\n")
        self.assertEqual(outcome(), ("2 2 2 1", True))
        archive("early", 2)
        self.assertEqual(outcome(), ("2 2 2 2", True))

    def test_known_errors_get_their_remedies(self):
        for output, remedy in [
            ('error: calling a __host__ function("cudaDeviceSynchronize") from a __global__', "cudaStreamTailLaunch"),
            ("a.cu:1:10: fatal error: helper_cuda.h: No such file or directory", "cuda-samples: add --nvcc-flags=-I"),
            ("a.cu:1:10: fatal error: common/book.h: No such file or directory", "common/book.h, name the folder"),
            ('error: identifier "cudaConfigureCall" is undefined', "or cudaLaunchKernel."),
            ("nvcc fatal   : Unsupported gpu architecture 'sm_35'", "does not build for sm_35"),
        ]:
            self.assertIn(remedy, self.profile("app.cu", status=1, **self.failing_nvcc(output)).stderr)

    def test_a_warning_appears_once(self):
        first, second = (f"app.cu({n}): warning #177-D: unused\n  int x;\n      ^\n\n" for n in (1, 2))
        done = self.profile("app.cu", status=1, **self.failing_nvcc(first + first + second + first))
        self.assertIn(f"nvcc.\n{first}{second}warpsight: error", done.stderr)

    def test_a_need_for_a_library_that_the_toolkit_lacks_is_named(self):
        done = self.profile("app.cu", status=1, **self.failing_nvcc("undefined reference to `cutensorCreate'"))
        self.assertIn("app.cu needs cuTENSOR", done.stderr)

    def test_nvccs_messages_go_to_standard_error(self):
        done = self.profile("app.cu", status=1, **self.failing_nvcc("app.cu(3): error: expected a ;"))
        self.assertEqual(done.stdout, "")
        self.assertIn("app.cu(3): error: expected a ;\nwarpsight: error: nvcc could not build app.cu\n", done.stderr)

    def test_a_missing_function_leads_to_the_flags(self):
        done = self.profile("app.cu", status=1, **self.failing_nvcc("undefined reference to `helper()'"))
        self.assertIn("other source files, libraries or -rdc=true in --nvcc-flags", done.stderr)

    def test_a_name_that_nvcc_would_run_as_a_command_is_refused(self):
        for name in ("$(touch made).cu", "`touch made`.cu", '";touch made;".cu', "a,b.cu"):
            (self.tmp / name).touch()
            self.assertIn("rename it", self.profile(name, status=1).stderr)
        self.assertFalse((self.tmp / "made").exists())

    def test_bad_requests(self):
        (self.tmp / "folder.cu").mkdir()
        (self.tmp / "app.cu").touch()
        self.assertIn("folder.cu is not a file", self.profile("folder.cu", status=1).stderr)
        self.assertIn("match its quotes", self.profile("--nvcc-flags", "-DX='", "app.cu", status=1).stderr)
        self.assertIn("XDG_CACHE_HOME can name one", self.profile("app.cu", status=1, XDG_CACHE_HOME="/dev/null").stderr)
        self.assertIn("cannot read none.cu", run(WARPSIGHT, "check", "none.cu", cwd=self.tmp, status=1).stderr)


if __name__ == "__main__":
    main()
