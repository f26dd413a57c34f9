// Races between streams and with the host, in random programs, beside a model that keeps the whole
// order between all steps and a flag for every byte.
#include <stdlib.h>
#include <string.h>

#include "bare_device.h"
#include "base/memory.h"
#include "base/vec.h"
#include "device/calls/contexts.h"
#include "device/calls/memory.h"
#include "device/objects/launch.h"
#include "device/objects/transfer.h"
#include "device/platform.h"
#include "device/races/host_watch.h"
#include "soft/touch/noting.h"

enum { SEEDS = 60, STEPS = 120, STREAMS = 14, EVENTS = 3, BYTES = 1024, LARGEST_GRAPH = 6 };
enum { READS = 1, WRITES = 2, UPDATES = 4 }; // the last is atomic

#ifdef __SANITIZE_THREAD__
#define IS_UNDER_TSAN true
#else
#define IS_UNDER_TSAN false
#endif

// Thread i goes to the first argument plus i times the second.
#define STRIDING(name, access)                                          \
    ".visible .entry " name "(.param .u64 p, .param .u32 s) {\n"        \
    ".reg .b64 %a, %o; .reg .b32 %i, %s;\n"                             \
    "ld.param.u64 %a, [p]; ld.param.u32 %s, [s]; mov.u32 %i, %tid.x;\n" \
    "mul.wide.u32 %o, %i, %s; add.u64 %a, %a, %o; mov.u32 %s, %clock;\n" access "\nret; }\n"

static const char PTX[] = ".version 8.0\n.target sm_75\n.address_size 64\n" //
    STRIDING("read", "ld.global.u32 %i, [%a];")                             //
    STRIDING("write", "st.global.u32 [%a], %s;")                            //
    STRIDING("poke", "st.global.u8 [%a], %s;")                              //
    STRIDING("update", "red.global.add.u32 [%a], 1;");

typedef struct {
    bool follows[STEPS], is_reported;
    uint8_t uses[2 * BYTES]; // of device memory, and then of pinned memory
    uint64_t areas;          // a bit for each 32 bytes that it uses at all
    int stream;              // or -1
    int launch;              // the first step of its graph, or 0
} Step;

static struct {
    Step steps[STEPS];
    int count;
    bool host_knows[STEPS];
    int last_record[EVENTS];
    Queue *queues[STREAMS];
    Event *events[EVENTS];
    SoftAllocation *memory[2];
    int streams; // in use
} program;
static uint32_t first_site; // of step 0
static int reports;
static Library *library;

static int pick(int choices) { return (int)(random() % choices); }

static uint32_t site_of_last_step(void) { return first_site + (uint32_t)program.count - 1; }

// ---- The model ----

// Stream 0 is the legacy one, and odd ones are blocking.
static bool streams_are_ordered(int one, int other) {
    return one == other || (!one && other % 2) || (!other && one % 2);
}

static void add_with_past(bool *set, int step) {
    for (int i = 0; i < step; i++) set[i] |= program.steps[step].follows[i];
    set[step] = true;
}

static Step *add_step(int stream) {
    Step *step = &program.steps[program.count];
    step->stream = stream;
    memcpy(step->follows, program.host_knows, sizeof step->follows);
    for (int i = 0; stream >= 0 && i < program.count; i++)
        if (program.steps[i].stream >= 0 && streams_are_ordered(program.steps[i].stream, stream))
            add_with_past(step->follows, i);
    program.count++;
    return step;
}

static void add_use(Step *step, size_t byte, uint8_t use) {
    step->uses[byte] |= use;
    step->areas |= UINT64_C(1) << byte / 32;
}

static bool steps_race(int earlier, int later) {
    const Step *a = &program.steps[earlier], *b = &program.steps[later];
    if (b->follows[earlier] || !(a->areas & b->areas)) return false;
    for (int i = 0; i < 2 * BYTES; i++) {
        unsigned both = a->uses[i] | b->uses[i];
        if (a->uses[i] && b->uses[i] && both != READS && both != UPDATES) return true;
    }
    return false;
}

// NOLINTNEXTLINE(bugprone-reserved-identifier)
void __wrap_defect_write(Defect defect, const char *kind, const char *text);
// NOLINTNEXTLINE(bugprone-reserved-identifier)
void __wrap_defect_write(Defect defect, const char *kind, const char *text) {
    int one = (int)(defect.correlation - first_site),
        other = (int)(defect.other_correlation - first_site);
    Step *step = &program.steps[one];
    bool is_node_first = step->launch && step->launch == program.steps[other].launch && one < other;
    if (!(is_node_first ? steps_race(one, other) : other < one && steps_race(other, one)))
        fail_msg("steps %d and %d do not race: %s", one, other, text);
    assert_string_equal(kind, step->stream < 0 ? "host-race" : "stream-race");
    step->is_reported = true;
    reports++;
}

// ---- Steps ----

static CopyEnd random_rows(Step *step, int memory, struct cudaExtent extent, uint8_t use) {
    size_t pitch = extent.width + (size_t)pick(3) * 16;
    size_t start = (size_t)pick(BYTES - (int)(pitch * extent.height));
    for (size_t i = 0; i < extent.width * extent.height; i++)
        add_use(step, memory * BYTES + start + i / extent.width * pitch + i % extent.width, use);
    return transfer_rows_at(pointer_to(program.memory[memory]->address + start), pitch,
                            extent.height);
}

static DeviceWork random_kernel(Step *step) {
    static const struct {
        const char *name;
        int bytes;
        uint8_t use;
    } kernels[] = {
        {"read", 4, READS}, {"write", 4, WRITES}, {"poke", 1, WRITES}, {"update", 4, UPDATES}};
    int which = pick(4), bytes = kernels[which].bytes, memory = pick(2);
    int stride = bytes * (1 + pick(3)), threads = 2 + pick(pick(3) ? 8 : 80);
    int start = pick((BYTES - stride * threads) / bytes) * bytes;
    for (int i = 0; i < threads * bytes; i++)
        add_use(step, memory * BYTES + start + i / bytes * stride + i % bytes, kernels[which].use);
    uint64_t pointer = program.memory[memory]->address + (uint64_t)start;
    LaunchRequest request = {
        .grid = {1, 1, 1}, .block = {threads, 1, 1}, .arguments = (void *[]){&pointer, &stride}};
    DeviceWork work;
    assert_ok(function_load(library_kernel(library, kernels[which].name), context_primary(0),
                            &request.function));
    assert_ok(launch_describe(&request, &work));
    return work;
}

static DeviceWork random_work(Step *step) {
    if (pick(2)) return random_kernel(step);
    struct cudaExtent extent = {1 + (size_t)pick(24), 1 + (size_t)pick(4), 1};
    int memory = pick(2);
    CopyEnd to = random_rows(step, memory, extent, WRITES);
    DeviceWork work;
    if (pick(2))
        assert_ok(transfer_describe_fill(to, extent, 1, 1, &work));
    else
        assert_ok(transfer_describe_copy(to, random_rows(step, !memory, extent, READS), extent,
                                         cudaMemcpyDefault, &work));
    return work;
}

// Its nodes are in no stream until the step that ends it.
static void launch_random_graph(int stream) {
    Graph *graph = graph_new();
    GraphNode *nodes[LARGEST_GRAPH], *after[LARGEST_GRAPH];
    add_step(stream);
    int first = program.count, count = 2 + pick(LARGEST_GRAPH - 1);
    for (int i = 0; i < count; i++) {
        Step *step = add_step(-1);
        size_t edges = 0;
        add_with_past(step->follows, first - 1);
        for (int j = 0; j < i; j++)
            if (!pick(3)) after[edges++] = nodes[j], add_with_past(step->follows, first + j);
        step->launch = first;
        assert_ok(
            graph_add_node(graph, after, edges, random_work(step), context_primary(0), &nodes[i]));
    }
    for (int i = 0; i < count; i++) program.steps[first + i].stream = stream;
    add_step(stream);
    GraphExec *exec;
    assert_ok(graph_exec_new(graph, 0, &exec));
    assert_ok(stream_launch_graph(&caller, program.queues[stream], exec));
    graph_exec_free(exec);
    graph_free(graph);
}

static void touch_from_host(void) {
    bool writes = pick(2);
    int start = pick(BYTES - 16), bytes = 1 + pick(16);
    Step *step = add_step(-1);
    for (int i = 0; i < bytes; i++) add_use(step, BYTES + start + i, writes ? WRITES : READS);
    program.host_knows[program.count - 1] = true;
    uint64_t address = program.memory[1]->address + (uint64_t)start;
    host_watch_take_back(host_watch_lend(program.memory[1]),
                         (HostAccess){.bytes = {address, address + (uint64_t)bytes},
                                      .use = writes ? USE_WRITES : 0});
}

static void wait_for_stream(int stream) {
    for (int i = 0; i < program.count; i++) {
        int other = program.steps[i].stream;
        if (other == stream || (!stream && other > 0 && other % 2))
            add_with_past(program.host_knows, i);
    }
    bool blocks = pick(2);
    while (stream_synchronize(&caller, program.queues[stream], blocks)) continue;
}

static void take_random_step(void) {
    int stream = pick(program.streams), event = pick(EVENTS), choice = pick(20);
    int *record = &program.last_record[event];
    Queue *queue = program.queues[stream];
    if (choice < 8) {
        bool blocks = !pick(12);
        assert_ok(stream_submit(&caller, queue, random_work(add_step(stream)),
                                blocks ? SUBMIT_BLOCKING : SUBMIT_ASYNC));
        if (blocks) add_with_past(program.host_knows, program.count - 1);
    } else if (choice < 11) {
        *record = program.count;
        add_step(stream);
        assert_ok(stream_record_event(&caller, queue, program.events[event], false));
    } else if (choice < 15) {
        Step *step = add_step(stream);
        if (*record) add_with_past(step->follows, *record);
        assert_ok(stream_await_event(&caller, queue, program.events[event], false));
    } else if (choice < 17) {
        touch_from_host();
    } else if (choice == 17) {
        launch_random_graph(stream);
    } else if (choice == 18) {
        wait_for_stream(stream);
    } else {
        if (*record) add_with_past(program.host_knows, *record);
        assert_ok(event_synchronize(&caller, program.events[event], true));
    }
}

// ---- Programs ----

static void begin_program(Context *context) {
    first_site += STEPS;
    memset(&program, 0, sizeof program);
    add_step(-1);
    program.streams = 2 + pick(STREAMS - 1);
    program.queues[0] = queue_legacy(context);
    for (int i = 1; i < STREAMS; i++)
        assert_ok(stream_create(context, i % 2 ? 0 : cudaStreamNonBlocking, 0, &program.queues[i]));
    for (int i = 0; i < EVENTS; i++) assert_ok(event_new(context, 0, &program.events[i]));
    assert_ok(memory_allocate(&caller, context, MEMORY_DEVICE, BYTES, &program.memory[0]));
    assert_ok(memory_allocate(&caller, context, MEMORY_PINNED, BYTES, &program.memory[1]));
}

static void end_program(void) {
    for (int i = 0; i < 2; i++) assert_ok(memory_free(&caller, program.memory[i]));
    for (int i = 1; i < STREAMS; i++) stream_destroy(program.queues[i]);
    for (int i = 0; i < EVENTS; i++) event_free(program.events[i]);
}

// Of a graph's nodes, either may count as the later.
static void reports_are_races_and_every_racing_step_has_one(void **state) {
    (void)state;
    platform.checking = platform.watches_host = true;
    platform.find_site = site_of_last_step;
    int racing = 0, sharing = 0;
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        srandom(seed);
        begin_program(context_primary(0));
        while (program.count < STEPS - LARGEST_GRAPH - 2) {
            caller.correlation++;
            take_random_step();
            // The simulation keeps up, or lags. ThreadSanitizer would report the races too.
            if (seed % 2 || IS_UNDER_TSAN) queues_wait_everywhere(NULL);
        }
        end_program();
        for (int later = 0; later < program.count; later++) {
            const Step *step = &program.steps[later];
            for (int earlier = 0; earlier < later; earlier++) {
                const Step *other = &program.steps[earlier];
                sharing += step->follows[earlier];
                if (!steps_race(earlier, later)) continue;
                racing++;
                if (!step->is_reported &&
                    !(step->launch && step->launch == other->launch && other->is_reported))
                    fail_msg("seed %u: the race of steps %d and %d is missed", seed, earlier,
                             later);
            }
        }
    }
    assert_true(racing > SEEDS && reports > SEEDS && sharing > racing);
}

// ---- Sets of bytes ----

enum { SET_BASE = 1 << 20, SET_BYTES = 1 << 13 };

static ByteSet *random_set(bool *holds) {
    unsigned shift = (unsigned)pick(2) * 2;
    size_t bits = SET_BYTES >> shift, step = 1 + (size_t)pick(4),
           first = (size_t)pick(8) * bits / 8 + (size_t)pick(3);
    size_t end = first + 1 + (size_t)pick((int)(bits - first));
    ByteBitmap bitmap = {xcalloc(bits / 32, 4), bits / 32, SET_BASE, shift};
    memset(holds, 0, SET_BYTES);
    if (!pick(3)) step = 300;
    for (size_t bit = first; bit < end; bit += step) {
        bitmap.words[bit / 32] |= 1U << bit % 32;
        memset(holds + (bit << shift), true, 1U << shift);
    }
    return byte_set_of_bitmap(bitmap);
}

static void sets_of_any_form_meet_and_cover_as_their_bytes_do(void **state) {
    (void)state;
    static bool in_a[SET_BYTES], in_b[SET_BYTES];
    srandom(1);
    for (int round = 0; round < 300; round++) {
        ByteSet *a = random_set(in_a), *b = random_set(in_b);
        uint64_t expected = 0, found = 0;
        bool covers = true;
        for (int i = SET_BYTES - 1; i >= 0; i--) {
            if (in_a[i] && in_b[i]) expected = SET_BASE + (uint64_t)i;
            covers &= in_a[i] || !in_b[i];
        }
        assert_int_equal(byte_sets_meet(a, b, &found), expected != 0);
        assert_int_equal(found, expected);
        assert_int_equal(byte_set_covers(a, b), covers);
        byte_set_release(a);
        byte_set_release(b);
    }
}

// ---- Recording ----

// Four cores, so that some share a bitmap. Each round has lanes that are further apart.
static void touches_are_the_bytes_that_all_cores_noted(void **state) {
    (void)state;
    static bool noted[SET_BYTES];
    Function *function;
    assert_ok(function_load(library_kernel(library, "read"), context_primary(0), &function));
    SoftAllocation *memory = soft_allocate(MEMORY_DEVICE, 0, SET_BYTES);
    for (int round = 0; round < 24; round++) {
        TouchLog *log = touches_begin(function->code, NULL, NULL);
        TouchCore *cores[4];
        for (int i = 0; i < 4; i++) cores[i] = touches_new_core(log);
        memset(noted, 0, sizeof noted);
        unsigned bytes = 1U << round % 3, step = round / 3 * bytes;
        for (int i = 0; i < 40; i++) {
            uint64_t addresses[WARP_LANES];
            uint32_t offsets[WARP_LANES], start = (uint32_t)pick(SET_BYTES / 8) * 4;
            uint32_t leap = (uint32_t)pick(2) * 256;
            for (unsigned lane = 0; lane < WARP_LANES; lane++) {
                offsets[lane] = lane * step + lane / 16 * leap;
                addresses[lane] = memory->address + start + offsets[lane];
                memset(noted + start + offsets[lane], true, bytes);
            }
            ObservedAccess access = {.space = PTX_GLOBAL,
                                     .bytes = bytes,
                                     .mask = ALL_LANES,
                                     .addresses = addresses,
                                     .low = *addresses,
                                     .span = pick(4) ? offsets[WARP_LANES - 1] + bytes : 0,
                                     .offsets = offsets};
            touches_note(cores[pick(4)], &(Op){0}, &access, ALL_LANES);
        }
        MemoryTouch *touches = touches_end(log);
        assert_int_equal(arrlen(touches), 1);
        for (uint64_t i = 0; i < SET_BYTES; i++) {
            ByteSet byte = byte_set_of_range(memory->address + i, memory->address + i + 1);
            if (byte_set_covers(touches->bytes, &byte) != noted[i])
                fail_msg("round %d, byte %d", round, (int)i);
        }
        touches_free(touches);
    }
    soft_free(memory);
}

int main(void) {
    library = library_new(PTX);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reports_are_races_and_every_racing_step_has_one),
        cmocka_unit_test(touches_are_the_bytes_that_all_cores_noted),
        cmocka_unit_test(sets_of_any_form_meet_and_cover_as_their_bytes_do),
    };
    return cmocka_run_group_tests(tests, start_device, stop_device);
}
