"""The driver API behaves as a GPU's does. recorded/driver holds what a card printed."""

import difflib
import fcntl
import functools
import hashlib
import re
import shutil

from harness import CACHE, WITHOUT_SPECIAL_FUNCTIONS, Case, main, needs_gpu, run, toolkit
from soft import PROGRAMS, profile

SOURCES = PROGRAMS / "driver"
RECORDED = PROGRAMS.parent / "recorded" / "driver"
OLDER_PTX = ".version 8.0\n.target sm_75\n.address_size 64\n.visible .entry k() { ret; }\n"


def compile_into(folder):
    """One compilation of each .cu file gives its object, PTX, cubin and fat binary."""
    tools = toolkit() / "bin"
    for name, form in (("kernels", "-c"), ("callee", "-dc")):
        options = (WITHOUT_SPECIAL_FUNCTIONS, "-arch=sm_90", "-lineinfo", "--keep", form)
        run(tools / "nvcc", *options, SOURCES / f"{name}.cu", cwd=folder)
        shutil.copy(folder / f"{name}.sm_90.cubin", folder / f"{name}.cubin")
    run("ar", "rc", "callee.a", "callee.o", cwd=folder)
    (folder / "older.ptx").write_text(OLDER_PTX)
    run(tools / "ptxas", "-arch=sm_75", "older.ptx", "-o", "older.cubin", cwd=folder)
    places = [f"-L{toolkit()}/{lib}" for lib in ("lib64", "lib", "lib64/stubs", "lib/stubs")]
    libraries = ("-lcuda", "-lcudart_static", "-lstdc++")
    sources = sorted(SOURCES.glob("*.c"))
    run("cc", "-w", f"-I{toolkit()}/include", *sources, "kernels.o", *places, *libraries, "-o", "driver", cwd=folder)


@functools.cache
def program():
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(SOURCES.iterdir())))
    folder = CACHE / digest.hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "driver").exists():
            compile_into(folder)
    return folder / "driver"
