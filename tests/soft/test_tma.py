"""Bulk copies and tensor maps do what they do on a card, and `check` finds the mistakes in a pipeline."""

import contextlib
import json
import sqlite3

import harness
from tma import cases

SOFT = (harness.WARPSIGHT, "--backend=soft", "--gpu=h100")
CHECK = (harness.WARPSIGHT, "check", "--gpu=h100")
RIGHT = "cudaSuccess, 0 wrong\n"
SHAPES = ["", "cluster", "multicast", "managed"]
# The kind of each mistake's first report, and parts of its text and of its fix.
MISTAKES = {
    "no_full_wait": ("async-race", "no wait has covered that copy", "phase of the copy's mbarrier"),
    "no_empty_wait": ("async-race", "which an asynchronous copy of thread (0,0,0) writes", "let all threads finish"),
    "early_release": ("async-race", "nothing orders that before the copy begins", "finish with the buffer"),
    "no_store_wait": ("async-race", "`results`", "wait_group.read"),
    "too_many_stores_pending": ("async-race", "`results`", "few enough groups"),
    "no_last_wait": ("async-race", "never waits for it", "before that thread ends"),
    "no_proxy_fence": ("async-race", "with no fence.proxy.async", "fence_proxy_async"),
    "no_barrier": ("async-race", "`results`", "__syncthreads()"),
    "too_many_bytes": ("deadlock", "`full` expects 16 bytes more than the copies have brought", ""),
    "too_few_bytes": ("deadlock", "`full` has had 16 bytes more than it expects", ""),
    "too_many_arrivals": ("deadlock", "`empty` lacks 1 of its 5 arrivals", ""),
    "tensor_too_high": ("out-of-bounds", "at offset 52,560 of the 52,560-byte allocation", ""),
    "tile_too_far": ("out-of-bounds", "at offset 8,192 of the 8,192-byte shared variable `stages`", ""),
    "unwritten_input": ("uninitialized", "at offset 52,528", ""),
    "same_target": ("async-race", "of block (1,0,0) writes", "bytes of its own"),
    "other_stream": ("stream-race", "which pipeline()", ""),
}
# These go on to a second defect.
WITH_CONSEQUENCES = {"no_full_wait", "no_empty_wait", "tile_too_far"}
GATHER = """__global__ void gather(void *map) {
    asm("cp.async.bulk.tensor.2d.shared::cta.global.tile::gather4.mbarrier::complete_tx::bytes"
        " [%0], [%1, {0, 1, 2, 3, 4}], [%0];" ::"r"(0), "l"(map));
}
int main() { gather<<<1, 1>>>(0); }"""


def recorded(family):
    return [line for line in cases.OUTPUTS.read_text().splitlines() if line.startswith(f"{family} ")]


def flowed(text):
    return " ".join(text.split())


class AsOnTheCard(harness.Case):
    def test_maps_results_and_faults(self):
        for family in cases.FAMILIES:
            with self.subTest(family):
                self.assertEqual(cases.outputs(SOFT, family), recorded(family))

    def test_a_checked_run_moves_the_same_bytes_and_has_no_race(self):
        for family in "load", "store", "reduce", "cluster", "edit":
            with self.subTest(family):
                done = harness.run(*CHECK, *cases.command(f"tma {family} 0 {cases.FAMILIES[family]}"), status=None)
                self.assertEqual(done.stdout.splitlines(), recorded(family))
                self.assertNotIn("race", done.stderr.partition("Not looked for")[0])

    def counts(self, words):
        profile = self.tmp / "profile.db"
        harness.run(*SOFT, "-f", "-o", profile, *cases.command(words))
        with contextlib.closing(sqlite3.connect(profile)) as database:
            query = "SELECT sample, text, value FROM counters JOIN strings ON strings.id = name"
            values = {(sample, name): value for sample, name, value in database.execute(query)}
        samples = sorted({sample for sample, _ in values})
        return [" ".join(str(int(values.get((each, name), 0))) for name in cases.COUNTERS) for each in samples]

    def test_the_bytes_of_each_launch_are_ncus(self):
        ours = [line for words in cases.COUNTED for line in [words, *self.counts(words)]]
        theirs = cases.COUNTS.read_text().splitlines()
        inexact = theirs.index("pipeline none multicast")
        self.assertEqual(ours[:inexact], theirs[:inexact])
        # Its rows end outside the tensor, which costs a multicast more than is counted.
        self.assertAlmostEqual(int(ours[-1].split()[0]) / int(theirs[-1].split()[0]), 1, delta=0.1)


class Messages(harness.Case):
    def test_a_bad_map_has_its_argument_named(self):
        said = flowed(harness.run(*SOFT, *cases.command("tma map 0 200"), status=None).stderr)
        self.assertRegex(said, r"cuTensorMapEncodeTiled.*(boxDim|globalStrides|globalDim|elementStrides)\[\d\]")

    def test_a_fault_names_its_cause(self):
        said = flowed(harness.run(*SOFT, *cases.command("tma fault 1 1"), status=None).stderr)
        self.assertRegex(said, r"misaligned .*boxes.cuh:\d+.* tile at 0x40 .* alignas\(128\)")

    def test_blackwells_forms_are_refused_by_name(self):
        source = self.tmp / "gather.cu"
        source.write_text(GATHER)
        done = harness.run(*SOFT[:2], "--gpu=rtx5090", harness.nvcc(source, "-arch=compute_100"), status=None)
        self.assertRegex(flowed(done.stderr), r"has the unsupported TMA instruction cp\S+tile::gather4")

    def test_an_older_card_has_no_tensor_maps(self):
        done = harness.run(*SOFT[:2], "--gpu=a100", *cases.command("tma map 1 1"), status=None)
        self.assertTrue(done.stdout.endswith(": 801\n"), done.stdout)


class Pipeline(harness.Case):
    def test_it_is_right_and_clean(self):
        launchers = SOFT, CHECK, (*CHECK, "--schedule=1"), (*SOFT, "--schedule=2")
        for i, shape in enumerate(SHAPES):
            for launcher in harness.one_under_sanitizers(*launchers[i:], *launchers[:i]):
                with self.subTest(shape, launcher=launcher[1:]):
                    self.assertEqual(harness.run(*launcher, *cases.command(f"pipeline none {shape}")).stdout, RIGHT)

    def defects(self, words):
        path = self.tmp / "defects.json"
        harness.run(*CHECK, "-f", "--json", path, *cases.command(f"pipeline {words}"), status=None)
        return json.loads(path.read_text())["defects"]

    def test_each_mistake_is_reported_on_its_line(self):
        source = (cases.HERE / "pipeline.cu").read_text().splitlines()
        for mistake, (kind, text, fix) in MISTAKES.items():
            with self.subTest(mistake):
                first, *others = self.defects(mistake)
                self.assertEqual((first["kind"], len(others)), (kind, mistake in WITH_CONSEQUENCES))
                self.assertIn(text, first["text"])
                self.assertIn(fix, first["fix"] or "")
                if kind != "stream-race":
                    self.assertIn(mistake, source[first["line"] - 1].partition("//")[2].split())

    def test_a_multicast_into_a_peers_buffer_that_is_in_use(self):
        (defect,) = self.defects("early_release multicast")
        self.assertIn("nothing orders that before the copy begins", defect["text"])


if __name__ == "__main__":
    harness.main()
