"""usage: with_cupy.py right|slow|bugs"""

import sys

import cupy as cp
import numpy as np

SOURCE = r"""
extern "C" __global__ void transpose(float *out, const float *in, int side) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    out[x * side + y] = in[y * side + x]; // uncoalesced
}
extern "C" __global__ void fill(float *out) {
    out[threadIdx.x] = 1; // out-of-bounds
}
"""
module = cp.RawModule(code=SOURCE)


def right():
    x = cp.arange(1000, dtype="f")
    squares = cp.ElementwiseKernel("T a, T b", "T c", "c = (a - b) * (a - b)", "squares")
    norm = cp.ReductionKernel("T a", "T b", "a * a", "a + b", "b = sqrt(a)", "0", "norm")
    np.testing.assert_allclose(squares(x, 1).get(), (x.get() - 1) ** 2)
    np.testing.assert_allclose(norm(x).get(), np.linalg.norm(x.get()), rtol=1e-5)
    square = x[:64].reshape(8, 8)
    np.testing.assert_allclose((square @ square).get(), square.get() @ square.get())


def slow():
    side = 2048
    source, target = cp.zeros((side, side), "f"), cp.empty((side, side), "f")
    for _ in range(20):
        module.get_function("transpose")((side // 32, side // 8), (32, 8), (target, source, np.int32(side)))
    assert not target[0].get().any()


def bugs():
    first, second = cp.zeros(30, "f"), cp.zeros(30, "f")  # allocation
    module.get_function("fill")((1,), (32,), (first,))
    return first.get(), second


kept = globals()[sys.argv[1]]()
print("done")
