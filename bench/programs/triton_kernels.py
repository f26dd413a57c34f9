"""Three textbook kernels in Triton, on torch's CPU tensors, which a launch has filled when it returns."""

import torch
import triton
import triton.language as tl
from launch_timer import time_kernel


def add(x: tl.tensor, y: tl.tensor, out: tl.tensor, n: tl.tensor, BLOCK: tl.constexpr) -> None:
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i, mask=i < n) + tl.load(y + i, mask=i < n), mask=i < n)


def softmax(x: tl.tensor, out: tl.tensor, columns: tl.tensor, BLOCK: tl.constexpr) -> None:
    column = tl.arange(0, BLOCK)
    i = tl.program_id(0) * columns + column
    row = tl.load(x + i, mask=column < columns, other=-float("inf"))
    powers = tl.exp(row - tl.max(row, axis=0))
    tl.store(out + i, powers / tl.sum(powers, axis=0), mask=column < columns)


def matmul(a: tl.tensor, b: tl.tensor, out: tl.tensor, N: tl.constexpr, TILE: tl.constexpr, STEP: tl.constexpr) -> None:
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, N, STEP):
        k = start + tl.arange(0, STEP)
        left = tl.load(a + rows[:, None] * N + k[None, :])
        total = tl.dot(left, tl.load(b + k[:, None] * N + columns[None, :]), total)
    tl.store(out + rows[:, None] * N + columns[None, :], total)


def main() -> None:
    add_kernel, softmax_kernel, matmul_kernel = map(triton.jit, (add, softmax, matmul))
    x, y, out = torch.rand(3, 1 << 20)
    time_kernel(
        "Vector add of 1,048,576",
        lambda: add_kernel[(len(x) // 1024,)](x, y, out, len(x), BLOCK=1024),
        lambda: bool(out.equal(x + y)),
    )
    rows, shares = torch.randn(1024, 781), torch.zeros(1024, 781)
    time_kernel(
        "Softmax of 1,024 by 781",
        lambda: softmax_kernel[(len(rows),)](rows, shares, 781, BLOCK=1024),
        lambda: bool(shares.allclose(rows.softmax(1))),
    )
    a, b, product = torch.randn(512, 512).half(), torch.randn(512, 512).half(), torch.zeros(512, 512)
    time_kernel(
        "Matmul of halves, 512 cubed",
        lambda: matmul_kernel[(4, 4)](a, b, product, N=512, TILE=128, STEP=32),
        lambda: bool(product.allclose(a.float() @ b.float(), atol=1e-2)),
    )


main()
