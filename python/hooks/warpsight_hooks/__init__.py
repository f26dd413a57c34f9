"""Adapts Python's GPU stacks to the software device, or to --deep, each as its modules are imported.

Every Python under warpsight loads this file, so it imports next to nothing.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

# Once a module has run: the file here, and its function that is given the module.
ADAPTERS = {
    "cupy": ("for_cupy", "adapt_allocator"),
    "cupy.cuda.compiler": ("for_cupy", "adapt_compiler"),
    "numba.cuda.dispatcher": ("for_numba", "adapt_dispatcher"),
    "numba.cuda.debuginfo": ("for_numba", "adapt_debuginfo"),
    "numba.cuda.lowering": ("for_numba", "adapt_lowering"),
    "numba.cuda.cudadrv.nvvm": ("for_numba", "adapt_nvvm"),
    "cuda.bindings.nvrtc": ("for_cuda_python", "adapt_nvrtc"),
    "cuda.core": ("for_cuda_python", "adapt_core"),
    "pycuda.compiler": ("for_pycuda", "adapt_compiler"),
    "triton": ("for_triton", "adapt_triton"),
    "torch": ("for_torch", "adapt_torch"),
    "pycuda._driver": ("for_pycuda", "adapt_pool"),
}

# What is compiled here has line information and carries PTX, so it is kept apart from what a GPU runs.
CACHES = {
    "cupy": "CUPY_CACHE_DIR",
    "numba": "NUMBA_CACHE_DIR",
    "pycuda": "PYCUDA_CACHE_DIR",
    "triton": "TRITON_CACHE_DIR",
}

# On a GPU, kernels only get their lines, which Triton's have already.
ON_GPU = bool(os.environ.get("WARPSIGHT_PYTHON_LINES_ONLY"))
if ON_GPU:
    del ADAPTERS["triton"], ADAPTERS["torch"], CACHES["triton"]

_temporary: list[Any] = []  # folders that go when the process ends


def _move_cache(package: str) -> None:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = os.path.join(home, "warpsight", "python", package)
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
    except OSError:
        # With no home, as in some containers, each run compiles again.
        import tempfile

        _temporary.append(tempfile.TemporaryDirectory(prefix="warpsight-"))
        folder = _temporary[-1].name
    os.environ[CACHES[package]] = folder


def _adapt(module: ModuleType, name: str) -> None:
    import importlib

    file, function = ADAPTERS[name]
    writes_none, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        adapter = importlib.import_module(f"{__name__}.{file}")
        from . import device
    finally:
        sys.dont_write_bytecode = writes_none
    try:
        getattr(adapter, function)(module)
    except (AttributeError, TypeError) as error:
        device.warn(f"This version of {name} is new to warpsight ({error}), so the report may lack its lines.")


class _AdaptingLoader:
    """Stands in for a module's loader until the module runs."""

    def __init__(self, loader: Any, name: str) -> None:
        self._loader, self._name = loader, name

    def __getattr__(self, attribute: str) -> Any:
        return getattr(self._loader, attribute)

    def exec_module(self, module: ModuleType) -> None:
        if module.__spec__:
            module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _adapt(module, self._name)


class _Finder:
    """Asks the other finders, and puts itself between them and the modules that it adapts."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name in CACHES:
            _move_cache(name)
        if name not in ADAPTERS:
            return None
        for finder in sys.meta_path:
            spec = finder.find_spec(name, path, target) if finder is not self and hasattr(finder, "find_spec") else None
            # Another finder may have asked this one in turn.
            if spec and spec.loader and not isinstance(spec.loader, _AdaptingLoader):
                spec.loader = _AdaptingLoader(spec.loader, name)  # type: ignore[assignment]
            if spec:
                return spec
        return None


def install() -> None:
    sys.meta_path.insert(0, _Finder())
