// Bugs of the program that the device sees, as Defect records.
#include "device/watch/defects.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/units.h"
#include "base/vec.h"
#include "device/objects/allocation.h"
#include "record/spool.h"

void defect_write(Defect defect, const char *kind, const char *text) {
    defect.kind = spool_text(kind);
    defect.text = spool_text(text);
    spool_put(&defect);
    spool_flush();
}

void defect_in_kernel(const char *kind, const char *kernel, SoftPlace place, uint32_t launch,
                      const char *format, ...) {
    char text[DEFECT_TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    defect_write((Defect){.count = 1,
                          .correlation = launch,
                          .kernel = spool_text(kernel),
                          .file = spool_text(place.file),
                          .line = place.line,
                          .is_fatal = true},
                 kind, text);
}

Defect defect_of_checker(const char *kernel, const SoftDefect *defect) {
    return (Defect){.count = defect->count,
                    .kind = spool_text(defect->kind),
                    .text = spool_text(defect->text),
                    .kernel = spool_text(kernel),
                    .file = spool_text(defect->place.file),
                    .line = defect->place.line,
                    .fix = spool_text(defect->fix),
                    .other_file = spool_text(defect->other.file),
                    .other_line = defect->other.line,
                    .is_note = defect->is_note};
}

ThreadName defect_thread_name(uint32_t id) {
    ThreadName name = {"the main thread"};
    if (id != (uint32_t)getpid()) snprintf(name.text, sizeof name.text, "thread %" PRIu32, id);
    return name;
}

bool defect_is_host_fault(uint64_t address) {
    const SoftAllocation *allocation = soft_find_near(address);
    return soft_is_device_address(address) ||
           (allocation && allocation->freed && address - allocation->address < allocation->bytes);
}

void defect_host_fault(uint64_t address, bool is_write, uint32_t thread, uint32_t correlation) {
    const SoftAllocation *allocation = soft_find_near(address);
    bool on_device = soft_is_device_address(address);

    char text[DEFECT_TEXT_BYTES], memory[DEFECT_TEXT_BYTES / 2];
    if (allocation) {
        int length = snprintf(memory, sizeof memory, "byte %" PRId64 " of ",
                              (int64_t)(address - allocation->address));
        allocation_describe(allocation, memory + length, sizeof memory - (size_t)length);
    } else {
        snprintf(memory, sizeof memory, "device memory at %#" PRIx64, address);
    }
    snprintf(text, sizeof text, "%s of the host %s %s%s", defect_thread_name(thread).text,
             is_write ? "wrote" : "read", memory,
             on_device ? ". Only kernels can follow a device pointer: copy with cudaMemcpy, or "
                         "allocate with cudaMallocManaged"
                       : "");

    defect_write((Defect){.count = 1, .correlation = correlation},
                 on_device ? "host-access" : "use-after-free", text);
}

void defect_freed_transfer(uint64_t address, uint32_t correlation) {
    const SoftAllocation *allocation = soft_find_near(address);
    char text[DEFECT_TEXT_BYTES], memory[DEFECT_TEXT_BYTES / 2] = "memory that has been freed";
    if (allocation && allocation->freed) allocation_describe(allocation, memory, sizeof memory);
    snprintf(text, sizeof text, "a copy or memset that this call queued uses %s", memory);
    defect_write((Defect){.count = 1, .correlation = correlation}, "use-after-free", text);
}

static bool is_leak(const SoftAllocation *allocation) {
    const Provenance *provenance = provenance_of(allocation);
    return provenance && !provenance->releasing && !provenance->imported &&
           !provenance->is_frameworks && !allocation->registered && !allocation->is_part &&
           !provenance->context->fault;
}

void defects_report_leaks(const Context *context) {
    SoftAllocation **all = soft_allocations();
    arreach(entry, all) {
        const Provenance *provenance = provenance_of(*entry);
        if (!is_leak(*entry) ||
            (context && (provenance->context != context || provenance->is_virtual)))
            continue;
        char text[DEFECT_TEXT_BYTES];
        snprintf(text, sizeof text, "the %s-byte allocation made here by %s was never freed",
                 units_count((*entry)->bytes).text, provenance->call);
        spool_put(&(Defect){.count = 1,
                            .kind = spool_text("leak"),
                            .text = spool_text(text),
                            .correlation = provenance->made_by});
    }
    arrfree(all);
}
