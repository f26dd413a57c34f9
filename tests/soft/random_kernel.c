// See random_kernel.h.
#include "soft/random_kernel.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

#include "base/memory.h"

// %r0 and on hold the values, and those from COUNTERS count the turns of loops.
enum { WORDS = 8, WIDES = 3, PREDICATES = 3, COUNTERS = 16, DEEPEST = 3 };
// Buffer a has a row of words for each value and then some for stores, with a word for each thread.
enum { ROW_BYTES = 4 * RANDOM_KERNEL_THREADS, STORE_ROWS = 16, VECTOR_ROWS = 32, SUM_ROW = 48 };

typedef struct {
    FILE *text;
    uint64_t state;
    unsigned labels;
} KernelWriter;

uint32_t random_below(uint64_t *state, uint32_t count) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33) % count;
}

#define BELOW(count) random_below(&writer->state, count)
#define ONE_OF(...) \
    ((const char *[]){__VA_ARGS__})[BELOW(COUNT_OF(((const char *[]){__VA_ARGS__})))]

static int32_t random_constant(KernelWriter *writer) {
    static const int32_t odd_ones[] = {-1,  -16,  -256,    31,        32,        255,
                                       256, 1000, 1 << 20, INT32_MAX, INT32_MIN, INT32_MAX - 300};
    return BELOW(2) ? (int32_t)BELOW(9) : odd_ones[BELOW(COUNT_OF(odd_ones))];
}

// In the format, $r is a value, $w a wide one, $p a predicate, $c a constant and $x either $r or
// $c.
static PRINTF_LIKE(2) void write_line(KernelWriter *writer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *line = xvasprintf(format, arguments);
    va_end(arguments);
    for (const char *at = line; *at; at++) {
        int kind = *at == '$' ? *++at : 0;
        if (kind == 'x') kind = BELOW(2) ? 'r' : 'c';
        switch (kind) {
        case 'r': fprintf(writer->text, "%%r%u", BELOW(WORDS)); break;
        case 'w': fprintf(writer->text, "%%rd%u", BELOW(WIDES)); break;
        case 'p': fprintf(writer->text, "%%p%u", BELOW(PREDICATES)); break;
        case 'c': fprintf(writer->text, "%d", random_constant(writer)); break;
        default: fputc(*at, writer->text);
        }
    }
    fputc('\n', writer->text);
    free(line);
}

static const char *random_guard(KernelWriter *writer) {
    return BELOW(8) ? "" : ONE_OF("@$p ", "@!$p ");
}

static void write_fresh_value(KernelWriter *writer, const char *to) {
    write_line(writer, "mov.u32 %s, %s;", to,
               ONE_OF("%t", "%i", "%i", "%tid.x", "%tid.y", "%tid.z", "%ctaid.x", "%ctaid.y",
                      "%laneid", "%warpid", "%lanemask_lt", "$c", "%r16", "$r"));
}

static void write_comparison(KernelWriter *writer) {
    if (!BELOW(6))
        return write_line(
            writer, "or.b32 %%r12, $r, $r; or.b32 %%r12, %%r12, $r; setp.%s.s32 $p, %%r12, %s;",
            ONE_OF("lt", "gt"), ONE_OF("0", "-1"));
    const char *test = ONE_OF("eq", "ne", "lt", "le", "gt", "ge"), *sign = ONE_OF("s", "u");
    write_line(writer, "setp.%s.%s%s;", test, sign,
               ONE_OF("32 $p, $r, $x", "32 $p, $r, $x", "32 $p, %t, $c", "32 $p, %i, 700",
                      "32 $p, $r, 0", "64 $p, $w, $w", "64 $p, $w, $c"));
}

static void write_arithmetic(KernelWriter *writer) {
    const char *guard = random_guard(writer), *sign = ONE_OF("s", "u"), *name;
    switch (BELOW(10)) {
    case 0: return write_fresh_value(writer, "$r");
    case 1: return write_comparison(writer);
    case 2:
    case 3:
        name = ONE_OF("add", "add", "sub", "mul.lo", "mul.hi", "min", "max", "div", "rem");
        return write_line(writer, "%s%s.%s32 $r, $r, $x;", guard, name, sign);
    case 4:
        name = ONE_OF("and", "or", "xor");
        return write_line(writer, "%s%s.%s;", guard, name,
                          ONE_OF("b32 $r, $r, $x", "b32 $r, $r, $c", "b64 $w, $w, $c",
                                 "b64 $w, $w, $w", "pred $p, $p, $p"));
    case 5:
        name = ONE_OF("shl.b32 $r, $r", "shr.u32 $r, $r", "shr.s32 $r, $r", "shl.b64 $w, $w",
                      "shr.s64 $w, $w");
        return write_line(writer, "%s%s, %u;", guard, name, BELOW(BELOW(4) ? 9 : 34));
    case 6:
        name = ONE_OF("mul.wide.s32 $w, $r, $x", "mul.wide.u32 $w, $r, $x",
                      "mad.wide.s32 $w, $r, $c, $w", "mad.wide.u32 $w, $r, $c, $w",
                      "cvt.s64.s32 $w, $r", "cvt.u64.u32 $w, $r", "cvt.u32.u64 $r, $w",
                      "mov.b64 $w, $w");
        return write_line(writer, "%s%s;", guard, name);
    case 7:
        name = ONE_OF("add", "add", "sub", "mul.lo", "min", "max");
        return write_line(writer, "%s%s.%s64 $w, $w, %s;", guard, name, sign, ONE_OF("$w", "$c"));
    default:
        name =
            ONE_OF("mad.lo.s32 $r, $r, $x, $x", "selp.b32 $r, $x, $x, $p",
                   "selp.b64 $w, $w, $w, $p", "neg.s32 $r, $r", "not.b32 $r, $r", "neg.s64 $w, $w",
                   "not.pred $p, $p", "mov.pred $p, $p", "xor.pred $p, $p, 1",
                   "cvt.rn.f32.s32 $r, $r", "fma.rn.f32 $r, $r, $r, $r", "cvt.rzi.s32.f32 $r, $r",
                   "setp.lt.f32 $p, $r, $r", "setp.lt.and.s32 $p, $r, $x, $p",
                   "bfi.b32 $r, $r, $r, 3, 7", "activemask.b32 $r", "mov.b64 {%r0, %r1}, $w");
        return write_line(writer, "%s%s;", guard, name);
    }
}

// Leaves in %r12 a number below `count`, which is a power of two and at least 1024.
static void write_index(KernelWriter *writer, unsigned count) {
    write_line(writer, "%s;",
               ONE_OF("mov.u32 %r12, $r", "mov.u32 %r12, $r", "add.u32 %r12, %i, %r16",
                      "and.b32 %r12, $r, 7; add.u32 %r12, %r12, %i", "mov.u32 %r12, %t",
                      "mad.lo.u32 %r12, %tid.y, 64, %tid.x", "mov.u32 %r12, %tid.y",
                      "mov.u32 %r12, %laneid", "mul.lo.u32 %r12, %t, 17",
                      "mov.u32 %r12, %ctaid.x"));
    write_line(writer, "and.b32 %%r12, %%r12, %u;", (count >> BELOW(2) * BELOW(8)) - 1);
}

typedef struct {
    const char *form, *operand;
    unsigned bytes;
} DataForm;

static DataForm random_data(KernelWriter *writer) {
    static const char two[] = "{%r6, %r7}", four[] = "{%r2, %r3, %r4, %r5}";
    static const DataForm forms[] = {{"u32", "$r", 4},
                                     {"u64", "$w", 8},
                                     {"s8", "$r", 1},
                                     {"u16", "$r", 2},
                                     {"v2.u8", two, 2},
                                     {"v4.s8", four, 4},
                                     {"v2.s16", two, 4},
                                     {"v4.u16", four, 8},
                                     {"v2.u32", two, 8},
                                     {"v4.u32", four, 16},
                                     {"v2.u64", "{%rd0, %rd1}", 16}};
    return forms[BELOW(2) ? BELOW(2) * BELOW(2) : BELOW(COUNT_OF(forms))];
}

static void write_global_load(KernelWriter *writer) {
    DataForm data = random_data(writer);
    write_index(writer, 1 << 15);
    write_line(writer, "mul.wide.%s32 %%rd8, %%r12, %u; add.s64 %%rd8, %%b, %%rd8;",
               ONE_OF("s", "u"), data.bytes);
    if (!BELOW(4)) write_line(writer, "max.u64 %%rd8, %%rd8, %%b;");
    // Some lanes go to a part of the other buffer that stays zero.
    if (!BELOW(8))
        write_line(writer, "add.s64 %%rd9, %%a, %u; selp.b64 %%rd8, %%rd8, %%rd9, $p;",
                   (SUM_ROW + 1) * ROW_BYTES);
    const char *guard = random_guard(writer), *space = ONE_OF(".global", ".global", "");
    for (unsigned i = BELOW(3); i < 3; i++)
        write_line(writer, "%sld%s.%s %s, [%%rd8+%u];", BELOW(2) ? guard : "", space, data.form,
                   data.operand, data.bytes * BELOW(9));
}

static void write_global_store(KernelWriter *writer) {
    DataForm data = random_data(writer);
    bool spread = data.bytes > 4 || BELOW(2);
    write_line(writer, "mad.wide.u32 %%rd8, %%i, %u, %%a;", spread ? 16 : 4);
    const char *guard = random_guard(writer);
    write_line(writer, "%sst.global.%s [%%rd8+%u], %s;", guard, data.form,
               ROW_BYTES * (spread ? VECTOR_ROWS + 4 * BELOW(4) : STORE_ROWS + BELOW(16)),
               data.operand);
}

// The first half of shared memory changes only between barriers, and the second is each thread's
// own.
static void write_shared_access(KernelWriter *writer) {
    DataForm data = random_data(writer);
    if (!BELOW(3)) {
        write_line(writer, "shl.b32 %%r12, %%t, 2; ld.shared.u32 %%r13, [%%r12+4096];");
        write_line(writer, "%sst.shared.u32 [%%r12+4096], $r;", random_guard(writer));
        return write_line(writer, "add.u32 $r, %%r13, $x;");
    }
    write_index(writer, 1024);
    write_line(writer, "rem.u32 %%r12, %%r12, %u; mul.lo.u32 %%r12, %%r12, %u;", 2048 / data.bytes,
               data.bytes);
    // Some lanes stray into the margin before the block's memory, which stays zero.
    if (!BELOW(8)) write_line(writer, "selp.b32 %%r12, %%r12, -512, $p;");
    bool generic = !BELOW(4);
    if (generic) write_line(writer, "cvt.u64.u32 %%rd8, %%r12; cvta.shared.u64 %%rd8, %%rd8;");
    for (unsigned i = BELOW(3); i < 3; i++)
        write_line(writer, "ld%s.%s %s, [%s+%u];", generic ? "" : ".shared", data.form,
                   data.operand, generic ? "%rd8" : "%r12", data.bytes * BELOW(5));
}

// A sum of products, of words of buffer b or of shared memory.
static void write_products(KernelWriter *writer) {
    const char *loads[2];
    for (unsigned i = 0; i < 2; i++) {
        write_index(writer, 1024);
        write_line(writer,
                   "and.b32 %%r12, %%r12, 255; mad.wide.u32 %%rd%u, %%r12, 4, %%b; shl.b32 %%r%u, "
                   "%%r12, 2;",
                   8 + i, 13 + i);
        loads[i] = BELOW(2) ? (i ? "global.f32 y%u, [%%rd9+%u]" : "global.f32 x%u, [%%rd8+%u]")
                            : (i ? "shared.f32 y%u, [%%r14+%u]" : "shared.f32 x%u, [%%r13+%u]");
    }
    const char *sum = ONE_OF("%r0", "%r1", "%r2");
    write_line(writer, "{ .reg .f32 x<4>, y<4>;");
    for (unsigned term = 0, terms = 2 + BELOW(3); term < terms; term++) {
        for (unsigned i = 0; i < 2; i++) {
            char *load = xasprintf(loads[i], term, 4 * BELOW(200));
            write_line(writer, "ld.%s;", load);
            free(load);
        }
        write_line(writer, "fma.rn.f32 %s, y%u, x%u, %s;", sum, term, term, BELOW(8) ? sum : "$r");
    }
    write_line(writer, "}");
}

// Integer sums in any order, and ops that show the order of the warps in a block.
static void write_atomic(KernelWriter *writer) {
    write_index(writer, 1024);
    write_line(writer, "mad.wide.u32 %%rd8, %%r12, 4, %%a; shl.b32 %%r12, %%r12, 2;");
    switch (BELOW(3)) {
    case 0: return write_line(writer, "red.global.add.u32 [%%rd8+%u], $r;", SUM_ROW * ROW_BYTES);
    case 1: return write_line(writer, "red.shared.add.u32 [%%r12+8192], $x;");
    default: return write_line(writer, "atom.shared.add.u32 $r, [12288], 1;");
    }
}

// What is read from a lane that has ended is undefined, so it is put aside.
static void write_shuffle(KernelWriter *writer) {
    const char *mode = ONE_OF("up", "down", "bfly", "idx"), *lane = ONE_OF("$x", "1", "16"),
               *limits = ONE_OF("31", "0", "0x181f");
    write_line(writer, "shfl.sync.%s.b32 %%r13|$p, $r, %s, %s, -1; activemask.b32 %%r12;", mode,
               lane, limits);
    write_line(writer, "setp.eq.u32 %%p7, %%r12, -1; selp.b32 $r, %%r13, 0, %%p7;");
}

// Some lanes wait at a barrier while the others must go warp by warp to another.
static void write_parted_barrier(KernelWriter *writer) {
    unsigned label = writer->labels++;
    write_line(writer,
               "@$p bra else%u; bar.sync 0; bra end%u; else%u: atom.shared.add.u32 $r, [12288], 1; "
               "bar.sync 0; end%u:",
               label, label, label, label);
}

static void write_statements(KernelWriter *writer, unsigned depth, bool together);

static void write_branch(KernelWriter *writer, unsigned depth) {
    unsigned label = writer->labels++;
    write_comparison(writer);
    write_line(writer, "@%s$p bra else%u;", ONE_OF("", "!"), label);
    write_statements(writer, depth + 1, false);
    if (BELOW(2)) return write_line(writer, "else%u:", label);
    write_line(writer, "bra end%u; else%u:", label, label);
    write_statements(writer, depth + 1, false);
    write_line(writer, "end%u:", label);
}

static void write_loop(KernelWriter *writer, unsigned depth, bool together) {
    unsigned label = writer->labels++, counter = COUNTERS + depth;
    bool alike = BELOW(2);
    write_line(writer, "and.b32 %%r%u, %s, 3; loop%u:", counter, alike ? "%ctaid.x" : "$r", label);
    write_statements(writer, depth + 1, together && alike);
    if (!alike && BELOW(2)) write_line(writer, "@$p bra out%u;", label);
    write_line(writer,
               "sub.s32 %%r%u, %%r%u, 1; setp.ge.s32 %%p7, %%r%u, 0; @%%p7 bra loop%u; out%u:",
               counter, counter, counter, label, label);
}

// `together`: all the block's threads that have not ended come here.
static void write_statement(KernelWriter *writer, unsigned depth, bool together) {
    unsigned choice = BELOW(32);
    if (choice < 3 && depth < DEEPEST)
        write_branch(writer, depth);
    else if (choice < 5 && depth < DEEPEST)
        write_loop(writer, depth, together);
    else if (choice < 7 && together)
        write_line(
            writer,
            "bar.sync 0; %s shl.b32 %%r12, %%r12, 2; %sst.shared.u32 [%%r12], $r; bar.sync 0;",
            "mov.u32 %r12, %t;", random_guard(writer));
    else if (choice < 10)
        write_global_load(writer);
    else if (choice < 12)
        write_global_store(writer);
    else if (choice < 14)
        write_shared_access(writer);
    else if (choice == 14 && !BELOW(3))
        write_atomic(writer);
    else if (choice == 15 && !BELOW(4))
        write_line(writer, "%s;",
                   ONE_OF("setp.eq.u32 %p7, $r, $c; @%p7 ret", "setp.gt.u32 %p7, %t, 150; @%p7 ret",
                          "activemask.b32 %r12; vote.sync.ballot.b32 $r, $p, %r12"));
    else if (choice == 16 && together)
        write_line(writer, "%s;",
                   ONE_OF("vote.sync.ballot.b32 $r, $p, -1", "redux.sync.add.u32 $r, $r, -1",
                          "bar.red.popc.u32 $r, 0, $p"));
    else if (choice == 19) // which soon spends a warp's patience
        write_line(writer, "shl.b32 %%r12, %%t, 2; ld.volatile.shared.u32 $r, [%%r12+4096];");
    else if (choice == 20)
        write_line(writer,
                   "and.b32 %%r12, $r, 12; mov.u32 %%r13, own; add.u32 %%r12, %%r12, %%r13; %s;",
                   ONE_OF("st.local.u32 [%r12], $r", "ld.local.u32 $r, [%r12]"));
    else if (choice == 21 && together && !BELOW(3))
        write_parted_barrier(writer);
    else if (choice == 18)
        write_products(writer);
    else if (choice == 17 && together)
        write_shuffle(writer);
    else
        write_arithmetic(writer);
}

static void write_statements(KernelWriter *writer, unsigned depth, bool together) {
    for (unsigned left = depth ? 1 + BELOW(6) : 30; left; left--) {
        write_line(writer, ".loc 1 %u 0", 1 + BELOW(20));
        write_statement(writer, depth, together);
    }
}

char *random_kernel(uint64_t seed) {
    char *body;
    size_t length;
    KernelWriter *writer =
        &(KernelWriter){open_memstream(&body, &length), seed * 0x9e3779b97f4a7c15U, 0};
    write_line(
        writer,
        ".shared .align 16 .b8 s[12304]; .local .align 16 .b8 own[16]; mov.u32 %%r16, 0;\n"
        "st.local.v4.u32 [own], {%%r16, %%r16, %%r16, %%r16};\n"
        "mad.lo.u32 %%t, %%tid.z, %%ntid.y, %%tid.y; mad.lo.u32 %%t, %%t, %%ntid.x, %%tid.x;\n"
        "mul.lo.u32 %%r12, %%ntid.x, %%ntid.y; mul.lo.u32 %%r12, %%r12, %%ntid.z;\n"
        "mad.lo.u32 %%i, %%ctaid.y, %%nctaid.x, %%ctaid.x; mad.lo.u32 %%i, %%i, %%r12, %%t;");
    for (unsigned i = 0; i < WORDS; i++)
        write_line(writer, "mov.u32 %%r%u, %s;", i, ONE_OF("%t", "%i", "%tid.x", "%ctaid.x", "$c"));
    for (unsigned i = 0; i < WIDES; i++) write_line(writer, "cvt.s64.s32 %%rd%u, $r;", i);
    for (unsigned i = 0; i < PREDICATES; i++) write_line(writer, "setp.lt.s32 %%p%u, $r, $x;", i);
    write_statements(writer, 0, true);
    write_line(
        writer,
        "bar.sync 0; shl.b32 %%r12, %%t, 2; ld.shared.u32 %%r8, [%%r12+8192];\n"
        "selp.b32 %%r9, 1, 0, $p; mov.b64 {%%r10, %%r11}, $w; mad.wide.u32 %%rd8, %%i, 4, %%a;");
    // Values that are not stored die early, so that others take their registers.
    for (unsigned i = 0; i < WORDS + 4; i++)
        if (BELOW(3)) write_line(writer, "st.global.u32 [%%rd8+%u], %%r%u;", i * ROW_BYTES, i);
    fclose(writer->text);
    return body;
}
