// Kernels for `warpsight check`. A line that must be reported ends in "// KIND: part of the text";
// all others must be clean. Arguments name the kernels to run; the default is all of them.
#include <stdlib.h>
#include <string.h>

enum { N = 100, BLOCK = 64 };
#define T threadIdx.x

// clang-format off
__global__ void past_the_end(int *data) {
    data[blockIdx.x * BLOCK + T] = 1; // out-of-bounds: thread (36,0,0) of block (1,0,0) writes 4 bytes at offset 400 of
}

__global__ void before_the_start(int *data) {
    if (T < 16) data[T + 16] = data[(int)T - 1]; // out-of-bounds: thread (0,0,0) of block (0,0,0) reads 4 bytes at offset -4 of
}

__global__ void null_pointer(int *data) {
    atomicAdd(data + 1, 1); // out-of-bounds: at 0x4, which is in no allocation (a null pointer?)
}

__global__ void host_pointer(int *data) {
    *data = 1; // out-of-bounds: the kernel was given a host pointer
}

__global__ void into_the_next_array(int *data) {
    __shared__ int first[BLOCK], second[BLOCK];
    first[T] = second[T] = T;
    __syncthreads();
    data[T] = first[T + 1]; // out-of-bounds: thread (63,0,0) of block (0,0,0) reads 4 bytes at offset 256 of the 256-byte shared variable `first`
    data[T] += second[T];
}

__global__ void too_little_dynamic(int *) {
    extern __shared__ int cells[];
    cells[T] = 1; // out-of-bounds: thread (16,0,0) of block (0,0,0) writes 4 bytes at offset 64 of the 64-byte dynamic shared variable `cells`
}

__global__ void local_overflow(int *data) {
    int table[8];
    for (int i = 0; i < 8; i++) table[i] = data[i];
    __syncthreads();
    data[T] = table[T]; // out-of-bounds: thread (8,0,0) of block (0,0,0) reads 4 bytes at offset 32 of its 32 bytes of local memory
}

__constant__ int weights[8];
__global__ void constant_overflow(int *data) {
    data[T] = weights[T]; // out-of-bounds: thread (8,0,0) of block (0,0,0) reads 4 bytes at offset 32 of
}

__global__ void misaligned(int *data) {
    *(double *)(data + 1) = 1; // misaligned: writes 8 bytes at offset 4 of
}

__global__ void freed(int *data) {
    data[T] = 1; // use-after-free: and freed 
}

__global__ void heap_misuse(int *data) {
    volatile int *mine = (int *)malloc(8);
    data[T] = mine[1]; // uninitialized: at offset 4 of the 8-byte block from malloc in a kernel
    mine[2] = 1; // out-of-bounds: at offset 8 of the 8-byte block from malloc in a kernel
    free((void *)mine);
    mine[0] = 1; // use-after-free: of the 8-byte freed block
}

__global__ void half_written(int *data) {
    data[T] += 1; // uninitialized: thread (50,0,0) of block (0,0,0) reads 4 bytes at offset 200 of
}

__global__ void bins_not_cleared(int *data) {
    __shared__ int bins[4];
    atomicAdd(&bins[T % 4], 1); // uninitialized: shared variable `bins`, which no thread of the block has written
    __syncthreads();
    data[T] = bins[T % 4];
}

__global__ void read_too_soon(int *data) {
    __shared__ int cells[BLOCK];
    cells[T] = data[T];
    data[T] = cells[BLOCK - 1 - T]; // race: with no __syncthreads() in between
}

__global__ void overwritten_too_soon(int *data, int rounds) {
    __shared__ int cells[BLOCK];
    for (int i = 0; i < rounds; i++) {
        cells[T] = i;
        __syncthreads();
        data[T] += cells[BLOCK - 1 - T]; // race: shared variable `cells`
    }
}

__global__ void no_syncwarp(int *data) {
    __shared__ unsigned char cells[BLOCK];
    cells[T] = data[T];
    data[T] = cells[T ^ 1]; // race: with no __syncwarp() or __syncthreads() in between
}

__global__ void wrong_syncwarp(int *data) {
    __shared__ int cells[BLOCK];
    cells[T] = data[T];
    __syncwarp(0xffff << (T & 16));
    data[T] = cells[T ^ 15];
    data[T] += cells[T ^ 16]; // race: thread (0,0,0) of block (0,0,0) reads 4 bytes at offset 64 of the 256-byte shared variable `cells`, which thread (16,0,0) writes at defects.cu:
}

__global__ void all_write_one_cell(int *data) {
    __shared__ int winner;
    winner = T; // race: thread (32,0,0) of block (0,0,0) writes
    __syncthreads();
    data[T] = winner;
}

__global__ void volatile_is_no_barrier(int *data) {
    __shared__ volatile int cells[BLOCK];
    cells[T] = data[T];
    __syncthreads();
    cells[T] += cells[T ^ 32]; // race: with no __syncthreads() in between
}

__global__ void counted_without_atomics(int *data) {
    __shared__ int count;
    if (T == 0) count = 0;
    __syncthreads();
    count++; // race: the 4-byte shared variable `count`
    __syncthreads();
    data[T] = count;
}

__global__ void read_before_all_have_added(int *data) {
    __shared__ int sum;
    if (T == 0) sum = 0;
    __syncthreads();
    atomicAdd(&sum, data[T]);
    if (T == 0) *data = sum; // race: `sum`, which thread (32,0,0) atomically updates at
}

__global__ void barrier_for_some(int *data) {
    if (T < 40) {
        __syncthreads(); // divergent-barrier: only 40 of the 64 threads of block (0,0,0) reach this barrier: thread (40,0,0)
        data[T] = 1;
    }
}

__device__ void wait_if_odd(int *data);
__global__ void barrier_in_callee(int *data) {
    wait_if_odd(data);
    data[T] += 1;
}
__device__ void wait_if_odd(int *data) {
    if (T % 2) { data[T] = 2; __syncthreads(); } // divergent-barrier: only 32 of the 64 threads
}

__global__ void two_barriers(int *data) {
    if (T < 32) {
        data[T] = 1;
        __syncthreads(); // divergent-barrier: but thread (32,0,0) at another, at defects.cu:
        data[T] += data[T + 32];
    } else {
        data[T] *= 2;
        __syncthreads();
    }
}

// The guard is not how the absent threads return.
__global__ void barrier_within_the_if(int *data, unsigned n) {
    __shared__ int sums[BLOCK];
    if (T >= n) return;
    sums[T] = data[T];
    __syncthreads();
    for (unsigned step = n / 2; step; step /= 2)
        if (T < step) {
            sums[T] += sums[T + step];
            __syncthreads(); // divergent-barrier: only 32 of the 64 threads
        }
    if (T) return;
    *data = *sums;
}

__global__ void uneven_loop(int *data) {
    for (int i = T; i < N; i += BLOCK) {
        data[i]++;
        __syncthreads(); // divergent-barrier: only 36 of the 64 threads
    }
}

__global__ void mask_too_wide(int *data) {
    int sum = data[T];
    if (T < 16) sum += __shfl_down_sync(~0u, sum, 8); // divergent-barrier: 0xffffffff names thread (16,0,0)
    __syncthreads();
    data[T] = sum;
}
// clang-format on

// ---- Correct kernels ----

__global__ void early_return(int *data, unsigned n) {
    __shared__ int cells[BLOCK];
    if (T >= n) return;
    cells[T] = data[T];
    __syncthreads();
    data[T] = cells[n - 1 - T];
}

#define GUARD(n) \
    if (T >= (n)) return
__global__ void return_in_a_macro(int *data, unsigned n) {
    GUARD(n);
    data[T]++;
    __syncthreads();
    if (T == 0) *data += data[1];
}

__global__ void product_by_swapping(int *data) {
    __shared__ unsigned product;
    if (T == 0) product = 1;
    __syncthreads();
    unsigned old = product, assumed;
    do {
        assumed = old;
        old = atomicCAS(&product, assumed, assumed * (2 * T + 1));
    } while (old != assumed);
    __syncthreads();
    data[T] = product;
}

__global__ void return_in_a_loop(int *data, unsigned n) {
    for (unsigned step = n; step; step /= 2) {
        if (T >= step) return;
        data[T]++;
        __syncthreads();
    }
}

__global__ void volatile_reduction(int *data) {
    __shared__ volatile int sums[BLOCK];
    sums[T] = data[T];
    __syncthreads();
    for (unsigned step = 32; T < 32 && step; step /= 2)
        sums[T] += sums[T + step]; // volatile-warp: counts on the warp moving in step
    if (T == 0) *data = *sums;
}

__global__ void warp_reduction(int *data) {
    __shared__ int sums[BLOCK];
    sums[T] = data[T];
    __syncthreads();
    for (unsigned step = 32; T < 32 && step; step /= 2) {
        int other = sums[T + step];
        __syncwarp();
        sums[T] += other;
        __syncwarp();
    }
    if (T == 0) *data = *sums;
}

__global__ void all_set_one_flag(int *data) {
    __shared__ int flag;
    __shared__ char bytes[BLOCK];
    flag = 0;
    bytes[T] = T;
    __syncthreads();
    if (data[T]) flag = 1;
    __syncthreads();
    data[T] = flag + bytes[T ^ 1];
}

__global__ void fenced_flag(int *data) {
    __shared__ int message;
    __shared__ volatile int ready;
    if (T == 0) ready = 0;
    __syncthreads();
    if (T == 32) {
        message = *data;
        __threadfence_block();
        ready = 1;
    } else if (T == 0) {
        while (!ready) {
        }
        __threadfence_block();
        data[1] = message;
    }
}

__global__ void named_barrier(int *data) {
    __shared__ int cells[BLOCK];
    if (T >= BLOCK) return;
    cells[T] = data[T];
    asm volatile("bar.sync 1, 64;" ::: "memory");
    data[T] = cells[BLOCK - 1 - T];
}

struct __align__(8) Padded {
    int number;
    char letter;
};
__global__ void copy_padding(Padded *to, Padded *from) {
    from[T].number = T;
    from[T].letter = 1;
    __syncthreads();
    to[T] = from[T ^ 1];
}

static int *allocate(size_t written) {
    int *data;
    if (cudaMalloc(&data, N * sizeof *data) || cudaMemset(data, 1, written * sizeof *data)) abort();
    return data;
}

static bool wanted(const char *kernel, char **names) {
    for (char **name = names; *name; name++)
        if (strcmp(*name, kernel) == 0) return true;
    return !*names;
}
#define RUN(kernel, ...) \
    if (wanted(#kernel, argv + 1)) kernel<<<__VA_ARGS__>>>

int main(int, char **argv) {
    int *data = allocate(N), *half = allocate(N / 2), *gone = allocate(N), *fresh = allocate(0);
    if (cudaFree(gone)) abort();
    RUN(past_the_end, 2, BLOCK)(data);
    RUN(before_the_start, 1, BLOCK)(data);
    RUN(null_pointer, 1, 1)(nullptr);
    RUN(host_pointer, 1, 1)((int *)&data);
    RUN(into_the_next_array, 1, BLOCK)(data);
    RUN(too_little_dynamic, getenv("MANY_BLOCKS") ? 20000 : 1, BLOCK, BLOCK)(data);
    RUN(local_overflow, 1, BLOCK)(data);
    RUN(constant_overflow, 1, BLOCK)(data);
    RUN(misaligned, 1, 1)(data);
    RUN(freed, 1, BLOCK)(gone);
    RUN(heap_misuse, 1, 1)(data);
    RUN(half_written, 1, BLOCK)(half);
    RUN(bins_not_cleared, 1, BLOCK)(data);
    RUN(read_too_soon, 1, BLOCK)(data);
    RUN(overwritten_too_soon, 1, BLOCK)(data, 2);
    RUN(no_syncwarp, 1, BLOCK)(data);
    RUN(wrong_syncwarp, 1, BLOCK)(data);
    RUN(all_write_one_cell, 1, BLOCK)(data);
    RUN(volatile_is_no_barrier, 1, BLOCK)(data);
    RUN(counted_without_atomics, 1, BLOCK)(data);
    RUN(read_before_all_have_added, 1, BLOCK)(data);
    RUN(barrier_for_some, 1, BLOCK)(data);
    RUN(barrier_in_callee, 1, BLOCK)(data);
    RUN(two_barriers, 1, BLOCK)(data);
    RUN(barrier_within_the_if, 1, BLOCK)(data, BLOCK);
    RUN(uneven_loop, 1, BLOCK)(data);
    RUN(mask_too_wide, 1, BLOCK)(data);

    RUN(return_in_a_macro, 1, BLOCK)(data, 40);
    RUN(product_by_swapping, 1, BLOCK)(data);
    RUN(return_in_a_loop, 1, BLOCK)(data, BLOCK);
    RUN(volatile_reduction, 1, BLOCK)(data);
    RUN(early_return, 1, BLOCK)(data, 40);
    RUN(warp_reduction, 1, BLOCK)(data);
    RUN(all_set_one_flag, 1, BLOCK)(data);
    RUN(fenced_flag, 1, BLOCK)(data);
    RUN(named_barrier, 1, 2 * BLOCK)(data);
    RUN(copy_padding, 1, 32)((Padded *)data, (Padded *)fresh);
    return cudaGetLastError() || cudaFree(data) || cudaFree(half) || cudaFree(fresh);
}
