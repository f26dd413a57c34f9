"""What any Python sees of warpsight, and the lines that are found for a kernel's source. These need no stack."""

import re
import sys

from harness import BUILD, ROOT, WARPSIGHT, Case, main, run

SOFT = (WARPSIGHT, "--backend", "soft")
HOOKS = BUILD / "lib" / "warpsight" / "python"


class Starting(Case):
    def test_a_script_gets_its_arguments_and_gives_its_status(self):
        (script := self.tmp / "a b.py").write_text("import sys; print(sys.argv[1:]); sys.exit(3)")
        self.assertEqual(run(*SOFT, script, "-x", "y z", status=3).stdout, "['-x', 'y z']\n")
        self.assertEqual(run(*SOFT, script.name, cwd=self.tmp, status=3).stdout, "[]\n")
        self.assertIn("cannot find", run(*SOFT, self.tmp / "absent.py", status=None).stderr)

    def test_a_script_that_names_its_interpreter_keeps_it(self):
        (script := self.tmp / "own.py").write_text("#!/bin/sh\necho sh")
        script.chmod(0o755)
        self.assertEqual(run(*SOFT, script).stdout, "sh\n")

    def test_the_users_own_sitecustomize_still_runs(self):
        (self.tmp / "sitecustomize.py").write_text("MARK = 'own'")
        code = "import sitecustomize, sys; print(sitecustomize.MARK, [p for p in sys.path if 'warpsight/python' in p])"
        done = run(*SOFT, sys.executable, "-c", code, env={"PYTHONPATH": str(self.tmp)})
        self.assertEqual(done.stdout, "own []\n")

    def test_devices_may_be_hidden_after_a_package_has_asked_for_the_version(self):
        code = "import ctypes, os; cuda, n = ctypes.CDLL(None), ctypes.c_int(); "
        code += "cuda.cudaRuntimeGetVersion(ctypes.byref(n)); os.environ['CUDA_VISIBLE_DEVICES'] = '1'; "
        code += "cuda.cudaGetDeviceCount(ctypes.byref(n)); print(n.value)"
        self.assertEqual(run(*SOFT, sys.executable, "-c", code, env={"WARPSIGHT_SOFT_DEVICES": "2"}).stdout, "1\n")

    def test_only_a_program_on_the_software_device_finds_its_driver(self):
        code = "import ctypes; name = ctypes.create_string_buffer(99); cuda = ctypes.CDLL('libcuda.so.1'); "
        code += "cuda.cuInit(0); cuda.cuDeviceGetName(name, 99, 0); print(name.value)"
        self.assertIn("software device", run(*SOFT, sys.executable, "-c", code).stdout)
        beside = {"LD_LIBRARY_PATH": f"{BUILD}/lib:{BUILD}/lib/warpsight"}
        self.assertNotIn("software device", run(sys.executable, "-c", code, env=beside, status=None).stdout)


class ScriptLines(Case):
    def places(self, script, **files):
        """By its text, the place that a compiler would give each line of the script's SOURCE."""
        for name, text in files.items():
            (self.tmp / f"{name}.cu").write_text(text)
        script += "\nfrom warpsight_hooks.script_lines import with_script_lines\nprint(with_script_lines(SOURCE))"
        (self.tmp / "s.py").write_text(script)
        places, file, number = {}, None, 0
        for line in run(sys.executable, "-SB", "s.py", cwd=self.tmp, env={"PYTHONPATH": str(HOOKS)}).stdout.split("\n"):
            if directive := re.fullmatch(r'#line (\d+) "(?:.*/)?(.*)"', line):
                number, file = int(directive[1]), directive[2]
            else:
                places[line.strip()], number = (file, number), number + 1
        return places

    def test_a_template_within_generated_code(self):
        text = 'K = """\nvoid f(%s *x) {\n  x[0] = 1;\n  x[1] = %d;\n  x[2] = g("a\\\\n");\n}"""\n'
        places = self.places(text + 'SOURCE = "int" + " top[1];\\n" + K % ("float", 7) + "\\nint end" + "[1];"')
        lines = ["x[0] = 1;", "x[1] = 7;", 'x[2] = g("a\\n");', "}"]
        self.assertEqual([places[line] for line in lines], [("s.py", number) for number in (3, 4, 5, 6)])
        self.assertEqual(places["int end[1];"][0], "<generated>")

    def test_two_strings_that_share_lines(self):
        text = 'A = """\nint i = index();\na[i] = 1;\n"""\nSOURCE = """\nint i = index();\nb[i] = 2;\n"""'
        self.assertEqual(self.places(text)["int i = index();"], ("s.py", 6))

    def test_a_file_beside_the_script(self):
        places = self.places("SOURCE = open('k.cu').read()", k="// top\nvoid f() {\n  x[0] = 1;\n}\n")
        self.assertEqual(places["x[0] = 1;"], ("k.cu", 3))

    def test_no_directive_splits_a_macro(self):
        places = self.places('B = "x[0] = 1"\nSOURCE = "#define M \\\\\\n" + B + "\\nM;"')
        self.assertEqual(places["x[0] = 1"], ("<generated>", 2))


class Terms(Case):
    def test_each_phrase_and_mark_is_in_some_advice(self):
        def strings(text):
            runs = re.findall(r'(?:"(?:[^"\\\n]|\\.)*"\s*)+', re.sub(r"'\\?\"'", "", text))
            return ["".join(re.findall(r'"((?:[^"\\]|\\.)*)"', each)) for each in runs]

        table = ROOT / "src/findings/stack_terms.c"
        advice = "\n".join(s for path in ROOT.glob("src/**/*.c") if path != table for s in strings(path.read_text()))
        fixes, phrases = (strings(rows) for rows in re.findall(r"(?s)\[\] = \{(.*?)\n\};", table.read_text()))
        self.assertGreater(len(phrases), 100)
        advice += "\n".join(phrases[1::2])
        self.assertEqual([wanted for wanted in fixes[::3] + fixes[1::3] + phrases[::2] if wanted not in advice], [])


if __name__ == "__main__":
    main()
