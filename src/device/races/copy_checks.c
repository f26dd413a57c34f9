// Finds copies that overrun the host's heap, name the wrong direction, or fetch unwritten bytes.
#include "device/races/copy_checks.h"

#include <stdio.h>

#include "base/units.h"
#include "device/objects/transfer.h"
#include "device/platform.h"
#include "device/races/judge.h"
#include "device/watch/defects.h"
#include "record/spool.h"

static void check_end_against_heap(CopyEnd *end, struct cudaExtent extent, bool is_target,
                                   uint32_t site) {
    uint64_t span = transfer_span(end, extent);
    HostBlock block;
    if (end->memory != MEMORY_PAGEABLE || !platform.find_host_block ||
        !platform.find_host_block(end->address, span - 1, &block))
        return;
    uint64_t offset = end->address - block.address, excess = offset + span - block.bytes;
    end->excess = excess < span ? excess : span;
    char text[DEFECT_TEXT_BYTES];
    snprintf(text, sizeof text,
             "the copy %s %s bytes %s offset %s of a %s-byte block from malloc or new, and so runs "
             "%s byte%s past its end",
             is_target ? "writes" : "reads", units_count(span).text, is_target ? "at" : "from",
             units_count(offset).text, units_count(block.bytes).text, units_count(excess).text,
             excess == 1 ? "" : "s");
    defect_write(
        (Defect){.count = 1,
                 .correlation = site,
                 .fix = spool_text("make the size of the copy and that of the block agree; "
                                   "the copy's is in bytes.")},
        "host-overrun", text);
}

// Managed memory, and pinned memory that the program has mapped, may stand on either side.
static bool end_suits_side(const CopyEnd *end, bool on_device) {
    if (end->memory == MEMORY_MANAGED || end->memory == MEMORY_MANAGED_STATIC) return true;
    if (!transfer_is_host(end->memory)) return on_device;
    const Provenance *provenance = provenance_of(soft_find(end->address));
    return !on_device || (provenance && provenance->is_mapped);
}

static void check_direction_against_ends(const CopyWork *copy, uint32_t site) {
    static const char *const names[] = {"HostToHost", "HostToDevice", "DeviceToHost",
                                        "DeviceToDevice"};
    enum { TO_DEVICE = cudaMemcpyHostToDevice, FROM_DEVICE = cudaMemcpyDeviceToHost };
    unsigned given = copy->direction;
    if (given == cudaMemcpyDefault || (end_suits_side(&copy->to, given & TO_DEVICE) &&
                                       end_suits_side(&copy->from, given & FROM_DEVICE)))
        return;
    bool to_host = transfer_is_host(copy->to.memory),
         from_host = transfer_is_host(copy->from.memory);
    char text[DEFECT_TEXT_BYTES], fix[DEFECT_TEXT_BYTES];
    snprintf(text, sizeof text,
             "the direction is cudaMemcpy%s, but the source is %s memory and the destination %s "
             "memory. A GPU goes by the pointers, but refuses pageable memory at the device's end",
             names[given], from_host ? "host" : "device", to_host ? "host" : "device");
    snprintf(fix, sizeof fix,
             "pass cudaMemcpy%s or cudaMemcpyDefault, or correct the pointers (the destination "
             "comes first).",
             names[(to_host ? 0 : TO_DEVICE) | (from_host ? 0 : FROM_DEVICE)]);
    spool_put(&(Defect){.count = 1,
                        .kind = spool_text("copy-direction"),
                        .text = spool_text(text),
                        .correlation = site,
                        .fix = spool_text(fix),
                        .is_note = true});
}

void copy_check_ends(CopyWork *copy, uint32_t site) {
    check_end_against_heap(&copy->to, copy->extent, true, site);
    check_end_against_heap(&copy->from, copy->extent, false, site);
    check_direction_against_ends(copy, site);
}

// ---- Unwritten bytes ----

// One small struct, such as Thrust's pair of a value and an index, with gaps only before members
// that are aligned to 8 bytes.
static bool lacks_only_padding(uint64_t address, uint64_t bytes) {
    enum { LARGEST_STRUCT = 32, ALIGNMENT = 8 };
    uint64_t first, end = address + bytes;
    if (bytes > LARGEST_STRUCT || address % ALIGNMENT || bytes % ALIGNMENT) return false;
    for (uint64_t word = address; word < end; word += ALIGNMENT)
        if (check_count_unwritten(word, word + ALIGNMENT < end ? 1 : ALIGNMENT, &first))
            return false;
    return true;
}

void copy_count_unwritten(const CopyWork *copy, uint64_t row, UnwrittenBytes *unwritten) {
    if (copy->from.memory != MEMORY_DEVICE || !transfer_is_host(copy->to.memory)) return;
    uint64_t first = 0, bytes = check_count_unwritten(row, copy->extent.width, &first);
    if (bytes && extent_bytes(copy->extent) == copy->extent.width &&
        lacks_only_padding(row, copy->extent.width))
        return;
    if (!unwritten->bytes) unwritten->first = first;
    unwritten->bytes += bytes;
}

void copy_note_unwritten(const CopyWork *copy, Activity *activity, UnwrittenBytes unwritten) {
    const SoftAllocation *allocation = unwritten.bytes ? soft_find(unwritten.first) : NULL;
    if (!allocation || allocation->freed || !activity) return;
    char text[DEFECT_TEXT_BYTES], memory[DEFECT_TEXT_BYTES / 2];
    allocation_describe(allocation, memory, sizeof memory);
    snprintf(text, sizeof text,
             "of the %s bytes that the copy brings to the host, nothing has written %s. The first "
             "is at offset %s of %s",
             units_count(extent_bytes(copy->extent)).text, units_count(unwritten.bytes).text,
             units_count(unwritten.first - allocation->address).text, memory);
    judge_doubt(activity,
                (Defect){.count = 1,
                         .kind = spool_text("unwritten-copy"),
                         .text = spool_text(text),
                         .correlation = activity->site,
                         .fix = spool_text("if the host uses those bytes, see that the grid covers "
                                           "them all, or clear them with cudaMemset."),
                         .is_note = true});
}
