"""Triton on torch's CPU tensors. `right` checks results and times, `slow` has a finding, `bugs` has defects."""

import sys
import time

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

DEVICE = triton.runtime.driver.active.get_active_torch_device()


@triton.jit(do_not_specialize=["n", "readable", "stride"])
def double(source, target, n, readable, stride, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(source + i * stride, mask=i < readable)  # load
    tl.store(target + i, 2 * values, mask=i < n)


@triton.jit
def multiply(a, b_address, c, N: tl.constexpr):
    b = tl.make_tensor_descriptor(tl.load(b_address).to(tl.pointer_type(tl.float16)), [N, N], [N, 1], [N, N])
    i = tl.arange(0, N)
    tl.store(c + i[:, None] * N + i[None, :], tl.dot(a.load([0, 0]), b.load([0, 0])))


@triton.jit
def normalise(rows, copies, N: tl.constexpr, COPIES: tl.constexpr):
    """There are more threads than elements. All of them load, and only those that copy need to."""
    places = rows + tl.program_id(0) * N + tl.arange(0, N)
    row = tl.load(places)
    tl.store(places, row / tl.sum(row))
    if COPIES:
        first = tl.load(rows + tl.program_id(0) * N)  # replicated
        tl.store(copies + tl.program_id(0) * COPIES + tl.arange(0, COPIES), first)


def doubled(x, out=None, readable=None):
    assert x.is_cuda
    out = torch.empty(len(x), device=DEVICE) if out is None else out
    double[(triton.cdiv(len(x), 256),)](x, out, len(x), readable or len(x), x.stride(0), BLOCK=256)
    return out


class Double(torch.autograd.Function):
    @staticmethod
    def forward(_context, x):
        return doubled(x)

    @staticmethod
    def backward(_context, gradient):
        return doubled(gradient)


def views_and_gradients():
    x = torch.arange(1000.0)
    doubled(x[:400], out=x[600:])
    assert x.equal(torch.cat([torch.arange(600.0), 2 * torch.arange(400.0)]))
    # Two storages that overlap.
    array = torch.arange(1024.0).numpy()
    doubled(torch.from_numpy(array[:768])[:256], out=torch.from_numpy(array[512:]))
    assert (array[512:768] == 2 * array[:256]).all()
    # A write that torch does not see.
    hidden = torch.empty(300)
    hidden.numpy()[:] = 0
    assert not doubled(hidden).any()
    x.requires_grad_()
    Double.apply(x).backward(torch.ones(1000))
    assert x.grad.eq(2).all()


def descriptors_scratch_and_an_address():
    triton.set_allocator(lambda size, _alignment, _stream: torch.empty(size, dtype=torch.int8, device=DEVICE))
    a, b = torch.randint(-4, 5, (2, 64, 64)).half()
    b, c = b.clone(), torch.empty(64, 64)
    multiply[(1,)](TensorDescriptor.from_tensor(a, [64, 64]), torch.tensor([b.data_ptr()]), c, N=64)
    assert c.equal(a.float() @ b.float())


def times_and_tuning():
    x, y = torch.rand(1 << 18), torch.empty(1 << 18)
    configs = [triton.Config({"BLOCK": 16}), triton.Config({"BLOCK": 256})]
    tuned = triton.autotune(configs, key=[])(double)
    tuned[lambda meta: (len(x) // meta["BLOCK"],)](x, y, len(x), len(x), 1)
    assert tuned.best_config is configs[1] and y.equal(2 * x)
    milliseconds = triton.testing.do_bench(lambda: doubled(x))
    assert milliseconds == tuned.configs_timings[configs[1]][0] and 0.002 < milliseconds < 0.02

    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    began = time.perf_counter()
    for _ in range(5):
        # Work that would be the GPU's shows on the timer alone.
        until = time.perf_counter() + 0.005
        while time.perf_counter() < until:
            torch.rand(10000)
        assert doubled(x).equal(2 * x)
    end.record()
    assert 0.005 < start.elapsed_time(end) < 0.1 and time.perf_counter() - began > 0.025
    began = time.perf_counter()
    doubled(x)
    torch.rand(1 << 21)
    end.record()
    assert time.perf_counter() - began < 0.002


def right():
    assert torch.cuda.get_device_capability() == (9, 0)
    views_and_gradients()
    descriptors_scratch_and_an_address()
    times_and_tuning()


def slow():
    right()
    x = torch.rand(1 << 22)[::32]
    with torch.cuda.nvtx.range("strided"):
        for _ in range(3):
            doubled(x)


def bugs():
    right()
    doubled(torch.ones(1000), readable=1024)
    rows = torch.ones(4, 16)
    for copies in (0, 128):
        normalise[(4,)](rows, torch.empty(4, 128), N=16, COPIES=copies)
    assert rows.eq(1 / 16).all()
    half_written = torch.empty(512)
    half_written[:256] = 1
    doubled(half_written)
    try:
        torch.ones(1, device="cuda")  # refusal
    except RuntimeError as error:
        assert 'device="cpu"' in str(error)


globals()[sys.argv[1]]()
print("done")
