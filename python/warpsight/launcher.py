"""Starts the program that the wheel holds, and tells it where NVIDIA's wheels are."""

import os
import signal
import sys

PROGRAM = os.path.join(os.path.dirname(__file__), "prefix", "bin", "warpsight")


def wheel_toolkit() -> str:
    """The root of the toolkit that the extra `nvcc` installs, or nothing."""
    roots = (os.path.join(folder, "nvidia", "cu13") for folder in sys.path)
    return next((os.path.abspath(root) for root in roots if os.path.isfile(os.path.join(root, "bin", "nvcc"))), "")


def environment() -> dict[str, str]:
    # CUDA_HOME would override the user's own toolkit, and mislead the libraries in their program.
    toolkit = wheel_toolkit()
    return {**os.environ, **({"WARPSIGHT_WHEEL_TOOLKIT": toolkit} if toolkit else {})}


def main(name: str = "warpsight") -> None:
    """Becomes the program, so that signals and the exit status need no passing on."""
    # Python ignores these two, and the user's program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execve(PROGRAM, [name, *sys.argv[1:]], environment())
    except OSError as error:
        sys.exit(f"warpsight: cannot run {PROGRAM}: {error.strerror}")
