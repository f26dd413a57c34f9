"""torch: its own CUDA kernels cannot run here, and a script that needs them is told what to change."""

import functools
import sys
from typing import Any, NoReturn

from . import device, torch_cuda, torch_tensors

WHAT_TO_CHANGE = (
    "Keep the tensors on the CPU: write device=\"cpu\", or device=triton.runtime.driver.active."
    "get_active_torch_device(), which suits a GPU too. Triton's kernels then run on the software device. "
    "To profile torch's own kernels, run the script on a GPU."
)


def _users_line() -> str:
    frame = sys._getframe(1)
    while frame.f_back and any(mark in frame.f_code.co_filename for mark in ("-packages/", "/warpsight_hooks/")):
        frame = frame.f_back
    return f"{frame.f_code.co_filename}:{frame.f_lineno}"


def _refuse(need: str) -> NoReturn:
    text = f"{_users_line()} {need}"
    device.fail(text)
    raise RuntimeError(text)


def _refuse_cuda_tensors() -> None:
    _refuse(f"needs torch's own CUDA code, which the software device does not run. {WHAT_TO_CHANGE}")


class _RefusedGraph:
    def __init__(self, *_arguments: Any, **_named: Any) -> None:
        _refuse("needs torch's CUDA graphs, which the software device does not run. Launch the kernels directly.")


def _is_available() -> bool:
    if "-packages/" not in sys._getframe(1).f_code.co_filename:
        device.warn(
            "torch.cuda.is_available() gave False, since the software device does not run torch's own CUDA kernels. "
            "It does run Triton's, on CPU tensors."
        )
    return False


def _no_statistics(*_arguments: Any, **_named: Any) -> dict[str, int]:
    device.warn("torch.cuda's figures for memory are all 0, since the tensors are on the CPU.")
    return {}


def adapt_torch(torch: Any) -> None:
    if not device.is_present:
        return
    # torch calls this, also from C++, before it puts anything on a GPU.
    torch.cuda._lazy_init = _refuse_cuda_tensors
    torch.cuda.is_available = _is_available
    torch.cuda.device_count = lambda: 0
    torch.cuda.CUDAGraph = torch.cuda.graph = _RefusedGraph
    for name, replacement in torch_cuda.REPLACEMENTS.items():
        setattr(torch.cuda, name, replacement)
    if not hasattr(torch._C, "_nvtx"):
        torch.cuda.nvtx._nvtx = torch_cuda.Nvtx()
    torch.cuda.memory.memory_stats_as_nested_dict = torch.cuda.reset_peak_memory_stats = _no_statistics
    # For getattr(torch, DEVICE.type). torch.compile tells functions apart by their identity.
    for name in ("synchronize", "set_stream", "get_device_properties", "get_device_capability"):
        setattr(torch.cpu, name, functools.partial(torch_cuda.REPLACEMENTS[name]))
    torch.cpu.Event = type("Event", (torch_cuda.Event,), {})
    torch_tensors.note_import("torch")
