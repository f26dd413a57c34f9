"""Once a program has both torch and Triton, its CPU tensors stand for the GPU's."""

import ctypes
import functools
import importlib
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from . import clock, device, tensor_mirrors

_mark_unwritten = device.function("warpsight_mark_unwritten", None, ctypes.c_void_p, ctypes.c_uint64)

# A larger tensor may be meant to stay mostly untouched.
MOST_MARKED_BYTES = 1 << 30

_imported: set[str] = set()


def _is_in_stacks(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] in ("torch", "triton", __package__)


def _is_written_for_triton(frame: FrameType) -> bool:
    """Whether the code's file imports Triton, and so takes its tensors to be on the GPU."""
    return not _is_in_stacks(frame) and ("triton" in frame.f_globals or "tl" in frame.f_globals)


def _has_host_storage(torch: Any, tensor: Any) -> bool:
    is_plain = type(tensor) in (torch.Tensor, torch.nn.Parameter) and tensor.layout == torch.strided
    return is_plain and tensor.is_cpu and torch._C._has_storage(tensor) and not torch._is_functional_tensor(tensor)


def _marking_unwritten(torch: Any, make: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(make)
    def make_and_mark(*arguments: Any, **named: Any) -> Any:
        tensor = make(*arguments, **named)
        if torch.compiler.is_compiling() or _is_in_stacks(sys._getframe(1)) or named.get("out") is not None:
            return tensor
        if _has_host_storage(torch, tensor) and (storage := tensor.untyped_storage()).nbytes() <= MOST_MARKED_BYTES:
            _mark_unwritten(storage.data_ptr(), storage.nbytes())
        return tensor

    return make_and_mark


def _summing_in_floats(torch: Any, normalise: Callable[..., Any]) -> Callable[..., Any]:
    """On the CPU it sums the gradients of halves as halves, and so misses what a GPU gives by a percent."""

    def widened(value: Any) -> Any:
        return value.float() if isinstance(value, torch.Tensor) else value

    @functools.wraps(normalise)
    def normalise_as_floats(input: Any, *arguments: Any, **named: Any) -> Any:
        if getattr(input, "dtype", None) not in (torch.float16, torch.bfloat16):
            return normalise(input, *arguments, **named)
        named = {name: widened(value) for name, value in named.items()}
        return normalise(input.float(), *map(widened, arguments), **named).to(input.dtype)

    return normalise_as_floats


def _wrap_operators(torch: Any) -> None:
    # These note torch's own functions on their first call.
    importlib.import_module("torch.utils._device")._device_constructors()
    torch.jit._builtins._get_builtin_table()
    wrappers = dict.fromkeys(("empty", "empty_like", "empty_strided"), _marking_unwritten)
    for name, wrapper in {**wrappers, "layer_norm": _summing_in_floats}.items():
        setattr(torch, name, wrapper(torch, getattr(torch, name)))
        torch.jit._builtins._register_builtin(getattr(torch, name), f"aten::{name}")
    torch.Tensor.new_empty = _marking_unwritten(torch, torch.Tensor.new_empty)


def _show_tensors_as_on_gpu(torch: Any) -> None:
    host_address = torch.Tensor.data_ptr

    def is_cuda(tensor: Any) -> bool:
        return bool(tensor.is_cpu and not torch.compiler.is_compiling() and _is_written_for_triton(sys._getframe(1)))

    @functools.wraps(host_address)
    def data_ptr(tensor: Any) -> int:
        host: int = host_address(tensor)
        if host and _is_written_for_triton(sys._getframe(1)) and _has_host_storage(torch, tensor):
            return tensor_mirrors.expose(tensor.untyped_storage(), host)
        return host

    torch.Tensor.is_cuda = property(is_cuda)
    torch.Tensor.data_ptr = data_ptr


def note_import(package: str) -> None:
    is_new = package not in _imported
    _imported.add(package)
    if not is_new or _imported != {"torch", "triton"}:
        return
    torch = sys.modules["torch"]
    # What torch computes on the CPU here, it would compute on the GPU there.
    clock.set_host_apart(True)
    _wrap_operators(torch)
    _show_tensors_as_on_gpu(torch)
