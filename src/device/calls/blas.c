// Turns the arguments of cuBLAS's routines into work.
#include "device/calls/blas.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/text.h"
#include "device/blas/elements.h"
#include "device/blas/precision.h"
#include "device/blas/results.h"
#include "device/graph/capture.h"
#include "device/objects/transfer.h"

#define ORDER_FIX "check the order of the arguments."

// ---- Arguments ----

static Status check_blas_size(const char *name, int64_t size) {
    return size >= 0 ? STATUS_OK
                     : BLAS_INVALID(ORDER_FIX, "%s is %" PRId64 ", below 0", name, size);
}

// The sizes are those after its operation.
static Status describe_matrix(const char *name, BlasArgument given, int64_t rows, int64_t columns,
                              BlasMatrix *matrix) {
    if ((unsigned)given.operation > BLAS_CONJUGATED)
        return BLAS_INVALID(ORDER_FIX,
                            "the operation on %s is %d, which is not CUBLAS_OP_N, T or C", name,
                            given.operation);
    *matrix = (BlasMatrix){name,
                           address_of(given.pointer),
                           given.type,
                           .rows = given.operation ? columns : rows,
                           .columns = given.operation ? rows : columns,
                           .row_step = 1,
                           .column_step = given.pitch,
                           .batch_step = given.stride,
                           .is_conjugated = given.operation == BLAS_CONJUGATED,
                           .is_list = given.is_list};
    if (given.pitch < MAX(matrix->rows, 1))
        return BLAS_INVALID("give the distance between columns, in elements. cuBLAS's matrices are "
                            "stored by columns: for C = A B by rows, ask for B A.",
                            "the leading dimension of %s is %" PRId64
                            ", but it is stored with %" PRId64 " rows",
                            name, given.pitch, matrix->rows);
    if (given.operation) *matrix = blas_transposed(*matrix);
    return STATUS_OK;
}

static BlasMatrix vector_of(const char *name, BlasArgument given, int64_t count) {
    return (BlasMatrix){name,
                        address_of(given.pointer),
                        given.type,
                        .rows = count,
                        .columns = 1,
                        .row_step = given.pitch,
                        .is_conjugated = given.operation == BLAS_CONJUGATED};
}

// One on the host is read now, and one on the device when the work runs.
static Status describe_scalar(const BlasHandle *handle, BlasOperand operand, const void *pointer,
                              cudaDataType type, BlasWork *work) {
    const char *name = operand == BLAS_ALPHA ? "alpha" : "beta";
    if (!pointer)
        return BLAS_INVALID("pass the address of a variable.", "%s is a null pointer", name);
    if (handle->pointer_mode) {
        work->operands[operand] = vector_of(name, (BlasArgument){pointer, type, .pitch = 1}, 1);
        return STATUS_OK;
    }
    if (soft_is_device_address(address_of(pointer)))
        return BLAS_INVALID("pass a variable of the host, or set CUBLAS_POINTER_MODE_DEVICE.",
                            "%s is in device memory, but the pointer mode is the host's, so cuBLAS "
                            "would crash",
                            name);
    *(operand == BLAS_ALPHA ? &work->alpha : &work->beta) = element_load_scalar(type, pointer);
    return STATUS_OK;
}

static Status describe_scalars(const BlasHandle *handle, const BlasArguments *call,
                               cudaDataType type, BlasWork *work) {
    return describe_scalar(handle, BLAS_ALPHA, call->alpha, type, work)
               ?: describe_scalar(handle, BLAS_BETA, call->beta, type, work);
}

// ---- Matrices ----

static Status check_gemm_algorithm(int algorithm) {
    enum { DEFAULT = -1, LAST_PLAIN = 23, FIRST_TENSOR = 99, LAST_TENSOR = 115, AUTOTUNE = 999 };
    if ((algorithm >= DEFAULT && algorithm <= LAST_PLAIN) || algorithm == AUTOTUNE ||
        (algorithm >= FIRST_TENSOR && algorithm <= LAST_TENSOR))
        return STATUS_OK;
    return BLAS_INVALID("pass CUBLAS_GEMM_DEFAULT.", "%d is not a cublasGemmAlgo_t", algorithm);
}

static Status check_gemm_pointer(const BlasMatrix *matrix, int64_t pitch, bool sums_integers) {
    enum { PACKED_BYTES = 4 };
    if (blas_matrix_is_empty(matrix)) return STATUS_OK;
    if (!matrix->address)
        return BLAS_INVALID("allocate it first, and check that the allocation succeeded.",
                            "%s is a null pointer", matrix->name);
    int bytes = element_type(matrix->type).bytes;
    if (sums_integers && pitch * bytes % PACKED_BYTES)
        return FAIL(BLAS_NOT_SUPPORTED, "pad the columns of 8-bit matrices to a multiple of 4.",
                    "the leading dimension of %s is %" PRId64, matrix->name, pitch);
    if (sums_integers) bytes = PACKED_BYTES;
    if (matrix->is_list || matrix->address % (unsigned)bytes == 0) return STATUS_OK;
    return FAIL(BLAS_NOT_SUPPORTED, "check the pointer's arithmetic.",
                "the address of %s is not a multiple of %d", matrix->name, bytes);
}

// Where the function's name does not say it.
static void add_arithmetic_to_name(BlasWork *work) {
    static const char *const names[] = {
        [BLAS_FP32] = "fp32",      [BLAS_TF32] = "tf32", [BLAS_FP16] = "fp16", [BLAS_BF16] = "bf16",
        [BLAS_FP16_SUMS] = "half", [BLAS_INT8] = "int8", [BLAS_FP64] = "fp64"};
    size_t length = strlen(work->name);
    if (text_ends_with(work->name, "Ex") || work->arithmetic == BLAS_TF32 ||
        work->arithmetic == BLAS_FP16)
        snprintf(work->name + length, sizeof work->name - length, "_%s", names[work->arithmetic]);
}

Status blas_gemm(const BlasHandle *handle, const BlasArguments *call, BlasWork *work) {
    BlasMatrix *a = &work->operands[BLAS_A], *b = &work->operands[BLAS_B],
               *c = &work->operands[BLAS_C];
    cudaDataType scalars;
    TRY(check_blas_size("m", call->m) ?: check_blas_size("n", call->n) ?: check_blas_size("k", call->k));
    TRY(describe_matrix("A", call->a, call->m, call->k, a));
    TRY(describe_matrix("B", call->b, call->k, call->n, b));
    TRY(describe_matrix("C", call->c, call->m, call->n, c));
    TRY(check_blas_size("batchCount", call->batches) ?: check_gemm_algorithm(call->algorithm));
    TRY(blas_choose_arithmetic(work, call->compute, handle->math_mode, &scalars));
    add_arithmetic_to_name(work);
    work->operation = BLAS_PRODUCT;
    work->batches = call->batches;
    if (!call->batches) c->rows = 0;
    if (blas_matrix_is_empty(c)) return STATUS_OK;
    TRY(describe_scalars(handle, call, scalars, work));
    bool sums_integers = c->type == CUDA_R_32I;
    if (handle->pointer_mode || work->alpha != 0)
        TRY(check_gemm_pointer(a, call->a.pitch, sums_integers)
                ?: check_gemm_pointer(b, call->b.pitch, sums_integers));
    return check_gemm_pointer(c, call->c.pitch, false);
}

// Its x is in `b`, and its y in `c`.
Status blas_gemv(const BlasHandle *handle, const BlasArguments *call, BlasWork *work) {
    int64_t rows = call->a.operation ? call->n : call->m,
            terms = call->a.operation ? call->m : call->n;
    TRY(describe_matrix("A", call->a, rows, terms, &work->operands[BLAS_A]));
    if (rows <= 0 || terms <= 0) return STATUS_OK;
    work->operation = BLAS_PRODUCT;
    work->arithmetic = element_type(call->a.type).part == CUDA_R_64F ? BLAS_FP64 : BLAS_FP32;
    work->operands[BLAS_B] = vector_of("x", call->b, terms);
    work->operands[BLAS_C] = vector_of("y", call->c, rows);
    return describe_scalars(handle, call, call->a.type, work);
}

static Status check_in_place_term(const char *name, BlasArgument term, BlasArgument result) {
    if (term.pointer != result.pointer || (!term.operation && term.pitch == result.pitch))
        return STATUS_OK;
    return BLAS_INVALID("put the result in another matrix.",
                        "C is %s, but that is transposed or has another leading dimension", name);
}

Status blas_geam(const BlasHandle *handle, const BlasArguments *call, BlasWork *work) {
    TRY(check_blas_size("m", call->m) ?: check_blas_size("n", call->n));
    TRY(describe_matrix("A", call->a, call->m, call->n, &work->operands[BLAS_A]));
    TRY(describe_matrix("B", call->b, call->m, call->n, &work->operands[BLAS_B]));
    TRY(describe_matrix("C", call->c, call->m, call->n, &work->operands[BLAS_C]));
    if (!call->m || !call->n) return STATUS_OK;
    TRY(check_in_place_term("A", call->a, call->c) ?: check_in_place_term("B", call->b, call->c));
    work->operation = BLAS_SUM;
    return describe_scalars(handle, call, call->c.type, work);
}

// ---- Vectors ----

static Status check_execution_type(const BlasArguments *call) {
    return blas_check_vector_type(call->a.type, "the execution type", call->compute,
                                  blas_execution_type(call->a.type));
}

Status blas_axpy(const BlasHandle *handle, const BlasArguments *call, BlasWork *work) {
    TRY(check_execution_type(call)
            ?: blas_check_vector_type(call->a.type, "y", call->b.type, call->a.type));
    TRY(blas_check_vector_type(call->a.type, "alpha", call->scalars, call->compute));
    if (call->n <= 0) return STATUS_OK;
    work->operation = BLAS_SUM;
    work->operands[BLAS_A] = vector_of("x", call->a, call->n);
    work->operands[BLAS_B] = work->operands[BLAS_C] = vector_of("y", call->b, call->n);
    work->beta = 1;
    return describe_scalar(handle, BLAS_ALPHA, call->alpha, call->scalars, work);
}

Status blas_scal(const BlasHandle *handle, const BlasArguments *call, BlasWork *work) {
    TRY(check_execution_type(call));
    // Only the functions that are named for it scale complex numbers by a real one.
    if (text_ends_with(work->name, "Ex"))
        TRY(blas_check_vector_type(call->a.type, "alpha", call->scalars, call->compute));
    if (call->n <= 0 || call->a.pitch <= 0) return STATUS_OK;
    work->operation = BLAS_SUM;
    work->operands[BLAS_A] = work->operands[BLAS_C] = vector_of("x", call->a, call->n);
    work->multiplies_by_zero = true;
    return describe_scalar(handle, BLAS_ALPHA, call->alpha, call->scalars, work);
}

static void describe_reduction(const BlasArguments *call, int64_t count, BlasWork *work) {
    work->operands[BLAS_A] = vector_of("x", call->a, count);
    work->operands[BLAS_C] = vector_of("the result", call->c, 1);
    work->alpha = 1;
}

Status blas_dot(const BlasHandle *handle, const BlasArguments *call, BlasWork *work) {
    (void)handle;
    TRY(check_execution_type(call)
            ?: blas_check_vector_type(call->a.type, "y", call->b.type, call->a.type));
    TRY(blas_check_vector_type(call->a.type, "the result", call->c.type, call->a.type));
    work->operation = BLAS_DOT;
    work->operands[BLAS_B] = vector_of("y", call->b, call->n);
    describe_reduction(call, call->n, work);
    return STATUS_OK;
}

Status blas_nrm2(const BlasHandle *handle, const BlasArguments *call, BlasWork *work) {
    (void)handle;
    cudaDataType real = element_type(call->a.type).part;
    TRY(blas_check_vector_type(call->a.type, "the result", call->c.type, real));
    TRY(blas_check_vector_type(call->a.type, "the execution type", call->compute,
                               blas_execution_type(real)));
    work->operation = BLAS_NORM;
    describe_reduction(call, call->a.pitch > 0 ? call->n : 0, work);
    return STATUS_OK;
}

// ---- Queueing ----

static Status redirect_result(BlasMatrix *result, int device, BlasAnswer *answer) {
    size_t bytes = (size_t)element_type(result->type).bytes;
    SoftAllocation *room = soft_allocate(MEMORY_DEVICE, device, bytes);
    if (!room) return FAILED(cudaErrorMemoryAllocation);
    Status refusal =
        transfer_describe_copy(transfer_rows_at(pointer_to(result->address), bytes, 1),
                               transfer_rows_at(pointer_to(room->address), bytes, 1),
                               (struct cudaExtent){bytes, 1, 1}, cudaMemcpyDefault, &answer->copy);
    if (refusal) return soft_free(room), status_recoded(refusal, BLAS_MAPPING_ERROR);
    answer->room = room;
    result->address = room->address;
    return STATUS_OK;
}

Status blas_submit(DeviceCaller *caller, const BlasHandle *handle, Queue *queue,
                   BlasRoutine *routine, const BlasArguments *call, BlasAnswer *answer) {
    BlasWork blas = {.batches = 1};
    snprintf(blas.name, sizeof blas.name, "%s", caller->name);
    TRY(routine(handle, call, &blas));
    BlasMatrix *result = &blas.operands[BLAS_C];
    if (blas_matrix_is_empty(result)) return STATUS_OK;
    if (!handle->pointer_mode && (blas.operation == BLAS_DOT || blas.operation == BLAS_NORM))
        TRY(status_recoded(capture_refuse_use(caller, queue), BLAS_INTERNAL_ERROR)
                ?: redirect_result(result, queue->context->device, answer));
    DeviceWork work = {.kind = WORK_BLAS, .blas = memcpy(xmalloc(sizeof blas), &blas, sizeof blas)};
    return stream_submit_launch(caller, queue, work);
}

Status blas_fetch_answer(DeviceCaller *caller, Queue *queue, BlasAnswer answer) {
    Status status = stream_submit(caller, queue, answer.copy, SUBMIT_BLOCKING);
    soft_free(answer.room);
    return status;
}
