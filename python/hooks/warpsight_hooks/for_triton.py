"""Triton: it finds the software device, hands it PTX, and takes torch's CPU tensors."""

import ctypes
import functools
import os
import re
import sys
from pathlib import Path
from typing import Any

from . import clock, device, tensor_mirrors, torch_tensors, triton_benchmarks

_cubin_with_ptx = device.function(
    "warpsight_cubin_with_ptx", ctypes.c_void_p, ctypes.c_char_p, ctypes.POINTER(ctypes.c_size_t), ctypes.c_char_p
)
_free = device.function("free", None, ctypes.c_void_p)


def _with_true_lines(ptx: str) -> str:
    """LLVM numbers the lines of inline assembly on from their statement's, as if the script spelled them out.

    Every line of PTX keeps its number, by which the machine code knows it.
    """

    def without_locations(assembly: re.Match[str]) -> str:
        return re.sub(r"(?m)^[ \t]*\.loc\b.*", "", assembly[0])

    return re.sub(r"(?s)// begin inline asm.*?// end inline asm", without_locations, ptx)


def _load_ptx_with_cubins(kernel_class: Any) -> None:
    initialise = kernel_class.__init__

    @functools.wraps(initialise)
    def initialise_with_ptx(self: Any, *arguments: Any, **named: Any) -> None:
        initialise(self, *arguments, **named)
        if "cubin" in self.asm and "ptx" in self.asm:
            size = ctypes.c_size_t(len(self.kernel))
            both = _cubin_with_ptx(self.kernel, size, _with_true_lines(self.asm["ptx"]).encode())
            self.kernel = ctypes.string_at(both, size.value)
            _free(both)

    kernel_class.__init__ = initialise_with_ptx


def _cache_by_file(finder_class: Any) -> None:
    """Else a kernel that two files have on the same line would name the first one's path in both."""
    initialise = finder_class.__init__

    @functools.wraps(initialise)
    def initialise_with_file(self: Any, *arguments: Any, **named: Any) -> None:
        initialise(self, *arguments, **named)
        self.hasher.update(os.fsencode(os.path.abspath(self.globals.get("__file__") or "/")))

    finder_class.__init__ = initialise_with_file


def _with_mirrors(launcher_class: Any) -> Any:
    class Launcher(launcher_class):  # type: ignore[misc]
        launch: Any

        @clock.host_apart()
        def __init__(self, src: Any, metadata: Any) -> None:
            super().__init__(src, metadata)
            self.launch = functools.partial(tensor_mirrors.launch, self.launch, [str(name) for name in src.signature])

    return Launcher


def _adapt_driver(driver_class: Any) -> None:
    initialise = driver_class.__init__

    @functools.wraps(initialise)
    def initialise_for_cpu_tensors(self: Any) -> None:
        device.library.cuInit(0)
        with clock.host_apart():
            initialise(self)
        self.launcher_cls = _with_mirrors(self.launcher_cls)
        # The CPU, as a torch.device, has no index.
        properties = self.utils.get_device_properties
        self.utils.get_device_properties = lambda index: properties(index or 0)
        if sys.modules.get("torch"):
            self.get_current_stream = lambda _index=None: 0

    driver_class.__init__ = initialise_for_cpu_tensors
    driver_class.get_active_torch_device = lambda _self: __import__("torch").device("cpu")


def adapt_triton(triton: Any) -> None:
    if not device.is_present:
        return
    if os.environ.get("TRITON_INTERPRET", "").lower() in ("1", "true", "on", "yes", "y"):
        device.warn("TRITON_INTERPRET is set, so Triton's kernels do not reach the device. Unset it.")
        return
    os.environ["TRITON_LIBCUDA_PATH"] = str(Path(__file__).parents[2] / "driver")
    os.environ.pop("TRITON_DISABLE_LINE_INFO", None)
    for name, backend in triton.backends.backends.items():
        backend.driver.is_active = staticmethod(functools.partial(bool, name == "nvidia"))
    _adapt_driver(triton.backends.backends["nvidia"].driver)
    _load_ptx_with_cubins(triton.compiler.CompiledKernel)
    _cache_by_file(sys.modules["triton.runtime.jit"].DependenciesFinder)
    # Only a first run compiles.
    triton.compile = triton.compiler.compile = clock.host_apart()(triton.compiler.compile)
    triton_benchmarks.adapt_benchmarks(triton)
    torch_tensors.note_import("triton")
