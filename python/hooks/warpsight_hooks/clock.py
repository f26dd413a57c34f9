"""What the hooks keep off the modelled card's clock."""

import contextlib
import ctypes
from collections.abc import Iterator

from . import device

set_host_apart = device.function("warpsight_set_host_apart", None, ctypes.c_bool)


@contextlib.contextmanager
def host_apart() -> Iterator[None]:
    """The card is not kept waiting by this work."""
    set_host_apart(True)
    try:
        yield
    finally:
        set_host_apart(False)
