// The state of the thread that calls CUDA, from which an entry point gets what it hands the device.
#pragma once

#include "cuda/entry/sites.h"
#include "device/schedule/queue.h"

enum {
    CALL_NEEDS_CONTEXT = 1,     // starts the current device, and fails if that has faulted
    CALL_PER_THREAD_STREAM = 2, // stream 0 is the thread's own, not the legacy stream
    CALL_KEEPS_LAST_ERROR = 4,  // its result is not an error of its own
    CALL_RESULT_IS_DROPPED = 8, // a <<<>>> launch
    CALL_OF_DRIVER = 16,        // its failure is not the runtime's last error
    // For the driver's functions, which otherwise fail with no current context, or before cuInit.
    CALL_NAMES_ITS_CONTEXT = 32, // through a stream or another object
    CALL_NEEDS_NO_INIT = 64,
    CALL_STARTS_NOTHING =
        128, // and is not recorded: a process may fork after it and still use CUDA
    CALL_OF_LIBRARY = 1 << 12, // such as cuBLAS: its failure is not the runtime's last error
};

typedef struct {
    DeviceCaller caller;   // of its current call
    Context *context;      // NULL until it chooses one, or the runtime does
    Context **pushed_over; // a vector of those beneath it
    cudaError_t last_error;
    bool in_callback;
    struct Activity *host_function; // of that callback, or NULL
    volatile bool inside;           // between process_enter and process_leave
    uint32_t number; // unlike its id, never that of an earlier thread; 0 until it is needed
    struct {
        const void *return_address;
        unsigned flags;
        bool recorded, has_site;
        uint32_t site;      // see site_of_call; 0 until it is needed
        ProgramPlace place; // see thread_place_of_call
        Time start;
        int saved_errno;
    } call;
} CallingThread;

extern _Thread_local CallingThread this_thread;

static inline DeviceCaller *thread_caller(void) { return &this_thread.caller; }

// Its current context: at first, the primary one of device 0.
static inline Context *thread_context(void) { return this_thread.context ?: context_primary(0); }

// Fails unless the thread has a current context, as the driver's functions need.
Status thread_check_context(void);
// For those that can do without one, but not with one that has ended.
static inline Status thread_check_any_context(void) {
    return this_thread.context ? thread_check_context() : STATUS_OK;
}

// The stream that a handle means in the current call.
Status thread_queue(cudaStream_t stream, Queue **queue);

// For HostWork.invoke: runs the program's function or callback, in which it may not call CUDA.
Time thread_run_programs_function(const HostWork *host, cudaError_t fault, Time start);

// A number for a call, or for something else that has a call site. Needs no lock.
uint32_t thread_new_correlation(void);
const ProgramPlace *thread_place_of_call(void);
// Records where the current call was made: always, or for a sample of the calls about `subject`.
void thread_record_site(void);
void thread_sample_site(const void *subject);
