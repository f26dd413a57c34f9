// Kernels whose addresses come from data: gathers, scatters, sparse products, searches and chases.
#include "corpus.cuh"

template <class T> __global__ void gather(T *out, const T *in, const int *index) {
    int i = global_x();
    out[i] = in[index[i]];
}

template <class T> static void run_gather(int n, int range) {
    auto in = (T *)reals(range * sizeof(T) / 4), out = zeros<T>(n);
    auto index = below(n, range);
    LAUNCH(gather<<<n / 256, 256>>>(out, in, index));
}

CASE(gather_from_16k) { run_gather<float>(4 * M, 4 * K); }

CASE(gather_from_4m) { run_gather<float>(2 * M, M); }

CASE(gather_from_40m) { run_gather<float>(4 * M, 10 * M); }

CASE(gather_from_256m) { run_gather<float>(4 * M, 64 * M); }

CASE(gather_double_from_512k) { run_gather<double>(2 * M, 64 * K); }

CASE(gather_float4_from_128m) { run_gather<float4>(2 * M, 8 * M); }

template <class T> __global__ void scatter(T *out, const T *in, const int *index) {
    int i = global_x();
    out[index[i]] = in[i];
}

template <class T> static void run_scatter(int n, int range) {
    auto in = reals<T>(n), out = zeros<T>(range);
    auto index = table<int>(n, [=](unsigned i) {
        unsigned x = i * 2654435761u % range;
        return (x ^ x >> 9) * 40503 % range;
    });
    LAUNCH(scatter<<<n / 256, 256>>>(out, in, index));
}

CASE(scatter_to_8m) { run_scatter<float>(2 * M, 2 * M); }

CASE(scatter_double_to_128m) { run_scatter<double>(2 * M, 16 * M); }

__global__ void embed(float *out, const float *rows, const int *token, int width) {
    for (int c = threadIdx.x; c < width; c += blockDim.x)
        out[blockIdx.x * width + c] = rows[token[blockIdx.x] * width + c];
}

CASE(embedding_rows) {
    auto rows = reals(50000 * 768), out = zeros(8 * K * 768);
    auto token = below(8 * K, 50000);
    LAUNCH(embed<<<8 * K, 128>>>(out, rows, token, 768));
}

__global__ void reverse_bits(float2 *out, const float2 *in, int bits) {
    int i = global_x();
    out[__brev(i) >> (32 - bits)] = in[i];
}

CASE(bit_reversal) {
    auto in = (float2 *)reals(2 * M), out = zeros<float2>(M);
    LAUNCH(reverse_bits<<<M / 256, 256>>>(out, in, 20));
}

struct Sparse {
    int rows;
    const int *start, *column;
    const float *value, *x;
    float *y;
};

template <class Length> static Sparse sparse(int rows, int band, Length length) {
    std::vector<int> start{0}, column;
    for (int r = 0; r < rows; r++) {
        for (int k = length(r); k > 0; k--)
            column.push_back((r + mix(column.size()) % band) % rows);
        start.push_back(column.size());
    }
    return {rows,
            table<int>(rows + 1, [&](int i) { return start[i]; }),
            table<int>(column.size(), [&](int i) { return column[i]; }),
            reals(column.size()),
            reals(rows),
            zeros(rows)};
}

__global__ void spmv_thread(Sparse a) {
    int r = global_x();
    if (r >= a.rows) return;
    float sum = 0;
    for (int k = a.start[r]; k < a.start[r + 1]; k++) sum += a.value[k] * a.x[a.column[k]];
    a.y[r] = sum;
}

CASE(spmv_thread_banded) {
    auto a = sparse(M, 64, [](int) { return 7; });
    LAUNCH(spmv_thread<<<blocks(a.rows), 256>>>(a));
}

CASE(spmv_thread_random) {
    auto a = sparse(100000, 100000, [](int r) { return 16 + mix(r) % 32; });
    LAUNCH(spmv_thread<<<blocks(a.rows), 256>>>(a));
}

CASE(spmv_thread_power_law) {
    auto a = sparse(64 * K, 64 * K, [](int r) { return 2 + 4000 / (1 + mix(r) % 4000); });
    LAUNCH(spmv_thread<<<blocks(a.rows), 256>>>(a));
}

template <int LANES> __global__ void spmv_group(Sparse a) {
    int r = global_x() / LANES, lane = threadIdx.x % LANES;
    float sum = 0;
    for (int k = a.start[r] + lane; k < a.start[r + 1]; k += LANES)
        sum += a.value[k] * a.x[a.column[k]];
    for (int step = LANES / 2; step > 0; step /= 2) sum += __shfl_down_sync(ALL_LANES, sum, step);
    if (lane == 0) a.y[r] = sum;
}

CASE(spmv_warp) {
    auto a = sparse(64 * K, 64 * K, [](int r) { return 20 + mix(r) % 100; });
    LAUNCH(spmv_group<32><<<blocks(a.rows * 32), 256>>>(a));
}

CASE(spmv_four_lanes) {
    auto a = sparse(256 * K, 2000, [](int r) { return 4 + mix(r) % 12; });
    LAUNCH(spmv_group<4><<<blocks(a.rows * 4), 256>>>(a));
}

__global__ void spmv_padded(Sparse a, int width) {
    int r = global_x();
    float sum = 0;
    for (int k = 0; k < width; k++) sum += a.value[k * a.rows + r] * a.x[a.column[k * a.rows + r]];
    a.y[r] = sum;
}

CASE(spmv_ell) {
    auto a = sparse(256 * K, 128, [](int) { return 27; });
    LAUNCH(spmv_padded<<<blocks(a.rows), 256>>>(a, 27));
}

__global__ void expand_frontier(Sparse graph, const int *level, int *reached) {
    int v = global_x();
    if (level[v] != 3) return;
    for (int e = graph.start[v]; e < graph.start[v + 1]; e++)
        if (level[graph.column[e]] > 3) reached[graph.column[e]] = 1;
}

CASE(breadth_first_level) {
    auto g = sparse(M / 2, M / 2, [](int r) { return 1 + mix(r) % 15; });
    auto level = below(g.rows, 8), reached = zeros<int>(g.rows);
    LAUNCH(expand_frontier<<<blocks(g.rows), 256>>>(g, level, reached));
}

template <class T> __global__ void lower_bound(int *out, const T *sorted, int n, const T *keys) {
    T key = keys[global_x()];
    int low = 0, high = n;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sorted[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    out[global_x()] = low;
}

template <class T> static void run_search(int queries, int n) {
    auto sorted = table<T>(n, [](int i) { return 3 * i; }), keys = below<T>(queries, 3 * n);
    auto out = zeros<int>(queries);
    LAUNCH(lower_bound<<<queries / 256, 256>>>(out, sorted, n, keys));
}

CASE(search_small_table) { run_search<float>(M, 4000); }

CASE(search_large_table) { run_search<int>(M / 2, 12000000); }

CASE(search_few_keys) { run_search<long long>(2 * K, 1000000); }

__global__ void chase(int *out, const int *next, int n, int steps) {
    int at = mix(global_x()) % n;
    for (int s = 0; s < steps; s++) at = next[at];
    out[global_x()] = at;
}

static void run_chase(int n, int grid, int block, int steps) {
    auto next = table<int>(n, [=](unsigned i) { return (i * 1664525 + 1013904223) & (n - 1); }),
         out = zeros<int>(grid * block);
    LAUNCH(chase<<<grid, block>>>(out, next, n, steps));
}

CASE(chase_thread_8k) { run_chase(2 * K, 1, 1, 10000); }

CASE(chase_thread_8m) { run_chase(2 * M, 1, 1, 3000); }

CASE(chase_warps_4m) { run_chase(M, 64, 32, 300); }

CASE(chase_many_128m) { run_chase(32 * M, 128, 128, 200); }

__global__ void probe(int *out, const int *slots, int mask, const int *keys) {
    int key = keys[global_x()], at = mix(key) & mask;
    while (slots[at] != key && slots[at] != 0) at = (at + 1) & mask;
    out[global_x()] = at;
}

CASE(hash_probe) {
    auto slots = below(4 * M, 4), keys = table<int>(M, [](int i) { return i + 9; }),
         out = zeros<int>(M);
    LAUNCH(probe<<<M / 256, 256>>>(out, slots, 4 * M - 1, keys));
}

__constant__ unsigned constant_words[256];

enum Space { GLOBAL, SHARED, CONSTANT };

template <Space SPACE>
__global__ void checksum(unsigned *out, const unsigned *in, const unsigned *words) {
    __shared__ unsigned staged[256];
    if (SPACE == SHARED) {
        staged[threadIdx.x] = words[threadIdx.x];
        __syncthreads();
    }
    unsigned crc = in[global_x()];
    for (int k = 0; k < 16; k++)
        crc = crc >> 8 ^ (SPACE == GLOBAL   ? words[crc & 255]
                          : SPACE == SHARED ? staged[crc & 255]
                                            : constant_words[crc & 255]);
    out[global_x()] = crc;
}

template <Space SPACE> static void run_checksum(int n) {
    auto in = table<unsigned>(n, mix), words = table<unsigned>(256, mix), out = zeros<unsigned>(n);
    check(cudaMemcpyToSymbol(constant_words, words, 1024, 0, cudaMemcpyDeviceToDevice));
    LAUNCH(checksum<SPACE><<<n / 256, 256>>>(out, in, words));
}

CASE(lookup_global) { run_checksum<GLOBAL>(M); }

CASE(lookup_shared) { run_checksum<SHARED>(2 * M); }

CASE(lookup_constant) { run_checksum<CONSTANT>(M / 4); }

__global__ void rotate(float *out, const float *in, int n, float c, float s) {
    // NOLINTBEGIN(bugprone-integer-division): the centre is a whole pixel
    float x = global_x() - n / 2, y = global_y() - n / 2, u = c * x - s * y + n / 2,
          v = s * x + c * y + n / 2, value = 0;
    // NOLINTEND(bugprone-integer-division)
    if (u >= 0 && v >= 0 && u < n - 1 && v < n - 1) {
        const float *p = in + int(v) * n + int(u);
        float a = u - floorf(u), b = v - floorf(v);
        value = (1 - b) * ((1 - a) * p[0] + a * p[1]) + b * ((1 - a) * p[n] + a * p[n + 1]);
    }
    out[global_y() * n + global_x()] = value;
}

CASE(rotate_bilinear) {
    auto in = reals(4 * M), out = zeros(4 * M);
    LAUNCH(rotate<<<dim3(128, 128), dim3(16, 16)>>>(out, in, 2048, 0.8f, 0.6f));
}

__global__ void pair_forces(float4 *force, const float4 *atom, const int *neighbour, int n) {
    int i = global_x();
    float4 me = atom[i], f{};
    for (int k = 0; k < 32; k++) {
        float4 other = atom[neighbour[k * n + i]];
        float x = me.x - other.x, y = me.y - other.y, z = me.z - other.z,
              square = x * x + y * y + z * z + 0.01f;
        if (square < 0.6f) {
            float r2 = 1 / square, r6 = r2 * r2 * r2, s = r2 * r6 * (1.5f * r6 - 2);
            f.x += x * s;
            f.y += y * s;
            f.z += z * s;
        }
    }
    force[i] = f;
}

CASE(neighbour_forces) {
    int n = 96 * K;
    auto atom = (float4 *)reals(4 * n), force = zeros<float4>(n);
    auto neighbour = table<int>(32 * n, [=](int i) { return (i + mix(i) % 512) % n; });
    LAUNCH(pair_forces<<<n / 128, 128>>>(force, atom, neighbour, n));
}
