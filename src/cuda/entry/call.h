// How a function of the CUDA runtime API is defined, and the state of the thread that calls it.
//
// One lock guards all of the runtime's state. An entry point holds it, except while it waits.
#pragma once

#include <pthread.h>
#include <stdlib.h>

// Types only. The prototypes differ between CUDA 12 and 13, and this library serves both.
#include <driver_types.h>
#include <surface_types.h>
#include <texture_types.h>

#include "base/error.h"
#include "base/units.h"
#include "binary/program.h"
#include "gpu/model.h"
#include "record/record.h"

#define EXPORT __attribute__((visibility("default")))

enum {
    CALL_NEEDS_CONTEXT = 1,     // starts the current device, and fails if that has faulted
    CALL_PER_THREAD_STREAM = 2, // stream 0 is the thread's own, not the legacy stream
    CALL_KEEPS_LAST_ERROR = 4,  // its result is not an error of its own
    CALL_RESULT_IS_DROPPED = 8, // a <<<>>> launch
};

typedef struct {
    uint32_t id;
    int device;
    cudaError_t last_error;
    bool in_callback;
    volatile bool inside; // between process_enter and process_leave
    enum cudaStreamCaptureMode capture_mode;
    struct CUstream_st *streams[MAX_DEVICES]; // cudaStreamPerThread
    struct {
        const char *name;
        const void *return_address;
        unsigned flags;
        uint32_t correlation;
        bool recorded, has_site;
        bool refused;     // a notice has said what the software device lacks for it
        bool waited;      // for work of a device
        char reason[400]; // why it is failing, or empty: see explain_failure
        const char *fix;
        Time start;
        int saved_errno;
    } call;
} Thread;

extern _Thread_local Thread this_thread;
extern pthread_mutex_t runtime_lock;

// call_end follows every call_begin, even one that failed.
cudaError_t call_begin(const char *name, unsigned flags, const void *return_address);
cudaError_t call_end(cudaError_t result);

// Records where the current call was made: always, or for a sample of the calls about `subject`.
void call_record_site(void);
void call_sample_site(const void *subject);

// Writes a ClockRead for each call, of any thread, after which the program has read a clock.
void call_record_clock_reads(void);

// A number for something that is not a call but has a call site. Needs no lock.
uint32_t call_new_correlation(void);

// Says why the current call is about to fail: a clause with the numbers, and no address, so that
// repeats read alike. `fix` is a constant sentence that starts in lower case, or NULL. Of several,
// the first stands.
void explain_failure(const char *fix, const char *format, ...) PRINTF_LIKE(2);
// The same, as an expression whose value is the error.
#define FAIL(error, ...) (explain_failure(__VA_ARGS__), (error))
#define INVALID(...) FAIL(cudaErrorInvalidValue, __VA_ARGS__)
#define IS_NULL(what) INVALID(NULL, what " is a null pointer")
#define BAD_FLAGS(flags) \
    INVALID(NULL, "the flags 0x%x are not valid for this call", (unsigned)(flags))
#define UNKNOWN_ENUM(what, value) INVALID(NULL, "%d is not " what, (int)(value))

// Tells the user, once for each text, what the software device lacks. Returns
// cudaErrorNotSupported.
cudaError_t unsupported(const char *format, ...) PRINTF_LIKE(1);
// A notice that is written once however often it is given.
void notice_once(NoticeLevel level, const char *format, ...) PRINTF_LIKE(2);

// Defines `symbol`, recorded as `name`, whose result is the expression that ends the arguments.
#define ENTRY_POINT(symbol, name, flags, parameters, ...)                            \
    EXPORT cudaError_t symbol parameters {                                           \
        cudaError_t refusal = call_begin(#name, flags, __builtin_return_address(0)); \
        return call_end(refusal ? refusal : (__VA_ARGS__));                          \
    }                                                                                \
    _Static_assert(1, "takes a semicolon")

#define API(name, ...) ENTRY_POINT(name, name, CALL_NEEDS_CONTEXT, __VA_ARGS__)
// Works with no context, and after a fault.
#define QUERY_API(name, ...) ENTRY_POINT(name, name, 0, __VA_ARGS__)

// Functions that use a default stream have a twin for --default-stream per-thread.
#define PER_THREAD (CALL_NEEDS_CONTEXT | CALL_PER_THREAD_STREAM)
#define STREAM_API(name, ...) \
    API(name, __VA_ARGS__);   \
    ENTRY_POINT(name##_ptsz, name, PER_THREAD, __VA_ARGS__)
#define BLOCKING_API(name, ...) \
    API(name, __VA_ARGS__);     \
    ENTRY_POINT(name##_ptds, name, PER_THREAD, __VA_ARGS__)

// CUDA 13 gave the plain name to what 12 calls NAME_v2. These define both of those, and
// NAME_cuda12, which programs linked with CUDA 12 get for the plain name. Such names are also
// listed in versions.map.
#define CUDA12_SYMBOL(name) __asm__(".symver " #name "_cuda12, " #name "@libcudart.so.12")
#define CUDA12_ENTRY_POINT(symbol, name, flags, ...)        \
    ENTRY_POINT(symbol##_cuda12, name, flags, __VA_ARGS__); \
    CUDA12_SYMBOL(symbol)
#define CUDA12_API(name, ...) CUDA12_ENTRY_POINT(name, name, CALL_NEEDS_CONTEXT, __VA_ARGS__)
#define CUDA12_STREAM_API(name, ...) \
    CUDA12_API(name, __VA_ARGS__);   \
    CUDA12_ENTRY_POINT(name##_ptsz, name, PER_THREAD, __VA_ARGS__)
#define REVISED_API(name, ...) \
    API(name, __VA_ARGS__);    \
    ENTRY_POINT(name##_v2, name, CALL_NEEDS_CONTEXT, __VA_ARGS__)
#define REVISED_STREAM_API(name, version, ...)                         \
    STREAM_API(name, __VA_ARGS__);                                     \
    ENTRY_POINT(name##version, name, CALL_NEEDS_CONTEXT, __VA_ARGS__); \
    ENTRY_POINT(name##version##_ptsz, name, PER_THREAD, __VA_ARGS__)

// Stores a result for the caller, or fails for want of a place.
#define PUT(place, ...) \
    ((place) ? (*(place) = (__VA_ARGS__), cudaSuccess) : IS_NULL("the place for the result"))

// Returns a failure to the caller.
#define TRY(...)                              \
    do {                                      \
        cudaError_t failure_ = (__VA_ARGS__); \
        if (failure_) return failure_;        \
    } while (0)

static inline uint64_t address_of(const void *pointer) { return (uintptr_t)pointer; }
static inline void *pointer_to(uint64_t address) { return (void *)(uintptr_t)address; }
