"""usage: with_pycuda.py FLOATS"""

import sys

import numpy as np
import pycuda.autoinit  # noqa: F401
from pycuda import driver
from pycuda.compiler import SourceModule

module = SourceModule("""
__global__ void scale(float *values, float factor) {
    values[threadIdx.x] *= factor; // out-of-bounds
}
""")
values = np.arange(int(sys.argv[1]), dtype="f")
module.get_function("scale")(driver.InOut(values), np.float32(3), block=(32, 1, 1))
assert values[5] == 15
print("done")
