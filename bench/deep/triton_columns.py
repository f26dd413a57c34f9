"""Sums each column of a row-major matrix with one Triton program, whose loads are a row apart."""

import torch
import triton
import triton.language as tl

SIDE = 4096


@triton.jit
def column_sums(matrix, sums, side: tl.constexpr):  # type: ignore[no-untyped-def]
    column = tl.program_id(0)
    values = tl.load(matrix + tl.arange(0, side) * side + column)  # the mistake
    tl.store(sums + column, tl.sum(values))


def main() -> None:
    matrix, sums = torch.ones(SIDE, SIDE, device="cuda"), torch.empty(SIDE, device="cuda")
    for _ in range(200):
        column_sums[(SIDE,)](matrix, sums, SIDE)
    torch.cuda.synchronize()
    assert sums.min().item() == sums.max().item() == SIDE


if __name__ == "__main__":
    main()
