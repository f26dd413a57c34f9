"""An installation and the packages work wherever they are put, and leave another nvprof alone."""

import os
import shutil
import tempfile
import unittest
from pathlib import Path

from harness import BUILD, ROOT, Case, main, nvcc, run, toolkit

KERNEL = ROOT / "tests" / "packaging" / "strided.cu"
SYSTEM_PATH = os.pathsep.join(
    folder for folder in os.environ["PATH"].split(os.pathsep) if not os.path.lexists(Path(folder) / "nvprof")
)
USER_OF_LIBRARY = """#include <warpsight_kernels.h>
int main(void) { return wsk_reduce(0, 0, 0, 1, WSK_FLOAT, WSK_SUM, 0) != cudaErrorInvalidValue; }
"""
# Runs its arguments with the checkout and the build covered by empty folders.
WITHOUT_CHECKOUT = ["unshare", "--map-root-user", "--mount", "sh", "-c",
                    'mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && shift 2 && exec "$@"', "sh", BUILD, ROOT]


def install(prefix, path=SYSTEM_PATH, component="Unspecified", **env):
    """By component, which leaves the manifest of the user's own installation alone."""
    return run(shutil.which("cmake"), "--install", BUILD, "--component", component, "--prefix", prefix,
               env={"PATH": path, **env}).stdout


def can_hide_checkout():
    return shutil.which("unshare") and run(*WITHOUT_CHECKOUT, "true", cwd=Path("/"), status=None).returncode == 0


class Installed(Case):
    def profile(self, command, *wrapper, program=None):
        """Expects the stores of a program outside the checkout to be counted."""
        program = program or shutil.copy(nvcc(KERNEL), self.tmp)
        done = run(*wrapper, command, "--backend=soft", "--metrics", "gst_efficiency", program,
                   cwd=self.tmp, env={"XDG_CACHE_HOME": str(self.tmp / "cache")})
        self.assertRegex(done.stderr, r"gst_efficiency .* 12\.50%")
        return done.stderr


class Moved(Installed):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.prefix = Path(folder.name) / "moved"
        install(Path(folder.name) / "first", NVPROF="yes")
        install(Path(folder.name) / "first", component="toolkit")
        (Path(folder.name) / "first").rename(cls.prefix)

    def test_both_names_work_through_links(self):
        for name in ("warpsight", "nvprof"):
            (self.tmp / name).symlink_to(self.prefix / "bin" / name)
        self.assertIn("Uncoalesced", self.profile(self.tmp / "warpsight"))
        self.assertNotIn("Uncoalesced", self.profile(self.tmp / "nvprof"))

    def test_a_prefix_with_a_space(self):
        shutil.copytree(self.prefix, self.tmp / "my tools", symlinks=True, copy_function=os.link)
        old = self.tmp / "old.cu"
        old.write_text(KERNEL.read_text().replace("] = 1;", "] = __shfl(1, 0);"))
        self.profile(self.tmp / "my tools/bin/warpsight", program=old)

    @unittest.skipUnless(can_hide_checkout(), "needs a mount namespace")
    def test_a_source_file_with_the_checkout_gone(self):
        report = self.profile(self.prefix / "bin/warpsight", *WITHOUT_CHECKOUT, program=shutil.copy(KERNEL, self.tmp))
        self.assertIn("strided.cu:", report)

    def test_nothing_leads_back_to_the_build(self):
        for path in self.prefix.rglob("*"):
            if path.is_symlink():
                self.assertTrue(path.resolve(strict=True).is_relative_to(self.prefix.resolve()), path)
            elif path.is_file() and "cuda" not in path.relative_to(self.prefix).parts and path.read_bytes().startswith(b"\x7fELF"):
                self.assertNotRegex(run("readelf", "--dynamic", path).stdout, r"R(UN)?PATH.*\[/", path)

    @unittest.skipUnless(shutil.which("pkg-config"), "needs pkg-config")
    def test_pkg_config(self):
        (self.tmp / "user.c").write_text(USER_OF_LIBRARY)
        env = {"PKG_CONFIG_PATH": str(self.prefix / "lib/pkgconfig")}
        flags = run("pkg-config", "--cflags", "--libs", "warpsight-kernels", env=env).stdout.split()
        run("cc", "user.c", *flags, cwd=self.tmp)
        run(self.tmp / "a.out")

    def test_find_package(self):
        (self.tmp / "user.c").write_text(USER_OF_LIBRARY)
        (self.tmp / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.18)\nproject(user C)\nfind_package(warpsight 0.1 REQUIRED)\n"
            "add_executable(user user.c)\ntarget_link_libraries(user warpsight::kernels)\n"
        )
        run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={self.prefix}", cwd=self.tmp)
        run("cmake", "--build", "build", cwd=self.tmp)
        run(self.tmp / "build/user")


class NvprofName(Case):
    def theirs(self, folder):
        path = self.tmp / folder / "nvprof"
        path.parent.mkdir(parents=True)
        path.write_text("theirs")
        return path

    def test_one_in_the_prefix_is_replaced_only_when_asked(self):
        theirs = self.theirs("bin")
        self.assertIn("NVPROF=yes", install(self.tmp))
        self.assertEqual(theirs.read_text(), "theirs")
        self.assertEqual((self.tmp / "lib/warpsight/bin/nvprof").resolve(), (self.tmp / "bin/warpsight").resolve())
        install(self.tmp, NVPROF="yes")
        self.assertEqual(os.readlink(theirs), "warpsight")
        self.assertNotIn("Leaving", install(self.tmp))

    def test_one_on_the_path_is_not_hidden(self):
        install(self.tmp / "prefix", f"{self.theirs('cuda').parent}:{SYSTEM_PATH}")
        self.assertFalse(os.path.lexists(self.tmp / "prefix/bin/nvprof"))


class Packages(Installed):
    def pack(self, generator, pattern):
        run("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", self.tmp / "out")
        (package,) = (self.tmp / "out").glob(pattern)
        return package

    def test_the_tarball(self):
        run("tar", "-xf", self.pack("TGZ", "*.tar.gz"), "-C", self.tmp)
        (folder,) = self.tmp.glob("warpsight-*")
        self.profile(folder / "bin/nvprof")

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps") and shutil.which("file"), "needs dpkg-dev and file")
    def test_the_deb(self):
        package, root = self.pack("DEB", "*.deb"), self.tmp / "root"
        needed = run("dpkg-deb", "--field", package, "Depends").stdout
        self.assertIn("libzstd1", needed)
        self.assertIn("libopenblas0", needed)
        self.assertNotIn("zydis", needed)
        run("dpkg-deb", "--raw-extract", package, root)
        link, env = root / "usr/bin/nvprof", {"DPKG_ROOT": str(root)}
        self.assertFalse(os.path.lexists(link))
        run(root / "DEBIAN/postinst", "configure", env=env)
        self.profile(link)
        run(root / "DEBIAN/prerm", "remove", env=env)
        self.assertFalse(os.path.lexists(link))
        link.write_text("theirs")
        run(root / "DEBIAN/postinst", "configure", env=env)
        run(root / "DEBIAN/prerm", "remove", env=env)
        self.assertEqual(link.read_text(), "theirs")


main()
