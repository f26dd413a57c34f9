// Maps each captured allocation, with what room there is round it: a GPU lets a kernel stray a
// little.
#include "replay/placing.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "base/vec.h"

enum { STRAY_BYTES = 64 << 10, PAGE_BYTES = 4096, LINE_BYTES = 128 };

static const CapturedMemory *memory_of_part(const CapturePart *part) {
    return capture_part_data(part);
}

static int lowest_part_first(const void *left, const void *right) {
    return COMPARE(memory_of_part(*(const CapturePart *const *)left)->address,
                   memory_of_part(*(const CapturePart *const *)right)->address);
}

// It lasts as long as the process. Pages that no block touches take no memory.
static bool place_memory_part(const CapturePart *part, uint64_t start, uint64_t end) {
    bool (*place)(uint64_t, void *, uint64_t, bool) = dlsym(RTLD_DEFAULT, "warpsight_place_memory");
    const CapturedMemory *memory = memory_of_part(part);
    uint8_t *pages = mmap(NULL, end - start + PAGE_BYTES, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (!place || pages == MAP_FAILED) return false;
    uint8_t *host = pages + start % PAGE_BYTES;
    memcpy(host + (memory->address - start), memory + 1,
           MIN(part->bytes - sizeof *memory, memory->bytes));
    return place(start, host, end - start, memory->is_hosts);
}

bool place_captured_memory(const CapturedLaunch *launch) {
    const CapturePart **parts = NULL;
    for (const CapturePart *part = NULL; (part = capture_next_part(launch, CAPTURED_MEMORY, part));)
        if (part->bytes >= sizeof(CapturedMemory)) arrput(parts, part);
    arrsort(parts, lowest_part_first);
    uint64_t end = 0;
    bool placed = true;
    for (size_t i = 0; placed && i < arrlenu(parts); i++) {
        const CapturedMemory *memory = memory_of_part(parts[i]);
        uint64_t next = i + 1 < arrlenu(parts) ? memory_of_part(parts[i + 1])->address : UINT64_MAX;
        uint64_t own_end = memory->address + memory->bytes;
        if (memory->address < end || own_end > next) placed = false;
        uint64_t before = MIN(memory->address - end, STRAY_BYTES) / LINE_BYTES * LINE_BYTES;
        end = MIN(own_end + STRAY_BYTES, next);
        placed = placed && place_memory_part(parts[i], memory->address - before, end);
    }
    arrfree(parts);
    return placed;
}
