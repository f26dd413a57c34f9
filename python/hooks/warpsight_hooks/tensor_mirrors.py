"""Gives a kernel device memory in place of each CPU tensor's storage, and the tensor what the kernel wrote."""

import copy
import ctypes
import os
import sys
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from . import device


def _raising(name: str, *parameters: Any) -> Callable[..., None]:
    call = device.function(name, ctypes.c_char_p, *parameters)

    def call_or_raise(*arguments: Any) -> None:
        if reason := call(*arguments):
            raise RuntimeError(f"CUDA error: {os.fsdecode(reason)}")

    return call_or_raise


_WORD = ctypes.c_uint64
_new = _raising("warpsight_mirror_new", _WORD, ctypes.POINTER(_WORD))
_free = _raising("warpsight_mirror_free", _WORD)
_load = _raising("warpsight_mirror_load", _WORD, _WORD, _WORD, ctypes.c_char_p)
_store = _raising("warpsight_mirror_store", _WORD, _WORD, _WORD)

# Triton compiles for whether the tensor's own address is a multiple of this, so the mirror's must agree.
ALIGNMENT = 16
MOST_SPARE_MIRRORS = 64
MOST_SPARE_BYTES = 256 << 20


class Span(NamedTuple):
    """Host memory: one storage, or several that overlap."""

    start: int
    end: int


class Mirror(NamedTuple):
    address: int
    size: int


class Use(NamedTuple):
    span: Span
    storage: Any
    name: str


class DeviceAddress(int):
    """Serves as a pointer argument, and as a descriptor's tensor."""

    def data_ptr(self) -> int:
        return int(self)


_lock = threading.RLock()
_mirrors: dict[Span, Mirror] = {}
# A storage may die at any moment and on any thread, so its mirror is only given up later.
_orphans: list[Span] = []
# As in torch's own pool, the next tensor of a size gets a dead one's address, so that a loop's launches repeat.
_spares: list[Mirror] = []
# By id: those whose device address the program knows, and so may have put anywhere.
_exposed: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


def _give_up_orphans() -> None:
    while _orphans:
        _spares.append(_mirrors.pop(_orphans.pop()))
    most = 0 if device.checking else MOST_SPARE_MIRRORS
    while len(_spares) > most or sum(spare.size for spare in _spares) > MOST_SPARE_BYTES:
        _free(_spares.pop(0).address)


def _take_mirror(size: int) -> Mirror:
    for spare in reversed(_spares):
        if spare.size == size:
            _spares.remove(spare)
            return spare
    address = _WORD()
    _new(size, address)
    return Mirror(address.value, size)


def _address_of_mirror(use: Use) -> int:
    padding = use.span.start % ALIGNMENT
    if use.span not in _mirrors:
        _mirrors[use.span] = _take_mirror(padding + use.span.end - use.span.start)
        weakref.finalize(use.storage, _orphans.append, use.span).atexit = False
    return _mirrors[use.span].address + padding


def _use_of(storage: Any, name: str) -> Use:
    return Use(Span(storage.data_ptr(), storage.data_ptr() + storage.nbytes()), storage, name)


def _merged(uses: list[Use]) -> list[Use]:
    """Storages that were made from one NumPy array or buffer may overlap."""
    merged: list[Use] = []
    for use in sorted(uses, key=lambda use: use.span):
        if merged and use.span.start < merged[-1].span.end:
            start, end = merged[-1].span
            merged[-1] = merged[-1]._replace(span=Span(start, max(end, use.span.end)))
        elif use.span.end > use.span.start:
            merged.append(use)
    return merged


def _cpu_tensor_in(value: Any, tensor_class: type) -> Any:
    """The value itself, or the base of a descriptor or of triton.reinterpret's wrapper; else None."""
    while value is not None and not isinstance(value, tensor_class):
        value = getattr(value, "base", None) if type(value).__module__.startswith("triton") else None
    tensor: Any = value
    return tensor if tensor is not None and tensor.is_cpu else None


def _uses_in(values: Sequence[Any], names: Sequence[str], tensor_class: type) -> Iterator[Use]:
    """Triton's own arguments come before the kernel's, which are flat or in a last tuple."""
    if values and isinstance(values[-1], tuple) and len(values[-1]) == len(names):
        values = [*values[:-1], *values[-1]]
    pending = list(zip(values, ["from set_allocator"] * (len(values) - len(names)) + list(names), strict=False))
    for value, name in pending:
        if isinstance(value, tuple):
            pending += [(item, name) for item in value]
        elif (tensor := _cpu_tensor_in(value, tensor_class)) is not None:
            yield _use_of(tensor.untyped_storage(), name)


def _on_device(value: Any, addresses: dict[Span, int], tensor_class: type) -> Any:
    if isinstance(value, tuple):
        return tuple(_on_device(item, addresses, tensor_class) for item in value)
    tensor = _cpu_tensor_in(value, tensor_class)
    if tensor is None:
        return value
    host, start = tensor.data_ptr(), tensor.untyped_storage().data_ptr()
    places = (address + host - span.start for span, address in addresses.items() if span.start <= start < span.end)
    address = DeviceAddress(next(places, 0) if host else 0)
    if tensor is value or hasattr(value, "data_ptr"):
        return address
    descriptor = copy.copy(value)
    descriptor.base = address
    return descriptor


def launch(launch_kernel: Callable[..., Any], names: Sequence[str], *arguments: Any) -> Any:
    """`names` are those of the kernel's parameters."""
    tensor_class = getattr(sys.modules.get("torch"), "Tensor", None)
    if not tensor_class:
        return launch_kernel(*arguments)
    with _lock:
        _give_up_orphans()
        uses = list(_uses_in(arguments, names, tensor_class))
        uses = _merged(uses + [_use_of(storage, "whose data_ptr() was taken") for storage in _exposed.values()])
        addresses = {use.span: _address_of_mirror(use) for use in uses}
        for span, _, name in uses:
            _load(addresses[span], span.start, span.end - span.start, name.encode())
        result = launch_kernel(*_on_device(arguments, addresses, tensor_class))
        for span, address in addresses.items():
            _store(address, span.start, span.end - span.start)
        return result


def expose(storage: Any, host: int) -> int:
    """The device's address for one in the storage, which every launch can reach from now on."""
    with _lock:
        _give_up_orphans()
        _exposed[id(storage)] = storage
        use = _use_of(storage, "")
        return _address_of_mirror(use) + host - use.span.start
