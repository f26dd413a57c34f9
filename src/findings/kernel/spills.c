// Names the limit on a kernel's registers: see spills.h.
#include "findings/kernel/spills.h"

#include "base/units.h"

enum { MOST_REGISTERS = 255, REGISTER_BYTES = 4, REGISTER_STEP = 8, SMALLEST_BLOCK = 128 };

#define FEWER_VALUES "keep fewer values alive at once, with a smaller tile or less unrolling"

// What __launch_bounds__(threads, blocks) leaves a thread.
static int registers_allowed(const Subject *subject, int threads, int blocks) {
    int all = subject->architecture ? subject->architecture->registers_per_sm : 0;
    int warps = (threads + WARP - 1) / WARP * blocks;
    int each = all / ((warps + SCHEDULERS - 1) / SCHEDULERS * SCHEDULERS * WARP);
    return each > MOST_REGISTERS ? MOST_REGISTERS : each / REGISTER_STEP * REGISTER_STEP;
}

// The blocks for each SM that would give the kernel just its registers, or 0.
static int blocks_in_bounds(const Subject *subject) {
    const LaunchShape *shape = subject->shapes;
    if (!shape->threads || !subject->architecture) return 0;
    for (int blocks = subject->architecture->threads_per_sm / shape->threads; blocks > 0; blocks--)
        if (registers_allowed(subject, shape->threads, blocks) == shape->needs.registers)
            return blocks;
    return 0;
}

bool registers_are_exhausted(const Subject *subject) {
    return subject->shapes && subject->shapes->needs.registers &&
           (subject->shapes->needs.registers >= MOST_REGISTERS || blocks_in_bounds(subject) == 1);
}

// The largest usual block that leaves a thread room for its spills too.
static const char *fix_by_block_size(Arena *arena, const Subject *subject) {
    const LaunchShape *shape = subject->shapes;
    int wanted = shape->local_bytes ? shape->needs.registers + shape->local_bytes / REGISTER_BYTES
                                    : MOST_REGISTERS;
    int threads = shape->threads;
    while (registers_allowed(subject, threads, 1) < wanted &&
           registers_allowed(subject, threads, 1) < MOST_REGISTERS && threads > SMALLEST_BLOCK)
        threads = 1 << (31 - __builtin_clz((unsigned)threads - 1));
    if (registers_allowed(subject, threads, 1) <= shape->needs.registers) return FEWER_VALUES ".";
    return arena_printf(arena,
                        "%s __launch_bounds__(%d, 1) and no -maxrregcount, which allows %d "
                        "registers, though an SM then holds fewer threads; or " FEWER_VALUES ".",
                        threads < shape->threads
                            ? arena_printf(arena, "launch blocks of %d threads, with", threads)
                            : "build it with",
                        threads, registers_allowed(subject, threads, 1));
}

RegisterLimit register_limit_of(Arena *arena, const Subject *subject) {
    const LaunchShape *shape = subject->shapes;
    int registers = shape->needs.registers, blocks = blocks_in_bounds(subject);
    if (registers >= MOST_REGISTERS)
        return (RegisterLimit){"the most that any can", FEWER_VALUES ", or split the kernel."};
    // A kernel whose own frame is empty spills in the functions that it calls.
    if (!shape->local_bytes && counts_are_close(&subject->counts))
        return (RegisterLimit){"and must save them round each call that is not inlined",
                               "let the functions that it calls be inlined (__forceinline__), and "
                               "turn recursion into a loop."};
    if (!blocks)
        return (RegisterLimit){
            "which no launch bounds for this block explain",
            "loosen -maxrregcount, or __launch_bounds__ for more threads than it is launched with; "
            "let the functions that it calls be inlined; or " FEWER_VALUES "."};
    return (RegisterLimit){
        arena_printf(arena,
                     "the limit that __launch_bounds__ or -maxrregcount would set to fit %d "
                     "block%s of %s threads on an SM",
                     blocks, blocks == 1 ? "" : "s", units_count((uint64_t)shape->threads).text),
        fix_by_block_size(arena, subject)};
}
