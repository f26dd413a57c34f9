"""scripts/setup installs what is missing and nothing else, on a machine made of stand-in commands."""

import re
import shutil

from harness import ROOT, Case, main, run

SETUP = ROOT / "scripts" / "setup"
COMMANDS = re.findall(r"(?m)^(?:build|test|extra|lint) +\S+ +([^.\s]+)$", SETUP.read_text())
LOG = 'echo "$(basename "$0") $*" >> "$LOG"'
PIP = f"""[ "$3" = install ] || exit 0
{LOG}
while [ "$1" != --target ]; do shift; done
mkdir -p "$2/nvidia/cu13/lib" "$2/nvcc.dist-info"
exit "${{PIP_STATUS:-0}}"
"""
MICROMAMBA = f"""{LOG}
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2/bin"
ln -s "$0" "$2/bin/nvprof"
exit "${{MAMBA_STATUS:-0}}"
"""


class Setup(Case):
    def setUp(self):
        super().setUp()
        self.bin, self.log = self.tmp / "bin", self.tmp / "log"
        self.bin.mkdir()
        self.log.touch()
        shutil.copytree(ROOT / "scripts", self.tmp / "scripts")
        for name in ("basename", "dirname", "env", "grep", "ln", "mkdir", "mv", "rm", "xargs", "echo"):
            (self.bin / name).symlink_to(shutil.which(name))
        for name in COMMANDS:
            self.command(name, ":")
        self.command("id", "echo 0")
        self.command("apt-get", LOG)
        self.command("python3", PIP)
        self.command("../scripts/find-toolkit", ":")

    def command(self, name, script):
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)

    def setup(self, *groups, status=0, **env):
        env = {"PATH": str(self.bin), "LOG": str(self.log), **env}
        done = run(self.tmp / "scripts/setup", *groups, env=env, status=status)
        return done.stdout + done.stderr

    def test_nothing_happens_when_all_is_present(self):
        (self.tmp / "build/ruff/bin").mkdir(parents=True)
        self.command("../build/ruff/bin/ruff", ":")
        self.assertEqual((self.setup("test", "lint"), self.log.read_text()), ("", ""))

    def test_only_what_is_missing_and_asked_for_is_installed(self):
        self.command("cc", 'read -r line; [ "$line" != "#include <zstd.h>" ]')
        for name in ("ninja", "zsh", "mypy"):
            (self.bin / name).unlink()
        self.assertEqual(self.setup("test"), "setup: installing with apt-get: ninja-build libzstd-dev zsh\n")
        self.assertRegex(self.log.read_text(), r"\Aapt-get update.*\napt-get install .*recommends ninja-build libzstd-dev zsh\n\Z")

    def test_ruff_comes_from_pypi_for_linting_alone(self):
        self.assertEqual(self.setup("test"), "")
        self.assertIn("build/ruff: ruff==", self.setup("lint"))
        self.assertRegex(self.log.read_text(), r"pip install .*build/ruff ruff==")

    def test_an_ordinary_user(self):
        (self.bin / "cmake").unlink()
        self.command("id", "echo 1000")
        self.assertIn("ask an administrator to run: apt-get install cmake", self.setup(status=1))
        self.command("sudo", LOG)
        self.assertIn("with sudo apt-get: cmake", self.setup())
        self.assertRegex(self.log.read_text(), r"\Asudo apt-get update.*\nsudo .*apt-get install .* cmake\n\Z")

    def test_another_distribution_is_told_the_packages(self):
        for name in ("cmake", "apt-get"):
            (self.bin / name).unlink()
        self.assertIn("equivalents of these Debian packages: cmake", self.setup(status=1))

    def test_a_toolkit_appears_only_once_it_is_whole(self):
        self.command("../scripts/find-toolkit", "exit 1")
        self.assertIn("pip could not", self.setup(status=1, PIP_STATUS="1"))
        self.assertFalse((self.tmp / "build/cuda").exists())
        self.assertIn("nvidia-cuda-nvcc==", self.setup())
        self.assertEqual([path.name for path in (self.tmp / "build").iterdir()], ["cuda"])
        self.assertTrue((self.tmp / "build/cuda/lib64").is_dir())

    def test_nvprof_comes_from_conda_forge_and_appears_only_once_it_is_whole(self):
        (self.tmp / "build/peers").mkdir(parents=True)
        (self.tmp / "build/stacks/whole").mkdir(parents=True)
        self.assertIn("build/notebook: Jupyter", self.setup("extra"))
        self.assertIn("with micromamba, this would install cuda-nvprof=", self.setup("extra"))
        self.command("micromamba", MICROMAMBA)
        self.assertEqual(self.setup("test"), "")
        self.assertIn("micromamba could not", self.setup("extra", status=1, MAMBA_STATUS="1"))
        self.assertFalse((self.tmp / "build/nvprof").exists())
        self.assertIn("build/nvprof: cuda-nvprof=", self.setup("extra"))
        self.assertIn("--override-channels --channel conda-forge --prefix", self.log.read_text())
        self.assertEqual(self.setup("extra"), "")

    def test_an_unknown_group(self):
        self.assertIn("no group 'tests'", self.setup("tests", status=1))


main()
