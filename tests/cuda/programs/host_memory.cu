// Programs that take all the memory that they can get. Each prints "NAME VALUE" lines, with sizes
// in MiB. None touches more than MOST, even if nothing stops it.
#include <sys/resource.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

static const size_t MIB = 1 << 20, CHUNK = 16 * MIB, MOST = 1536 * MIB;

static void show(const char *name, size_t bytes) { printf("%s %zu\n", name, bytes / MIB); }
static void show(const char *name, cudaError_t error) {
    printf("%s %s\n", name, cudaGetErrorName(error));
}

static size_t free_now() {
    size_t room = 0, total;
    cudaMemGetInfo(&room, &total);
    return room;
}

__global__ void touch(char *bytes, size_t stride) {
    bytes[(blockIdx.x * (size_t)blockDim.x + threadIdx.x) * stride] = 1;
}

__global__ void drain_heap(size_t *got) {
    void *first = nullptr;
    for (void *block; *got < MOST && (block = malloc(MIB)); *got += MIB)
        first = first ? first : block;
    free(first);
    got[1] = malloc(MIB) ? MIB : 0;
}

// Nine tenths of what each device has free, and a copy of each on the host.
static void fill_what_is_free() {
    int devices;
    size_t sizes[16], all = 0;
    cudaGetDeviceCount(&devices);
    for (int i = 0; i < devices; i++) cudaSetDevice(i), all += sizes[i] = free_now() / 10 * 9;
    show("filled", all);
    cudaError_t error = cudaSuccess;
    for (int i = 0; i < devices && !error && all < MOST; i++) {
        void *device, *host = malloc(sizes[i]);
        cudaSetDevice(i);
        memset(host, 1, sizes[i]);
        error = cudaMalloc(&device, sizes[i]);
        if (!error) error = cudaMemcpy(device, host, sizes[i], cudaMemcpyHostToDevice);
    }
    show("error", error);
}

static cudaError_t allocate_in_graph(void **pointer) {
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
    cudaMallocAsync(pointer, CHUNK, cudaStreamPerThread);
    cudaStreamEndCapture(cudaStreamPerThread, &graph);
    cudaGraphInstantiate(&exec, graph, 0);
    return cudaGraphLaunch(exec, 0);
}

static cudaError_t allocate_chunk(const char *kind, void **pointer) {
    size_t pitch;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
    if (!strcmp(kind, "pitched")) return cudaMallocPitch(pointer, &pitch, 4096, CHUNK / 4096);
    if (!strcmp(kind, "array")) return cudaMallocArray((cudaArray_t *)pointer, &format, 2048, 2048);
    if (!strcmp(kind, "pool")) return cudaMallocAsync(pointer, CHUNK, 0);
    if (!strcmp(kind, "graph")) return allocate_in_graph(pointer);
    if (!strcmp(kind, "managed")) return cudaMallocManaged(pointer, CHUNK);
    if (!strcmp(kind, "pinned")) return cudaMallocHost(pointer, CHUNK);
    return cudaMalloc(pointer, CHUNK);
}

static void allocate_until_failure(const char *kind, bool fills) {
    size_t got = 0;
    void *chunk;
    cudaError_t error = cudaSuccess;
    for (; got < MOST && !(error = allocate_chunk(kind, &chunk)); got += CHUNK)
        if (fills) cudaMemset(chunk, 1, CHUNK), cudaDeviceSynchronize();
    show("got", got);
    show("error", error);
}

static void compare_answers() {
    void *block;
    size_t before = free_now();
    cudaMalloc(&block, 4 * CHUNK);
    cudaMemset(block, 1, 4 * CHUNK);
    cudaDeviceSynchronize();
    printf("taken %zd\n", before - free_now());
    cudaFree(block);
    printf("leaked %zd\n", before - free_now());
    show("error", cudaMalloc(&block, MOST));
}

// The host function holds the stream back until all is queued.
static void run_ahead_of_the_stream() {
    static volatile bool queued;
    cudaLaunchHostFunc(
        0,
        [](void *) {
            while (!queued) continue;
        },
        nullptr);
    cudaError_t error = cudaSuccess;
    void *block;
    for (size_t all = 0; all < MOST && !(error = cudaMallocAsync(&block, 4 * CHUNK, 0));
         all += 4 * CHUNK)
        cudaMemsetAsync(block, 1, 4 * CHUNK), cudaFreeAsync(block, 0);
    queued = true;
    show("error", error ? error : cudaDeviceSynchronize());
}

// The card has room for a few of the blocks, and the host is faster than their frees.
static void reuse_pool() {
    cudaError_t error = cudaSuccess;
    char *block;
    for (int i = 0; i < 100 && !(error = cudaMallocAsync(&block, 16384 * MIB, 0)); i++)
        touch<<<1, 32>>>(block, 1), cudaFreeAsync(block, 0);
    show("error", error ? error : cudaDeviceSynchronize());
}

static void use_huge_allocation(const char *how) {
    char *huge, *small, last = 0;
    show("allocated", cudaMalloc(&huge, 16384 * MIB));
    if (!strcmp(how, "sparsely")) touch<<<4, 256>>>(huge, 16 * MIB);
    if (!strcmp(how, "by-kernel")) touch<<<MOST / 4096 / 256, 256>>>(huge, 4096);
    if (!strcmp(how, "by-memset")) cudaMemset(huge, 1, MOST);
    show("error", cudaMemcpy(&last, huge + 16 * MIB * 1023, 1, cudaMemcpyDeviceToHost));
    printf("last %d\n", last);
    show("another", cudaMalloc(&small, CHUNK));
}

static void use_heap() {
    size_t *got;
    cudaMallocManaged(&got, 2 * sizeof *got);
    cudaDeviceSetLimit(cudaLimitMallocHeapSize, 2 * MOST);
    drain_heap<<<1, 1>>>(got);
    show("error", cudaDeviceSynchronize());
    show("got", got[0]);
    show("again", got[1]);
}

int main(int argc, char **argv) {
    const char *what = argv[1], *how = argc > 2 ? argv[2] : "";
    if (!strcmp(what, "ask")) show("free", free_now());
    if (!strcmp(what, "fill")) fill_what_is_free();
    if (!strcmp(what, "loop")) allocate_until_failure(how, argc > 3);
    if (!strcmp(what, "compare")) compare_answers();
    if (!strcmp(what, "ahead")) run_ahead_of_the_stream();
    if (!strcmp(what, "reuse")) reuse_pool();
    if (!strcmp(what, "huge")) use_huge_allocation(how);
    if (!strcmp(what, "heap")) use_heap();
    rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    show("peak", (size_t)usage.ru_maxrss * 1024);
}
