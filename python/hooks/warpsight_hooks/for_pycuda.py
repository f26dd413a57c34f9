"""PyCUDA: its kernels name the script's lines, nvcc keeps their PTX, and under `check` its pool is bypassed."""

import functools
import inspect
from typing import Any

from . import device
from .script_lines import with_script_lines


def adapt_compiler(compiler: Any) -> None:
    compile_plain = compiler.compile_plain
    signature = inspect.signature(compile_plain)

    @functools.wraps(compile_plain)
    def compile_with_lines(*arguments: Any, **named: Any) -> Any:
        call = signature.bind(*arguments, **named).arguments
        call["source"] = with_script_lines(call["source"])
        call["options"] = [*call["options"], "-lineinfo"]
        # A fat binary loads as a cubin does.
        if call.get("target", "cubin") == "cubin":
            call["target"] = "fatbin"
        return compile_plain(**call)

    compiler.compile_plain = compile_with_lines


def adapt_pool(driver: Any) -> None:
    """A pool rounds sizes up, which would hide the ends of arrays."""
    if device.checking:
        driver.DeviceMemoryPool.allocate = lambda _pool, size: driver.mem_alloc(max(size, 1))
