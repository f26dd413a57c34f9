// Finds and checks the memory that a cuBLAS call uses.
#include "device/blas/operands.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/phrase.h"
#include "base/units.h"
#include "base/vec.h"
#include "device/objects/allocation.h"
#include "device/platform.h"
#include "device/races/judge.h"
#include "device/races/races.h"
#include "device/watch/defects.h"
#include "device/watch/paging.h"
#include "record/spool.h"
#include "soft/reach.h"

#define SIZES_FIX                                                                            \
    "make the sizes, the leading dimension or increment and the allocation agree. cuBLAS's " \
    "matrices are stored by columns."

// One batch's matrix, with its rows and columns as they are stored.
typedef struct {
    BlasOperand operand;
    BlasMatrix shape;
    int64_t batch;
    uint64_t address, span;
    bool is_read, is_written;
} OperandUse;

// ---- Its bytes ----

// UINT64_MAX if that overflows.
static uint64_t span_of_matrix(const BlasMatrix *shape) {
    uint64_t down, across, bytes;
    if (__builtin_mul_overflow(shape->rows - 1, shape->row_step, &down) ||
        __builtin_mul_overflow(shape->columns - 1, shape->column_step, &across) ||
        __builtin_add_overflow(down, across, &bytes) || bytes == UINT64_MAX ||
        __builtin_mul_overflow(bytes + 1, element_type(shape->type).bytes, &bytes))
        return UINT64_MAX;
    return bytes;
}

static OperandUse use_of_matrix(BlasOperand operand, BlasMatrix shape) {
    if (shape.columns > 1 && shape.row_step > shape.column_step) shape = blas_transposed(shape);
    if (shape.row_step < 0)
        shape.row_step = shape.row_step == INT64_MIN ? INT64_MAX : -shape.row_step;
    return (OperandUse){operand, shape, .address = shape.address, .span = span_of_matrix(&shape)};
}

// A vector, in order. It leaves out what lies beyond the allocation.
static ByteRun *runs_within(const OperandUse *use, const SoftAllocation *allocation) {
    const BlasMatrix *shape = &use->shape;
    ByteRun bounds = {allocation->address, allocation->address + allocation->bytes}, *runs = NULL;
    if (use->span > INT64_MAX) return NULL;
    uint64_t bytes = (uint64_t)element_type(shape->type).bytes;
    int64_t together = shape->row_step == 1 ? shape->rows : 1,
            rows = shape->row_step ? shape->rows : 1;
    for (int64_t column = 0; column < shape->columns; column++)
        for (int64_t row = 0; row < rows; row += together) {
            uint64_t start =
                use->address +
                (uint64_t)(row * shape->row_step + column * shape->column_step) * bytes;
            if (start >= bounds.end) return runs;
            ByteRun run =
                byte_run_within((ByteRun){start, start + (uint64_t)together * bytes}, bounds);
            if (run.start >= run.end) continue;
            if (runs && arrlast(runs).end == run.start)
                arrlast(runs).end = run.end;
            else
                arrput(runs, run);
        }
    return runs;
}

// ---- Defects ----

// "cublasSgemm reads A (4 by 8, with columns 16 apart)".
static Phrase words_for_use(const BlasMemory *memory, const OperandUse *use) {
    const BlasWork *work = memory->job.work;
    const BlasMatrix *shape = &use->shape;
    Phrase size = {""}, batch = {""};
    if (shape->columns > 1)
        size =
            phrase_printf(" (%" PRId64 " by %" PRId64 ", with a leading dimension of %" PRId64 ")",
                          shape->rows, shape->columns, shape->column_step);
    else if (shape->rows > 1 && shape->row_step == 1)
        size = phrase_printf(" (%" PRId64 " elements)", shape->rows);
    else if (shape->rows > 1)
        size = phrase_printf(" (%" PRId64 " elements, %" PRId64 " apart)", shape->rows,
                             shape->row_step);
    if (work->batches > 1 && use->operand <= BLAS_C && !shape->is_list)
        batch = phrase_printf(" in batch %" PRId64, use->batch);
    return phrase_printf("the call %s %s%s%s%s", use->is_written ? "writes" : "reads",
                         shape->is_list ? "the array of pointers for " : "", shape->name, size.text,
                         batch.text);
}

static Phrase words_for_allocation(const SoftAllocation *allocation) {
    Phrase words;
    allocation_describe(allocation, words.text, sizeof words.text);
    return words;
}

// One is enough for an operand, and a fault ends the work.
static void report_operand(BlasMemory *memory, const OperandUse *use, const char *kind,
                           const char *fix, Phrase wrong) {
    if (memory->reported & (platform.checking ? 1U << use->operand : ~0U)) return;
    memory->reported |= 1U << use->operand;
    Activity *activity = memory->origin->activity;
    char text[DEFECT_TEXT_BYTES];
    snprintf(text, sizeof text, "%s, %s", words_for_use(memory, use).text, wrong.text);
    Defect defect = {.count = 1,
                     .kind = spool_text(kind),
                     .text = spool_text(text),
                     .kernel = spool_text(memory->job.work->name),
                     .correlation = activity ? activity->site : memory->origin->correlation,
                     .fix = spool_text(fix),
                     .is_fatal = !platform.checking};
    if (activity && strcmp(kind, "uninitialized") == 0)
        judge_doubt(activity, defect);
    else
        spool_put(&defect), spool_flush();
}

static void report_stray_operand(BlasMemory *memory, const OperandUse *use) {
    const SoftAllocation *near = soft_find(use->address) ?: soft_find_near(use->address);
    uint64_t offset = near ? use->address - near->address : 0;
    bool is_inside = near && offset < near->bytes;
    if (is_inside && near->freed)
        report_operand(memory, use, "use-after-free", "free it only after its last use.",
                       phrase_printf("which is in %s", words_for_allocation(near).text));
    else if (is_inside && use->span > INT64_MAX)
        report_operand(memory, use, "out-of-bounds", SIZES_FIX,
                       phrase_printf("which is larger than any memory"));
    else if (is_inside)
        report_operand(memory, use, "out-of-bounds", SIZES_FIX,
                       phrase_printf("which spans %s bytes from offset %s, and so runs %s past the "
                                     "end of %s",
                                     units_count(use->span).text, units_count(offset).text,
                                     units_count(offset + use->span - near->bytes).text,
                                     words_for_allocation(near).text));
    else if (near && soft_is_device_address(use->address))
        report_operand(memory, use, "out-of-bounds", "check the pointer, and a batch's stride.",
                       phrase_printf("which starts at offset %" PRId64 ", outside %s",
                                     (int64_t)offset, words_for_allocation(near).text));
    else if (!use->address || soft_is_device_address(use->address))
        report_operand(
            memory, use, "out-of-bounds", "allocate it first, and check that that succeeded.",
            phrase_printf("which is %s", use->address ? "in no allocation" : "a null pointer"));
    else
        report_operand(memory, use, "out-of-bounds",
                       use->shape.rows * use->shape.columns == 1 && !use->shape.is_list
                           ? "pass device memory, or set CUBLAS_POINTER_MODE_HOST for a scalar."
                           : "copy it to memory from cudaMalloc, and pass that.",
                       phrase_printf("which is host memory that CUDA did not allocate"));
}

static void check_operand_is_written(BlasMemory *memory, const OperandUse *use, const ByteRun *runs,
                                     const SoftAllocation *allocation) {
    uint64_t bytes = 0, lowest = 0, first = 0;
    arreach(run, runs) {
        uint64_t own = check_count_unwritten(run->start, run->end - run->start, &first);
        if (!bytes) lowest = first;
        bytes += own;
    }
    if (!bytes) return;
    report_operand(memory, use, "uninitialized",
                   use->is_written ? "set beta to 0, or fill the result first."
                                   : "fill it first, and check its sizes: cuBLAS's matrices are "
                                     "stored by columns.",
                   phrase_printf("%sand nothing has written %s of its bytes. The first is at "
                                 "offset %s of %s",
                                 use->is_written ? "after reading it, " : "",
                                 units_count(bytes).text,
                                 units_count(lowest - allocation->address).text,
                                 words_for_allocation(allocation).text));
}

// ---- Those who watch ----

static void show_use_to_checks(BlasMemory *memory, const OperandUse *use,
                               SoftAllocation *allocation) {
    ByteRun *runs = runs_within(use, allocation);
    if (!runs) return;
    races_before_use(memory->origin->activity, allocation);
    if (use->is_read) check_operand_is_written(memory, use, runs, allocation);
    if (use->is_written) arreach(run, runs) check_written(run->start, run->end - run->start);
    // As in a kernel's touches, its heap is left out.
    if (allocation->kind == MEMORY_DEVICE && allocation->name) return (void)arrfree(runs);
    arrput(memory->touches, ((MemoryTouch){.allocation = allocation,
                                           .use = use->is_written ? USE_WRITES : 0,
                                           .bytes = byte_set_of_runs(runs)}));
}

// The batches of an operand mostly follow each other, and then make one entry.
static void add_traffic(BlasMemory *memory, const OperandUse *use, const Reach *reach) {
    const BlasMatrix *shape = &use->shape;
    uint64_t bytes = (uint64_t)shape->rows * (uint64_t)shape->columns *
                     (uint64_t)element_type(shape->type).bytes;
    BlasTraffic own = {
        {use->address, use->span}, MIN(bytes, use->span), reach->allocation->kind, use->is_written};
    BlasTraffic *last = use->batch && memory->traffic ? &arrlast(memory->traffic) : NULL;
    if (last && reach_holds(reach, last->range.address, last->range.bytes)) {
        uint64_t start = MIN(last->range.address, use->address),
                 end = MAX(last->range.address + last->range.bytes, use->address + use->span);
        last->range = (SoftRange){start, end - start};
        last->bytes = MIN(last->bytes + own.bytes, end - start);
    } else {
        arrput(memory->traffic, own);
    }
    paging_use_range(&(MemoryRange){use->address, use->span, 0}, memory->origin);
}

// ---- Finding them ----

static uint8_t *lose_operand(BlasMemory *memory, cudaError_t fault) {
    Context *context = memory->origin->context;
    memory->is_lost = true;
    if (!platform.checking && !context->fault) context->fault = FAILED(fault);
    return NULL;
}

// Where its lowest element is, or NULL. Like a kernel, it may stray a little, but under `check`.
static uint8_t *find_operand_use(BlasMemory *memory, const OperandUse *use) {
    const Context *context = memory->origin->context;
    Reach reach = reach_find(use->address);
    SoftAllocation *allocation = reach.allocation;
    bool is_reached = reach_holds(&reach, use->address, use->span);
    if (!is_reached ||
        (platform.checking && (allocation->freed || !soft_host_pointer(use->address, use->span))))
        report_stray_operand(memory, use);
    if (platform.checking && allocation && !allocation->freed)
        show_use_to_checks(memory, use, allocation);
    if (!is_reached) return lose_operand(memory, cudaErrorIllegalAddress);
    if (allocation->kind == MEMORY_DEVICE && allocation->device != context->device &&
        !((context->peers | context->pool_peers) >> allocation->device & 1)) {
        report_operand(memory, use, "out-of-bounds",
                       "call cudaSetDevice first, or cudaDeviceEnablePeerAccess.",
                       phrase_printf("which is on device %d, from device %d", allocation->device,
                                     context->device));
        return lose_operand(memory, cudaErrorIllegalAddress);
    }
    int bytes = element_type(use->shape.type).bytes;
    if (use->address % (unsigned)bytes) {
        report_operand(memory, use, "misaligned", "check the pointer's arithmetic.",
                       phrase_printf("whose address is not a multiple of %d", bytes));
        return lose_operand(memory, cudaErrorMisalignedAddress);
    }
    add_traffic(memory, use, &reach);
    return reach.host + (use->address - reach.start);
}

static const uint64_t *find_pointer_list(BlasMemory *memory, BlasOperand operand) {
    const BlasWork *work = memory->job.work;
    BlasMatrix list = work->operands[operand];
    list.type = CUDA_R_64F; // as wide as a pointer
    list.rows = work->batches, list.columns = list.row_step = 1;
    OperandUse use = use_of_matrix(operand, list);
    use.is_read = true;
    return (const uint64_t *)find_operand_use(memory, &use);
}

static void find_operand(BlasMemory *memory, BlasOperand operand) {
    const BlasWork *work = memory->job.work;
    const BlasMatrix *matrix = &work->operands[operand];
    if (blas_matrix_is_empty(matrix)) return;
    const uint64_t *list = matrix->is_list ? find_pointer_list(memory, operand) : NULL;
    if (matrix->is_list && !list) return;
    OperandUse use = use_of_matrix(operand, *matrix);
    use.shape.is_list = false;
    use.is_written = operand == BLAS_C, use.is_read = !use.is_written || memory->job.reads_c;
    uint64_t bytes = (uint64_t)element_type(matrix->type).bytes;
    for (; use.batch < (operand <= BLAS_C ? work->batches : 1); use.batch++) {
        use.address =
            list ? list[use.batch]
                 : matrix->address + (uint64_t)use.batch * (uint64_t)matrix->batch_step * bytes;
        uint8_t *lowest = find_operand_use(memory, &use);
        if (!lowest && use.batch) return;
        arrput(memory->job.firsts[operand],
               lowest && matrix->row_step < 0 ? lowest + use.span - bytes : lowest);
    }
}

static double complex find_scalar(BlasMemory *memory, BlasOperand operand, double complex given) {
    find_operand(memory, operand);
    MatrixView scalar = blas_job_matrix(&memory->job, operand, 0);
    return scalar.first ? element_load_scalar(scalar.shape->type, scalar.first) : given;
}

BlasMemory blas_find_memory(const BlasWork *work, const WorkOrigin *origin) {
    BlasMemory memory = {.job.work = work, .origin = origin};
    BlasJob *job = &memory.job;
    job->alpha = find_scalar(&memory, BLAS_ALPHA, work->alpha);
    job->beta = find_scalar(&memory, BLAS_BETA, work->beta);
    job->reads_c = work->operation == BLAS_PRODUCT && job->beta != 0;
    if (work->multiplies_by_zero || job->alpha != 0) find_operand(&memory, BLAS_A);
    if ((work->operation == BLAS_SUM ? job->beta : job->alpha) != 0) find_operand(&memory, BLAS_B);
    find_operand(&memory, BLAS_C);
    return memory;
}

void blas_memory_free(BlasMemory *memory) {
    for (BlasOperand operand = 0; operand < BLAS_OPERANDS; operand++)
        arrfree(memory->job.firsts[operand]);
    touches_free(memory->touches);
}
