// Keeps device memory equal to a tensor in the host's.
#include "device/calls/mirrors.h"

#include <string.h>
#include <sys/param.h>

#include "device/calls/contexts.h"
#include "device/lasting_text.h"
#include "device/objects/allocation.h"
#include "device/platform.h"
#include "device/races/races.h"
#include "device/schedule/queue.h"
#include "device/watch/write_log.h"
#include "soft/check.h"

// As floats of any width these are tiny numbers, which spoil no result that zeros would not.
static const uint64_t UNWRITTEN = 0x0103000700050201;
enum { WORD = sizeof UNWRITTEN, STORED_AT_ONCE = 4096 };

// A reset frees mirrors too.
static Status find_mirror(uint64_t address, SoftAllocation **mirror) {
    queues_settle();
    *mirror = soft_find(address);
    return *mirror ? STATUS_OK : FAILED(cudaErrorContextIsDestroyed);
}

Status mirror_new(Context *context, uint64_t bytes, uint64_t *address) {
    SoftAllocation *mirror;
    TRY(context_start(context) ?: allocation_new_mirror(context, bytes, &mirror));
    *address = mirror->address;
    return STATUS_OK;
}

Status mirror_free(uint64_t address) {
    SoftAllocation *mirror;
    TRY(find_mirror(address, &mirror));
    races_forget_memory(mirror);
    allocation_free(mirror);
    return STATUS_OK;
}

// ---- Loading ----

void mirror_mark_unwritten(void *host, uint64_t bytes) {
    for (uint64_t at = -address_of(host) % WORD; at + WORD <= bytes; at += WORD)
        memcpy((uint8_t *)host + at, &UNWRITTEN, WORD);
}

static bool starts_with_mark(const uint8_t *host, uint64_t bytes) {
    return address_of(host) % WORD == 0 && bytes >= WORD && memcmp(host, &UNWRITTEN, WORD) == 0;
}

// Of the bytes from `host` on that all have the mark, or all lack it.
static uint64_t length_of_run(const uint8_t *host, uint64_t bytes, bool marked) {
    uint64_t at = WORD - address_of(host) % WORD;
    while (at < bytes && starts_with_mark(host + at, bytes - at) == marked) at += WORD;
    return MIN(at, bytes);
}

// On a GPU, one of the framework's kernels would have just written these bytes, through L2.
static void note_bytes_loaded(const SoftAllocation *mirror, SoftRange range) {
    write_log_end(write_log_begin(range, 0), &range, 1);
    kernel_cost_note_transfer(mirror->device, range.address, range.bytes);
}

// Under `check` a mirror takes the marks too, so that they come back if no kernel writes there.
Status mirror_load(uint64_t address, const void *host, uint64_t bytes, const char *name) {
    SoftAllocation *mirror;
    TRY(find_mirror(address, &mirror));
    mirror->name = lasting_text(name);
    uint8_t *to = soft_host_pointer(address, bytes);
    const uint8_t *from = host;
    uint64_t first = bytes, end = 0;
    for (uint64_t at = 0, length; at < bytes; at += length) {
        bool marked = starts_with_mark(from + at, bytes - at);
        length = length_of_run(from + at, bytes - at, marked);
        if (marked && !platform.checking) continue;
        if (!marked && platform.checking) check_written(address + at, length);
        if (memcmp(to + at, from + at, length) == 0) continue;
        if (marked) check_forget(address + at, length);
        memcpy(to + at, from + at, length);
        first = MIN(first, at), end = at + length;
    }
    if (end) note_bytes_loaded(mirror, (SoftRange){address + first, end - first});
    return STATUS_OK;
}

// ---- Storing ----

// A tensor that no kernel has written may be read-only.
Status mirror_store(DeviceCaller *caller, uint64_t address, void *host, uint64_t bytes) {
    SoftAllocation *mirror;
    TRY(find_mirror(address, &mirror));
    const uint8_t *from = soft_host_pointer(address, bytes);
    uint8_t *to = host;
    for (uint64_t at = 0; at < bytes; at += STORED_AT_ONCE) {
        size_t length = MIN(bytes - at, STORED_AT_ONCE);
        if (memcmp(to + at, from + at, length) != 0) memcpy(to + at, from + at, length);
    }
    return context_after_wait(caller, provenance_of(mirror)->context);
}
