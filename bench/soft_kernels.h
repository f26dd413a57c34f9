// The kernels of bench_soft.py, written once for CUDA and OpenCL. Each takes a result, two inputs
// and a size. The inputs are random whole numbers below 256.
// NOLINTBEGIN(misc-unused-parameters)
#ifdef __OPENCL_VERSION__
#define KERNEL(name) \
    __kernel void name(__global float *out, __global const float *a, __global const float *b, int n)
#define SHARED __local
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)
#define THREAD_X ((int)get_local_id(0))
#define THREAD_Y ((int)get_local_id(1))
#define BLOCK_X ((int)get_group_id(0))
#define BLOCK_Y ((int)get_group_id(1))
#define BLOCKS ((int)get_num_groups(0))
#define ADD_SHARED(address, value) atomic_add(address, value)
#define ADD_GLOBAL(address, value) atomic_add((__global unsigned *)(address), value)
#define INVERSE_ROOT rsqrt
#else
#define KERNEL(name) \
    extern "C" __global__ void name(float *out, const float *a, const float *b, int n)
#define SHARED __shared__
#define SYNC() __syncthreads()
#define THREAD_X ((int)threadIdx.x)
#define THREAD_Y ((int)threadIdx.y)
#define BLOCK_X ((int)blockIdx.x)
#define BLOCK_Y ((int)blockIdx.y)
#define BLOCKS ((int)gridDim.x)
#define ADD_SHARED(address, value) atomicAdd(address, value)
#define ADD_GLOBAL(address, value) atomicAdd((unsigned *)(address), value)
#define INVERSE_ROOT rsqrtf
#endif

#define COLUMN (BLOCK_X * TILE + THREAD_X)
#define ROW (BLOCK_Y * TILE + THREAD_Y)
#define INDEX (BLOCK_X * THREADS + THREAD_X)

enum { TILE = 16, THREADS = 256 };

KERNEL(matmul) {
    SHARED float rows[TILE][TILE], columns[TILE][TILE];
    int x = THREAD_X, y = THREAD_Y, column = COLUMN, row = ROW;
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        rows[y][x] = a[row * n + start + x];
        columns[y][x] = b[(start + y) * n + column];
        SYNC();
        for (int k = 0; k < TILE; k++) sum += rows[y][k] * columns[k][x];
        SYNC();
    }
    out[row * n + column] = sum;
}

KERNEL(reduction) {
    SHARED float sums[THREADS];
    int x = THREAD_X;
    sums[x] = a[INDEX];
    SYNC();
    for (int step = THREADS / 2; step > 0; step /= 2) {
        if (x < step) sums[x] += sums[x + step];
        SYNC();
    }
    if (x == 0) out[BLOCK_X] = sums[0];
}

// Blelloch's exclusive scan of each block's 512 elements.
KERNEL(scan) {
    SHARED float tree[2 * THREADS];
    int x = THREAD_X, first = BLOCK_X * 2 * THREADS, stride = 1;
    tree[x] = a[first + x];
    tree[x + THREADS] = a[first + x + THREADS];
    for (int pairs = THREADS; pairs > 0; pairs /= 2, stride *= 2) {
        SYNC();
        if (x < pairs) tree[stride * (2 * x + 2) - 1] += tree[stride * (2 * x + 1) - 1];
    }
    if (x == 0) tree[2 * THREADS - 1] = 0;
    for (int pairs = 1; pairs <= THREADS; pairs *= 2) {
        stride /= 2;
        SYNC();
        if (x < pairs) {
            int left = stride * (2 * x + 1) - 1, right = left + stride;
            float carried = tree[left];
            tree[left] = tree[right];
            tree[right] += carried;
        }
    }
    SYNC();
    out[first + x] = tree[x];
    out[first + x + THREADS] = tree[x + THREADS];
}

KERNEL(histogram) {
    SHARED unsigned bins[THREADS];
    int x = THREAD_X;
    bins[x] = 0;
    SYNC();
    for (int i = INDEX; i < n; i += BLOCKS * THREADS) ADD_SHARED(&bins[(int)a[i]], 1U);
    SYNC();
    ADD_GLOBAL(out + x, bins[x]);
}

KERNEL(vector_add) {
    int i = INDEX;
    if (i < n) out[i] = a[i] + b[i];
}

KERNEL(matmul_naive) {
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[ROW * n + k] * b[k * n + COLUMN];
    out[ROW * n + COLUMN] = sum;
}

KERNEL(transpose) {
    SHARED float tile[TILE][TILE + 1];
    tile[THREAD_Y][THREAD_X] = a[ROW * n + COLUMN];
    SYNC();
    out[(BLOCK_X * TILE + THREAD_Y) * n + BLOCK_Y * TILE + THREAD_X] = tile[THREAD_X][THREAD_Y];
}

KERNEL(blur) {
    float sum = 0;
    for (int y = ROW - 2; y <= ROW + 2; y++)
        for (int x = COLUMN - 2; x <= COLUMN + 2; x++)
            if (x >= 0 && x < n && y >= 0 && y < n) sum += a[y * n + x];
    out[ROW * n + COLUMN] = sum / 25;
}

// Each row has up to 15 entries, in random columns.
KERNEL(sparse_rows) {
    float sum = 0;
    for (int j = INDEX, last = j + (int)a[INDEX] % 16; j < last; j++)
        sum += a[j] * b[(int)(b[j] * 256 + b[j + 1])];
    out[INDEX] = sum;
}

// Sorts each block's elements.
KERNEL(bitonic_sort) {
    SHARED float cells[THREADS];
    int x = THREAD_X;
    cells[x] = a[INDEX];
    SYNC();
    for (int size = 2; size <= THREADS; size *= 2)
        for (int step = size / 2; step > 0; step /= 2) {
            int other = x ^ step;
            if (other > x && (cells[x] > cells[other]) == ((x & size) == 0)) {
                float kept = cells[x];
                cells[x] = cells[other];
                cells[other] = kept;
            }
            SYNC();
        }
    out[INDEX] = cells[x] * (float)x;
}

KERNEL(nbody) {
    SHARED float xs[THREADS], ys[THREADS];
    float x = a[INDEX], y = b[INDEX], energy = 0;
    for (int start = 0; start < n; start += THREADS) {
        xs[THREAD_X] = a[start + THREAD_X];
        ys[THREAD_X] = b[start + THREAD_X];
        SYNC();
        for (int j = 0; j < THREADS; j++) {
            float dx = xs[j] - x, dy = ys[j] - y;
            energy += INVERSE_ROOT(dx * dx + dy * dy + 1);
        }
        SYNC();
    }
    out[INDEX] = energy;
}

KERNEL(mandelbrot) {
    float cx = 3 * (float)COLUMN / (float)n - 2, cy = 2 * (float)ROW / (float)n - 1, x = 0, y = 0;
    int steps = 0;
    for (; steps < 256 && x * x + y * y < 4; steps++) {
        float next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
    }
    out[ROW * n + COLUMN] = (float)steps;
}

KERNEL(elementary) {
    float x = a[INDEX] / 64 + 1, y = b[INDEX] / 64 + 1;
    out[INDEX] = exp(-x) * log(y) + sqrt(x / y) + sin(x) * cos(y);
}

// The light kernels: a thread does almost nothing.

KERNEL(scale) {
    int i = INDEX;
    if (i < n) out[i] = 2.5f * a[i];
}

KERNEL(blur3) {
    int i = INDEX;
    if (i > 0 && i < n - 1) out[i] = 0.25f * a[i - 1] + 0.5f * a[i] + 0.25f * a[i + 1];
}

KERNEL(table_lookup) {
    int i = INDEX;
    if (i < n) out[i] = b[(int)a[i]];
}

// Each thread goes round up to 7 times.
KERNEL(short_loop) {
    int i = INDEX;
    if (i >= n) return;
    float x = b[i];
    for (int turns = (int)a[i] & 7; turns > 0; turns--) x = x * 0.5f + 1;
    out[i] = x;
}
// NOLINTEND(misc-unused-parameters)
