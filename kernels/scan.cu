// wsk_scan, and its default algorithm: a single pass, which reads and writes each element once.
#include "scan.h"

#include "scan_lookback.cuh"

namespace wsk {

constexpr int THREADS = 256;

// One launch. The arrays are moved back by `skip` elements, which aligns `out` to a cache line;
// the elements from `skip` to `end` are the real ones.
template <typename T> struct Pass {
    T *out;
    const T *in;
    size_t end;
    unsigned skip;
    unsigned tiles_ahead; // how far before its turn a tile is fetched into the L2 cache, or 0
    bool exclusive;
    bool continues; // from the launch before
    Scratch *scratch;

    __device__ bool holds(size_t i) const { return i >= skip && i < end; }
};

template <typename T> __device__ T warp_inclusive_scan(T value) {
#pragma unroll
    for (int distance = 1; distance < WARP; distance *= 2) {
        T earlier = __shfl_up_sync(ALL_LANES, value, distance);
        if (threadIdx.x % WARP >= distance) value += earlier;
    }
    return value;
}

// The sum of the lanes before this one, and of all. Subtracting would not do for floating point.
template <typename T> __device__ T warp_exclusive_scan(T value, T *total) {
    T inclusive = warp_inclusive_scan(value), before = __shfl_up_sync(ALL_LANES, inclusive, 1);
    *total = __shfl_sync(ALL_LANES, inclusive, WARP - 1);
    return threadIdx.x % WARP ? before : 0;
}

// A tile can publish its sum only when it has arrived, and all later tiles wait for that. Fetching
// it into the L2 cache beforehand takes the uneven latency of DRAM out of that chain.
template <int BYTES> __device__ void prefetch(const void *data) {
    for (int offset = threadIdx.x * 128; offset < BYTES; offset += THREADS * 128)
        asm volatile("prefetch.global.L2 [%0];" ::"l"((const char *)data + offset));
}

// A warp takes ROWS rows of 32 vectors, and holds them in registers while the block looks back.
template <typename T, int ROWS, int BLOCKS_PER_SM>
__global__ __launch_bounds__(THREADS, BLOCKS_PER_SM) void single_pass_scan(Pass<T> pass) {
    constexpr int LENGTH = Vector<T>::LENGTH, ROW = WARP * LENGTH, TILE = THREADS * ROWS * LENGTH;
    __shared__ T of_warp[WARP];
    unsigned lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    size_t tile = (size_t)blockIdx.x * TILE, first = tile + warp * ROWS * ROW + lane * LENGTH;
    bool whole = tile >= pass.skip && tile + TILE <= pass.end;
    unsigned epoch = warp == 0 && gridDim.x > 1 ? load_relaxed(&pass.scratch->epoch) : 0;

    Vector<T> rows[ROWS];
    if (whole && (uintptr_t)pass.in % sizeof(Vector<T>) == 0) {
#pragma unroll
        for (int r = 0; r < ROWS; r++)
            rows[r] = bits_as<Vector<T>>(__ldcg((const uint4 *)(pass.in + first + r * ROW)));
    } else {
#pragma unroll
        for (int r = 0; r < ROWS; r++)
#pragma unroll
            for (int i = 0; i < LENGTH; i++)
                rows[r].at[i] = pass.holds(first + r * ROW + i) ? pass.in[first + r * ROW + i] : 0;
    }
    if (pass.tiles_ahead && blockIdx.x + pass.tiles_ahead + 1 < gridDim.x)
        prefetch<TILE * sizeof(T)>(pass.in + tile + (size_t)pass.tiles_ahead * TILE);

    T sum = 0;
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
#pragma unroll
        for (int i = 1; i < LENGTH; i++) rows[r].at[i] += rows[r].at[i - 1];
        sum += rows[r].at[LENGTH - 1];
    }
    sum = warp_reduce(sum, Sum());
    if (lane == 0) of_warp[warp] = sum;
    __syncthreads();
    if (warp == 0) {
        T *carry = (T *)&pass.scratch->carry, own;
        T within = warp_exclusive_scan(lane < THREADS / WARP ? of_warp[lane] : 0, &own);
        T seed = pass.continues && blockIdx.x == 0 ? load_relaxed(carry) : 0;
        T before = look_back<T>(pass.scratch, epoch, seed, own);
        of_warp[lane] = before + within;
        if (lane == 0 && blockIdx.x == SCAN_SLOTS - 1) store_relaxed(carry, before + own);
    }
    __syncthreads();

    T running = of_warp[warp];
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
        T row_sum, before = running + warp_exclusive_scan(rows[r].at[LENGTH - 1], &row_sum);
        running += row_sum;
        Vector<T> result;
#pragma unroll
        for (int i = 0; i < LENGTH; i++)
            result.at[i] = before + (!pass.exclusive ? rows[r].at[i] : i ? rows[r].at[i - 1] : 0);
        if (whole) { // the compiler would split a plain store, to share code with the other branch
            __stwb((uint4 *)(pass.out + first + r * ROW), bits_as<uint4>(result));
        } else {
#pragma unroll
            for (int i = 0; i < LENGTH; i++)
                if (pass.holds(first + r * ROW + i)) pass.out[first + r * ROW + i] = result.at[i];
        }
    }
}

template <typename T, int ROWS, int BLOCKS_PER_SM> cudaError_t scan_in_tiles(const Scan &scan) {
    constexpr size_t TILE = THREADS * ROWS * Vector<T>::LENGTH, SLAB = TILE * SCAN_SLOTS;
    unsigned skip = (uintptr_t)scan.out % 128 / sizeof(T);
    unsigned tiles_ahead = scan.workspace->l2_bytes / 9 / (TILE * sizeof(T));
    for (size_t done = 0, end = skip + scan.count; done < end; done += SLAB) {
        Pass<T> pass = {(T *)scan.out - skip + done,
                        (const T *)scan.in - skip + done,
                        smaller(end - done, SLAB),
                        done ? 0 : skip,
                        tiles_ahead,
                        scan.exclusive,
                        done > 0,
                        scan.workspace->scratch};
        RETURN_IF_FAILED(launch(single_pass_scan<T, ROWS, BLOCKS_PER_SM>, divide_up(pass.end, TILE),
                                THREADS, scan.stream, pass));
    }
    return cudaSuccess;
}

// Small tiles put a short array on many SMs. Large ones fill the registers with data, and look back
// less often.
static cudaError_t scan_single_pass(const Scan &scan) {
    return with_sum_type(scan.type, [&](auto zero) {
        using T = decltype(zero);
        return scan.count * sizeof(T) <= 4 << 20 ? scan_in_tiles<T, 2, 4>(scan)
                                                 : scan_in_tiles<T, 12, 3>(scan);
    });
}

} // namespace wsk

cudaError_t wsk_scan(wsk_workspace *workspace, void *out, const void *in, size_t count,
                     wsk_type type, wsk_scan_kind kind, wsk_scan_algorithm algorithm,
                     cudaStream_t stream) {
    RETURN_IF_FAILED(check_workspace(workspace));
    size_t element = type_bytes(type), bytes = count * element;
    if (!is_array(in, count, element) || !is_array(out, count, element) ||
        (in != out && overlap(in, bytes, out, bytes)) || (unsigned)kind > WSK_EXCLUSIVE ||
        (unsigned)algorithm > WSK_SCAN_BLELLOCH)
        return cudaErrorInvalidValue;
    if (count == 0) return cudaSuccess;
    wsk::Scan scan = {workspace, out, in, count, type, kind == WSK_EXCLUSIVE, stream};
    switch (algorithm) {
    case WSK_SCAN_HILLIS_STEELE: return wsk::scan_hillis_steele(scan);
    case WSK_SCAN_BLELLOCH: return wsk::scan_blelloch(scan);
    default: return wsk::scan_single_pass(scan);
    }
}
