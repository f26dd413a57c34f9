"""The software device, which is preloaded into this process."""

import ctypes
import os
from typing import Any

library = ctypes.CDLL(None)
# A child that was started without the device still has these hooks.
is_present = hasattr(library, "warpsight_notice")
# Under `warpsight check`.
checking = bool(os.environ.get("WARPSIGHT_CHECK"))


def _notice(is_error: bool, text: str) -> None:
    if is_present:
        library.warpsight_notice(ctypes.c_bool(is_error), os.fsencode(text))


def warn(text: str) -> None:
    _notice(False, text)


def fail(text: str) -> None:
    """The report shows it as an error, and the run fails."""
    _notice(True, text)


def function(name: str, result: Any, *parameters: Any) -> Any:
    """One of src/cuda/python, or of the driver's. Where there is no device, it fails only if it is called."""
    if not is_present:
        return lambda *_: getattr(library, name)
    return ctypes.CFUNCTYPE(result, *parameters)((name, library))
