"""The collector reads each activity record through an old struct: is that right for the newest?"""

import os
import re
from pathlib import Path

from harness import ROOT, Case, main, run, toolkit

CUDA = Path(os.environ.get("CUPTI_ROOT") or toolkit())
FOLDERS = [root / part for root in (CUDA, toolkit()) for part in ("include", "extras/CUPTI/include")]
SOURCE = (ROOT / "src" / "collector" / "activity.c").read_text()


def structs():
    """The text of each activity struct, by its name."""
    folder = next(folder for folder in FOLDERS if (folder / "cupti_activity.h").exists())
    text = "".join(path.read_text() for path in folder.glob("cupti_activity*.h"))
    text = re.sub(r"/\*.*?\*/", "", text, flags=re.S)
    pattern = r"typedef struct PACKED_ALIGNMENT[^{;]*\{(.*?)\} *(CUpti_Activity\w+);"
    return {name: body for body, name in re.findall(pattern, text, flags=re.S)}


def family_and_version(name):
    family, version = re.fullmatch(r"(.*?)(\d*)", name).groups()
    return family, int(version or 1)


class Layouts(Case):
    def test_every_later_version_keeps_the_fields_that_are_read(self):
        known = structs()
        read = set(re.findall(r"->(\w+)", SOURCE))
        claims = []
        used = set(re.findall(r"void put_\w+\(const (\w+) \*", SOURCE))
        self.assertIn("CUpti_ActivityKernel9", used)
        for ours in sorted(used):
            family, version = family_and_version(ours)
            later = [n for n in known if family_and_version(n)[0] == family and family_and_version(n)[1] > version]
            for field in sorted(read & set(re.findall(r"(\w+);", known[ours]))):
                claims += [f"SAME({ours}, {theirs}, {field});" for theirs in later]
        program = self.tmp / "layouts.c"
        program.write_text(
            '#include "machine/cupti.h"\n'
            "#define SAME(A, B, f) _Static_assert(offsetof(A, f) == offsetof(B, f) && "
            'sizeof((A *)0)->f == sizeof((B *)0)->f, #B "." #f)\n' + "\n".join(claims)
        )
        includes = [f"-I{folder}" for folder in (*FOLDERS, ROOT / "src", ROOT / "src" / "machine" / "include")]
        run("cc", "-fsyntax-only", *includes, program)


if __name__ == "__main__":
    main()
