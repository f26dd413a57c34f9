// The record types: what a back end writes to its spool, what a reader makes of a foreign file, and
// what a profile holds in memory and in its file.
//
// Each type is one list of F(type, field). The struct, the spool's layout and the SQLite table all
// come from that list. Names and enum values are the file format: add to them, never change them.
//
// Ids (device, context, stream, thread, correlation, event) are unique within a process (`pid`).
// A correlation joins an API call to the work that it started; 0 means none. Any signed field may
// be unknown: see base/unknown.h.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/unknown.h"

// clang-format off

// Nanoseconds on one clock per profile. Never negative, if it is known.
typedef int64_t Time;
// A string, by its number in the spool or profile. 0 is the empty string.
typedef uint32_t Text;



typedef enum { BACKEND_GPU, BACKEND_SOFT, BACKEND_IMPORT } Backend;
// A record never has the last: it would not be there.
typedef enum { SOURCE_MEASURED, SOURCE_COUNTED, SOURCE_ESTIMATED, SOURCE_ABSENT } Source;

// ---- Who and where ----

// Written when a process starts CUDA and again, with `end`, when it exits; the later one stands.
#define PROCESS_FIELDS(F)                                                                 \
    F(Time, start) F(Time, end) F(int64_t, dropped) /* records that could not be kept */  \
    F(uint32_t, pid) F(int32_t, rank) /* in an MPI or torchrun job, or unknown */         \
    F(Text, command) F(Text, host)                                                        \
    F(uint32_t, partial) /* it died, or its file is cut short: records are missing */

// Any property may be 0: see unknown_if_0.
#define DEVICE_FIELDS(F)                                                                       \
    F(uint64_t, memory_bytes) F(uint64_t, memory_bytes_per_second)                             \
    F(uint32_t, pid) F(uint32_t, id) F(Text, name) F(uint32_t, major) F(uint32_t, minor)       \
    F(uint32_t, sm_count) F(uint32_t, clock_khz) F(uint32_t, l2_bytes)                         \
    F(uint32_t, copy_engines) F(uint32_t, threads_per_sm) F(uint32_t, blocks_per_sm)           \
    F(uint32_t, registers_per_sm) F(uint32_t, shared_bytes_per_sm)                             \
    F(uint32_t, pcie_generation) F(uint32_t, pcie_lanes)

// A card that the software device posed as: with `place` 0 that of the process, and then each that
// --gpu lists after it. `model` is its id or its file. Of its `constants` for kernels, some were
// `measured` on a card. A `failure` is why the program did not run on it as on the first.
#define MODELLED_CARD_FIELDS(F)                                                               \
    F(uint32_t, pid) F(uint32_t, place) F(Text, model) F(Text, name) F(uint32_t, constants)   \
    F(uint32_t, measured) F(Text, failure)

// One of the process's card: see gpu/costs.h and gpu/host_costs.h.
#define CARD_CONSTANT_FIELDS(F) F(double, value) F(uint32_t, pid) F(Text, name)

// All launches of a kernel, in the run on the further card at `place`.
#define CARD_TIME_FIELDS(F)                                                                   \
    F(int64_t, calls) F(Time, time) F(uint32_t, pid) F(uint32_t, place) F(Text, kernel)

typedef enum {
    STREAM_UNKNOWN,
    STREAM_BLOCKING, // from cudaStreamCreate: waits for the default stream, and holds it up
    STREAM_NON_BLOCKING,
    STREAM_DEFAULT, // the legacy default stream
} StreamKind;

#define STREAM_FIELDS(F)                                                              \
    F(uint32_t, pid) F(uint32_t, context) F(uint32_t, id) F(uint32_t, kind) F(int32_t, priority)

typedef enum { LABEL_THREAD, LABEL_DEVICE, LABEL_CONTEXT, LABEL_STREAM } LabelKind;

// A name given through NVTX.
#define LABEL_FIELDS(F) F(uint32_t, pid) F(uint32_t, kind) F(uint32_t, id) F(Text, name)

// ---- Work on a device. Its times are unknown if it never finished ----

// In a spool, a record with times replaces an earlier one that is the same but has none.

#define WORK_FIELDS(F)                                                                        \
    F(Time, start) F(Time, end) F(uint32_t, pid) F(uint32_t, device) F(uint32_t, context)     \
    F(uint32_t, stream) F(uint32_t, correlation) F(uint32_t, graph) /* 0 outside a graph */

// A dimension may be 0: see unknown_if_0.
#define SHAPE_FIELDS(F)                                                                       \
    F(uint32_t, grid_x) F(uint32_t, grid_y) F(uint32_t, grid_z) F(uint32_t, block_x)          \
    F(uint32_t, block_y) F(uint32_t, block_z)

// Work that a kernel queued has the stream and the correlation of the kernel that the host launched.
// Among the descendants of that one it has the number `child`, from 1, and was queued by the one with
// the number `parent`. The host's own work has 0 for both.
#define CHILD_FIELDS(F) F(uint32_t, child) F(uint32_t, parent)

// A kernel's `name` is its symbol, mangled or not, here and in every other record. With no name, the
// row is a whole graph launch whose kernels were not recorded: busy time, but not a kernel.
#define KERNEL_FIELDS(F)                                                                      \
    WORK_FIELDS(F) F(Text, name) SHAPE_FIELDS(F) F(int32_t, registers)                        \
    F(int32_t, static_shared) F(int32_t, dynamic_shared) F(int32_t, local_bytes) /* a thread */ \
    CHILD_FIELDS(F)

// A kernel that can launch others, of which the back end gets no records.
#define UNTRACED_PARENT_FIELDS(F) F(uint32_t, pid) F(Text, kernel)

// For --kernel-latency-timestamps: when a launch entered the driver's command buffer, and when that
// buffer went to the GPU.
#define LATENCY_FIELDS(F) F(Time, queued) F(Time, submitted) F(uint32_t, pid) F(uint32_t, correlation)

// CUPTI's numbering, and then a fill.
typedef enum {
    COPY_UNKNOWN, COPY_HTOD, COPY_DTOH, COPY_HTOA, COPY_ATOH, COPY_ATOA, COPY_ATOD, COPY_DTOA,
    COPY_DTOD, COPY_HTOH, COPY_PTOP, COPY_MEMSET, COPY_KINDS
} CopyKind;

// CUPTI's numbering.
typedef enum {
    MEMORY_UNKNOWN, MEMORY_PAGEABLE, MEMORY_PINNED, MEMORY_DEVICE, MEMORY_ARRAY, MEMORY_MANAGED,
    MEMORY_DEVICE_STATIC, MEMORY_MANAGED_STATIC, MEMORY_KINDS
} MemoryKind;

// A copy or a memset, whose memory is `to_memory`. Only COPY_PTOP has the two devices.
#define COPY_FIELDS(F)                                                                        \
    WORK_FIELDS(F) F(int64_t, bytes) F(uint8_t, kind) F(uint8_t, from_memory)                 \
    F(uint8_t, to_memory) F(uint8_t, async) F(uint8_t, from_device) F(uint8_t, to_device)     \
    CHILD_FIELDS(F)

// CUPTI's numbering.
typedef enum {
    MANAGED_HTOD = 1, MANAGED_DTOH, MANAGED_CPU_FAULT, MANAGED_GPU_FAULT, MANAGED_THRASHING,
    MANAGED_THROTTLING, MANAGED_REMOTE_MAP, MANAGED_DTOD,
    // Ours, for nvprof's files: counts on the host, and the sending side of the last two above.
    MANAGED_CPU_THRASHING, MANAGED_CPU_THROTTLING, MANAGED_REMOTE_MAP_FROM, MANAGED_DTOD_FROM,
    MANAGED_KINDS
} ManagedKind;

typedef enum { CAUSE_UNKNOWN, CAUSE_FAULT, CAUSE_PREFETCH, CAUSE_EVICTION } MigrationCause;

// Unified memory. `amount` is bytes for a migration, else the number of faults or fault groups.
// The software device gives the `correlation` of the launch that touched the pages.
#define MANAGED_FIELDS(F)                                                                     \
    F(Time, start) F(Time, end) F(uint64_t, address) F(int64_t, amount) F(uint32_t, pid)      \
    F(uint32_t, device) F(uint32_t, correlation) F(uint8_t, kind) F(uint8_t, cause)

// ---- The host ----

typedef enum { API_RUNTIME, API_DRIVER } Api;

// `name` has no version suffix, and no _ptsz or _ptds. `result` is a cudaError_t or CUresult, or
// BLAS_RESULT_BASE and a cublasStatus_t.
enum { BLAS_RESULT_BASE = 20000 };
#define CALL_FIELDS(F)                                                                        \
    F(Time, start) F(Time, end) F(uint32_t, pid) F(uint32_t, thread) F(uint32_t, correlation) \
    F(Text, name) F(int32_t, result) F(uint32_t, api)

// The user's code behind one call; only some calls are sampled. A back end gives `module` and the
// return `address` as the ELF file numbers it, and the launcher adds the rest.
#define CALL_SITE_FIELDS(F)                                                                   \
    F(uint64_t, address) F(uint32_t, pid) F(uint32_t, correlation) F(Text, module)            \
    F(Text, function) F(Text, file) F(uint32_t, line)

// The user's frame next outside a CallSite's: where that function was called. The launcher adds it.
#define CALLER_FIELDS(F)                                                                      \
    F(uint32_t, pid) F(uint32_t, correlation) F(Text, function) F(Text, file) F(uint32_t, line)

// Why the call `correlation` failed, where the back end knows: a clause with the numbers, such as
// "the block has 1,280 threads; the limit is 1,024", and a sentence that says what to change (or 0).
#define FAILURE_FIELDS(F) F(uint32_t, pid) F(uint32_t, correlation) F(Text, reason) F(Text, fix)

// The host memory that the copy call `correlation` read or wrote, if it was pageable.
#define HOST_BUFFER_FIELDS(F)                                                                 \
    F(uint64_t, address) F(int64_t, bytes) F(uint32_t, pid) F(uint32_t, correlation)

// The program read a clock after the call `correlation`, before that thread's next CUDA call.
#define CLOCK_READ_FIELDS(F) F(uint32_t, pid) F(uint32_t, correlation)

typedef enum {
    ACTIVITY_OTHER,
    ACTIVITY_IMPORTING, // also a framework's own start
    ACTIVITY_COMPILING,
    ACTIVITY_LOADING,   // a data loader makes a batch itself
    ACTIVITY_AWAITING_WORKERS, // it waits for one from its workers
    ACTIVITY_STARTING_WORKERS, // or stopping them
    ACTIVITY_OPTIMISING,
    ACTIVITY_TUNING, // compiling, and any kernels meanwhile are the compiler's trials
    ACTIVITIES
} HostActivity;

// What a Python script's main thread was found doing, from one look to a later one; and at which
// line of the user's, if any.
#define HOST_SAMPLE_FIELDS(F)                                                                 \
    F(Time, start) F(Time, end) F(uint32_t, pid) F(uint32_t, thread) F(uint32_t, activity)    \
    F(Text, function) F(Text, file) F(uint32_t, line)

typedef enum { WATCH_CLOCK_READS, WATCH_MANAGED } WatchKind;

// The back end watched the process for these, so that to have no record is to have had none.
#define WATCH_FIELDS(F) F(uint32_t, pid) F(uint32_t, kind)

// CUPTI's numbering, and then the recording of an event.
typedef enum {
    SYNC_EVENT = 1,    // the host waits for `event`
    SYNC_STREAM_WAIT,  // `stream` waits for `event`
    SYNC_STREAM,       // the host waits for `stream`
    SYNC_CONTEXT,      // the host waits for all of `context`
    SYNC_EVENT_RECORD, // `event` is recorded in `stream`
} SyncKind;

// What the call `correlation` waited for, or marked.
#define SYNC_FIELDS(F)                                                                        \
    F(uint32_t, pid) F(uint32_t, correlation) F(uint32_t, kind) F(uint32_t, context)          \
    F(uint32_t, stream) F(uint32_t, event)

#define ALLOCATION_FIELDS(F)                                                                  \
    F(Time, time) F(uint64_t, address) F(int64_t, bytes) F(uint32_t, pid) F(uint32_t, device) \
    F(uint32_t, correlation) F(uint8_t, memory) F(uint8_t, release) F(uint8_t, async)

typedef enum {
    RANGE_NVTX,     // also a framework's user annotation
    RANGE_MARK,     // an instant: `end` equals `start`
    RANGE_OPERATOR, // a framework's operator, such as aten::mm
    RANGE_FUNCTION, // a Python function
} RangeKind;

// A back end may write a range in two halves with one non-zero `id`: the first with no `end`, the
// second with nothing but `end`. The profile joins them. A range never closed has no `end`.
#define RANGE_FIELDS(F)                                                                       \
    F(Time, start) F(Time, end) F(uint32_t, pid) F(uint32_t, thread) F(Text, name)            \
    F(Text, domain) F(uint32_t, kind) F(uint32_t, id)

typedef enum {
    OVERHEAD_PROFILER,    // would not happen in a bare run
    OVERHEAD_JIT,         // compiling PTX; `detail` is its target, such as "compute_75", if known
    OVERHEAD_JIT_CACHED,  // loading what an earlier run compiled
    OVERHEAD_MODULE_LOAD, // loading a module or, lazily, a function
    OVERHEAD_CONTEXT,     // creating a context
    OVERHEAD_QUEUE_FULL,  // a call blocked because the GPU's command queue was full
} OverheadKind;

// Time that the driver or the profiler spent on a host thread, mostly inside some call.
#define OVERHEAD_FIELDS(F)                                                                    \
    F(Time, start) F(Time, end) F(uint32_t, pid) F(uint32_t, thread) F(uint32_t, correlation) \
    F(uint32_t, kind) F(Text, detail)

typedef enum { SENSOR_SM_MHZ, SENSOR_MEMORY_MHZ, SENSOR_CELSIUS, SENSOR_MILLIWATTS, SENSOR_FAN,
               SENSOR_KINDS } SensorKind;

// A reading of --system-profiling.
#define SENSOR_FIELDS(F)                                                                      \
    F(Time, time) F(uint32_t, pid) F(uint32_t, device) F(uint32_t, kind) F(uint32_t, value)

// ---- Counters ----

// One launch whose counters were read. Its Counter records come after it. A sample whose `source` is
// SOURCE_COUNTED leaves out the counts that were 0: see COUNTER_KINDS_COUNTED in counts.h.
#define SAMPLE_FIELDS(F)                                                                      \
    F(uint32_t, pid) F(uint32_t, id) F(uint32_t, device) F(uint32_t, context)                 \
    F(uint32_t, stream) F(uint32_t, correlation) F(Text, kernel) SHAPE_FIELDS(F)              \
    F(uint32_t, source) CHILD_FIELDS(F)

// `name` is a counter's (see counts.h and estimates.h) or, from a foreign file, that of a metric or
// event itself. Of several with one sample and name, the last stands.
#define COUNTER_FIELDS(F)                                                                     \
    F(double, value) F(uint32_t, pid) F(uint32_t, sample) F(Text, name) F(uint32_t, source)

// A counter of counts.h on one source line, summed over `launches` launches of a kernel. Records
// with the same key add up. With no line information, `file` and `line` are 0.
#define LINE_COUNT_FIELDS(F)                                                                  \
    F(double, value) F(uint32_t, pid) F(Text, kernel) F(Text, file) F(uint32_t, line)         \
    F(Text, name) F(uint32_t, launches) F(uint32_t, source)

typedef enum { SPACE_GLOBAL, SPACE_SHARED } Space;
// The byte address of each lane of a warp, counted from a multiple of 128.
typedef uint32_t Lanes[32];

// One warp's access, the most wasteful seen so far on its line, so the last one stands. `mask` has a
// bit for each active lane. With `by_rows` each lane gives a row of a matrix, as for ldmatrix. If it is
// part of a wmma load or store, `fragment_bits` is the size of an element; else 0.
#define ACCESS_FIELDS(F)                                                                      \
    F(uint32_t, pid) F(Text, kernel) F(Text, file) F(uint32_t, line) F(uint32_t, mask)        \
    F(Lanes, addresses) F(uint8_t, space) F(uint8_t, store) F(uint8_t, bytes) /* a lane */    \
    F(uint8_t, by_rows) F(uint8_t, fragment_bits)

// ---- Summaries, from files that hold nothing finer ----

typedef enum { TOTAL_KERNEL, TOTAL_COPY, TOTAL_CALL, TOTAL_MANAGED } TotalKind;

// All occurrences of a kernel or call (by `name`) or of a CopyKind or ManagedKind (`subkind`).
// `amount` sums bytes or faults, and `least` and `most` bound it. Any of them may be unknown.
#define TOTAL_FIELDS(F)                                                                       \
    F(int64_t, calls) F(Time, time) F(Time, shortest) F(Time, longest) F(int64_t, amount)     \
    F(int64_t, least) F(int64_t, most) F(uint32_t, pid) F(uint32_t, device) F(Text, name)     \
    F(uint8_t, kind) F(uint8_t, subkind)

// A metric or event, by nvprof's name and in its units, over a kernel's launches.
#define METRIC_TOTAL_FIELDS(F)                                                                \
    F(double, min) F(double, max) F(double, avg) F(int64_t, launches) F(uint32_t, pid)        \
    F(uint32_t, device) F(Text, kernel) F(Text, name) F(uint32_t, source)

// ---- Messages ----

typedef enum {
    NOTICE_NOTE,           // worth knowing; only warpsight shows it
    NOTICE_WARNING,        // something was left out
    NOTICE_NO_COUNTERS,    // counters were asked for and cannot be had
    NOTICE_ERROR,          // the program could not be run or traced as it is
    NOTICE_REPLAY,         // kernels run several times, to read all counters
} NoticeLevel;

// A sentence for the user that names a cause and its remedy.
#define NOTICE_FIELDS(F) F(uint32_t, pid) F(uint32_t, level) F(Text, text)

// A bug that the software device saw, `count` times on this line. `kind` is a word such as
// "out-of-bounds"; `text` names the thread and the allocation of the first time. A bug in host
// code has no kernel, and is at the call site of `correlation`. In the text, DEFECT_CALL_MARK and a
// correlation stand for " at FILE:LINE" of that call. The launcher fills in both. A race has an
// other place, of a kernel or of `other_correlation`. A note is shown, and fails no check.
// A fatal one is a fault that ended its kernel.
#define DEFECT_CALL_MARK "@call"
#define DEFECT_FIELDS(F)                                                                      \
    F(int64_t, count) F(uint32_t, pid) F(Text, kind) F(Text, kernel) F(Text, file)            \
    F(uint32_t, line) F(Text, text) F(uint32_t, correlation) F(Text, fix) /* or 0 */          \
    F(Text, other_file) F(uint32_t, other_line) F(uint32_t, other_correlation)                \
    F(uint32_t, is_note) F(uint32_t, is_fatal)

// X(RecordType, struct, table and Profile member, fields)
#define RECORD_TABLE(X)                                                   \
    X(RECORD_PROCESS, Process, processes, PROCESS_FIELDS)                 \
    X(RECORD_DEVICE, Device, devices, DEVICE_FIELDS)                      \
    X(RECORD_STREAM, Stream, streams, STREAM_FIELDS)                      \
    X(RECORD_LABEL, Label, labels, LABEL_FIELDS)                          \
    X(RECORD_KERNEL, Kernel, kernels, KERNEL_FIELDS)                      \
    X(RECORD_COPY, Copy, copies, COPY_FIELDS)                             \
    X(RECORD_MANAGED, Managed, managed, MANAGED_FIELDS)                   \
    X(RECORD_CALL, Call, calls, CALL_FIELDS)                              \
    X(RECORD_CALL_SITE, CallSite, call_sites, CALL_SITE_FIELDS)           \
    X(RECORD_SYNC, Sync, syncs, SYNC_FIELDS)                              \
    X(RECORD_ALLOCATION, Allocation, allocations, ALLOCATION_FIELDS)      \
    X(RECORD_RANGE, Range, ranges, RANGE_FIELDS)                          \
    X(RECORD_OVERHEAD, Overhead, overheads, OVERHEAD_FIELDS)              \
    X(RECORD_SENSOR, Sensor, sensors, SENSOR_FIELDS)                      \
    X(RECORD_SAMPLE, Sample, samples, SAMPLE_FIELDS)                      \
    X(RECORD_COUNTER, Counter, counters, COUNTER_FIELDS)                  \
    X(RECORD_LINE_COUNT, LineCount, line_counts, LINE_COUNT_FIELDS)       \
    X(RECORD_ACCESS, Access, accesses, ACCESS_FIELDS)                     \
    X(RECORD_TOTAL, Total, given_totals, TOTAL_FIELDS)                    \
    X(RECORD_METRIC_TOTAL, MetricTotal, metric_totals, METRIC_TOTAL_FIELDS) \
    X(RECORD_NOTICE, Notice, notices, NOTICE_FIELDS)                      \
    X(RECORD_DEFECT, Defect, defects, DEFECT_FIELDS)                      \
    X(RECORD_LATENCY, LaunchLatency, latencies, LATENCY_FIELDS)           \
    X(RECORD_FAILURE, CallFailure, failures, FAILURE_FIELDS)              \
    X(RECORD_HOST_BUFFER, HostBuffer, host_buffers, HOST_BUFFER_FIELDS)   \
    X(RECORD_CLOCK_READ, ClockRead, clock_reads, CLOCK_READ_FIELDS)   \
    X(RECORD_WATCH, Watch, watches, WATCH_FIELDS)                     \
    X(RECORD_CALLER, Caller, callers, CALLER_FIELDS)                 \
    X(RECORD_MODELLED_CARD, ModelledCard, cards, MODELLED_CARD_FIELDS)    \
    X(RECORD_CARD_CONSTANT, CardConstant, card_constants, CARD_CONSTANT_FIELDS) \
    X(RECORD_CARD_TIME, CardTime, card_times, CARD_TIME_FIELDS) \
    X(RECORD_UNTRACED_PARENT, UntracedParent, untraced_parents, UNTRACED_PARENT_FIELDS) \
    X(RECORD_HOST_SAMPLE, HostSample, host_samples, HOST_SAMPLE_FIELDS)

#define RECORD_MEMBER(type, field) type field;
#define RECORD_STRUCT(id, Struct, table, FIELDS) typedef struct { FIELDS(RECORD_MEMBER) } Struct;
RECORD_TABLE(RECORD_STRUCT)

#define RECORD_ID(id, Struct, table, FIELDS) id,
typedef enum { RECORD_TABLE(RECORD_ID) RECORD_TYPES } RecordType;

// Room for a record of any type.
#define RECORD_VARIANT(id, Struct, table, FIELDS) Struct table;
typedef union { RECORD_TABLE(RECORD_VARIANT) } AnyRecord;

// The RecordType of what a pointer points to.
#define RECORD_CASE(id, Struct, table, FIELDS) , Struct : id
#define RECORD_TYPE_OF(...) _Generic(*(__VA_ARGS__)RECORD_TABLE(RECORD_CASE))

// clang-format on

static inline uint64_t sample_blocks(const Sample *sample) {
    return (uint64_t)sample->grid_x * sample->grid_y * sample->grid_z;
}

static inline uint64_t sample_block_threads(const Sample *sample) {
    return (uint64_t)sample->block_x * sample->block_y * sample->block_z;
}

static inline bool copy_is_pageable(const Copy *copy) {
    return copy->from_memory == MEMORY_PAGEABLE || copy->to_memory == MEMORY_PAGEABLE;
}

// "HtoD", "memset"; "Pageable"; "measured". Values out of range give "unknown".
const char *copy_kind_name(unsigned kind);
const char *memory_kind_name(unsigned kind);
const char *source_name(unsigned source);
