// The names and sizes of PTX's types and state spaces.
#include <string.h>

#include "ptx/ptx.h"

static const struct {
    const char *name;
    unsigned bytes;
} types[PTX_TYPES] = {
    [PTX_NO_TYPE] = {"", 0},      [PTX_PRED] = {"pred", 1},   [PTX_B8] = {"b8", 1},
    [PTX_B16] = {"b16", 2},       [PTX_B32] = {"b32", 4},     [PTX_B64] = {"b64", 8},
    [PTX_B128] = {"b128", 16},    [PTX_U8] = {"u8", 1},       [PTX_U16] = {"u16", 2},
    [PTX_U32] = {"u32", 4},       [PTX_U64] = {"u64", 8},     [PTX_S8] = {"s8", 1},
    [PTX_S16] = {"s16", 2},       [PTX_S32] = {"s32", 4},     [PTX_S64] = {"s64", 8},
    [PTX_F16] = {"f16", 2},       [PTX_F16X2] = {"f16x2", 4}, [PTX_BF16] = {"bf16", 2},
    [PTX_BF16X2] = {"bf16x2", 4}, [PTX_TF32] = {"tf32", 4},   [PTX_F32] = {"f32", 4},
    [PTX_F64] = {"f64", 8},
};

PtxType ptx_type_named(const char *name, size_t length) {
    for (PtxType type = PTX_PRED; type < PTX_TYPES; type++)
        if (strlen(types[type].name) == length && memcmp(types[type].name, name, length) == 0)
            return type;
    return PTX_NO_TYPE;
}

unsigned ptx_type_bytes(PtxType type) { return types[type].bytes; }

const char *ptx_space_name(PtxSpace space) {
    static const char *const names[PTX_SPACES] = {"generic", "global", "shared",
                                                  "local",   "const",  "param"};
    return names[space];
}

bool ptx_has_modifier(const PtxInstruction *instruction, const char *modifier) {
    for (uint32_t i = 0; i < instruction->modifier_count; i++)
        if (strcmp(instruction->modifiers[i], modifier) == 0) return true;
    return false;
}
