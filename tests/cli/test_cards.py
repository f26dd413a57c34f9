"""--gpu: built-in models, card files and lists of cards."""

import re
from pathlib import Path

from gate import flowed
from harness import NVPROF, ROOT, WARPSIGHT, Case, main, nvcc, report, run

SOURCE = Path(__file__).with_name("cards.cu")


def program(architecture="sm_75"):
    return nvcc(SOURCE, f"-arch={architecture}", "-lineinfo")


def card_text(model):
    return run(WARPSIGHT, "info", "--model", model, "--constants").stdout


def with_value(text, name, value):
    changed, count = re.subn(rf"(?m)^{name} .*$", f"{name} {value}", text)
    assert count == 1, name
    return changed


def times(kernels):
    return {kernel["name"].split("(")[0]: kernel["total_ns"] for kernel in kernels}


class CardCase(Case):
    def card(self, text, name="mine.card"):
        (self.tmp / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return self.tmp / name


class OneCard(CardCase):
    def test_the_report_begins_with_the_card(self):
        done = run(WARPSIGHT, "--gpu", "T4", program(), env={"WARPSIGHT_SOFT_MODEL": "a100"})
        self.assertEqual(done.stdout, "Tesla T4 (software device), 40 SMs\n")
        self.assertRegex(done.stderr, r"\A==\d+== Modelled card: Tesla T4 \(t4\);.*\n==\d+== .*not measured on a card")
        done = run(NVPROF, "--gpu", "h200", program())
        self.assertRegex(done.stderr, r"Modelled card: NVIDIA H200 \(h200\);.*\n==\d+== Profiling application")

    def test_a_saved_profile_keeps_its_card(self):
        run(WARPSIGHT, "--gpu", "l4", "-o", self.tmp / "db", program())
        saved = report("-i", self.tmp / "db")
        self.assertEqual([saved["card"][key] for key in ("model", "name", "measured")], ["l4", "NVIDIA L4", False])
        self.assertEqual(saved["cards"], [])

    def test_a_file_is_found_after_the_program_changes_its_directory(self):
        self.card(with_value(with_value(card_text("h100"), "name", "Half an H100"), "sm_count", 66))
        expected = "Half an H100 (software device), 66 SMs\n"
        self.assertEqual(run(WARPSIGHT, "--gpu", "mine.card", program(), cwd=self.tmp).stdout, expected)
        variable = {"WARPSIGHT_SOFT_MODEL": "mine.card"}
        self.assertEqual(run(WARPSIGHT, "check", program(), cwd=self.tmp, env=variable).stdout, expected)

    def test_a_files_constants_give_the_times(self):
        built_in = report("--gpu", "h100", program())
        copy = report("--gpu", self.card(card_text("h100")), program())
        self.assertEqual(times(copy["kernels"]), times(built_in["kernels"]))
        self.assertTrue(copy["card"]["measured"])
        slow = report("--gpu", self.card(with_value(card_text("h100"), "launch_call_ns", 50_000)), program())
        self.assertGreaterEqual(
            next(call for call in slow["api"] if call["name"] == "cudaLaunchKernel")["min_ns"], 50_000
        )
        edited = report("--gpu", self.card(with_value(card_text("h100"), "l2_latency", 300)), program())["card"]
        self.assertFalse(edited["measured"])
        self.assertIn("1 was not measured", edited["caveat"])
        small = report("--gpu", self.card(with_value(card_text("h100"), "sm_count", 1)), program())
        self.assertGreater(times(small["kernels"])["scale"], 2 * times(built_in["kernels"])["scale"])

    def test_findings_use_the_modelled_card_even_once_its_file_is_gone(self):
        card = self.card(with_value(card_text("h100"), "pinned_upload_byte_rate", "3.21e10"))
        run(WARPSIGHT, "--gpu", card, "-o", self.tmp / "db", program(), "copies")
        card.unlink()
        findings = report("-i", self.tmp / "db")["findings"]
        evidence = next(finding["evidence"] for finding in findings if finding["rule"] == "pageable-copy")
        self.assertIn("32.1 GB/s, on the modelled card", evidence)

    def test_check_applies_the_cards_limits(self):
        run(WARPSIGHT, "check", "--gpu", "a100", program(), "roomy")
        self.assertIn("shared memory", run(WARPSIGHT, "check", "--gpu", "t4", program(), "roomy", status=1).stderr)

    def test_no_output_replaces_the_card_file(self):
        text = card_text("t4")
        card = self.card(text)
        run(WARPSIGHT, "--gpu", card, "-f", "--json", card, program(), status=1)
        self.assertEqual(card.read_text(), text)

    def test_bad_usage(self):
        for words, message in (
            (("--gpu", "h10"), "no model 'h10'; it has t4, a100"),
            (("--gpu", "t4,"), "several with commas between"),
            (("--gpu", "gone.card"), "gone.card: No such file"),
            (("--gpu", "t4", "--backend", "gpu"), "cannot go with --backend gpu"),
            (("check", "--gpu", "t4,l4"), "check takes one card"),
        ):
            with self.subTest(words):
                self.assertIn(message, flowed(run(WARPSIGHT, *words, "true", status=2).stderr))
        self.assertIn("keeps the card", run(WARPSIGHT, "--gpu", "t4", "-i", "x", status=2).stderr)


class Files(CardCase):
    def test_the_measured_cards_are_as_bench_wrote_them(self):
        for model in ("h100", "h200"):
            text = card_text(model)
            self.assertEqual(text, (ROOT / "src/gpu/cards" / f"{model}.card").read_text())
            derived = re.findall(r"(?m)^(\w+) .*# (?!measured$|the driver$)", text)
            self.assertEqual(derived, ["peer_byte_rate"])

    def test_every_value_of_every_model_has_a_source(self):
        for path in (ROOT / "src/gpu/cards").glob("*.card"):
            self.assertEqual(re.findall(r"(?m)^(\w+) [^#\n]*$", card_text(path.stem)), ["name"], path)

    def test_what_is_left_out_is_derived_from_the_h100(self):
        def values(text):
            return {name: float(value) for name, value in re.findall(r"(?m)^(\w+) +([\d.e+]+) ", text)}

        h100 = card_text("h100")
        short = h100[: h100.index("# Kernels")] + "l2_latency 550\n"
        for name, value in (
            ("sm_count", 66),
            ("memory_bus_bits", 1280),
            ("pcie_generation", 4),
            ("compute_capability", 8.9),
        ):
            short = with_value(short, name, value)
        known, derived = values(h100), values(card_text(self.card(short)))
        for name, share in (
            ("shared_latency", 1),
            ("l2_write_lone_rate", 1 / 2),
            ("dram_copy_byte_rate", 1 / 4),
            ("pinned_upload_byte_rate", 1 / 2),
            ("double_flop_rate", 1 / 2 * 2 / 64),
            ("atomic_latency", 550 / known["l2_latency"]),
        ):
            self.assertAlmostEqual(derived[name] / known[name], share, 3, name)
        self.assertEqual(derived["peer_byte_rate"], derived["pinned_upload_byte_rate"])

    def test_a_file_reads_the_same_however_it_was_saved(self):
        text = card_text("h200")
        for form in (
            "\ufeff" + text,
            text.replace("\n", "\r\n"),
            text.replace("\n", "\r"),
            text.replace("\n", " \t\n  "),
            re.sub("  +", "\t", text).rstrip(),
        ):
            self.assertEqual(card_text(self.card(form)), text)

    def test_a_bad_file_is_refused_with_its_line(self):
        text = card_text("h100")
        names = [line.split(" ")[0] for line in text.splitlines()]
        for name, value, message in (
            ("sm_count", 0, "must be from 1 to 1024, not 0"),
            ("sm_count", 1.5, "must be a whole number"),
            ("l2_latency", "nan", "must be from"),
            ("l2_latency", "1,5", "takes a plain number"),
            ("l2_latency", "", "has no value"),
            ("launch_call_ns", "4 us", "takes a plain number such as 1500 or 2.5e9, with no unit"),
            ("dram_read_byte_rate", 820, "must be from 1000000"),
            ("compute_capability", 8.75, "has one decimal"),
        ):
            bad = with_value(text, name, value).replace("\n", "\r\n")
            self.assertIn(f"mine.card: line {names.index(name) + 1}: {name} {message}", self.refusal(bad))
        self.assertIn("did you mean l2_latency?", self.refusal(text + "l2_latancy 3"))
        self.assertIn(f"line {len(names) + 1}: ecc is given twice", self.refusal(text + "ecc 0"))
        self.assertIn("no line for sm_count", self.refusal(text.replace("\nsm_count", "\n#")))
        self.assertIn("no line for name", self.refusal(""))
        self.assertIn("plain text", self.refusal(with_value(text, "name", "\x1b[2J")))
        self.assertIn("no compute_capability 9.5", self.refusal(with_value(text, "compute_capability", 9.5)))
        self.assertIn("must be less than l2_no_hit_bytes", self.refusal(with_value(text, "l2_all_hit_bytes", 1e9)))
        self.assertIn("text in UTF-8", self.refusal(text.encode("utf-16")))

    def refusal(self, text):
        return flowed(run(WARPSIGHT, "--gpu", self.card(text), "true", status=2).stderr)


class Lists(CardCase):
    def test_each_time_is_that_of_a_run_on_that_card(self):
        done = run(WARPSIGHT, "--gpu", "t4,rtx4090,h100", "-o", self.tmp / "db", program(), "wide")
        self.assertEqual(done.stdout, "Tesla T4 (software device), 40 SMs\n")
        self.assertEqual(done.stderr.count("running the program again"), 2)
        self.assertRegex(done.stderr, r"Calls +t4 +rtx4090 +h100 +Name\n +1( +[\d.]+[nu]s){3} +scale")
        self.assertIn("Not measured on a card, so less accurate: t4, rtx4090.", done.stderr)
        cards = report("-i", self.tmp / "db")["cards"]
        self.assertEqual([card["model"] for card in cards], ["t4", "rtx4090", "h100"])
        for card in cards:
            self.assertIsNone(card["failure"])
            self.assertEqual(
                times(card["kernels"]), times(report("--gpu", card["model"], program(), "wide")["kernels"])
            )
        self.assertNotEqual(times(cards[0]["kernels"]), times(cards[2]["kernels"]))

    def test_a_source_file_is_built_for_each_card(self):
        cards = report("--gpu", "h100,t4", SOURCE)["cards"]
        self.assertEqual([card["failure"] for card in cards], [None, None])

    def test_a_card_that_cannot_run_it_says_why(self):
        _, t4 = report("--gpu", "h100,t4", program(), "roomy")["cards"]
        self.assertIn("shared memory", t4["failure"])
        self.assertIsNone(times(t4["kernels"])["roomy"])
        text = run(WARPSIGHT, "--gpu", "h100,t4", program("sm_90")).stderr
        self.assertIn("t4: The program was built for compute_90, which the Tesla T4 cannot run", flowed(text))
        self.assertRegex(text, r"us +- +\[all kernels\]")

    def test_a_log_reads_back_as_estimates(self):
        run(NVPROF, "--gpu", "t4,h100", "--log-file", self.tmp / "log", program())
        imported = report("-i", self.tmp / "log")
        self.assertFalse(imported["partial"])
        self.assertEqual((imported["card"]["name"], imported["card"]["model"]), ("Tesla T4", "t4"))
        self.assertEqual(imported["sources"]["times"]["source"], "estimated")

    def test_other_work_on_another_card_is_told(self):
        text = flowed(run(WARPSIGHT, "--gpu", "h100,t4", program(), "wide").stderr)
        self.assertIn("t4: the program did other work: 1 launch of tiny(), not 3.", text)


if __name__ == "__main__":
    main()
