// Does one of each thing that leaves a record, in amounts that the test knows. An argument
// names something else to do.
#include <chrono>
#include <csignal>
#include <cstring>
#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExt.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

#include "expect.cuh"

enum { MIB = 1 << 20, INTS = MIB / 4 };

__global__ void increment(int *cells) { cells[blockIdx.x * blockDim.x + threadIdx.x]++; }
__global__ void strided(int *cells) {
    cells[threadIdx.x * 8] = 1; // strided store
}

// Of 4 MiB, the host fills 3. Kernels fault 2 in, 1 is prefetched, and the host reads 1 back.
static void migrate() {
    int *managed, channel[2];
    OK(cudaMallocManaged(&managed, 4 * MIB));
    memset(managed, 0, 3 * MIB);
    for (int i = 0; i < 2; i++) {
        increment<<<2 * INTS / 256, 256>>>(managed);
        OK(cudaDeviceSynchronize());
    }
#if CUDART_VERSION < 13000
    OK(cudaMemPrefetchAsync(managed + 2 * INTS, 2 * MIB, 0));
#else
    OK(cudaMemPrefetchAsync(managed + 2 * INTS, 2 * MIB, {cudaMemLocationTypeDevice, 0}, 0));
#endif
    OK(cudaDeviceSynchronize());
    // A system call can read pages that are away.
    EXPECT(pipe(channel) == 0 && write(channel[1], managed, 4) == 4);
    for (int i = 0; i < INTS; i++) EXPECT(managed[i] == 2);
    OK(cudaFree(managed));
}

__managed__ int variable[2048] = {5};

// As a program does whose objects have an operator new of their own.
static void scatter() {
    static int *cells[40000];
    variable[1024] = 0;
    for (int *&cell : cells) OK(cudaMallocManaged(&cell, sizeof *cell)), *cell = 1;
    increment<<<1, 1>>>(cells[39999]);
    increment<<<1, 1>>>(variable + 1024);
    OK(cudaDeviceSynchronize());
    EXPECT(*cells[39999] == 2 && variable[0] == 5 && variable[1024] == 1);
}

// A clock is read after each cudaDeviceSynchronize, and after no other call.
static void timers() {
    static timespec spec;
    static timeval value;
    static rusage usage;
    static tms ticks;
    void (*const readings[])() = {[] { (void)std::chrono::steady_clock::now(); },
                                  [] { gettimeofday(&value, nullptr); },
                                  [] { timespec_get(&spec, TIME_UTC); },
                                  [] { getrusage(RUSAGE_SELF, &usage); },
                                  [] { EXPECT(times(&ticks) != -1); },
                                  [] { EXPECT(clock() != -1); },
                                  [] { EXPECT(time(nullptr) > 0); }};
    for (auto read : readings) {
        OK(cudaStreamSynchronize(0));
        nvtxMarkA("the runtime reads the clock");
        std::thread(read).join();
        OK(cudaDeviceSynchronize());
        read(), read();
    }
    std::thread([&] { OK(cudaDeviceSynchronize()), readings[0](); }).join();
}

static void buffers() {
    static char pageable[4096];
    char *device, *pinned;
    OK(cudaMalloc(&device, 4096));
    OK(cudaMallocHost(&pinned, 4096));
    OK(cudaMemcpy(device, pageable, 100, cudaMemcpyHostToDevice));
    OK(cudaMemcpyAsync(device, pageable + 8, 200, cudaMemcpyHostToDevice));
    OK(cudaMemcpy(pinned, device, 300, cudaMemcpyDeviceToHost));
    OK(cudaMemcpy2D(pageable, 64, device, 16, 16, 3, cudaMemcpyDeviceToHost));
    printf("%zu\n", (size_t)pageable);
}

__global__ void greet() { printf("hello\n"); }
__global__ void spin(volatile int *flag) {
    while (!*flag) continue;
}

// Waits for three launches, and ends in the way that is named.
static void end_by(const char *way, char *self) {
    auto is = [&](const char *name) { return !strcmp(way, name); };
    if (is("worker") && fork()) return (void)wait(nullptr);
    int *cells;
    OK(cudaMalloc(&cells, 1024));
    OK(cudaMemset(cells, 0, 1024));
    strided<<<1, 32>>>(cells), strided<<<1, 32>>>(cells), greet<<<1, 1>>>();
    OK(cudaDeviceSynchronize());
    if (is("unfinished")) spin<<<1, 1>>>(cells + 1);
    if (is("quick_exit")) quick_exit(0);
    if (is("exec")) execlp("true", "true", nullptr);
    if (is("again")) execl(self, self, "end", "_exit", nullptr);
    if (is("failed_exec")) execl("/", "none", nullptr);
    if (is("kill") || is("failed_exec")) raise(SIGKILL);
    if (is("syscall")) syscall(SYS_exit_group, 0);
    _exit(0);
}

int main(int argc, char **argv) {
    const char *what = argc > 1 ? argv[1] : "";
    if (!strcmp(what, "many")) return scatter(), 0;
    if (!strcmp(what, "timers")) return timers(), 0;
    if (!strcmp(what, "buffers")) return buffers(), 0;
    if (!strcmp(what, "end")) return end_by(argv[2], argv[0]), 0;
    static int pageable[256];
    int *device, *pinned;
    cudaStream_t stream;
    cudaEvent_t event;
    nvtxRangePushA("outer");
    OK(cudaMalloc(&device, 1024));
    OK(cudaMallocHost(&pinned, 512));
    OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    OK(cudaEventCreate(&event));
    OK(cudaMemcpy(device, pageable, 1024, cudaMemcpyHostToDevice)); // upload
    for (int i = 0; i < 5; i++) strided<<<1, 32, 0, stream>>>(device);
    OK(cudaProfilerStart());
    nvtxMarkA("mark");
    OK(cudaMemsetAsync(device, 0, 64, stream));
    OK(cudaMemcpyAsync(pinned, device, 512, cudaMemcpyDeviceToHost, stream));
    OK(cudaEventRecord(event, stream));
    OK(cudaEventSynchronize(event));
    nvtxRangePop();
    migrate();
    OK(cudaProfilerStop());
    strided<<<1, 32>>>(device);
    OK(cudaFree(device));
}
