"""Each check of the design finds its fault in a made-up tree, and passes what only looks like it."""

import source_rules
import symbol_rules
from harness import main
from tree import MadeUpTrees

EXPORT = '__attribute__((visibility("default")))'


class Includes(MadeUpTrees):
    def faults(self, user, include, used):
        return source_rules.includes_against_layering(self.tree({user: f"\n{include}", used: ""}))

    def test_no_spelling_hides_one(self):
        spellings = ['"soft/a.h"', "<soft/a.h>", '"../soft/a.h"', '"base/../soft/a.h"', '"../../src/soft/a.h"']
        for line in [*(f"#include {name}" for name in spellings), ' # include/* */"soft/a.h" // why']:
            tree = self.tree({"src/cli/a.c": f"\n{line}", "src/soft/a.h": "", "src/base/a.h": ""})
            self.assert_faults(source_rules.includes_against_layering(tree), "^src/cli/a.c:2: cli may not use soft")
        self.assert_faults(self.faults("src/cli/a.c", "#include HEADER", "src/soft/a.h"), "a.c:2: .* spell out")
        self.assert_faults(self.faults("src/cli/a.c", '/*\n#include "soft/a.h"\n*/', "src/soft/a.h"))

    def test_what_the_table_allows(self):
        pairs = "cli:record runner:gpu ptx:base record:base cuda/driver:soft cuda/entry:hooks device/watch:device"
        pairs += " device/graph:device/objects soft/run:soft/ops"
        for user, used in (pair.split(":") for pair in pairs.split()):
            self.assert_faults(self.faults(f"src/{user}/a.c", f'#include "{used}/b.h"', f"src/{used}/b.h"))

    def test_what_it_does_not(self):
        pairs = "runner:report hooks:base device:device/objects device/objects:device/schedule device/graph:hooks"
        for user, used in (pair.split(":") for pair in f"{pairs} cuda/runtime:cuda/driver base:record".split()):
            faults = self.faults(f"src/{user}/a.c", f'#include "{used}/b.h"', f"src/{used}/b.h")
            self.assert_faults(faults, f"^src/{user}/a.c:2: {user} may not use {used},")

    def test_folders_beside_src(self):
        self.assert_faults(self.faults("src/probe/a.c", "#include <b.h>", "kernels/b.h"))
        self.assert_faults(self.faults("src/gpu/a.c", "#include <b.h>", "kernels/b.h"), "gpu may not use kernels")
        self.assert_faults(self.faults("kernels/a.cu", '#include "base/b.h"', "src/base/b.h"), "may not use base")
        self.assert_faults(self.faults("src/gpu/a.c", '#include "../../tests/b.h"', "tests/b.h"), "may not use tests")

    def test_a_folder_needs_a_row(self):
        for path, folder in [("src/utils/a.c", "utils"), ("src/device/new/a.h", "device/new"), ("src/a.c", "src")]:
            self.assert_faults(self.faults(path, "", "src/base/b.h"), f"^{path}: the folder {folder} has no row")


class Words(MadeUpTrees):
    def judge(self, rule, path, bad, good):
        for line in bad:
            self.assert_faults(rule(self.tree({path: f"/*\n*/\n{line}"})), f"^{path}:3: ")
        for line in good:
            self.assert_faults(rule(self.tree({path: line})))

    def test_the_calling_thread(self):
        bad = ["static _Thread_local int a;", "__thread int a;", "gettid()", "syscall(SYS_gettid)", "pthread_self()"]
        good = ["// gettid", '"smsp__thread"', "pthread_create()"]
        self.judge(source_rules.thread_state_in_device, "src/device/watch/a.c", bad, good)
        self.judge(source_rules.thread_state_in_device, "src/cuda/entry/a.c", [], bad)

    def test_printing(self):
        bad = ['printf("a")', "fputs(a, stderr)", "puts(a)", "console_note(a)", "write(2, a, 1)", "warnx(a)"]
        good = ["snprintf(a)", "fprintf(file, a)", "dup2(a, STDERR_FILENO)", "set_error(a)", '"stdout"', "a->puts(b)"]
        self.judge(source_rules.printing_in_runner, "src/runner/build/a.c", bad, good)
        self.judge(source_rules.printing_in_runner, "src/cli/a.c", [], bad)

    def test_the_back_end(self):
        rule = source_rules.back_end_tests_above_profile
        name = "profile_backend_name(a->profile)"
        of_profile = ["profile->index->backend", f'!strcmp("soft", {name})', f"{name} != a", f"*{name}", f"{name}[0]"]
        of_choice = ["backend == BACKEND_SOFT", "case BACKEND_GPU:"]
        self.judge(rule, "src/findings/a.c", of_profile + of_choice, [f"show({name})", "profile_new(BACKEND_IMPORT)"])
        self.judge(rule, "src/runner/a.c", of_profile, of_choice)
        self.judge(rule, "src/profile/a.c", [], of_profile)
        self.judge(rule, "src/report/html/a.js", ['report.backend === "soft"'], ["show(report.backend)"])


class Types(MadeUpTrees):
    def faults(self, first, second):
        return source_rules.types_defined_twice(self.tree({"src/soft/a.h": first, "src/job/b.c": second}))

    def test_every_way_to_define_one(self):
        for text in [
            "typedef struct { struct { int a; } b[2]; } Work;",
            "struct Work { int a; };",
            "typedef struct Other Work;",
            "typedef union Other { int a; } Work;",
            "void f(void) { enum Work { A }; }",
            "typedef int Other, *Work[4];",
            "typedef void Work(int a, int b);",
            "typedef int (*Work)(void (*done)(int));",
            "typedef int Work __attribute__((vector_size(4 * sizeof(int)), aligned(1)));",
            "#define RECORD(Name) typedef struct { int a; } Name;\nRECORD(Work)",
        ]:
            with self.subTest(text):
                faults = self.faults("typedef enum { B } Work;", text)
                self.assert_faults(faults, "^src/job/b.c, src/soft/a.h: each defines the type Work,")

    def test_declarations_are_not_definitions(self):
        self.assert_faults(self.faults("typedef struct Work Work;", "typedef struct Work { int a; } Work;"))
        self.assert_faults(self.faults("typedef struct Other Work;", "typedef struct Other Work; struct Other {};"))
        self.assert_faults(self.faults("typedef int Work;", "typedef struct { Work a; } Step; // typedef int Work;"))


def calling(name, *others, prefix=""):
    """A file that defines one function, which calls the others."""
    declarations, calls = ("".join(form.format(other) for other in others) for form in ("void {}(void);", "{}();"))
    return f"{declarations}\n{prefix} void {name}(void) {{ {calls} }}"


class Objects(MadeUpTrees):
    def test_a_cycle(self):
        files = {"src/job/a.c": calling("a", "b"), "src/job/b.c": calling("b", "c"), "src/job/c.c": calling("c", "a")}
        cycle = r"^src/job/a.c -\(b\)-> src/job/b.c -\(c\)-> src/job/c.c -\(a\)-> src/job/a.c: "
        self.assert_faults(symbol_rules.call_cycles(self.built_tree(files)), cycle)
        self.assert_faults(symbol_rules.call_cycles(self.built_tree({**files, "src/job/c.c": calling("c", "c")})))

    def test_a_cycle_through_a_table_in_one_compilation_of_a_file(self):
        table = "#ifdef WIDE\nvoid b(void); void (*table)(void) = b;\n#endif\n" + calling("helper")
        tree = self.built_tree({"src/soft/a.c": table, "src/soft/b.c": calling("b", "helper")}, ("-DWIDE", ""))
        self.assert_faults(symbol_rules.call_cycles(tree), r"a.c -\(b\)-> src/soft/b.c -\(helper\)-> ")

    def test_programs_may_share_a_name(self):
        files = {"src/cli/a.c": calling("a", "b"), "src/cli/b.c": calling("b")}
        tree = self.built_tree({**files, "src/collector/a.c": calling("a"), "src/collector/b.c": calling("b", "a")})
        self.assert_faults(symbol_rules.call_cycles(tree) + symbol_rules.calls_against_layering(tree))
        self.assert_faults(symbol_rules.unused_definitions(tree), "^src/cli/a.c: .* a;", "^src/collector/b.c: .* b;")

    def test_a_call_with_no_include(self):
        files = {"src/base/a.c": calling("a"), "src/gpu/b.c": calling("b", "a"), "src/record/c.c": calling("c", "a")}
        faults = symbol_rules.calls_against_layering(self.built_tree(files))
        self.assert_faults(faults, "^src/record/c.c: record may not link with base, but uses a of src/base/a.c")

    def test_only_stand_ins_may_be_called_from_anywhere(self):
        files = {"src/cuda/runtime/a.c": calling("sync", prefix=EXPORT) + calling("cudaFree", prefix=EXPORT)}
        files |= {f"src/{folder}/b.c": calling(folder, "sync", "cudaFree") for folder in ("device", "probe")}
        faults = symbol_rules.calls_against_layering(self.built_tree(files))
        self.assert_faults(faults, "^src/device/b.c: device may not link with cuda/runtime, but uses cudaFree of")

    def test_what_only_tests_use(self):
        files = {
            "src/gpu/a.c": calling("inner") + calling("outer", "inner") + calling("tested") + " // tested",
            "src/gpu/a.h": "static inline int idle(void) { return 1; }\nstatic inline int busy(void) { return 1; }",
            "src/cli/b.c": calling("entry", "outer", prefix=EXPORT) + "\n#define CALL busy()",
            "tests/gpu/test_a.c": calling("test", "tested"),
        }
        faults = symbol_rules.unused_definitions(self.built_tree(files))
        self.assert_faults(faults, "^src/gpu/a.c: .* never uses tested;", "^src/gpu/a.h: .* never uses idle;")

    def test_an_entry_point_in_device(self):
        text = calling("cudaFree") + calling("current_clock") + calling("shown", prefix=EXPORT)
        tree = self.built_tree({"src/device/objects/a.c": text, "src/cuda/runtime/a.c": text})
        self.assert_faults(symbol_rules.entry_points_in_device(tree), "^src/device/.* cudaFree$", " shown$")


main()
