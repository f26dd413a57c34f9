"""usage: with_core.py right|bugs"""

import ctypes
import sys

from cuda.bindings import driver, runtime
from cuda.core import Device, LaunchConfig, Linker, LinkerOptions, Program, ProgramOptions, launch

CALLER = """
extern __device__ float twice(float);
extern "C" __global__ void fill(float *out) {
    out[threadIdx.x] = twice(threadIdx.x); // out-of-bounds
}
"""
CALLEE = "__device__ float twice(float x) { return 2 * x; }"

device = Device()
device.set_current()
stream = device.create_stream()


def fill(form, floats):
    options = ProgramOptions(relocatable_device_code=True, link_time_optimization=form == "ltoir" or None)
    parts = [Program(source, "c++", options).compile(form) for source in (CALLER, CALLEE)]
    linked = Linker(*parts, options=LinkerOptions(link_time_optimization=form == "ltoir" or None)).link("cubin")
    values = device.allocate(4 * floats, stream=stream)
    launch(stream, LaunchConfig(grid=1, block=4), linked.get_kernel("fill"), values)
    stream.sync()
    host = (ctypes.c_float * floats)()
    assert not runtime.cudaMemcpy(host, int(values.handle), 4 * floats, runtime.cudaMemcpyKind.cudaMemcpyDefault)[0]
    assert list(host) == [0, 2, 4, 6][:floats]
    return values


def right():
    return [fill(form, 4) for form in ("ptx", "cubin", "ltoir")]


def bugs():
    driver.cuMemAlloc(100)  # leak
    return fill("ltoir", 3)


kept = globals()[sys.argv[1]]()
print("done")
