"""CuPy: its kernels name the script's lines, and under `check` each array is an allocation of its own."""

import ctypes
import functools
from typing import Any

from . import ON_GPU, device
from .script_lines import with_script_lines


def adapt_compiler(compiler: Any) -> None:
    compile_module, compile_with_nvcc = compiler._compile_module_with_cache, compiler.compile_using_nvcc

    @functools.wraps(compile_module)
    def compile_with_lines(source: str, options: Any = (), *arguments: Any, **named: Any) -> Any:
        # The software device has NVRTC itself add lines.
        if ON_GPU and not {"-G", "--device-debug", "-lineinfo", "--generate-line-info"} & set(options):
            options = (*options, "-lineinfo")
        return compile_module(with_script_lines(source), options, *arguments, **named)

    @functools.wraps(compile_with_nvcc)
    def compile_with_line_tables(source: str, options: Any = (), *arguments: Any, **named: Any) -> Any:
        return compile_with_nvcc(source, (*options, "-lineinfo"), *arguments, **named)

    compiler._compile_module_with_cache = compile_with_lines
    compiler.compile_using_nvcc = compile_with_line_tables


class _Block:
    """Owns one array's memory. Freeing it waits for nothing, as with a pool, and so hides no race."""

    def __init__(self, address: int) -> None:
        self._free = functools.partial(device.library.warpsight_pool_free, ctypes.c_void_p(address))

    def __del__(self) -> None:
        self._free()


def adapt_allocator(cupy: Any) -> None:
    """A pool would put arrays side by side."""
    if not device.checking:
        return
    cuda = cupy.cuda

    def allocate_alone(size: int) -> Any:
        # A graph goes on using the arrays that were freed during its capture.
        if not size or cuda.get_current_stream().is_capturing():
            return cupy.get_default_memory_pool().malloc(size)
        address = cuda.runtime.malloc(size)
        return cuda.MemoryPointer(cuda.UnownedMemory(address, size, _Block(address), cuda.runtime.getDevice()), 0)

    def without_pool(allocator: Any) -> Any:
        owner = getattr(allocator, "__self__", None)
        if isinstance(owner, cuda.MemoryPool):
            sample = allocator(1)
            is_managed = cuda.runtime.pointerGetAttributes(sample.ptr).type == cuda.runtime.memoryTypeManaged
            return cuda.malloc_managed if is_managed else allocate_alone
        if isinstance(owner, cuda.MemoryAsyncPool):
            return allocate_alone
        if allocator not in (None, allocate_alone, cuda.malloc_async, cuda.malloc_managed):
            device.warn("CuPy has an allocator of the script's own. If that is a pool, it hides the ends of arrays.")
        return allocator

    def wrapped(choose: Any) -> Any:
        return functools.wraps(choose)(lambda allocator=None: choose(without_pool(allocator)))

    cuda.set_allocator(allocate_alone)
    cuda.set_allocator, cuda.using_allocator = wrapped(cuda.set_allocator), wrapped(cuda.using_allocator)
