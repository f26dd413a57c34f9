// Short sequences of launches that repeat. Usage: repeats SCENARIO, with two devices.
//
// The tests follow the kernels whose names begin with `tested`.
#include <cstring>
#include <cuda_profiler_api.h>
#include <sys/resource.h>
#include <unistd.h>

#include "expect.cuh"

enum { N = 64, BYTES = N * sizeof(int) };

__device__ int variable;

__global__ void tested_next(int *out, const int *in) { out[threadIdx.x] = in[threadIdx.x] + 1; }
__global__ void tested_indirect(int *out, int *const *in) { *out = **in + 1; }
__global__ void tested_address(int **out) { *out = &variable; }
__global__ void tested_print() { printf("printed\n"); }
__global__ void tested_clock(int *out) { *out = int(clock64()); }
__global__ void tested_atomic(int *out) { atomicExch(out, 1); }
__global__ void tested_texture(int *out, cudaTextureObject_t in) { *out = tex1Dfetch<int>(in, 0); }

__global__ void tested_slow(unsigned *out, const unsigned *in, int steps) {
    unsigned value = in[threadIdx.x];
    for (int i = 0; i < steps; i++) value = value * value + i;
    out[threadIdx.x] = value;
}

__global__ void store(int *out, int value) { *out = value; }

__global__ void store_and_trap(int *out) {
    *out = 7;
    __threadfence();
    __trap();
}

__global__ void store_and_linger(int *out, volatile int *stage) {
    *out = 7;
    __threadfence_system();
    *stage = 1;
    while (*stage != 2) continue;
}

template <typename T = int> static T *zeros() {
    T *memory;
    OK(cudaMalloc(&memory, BYTES));
    OK(cudaMemset(memory, 0, BYTES));
    return memory;
}

static cudaStream_t new_stream() {
    cudaStream_t stream;
    OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

static int *a, *b, *c;

// Prints the result, or the launch's error.
static void next(int *out, const int *in, cudaStream_t stream = nullptr) {
    tested_next<<<1, N, 0, stream>>>(out, in);
    cudaError_t error = cudaStreamSynchronize(stream);
    error ? printf("%s\n", cudaGetErrorName(error)) : printf("%d\n", fetch(out));
}

static void next_twice(int *out, const int *in) { next(out, in), next(out, in); }

static int *zeros_on_peer() {
    OK(cudaSetDevice(1));
    int *memory = zeros();
    OK(cudaSetDevice(0));
    OK(cudaDeviceEnablePeerAccess(1, 0));
    return memory;
}

static void chain() {
    for (int i = 0; i < 3; i++) next(b, a), next(c, b);
    OK(cudaMemset(a, 1, 1));
    for (int i = 0; i < 2; i++) next(b, a), next(c, b);
}

static void graph() {
    cudaStream_t stream = new_stream();
    cudaGraph_t captured;
    cudaGraphExec_t exec;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    tested_next<<<1, N, 0, stream>>>(b, a);
    tested_next<<<1, N, 0, stream>>>(c, b);
    OK(cudaStreamEndCapture(stream, &captured));
    OK(cudaGraphInstantiate(&exec, captured));
    for (int i = 0; i < 3; i++) OK(cudaGraphLaunch(exec, stream));
    OK(cudaDeviceSynchronize());
    printf("%d\n", fetch(c));
}

static void neighbours() {
    int *arena;
    OK(cudaMalloc(&arena, 4 * BYTES));
    OK(cudaMemset(arena, 0, 4 * BYTES));
    char *in = (char *)(arena + N), *end = in + 2 * BYTES;
    next(arena + 2 * N, arena + N);
    for (char *byte : {in - 1, end, in, end - 1}) {
        OK(cudaMemset(byte, 1, 1));
        next(arena + 2 * N, arena + N);
    }
}

static void ping_pong() {
    for (int i = 0; i < 2; i++) next(b, a), next(a, b);
}

static void in_place() { next_twice(a, a); }

static void effects() {
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {a, cudaCreateChannelDesc<int>(), BYTES};
    cudaTextureDesc sampling = {};
    cudaTextureObject_t texture;
    OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    for (int i = 0; i < 2; i++) tested_print<<<1, 1>>>();
    for (int i = 0; i < 2; i++) tested_clock<<<1, 1>>>(b);
    for (int i = 0; i < 2; i++) tested_atomic<<<1, 1>>>(b);
    for (int i = 0; i < 2; i++) tested_texture<<<1, 1>>>(b, texture);
}

static void host_memory() {
    static int registered[N];
    int *pinned, *managed;
    OK(cudaHostRegister(registered, BYTES, cudaHostRegisterMapped));
    OK(cudaMallocHost(&pinned, BYTES));
    OK(cudaMallocManaged(&managed, BYTES));
    for (int *memory : {registered, pinned, managed}) {
        for (int i = 0; i < 2; i++) *memory = i, next(b, memory);
        for (int i = 0; i < 2; i++) *memory = -1, next(memory, a);
    }
}

static void exported() {
    next_twice(b, a);
    cudaIpcMemHandle_t handle;
    OK(cudaIpcGetMemHandle(&handle, a));
    next_twice(b, a);
}

static void graph_memory() {
    cudaStream_t stream = new_stream();
    cudaGraph_t captured;
    cudaGraphExec_t exec;
    int *scratch;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(cudaMallocAsync(&scratch, BYTES, stream));
    tested_next<<<1, N, 0, stream>>>(scratch, a);
    OK(cudaMemcpyAsync(b, scratch, BYTES, cudaMemcpyDefault, stream));
    OK(cudaFreeAsync(scratch, stream));
    OK(cudaStreamEndCapture(stream, &captured));
    OK(cudaGraphInstantiate(&exec, captured));
    for (int i = 0; i < 2; i++) OK(cudaGraphLaunch(exec, stream));
    OK(cudaDeviceSynchronize());
    printf("%d\n", fetch(b));
}

static void freed() {
    int **table = zeros<int *>();
    OK(cudaMemcpy(table, &a, sizeof a, cudaMemcpyDefault));
    for (int i = 0; i < 2; i++) tested_indirect<<<1, 1>>>(b, table);
    OK(cudaFree(a));
    tested_indirect<<<1, 1>>>(b, table);
    printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}

static void peer_disabled() {
    int *remote = zeros_on_peer();
    next_twice(b, remote);
    OK(cudaDeviceDisablePeerAccess(1));
    next(b, remote);
}

static void reset() {
    int **remote = (int **)zeros_on_peer();
    for (int life = 0; life < 2; life++) {
        for (int i = 0; i < 2; i++) tested_address<<<1, 1>>>(remote);
        void *address;
        OK(cudaGetSymbolAddress(&address, variable));
        printf("%d\n", fetch(remote) == address);
        OK(cudaDeviceReset());
        OK(cudaDeviceEnablePeerAccess(1, 0));
    }
}

static void faulted_writer() {
    next_twice(b, a);
    OK(cudaSetDevice(1));
    OK(cudaDeviceEnablePeerAccess(0, 0));
    store_and_trap<<<1, 1>>>(a);
    EXPECT(cudaDeviceSynchronize() == cudaErrorLaunchFailure);
    OK(cudaSetDevice(0));
    next_twice(b, a);
}

static void running_writer() {
    volatile int *stage;
    OK(cudaMallocHost((void **)&stage, sizeof *stage));
    *stage = 0;
    next_twice(b, a);
    store_and_linger<<<1, 1, 0, new_stream()>>>(a, stage);
    while (*stage != 1) usleep(100);
    next_twice(b, a);
    *stage = 2;
    OK(cudaDeviceSynchronize());
    next_twice(b, a);
}

// The input changes after the kernel has read it, and before it ends.
static void written_meanwhile() {
    unsigned *in = (unsigned *)a, *out = (unsigned *)b;
    cudaStream_t stream = new_stream();
    tested_slow<<<1, 1, 0, stream>>>(out, in, 2000000);
    usleep(5000);
    OK(cudaMemset(in, 1, 1));
    OK(cudaDeviceSynchronize());
    tested_slow<<<1, 1>>>(out, in, 2000000);
    tested_slow<<<1, 1>>>((unsigned *)c, in, 2000000);
    printf("%d\n", fetch(b) == fetch(c));
}

// More writes than the device keeps, of which only the first matters.
static void many_writes() {
    next_twice(b, a);
    OK(cudaMemset(a, 1, 1));
    for (int i = 0; i < 5000; i++) OK(cudaMemset(c, 0, 1));
    next_twice(b, a);
}

static void profiler_started() {
    OK(cudaProfilerStop());
    next_twice(b, a);
    OK(cudaProfilerStart());
    next_twice(b, a);
}

static void uninitialized() {
    int *fresh;
    OK(cudaMalloc(&fresh, BYTES));
    next_twice(b, fresh);
    next_twice(b, a);
}

static void two_streams() {
    cudaStream_t streams[] = {new_stream(), new_stream()};
    unsigned *memory[2][3];
    for (auto &of_stream : memory)
        for (unsigned *&buffer : of_stream) buffer = zeros<unsigned>();
    for (int i = 0; i < 100; i++) {
        unsigned **own = memory[i % 2];
        tested_slow<<<1, N, 0, streams[i % 2]>>>(own[1], own[0], 1);
        tested_slow<<<1, N, 0, streams[i % 2]>>>(own[2], own[1], 2000000);
    }
}

// Prints the events' time for one launch, and then for 100 more.
static void timed() {
    cudaEvent_t start, end;
    OK(cudaEventCreate(&start));
    OK(cudaEventCreate(&end));
    for (int launches : {1, 100}) {
        OK(cudaEventRecord(start));
        for (int i = 0; i < launches; i++)
            tested_slow<<<1, N>>>((unsigned *)b, (unsigned *)a, 2000000);
        OK(cudaEventRecord(end));
        OK(cudaEventSynchronize(end));
        float milliseconds;
        OK(cudaEventElapsedTime(&milliseconds, start, end));
        printf("%f\n", milliseconds);
    }
}

// Prints the most KiB that the process has held, after each of two runs of different launches.
static void all_different() {
    for (int half = 0, value = 0; half < 2; half++) {
        for (int i = 0; i < 30000; i++) store<<<1, 1>>>(a, value++);
        OK(cudaDeviceSynchronize());
        rusage usage;
        getrusage(RUSAGE_SELF, &usage);
        printf("%ld\n", usage.ru_maxrss);
    }
}

int main(int, char **arguments) {
    a = zeros(), b = zeros(), c = zeros();
#define SCENARIO(name) \
    if (strcmp(arguments[1], #name) == 0) return name(), 0
    SCENARIO(chain);
    SCENARIO(graph);
    SCENARIO(neighbours);
    SCENARIO(ping_pong);
    SCENARIO(in_place);
    SCENARIO(effects);
    SCENARIO(host_memory);
    SCENARIO(exported);
    SCENARIO(graph_memory);
    SCENARIO(freed);
    SCENARIO(peer_disabled);
    SCENARIO(reset);
    SCENARIO(faulted_writer);
    SCENARIO(running_writer);
    SCENARIO(written_meanwhile);
    SCENARIO(many_writes);
    SCENARIO(profiler_started);
    SCENARIO(uninitialized);
    SCENARIO(two_streams);
    SCENARIO(timed);
    SCENARIO(all_different);
    return 2;
}
