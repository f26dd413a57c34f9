"""Three textbook kernels in Numba, at sizes that its simulator gets through in a second or so."""

from collections.abc import Callable
from typing import Any

import numpy as np
from launch_timer import time_kernel
from numba import cuda, float32

TILE = 16
BLOCK = 128


def add(x: Any, y: Any, out: Any) -> None:
    i = cuda.grid(1)
    if i < out.size:
        out[i] = x[i] + y[i]


def block_sums(x: Any, out: Any) -> None:
    sums, own = cuda.shared.array(BLOCK, float32), cuda.threadIdx.x
    sums[own] = x[cuda.grid(1)]
    step = BLOCK // 2
    while step:
        cuda.syncthreads()
        if own < step:
            sums[own] += sums[own + step]
        step //= 2
    if own == 0:
        out[cuda.blockIdx.x] = sums[0]


def matmul(a: Any, b: Any, out: Any) -> None:
    left = cuda.shared.array((TILE, TILE), float32)
    right = cuda.shared.array((TILE, TILE), float32)
    column, row = cuda.grid(2)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    total = float32(0)
    for start in range(0, a.shape[1], TILE):
        left[y, x], right[y, x] = a[row, start + x], b[start + y, column]
        cuda.syncthreads()
        for k in range(TILE):
            total += left[y, k] * right[k, x]
        cuda.syncthreads()
    out[row, column] = total


def measure(name: str, function: Callable[..., None], shape: tuple[Any, Any], inputs: Any, expected: Any) -> None:
    kernel = cuda.jit(function)[shape]
    arrays = [cuda.to_device(array) for array in (*inputs, np.zeros_like(expected))]
    time_kernel(
        name,
        lambda: (kernel(*arrays), cuda.synchronize()),
        lambda: bool(np.allclose(arrays[-1].copy_to_host(), expected, rtol=1e-4)),
    )


def main() -> None:
    random = np.random.default_rng(0)
    x, y = random.random((2, 8192), np.float32)
    measure("Vector add of 8,192", add, (len(x) // BLOCK, BLOCK), (x, y), x + y)
    measure("Reduction of 1,024", block_sums, (1024 // BLOCK, BLOCK), (x[:1024],), x[:1024].reshape(-1, BLOCK).sum(1))
    a, b = random.random((2, 32, 32), np.float32)
    measure("Tiled matmul, 32 cubed", matmul, ((2, 2), (TILE, TILE)), (a, b), a @ b)


main()
