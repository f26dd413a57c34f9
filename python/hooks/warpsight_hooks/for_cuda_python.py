"""cuda.core and cuda.bindings: what they compile names the script's lines."""

import functools
import os
from typing import Any

from .script_lines import with_script_lines


def adapt_nvrtc(nvrtc: Any) -> None:
    create = nvrtc.nvrtcCreateProgram

    @functools.wraps(create)
    def create_with_lines(src: Any, *arguments: Any, **named: Any) -> Any:
        if isinstance(src, bytes):
            src = os.fsencode(with_script_lines(os.fsdecode(src)))
        return create(src, *arguments, **named)

    nvrtc.nvrtcCreateProgram = create_with_lines


def adapt_core(core: Any) -> None:
    # Its own class is compiled, and cannot be changed.
    class Program(core.Program):  # type: ignore[misc]
        __doc__ = core.Program.__doc__

        def __init__(self, code: Any, code_type: Any, *arguments: Any, **named: Any) -> None:
            if isinstance(code, str) and str(code_type).lower() == "c++":
                code = with_script_lines(code)
            super().__init__(code, code_type, *arguments, **named)

    core.Program = Program
