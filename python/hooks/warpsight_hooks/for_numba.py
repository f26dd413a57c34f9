"""numba-cuda: every kernel and device function is compiled with line information."""

import functools
import re
from typing import Any


def adapt_dispatcher(module: Any) -> None:
    initialise = module.CUDADispatcher.__init__

    @functools.wraps(initialise)
    def initialise_with_lines(self: Any, py_func: Any, targetoptions: dict[str, Any], *rest: Any, **named: Any) -> None:
        if not targetoptions.get("debug"):
            targetoptions = {**targetoptions, "lineinfo": True}
        initialise(self, py_func, targetoptions, *rest, **named)

    module.CUDADispatcher.__init__ = initialise_with_lines


def adapt_debuginfo(debuginfo: Any) -> None:
    """Lines need no types, and Numba fails to describe some, such as a tuple of empty tuples."""
    describe = debuginfo.CUDADIBuilder._var_type

    @functools.wraps(describe)
    def describe_if_debugging(self: Any, *arguments: Any, **named: Any) -> Any:
        if self.emission_kind == "DebugDirectivesOnly":
            return describe(self, debuginfo.ir.IntType(8), 1)
        return describe(self, *arguments, **named)

    debuginfo.CUDADIBuilder._var_type = describe_if_debugging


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


def _linkable_with_cuda_c(module: str) -> str:
    """A module's text, with line information that link-time optimisation can merge with that of CUDA C."""
    lines, scope = module.split("\n"), None
    for i, line in enumerate(lines):
        if line.startswith("define "):
            scope = re.search(r"!dbg (!\d+)", line)
        elif line.startswith("!"):
            # The two must agree on what a mismatch of this flag means.
            lines[i] = line.replace('i32 2, !"Debug Info Version"', 'i32 1, !"Debug Info Version"')
        elif scope and "!dbg" not in line and re.match(r" +(%.* = )?(tail )?call ", line):
            # A call needs a place, if it is to be inlined. Numba gives none to those that count references.
            lines[i] = f"{line}, !dbg !DILocation(line: 0, scope: {scope[1]})"
    return "\n".join(lines)


def adapt_nvvm(nvvm: Any) -> None:
    compile_ir = nvvm.compile_ir

    @functools.wraps(compile_ir)
    def compile_linkable(llvmir: str | list[str], **options: Any) -> Any:
        modules = [llvmir] if isinstance(llvmir, str) else llvmir
        return compile_ir(list(map(_linkable_with_cuda_c, modules)) if "gen-lto" in options else llvmir, **options)

    nvvm.compile_ir = compile_linkable
