// Makes the mistakes that its argument names. A comment marks each line that must be reported.
#include <csignal>
#include <cstdio>
#include <cstring>
#include <unistd.h>

__global__ void fill(int *cells, int offset) {
    cells[threadIdx.x + offset] = 1; // out-of-bounds
}
__global__ void fill_freed(int *cells) {
    *cells = 1; // use-after-free
}
__global__ void fill_bytes(char *bytes) {
    *(int *)(bytes + 2) = 1; // misaligned
}
__global__ void add(int *sum, const int *cells) {
    atomicAdd(sum, cells[threadIdx.x]); // uninitialized
}
__global__ void reverse(int *cells) {
    __shared__ int tile[64];
    tile[threadIdx.x] = threadIdx.x;             // race
    cells[threadIdx.x] = tile[63 - threadIdx.x]; // race
}
__global__ void split(int *cells) {
    if (threadIdx.x < 32) {
        cells[threadIdx.x] = 1;
        __syncthreads(); // divergent-barrier
        cells[threadIdx.x] += cells[threadIdx.x + 32];
    } else {
        asm volatile("bar.sync 0; // other"); // divergent-barrier
    }
}
__global__ void spin(volatile int *started) {
    while ((*started = 1)) continue; // interrupted
}
__global__ void spin_too(volatile int *started) {
    while ((*started = 2)) continue; // interrupted
}

struct Point {
    float x, y, z;
};
template <typename T, typename Index>
__global__ void read_at(const T *table, Index row, Index width, T *to) {
    *to = table[row * width - 1];
}
__global__ void read_member(const Point *table, int row, int width, float *to) {
    *to = table[row * width].y;
}

static void wrapped(int *cells) {
    char *table;
    static int on_host[4];
    read_at<<<1, 1>>>(cells, 0u, 1u, cells);
    cudaDeviceSynchronize();
    cudaMalloc(&table, 30ull << 30);
    read_at<<<1, 1>>>(table, 40000, 60000, (char *)cells);
    read_at<<<1, 1>>>((double *)table, 40000, 60000, (double *)cells);
    read_member<<<1, 1>>>((Point *)table, 40000, 60000, (float *)cells);
    read_at<<<1, 1>>>(on_host, 1, 2, cells);
    cudaFree(table);
}

static void graph_memory(int *cells) {
    int *freed, *kept;
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    const cudaStream_t stream = cudaStreamPerThread;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    cudaMallocAsync(&freed, 64, stream);
    cudaMallocAsync(&kept, 1 << 16, stream); // kept by the graph
    fill<<<1, 1, 0, stream>>>(freed, 0);
    cudaFreeAsync(freed, stream);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiateWithFlags(&exec, graph, cudaGraphInstantiateFlagAutoFreeOnLaunch);
    cudaGraphLaunch(exec, stream);
    fill<<<1, 1, 0, stream>>>(kept, 8000);
    cudaGraphLaunch(exec, stream);
    add<<<1, 1, 0, stream>>>(cells, kept + 8000);
    fill_freed<<<1, 1, 0, stream>>>(freed);
    cudaMemset(freed, 0, 4); // fills what the graph freed
}

static void kernels(int *cells) {
    int *fresh;
    fill<<<1, 128>>>(cells, 0);
    fill_bytes<<<1, 1>>>((char *)cells);
    reverse<<<1, 64>>>(cells);
    split<<<1, 64>>>(cells);
    cudaMalloc(&fresh, 256); // second allocation
    cudaMemcpy(fresh, cells, 128, cudaMemcpyDeviceToDevice);
    add<<<1, 64>>>(cells, fresh);
    cudaFree(fresh); // its release
    fill_freed<<<1, 1>>>(fresh);
}

static void host(int *cells) {
    int *lost, many[200] = {};
    for (int i = 0; i < 3; i++) {
        cudaMalloc(&lost, 1000); // leak
    }
    fill<<<1, 2048>>>(cells, 0);                                  // unchecked-error
    cudaMemcpy(cells, many, sizeof many, cudaMemcpyHostToDevice); // unchecked-error
    cudaMalloc(&lost, 1ull << 50);                                // unchecked-error
}

static void stale() {
    int *managed;
    cudaMallocManaged(&managed, 64);
    cudaFree(managed);
    managed[2] = 1; // use-after-free
}

static void stuck() {
    volatile int *started;
    cudaStream_t other;
    cudaMallocHost((void **)&started, 2 * sizeof *started);
    started[0] = started[1] = 0;
    cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
    spin<<<1, 1>>>(started);
    spin_too<<<1, 1, 0, other>>>(started + 1);
    while (!started[0] || !started[1]) usleep(1000);
    puts("running"), fflush(stdout);
}

// Each of these errors is looked at.
static void careful(int *cells) {
    int *huge;
    if (cudaMalloc(&huge, 1ull << 50) == cudaSuccess) puts("room");
    fill<<<1, 2048>>>(cells, 0);
    if (cudaGetLastError() == cudaSuccess) puts("launched");
    cudaSetDevice(99);
    puts(cudaGetErrorName(cudaPeekAtLastError()));
    printf("%d\n", cudaFree(cells + 1));
}

int main(int argc, char **argv) {
    int *cells;
    cudaMalloc(&cells, 400); // first allocation
    cudaMemset(cells, 0, 400);
    const char *what = argc > 1 ? argv[1] : "";
    if (!strcmp(what, "kernels")) kernels(cells);
    if (!strcmp(what, "host")) host(cells);
    if (!strcmp(what, "wrapped")) wrapped(cells);
    if (!strcmp(what, "graph")) graph_memory(cells);
    if (!strcmp(what, "careful")) careful(cells);
    if (!strcmp(what, "pointer")) printf("%d\n", cells[5]); // host-access
    if (!strcmp(what, "unsupported"))
        puts(cudaGetErrorName(cudaGraphicsUnregisterResource(nullptr)));
    if (!strcmp(what, "wild")) {
        static int canary[32];
        fill<<<1, 32>>>(canary, 0);
        cudaError_t result = cudaDeviceSynchronize();
        printf("%s %d\n", cudaGetErrorName(result), canary[0]);
    }
    if (!strcmp(what, "stale")) stale();
    if (!strcmp(what, "handled")) signal(SIGINT, [](int) { exit(3); }), stuck();
    if (!strcmp(what, "stuck")) stuck();
    if (!strcmp(what, "reset")) return cudaDeviceReset();
    cudaFree(cells);
    return !strcmp(what, "fail") ? 7 : 0;
}
