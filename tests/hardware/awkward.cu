// awkward CASE...: kernels that are hard to replay or to capture. Each case changes its data in
// place and prints "CASE: correct" only if every kernel took effect exactly once.
#include <cooperative_groups.h>
#include <cuda.h>
#include <mma.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <atomic>
#include <thread>

enum { N = 1 << 20, BLOCK = 256, GRID = N / BLOCK, STRIDE = 8 };
#define TID (blockIdx.x * blockDim.x + threadIdx.x)

typedef struct {
    float *values;
    int *places;
} Table;

__constant__ int constant_stride;
__device__ Table *global_table;
__device__ int *heap_cell;

extern "C" {

__global__ void number(int *places, int stride) { places[TID] = TID * stride; }
__global__ void bump(float *data, int stride) { data[TID * stride] += 1; }
__global__ void bump_places(float *data, const int *places) { data[places[TID]] += 1; }
__global__ void bump_table(void) { global_table->values[global_table->places[TID]] += 1; }
__global__ void bump_constant(float *data) { data[TID * constant_stride] += 1; }
__global__ void gather_pairs(float *out, const float *in, int mask) {
    out[TID] += 1 + in[TID & mask];
}

__global__ void speak(float *data) {
    if (!heap_cell) *(heap_cell = (int *)malloc(sizeof(int))) = 0;
    data[0] = ++*heap_cell;
    printf("spoke\n");
}

__global__ void fetch(float *data, cudaTextureObject_t texture) {
    data[TID] += 1 + tex1Dfetch<float>(texture, TID);
}

__global__ void together(float *data) {
    data[TID] += 1;
    cooperative_groups::this_grid().sync();
}

__global__ void products(float *data, const half *factors, int rounds) {
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    fragment<matrix_b, 16, 16, 16, half, col_major> b;
    fragment<accumulator, 16, 16, 16, float> sum;
    load_matrix_sync(a, factors, 16);
    load_matrix_sync(b, factors, 16);
    fill_fragment(sum, data[TID] + 1);
    for (int i = 0; i < rounds; i++) mma_sync(sum, a, b, sum);
    float most = 0;
    for (int i = 0; i < sum.num_elements; i++) most = fmaxf(most, sum.x[i]);
    data[TID] = most;
}

#if __CUDA_ARCH__ >= 900
__global__ void tiles(float *data, const __grid_constant__ CUtensorMap map) {
    __shared__ __align__(128) float tile[BLOCK];
    __shared__ uint64_t barrier;
    unsigned to = __cvta_generic_to_shared(tile), at = __cvta_generic_to_shared(&barrier);
    if (!threadIdx.x)
        asm volatile("mbarrier.init.shared.b64 [%1], 1;\n fence.proxy.async;\n"
                     "mbarrier.arrive.expect_tx.shared.b64 _, [%1], 1024;\n"
                     "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes"
                     " [%0], [%2, {%3}], [%1];" ::"r"(to),
                     "r"(at), "l"(&map), "r"(blockIdx.x * BLOCK)
                     : "memory");
    __syncthreads();
    asm volatile("{ .reg .pred done;\n again: mbarrier.try_wait.parity.shared.b64 done, [%0], 0;\n"
                 "@!done bra again; }" ::"r"(at)
                 : "memory");
    data[TID] = tile[threadIdx.x] + 1;
    cooperative_groups::this_cluster().sync();
}
#else
__global__ void tiles(float *, const __grid_constant__ CUtensorMap) {}
#endif
}

static float *zeros(void) {
    float *data;
    cudaMalloc(&data, (size_t)N * STRIDE * sizeof *data);
    cudaMemset(data, 0, (size_t)N * STRIDE * sizeof *data);
    return data;
}

// Each returns what data[0] should then hold.

static int run_pointers(float *data) {
    Table table = {data, (int *)zeros()}, *copy = (Table *)zeros();
    int stride = STRIDE;
    cudaMemcpy(copy, &table, sizeof table, cudaMemcpyDefault);
    cudaMemcpyToSymbol(global_table, &copy, sizeof copy);
    cudaMemcpyToSymbol(constant_stride, &stride, sizeof stride);
    number<<<GRID, BLOCK>>>(table.places, STRIDE);
    bump_table<<<GRID, BLOCK>>>();
    bump_constant<<<GRID, BLOCK>>>(data);
    return 2;
}

// The second kernel's addresses come from the first, whose stride is changed after instantiation.
static int run_graph(float *data) {
    int *places = (int *)zeros(), stride = STRIDE;
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaGraphNode_t first;
    cudaKernelNodeParams changed;
    size_t one = 1;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    number<<<GRID, BLOCK, 0, stream>>>(places, 1);
    cudaMemsetAsync(data + 1, 0, 4, stream);
    cudaMemcpyAsync(data + 2, data + 1, 4, cudaMemcpyDefault, stream);
    bump_places<<<GRID, BLOCK, 0, stream>>>(data, places);
    bump<<<GRID, BLOCK, 0, stream>>>(data, STRIDE);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&exec, graph);
    cudaGraphGetRootNodes(graph, &first, &one);
    cudaGraphKernelNodeGetParams(first, &changed);
    void *arguments[] = {&places, &stride};
    changed.kernelParams = arguments;
    cudaGraphExecKernelNodeSetParams(exec, first, &changed);
    cudaGraphDestroy(graph);
    for (int i = 0; i < 2; i++) cudaGraphLaunch(exec, stream);
    return 4;
}

// Both masks take the same sectors, and the second uses half of their bytes.
static int run_repeats(float *data) {
    float *in = zeros();
    float host[1024] = {0};
    for (int i = 0; i < 16; i++) {
        gather_pairs<<<GRID, BLOCK>>>(data, in, i / 4 == 2 ? ~1 : ~0);
        cudaMemcpy(in, host, i % 2 ? sizeof host : 4, cudaMemcpyHostToDevice);
        cudaMemcpy(host, in, sizeof host, cudaMemcpyDeviceToHost);
        if (i == 5) cudaMemset(in, 0, N);
    }
    return 16;
}

static int run_printing(float *data) {
    for (int i = 0; i < 2; i++) speak<<<1, 1>>>(data);
    return 2;
}

static int run_texture(float *data) {
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    cudaTextureDesc sampling = {};
    cudaTextureObject_t texture;
    resource.res.linear = {zeros(), cudaCreateChannelDesc<float>(), N * sizeof(float)};
    cudaCreateTextureObject(&texture, &resource, &sampling, NULL);
    fetch<<<GRID, BLOCK>>>(data, texture);
    return 1;
}

static int run_cooperative(float *data) {
    void *arguments[] = {&data};
    cudaLaunchCooperativeKernel((void *)together, 32, BLOCK, arguments);
    return 1;
}

static int run_tensor(float *data) {
    products<<<GRID, BLOCK>>>(data, (half *)zeros(), 256);
    return 1;
}

static int run_tma(float *data) {
    decltype(cuTensorMapEncodeTiled) *encode;
    cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", (void **)&encode, 12000, 0, NULL);
    CUtensorMap map;
    cuuint64_t size = N, no_stride = 0;
    cuuint32_t box = BLOCK, step = 1;
    encode(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 1, data, &size, &no_stride, &box, &step,
           CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
           CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    cudaLaunchAttribute pairs = {cudaLaunchAttributeClusterDimension};
    pairs.val.clusterDim = {2, 1, 1};
    cudaLaunchConfig_t config = {GRID, BLOCK, 0, NULL, &pairs, 1};
    cudaLaunchKernelEx(&config, tiles, data, map);
    return 1;
}

// CUPTI's checkpoints would undo what another process writes.
static int run_shared(float *data) {
    cudaIpcMemHandle_t handle;
    cudaIpcGetMemHandle(&handle, data);
    for (int i = 0; i < 2; i++) bump<<<GRID, BLOCK>>>(data, STRIDE);
    return 2;
}

// Another thread fills memory that the GPU could reach, while kernels that do not reach it run.
static int fill_meanwhile(float *data, volatile int *cells) {
    enum { CELLS = 1 << 14, LAUNCHES = 6 };
    for (int i = 0; i < CELLS; i++) cells[i] = 0;
    std::atomic<bool> done(false);
    int filled = 0;
    std::thread filler([&] {
        for (; filled < CELLS && !done; usleep(200)) cells[filled++] = 1;
    });
    for (int i = 0; i < LAUNCHES; i++) bump<<<GRID, BLOCK>>>(data, 1 + i);
    cudaDeviceSynchronize();
    done = true;
    filler.join();
    for (int i = 0; i < filled; i++)
        if (!cells[i]) return -1;
    return LAUNCHES;
}

static int run_pinned(float *data) {
    int *cells;
    cudaMallocHost(&cells, N);
    return fill_meanwhile(data, cells);
}

// The kernels reach managed memory only through a variable and a table.
static int run_hidden(float *data) {
    Table table, *copy;
    float *managed;
    cudaMallocManaged(&managed, N * sizeof *managed);
    cudaMemset(managed, 0, N * sizeof *managed);
    table.values = managed;
    cudaMalloc(&table.places, N * sizeof *table.places);
    number<<<GRID, BLOCK>>>(table.places, 1);
    cudaMalloc(&copy, sizeof table);
    cudaMemcpy(copy, &table, sizeof table, cudaMemcpyDefault);
    cudaMemcpyToSymbol(global_table, &copy, sizeof copy);
    bump_table<<<GRID, BLOCK>>>();
    cudaMemcpy(data, managed, sizeof *data, cudaMemcpyDefault);
    return 1;
}

__global__ void count_calls(float *data) {
    static int calls;
    data[0] = ++calls;
}

static int run_variable(float *data) {
    for (int i = 0; i < 2; i++) count_calls<<<1, 1>>>(data);
    return 2;
}

static int run_managed(float *data) {
    int *cells;
    cudaMallocManaged(&cells, N);
    return fill_meanwhile(data, cells);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        int (*run)(float *data);
    } cases[] = {{"pointers", run_pointers}, {"graph", run_graph},
                 {"repeats", run_repeats},   {"printing", run_printing},
                 {"texture", run_texture},   {"tma", run_tma},
                 {"tensor", run_tensor},     {"cooperative", run_cooperative},
                 {"shared", run_shared},     {"pinned", run_pinned},
                 {"managed", run_managed},   {"hidden", run_hidden},
                 {"variable", run_variable}};
    int status = EXIT_SUCCESS;
    for (int i = 1; i < argc; i++)
        for (size_t j = 0; j < sizeof cases / sizeof *cases; j++) {
            if (strcmp(argv[i], cases[j].name) != 0) continue;
            float *data = zeros(), first = 0;
            int expected = cases[j].run(data);
            cudaMemcpy(&first, data, sizeof first, cudaMemcpyDefault);
            bool correct = !cudaGetLastError() && first == expected;
            printf("%s: %s\n", argv[i], correct ? "correct" : "WRONG");
            if (!correct) status = EXIT_FAILURE;
        }
    return status;
}
