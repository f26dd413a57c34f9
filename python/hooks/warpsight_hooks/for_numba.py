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
