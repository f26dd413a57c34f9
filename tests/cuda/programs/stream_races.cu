// Races between streams and with the host, each beside its repair. With the argument `wrong` every
// mistake is made once, with `right` none, and with `fatal` one that crashes. A line that is
// reported ends in "// KIND: NAME", and the other line of its race in "// with: NAME". Further
// arguments choose cases.
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <numeric>

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (printf("failed: line %d\n", __LINE__), exit(3)))
// Each launch has a kernel, and so a line, of its own.
#define RUN(stream, threads, ...)                                               \
    run<<<((threads) + 63) / 64, (threads) < 64 ? (threads) : 64, 0, stream>>>( \
        [=] __device__([[maybe_unused]] int i) { __VA_ARGS__; })

template <class Body> __global__ void run(Body body) {
    body(blockIdx.x * blockDim.x + threadIdx.x);
}

enum { N = 8192, BYTES = N * sizeof(int) };

static bool right;
static cudaStream_t one, two, loner;
static cudaEvent_t event;
static volatile int sink;

// What every case starts with: zeros.
struct Memory {
    int *a, *b, *pinned, *managed;
};

static void follow(cudaStream_t later, cudaStream_t earlier) {
    cudaEventRecord(event, earlier);
    cudaStreamWaitEvent(later, event);
}

static void launch_and_destroy(cudaGraph_t graph) {
    cudaGraphExec_t exec;
    cudaGraphInstantiate(&exec, graph);
    for (int i = 0; i < 2; i++) cudaGraphLaunch(exec, one);
    cudaGraphExecDestroy(exec);
    cudaGraphDestroy(graph);
}

// ---- Between streams ----

void no_event(Memory m) {
    RUN(one, 64, m.a[i] = i); // with: no_event
    if (right) follow(two, one);
    RUN(two, 64, m.b[i] = m.a[63 - i]); // stream-race: no_event
}

void early_event(Memory m) {
    if (!right) cudaEventRecord(event, one);
    RUN(one, 64, m.b[i] = m.a[i]); // with: early_event
    if (right) cudaEventRecord(event, one);
    cudaStreamWaitEvent(two, event);
    cudaMemsetAsync(m.a + 60, 1, 64, two); // stream-race: early_event
}

void non_blocking(Memory m) {
    cudaMemset(m.a, 1, BYTES);                      // with: non_blocking
    RUN(right ? one : loner, 1, atomicAdd(m.a, 1)); // stream-race: non_blocking
}

void per_thread(Memory m) {
    RUN(one, 32, m.a[i] = i); // with: per_thread
    if (right) RUN(0, 1, (void)m);
    cudaMemcpyAsync(m.b, m.a, 4, cudaMemcpyDefault, cudaStreamPerThread); // stream-race: per_thread
}

void long_ago(Memory m) {
    RUN(one, 32, m.a[i] = i); // with: long_ago
    usleep(2000);
    while (right && cudaStreamQuery(one)) continue;
    RUN(two, 32, m.a[i] = -i); // stream-race: long_ago
}

void interleaved(Memory m) {
    int stray = right ? -1 : N - 1;
    char *bytes = (char *)m.a;
    RUN(one, N, bytes[2 * i] = 1);                // with: interleaved
    RUN(two, N, bytes[2 * i + (i != stray)] = 2); // stream-race: interleaved
}

void columns(Memory m) {
    RUN(one, 64 * 16, m.a[i / 16 * 128 + i % 16] = i);                 // with: columns
    cudaMemset2DAsync(m.a + 16, 512, 0, right ? 448 : 449, 63, loner); // stream-race: columns
}

void atomics(Memory m) {
    bool plain = !right;
    RUN(one, 64, atomicAdd(m.a + i % 4, 1)); // with: atomics
    RUN(two, 64, atomicMax(m.a + i % 4, 1));
    RUN(one, 1, if (plain) m.b[0] = 1; else m.b[1] = 1);
    RUN(two, 1, if (plain) m.b[2] = m.a[0]; else m.b[1] = 1); // stream-race: atomics
}

void flags(Memory m) {
    volatile int *flag = m.b;
    bool waits = right;
    RUN(two, 1, while (waits && !*flag) continue; __threadfence());
    RUN(one, 32, m.a[i] = i);           // with: flags
    RUN(two, 32, m.b[32 + i] = m.a[i]); // stream-race: flags
    RUN(one, 1, __threadfence(); *flag = 1);
}

void repeats(Memory m) {
    for (int round = 0; round < 3; round++) {
        cudaDeviceSynchronize();
        RUN(one, 32, m.b[i] = m.a[i]); // with: repeats
    }
    cudaMemcpyAsync(m.pinned, m.b, 128, cudaMemcpyDefault,
                    right ? one : two); // stream-race: repeats
}

__constant__ int factor;

void constant(Memory m) {
    RUN(one, 32, m.a[i] = factor); // with: constant
    cudaMemcpyToSymbolAsync(factor, m.pinned, 4, 0, cudaMemcpyDefault,
                            right ? one : two); // stream-race: constant
}

void linear_texture(Memory m) {
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {m.a, cudaCreateChannelDesc<int>(), BYTES};
    cudaTextureDesc sampling = {};
    cudaTextureObject_t texture;
    cudaCreateTextureObject(&texture, &resource, &sampling, NULL);
    RUN(one, 20, m.b[i] = tex1Dfetch<int>(texture, i)); // with: linear_texture
    cudaMemsetAsync(m.a + 19 + right, 1, 400, two);     // stream-race: linear_texture
    cudaDestroyTextureObject(texture);
}

void surface(Memory m) {
    cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
    cudaResourceDesc resource = {cudaResourceTypeArray};
    cudaMallocArray(&resource.res.array.array, &format, 8, 8, cudaArraySurfaceLoadStore);
    cudaSurfaceObject_t object;
    cudaCreateSurfaceObject(&object, &resource);
    RUN(one, 32, surf2Dwrite(i, object, i % 8 * 4, i / 8)); // with: surface
    cudaArray_t array = resource.res.array.array;
    cudaMemcpy2DFromArrayAsync(m.a, 32, array, 0, 3 + right, 32, 4, cudaMemcpyDefault,
                               two); // stream-race: surface
    cudaDestroySurfaceObject(object);
    cudaFreeArray(array);
}

void early_free(Memory) {
    int *scratch;
    cudaMallocAsync(&scratch, 128, one);
    follow(two, one);
    RUN(two, 32, scratch[i] = i);              // with: early_free
    cudaFreeAsync(scratch, right ? two : one); // stream-race: early_free
}

void early_use(Memory) {
    int *scratch;
    cudaMallocAsync(&scratch, 128, one); // with: early_use
    if (right) follow(two, one);
    RUN(two, 32, scratch[i] = i); // stream-race: early_use
    cudaDeviceSynchronize();
    cudaFreeAsync(scratch, two);
}

void fresh_memory(Memory m) {
    int *fresh;
    cudaMalloc(&fresh, 128);
    if (!right) RUN(two, 32, m.a[i] = fresh[i]); // with: fresh_memory
    usleep(2000);
    cudaMemsetAsync(fresh, 0, 128, one); // stream-race: fresh_memory
    cudaFree(fresh);
}

void captured(Memory m) {
    cudaGraph_t graph;
    cudaStreamBeginCapture(one, cudaStreamCaptureModeGlobal);
    follow(two, one);
    RUN(one, 32, m.a[i] = i); // with: captured
    if (right) follow(two, one);
    RUN(two, 32, m.b[i] = m.a[i]); // stream-race: captured
    follow(one, two);
    cudaStreamEndCapture(one, &graph);
    launch_and_destroy(graph);
}

void child_graph(Memory m) {
    cudaGraph_t graph, child;
    cudaGraphNode_t inner, outer, last;
    cudaGraphCreate(&graph, 0);
    cudaGraphCreate(&child, 0);
    cudaGraphAddMemcpyNode1D(&inner, child, NULL, 0, m.a, m.b, 64,
                             cudaMemcpyDefault); // with: child_graph
    cudaGraphAddChildGraphNode(&outer, graph, NULL, 0, child);
    cudaGraphAddMemcpyNode1D(&last, graph, &outer, right, m.pinned, m.a, 64,
                             cudaMemcpyDefault); // stream-race: child_graph
    cudaGraphDestroy(child);
    launch_and_destroy(graph);
}

void devices(Memory m) {
    int *there;
    RUN(0, 32, m.a[i] = i); // with: devices
    cudaEventRecord(event, 0);
    cudaSetDevice(1);
    cudaMalloc(&there, 128);
    if (right) cudaStreamWaitEvent(0, event);
    cudaMemcpyPeerAsync(there, 1, m.a, 0, 128); // stream-race: devices
    cudaMemcpy(m.b, there, 128, cudaMemcpyDeviceToDevice);
    cudaSetDevice(0);
    RUN(0, 32, m.b[i]++);
    cudaFree(there);
}

static void *wait_for_one(void *) { return cudaStreamSynchronize(one), (void *)0; }
static void *do_nothing(void *) { return NULL; }

void threads(Memory m) {
    pthread_t thread;
    RUN(one, 32, m.a[i] = i); // with: threads
    pthread_create(&thread, NULL, right ? wait_for_one : do_nothing, NULL);
    pthread_join(thread, NULL);
    RUN(two, 32, m.a[i] = -i); // stream-race: threads
}

// ---- With the host ----

void early_read(Memory m) {
    cudaMemcpyAsync(m.pinned, m.a, 4, cudaMemcpyDeviceToHost, one); // with: early_read
    cudaStreamSynchronize(right ? one : two);
    sink = m.pinned[0]; // host-race: early_read
}

void in_template(Memory m) {
    cudaMemsetAsync(m.pinned, 1, 4, one); // with: in_template
    if (right) cudaStreamSynchronize(one);
    sink = std::accumulate(m.pinned, m.pinned + 4, 0); // host-race: in_template
}

void early_write(Memory m) {
    cudaMemcpyAsync(m.a, m.pinned, 100, cudaMemcpyHostToDevice, one); // with: early_write
    sink = m.pinned[0];
    ((volatile char *)m.pinned)[right ? 100 : 99] = 1; // host-race: early_write
}

void wide_read(Memory m) {
    cudaMemsetAsync(m.pinned + 3, 1, 4, one);        // with: wide_read
    sink = ((volatile long long *)m.pinned)[!right]; // host-race: wide_read
}

void halves(Memory m) {
    RUN(one, 5056, m.managed[i] = i);                                      // with: halves
    for (int i = N - 1; i >= (right ? 5056 : 5055); i--) m.managed[i] = i; // host-race: halves
}

void indirect(Memory m) {
    cudaMemcpy(m.a, &m.managed, sizeof m.managed, cudaMemcpyDefault);
    int **pointer = (int **)m.a;
    RUN(0, 32, atomicAdd(*pointer, 1)); // with: indirect
    if (right) cudaDeviceSynchronize();
    sink = *m.managed; // host-race: indirect
}

__managed__ int total;

void variable(Memory) {
    RUN(0, 1, total = 5); // with: variable
    if (right) cudaDeviceSynchronize();
    sink = total; // host-race: variable
}

void bulk(Memory m) {
    static int copy[N];
    void *(*volatile move)(void *, const void *, size_t) = memcpy;
    cudaMemcpyAsync(m.pinned + 6000, m.a, 8, cudaMemcpyDeviceToHost, one); // with: bulk
    move(copy, m.pinned, right ? 6000 * sizeof(int) : BYTES);              // host-race: bulk
}

void strings(Memory m) {
    strcpy((char *)m.pinned, "next to the target");
    cudaMemcpyAsync(m.pinned + 5, m.a, 400, cudaMemcpyDeviceToHost, one);
    REQUIRE(strlen((char *)m.pinned) == 18);
}

void system_calls(Memory m) {
    FILE *zeros = fopen("/dev/zero", "r+");
    cudaMemcpyAsync(m.a, m.pinned, BYTES / 2 + 4, cudaMemcpyHostToDevice,
                    one); // with: system_calls
    REQUIRE(fwrite(m.pinned, 1, BYTES, zeros) == BYTES);
    REQUIRE(read(fileno(zeros), m.pinned + N / 2 + right, 8192) == 8192); // host-race: system_calls
    fclose(zeros);
}

void registered(Memory m) {
    int *own = (int *)aligned_alloc(4096, BYTES);
    cudaHostRegister(own, BYTES, 0);
    RUN(one, N, own[i] = i); // with: registered
    if (right) cudaStreamSynchronize(one);
    sink = own[7]; // host-race: registered
    cudaMemcpy(m.a, own, BYTES, cudaMemcpyHostToDevice);
    REQUIRE(own[N - 1] == N - 1);
    cudaHostUnregister(own);
    free(own);
}

void handshake(Memory m) {
    volatile int *flags = m.pinned;
    RUN(one, 1, while (!flags[0]) continue; m.managed[1] = m.managed[0] + 1; __threadfence_system();
        flags[1] = 1);
    m.managed[0] = 41;
    flags[0] = 1;
    while (!flags[1]) continue;
    REQUIRE(m.managed[1] == 42);
}

// The simulation has long ended when the host first looks.
void late_look(Memory m) {
    RUN(one, 1, m.pinned[1] = 7; __threadfence_system(); m.pinned[0] = 1);
    cudaMemsetAsync(m.managed, 1, 4, two);
    usleep(60000);
    while (!*(volatile int *)m.pinned) usleep(1);
    while (!*(volatile int *)m.managed) continue;
    REQUIRE(m.pinned[1] == 7);
}

void copied_flag(Memory m) {
    RUN(one, 2, m.a[i] = 1);
    cudaMemcpyAsync(m.pinned + 1, m.a, 4, cudaMemcpyDeviceToHost, one);
    cudaMemcpyAsync(m.pinned, m.a, 4, cudaMemcpyDeviceToHost, one);
    while (!*(volatile int *)m.pinned) continue;
    REQUIRE(m.pinned[1] == 1);
}

static void use_result(void *result) { sink = *(int *)result; } // host-race: in_function

void in_function(Memory m) {
    cudaMemcpyAsync(m.pinned, m.a, 64, cudaMemcpyDeviceToHost, one); // with: in_function
    cudaLaunchHostFunc(right ? one : two, use_result, m.pinned);
    if (right) cudaMemcpyAsync(m.pinned, m.b, 64, cudaMemcpyDeviceToHost, one);
}

static void post(void *semaphore) { sem_post((sem_t *)semaphore); }

void told_by_function(Memory m) {
    static sem_t done;
    sem_init(&done, 0, 0);
    cudaMemcpyAsync(m.pinned, m.a, 64, cudaMemcpyDeviceToHost, one); // with: told_by_function
    cudaLaunchHostFunc(one, post, &done);
    if (right) sem_wait(&done);
    sink = m.pinned[1]; // host-race: told_by_function
}

static sigjmp_buf recovery;
static void recover(int) { siglongjmp(recovery, 1); }

// The program's own handler gets its own faults and no others, whatever it blocks.
void own_handler(Memory m) {
    volatile int *closed = (int *)mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sighandler_t before = signal(SIGSEGV, recover);
    if (!sigsetjmp(recovery, 1)) sink = *closed, REQUIRE(false);
    REQUIRE(!sigsetjmp(recovery, 1));
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &mask);
    cudaMemsetAsync(m.pinned, 1, 4, one); // with: own_handler
    sink = m.pinned[right];               // host-race: own_handler
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    REQUIRE(signal(SIGSEGV, before) == recover);
}

void forked(Memory m) {
    m.pinned[9] = 5;
    cudaMemcpyAsync(m.a, m.pinned, 64, cudaMemcpyHostToDevice, one);
    int status, child = fork();
    if (!child) _exit(m.pinned[9]);
    REQUIRE(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 5);
}

// ---- Copies by themselves ----

void overruns(Memory m) {
    if (!right && getenv("WARPSIGHT_SANITIZE")) return; // the heap is then the sanitizer's
    char *block = (char *)malloc(1000), *next = strdup("untouched");
    int *numbers = new int[100], on_stack[64];
    cudaMemcpy(block + 200, m.a, right ? 800 : 2000,
               cudaMemcpyDeviceToHost); // host-overrun: target
    cudaMemcpyAsync(m.a, numbers, right ? 400 : 401,
                    cudaMemcpyHostToDevice); // host-overrun: source
    cudaMemcpy2D(block, 100, m.a, 100, 100, right ? 10 : 11,
                 cudaMemcpyDeviceToHost); // host-overrun: rows
    cudaMemcpy(on_stack, m.a, sizeof on_stack, cudaMemcpyDeviceToHost);
    block = (char *)realloc(block, 1001);
    cudaMemcpy(block, m.a, 1001, cudaMemcpyDeviceToHost);
    REQUIRE(!strcmp(next, "untouched"));
    free(block), free(next), delete[] numbers;
}

void notes(Memory m) {
    int *partly;
    cudaMalloc(&partly, 400);
    cudaMemset(partly, 0, right ? 400 : 300);
    cudaMemcpy(m.pinned, partly, 400, cudaMemcpyDeviceToHost); // unwritten-copy: tail
    cudaMemset(partly + 90, 0, 4), cudaMemset(partly + 92, 0, 8);
    cudaMemcpy(m.pinned, partly + 90, 16, cudaMemcpyDeviceToHost); // an int, padding and a long
    cudaMemcpy(m.a, m.pinned, 4,
               right ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost); // copy-direction: swapped
    cudaMemcpy(m.managed, m.a, 4, cudaMemcpyDeviceToHost);
    cudaFree(partly);
}

static int die_of_race() {
    RUN(0, 1, total = 5);
    if (total != 5) abort(); // the fatal read
    return 0;
}

#define CASE(name) \
    { #name, name }

int main(int count, char **words) {
    static const struct {
        const char *name;
        void (*run)(Memory);
    } cases[] = {CASE(no_event),     CASE(early_event),      CASE(non_blocking),
                 CASE(per_thread),   CASE(long_ago),         CASE(interleaved),
                 CASE(columns),      CASE(atomics),          CASE(flags),
                 CASE(repeats),      CASE(constant),         CASE(linear_texture),
                 CASE(surface),      CASE(early_free),       CASE(early_use),
                 CASE(fresh_memory), CASE(captured),         CASE(child_graph),
                 CASE(devices),      CASE(threads),          CASE(early_read),
                 CASE(early_write),  CASE(wide_read),        CASE(halves),
                 CASE(indirect),     CASE(variable),         CASE(bulk),
                 CASE(strings),      CASE(system_calls),     CASE(registered),
                 CASE(handshake),    CASE(copied_flag),      CASE(late_look),
                 CASE(in_function),  CASE(told_by_function), CASE(own_handler),
                 CASE(forked),       CASE(overruns),         CASE(notes),
                 CASE(in_template)};
    right = !strcmp(words[1], "right");
    cudaStreamCreate(&one); // the first stream
    cudaStreamCreate(&two);
    cudaStreamCreateWithFlags(&loner, cudaStreamNonBlocking);
    cudaEventCreate(&event);
    if (!strcmp(words[1], "fatal")) return puts("done"), fflush(stdout), die_of_race();
    for (auto &each : cases) {
        bool chosen = count == 2;
        for (int i = 2; i < count; i++) chosen |= !strcmp(words[i], each.name);
        if (!chosen) continue;
        Memory m;
        cudaMalloc(&m.a, BYTES); // the first allocation
        cudaMalloc(&m.b, BYTES);
        cudaMallocHost(&m.pinned, BYTES);
        cudaMallocManaged(&m.managed, BYTES);
        cudaMemset(m.a, 0, BYTES);
        cudaMemset(m.b, 0, BYTES);
        cudaDeviceSynchronize();
        each.run(m);
        REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
        cudaFree(m.a), cudaFree(m.b), cudaFreeHost(m.pinned), cudaFree(m.managed);
        REQUIRE(cudaGetLastError() == cudaSuccess);
    }
    puts("done");
}
