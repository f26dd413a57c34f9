// Calls of the device runtime, which go to the launch's SoftRuntime one lane at a time.
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "soft/decode/builder.h"
#include "soft/memory/heap.h"
#include "soft/run/state.h"
#include "soft/runtime_call.h"

enum { WORD = 4 };
// The op's operands: the result, where the output goes, and the arguments.
enum { RESULT, OUTPUT_ADDRESS, FIRST_ARGUMENT };

typedef struct {
    const char *name;
    uint32_t words, wide_words; // the second has a bit for each
    bool has_wide_result;
} RuntimeCallee;

// ---- Running ----

static void store_output(Warp *warp, const Op *op, unsigned lane, const SoftCall *call) {
    uint64_t address = call->arguments[0];
    bool is_local =
        generic_space(address) == PTX_LOCAL && address % WORD == 0 &&
        (uint64_t)(uint32_t)address + call->output_bytes <= warp->state->frame->local_top;
    for (uint32_t done = 0; done < call->output_bytes; done += WORD)
        memcpy(is_local ? local_byte(warp->state, lane, (uint32_t)address + done)
                        : warp_resolve_piece(warp, op, 0, lane, done),
               call->output + done, WORD);
}

static SoftCall call_of_lane(Warp *warp, const Op *op, unsigned lane) {
    const RuntimeCallee *callee = op->data;
    const SoftLaunch *launch = warp->block->launch;
    double cycles = (double)warp->state->clock.cycles;
    SoftCall call = {.name = callee->name,
                     .place = op_place(launch->kernel, op),
                     .block = warp->block->index,
                     .thread = warp_thread(warp, lane),
                     .block_number = warp->block->number,
                     .thread_number = warp->number * WARP_LANES + lane,
                     .now = launch->start + (Time)(cycles * 1e9 / launch->clock_hz),
                     .warp = warp};
    for (unsigned i = 0; i < callee->words; i++) {
        const void *lanes = op_lanes(warp, op, FIRST_ARGUMENT + i);
        call.arguments[i] = callee->wide_words >> i & 1 ? ((const uint64_t *)lanes)[lane]
                                                        : ((const uint32_t *)lanes)[lane];
    }
    return call;
}

static void run_runtime_call(Warp *warp, const Op *op, Mask mask) {
    const RuntimeCallee *callee = op->data;
    const SoftRuntime *runtime = warp->block->launch->runtime;
    if (!runtime)
        warp_fault(warp, op, first_lane(mask), SOFT_UNSUPPORTED,
                   "the launch has no runtime to answer cuda%s", callee->name);
    uint64_t results[WARP_LANES];
    EACH_LANE(lane, mask) {
        SoftCall call = call_of_lane(warp, op, lane);
        runtime->answer(runtime->context, &call);
        if (call.fault) warp_fault(warp, op, lane, call.fault, "%s", call.fault_text);
        store_output(warp, op, lane, &call);
        results[lane] = call.result;
    }
    EACH_LANE(lane, mask) {
        if (callee->has_wide_result)
            ((uint64_t *)op_result(warp, op, RESULT))[lane] = results[lane];
        else
            ((uint32_t *)op_result(warp, op, RESULT))[lane] = (uint32_t)results[lane];
    }
}

// ---- What the runtime may ask ----

bool soft_call_read(const SoftCall *call, uint64_t address, void *to, size_t bytes) {
    return warp_read(call->warp, call->thread_number % WARP_LANES, address, to, bytes);
}

const char *soft_call_private_space(const SoftCall *call, uint64_t address) {
    PtxSpace space = generic_space(address);
    uint32_t size = space == PTX_LOCAL    ? call->warp->state->frame->local_top
                    : space == PTX_SHARED ? call->warp->block->shared_bytes
                                          : 0;
    return (uint32_t)address < size ? ptx_space_name(space) : NULL;
}

void soft_call_hand_over(const SoftCall *call, uint64_t address, uint64_t bytes) {
    const Observer *observer = call->warp->block->launch->observer;
    if (observer) observer->allocated(observer->context, call->warp, address, bytes);
}

uint64_t soft_call_allocate(const SoftCall *call, uint64_t bytes) {
    uint64_t address;
    heap_allocate(call->warp->block->launch, 1, &bytes, &address);
    if (address) soft_call_hand_over(call, address, bytes);
    return address;
}

void soft_call_release(SoftCall *call, uint64_t address) {
    const char *problem = heap_release(call->warp->block->launch->context, address);
    if (!problem) return;
    call->fault = SOFT_TRAP;
    snprintf(call->fault_text, sizeof call->fault_text, "cudaFree of 0x%llx, which %s",
             (unsigned long long)address, problem);
}

// ---- Decoding ----

static uint64_t parameter_bytes(const Decoder *decoder, const PtxOperand *parameter) {
    return parameter->kind == PTX_VARIABLE
               ? decoder->function->body->variables[parameter->index].bytes
               : 0;
}

// Loads an argument into temporaries, which it adds to `words`.
static bool load_argument(Decoder *decoder, PtxOperand *parameter, RuntimeCallee *callee,
                          PtxOperand words[SOFT_CALL_WORDS]) {
    uint64_t bytes = parameter_bytes(decoder, parameter);
    bool wide = bytes % (2 * WORD) == 0;
    for (uint64_t at = 0; at < bytes; at += wide ? 2 * WORD : WORD) {
        if (callee->words == SOFT_CALL_WORDS) return false;
        PtxOperand word = value_new(decoder->function, wide ? VALUE_WIDE : VALUE_NARROW);
        PtxOperand address = {.kind = PTX_ADDRESS, .count = 1, .items = parameter, .value = at};
        decode_before(decoder, (HelperStep){wide ? "ld.param.b64" : "ld.param.b32", word, address});
        callee->wide_words |= (uint32_t)wide << callee->words;
        words[callee->words++] = word;
    }
    return bytes;
}

static void decode_output_address(Decoder *decoder, PtxOperand *first_word) {
    if (!first_word) return decode_constant(decoder, 0, PTX_B64);
    PtxOperand address = {.kind = PTX_ADDRESS, .count = 1, .items = first_word};
    decode_memory(decoder, &address, PTX_GENERIC, ACCESS_STORE, WORD);
    decode_uncounted(decoder);
}

// call (result), name, (arguments)
static bool decode_runtime_call(Decoder *decoder, int variant) {
    (void)variant;
    const PtxOperand *results = decode_operand(decoder, 0), *name = decode_operand(decoder, 1);
    Code *code = decoder->function->kernel->code;
    if (results->kind != PTX_LIST || results->count != 1 || name->kind != PTX_SYMBOL ||
        !program_runtime_function(name->name) ||
        program_symbol(decoder->function->kernel->program, decoder->function->key.symbol->unit,
                       name->name))
        return false;
    decode_take(decoder, "uni");
    RuntimeCallee callee = {.name = program_runtime_function(name->name),
                            .has_wide_result = parameter_bytes(decoder, results->items) > WORD};
    PtxOperand words[SOFT_CALL_WORDS];
    const PtxOperand *arguments =
        decode_operand_count(decoder) > 2 ? decode_operand(decoder, 2) : NULL;
    for (uint32_t i = 0; arguments && i < arguments->count; i++)
        if (!load_argument(decoder, &arguments->items[i], &callee, words)) return false;

    decoder->by_parameters = true;
    decode_result(decoder, results->items, callee.has_wide_result ? PTX_B64 : PTX_B32);
    decode_output_address(decoder, callee.wide_words & 1 ? words : NULL);
    for (unsigned i = 0; i < callee.words; i++)
        decode_source(decoder, &words[i], callee.wide_words >> i & 1 ? PTX_B64 : PTX_B32);
    decode_effects(decoder, EFFECT_BEYOND_RANGES | EFFECT_IN_TURN);
    code->kernel.calls_runtime = true;
    return decode_emit(decoder, run_runtime_call, decode_keep(decoder, &callee, sizeof callee));
}

static const Opcode opcodes[] = {{"call", decode_runtime_call, 0}};
const Family family_call_runtime = FAMILY_OF(opcodes);
