"""numba-cuda: every kernel and device function is compiled with line information."""

import functools
from typing import Any


def adapt_dispatcher(module: Any) -> None:
    initialise = module.CUDADispatcher.__init__

    @functools.wraps(initialise)
    def initialise_with_lines(self: Any, py_func: Any, targetoptions: dict[str, Any], *rest: Any, **named: Any) -> None:
        if not targetoptions.get("debug"):
            targetoptions = {**targetoptions, "lineinfo": True}
        initialise(self, py_func, targetoptions, *rest, **named)

    module.CUDADispatcher.__init__ = initialise_with_lines


def adapt_lowering(lowering: Any) -> None:
    """Numba warns of each function whose source it cannot find, though the program asked for no lines."""
    find_line = lowering.get_func_def_lineno

    @functools.wraps(find_line)
    def find_line_quietly(function: Any) -> Any:
        line = find_line(function)
        if line is None and lowering.targetconfig.ConfigStack.top_or_none().dbg_directives_only:
            return function.__code__.co_firstlineno
        return line

    lowering.get_func_def_lineno = find_line_quietly


def adapt_nvvm(nvvm: Any) -> None:
    """Numba and CUDA C++ mark their line information with flags that link-time optimisation cannot merge."""
    compile_ir = nvvm.compile_ir

    @functools.wraps(compile_ir)
    def compile_with_flag_of_cuda(llvmir: str | list[str], **options: Any) -> Any:
        modules = [llvmir] if isinstance(llvmir, str) else llvmir
        flag = ', !"Debug Info Version"'
        return compile_ir([module.replace("i32 2" + flag, "i32 1" + flag) for module in modules], **options)

    nvvm.compile_ir = compile_with_flag_of_cuda
