// See grid_group.h.
#include "soft/code/grid_group.h"

#include <string.h>

// The handle is the launch's workspace, whose second word is the barrier, as cooperative groups
// have it: the blocks' arrivals add up to 2^31, so the last one flips the top bit.
#define SYNCHRONISE(name)                                                                  \
    ".weak .func (.param .b32 result) " name "(.param .b64 handle, .param .b32 flags) {\n" \
    "    .reg .pred %other, %first, %waits, %none;\n"                                      \
    "    .reg .b32 %x, %y, %z, %share, %before, %now;\n"                                   \
    "    .reg .b64 %workspace;\n"                                                          \
    "    ld.param.b64 %workspace, [handle];\n"                                             \
    "    setp.eq.u64 %none, %workspace, 0;\n"                                              \
    "    @%none trap;\n"                                                                   \
    "    barrier.sync 0;\n"                                                                \
    "    mov.u32 %x, %tid.x; mov.u32 %y, %tid.y; mov.u32 %z, %tid.z;\n"                    \
    "    or.b32 %x, %x, %y; or.b32 %x, %x, %z;\n"                                          \
    "    setp.ne.u32 %other, %x, 0;\n"                                                     \
    "    @%other bra PASSED;\n"                                                            \
    "    mov.u32 %x, %ctaid.x; mov.u32 %y, %ctaid.y; mov.u32 %z, %ctaid.z;\n"              \
    "    or.b32 %x, %x, %y; or.b32 %x, %x, %z;\n"                                          \
    "    setp.eq.u32 %first, %x, 0;\n"                                                     \
    "    mov.u32 %x, %nctaid.x; mov.u32 %y, %nctaid.y; mov.u32 %z, %nctaid.z;\n"           \
    "    mul.lo.u32 %x, %x, %y; mul.lo.u32 %x, %x, %z;\n"                                  \
    "    sub.u32 %share, 0x80000001, %x;\n"                                                \
    "    selp.u32 %share, %share, 1, %first;\n"                                            \
    "    atom.add.release.gpu.u32 %before, [%workspace+4], %share;\n"                      \
    "WAIT:\n"                                                                              \
    "    ld.acquire.gpu.u32 %now, [%workspace+4];\n"                                       \
    "    xor.b32 %now, %now, %before;\n"                                                   \
    "    setp.ge.s32 %waits, %now, 0;\n"                                                   \
    "    @%waits bra WAIT;\n"                                                              \
    "PASSED:\n"                                                                            \
    "    barrier.sync 0;\n"                                                                \
    "    st.param.b32 [result], 0;\n"                                                      \
    "    ret;\n"                                                                           \
    "}\n"

static const char functions[] =
    ".version 7.0\n"
    ".target sm_75\n"
    ".address_size 64\n"
    ".weak .func (.param .b64 handle) cudaCGGetIntrinsicHandle(.param .b32 scope) {\n"
    "    .reg .b32 %high, %low;\n"
    "    .reg .b64 %workspace;\n"
    "    mov.u32 %high, %envreg1; mov.u32 %low, %envreg2;\n"
    "    mov.b64 %workspace, {%low, %high};\n"
    "    st.param.b64 [handle], %workspace;\n"
    "    ret;\n"
    "}\n" SYNCHRONISE("cudaCGSynchronize") SYNCHRONISE("cudaCGSynchronizeGrid");

SoftSource grid_group_source_for(const SoftSource *sources, size_t count) {
    for (const SoftSource *source = sources; source < sources + count; source++)
        if (memmem(source->text, source->length, "cudaCG", strlen("cudaCG")))
            return (SoftSource){functions, sizeof functions - 1};
    return (SoftSource){0};
}
