"""What of torch.cuda needs none of torch's kernels, for the modelled card. All work goes to its default stream."""

import contextlib
import ctypes
import functools
import threading
import weakref
from types import SimpleNamespace
from typing import Any

from . import device

NOT_READY = 600
EVENT_DISABLE_TIMING = 2
# torch's names, and the numbers of CUdevice_attribute.
ATTRIBUTES = {
    "max_threads_per_block": 1,
    "shared_memory_per_block": 8,
    "warp_size": 10,
    "clock_rate": 13,
    "multi_processor_count": 16,
    "is_integrated": 18,
    "memory_clock_rate": 36,
    "memory_bus_width": 37,
    "L2_cache_size": 38,
    "max_threads_per_multi_processor": 39,
    "major": 75,
    "minor": 76,
    "shared_memory_per_multiprocessor": 81,
    "regs_per_multiprocessor": 82,
    "is_multi_gpu_board": 84,
    "shared_memory_per_block_optin": 97,
}

_thread = threading.local()


def _call(name: str, *arguments: Any) -> bool:
    """False if the work that it asks about has not ended."""
    code = getattr(device.library, name)(*arguments)
    if code and code != NOT_READY:
        text = ctypes.c_char_p()
        device.library.cuGetErrorString(code, ctypes.byref(text))
        raise RuntimeError(f"CUDA error: {(text.value or b'').decode()}")
    return not code


@functools.cache
def _context() -> ctypes.c_void_p:
    context = ctypes.c_void_p()
    _call("cuInit", 0)
    _call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    return context


@functools.cache
def _properties() -> SimpleNamespace:
    _context()
    name, memory, value = ctypes.create_string_buffer(256), ctypes.c_size_t(), ctypes.c_int()
    _call("cuDeviceGetName", name, len(name), 0)
    _call("cuDeviceTotalMem_v2", ctypes.byref(memory), 0)
    properties = SimpleNamespace(name=name.value.decode(), total_memory=memory.value)
    for attribute, number in ATTRIBUTES.items():
        _call("cuDeviceGetAttribute", ctypes.byref(value), number, 0)
        setattr(properties, attribute, value.value)
    return properties


def current_device() -> int:
    """As torch's does, it gives the thread a context."""
    if not hasattr(_thread, "has_context"):
        _thread.has_context = _call("cuCtxSetCurrent", _context())
    return 0


def _call_in_context(name: str, *arguments: Any) -> bool:
    current_device()
    return _call(name, *arguments)


def synchronize(device: Any = None) -> None:
    _call_in_context("cuCtxSynchronize")


class Event:
    def __init__(self, enable_timing: bool = False, *_flags: bool, **_named_flags: bool) -> None:
        self._handle = ctypes.c_void_p()
        _call_in_context("cuEventCreate", ctypes.byref(self._handle), 0 if enable_timing else EVENT_DISABLE_TIMING)
        weakref.finalize(self, device.library.cuEventDestroy_v2, self._handle).atexit = False

    def record(self, stream: Any = None) -> None:
        _call_in_context("cuEventRecord", self._handle, None)

    def wait(self, stream: Any = None) -> None:
        """One stream has all the work, so that is in order already."""

    def query(self) -> bool:
        return _call("cuEventQuery", self._handle)

    def synchronize(self) -> None:
        _call("cuEventSynchronize", self._handle)

    def elapsed_time(self, end_event: "Event") -> float:
        # On a GPU, reading a tensor would have waited too.
        time = ctypes.c_float()
        while not _call("cuEventElapsedTime_v2", ctypes.byref(time), self._handle, end_event._handle):
            self.synchronize()
            end_event.synchronize()
        return time.value


class Stream(contextlib.nullcontext):  # type: ignore[type-arg]
    """Each is the default stream under another name, so none has to wait for another."""

    cuda_stream = 0

    def __init__(self, *_arguments: Any, **_named: Any) -> None:
        super().__init__(self)

    def wait_event(self, event: Event) -> None: ...

    def wait_stream(self, stream: "Stream") -> None: ...

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record()
        return event

    def query(self) -> bool:
        return _call_in_context("cuStreamQuery", None)

    def synchronize(self) -> None:
        _call_in_context("cuStreamSynchronize", None)


class DeviceGuard(contextlib.nullcontext):  # type: ignore[type-arg]
    """There is one device to choose."""

    def __init__(self, device: Any) -> None:
        super().__init__()


class Nvtx:
    """For the CPU build, which has none."""

    def rangePushA(self, name: str) -> int:
        return int(device.library.warpsight_range_push(name.encode()))

    def rangePop(self) -> int:
        return int(device.library.warpsight_range_pop())

    def markA(self, name: str) -> None:
        device.library.warpsight_mark(name.encode())


_default_stream = Stream()

# By their names in torch.cuda.
REPLACEMENTS: dict[str, Any] = {
    "get_device_properties": lambda device=None: _properties(),
    "get_device_capability": lambda device=None: (_properties().major, _properties().minor),
    "get_device_name": lambda device=None: _properties().name,
    "is_bf16_supported": lambda including_emulation=True: including_emulation or _properties().major >= 8,
    "current_device": current_device,
    "set_device": lambda device: None,
    "device": DeviceGuard,
    "device_of": DeviceGuard,
    "synchronize": synchronize,
    "Event": Event,
    "Stream": Stream,
    "stream": lambda stream: Stream(),
    "current_stream": lambda device=None: _default_stream,
    "default_stream": lambda device=None: _default_stream,
    "set_stream": lambda stream: None,
    "is_current_stream_capturing": lambda: False,
}
