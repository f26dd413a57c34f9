"""Python runs this as it starts, in a program whose kernels are counted. It then runs the one that this hides."""

import os
import sys


def _start() -> None:
    folder = os.path.dirname(__file__)
    if sys.version_info >= (3, 10):  # noqa: UP036 - any Python may be started
        writes_none, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        import warpsight_hooks

        sys.dont_write_bytecode = writes_none
        warpsight_hooks.install()
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    own = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
        sys.modules[__name__] = own


_start()
