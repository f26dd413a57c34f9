"""The design's rules that can be judged from the text of src. Each check returns its faults."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from harness import run
from layers import USES, layer_of, may_include
from tree import Tree, place, without_comments, without_literals

INCLUDE = re.compile(r"(?m)^[ \t]*#[ \t]*include(?:_next)?[ \t]*(.*)")
DIRECTIVE = re.compile(r"(?m)^[ \t]*#(?:.*\\\n)*.*")


def includes_against_layering(tree: Tree) -> list[str]:
    faults = []
    files = tree.files("src", "kernels")
    for layer, path in {layer_of(path): path for path in files}.items():
        if layer not in USES:
            faults.append(f"{path}: the folder {layer} has no row in tests/design/layers.py")
    for path in files:
        layer = layer_of(path)
        for match in INCLUDE.finditer(without_comments(tree.text(path))) if layer in USES else ():
            name = re.match(r'["<](.+?)[">]', match[1])
            if not name:
                faults.append(f"{place(path, match)}: an include must spell out its file, so that it can be checked")
                continue
            candidates = (tree.root / folder / name[1] for folder in (path.parent, "src", "kernels", "."))
            found = next((file.resolve() for file in candidates if file.is_file()), None)
            if found and found.is_relative_to(tree.root):
                used = layer_of(found.relative_to(tree.root))
                if used not in may_include(layer):
                    faults.append(f"{place(path, match)}: {layer} may not use {used}, but includes {name[0]}")
    return faults


def _forbid(code: dict[Path, str], pattern: str, rule: str) -> list[str]:
    matches = ((path, match) for path, text in code.items() for match in re.finditer(pattern, text))
    lines = {place(path, match): " ".join(match[0].split()) for path, match in matches}
    return [f"{line}: {rule}, but here is `{words}`" for line, words in lines.items()]


def thread_state_in_device(tree: Tree) -> list[str]:
    names = "_Thread_local|__thread|thread_local|pthread_[gs]etspecific|tss_[gs]et"
    names += "|(SYS_|__NR_)?gettid|pthread_self|thrd_current"
    return _forbid(tree.code_in("device"), rf"\b({names})\b", "device never reads the calling thread's state")


def printing_in_runner(tree: Tree) -> list[str]:
    streams = r"console_\w+|stdout|stderr"
    calls = r"(v?printf|puts|putchar|perror|psignal|v?(err|warn)x?|error)\s*\("
    descriptors = r"(writev?|v?dprintf|fdopen)\s*\(\s*(STD(OUT|ERR)_FILENO|[12])\b"
    pattern = rf"(?<![\w.])(?<!->)(({streams})\b|{calls}|{descriptors})"
    return _forbid(tree.code_in("runner"), pattern, "runner never prints")


def back_end_tests_above_profile(tree: Tree) -> list[str]:
    """runner and cli choose the back end for a run, and so may test their own choice; but not a profile's."""
    rule = "code above profile asks a number for its source, not which back end ran"
    constant = r"([=!]=|\bcase)\s*BACKEND_\w+|\bBACKEND_\w+\s*[=!]="
    name = r"profile_(backend_name|source_phrase)\s*\("
    # A profile's back end is private to its folder. Its name is only for showing.
    of_profile = rf"index->backend\b|\b(str\w*cmp|memcmp|strstr|text_\w+)\s*\([^;(]*{name}"
    of_profile += rf"|([=!]=|[*!])\s*{name}|{name}[^;()]*\)\s*([=!]=|[?\[])"
    pages = {path: without_comments(tree.text(path)) for path in tree.files("src/report", suffixes={".js"})}
    return [
        *_forbid(tree.code_in("metrics", "import", "findings", "job", "report"), f"{of_profile}|{constant}", rule),
        *_forbid(tree.code_in("runner", "cli"), of_profile, rule),
        *_forbid(pages, r"\.backend\s*[=!]=|[=!]=\s*[\w.]+\.backend\b", rule),
    ]


def _declarations(tree: Tree, path: Path) -> str:
    """A file's code without directives. If a macro of its own defines types, it is expanded."""
    code = tree.code[path]
    if any(re.search(r"\btypedef\b[^;]*\{", directive) for directive in DIRECTIVE.findall(code)):
        expanded = run("cc", "-E", "-D_GNU_SOURCE", "-Isrc", path, cwd=tree.root).stdout
        parts = re.split(r'(?m)^# \d+ "(.*)".*$', expanded)[1:]
        own = (text for name, text in zip(parts[::2], parts[1::2], strict=True) if name == os.fspath(path))
        code = without_literals("".join(own))
    return re.sub(r"(?s)\b__attribute__\(\(.*?\)\)(?!\s*[),])", " ", DIRECTIVE.sub("", code))


def _typedefs(code: str) -> Iterator[tuple[str, str]]:
    """Each name that a typedef gives, and the tag if it is only a name for a tagged type."""
    for match in re.finditer(r"\btypedef\b", code):
        outline, depth = "", 0
        for token in re.compile(r"[^{}\[\];]+|.").finditer(code, match.end()):
            if token[0] == ";" and depth == 0:
                break
            depth += token[0] in "{["
            outline += " " if depth else token[0]
            depth -= token[0] in "}]"
        if tagged := re.fullmatch(r"\s*(?:struct|enum|union)\s+(\w+)\s+(\w+)\s*", outline):
            yield tagged[2], tagged[1]
        elif function := re.search(r"\(\s*\*\s*(\w+)\s*\)\s*\(|(\w+)\s*\((?!\s*\*)(?<!__typeof__\()", outline):
            yield function[1] or function[2], ""
        else:
            yield from ((name, "") for name in re.findall(r"(\w+)\s*(?:,|$)", outline))


def types_defined_twice(tree: Tree) -> list[str]:
    """Tags and typedefs share one set of names. `typedef struct Tag Name;` may be repeated."""
    bodies, names_for_tags = defaultdict(set), defaultdict(dict)
    for path in tree.code:
        code = _declarations(tree, path)
        for tag in re.findall(r"\b(?:struct|enum|union)\s+(\w+)\s*\{", code):
            bodies[tag].add(path)
        for name, tag in _typedefs(code):
            if not tag:
                bodies[name].add(path)
            elif tag != name:
                names_for_tags[name].setdefault(tag, path)
    places = {name: sorted({*bodies[name], *names_for_tags[name].values()}) for name in {*bodies, *names_for_tags}}
    return [
        f"{', '.join(map(str, paths))}: each defines the type {name}, but a type's name has one meaning"
        for name, paths in sorted(places.items())
        if len(paths) > 1
    ]
