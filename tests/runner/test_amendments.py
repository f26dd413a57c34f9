"""`warpsight app.cu` supplies the names that CUDA has removed, and the options that today's kernels need."""

import json
import os
import re
import sys

from harness import ROOT, WARPSIGHT, Case, main, not_under_sanitizers, run, toolkit

sys.path.append(str(ROOT / "tests" / "cuda"))
from soft import SOFT, flowed

CUDA_13 = "release 12." not in run(f"{os.environ.get('CUDA_HOME', toolkit())}/bin/nvcc", "--version").stdout
HEADER = ROOT / "packaging/warpsight_removed_names.h"

# No file can hold it, since the linters could not read it.
OLD_BOOK = r"""#include <assert.h>
#include <stdio.h>
struct Mine { int clockRate; };
__device__ double __shfl_down(double value, unsigned by, int width = 32) {
    return __hiloint2double(__shfl_down(__double2hiint(value), by, width),
                            __shfl_down(__double2loint(value), by, width));
}
__global__ void lanes(unsigned *out, int n) {
    int i = threadIdx.x;
    double sum = i < n ? i : 0;
    for (int by = 16; by; by /= 2) sum += __shfl_down(sum, by);
    if (i == 32) out[0] = sum;
    if (i >= n) return;
    unsigned inside = __ballot(1), every = __all(i < n), some = __any(i >= n), odd, other;
    if (i % 2) odd = __ballot(i % 4 == 1), other = __shfl_xor(i, 2);
    else odd = __all(i % 2 == 0), other = __shfl_up(float(i), 2);
    long long first = __shfl((long long)i << 32, 0, 4);
    if (i == 37) out[1] = inside, out[2] = every, out[3] = some, out[4] = odd, out[5] = other, out[6] = first >> 32;
    if (i == 38) out[7] = odd, out[8] = other;
}
__global__ void plain(unsigned *out, float x) {
    out[9] = float_as_int(saturate(x)) == 0x3f800000 && int_as_float(0) == uint_as_float(float_as_uint(0));
    syncthreads();
    out[10] = mul24(-2, 3) + umul24(4, 5);
}
static int attribute(cudaDeviceAttr which) { int value; cudaDeviceGetAttribute(&value, which, 0); return value; }
int main() {
    struct cudaDeviceProp card;
    cudaGetDeviceProperties(&card, 0); // properties
    int clockRate = card.clockRate;
    Mine mine = {clockRate};
    assert(mine.clockRate > 0 && clockRate == attribute(cudaDevAttrClockRate) && card.warpSize == 32);
    assert(card.memoryClockRate == attribute(cudaDevAttrMemoryClockRate) && card.deviceOverlap == 1);
    assert(card.computeMode == cudaComputeModeDefault && !card.kernelExecTimeoutEnabled);
    assert(card.maxTexture1DLinear == attribute(cudaDevAttrMaxTexture1DLinearWidth));
    assert(card.singleToDoublePrecisionPerfRatio == 2 && !card.cooperativeMultiDeviceLaunch);

    size_t limit, edges;
    cudaFuncCache cache;
    cudaThreadSetLimit(cudaLimitStackSize, 2048), cudaThreadGetLimit(&limit, cudaLimitStackSize);
    cudaThreadSetCacheConfig(cudaFuncCachePreferL1), cudaThreadGetCacheConfig(&cache);
    assert(limit == 2048 && cache == cudaFuncCachePreferL1);

    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaGraphNode_t a, b;
    cudaGraphCreate(&graph, 0), cudaGraphAddEmptyNode(&a, graph, NULL, 0), cudaGraphAddEmptyNode(&b, graph, NULL, 0);
    cudaGraphAddDependencies(graph, &a, &b, 1), cudaGraphGetEdges(graph, NULL, NULL, &edges);
    assert(edges == 1 && !cudaGraphInstantiate(&exec, graph, NULL, NULL, 0));

    unsigned *out;
    int where, last;
    cudaMallocManaged(&out, 64);
    cudaMemAdvise(out, 64, cudaMemAdviseSetPreferredLocation, cudaCpuDeviceId);
    cudaMemPrefetchAsync(out, 64, 0, 0);
    cudaMemRangeGetAttribute(&where, 4, cudaMemRangeAttributePreferredLocation, out, 64);
    cudaMemRangeGetAttribute(&last, 4, cudaMemRangeAttributeLastPrefetchLocation, out, 64);
    assert(where == cudaCpuDeviceId && last == 0);
    lanes<<<1, 64>>>(out, 40);
    plain<<<1, 1>>>(out, 3);
    assert(cudaThreadSynchronize() == cudaSuccess);
    for (int i = 0; i < 11; i++) printf("%u ", out[i]);
    cudaMemPrefetchAsync(out, 64, 99); // no such device
    cudaFree(out);
    cudaThreadExit();
}
"""
ANSWERS = f"{sum(range(32, 40))} {0xFF} 1 0 {0b100010} 39 36 1 36 1 14 "

TODAY = r"""#include <cuda.h>
#include <stdio.h>
#include "fence.h"
__global__ void child() { printf("child %d", fence()); }
__global__ void parent() { child<<<1, 1>>>(); }
int main() {
    parent<<<1, 1>>>();
    CUtensorMap map;
    return cudaDeviceSynchronize() || !cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_UINT8, 0, 0, 0, 0, 0, 0,
        CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE,
        CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}
"""
GUARDED = """__device__ int fence() {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    return 1;
#else
    return 0;
#endif
}
"""


class Amendments(Case):
    def warpsight(self, source, *words, status=0, **env):
        (self.tmp / "app.cu").write_text(source)
        return run(WARPSIGHT, *words, "app.cu", cwd=self.tmp, status=status,
                   env={"XDG_CACHE_HOME": f"{self.tmp}/cache", **env})

    def commands(self, complaints, *words, source=""):
        """The commands that an nvcc gets which makes each of these complaints in turn, and what the user is told."""
        (self.tmp / "bin").mkdir(exist_ok=True)
        (self.tmp / "complaints").write_text("".join(f"{line}\n" for line in complaints))
        (self.tmp / "log").write_text("")
        (self.tmp / "bin/nvcc").write_text('#!/bin/sh\necho "$@" >>log\nsed -n "$(wc -l <log)p" complaints\nexit 1\n')
        (self.tmp / "bin/nvcc").chmod(0o700)
        said = self.warpsight(source, *SOFT, *words, status=1, CUDA_HOME=str(self.tmp)).stderr
        return (self.tmp / "log").read_text().splitlines(), flowed(said)

    def test_an_old_book(self):
        done = self.warpsight(OLD_BOOK, *SOFT, "--json", "report.json")
        self.assertEqual(done.stdout, ANSWERS)
        self.assertNotIn("error:", done.stderr.partition("What replaces each")[0])
        told = ["__shfl_down -> __shfl_down_sync, with", "__ballot -> __ballot_sync"]
        if CUDA_13:
            told += ["cudaThreadSynchronize -> cudaDeviceSynchronize", "(cudaDevAttrMemoryClockRate)"]
        for words in told:
            self.assertIn(words, flowed(done.stderr))
        report = (self.tmp / "report.json").read_text()
        self.assertNotIn(HEADER.name, report)
        failed = next(found for found in json.loads(report)["findings"] if found["rule"] == "api-error")
        self.assertTrue(OLD_BOOK.splitlines()[failed["line"] - 1].endswith("// no such device"))

        for order in ([], ["--schedule", "1"], ["--schedule", "2"]):
            again = self.warpsight(OLD_BOOK, "check", "--ignore", "unchecked-error", *order)
            self.assertEqual(again.stdout, ANSWERS)
            self.assertNotIn("Building", again.stderr)
            self.assertIn("names that CUDA has removed", flowed(again.stderr))

    def test_other_errors_are_shown_alone(self):
        source = "texture<float> image;\n__global__ void k(int *p) { *p = __shfl(*p, 0); }\n"
        said = self.warpsight(source, *SOFT, status=1).stderr
        self.assertEqual(re.findall(r"app.cu\((\d)\): error", said), ["1"])
        self.assertIn("use a texture object", said)

    def test_the_header_supplies_each_name_that_it_is_asked_for(self):
        names = re.findall(r"(?m)^#ifdef WARPSIGHT_SUPPLY_(\w+)", HEADER.read_text())
        signs = [f'identifier "{name}" is undefined; "cudaDeviceProp" has no member "{name}"; "{name}() is not valid on'
                 for name in names]
        signs += ['convert from "int" to "cudaMemLocation"', 'parameter of type "cudaGraphEdgeData *"']
        commands, _ = self.commands([" ".join(signs)])
        self.assertEqual(set(re.findall(r"-DWARPSIGHT_SUPPLY_(\w+)", commands[-1])), set(names))

    def test_a_name_is_supplied_once_and_only_if_it_is_missed(self):
        complaint = 'app.cu(1): error: identifier "__shfl_up" is undefined'
        commands, said = self.commands([complaint] * 3)
        self.assertEqual([re.findall(r"SUPPLY_(\w+)", command) for command in commands], [[], ["__shfl_up"]])
        self.assertIn(complaint, said)
        self.assertEqual(len(self.commands(['error: class "Mine" has no member "clockRate"'])[0]), 1)

    def test_sm_90a_is_only_for_hopper_and_yields_to_the_users_target(self):
        complaint = ["error : Instruction 'setmaxnreg.inc' not supported on .target 'sm_90'"]
        commands, said = self.commands(complaint)
        self.assertEqual([("-arch=sm_90" in command, "sm_90a" in command) for command in commands],
                         [(True, False), (False, True)])
        self.assertIn("the target sm_90a", said)
        self.assertIn("sm_90a", self.commands([], source='asm("wgmma.fence.sync.aligned;");')[0][0])
        for words in (["--gpu", "a100"], ["--gpu", "rtx5090"], ["--nvcc-flags=-arch=sm_90"]):
            commands, said = self.commands(complaint, *words)
            self.assertEqual(len(commands), 1)
            self.assertIn("only a Hopper card runs", said)

    def test_a_library_of_the_toolkit_is_linked_by_its_files_name(self):
        (self.tmp / "lib").mkdir()
        (self.tmp / "lib/libcublas.so.13").touch()
        commands, said = self.commands(["undefined reference to `cublasCreate_v2'"] * 2)
        self.assertEqual(len(commands), 2)
        self.assertIn(f"-Xlinker=-rpath={self.tmp}/lib/ -l:libcublas.so.13", commands[1])
        self.assertIn("a link with cuBLAS", said)

    def test_a_toolkit_with_no_driver_to_link_with_gets_ours(self):
        commands, _ = self.commands(["undefined reference to `cuTensorMapEncodeTiled'", "cannot find -lcuda: No"])
        (self.tmp / "a.c").write_text("int cuTensorMapEncodeTiled(), cuMemAlloc_v2();\n"
                                      "int main() { return cuTensorMapEncodeTiled() + cuMemAlloc_v2(); }")
        run("cc", "a.c", *re.search(r"(-lcuda) (-L\S+)", commands[-1]).groups(), cwd=self.tmp)
        self.assertIn("[libcuda.so.1]", run("readelf", "-d", self.tmp / "a.out").stdout)

    @not_under_sanitizers("sees the same code in the other cases")
    def test_todays_kernels(self):
        (self.tmp / "fence.h").write_text(GUARDED)
        done = self.warpsight(TODAY, *SOFT)
        self.assertEqual(done.stdout, "child 1")
        self.assertRegex(flowed(done.stderr), "Added to nvcc's options: -rdc=true, .*sm_90a, .*-lcuda, ")


if __name__ == "__main__":
    main()
