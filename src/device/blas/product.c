// Multiplies matrices in tiles of a fixed size, which the cores share out. One thread sums each
// tile, in a fixed order.
#include <limits.h>
#include <stdatomic.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/units.h"
#include "device/blas/compute.h"
#include "device/blas/openblas.h"
#include "record/launch_board.h"
#include "soft/ops/reals.h"
#include "soft/run/pool.h"

enum {
    TILE = 512,               // rows, columns and terms
    HALF_TERMS = 16,          // a tensor core rounds a sum of halves after so many
    WORTH_A_THREAD = 1 << 22, // multiply-adds
};

typedef struct {
    const BlasJob *job;
    cudaDataType type; // in which OpenBLAS multiplies
    int64_t tile_rows, tile_columns, tiles, terms;
    atomic_llong next_tile;
    BoardSlot *slot;
} TiledProduct;

typedef struct {
    int64_t row, column, rows, columns;
} TileArea;

// ---- Rounding ----

static void round_to_tf32(float *values, int64_t count) {
    enum { DROPPED = 13, LOW_BITS = (1 << DROPPED) - 1 };
    for (int64_t i = 0; i < count; i++) {
        uint32_t bits = float_bits(values[i]);
        if (!isnan(values[i]))
            values[i] = bits_float((bits + LOW_BITS / 2 + (bits >> DROPPED & 1)) & ~LOW_BITS);
    }
}

typedef float FourFloats __attribute__((vector_size(16), aligned(4), may_alias));
typedef int32_t FourFloatBits __attribute__((vector_size(16)));

// Adding a power of two that is 2^13 times larger leaves just a half's digits. This goes on to a
// multiple of four.
static void round_to_half(float *values, int64_t count) {
    const int32_t exponent = 0x7f800000, least_normal = (int32_t)float_bits(0x1p-14F);
    for (FourFloats *four = (FourFloats *)values; (float *)four < values + count; four++) {
        FourFloatBits bits = (FourFloatBits)*four, size = bits & INT32_MAX;
        FourFloatBits is_small = size < least_normal, overflows = (FourFloats)size >= 65520.0F;
        FourFloatBits power = (size & exponent & ~is_small) | (least_normal & is_small);
        FourFloats lever = (FourFloats)power * 0x1p13F;
        FourFloatBits rounded = (FourFloatBits)(((FourFloats)size + lever) - lever);
        *four = (FourFloats)((rounded & ~overflows) | (exponent & overflows) | (bits ^ size));
    }
}

// ---- One tile ----

static bool has_floats(const TiledProduct *product) {
    return element_type(product->type).part == CUDA_R_32F;
}

// Gives OpenBLAS an area of a factor: where it lies, or else converted in `room`.
static TileFactor prepare_factor(const TiledProduct *product, MatrixView factor, TileArea area,
                                 void *room) {
    BlasMatrix shape = *factor.shape;
    bool is_transposed = shape.row_step != 1 && shape.column_step == 1;
    if (is_transposed) {
        shape = blas_transposed(shape);
        area = (TileArea){area.column, area.row, area.columns, area.rows};
    }
    factor.shape = &shape;
    BlasArithmetic arithmetic = product->job->work->arithmetic;
    int64_t parts = area.rows * element_type(shape.type).parts;
    if (shape.type == product->type && (arithmetic == BLAS_FP32 || arithmetic == BLAS_FP64) &&
        !shape.is_conjugated && shape.row_step == 1 && shape.column_step >= area.rows &&
        shape.column_step <= INT_MAX)
        return (TileFactor){element_at(factor, area.row, area.column), shape.column_step,
                            is_transposed};

    for (int64_t column = 0; column < area.columns; column++) {
        double wide[2 * TILE];
        elements_load(factor, area.row, area.column + column, area.rows,
                      has_floats(product) ? wide : (double *)room + column * parts);
        if (!has_floats(product)) continue;
        for (int64_t i = 0; i < parts; i++) ((float *)room)[column * parts + i] = (float)wide[i];
    }
    if (arithmetic == BLAS_TF32) round_to_tf32(room, parts * area.columns);
    if (arithmetic == BLAS_FP16 && shape.type != CUDA_R_16F)
        round_to_half(room, parts * area.columns);
    return (TileFactor){room, area.rows, is_transposed};
}

static void store_tile(const TiledProduct *product, int64_t batch, TileArea area, void *sums) {
    const BlasJob *job = product->job;
    MatrixView c = blas_job_matrix(job, BLAS_C, batch);
    BlasMatrix shape = {.type = product->type, .row_step = 1, .column_step = area.rows};
    double values[2 * TILE], old[2 * TILE];
    for (int64_t column = 0; column < area.columns; column++) {
        elements_load((MatrixView){&shape, sums}, 0, column, area.rows, values);
        if (job->reads_c) elements_load(c, area.row, area.column + column, area.rows, old);
        elements_combine(job->alpha, values, job->beta, job->reads_c ? old : NULL, area.rows,
                         element_type(product->type).parts);
        elements_store(c, area.row, area.column + column, area.rows, values);
    }
}

// A room for each of A, B and C.
static void compute_tile(const TiledProduct *product, int64_t tile, void *const *rooms) {
    const BlasJob *job = product->job;
    const BlasMatrix *c = &job->work->operands[BLAS_C];
    int64_t batch = tile / product->tile_rows / product->tile_columns;
    TileArea area = {.row = tile % product->tile_rows * TILE,
                     .column = tile / product->tile_rows % product->tile_columns * TILE};
    area.rows = MIN(TILE, c->rows - area.row), area.columns = MIN(TILE, c->columns - area.column);
    void *sums = rooms[BLAS_C];
    memset(sums, 0, (size_t)(area.rows * area.columns * element_type(product->type).bytes));
    bool sums_halves = job->work->arithmetic == BLAS_FP16_SUMS;
    for (int64_t term = 0, count; term < product->terms; term += count) {
        count = MIN(sums_halves ? HALF_TERMS : TILE, product->terms - term);
        TileFactor a = prepare_factor(product, blas_job_matrix(job, BLAS_A, batch),
                                      (TileArea){area.row, term, area.rows, count}, rooms[BLAS_A]);
        TileFactor b =
            prepare_factor(product, blas_job_matrix(job, BLAS_B, batch),
                           (TileArea){term, area.column, count, area.columns}, rooms[BLAS_B]);
        openblas_add_product(product->type, area.rows, area.columns, count, a, b, sums);
        if (sums_halves) round_to_half(sums, area.rows * area.columns);
    }
    store_tile(product, batch, area, sums);
}

// ---- All of them ----

static void compute_unclaimed_tiles(void *argument) {
    TiledProduct *product = argument;
    const BlasMatrix *c = &product->job->work->operands[BLAS_C];
    int64_t rows = MIN(TILE, c->rows), columns = MIN(TILE, c->columns),
            terms = MIN(TILE, product->terms);
    int64_t sizes[] = {rows * terms, terms * columns, rows * columns};
    void *rooms[COUNT_OF(sizes)];
    for (size_t i = 0; i < COUNT_OF(rooms); i++)
        rooms[i] =
            xmalloc((size_t)(sizes[i] * element_type(product->type).bytes) + sizeof(FourFloats));
    for (int64_t tile; (tile = product->next_tile++) < product->tiles;) {
        compute_tile(product, tile, rooms);
        if (product->slot) product->slot->blocks_ended++;
    }
    for (size_t i = 0; i < COUNT_OF(rooms); i++) free(rooms[i]);
}

// Doubles hold any sum of products of bytes exactly.
static cudaDataType type_to_multiply_in(const BlasWork *work) {
    bool is_wide = work->arithmetic == BLAS_FP64 || work->arithmetic == BLAS_INT8;
    if (element_type(work->operands[BLAS_C].type).parts == 2)
        return is_wide ? CUDA_C_64F : CUDA_C_32F;
    return is_wide ? CUDA_R_64F : CUDA_R_32F;
}

void blas_compute_product(const BlasJob *job) {
    const BlasWork *work = job->work;
    const BlasMatrix *c = &work->operands[BLAS_C];
    TiledProduct product = {.job = job,
                            .type = type_to_multiply_in(work),
                            .tile_rows = howmany(c->rows, TILE),
                            .tile_columns = howmany(c->columns, TILE),
                            .terms = job->firsts[BLAS_A] ? work->operands[BLAS_A].columns : 0};
    product.tiles = product.tile_rows * product.tile_columns * work->batches;
    product.slot = board_post_launch(work->name, (uint64_t)product.tiles, units_now_ns());
    double size =
        (double)c->rows * (double)c->columns * (double)product.terms * (double)work->batches;
    unsigned helpers = size < WORTH_A_THREAD ? 0 : (unsigned)MIN(pool_cores(), product.tiles) - 1;
    bool is_helped = helpers && pool_offer(compute_unclaimed_tiles, &product, helpers);
    compute_unclaimed_tiles(&product);
    if (is_helped) pool_withdraw();
    board_end_launch(product.slot);
}
