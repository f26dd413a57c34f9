"""usage: with_numba.py right|slow|bugs"""

import sys
import warnings

import numpy as np
from numba import cuda, float32
from numba.cuda import config
from numba.cuda.core.errors import NumbaDebugInfoWarning

warnings.simplefilter("error", NumbaDebugInfoWarning)
IN_C = 'extern "C" __device__ int twice(float *result, float x) { *result = 2 * x; return 0; }'
twice = cuda.declare_device("twice", "float32(float32)", link=cuda.CUSource(IN_C))
successor = cuda.jit(lambda x: x + 1)


@cuda.jit
def transpose(out, source):
    x, y = cuda.grid(2)
    out[x, y] = source[y, x]  # uncoalesced


@cuda.jit
def reverse(values, waits):
    tile = cuda.shared.array(64, float32)
    tile[cuda.threadIdx.x] = values[cuda.threadIdx.x]  # out-of-bounds
    if waits:
        cuda.syncthreads()
    values[cuda.threadIdx.x] = tile[63 - cuda.threadIdx.x]  # race


@cuda.jit
def reverse_in_grid(values, nothing):
    value = values[63 - cuda.grid(1) :][0]
    cuda.cg.this_grid().sync()
    values[cuda.grid(1)] = successor(twice(value))


def right():
    values = cuda.to_device(np.arange(64, dtype="f"))
    reverse[1, 64](values, True)
    np.testing.assert_equal(values.copy_to_host(), np.arange(64)[::-1])
    config.CUDA_ENABLE_NRT = True
    reverse_in_grid[4, 16](values, ((), ()))
    np.testing.assert_equal(values.copy_to_host(), 2 * np.arange(64) + 1)
    return values


def slow():
    side = 2048
    source, target = cuda.to_device(np.zeros((side, side), "f")), cuda.device_array((side, side), "f")
    for _ in range(20):
        transpose[(side // 32, side // 8), (32, 8)](target, source)
    assert not target[0].copy_to_host().any()


def bugs():
    values = cuda.to_device(np.arange(60, dtype="f"))  # allocation
    reverse[1, 64](values, False)
    cuda.synchronize()


kept = globals()[sys.argv[1]]()
print("done")
