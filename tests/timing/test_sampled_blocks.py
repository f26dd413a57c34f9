"""A launch of which only some blocks run, as a long captured one does, beside the whole launch."""

from harness import ROOT, Case, main, nvcc, one_under_sanitizers, report

PATTERNS = ROOT / "tests" / "hardware" / "access_patterns.cu"
UNEVEN = ROOT / "tests" / "timing" / "uneven.cu"
WHOLE = 1 << 30
EXACT = ["gld_transactions", "gst_transactions", "shared_load_transactions", "flop_count_sp"]


def kernels(program, blocks, metrics):
    env = {"WARPSIGHT_REPLAYED_BLOCKS": str(blocks), "WARPSIGHT_SOFT_MODEL": "h100"}
    document = report("--backend", "soft", "-m", ",".join([*metrics, "gpu__time_duration.sum"]), program, env=env)
    return {k["name"]: {name: one["avg"] for name, one in k["metrics"].items()} for k in document["kernels"]}


class SampledBlocks(Case):
    def test_like_blocks_give_the_whole_grids_counts_and_about_its_time(self):
        program = nvcc(PATTERNS, "-arch=sm_90")
        whole = kernels(program, WHOLE, EXACT)
        for blocks in one_under_sanitizers(16, 128):
            for name, sampled in kernels(program, blocks, EXACT).items():
                with self.subTest(blocks=blocks, kernel=name):
                    self.assertEqual([sampled[m] for m in EXACT], [whole[name][m] for m in EXACT])
                    ratio = sampled["gpu__time_duration.sum"] / whole[name]["gpu__time_duration.sum"]
                    self.assertAlmostEqual(ratio, 1, delta=0.25)

    def test_unlike_blocks_and_those_that_wait_for_others(self):
        program = nvcc(UNEVEN, "-arch=sm_90")
        metrics = ["flop_count_sp", "gst_transactions", "dram_read_bytes"]
        whole, sampled = kernels(program, WHOLE, metrics), kernels(program, 64, metrics)
        self.assertAlmostEqual(sampled["triangle"]["flop_count_sp"] / whole["triangle"]["flop_count_sp"], 1, delta=0.05)
        self.assertAlmostEqual(sampled["stream"]["dram_read_bytes"] / whole["stream"]["dram_read_bytes"], 1, delta=0.15)
        for name in ("chain", "meeting"):
            self.assertEqual(sampled[name]["gst_transactions"], whole[name]["gst_transactions"])


if __name__ == "__main__":
    main()
