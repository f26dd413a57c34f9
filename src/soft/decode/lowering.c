// What ptxas usually makes of each instruction. That tells the time model which machine
// instructions are its copies, and stands in for the machine code where there is none.
#include "base/vec.h"
#include "soft/decode/builder.h"

static Lowering lowered(SassKind kind, Certainty certainty, unsigned extras) {
    return (Lowering){.kind = kind, .certainty = certainty, .count = 1, .extras = (uint8_t)extras};
}

static Lowering lower_access(const DecodedStep *step, const SiteInfo *site) {
    bool is_copy = step->site_count > 1;
    static const SassKind kinds[PTX_SPACES][3] = {
        [PTX_GENERIC] = {SASS_LOAD, SASS_STORE, SASS_ATOMIC},
        [PTX_GLOBAL] = {SASS_LOAD, SASS_STORE, SASS_ATOMIC},
        [PTX_SHARED] = {SASS_SHARED_LOAD, SASS_SHARED_STORE, SASS_SHARED_ATOMIC},
        [PTX_LOCAL] = {SASS_LOCAL_LOAD, SASS_LOCAL_STORE},
        [PTX_CONST] = {SASS_INDEXED_CONSTANT}};
    if (site->hidden || site->space == PTX_PARAM) return (Lowering){0};
    SassKind kind = is_copy ? SASS_ASYNC_COPY : kinds[site->space][site->kind];
    // Neighbours in the other spaces are merged, also across the rounds of a loop.
    bool stays = site->space <= PTX_GLOBAL || site->kind == ACCESS_ATOMIC || is_copy;
    Lowering lowering = lowered(kind, stays ? CERTAIN : LIKELY_ONE, 0);
    lowering.count = site->counted > 0;
    lowering.on_floats = step_has_modifier(step, "f16 f16x2 bf16 bf16x2 f32 f64");
    lowering.swaps = step_has_modifier(step, "cas");
    return lowering;
}

static Lowering lower_quotient(const DecodedStep *step) {
    enum { FLOAT = 8, DOUBLE = 12, INTEGER = 20, WIDE_INTEGER = 80 };
    if (step_has_modifier(step, "s64 u64")) return lowered(SASS_SPECIAL, UNSURE, WIDE_INTEGER);
    if (!step_has_modifier(step, "f32 f64")) return lowered(SASS_SPECIAL, UNSURE, INTEGER);
    return lowered(SASS_SPECIAL, NEARLY_CERTAIN,
                   step_has_modifier(step, "approx") ? 1
                   : step_has_modifier(step, "f32")  ? FLOAT
                                                     : DOUBLE);
}

static Lowering lower_arithmetic(const DecodedStep *step) {
    if (step_has_modifier(step, "f64")) return lowered(SASS_DOUBLE, NEARLY_CERTAIN, 0);
    if (step_has_modifier(step, "f32")) return lowered(SASS_FLOAT, NEARLY_CERTAIN, 0);
    if (step_has_modifier(step, "f16 f16x2 bf16 bf16x2"))
        return lowered(SASS_HALF, NEARLY_CERTAIN, 0);
    bool wide = step_has_modifier(step, "s64 u64"), sum = step_is(step, "add sub");
    if (step_has_modifier(step, "wide")) return lowered(SASS_WIDE_MULTIPLY, UNSURE, 0);
    if (wide && step_adds_immediate(step)) return (Lowering){0}; // it folds into an address
    return lowered(sum ? SASS_LOGIC : SASS_MULTIPLY,
                   wide || step_adds_immediate(step) ? UNSURE : LIKELY_ONE, wide && !sum ? 3 : 0);
}

static Lowering lower_conversion(const DecodedStep *step) {
    if (step_has_modifier(step, "f64")) return lowered(SASS_CONVERT_DOUBLE, NEARLY_CERTAIN, 0);
    return lowered(step_has_modifier(step, "f32") ? SASS_CONVERT : SASS_LOGIC, UNSURE, 0);
}

Lowering lower_step(const Code *code, const DecodedStep *step) {
    if (step->site_count) return lower_access(step, &code->sites[step->op.site]);
    if (step->end == END_BARRIER) return lowered(SASS_BARRIER, CERTAIN, 0);
    if (step_is(step, "shfl match redux")) return lowered(SASS_SHUFFLE, CERTAIN, 0);
    if (step_is(step, "tex tld4 suld sust")) return lowered(SASS_TEXTURE, UNSURE, 0);
    if (step_is(step, "membar fence") && !step_has_modifier(step, "cta"))
        return lowered(SASS_FENCE, UNSURE, 0);
    if (step_is(step, "bra brx call ret exit")) return lowered(SASS_CONTROL, UNSURE, 0);
    if (!step->op.run || step->copies || (step->fused && step_is(step, "mul")) ||
        step_is(step, "cvta"))
        return (Lowering){0};
    if (step_is(step, "div rem sqrt rcp rsqrt")) return lower_quotient(step);
    if (step_is(step, "sin cos ex2 lg2 tanh")) return lowered(SASS_SPECIAL, NEARLY_CERTAIN, 1);
    if (step_is(step, "popc clz bfind brev")) return lowered(SASS_BIT_SCAN, LIKELY_ONE, 0);
    if (step_is(step, "add sub mul mad fma")) return lower_arithmetic(step);
    if (step_is(step, "cvt")) return lower_conversion(step);
    if (step_is(step, "setp") && step_has_modifier(step, "f32"))
        return lowered(SASS_LOGIC, NEARLY_CERTAIN, 0);
    bool wide = step_has_modifier(step, "b64 s64 u64 f64");
    bool one = !wide && step_is(step, "xor and or shf shr min max selp prmt lop3");
    return lowered(SASS_LOGIC, one ? LIKELY_ONE : UNSURE, wide);
}
