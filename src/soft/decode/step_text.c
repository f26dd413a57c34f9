// What the debug log calls a step: its opcode as decoded, and what the passes have made of it.
#include "soft/decode/builder.h"

static const char *spell_instruction(Arena *arena, const DecodedStep *step) {
    const PtxInstruction *instruction = step->instruction;
    const char *text = *step->opcode ? step->opcode : instruction->opcode;
    for (uint32_t i = 0; i < instruction->modifier_count; i++)
        text = arena_printf(arena, "%s.%s", text, instruction->modifiers[i]);
    return *step->opcode ? text : arena_printf(arena, "%s (unsupported)", text);
}

static const char *describe_counting(Arena *arena, const DecodedStep *step, const SiteInfo *site) {
    if (step->fused) return " (counted in a fused multiply-add)";
    if (!site) return "";
    if (site->combined) return " (lanes at one address counted once)";
    if (!site->elements || site->hidden || site->space == PTX_PARAM) return "";
    if (!site->counted) return " (counted with another access)";
    if (site->counted_bytes == site->bytes) return "";
    return arena_printf(arena, " (counted as %u x %u bytes)", site->counted, site->counted_bytes);
}

const char *step_text(Code *code, const DecodedStep *step) {
    Arena *arena = &code->arena;
    if (!step->instruction && !step->helper) return "bra (in place of the next op's guard)";
    const SiteInfo *site = step->site_count ? &code->sites[step->op.site] : NULL;
    return arena_printf(arena, "%s%s%s%s",
                        step->helper ? step->helper : spell_instruction(arena, step),
                        step->helper ? " (helper)" : "", describe_counting(arena, step, site),
                        site && site->follows ? " (shares an earlier access's bounds check)" : "");
}
