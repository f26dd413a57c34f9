// Remembers launches, so that one that would only write the same bytes again need not run.
//
// A launch with no other effect is a function of its code, shape, arguments and the bytes that it
// reads. If it wrote none of those, and nothing has since written what it read or wrote, then its
// output is still in place. Writers only append to the write log; all checking is done when a
// launch comes again, so a recalled launch disturbs no other.
#include "device/watch/repeats.h"

#include <malloc.h>
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/units.h"
#include "base/vec.h"
#include "device/objects/allocation.h"
#include "device/platform.h"
#include "soft/reach.h"
#include "soft/timing.h"

// Beyond this all are forgotten, which costs a loop that fits one more round.
enum { MOST_REMEMBERED_BYTES = 32 << 20 };
// A running kernel is waited for until it has taken twice as long as last time, and this.
enum { GRACE_NS = 10 * 1000 * 1000 };

// All that decides what a launch does, but its arguments and memory.
typedef struct {
    uint64_t load_number, peers;
    SoftDim grid, block, cluster;
    uint32_t dynamic_shared_bytes, resident_blocks;
    uint16_t blocks_per_sm, cooperative;
} LaunchIdentity;
_Static_assert(sizeof(LaunchIdentity) == 64, "it is compared as bytes, so it has no padding");

typedef struct {
    LaunchIdentity identity;
    SoftResult result;
    MemoryTouch *touches;
    Time duration;
    WriteMark unchanged_at;
    // Serials only grow, so a later one at one of its addresses means that the memory was freed.
    uint64_t newest_allocation;
    size_t bytes; // of this, with all that it owns
    char parameters[];
} RememberedLaunch;

static struct {
    uint64_t key; // see hash_of_launch
    RememberedLaunch *value;
} * remembered;
static size_t remembered_bytes;

static LaunchIdentity identity_of_launch(const Function *function, const SoftLaunch *launch) {
    return (LaunchIdentity){.load_number = function->load_number,
                            .peers = launch->peers,
                            .grid = launch->grid,
                            .block = launch->block,
                            .cluster = launch->cluster,
                            .dynamic_shared_bytes = launch->dynamic_shared_bytes,
                            .resident_blocks = launch->resident_blocks,
                            .blocks_per_sm = (uint16_t)launch->blocks_per_sm,
                            .cooperative = launch->cooperative};
}

static uint64_t hash_of_launch(LaunchIdentity identity, const SoftLaunch *launch) {
    return hash_bytes(hash_bytes(HASH_START, &identity, sizeof identity), launch->parameters,
                      launch->kernel->parameter_bytes);
}

// ---- Memory ----

// Whether every change to its bytes is in the write log. The host writes pinned and managed memory
// directly, other processes what is shared, and other addresses what is mapped twice; a graph's
// memory and the kernels' heap lose their contents while the allocation lives on.
static bool all_writes_are_logged(const SoftAllocation *allocation) {
    const Provenance *provenance = provenance_of(allocation);
    if (!provenance) return allocation->kind == MEMORY_DEVICE_STATIC;
    return allocation->kind == MEMORY_DEVICE && !provenance->is_shared && !provenance->is_virtual &&
           !provenance->graph_memory;
}

// Also raises `newest` to the serial of each range's allocation.
static bool ranges_are_logged(const SoftRange *ranges, uint64_t *newest) {
    arreach(range, ranges) {
        const SoftAllocation *allocation = reach_find(range->address).allocation;
        if (!allocation || !all_writes_are_logged(allocation)) return false;
        if (allocation->serial > *newest) *newest = allocation->serial;
    }
    return true;
}

// Whether all of the launch's memory is live and logged. If so, gives its highest serial.
static bool launch_memory_is_logged(const SoftResult *result, uint64_t *newest) {
    *newest = 0;
    return ranges_are_logged(result->read, newest) && ranges_are_logged(result->written, newest);
}

static bool reads_what_it_writes(const SoftResult *result) {
    arreach(range, result->written) {
        if (ranges_overlap(result->read, *range)) return true;
    }
    return false;
}

// ---- Recalling ----

// The same launch, if no writer that has ended has touched its memory.
static RememberedLaunch *find_undisturbed_launch(const Function *function,
                                                 const SoftLaunch *launch) {
    LaunchIdentity identity = identity_of_launch(function, launch);
    uint64_t hash = hash_of_launch(identity, launch);
    RememberedLaunch *earlier = hmget(remembered, hash);
    uint64_t newest;
    if (!earlier || memcmp(&earlier->identity, &identity, sizeof identity) != 0 ||
        memcmp(earlier->parameters, launch->parameters, launch->kernel->parameter_bytes) != 0 ||
        !write_log_spares(&earlier->result, earlier->unchanged_at) ||
        !launch_memory_is_logged(&earlier->result, &newest) || newest != earlier->newest_allocation)
        return NULL;
    earlier->unchanged_at = write_log_now();
    return earlier;
}

// A writer that is under way may already have written, and told the program so. One that begins
// later cannot be ordered before this launch. Without the wait, loops in two streams would keep
// each other running for ever.
const SoftResult *repeats_recall(const Function *function, const SoftLaunch *launch,
                                 const MemoryTouch **touches) {
    if (!platform.skips_repeats || launch->watcher_count) return NULL;
    WriteMark ready = write_log_now();
    for (const RememberedLaunch *earlier; (earlier = find_undisturbed_launch(function, launch));) {
        EarlierWriters writers = write_log_await_earlier(&earlier->result, ready);
        if (writers == WRITERS_OVERDUE) break;
        if (writers == WRITERS_NONE) return *touches = earlier->touches, &earlier->result;
    }
    return NULL;
}

// ---- Remembering ----

static void free_remembered_launch(RememberedLaunch *launch) {
    remembered_bytes -= launch->bytes;
    soft_result_free(&launch->result);
    touches_free(launch->touches);
    free(launch);
}

static void forget_all_launches(void) {
    for (ptrdiff_t i = 0; i < hmlen(remembered); i++) free_remembered_launch(remembered[i].value);
    hmfree(remembered);
}

// Fills in the rest of `facts`, and takes its result and touches over.
static void remember_launch(const Function *function, const SoftLaunch *launch,
                            const RememberedLaunch *facts) {
    size_t own_bytes = sizeof *facts + launch->kernel->parameter_bytes;
    RememberedLaunch *kept = memcpy(xmalloc(own_bytes), facts, sizeof *facts);
    memcpy(kept->parameters, launch->parameters, launch->kernel->parameter_bytes);
    kept->identity = identity_of_launch(function, launch);
    kept->bytes = own_bytes + malloc_usable_size(kept->result.lines) +
                  soft_demand_bytes(kept->result.demand) + touches_weight(kept->touches) +
                  (arrcap(kept->result.read) + arrcap(kept->result.written)) * sizeof(SoftRange);
    if (remembered_bytes + kept->bytes > MOST_REMEMBERED_BYTES) forget_all_launches();
    uint64_t hash = hash_of_launch(kept->identity, launch);
    RememberedLaunch *replaced = hmget(remembered, hash);
    if (replaced) free_remembered_launch(replaced);
    hmput(remembered, hash, kept);
    remembered_bytes += kept->bytes;
}

// A kernel's last launch may have been a much shorter one than this.
RunStart repeats_before_run(const Function *function, const SoftLaunch *launch) {
    const RememberedLaunch *earlier =
        function->lone_run_ns
            ? hmget(remembered, hash_of_launch(identity_of_launch(function, launch), launch))
            : NULL;
    Time now = units_now_ns(), expected = function->lone_run_ns;
    if (earlier && earlier->duration > expected) expected = earlier->duration;
    Time due = expected ? now + 2 * expected + GRACE_NS : 0;
    return (RunStart){write_log_begin(ALL_MEMORY, due), now};
}

void repeats_after_run(RunStart start, Function *function, const SoftLaunch *launch,
                       SoftResult *result, MemoryTouch *touches, bool had_defects) {
    RememberedLaunch facts = {
        .result = *result, .touches = touches, .duration = units_now_ns() - start.time};
    bool completed = result->fault.status == SOFT_OK;
    bool ran_alone = platform.skips_repeats && completed && !result->had_effects &&
                     launch_memory_is_logged(result, &facts.newest_allocation) &&
                     write_log_spares(result, start.mark);
    function->lone_run_ns = ran_alone ? facts.duration : 0;
    if (completed)
        write_log_end(start.mark, result->written, arrlenu(result->written));
    else
        write_log_end(start.mark, &ALL_MEMORY, 1);
    facts.unchanged_at = write_log_now();
    if (ran_alone && !had_defects && !reads_what_it_writes(result))
        remember_launch(function, launch, &facts);
    else
        soft_result_free(result), touches_free(touches);
}
