// clusterlaunchcontrol, by which a block asks to take over one that has not begun. The device
// declines each request, as PTX allows, so every block of the grid runs.
#include <string.h>

#include "soft/decode/builder.h"
#include "soft/ops/mbarrier.h"
#include "soft/run/cluster.h"
#include "soft/run/site.h"

// A response that declines is all zeros.
enum { RESPONSE_BYTES = 16 };

static void decline_cancellation(Warp *warp, const Op *op, Mask mask) {
    void *responses[WARP_LANES];
    warp_tell_of_copies(warp, mask, COPIES_BULK, 0);
    warp_resolve(warp, op, 0, mask, responses);
    EACH_LANE(lane, mask) {
        memset(responses[lane], 0, RESPONSE_BYTES);
        SharedPlace barrier = cluster_find_place(
            warp, op, lane, (uint32_t)site_address(warp, op, &warp->sites[op->site + 1], lane));
        mbarrier_complete_bytes(warp, op, lane, barrier.owner, barrier.offset, RESPONSE_BYTES);
    }
}

static bool decode_cancellation(Decoder *decoder) {
    PtxSpace space = decode_space(decoder);
    if (!decode_take(decoder, "async") || !decode_take(decoder, "mbarrier::complete_tx::bytes"))
        return false;
    decode_memory(decoder, decode_operand(decoder, 0), space, ACCESS_STORE, RESPONSE_BYTES);
    decode_uncounted(decoder);
    mbarrier_decode_operand(decoder, decode_operand(decoder, 1), space);
    decode_effects(decoder, EFFECT_IN_TURN);
    return decode_emit(decoder, decline_cancellation, 0);
}

static bool decode_response_query(Decoder *decoder) {
    const PtxOperand *result = decode_operand(decoder, 0);
    PtxOperand response = *operand_item(decode_operand(decoder, 1), 0);
    if (decode_take(decoder, "is_canceled") && decode_take(decoder, "pred")) {
        decode_part(decoder, PART(*result, response, operand_integer(0)), "setp.ne.b64");
        return decode_emit(decoder, NULL, 0);
    }
    // The block that was cancelled. With none, any number will do.
    if (decode_choice(decoder, "get_first_ctaid get_first_ctaid::x get_first_ctaid::y "
                               "get_first_ctaid::z") < 0 ||
        !decode_take(decoder, "b32"))
        return false;
    for (unsigned i = 0, count = decode_vector(decoder); i < count; i++)
        decode_part(decoder, PART(*operand_item(result, i), response), "cvt.u32.u64");
    return decode_emit(decoder, NULL, 0);
}

static bool decode_launch_control(Decoder *decoder, int variant) {
    (void)variant;
    if (!decode_take(decoder, "b128")) return false;
    if (decode_take(decoder, "try_cancel")) return decode_cancellation(decoder);
    return decode_take(decoder, "query_cancel") && decode_response_query(decoder);
}

static const Opcode opcodes[] = {{"clusterlaunchcontrol", decode_launch_control, 0}};
const Family family_launch_control = FAMILY_OF(opcodes);
