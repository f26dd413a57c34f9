// Turns what the software device counted into records: a sample for each launch, and each kernel's
// source lines summed over its launches.
#include "device/watch/counting.h"

#include <string.h>

#include "base/memory.h"
#include "base/vec.h"
#include "device/objects/function.h"
#include "device/platform.h"
#include "record/spool.h"

typedef struct {
    dim3 grid, block;
} SampledShape;

typedef struct {
    Text file;
    uint32_t line;
} CountedLine;

typedef struct {
    CountedLine key;
    uint64_t counts[COUNT_KINDS];
    Access worst[2][2]; // as in SoftLine; no mask once it is written
    uint32_t worst_waste[2][2];
} LineTotal;

typedef struct KernelTally {
    Text kernel;
    uint32_t launches; // in `lines`
    LineTotal *lines;  // a map
    struct {
        SampledShape key;
        int64_t value;
    } * samples;
} KernelTally;

static KernelTally **unwritten;

static KernelTally *tally_of_function(const Function *function) {
    LibraryKernel *kernel = function->kernel;
    if (!kernel->tally) {
        kernel->tally = xcalloc(1, sizeof *kernel->tally);
        kernel->tally->kernel = spool_text(kernel->name);
    }
    return kernel->tally;
}

static Text count_name_text(Count count) {
    static Text names[COUNT_KINDS];
    if (!names[count]) names[count] = spool_text(count_name(count));
    return names[count];
}

bool counting_wants(const KernelWork *work) {
    if (platform.launches_per_kernel <= 0) return true;
    KernelTally *tally = tally_of_function(work->function);
    SampledShape shape = {work->grid, work->block};
    int64_t taken = hmget(tally->samples, shape);
    if (taken >= platform.launches_per_kernel) return false;
    hmput(tally->samples, shape, taken + 1);
    return true;
}

// Machine instructions are inferred from the PTX that ran.
static Source source_of_count(Count count) {
    return count == COUNT_INSTRUCTIONS || count == COUNT_THREAD_INSTRUCTIONS ||
                   count == COUNT_THREAD_INSTRUCTIONS_PREDICATED_ON
               ? SOURCE_ESTIMATED
               : SOURCE_COUNTED;
}

// ptxas may find that a kernel needs none of the local memory that its PTX declares, as for a copy
// of a parameter.
static bool happens_on_gpu(const KernelWork *work, Count count) {
    const Function *function = work->function;
    bool is_local = (count >= COUNT_LOCAL_LOAD_REQUESTS && count <= COUNT_LOCAL_STORE_SECTORS) ||
                    count == COUNT_ANGLE_SECTORS || count == COUNT_DEBUG_LOCAL_SECTORS;
    return !is_local || function->kernel->local_bytes || !function->code->local_bytes;
}

static void put_counter(uint32_t sample, Text name, double value, Source source) {
    spool_put(&(Counter){.value = value, .sample = sample, .name = name, .source = source});
}

static uint32_t write_sample(const KernelWork *work, const WorkOrigin *origin,
                             const SoftResult *result) {
    static uint32_t sample;
    spool_put(&(Sample){.id = ++sample,
                        .device = (uint32_t)origin->context->device,
                        .context = origin->context->id,
                        .stream = origin->stream,
                        .correlation = origin->correlation,
                        .kernel = tally_of_function(work->function)->kernel,
                        SHAPE_RECORD(work),
                        .source = SOURCE_COUNTED,
                        .child = origin->child,
                        .parent = origin->parent});
    put_counter(sample, spool_text(COUNTER_KINDS_COUNTED), COUNT_KINDS, SOURCE_COUNTED);
    for (Count count = 0; count < COUNT_KINDS; count++)
        if (result->counts[count] && happens_on_gpu(work, count))
            put_counter(sample, count_name_text(count), (double)result->counts[count],
                        source_of_count(count));
    if (result->sampled_blocks)
        put_counter(sample, spool_text(COUNTER_SAMPLED_BLOCKS), (double)result->sampled_blocks,
                    SOURCE_COUNTED);

    Occupancy occupancy =
        function_preferred_occupancy(work->function, kernel_block_size(work), work->shared_bytes);
    if (!occupancy.blocks) return sample;
    put_counter(sample, spool_text(COUNTER_THEORETICAL_OCCUPANCY), 100 * occupancy.fraction,
                work->function->kernel->registers_are_the_models ? SOURCE_COUNTED
                                                                 : SOURCE_ESTIMATED);
    return sample;
}

static void keep_worst_accesses(LineTotal *total, const SoftLine *line) {
    for (int space = 0; space < 2; space++)
        for (int store = 0; store < 2; store++) {
            if (line->worst_waste[space][store] <= total->worst_waste[space][store]) continue;
            total->worst_waste[space][store] = line->worst_waste[space][store];
            total->worst[space][store] = line->worst[space][store];
        }
}

uint32_t counting_add(const KernelWork *work, const WorkOrigin *origin, const SoftResult *result) {
    uint32_t sample = write_sample(work, origin, result);
    KernelTally *tally = tally_of_function(work->function);
    if (!tally->launches++) arrput(unwritten, tally);
    const char *file = NULL;
    CountedLine key = {0};
    for (const SoftLine *line = result->lines; line < result->lines + result->line_count; line++) {
        if (line->place.file != file) key.file = spool_text(file = line->place.file);
        key.line = line->place.line;
        if (hmgeti(tally->lines, key) < 0) hmputs(tally->lines, (LineTotal){.key = key});
        LineTotal *total = hmgetp(tally->lines, key);
        for (Count count = 0; count < COUNT_KINDS; count++)
            if (happens_on_gpu(work, count)) total->counts[count] += line->counts[count];
        keep_worst_accesses(total, line);
    }
    return sample;
}

static void write_worst_accesses(const KernelTally *tally, LineTotal *total) {
    for (int space = 0; space < 2; space++)
        for (int store = 0; store < 2; store++) {
            Access *access = &total->worst[space][store];
            access->kernel = tally->kernel;
            access->file = total->key.file;
            if (access->mask) spool_put(access);
            access->mask = 0;
        }
}

static void write_line_counts(KernelTally *tally) {
    for (LineTotal *total = tally->lines; total < tally->lines + hmlen(tally->lines); total++) {
        for (Count count = 0; count < COUNT_KINDS; count++)
            if (total->counts[count])
                spool_put(&(LineCount){.value = (double)total->counts[count],
                                       .kernel = tally->kernel,
                                       .file = total->key.file,
                                       .line = total->key.line,
                                       .name = count_name_text(count),
                                       .launches = tally->launches,
                                       .source = source_of_count(count)});
        memset(total->counts, 0, sizeof total->counts);
        write_worst_accesses(tally, total);
    }
    tally->launches = 0;
}

void counting_flush(void) {
    arreach(tally, unwritten) write_line_counts(*tally);
    if (unwritten) arrdeln(unwritten, 0, arrlen(unwritten));
}
