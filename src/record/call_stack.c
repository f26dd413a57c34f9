// Takes a thread's stack, as return addresses in ELF files.
#include "record/call_stack.h"

#include <errno.h>
#include <execinfo.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#include "record/spool.h"

enum { MOST_FRAMES = CALL_STACK_MOST_FRAMES, EARLY_CALLS = 32, STACKS_PER_DOUBLING_LOG = 3 };

bool call_stack_wanted(uint64_t ordinal) {
    if (ordinal < EARLY_CALLS) return true;
    int spacing_log = 63 - __builtin_clzll(ordinal) - STACKS_PER_DOUBLING_LOG;
    uint64_t stretch = ordinal >> spacing_log;
    uint64_t pick = (stretch + ((uint64_t)spacing_log << 4)) * 0x9E3779B97F4A7C15U;
    return ordinal - (stretch << spacing_log) == pick >> (64 - spacing_log);
}

typedef struct {
    void *addresses[MOST_FRAMES];
    const char *modules[MOST_FRAMES]; // NULL for one to leave out, "" for the executable
    uintptr_t bases[MOST_FRAMES];
    int count;
} CallStack;

static bool module_holds(const struct dl_phdr_info *module, uintptr_t address) {
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t offset = address - module->dlpi_addr - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && offset < segment->p_memsz) return true;
    }
    return false;
}

static bool is_ours_or_nvidias(const struct dl_phdr_info *module) {
    const char *path = module->dlpi_name;
    // A sanitizer stands in for backtrace(), and so is the innermost frame.
    static const char *const names[] = {"/libcuda.so", "/libcupti", "/libcudart", "/libasan",
                                        "/libtsan"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strstr(path, names[i])) return true;
    return *path && module_holds(module, (uintptr_t)call_stack_record);
}

// dladdr would do, but it also searches the symbols: milliseconds in a framework's libraries.
static int place_frames(struct dl_phdr_info *module, size_t size, void *data) {
    (void)size;
    CallStack *stack = data;
    for (int i = 0; i < stack->count; i++) {
        if (!module_holds(module, (uintptr_t)stack->addresses[i])) continue;
        if (is_ours_or_nvidias(module)) break;
        stack->modules[i] = module->dlpi_name;
        stack->bases[i] = module->dlpi_addr;
    }
    return 0;
}

static Text executable_text(void) {
    static _Thread_local Text text;
    if (text) return text;
    char path[PATH_MAX] = "";
    if (readlink("/proc/self/exe", path, sizeof path - 1) > 0) text = spool_text(path);
    return text;
}

int call_stack_modules(const void *end, const char *modules[CALL_STACK_MOST_FRAMES]) {
    CallStack stack = {0};
    stack.count = backtrace(stack.addresses, MOST_FRAMES - 1);
    stack.addresses[stack.count++] = (void *)end;
    dl_iterate_phdr(place_frames, &stack);
    int count = 0;
    for (int i = 0; i < stack.count && stack.modules[i] != stack.modules[stack.count - 1]; i++)
        if (stack.modules[i]) modules[count++] = stack.modules[i];
    return count;
}

void call_stack_record(uint32_t correlation) {
    int saved_errno = errno;
    CallStack stack = {0};
    stack.count = backtrace(stack.addresses, MOST_FRAMES);
    dl_iterate_phdr(place_frames, &stack);
    for (int i = 0; i < stack.count; i++) {
        const char *module = stack.modules[i];
        if (!module) continue;
        spool_put(&(CallSite){.address = (uintptr_t)stack.addresses[i] - stack.bases[i],
                              .correlation = correlation,
                              .module = *module ? spool_text(module) : executable_text()});
    }
    errno = saved_errno;
}
