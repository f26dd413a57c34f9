// Runs a formula for each lane.
#include "soft/ops/formula.h"

typedef struct {
    LaneFormula *formula;
    uint64_t mode;
    unsigned count; // of operands
    PtxType types[1 + FORMULA_MAX_SOURCES];
    uint8_t bytes[1 + FORMULA_MAX_SOURCES];
} FormulaPlan;

static void run_formula(Warp *warp, const Op *op, Mask mask) {
    const FormulaPlan *plan = op->data;
    uint64_t values[1 + FORMULA_MAX_SOURCES][WARP_LANES] = {0};
    for (unsigned i = 1; i < plan->count; i++) {
        const void *lanes = op_lanes(warp, op, i);
        unsigned bytes = plan->bytes[i];
        bool is_signed = ptx_type_signed(plan->types[i]);
        if (plan->types[i] == PTX_PRED)
            EACH_LANE(lane, mask) values[i][lane] = op_predicate(warp, op, i) >> lane & 1;
        else
            EACH_LANE(lane, mask) {
                values[i][lane] = extend_bits(lane_get(lanes, bytes, lane), 8 * bytes, is_signed);
            }
    }
    void *results = op_lanes(warp, op, 0);
    unsigned bytes = plan->bytes[0];
    FormulaInputs in = {.type = plan->types[1], .bits = 8 * plan->bytes[1], .mode = plan->mode};
    EACH_LANE(lane, mask) {
        in.a = values[1][lane], in.b = values[2][lane];
        in.c = values[3][lane], in.d = values[4][lane];
        uint64_t result = plan->formula(&in);
        if (plan->types[0] == PTX_PRED)
            op_set_predicate(warp, op, 0, result ? ALL_LANES : 0, 1u << lane);
        else
            lane_set(results, bytes, lane,
                     extend_bits(result, 8 * bytes, ptx_type_signed(plan->types[0])));
    }
}

bool formula_emit(Decoder *decoder, LaneFormula *formula, uint64_t mode, const PtxType *types) {
    FormulaPlan plan = {.formula = formula, .mode = mode};
    for (; types[plan.count] != PTX_NO_TYPE; plan.count++) {
        unsigned i = plan.count;
        if (types[i] == PTX_B128) return false;
        plan.types[i] = types[i];
        plan.bytes[i] = ptx_type_bytes(types[i]);
        (i ? decode_source : decode_result)(decoder, decode_operand(decoder, i), types[i]);
    }
    return plan.count > 1 && plan.count == decode_operand_count(decoder) &&
           decode_emit(decoder, run_formula, decode_keep(decoder, &plan, sizeof plan));
}
