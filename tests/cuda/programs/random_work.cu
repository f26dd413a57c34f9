// Random loops of launches, with copies, fills, frees and graphs among them. Prints a hash of what
// each launch left in its output. Usage: random_work SEED, with two devices.
//
// Two worlds share no memory and no order, so their work overlaps. Within a world each piece of
// work follows the one before, whichever stream it is in.
#include <cstdint>
#include <cstring>
#include <random>
#include <vector>

#include "expect.cuh"

enum { WORLDS = 2, STREAMS = 3, SEGMENT = 256, SEGMENTS = 4, WORDS = SEGMENT * SEGMENTS };
enum { BYTES = WORDS * sizeof(unsigned), ROUNDS = 150, MOST_OBSERVED = 8192 };
enum Buffer { PLAIN, OTHER_PLAIN, POOLED, VARIABLE, ON_PEER, PINNED, MANAGED, BUFFERS };
enum Operation { FILL, SCALE, ADD, GATHER, HALVE_LARGE, COUNT, OPERATIONS };

__device__ unsigned variables[WORLDS][WORDS];
__constant__ unsigned factors[WORLDS];

// Each world has its own kernel, so that what is sampled does not depend on timing.
template <int WORLD>
__global__ void apply(Operation operation, unsigned *out, const unsigned *a, const unsigned *b,
                      unsigned k) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (operation == FILL) out[i] = k + i * blockDim.x;
    if (operation == SCALE) out[i] = a[i] * factors[WORLD] + k;
    if (operation == ADD) out[i] = a[i] + b[i];
    if (operation == GATHER) out[i] = b[a[i] % SEGMENT] + 1;
    if (operation == HALVE_LARGE && out[i] > 1U << 30) out[i] /= 2;
    if (operation == COUNT) atomicAdd(&out[a[i] % SEGMENT], 1);
}

static std::mt19937 generator;
static unsigned below(unsigned limit) { return generator() % limit; }

struct Segment {
    unsigned buffer, index;
    bool operator==(const Segment &other) const {
        return buffer == other.buffer && index == other.index;
    }
};

static Segment random_segment() { return {below(below(4) ? PINNED : BUFFERS), below(SEGMENTS)}; }

struct Launch {
    Operation operation;
    Segment out, a, b;
    unsigned k, blocks, threads;
};

// Often it reads what the one before it wrote.
static Launch random_launch(const Launch *before) {
    Launch launch = {Operation(below(OPERATIONS)),
                     random_segment(),
                     random_segment(),
                     random_segment(),
                     1,
                     4,
                     64};
    if (before && below(2)) launch.a = before->out;
    bool would_race = launch.operation == GATHER || launch.operation == COUNT;
    while (would_race && (launch.out == launch.a || launch.out == launch.b))
        launch.out = random_segment();
    return launch;
}

static unsigned (*observed)[SEGMENT];
static unsigned observed_count;

struct World {
    int number;
    unsigned *buffers[BUFFERS];
    cudaStream_t streams[STREAMS], peer_stream, last;
    cudaEvent_t event, peer_event;
    std::vector<Launch> loop;
    cudaGraphExec_t graph;

    unsigned *at(Segment segment) const {
        return buffers[segment.buffer] + segment.index * SEGMENT;
    }

    cudaStream_t follow_in(cudaStream_t stream) {
        cudaEvent_t marker = last == peer_stream ? peer_event : event;
        OK(cudaEventRecord(marker, last));
        OK(cudaStreamWaitEvent(stream, marker));
        return last = stream;
    }

    cudaStream_t next_stream() { return follow_in(streams[below(STREAMS)]); }

    void allocate(unsigned buffer) {
        OK(cudaSetDevice(buffer == ON_PEER));
        if (buffer == POOLED)
            OK(cudaMallocAsync(&buffers[buffer], BYTES, next_stream()));
        else
            OK(cudaMalloc(&buffers[buffer], BYTES));
        OK(cudaSetDevice(0));
    }

    void start(int world) {
        number = world;
        OK(cudaSetDevice(1));
        OK(cudaStreamCreateWithFlags(&peer_stream, cudaStreamNonBlocking));
        OK(cudaEventCreate(&peer_event));
        OK(cudaSetDevice(0));
        for (cudaStream_t &stream : streams)
            OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        OK(cudaEventCreate(&event));
        last = streams[0];
        for (unsigned buffer : {PLAIN, OTHER_PLAIN, POOLED, ON_PEER}) allocate(buffer);
        OK(cudaGetSymbolAddress((void **)&buffers[VARIABLE], variables));
        buffers[VARIABLE] += world * WORDS;
        OK(cudaMallocHost(&buffers[PINNED], BYTES));
        OK(cudaMallocManaged(&buffers[MANAGED], BYTES));
        for (unsigned buffer : {PINNED, MANAGED}) memset(buffers[buffer], 3, BYTES);
    }

    void queue(const Launch &launch, cudaStream_t stream) const {
        (number ? apply<1> : apply<0>)<<<launch.blocks, launch.threads, 0, stream>>>(
            launch.operation, at(launch.out), at(launch.a), at(launch.b), launch.k);
        OK(cudaGetLastError());
    }

    void observe(Segment segment) {
        EXPECT(observed_count < MOST_OBSERVED);
        OK(cudaMemcpyAsync(observed[observed_count++], at(segment), sizeof *observed,
                           cudaMemcpyDefault, next_stream()));
    }

    void choose_loop() {
        if (below(3) == 0) loop.clear();
        if (loop.size() > 3) loop.erase(loop.begin());
        loop.push_back(random_launch(loop.empty() ? nullptr : &loop.back()));
    }

    void capture_loop() {
        cudaGraph_t captured;
        OK(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal));
        for (const Launch &launch : loop) queue(launch, streams[0]);
        if (below(4) == 0) OK(cudaMemsetAsync(at(segment_in_use()), 5, 4, streams[0]));
        OK(cudaStreamEndCapture(streams[0], &captured));
        OK(cudaGraphInstantiate(&graph, captured));
        OK(cudaGraphDestroy(captured));
    }

    void drop_graph() {
        if (graph) OK(cudaGraphExecDestroy(graph));
        graph = nullptr;
    }

    void run_loop_once() {
        if (graph) OK(cudaGraphLaunch(graph, next_stream()));
        for (const Launch &launch : loop) {
            if (!graph) queue(launch, next_stream());
            observe(launch.out);
        }
    }

    Segment segment_in_use() const {
        const Launch &launch = loop[below(loop.size())];
        const Segment choices[] = {launch.out, launch.a, launch.b, random_segment()};
        return choices[below(4)];
    }

    // A few bytes, often the segment's very first or last.
    void write_bytes(Segment segment) {
        const unsigned size = SEGMENT * sizeof(unsigned), bytes = below(2) ? 1 : 1 + below(64);
        const unsigned offsets[] = {0, size - bytes, below(size - bytes)};
        char *to = (char *)at(segment) + offsets[below(3)], fresh[64];
        for (char &byte : fresh) byte = char(generator());
        unsigned way = below(4);
        cudaStream_t stream = next_stream();
        const unsigned *from = at(random_segment());
        if (way == 0) OK(cudaMemsetAsync(to, fresh[0], bytes, stream));
        if (way == 1) OK(cudaMemcpyAsync(to, fresh, bytes, cudaMemcpyDefault, stream));
        if (way == 2) OK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
        if (way == 3 && segment.buffer == PLAIN)
            OK(cudaMemcpyPeerAsync(to, 0, buffers[ON_PEER], 1, bytes, stream));
    }

    // A column, whose first row is in the buffer's first segment.
    void write_rows(Segment segment) {
        const size_t pitch = SEGMENT * sizeof(unsigned), rows = segment.index + 1;
        unsigned *to = buffers[segment.buffer] + below(SEGMENT), fresh[SEGMENTS];
        for (unsigned &word : fresh) word = generator();
        cudaMemcpy3DParms copy = {};
        copy.dstPtr = {to, pitch, 4, 1};
        copy.srcPtr = {fresh, 4, 4, 1};
        copy.extent = {4, 1, rows};
        copy.kind = cudaMemcpyDefault;
        unsigned way = below(4);
        cudaStream_t stream = next_stream();
        if (way == 0) OK(cudaMemset2DAsync(to, pitch, int(fresh[0] & 255), 4, rows, stream));
        if (way == 1) OK(cudaMemset3DAsync(copy.dstPtr, int(fresh[0] & 255), copy.extent, stream));
        if (way == 2) OK(cudaMemcpy2DAsync(to, pitch, fresh, 4, 4, rows, copy.kind, stream));
        if (way == 3) OK(cudaMemcpy3DAsync(&copy, stream));
    }

    void write_symbol(Segment segment) {
        unsigned value = generator();
        size_t word = number * WORDS + segment.index * SEGMENT + below(SEGMENT);
        if (segment.buffer == VARIABLE)
            OK(cudaMemcpyToSymbolAsync(variables, &value, 4, 4 * word, cudaMemcpyHostToDevice,
                                       next_stream()));
        else
            OK(cudaMemcpyToSymbolAsync(factors, &value, 4, 4 * number, cudaMemcpyHostToDevice,
                                       next_stream()));
    }

    // Migrations are put down to whichever kernel ends next, so the peer runs alone.
    void write_from_peer(Segment segment) {
        if (segment.buffer == POOLED || segment.buffer == MANAGED) return;
        OK(cudaDeviceSynchronize());
        OK(cudaSetDevice(1));
        queue({FILL, segment, segment, segment, below(1000), 1, 32}, follow_in(peer_stream));
        OK(cudaDeviceSynchronize());
        OK(cudaSetDevice(0));
    }

    void write_from_host(Segment segment) {
        OK(cudaDeviceSynchronize());
        at(segment)[below(SEGMENT)] = generator();
    }

    void allocate_anew(unsigned buffer) {
        if (buffer == VARIABLE || buffer == PINNED || buffer == MANAGED) return;
        drop_graph();
        OK(buffer == POOLED ? cudaFreeAsync(buffers[buffer], next_stream())
                            : cudaFree(buffers[buffer]));
        allocate(buffer);
    }

    // One of the loop's launches, but for an argument or its shape.
    void launch_variant() {
        Launch launch = loop[below(loop.size())];
        unsigned way = below(4);
        if (way == 0) launch.k++;
        if (way == 1) launch.blocks /= 2;
        if (way == 2) launch.threads /= 2;
        if (way == 3) launch.blocks /= 2, launch.threads *= 2;
        queue(launch, next_stream());
        observe(launch.out);
    }

    void disturb() {
        Segment segment = segment_in_use();
        if (segment.buffer >= PINNED && below(2)) return write_from_host(segment);
        switch (below(8)) {
        case 0:
        case 1: return write_bytes(segment);
        case 2: return write_rows(segment);
        case 3: return write_symbol(segment);
        case 4: return write_from_peer(segment);
        case 5: return allocate_anew(segment.buffer);
        case 6: return launch_variant();
        default: return queue({FILL, segment, segment, segment, below(1000), 1, 1}, next_stream());
        }
    }
};

static void print_hash(const unsigned *words, size_t count) {
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++) hash = (hash ^ words[i]) * 0x100000001b3 + 1;
    printf("%016llx\n", (unsigned long long)hash);
}

int main(int, char **arguments) {
    generator.seed(atoi(arguments[1]));
    for (int device : {1, 0}) {
        OK(cudaSetDevice(device));
        OK(cudaDeviceEnablePeerAccess(!device, 0));
    }
    OK(cudaMallocHost(&observed, MOST_OBSERVED * sizeof *observed));
    static World worlds[WORLDS];
    for (int i = 0; i < WORLDS; i++) worlds[i].start(i);

    for (int round = 0; round < ROUNDS; round++) {
        for (World &world : worlds) {
            world.drop_graph();
            world.choose_loop();
            if (below(4) == 0) world.capture_loop();
        }
        for (int turn = 0; turn < 8; turn++) {
            World &world = worlds[below(WORLDS)];
            world.run_loop_once();
            if (below(2)) world.disturb();
        }
    }

    OK(cudaDeviceSynchronize());
    for (unsigned i = 0; i < observed_count; i++) print_hash(observed[i], SEGMENT);
    for (World &world : worlds)
        for (unsigned *buffer : world.buffers) {
            unsigned words[WORDS];
            OK(cudaMemcpy(words, buffer, BYTES, cudaMemcpyDefault));
            print_hash(words, WORDS);
        }
}
