"""What tests and benchmarks share: where the build is, running it, and compiling CUDA programs."""

import ctypes
import fcntl
import functools
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

Word = str | Path | int

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("WARPSIGHT_BUILD", ROOT / "build"))
SHARED = ROOT.parent / "shared"
WARPSIGHT = BUILD / "bin" / "warpsight"
NVPROF = BUILD / "bin" / "nvprof"
# Compiled CUDA programs, ours and those of `warpsight app.cu`. All builds of a checkout share it.
CACHE = Path(os.environ.get("WARPSIGHT_TEST_CACHE", ROOT / "build" / "cache"))
EXIT_SKIPPED = 77
# For WARPSIGHT_SOFT_ISA. One that the host lacks falls back to its best. A sanitizer's build has only one.
ISAS = ["avx512"] if os.environ.get("WARPSIGHT_SANITIZE") else ["avx512", "avx2", "portable"]
# A header's guard. Parsing C++'s special mathematical functions is a third of a small compilation.
WITHOUT_SPECIAL_FUNCTIONS = "-D_GLIBCXX_BITS_SPECFUN_H"


def run(
    *command: Word,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    status: int | None = 0,
    timeout: float = 300,
) -> subprocess.CompletedProcess[str]:
    """Runs a command, and raises unless it exits with `status` (None: any)."""
    done = subprocess.run(
        [str(word) for word in command],
        env={**os.environ, "XDG_CACHE_HOME": str(CACHE), **(env or {})},
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
    )
    if status is not None and done.returncode != status:
        raise AssertionError(
            f"{done.args} exited with {done.returncode}, not {status}\n{done.stdout}{done.stderr}"
        )
    return done


def report(*arguments: Word, env: Mapping[str, str] | None = None, status: int | None = 0) -> Any:
    """The JSON report of `warpsight ARGUMENTS`."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "report.json"
        run(WARPSIGHT, "--json", path, *arguments, env=env, status=status)
        return json.loads(path.read_text())


@functools.cache
def toolkit() -> Path:
    """The root of the CUDA toolkit."""
    return Path(run(ROOT / "scripts" / "find-toolkit").stdout.strip())


def toolkit_file(relative: str) -> Path | None:
    """A file of the toolkit, or of the wheels that `scripts/setup extra` adds to a partial one."""
    places = (toolkit() / relative, ROOT / "build" / "peers" / relative)
    return next((path for path in places if path.exists()), None)


def _with_includes(path: Path, seen: set[Path]) -> bytes:
    """The text of a source file and of the project's headers that it includes."""
    if path in seen or not path.is_file():
        return b""
    seen.add(path)
    text = path.read_bytes()
    for name in re.findall(rb'#include\s*["<]([^">]+)', text):
        for folder in (path.parent, ROOT / "kernels"):
            text += _with_includes((folder / name.decode()).resolve(), seen)
    return text


@functools.cache
def _nvcc_release() -> str:
    return run(toolkit() / "bin" / "nvcc", "--version").stdout.split("release")[1][:5]


def nvcc(sources: Path | Sequence[Path], *flags: str) -> Path:
    """Compiles a program, or takes it from the cache, and returns the executable."""
    paths = [sources] if isinstance(sources, Path) else list(sources)
    flags = (WITHOUT_SPECIAL_FUNCTIONS, *flags)
    digest = hashlib.sha256(" ".join(flags).replace(str(ROOT), "").encode())
    digest.update(_nvcc_release().encode())
    for path in paths:
        digest.update(_with_includes(path.resolve(), set()))
    program = CACHE / digest.hexdigest()[:16] / paths[0].stem
    program.parent.mkdir(parents=True, exist_ok=True)
    with (program.parent / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # a test that runs beside this one may be compiling it
        if not program.exists():
            partial = program.with_suffix(".partial")
            command = (ROOT / "scripts" / "with-huge-pages", toolkit() / "bin" / "nvcc")
            run(*command, f"-L{toolkit()}/lib", *flags, *paths, "-o", partial)
            partial.rename(program)
    return program


@functools.cache
def has_gpu() -> bool:
    try:
        return bool(ctypes.CDLL("libcuda.so.1").cuInit(0) == 0)
    except OSError:
        return False


needs_gpu = unittest.skipUnless(has_gpu(), "needs a GPU")
needs_shared = unittest.skipUnless(SHARED.is_dir(), "needs ../shared")


def not_under_tsan(reason: str) -> Any:
    return unittest.skipIf(os.environ.get("WARPSIGHT_SANITIZE") == "thread", f"ThreadSanitizer {reason}")


def not_under_asan(reason: str) -> Any:
    return unittest.skipIf("address" in os.environ.get("WARPSIGHT_SANITIZE", ""), f"AddressSanitizer {reason}")


def not_under_sanitizers(reason: str) -> Any:
    return unittest.skipIf(os.environ.get("WARPSIGHT_SANITIZE"), f"a sanitizer {reason}")


def one_under_sanitizers(*cases: Any) -> Sequence[Any]:
    """For cases that differ in their data and not in the code that they run: a sanitizer gets the first."""
    return cases[:1] if os.environ.get("WARPSIGHT_SANITIZE") else cases


class Case(unittest.TestCase):
    """A test with a scratch folder, `self.tmp`."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.tmp = Path(folder.name)


def main() -> None:
    """Runs a file's tests. If all were skipped, so is the file."""
    result = unittest.main(exit=False, verbosity=2).result
    if not result.wasSuccessful():
        sys.exit(1)
    sys.exit(EXIT_SKIPPED if len(result.skipped) >= result.testsRun else 0)
