"""For the programs that run both on the software device and in their stack's own simulator."""

import resource
from collections.abc import Callable

ROUNDS = 3


def cpu_seconds() -> float:
    """Of all threads. Unlike the other clocks, this one is never the modelled card's."""
    usage = resource.getrusage(resource.RUSAGE_SELF)
    return usage.ru_utime + usage.ru_stime


def time_kernel(name: str, launch: Callable[[], object], is_right: Callable[[], bool]) -> None:
    """Prints the least time of a launch and the wait for it, after a first one that compiles."""
    launch()
    if not is_right():
        raise SystemExit(f"{name} gives a wrong result")
    times = []
    for _ in range(ROUNDS):
        before = cpu_seconds()
        launch()
        times.append(cpu_seconds() - before)
    print(name, min(times), sep="\t")
