"""Replays, checkpoints and captures on a GPU, with kernels that make them hard."""

from harness import NVPROF, ROOT, WARPSIGHT, Case, main, needs_gpu, nvcc, report, run

SOURCE = ROOT / "tests" / "hardware" / "awkward.cu"
CASES = ["pointers", "graph", "repeats", "printing", "texture", "tma", "tensor", "cooperative"]
BOOKS = "achieved_occupancy,gld_throughput,gld_efficiency"


def program():
    return nvcc(SOURCE, "-arch=sm_90", "-lineinfo")


def kernels(document):
    return {kernel["name"]: kernel for kernel in document["kernels"]}


def uncoalesced_lines(document):
    return {one["kernel"]: one["line"] for one in document["findings"] if one["rule"] == "uncoalesced"}


@needs_gpu
class Deep(Case):
    def test_every_kernel_takes_effect_and_prints_once(self):
        bare = run(program(), *CASES).stdout
        self.assertEqual((bare.count("correct"), bare.count("spoke")), (len(CASES), 2))
        for options in (("-m", BOOKS), ("-m", "achieved_occupancy"), ("--counters", "replay", "-m", BOOKS)):
            with self.subTest(options):
                self.assertEqual(run(NVPROF, *options, program(), *CASES).stdout, bare)

    def test_replays_leave_what_another_thread_writes_meanwhile(self):
        # Once there is pinned memory that they do not reach, the other cases run under snapshots.
        others = ["hidden", "variable", "pointers", "graph", "tma", "tensor", "cooperative"]
        for cases in (["pinned", *others], ["managed"], ["shared", "pinned", *others]):
            with self.subTest(cases):
                self.assertEqual(run(NVPROF, "-m", BOOKS, program(), *cases).stdout.count("correct"), len(cases))

    def test_the_trace_has_each_launch_once_and_none_of_ours(self):
        def work(*options):
            document = report(*options, program(), "pointers", "graph", "pinned", "repeats", "graph", "printing")
            copies = {copy["kind"]: copy["calls"] for copy in document["copies"]}
            return {kernel["name"]: kernel["calls"] for kernel in document["kernels"]}, copies

        for options in (("-m", BOOKS), ("-m", "achieved_occupancy"), ("--counters", "replay")):
            with self.subTest(options):
                self.assertEqual(work(*options), work())

    def test_efficiency_follows_the_arguments_that_steer(self):
        text = run(NVPROF, "-m", BOOKS, program(), "repeats").stderr
        self.assertRegex(text, r"16 +gld_efficiency .* 75.00% +100.00% +93.75%\n")

    def test_a_graphs_kernels_are_counted_on_their_own_input(self):
        counted = kernels(report("-m", "gst_transactions", program(), "graph"))
        self.assertEqual(counted["bump_places"]["metrics"]["gst_transactions"]["avg"], 1 << 20)

    def test_both_kinds_of_counters_find_the_same_lines(self):
        words = ("--fail-on", "uncoalesced", program(), "pointers")
        measured, replayed = (report("--counters", kind, *words, status=1) for kind in ("hardware", "replay"))
        self.assertEqual(set(uncoalesced_lines(measured)), {"bump_table", "bump_constant"})
        self.assertEqual(uncoalesced_lines(replayed), uncoalesced_lines(measured))

    def test_stalls_and_tensor_cores_are_measured_in_a_second_run(self):
        done = run(WARPSIGHT, "--deep", "-o", self.tmp / "run", program(), "tensor", "graph")
        self.assertEqual(done.stderr.count("--deep: running"), 1)
        document = report("-i", self.tmp / "run")
        stalls = {name: kernel["stalls"][0]["metric"] for name, kernel in kernels(document).items() if kernel["stalls"]}
        self.assertRegex(stalls["products"], "math_pipe_throttle$")
        self.assertRegex(stalls["bump_places"], "long_scoreboard$")
        self.assertGreater(next(p for p in document["roofline"] if p["kernel"] == "products")["tensor_busy"], 0.5)

    def test_a_program_that_shares_its_memory_has_stalls_too(self):
        (kernel,) = report("--deep", program(), "shared")["kernels"]
        self.assertRegex(kernel["stalls"][0]["metric"], "long_scoreboard$")


if __name__ == "__main__":
    main()
