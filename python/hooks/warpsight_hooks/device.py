"""The software device, which is preloaded into this process."""

import ctypes
import os

library = ctypes.CDLL(None)
# Under `warpsight check`.
checking = bool(os.environ.get("WARPSIGHT_CHECK"))


def _notice(is_error: bool, text: str) -> None:
    # A child that was started without the device still has these hooks.
    if hasattr(library, "warpsight_notice"):
        library.warpsight_notice(ctypes.c_bool(is_error), os.fsencode(text))


def warn(text: str) -> None:
    _notice(False, text)


def fail(text: str) -> None:
    """The report shows it as an error, and the run fails."""
    _notice(True, text)
