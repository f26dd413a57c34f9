// A row for each reason.
#include "metrics/stall_reasons.h"

#include <string.h>

#include "base/text.h"
#include "record/stalls.h"

#define PRODUCTS_ADVICE \
    "Start the next product, or the next tile's loads, before waiting for this one."

const StallReason stall_reasons[] = {
    {STALL_SAMPLES "selected", NULL, NULL},
    {STALL_SAMPLES "long_scoreboard", "loads from global or local memory",
     "Start several independent loads before using any, run more warps, or keep data that is used "
     "again in shared memory."},
    {STALL_SAMPLES "lg_throttle", "room in the queue to global and local memory",
     "Make fewer accesses: coalesce them, use wider types such as float4, and keep arrays out of "
     "local memory."},
    {STALL_SAMPLES "short_scoreboard", "shared memory, constants, shuffles or special functions",
     "Keep values that are used again in registers, and put independent work before their first "
     "use."},
    {STALL_SAMPLES "mio_throttle", "room in the queue to shared memory and special functions",
     "Make fewer such accesses: load wider values, and reuse them from registers."},
    {STALL_SAMPLES "barrier", "other warps at a barrier",
     "Spread the work before the barrier evenly over the warps, or use smaller blocks, so that "
     "others can run meanwhile."},
    {STALL_SAMPLES "wait", "the result of the instruction before",
     "Give each thread several independent chains of arithmetic, or run more warps."},
    {STALL_SAMPLES "math_pipe_throttle", "a busy arithmetic unit",
     "Do less of this arithmetic, or do it in a cheaper type."},
    {STALL_SAMPLES "not_selected", "their turn to issue",
     "There are warps to spare, so only fewer instructions will help."},
    {STALL_SAMPLES "branch_resolving", "the target of a branch",
     "Unroll short loops, and keep the threads of a warp on one path."},
    {STALL_SAMPLES "no_instructions", "the next instruction to be fetched",
     "Give a short kernel more work for each launch; in a long one, unroll and inline less."},
    {STALL_SAMPLES "imc_miss", "constants or arguments that are not in their cache",
     "Give a short kernel more work for each launch, and have a warp's threads read the same "
     "constant."},
    {STALL_SAMPLES "drain", "their last stores to finish",
     "Coalesce the stores, or give each thread more work."},
    {STALL_SAMPLES "membar", "a memory fence",
     "Use fewer fences, or those of a narrower scope, such as __threadfence_block()."},
    {STALL_SAMPLES "tex_throttle", "room in the texture unit's queue",
     "Fetch fewer, wider texels. On cards with few FP64 units, double precision queues here too."},
    {STALL_SAMPLES "sleeping", "the end of a sleep",
     "Shorten the sleeps, or speed up the work that they wait for."},
    {STALL_SAMPLES "gmma", "the tensor cores' asynchronous products", PRODUCTS_ADVICE},
    {STALL_SAMPLES "warpgroup_arrive", "their warp group's tensor-core products", PRODUCTS_ADVICE},
    {STALL_SAMPLES "dispatch_stall", "the dispatcher", NULL},
    {STALL_SAMPLES "misc", "other things", NULL},
};

size_t stall_reason_named(const char *counter) {
    if (!text_starts_with(counter, STALL_SAMPLES)) return STALL_REASONS;
    size_t reason = 0;
    while (reason < STALL_REASONS - 1 && strcmp(stall_reasons[reason].counter, counter) != 0)
        reason++;
    return reason;
}
