// Keeps the widths of each loaded kernel, since the driver's copy of a cubin does not last.
#include "collector/kernels/half_widths.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/vec.h"
#include "binary/half_width.h"
#include "record/settings.h"
#include "record/spool.h"

// As the metric table names them.
#define PREFIX "half_values_per_"
static const char *const COUNTERS[] = {
    [HALF_ADD] = PREFIX "add", [HALF_MULTIPLY] = PREFIX "multiply", [HALF_FMA] = PREFIX "fma"};

typedef struct {
    char *key; // its symbol
    HalfWidth widths[HALF_OPERATIONS];
} KernelWidths;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static KernelWidths *kernels;

bool half_widths_wanted(void) {
    const char *formulas = getenv(SETTING_COUNTERS);
    return formulas && strstr(formulas, PREFIX);
}

void half_widths_on_module(const Elf *cubin) {
    static const char code[] = ".text.";
    pthread_mutex_lock(&lock);
    if (!kernels) sh_new_arena(kernels);
    for (size_t i = 0; i < cubin->section_count; i++) {
        ElfSection section = elf_section(cubin, i);
        if (!text_starts_with(section.name, code)) continue;
        KernelWidths kernel = {.key = (char *)section.name + strlen(code)};
        for (HalfOperation operation = 0; operation < HALF_OPERATIONS; operation++)
            kernel.widths[operation] = half_width_of(section.data, operation);
        if (shgeti(kernels, kernel.key) < 0) shputs(kernels, kernel);
    }
    pthread_mutex_unlock(&lock);
}

void half_widths_put(const char *symbol, uint32_t sample) {
    pthread_mutex_lock(&lock);
    const KernelWidths *kernel = kernels && symbol ? shgetp_null(kernels, symbol) : NULL;
    for (HalfOperation operation = 0; kernel && operation < HALF_OPERATIONS; operation++) {
        HalfWidth width = kernel->widths[operation];
        spool_put(&(Counter){.value = width.values,
                             .sample = sample,
                             .name = spool_text(COUNTERS[operation]),
                             .source = width.mixed ? SOURCE_ESTIMATED : SOURCE_MEASURED});
    }
    pthread_mutex_unlock(&lock);
}
