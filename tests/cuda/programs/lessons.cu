// What textbooks time, each as "name events host": microseconds by CUDA events and by the host's
// timer. The argument multiplies the sizes. recorded/lessonsN.txt has an H100's medians of 7 runs.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>

__global__ void nothing() {}

__global__ void add_one(float *cells) { cells[blockIdx.x * blockDim.x + threadIdx.x] += 1; }

__global__ void chain(float *cells, int rounds) {
    float value = threadIdx.x;
    for (int i = 0; i < rounds; i++) value = value * 0.5f + 1;
    cells[threadIdx.x] = value;
}

static cudaEvent_t from, to;

// The first round warms up. `prepare` is not timed.
template <class Prepare, class Work>
static void lesson(const char *name, Prepare prepare, Work work) {
    for (int round = 0; round < 2; round++) {
        prepare();
        cudaDeviceSynchronize();
        auto start = std::chrono::steady_clock::now();
        cudaEventRecord(from);
        work();
        cudaEventRecord(to);
        cudaEventSynchronize(to);
        std::chrono::duration<double, std::micro> host = std::chrono::steady_clock::now() - start;
        float milliseconds;
        cudaEventElapsedTime(&milliseconds, from, to);
        if (round) printf("%s %.2f %.2f\n", name, milliseconds * 1e3, host.count());
    }
}

template <class Work> static void lesson(const char *name, Work work) {
    lesson(
        name, [] {}, work);
}

enum { STREAMS = 4, LAUNCHES = 100, ROUNDS = 40000 };
static cudaStream_t streams[STREAMS];

static void copies(size_t bytes, float *device) {
    float *pinned, *second, *pageable = (float *)memset(malloc(bytes), 0, bytes);
    cudaMallocHost(&pinned, bytes);
    memset(pinned, 0, bytes);
    cudaMalloc(&second, bytes);
    lesson("pageable_upload", [&] { cudaMemcpy(device, pageable, bytes, cudaMemcpyDefault); });
    lesson("pinned_upload", [&] { cudaMemcpy(device, pinned, bytes, cudaMemcpyDefault); });
    lesson("pageable_download", [&] { cudaMemcpy(pageable, device, bytes, cudaMemcpyDefault); });
    lesson("pinned_download", [&] { cudaMemcpy(pinned, device, bytes, cudaMemcpyDefault); });
    lesson("small_uploads", [&] {
        for (int i = 0; i < LAUNCHES; i++) cudaMemcpy(device, pageable, 1024, cudaMemcpyDefault);
    });
    lesson("device_copy", [&] { cudaMemcpy(second, device, bytes, cudaMemcpyDefault); });
    lesson("fill", [&] { cudaMemset(device, 0, bytes); });
    for (int used : {1, (int)STREAMS})
        lesson(used == 1 ? "one_stream" : "overlapped_streams", [&] {
            size_t cells = bytes / 4 / STREAMS;
            for (int i = 0; i < STREAMS; i++) {
                cudaStream_t stream = streams[i % used];
                float *here = pinned + i * cells, *there = device + i * cells;
                cudaMemcpyAsync(there, here, 4 * cells, cudaMemcpyDefault, stream);
                add_one<<<cells / 256, 256, 0, stream>>>(there);
                cudaMemcpyAsync(here, there, 4 * cells, cudaMemcpyDefault, stream);
            }
        });
}

template <class Work> static void graph_lesson(const char *name, Work work) {
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal);
    work();
    cudaStreamEndCapture(streams[0], &graph);
    cudaGraphInstantiate(&exec, graph);
    lesson(name, [&] { cudaGraphLaunch(exec, streams[0]); });
}

static void launches(float *device) {
    auto queued = [] {
        for (int i = 0; i < LAUNCHES; i++) nothing<<<1, 32, 0, streams[0]>>>();
    };
    lesson("one_launch", [] { nothing<<<1, 32>>>(); });
    lesson("queued_launches", queued);
    lesson("awaited_launches", [] {
        for (int i = 0; i < LAUNCHES; i++) nothing<<<1, 32>>>(), cudaDeviceSynchronize();
    });
    graph_lesson("graph_of_launches", queued);
    lesson("host_functions", [] {
        for (int i = 0; i < 10; i++)
            nothing<<<1, 32>>>(), cudaLaunchHostFunc(
                                      0, [](void *) {}, NULL);
    });

    auto small_kernels = [&](int used) {
        for (int i = 0; i < STREAMS; i++)
            chain<<<1, 32, 0, streams[i % used]>>>(device + 32 * i, ROUNDS);
    };
    lesson("serial_kernels", [&] { small_kernels(1); });
    lesson("concurrent_kernels", [&] { small_kernels(STREAMS); });
    graph_lesson("graph_of_branches", [&] {
        cudaEvent_t mark;
        cudaEventCreateWithFlags(&mark, cudaEventDisableTiming);
        cudaEventRecord(mark, streams[0]);
        for (int i = 1; i < STREAMS; i++) cudaStreamWaitEvent(streams[i], mark);
        small_kernels(STREAMS);
        for (int i = 1; i < STREAMS; i++)
            cudaEventRecord(mark, streams[i]), cudaStreamWaitEvent(streams[0], mark);
    });
    lesson("polled_kernel", [&] {
        chain<<<1, 32, 0, streams[0]>>>(device, ROUNDS);
        while (cudaStreamQuery(streams[0]) == cudaErrorNotReady) continue;
    });
}

static void allocations() {
    enum { TIMES = 10, BYTES = 4 << 20 };
    void *memory;
    lesson("allocations", [&] {
        for (int i = 0; i < TIMES; i++) cudaMalloc(&memory, BYTES), cudaFree(memory);
    });
    lesson("pool_allocations", [&] {
        for (int i = 0; i < TIMES; i++)
            cudaMallocAsync(&memory, BYTES, 0), cudaFreeAsync(memory, 0);
    });
}

static void managed(size_t bytes) {
    float *cells;
    cudaMallocManaged(&cells, bytes);
    auto on_host = [&] { memset(cells, 0, bytes); };
    auto launch = [&] { add_one<<<bytes / 4 / 256, 256>>>(cells); };
    lesson("managed_faults", on_host, launch);
    lesson("managed_prefetch", on_host, [&] {
#if CUDART_VERSION >= 13000
        cudaMemPrefetchAsync(cells, bytes, cudaMemLocation{cudaMemLocationTypeDevice, 0}, 0);
#else
        cudaMemPrefetchAsync(cells, bytes, 0);
#endif
        launch();
    });
    lesson("managed_resident", launch);
    lesson(
        "managed_after_a_look", [&] { (void)*(volatile float *)cells; }, launch);
    lesson("managed_in_streams", on_host, [&] {
        for (int i = 0; i < STREAMS; i++)
            add_one<<<bytes / 4 / STREAMS / 256, 256, 0, streams[i]>>>(cells +
                                                                       i * bytes / 4 / STREAMS);
    });
}

static void two_devices(size_t bytes, float *device) {
    float *other;
    cudaSetDevice(1), cudaMalloc(&other, bytes), cudaSetDevice(0);
    lesson("kernels_on_two_devices", [&] {
        cudaSetDevice(1), chain<<<1, 32>>>(other, ROUNDS);
        cudaSetDevice(0), chain<<<1, 32>>>(device, ROUNDS);
        cudaSetDevice(1), cudaDeviceSynchronize(), cudaSetDevice(0);
    });
    lesson("copy_through_host", [&] { cudaMemcpyPeer(other, 1, device, 0, bytes); });
    cudaDeviceEnablePeerAccess(1, 0);
    lesson("copy_to_peer", [&] { cudaMemcpyPeer(other, 1, device, 0, bytes); });
}

int main(int count, char **words) {
    size_t bytes = (size_t)(count > 1 ? atoi(words[1]) : 1) << 22;
    float *device;
    cudaMalloc(&device, bytes);
    cudaEventCreate(&from), cudaEventCreate(&to);
    for (cudaStream_t &stream : streams) cudaStreamCreate(&stream);
    copies(bytes, device);
    launches(device);
    allocations();
    managed(bytes);
    if (cudaGetDeviceCount(&count), count > 1) two_devices(bytes, device);
    return cudaDeviceSynchronize();
}
