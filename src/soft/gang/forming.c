// Making a gang of warps, and warps of a gang again.
#include "base/memory.h"
#include "base/vec.h"
#include "soft/gang/shape.h"

enum { ROW_BYTES = 8 * WARP_LANES };

static const GangCode *code_of_gang(const Gang *gang) { return &gang->worker->grid->code->gang; }

// A lane that has no thread is given the first lane's value, which keeps ranges tight.
static void describe_thread_index(Gang *gang, unsigned axis) {
    uint32_t(*indexes)[3][WARP_LANES] = gang->worker->grid->thread_indexes + gang->warps->number;
    int32_t lanes[GANG_LANES] = {0};
    for (unsigned warp = 0; warp < gang->warp_count; warp++) {
        EACH_LANE(lane, gang->everyone[warp])
        lanes[warp * WARP_LANES + lane] = (int32_t)(indexes[warp][axis][lane] - *indexes[0][axis]);
    }
    GangValue *value = &gang->values[GANG_THREAD_INDEX + axis];
    value_set_pattern(value, pattern_of(gang->worker->patterns, lanes), *indexes[0][axis]);
    value->rows = (LaneRows){(uint8_t *)indexes[0][axis], sizeof *indexes};
}

static void describe_built_in_values(Gang *gang, uint8_t *rows) {
    for (unsigned i = 0; i < GANG_FIRST_REGISTER; i++) {
        gang->values[i].spare = rows + i * ROW_BYTES;
        value_set_pattern(&gang->values[i], &uniform_pattern, 0);
    }
    gang->values[GANG_ZERO].rows.lanes = rows;
    int32_t numbers[GANG_LANES];
    for (int32_t i = 0; i < GANG_LANES; i++) numbers[i] = i;
    GangValue *number = &gang->values[GANG_THREAD_NUMBER];
    number->pattern = pattern_of(gang->worker->patterns, numbers);
    number->rows = (LaneRows){(uint8_t *)number->pattern->lanes, sizeof(int32_t) * WARP_LANES};
    for (unsigned axis = 0; axis < 3; axis++) describe_thread_index(gang, axis);
}

static void describe_constant(GangValue *value, ValueKind kind, uint8_t *lanes) {
    uint64_t bits;
    memcpy(&bits, lanes, sizeof bits);
    if (kind == VALUE_PREDICATE) {
        value->mask = (GangMask){0} + (Mask)bits;
        return;
    }
    value_set_pattern(value, &uniform_pattern, bits);
    value->rows.lanes = lanes;
}

static void describe_values(Gang *gang, uint8_t *spare_frame) {
    const GangCode *code = code_of_gang(gang);
    for (uint32_t i = 0; i < arrlenu(code->slots); i++) {
        GangSlot slot = code->slots[i];
        GangValue *value = &gang->values[i];
        value->width = slot.kind == VALUE_WIDE ? UINT64_MAX : UINT32_MAX;
        if (i >= code->first_constant) {
            describe_constant(value, slot.kind, gang->warps->banks[1] + slot.operand);
        } else if (i >= GANG_FIRST_REGISTER && i < code->first_predicate) {
            value->home = gang->warps->state->kernel_frame.registers + slot.operand;
            value->spare = spare_frame + slot.operand;
            value_set_rows(value, value->home, gang->frame_bytes);
        }
    }
    describe_built_in_values(gang, spare_frame + gang->frame_bytes);
}

Gang *gang_new(Worker *worker, Block *block, uint32_t first) {
    const Code *code = worker->grid->code;
    if (!worker->patterns)
        worker->patterns =
            xcalloc(1, sizeof(PatternStore) + code->gang.op_count * sizeof(OpRecall));
    size_t values = arrlenu(code->gang.slots), frame_bytes = code->functions->register_bytes;
    size_t paths =
        code->functions->run_count < GANG_LANES ? code->functions->run_count : GANG_LANES;
    void *storage =
        xcalloc(1, CACHE_LINE + sizeof(Gang) + values * sizeof(GangValue) +
                       2 * paths * sizeof(GangPath) + GANG_MEASURED_SHAPES * sizeof(AccessShape) +
                       frame_bytes + GANG_FIRST_REGISTER * ROW_BYTES);
    Gang *gang = line_aligned(storage);
    uint32_t warps = block->warp_count - first;
    *gang = (Gang){.frame_bytes = frame_bytes,
                   .recalls = worker->patterns->recalls,
                   .sites = worker->sites,
                   .tallies = worker->tallies,
                   .block = block,
                   .worker = worker,
                   .warps = block->warps + first,
                   .warp_count = warps < GANG_WARPS ? warps : GANG_WARPS,
                   .ready = (GangPath *)(gang->values + values),
                   .entry = code->functions->entry,
                   .storage = storage};
    gang->at_barrier = gang->ready + paths;
    gang->masked_span.masks = (const Mask *)&gang->mask;
    for (uint32_t i = 0; i < gang->warp_count; i++)
        gang->everyone[i] = warp_threads(&gang->warps[i]);
    gang->measured = (AccessShape *)(gang->at_barrier + paths);
    describe_values(gang, (uint8_t *)(gang->measured + GANG_MEASURED_SHAPES));
    return gang;
}

void gang_free(Gang *gang) { free(gang->storage); }

static void set_gang_formed(Gang *gang, bool formed) {
    uint32_t warps = ((1U << gang->warp_count) - 1) << gang->warps->number;
    BlockState *state = gang->block->state;
    state->ganged = formed ? state->ganged | warps : state->ganged & ~warps;
    gang->formed = formed;
    for (uint32_t i = 0; formed && i < gang->warp_count; i++)
        warp_use_frame(&gang->warps[i], &gang->warps[i].state->kernel_frame);
}

static void tell_gang_its_block(Gang *gang) {
    SoftDim index = gang->block->index;
    value_set_pattern(&gang->values[GANG_BLOCK_INDEX], &uniform_pattern, index.x);
    value_set_pattern(&gang->values[GANG_BLOCK_INDEX + 1], &uniform_pattern, index.y);
    value_set_pattern(&gang->values[GANG_BLOCK_INDEX + 2], &uniform_pattern, index.z);
}

void gang_begin(Gang *gang) {
    if (!gang->formed) set_gang_formed(gang, true);
    tell_gang_its_block(gang);
    gang->at_start = true;
}

static bool warp_can_join_gang(const Warp *warp) {
    const WarpState *state = warp->state;
    if (warp->live && !(warp->block->state->runnable >> warp->number & 1)) return false;
    for (const Path *path = state->paths; path < state->paths + state->path_count; path++)
        if (path->state != PATH_READY || path->frame->depth || path->run->gang.in_turn)
            return false;
    return state->kernel_frame.local_top == state->kernel_frame.function->local_bytes;
}

static Mask *predicate_in_warp(const Gang *gang, uint32_t warp, uint32_t value) {
    return (Mask *)(gang->warps[warp].state->kernel_frame.registers +
                    code_of_gang(gang)->slots[value].operand);
}

static void take_warp_into_gang(Gang *gang, uint32_t number) {
    const Warp *warp = &gang->warps[number];
    const WarpState *state = warp->state;
    const GangCode *code = code_of_gang(gang);
    gang->live[number] = warp->live;
    gang->due[number] = state->due;
    gang->unended |= (uint32_t)(warp->live != 0) << number;
    gang->patience[number] = state->patience < 0 ? -1 : (int32_t)state->patience;
    gang->fewest_lanes[number] = (int32_t)state->fewest_lanes;
    gang->instructions[number % 2][number / 2] = (int64_t)state->instructions;
    for (uint32_t value = code->first_predicate; value < code->first_constant; value++)
        gang->values[value].mask[number] = *predicate_in_warp(gang, number, value);
    for (const Path *path = state->paths; path < state->paths + state->path_count; path++) {
        GangMask mask = {0};
        mask[number] = path->mask;
        gang_add_path(gang, path->run, mask);
    }
}

bool gang_form_again(Gang *gang) {
    for (uint32_t i = 0; i < gang->warp_count; i++)
        if (!warp_can_join_gang(&gang->warps[i])) return false;
    set_gang_formed(gang, true);
    tell_gang_its_block(gang);
    gang->unended = gang->ready_count = gang->barrier_count = 0;
    for (uint32_t i = 0; i < gang->warp_count; i++) take_warp_into_gang(gang, i);
    for (uint32_t i = GANG_FIRST_REGISTER; i < code_of_gang(gang)->first_predicate; i++)
        value_set_rows(&gang->values[i], gang->values[i].home, gang->frame_bytes);
    return true;
}

static void release_warp_from_gang(Gang *gang, uint32_t number) {
    Warp *warp = &gang->warps[number];
    WarpState *state = warp->state;
    const GangCode *code = code_of_gang(gang);
    warp->live = gang->live[number];
    state->due = gang->due[number];
    state->patience = gang->patience[number];
    state->fewest_lanes = (uint32_t)gang->fewest_lanes[number];
    state->instructions = (uint64_t)gang->instructions[number % 2][number / 2];
    for (uint32_t value = code->first_predicate; value < code->first_constant; value++)
        *predicate_in_warp(gang, number, value) = gang->values[value].mask[number];
    state->path_count = 0;
    for (const GangPath *path = gang->ready; path < gang->ready + gang->ready_count; path++)
        paths_add(state, path->run, &state->kernel_frame, path->mask[number], PATH_READY);
    for (const GangPath *path = gang->at_barrier; path < gang->at_barrier + gang->barrier_count;
         path++)
        paths_add(state, path->run, &state->kernel_frame, path->mask[number], PATH_AT_BARRIER);
}

void gang_disband(Gang *gang) {
    for (uint32_t i = 0; i < gang->warp_count; i++) release_warp_from_gang(gang, i);
    set_gang_formed(gang, false);
}
