// Classic mistakes, each beside its repair, and correct programs that wait in every way.
//
// It prints "NAME right" or "NAME wrong" for each case of the group that its argument names.
#include <cstdio>
#include <cstring>
#include <unistd.h>

enum { SIDE = 32, TILE = 16, THREADS = 256, BLOCKS = 8, CELLS = THREADS * BLOCKS };

static bool repaired;
static cudaStream_t first, second;
static int *cells, *other;   // on the device
static volatile int *pinned; // mapped
static int host[CELLS];

static void say(const char *name, bool right) {
    printf("%s %s\n", name, right ? "right" : "wrong");
}

static int *download(const int *from) {
    cudaMemcpy(host, from, sizeof host, cudaMemcpyDeviceToHost);
    return host;
}

static bool all_are(const volatile int *values, int wanted, int count = CELLS) {
    for (int i = 0; i < count; i++)
        if (values[i] != wanted) return false;
    return true;
}

__global__ void fill(int *to, int value) { to[blockIdx.x * blockDim.x + threadIdx.x] = value; }
__global__ void count_up(int *to) {
    to[blockIdx.x * blockDim.x + threadIdx.x] = blockIdx.x * blockDim.x + threadIdx.x;
}
__global__ void copy(int *to, const int *from) {
    to[blockIdx.x * blockDim.x + threadIdx.x] =
        from[blockIdx.x * blockDim.x + threadIdx.x]; // uninitialized
}

static void reset(int value) {
    fill<<<BLOCKS, THREADS>>>(cells, value);
    fill<<<BLOCKS, THREADS>>>(other, value);
    cudaDeviceSynchronize();
}

// ---- Mistakes within a launch ----

__global__ void square(int *c, const int *a, bool after_load, bool after_use) {
    __shared__ int left[TILE][TILE], right[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * TILE + y,
        column = blockIdx.x * TILE + x, sum = 0;
#pragma unroll 1
    for (int at = 0; at < SIDE; at += TILE) {
        left[y][x] = a[row * SIDE + at + x];
        right[y][x] = a[(at + y) * SIDE + column];
        if (after_load) __syncthreads();
        for (int k = 0; k < TILE; k++) sum += left[y][k] * right[k][x];
        if (after_use) __syncthreads();
    }
    c[row * SIDE + column] = sum;
}

static bool square_is_right(bool after_load, bool after_use) {
    count_up<<<BLOCKS, THREADS>>>(cells);
    square<<<dim3(SIDE / TILE, SIDE / TILE), dim3(TILE, TILE)>>>(other, cells, after_load,
                                                                 after_use);
    download(other);
    for (int i = 0; i < SIDE * SIDE; i++)
        for (int k = 0; k < SIDE; k++) host[i] -= (i / SIDE * SIDE + k) * (k * SIDE + i % SIDE);
    return all_are(host, 0, SIDE * SIDE);
}

__global__ void sum(int *total, const int *from, bool barrier, bool atomic) {
    __shared__ int partial[THREADS];
    partial[threadIdx.x] = from[blockIdx.x * THREADS + threadIdx.x];
    __syncthreads();
    for (int half = blockDim.x / 2; half; half /= 2) {
        if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
        if (barrier) __syncthreads();
    }
    if (threadIdx.x) return;
    if (atomic)
        atomicAdd(total, partial[0]);
    else
        *total += partial[0];
}

static bool sum_is_right(bool barrier, bool atomic) {
    reset(1);
    sum<<<BLOCKS, THREADS>>>(other, cells, barrier, atomic);
    return *download(other) == 1 + CELLS;
}

// Whichever half of the warp goes second wins.
__global__ void choose(volatile int *to, int rounds) {
    if (threadIdx.x < 16)
        for (int i = 0; i < rounds; i++) *to = 1;
    else
        for (int i = 0; i < rounds; i++) atomicExch((int *)to, 2);
}

__global__ void follow_first_block(int *to, bool is_first_launch) {
    if (is_first_launch && !blockIdx.x) to[0] = 7;
    if (blockIdx.x) to[blockIdx.x] = to[0];
}

static void mistakes_in_kernels() {
    say("barrier-after-load", square_is_right(repaired, true));
    say("barrier-after-use", square_is_right(true, repaired));
    say("barrier-in-sum", sum_is_right(repaired, true));
    say("atomic", sum_is_right(true, repaired));
    reset(0);
    follow_first_block<<<64, 1>>>(cells, true);
    if (repaired) follow_first_block<<<64, 1>>>(cells, false);
    say("block-order", all_are(download(cells), 7, 64));
}

// ---- Mistakes between streams, and of the host ----

static void mistakes_in_streams() {
    cudaEvent_t event;
    cudaEventCreate(&event);
    reset(0);
    fill<<<BLOCKS, THREADS, 0, first>>>(cells, 3);
    cudaEventRecord(event, first);
    if (repaired) cudaStreamWaitEvent(second, event);
    copy<<<BLOCKS, THREADS, 0, second>>>(other, cells);
    cudaDeviceSynchronize();
    say("event", all_are(download(other), 3));

    for (int wrong_stream = 0; wrong_stream < 2; wrong_stream++) {
        reset(4 + wrong_stream);
        cudaMemcpyAsync((int *)pinned, cells, sizeof host, cudaMemcpyDeviceToHost, first);
        if (wrong_stream) fill<<<1, 1, 0, second>>>(other, 0), cudaStreamSynchronize(second);
        if (repaired) cudaStreamSynchronize(first);
        say(wrong_stream ? "wrong-stream" : "early-read", all_are(pinned, 4 + wrong_stream));
        cudaDeviceSynchronize();
    }

    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
    if (!repaired) cudaEventRecord(event, first);
    fill<<<BLOCKS, THREADS, 0, first>>>(cells, 6);
    if (repaired) cudaEventRecord(event, first);
    cudaStreamWaitEvent(second, event);
    copy<<<BLOCKS, THREADS, 0, second>>>(other, cells);
    cudaEventRecord(event, second);
    cudaStreamWaitEvent(first, event);
    cudaStreamEndCapture(first, &graph);
    cudaGraphInstantiate(&exec, graph);
    cudaGraphLaunch(exec, first);
    cudaDeviceSynchronize();
    say("graph-edge", all_are(download(other), 6));
}

// ---- Fresh memory ----

__device__ int variable[4];

__global__ void peek(int *to, int index) {
    __shared__ int shared[4];
    volatile int local[64];
    int *heap = (int *)malloc(4 * sizeof *heap);
    if (index) shared[index] = local[index] = 1;
    to[0] = shared[0]; // uninitialized
    to[1] = local[index];
    to[2] = heap[0]; // uninitialized
    to[3] = variable[0];
    free(heap);
}

static void say_if_zero(const char *name, const void *memory) {
    cudaMemcpy(host, memory, sizeof *host, cudaMemcpyDefault);
    say(name, !*host);
}

static void fresh_memory() {
    char *memory;
    cudaMalloc(&memory, 1 << 20), say_if_zero("device", memory + (1 << 19));
    cudaMallocHost(&memory, 64), say_if_zero("pinned", memory);
    cudaMallocManaged(&memory, 64), say("managed", !*memory);
    cudaMallocAsync(&memory, 64, 0), say_if_zero("pool", memory);

    cudaArray_t array;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
    cudaMallocArray(&array, &format, 4, 4);
    cudaMemcpy2DFromArray(host, 16, array, 0, 0, 16, 1, cudaMemcpyDeviceToHost),
        say("array", !*host);

    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
    cudaMallocAsync(&memory, 64, first);
    cudaStreamEndCapture(first, &graph);
    cudaGraphInstantiate(&exec, graph);
    cudaGraphLaunch(exec, 0), say_if_zero("graph", memory);

    peek<<<1, 1>>>(cells, 0);
    const char *names[] = {"shared", "local", "heap", "variable"};
    for (int i = 0; i < 4; i++) say_if_zero(names[i], cells + i);

    cudaMalloc(&memory, 4), copy<<<1, 1>>>(cells, (int *)memory);

    long pages = 0;
    bool granted = cudaMalloc(&memory, 1L << 30) == cudaSuccess;
    FILE *statm = fopen("/proc/self/statm", "r");
    say("huge",
        granted && fscanf(statm, "%*d %ld", &pages) == 1 && pages * getpagesize() < 1 << 29);
}

// ---- Correct programs ----

__global__ void add_under_lock(int *lock, volatile int *total) {
    while (atomicCAS(lock, 0, 1)) continue;
    __threadfence();
    *total += 1;
    __threadfence();
    atomicExch(lock, 0);
}

// Each block waits for the one before it.
__global__ void chain(volatile int *sums) {
    while (blockIdx.x && !sums[blockIdx.x - 1]) continue;
    sums[blockIdx.x] = 1 + (blockIdx.x ? sums[blockIdx.x - 1] : 0);
}

__global__ void meet(int *arrived) {
    atomicAdd(arrived, 1);
    while (*(volatile int *)arrived < gridDim.x) continue;
}

__global__ void answer(volatile int *asked, int value, volatile int *answered) {
    while (*asked != value) continue;
    *answered = value;
}

static void wait_for_second_flag(void *) {
    while (pinned[1] != 9) usleep(100);
}

static void waits() {
    reset(0);
    add_under_lock<<<4, 64>>>(cells, other);
    say("lock", *download(other) == 4 * 64);
    reset(0);
    chain<<<CELLS, 1>>>(cells);
    say("chain", download(cells)[CELLS - 1] == CELLS);
    meet<<<100, 1>>>(other);
    say("meeting", *download(other) == 100);

    reset(0);
    fill<<<1, 1, 0, first>>>(cells, 2);
    answer<<<1, 1, 0, second>>>(cells, 2, other);
    answer<<<1, 1, 0, first>>>(other, 2, other + 1);
    while (cudaStreamQuery(first) == cudaErrorNotReady) continue;
    say("streams", download(other)[1] == 2);

    pinned[0] = pinned[1] = 0;
    for (int round = 1; round <= 20; round++) {
        answer<<<1, 1, 0, first>>>(pinned, round, pinned + 1);
        pinned[0] = round;
        while (pinned[1] != round) continue;
    }
    cudaDeviceSynchronize();
    fill<<<1, 1, 0, first>>>((int *)pinned + 1, 9);
    cudaLaunchHostFunc(second, wait_for_second_flag, NULL);
    say("host", cudaStreamSynchronize(second) == cudaSuccess && pinned[1] == 9);
}

// ---- What shows the order itself ----

__global__ void take_tickets(int *next, int *to) {
    if (threadIdx.x % 32 == 0) to[atomicAdd(next, 1)] = blockIdx.x * blockDim.x + threadIdx.x;
}

static void order() {
    reset(0);
    choose<<<1, 32>>>(cells, 3);
    printf("%d\n", *download(cells));
    reset(0);
    for (cudaStream_t stream : {first, second})
        take_tickets<<<16, stream == first ? 64 : 128, 0, stream>>>(cells, other);
    cudaDeviceSynchronize();
    download(other);
    for (int i = 0; i < 16 * 6; i++) printf("%d ", host[i]);
}

int main(int, char **arguments) {
    const char *group = arguments[1];
    cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
    cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
    cudaMalloc(&cells, sizeof host), cudaMalloc(&other, sizeof host);
    cudaMallocHost((void **)&pinned, sizeof host);
    repaired = !strcmp(group, "repairs");
    if (repaired || !strcmp(group, "mistakes")) mistakes_in_kernels(), mistakes_in_streams();
    if (!strcmp(group, "fresh")) fresh_memory();
    if (!strcmp(group, "waits")) waits();
    if (!strcmp(group, "order")) order();
    if (!strcmp(group, "stuck"))
        reset(0), answer<<<1, 1, 0, first>>>(cells, 1, other),
            answer<<<1, 1, 0, second>>>(cells, 1, other);
    return cudaDeviceSynchronize();
}
