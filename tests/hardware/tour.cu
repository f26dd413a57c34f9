// Does a known amount of everything that the collector traces.
#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1 << 20, BYTES = COUNT * sizeof(float) };

__global__ void saxpy(int count, float a, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) y[i] += a * x[i];
}

template <int Step, typename T> __global__ void add(T *data) {
    data[blockIdx.x * blockDim.x + threadIdx.x] += Step;
}

static void *from_a_thread(void *data) {
    add<2><<<16, 256, 0, cudaStreamPerThread>>>((float *)data);
    cudaStreamSynchronize(cudaStreamPerThread);
    return NULL;
}

static void in_a_graph(cudaStream_t stream, float *data) {
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    add<3><<<16, 256, 0, stream>>>(data);
    add<3><<<16, 256, 0, stream>>>(data);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&runnable, graph);
    for (int i = 0; i < 2; i++) cudaGraphLaunch(runnable, stream);
    cudaStreamSynchronize(stream);
}

int main(void) {
    nvtxRangePushA("setup");
    float *host = (float *)calloc(1, BYTES), *pinned, *x, *y, *managed;
    cudaMalloc(&x, BYTES);
    cudaMalloc(&y, BYTES);
    cudaMallocHost(&pinned, BYTES);
    cudaMallocManaged(&managed, BYTES);
    cudaMemcpy(x, host, BYTES, cudaMemcpyHostToDevice);
    cudaMemset(y, 0, BYTES);
    nvtxRangePop();

    cudaStream_t blocking, free_running;
    cudaEvent_t done;
    cudaStreamCreate(&blocking);
    cudaStreamCreateWithFlags(&free_running, cudaStreamNonBlocking);
    cudaEventCreate(&done);
    for (int i = 0; i < 3; i++) {
        nvtxRangePushA("step");
        saxpy<<<COUNT / 256, 256, 0, blocking>>>(COUNT, 2, x, y);
        nvtxRangePop();
    }
    nvtxMarkA("tick");
    cudaEventRecord(done, blocking);
    cudaStreamWaitEvent(free_running, done);
    cudaMemcpyAsync(pinned, y, BYTES, cudaMemcpyDeviceToHost, free_running);
    cudaStreamSynchronize(free_running);

    pthread_t thread;
    pthread_create(&thread, NULL, from_a_thread, y);
    pthread_join(thread, NULL);
    in_a_graph(blocking, y);

    for (int i = 0; i < COUNT; i++) managed[i] = 1;
    cudaProfilerStart();
    add<1><<<COUNT / 256, 256>>>(managed);
    cudaError_t status = cudaDeviceSynchronize();
    printf("%g\n", managed[COUNT - 1]);
    cudaFree(x);
    cudaProfilerStop();

    add<4><<<16, 256>>>(y);
    return status || cudaDeviceSynchronize();
}
