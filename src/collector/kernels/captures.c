// Chooses the launches to capture, and copies their code, arguments and memory.
#include "collector/kernels/captures.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/debug.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/units.h"
#include "base/vec.h"
#include "collector/kernels/capture_file.h"
#include "collector/kernels/chosen_launches.h"
#include "collector/kernels/kernel_code.h"
#include "collector/kernels/reachable.h"
#include "collector/kernels/tensor_maps.h"
#include "collector/own_work.h"
#include "record/spool.h"

enum { FIRST_SHAPES = 3, PIECE_BYTES = 4 << 20, PATIENCE_SECONDS = 10 };

static struct {
    uint64_t key;
    bool value;
} * judged;

static uint64_t key_of_shape(const KernelLaunch *launch) {
    const uint64_t shape[] = {sample_blocks(&launch->sample),
                              sample_block_threads(&launch->sample)};
    return hash_bytes(hash_bytes(HASH_START, shape, sizeof shape), launch->symbol,
                      strlen(launch->symbol));
}

bool captures_have_judged(const KernelLaunch *launch) {
    uint64_t key = key_of_shape(launch);
    return hmget(judged, key);
}

bool captures_judge(const KernelLaunch *launch) {
    static struct {
        Text key;
        unsigned captures;
        double most_threads;
    } * kernels;
    if (captures_have_judged(launch)) return false;
    uint64_t key = key_of_shape(launch);
    hmput(judged, key, true);
    if (chosen_shapes()) return chosen_shape_of(launch);
    __typeof__(*kernels) kernel = {.key = launch->sample.kernel};
    if (hmgeti(kernels, kernel.key) >= 0) kernel = hmgets(kernels, kernel.key);
    double threads =
        (double)sample_blocks(&launch->sample) * (double)sample_block_threads(&launch->sample);
    if (kernel.captures >= FIRST_SHAPES && threads < 2 * kernel.most_threads) return false;
    kernel.captures++;
    kernel.most_threads = MAX(kernel.most_threads, threads);
    hmputs(kernels, kernel);
    return true;
}

typedef struct {
    const KernelLaunch *launch;
    CaptureWriter writer;
    Reachable reachable;
    uint8_t *piece;  // of PIECE_BYTES; NULL if memory's bytes cannot matter
    uint64_t copied; // bytes
    Error refusal;
} Capturing;

// The stream's work may be waiting for something that the program does after this launch.
static bool await_earlier_work(Capturing *capturing) {
    enum { PAUSE_US = 100 };
    int64_t due = units_now_ns() + PATIENCE_SECONDS * INT64_C(1000000000);
    CUresult result;
    while ((result = driver.cuStreamQuery(capturing->launch->stream)) == CUDA_ERROR_NOT_READY &&
           units_now_ns() < due)
        usleep(PAUSE_US);
    return !result || error_set(&capturing->refusal, "the work before it failed, or took over %d s",
                                PATIENCE_SECONDS);
}

static bool copy_device_bytes(Capturing *capturing, uint64_t address, uint64_t bytes) {
    CUstream stream = capturing->launch->stream;
    if ((capturing->copied += bytes) > CAPTURE_MOST_BYTES)
        return error_set(&capturing->refusal,
                         "its path depends on its data, of which it can reach over %d GiB",
                         (int)(CAPTURE_MOST_BYTES >> 30));
    for (uint64_t at = 0; at < bytes && !capturing->writer.has_failed; at += PIECE_BYTES) {
        size_t size = MIN(bytes - at, PIECE_BYTES);
        if (driver.cuMemcpyDtoHAsync(capturing->piece, address + at, size, stream) ||
            driver.cuStreamSynchronize(stream))
            return error_set(&capturing->refusal, "its memory could not be read");
        reachable_search(&capturing->reachable, capturing->piece, size);
        capture_write(&capturing->writer, capturing->piece, size);
    }
    return true;
}

static bool capture_variables(Capturing *capturing, char **names) {
    CUmodule module;
    if (names && driver.cuFuncGetModule(&module, kernel_launch_function(capturing->launch)))
        return error_set(&capturing->refusal, "the driver could not load it");
    arreach(name, names) {
        CUdeviceptr address;
        size_t bytes, name_bytes = strlen(*name) + 1;
        if (driver.cuModuleGetGlobal(&address, &bytes, module, *name)) continue;
        capture_begin_part(&capturing->writer, CAPTURED_VARIABLE, name_bytes + bytes);
        capture_write(&capturing->writer, *name, name_bytes);
        if (!copy_device_bytes(capturing, address, bytes)) return false;
    }
    return true;
}

// Each allocation's bytes may lead to more.
static bool capture_reachable_memory(Capturing *capturing) {
    for (size_t i = 0; i < arrlenu(capturing->reachable.found); i++) {
        CapturedMemory memory = capturing->reachable.found[i];
        uint64_t bytes = capturing->piece ? memory.bytes : 0;
        capture_begin_part(&capturing->writer, CAPTURED_MEMORY, sizeof memory + bytes);
        capture_write(&capturing->writer, &memory, sizeof memory);
        if (!copy_device_bytes(capturing, memory.address, bytes)) return false;
    }
    return true;
}

static bool capture_arguments(Capturing *capturing, const KernelFacts *facts) {
    uint8_t *arguments = kernel_code_arguments(capturing->launch, facts);
    if (!arguments) return error_set(&capturing->refusal, "its launch lacks its arguments");
    capture_put_part(&capturing->writer, CAPTURED_ARGUMENTS, arguments, facts->argument_bytes);
    reachable_search(&capturing->reachable, arguments, facts->argument_bytes);
    CapturedTensorMap *maps = tensor_maps_among(arguments, facts->argument_bytes);
    arreach(map, maps) {
        capture_put_part(&capturing->writer, CAPTURED_TENSOR_MAP, map, sizeof *map);
        reachable_search(&capturing->reachable, &map->address, sizeof map->address);
    }
    arrfree(maps);
    free(arguments);
    return true;
}

static bool capture_whole_launch(Capturing *capturing, bool memory_is_ready) {
    const KernelLaunch *launch = capturing->launch;
    Error *refusal = &capturing->refusal;
    if (!driver_can_analyse()) return error_set(refusal, "the driver is older than CUDA 12");
    if (kernel_launch_is_collective(launch))
        return error_set(refusal, "it is a collective, which would wait for the other ranks");
    const KernelFacts *facts = kernel_code_facts(launch);
    if (!facts) return error_set(refusal, CAPTURE_NO_PTX);
    if (facts->uses_textures) return error_set(refusal, "it uses textures or surfaces");
    if (!facts->is_steered_by_arguments && !memory_is_ready)
        return error_set(refusal, "its path depends on data that earlier work of its graph makes");
    Bytes code = kernel_code_bytes(launch);
    capture_put_part(&capturing->writer, CAPTURED_CODE, code.data, code.size);
    capturing->reachable = reachable_new();
    if (!capture_arguments(capturing, facts)) return false;
    if (!facts->is_steered_by_arguments) {
        capturing->piece = xmalloc(PIECE_BYTES);
        own_work_note(launch->sample.correlation, OWN_COPIES_AND_WAITS);
        if (!await_earlier_work(capturing) || !capture_variables(capturing, facts->variables))
            return false;
    }
    return capture_reachable_memory(capturing) &&
           (!capturing->writer.has_failed ||
            error_set(refusal,
                      "there was no room for its capture (TMPDIR can name another folder)"));
}

static void put_captured_text(CaptureWriter *writer, CapturePartKind kind, const char *text) {
    capture_put_part(writer, kind, text, strlen(text) + 1);
}

void captures_take(const KernelLaunch *launch, bool memory_is_ready) {
    Capturing capturing = {.launch = launch};
    if (!capture_writer_open(&capturing.writer)) return;
    // Our waits would otherwise end a graph's capture on any thread.
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    if (driver_can_analyse()) driver.cuThreadExchangeStreamCaptureMode(&mode);
    if (!capture_whole_launch(&capturing, memory_is_ready)) {
        capture_start_over(&capturing.writer);
        put_captured_text(&capturing.writer, CAPTURED_REFUSAL, capturing.refusal.message);
    }
    if (driver_can_analyse()) driver.cuThreadExchangeStreamCaptureMode(&mode);
    debug_log(DEBUG_COLLECTOR, "capturing %s: %s", launch->symbol,
              *capturing.refusal.message ? capturing.refusal.message
                                         : units_bytes((double)capturing.copied).text);
    put_captured_text(&capturing.writer, CAPTURED_SYMBOL, launch->symbol);
    CapturedLaunch header = {.sample = launch->sample,
                             .dynamic_shared_bytes = launch->dynamic_shared_bytes,
                             .is_cooperative = launch->is_cooperative};
    header.sample.pid = (uint32_t)getpid();
    memcpy(header.cluster, launch->cluster, sizeof header.cluster);
    capture_writer_close(&capturing.writer, header);
    reachable_free(&capturing.reachable);
    free(capturing.piece);
}
