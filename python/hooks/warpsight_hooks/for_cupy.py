"""CuPy: its kernels name the script's lines, and under `check` each array is an allocation of its own."""

import functools
from typing import Any

from . import device
from .script_lines import with_script_lines


def adapt_compiler(compiler: Any) -> None:
    compile_module, compile_with_nvcc = compiler._compile_module_with_cache, compiler.compile_using_nvcc

    @functools.wraps(compile_module)
    def compile_with_lines(source: str, *arguments: Any, **named: Any) -> Any:
        return compile_module(with_script_lines(source), *arguments, **named)

    @functools.wraps(compile_with_nvcc)
    def compile_with_line_tables(source: str, options: Any = (), *arguments: Any, **named: Any) -> Any:
        return compile_with_nvcc(source, (*options, "-lineinfo"), *arguments, **named)

    compiler._compile_module_with_cache = compile_with_lines
    compiler.compile_using_nvcc = compile_with_line_tables


def adapt_allocator(cupy: Any) -> None:
    """Its pool would put arrays side by side. CUDA's own is ordered by streams too, so it hides no race."""
    if device.checking:
        cupy.cuda.set_allocator(cupy.cuda.malloc_async)
