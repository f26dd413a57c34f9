"""Cubins on the software device: those that ptxas left a copy of the PTX in, and NVRTC's."""

import json
import unittest

from harness import BUILD, WARPSIGHT, Case, main, not_under_sanitizers, run, toolkit, toolkit_file

from soft import PROGRAMS, flowed

SOURCE = """__device__ float table[4] = {5, 6, 7, 8};
extern "C" __global__ void fill(float *out) {
    float value = table[threadIdx.x] * 2;
    out[threadIdx.x] = value;
}
"""
NVRTC = next(toolkit().glob("lib*/libnvrtc.so.1[23]"), None)


@not_under_sanitizers("would see each library before it is ready")
@unittest.skipUnless(NVRTC and toolkit_file("include/cuda.h"), "needs NVRTC")
class Cubins(Case):
    def check(self, file, *link):
        loader, driver = self.tmp / "loader", BUILD / "lib/warpsight/stubs/libcuda.so"
        flags = (f"-I{toolkit()}/include", driver, NVRTC, f"-Wl,-rpath,{NVRTC.parent}", *link)
        run("cc", PROGRAMS / "loader.c", "-o", loader, *flags)
        done = run(WARPSIGHT, "check", "--json", self.tmp / "r.json", "-f", loader, file, status=1)
        defects = json.loads((self.tmp / "r.json").read_text())["defects"]
        return done, [(defect["kind"], defect["file"], defect["line"]) for defect in defects]

    def setUp(self):
        super().setUp()
        self.source = self.tmp / "a k.cu"
        self.source.write_text(SOURCE)

    def assert_runs(self, file, *link):
        done, defects = self.check(file, *link)
        self.assertEqual((done.stdout, defects), ("14\n", [("out-of-bounds", str(self.source), 4)]))

    def cubin(self, *flags):
        run(toolkit() / "bin/nvcc", "-cubin", "-arch=sm_90", *flags, self.source, "-o", self.tmp / "k.cubin")
        return self.tmp / "k.cubin"

    def test_one_with_line_tables_runs_and_has_its_lines(self):
        self.assert_runs(self.cubin("-lineinfo"))

    def test_one_without_is_refused_with_the_remedy(self):
        self.assertIn("Compile it with -lineinfo", flowed(self.check(self.cubin())[0].stderr))

    def test_nvrtcs_however_the_program_is_bound(self):
        self.assert_runs(self.source, "-Wl,-z,lazy")
        self.assert_runs(self.source, "-Wl,-z,now", "-fno-plt")


if __name__ == "__main__":
    main()
