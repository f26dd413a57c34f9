"""usage: with_cupy.py right|slow|bugs"""

import sys
import threading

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
squares = cp.ElementwiseKernel("T a, T b", "T c", "c = (a - b) * (a - b)", "squares")


def right():
    host = np.arange(1024, dtype="f")
    x = cp.asarray(host)
    norm = cp.ReductionKernel("T a", "T b", "a * a", "a + b", "b = sqrt(a)", "0", "norm")
    np.testing.assert_allclose(squares(x, 1).get(), (host - 1) ** 2)
    np.testing.assert_allclose(norm(x).get(), np.linalg.norm(host), rtol=1e-5)
    square = x.reshape(32, 32)
    np.testing.assert_allclose((square @ square).get(), square.get() @ square.get(), rtol=1e-5)
    return x


def slow():
    side = 2048
    source, target = cp.zeros((side, side), "f"), cp.empty((side, side), "f")
    for _ in range(20):
        module.get_function("transpose")((side // 32, side // 8), (32, 8), (target, source, np.int32(side)))
    for row in range(300):
        assert not float(target[row, 0])  # small-copies


def add_to_garbage():
    return cp.empty(30, "f") + 1  # uninitialized


def bugs():
    cp.cuda.set_allocator(cp.cuda.MemoryPool().malloc)
    first, second = cp.zeros(30, "f"), cp.zeros(30, "f")  # allocation
    module.get_function("fill")((1,), (32,), (first,))
    (thread := threading.Thread(target=add_to_garbage)).start()
    thread.join()
    with cp.cuda.Stream(non_blocking=True):
        return first, second + 1  # stream-race


kept = globals()[sys.argv[1]]()
print("done")
