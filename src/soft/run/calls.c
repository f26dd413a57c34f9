// Calls, returns and exits. Each call has a frame of its own, so diverged lanes can be in different
// functions at once.
#include <string.h>

#include "base/memory.h"
#include "base/vec.h"
#include "soft/code/lanes.h"
#include "soft/memory/garbage.h"
#include "soft/run/state.h"

enum { MAX_DEPTH = 1 << 13, WORD_BYTES = 4 };

void frame_reserve_local(Warp *warp, const Op *op, Mask mask, uint64_t top) {
    WarpState *state = warp->state;
    if (top > MAX_LOCAL_BYTES)
        warp_fault(warp, op, first_lane(mask), SOFT_STACK_OVERFLOW,
                   "a thread's stack has outgrown %d bytes", MAX_LOCAL_BYTES);
    if (top + LOCAL_MARGIN + WORD_BYTES <= state->local_capacity) return;
    size_t had = (size_t)state->local_capacity * WARP_LANES;
    state->local_capacity = ((uint32_t)(top + top / 2) + LOCAL_MARGIN + 2 * WORD_BYTES) & ~3U;
    size_t has = (size_t)state->local_capacity * WARP_LANES;
    state->local = xrealloc(state->local, has);
    if (warp->block->launch->schedule)
        garbage_fill(state->local + had, has - had, chance_next(&state->worker->chance));
    else
        memset(state->local + had, 0, has - had);
}

static Frame *take_frame(Worker *worker, int32_t index) {
    Frame *frame = worker->spare_frames[index];
    if (frame) {
        worker->spare_frames[index] = frame->parent;
        return frame;
    }
    const DeviceFunction *function = &worker->grid->code->functions[index];
    frame = xcalloc(1, sizeof *frame + CACHE_LINE + function->register_bytes);
    frame->function = function;
    frame->registers = line_aligned(frame + 1);
    arrput(worker->frames, frame);
    return frame;
}

static void leave_frame(Worker *worker, Frame *frame, Mask lanes) {
    frame->lanes &= ~lanes;
    if (frame->lanes) return;
    Frame **spare = &worker->spare_frames[frame->function - worker->grid->code->functions];
    frame->parent = *spare;
    *spare = frame;
}

// Parameters and results are whole rows of local memory.
static void copy_slots(WarpState *state, const Frame *to, const CallSlot *to_slots,
                       const Frame *from, const CallSlot *from_slots, uint32_t count, Mask mask) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t bytes =
            to_slots[i].bytes < from_slots[i].bytes ? to_slots[i].bytes : from_slots[i].bytes;
        uint8_t *target = state->local + (size_t)(to->local_base + to_slots[i].offset) * WARP_LANES;
        uint8_t *source =
            state->local + (size_t)(from->local_base + from_slots[i].offset) * WARP_LANES;
        for (size_t done = 0; done < bytes; done += WORD_BYTES)
            lanes_write(target + done * WARP_LANES, source + done * WARP_LANES, WORD_BYTES, mask);
    }
}

static void enter_function(Warp *warp, const Run *run, Mask mask, int32_t index) {
    WarpState *state = warp->state;
    const Op *op = run->last;
    const CallSignature *passed = &((const Callsite *)op->data)->signature;
    const DeviceFunction *callee = &state->worker->grid->code->functions[index];
    const CallSignature *wanted = &callee->signature;
    Frame *caller = warp->state->frame;
    if (passed->parameter_count != wanted->parameter_count ||
        passed->result_count > wanted->result_count)
        warp_fault(warp, op, first_lane(mask), SOFT_INVALID_PC,
                   "call to %.200s with the wrong number of arguments", callee->name);
    if (caller->depth >= MAX_DEPTH)
        warp_fault(warp, op, first_lane(mask), SOFT_STACK_OVERFLOW,
                   "calls are nested more than %d deep", MAX_DEPTH);
    uint32_t base = callee_local_base(callee, caller->local_top);
    frame_reserve_local(warp, op, mask, (uint64_t)base + callee->local_bytes);
    Frame *frame = take_frame(state->worker, index);
    *frame = (Frame){frame->registers,           caller, run, callee, caller->depth + 1, base,
                     base + callee->local_bytes, mask};
    copy_slots(state, frame, wanted->slots + wanted->result_count, caller,
               passed->slots + passed->result_count, passed->parameter_count, mask);
    paths_add(state, callee->entry, frame, mask, PATH_READY);
}

static int32_t function_at(const Code *code, uint64_t address) {
    uint64_t number = (address - WINDOW_CODE) / FUNCTION_SPACING;
    return address % FUNCTION_SPACING == 0 && number < arrlenu(code->indirect)
               ? code->indirect[number]
               : -1;
}

void call_function(Warp *warp, const Run *run, Mask mask) {
    const Op *op = run->last;
    const Callsite *callsite = op->data;
    if (callsite->callee != CALLEE_INDIRECT) {
        enter_function(warp, run, mask, callsite->callee);
        return;
    }
    const uint64_t *pointers = op_lanes(warp, op, 0);
    for (Mask rest = mask; rest; rest &= ~mask) {
        uint64_t pointer = pointers[first_lane(rest)];
        int32_t index = function_at(warp->state->worker->grid->code, pointer);
        if (index < 0)
            warp_fault(warp, op, first_lane(rest), SOFT_INVALID_PC,
                       "call to 0x%llx, which is not a device function",
                       (unsigned long long)pointer);
        mask = rest & LANES_WHERE(lane, pointers[lane] == pointer);
        enter_function(warp, run, mask, index);
    }
}

void call_return(Warp *warp, Mask mask) {
    Frame *frame = warp->state->frame;
    const CallSignature *wanted = &((const Callsite *)frame->call->last->data)->signature;
    copy_slots(warp->state, frame->parent, wanted->slots, frame, frame->function->signature.slots,
               wanted->result_count, mask);
    paths_add(warp->state, frame->call->next, frame->parent, mask, PATH_READY);
    leave_frame(warp->state->worker, frame, mask);
}

void call_exit(Warp *warp, Mask lanes) {
    warp->live &= ~lanes;
    for (Frame *frame = warp->state->frame, *parent; frame->depth && lanes; frame = parent) {
        parent = frame->parent;
        leave_frame(warp->state->worker, frame, lanes);
    }
}
