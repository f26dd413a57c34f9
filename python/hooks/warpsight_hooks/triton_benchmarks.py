"""Triton's benchmarks and its autotuner, by the modelled clock. That has no noise, so one round is enough."""

import ctypes
import functools
import math
import threading
from collections.abc import Callable, Sequence
from typing import Any

from . import clock, device

_busy_ns = device.function("warpsight_busy_ns", ctypes.c_int64, ctypes.c_bool)
_event_pair_ns = device.function("warpsight_event_pair_ns", ctypes.c_double)
_set_trial = device.function("warpsight_set_trial", None, ctypes.c_bool)


class _Thread(threading.local):
    is_tuning = False


_thread = _Thread()


def _busy_ns_of_round(work: Callable[[], Any], tensors: Sequence[Any] | None, empties_l2: bool) -> int:
    for tensor in tensors or ():
        tensor.grad = None
    before = _busy_ns(empties_l2)
    work()
    return int(_busy_ns(False) - before)


def _milliseconds(work: Callable[[], Any], tensors: Sequence[Any] | None, as_graph: bool) -> float:
    """A graph runs round after round, on a warm L2 and between one pair of events."""
    _set_trial(_thread.is_tuning)
    try:
        with clock.host_apart():
            # A first round may tune, or fill the program's own caches.
            if as_graph or not _thread.is_tuning:
                work()
            busy = _busy_ns_of_round(work, tensors, empties_l2=not as_graph)
    finally:
        _set_trial(False)
    if busy or _thread.is_tuning:
        return float(busy + (0 if as_graph else _event_pair_ns())) / 1e6
    device.warn(
        "do_bench gave nan for a function that gives the device no work. "
        "torch's own operations run on the CPU here, so their time on a GPU is not known."
    )
    return math.nan


def _summary(time: float, quantiles: Sequence[float] | None, return_mode: str) -> float | list[float]:
    if quantiles is not None:
        return time if len(quantiles) == 1 else [time] * len(quantiles)
    return [time] if return_mode == "all" else time


def do_bench(
    fn: Callable[[], Any],
    warmup: float = 25,
    rep: float = 100,
    grad_to_none: Sequence[Any] | None = None,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
) -> float | list[float]:
    return _summary(_milliseconds(fn, grad_to_none, as_graph=False), quantiles, return_mode)


def do_bench_cudagraph(
    fn: Callable[[], Any],
    rep: float = 20,
    grad_to_none: Sequence[Any] | None = None,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
) -> float | list[float]:
    return _summary(_milliseconds(fn, grad_to_none, as_graph=True), quantiles, return_mode)


def adapt_benchmarks(triton: Any) -> None:
    triton.testing.do_bench = triton.testing.do_bench_proton = do_bench
    triton.testing.do_bench_cudagraph = triton.testing.do_bench_cudagraph_proton = do_bench_cudagraph
    try_config = triton.runtime.Autotuner._bench

    @functools.wraps(try_config)
    def try_config_as_trial(*arguments: Any, **named: Any) -> Any:
        _thread.is_tuning = True
        try:
            return try_config(*arguments, **named)
        finally:
            _thread.is_tuning = False

    triton.runtime.Autotuner._bench = try_config_as_trial
