"""The design's rules that are judged from the symbols of the built objects. Each check returns its faults."""

import ctypes
import re
from collections import Counter, defaultdict
from pathlib import Path

from layers import USES, layer_of, may_link
from tree import Tree

LIBC = ctypes.CDLL("libc.so.6")
References = dict[Path, dict[Path, list[str]]]  # the user, the definer, and the symbols


def _may_use(user: Path, definer: Path) -> bool:
    """The table has nothing to say of a folder that it lacks."""
    return layer_of(user) not in USES or layer_of(definer) in may_link(layer_of(user))


def _references(tree: Tree) -> References:
    definers = defaultdict(list)
    for path, symbols in tree.symbols.items():
        for name in symbols.defined:
            definers[name].append(path)
    references: References = {path: defaultdict(list) for path in tree.symbols}
    for user, symbols in tree.symbols.items():
        for name in sorted(symbols.wanted & definers.keys()):
            # Separate programs may each define a name. The user's own is the nearest one.
            definer = max(definers[name], key=lambda path: (path.parts[1] == user.parts[1], _may_use(user, path)))
            # Some exports stand in for those of libc, or of the CUDA runtime that the probe is linked with.
            stands_in = name in tree.symbols[definer].exported and (hasattr(LIBC, name) or layer_of(user) == "probe")
            if not stands_in:
                references[user][definer].append(name)
    return references


def calls_against_layering(tree: Tree) -> list[str]:
    """What a declaration written by hand, in place of an include, would let through."""
    return [
        f"{user}: {layer_of(user)} may not link with {layer_of(definer)}, but uses {', '.join(names)} of {definer}"
        for user, used in sorted(_references(tree).items())
        for definer, names in sorted(used.items())
        if not _may_use(user, definer)
    ]


def _shortest_cycle(references: References, start: Path) -> list[Path]:
    ways, seen = [[start]], set()
    for way in ways:
        for used in references[way[-1]]:
            if used == start:
                return way
            if used not in seen:
                seen.add(used)
                ways.append([*way, used])
    return []


def call_cycles(tree: Tree) -> list[str]:
    """The shortest cycle through each file. Naming a function or an object, as a table does, counts as a call."""
    references, faults = _references(tree), {}
    for start in sorted(references):
        if cycle := _shortest_cycle(references, start):
            links = zip(cycle, [*cycle[1:], start], strict=True)
            chain = "".join(f" -({', '.join(references[user][used][:3])})-> {used}" for user, used in links)
            faults.setdefault(frozenset(cycle), f"{start}{chain}: files may not call each other in a cycle")
    return list(faults.values())


def unused_definitions(tree: Tree) -> list[str]:
    """A use in the same file, or of an inline function, leaves no symbol; so those are counted in the text.

    What a file defines without naming it comes from a library's header, as stb_ds's functions do.
    """
    used = {(path, name) for each in _references(tree).values() for path, names in each.items() for name in names}
    words = {path: Counter(re.findall(r"\w+", code)) for path, code in tree.code.items()}
    unused = [
        (path, name)
        for path, symbols in tree.symbols.items()
        for name in symbols.defined - symbols.exported - {"main"}
        if path.suffix == ".c" and path in words and (path, name) not in used and words[path][name] == 1
    ]
    everywhere: Counter[str] = Counter()
    for counts in words.values():
        everywhere.update(counts)
    for path, code in tree.code.items():
        inline = re.findall(r"(?m)^(?:static inline|\w+_INLINE) [\w \n*]*?(\w+)\(", code)
        unused += [(path, name) for name in inline if everywhere[name] < 2]
    return [f"{path}: the product never uses {name}; what only tests use is deleted" for path, name in sorted(unused)]


def entry_points_in_device(tree: Tree) -> list[str]:
    return [
        f"{path}: device defines no entry point, but here is {name}"
        for path, symbols in sorted(tree.symbols.items())
        if path.parts[:2] == ("src", "device")
        for name in sorted(symbols.defined)
        if name in symbols.exported or re.match(r"(__)?(cu|cuda|cublas|nvtx)[A-Z]", name)
    ]
