"""The wheel gives the command and the notebook's magic, in a fresh environment with no other toolkit."""

import html
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
import zipfile
from pathlib import Path
from types import SimpleNamespace

from harness import BUILD, CACHE, ROOT, Case, main, nvcc, run, toolkit

TOOLS = ROOT / "build" / "notebook"
KERNEL = ROOT / "tests" / "packaging" / "strided.cu"
CELL = r"""#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include "beside.h"
__global__ void strided(float *out) { out[(blockIdx.x * blockDim.x + threadIdx.x) * STRIDE] = 1; }
int main(int argc, char **argv) { // </pre></iframe><script id="from-the-cell"></script>
    float *out;
    cudaMalloc(&out, THREADS * STRIDE * sizeof *out);
    strided<<<THREADS / 256 + !strcmp(argv[1], "overrun"), 256>>>(out);
    cudaDeviceSynchronize();
    printf("%s\xff\n%d\n", argv[1], getpid());
    while (!strcmp(argv[1], "wait")) pause();
    return cudaFree(out);
}
"""
FLAGS = "--nvcc-flags '-O2 -DSTRIDE=8'"
needs_tools = unittest.skipUnless(TOOLS.is_dir(), "needs scripts/setup extra")
made = SimpleNamespace()


def setUpModule():
    if not TOOLS.is_dir():
        return  # each test is then skipped
    folder = tempfile.TemporaryDirectory()
    unittest.addModuleCleanup(folder.cleanup)
    tmp, pip = Path(folder.name), [sys.executable, "-m", "pip", "--disable-pip-version-check"]
    run(*pip, "wheel", "--no-deps", "--no-index", "--no-build-isolation", "--wheel-dir", tmp, ROOT,
        env={"PYTHONPATH": str(TOOLS), "WARPSIGHT_WHEEL_FROM": str(BUILD)})
    (made.wheel,) = tmp.glob("*.whl")
    made.bin = tmp / "my venv" / "bin"
    run(sys.executable, "-m", "venv", "--without-pip", made.bin.parent)
    run(*pip, "--python", made.bin / "python", "install", "--no-index", made.wheel)
    (made.site,) = made.bin.parent.glob("lib/*/site-packages")
    # Where the extra puts NVIDIA's wheels. With a root of its own, warpsight looks in no usual place.
    (made.site / "nvidia").mkdir()
    (made.site / "nvidia" / "cu13").symlink_to(toolkit())
    (tmp / "host").mkdir()
    for tool in ("gcc", "g++", "as", "ld", "rm"):
        (tmp / "host" / tool).symlink_to(shutil.which(tool))
    made.env = {"PATH": str(tmp / "host"), "CUDA_HOME": "", "CUDA_PATH": "", "WARPSIGHT_SYSROOT": str(tmp / "host")}


@needs_tools
class Wheel(Case):
    def test_it_serves_any_python_and_holds_all_that_is_loaded(self):
        version = run(made.bin / "warpsight", "--version").stdout.split()[1]
        self.assertEqual(made.wheel.name, f"warpsight-{version}-py3-none-linux_{os.uname().machine}.whl")
        private = BUILD / "lib" / "warpsight"
        names = set(zipfile.ZipFile(made.wheel).namelist())
        built = {f"warpsight/prefix/{path.relative_to(BUILD)}" for path in private.rglob("*") if path.is_file()}
        self.assertEqual({name for name in built - names if "__pycache__" not in name}, set())
        # A link would become a copy, and the loader would take a library and its copy for two.
        links = [path for path in private.rglob("*") if path.is_symlink()]
        self.assertEqual([path for path in links if path.resolve().name.startswith("libwarpsight")], [])

    def test_it_hides_nothing_of_nvidias(self):
        for name in zipfile.ZipFile(made.wheel).namelist():
            self.assertRegex(name, r"^warpsight(/|-.*\.dist-info/)")
            self.assertNotRegex(name, r"/(nvprof|nvcc)$")
        self.assertFalse((made.bin / "nvprof").exists())

    def test_it_needs_only_libraries_that_every_system_has(self):
        prefix = made.site / "warpsight" / "prefix"
        libraries = run("ldd", prefix / "bin/warpsight", prefix / "lib/warpsight/libwarpsight-soft.so").stdout
        outside = {name for name, path in re.findall(r"lib(\w+)\.so\S* => (.*)", libraries) if str(prefix) not in path}
        self.assertEqual(outside - {"m", "z", "zstd", "lz4", "lzma", "bz2"}, {"c"})

    def test_its_toolkits_are_that_of_the_set_up(self):
        pins = re.findall(r"(?m)^(\S+)==(\d+\.\d+)(\S+)", (ROOT / "scripts/wheels/cuda.txt").read_text())
        expected = [f"{name}=={release}.*" for name, release, _ in pins]
        expected += [f"{name}=={release}{patch}" for name, release, patch in pins]
        self.assertEqual(re.findall(r'"(nvidia-.*)"', (ROOT / "pyproject.toml").read_text()), expected)

    def test_a_build_names_the_packages_that_it_lacks(self):
        (self.tmp / "cc").write_text('#!/bin/sh\n! grep -q -e Zydis -e cmocka -e yajl\n')
        (self.tmp / "cc").chmod(0o755)
        env = {"PATH": f"{self.tmp}:{os.environ['PATH']}"}
        said = run("cmake", "-S", ROOT, "-B", self.tmp / "build", "-DSKBUILD=2", env=env, status=1).stderr
        self.assertIn("sudo apt-get install libyajl-dev libzydis-dev\n", said)


@needs_tools
class Command(Case):
    def test_ptxas_is_found_among_the_packages(self):
        words = [made.bin / "python", "-m", "warpsight", "--gpu", "h100", nvcc(KERNEL)]
        said = run(*words, env=made.env).stderr
        self.assertIn("Uncoalesced", said)
        self.assertNotIn("rougher than usual", said)
        (made.site / "nvidia").rename(made.site / "gone")
        self.addCleanup((made.site / "gone").rename, made.site / "nvidia")
        self.assertIn("rougher than usual", run(*words, env=made.env).stderr)
        self.assertIn("[nvcc]", run(made.bin / "warpsight", KERNEL, env=made.env, status=None).stderr)

    def test_as_nvprof(self):
        said = run(made.bin / "python", "-m", "warpsight.nvprof", "--backend=soft", nvcc(KERNEL)).stderr
        self.assertIn("strided(float*)", said)
        self.assertNotIn("Uncoalesced", said)

    def test_statuses_and_signals_are_those_of_the_program_itself(self):
        for script, status in (("exit 7", 7), ("kill -PIPE $$", 128 + signal.SIGPIPE)):
            run(made.bin / "warpsight", "--backend=soft", "sh", "-c", script, status=status)

    def test_a_signal_reaches_the_program(self):
        script = "trap 'echo stopped; exit' TERM; echo ready; sleep 60 & wait"
        with subprocess.Popen([made.bin / "warpsight", "--backend=soft", "sh", "-c", script],
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
            self.assertEqual(process.stdout.readline(), "ready\n")
            process.terminate()
            self.assertEqual(process.stdout.read(), "stopped\n")


def is_running(process):
    status = Path(f"/proc/{process}/stat")
    try:
        return status.read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@needs_tools
class Notebook(unittest.TestCase):
    """One kernel serves all, in the order of the tests' names."""

    @classmethod
    def setUpClass(cls):
        sys.path.append(str(TOOLS))
        from jupyter_client import KernelManager

        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        tmp = Path(folder.name)
        cls.work, cls.temporary = tmp / "work", tmp / "temporary"
        cls.work.mkdir()
        cls.temporary.mkdir()
        (cls.work / "beside.h").write_text("#define THREADS (1 << 18)\n")
        cls.kernel = KernelManager(transport="ipc", ip=str(tmp / "socket"), connection_file=str(tmp / "kernel.json"))
        cls.kernel.kernel_spec.argv[0] = str(made.bin / "python")
        env = {"PYTHONPATH": str(TOOLS), "HOME": str(tmp), "TMPDIR": str(cls.temporary), "XDG_CACHE_HOME": str(CACHE),
               "NVCC_APPEND_FLAGS": ""}
        cls.kernel.start_kernel(cwd=cls.work, env={**os.environ, **made.env, **env})
        cls.addClassCleanup(cls.kernel.shutdown_kernel, now=True)
        cls.client = cls.kernel.client()
        cls.client.start_channels()
        cls.addClassCleanup(cls.client.stop_channels)
        cls.client.wait_for_ready(timeout=120)
        cls.client.execute_interactive("%load_ext warpsight", timeout=120)

    def execute(self, code, once_printed=lambda: None):
        cell = SimpleNamespace(stdout="", stderr="", shown=[], error=None)

        def take(message):
            kind, content = message["msg_type"], message["content"]
            if kind == "stream":
                setattr(cell, content["name"], getattr(cell, content["name"]) + content["text"])
                if content["name"] == "stdout" and re.search(r"\d\n$", cell.stdout):
                    once_printed()
            elif kind == "display_data":
                cell.shown.append(content["data"])
            elif kind == "error":
                cell.error = "\n".join(content["traceback"])

        self.client.execute_interactive(code, output_hook=take, timeout=120, stop_on_error=False)
        self.assertEqual((os.listdir(self.work), os.listdir(self.temporary)), (["beside.h"], []))
        return cell

    def test_a_report_is_shown_in_a_sandbox(self):
        cell = self.execute(f"%%warpsight --gpu t4 {FLAGS} -- '<b>two words'\n{CELL}")
        self.assertIsNone(cell.error, cell.stderr)
        self.assertRegex(cell.stdout, "^<b>two words\ufffd\n[0-9]+\n$")
        (shown,) = cell.shown
        self.assertRegex(shown["text/plain"], r"(?s)\(t4\).*Uncoalesced stores.* cell\.cu:6\b")
        self.assertEqual(re.findall(r"<(\w+)", shown["text/html"]), ["div", "iframe", "details", "summary", "pre"])
        page = html.unescape(re.search(r'sandbox="allow-scripts" srcdoc="([^"]*)"', shown["text/html"])[1])
        self.assertRegex(page, r"(?s)^<!DOCTYPE html>.*<base href=.about:srcdoc.*from-the-cell.*</html>\s*$")

    def test_an_interrupt_stops_the_program_which_is_still_reported(self):
        cell = self.execute(f"%%warpsight --gpu t4 {FLAGS} -- wait\n{CELL}", self.kernel.interrupt_kernel)
        self.assertEqual(cell.error, "The program was interrupted.")
        self.assertFalse(is_running(cell.stdout.split()[1]))
        self.assertIn("strided(float*)", cell.shown[0]["text/plain"])
        self.assertNotIn("Building", cell.stderr)

    def test_check_fails_the_cell(self):
        cell = self.execute(f"%%warpsight check --gpu t4 {FLAGS} -- overrun\n{CELL}")
        self.assertRegex(cell.stderr, r"(?si)out.of.bounds.* cell\.cu:6\b")
        self.assertEqual(cell.error, "warpsight ended with status 1.")

    def test_compile_errors_have_the_lines_of_the_cell(self):
        cell = self.execute("\n%%warpsight --backend soft\n\nint main() { return missing; }")
        self.assertRegex(cell.stderr, r'(?m)^cell\.cu\(4\): error: identifier "missing"')
        self.assertIn("ended with status", cell.error)
        self.assertEqual(cell.shown, [])

    def test_faulty_lines(self):
        self.assertIn("no closing quotation", self.execute("%%warpsight --gpu 't4\nint x;").stderr)
        self.assertIn("--gpus", self.execute("%%warpsight --gpus t4\nint x;").stderr)

    def test_the_program_ends_with_its_kernel(self):
        self.client.execute(f"%%warpsight --gpu t4 {FLAGS} -- wait\n{CELL}")
        said = ""
        while not (printed := re.search(r"(?m)^(\d+)\n", said)):
            said += self.client.get_iopub_msg(timeout=120)["content"].get("text", "")
        self.assertTrue(is_running(printed[1]))
        self.kernel.signal_kernel(signal.SIGKILL)
        deadline = time.monotonic() + 30
        while is_running(printed[1]) and time.monotonic() < deadline:
            time.sleep(0.02)
        self.assertFalse(is_running(printed[1]))


main()
