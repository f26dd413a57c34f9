// Which streams wait for which: while a kernel spins in one stream, is a call in another held up?
#include <chrono>
#include <cstdio>
#include <future>

__global__ void spin(const volatile int *go) {
    while (!*go) continue;
}

__global__ void nothing() {}

static void launch(cudaStream_t stream) {
    nothing<<<1, 1, 0, stream>>>();
    cudaStreamSynchronize(stream);
}

static void record(cudaStream_t stream) {
    cudaEvent_t event;
    cudaEventCreate(&event);
    cudaEventRecord(event, stream);
    cudaEventSynchronize(event);
    cudaEventDestroy(event);
}

static void synchronize(cudaStream_t stream) { cudaStreamSynchronize(stream); }

static void query(cudaStream_t stream) {
    while (cudaStreamQuery(stream) == cudaErrorNotReady) continue;
}

static bool is_held(cudaStream_t busy, void (*call)(cudaStream_t), cudaStream_t stream,
                    volatile int *go) {
    *go = 0;
    spin<<<1, 1, 0, busy>>>(go);
    std::future<void> done = std::async(std::launch::async, call, stream);
    bool held = done.wait_for(std::chrono::milliseconds(400)) == std::future_status::timeout;
    *go = 1;
    done.wait();
    cudaDeviceSynchronize();
    return held;
}

int main() {
    const char *kinds[] = {"legacy", "blocking", "non-blocking"};
    const struct {
        const char *name;
        void (*call)(cudaStream_t);
    } calls[] = {{"launch", launch}, {"event", record}, {"sync", synchronize}, {"query", query}};
    cudaStream_t busy[3] = {cudaStreamLegacy}, other[3] = {cudaStreamLegacy};
    for (int kind = 1; kind < 3; kind++) {
        unsigned flags = kind == 1 ? cudaStreamDefault : cudaStreamNonBlocking;
        cudaStreamCreateWithFlags(&busy[kind], flags);
        cudaStreamCreateWithFlags(&other[kind], flags);
    }
    int *go;
    cudaMallocHost(&go, sizeof *go);
    launch(cudaStreamLegacy); // loading a kernel may wait for the device
    for (int first = 0; first < 3; first++)
        for (int second = !first; second < 3; second++)
            for (const auto &call : calls)
                printf("%s in a %s stream, beside a %s one: %s\n", call.name, kinds[second],
                       kinds[first],
                       is_held(busy[first], call.call, other[second], go) ? "waits" : "goes");
    return cudaFreeHost(go);
}
