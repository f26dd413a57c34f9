// cuBLAS's copies of vectors and matrices between the host and the device.
#include <inttypes.h>

#include "cuda/blas/blas_api.h"
#include "device/objects/transfer.h"

// A vector is one row, whose increments are the pitches.
typedef struct {
    int64_t rows, columns, element_bytes;
    const void *from;
    int64_t from_pitch;
    void *to;
    int64_t to_pitch;
} MatrixTransfer;

static Status submit_matrix_transfer(MatrixTransfer given, enum cudaMemcpyKind direction,
                                     cudaStream_t stream, bool async) {
    size_t bytes = (size_t)given.element_bytes;
    struct cudaExtent extent = {(size_t)given.rows * bytes, (size_t)given.columns, 1};
    CopyEnd to = transfer_rows_at(given.to, (size_t)given.to_pitch * bytes, extent.height),
            from = transfer_rows_at(given.from, (size_t)given.from_pitch * bytes, extent.height);
    if (to.pitch == extent.width && from.pitch == extent.width) {
        to.pitch = from.pitch = extent.width *= extent.height;
        to.rows = from.rows = extent.height = 1;
    }
    return IN_STREAM(stream,
                     WITH_WORK(transfer_describe_copy(to, from, extent, direction, &work)
                                   ?: stream_submit_transfer(thread_caller(), queue, work, async)));
}

static Status transfer_matrix(MatrixTransfer given, enum cudaMemcpyKind direction,
                              cudaStream_t stream, bool async) {
    if (given.element_bytes <= 0 || given.from_pitch <= 0 || given.to_pitch <= 0)
        return BLAS_INVALID("check the order of the arguments.",
                            "the element's size (%" PRId64 ") and the two increments or leading "
                            "dimensions (%" PRId64 ", %" PRId64 ") must be above 0",
                            given.element_bytes, given.from_pitch, given.to_pitch);
    return status_recoded(submit_matrix_transfer(given, direction, stream, async),
                          BLAS_MAPPING_ERROR);
}

static Status check_matrix_sizes(int64_t rows, int64_t columns) {
    if (rows >= 0 && columns >= 0) return STATUS_OK;
    return BLAS_INVALID(NULL, "the matrix is %" PRId64 " by %" PRId64, rows, columns);
}

#define TRANSFER_ENDS(Int) Int bytes, const void *from, Int from_pitch, void *to, Int to_pitch
#define TRANSFER(rows, columns, ...)                                                        \
    transfer_matrix((MatrixTransfer){rows, columns, bytes, from, from_pitch, to, to_pitch}, \
                    __VA_ARGS__)

#define TRANSFERS(Int, wide, verb, direction)                                              \
    BLAS_ENTRY_POINT(verb##Vector##wide, verb##Vector, CALL_NEEDS_CONTEXT,                 \
                     (Int n, TRANSFER_ENDS(Int)), TRANSFER(1, n, direction, NULL, false)); \
    BLAS_ENTRY_POINT(verb##VectorAsync##wide, verb##VectorAsync, CALL_NEEDS_CONTEXT,       \
                     (Int n, TRANSFER_ENDS(Int), cudaStream_t stream),                     \
                     TRANSFER(1, n, direction, stream, true));                             \
    BLAS_ENTRY_POINT(verb##Matrix##wide, verb##Matrix, CALL_NEEDS_CONTEXT,                 \
                     (Int m, Int n, TRANSFER_ENDS(Int)),                                   \
                     check_matrix_sizes(m, n) ?: TRANSFER(m, n, direction, NULL, false));  \
    BLAS_ENTRY_POINT(verb##MatrixAsync##wide, verb##MatrixAsync, CALL_NEEDS_CONTEXT,       \
                     (Int m, Int n, TRANSFER_ENDS(Int), cudaStream_t stream),              \
                     check_matrix_sizes(m, n) ?: TRANSFER(m, n, direction, stream, true))

IN_BOTH_WIDTHS(TRANSFERS, cublasSet, cudaMemcpyHostToDevice);
IN_BOTH_WIDTHS(TRANSFERS, cublasGet, cudaMemcpyDeviceToHost);
