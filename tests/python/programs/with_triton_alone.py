"""Triton with no torch, on memory from the driver. It writes past the end of its target."""

import ctypes
import sys

import triton
import triton.language as tl

cuda = ctypes.CDLL("libcuda.so.1")


class Array:
    dtype = tl.int32

    def __init__(self, count):
        self.address = ctypes.c_uint64()
        assert cuda.cuMemAllocManaged(ctypes.byref(self.address), ctypes.c_size_t(4 * count), 1) == 0
        self.items = (ctypes.c_int32 * count).from_address(self.address.value)

    def data_ptr(self):
        return self.address.value


@triton.jit
def count_up(target, BLOCK: tl.constexpr):
    tl.store(target + tl.arange(0, BLOCK), tl.arange(0, BLOCK))  # store


assert triton.runtime.driver.active.get_current_target().arch == 80
array = Array(100)
count_up[(1,)](array, BLOCK=128)
assert cuda.cuCtxSynchronize() == 0 and list(array.items) == list(range(100))
assert cuda.cuMemFree_v2(array.address) == 0 and "torch" not in sys.modules
print("done")
