// The instructions of the TMA unit: cp.async.bulk and cp.reduce.async.bulk, with or without a
// tensor, and their groups.
#include "soft/bulk/transfer.h"
#include "soft/decode/builder.h"
#include "soft/ops/async.h"
#include "soft/ops/mbarrier.h"

// ---- Running ----

static void check_plain_copy(const BulkTransfer *transfer) {
    unsigned sites = transfer->form->direction == BULK_PREFETCH ? 1 : 2;
    for (unsigned site = 0; site < sites; site++) {
        uint64_t address = transfer_address(transfer, site);
        if (address % BULK_PIECE)
            warp_fault(transfer->warp, transfer->op, transfer->lane, SOFT_MISALIGNED_ADDRESS,
                       "a bulk copy has the address 0x%llx, which is not a multiple of 16",
                       (unsigned long long)address);
    }
}

static void copy_plain_bytes(BulkTransfer *transfer) {
    BulkDirection direction = transfer->form->direction;
    uint32_t bytes = transfer_number(transfer, BULK_SIZE);
    bytes -= bytes % BULK_PIECE; // as a card does
    check_plain_copy(transfer);
    transfer_set_size(transfer, bytes);
    if (direction != BULK_TO_PEER && bytes)
        transfer_add_row(transfer,
                         transfer_address(transfer, direction == BULK_LOAD ? SITE_FROM : SITE_TO),
                         bytes, 0);
    if (direction == BULK_PREFETCH) return bulk_tell_traffic(transfer, 0);
    (direction == BULK_LOAD ? transfer_read_rows : transfer_read_shared)(transfer);
    (direction == BULK_STORE ? transfer_write_rows : transfer_deliver)(transfer);
}

static void run_bulk_copy(Warp *warp, const Op *op, Mask mask) {
    EACH_LANE(lane, mask) {
        BulkTransfer transfer = transfer_begin(warp, op, lane);
        (transfer.form->rank ? box_copy : copy_plain_bytes)(&transfer);
    }
}

// ---- Decoding ----

static bool decode_bulk_direction(Decoder *decoder, BulkForm *form) {
    if (decode_take(decoder, "prefetch")) {
        form->direction = BULK_PREFETCH;
        return decode_take(decoder, "L2") && decode_space(decoder) == PTX_GLOBAL;
    }
    PtxSpace to = decode_space(decoder), from = decode_space(decoder);
    form->direction = to == PTX_GLOBAL ? BULK_STORE : from == PTX_GLOBAL ? BULK_LOAD : BULK_TO_PEER;
    if (form->direction == BULK_STORE)
        return from == PTX_SHARED && decode_take(decoder, "bulk_group");
    return to == PTX_SHARED && decode_take(decoder, "mbarrier::complete_tx::bytes");
}

static bool decode_bulk_modifiers(Decoder *decoder, BulkForm *form) {
    form->reduction.operation = NO_REDUCTION;
    form->multicast = decode_take(decoder, "multicast::cluster");
    decode_take(decoder, "L2::cache_hint");
    bool has_tensor = decode_take(decoder, "tensor");
    if (has_tensor) {
        form->rank = (unsigned)(1 + decode_choice(decoder, "1d 2d 3d 4d 5d"));
        form->im2col = decode_choice(decoder, "tile im2col im2col_no_offs") > 0;
        if (form->rank < (form->im2col ? 3 : 1)) return false;
    }
    if (decode_take(decoder, "reduce")) {
        form->reduction.operation = decode_choice(decoder, REDUCING_OPERATIONS);
        form->reduction.type = decode_type(decoder);
        form->reduction.keeps_subnormals = form->reduction.type == PTX_F32;
        decode_take(decoder, "noftz");
        unsigned bytes = ptx_type_bytes(form->reduction.type);
        if (form->reduction.operation < 0 || (!has_tensor && (bytes < 2 || bytes > 8)))
            return false;
    }
    if (!decode_bulk_direction(decoder, form)) return false;
    if (has_tensor || form->multicast || form->reduction.operation != NO_REDUCTION) return true;
    form->is_partial = (form->direction == BULK_LOAD && decode_take(decoder, "ignore_oob")) ||
                       (form->direction == BULK_STORE && decode_take(decoder, "cp_mask"));
    return true;
}

// `global` is the operand in global memory, or the tensor's.
static void decode_bulk_sources(Decoder *decoder, const BulkForm *form, const PtxOperand *global) {
    // After the two addresses come the size, the mbarrier, im2col's offsets and the mask.
    unsigned size = form->direction == BULK_PREFETCH ? 1 : 2;
    unsigned offsets = size + !form->rank + (form->direction == BULK_LOAD);
    if (form->multicast)
        decode_source(decoder, decode_operand(decoder, offsets + form->im2col), PTX_U16);
    else
        decode_constant(decoder, 0, PTX_U16);
    if (!form->rank) decode_source(decoder, decode_operand(decoder, size), PTX_U32);
    if (form->is_partial && form->direction == BULK_STORE)
        decode_source(decoder, decode_operand(decoder, decode_operand_count(decoder) - 1), PTX_U16);
    for (unsigned i = 1; form->is_partial && form->direction == BULK_LOAD && i <= 2; i++)
        decode_source(decoder, decode_operand(decoder, size + i), PTX_U32);
    for (unsigned i = 0; i < form->rank; i++)
        decode_source(decoder, operand_item(operand_item(global, 1), i), PTX_S32);
    for (unsigned i = 0; form->im2col && form->direction != BULK_STORE && i < form->rank - 2; i++)
        decode_source(decoder, operand_item(decode_operand(decoder, offsets), i), PTX_U16);
}

// The bytes go round the load and store units, so no count of those has them.
static uint8_t decode_bulk_site(Decoder *decoder, const PtxOperand *operand, PtxSpace space,
                                AccessKind kind, unsigned bytes) {
    decode_memory(decoder, operand, space, kind, bytes);
    decode_uncounted(decoder);
    if (space == PTX_GLOBAL) decode_site(decoder)->space = PTX_GLOBAL; // wherever a map lies
    return decoder->step.site_count - 1;
}

static void decode_bulk_sites(Decoder *decoder, BulkForm *form, const PtxOperand *global) {
    BulkDirection direction = form->direction;
    AccessKind writing = form->reduction.operation == NO_REDUCTION ? ACCESS_STORE : ACCESS_ATOMIC;
    if (direction == BULK_PREFETCH) {
        decode_bulk_site(decoder, global, PTX_GLOBAL, ACCESS_LOAD, BULK_PIECE);
    } else {
        decode_bulk_site(decoder, decode_operand(decoder, 0),
                         direction == BULK_STORE ? PTX_GLOBAL : PTX_SHARED, writing, BULK_PIECE);
        decode_bulk_site(decoder, decode_operand(decoder, 1),
                         direction == BULK_LOAD ? PTX_GLOBAL : PTX_SHARED, ACCESS_LOAD, BULK_PIECE);
    }
    // It follows the addresses, the size, and the counts of bytes to leave out.
    unsigned mbarrier = 2 + !form->rank + 2 * form->is_partial;
    if (direction == BULK_LOAD || direction == BULK_TO_PEER)
        mbarrier_decode_operand(decoder, decode_operand(decoder, mbarrier), PTX_SHARED);
    if (!form->rank && !form->is_partial) return;
    form->edge_site = decode_bulk_site(decoder, global, PTX_GLOBAL,
                                       direction == BULK_STORE ? writing : ACCESS_LOAD, 1);
    if (form->rank)
        form->map_site = decode_bulk_site(decoder, global, PTX_GENERIC, ACCESS_LOAD, BULK_PIECE);
}

// Gives the op a tally of its own, since only running it tells its bytes.
static void decode_bulk_count(Decoder *decoder, BulkForm *form) {
    Code *code = decoder->function->kernel->code;
    Count count = form->direction != BULK_STORE               ? COUNT_BULK_LOAD_BYTES
                  : form->reduction.operation == NO_REDUCTION ? COUNT_BULK_STORE_BYTES
                                                              : COUNT_BULK_REDUCE_BYTES;
    form->tally = code->tally_count++;
    arrput(code->charges,
           ((Charge){form->tally, decoder->function->place, TALLY_LANES, (uint8_t)count, 1}));
}

static bool decode_bulk(Decoder *decoder, int variant) {
    (void)variant;
    if (!decode_take(decoder, "async") || !decode_take(decoder, "bulk")) return false;
    if (decode_take(decoder, "commit_group")) return decode_copy_event(decoder, COPIES_BULK_COMMIT);
    if (decode_take(decoder, "wait_group"))
        return decode_copy_event(decoder, decode_take(decoder, "read") ? COPIES_BULK_WAIT_FOR_READS
                                                                       : COPIES_BULK_WAIT);
    BulkForm form = {0};
    if (!decode_bulk_modifiers(decoder, &form) || (form.rank && form.direction == BULK_TO_PEER))
        return false;
    const PtxOperand *global = decode_operand(decoder, form.direction == BULK_LOAD);
    decode_bulk_sources(decoder, &form, global);
    decode_bulk_sites(decoder, &form, global);
    decode_bulk_count(decoder, &form);
    bool adds_atomically = form.direction == BULK_STORE && form.reduction.operation != NO_REDUCTION;
    decode_effects(decoder, EFFECT_IN_TURN | (adds_atomically ? EFFECT_BEYOND_RANGES : 0));
    return decode_emit(decoder, run_bulk_copy, decode_keep(decoder, &form, sizeof form));
}

static const Opcode opcodes[] = {{"cp", decode_bulk, 0}};
const Family family_bulk = FAMILY_OF(opcodes);
