"""Which folder of src may use which."""

import functools
from pathlib import PurePath

# A folder may use base, what its row names, and what those may use. A subfolder is part of its
# parent, except in a folder that has rows for its subfolders: there each needs a row.
USES = {
    "base": [],
    "record": [],
    "hooks": [],
    "mpi": [],
    "gpu": ["record"],
    "binary": ["gpu"],
    "machine": ["gpu"],
    # Inside the user's process
    "collector": ["record", "binary", "machine", "hooks", "ptx"],
    "ptx": [],
    "soft": ["ptx", "record", "gpu"],
    "device": ["soft", "binary"],  # the files that lie directly in it
    "device/objects": ["device"],
    "device/watch": ["device/objects"],
    "device/races": ["device/watch"],
    "device/blas": ["device/races"],
    "device/schedule": ["device/objects", "device/watch", "device/races", "device/blas"],
    "device/graph": ["device/schedule"],
    "device/calls": ["device/graph"],
    "cuda": ["device/calls", "hooks"],  # the files that lie directly in it
    "cuda/entry": ["cuda"],
    "cuda/common": ["cuda/entry"],
    "cuda/runtime": ["cuda/common", "cuda/compilers"],
    "cuda/driver": ["cuda/common"],
    "cuda/compilers": ["binary"],
    "cuda/python": ["cuda/entry"],
    "cuda/blas": ["cuda/entry"],
    "cuda/replay": ["cuda/entry"],
    # After the run
    "profile": ["record"],
    "metrics": ["profile"],
    "import": ["metrics"],
    "findings": ["metrics", "gpu"],
    "job": ["findings"],
    "report": ["job"],
    # The command
    "runner": ["findings", "machine", "binary"],
    "cli": ["runner", "import", "report"],
    "replay": ["record", "machine"],
    "probe": ["kernels"],
    "kernels": [],  # beside src, not in it
}
# These do without base. record may include its headers, but links with none of it.
STANDALONE = {"record", "hooks", "mpi", "kernels"}

# What no change to the table may allow.
NEVER = [
    *((user, used) for user in ("cli", "runner") for used in ("collector", "device", "cuda", "soft")),
    ("device/objects", "device/schedule"),
    ("device/watch", "device/schedule"),
    ("device/races", "device/schedule"),
    ("device/calls", "cuda"),
    *(
        (user, used)
        for user in ("cuda/runtime", "cuda/driver", "cuda/blas")
        for used in ("cuda/runtime", "cuda/driver", "cuda/blas")
        if user != used
    ),
]


def layer_of(path: PurePath) -> str:
    """The row that a file needs, which the table may lack. `path` is relative to the checkout."""
    if path.parts[0] != "src":
        return path.parts[0]
    folders = path.parts[1:-1]
    is_split = folders and any(row.startswith(f"{folders[0]}/") for row in USES)
    return "/".join(folders[: 2 if is_split else 1]) or "src"


@functools.cache
def may_link(layer: str) -> frozenset[str]:
    own = {layer} if layer in STANDALONE else {layer, "base"}
    return frozenset(own.union(*map(may_link, USES[layer])))


def may_include(layer: str) -> frozenset[str]:
    return may_link(layer) | ({"base"} if layer == "record" else set())
