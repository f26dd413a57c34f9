// Which instruction sets the host's processor has.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "soft/code/isa.h"

extern const Isa isa_avx512, isa_avx2, isa_portable;

static const Isa *supported[4];

static void detect_instruction_sets(void) {
    const Isa **next = supported;
#ifdef HAS_AVX_COPIES
    __builtin_cpu_init();
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                __builtin_cpu_supports("bmi2");
    if (avx2 && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd"))
        *next++ = &isa_avx512;
    if (avx2) *next++ = &isa_avx2;
#endif
    *next = &isa_portable;
}

const Isa *const *isa_supported(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, detect_instruction_sets);
    return supported;
}

const Isa *isa_choose(void) {
    const char *wanted = getenv("WARPSIGHT_SOFT_ISA");
    for (const Isa *const *isa = isa_supported(); wanted && *isa; isa++)
        if (strcmp((*isa)->name, wanted) == 0) return *isa;
    return *isa_supported();
}
