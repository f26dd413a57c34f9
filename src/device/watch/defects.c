// Bugs of the program, as Defect records: those of kernels, and those that only the runtime sees.
#include "device/watch/defects.h"

#include <execinfo.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/units.h"
#include "base/vec.h"
#include "cuda/entry/error_names.h"
#include "cuda/entry/result_use.h"
#include "device/objects/allocation.h"
#include "record/call_stack.h"
#include "record/spool.h"

enum { TEXT_BYTES = 1024, FRAMES = 16 };

// The program may well crash next, so each is written through at once.
static void write_defect(Defect defect, const char *kind, const char *text) {
    defect.kind = spool_text(kind);
    defect.text = spool_text(text);
    spool_put(&defect);
    spool_flush();
}

void defect_in_kernel(const char *kind, const char *kernel, SoftPlace place, int64_t count,
                      const char *format, ...) {
    char text[TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    write_defect((Defect){.count = count,
                          .kernel = spool_text(kernel),
                          .file = spool_text(place.file),
                          .line = place.line},
                 kind, text);
}

typedef struct {
    char text[32];
} ThreadName;

static ThreadName thread_name(uint32_t id) {
    ThreadName name = {"the main thread"};
    if (id != (uint32_t)getpid()) snprintf(name.text, sizeof name.text, "thread %" PRIu32, id);
    return name;
}

void defect_host_fault(uint64_t address, bool is_write) {
    const SoftAllocation *allocation = soft_find_near(address);
    bool on_device = soft_is_device_address(address);
    bool freed =
        allocation && allocation->freed && address - allocation->address < allocation->bytes;
    if (!on_device && !freed) return;
    char text[TEXT_BYTES], memory[TEXT_BYTES / 2];
    if (allocation) {
        int length = snprintf(memory, sizeof memory, "byte %" PRId64 " of ",
                              (int64_t)(address - allocation->address));
        allocation_describe(allocation, memory + length, sizeof memory - (size_t)length);
    } else {
        snprintf(memory, sizeof memory, "device memory at %#" PRIx64, address);
    }
    snprintf(text, sizeof text, "%s of the host %s %s%s", thread_name((uint32_t)gettid()).text,
             is_write ? "wrote" : "read", memory,
             on_device ? ". Only kernels can follow a device pointer: copy with cudaMemcpy, or "
                         "allocate with cudaMallocManaged"
                       : "");
    uint32_t correlation = call_new_correlation();
    call_stack_record(correlation);
    write_defect((Defect){.count = 1, .correlation = correlation},
                 on_device ? "host-access" : "use-after-free", text);
}

void defect_freed_transfer(uint64_t address, uint32_t correlation) {
    const SoftAllocation *allocation = soft_find_near(address);
    char text[TEXT_BYTES], memory[TEXT_BYTES / 2] = "memory that has been freed";
    if (allocation && allocation->freed) allocation_describe(allocation, memory, sizeof memory);
    snprintf(text, sizeof text, "a copy or memset that this call queued uses %s", memory);
    write_defect((Defect){.count = 1, .correlation = correlation}, "use-after-free", text);
}

// ---- Errors that the program never looked at ----

typedef struct {
    struct Site {
        void *frames[FRAMES];
        uint32_t thread;
        cudaError_t error;
    } key;
    const char *call;
    uint32_t correlation;
    int64_t count;
    char *reason;    // of the first time, or NULL
    const char *fix; // or NULL
} Failure;

static Failure *unseen; // a map

static bool program_uses_result(void *const *frames, int count) {
    if (this_thread.call.flags & CALL_RESULT_IS_DROPPED) return false;
    for (int i = 0; i < count; i++)
        if (frames[i] == this_thread.call.return_address)
            return result_may_be_used(frames + i, count - i);
    return true;
}

void defects_note_failure(cudaError_t error) {
    // A fault, and what the device lacks, have messages of their own.
    if (error == context_current()->sticky || this_thread.call.refused) return;
    struct Site site = {.thread = this_thread.id, .error = error};
    if (program_uses_result(site.frames, backtrace(site.frames, FRAMES))) return;
    if (hmgeti(unseen, site) < 0) {
        call_record_site();
        const char *reason = this_thread.call.reason;
        hmputs(unseen, ((Failure){.key = site,
                                  .call = this_thread.call.name,
                                  .correlation = this_thread.call.correlation,
                                  .reason = *reason ? xstrdup(reason) : NULL,
                                  .fix = *reason ? this_thread.call.fix : NULL}));
    }
    hmgetp(unseen, site)->count++;
}

void defects_note_seen(cudaError_t error) {
    for (ptrdiff_t i = hmlen(unseen) - 1; i >= 0; i--) {
        struct Site site = unseen[i].key;
        if (site.thread != this_thread.id || site.error != error) continue;
        free(unseen[i].reason);
        (void)hmdel(unseen, site);
    }
}

void defects_report_failures(void) {
    for (Failure *failure = unseen; failure < unseen + hmlen(unseen); failure++) {
        if (!failure->count) continue;
        bool is_launch = !strcmp(failure->call, "cudaLaunchKernel");
        char text[TEXT_BYTES];
        snprintf(text, sizeof text,
                 "this %s%s failed on %s with %s, and the program never looked: %s. %s%s%s%s",
                 is_launch ? "kernel launch" : "call of ", is_launch ? "" : failure->call,
                 thread_name(failure->key.thread).text, cudaGetErrorName(failure->key.error),
                 failure->reason ? failure->reason : cudaGetErrorString(failure->key.error),
                 failure->fix ? "Fix: " : "", failure->fix ? failure->fix : "",
                 failure->fix ? " " : "",
                 is_launch ? "Call cudaGetLastError after each launch" : "Test its result");
        write_defect((Defect){.count = failure->count, .correlation = failure->correlation},
                     "unchecked-error", text);
        failure->count = 0;
    }
}

// ---- Leaks ----

static bool is_leak(const SoftAllocation *allocation) {
    const Provenance *provenance = provenance_of(allocation);
    return provenance && !provenance->releasing && !provenance->imported &&
           !allocation->registered && !context_of(allocation->device)->fault;
}

void defects_report_leaks(int device) {
    SoftAllocation **all = soft_allocations();
    arreach(entry, all) {
        if ((device != ALL_DEVICES && (*entry)->device != device) || !is_leak(*entry)) continue;
        const Provenance *provenance = provenance_of(*entry);
        char text[TEXT_BYTES];
        snprintf(text, sizeof text, "the %s-byte allocation made here by %s was never freed",
                 units_count((*entry)->bytes).text, provenance->call);
        spool_put(&(Defect){.count = 1,
                            .kind = spool_text("leak"),
                            .text = spool_text(text),
                            .correlation = provenance->made_by});
    }
    arrfree(all);
}
